//! What the formulas of a crowd read. It is copied out of the run before each step, so that all
//! threads can share it.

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

use super::member::{Locomotion, Member};
use crate::motion::Scope;

/// The set of all that some formulas read from outside the crowd.
#[derive(Default)]
pub struct ReadSet {
    scene: IndexSet<SceneRead>,
    vars: IndexSet<VarId>,
    live: IndexSet<(ElementId, State)>,
}

/// Something that a formula reads from the scene.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum SceneRead {
    Placed(ThingId),
    Reading(ReadingId),
}

/// The values of a [`ReadSet`] at the start of a step.
#[derive(Default)]
pub struct StepInputs {
    pub now: Time,
    scene: HashMap<SceneRead, Value>,
    pub vars: HashMap<VarId, Value>,
    live: HashMap<(ElementId, State), Value>,
}

impl ReadSet {
    /// Adds all that an expression reads.
    pub fn add(&mut self, node: &Expr, model: &Model) {
        match node {
            Expr::Placed(thing) => {
                self.scene.insert(SceneRead::Placed(*thing));
            }
            Expr::Reading(reading) => {
                self.scene.insert(SceneRead::Reading(*reading));
            }
            Expr::Var(VarRef::One(var)) => {
                self.vars.insert(*var);
            }
            Expr::Var(VarRef::Chosen { among, .. }) => self.vars.extend(among.iter()),
            Expr::Live { element, state } => {
                if let Expr::Constant(Value::Element(element)) = **element {
                    self.live.insert((element, *state));
                } else {
                    // Which element it is shows only in the run.
                    let elements = (0..model.elements.len() as u32).map(ElementId);
                    self.live.extend(elements.map(|element| (element, *state)));
                }
            }
            _ => {}
        }
        for part in node.parts() {
            self.add(part, model);
        }
    }

    /// Copies the values out of the run, as they are at `now`.
    pub fn capture(
        &self,
        scope: &mut Scope,
        now: Time,
        span: Span,
    ) -> Result<StepInputs, Box<Diagnostic>> {
        let mut scene = HashMap::default();
        if !self.scene.is_empty() {
            let node = |each: &SceneRead| match *each {
                SceneRead::Placed(thing) => Arc::new(Expr::Placed(thing)),
                SceneRead::Reading(reading) => Arc::new(Expr::Reading(reading)),
            };
            let all = Formula {
                node: Expr::List(self.scene.iter().map(node).collect()).into(),
                span,
            };
            if let Value::List(values) = scope.eval(&all, now, None, &mut Stream::unused())? {
                scene.extend(self.scene.iter().copied().zip(values.iter().cloned()));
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
        Ok(StepInputs {
            now,
            scene,
            vars,
            live: live.collect(),
        })
    }
}

/// A member, as `self` in a formula.
#[derive(Clone, Copy)]
pub struct Own<'o> {
    pub member: &'o Member,
    pub attributes: &'o [Value],
    pub locomotion: Locomotion,
}

impl Own<'_> {
    pub fn read(&self, reading: Reading) -> Option<Value> {
        Some(match reading {
            Reading::Placed => Value::placed(&self.member.placement(self.locomotion), None),
            Reading::Center => self.member.position.into(),
            Reading::Velocity => self.member.velocity.into(),
            Reading::Index => Value::Number(self.member.index.into()),
            Reading::Attribute(index) => self.attributes.get(index as usize)?.clone(),
            _ => return None,
        })
    }
}

/// The environment in which a crowd's formulas are evaluated.
#[derive(Clone, Copy)]
pub struct CrowdEnv<'v> {
    pub inputs: &'v StepInputs,
    /// The member that is `self`. There is none for a formula that is the same for all members.
    pub own: Option<Own<'v>>,
}

impl CrowdEnv<'_> {
    pub fn eval(
        &self,
        formula: &Formula,
        interpreter: &mut Interpreter,
        stream: &mut Stream,
    ) -> Result<Value, Box<Diagnostic>> {
        interpreter
            .eval(
                &formula.node,
                formula.span,
                self,
                Bindings::default(),
                stream,
            )
            .map_err(|error| self.add_context(error))
    }

    /// Adds to an error when it happened, and for which member.
    pub fn add_context(&self, mut error: Box<Diagnostic>) -> Box<Diagnostic> {
        let member = self.own.map_or(String::new(), |own| {
            format!("for member {}, ", own.member.index)
        });
        error.message = format!("at {}, {member}{}", self.inputs.now, error.message);
        error
    }
}

impl Env for CrowdEnv<'_> {
    fn now(&self) -> Time {
        self.inputs.now
    }

    fn var(&self, var: VarId) -> &Value {
        self.inputs.vars.get(&var).unwrap_or(&Value::Missing)
    }

    fn live(&self, element: ElementId, state: State) -> Value {
        self.inputs
            .live
            .get(&(element, state))
            .cloned()
            .unwrap_or(Value::Missing)
    }

    fn placed(&self, thing: ThingId) -> Value {
        self.inputs
            .scene
            .get(&SceneRead::Placed(thing))
            .cloned()
            .unwrap_or(Value::Missing)
    }

    fn reading(&self, reading: ReadingId) -> Value {
        self.inputs
            .scene
            .get(&SceneRead::Reading(reading))
            .cloned()
            .unwrap_or(Value::Missing)
    }

    fn own(&self, reading: Reading) -> Value {
        self.own
            .and_then(|own| own.read(reading))
            .unwrap_or(Value::Missing)
    }
}

/// A formula that is evaluated for members. A distribution in it is drawn once for each member.
pub struct MemberFormula<'a> {
    pub formula: &'a Formula,
    stream: Stream,
    /// Whether its value may differ from member to member.
    pub varies_by_member: bool,
    /// Whether its value may differ from step to step.
    pub varies_in_time: bool,
}

impl<'a> MemberFormula<'a> {
    pub fn new(formula: &'a Formula, stream: Stream) -> MemberFormula<'a> {
        let varies_by_member = formula
            .node
            .any(&|node| matches!(node, Expr::Own(_) | Expr::Draw { .. }));
        let varies_in_time = formula.node.any(&|node| match node {
            Expr::Own(reading) => *reading != Reading::Index,
            _ => node.reads_run() || node.reads_thing(),
        });
        MemberFormula {
            formula,
            stream,
            varies_by_member,
            varies_in_time,
        }
    }

    /// Evaluates it for the member of `env`, on that member's own branch of the stream.
    pub fn value(
        &self,
        env: &CrowdEnv,
        interpreter: &mut Interpreter,
    ) -> Result<Value, Box<Diagnostic>> {
        if let Some(value) = self.formula.constant() {
            return Ok(value.clone());
        }
        let index = env.own.map_or(0, |own| own.member.index);
        env.eval(
            self.formula,
            interpreter,
            &mut self.stream.branch(index.into()),
        )
    }
}
