//! The third pass: evaluates each `let`, argument and field once, when it is first needed.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir as ir;
use diorama_syntax::tree::{Binding, Expr, Field, Name, Parameter};
use foldhash::HashMap;

use super::Evaluator;
use super::call::CallKey;
use super::diagnostics::ErrorReported;
use super::entity::EntityId;
use super::expand::NamespaceId;
use super::frame::Frame;
use super::limits::LoopProgress;
use super::resolve::DeclarationId;
use super::value::Value;
use crate::catalog::Kind;

/// How many definitions may wait for each other on the call stack. A longer chain is unwound, and
/// taken up again from its far end, so a chain of any length works.
const MAX_CHAIN: usize = 48;

/// The index of a [`Thunk`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThunkId(usize);

/// An expression that is evaluated at most once.
pub struct Thunk<'a> {
    pub task: Task<'a>,
    pub frame: Rc<Frame>,
    state: ThunkState,
}

/// What a thunk evaluates.
#[derive(Clone, Copy)]
pub enum Task<'a> {
    Let(&'a Binding),
    Param(&'a Binding, DeclarationId),
    /// What an instance of a template has for a parameter.
    Argument(&'a Parameter, &'a Expr),
    /// A field of an entity.
    Field(EntityId, &'a Field),
    /// An entry in the `with` of an entity.
    Attribute(EntityId, &'a Field),
    /// A `var`'s first value, or a `report`.
    Content(EntityId, &'a Name, &'a Expr),
    /// The placement of an object, a lamp or a camera.
    Thing(EntityId, &'a Name),
    /// The bones of a rig, or the legs of a walker.
    Parts(EntityId, &'a Name),
}

/// How far a thunk has been evaluated.
enum ThunkState {
    Waiting,
    Active,
    Done(Result<Value, ErrorReported>),
    /// It reads `self` at this place, so it is evaluated anew for each field that uses it.
    Relative(Span),
}

/// What the expression under way belongs to. Each thunk starts a new context, since its value is
/// shared by all who ask.
#[derive(Default)]
pub struct EvalContext {
    /// The template instance or file in whose coordinates places are given.
    pub namespace: NamespaceId,
    /// The element or load type whose field this is.
    pub owner: Option<EntityId>,
    /// Where the rank that this field holds is written. A list there may mix dimensions.
    pub rank: Option<Span>,
    /// The conditions under which the run gets here, each with how it came out.
    pub guards: Vec<(Arc<ir::Expr>, bool)>,
    /// In an `expect`, the sides of its comparisons so far.
    pub sides: Option<Vec<(Value, Span)>>,
    /// Whether this is a definition that fields may share.
    pub is_shared: bool,
    /// Where such a definition has read `self`.
    pub reads_self: Option<Span>,
    /// How many thunks wait on the call stack.
    chain: usize,
    /// How many calls of the model's functions are under way.
    pub calls: usize,
    /// Whether calls went too deep, so that those under way give up and do not try their other
    /// branches.
    pub overflowed: bool,
    /// The loops under way, outermost first.
    pub loops: Vec<LoopProgress>,
    /// The values of costly calls, with their arguments.
    pub memo: HashMap<CallKey, (Value, Vec<Value>)>,
}

impl<'a> Task<'a> {
    fn name(self) -> &'a Name {
        match self {
            Task::Let(binding) | Task::Param(binding, _) => &binding.name,
            Task::Argument(parameter, _) => &parameter.name,
            Task::Field(_, field) | Task::Attribute(_, field) => &field.name,
            Task::Content(_, name, _) | Task::Thing(_, name) | Task::Parts(_, name) => name,
        }
    }

    /// The span of what is evaluated.
    fn span(self) -> Span {
        match self {
            Task::Argument(_, expr) => expr.span,
            other => other.name().span,
        }
    }

    /// The entity that `self` means in it.
    fn owner(self) -> Option<EntityId> {
        match self {
            Task::Field(owner, _) | Task::Attribute(owner, _) => Some(owner),
            _ => None,
        }
    }
}

impl Thunk<'_> {
    /// Its value, if it has been evaluated without an error.
    pub fn value(&self) -> Option<&Value> {
        match &self.state {
            ThunkState::Done(Ok(value)) => Some(value),
            _ => None,
        }
    }
}

impl ThunkId {
    /// The thunk that was made so many after this one.
    pub fn plus(self, offset: usize) -> ThunkId {
        ThunkId(self.0 + offset)
    }
}

impl<'a> Evaluator<'a> {
    pub fn new_thunk(&mut self, task: Task<'a>, frame: &Rc<Frame>) -> ThunkId {
        self.thunks.push(Thunk {
            task,
            frame: frame.clone(),
            state: ThunkState::Waiting,
        });
        ThunkId(self.thunks.len() - 1)
    }

    /// Makes a thunk that [`Self::force_unused`] evaluates if nothing else asks for it.
    pub(super) fn new_definition(&mut self, task: Task<'a>, frame: &Rc<Frame>) -> ThunkId {
        let id = self.new_thunk(task, frame);
        self.definitions.entry(task.span()).or_default().push(id);
        id
    }

    /// Evaluates what nothing has asked for, to find its errors. One use anywhere is enough for a
    /// definition in a loop or a template, since it may make no sense in the other turns, as
    /// `s[i - 1]` in the first.
    pub fn force_unused(&mut self) {
        while let Some((_, thunks)) = self.definitions.pop_first() {
            let is_used = thunks.iter().any(|&id| self.is_forced(id));
            if let Some(&last) = thunks.last()
                && !is_used
            {
                let context = EvalContext {
                    is_shared: true,
                    ..EvalContext::default()
                };
                self.with_context(context, |this| this.force(last).ok());
            }
        }
    }

    /// The id that a thunk will get once `others` more have been made.
    pub(super) fn thunk_after(&self, others: usize) -> ThunkId {
        ThunkId(self.thunks.len() + others)
    }

    pub(super) fn thunk(&self, id: ThunkId) -> &Thunk<'a> {
        &self.thunks[id.0]
    }

    pub(super) fn thunk_mut(&mut self, id: ThunkId) -> &mut Thunk<'a> {
        &mut self.thunks[id.0]
    }

    pub(super) fn is_active(&self, id: ThunkId) -> bool {
        matches!(self.thunks[id.0].state, ThunkState::Active)
    }

    fn is_forced(&self, id: ThunkId) -> bool {
        !matches!(self.thunks[id.0].state, ThunkState::Waiting)
    }

    /// The value of a thunk, which is evaluated if this is the first time.
    ///
    /// The outermost call is a trampoline: when a chain grows too long, all calls above it fail
    /// with `unwinding` set and leave their thunks active, and it takes those up again, innermost
    /// first.
    pub fn force(&mut self, id: ThunkId) -> Result<Value, ErrorReported> {
        match &self.thunks[id.0].state {
            ThunkState::Done(outcome) => return outcome.clone(),
            _ if self.is_stopped() => return Err(ErrorReported),
            &ThunkState::Relative(span) => return self.for_owner(id, span),
            ThunkState::Active => return Err(self.report_cycle(id)),
            ThunkState::Waiting => {}
        }
        let base = self.forcing.len();
        self.thunks[id.0].state = ThunkState::Active;
        self.forcing.push(id);
        if self.context.chain >= MAX_CHAIN {
            self.unwinding = true;
        } else if self.context.chain > 0 {
            self.attempt(id);
        } else {
            while let Some(&innermost) = self.forcing[base..].last() {
                self.attempt(innermost);
                self.unwinding = false;
            }
        }
        if self.unwinding {
            Err(ErrorReported)
        } else {
            self.force(id)
        }
    }

    /// Finishes the innermost active thunk, unless the chain below it grows too long.
    fn attempt(&mut self, id: ThunkId) {
        let Thunk {
            task, ref frame, ..
        } = self.thunks[id.0];
        let frame = frame.clone();
        let chain = self.context.chain + 1;
        let is_shared = matches!(task, Task::Let(_) | Task::Param(..) | Task::Argument(..));
        let context = EvalContext {
            namespace: frame.namespace,
            owner: task.owner(),
            is_shared,
            chain,
            ..EvalContext::default()
        };
        let (outcome, reads_self) = self.with_context(context, |this| {
            (this.perform(task, &frame), this.context.reads_self)
        });
        if !self.unwinding {
            self.thunks[id.0].state =
                reads_self.map_or(ThunkState::Done(outcome), ThunkState::Relative);
            self.forcing.pop();
        }
    }

    /// Evaluates a definition that reads `self` as a part of the field at hand.
    fn for_owner(&mut self, id: ThunkId, span: Span) -> Result<Value, ErrorReported> {
        self.self_value(span)?;
        let task = self.thunks[id.0].task;
        let frame = self.thunks[id.0].frame.clone();
        self.perform(task, &frame)
    }

    /// Evaluates what a thunk stands for.
    fn perform(&mut self, task: Task<'a>, frame: &Rc<Frame>) -> Result<Value, ErrorReported> {
        match task {
            Task::Let(binding) => self.eval(&binding.value, frame),
            Task::Param(binding, id) => self.param(binding, id, frame),
            Task::Argument(parameter, expr) => {
                let value = self.eval(expr, frame)?;
                let span = self.origin_span(expr, frame);
                // The model's own templates can ask `has`. To a user, those of the library are
                // kinds with fields, but for the records of a JSON file, whose fields are optional.
                if self.is_in_library(parameter.name.span) && self.json_record(&value.ty).is_none()
                {
                    self.refuse_blank(&value, &format!("`{}`", parameter.name.text), span)?;
                }
                self.annotated(parameter, value, span)
            }
            Task::Field(owner, field) => self.eval_field(owner, field, frame),
            Task::Attribute(_, field) => self.eval_attribute(field, frame),
            Task::Thing(entity, _) => self.eval_thing(entity),
            Task::Parts(entity, _) => self.eval_parts(entity),
            Task::Content(owner, _, expr) => self.eval_content(owner, expr, frame),
        }
    }

    /// Does work that starts afresh in a namespace, and that no unwinding will interrupt.
    pub fn in_namespace<T>(
        &mut self,
        namespace: NamespaceId,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.with_context(
            EvalContext {
                namespace,
                ..EvalContext::default()
            },
            work,
        )
    }

    /// Does work in another context. Its cost is no part of the forecast of the loops under way.
    fn with_context<T>(&mut self, context: EvalContext, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let before = self.spent;
        let outcome = work(self);
        self.context = outer;
        let once = self.spent.since(before);
        for progress in self.context.loops.iter_mut() {
            progress.exclude(once);
        }
        outcome
    }

    /// Reports the cycle of thunks that asking for `closing` again has closed.
    fn report_cycle(&mut self, closing: ThunkId) -> ErrorReported {
        const SHOWN: usize = 8;
        let start = self
            .forcing
            .iter()
            .rposition(|&id| id == closing)
            .unwrap_or(0);
        let mut cycle: Vec<Task> = self.forcing[start..]
            .iter()
            .map(|id| self.thunks[id.0].task)
            .collect();
        let first = (0..cycle.len())
            .min_by_key(|&index| cycle[index].name().span)
            .unwrap_or(0);
        cycle.rotate_left(first);
        let title = |task: &Task| match task.owner() {
            Some(owner) => format!("{}.{}", self.entity(owner).name, task.name().text),
            None if let Task::Thing(entity, _) = task => self.entity(*entity).name.clone(),
            None if let Task::Parts(entity, _) = task => {
                let parts = if self.kind_of(*entity) == Some(Kind::Rig) {
                    "bones"
                } else {
                    "feet"
                };
                format!("{}.{parts}", self.entity(*entity).name)
            }
            None => task.name().text.clone(),
        };
        let mut titles: Vec<String> = cycle.iter().take(SHOWN).map(title).collect();
        if cycle.len() > SHOWN {
            titles.push("…".to_owned());
        }
        let message = format!(
            "`{0}` depends on itself: {1} → {0}",
            titles[0],
            titles.join(" → ")
        );
        let mut diagnostic =
            Diagnostic::error(Code::Circle, message).help("give one of them a value of its own");
        for (task, next) in cycle.iter().zip(cycle.iter().cycle().skip(1)).take(SHOWN) {
            diagnostic =
                diagnostic.label(task.name().span, format!("this needs `{}`", title(next)));
        }
        self.report(diagnostic)
    }
}
