//! Records what a run looks like, plays it in a web page, and exports it as GLB, USD, OBJ or STL.
//!
//! [`record()`] runs the first replication of a model, pauses it at frames, and notes where
//! everything is. The result is a [`Recording`]. The [`player`] and the writers in [`export`] read
//! that, and know nothing of the engines.
//!
//! # Invariants
//!
//! - Recording changes no result: it pauses and reads the simulation, and draws no random numbers.
//! - A recording is sparse. It keeps a key only where a motion bends or a state changes, and frames
//!   in which nothing can change are not sampled.
//! - What stands still or goes straight on costs a sample little more than a comparison.
//! - A recording is bounded. A long run is cut short, and a window that the model asks for with
//!   `record` is refused if it is too large.
//! - Lengths are in metres and times in seconds, with Z up.
//! - A kind of element that has no drawing here is a plain box with its loads on top. The table in
//!   [`diorama_ir::Kind::capabilities`] says whether it stands on the floor.
//!
//! # Modules
//!
//! | module | job |
//! | --- | --- |
//! | `recording`, `track`, `vertex_animation`, `state` | the data, and its compression into keys |
//! | `record`, `window`, `sampler` | choose the part of the run, and step through its frames |
//! | [`layout`] | gives each flow element a footprint and a place on the floor |
//! | `flow` | draws the elements, and follows loads, vehicles, people and loose bodies |
//! | `scene`, `soft_body`, `crowd` | follow objects, lamps, cameras, cloth and crowds |
//! | [`player`] | embeds a recording and the WebGL2 player in a page |
//! | [`export`] | writes GLB, USD, OBJ and STL |
//!
//! # Example
//!
//! A cart that moves steadily for 21 frames needs only two keys.
//!
//! ```
//! use std::path::Path;
//!
//! use diorama_base::source::MemoryFiles;
//! use diorama_compiler::{Overrides, compile};
//! use diorama_replay::{Purpose, record};
//!
//! let text = "object cart { shape: box(1 m), at: (now * 2 m/s, 0) }
//!             run { duration: 2 s, fps: 10 }";
//! let files = MemoryFiles::default().with("cart.scene", text);
//! let compiled = compile(&files, Path::new("cart.scene"), &Overrides::default());
//! let recording = record(&compiled.model.unwrap(), Purpose::Export).unwrap();
//!
//! let track = &recording.things[0].placement;
//! assert_eq!(recording.frames, 21);
//! assert_eq!(track.keys().len(), 2);
//! assert!((track.at(5).position().x - 1.0).abs() < 1e-9);
//! ```

mod crowd;
pub mod export;
mod flow;
pub mod layout;
pub mod player;
mod record;
mod recording;
mod sampler;
mod scene;
mod soft_body;
mod state;
#[cfg(test)]
mod tests;
mod track;
mod vertex_animation;
mod window;

pub use self::record::{Purpose, record, record_from};
pub use self::recording::{Color, InstanceSet, Look, Member, Recording, Thing, ThingKind};
use self::recording::{DEFAULT_COLOR, Instance};
pub use self::state::State;
pub use self::track::{StepSeries, Track};
pub use self::vertex_animation::VertexAnimation;
