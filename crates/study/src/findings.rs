//! One run of a model, with all its replications, and what it found.

use std::borrow::Cow;
use std::num::NonZeroUsize;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_engine::{Outcome, eval_on_outcome, max_threads};
use diorama_ir::{
    Element, Expect, Kind, Model, Notation, Param, Role, Side, Time, Timing, Value, WhenBlocked,
};
use serde::{Deserialize, Serialize};

use super::average::Average;
use super::closed::{Checkpoint, Closed};
use super::figure::{Figure, Figures};
use super::growth::Growth;
use super::measure::Measure;
use super::monitor::{Monitor, cores, on_threads};
use super::pool::Outcomes;
use super::replicate::{Tracer, replicate};
use super::servers::Servers;
use super::unfinished::Unfinished;
use super::{precision, warmup};

/// A param that lists more values than this, such as a table of orders, is reported by their number alone.
const LONGEST_PARAM: usize = 1000;

#[derive(Clone, Debug)]
pub struct StudyResult {
    pub params: Figures,
    pub results: Results,
    /// The same as formulas read them.
    pub means: Outcome,
    pub servers: Servers,
    /// They are looked for only if the work in process grows.
    pub unfinished: Option<Unfinished>,
    pub verdicts: Vec<Verdict>,
    /// Those that arose during the run.
    pub warnings: Vec<Diagnostic>,
    /// Whether loads arrive in their own time, so that the arrivals may be what sets the output.
    pub is_paced: bool,
    /// How many objects, lamps and cameras the scene has.
    pub things: usize,
}

/// Shard files store these, so their serde form is part of that format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub run: Settings,
    /// `total`, and then each element that has results: a record that starts with its `kind`.
    pub elements: Figures,
    pub reports: Figures,
    /// There is one if `total.is_growing`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub growth: Option<Growth>,
    /// There is one if loads move, but the model has no sink.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed: Option<Closed>,
}

/// How the model was really run. Times are in seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// With none, it ran until it was empty.
    pub duration: Option<f64>,
    pub warmup: f64,
    pub warmup_is_auto: bool,
    pub seed: u64,
    pub replications: u32,
    pub precision: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub text: String,
    pub line: u32,
    pub span: Span,
    pub passed: bool,
    /// For one that failed: the text and value of each side of its comparisons.
    pub sides: Vec<(String, Figure)>,
}

impl Results {
    /// The model as it was run, with the warm-up that was found for it.
    pub fn as_run<'a>(&self, model: &'a Model) -> Cow<'a, Model> {
        let mut model = Cow::Borrowed(model);
        if model.run.finds_warmup {
            model.to_mut().run.warmup = Time::from_seconds(self.run.warmup);
        }
        model
    }

    /// Nothing, for a model without elements that have results, or with only bulk material.
    pub fn total(&self) -> Option<&Figure> {
        let mut kinds = self
            .elements
            .values()
            .filter_map(|results| results.at("kind")?.text());
        self.elements
            .get("total")
            .filter(|_| kinds.any(|kind| !matches!(kind, "inlet" | "outlet")))
    }
}

impl StudyResult {
    pub fn passed(&self) -> bool {
        self.verdicts.iter().all(|verdict| verdict.passed)
    }
}

/// Runs a model on `jobs` threads, or on all cores.
pub fn run(
    model: &Model,
    jobs: Option<NonZeroUsize>,
    tracer: Option<Tracer>,
    monitor: &Monitor,
) -> Result<StudyResult, Diagnostic> {
    let threads = (cores(jobs) / most_replications(model)).max(1);
    on_threads(jobs, most_tasks(model), || {
        let Measured {
            results,
            outcomes,
            servers,
            warnings,
        } = measure(model, &mut [], tracer, threads, monitor)?;
        let means = outcomes.whole;
        let unfinished = match results.growth {
            Some(_) => Unfinished::find(&results.as_run(model), monitor)?,
            None => None,
        };
        let verdicts = model
            .expects
            .iter()
            .map(|expect| verdict(model, &means, expect))
            .collect::<Result<_, _>>()?;
        Ok(StudyResult {
            params: params(model, &model.params),
            results,
            means,
            servers,
            unfinished,
            verdicts,
            warnings,
            is_paced: is_paced(model),
            things: model.scene.things.len(),
        })
    })?
}

