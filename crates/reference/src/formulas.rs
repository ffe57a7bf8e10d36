//! Evaluates formulas against the world.

use std::borrow::Cow;

use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Env, Interpreter};
use diorama_ir::{ElementId, Formula, Kind, LoadId, Property, Rank, State, Time, Value, VarId};

use super::{TICK, World};

/// The keys of a rank, filled up with 0. They are compared in turn, and the lowest goes first.
pub type Keys = [f64; Rank::MAX_KEYS];

/// A rank that has only its first key.
pub fn one_key(key: f64) -> Keys {
    let mut keys = Keys::default();
    keys[0] = key;
    keys
}

impl World<'_> {
    /// Evaluates formulas in which `server` is this number.
    pub(super) fn for_server<T>(&self, number: usize, evaluate: impl FnOnce() -> T) -> T {
        let outer = self.server_at_hand.replace(Some(number));
        let value = evaluate();
        self.server_at_hand.set(outer);
        value
    }

    pub(super) fn keys(&self, stream: &[&str], rank: Option<&Rank>, bindings: Bindings) -> Keys {
        let mut keys = Keys::default();
        for (key, formula) in keys.iter_mut().zip(rank.iter().flat_map(|rank| &rank.keys)) {
            *key = self.draw(stream, formula, bindings).number().unwrap();
        }
        keys
    }

    pub(super) fn with_stream<T>(&self, key: &[&str], draw: impl FnOnce(&mut Stream) -> T) -> T {
        let mut streams = self.streams.borrow_mut();
        let stream = streams.entry(key.iter().map(|part| part.to_string()).collect());
        draw(stream.or_insert_with(|| Stream::new(self.model.run.seed, 0, key)))
    }

    /// Evaluates a formula with the stream of this key.
    pub(super) fn draw(&self, key: &[&str], formula: &Formula, bindings: Bindings) -> Value {
        if let Some(value) = formula.constant() {
            return value.clone();
        }
        // Live state may itself be a formula, so neither the interpreter nor the stream stays borrowed.
        let mut stream = self.with_stream(key, |stream| stream.clone());
        let mut interpreter = self.interpreter.replace(Interpreter::new(self.model));
        let value = interpreter
            .eval(&formula.node, formula.span, self, bindings, &mut stream)
            .unwrap();
        self.interpreter.replace(interpreter);
        self.with_stream(key, |kept| *kept = stream);
        value
    }

    pub(super) fn field(
        &self,
        id: ElementId,
        field: &str,
        formula: &Formula,
        load: Option<LoadId>,
    ) -> Value {
        self.draw(
            &[self.name(id), field],
            formula,
            Bindings {
                load,
                previous: None,
            },
        )
    }

    pub(super) fn number(
        &self,
        id: ElementId,
        field: &str,
        formula: &Formula,
        load: Option<LoadId>,
    ) -> f64 {
        self.field(id, field, formula, load).number().unwrap()
    }

    pub(super) fn time(
        &self,
        id: ElementId,
        field: &str,
        formula: &Formula,
        load: Option<LoadId>,
    ) -> Time {
        whole_ticks(&self.field(id, field, formula, load))
    }

    /// Evaluates a formula that draws no random number.
    pub(super) fn eval(&self, formula: &Formula, load: Option<LoadId>) -> Value {
        self.draw(
            &[],
            formula,
            Bindings {
                load,
                previous: None,
            },
        )
    }

    pub(super) fn holds(&self, condition: Option<&Formula>, load: Option<LoadId>) -> bool {
        condition.is_none_or(|condition| self.eval(condition, load).is_true())
    }
}

/// A time in seconds, which must be a whole number of ticks.
pub fn whole_ticks(seconds: &Value) -> Time {
    let time = Time::from_seconds(seconds.number().unwrap());
    assert!(
        time == Time::NEVER || time.0.is_multiple_of(TICK.0),
        "{time} is not whole ticks"
    );
    time
}

impl Env for World<'_> {
    fn now(&self) -> Time {
        self.now
    }

    fn var(&self, var: VarId) -> &Value {
        &self.vars[var.index()]
    }

    fn server(&self) -> Option<u32> {
        self.server_at_hand.get().map(|number| number as u32)
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        match state {
            State::Content => Value::Number(self.content(element) as f64),
            State::Progress | State::Charge => Value::Missing,
            State::Stock | State::Coming => {
                let counts = self.counts_by_key(element, state, Value::name_as_key);
                Value::record(
                    counts
                        .into_iter()
                        .map(|(key, count)| (key, Value::Number(count))),
                )
            }
            State::Free if self.rack(element).is_some() => {
                Value::Number(self.free_slots(element).len() as f64)
            }
            State::Reserved => Value::Number(self.reservations(element) as f64),
            State::Free if matches!(self.kind(element), Kind::Vehicle(_)) => {
                Value::Number(self.free_vehicles(element) as f64)
            }
            State::Free => Value::Number(self.shown_as_free(element) as f64),
            State::IsDown => Value::Bool(self.is_down(element, None)),
            State::IsOpen => Value::Bool(self.is_open(element)),
            State::IsOn => Value::Bool(self.is_on(Some(element))),
            State::IsCovered => Value::Bool(self.state(element).eye.is_covered()),
            State::IsBlocked => Value::Bool(self.state(element).eye.is_blocked),
            State::Count | State::TotalMass => unreachable!("the reference knows no bodies"),
        }
    }

    fn of_load(&self, load: LoadId, property: Property) -> Option<Cow<'_, Value>> {
        let load = self.load(load);
        let load_type = &self.model.load_types[load.load_type.index()];
        Some(Cow::Owned(match property {
            Property::Id => Value::Number(load.number as f64),
            Property::Created => Value::Number(load.created.seconds()),
            Property::Age => Value::Number((self.now - load.created).seconds()),
            Property::Length => Value::Number(load_type.length.metres()),
            Property::Width => Value::Number(load_type.width),
            Property::Height => Value::Number(load_type.height),
            Property::Mass => Value::Number(load_type.mass),
            Property::Contents => {
                Value::List(load.contents.iter().copied().map(Value::Load).collect())
            }
            Property::Type => Value::LoadType(load.load_type),
            Property::Is(asked) => Value::Bool(asked == load.load_type),
            Property::Attribute(attribute) => load.attributes[attribute.index()].clone()?,
        }))
    }
}
