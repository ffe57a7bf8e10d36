//! `run.duration`, `world.gravity` and the like.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir as ir;
use diorama_syntax::tree::Name;
use glam::DVec3;

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::entity::Role;
use super::value::{Reads, Value};
use crate::catalog::{FieldSpec, Kind, body, run, soft};

impl Evaluator<'_> {
    /// The value of `run.name` or `world.name`.
    pub(super) fn setting(&mut self, kind: Kind, name: &Name) -> Result<Value, ErrorReported> {
        let Some(field) = kind.field(&name.text) else {
            let names = kind.fields().map(|field| field.name);
            let diagnostic = Diagnostic::error(
                Code::Field,
                format!("`{}` has no field `{}`", kind.name(), name.text),
            );
            return Err(self.report_misspelt(diagnostic.label(name.span, ""), &name.text, names));
        };
        if kind == Kind::Run {
            self.read_run(field, name.span)
        } else {
            self.read_world(field, name.span)
        }
    }

    /// A field of `run`. What the caller has set wins over the model.
    fn read_run(&mut self, field: &FieldSpec, span: Span) -> Result<Value, ErrorReported> {
        let set = match field {
            _ if field == run::DURATION => self.duration(),
            _ if field == run::SEED => self.inputs.seed.map(|seed| Ok(Value::number(seed as f64))),
            _ if field == run::REPLICATIONS => self
                .inputs
                .replications
                .map(|count| Ok(Value::number(count.into()))),
            _ => None,
        };
        set.unwrap_or_else(|| {
            let run = self.run();
            self.read_field(run, field, span)
        })
    }

    /// A field of `world`, which must have one value everywhere.
    fn read_world(&mut self, field: &FieldSpec, span: Span) -> Result<Value, ErrorReported> {
        self.demand_settings();
        let world = self
            .stages
            .world
            .unwrap_or_else(|| self.implicit_entity(Role::Kind(Kind::World), "world"));
        let vector = |si: DVec3, dimension| Ok(Value::vector(si.to_array(), dimension));
        match self.written(world, field) {
            None if field == body::GRAVITY => {
                return vector(DVec3::Z * -ir::EARTH_GRAVITY, Dimension::ACCELERATION);
            }
            None if field == soft::WIND => return vector(DVec3::ZERO, Dimension::SPEED),
            _ => {}
        }
        let value = self.read_field(world, field, span)?;
        if !self.stage(&value, span)?.reads.any_of(Reads::OWN) {
            return Ok(value);
        }
        let diagnostic = Diagnostic::error(
            Code::Formula,
            format!("`{}` differs from place to place", field.name),
        );
        Err(self.report(
            diagnostic
                .label(span, "")
                .help("write it as a `fn` of a point, and call that in both places"),
        ))
    }
}
