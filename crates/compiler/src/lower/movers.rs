//! Tells the things that move from those that are only drawn.

use std::collections::{HashMap, HashSet};

use diorama_ir::{self as ir, Changes, Expr, Placing, ThingId};

use super::fields::Fields;
use crate::catalog::FieldSpec;
use crate::catalog::body::{AT, TURN};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::value::Reads;

#[derive(Default)]
pub struct Movers(HashMap<ThingId, Changes>);

impl Movers {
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

    pub fn of_field(
        &mut self,
        fields: &mut Fields,
        field: &FieldSpec,
    ) -> Result<Changes, ErrorReported> {
        let (Some(value), span) = (fields.given(field), fields.span(field)) else {
            return Ok(Changes::Never);
        };
        let staged = fields.ev.stage(&value, span)?;
        Ok(match staged.reads.any_of(Reads::CLOCK) {
            true => Changes::Always,
            false => self.of_nodes(fields.ev, vec![&staged.node]),
        })
    }

    /// Of the placement that a body has until it is free.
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

    /// Of a thing that is built. All that it reads comes before it in the scene's order.
    fn of_thing(&mut self, ev: &Evaluator, wanted: ThingId) -> Changes {
        while !self.0.contains_key(&wanted)
            && let Some(&id) = ev.scene.order.get(self.0.len())
        {
            let known = |id| self.0.get(&id).copied().unwrap_or(Changes::Always);
            let changes = ev.scene.thing(id).filter(|_| !ev.scene.glides(id)).map_or(
                Changes::Always,
                |thing| {
                    let own = match &thing.placing {
                        Placing::Still(_) => Changes::Never,
                        Placing::Posed(posing) => {
                            let fields = [&posing.at, &posing.turn, &posing.scale]
                                .into_iter()
                                .chain(&posing.target);
                            strokes(fields.map(|field| &*field.node).collect(), known)
                        }
                        _ => Changes::Always,
                    };
                    own.max(thing.parent.map_or(Changes::Never, known))
                },
            );
            self.0.insert(id, changes);
        }
        self.0.get(&wanted).copied().unwrap_or(Changes::Always)
    }

    fn of_nodes(&mut self, ev: &Evaluator, nodes: Vec<&Expr>) -> Changes {
        strokes(nodes, |thing| self.of_thing(ev, thing))
    }
}

/// Of formulas that do not read the running clock.
fn strokes(mut pending: Vec<&Expr>, mut of_thing: impl FnMut(ThingId) -> Changes) -> Changes {
    let mut changes = Changes::Never;
    let mut seen = HashSet::new();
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
