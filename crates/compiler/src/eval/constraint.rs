//! Finds the constraints on a thing, and works them out before the run where they stand still.

use std::collections::{HashMap, HashSet};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_geometry::Placement;
use diorama_ir::{self as ir, Placing, ThingId};
use diorama_syntax::tree::ExprKind;

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::expand::EntityId;
use super::numbering::Class;
use super::resolve::Target;
use super::types::Type;
use super::value::{Reads, Value};
use crate::catalog::rig::{CONSTRAINED, INFLUENCE, OBJECT, RULE};
use crate::catalog::{Builtin, Kind};

#[derive(Default)]
pub struct Constraints {
    /// Those whose `object` is not known yet. `None` until all elements are.
    pending: Option<Vec<EntityId>>,
    by_object: HashMap<ThingId, Vec<EntityId>>,
    /// Those that their objects have taken up.
    applied: HashSet<EntityId>,
}

impl Evaluator<'_> {
    /// In written order: those that move the bones of a rig, or else those that move a thing as a whole.
    pub(super) fn constraints_on(
        &mut self,
        thing: ThingId,
        of_bones: bool,
    ) -> Result<Vec<EntityId>, ErrorReported> {
        if self.is_expanded && self.scene.constraints.pending.is_none() {
            self.scene.constraints.pending = Some(self.numbering.all(Class::Constraint).to_vec());
        }
        // One that is itself asking for this thing, as for a prim of a stage, waits.
        while let Some(&id) = self
            .scene
            .constraints
            .pending
            .iter()
            .flatten()
            .rfind(|&&id| !self.is_working_out(id, OBJECT))
        {
            let object = self.given(id, OBJECT).and_then(Result::ok);
            if self.unwinding {
                return Err(ErrorReported);
            }
            let Constraints {
                pending, by_object, ..
            } = &mut self.scene.constraints;
            let pending = pending.get_or_insert_default();
            if let Some(place) = pending.iter().rposition(|&other| other == id) {
                pending.remove(place);
                if let Some(&ir::Value::Thing(object)) = object.as_ref().and_then(Value::as_known) {
                    by_object.entry(object).or_default().push(id);
                }
            }
        }
        let is_rig = self.kind_of(self.thing_entity(thing)) == Some(Kind::Rig);
        let mut all = self
            .scene
            .constraints
            .by_object
            .get(&thing)
            .cloned()
            .unwrap_or_default();
        all.retain(|&id| of_bones == (is_rig && !self.moves_whole_rig(id)));
        all.sort_by_key(|&id| self.entity(id).number);
        self.scene.constraints.applied.extend(&all);
        Ok(all)
    }

    /// It goes by the text, since a `reach` may read where the rig is, and so cannot be worked out before that.
    fn moves_whole_rig(&self, id: EntityId) -> bool {
        let Some(ExprKind::Call { callee, .. }) =
            self.written(id, RULE).map(|rule| &rule.value.kind)
        else {
            return false;
        };
        matches!(self.resolution.targets.get(&callee.span), Some(Target::Builtin(rule)) if *rule != Builtin::Reach)
    }

    /// Also gives what they read.
    pub(super) fn constraints(
        &mut self,
        ids: &[EntityId],
        ty: &Type,
    ) -> Result<(Vec<ir::Constraint>, Reads), ErrorReported> {
        let mut reads = Reads::NOTHING;
        let all = self.each(ids, |this, &id| {
            this.force_fields(id)?;
            if this.is_flawed(id) {
                return Err(ErrorReported);
            }
            let spans = [RULE, INFLUENCE].map(|field| this.field_span(id, field));
            let rule = this.given(id, RULE).ok_or(ErrorReported)??;
            let influence = this
                .given(id, INFLUENCE)
                .transpose()?
                .unwrap_or(Value::number(1.0));
            let refusal = match (&rule.ty, ty) {
                _ if rule.ty == *ty => None,
                (Type::Reach, _) => Some((
                    "only a rig can `reach`",
                    "use `look_at` or `copy`, or name a rig in `object`",
                )),
                (Type::Rule, _) => Some((
                    "a rule that moves a whole rig must be written as a plain call",
                    "give the rig a `parent`, and put the constraint on that",
                )),
                _ => {
                    return Err(this.mismatch(
                        "`rule`",
                        "a rule such as `look_at(target)`",
                        &rule.ty,
                        spans[0],
                    ));
                }
            };
            if let Some((message, help)) = refusal {
                return Err(this.report(
                    Diagnostic::error(Code::Type, message)
                        .label(spans[0], "")
                        .help(help),
                ));
            }
            if let Some(share) = influence.as_number().filter(|share| *share > 1.0) {
                let message = format!("`influence` needs a share from 0 to 1, but this is {share}");
                return Err(this.report(
                    Diagnostic::error(Code::Value, message)
                        .label(spans[1], "")
                        .help("try `50 %`"),
                ));
            }
            reads = reads
                | this.stage(&rule, spans[0])?.reads
                | this.stage(&influence, spans[1])?.reads;
            let rule = this.formula(&rule, spans[0])?;
            let influence = this.formula(&influence, spans[1])?;
            Ok(ir::Constraint {
                name: this.entity(id).name.clone(),
                rule,
                influence,
            })
        })?;
        Ok((all, reads))
    }

    /// A thing's own placing, with its constraints.
    pub(super) fn constrained(
        &mut self,
        entity: EntityId,
        parent: Option<ThingId>,
        (own, own_reads): (Placing, Reads),
    ) -> Result<(Placing, Reads), ErrorReported> {
        if !self
            .kind_of(entity)
            .is_some_and(|kind| CONSTRAINED.has(kind))
        {
            return Ok((own, own_reads));
        }
        let ids = self.constraints_on(ThingId(self.entity(entity).number), false)?;
        if ids.is_empty() {
            return Ok((own, own_reads));
        }
        let (constraints, reads) = self.constraints(&ids, &Type::Rule)?;
        let outer = parent.map_or(Some(Placement::IDENTITY), |parent| self.still(parent));
        if let (Placing::Still(local), Some(outer), Some(known)) =
            (&own, outer, known(&constraints))
            && let Some(inward) = outer.inverse()
        {
            let mut world = outer * *local;
            for ((rule, influence), constraint) in known.into_iter().zip(&constraints) {
                world = self.fold(ir::constrain(world, rule, influence), constraint.rule.span)?;
            }
            return Ok((Placing::Still(inward * world), Reads::NOTHING));
        }
        Ok((
            Placing::Constrained(ir::Constrained { own, constraints }.into()),
            own_reads | reads,
        ))
    }

    /// Once all things are built: refuses the constraints that none of them has taken up.
    pub fn check_constraints(&mut self) -> Result<(), ErrorReported> {
        let all = self.numbering.all(Class::Constraint).to_vec();
        let checked = self.each(all, |this, id| {
            this.force_fields(id)?;
            if this.scene.constraints.applied.contains(&id) {
                return Ok(());
            }
            let object = this.given(id, OBJECT).ok_or(ErrorReported)??;
            let span = this.field_span(id, OBJECT);
            let (message, help) = match object.as_known() {
                Some(&ir::Value::Thing(thing)) if matches!(object.ty, Type::Element(kinds) if CONSTRAINED.covers(kinds)) => {
                    this.build(thing)?;
                    let name = &this.entity(this.thing_entity(thing)).name;
                    match this.entity(this.thing_entity(thing)).span == Default::default() {
                        true => (format!("`{name}` is placed by its file"), "put the constraint on the whole stage"),
                        false => (
                            format!("the place of `{name}` settles which elements there are, so it must stay there"),
                            "take the count or the condition from a `let` or a `param`",
                        ),
                    }
                }
                _ => (
                    format!("a constraint cannot move {}", object.ty.describe()),
                    "it moves an object, a lamp, a camera, a stage or a rig; other things can follow one of those",
                ),
            };
            Err(this.report(Diagnostic::error(Code::Value, message).label(span, "").help(help)))
        });
        checked.map(|_| ())
    }
}

/// Each rule with its influence, if all are known before the run.
pub(super) fn known(constraints: &[ir::Constraint]) -> Option<Vec<(&ir::Value, f64)>> {
    constraints
        .iter()
        .map(|each| Some((each.rule.constant()?, each.influence.constant()?.number()?)))
        .collect()
}
