//! The formula machine: works out a compiled formula against the facts of the moment.

pub mod random;

use std::borrow::Cow::{self, Borrowed, Owned};
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{
    Distribution, ElementId, Expr, FieldNames, Formula, Index, LoadId, LocalId, Model, Operator,
    ProbeId, Property, Reading, ReadingId, Record, ReportId, State, ThingId, Time, Value, VarId,
    VarRef, misfit,
};
use indexmap::Equivalent;

use crate::random::{Sampler, Stream, weighted};

/// The most turns of comprehensions in working out one formula.
const MAX_TURNS: u64 = 100_000_000;

/// What a formula can ask. What has no meaning at the moment, such as a result during the run, is `None`.
pub trait Env {
    fn now(&self) -> Time;
    fn var(&self, var: VarId) -> &Value;
    fn live(&self, element: ElementId, state: State) -> Value;

    fn of_load(&self, _load: LoadId, _property: Property) -> Option<Cow<'_, Value>> {
        None
    }

    /// With no element, those of `total`.
    fn results(&self, _element: Option<ElementId>) -> Option<&Value> {
        None
    }

    /// Of a station, at a time before the flow's next event.
    fn progress(&self, _station: ElementId, _now: Time) -> Value {
        Value::Missing
    }

    fn placed(&self, _thing: ThingId) -> Value {
        Value::Missing
    }

    fn reading(&self, _reading: ReadingId) -> Value {
        Value::Missing
    }

    /// Of `self`.
    fn own(&self, _reading: Reading) -> Value {
        Value::Missing
    }

    fn probe(&self, _probe: ProbeId) -> Option<&Value> {
        None
    }

    fn report(&self, _report: ReportId) -> Option<&Value> {
        None
    }
}

/// What a formula is worked out for.
#[derive(Clone, Copy, Default)]
pub struct Bindings<'a> {
    pub load: Option<LoadId>,
    pub previous: Option<&'a Value>,
}

impl<'s> Bindings<'s> {
    pub fn with_previous(self, previous: &'s Value) -> Bindings<'s> {
        Bindings {
            previous: Some(previous),
            ..self
        }
    }
}

impl From<LoadId> for Bindings<'_> {
    fn from(load: LoadId) -> Self {
        Bindings {
            load: Some(load),
            previous: None,
        }
    }
}

/// Something that changes during a run, other than the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Element(ElementId),
    Var(VarId),
}

pub struct Interpreter {
    locals: Vec<Value>,
    /// The arguments of calls under way.
    stack: Vec<Value>,
    /// What the last formula read.
    pub reads: Vec<Signal>,
    /// When the clock alone will next change the last formula, if that is a watched one.
    pub next_change: Time,
    /// See [`Model::guarded_fields`].
    guarded_fields: Option<Arc<FieldNames>>,
}

type EvalResult<'a> = Result<Cow<'a, Value>, Box<Diagnostic>>;

impl Interpreter {
    pub fn new(model: &Model) -> Interpreter {
        let locals = vec![Value::Missing; model.locals as usize];
        let guarded_fields = model.guarded_fields.clone();
        Interpreter {
            locals,
            stack: Vec::new(),
            reads: Vec::new(),
            next_change: Time::NEVER,
            guarded_fields,
        }
    }

    pub fn bind(&mut self, local: LocalId, value: Value) {
        self.locals[local.index()] = value;
    }

    /// The value of the formula at `span`. If that is a field's, a blank is an error.
    pub fn eval(
        &mut self,
        node: &Expr,
        span: Span,
        facts: &impl Env,
        subject: Bindings,
        stream: &mut Stream,
    ) -> Result<Value, Box<Diagnostic>> {
        self.reads.clear();
        self.stack.clear();
        self.next_change = Time::NEVER;
        let value = Evaluation {
            machine: self,
            facts,
            subject,
            stream,
            span,
            turns: 0,
        }
        .value(node)?;
        if let Some(fields) = &self.guarded_fields
            && matches!(*value, Value::Blank(_) | Value::List(_) | Value::Record(_))
        {
            refuse_blank(fields, &value, span)?;
        }
        Ok(value.into_owned())
    }
}

