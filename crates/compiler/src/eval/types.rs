//! The types of values.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::joined;
use diorama_base::units::Dimension;

use super::diagnostics::listed;
use crate::catalog::{Kind, Kinds};

/// The dimension of a type. `None` is that of a bare `0` and of `unlimited`, which fit any.
pub type Dim = Option<Dimension>;

/// The dimension that fits both, if there is one.
#[inline]
pub fn shared_dim(a: Dim, b: Dim) -> Option<Dim> {
    (a == b || a.is_none() || b.is_none()).then_some(a.or(b))
}

/// The name and the type of each field of a record. A `Vec` makes the pointer thin, and so every
/// type and value smaller.
pub type FieldTypes = Rc<Vec<(Arc<str>, Type)>>;

/// The static type of a value, which includes its dimension.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type that fits everything: that of the members of an empty list, or of what only the run
    /// can tell.
    Any,
    Quantity(Dim),
    Vector(Dim),
    Range(Dim),
    Bool,
    Text,
    List(Rc<Type>),
    Record(FieldTypes),
    /// An element or a thing of one of these kinds. One whose kind is misspelt has none.
    Element(Kinds),
    /// What a template made, or a list's mix of those and elements.
    Instance,
    LoadType,
    /// A load during the run.
    Load,
    Shape,
    Curve,
    /// The rule of a constraint that moves a thing as a whole.
    Rule,
    /// The rule of a constraint that moves the bones of a rig.
    Reach,
    Event,
    Desire,
    /// `any(…)`, or a mix of that, resources and lists of them.
    Needs,
    /// `any(…)` of fleets.
    Fleets,
    /// A rack's `stock` or `coming`, which has a count for each key of this type.
    Stock(Rc<Type>),
    /// A list of quantities that differ in dimension. Only a rank can be one.
    Keys,
    /// A module, `run`, `total` or a group of results: something to pick a member from.
    Group,
}

impl Type {
    pub const NUMBER: Type = Type::of(Dimension::NONE);
    pub const TIME: Type = Type::of(Dimension::TIME);

    /// The type of a quantity of this dimension.
    pub const fn of(dimension: Dimension) -> Type {
        Type::Quantity(Some(dimension))
    }

    pub fn list(member: Type) -> Type {
        Type::List(Rc::new(member))
    }

    pub fn record<N: Into<Arc<str>>>(fields: impl IntoIterator<Item = (N, Type)>) -> Type {
        let fields = fields.into_iter().map(|(name, ty)| (name.into(), ty));
        Type::Record(Rc::new(fields.collect()))
    }

    /// Whether it may have a place in the world.
    pub fn is_placed(&self) -> bool {
        matches!(self, Type::Element(_) | Type::Instance)
    }

    /// The type that holds the values of both, if there is one.
    pub fn join(&self, other: &Type) -> Option<Type> {
        Some(match (self, other) {
            _ if self == other => self.clone(),
            (Type::Any, known) | (known, Type::Any) => known.clone(),
            (&Type::Quantity(a), &Type::Quantity(b)) => Type::Quantity(shared_dim(a, b)?),
            (&Type::Vector(a), &Type::Vector(b)) => Type::Vector(shared_dim(a, b)?),
            (&Type::Range(a), &Type::Range(b)) => Type::Range(shared_dim(a, b)?),
            (Type::Element(a), Type::Element(b)) => Type::Element(a.union(*b)),
            (Type::Instance, Type::Element(_)) | (Type::Element(_), Type::Instance) => {
                Type::Instance
            }
            (Type::List(a), Type::List(b)) if let Some(member) = a.join(b) => Type::list(member),
            (Type::Record(a), Type::Record(b)) if a.len() == b.len() => {
                let fields = a
                    .iter()
                    .map(|(name, ty)| Some((name.clone(), ty.join(other.field(name)?.1)?)));
                Type::Record(Rc::new(fields.collect::<Option<_>>()?))
            }
            _ if self.is_needs() && other.is_needs() => Type::Needs,
            _ if self.is_fleets() && other.is_fleets() => Type::Fleets,
            (Type::Keys, other) | (other, Type::Keys) if other.is_keys() => Type::Keys,
            _ => return None,
        })
    }

    /// Whether a value of this type can stand where `wanted` is asked for.
    pub fn fits(&self, wanted: &Type) -> bool {
        self == wanted || self.join(wanted).is_some()
    }

