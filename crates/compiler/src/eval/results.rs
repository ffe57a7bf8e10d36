//! The results of a run, as `report` and `expect` read them.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Unit;
use diorama_ir::{self as ir, Expr, Function, ListFunction, Statistic};
use diorama_syntax::tree::Name;

use super::Evaluator;
use super::diagnostics::{ErrorReported, listed};
use super::frame::Frame;
use super::types::Type;
use super::value::{Form, Reads, Value};
use crate::catalog::{self, Kind, Kinds, Measure, ResultShape, ResultSpec, control, vehicle};

/// A group of results, such as `total` or `out.lead`.
#[derive(Clone)]
pub struct Results {
    /// The formula that gives the group's record.
    record: Value,
    level: Level,
    /// Its name, for messages.
    owner: &'static str,
    /// The element, if it is known before the run.
    element: Option<ir::ElementId>,
    /// Whether the group is there only if something fell into it.
    may_be_absent: bool,
    /// The number of the vehicle, if the group is all the results of one.
    vehicle: Option<usize>,
}

/// Which results a group holds.
#[derive(Clone, Copy)]
enum Level {
    /// All those of a kind, or of `total`.
    Top(&'static [&'static [ResultSpec]]),
    /// Those inside another result.
    Inner(ResultShape),
}

impl From<Results> for Value {
    fn from(results: Results) -> Value {
        Value::new(Type::Group, Form::Results(Rc::new(results)))
    }
}

impl Results {
    /// The results of the whole model.
    pub fn total() -> Results {
        let record = Value::leaf(Type::Any, Expr::Results(None), Reads::RESULTS);
        Results {
            record,
            level: Level::Top(catalog::TOTAL),
            owner: "total",
            element: None,
            may_be_absent: false,
            vehicle: None,
        }
    }

    /// The names of a kind's top-level results.
    pub fn names_of(kind: Kind) -> impl Iterator<Item = &'static str> {
        kind.results()
            .iter()
            .flat_map(|group| group.iter())
            .map(|spec| spec.name)
    }

    /// The results that the group holds by name.
    pub fn specs(&self) -> Vec<&'static ResultSpec> {
        match self.level {
            Level::Top(groups) => groups.iter().flat_map(|group| group.iter()).collect(),
            Level::Inner(ResultShape::Group(inner)) => inner.iter().collect(),
            Level::Inner(_) => Vec::new(),
        }
    }

    /// Whether it holds the statistics of a sample, as a `lead` or a `wait` does.
    pub fn is_sample(&self) -> bool {
        self.specs().iter().any(|spec| spec.name == "p95")
    }

    /// The help that says how to get from the group to one value.
    pub fn advice(&self) -> String {
        match self.level {
            Level::Inner(ResultShape::ByType(_)) => {
                format!("pick a load type, as in `{}.Carton.done`", self.owner)
            }
            Level::Inner(ResultShape::ByKey(specs)) => {
                let inner = specs.get(1).filter(|_| self.owner != "groups");
                let inner = inner.map_or("mean", |spec| spec.name);
                format!("pick a key, as in `{}[\"A\"].{inner}`", self.owner)
            }
            Level::Inner(ResultShape::ByElement(_)) => {
                format!("pick a station or a fleet, as in `{}[press]`", self.owner)
            }
            _ => format!(
                "pick one of {}",
                listed(self.specs().iter().map(|spec| spec.name), "or")
            ),
        }
    }
}