#[cold]
fn refuse_blank(fields: &FieldNames, value: &Value, span: Span) -> Result<(), Box<Diagnostic>> {
    if let Some(name) = fields.get(&span)
        && let Some(blank) = value.first_blank()
    {
        return Err(Box::new(blank.refusal(&format!("`{name}`"), span)));
    }
    Ok(())
}

#[cold]
pub fn fault(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(Code::Formula, message).label(span, "in this formula"))
}

/// Says when it has happened.
pub fn dated(stop: Diagnostic, now: Time) -> Box<Diagnostic> {
    Box::new(Diagnostic {
        message: format!("at {now}, {}", stop.message),
        ..stop
    })
}

/// The number in a formula that is a constant or a bare distribution, which needs no machine.
pub fn sampler(formula: &Formula) -> Option<Sampler> {
    let constant = |node: &Expr| {
        if let Expr::Constant(value) = node {
            value.number()
        } else {
            None
        }
    };
    match &*formula.node {
        Expr::Draw {
            distribution,
            parameters,
            ..
        } => Sampler::new(
            *distribution,
            &parameters
                .iter()
                .map(|node| constant(node))
                .collect::<Option<Vec<_>>>()?,
        ),
        node => constant(node).map(Sampler::Constant),
    }
}

/// Values are borrowed from the IR and the facts where they can be, so reading one touches no reference count.
struct Evaluation<'a, 'm, F> {
    machine: &'m mut Interpreter,
    facts: &'a F,
    subject: Bindings<'a>,
    stream: &'m mut Stream,
    span: Span,
    turns: u64,
}

