//! The tests that use Diorama from outside. They are one binary, to keep builds short.

mod bad_input;
mod bodies;
mod bottlenecks;
mod cases;
mod command_line;
mod confidence;
mod crowds;
mod docs;
mod exports;
mod failed_writes;
mod front_end;
mod language_server;
mod layouts;
mod library;
mod memory;
mod output;
mod repl;
mod reports;
mod sandbox;
mod shards;
mod springs;
mod stages;
mod stored;
mod sweeps;
mod traces;
mod writing;
