//! Finds the constraints on a thing, and applies them before the run where they stand still.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_geometry::Placement;
use diorama_ir::{self as ir, Placing, ThingId};
use diorama_syntax::tree::ExprKind;
use foldhash::{HashMap, HashSet};

use crate::catalog::rig::{INFLUENCE, OBJECT, RULE};
use crate::catalog::{Builtin, Kind, Kinds};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::numbering::IdClass;
use crate::eval::resolve::Target;
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};

/// Which constraints move which things.
#[derive(Default)]
pub struct Constraints {
    /// The constraints whose `object` is not known yet. It is `None` until all elements are known.
    pending: Option<Vec<EntityId>>,
    by_object: HashMap<ThingId, Vec<EntityId>>,
    /// The constraints that their objects have taken up.
    applied: HashSet<EntityId>,
}

/// What a constraint moves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moves {
    /// A thing as a whole.
    Thing,
    /// The bones of a rig.
    Bones,
}

impl Evaluator<'_> {
    /// The constraints that move a thing, or its bones, in written order.
    pub(super) fn constraints_on(
        &mut self,
        thing: ThingId,
        moves: Moves,
    ) -> Result<Vec<EntityId>, ErrorReported> {
        if self.is_expanded && self.scene.constraints.pending.is_none() {
            self.scene.constraints.pending = Some(self.numbering.all(IdClass::Constraint).to_vec());
        }
        // One that is itself asking for this thing, as for a prim of a stage, waits.
        let is_free = |this: &Self, id| !this.is_evaluating(id, OBJECT);
        while let Some(pending) = &self.scene.constraints.pending
            && let Some(&id) = pending.iter().rfind(|&&id| is_free(self, id))
        {
            let object = self.given(id, OBJECT).and_then(Result::ok);
            if self.unwinding {
                return Err(ErrorReported);
            }
            let Constraints {
                pending, by_object, ..
            } = &mut self.scene.constraints;
            let pending = pending.get_or_insert_default();
            if let Some(index) = pending.iter().rposition(|&other| other == id) {
                pending.remove(index);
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
        all.retain(|&id| (moves == Moves::Bones) == (is_rig && !self.moves_whole_rig(id)));
        all.sort_by_key(|&id| self.entity(id).number);
        self.scene.constraints.applied.extend(&all);
        Ok(all)
    }

    /// Whether a constraint's rule is other than `reach`. It goes by the text, since a `reach` may
    /// read where the rig is, and so cannot be evaluated before that.
    fn moves_whole_rig(&self, id: EntityId) -> bool {
        let Some(ExprKind::Call { callee, .. }) =
            self.written(id, RULE).map(|rule| &rule.value.kind)
        else {
            return false;
        };
        let target = self.resolution.targets.get(&callee.span);
        matches!(target, Some(Target::Builtin(rule)) if *rule != Builtin::Reach)
    }

    /// Lowers constraints whose rules must have the type `ty`. It also gives what they read.
    pub(super) fn constraints(
        &mut self,
        ids: &[EntityId],
        ty: &Type,
    ) -> Result<(Vec<ir::Constraint>, Reads), ErrorReported> {
        let mut reads = Reads::NOTHING;
        let all = self.try_each(ids, |this, &id| {
            this.force_fields(id)?;
            if this.is_flawed(id) {
                return Err(ErrorReported);
            }
            let rule_span = this.field_span(id, RULE);
            let influence_span = this.field_span(id, INFLUENCE);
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
                        rule_span,
                    ));
                }
            };
            if let Some((message, help)) = refusal {
                return Err(this.report(
                    Diagnostic::error(Code::Type, message)
                        .label(rule_span, "")
                        .help(help),
                ));
            }
            if let Some(share) = influence.as_number().filter(|share| *share > 1.0) {
                let message = format!("`influence` needs a share from 0 to 1, but this is {share}");
                return Err(this.report(
                    Diagnostic::error(Code::Value, message)
                        .label(influence_span, "")
                        .help("try `50 %`"),
                ));
            }
            reads = reads
                | this.stage(&rule, rule_span)?.reads
                | this.stage(&influence, influence_span)?.reads;
            let rule = this.formula(&rule, rule_span)?;
            let influence = this.formula(&influence, influence_span)?;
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
            .is_some_and(|kind| Kinds::CONSTRAINED.has(kind))
        {
            return Ok((own, own_reads));
        }
        let ids = self.constraints_on(ThingId(self.entity(entity).number), Moves::Thing)?;
        if ids.is_empty() {
            return Ok((own, own_reads));
        }
        let (constraints, reads) = self.constraints(&ids, &Type::Rule)?;
        let outer = parent.map_or(Some(Placement::IDENTITY), |parent| {
            self.static_placement(parent)
        });
        if let (Placing::Still(local), Some(outer), Some(known)) =
            (&own, outer, known(&constraints))
            && let Some(inward) = outer.inverse()
        {
            let mut world = outer * *local;
            for ((rule, influence), constraint) in known.into_iter().zip(&constraints) {
                world =
                    self.or_report(ir::constrain(world, rule, influence), constraint.rule.span)?;
            }
            return Ok((Placing::Still(inward * world), Reads::NOTHING));
        }
        Ok((
            Placing::Constrained(ir::Constrained { own, constraints }.into()),
            own_reads | reads,
        ))
    }

    /// Refuses the constraints that no thing has taken up. It comes once all things are built.
    pub fn check_constraints(&mut self) -> Result<(), ErrorReported> {
        let all = self.numbering.all(IdClass::Constraint).to_vec();
        self.try_each(all, Self::check_constraint)?;
        Ok(())
    }

    fn check_constraint(&mut self, id: EntityId) -> Result<(), ErrorReported> {
        self.force_fields(id)?;
        if self.scene.constraints.applied.contains(&id) {
            return Ok(());
        }
        let object = self.given(id, OBJECT).ok_or(ErrorReported)??;
        let span = self.field_span(id, OBJECT);
        let is_movable =
            matches!(object.ty, Type::Element(kinds) if Kinds::CONSTRAINED.covers(kinds));
        let (message, help) = match object.as_known() {
            Some(&ir::Value::Thing(thing)) if is_movable => {
                self.build_thing(thing)?;
                let entity = self.entity(self.thing_entity(thing));
                let name = &entity.name;
                if entity.span == Default::default() {
                    (
                        format!("`{name}` is placed by its file"),
                        "put the constraint on the whole stage",
                    )
                } else {
                    (
                        format!(
                            "the place of `{name}` settles which elements there are, so it must stay there"
                        ),
                        "take the count or the condition from a `let` or a `param`",
                    )
                }
            }
            _ => (
                format!("a constraint cannot move {}", object.ty.describe()),
                "it moves an object, a lamp, a camera, a stage or a rig; other things can follow one of those",
            ),
        };
        Err(self.report(
            Diagnostic::error(Code::Value, message)
                .label(span, "")
                .help(help),
        ))
    }
}

/// Each rule with its influence, if all are known before the run.
pub(super) fn known(constraints: &[ir::Constraint]) -> Option<Vec<(&ir::Value, f64)>> {
    constraints
        .iter()
        .map(|each| Some((each.rule.constant()?, each.influence.constant()?.number()?)))
        .collect()
}
