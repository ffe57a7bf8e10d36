//! Bodies that come and go: inlets make them, and outlets take them away. Some are loads, and the others are loose.
//!
//! The rigid engine is shared with the flow, so an inlet knows at once whether it has room. After each step
//! of the bodies, the flow looks where they have gone.

mod books;
mod draft;
mod inlet;
mod outlet;
mod pouring;
mod survey;

use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::Signal;
use diorama_geometry::{Pose, Shape};
use diorama_ir::{ElementId, Kind, LoadId, Model, Time};
use glam::DVec3;

pub use self::books::Books;
pub use self::inlet::Inlet;
pub use self::outlet::Outlet;
use self::survey::Trap;
use super::Simulation;
use super::snapshot::{Grain, LoadPosition, Viewer};
use super::world::World;
use crate::bodies::{BodyId, BodyView, NewBody, SharedBodies};

/// The most bodies that inlets may have in the world at once.
const MAX_BODIES: u32 = 100_000;

/// The most that an inlet may put on one spot in a step, where masks let them overlap. The work grows as their square.
const MAX_LAYERS: f64 = 200.0;

/// What the inlets and outlets of a replication share.
pub struct Bulk<'a> {
    /// There is none until the run starts.
    rigid: Option<SharedBodies<'a>>,
    /// For each slot of the rigid engine.
    bodies: Vec<Option<Body>>,
    /// For each element, in a model with inlets or outlets.
    pub books: Vec<Books>,
    pub inlets: Vec<ElementId>,
    traps: Vec<Trap<'a>>,
    /// The shape of each load type.
    solids: Vec<Arc<Shape>>,
    /// The inlets that have found no room since bodies last moved.
    crowded: Vec<ElementId>,
    /// It goes up whenever there may be new room.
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
    /// As of the last look.
    center: DVec3,
    pose: Pose,
    velocity: DVec3,
    is_new: bool,
    marked_by: Vec<ElementId>,
    /// The inlet that made it. With none, the model declares it.
    origin: Option<(ElementId, Freight)>,
}

enum Freight {
    Loose {
        number: u64,
        shape: Arc<Shape>,
        color: Option<[u8; 3]>,
    },
    Load(Trip),
}

/// A load while it is a body. It counts in its inlet until an outlet has passed it on.
#[derive(Clone, Copy)]
struct Trip {
    load: LoadId,
    began: Time,
    /// The outlet whose box it was last in.
    visit: Option<Visit>,
}

#[derive(Clone, Copy)]
struct Visit {
    outlet: ElementId,
    began: Time,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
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
        origin: Option<(ElementId, Freight)>,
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

    fn trip(&mut self) -> Option<&mut Trip> {
        if let Some((_, Freight::Load(trip))) = &mut self.origin {
            Some(trip)
        } else {
            None
        }
    }
}

