//! Calls. A model's own functions are inlined, and their costly calls are memoized.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, LocalId};
use diorama_syntax::tree::{Argument, Expr, ExprKind, Function};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::frame::{Frame, Slot};
use super::limits::MAX_DEPTH;
use super::resolve::{DeclarationId, Meaning, Target};
use super::types::Type;
use super::value::{Form, Reads, Value};

/// The steps past which a call is memoized, so that a function that calls itself twice stays quick.
const MEMO_THRESHOLD: u64 = 200;

/// The size past which a formula is evaluated once and named, and not copied to each use of the
/// parameter.
const MAX_COPIED: u32 = 64;

/// What identifies a call in the memo.
#[derive(PartialEq, Eq, Hash)]
pub struct CallKey {
    function: DeclarationId,
    /// The address of the frame that holds the function. Thunks and namespaces keep such frames
    /// alive.
    home: usize,
    /// The type of each argument, the unit that it prints in, which the result may keep, and its
    /// value.
    arguments: Vec<(Type, Option<String>, ArgumentKey)>,
}

/// The value of an argument in a [`CallKey`].
#[derive(PartialEq, Eq, Hash)]
enum ArgumentKey {
    Known(ir::Value),
    /// The address of a large value. The memo keeps the argument, so that the address is not used
    /// again.
    Address(usize),
}

/// An evaluated argument of a call.
#[derive(Clone)]
pub struct ArgumentValue<'a> {
    pub name: Option<&'a str>,
    /// The span of the name, or else of the value.
    pub name_span: Span,
    pub value: Value,
    pub span: Span,
}

/// The argument for a parameter, given by its index or by its name.
pub fn argument_for<'g, 'a>(
    given: &'g [ArgumentValue<'a>],
    index: usize,
    name: &str,
) -> Option<&'g ArgumentValue<'a>> {
    given
        .get(index)
        .filter(|given| given.name.is_none())
        .or_else(|| given.iter().find(|given| given.name == Some(name)))
}

impl<'a> Evaluator<'a> {
    /// Evaluates a call of a built-in function or of one of the model's.
    pub(super) fn call(
        &mut self,
        callee: &'a Expr,
        arguments: &'a [Argument],
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let name = if let ExprKind::Member { name, .. } = &callee.kind {
            name.span
        } else {
            callee.span
        };
        let given = self.try_each(arguments, |this, argument| {
            let name = argument.name.as_ref().map(|name| name.text.as_str());
            let name_span = argument
                .name
                .as_ref()
                .map_or(argument.value.span, |name| name.span);
            Ok(ArgumentValue {
                name,
                name_span,
                value: this.eval(&argument.value, frame)?,
                span: argument.value.span,
            })
        })?;
        if self.resolution.flawed.contains(&span) {
            return Err(ErrorReported);
        }
        match self.resolution.targets.get(&name) {
            Some(&Target::Builtin(builtin)) => self.builtin(builtin, &given, span),
            Some(&Target::Declared(id))
                if let Meaning::Function(function) = self.resolution.declaration(id).meaning =>
            {
                self.call_own(id, function, &given, span, frame)
            }
            _ => Err(ErrorReported),
        }
    }

    /// Calls a function that the model declares.
    fn call_own(
        &mut self,
        id: DeclarationId,
        function: &'a Function,
        given: &[ArgumentValue],
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        if self.context.overflowed {
            return Err(ErrorReported);
        }
        if self.context.calls >= MAX_DEPTH {
            self.context.overflowed = true;
            let message = format!(
                "recursive function: calls of `{}` nest more than {MAX_DEPTH} deep",
                function.name.text
            );
            let help = "end the recursion with an `if` whose condition is known before the run";
            return Err(self.report(
                Diagnostic::error(Code::Limit, message)
                    .label(span, "")
                    .help(help),
            ));
        }
        let home = self.declaring_frame(id, frame);
        let key = || call_key(id, &home, function, given);
        if !self.context.memo.is_empty()
            && let Some((value, _)) = key().and_then(|key| self.context.memo.get(&key))
        {
            return Ok(value.clone());
        }
        let steps = self.spent.steps;
        let reported_before = self.diagnostics.count();
        self.context.calls += 1;
        let outcome = self.inline(function, given, span, &home);
        self.context.calls -= 1;
        match &outcome {
            Ok(value) if self.spent.steps - steps > MEMO_THRESHOLD => {
                let kept = given.iter().map(|given| given.value.clone()).collect();
                if let Some(key) = key() {
                    self.context.memo.insert(key, (value.clone(), kept));
                }
            }
            Ok(_) => {}
            // The other branches of a recursion would only repeat the error, and may be countless.
            Err(_) => {
                self.context.overflowed =
                    self.context.calls > 1 || (self.context.overflowed && self.context.calls > 0);
                if self.context.calls == 0 {
                    self.diagnostics.label_since(
                        reported_before,
                        function.name.span.to(function.body.span),
                        span,
                        "in this call",
                    );
                }
            }
        }
        outcome
    }

