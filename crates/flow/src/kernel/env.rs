//! What a formula can read of a running flow.

use std::borrow::Cow;
use std::cell::RefCell;

use diorama_formula::code::Host;
use diorama_formula::{Env, Interpreter};
use diorama_ir::{ElementId, LoadId, Property, State, Time, Value, VarId};

use super::Kernel;
use super::stats::count;

impl Env for Kernel<'_, '_> {
    fn now(&self) -> Time {
        self.now
    }

    fn var(&self, var: VarId) -> &Value {
        &self.vars[var.index()]
    }

    fn server(&self) -> Option<u32> {
        Some(self.server)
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
            State::Reserved => Value::Number(status.expected.into()),
            State::Stock | State::Coming => self.stocks.counts(element, state),
            State::Progress | State::Charge => Value::Missing,
            State::Count => count(status.bodies),
            State::TotalMass => Value::Number(status.body_mass),
        }
    }

    fn live_of_key(&self, rack: ElementId, state: State, key: &Value) -> Value {
        self.stocks.count(rack, state, key)
    }

    fn of_load(&self, id: LoadId, property: Property) -> Option<Cow<'_, Value>> {
        let load = &self.loads[id];
        let load_type = || &self.model.load_types[load.load_type.index()];
        Some(Cow::Owned(match property {
            Property::Attribute(attribute) => {
                return self.loads.attributes.get(id, attribute, self.symbols);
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

impl Host for Kernel<'_, '_> {
    fn interpreter(&self) -> &RefCell<Interpreter> {
        &self.interpreter
    }
}
