//! What a replication leaves behind, and the formulas that are evaluated on it.

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Env, Interpreter};
use diorama_ir::{
    ElementId, Formula, Model, ProbeId, ReadingId, ReportId, State, ThingId, Time, Value, VarId,
};

/// The results of a replication, as records with the names that a model uses, in SI.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub end: Time,
    pub total: Value,
    /// The results of each element.
    pub results: Vec<Value>,
    /// For each element, a record of its live state at the end.
    pub live: Vec<Value>,
    pub vars: Vec<Value>,
    /// Each thing at the end, as [`Value::placed`] gives it.
    pub things: Vec<Value>,
    pub readings: Vec<Value>,
    pub probes: Vec<Value>,
    /// The values of the reports. One that has none here is evaluated where it is read.
    pub reports: Vec<Value>,
    /// The formulas whose times came out negative, and how often.
    pub negative_times: Vec<(Span, u64)>,
    /// The most vehicles that handled loads or charged at once at a node with no `capacity`, if
    /// that is several.
    pub crowding: Option<(u32, ElementId)>,
    /// What the engines that step have found amiss.
    pub warnings: Vec<Diagnostic>,
}

impl Outcome {
    /// Fills in the report at this place, which must have no value yet.
    pub fn eval_report(
        &mut self,
        model: &Model,
        index: usize,
        replication: u32,
    ) -> Result<(), Diagnostic> {
        let report = &model.reports[index];
        let mut stream = Stream::new(model.run.seed, replication, &["report", &report.name]);
        let Formula { node, span } = &report.formula;
        let evaluated =
            Interpreter::new(model).eval(node, *span, self, Bindings::default(), &mut stream);
        self.reports[index] = evaluated.map_err(|stop| *stop)?;
        Ok(())
    }
}

/// Evaluates an `expect`, or one side of it, on one replication or on the pooled results of
/// several.
pub fn eval_on_outcome(
    model: &Model,
    outcome: &Outcome,
    formula: &Formula,
) -> Result<Value, Diagnostic> {
    let mut stream = Stream::new(model.run.seed, 0, &["expect"]);
    let evaluated = Interpreter::new(model).eval(
        &formula.node,
        formula.span,
        outcome,
        Bindings::default(),
        &mut stream,
    );
    evaluated.map_err(|stop| *stop)
}

pub(super) fn state_name(state: State) -> &'static str {
    match state {
        State::Content => "content",
        State::IsDown => "is_down",
        State::IsOpen => "is_open",
        State::IsOn => "is_on",
        State::IsCovered => "is_covered",
        State::IsBlocked => "is_blocked",
        State::Progress => "progress",
        State::Charge => "charge",
        State::Free => "free",
        State::Reserved => "reserved",
        State::Stock => "stock",
        State::Coming => "coming",
        State::Count => "count",
        State::TotalMass => "total_mass",
    }
}

impl Env for Outcome {
    fn now(&self) -> Time {
        self.end
    }

    fn var(&self, var: VarId) -> &Value {
        &self.vars[var.index()]
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        self.live[element.index()]
            .field(state_name(state))
            .cloned()
            .unwrap_or(Value::Missing)
    }

    fn results(&self, element: Option<ElementId>) -> Option<&Value> {
        element.map_or(Some(&self.total), |element| {
            self.results.get(element.index())
        })
    }

    fn placed(&self, thing: ThingId) -> Value {
        self.things
            .get(thing.index())
            .cloned()
            .unwrap_or(Value::Missing)
    }

    fn reading(&self, reading: ReadingId) -> Value {
        self.readings
            .get(reading.index())
            .cloned()
            .unwrap_or(Value::Missing)
    }

    fn probe(&self, probe: ProbeId) -> Option<&Value> {
        self.probes.get(probe.index())
    }

    fn report(&self, report: ReportId) -> Option<&Value> {
        self.reports
            .get(report.index())
            .filter(|value| **value != Value::Missing)
    }
}
