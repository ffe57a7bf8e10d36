//! Short phrases for what the catalog holds as data.

use diorama_base::diagnostic::joined;
use diorama_base::units::{self, Dimension};
use diorama_compiler::catalog::{
    Absent, Accepts, Bounds, Builtin, FieldSpec, Kind, Kinds, Measure, ResultShape, ResultSpec,
    Timing, load,
};

/// The words as alternatives: "a, b or c".
pub fn either(words: impl IntoIterator<Item = String>) -> String {
    joined(words, "or")
}

/// The kinds as alternatives: "a station or belt".
pub fn any_of(kinds: Kinds) -> String {
    format!(
        "a {}",
        either(kinds.iter().map(|kind| kind.name().to_owned()))
    )
}

/// The texts that a field accepts.
pub fn choices(field: &FieldSpec) -> &'static [&'static str] {
    match field.accepts {
        Accepts::Choice(choices) => choices,
        Accepts::Order => &["fifo", "lifo"],
        Accepts::Put => &["random"],
        Accepts::Warmup => &["auto"],
        _ => &[],
    }
}

/// What a field accepts, such as "a time ≥ 0".
pub fn takes(field: &FieldSpec) -> String {
    let quoted = || {
        choices(field)
            .iter()
            .map(|choice| format!("`\"{choice}\"`"))
    };
    match field.accepts {
        Accepts::Quantity(dimension, bounds) => dimension.describe() + bounds_suffix(bounds),
        Accepts::PerAxis(dimension, bounds) => {
            let one = dimension.describe() + bounds_suffix(bounds);
            format!("{one}; for a crane, a vector")
        }
        Accepts::Count(bounds) => format!("a whole number{}", bounds_suffix(bounds)),
        Accepts::Either(dimensions) => {
            either(dimensions.map(Dimension::describe))
                + bounds_suffix(Bounds::NotNegativeOrUnlimited)
        }
        Accepts::Bool => "`true` or `false`".to_owned(),
        Accepts::Choice(_) => either(quoted()),
        Accepts::Amount => "a quantity".to_owned(),
        Accepts::Rank => "a quantity, or a list of them".to_owned(),
        Accepts::Order | Accepts::Put => {
            either(quoted().chain(["a quantity", "a list of them"].map(String::from)))
        }
        Accepts::BatchSizes => "a whole number > 0, or a range of them".to_owned(),
        Accepts::Key => "a text, quantity, truth value, load type or element".to_owned(),
        Accepts::TimeToFailure => "a time, or a count of loads".to_owned(),
        Accepts::Element(kinds) => any_of(kinds),
        Accepts::Elements(kinds) => format!("{}, or a list of them", any_of(kinds)),
        Accepts::Needs => "a resource, `any(…)`, or a list of those".to_owned(),
        Accepts::Fleets => "a vehicle, or `any(…)` of several".to_owned(),
        Accepts::LoadType => "a load type".to_owned(),
        Accepts::Event => "an event, or a list of them".to_owned(),
        Accepts::Arrivals => "a list of times, or a table".to_owned(),
        Accepts::Hours => "a list of intervals of time".to_owned(),
        Accepts::Attributes => "a record".to_owned(),
        Accepts::Position => "a vector of lengths".to_owned(),
        Accepts::Positions => "a list of points".to_owned(),
        Accepts::ForceOrDesires => "a vector of forces, or desires".to_owned(),
        Accepts::Desires => "a list of desires".to_owned(),
        Accepts::Points => "a curve, or a list of points".to_owned(),
        Accepts::PointsOrThings => "a list of points and placed things".to_owned(),
        Accepts::Extent => "a vector of lengths".to_owned(),
        Accepts::Vector(Dimension::NONE) => "a vector of numbers".to_owned(),
        Accepts::Vector(dimension) => format!("a vector, each part {}", dimension.describe()),
        Accepts::Scale => "a number, or a vector of them".to_owned(),
        Accepts::Shape => "a shape".to_owned(),
        Accepts::Described(phrase) => phrase.to_owned(),
        Accepts::Placed => "a placed thing".to_owned(),
        Accepts::Interval => "an interval of time".to_owned(),
        Accepts::Limits => "an interval".to_owned(),
        Accepts::Amounts => "a quantity, or a list of them".to_owned(),
        Accepts::Warmup => either(["a time ≥ 0".to_owned()].into_iter().chain(quoted())),
        Accepts::Variations => "a record of lists".to_owned(),
        Accepts::Cases => "a list of records".to_owned(),
        Accepts::Turn => "an angle, or three".to_owned(),
        Accepts::Color => "a colour".to_owned(),
        Accepts::File => "the path of a file".to_owned(),
    }
}

fn bounds_suffix(bounds: Bounds) -> &'static str {
    match bounds {
        Bounds::Any => "",
        Bounds::NotNegative => " ≥ 0",
        Bounds::Positive => " > 0",
        Bounds::NotNegativeOrUnlimited => " ≥ 0, or `unlimited`",
        Bounds::PositiveOrUnlimited => " > 0, or `unlimited`",
    }
}

