//! What the formulas of a crowd see. It is copied out of the run before each step, so that all threads can read it.

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::Span;
use diorama_formula::random::Stream;
use diorama_formula::{Bindings, Env, Interpreter};
use diorama_ir::{
    ElementId, Expr, Formula, Model, Reading, ReadingId, State, ThingId, Time, Value, VarId, VarRef,
};
use foldhash::HashMap;
use indexmap::IndexSet;

use super::member::{Gait, Member};
use crate::motion::Scope;

/// All that some formulas read.
#[derive(Default)]
pub struct Interests {
    of_scene: IndexSet<OfScene>,
    vars: IndexSet<VarId>,
    live: IndexSet<(ElementId, State)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum OfScene {
    Placed(ThingId),
    Reading(ReadingId),
}

#[derive(Default)]
pub struct Outlook {
    pub now: Time,
    of_scene: HashMap<OfScene, Value>,
    pub vars: HashMap<VarId, Value>,
    live: HashMap<(ElementId, State), Value>,
}

impl Interests {
    pub fn add(&mut self, node: &Expr, model: &Model) {
        match node {
            Expr::Placed(thing) => _ = self.of_scene.insert(OfScene::Placed(*thing)),
            Expr::Reading(reading) => _ = self.of_scene.insert(OfScene::Reading(*reading)),
            Expr::Var(VarRef::One(var)) => _ = self.vars.insert(*var),
            Expr::Var(VarRef::Chosen { among, .. }) => self.vars.extend(among.iter()),
            Expr::Live { element, state } => match **element {
                Expr::Constant(Value::Element(element)) => _ = self.live.insert((element, *state)),
                _ => self.live.extend(
                    (0..model.elements.len() as u32).map(|element| (ElementId(element), *state)),
                ),
            },
            _ => {}
        }
        for part in node.parts() {
            self.add(part, model);
        }
    }

    pub fn look(
        &self,
        scope: &mut Scope,
        now: Time,
        span: Span,
    ) -> Result<Outlook, Box<Diagnostic>> {
        let mut of_scene = HashMap::default();
        if !self.of_scene.is_empty() {
            let node = |each: &OfScene| match *each {
                OfScene::Placed(thing) => Arc::new(Expr::Placed(thing)),
                OfScene::Reading(reading) => Arc::new(Expr::Reading(reading)),
            };
            let all = Formula {
                node: Expr::List(self.of_scene.iter().map(node).collect()).into(),
                span,
            };
            if let Value::List(values) = scope.eval(&all, now, None, &mut Stream::unused())? {
                of_scene.extend(self.of_scene.iter().copied().zip(values.iter().cloned()));
            }
        }
        let vars = self
            .vars
            .iter()
            .map(|&var| (var, scope.flow.var(var).clone()))
            .collect();
        let live = self
            .live
            .iter()
            .map(|&(element, state)| ((element, state), scope.flow.live(element, state)));
        Ok(Outlook {
            now,
            of_scene,
            vars,
            live: live.collect(),
        })
    }
}

/// A member as `self`.
#[derive(Clone, Copy)]
pub struct Own<'o> {
    pub member: &'o Member,
    pub attributes: &'o [Value],
    pub gait: Gait,
}

impl Own<'_> {
    pub fn read(&self, reading: Reading) -> Option<Value> {
        Some(match reading {
            Reading::Placed => Value::placed(&self.member.placement(self.gait), None),
            Reading::Center => self.member.position.into(),
            Reading::Velocity => self.member.velocity.into(),
            Reading::Index => Value::Number(self.member.index.into()),
            Reading::Attribute(place) => self.attributes.get(place as usize)?.clone(),
            _ => return None,
        })
    }
}

/// With no `own`, for what is the same for all members.
#[derive(Clone, Copy)]
pub struct View<'v> {
    pub outlook: &'v Outlook,
    pub own: Option<Own<'v>>,
}

impl View<'_> {
    pub fn eval(
        &self,
        formula: &Formula,
        machine: &mut Interpreter,
        stream: &mut Stream,
    ) -> Result<Value, Box<Diagnostic>> {
        machine
            .eval(
                &formula.node,
                formula.span,
                self,
                Bindings::default(),
                stream,
            )
            .map_err(|stop| self.blame(stop))
    }

    /// Says when and for whom a formula has gone wrong.
    pub fn blame(&self, mut stop: Box<Diagnostic>) -> Box<Diagnostic> {
        let member = self.own.map_or(String::new(), |own| {
            format!("for member {}, ", own.member.index)
        });
        stop.message = format!("at {}, {member}{}", self.outlook.now, stop.message);
        stop
    }
}

impl Env for View<'_> {
    fn now(&self) -> Time {
        self.outlook.now
    }

    fn var(&self, var: VarId) -> &Value {
        self.outlook.vars.get(&var).unwrap_or(&Value::Missing)
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        self.outlook
            .live
            .get(&(element, state))
            .cloned()
            .unwrap_or(Value::Missing)
    }

    fn placed(&self, thing: ThingId) -> Value {
        self.outlook
            .of_scene
            .get(&OfScene::Placed(thing))
            .cloned()
            .unwrap_or(Value::Missing)
    }

    fn reading(&self, reading: ReadingId) -> Value {
        self.outlook
            .of_scene
            .get(&OfScene::Reading(reading))
            .cloned()
            .unwrap_or(Value::Missing)
    }

    fn own(&self, reading: Reading) -> Value {
        self.own
            .and_then(|own| own.read(reading))
            .unwrap_or(Value::Missing)
    }
}

/// A formula in which a distribution is drawn once for each member.
pub struct Term<'a> {
    pub formula: &'a Formula,
    stream: Stream,
    /// Whether it differs from member to member, and whether from step to step.
    pub is_personal: bool,
    pub changes: bool,
}

impl<'a> Term<'a> {
    pub fn new(formula: &'a Formula, stream: Stream) -> Term<'a> {
        let is_personal = formula
            .node
            .any(&|node| matches!(node, Expr::Own(_) | Expr::Draw { .. }));
        let changes = formula.node.any(&|node| match node {
            Expr::Own(reading) => *reading != Reading::Index,
            _ => node.reads_run() || node.reads_thing(),
        });
        Term {
            formula,
            stream,
            is_personal,
            changes,
        }
    }

    pub fn value(&self, view: &View, machine: &mut Interpreter) -> Result<Value, Box<Diagnostic>> {
        if let Some(value) = self.formula.constant() {
            return Ok(value.clone());
        }
        let index = view.own.map_or(0, |own| own.member.index);
        view.eval(self.formula, machine, &mut self.stream.branch(index.into()))
    }
}
