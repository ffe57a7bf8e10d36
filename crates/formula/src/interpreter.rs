//! The tree-walking interpreter of formulas.

use std::borrow::Cow::{self, Borrowed, Owned};
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_ir::{
    Distribution, Expr, FieldNames, Index, LocalId, Model, Operator, Property, Record, Time, Value,
    VarRef, type_mismatch,
};

use crate::code::Word;
use crate::draw::{draw, even_choice, weighted_choice};
use crate::env::{Bindings, Env, Signal};
use crate::error::{fault, refuse_blank};
use crate::lookup::{BorrowedKeys, chosen_var, field, no_match};
use crate::random::Stream;

/// The most iterations of comprehensions in one evaluation.
const MAX_ITERATIONS: u64 = 100_000_000;

/// The evaluator of a model's formulas. It keeps its buffers from one evaluation to the next.
pub struct Interpreter {
    /// The value of each [`LocalId`]. Every binding in the model has its own, so there are no
    /// frames.
    locals: Vec<Value>,
    /// The same for the locals that code binds.
    pub(crate) word_locals: Vec<Word>,
    /// The arguments of calls under way.
    stack: Vec<Value>,
    /// What the last formula read.
    pub reads: Vec<Signal>,
    /// When the clock alone will next change the last formula, if that is a watched one.
    pub next_change: Time,
    /// The formulas that must not give a blank: see [`Model::guarded_fields`].
    guarded_fields: Option<Arc<FieldNames>>,
}

/// A value, borrowed where it can be. The error is boxed to keep the usual case small.
type EvalResult<'a> = Result<Cow<'a, Value>, Box<Diagnostic>>;

impl Interpreter {
    pub fn new(model: &Model) -> Interpreter {
        Interpreter {
            guarded_fields: model.guarded_fields.clone(),
            ..Interpreter::with_locals(model.locals)
        }
    }

    /// One for formulas that bind so many locals, and belong to no finished model.
    pub fn with_locals(count: u32) -> Interpreter {
        let locals = vec![Value::Missing; count as usize];
        Interpreter {
            word_locals: vec![Word::UNKNOWN; locals.len()],
            locals,
            stack: Vec::new(),
            reads: Vec::new(),
            next_change: Time::NEVER,
            guarded_fields: None,
        }
    }

    /// Sets a local, such as one that a rule's `let` names.
    pub fn bind(&mut self, local: LocalId, value: Value) {
        self.locals[local.index()] = value;
    }

    pub(crate) fn local(&self, local: LocalId) -> &Value {
        &self.locals[local.index()]
    }

    /// Empties the notes of what the last formula read.
    #[inline]
    pub fn forget_reads(&mut self) {
        self.reads.clear();
        self.next_change = Time::NEVER;
    }

    /// Evaluates the formula at `span`. If that is a field's, a blank is an error.
    pub fn eval(
        &mut self,
        expr: &Expr,
        span: Span,
        env: &dyn Env,
        bindings: Bindings,
        stream: &mut Stream,
    ) -> Result<Value, Box<Diagnostic>> {
        self.forget_reads();
        let value = self.eval_part(expr, span, env, bindings, stream)?;
        self.refuse_blank(&value, span)?;
        Ok(value)
    }

    /// Evaluates a part of a formula, and adds to the notes of what has been read.
    pub(crate) fn eval_part(
        &mut self,
        expr: &Expr,
        span: Span,
        env: &dyn Env,
        bindings: Bindings,
        stream: &mut Stream,
    ) -> Result<Value, Box<Diagnostic>> {
        self.stack.clear();
        let mut evaluation = Evaluation {
            interpreter: self,
            env,
            bindings,
            stream,
            span,
            iterations: 0,
        };
        Ok(evaluation.eval(expr)?.into_owned())
    }

    /// Fails if the formula at `span` is a field's, and its value holds a blank.
    #[inline]
    pub fn refuse_blank(&self, value: &Value, span: Span) -> Result<(), Box<Diagnostic>> {
        match (&self.guarded_fields, value) {
            (Some(fields), Value::Blank(_) | Value::List(_) | Value::Record(_)) => {
                refuse_blank(fields, value, span)
            }
            _ => Ok(()),
        }
    }
}

/// One evaluation of one formula. Values are borrowed from the IR and the environment where they
/// can be, so reading one touches no reference count.
struct Evaluation<'a, 'm> {
    interpreter: &'m mut Interpreter,
    env: &'a dyn Env,
    bindings: Bindings<'a>,
    stream: &'m mut Stream,
    /// The span of the whole formula, for the errors of nodes that have none.
    span: Span,
    iterations: u64,
}