/// When a formula in the field is evaluated. It is empty if the field takes none.
pub fn formula(field: &FieldSpec) -> &'static str {
    match field.timing {
        Timing::Fixed => "",
        Timing::Stepped => "`steps` only",
        Timing::EachTime => "each time",
        Timing::EachLoad => "for each load",
        Timing::EachBody => "for each body",
        Timing::EachJob => "for each load, with `server`",
        Timing::EachChange => "for each load, with `server` and `previous`",
        Timing::EachCall => "for each call and free vehicle, with `trip` and `previous`",
        Timing::EachHandling => "for each load, with `slot`",
        Timing::EachVisit => "at each stop, with `stop`",
        Timing::WatchedVisit => "at each stop, with `stop`, and when what it reads changes",
        Timing::EachSlot | Timing::LoadAndSlot => "for each load and free slot, with `slot`",
        Timing::EachStop => "each time, with `server`",
        Timing::WatchedJob => {
            "for each load, with `server` and `previous`, and when what it reads changes"
        }
        Timing::AfterRun => "after the run",
        Timing::EachStep | Timing::Probed => "at each step",
        Timing::AtStart => "at the start",
        Timing::EachEvent => "at each event",
        Timing::Watched => "when what it reads changes",
        Timing::WatchedLoad => "for each load, and when what it reads changes",
    }
}

/// A field's default. It is empty if leaving the field out turns its feature off.
pub fn default(field: &FieldSpec) -> String {
    let dimension = match field.accepts {
        Accepts::Quantity(dimension, _) | Accepts::PerAxis(dimension, _) => dimension,
        _ => Dimension::NONE,
    };
    match field.absent {
        Absent::Required => "none; it is required".to_owned(),
        Absent::Nothing => String::new(),
        Absent::Number(si) => format!("`{}`", units::show(si, dimension)),
        Absent::Bool(truth) => format!("`{truth}`"),
        Absent::Text(text) => format!("`\"{text}\"`"),
        Absent::PlainLoad => format!("`{}`", load::PLAIN),
    }
}

/// What a result measures, such as "a count".
pub fn measure(measure: Measure) -> &'static str {
    match measure {
        Measure::Count => "a count",
        Measure::Share => "a share",
        Measure::Number => "a number",
        Measure::Time => "a time",
        Measure::Length => "a length",
        Measure::Mass => "a mass",
        Measure::Name => "a text",
        Measure::Truth => "true or false",
        Measure::Throughput => "a rate",
        Measure::Tallied => "as `value`",
    }
}

/// How a result is reached, as in `wait.{mean, max}`.
pub fn path(spec: &ResultSpec) -> String {
    let list = |inner: &[ResultSpec]| {
        inner
            .iter()
            .map(|spec| spec.name)
            .collect::<Vec<_>>()
            .join(", ")
    };
    match spec.shape {
        ResultShape::Value(_) => spec.name.to_owned(),
        ResultShape::Group(inner) => format!("{}.{{{}}}", spec.name, list(inner)),
        ResultShape::ByType(_) => format!("{}.Type.…", spec.name),
        ResultShape::Each(_) => format!("{}[i].…", spec.name),
        ResultShape::ByElement(_) => format!("{}[element]", spec.name),
        ResultShape::ByKey(_) => format!("{}[key].…", spec.name),
    }
}

/// The parameters of a function, with `?` after those that may be left out.
pub fn parameters(builtin: Builtin) -> Vec<String> {
    let names = builtin.parameters().iter().enumerate();
    let names = names.map(|(index, name)| {
        let mark = if index < builtin.required() { "" } else { "?" };
        format!("{name}{mark}")
    });
    names
        .chain(builtin.takes_more().then(|| "…".to_owned()))
        .collect()
}

/// A built-in function with its parameters, such as `min(x, …)`.
pub fn call(builtin: Builtin) -> String {
    format!("{}({})", builtin.name(), parameters(builtin).join(", "))
}

/// An example element with its required fields, or else its first. `slot` writes each part that is
/// to be filled in, given its number and its example.
pub fn skeleton(kind: Kind, slot: impl Fn(usize, &str) -> String) -> String {
    let mut fields: Vec<_> = kind
        .fields()
        .filter(|field| field.absent == Absent::Required)
        .collect();
    if fields.is_empty() && kind != Kind::Sink {
        fields.extend(kind.fields().next());
    }
    let is_unnamed = Kind::from_name(kind.name()).is_none();
    let head = if kind == Kind::Route {
        format!("{} -> {}", slot(1, "a"), slot(2, "b"))
    } else if is_unnamed {
        kind.name().to_owned()
    } else {
        let name = if kind == Kind::Load { "Name" } else { "name" };
        format!("{} {}", kind.name(), slot(1, name))
    };
    let fields = fields
        .iter()
        .zip(3..)
        .map(|(field, number)| format!("{}: {}", field.name, slot(number, field.example)));
    let fields = fields.collect::<Vec<_>>().join(", ");
    if fields.is_empty() {
        head
    } else {
        format!("{head} {{ {fields} }}")
    }
}

/// A part of a snippet that is to be filled in, as editors mark it.
pub fn placeholder(number: usize, text: &str) -> String {
    format!(
        "${{{number}:{}}}",
        text.replace('\\', "\\\\")
            .replace('$', "\\$")
            .replace('}', "\\}")
    )
}