impl<'a> Bulk<'a> {
    pub fn new(model: &'a Model) -> Bulk<'a> {
        let mut inlets = Vec::new();
        let mut traps = Vec::new();
        for (element, id) in model.elements.iter().zip((0..).map(ElementId)) {
            match &element.kind {
                Kind::Inlet(_) => inlets.push(id),
                Kind::Outlet(spec) => traps.push(Trap::new(id, spec)),
                _ => {}
            }
        }
        let is_used = !(inlets.is_empty() && traps.is_empty());
        Bulk {
            rigid: None,
            bodies: Vec::new(),
            books: vec![Books::default(); if is_used { model.elements.len() } else { 0 }],
            solids: model
                .load_types
                .iter()
                .filter(|_| is_used)
                .map(|load_type| load_type.solid())
                .collect(),
            inlets,
            traps,
            crowded: Vec::new(),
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
        self.traps.iter().map(|trap| trap.id)
    }

    fn body(&mut self, slot: u32) -> Option<&mut Body> {
        self.bodies.get_mut(slot as usize)?.as_mut()
    }

    pub fn show(&self, viewer: &mut Viewer) {
        viewer.note_motion(self.is_moving());
        for body in self.bodies.iter().flatten() {
            match body.origin {
                Some((inlet, Freight::Load(trip))) => {
                    viewer.load_of(inlet, trip.load, LoadPosition::Body(body.pose))
                }
                Some((
                    inlet,
                    Freight::Loose {
                        number,
                        ref shape,
                        color,
                    },
                )) => {
                    viewer.grain(Grain {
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

impl World<'_, '_> {
    fn add_body(&mut self, inlet: ElementId, new: NewBody, freight: Freight) {
        let bulk = &mut *self.bulk;
        let element = self.plan.element(inlet);
        let Some(rigid) = bulk.rigid.clone() else {
            return;
        };
        if bulk.present == MAX_BODIES {
            let message = format!(
                "`{}` would make more than the limit of 100,000 bodies at once",
                element.name
            );
            let help = "take bodies away with an outlet, or lower the inlet's `rate` or `limit`";
            return self.halt(
                Diagnostic::error(Code::MaxBodies, message)
                    .label(element.span, "")
                    .help(help),
            );
        }
        let Kind::Inlet(spec) = &element.kind else {
            return;
        };
        let size = new.shape.bounds().size() * new.pose.scale.abs();
        let layers = &mut bulk.books[inlet.index()].layers;
        *layers += (size / (size + spec.opening.size)).element_product();
        if *layers > MAX_LAYERS {
            let message = format!(
                "`{}` would put more than the limit of 200 bodies on one spot at once",
                element.name
            );
            let stop = Diagnostic::error(Code::MaxBodies, message).label(
                element.span,
                "by their `mask`, its bodies do not hold each other back",
            );
            return self
                .halt(stop.help("let them come more slowly, or give the inlet a larger `size`"));
        }
        let mut rigid = rigid.borrow_mut();
        let added = match rigid.add(new, inlet, self.now) {
            Ok(added) => added,
            Err(unfit) => {
                let stop = Diagnostic::error(
                    Code::Unfit,
                    format!("a new body of `{}` {unfit}", element.name),
                );
                return self.halt(
                    stop.label(element.span, "")
                        .help("a body needs a solid shape and a mass above 0"),
                );
            }
        };
        let slot = added.id.index();
        let mass = added.mass;
        bulk.bodies
            .resize_with(bulk.bodies.len().max(slot + 1), || None);
        bulk.bodies[slot] = Some(Body::new(&added, Some((inlet, freight))));
        bulk.present += 1;
        bulk.is_moving = true;
        bulk.changed = self.now;
        drop(rigid);
        self.count_body(inlet, mass);
    }

    /// Takes a body out of the world: through an outlet, or with none because it is lost.
    fn remove_body(&mut self, slot: u32, outlet: Option<ElementId>) -> Option<Body> {
        let bulk = &mut *self.bulk;
        let rigid = bulk.rigid.as_ref()?;
        let body = bulk.bodies[slot as usize].take()?;
        rigid.borrow_mut().remove(body.id, self.now);
        bulk.changed = self.now;
        if let Some((inlet, _)) = body.origin {
            let books = &mut bulk.books[inlet.index()];
            let fate = if outlet.is_some() {
                &mut books.removed
            } else {
                &mut books.lost
            };
            fate.add(body.mass);
            bulk.present -= 1;
        }
        if let Some(outlet) = outlet {
            self.count_body(outlet, body.mass);
        }
        self.stir_inlets();
        Some(body)
    }

    fn count_body(&mut self, element: ElementId, mass: f64) {
        self.bulk.books[element.index()].count(mass);
        self.signal(Signal::Element(element));
    }

    fn note_no_room(&mut self, inlet: ElementId) {
        if !self.bulk.books[inlet.index()].is_blocked() {
            self.bulk.books[inlet.index()].blocked.switch(self.now, 1);
            self.bulk.crowded.push(inlet);
        }
    }

    /// Lets the inlets that had no room try again.
    fn stir_inlets(&mut self) {
        self.bulk.epoch += 1;
        while let Some(inlet) = self.bulk.crowded.pop() {
            self.bulk.books[inlet.index()].blocked.switch(self.now, 0);
            self.offer_room(inlet);
            self.agenda.schedule(self.now, Inlet::retry(inlet));
        }
    }
}

impl<'a> Simulation<'a, '_> {
    pub fn has_bulk(&self) -> bool {
        !self.world.bulk.books.is_empty()
    }

    /// Gives the inlets and outlets their bodies. Call it before the first event.
    pub fn attach_bodies(&mut self, rigid: SharedBodies<'a>) {
        if !self.has_bulk() {
            return;
        }
        for corner in self.world.bulk.traps.iter().flat_map(Trap::corners) {
            rigid.borrow_mut().extend_to(corner);
        }
        self.world.bulk.rigid = Some(rigid);
    }
}
