//! The rules `on` a crowd's `step`, which run for each member.

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_formula::{Interpreter, chosen_var};
use diorama_ir::{Event, Expr, Formula, Model, Statement, ThingId, Value, VarId, VarRef};

use super::inputs::{CrowdEnv, Own, ReadSet, StepInputs};
use super::member::{Locomotion, Member};

/// The rules on one crowd's `step`.
pub struct Rules<'a> {
    /// The statements of each rule, with its random stream.
    all: Vec<(&'a [Statement], Stream)>,
    /// Whether a rule assigns a `var`. Then the members run one after another, since each sees what
    /// those before it have assigned.
    pub assign_vars: bool,
}

/// Where a rule reads and writes `var`s. A shared `&StepInputs` serves rules that write none, and
/// so can run in parallel.
pub trait VarStore {
    fn inputs(&self) -> &StepInputs;
    fn assign(&mut self, _var: VarId, _value: Value) {}
}

impl VarStore for &StepInputs {
    fn inputs(&self) -> &StepInputs {
        self
    }
}

/// The store for rules that assign `var`s.
pub struct WritableVars<'w> {
    pub inputs: &'w mut StepInputs,
    /// The assignments, for the flow to take over.
    pub assigned: &'w mut super::Assigned,
}

impl VarStore for WritableVars<'_> {
    fn inputs(&self) -> &StepInputs {
        self.inputs
    }

    fn assign(&mut self, var: VarId, value: Value) {
        self.inputs.vars.insert(var, value.clone());
        self.assigned.insert(var, value);
    }
}

/// What the rules work on while they run for one member.
pub struct RuleRunner<'t, D> {
    pub store: &'t mut D,
    pub interpreter: &'t mut Interpreter,
    pub member: &'t Member,
    pub attributes: &'t mut [Value],
    pub locomotion: Locomotion,
}

impl<'a> Rules<'a> {
    /// Finds the rules of a crowd, and adds what they read to `read_set`.
    pub fn new(
        model: &'a Model,
        crowd: ThingId,
        replication: u32,
        read_set: &mut ReadSet,
    ) -> Rules<'a> {
        let own = model
            .rules
            .iter()
            .filter(|rule| matches!(rule.event, Event::Step(thing) if thing == crowd));
        let stream = |name: &str, twin: usize| {
            Stream::new(
                model.run.seed,
                replication,
                &["on", name, &twin.to_string()],
            )
        };
        let all: Vec<_> = own
            .enumerate()
            .map(|(twin, rule)| (&rule.body[..], stream(&rule.name, twin)))
            .collect();
        let mut pending: Vec<&Statement> = all.iter().flat_map(|rule| rule.0).collect();
        let mut assign_vars = false;
        while let Some(statement) = pending.pop() {
            read_set.add(&formula_of(statement).node, model);
            match statement {
                Statement::If {
                    then, otherwise, ..
                } => pending.extend(then.iter().chain(otherwise)),
                Statement::SetVar(var, _) => {
                    read_set.add(&Expr::Var(var.clone()), model);
                    assign_vars = true;
                }
                Statement::Let(..) | Statement::SetAttribute(..) => {}
            }
        }
        Rules { all, assign_vars }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Runs the rules for one member. Each mention of a distribution draws anew, for each member
    /// and step.
    pub fn run(
        &self,
        mut runner: RuleRunner<impl VarStore>,
        step: u64,
    ) -> Result<(), Box<Diagnostic>> {
        let index = runner.member.index.into();
        for (body, stream) in &self.all {
            runner.perform(body, &mut stream.branch(index).branch(step))?;
        }
        Ok(())
    }
}

/// The formula that a statement evaluates first.
fn formula_of(statement: &Statement) -> &Formula {
    match statement {
        Statement::Let(_, formula)
        | Statement::SetVar(_, formula)
        | Statement::SetAttribute(_, formula) => formula,
        Statement::If { condition, .. } => condition,
    }
}

impl<D: VarStore> RuleRunner<'_, D> {
    fn perform(
        &mut self,
        statements: &[Statement],
        stream: &mut Stream,
    ) -> Result<(), Box<Diagnostic>> {
        for statement in statements {
            let formula = formula_of(statement);
            let value = self.eval(formula, stream)?;
            match statement {
                Statement::Let(local, _) => self.interpreter.bind(*local, value),
                Statement::SetAttribute(attribute, _) => self.attributes[attribute.index()] = value,
                Statement::If {
                    then, otherwise, ..
                } => {
                    self.perform(if value.is_true() { then } else { otherwise }, stream)?;
                }
                Statement::SetVar(VarRef::One(var), _) => self.store.assign(*var, value),
                Statement::SetVar(VarRef::Chosen { among, position }, _) => {
                    let choice = Formula {
                        node: position.clone(),
                        span: formula.span,
                    };
                    let position = self.eval(&choice, stream)?;
                    let var = chosen_var(among, &position, formula.span)?;
                    self.store.assign(var, value);
                }
            }
        }
        Ok(())
    }

    fn eval(&mut self, formula: &Formula, stream: &mut Stream) -> Result<Value, Box<Diagnostic>> {
        let own = Own {
            member: self.member,
            attributes: self.attributes,
            locomotion: self.locomotion,
        };
        let env = CrowdEnv {
            inputs: self.store.inputs(),
            own: Some(own),
        };
        env.eval(formula, self.interpreter, stream)
    }
}
