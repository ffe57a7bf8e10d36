//! Finishes the scene: builds the things that nothing has asked for, and collects the rest of its IR.

use diorama_ir::{self as ir, ThingId};

use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::limits::Backlog;
use crate::eval::numbering::IdClass;

/// Lowers the scene. It comes after all that may add a thing or a probe.
///
/// The things stay with the evaluator, which may still read them. So it gives their number, and a
/// scene that lacks them.
pub fn lower(ev: &mut Evaluator) -> Result<(ir::Scene, usize), ErrorReported> {
    let crowds = super::crowd::lower_all(ev);

    let mut backlog = Backlog::new(
        ev,
        ev.numbering
            .all(IdClass::Thing)
            .iter()
            .map(|&id| ev.entity(id).span),
    );
    let mut built = Vec::new();
    while let Some(&entity) = ev.numbering.all(IdClass::Thing).get(built.len()) {
        built.push(ev.build_thing(ThingId(built.len() as u32)));
        backlog.done(ev, ev.entity(entity).span);
    }
    built.push(ev.check_constraints());
    built.into_iter().collect::<Result<(), _>>()?;
    ev.finish_edits()?;
    let count = ev.numbering.all(IdClass::Thing).len();
    if (0..count as u32).any(|id| ev.scene.thing(ThingId(id)).is_none()) {
        return Err(ErrorReported);
    }
    let order = ev.scene.order.clone();
    let probes = ev.scene.probes.clone();
    let readings = ev.scene.readings.iter().copied().collect();
    let scene = ir::Scene {
        things: Vec::new(),
        order,
        crowds: super::crowd::with_members(ev, crowds?),
        probes,
        readings,
        edited: ev.stages.edited.clone(),
        deforming: ev.deforming(),
        reads_clock: ev.scene.reads_clock,
        reads_progress: ev.scene.reads_progress,
        is_read: ev.scene.is_read,
    };
    Ok((scene, count))
}