    /// Whether `needs` takes a value of this type.
    pub fn is_needs(&self) -> bool {
        match self {
            Type::Needs | Type::Any => true,
            Type::Element(kinds) => Kinds::only(Kind::Resource).covers(*kinds),
            Type::List(member) => member.is_needs(),
            _ => false,
        }
    }

    /// Whether it is a fleet, or `any(…)` of several.
    pub fn is_fleets(&self) -> bool {
        *self == Type::Fleets || *self == Type::Element(Kinds::only(Kind::Vehicle))
    }

    /// Whether it is a list of quantities, which a rank compares in turn.
    pub fn is_keys(&self) -> bool {
        match self {
            Type::List(member) => matches!(**member, Type::Quantity(_) | Type::Any),
            _ => *self == Type::Keys,
        }
    }

    /// Whether values of this type can tell groups apart.
    pub fn is_key(&self) -> bool {
        matches!(
            self,
            Type::Any
                | Type::Quantity(_)
                | Type::Bool
                | Type::Text
                | Type::LoadType
                | Type::Element(_)
        )
    }

    /// The index and the type of a record's field.
    pub fn field(&self, name: &str) -> Option<(usize, &Type)> {
        let Type::Record(fields) = self else {
            return None;
        };
        fields
            .iter()
            .enumerate()
            .find(|(_, (own, _))| **own == *name)
            .map(|(index, (_, ty))| (index, ty))
    }

    /// This type with a bare `0` taken as a plain number: the type of something that will be
    /// assigned to.
    pub fn settled(&self) -> Type {
        match self {
            Type::Quantity(None) => Type::NUMBER,
            Type::Vector(None) => Type::Vector(Some(Dimension::NONE)),
            Type::List(member) => Type::list(member.settled()),
            Type::Record(fields) => {
                Type::record(fields.iter().map(|(name, ty)| (name.clone(), ty.settled())))
            }
            other => other.clone(),
        }
    }

    /// The dimension of the numbers in it.
    pub fn dimension(&self) -> Dim {
        match self {
            Type::Quantity(dim) | Type::Vector(dim) | Type::Range(dim) => *dim,
            Type::List(member) => member.dimension(),
            _ => None,
        }
    }

    /// The type inside all its lists, and how many lists are around that.
    pub fn innermost(&self) -> (&Type, usize) {
        let Type::List(member) = self else {
            return (self, 0);
        };
        let (inner, depth) = member.innermost();
        (inner, depth + 1)
    }

    /// Whether a `.` and a name can follow a value of this type.
    pub fn has_members(&self) -> bool {
        !matches!(
            self.innermost().0,
            Type::Quantity(_)
                | Type::Range(_)
                | Type::Bool
                | Type::Text
                | Type::Event
                | Type::Desire
                | Type::Needs
                | Type::Fleets
                | Type::Stock(_)
                | Type::Keys
        )
    }

