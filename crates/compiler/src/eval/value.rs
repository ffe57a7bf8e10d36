//! A value is known, or is a formula that the run will evaluate, or is a structure that holds such
//! values.

use std::ops::BitOr;
use std::rc::Rc;
use std::sync::Arc;

use diorama_base::units::{Dimension, Unit};
use diorama_ir::{self as ir, Expr, Notation};

use super::entity::EntityId;
use super::expand::NamespaceId;
use super::family::Family;
use super::results::Results;
use super::types::Type;

/// What an expression evaluates to.
#[derive(Clone)]
pub(crate) struct Value {
    pub ty: Type,
    pub form: Form,
    /// How it prints, where the model has said so.
    pub unit: Option<Rc<Unit>>,
}

// Every frame and thunk holds values, so their size is memory and speed.
const _: () = assert!(size_of::<Value>() <= 48);

/// How much of a value is known before the run.
#[derive(Clone)]
pub(crate) enum Form {
    /// A constant.
    Known(ir::Value),
    /// A formula that the run evaluates.
    Formula(Rc<Staged>),
    /// A list with a member that is not known.
    List(Rc<[Value]>),
    /// A record with a field that is not known, in the order of its type.
    Record(Rc<[Value]>),
    /// A family with the list of its members. It is that list, but for indexing by key.
    Family(Rc<(Family, Value)>),
    /// The member of a list at an index that only the run can tell. Its fields can still be read
    /// before the run.
    Pick(Rc<Pick>),
    /// An instance of a template.
    Instance(NamespaceId),
    /// A module that is used with `as`.
    Module(NamespaceId),
    /// `run`.
    Settings,
    /// `stage.prims`.
    Prims(ir::ThingId),
    /// A constraint, which has fields to read and is nothing else.
    Constraint(EntityId),
    /// A group of results.
    Results(Rc<Results>),
    Event(Rc<EventValue>),
}

/// A list, and the formula for the index of the member that is picked.
pub(crate) struct Pick {
    pub list: Value,
    pub index: Value,
}

/// An event that a rule or a field can listen to.
pub(crate) struct EventValue {
    pub event: ir::Event,
    /// The event written with full names, such as `left.press.finish`.
    pub name: String,
    /// Whether `load` has a meaning at it.
    pub has_load: bool,
}

/// A formula, with what the checks need to know of it.
#[derive(Clone)]
pub(crate) struct Staged {
    pub node: Arc<Expr>,
    pub reads: Reads,
    /// The number of nodes, counting shared ones each time.
    pub size: u32,
    pub depth: u32,
    /// Its relation to the clock, if it is the clock give or take something steady, so that a
    /// comparison can be foreseen.
    pub clock: Option<ClockOffset>,
}

/// A formula of the form `now - since`, or its negative.
#[derive(Clone)]
pub(crate) struct ClockOffset {
    pub since: Option<Value>,
    pub is_negated: bool,
}

/// The set of what a formula depends on, which decides where it is legal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reads(u16);

impl Reads {
    pub const NOTHING: Reads = Reads(0);
    /// A random draw.
    pub const CHANCE: Reads = Reads(1);
    /// The clock as a quantity, which changes all the time.
    pub const CLOCK: Reads = Reads(1 << 1);
    /// A comparison of the clock with something steady.
    pub const DEADLINE: Reads = Reads(1 << 2);
    /// A `steps` function of the clock.
    pub const STEPS: Reads = Reads(1 << 3);
    /// The load at hand.
    pub const LOAD: Reads = Reads(1 << 4);
    /// An attribute of a load.
    pub const ATTRIBUTE: Reads = Reads(1 << 5);
    pub const PREVIOUS: Reads = Reads(1 << 6);
    /// A `var` or an element's live state.
    pub const STATE: Reads = Reads(1 << 7);
    /// The results of the run.
    pub const RESULTS: Reads = Reads(1 << 8);
    /// Where a thing is that may move.
    pub const SCENE: Reads = Reads(1 << 9);
    /// `self`, where that is each of many things in turn.
    pub const OWN: Reads = Reads(1 << 10);
    /// The number of the server at hand.
    pub const SERVER: Reads = Reads(1 << 11);
    /// The job that a fleet's `pick` ranks.
    pub const TRIP: Reads = Reads(1 << 12);
    /// The slot at hand.
    pub const SLOT: Reads = Reads(1 << 13);
    /// The stop of a tour that is at hand.
    pub const STOP: Reads = Reads(1 << 14);
    /// How far the work of a station has come.
    pub const PROGRESS: Reads = Reads(1 << 15);

    /// Whether the two sets share anything.
    pub fn any_of(self, others: Reads) -> bool {
        self.0 & others.0 != 0
    }

    pub fn intersection(self, others: Reads) -> Reads {
        Reads(self.0 & others.0)
    }

    pub fn without(self, others: Reads) -> Reads {
        Reads(self.0 & !others.0)
    }

    /// The most telling of them as a clause for messages, to follow "this".
    pub fn describe(self) -> &'static str {
        let clauses = [
            (Reads::RESULTS, "reads a result of the run"),
            (Reads::CHANCE, "draws from a distribution"),
            (Reads::LOAD, "reads the load"),
            (Reads::PREVIOUS, "reads `previous`"),
            (Reads::SERVER, "reads `server`"),
            (Reads::TRIP, "reads `trip`"),
            (Reads::SLOT, "reads `slot`"),
            (Reads::STOP, "reads `stop`"),
            (
                Reads::PROGRESS,
                "reads a station's `progress` or a vehicle's `charge`",
            ),
            (Reads::OWN, "reads `self`"),
            (Reads::SCENE, "reads where a thing is that may move"),
            (Reads::STATE, "reads state that changes during the run"),
            (
                Reads::CLOCK | Reads::DEADLINE | Reads::STEPS,
                "reads the clock",
            ),
        ];
        clauses
            .iter()
            .find(|(reads, _)| self.any_of(*reads))
            .map_or("is worked out during the run", |clause| clause.1)
    }
}

