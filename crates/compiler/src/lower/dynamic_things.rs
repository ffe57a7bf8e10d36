//! Finds how the places of things and the controls of bodies change in a run: never, in jumps, or
//! all the time.

use diorama_ir::{self as ir, Changes, Expr, Placing, ThingId};
use foldhash::{HashMap, HashSet};

use super::fields::Fields;
use crate::catalog::FieldSpec;
use crate::catalog::body::{AT, TURN};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::value::Reads;

/// How each thing's placement changes, for the things at the front of the scene's order that have
/// been looked at.
#[derive(Default)]
pub struct DynamicThings(HashMap<ThingId, Changes>);

impl DynamicThings {
    /// A field that drives a body or a joint, with how it changes.
    pub fn control(
        &mut self,
        fields: &mut Fields,
        field: &FieldSpec,
    ) -> Result<Option<ir::Control>, ErrorReported> {
        let changes = self.of_field(fields, field)?;
        Ok(fields
            .optional(field)?
            .map(|formula| ir::Control { formula, changes }))
    }

    /// How the value of a field changes.
    pub fn of_field(
        &mut self,
        fields: &mut Fields,
        field: &FieldSpec,
    ) -> Result<Changes, ErrorReported> {
        let Some(value) = fields.given(field) else {
            return Ok(Changes::Never);
        };
        let staged = fields.ev.stage(&value, fields.span(field))?;
        if staged.reads.any_of(Reads::CLOCK) {
            return Ok(Changes::Always);
        }
        Ok(changes_of(vec![&staged.node], |thing| {
            self.of_thing(fields.ev, thing)
        }))
    }

    /// How the placement changes that a body has until it is free.
    pub fn of_start(
        &mut self,
        fields: &mut Fields,
        body: ThingId,
    ) -> Result<Changes, ErrorReported> {
        let thing = fields.ev.scene.thing(body).ok_or(ErrorReported)?;
        let placing = if let Placing::Simulated(start) = &thing.placing {
            start
        } else {
            &thing.placing
        };
        let carried = thing
            .parent
            .map_or(Changes::Never, |parent| self.of_thing(fields.ev, parent));
        Ok(carried.max(match placing {
            Placing::Still(_) => Changes::Never,
            Placing::Posed(_) => self.of_field(fields, AT)?.max(self.of_field(fields, TURN)?),
            _ => Changes::Always,
        }))
    }

    /// How the placement of a built thing changes. All that it reads comes before it in the scene's
    /// order, so one pass will do.
    fn of_thing(&mut self, ev: &Evaluator, wanted: ThingId) -> Changes {
        while !self.0.contains_key(&wanted)
            && let Some(&id) = ev.scene.order.get(self.0.len())
        {
            let known = |id| self.0.get(&id).copied().unwrap_or(Changes::Always);
            let changes = match ev.scene.thing(id) {
                Some(thing) if !ev.scene.moves_continuously(id) => {
                    let own = match &thing.placing {
                        Placing::Still(_) => Changes::Never,
                        Placing::Posed(posing) => {
                            let fields = [&posing.at, &posing.turn, &posing.scale]
                                .into_iter()
                                .chain(&posing.target);
                            changes_of(fields.map(|field| &*field.node).collect(), known)
                        }
                        _ => Changes::Always,
                    };
                    own.max(thing.parent.map_or(Changes::Never, known))
                }
                _ => Changes::Always,
            };
            self.0.insert(id, changes);
        }
        self.0.get(&wanted).copied().unwrap_or(Changes::Always)
    }
}

/// How formulas change that do not read the running clock.
fn changes_of(mut pending: Vec<&Expr>, mut of_thing: impl FnMut(ThingId) -> Changes) -> Changes {
    let mut changes = Changes::Never;
    let mut seen = HashSet::default();
    while let Some(node) = pending.pop() {
        changes = changes.max(match node {
            Expr::Steps(_) | Expr::Elapsed { .. } | Expr::Var(_) | Expr::Live { .. } => {
                Changes::AtStrokes
            }
            &Expr::Placed(thing) => of_thing(thing),
            _ => Changes::Never,
        });
        pending.extend(
            node.parts()
                .into_iter()
                .filter(|part| seen.insert(std::ptr::from_ref(*part))),
        );
    }
    changes
}
