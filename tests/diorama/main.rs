//! The tests that use Diorama from outside. They are one binary, to keep builds short.

mod imports;
mod language_server;
mod sandbox;
mod writing;