impl BitOr for Reads {
    type Output = Reads;

    fn bitor(self, other: Reads) -> Reads {
        Reads(self.0 | other.0)
    }
}

impl Value {
    pub fn new(ty: Type, form: Form) -> Value {
        Value {
            ty,
            form,
            unit: None,
        }
    }

    pub fn known(ty: Type, value: ir::Value) -> Value {
        Value::new(ty, Form::Known(value))
    }

    pub fn quantity(si: f64, dimension: Dimension) -> Value {
        Value::known(Type::of(dimension), ir::Value::Number(si))
    }

    pub fn number(number: f64) -> Value {
        Value::quantity(number, Dimension::NONE)
    }

    pub fn truth(truth: bool) -> Value {
        Value::known(Type::Bool, ir::Value::Bool(truth))
    }

    pub fn text(text: impl Into<Arc<str>>) -> Value {
        Value::known(Type::Text, ir::Value::Text(text.into()))
    }

    pub fn vector(si: [f64; 3], dimension: Dimension) -> Value {
        Value::known(Type::Vector(Some(dimension)), ir::Value::Vector(si.into()))
    }

    pub fn event(event: EventValue) -> Value {
        Value::new(Type::Event, Form::Event(Rc::new(event)))
    }

    /// A formula with no parts.
    pub fn leaf(ty: Type, node: Expr, reads: Reads) -> Value {
        Value::new(
            ty,
            Form::Formula(Rc::new(Staged {
                node: node.into(),
                reads,
                size: 1,
                depth: 1,
                clock: None,
            })),
        )
    }

    /// The same value with another type.
    pub fn typed(self, ty: Type) -> Value {
        Value { ty, ..self }
    }

    /// A family as the list of its members; anything else as it is.
    pub fn plain(&self) -> &Value {
        if let Form::Family(listed) = &self.form {
            &listed.1
        } else {
            self
        }
    }

    pub fn as_known(&self) -> Option<&ir::Value> {
        if let Form::Known(value) = &self.plain().form {
            Some(value)
        } else {
            None
        }
    }

    pub fn is_blank(&self) -> bool {
        self.as_known().is_some_and(ir::Value::is_blank)
    }

    pub fn as_staged(&self) -> Option<&Staged> {
        if let Form::Formula(staged) = &self.form {
            Some(staged)
        } else {
            None
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        self.as_known()?.number()
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let ir::Value::Bool(truth) = self.as_known()? {
            Some(*truth)
        } else {
            None
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let ir::Value::Text(text) = self.as_known()? {
            Some(text)
        } else {
            None
        }
    }

    /// The members of a list, or of a range of whole numbers, where it is known how many there are.
    pub fn members(&self) -> Option<Members> {
        match (&self.plain().form, &self.ty) {
            (Form::List(members), _) => Some(Members::Values(members.clone())),
            (Form::Known(ir::Value::List(members)), Type::List(ty)) => {
                Some(Members::Known(members.clone(), (**ty).clone()))
            }
            (Form::Known(ir::Value::Range(range)), _)
                if self.ty.fits(&Type::Range(Some(Dimension::NONE))) =>
            {
                Some(Members::Counted {
                    start: range.start,
                    count: range.count().ok()? as usize,
                })
            }
            _ => None,
        }
    }

    /// A field of a record that is not itself a formula.
    pub fn field(&self, name: &str) -> Option<Value> {
        let (index, ty) = self.ty.field(name)?;
        match &self.form {
            Form::Known(blank @ ir::Value::Blank(_)) => {
                Some(Value::known(ty.clone(), blank.clone()))
            }
            Form::Known(record) => Some(Value::known(
                ty.clone(),
                record.field(name).cloned().unwrap_or(ir::Value::Missing),
            )),
            Form::Record(values) => Some(values[index].clone()),
            _ => None,
        }
    }

    /// How the value prints.
    pub fn notation(&self) -> Notation {
        notation(&self.ty, self.unit.as_deref())
    }
}

fn notation(ty: &Type, unit: Option<&Unit>) -> Notation {
    match ty {
        Type::Quantity(dim) | Type::Vector(dim) | Type::Range(dim) => {
            let dimension = dim.or(unit.map(Unit::dimension)).unwrap_or_default();
            Notation::Quantity {
                dimension,
                unit: unit.cloned(),
            }
        }
        Type::List(member) => Notation::List(Box::new(notation(member, unit))),
        Type::Record(fields) => Notation::Record(
            fields
                .iter()
                .map(|(name, ty)| (name.to_string(), notation(ty, None)))
                .collect(),
        ),
        _ => Notation::Plain,
    }
}

/// The members of a sequence whose length is known before the run.
pub(crate) enum Members {
    /// Those of a list that holds formulas.
    Values(Rc<[Value]>),
    /// Those of a constant list, and their type.
    Known(Arc<[ir::Value]>, Type),
    /// Those of a range of whole numbers.
    Counted { start: f64, count: usize },
}

impl Members {
    pub fn len(&self) -> usize {
        match self {
            Members::Values(members) => members.len(),
            Members::Known(members, _) => members.len(),
            Members::Counted { count, .. } => *count,
        }
    }

    pub fn get(&self, index: usize) -> Value {
        match self {
            Members::Values(members) => members[index].clone(),
            Members::Known(members, ty) => Value::known(ty.clone(), members[index].clone()),
            Members::Counted { start, .. } => Value::number(start + index as f64),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Value> {
        (0..self.len()).map(|index| self.get(index))
    }
}
