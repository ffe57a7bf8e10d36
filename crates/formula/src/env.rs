//! What a formula can read while it is evaluated.

use std::borrow::Cow;

use diorama_ir::{
    ElementId, LoadId, ProbeId, Property, Reading, ReadingId, ReportId, State, ThingId, Time,
    Value, VarId,
};

/// The state of a run, as formulas see it. What has no meaning at the moment, such as a result
/// during the run, is `None` or [`Value::Missing`].
pub trait Env {
    /// The simulated time.
    fn now(&self) -> Time;
    /// The current value of a `var`.
    fn var(&self, var: VarId) -> &Value;
    /// The current state of an element.
    fn live(&self, element: ElementId, state: State) -> Value;

    /// The count of one key in the `stock` or the `coming` of a rack.
    fn live_of_key(&self, rack: ElementId, state: State, key: &Value) -> Value {
        self.live(rack, state).count_of_key(key)
    }

    /// A property of a load. `None` if it lacks that attribute.
    fn of_load(&self, _load: LoadId, _property: Property) -> Option<Cow<'_, Value>> {
        None
    }

    /// The number of the server at hand.
    fn server(&self) -> Option<u32> {
        None
    }

    /// The record of an element's results or, with no element, of `total`.
    fn results(&self, _element: Option<ElementId>) -> Option<&Value> {
        None
    }

    /// How far a station is with its work, or the charges of a fleet, at a time before the flow's
    /// next event.
    fn progress(&self, _element: ElementId, _now: Time) -> Value {
        Value::Missing
    }

    /// A thing, as [`Value::placed`] encodes it.
    fn placed(&self, _thing: ThingId) -> Value {
        Value::Missing
    }

    /// A reading of a simulated thing, as of its last step.
    fn reading(&self, _reading: ReadingId) -> Value {
        Value::Missing
    }

    /// A reading of the thing that the formula calls `self`.
    fn own(&self, _reading: Reading) -> Value {
        Value::Missing
    }

    /// What a probe has seen.
    fn probe(&self, _probe: ProbeId) -> Option<&Value> {
        None
    }

    /// The mean of a report over replications. With none, its formula is evaluated.
    fn report(&self, _report: ReportId) -> Option<&Value> {
        None
    }
}

/// What `load` and `previous` refer to while a formula is evaluated.
#[derive(Clone, Copy, Default)]
pub struct Bindings<'a> {
    pub load: Option<LoadId>,
    pub previous: Option<&'a Value>,
}

impl From<LoadId> for Bindings<'_> {
    fn from(load: LoadId) -> Self {
        Bindings {
            load: Some(load),
            previous: None,
        }
    }
}

/// Something that a formula has read and that changes during a run, other than the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Element(ElementId),
    Var(VarId),
}
