//! A value is known, or is a formula that the run will work out, or is a structure that holds such values.

use std::ops::BitOr;
use std::rc::Rc;
use std::sync::Arc;

use diorama_base::units::{Dimension, Unit};
use diorama_ir::{self as ir, Expr, Notation};

use super::expand::{EntityId, NamespaceId};
use super::family::Family;
use super::results::Results;
use super::types::Type;

#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub form: Form,
    /// How it prints, where the model has said so.
    pub unit: Option<Rc<Unit>>,
}

#[derive(Clone)]
pub enum Form {
    Known(ir::Value),
    Formula(Rc<Staged>),
    /// A list with a member that is not known.
    List(Rc<[Value]>),
    /// A record with a field that is not known, in the order of its type.
    Record(Rc<[Value]>),
    /// A family with the list of its members. It is that list, but for indexing by key.
    Family(Family, Rc<Value>),
    /// The member of a list at a place that only the run can tell. Its fields can still be read before the run.
    Pick(Rc<Pick>),
    Instance(NamespaceId),
    Module(NamespaceId),
    Settings,
    /// `stage.prims`.
    Prims(ir::ThingId),
    /// It has fields to read, and is nothing else.
    Constraint(EntityId),
    Results(Rc<Results>),
    Event(Rc<Event>),
}

pub struct Pick {
    pub list: Value,
    pub place: Value,
}

pub struct Event {
    pub event: ir::Event,
    /// With full names, such as `left.press.finish`.
    pub name: String,
    pub has_load: bool,
}

#[derive(Clone)]
pub struct Staged {
    pub node: Arc<Expr>,
    pub reads: Reads,
    /// The number of nodes, counting shared ones each time.
    pub size: u32,
    pub depth: u32,
    /// Set where the formula is the clock give or take something steady, so that a comparison can be foreseen.
    pub clock: Option<Clock>,
}

/// `now - since`, or its negative.
#[derive(Clone)]
pub struct Clock {
    pub since: Option<Value>,
    pub is_negated: bool,
}

/// What a formula depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reads(u16);

impl Reads {
    pub const NOTHING: Reads = Reads(0);
    pub const CHANCE: Reads = Reads(1);
    /// The clock as a quantity, which changes all the time.
    pub const CLOCK: Reads = Reads(1 << 1);
    /// A comparison of the clock with something steady.
    pub const DEADLINE: Reads = Reads(1 << 2);
    pub const STEPS: Reads = Reads(1 << 3);
    pub const LOAD: Reads = Reads(1 << 4);
    pub const ATTRIBUTE: Reads = Reads(1 << 5);
    pub const PREVIOUS: Reads = Reads(1 << 6);
    /// A `var` or an element's live state.
    pub const STATE: Reads = Reads(1 << 7);
    pub const RESULTS: Reads = Reads(1 << 8);
    /// Where a thing is that may move.
    pub const SCENE: Reads = Reads(1 << 9);
    /// `self`, where that is each of many things in turn.
    pub const OWN: Reads = Reads(1 << 10);
    /// How far the work of a station has come.
    pub const PROGRESS: Reads = Reads(1 << 15);

    pub fn any_of(self, others: Reads) -> bool {
        self.0 & others.0 != 0
    }

    pub fn without(self, others: Reads) -> Reads {
        Reads(self.0 & !others.0)
    }

    /// For messages: the most telling of them, to follow "this".
    pub fn describe(self) -> &'static str {
        let clauses = [
            (Reads::RESULTS, "reads a result of the run"),
            (Reads::CHANCE, "draws from a distribution"),
            (Reads::LOAD, "reads the load"),
            (Reads::PREVIOUS, "reads `previous`"),
            (Reads::PROGRESS, "reads a station's `progress`"),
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

    pub fn event(event: Event) -> Value {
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

    pub fn typed(self, ty: Type) -> Value {
        Value { ty, ..self }
    }

    /// A family as the list of its members; anything else as it is.
    pub fn plain(&self) -> &Value {
        if let Form::Family(_, list) = &self.form {
            list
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
        let (place, ty) = self.ty.field(name)?;
        match &self.form {
            Form::Known(blank @ ir::Value::Blank(_)) => {
                Some(Value::known(ty.clone(), blank.clone()))
            }
            Form::Known(record) => Some(Value::known(
                ty.clone(),
                record.field(name).cloned().unwrap_or(ir::Value::Missing),
            )),
            Form::Record(values) => Some(values[place].clone()),
            _ => None,
        }
    }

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

pub enum Members {
    Values(Rc<[Value]>),
    Known(Arc<[ir::Value]>, Type),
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

    pub fn get(&self, place: usize) -> Value {
        match self {
            Members::Values(members) => members[place].clone(),
            Members::Known(members, ty) => Value::known(ty.clone(), members[place].clone()),
            Members::Counted { start, .. } => Value::number(start + place as f64),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Value> {
        (0..self.len()).map(|place| self.get(place))
    }
}
