//! The part of the evaluator that places things, and builds the scene's IR.
//!
//! It runs during evaluation and not after it, since a field may read where a thing stands. `thing`
//! builds things on demand, `placed` and `reading` give formulas what they read of them, and the
//! other files each serve some kinds of thing.

mod body;
mod constraint;
pub mod crowd;
mod edits;
mod groups;
mod placed;
pub mod placement;
pub mod reading;
mod rig;
mod skeleton;
mod soft;
pub mod thing;
pub mod usd;
mod walker;

pub use self::thing::SceneState;