impl Evaluator<'_> {
    /// The group of all results of an element.
    pub(super) fn results_of(
        &mut self,
        element: &Value,
        kind: Kind,
        span: Span,
    ) -> Result<Results, ErrorReported> {
        let record = self.staged_node_of(Type::Any, [element], Reads::RESULTS, span, |[of]| {
            Expr::Results(Some(of))
        })?;
        let element = element.as_known().and_then(ir::Value::element);
        Ok(Results {
            record,
            level: Level::Top(kind.results()),
            owner: kind.name(),
            element,
            may_be_absent: false,
            vehicle: None,
        })
    }

    /// The value of `group.name`.
    pub(super) fn result(
        &mut self,
        of: &Results,
        name: &Name,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        match of.level {
            Level::Inner(ResultShape::ByType(_)) => {
                let load_type = self.load_type_named(name, frame, "")?;
                return self.result_by_key(of, &load_type, name.span);
            }
            Level::Inner(ResultShape::ByKey(_)) => {
                return self.result_by_key(of, &Value::text(name.text.as_str()), name.span);
            }
            Level::Inner(ResultShape::ByElement(_)) => {
                let diagnostic = Diagnostic::error(
                    Code::Type,
                    format!("`{}` takes an element as its index", of.owner),
                );
                return Err(self.report(diagnostic.label(name.span, "").help(of.advice())));
            }
            _ => {}
        }
        if let (Some(fleet), Some(number), "charge") = (of.element, of.vehicle, name.text.as_str())
        {
            return self.charge_of_vehicle(fleet, number, span);
        }
        let specs = of.specs();
        let Some(spec) = specs.iter().find(|spec| spec.name == name.text) else {
            let names = specs.iter().map(|spec| spec.name);
            let diagnostic = Diagnostic::error(
                Code::Name,
                format!("`{}` has no result `{}`", of.owner, name.text),
            )
            .label(name.span, "")
            .help(format!("it has {}", listed(names.clone(), "and")));
            return Err(self.report_misspelt(diagnostic, &name.text, names));
        };
        let record = self.staged_field(&of.record, spec.name, Type::Any, span)?;
        let inner = Results {
            record,
            level: Level::Inner(spec.shape),
            owner: spec.name,
            vehicle: None,
            ..of.clone()
        };
        match spec.shape {
            ResultShape::Value(measure) => self.measured(inner, measure, span),
            ResultShape::Each(specs) => self.each_vehicle(&inner, specs, span),
            _ => Ok(inner.into()),
        }
    }

    /// The value of a `percentile` or a `share_within` of a sample.
    pub(super) fn statistic(
        &mut self,
        sample: &Results,
        statistic: Statistic,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let spec = match sample.level {
            Level::Top(groups) => groups
                .iter()
                .find_map(|specs| catalog::function_result(specs, statistic)),
            Level::Inner(ResultShape::Group(specs)) => catalog::function_result(specs, statistic),
            Level::Inner(_) => None,
        };
        let measure = spec.and_then(ResultSpec::measure).ok_or(ErrorReported)?;
        let (function, key) = statistic.place().ok_or(ErrorReported)?;
        let by_argument = self.staged_field(&sample.record, function, Type::Any, span)?;
        let result = Results {
            record: self.staged_field(&by_argument, &key, Type::Any, span)?,
            owner: function,
            ..sample.clone()
        };
        self.measured(result, measure, span)
    }

    /// The value of a result that is no group, with the type of what it measures.
    fn measured(
        &mut self,
        result: Results,
        measure: Measure,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let (ty, unit) = match (measure, measure.dimension()) {
            (Measure::Share, _) => (Type::NUMBER, Unit::parse("%").map(Rc::new)),
            (Measure::Name, _) => (Type::Text, None),
            (Measure::Truth, _) => (Type::Bool, None),
            (_, Some(dimension)) => (Type::of(dimension), None),
            (_, None) => match result
                .element
                .map(|tally| self.given(self.element_entity(tally), control::VALUE))
            {
                Some(Some(value)) => value.map(|value| (value.ty.settled(), value.unit))?,
                Some(None) => (Type::NUMBER, None),
                None => (Type::Quantity(None), None),
            },
        };
        let is_zero_when_absent =
            matches!(measure, Measure::Count | Measure::Throughput) || result.owner == "sum";
        let value = if result.may_be_absent && is_zero_when_absent {
            self.apply(Function::OrZero, &[&result.record], ty, span)?
        } else {
            result.record.typed(ty)
        };
        Ok(Value { unit, ..value })
    }

    /// The list of the results of each vehicle in a fleet.
    fn each_vehicle(
        &mut self,
        all: &Results,
        specs: &'static [ResultSpec],
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let Some(fleet) = all.element else {
            let message = "`each` can be read only from a fleet that is known before the run";
            return Err(self.report(Diagnostic::error(Code::Formula, message).label(span, "")));
        };
        let count = self
            .given(self.element_entity(fleet), vehicle::COUNT)
            .transpose()?;
        let count = count.and_then(|count| count.as_number()).unwrap_or(1.0) as usize;
        self.spend(4 * count, span)?;
        let members = self.try_each(0..count, |this, index| {
            let parts = [&all.record, &Value::number(index as f64)];
            let record =
                this.apply(Function::List(ListFunction::Index), &parts, Type::Any, span)?;
            Ok(Results {
                record,
                level: Level::Inner(ResultShape::Group(specs)),
                vehicle: Some(index),
                ..all.clone()
            }
            .into())
        })?;
        self.list(members, |_| span, span)
    }

    /// `by_type[Carton]` or `groups["A"]`.
    pub(super) fn result_by_key(
        &mut self,
        of: &Results,
        key: &Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let (key, shape) = match of.level {
            Level::Inner(ResultShape::ByType(specs)) => match key.as_text() {
                Some(text) => {
                    let name = Name {
                        text: text.to_owned(),
                        span,
                    };
                    let load_type = self.load_type_named(&name, &self.main_frame(), "")?;
                    (load_type, ResultShape::Group(specs))
                }
                None => {
                    let subject = format!("`{}`", of.owner);
                    let ty = self.require(&subject, &Type::LoadType, &key.ty, span)?;
                    (key.clone().typed(ty), ResultShape::Group(specs))
                }
            },
            Level::Inner(ResultShape::ByKey(specs)) => {
                self.check_group_key(of, key, span)?;
                // The engine knows no units, and names a group by its key in SI.
                let number = key
                    .as_known()
                    .map(ir::Value::as_key)
                    .and_then(|key| key.number());
                (
                    number.map_or_else(|| key.clone(), Value::number),
                    ResultShape::Group(specs),
                )
            }
            Level::Inner(ResultShape::ByElement(measure)) => {
                let wanted = Kinds::STATIONS.and(Kind::Vehicle);
                if key.ty != Type::Text && !self.is_of_kinds(key, wanted, false) {
                    return Err(self.mismatch(
                        &format!("`{}`", of.owner),
                        "a station or a fleet",
                        &key.ty,
                        span,
                    ));
                }
                (key.clone(), ResultShape::Value(measure))
            }
            _ => {
                let diagnostic =
                    Diagnostic::error(Code::Type, format!("`{}` takes no index", of.owner));
                return Err(self.report(diagnostic.label(span, "").help(of.advice())));
            }
        };
        self.require_known(&key, "the key of a result", span)?;
        let text = self.text_of(&Value { unit: None, ..key }, span)?;
        let record = self.staged_field(
            &of.record,
            text.as_text().ok_or(ErrorReported)?,
            Type::Any,
            span,
        )?;
        let inner = Results {
            record,
            level: Level::Inner(shape),
            may_be_absent: true,
            ..of.clone()
        };
        if let ResultShape::Value(measure) = shape {
            self.measured(inner, measure, span)
        } else {
            Ok(inner.into())
        }
    }

    /// Checks a key against the `by` of the tally, or the `key` of the rack.
    fn check_group_key(
        &mut self,
        of: &Results,
        key: &Value,
        span: Span,
    ) -> Result<(), ErrorReported> {
        let Some(tally) = of.element.map(|tally| self.element_entity(tally)) else {
            return Ok(());
        };
        if self.kind_of(tally) == Some(Kind::Rack) {
            let wanted = self.type_of_key(tally)?;
            if key.ty != Type::Text {
                self.require("the key", &wanted, &key.ty, span)?;
            }
            return Ok(());
        }
        match self.given(tally, control::BY).transpose()? {
            // Groups go by the text of their keys, so a text can name any.
            Some(_) if key.ty == Type::Text => Ok(()),
            Some(by) => self
                .require("the key of a group", &by.ty, &key.ty, span)
                .map(|_| ()),
            None if self.is_flawed(tally) => Err(ErrorReported),
            None => {
                let diagnostic = Diagnostic::error(
                    Code::Missing,
                    format!("`{}` has no groups", self.entity(tally).name),
                );
                Err(self.report(
                    diagnostic
                        .label(span, "")
                        .help("give it a key, as in `by: load.part`"),
                ))
            }
        }
    }
}
