//! Bodies that come and go: inlets make them, and outlets take them away. Some are loads, and the
//! others are loose.
//!
//! The rigid engine is shared with the flow, so an inlet knows at once whether it has room. After
//! each step of the bodies, the flow looks where they have gone.

mod counters;
mod exchange;
pub mod inlet;
mod liveness;
mod new_body;
pub mod outlet;
mod pouring;
mod survey;

use std::sync::Arc;

use diorama_geometry::{Pose, Shape};
use diorama_ir::{ElementId, Kind, LoadId, Model, Time};
use glam::DVec3;

use self::counters::BodyCounters;
use self::survey::OutletBox;
use crate::bodies::{BodyId, BodyView, SharedBodies};
use crate::observe::snapshot::{LoadPosition, LooseBodyView, Viewer};
use crate::simulation::Simulation;

/// What the inlets and outlets of a replication share.
pub struct Bulk<'a> {
    /// The rigid-body engine, which is attached when the run starts.
    rigid: Option<SharedBodies<'a>>,
    /// For each slot of the rigid engine.
    bodies: Vec<Option<Body>>,
    /// For each element, in a model with inlets or outlets.
    pub counters: Vec<BodyCounters>,
    pub inlets: Vec<ElementId>,
    outlet_boxes: Vec<OutletBox<'a>>,
    /// The shape of each load type.
    solids: Vec<Arc<Shape>>,
    /// The inlets that have found no room since bodies last moved.
    blocked_inlets: Vec<ElementId>,
    /// A count that goes up whenever there may be new room.
    epoch: u64,
    /// How many bodies the inlets have in the world, and whether any of them is awake.
    present: u32,
    is_moving: bool,
    /// When a body last came or went.
    changed: Time,
}

/// A body that is free to move.
struct Body {
    id: BodyId,
    mass: f64,
    /// Its centre of mass after the last step.
    center: DVec3,
    pose: Pose,
    velocity: DVec3,
    is_new: bool,
    /// The outlets with a `mark` that it has passed.
    marked_by: Vec<ElementId>,
    /// The inlet that made it. With none, the model declares it.
    origin: Option<(ElementId, Payload)>,
}

/// What a body from an inlet stands for.
enum Payload {
    Loose {
        number: u64,
        shape: Arc<Shape>,
        color: Option<[u8; 3]>,
    },
    Load(LoadAsBody),
}

/// A load while it is a body. It counts in its inlet until an outlet has passed it on.
#[derive(Clone, Copy)]
struct LoadAsBody {
    load: LoadId,
    began: Time,
    /// The outlet whose box it was last in.
    visit: Option<Visit>,
}

/// A load's stay in the box of an outlet.
#[derive(Clone, Copy)]
struct Visit {
    outlet: ElementId,
    began: Time,
    state: VisitState,
}

/// How far a load in an outlet's box is with leaving.
#[derive(Clone, Copy, PartialEq)]
enum VisitState {
    Offered,
    /// A vehicle is coming for it.
    SpokenFor,
    Outside,
}

impl Body {
    fn new(
        &BodyView {
            id,
            mass,
            center,
            pose,
            velocity,
            ..
        }: &BodyView,
        origin: Option<(ElementId, Payload)>,
    ) -> Body {
        Body {
            id,
            mass,
            center,
            pose,
            velocity,
            is_new: true,
            marked_by: Vec::new(),
            origin,
        }
    }

    fn as_load(&mut self) -> Option<&mut LoadAsBody> {
        if let Some((_, Payload::Load(as_load))) = &mut self.origin {
            Some(as_load)
        } else {
            None
        }
    }
}

impl<'a> Bulk<'a> {
    pub fn new(model: &'a Model) -> Bulk<'a> {
        let mut inlets = Vec::new();
        let mut outlet_boxes = Vec::new();
        for (element, id) in model.elements.iter().zip((0..).map(ElementId)) {
            if let Kind::Inlet(_) = element.kind {
                inlets.push(id);
            } else if let Kind::Outlet(spec) = &element.kind {
                outlet_boxes.push(OutletBox::new(id, spec));
            }
        }
        let is_used = !(inlets.is_empty() && outlet_boxes.is_empty());
        Bulk {
            rigid: None,
            bodies: Vec::new(),
            counters: vec![BodyCounters::default(); if is_used { model.elements.len() } else { 0 }],
            solids: model
                .load_types
                .iter()
                .filter(|_| is_used)
                .map(|load_type| load_type.solid())
                .collect(),
            inlets,
            outlet_boxes,
            blocked_inlets: Vec::new(),
            epoch: 0,
            present: 0,
            is_moving: false,
            changed: Time::ZERO,
        }
    }

    /// Whether more steps will come, with no event of the flow.
    pub fn is_awake(&self) -> bool {
        self.rigid
            .as_ref()
            .is_some_and(|rigid| rigid.borrow().next_step() < Time::NEVER)
    }

    /// Whether a body from an inlet is awake.
    pub fn is_moving(&self) -> bool {
        self.is_moving && self.present > 0
    }

    pub fn outlets(&self) -> impl Iterator<Item = ElementId> {
        self.outlet_boxes.iter().map(|outlet_box| outlet_box.id)
    }

    fn body(&mut self, slot: u32) -> Option<&mut Body> {
        self.bodies.get_mut(slot as usize)?.as_mut()
    }

    pub fn show(&self, viewer: &mut Viewer) {
        viewer.note_motion(self.is_moving());
        for body in self.bodies.iter().flatten() {
            match body.origin {
                Some((inlet, Payload::Load(as_load))) => {
                    viewer.load_of(inlet, as_load.load, LoadPosition::Body(body.pose))
                }
                Some((
                    inlet,
                    Payload::Loose {
                        number,
                        ref shape,
                        color,
                    },
                )) => {
                    viewer.loose_body(LooseBodyView {
                        inlet,
                        number,
                        shape: shape.clone(),
                        color,
                        pose: body.pose,
                        velocity: body.velocity,
                    });
                }
                None => {}
            }
        }
    }
}

impl<'a> Simulation<'a, '_> {
    /// Whether the model has inlets or outlets.
    pub fn has_bulk(&self) -> bool {
        !self.world.bulk.counters.is_empty()
    }

    /// Gives the inlets and outlets their bodies. Call it before the first event.
    pub fn attach_bodies(&mut self, rigid: SharedBodies<'a>) {
        if !self.has_bulk() {
            return;
        }
        for corner in self
            .world
            .bulk
            .outlet_boxes
            .iter()
            .flat_map(OutletBox::corners)
        {
            rigid.borrow_mut().extend_to(corner);
        }
        self.world.bulk.rigid = Some(rigid);
    }
}
