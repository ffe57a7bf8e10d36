//! Puts bodies into the rigid-body world and takes them out, and counts them.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::Signal;
use diorama_ir::{ElementId, Kind};

use super::inlet::Inlet;
use super::{Body, Payload};
use crate::bodies::NewBody;
use crate::world::World;

/// The most bodies that inlets may have in the world at once.
const MAX_BODIES: u32 = 100_000;

/// The most that an inlet may put on one spot in a step, where masks let them overlap. The work
/// grows as their square.
const MAX_LAYERS: f64 = 200.0;

pub(super) fn add_body(inlet: ElementId, new: NewBody, payload: Payload, world: &mut World) {
    let bulk = &mut *world.bulk;
    let element = world.plan.element(inlet);
    let Some(rigid) = bulk.rigid.clone() else {
        return;
    };
    if bulk.present == MAX_BODIES {
        let message = format!(
            "`{}` would make more than the limit of 100,000 bodies at once",
            element.name
        );
        let help = "take bodies away with an outlet, or lower the inlet's `rate` or `limit`";
        return world.kernel.halt(
            Diagnostic::error(Code::MaxBodies, message)
                .label(element.span, "")
                .help(help),
        );
    }
    let Kind::Inlet(spec) = &element.kind else {
        return;
    };
    let size = new.shape.bounds().size() * new.pose.scale.abs();
    let layers = &mut bulk.counters[inlet.index()].layers;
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
        return world
            .kernel
            .halt(stop.help("let them come more slowly, or give the inlet a larger `size`"));
    }
    let mut rigid = rigid.borrow_mut();
    let added = match rigid.add(new, inlet, world.kernel.now) {
        Ok(added) => added,
        Err(unfit) => {
            let stop = Diagnostic::error(
                Code::Unfit,
                format!("a new body of `{}` {unfit}", element.name),
            );
            return world.kernel.halt(
                stop.label(element.span, "")
                    .help("a body needs a solid shape and a mass above 0"),
            );
        }
    };
    let slot = added.id.index();
    let mass = added.mass;
    bulk.bodies
        .resize_with(bulk.bodies.len().max(slot + 1), || None);
    bulk.bodies[slot] = Some(Body::new(&added, Some((inlet, payload))));
    bulk.present += 1;
    bulk.is_moving = true;
    bulk.changed = world.kernel.now;
    drop(rigid);
    count_body(inlet, mass, world);
}

/// Takes a body out of the world: through an outlet, or with none because it is lost.
pub(super) fn remove_body(slot: u32, outlet: Option<ElementId>, world: &mut World) -> Option<Body> {
    let bulk = &mut *world.bulk;
    let rigid = bulk.rigid.as_ref()?;
    let body = bulk.bodies[slot as usize].take()?;
    rigid.borrow_mut().remove(body.id, world.kernel.now);
    bulk.changed = world.kernel.now;
    if let Some((inlet, _)) = body.origin {
        let counters = &mut bulk.counters[inlet.index()];
        let fate = if outlet.is_some() {
            &mut counters.removed
        } else {
            &mut counters.lost
        };
        fate.add(body.mass);
        bulk.present -= 1;
    }
    if let Some(outlet) = outlet {
        count_body(outlet, body.mass, world);
    }
    retry_blocked_inlets(world);
    Some(body)
}

pub(super) fn count_body(element: ElementId, mass: f64, world: &mut World) {
    world.bulk.counters[element.index()].counted.add(mass);
    let status = &mut world.kernel.status[element.index()];
    status.bodies += 1;
    status.body_mass += mass;
    world.signal(Signal::Element(element));
}

pub(super) fn note_no_room(inlet: ElementId, world: &mut World) {
    if !world.bulk.counters[inlet.index()].is_blocked() {
        world.bulk.counters[inlet.index()]
            .blocked
            .switch(world.kernel.now, 1);
        world.bulk.blocked_inlets.push(inlet);
    }
}

/// Lets the inlets that had no room try again.
pub(super) fn retry_blocked_inlets(world: &mut World) {
    world.bulk.epoch += 1;
    while let Some(inlet) = world.bulk.blocked_inlets.pop() {
        world.bulk.counters[inlet.index()]
            .blocked
            .switch(world.kernel.now, 0);
        world.offer_room(inlet);
        world
            .kernel
            .events
            .schedule(world.kernel.now, Inlet::retry(inlet));
    }
}
