//! What inlets and outlets need of a rigid-body engine. The flow engine knows that engine by this
//! trait alone.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use diorama_geometry::{Pose, Shape};
use diorama_ir::{ElementId, Mask, Matter, ThingId, Time};
use glam::DVec3;

/// The bodies of a replication. The flow and the rigid-body engine take turns with them, so no
/// borrows overlap.
pub type SharedBodies<'a> = Rc<RefCell<dyn BodyWorld + 'a>>;

/// A world of rigid bodies, to which inlets add and from which outlets take.
pub trait BodyWorld {
    /// When it next wants a step. Never, while all is at rest.
    fn next_step(&self) -> Time;

    /// Whether any body is moving.
    fn is_awake(&self) -> bool;

    /// Whether a new body would overlap none that it collides with.
    fn has_room(&self, new: &NewBody) -> bool;

    /// Adds a body that `inlet` makes at `now`, and gives it as it then is.
    fn add(&mut self, new: NewBody, inlet: ElementId, now: Time) -> Result<BodyView<'_>, Unfit>;

    fn remove(&mut self, id: BodyId, now: Time);

    fn set_mask(&mut self, id: BodyId, mask: Mask);

    /// The free bodies, declared or added, in the order of their slots.
    fn free_bodies(&self) -> Box<dyn Iterator<Item = BodyView<'_>> + '_>;

    /// The added bodies that have fallen out of the world since the last call.
    fn take_lost(&mut self) -> Vec<BodyId>;

    /// Makes the world reach down to this point, so that what falls toward an outlet is not lost.
    fn extend_to(&mut self, point: DVec3);
}

/// A dense slot, which is used again once its body has been removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BodyId(pub u32);

impl BodyId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A body that an inlet is about to add.
#[derive(Clone, Debug)]
pub struct NewBody {
    pub shape: Arc<Shape>,
    pub pose: Pose,
    pub matter: Matter,
}

/// Why a body cannot move freely.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfit {
    NoVolume,
    NoMass,
    TooHeavy,
}

impl fmt::Display for Unfit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Unfit::NoVolume => "has no volume",
            Unfit::NoMass => "has a mass below the limit of 1e-12 kg",
            Unfit::TooHeavy => "has a mass past the limit of 1e18 kg",
        })
    }
}

/// A body as it is now.
#[derive(Clone, Copy, Debug)]
pub struct BodyView<'r> {
    pub id: BodyId,
    /// The thing that declares it, unless an inlet made it.
    pub thing: Option<ThingId>,
    pub shape: &'r Arc<Shape>,
    pub pose: Pose,
    /// Its centre of mass.
    pub center: DVec3,
    pub velocity: DVec3,
    pub spin: DVec3,
    pub mass: f64,
    pub volume: f64,
    /// The radius of a ball about its centre of mass that holds it.
    pub radius: f64,
    pub mask: Mask,
    /// Neither fixed nor driven.
    pub is_free: bool,
    pub is_awake: bool,
}
