//! Reads and checks the `joints`, `axes` and `limits` of a rig.

use std::sync::Arc;

use diorama_base::units::Dimension;
use diorama_geometry::{Hinge, Skeleton};
use diorama_ir as ir;
use glam::DVec3;

use super::rig::{MAX_BONES, MIN_BONE_LENGTH};
use super::thing::POINT;
use crate::catalog::FieldSpec;
use crate::catalog::rig::{AXES, JOINTS, LIMITS};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::types::Type;

/// The most bones of a rig with `axes`.
const MAX_HINGES: usize = 50;

impl Evaluator<'_> {
    /// The members of a field that takes a list of this type.
    fn known_list(
        &mut self,
        id: EntityId,
        field: &FieldSpec,
        member: Type,
    ) -> Result<Option<Arc<[ir::Value]>>, ErrorReported> {
        let Some(value) = self.given(id, field).transpose()? else {
            return Ok(None);
        };
        let span = self.field_span(id, field);
        let value = self.point_of(&value, span)?;
        let subject = format!("`{}`", field.name);
        self.require(&subject, &Type::list(member), &value.ty, span)?;
        let ir::Value::List(members) = self.require_known(&value, &subject, span)? else {
            return Err(ErrorReported);
        };
        Ok(Some(members))
    }

    /// The skeleton of a rig, from its `joints`.
    pub(super) fn skeleton(&mut self, id: EntityId) -> Result<Skeleton, ErrorReported> {
        let joints = self.known_list(id, JOINTS, POINT)?.ok_or(ErrorReported)?;
        let joints: Vec<DVec3> = joints
            .iter()
            .map(|joint| joint.point().unwrap_or(DVec3::NAN))
            .collect();
        let count = joints.len().saturating_sub(1);
        let is_hinged = self.written(id, AXES).is_some();
        let most = if is_hinged { MAX_HINGES } else { MAX_BONES };
        let (message, help) = if count == 0 {
            (
                "a rig needs at least two joints".to_owned(),
                "list its root, and then the end of each bone",
            )
        } else if count > most {
            (
                format!("this rig has {count} bones, which is past the limit of {most}"),
                "use fewer, or several rigs",
            )
        } else if !joints
            .iter()
            .all(|joint| joint.is_finite() && joint.length() <= 1e9)
        {
            (
                "a joint is too far away".to_owned(),
                "give each a finite place",
            )
        } else if let Some(bone) = joints
            .windows(2)
            .position(|pair| pair[0].distance(pair[1]) < MIN_BONE_LENGTH)
        {
            let message = format!(
                "bone {bone} has no length: joints {bone} and {} are at one point",
                bone + 1
            );
            (message, "move one of them, or leave it out")
        } else {
            return Ok(Skeleton::new(&joints, self.hinges(id, count)?));
        };
        Err(self.refuse_field(id, JOINTS, message, help))
    }

    /// The hinges of a rig with `count` bones, or `None` if it has ball joints.
    fn hinges(&mut self, id: EntityId, count: usize) -> Result<Option<Vec<Hinge>>, ErrorReported> {
        let axes = self.known_list(id, AXES, Type::Vector(None))?;
        let limits = self.known_list(id, LIMITS, Type::Range(Some(Dimension::ANGLE)))?;
        for (field, list) in [(AXES, &axes), (LIMITS, &limits)] {
            if let Some(given) = list
                .as_ref()
                .map(|list| list.len())
                .filter(|given| *given != count)
            {
                let message = format!(
                    "`{}` needs one for each bone, which makes {count}, but has {given}",
                    field.name
                );
                return Err(self.refuse_field(
                    id,
                    field,
                    message,
                    "there is a hinge at each joint but the tip",
                ));
            }
        }
        let Some(axes) = axes else {
            let help = "add the axis of each hinge, or remove `limits`";
            if limits.is_some() {
                return Err(self.refuse_field(id, LIMITS, "`limits` needs `axes`".into(), help));
            }
            return Ok(None);
        };
        let hinge = |this: &mut Self, index: usize| {
            let Some(axis) = axes[index].point().and_then(DVec3::try_normalize) else {
                let message = format!("the axis of hinge {index} has no direction");
                return Err(this.refuse_field(id, AXES, message, "write it as in `(0, 0, 1)`"));
            };
            match limits.as_ref().map(|limits| &limits[index]) {
                None => Ok(Hinge {
                    axis,
                    least: f64::NEG_INFINITY,
                    most: f64::INFINITY,
                }),
                Some(ir::Value::Range(range))
                    if range.start <= range.end && range.start.max(-range.end) < 1e6 =>
                {
                    Ok(Hinge {
                        axis,
                        least: range.start,
                        most: range.end,
                    })
                }
                Some(_) => {
                    let message = format!("the limits of hinge {index} leave it no angle");
                    Err(this.refuse_field(
                        id,
                        LIMITS,
                        message,
                        "put the lower first, as in `-60 deg..60 deg`",
                    ))
                }
            }
        };
        self.try_each(0..count, hinge).map(Some)
    }
}