impl<'a> Evaluation<'a, '_> {
    /// Evaluates a node. Only the common ones are dispatched here, since this is inlined
    /// everywhere.
    #[inline(always)]
    fn eval(&mut self, expr: &'a Expr) -> EvalResult<'a> {
        match expr {
            Expr::Constant(value) => Ok(Borrowed(value)),
            Expr::Load => Ok(Owned(
                self.bindings.load.map_or(Value::Missing, Value::Load),
            )),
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
            _ => self.eval_rare(expr),
        }
    }

    #[inline(never)]
    fn of_load(&mut self, load: &'a Expr, property: Property, span: Span) -> EvalResult<'a> {
        let load = match load {
            Expr::Load => self.bindings.load,
            _ if let Value::Load(load) = *self.eval_rare(load)? => Some(load),
            _ => None,
        };
        let load = load.ok_or_else(|| fault(span, "there is no load here"))?;
        self.env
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
        let left = self.eval(left)?;
        let right = self.eval(right)?;
        operator
            .apply(&left, &right)
            .map(Owned)
            .map_err(|message| fault(span, message))
    }

    #[inline(never)]
    fn field(&mut self, of: &'a Expr, name: &str) -> EvalResult<'a> {
        Ok(match self.eval(of)? {
            Borrowed(of) => field(of, name),
            Owned(of) => Owned(field(&of, name).into_owned()),
        })
    }

    /// Evaluates the rarer nodes. They need a large stack frame, which the common ones are spared.
    #[inline(never)]
    fn eval_rare(&mut self, expr: &'a Expr) -> EvalResult<'a> {
        let or_missing = |value: Option<&'a Value>| value.map_or(Owned(Value::Missing), Borrowed);
        Ok(match expr {
            Expr::Constant(_)
            | Expr::Load
            | Expr::OfLoad { .. }
            | Expr::Operate { .. }
            | Expr::Field { .. }
            | Expr::Lookup { .. } => self.eval(expr)?,
            Expr::Local(local) => Owned(self.interpreter.locals[local.index()].clone()),
            Expr::Let { local, value, body } => {
                let value = self.eval(value)?.into_owned();
                self.interpreter.bind(*local, value);
                self.eval(body)?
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
            } => match *self.eval(condition)? {
                Value::Bool(true) => self.eval(then)?,
                Value::Bool(false) | Value::Blank(_) => self.eval(otherwise)?,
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
            Expr::TripTime { fleet, ends, span } => {
                let time = self.with_values(ends, |ends, _| fleet.apply(ends))?;
                Owned(time.map_err(|message| fault(*span, message))?)
            }
            Expr::OfKey { counts, key } => self.of_key(counts, key)?,
            Expr::Now => Owned(Value::Number(self.env.now().seconds())),
            Expr::Elapsed {
                since,
                operator,
                limit,
            } => self.elapsed(since.as_deref(), *operator, limit)?,
            Expr::Steps(steps) => {
                let (value, next) = steps.at(self.env.now());
                self.interpreter.next_change = self.interpreter.next_change.min(next);
                Borrowed(value)
            }
            Expr::Previous => or_missing(self.bindings.previous),
            Expr::Server => {
                let server = self.env.server();
                Owned(server.map_or(Value::Missing, |server| Value::Number(server.into())))
            }
            Expr::Var(var) => {
                let var = match var {
                    VarRef::One(var) => *var,
                    VarRef::Chosen { among, position } => {
                        chosen_var(among, &*self.eval(position)?, self.span)?
                    }
                };
                self.interpreter.reads.push(Signal::Var(var));
                Borrowed(self.env.var(var))
            }
            Expr::Live { element, state } => match self.eval(element)?.element() {
                Some(element) => {
                    self.interpreter.reads.push(Signal::Element(element));
                    Owned(self.env.live(element, *state))
                }
                None => Owned(Value::Missing),
            },
            Expr::Placed(thing) => Owned(self.env.placed(*thing)),
            Expr::Reading(reading) => Owned(self.env.reading(*reading)),
            Expr::Own(reading) => Owned(self.env.own(*reading)),
            Expr::Probe(probe) => or_missing(self.env.probe(*probe)),
            Expr::Results(None) => or_missing(self.env.results(None)),
            Expr::Results(Some(element)) => {
                let element = self.eval(element)?.element();
                or_missing(element.and_then(|element| self.env.results(Some(element))))
            }
            Expr::Report { report, formula } => match self.env.report(*report) {
                Some(value) => Borrowed(value),
                None => self.eval(formula)?,
            },
        })
    }

    /// Evaluates expressions onto the stack and hands them to `then`, so that a call allocates
    /// nothing for its arguments.
    fn with_values<T>(
        &mut self,
        exprs: &'a [Arc<Expr>],
        then: impl FnOnce(&mut [Value], &mut Stream) -> T,
    ) -> Result<T, Box<Diagnostic>> {
        let start = self.interpreter.stack.len();
        for expr in exprs {
            let value = self.eval(expr)?.into_owned();
            self.interpreter.stack.push(value);
        }
        let result = then(&mut self.interpreter.stack[start..], self.stream);
        self.interpreter.stack.truncate(start);
        Ok(result)
    }

    /// Evaluates `rack.stock[key]`, if it can without listing the other keys.
    #[inline(never)]
    fn of_key(&mut self, counts: &'a Expr, key: &'a Expr) -> EvalResult<'a> {
        let key = self.key(key)?;
        if key.is_absent() {
            return Ok(key);
        }
        if let Expr::Live { element, state } = counts
            && let Some(rack) = self.eval(element)?.element()
        {
            self.interpreter.reads.push(Signal::Element(rack));
            return Ok(Owned(self.env.live_of_key(rack, *state, &key)));
        }
        Ok(Owned(self.eval(counts)?.count_of_key(&key)))
    }

    /// Evaluates a list comprehension.
    #[inline(never)]
    fn each(
        &mut self,
        local: LocalId,
        over: &'a Expr,
        filter: Option<&'a Expr>,
        body: &'a Expr,
        span: Span,
    ) -> EvalResult<'a> {
        let over = self.eval(over)?;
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
            self.iterations += 1;
            if self.iterations > MAX_ITERATIONS || list.len() == diorama_ir::MAX_LIST {
                return Err(fault(
                    span,
                    "this takes more than 100 million steps, or lists more than 10 million values",
                ));
            }
            self.interpreter.bind(local, item);
            let is_kept = filter.map(|filter| self.eval(filter)).transpose()?;
            match is_kept.as_deref() {
                None | Some(Value::Bool(true)) => list.push(self.eval(body)?.into_owned()),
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
        match (index.rows.get(&BorrowedKeys(keys)), default) {
            (Some(row), _) => Ok(Borrowed(row)),
            (None, Some(default)) => self.eval(default),
            (None, None) => Err(fault(span, no_match(index, keys))),
        }
    }

    /// Evaluates an expression to the form under which it is looked up.
    #[inline(always)]
    fn key(&mut self, expr: &'a Expr) -> EvalResult<'a> {
        self.eval(expr).map(|key| {
            if matches!(*key, Value::Text(_)) {
                key
            } else {
                Owned(key.as_key())
            }
        })
    }

    /// Evaluates `choice(values, weights)`.
    #[inline(never)]
    fn choose(&mut self, parameters: &'a [Arc<Expr>], span: Span) -> EvalResult<'a> {
        let values = self.eval(&parameters[0])?;
        let weights = parameters
            .get(1)
            .map(|weights| self.eval(weights))
            .transpose()?;
        let index = match (&*values, weights.as_deref()) {
            (Value::List(values), None) if !values.is_empty() => {
                Some(even_choice(values, self.stream))
            }
            (Value::List(values), Some(Value::List(weights))) if values.len() == weights.len() => {
                weighted_choice(values, weights, self.stream)
            }
            _ => None,
        };
        match (values, index) {
            (Borrowed(Value::List(values)), Some(index)) => Ok(Borrowed(&values[index])),
            (Owned(Value::List(values)), Some(index)) => Ok(Owned(values[index].clone())),
            (values, _) => {
                let blank = values
                    .first_blank()
                    .or_else(|| weights.as_deref()?.first_blank());
                Err(match blank {
                    Some(blank) => Box::new(blank.refusal("`choice`", span)),
                    None => fault(
                        span,
                        "`choice` needs values and a weight for each: \
                         none negative, and one above 0",
                    ),
                })
            }
        }
    }

    /// Evaluates `now - since <operator> limit`, and notes when that will change. It compares whole
    /// ticks, so that the answer changes exactly at the time that it announces.
    #[inline(never)]
    fn elapsed(
        &mut self,
        since: Option<&'a Expr>,
        operator: Operator,
        limit: &'a Expr,
    ) -> EvalResult<'a> {
        let since = since.map_or(Ok(Owned(Value::Number(0.0))), |since| self.eval(since))?;
        let limit = self.eval(limit)?;
        let (since, limit) = match (&*since, &*limit) {
            (&Value::Number(since), &Value::Number(limit)) => (since, limit),
            (blank @ Value::Blank(_), _) | (_, blank @ Value::Blank(_)) => {
                return Ok(Owned(operator.with_blank(blank)));
            }
            _ => return Err(fault(self.span, type_mismatch())),
        };
        let ticks = |seconds: f64| i128::from((seconds * 1e9).round() as i64);
        let now = i128::from(self.env.now().0);
        let deadline = ticks(since) + ticks(limit);
        let holds_at = |time: i128| operator.compare(f64::from(time.cmp(&deadline) as i8), 0.0);
        // `>=` changes at the deadline, and `>` one tick later.
        let change = [deadline, deadline + 1]
            .into_iter()
            .find(|time| *time > now && holds_at(*time) != holds_at(now));
        if let Some(change) = change {
            let change = Time(change.min(Time::NEVER.0.into()) as u64);
            self.interpreter.next_change = self.interpreter.next_change.min(change);
        }
        Ok(Owned(holds_at(now).map_or(Value::Missing, Value::Bool)))
    }
}
