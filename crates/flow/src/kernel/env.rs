//! What a formula can read of a running flow.

use std::borrow::Cow;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Env};
use diorama_ir::{ElementId, Expr, LoadId, Model, Property, State, Time, Value, VarId};

use super::Kernel;
use super::loads::Loads;
use super::occupancy::{Occupancy, Status};
use super::stats::count;

/// The parts of the kernel that formulas read.
struct FlowEnv<'m> {
    now: Time,
    model: &'m Model,
    loads: &'m Loads,
    occupancies: &'m [Occupancy],
    status: &'m [Status],
    vars: &'m [Value],
}

impl Env for FlowEnv<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn var(&self, var: VarId) -> &Value {
        &self.vars[var.index()]
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        let status = &self.status[element.index()];
        match state {
            State::Content => Value::Number(self.occupancies[element.index()].wip.get().into()),
            State::IsDown | State::IsOpen | State::IsOn | State::IsCovered => {
                Value::Bool(status.flag)
            }
            State::IsBlocked => Value::Bool(status.is_blocked),
            State::Free => Value::Number(status.free.into()),
            State::Progress => Value::Missing,
            State::Count => count(status.bodies),
            State::TotalMass => Value::Number(status.body_mass),
        }
    }

    #[inline]
    fn of_load(&self, id: LoadId, property: Property) -> Option<Cow<'_, Value>> {
        let load = &self.loads[id];
        let load_type = || &self.model.load_types[load.load_type.index()];
        Some(Cow::Owned(match property {
            Property::Attribute(attribute) => {
                return self.loads.attribute(id, attribute).map(Cow::Borrowed);
            }
            Property::Id => Value::Number(load.number as f64),
            Property::Created => Value::Number(load.created.seconds()),
            Property::Age => Value::Number((self.now - load.created).seconds()),
            Property::Length => Value::Number(load_type().length.metres()),
            Property::Width => Value::Number(load_type().width),
            Property::Height => Value::Number(load_type().height),
            Property::Mass => Value::Number(load_type().mass),
            Property::Contents => Value::List(
                self.loads
                    .details(id)
                    .contents
                    .iter()
                    .map(|id| Value::Load(*id))
                    .collect(),
            ),
            Property::Type => Value::LoadType(load.load_type),
            Property::Is(load_type) => Value::Bool(load.load_type == load_type),
        }))
    }
}

impl Kernel<'_, '_> {
    /// The state of this moment, as formulas read it.
    pub fn env(&self) -> impl Env {
        FlowEnv {
            now: self.now,
            model: self.model,
            loads: &self.loads,
            occupancies: &self.occupancies,
            status: &self.status,
            vars: &self.vars,
        }
    }

    /// Evaluates a formula, and leaves it to the caller what a failure means.
    pub fn try_eval(
        &mut self,
        node: &Expr,
        span: Span,
        bindings: Bindings,
        stream: &mut Stream,
    ) -> Result<Value, Box<Diagnostic>> {
        // `env` would borrow the interpreter too.
        let env = FlowEnv {
            now: self.now,
            model: self.model,
            loads: &self.loads,
            occupancies: &self.occupancies,
            status: &self.status,
            vars: &self.vars,
        };
        self.interpreter.eval(node, span, &env, bindings, stream)
    }

    /// Evaluates a formula. One that fails halts the run, and gives no value.
    pub fn eval(
        &mut self,
        node: &Expr,
        span: Span,
        bindings: Bindings,
        stream: &mut Stream,
    ) -> Value {
        self.try_eval(node, span, bindings, stream)
            .unwrap_or_else(|fault| {
                self.halt(fault);
                Value::Missing
            })
    }
}