/// Beside timed arrivals, a source that always has a load ready is taken for a supply of parts or pallets, if a combiner
/// or a gate can hold those back.
fn is_paced(model: &Model) -> bool {
    let mut has_arrivals = false;
    let mut has_supply = false;
    let mut holds_back = false;
    for element in &model.elements {
        match &element.kind {
            Kind::Source(source) => match source.timing {
                Timing::On { .. } => {}
                Timing::Saturated => has_supply = true,
                _ if source.when_blocked == WhenBlocked::Wait => has_supply = true,
                _ => has_arrivals = true,
            },
            Kind::Station(station) => holds_back |= matches!(station.role, Role::Combiner { .. }),
            Kind::Gate(_) => holds_back = true,
            _ => {}
        }
    }
    has_arrivals && (holds_back || !has_supply)
}

/// How many threads a run can keep busy.
pub(super) fn most_tasks(model: &Model) -> usize {
    let pilots = if model.run.finds_warmup {
        warmup::PILOTS as usize
    } else {
        1
    };
    most_replications(model)
        .max(pilots)
        .saturating_mul(max_threads(model))
}

pub(super) fn most_replications(model: &Model) -> usize {
    model
        .run
        .replications
        .max(if model.run.precision.is_some() {
            precision::MOST
        } else {
            1
        }) as usize
}

pub(super) struct Measured {
    pub results: Results,
    pub outcomes: Outcomes,
    pub servers: Servers,
    pub warnings: Vec<Diagnostic>,
}

/// Uses the threads of the pool that it is called in. A replication with many bodies may use `threads` in all.
pub(super) fn measure(
    model: &Model,
    measures: &mut [&mut Measure],
    tracer: Option<Tracer>,
    threads: usize,
    monitor: &Monitor,
) -> Result<Measured, Diagnostic> {
    let mut model = Cow::Borrowed(model);
    let mut warnings = Vec::new();
    if model.run.finds_warmup {
        warnings.extend(warmup::choose(model.to_mut(), monitor)?);
    }
    let (mut pool, shortfall) = replicate(&model, measures, tracer, threads, monitor)?;
    let outcomes = pool.outcomes()?;
    pool.close(&outcomes);
    let average = &pool.all;
    warnings.extend(shortfall);
    warnings.extend(
        average
            .negative_times
            .iter()
            .map(|(span, count)| negative_times(*span, *count)),
    );
    warnings.extend(average.warnings.values().cloned());
    warnings.extend(
        average
            .crowding
            .map(|(count, node)| crowded(count, &model.elements[node.index()])),
    );
    let results = results(&model, average, outcomes.growth.clone());
    warnings.extend(
        model
            .elements
            .iter()
            .filter_map(|element| of_inlet(element, &results)),
    );
    Ok(Measured {
        results,
        outcomes,
        servers: pool.servers,
        warnings,
    })
}

/// What has gone wrong at an inlet.
fn of_inlet(element: &Element, results: &Results) -> Option<Diagnostic> {
    let name = element.name.as_str();
    let own = results
        .elements
        .get(name)
        .filter(|_| matches!(element.kind, Kind::Inlet(_)))?;
    let lost = (own.mean_at("lost.count") * f64::from(results.run.replications)).round();
    let warning = if lost > 0.0 {
        let bodies = if lost == 1.0 {
            "1 body".to_owned()
        } else {
            format!("{lost} bodies")
        };
        let runs = if results.run.replications > 1 {
            ", over all replications"
        } else {
            ""
        };
        Diagnostic::warning(
            Code::Lost,
            format!("{bodies} from `{name}` fell out of the world{runs}"),
        )
        .help("catch them with a floor or an outlet; the replay shows where they go")
    } else if own.mean_at("count") + own.mean_at("remaining.count") == 0.0
        && own.mean_at("blocked") > 0.0
    {
        Diagnostic::warning(Code::NoRoom, format!("`{name}` had no room for a single body"))
            .help("a new body may overlap no other; move the inlet clear of what is there, or widen its `size`")
    } else {
        return None;
    };
    Some(warning.label(element.span, ""))
}

