//! Results that stand by themselves: with their names, units and intervals, and no reference to a
//! model.

use std::sync::{Arc, LazyLock};

use diorama_base::units::{Dimension, Unit, show_number};
use diorama_compiler::catalog::{self, Measure};
use diorama_ir::{ElementId, Model, Notation, Value};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::series::{Interval, NumberSeries, Series};

/// Figures by name, in the order in which they are shown.
pub type Figures = IndexMap<Arc<str>, Figure, RandomState>;

/// One result, or a list or record of them. Its serde form is part of the shard format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    /// A statistic of no observations.
    Missing,
    Number(Estimate),
    /// A text, the name of an element or a load type, or `unlimited`.
    Text(String),
    Truth(bool),
    List(Vec<Figure>),
    Record(Figures),
}

/// A finite number in SI, with its confidence interval if it has one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The mean of the replications. A percentile or an extreme is of all of them together instead.
    pub mean: f64,
    /// Half the width of the 95 % confidence interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub half_width: Option<f64>,
    pub scale: Scale,
    /// Whether it is a minimum or a maximum, or a formula that reads one. Then it has no
    /// half-width.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_extreme: bool,
}

impl Estimate {
    /// An estimate with no interval.
    pub fn exact(mean: f64, scale: Scale) -> Estimate {
        Estimate {
            mean,
            half_width: None,
            scale,
            is_extreme: false,
        }
    }
}

/// What a number measures, and so how it is shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Scale {
    /// A dimension, shown in whichever unit suits the size of the number.
    Natural(Dimension),
    /// A unit that the model or the catalog has chosen.
    Chosen(Unit),
}

impl Scale {
    pub fn of(notation: &Notation) -> Scale {
        match notation {
            Notation::Quantity {
                unit: Some(unit), ..
            } => Scale::Chosen(unit.clone()),
            Notation::Quantity { dimension, .. } => Scale::Natural(*dimension),
            _ => Scale::Natural(Dimension::NONE),
        }
    }

    pub fn percent() -> Scale {
        static PERCENT: LazyLock<Option<Unit>> = LazyLock::new(|| Unit::parse("%"));
        PERCENT
            .clone()
            .map_or(Scale::Natural(Dimension::NONE), Scale::Chosen)
    }

    pub fn dimension(&self) -> Dimension {
        match self {
            Scale::Natural(dimension) => *dimension,
            Scale::Chosen(unit) => unit.dimension(),
        }
    }

    /// The unit in which to show a value of this size.
    pub fn unit(&self, si: f64) -> Unit {
        match self {
            Scale::Natural(dimension) => Unit::natural(si, *dimension),
            Scale::Chosen(unit) => unit.clone(),
        }
    }
}

/// Writes the SI unit, or `as` and the chosen one.
impl From<Scale> for String {
    fn from(scale: Scale) -> String {
        match scale {
            Scale::Natural(dimension) => Unit::si(dimension).text().to_owned(),
            Scale::Chosen(unit) => format!("as {}", unit.text()),
        }
    }
}

impl TryFrom<String> for Scale {
    type Error = String;

    fn try_from(text: String) -> Result<Scale, String> {
        let unit = |text: &str| {
            if text.is_empty() {
                Some(Unit::si(Dimension::NONE))
            } else {
                Unit::parse(text)
            }
        };
        let scale = match text.strip_prefix("as ") {
            Some(chosen) => unit(chosen).map(Scale::Chosen),
            None => unit(&text).map(|unit| Scale::Natural(unit.dimension())),
        };
        scale.ok_or_else(|| format!("`{text}` is not a unit"))
    }
}

impl Figure {
    /// The figure of a single value, which has no interval.
    pub(super) fn of_value(model: &Model, value: &Value, notation: &Notation) -> Figure {
        Figure::of_series(model, &Series::of(value), notation)
    }

    pub(super) fn of_series(model: &Model, series: &Series, notation: &Notation) -> Figure {
        let builder = FigureBuilder {
            model,
            scale: &|path| scale_within(notation, path),
        };
        builder.figure(series, &mut Vec::new())
    }

    /// The results of an element of this kind, after its `kind`, or those of `total`. A tally's
    /// values are written as `tallied`. It is empty if there are no results.
    pub(super) fn of_results(
        model: &Model,
        series: &Series,
        kind: &str,
        tallied: &Notation,
    ) -> Figures {
        let fields = match series {
            Series::Record(fields) if fields.iter().len() > 0 => fields.iter(),
            _ => return Figures::default(),
        };
        let specs = catalog::results_of(kind);
        let scale = |path: &[&str]| {
            let spec = catalog::result_among(specs, path);
            match spec.and_then(catalog::ResultSpec::measure) {
                Some(Measure::Tallied) => Scale::of(tallied),
                Some(Measure::Share) => Scale::percent(),
                measure => Scale::Natural(measure.and_then(Measure::dimension).unwrap_or_default()),
            }
        };
        let builder = FigureBuilder {
            model,
            scale: &scale,
        };
        let mut figures = Figures::with_capacity_and_hasher(fields.len() + 1, Default::default());
        if kind != "total" {
            figures.insert("kind".into(), Figure::Text(kind.to_owned()));
        }
        let mut path = Vec::new();
        for (name, field) in fields {
            path.push(&**name);
            figures.insert(name.clone(), builder.figure(field, &mut path));
            path.pop();
        }
        figures
    }