impl<'a, F: Env> Evaluation<'a, '_, F> {
    #[inline(always)]
    fn value(&mut self, node: &'a Expr) -> EvalResult<'a> {
        match node {
            Expr::Constant(value) => Ok(Borrowed(value)),
            Expr::Load => Ok(Owned(self.subject.load.map_or(Value::Missing, Value::Load))),
            Expr::OfLoad {
                load,
                property,
                span,
            } => self.of_load(load, *property, *span),
            Expr::Operate {
                operator,
                left,
                right,
                span,
            } => self.operate(*operator, left, right, *span),
            Expr::Field { of, name } => self.field(of, name),
            Expr::Lookup {
                index,
                keys,
                default,
                span,
            } => self.lookup(index, keys, default.as_deref(), *span),
            _ => self.compound(node),
        }
    }

    #[inline(never)]
    fn of_load(&mut self, load: &'a Expr, property: Property, span: Span) -> EvalResult<'a> {
        let load = match load {
            Expr::Load => self.subject.load,
            _ if let Value::Load(load) = *self.compound(load)? => Some(load),
            _ => None,
        };
        let load = load.ok_or_else(|| fault(span, "there is no load here"))?;
        self.facts
            .of_load(load, property)
            .ok_or_else(|| fault(span, "this load has no such attribute"))
    }

    #[inline(never)]
    fn operate(
        &mut self,
        operator: Operator,
        left: &'a Expr,
        right: &'a Expr,
        span: Span,
    ) -> EvalResult<'a> {
        let left = self.value(left)?;
        let right = self.value(right)?;
        operator
            .apply(&left, &right)
            .map(Owned)
            .map_err(|message| fault(span, message))
    }

    #[inline(never)]
    fn field(&mut self, of: &'a Expr, name: &str) -> EvalResult<'a> {
        Ok(match self.value(of)? {
            Borrowed(of) => field(of, name),
            Owned(of) => Owned(field(&of, name).into_owned()),
        })
    }

    /// The rarer nodes. They need a large frame, which the common ones are spared.
    #[inline(never)]
    fn compound(&mut self, node: &'a Expr) -> EvalResult<'a> {
        let or_missing = |value: Option<&'a Value>| value.map_or(Owned(Value::Missing), Borrowed);
        Ok(match node {
            Expr::Constant(_)
            | Expr::Load
            | Expr::OfLoad { .. }
            | Expr::Operate { .. }
            | Expr::Field { .. }
            | Expr::Lookup { .. } => self.value(node)?,
            Expr::Local(local) => Owned(self.machine.locals[local.index()].clone()),
            Expr::Let { local, value, body } => {
                let value = self.value(value)?.into_owned();
                self.machine.bind(*local, value);
                self.value(body)?
            }
            Expr::Call {
                function,
                arguments,
                span,
            } => {
                let result =
                    self.with_values(arguments, |arguments, _| function.apply(arguments))?;
                Owned(result.map_err(|message| fault(*span, message))?)
            }
            Expr::If {
                condition,
                then,
                otherwise,
            } => match *self.value(condition)? {
                Value::Bool(true) => self.value(then)?,
                Value::Bool(false) | Value::Blank(_) => self.value(otherwise)?,
                _ => Owned(Value::Missing),
            },
            Expr::List(items) => {
                Owned(self.with_values(items, |items, _| Value::List((&*items).into()))?)
            }
            Expr::Record { names, values } => {
                let values = self.with_values(values, |values, _| values.to_vec())?;
                Owned(Value::Record(Arc::new(Record {
                    names: names.clone(),
                    values,
                })))
            }
            Expr::Each {
                local,
                over,
                filter,
                body,
                span,
            } => self.each(*local, over, filter.as_deref(), body, *span)?,
            Expr::Draw {
                distribution: Distribution::Choice,
                parameters,
                span,
            } => self.choose(parameters, *span)?,
            Expr::Draw {
                distribution,
                parameters,
                span,
            } => {
                let drawn = self.with_values(parameters, |parameters, stream| {
                    draw(*distribution, parameters, stream)
                })?;
                Owned(drawn.map_err(|objection| fault(*span, objection))?)
            }
            Expr::Now => Owned(Value::Number(self.facts.now().seconds())),
            Expr::Elapsed {
                since,
                operator,
                limit,
            } => self.elapsed(since.as_deref(), *operator, limit)?,
            Expr::Steps(steps) => {
                let (value, next) = steps.at(self.facts.now());
                self.machine.next_change = self.machine.next_change.min(next);
                Borrowed(value)
            }
            Expr::Previous => or_missing(self.subject.previous),
            Expr::Var(var) => {
                let var = match var {
                    VarRef::One(var) => *var,
                    VarRef::Chosen { among, position } => {
                        chosen_var(among, &*self.value(position)?, self.span)?
                    }
                };
                self.machine.reads.push(Signal::Var(var));
                Borrowed(self.facts.var(var))
            }
            Expr::Live { element, state } => Owned(self.value(element)?.element().map_or(
                Value::Missing,
                |element| {
                    self.machine.reads.push(Signal::Element(element));
                    self.facts.live(element, *state)
                },
            )),
            Expr::Placed(thing) => Owned(self.facts.placed(*thing)),
            Expr::Reading(reading) => Owned(self.facts.reading(*reading)),
            Expr::Own(reading) => Owned(self.facts.own(*reading)),
            Expr::Probe(probe) => or_missing(self.facts.probe(*probe)),
            Expr::Results(None) => or_missing(self.facts.results(None)),
            Expr::Results(Some(element)) => or_missing(
                self.value(element)?
                    .element()
                    .and_then(|element| self.facts.results(Some(element))),
            ),
            Expr::Report { report, formula } => match self.facts.report(*report) {
                Some(value) => Borrowed(value),
                None => self.value(formula)?,
            },
        })
    }

    fn with_values<T>(
        &mut self,
        nodes: &'a [Arc<Expr>],
        then: impl FnOnce(&mut [Value], &mut Stream) -> T,
    ) -> Result<T, Box<Diagnostic>> {
        let start = self.machine.stack.len();
        for node in nodes {
            let value = self.value(node)?.into_owned();
            self.machine.stack.push(value);
        }
        let result = then(&mut self.machine.stack[start..], self.stream);
        self.machine.stack.truncate(start);
        Ok(result)
    }

    #[inline(never)]
    fn each(
        &mut self,
        local: LocalId,
        over: &'a Expr,
        filter: Option<&'a Expr>,
        body: &'a Expr,
        span: Span,
    ) -> EvalResult<'a> {
        let over = self.value(over)?;
        let items: Box<dyn Iterator<Item = Value>> = match &*over {
            Value::List(items) => Box::new(items.iter().cloned()),
            Value::Range(range) if range.start.fract() == 0.0 && range.end.fract() == 0.0 => {
                let count = (range.end - range.start + f64::from(u8::from(range.inclusive))) as u64;
                Box::new((0..count).map(|step| Value::Number(range.start + step as f64)))
            }
            Value::Missing => return Ok(Owned(Value::Missing)),
            Value::Blank(blank) => return Err(Box::new(blank.refusal("`for`", span))),
            _ => return Err(fault(span, "this needs a list or a range of whole numbers")),
        };
        let mut list = Vec::new();
        for item in items {
            self.turns += 1;
            if self.turns > MAX_TURNS || list.len() == diorama_ir::MAX_LIST {
                return Err(fault(
                    span,
                    "this takes more than 100 million steps, or lists more than 10 million values",
                ));
            }
            self.machine.bind(local, item);
            match filter
                .map(|filter| self.value(filter))
                .transpose()?
                .as_deref()
            {
                None | Some(Value::Bool(true)) => list.push(self.value(body)?.into_owned()),
                Some(Value::Missing) => return Ok(Owned(Value::Missing)),
                Some(_) => {}
            }
        }
        Ok(Owned(Value::List(list.into())))
    }

    #[inline(never)]
    fn lookup(
        &mut self,
        index: &'a Index,
        keys: &'a [Arc<Expr>],
        default: Option<&'a Expr>,
        span: Span,
    ) -> EvalResult<'a> {
        // Few tables have more keys, so most lookups allocate nothing.
        let keys: &[Cow<Value>] = match keys {
            [only] => &[self.key(only)?],
            [first, second] => &[self.key(first)?, self.key(second)?],
            _ => &keys
                .iter()
                .map(|key| self.key(key))
                .collect::<Result<Vec<_>, _>>()?,
        };
        match (index.rows.get(&Keys(keys)), default) {
            (Some(row), _) => Ok(Borrowed(row)),
            (None, Some(default)) => self.value(default),
            (None, None) => Err(fault(span, no_match(index, keys))),
        }
    }

    #[inline(always)]
    fn key(&mut self, node: &'a Expr) -> EvalResult<'a> {
        self.value(node).map(|key| {
            if matches!(*key, Value::Text(_)) {
                key
            } else {
                Owned(key.as_key())
            }
        })
    }

    #[inline(never)]
    fn choose(&mut self, parameters: &'a [Arc<Expr>], span: Span) -> EvalResult<'a> {
        let values = self.value(&parameters[0])?;
        let weights = parameters
            .get(1)
            .map(|weights| self.value(weights))
            .transpose()?;
        let place = match (&*values, weights.as_deref()) {
            (Value::List(values), None) if !values.is_empty() => {
                Some(even_choice(values, self.stream))
            }
            (Value::List(values), Some(Value::List(weights))) if values.len() == weights.len() => {
                weighted_choice(values, weights, self.stream)
            }
            _ => None,
        };
        match (values, place) {
            (Borrowed(Value::List(values)), Some(place)) => Ok(Borrowed(&values[place])),
            (Owned(Value::List(values)), Some(place)) => Ok(Owned(values[place].clone())),
            (values, _) => Err(
                match values
                    .first_blank()
                    .or_else(|| weights.as_deref()?.first_blank())
                {
                    Some(blank) => Box::new(blank.refusal("`choice`", span)),
                    None => fault(
                        span,
                        "`choice` needs values and a weight for each: none negative, and one above 0",
                    ),
                },
            ),
        }
    }

    /// Compares in whole ticks, so that the answer changes exactly at the time that it announces.
    #[inline(never)]
    fn elapsed(
        &mut self,
        since: Option<&'a Expr>,
        operator: Operator,
        limit: &'a Expr,
    ) -> EvalResult<'a> {
        let since = since.map_or(Ok(Owned(Value::Number(0.0))), |since| self.value(since))?;
        let limit = self.value(limit)?;
        let (since, limit) = match (&*since, &*limit) {
            (&Value::Number(since), &Value::Number(limit)) => (since, limit),
            (blank @ Value::Blank(_), _) | (_, blank @ Value::Blank(_)) => {
                return Ok(Owned(operator.with_blank(blank)));
            }
            _ => return Err(fault(self.span, misfit())),
        };
        let ticks = |seconds: f64| i128::from((seconds * 1e9).round() as i64);
        let now = i128::from(self.facts.now().0);
        let mark = ticks(since) + ticks(limit);
        let at = |time: i128| operator.compare(f64::from(time.cmp(&mark) as i8), 0.0);
        if let Some(change) = [mark, mark + 1]
            .into_iter()
            .find(|time| *time > now && at(*time) != at(now))
        {
            self.machine.next_change = self
                .machine
                .next_change
                .min(Time(change.min(Time::NEVER.0.into()) as u64));
        }
        Ok(Owned(at(now).map_or(Value::Missing, Value::Bool)))
    }
}

/// The place of one of `values`, each as likely as any other. It is that of a blank only if all are blanks.
fn even_choice(values: &[Value], stream: &mut Stream) -> usize {
    let place = stream.below(values.len() as u64) as usize;
    if !values[place].is_blank() {
        return place;
    }
    // A second draw, among the rest, keeps their chances equal. So a list with no blank is never searched.
    let mut filled = (0..values.len()).filter(|&place| !values[place].is_blank());
    match filled.clone().count() {
        0 => place,
        count => filled
            .nth(stream.below(count as u64) as usize)
            .unwrap_or(place),
    }
}

/// The place of one of `values`, by `weights`. One that is blank, or whose weight is, has no chance.
fn weighted_choice(values: &[Value], weights: &[Value], stream: &mut Stream) -> Option<usize> {
    let weights = values.iter().zip(weights).map(|pair| match pair {
        (Value::Blank(_), _) | (_, Value::Blank(_)) => 0.0,
        (_, weight) => weight.number().unwrap_or(f64::NAN),
    });
    let are_sound = weights
        .clone()
        .all(|weight| weight >= 0.0 && weight.is_finite());
    weighted(weights, stream.unit()).filter(|_| are_sound)
}

pub fn chosen_var(among: &[VarId], position: &Value, span: Span) -> Result<VarId, Box<Diagnostic>> {
    let place = position
        .number()
        .filter(|place| *place >= 0.0 && place.fract() == 0.0);
    place
        .and_then(|place| among.get(place as usize))
        .copied()
        .ok_or_else(|| fault(span, "there is no such `var`"))
}

fn field<'a>(of: &'a Value, name: &str) -> Cow<'a, Value> {
    match of {
        Value::List(rows) => Owned(Value::List(
            rows.iter()
                .map(|row| field(row, name).into_owned())
                .collect(),
        )),
        Value::Blank(_) => Borrowed(of),
        _ => of.field(name).map_or(Owned(Value::Missing), Borrowed),
    }
}

