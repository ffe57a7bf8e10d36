//! The flow as a scene sees it, which is all that its own formulas see, and how far the work of stations has come.

use diorama_formula::Env;
use diorama_ir::{ElementId, State, Time, Value, VarId};

use super::place::Place;

pub struct Paused<'p, 'a, F> {
    pub moment: F,
    pub places: &'p [Place<'a>],
}

impl<F: Env> Env for Paused<'_, '_, F> {
    fn now(&self) -> Time {
        self.moment.now()
    }

    fn var(&self, var: VarId) -> &Value {
        self.moment.var(var)
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        if state == State::Progress {
            self.progress(element, self.now())
        } else {
            self.moment.live(element, state)
        }
    }

    fn progress(&self, station: ElementId, now: Time) -> Value {
        match &self.places[station.index()] {
            Place::Station(station) => Value::Number(station.progress(now)),
            _ => Value::Missing,
        }
    }
}
