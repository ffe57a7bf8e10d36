//! The flow as a scene sees it, which is all that its own formulas see, and how far the work of
//! stations and the charge of vehicles have come.

use diorama_formula::Env;
use diorama_ir::{ElementId, State, Time, Value, VarId};

use crate::elements::Element;

/// What formulas read of a paused flow.
pub struct SceneEnv<'p, 'a> {
    pub env: &'p dyn Env,
    pub elements: &'p [Element<'a>],
}

impl Env for SceneEnv<'_, '_> {
    fn now(&self) -> Time {
        self.env.now()
    }

    fn var(&self, var: VarId) -> &Value {
        self.env.var(var)
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        if state.is_continuous() {
            self.progress(element, self.now())
        } else {
            self.env.live(element, state)
        }
    }

    fn live_of_key(&self, rack: ElementId, state: State, key: &Value) -> Value {
        self.env.live_of_key(rack, state, key)
    }

    fn progress(&self, element: ElementId, now: Time) -> Value {
        match &self.elements[element.index()] {
            Element::Station(station) => Value::Number(station.progress(now)),
            Element::Fleet(fleet) => fleet.charges_at(now),
            _ => Value::Missing,
        }
    }
}
