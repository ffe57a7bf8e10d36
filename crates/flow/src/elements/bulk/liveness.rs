//! What the bodies at an inlet or an outlet wait for.

use diorama_ir::ElementId;

use crate::observe::deadlock::Party;
use crate::observe::deadlock::precondition::Precondition;
use crate::world::World;

/// That a jam of bodies ends. Those that lie still move only when an outlet passes one on, or
/// something else stirs them. `passes_on` is the element's own way to make room, if it is jammed at
/// all.
pub(super) fn end_of_jam<'a>(
    id: ElementId,
    passes_on: Option<Precondition<'a>>,
    is_over: bool,
    world: &World,
) -> Precondition<'a> {
    let model = world.plan.model;
    let may_stir = model.physics.may_wake_itself()
        || model.soft.has_things()
        || model.soft.reaches_all_bodies();
    if world.bulk.is_awake() || !is_over && may_stir {
        return Precondition::Met;
    }
    let Some(passes_on) = passes_on else {
        return Precondition::Met;
    };
    // Any other inlet that has room may drop a body onto the heap.
    let others = world
        .bulk
        .inlets
        .iter()
        .filter(|inlet| !is_over && **inlet != id);
    let stirs = others
        .map(|inlet| Precondition::Happens(Party::Room(*inlet)))
        .collect();
    Precondition::Any(vec![
        passes_on,
        Precondition::Carriage,
        Precondition::Any(stirs),
    ])
}