    /// Evaluates a function's body with its parameters bound to the arguments.
    fn inline(
        &mut self,
        function: &'a Function,
        given: &[ArgumentValue],
        span: Span,
        home: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let mut slots = Vec::with_capacity(function.parameters.len());
        let mut bound = Vec::new();
        let mut outcome = Ok(());
        for (index, parameter) in function.parameters.iter().enumerate() {
            let argument = match (
                argument_for(given, index, &parameter.name.text),
                &parameter.default,
            ) {
                (Some(given), _) => self.annotated(parameter, given.value.clone(), given.span),
                (None, Some(default)) => {
                    let so_far = self.enter(function.name.span, home, slots.clone());
                    self.eval(default, &so_far)
                        .and_then(|value| self.annotated(parameter, value, default.span))
                }
                (None, None) => Err(ErrorReported),
            };
            let argument = argument.and_then(|value| self.eval_once(value, span, &mut bound));
            if argument.is_err() {
                outcome = Err(ErrorReported);
            }
            slots.push(argument.map_or(Slot::Empty, Slot::Value));
        }
        outcome?;
        let frame = self.enter(function.name.span, home, slots);
        let body = self.eval(&function.body, &frame)?;
        bound.iter().rev().try_fold(body, |body, (local, value)| {
            self.bind(*local, value, body, span)
        })
    }

    /// A value that gives the same at each use, although it may draw. What must be named for that
    /// is added to `bound`.
    pub(super) fn eval_once(
        &mut self,
        value: Value,
        span: Span,
        bound: &mut Vec<(LocalId, Value)>,
    ) -> Result<Value, ErrorReported> {
        let is_copied = match &value.form {
            Form::Formula(staged) => {
                staged.size <= MAX_COPIED && !staged.reads.any_of(Reads::CHANCE)
            }
            Form::List(_) | Form::Record(_) | Form::Pick(_) => !self.draws(&value, span)?,
            _ => true,
        };
        if is_copied {
            return Ok(value);
        }
        match &value.form {
            // Part by part, so that what is known in it stays known.
            Form::Record(parts) | Form::List(parts) if parts.len() <= MAX_COPIED as usize => {
                let parts = self
                    .try_each(parts.iter(), |this, part| {
                        this.eval_once(part.clone(), span, bound)
                    })?
                    .into();
                let form = if matches!(value.form, Form::List(_)) {
                    Form::List(parts)
                } else {
                    Form::Record(parts)
                };
                Ok(Value { form, ..value })
            }
            Form::Pick(pick) if !self.draws(&pick.list, span)? => Ok(Value::pick(
                pick.list.clone(),
                self.eval_once(pick.index.clone(), span, bound)?,
            )),
            _ => {
                let reads = self.stage(&value, span)?.reads;
                let (local, named) = self.new_local(value.ty.clone(), reads);
                bound.push((local, value));
                Ok(named)
            }
        }
    }

    /// Whether any part of a value draws from a distribution.
    fn draws(&mut self, value: &Value, span: Span) -> Result<bool, ErrorReported> {
        match &value.form {
            Form::Formula(staged) => Ok(staged.reads.any_of(Reads::CHANCE)),
            Form::Pick(pick) => Ok(self.draws(&pick.list, span)? || self.draws(&pick.index, span)?),
            Form::List(parts) | Form::Record(parts) => {
                self.spend(parts.len(), span)?;
                for part in parts.iter() {
                    if self.draws(part, span)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            _ => Ok(false),
        }
    }
}

/// The key of a call in the memo, if all its arguments are quick to compare.
fn call_key(
    id: DeclarationId,
    home: &Rc<Frame>,
    function: &Function,
    given: &[ArgumentValue],
) -> Option<CallKey> {
    let key = |value: &Value| match &value.form {
        Form::Known(ir::Value::List(members)) => {
            Some(ArgumentKey::Address(Arc::as_ptr(members).addr()))
        }
        Form::Known(ir::Value::Record(record)) => {
            Some(ArgumentKey::Address(Arc::as_ptr(record).addr()))
        }
        Form::Known(known) => Some(ArgumentKey::Known(known.clone())),
        Form::Formula(staged) => Some(ArgumentKey::Address(Arc::as_ptr(&staged.node).addr())),
        _ => None,
    };
    let mut arguments = Vec::new();
    for (index, parameter) in function.parameters.iter().enumerate() {
        arguments.push(match argument_for(given, index, &parameter.name.text) {
            Some(ArgumentValue { value, .. }) => {
                let unit = value.unit.as_ref().map(|unit| unit.text().to_owned());
                (value.ty.clone(), unit, key(value)?)
            }
            None => (Type::Any, None, ArgumentKey::Known(ir::Value::Missing)),
        });
    }
    Some(CallKey {
        function: id,
        home: Rc::as_ptr(home).addr(),
        arguments,
    })
}