    /// Whether it or a part of it passes a test.
    pub fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::List(member) => member.contains(test),
                Type::Record(fields) => fields.iter().any(|(_, ty)| ty.contains(test)),
                _ => false,
            }
    }

    /// How many parts it has, and how deep they nest.
    pub fn extent(&self) -> (usize, usize) {
        let (parts, depth) = match self {
            Type::List(member) => member.extent(),
            Type::Record(fields) => {
                let mut parts = 0;
                let mut depth = 0;
                for (_, ty) in fields.iter() {
                    let (own_parts, own_depth) = ty.extent();
                    parts += own_parts;
                    depth = depth.max(own_depth);
                }
                (parts, depth)
            }
            _ => (0, 0),
        };
        (parts + 1, depth + 1)
    }

    /// The type as a message names it: "a speed", "a list of texts".
    pub fn describe(&self) -> String {
        let plain = |dim: &Dim| dim.is_none_or(|dimension| dimension == Dimension::NONE);
        match self {
            Type::Any => "a value".to_owned(),
            Type::Quantity(None) => "a number".to_owned(),
            Type::Quantity(Some(dimension)) => dimension.describe(),
            Type::Vector(dim) if plain(dim) => "a vector of plain numbers".to_owned(),
            Type::Vector(dim) => format!("a vector of {}", Type::Quantity(*dim).plural()),
            Type::Range(dim) if plain(dim) => "a range of plain numbers".to_owned(),
            Type::Range(dim) => format!("an interval of {}", Type::Quantity(*dim).plural()),
            Type::Bool => "a truth value".to_owned(),
            Type::Text => "a text".to_owned(),
            Type::List(member) if **member == Type::Any => "a list".to_owned(),
            Type::List(member) => format!("a list of {}", member.plural()),
            Type::Record(fields) if fields.is_empty() => "an empty record".to_owned(),
            Type::Record(fields) => format!(
                "a record with {}",
                listed(fields.iter().map(|(name, _)| name), "and")
            ),
            Type::Element(kinds) if kinds.iter().next().is_none() => "an element".to_owned(),
            Type::Element(kinds) => joined(kinds.iter().map(Kind::with_article), "or"),
            Type::Instance => "an instance of a template".to_owned(),
            Type::LoadType => "a load type".to_owned(),
            Type::Load => "a load".to_owned(),
            Type::Shape => "a shape".to_owned(),
            Type::Rule => "a rule".to_owned(),
            Type::Reach => "a rule for a rig".to_owned(),
            Type::Curve => "a curve".to_owned(),
            Type::Event => "an event".to_owned(),
            Type::Desire => "a desire".to_owned(),
            Type::Needs => "a choice of resources".to_owned(),
            Type::Stock(_) => "a count for each key".to_owned(),
            Type::Fleets => "a choice of fleets".to_owned(),
            Type::Keys => "a list whose members differ in dimension".to_owned(),
            Type::Group => "a group of names".to_owned(),
        }
    }

    /// The plural of [`Self::describe`], without its article.
    fn plural(&self) -> String {
        if matches!(self, Type::Element(kinds) if kinds.iter().count() > 1) {
            return "elements".to_owned();
        }
        let one = self.describe();
        let words = one
            .split_once(' ')
            .map_or(one.as_str(), |(_article, words)| words);
        let head = [" of ", " with ", " in ", " per "]
            .iter()
            .filter_map(|link| words.find(link))
            .min();
        let (noun, rest) = words.split_at(head.unwrap_or(words.len()));
        match noun.strip_suffix('y') {
            Some(stem) => format!("{stem}ies{rest}"),
            None if noun.ends_with(['s', 'x']) => format!("{noun}es{rest}"),
            None => format!("{noun}s{rest}"),
        }
    }
}

/// The type after a parameter's name.
#[derive(Clone, Copy, Debug)]
pub enum Annotation {
    Quantity(Dimension),
    /// Any other type: how a message names it, and the test for it.
    Other(&'static str, fn(&Type) -> bool),
}

/// The annotations that are no quantities, by name.
const OTHER_ANNOTATIONS: &[(&str, Annotation)] = &[
    ("Text", Annotation::Other("a text", |ty| *ty == Type::Text)),
    (
        "Bool",
        Annotation::Other("a truth value", |ty| *ty == Type::Bool),
    ),
    (
        "Vector",
        Annotation::Other("a vector", |ty| matches!(ty, Type::Vector(_))),
    ),
    (
        "Range",
        Annotation::Other("a range", |ty| matches!(ty, Type::Range(_))),
    ),
    (
        "List",
        Annotation::Other("a list", |ty| matches!(ty, Type::List(_) | Type::Range(_))),
    ),
    (
        "Record",
        Annotation::Other("a record", |ty| matches!(ty, Type::Record(_))),
    ),
    (
        "Element",
        Annotation::Other("an element", |ty| {
            matches!(ty, Type::Element(_) | Type::Instance)
        }),
    ),
    (
        "Shape",
        Annotation::Other("a shape", |ty| *ty == Type::Shape),
    ),
    (
        "Curve",
        Annotation::Other("a curve", |ty| matches!(ty, Type::Curve | Type::List(_))),
    ),
    (
        "LoadType",
        Annotation::Other("a load type", |ty| *ty == Type::LoadType),
    ),
    ("Load", Annotation::Other("a load", |ty| *ty == Type::Load)),
    (
        "Event",
        Annotation::Other("an event", |ty| ty.contains(&|part| *part == Type::Event)),
    ),
];

impl Annotation {
    pub fn from_name(name: &str) -> Option<Annotation> {
        let other = || {
            OTHER_ANNOTATIONS
                .iter()
                .find(|(known, _)| *known == name)
                .map(|&(_, annotation)| annotation)
        };
        Dimension::from_type_name(name)
            .map(Annotation::Quantity)
            .or_else(other)
    }

    /// The names of all annotations.
    pub fn names<'n>() -> impl Iterator<Item = &'n str> {
        Dimension::type_names()
            .chain(OTHER_ANNOTATIONS.iter().map(|&(name, _)| name))
            .map(|name| name as &str)
    }
}