    fn of_number(number: &NumberSeries, scale: Scale) -> Figure {
        number.value().map_or(Figure::Missing, |value| {
            Figure::number(value, number.interval(), scale)
        })
    }

    /// The figure of a number. An infinite one becomes text, since JSON has no such number.
    pub(super) fn number(mean: f64, interval: Interval, scale: Scale) -> Figure {
        if mean.is_infinite() {
            return Figure::Text(show_number(mean, 1));
        }
        let is_extreme = interval == Interval::Extreme;
        Figure::Number(Estimate {
            mean,
            half_width: interval.half_width(),
            scale,
            is_extreme,
        })
    }

    /// What lies at a path such as `wait.mean`, where no name holds a dot.
    pub fn at(&self, path: &str) -> Option<&Figure> {
        path.split('.')
            .try_fold(self, |figure, name| figure.fields()?.get(name))
    }

    pub fn fields(&self) -> Option<&Figures> {
        if let Figure::Record(fields) = self {
            Some(fields)
        } else {
            None
        }
    }

    pub fn estimate(&self) -> Option<&Estimate> {
        if let Figure::Number(estimate) = self {
            Some(estimate)
        } else {
            None
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Figure::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// The number at a path, or 0 where there is none.
    pub fn mean_at(&self, path: &str) -> f64 {
        self.at(path)
            .and_then(Figure::estimate)
            .map_or(0.0, |estimate| estimate.mean)
    }
}

/// The scale of the number at a path inside a value of this notation.
fn scale_within(notation: &Notation, path: &[&str]) -> Scale {
    match (notation, path) {
        (Notation::List(item), [_, rest @ ..]) => scale_within(item, rest),
        (Notation::Record(fields), [name, rest @ ..]) => {
            let field = fields.iter().find(|(field, _)| field == name);
            scale_within(
                field.map_or(&Notation::Plain, |(_, notation)| notation),
                rest,
            )
        }
        _ => Scale::of(notation),
    }
}

/// Turns a series into a figure, by giving it the model's names and units.
struct FigureBuilder<'a> {
    model: &'a Model,
    /// Gives the scale of the number at a path. An item of a list has an empty name there.
    scale: &'a dyn Fn(&[&str]) -> Scale,
}

impl FigureBuilder<'_> {
    fn figure<'s>(&self, series: &'s Series, path: &mut Vec<&'s str>) -> Figure {
        let mut within = |name: &'s str, series: &'s Series| {
            path.push(name);
            let figure = self.figure(series, path);
            path.pop();
            figure
        };
        match series {
            Series::List(items) => {
                Figure::List(items.iter().map(|item| within("", item)).collect())
            }
            Series::Record(fields) => Figure::Record(
                fields
                    .iter()
                    .map(|(name, field)| (name.clone(), within(name, field)))
                    .collect(),
            ),
            Series::Number(number) => Figure::of_number(number, (self.scale)(path)),
            Series::Vector(axes) => Figure::List(
                axes.iter()
                    .map(|axis| Figure::of_number(axis, (self.scale)(path)))
                    .collect(),
            ),
            Series::Empty | Series::Mesh(..) | Series::Votes(_) => {
                self.without_mean(&series.value(), path)
            }
        }
    }

    /// The figure of a value that cannot be averaged.
    fn without_mean(&self, value: &Value, path: &[&str]) -> Figure {
        let name =
            |element: &ElementId| Figure::Text(self.model.elements[element.index()].name.clone());
        let number = |number: f64| Figure::number(number, Interval::Unknown, (self.scale)(path));
        match value {
            Value::Bool(truth) => Figure::Truth(*truth),
            Value::Text(text) => Figure::Text(text.to_string()),
            Value::Element(element) => name(element),
            Value::Thing(thing) => {
                Figure::Text(self.model.scene.things[thing.index()].name.clone())
            }
            Value::Any(elements) => Figure::List(elements.iter().map(name).collect()),
            Value::LoadType(load_type) => {
                Figure::Text(self.model.load_types[load_type.index()].name.clone())
            }
            Value::Range(range) => Figure::Record(Figures::from_iter([
                ("start".into(), number(range.start)),
                ("end".into(), number(range.end)),
            ])),
            _ => Figure::Missing,
        }
    }
}