fn negative_times(formula: Span, count: u64) -> Diagnostic {
    let how_often = if count == 1 {
        "once".to_owned()
    } else {
        format!("{count} times")
    };
    Diagnostic::warning(
        Code::Negative,
        format!("a time came out negative {how_often}, and counted as 0"),
    )
    .label(formula, "in this formula")
    .help("`lognormal` and `gamma` are never negative; `max(0, …)` says that it is meant")
}

fn results(model: &Model, average: &Average, growth: Option<Growth>) -> Results {
    let total = Figure::of_results(model, &average.total, "total", &Notation::Plain);
    let mut elements = Figures::from([("total".into(), Figure::Record(total))]);
    for (element, series) in model.elements.iter().zip(&average.results) {
        let tallied = if let Kind::Tally(tally) = &element.kind {
            &tally.notation
        } else {
            &Notation::Plain
        };
        let mut figures = Figure::of_results(model, series, element.kind.name(), tallied);
        if !figures.is_empty() {
            figures.shift_insert(
                0,
                "kind".into(),
                Figure::Text(element.kind.name().to_owned()),
            );
            elements.insert(element.name.as_str().into(), Figure::Record(figures));
        }
    }
    let reports = model.reports.iter().zip(&average.reports);
    let reports = reports.map(|(report, series)| {
        (
            report.name.as_str().into(),
            Figure::of_series(model, series, &report.notation),
        )
    });
    let run = Settings {
        duration: model.run.duration.map(|duration| duration.seconds()),
        warmup: model.run.warmup.seconds(),
        warmup_is_auto: model.run.finds_warmup,
        seed: model.run.seed,
        replications: average.replications,
        precision: model
            .run
            .precision
            .as_ref()
            .map(|precision| precision.share),
    };
    let closed = Checkpoint::of(model).map(|checkpoint| checkpoint.closed(model, &elements));
    Results {
        run,
        elements,
        reports: reports.collect(),
        growth,
        closed,
    }
}

pub(super) fn params<'a>(model: &Model, params: impl IntoIterator<Item = &'a Param>) -> Figures {
    let figure = |param: &Param| match &param.value {
        Value::List(items) if items.len() > LONGEST_PARAM => {
            Figure::Text(format!("{} values", items.len()))
        }
        value => Figure::of_value(model, value, &param.notation),
    };
    params
        .into_iter()
        .map(|param| (param.name.as_str().into(), figure(param)))
        .collect()
}

fn verdict(model: &Model, means: &Outcome, expect: &Expect) -> Result<Verdict, Diagnostic> {
    let passed = eval_on_outcome(model, means, &expect.condition)?.is_true();
    // A side that `and` or `or` never reached may have no value.
    let shown = |side: &Side| {
        let value = eval_on_outcome(model, means, &side.formula).ok()?;
        Some((
            side.text.clone(),
            Figure::of_value(model, &value, &side.notation),
        ))
    };
    let sides = if passed {
        Vec::new()
    } else {
        expect.sides.iter().filter_map(shown).collect()
    };
    Ok(Verdict {
        text: expect.text.clone(),
        line: expect.line,
        span: expect.condition.span,
        passed,
        sides,
    })
}

fn crowded(count: u32, node: &Element) -> Diagnostic {
    let message = format!(
        "{count} vehicles handled loads or charged at `{}` at once",
        node.name
    );
    let help = "vehicles take no room; give the node a `capacity` that says how many fit";
    Diagnostic::warning(Code::Crowded, message)
        .label(node.span, "")
        .help(help)
}
