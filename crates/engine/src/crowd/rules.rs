//! The rules `on` a crowd's `step`, which run for each member.

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::random::Stream;
use diorama_formula::{Interpreter, chosen_var};
use diorama_ir::{Event, Expr, Formula, Model, Statement, ThingId, Value, VarId, VarRef};

use super::member::{Gait, Member};
use super::outlook::{Interests, Outlook, Own, View};

pub struct Rules<'a> {
    all: Vec<(&'a [Statement], Stream)>,
    /// Then the members take turns, since each sees what the one before has assigned.
    pub assign_vars: bool,
}

/// What a rule can change.
pub trait Desk {
    fn outlook(&self) -> &Outlook;
    fn assign(&mut self, _var: VarId, _value: Value) {}
}

impl Desk for &Outlook {
    fn outlook(&self) -> &Outlook {
        self
    }
}

/// With the assignments, for the flow to take over.
impl Desk for (&mut Outlook, &mut super::Assigned) {
    fn outlook(&self) -> &Outlook {
        self.0
    }

    fn assign(&mut self, var: VarId, value: Value) {
        self.0.vars.insert(var, value.clone());
        self.1.insert(var, value);
    }
}

/// One member's turn.
pub struct Turn<'t, D> {
    pub desk: &'t mut D,
    pub machine: &'t mut Interpreter,
    pub member: &'t Member,
    pub attributes: &'t mut [Value],
    pub gait: Gait,
}

impl<'a> Rules<'a> {
    pub fn new(
        model: &'a Model,
        crowd: ThingId,
        replication: u32,
        interests: &mut Interests,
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
            interests.add(&formula_of(statement).node, model);
            match statement {
                Statement::If {
                    then, otherwise, ..
                } => pending.extend(then.iter().chain(otherwise)),
                Statement::SetVar(var, _) => {
                    interests.add(&Expr::Var(var.clone()), model);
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

    /// Each mention of a distribution draws anew, for each member and step.
    pub fn run(&self, mut turn: Turn<impl Desk>, step: u64) -> Result<(), Box<Diagnostic>> {
        let index = turn.member.index.into();
        self.all.iter().try_for_each(|(body, stream)| {
            turn.perform(body, &mut stream.branch(index).branch(step))
        })
    }
}

fn formula_of(statement: &Statement) -> &Formula {
    let (Statement::Let(_, formula)
    | Statement::SetVar(_, formula)
    | Statement::SetAttribute(_, formula)
    | Statement::If {
        condition: formula, ..
    }) = statement;
    formula
}

impl<D: Desk> Turn<'_, D> {
    fn perform(
        &mut self,
        statements: &[Statement],
        stream: &mut Stream,
    ) -> Result<(), Box<Diagnostic>> {
        for statement in statements {
            let formula = formula_of(statement);
            let value = self.eval(formula, stream)?;
            match statement {
                Statement::Let(local, _) => self.machine.bind(*local, value),
                Statement::SetAttribute(place, _) => self.attributes[place.index()] = value,
                Statement::If {
                    then, otherwise, ..
                } => {
                    self.perform(if value.is_true() { then } else { otherwise }, stream)?;
                }
                Statement::SetVar(VarRef::One(var), _) => self.desk.assign(*var, value),
                Statement::SetVar(VarRef::Chosen { among, position }, _) => {
                    let position = self.eval(
                        &Formula {
                            node: position.clone(),
                            span: formula.span,
                        },
                        stream,
                    )?;
                    self.desk
                        .assign(chosen_var(among, &position, formula.span)?, value);
                }
            }
        }
        Ok(())
    }

    fn eval(&mut self, formula: &Formula, stream: &mut Stream) -> Result<Value, Box<Diagnostic>> {
        let own = Own {
            member: self.member,
            attributes: self.attributes,
            gait: self.gait,
        };
        View {
            outlook: self.desk.outlook(),
            own: Some(own),
        }
        .eval(formula, self.machine, stream)
    }
}