fn draw(
    distribution: Distribution,
    parameters: &[Value],
    stream: &mut Stream,
) -> Result<Value, &'static str> {
    let mut numbers = [f64::NAN; 3];
    for (number, parameter) in numbers.iter_mut().zip(parameters) {
        *number = parameter.number().unwrap_or(f64::NAN);
    }
    let numbers = &numbers[..parameters.len().min(3)];
    match (Sampler::new(distribution, numbers), numbers) {
        (Some(sampler), _) => Ok(Value::Number(sampler.draw(stream))),
        (None, _) if let Some(blank) = parameters.iter().find(|parameter| parameter.is_blank()) => {
            Ok(blank.clone())
        }
        (None, _) => distribution
            .objection(numbers)
            .map_or_else(|| Ok(Value::Bool(stream.unit() < numbers[0])), Err),
    }
}

/// It hashes as the keys of an [`Index`] do.
#[derive(Hash)]
struct Keys<'k>(&'k [Cow<'k, Value>]);

impl Equivalent<Vec<Value>> for Keys<'_> {
    fn equivalent(&self, row: &Vec<Value>) -> bool {
        self.0.iter().map(|key| &**key).eq(row)
    }
}

#[cold]
fn no_match(index: &Index, keys: &[Cow<Value>]) -> String {
    if let Some(blank) = keys.iter().find_map(|key| key.first_blank()) {
        return blank.complaint("the key");
    }
    let pairs = index
        .key_names
        .iter()
        .zip(keys)
        .map(|(name, key)| match &**key {
            Value::Text(text) => format!("{name}: {text:?}"),
            Value::Number(number) => format!("{name}: {number}"),
            Value::Bool(truth) => format!("{name}: {truth}"),
            _ => format!("this {name}"),
        });
    format!("nothing matches {}", pairs.collect::<Vec<_>>().join(", "))
}
