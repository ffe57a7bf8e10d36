//! List comprehensions. One is unrolled where its sequence is known, and otherwise becomes a loop
//! in the formula.

use std::rc::Rc;

use diorama_base::source::Span;
use diorama_ir::{self as ir, Function, ListFunction};
use diorama_syntax::tree::{Clause, Expr, Name};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::frame::{Frame, Slot};
use super::types::Type;
use super::value::{Members, Reads, Value};

/// The length past which a comprehension that gives formulas stays a loop in the formula, and is
/// not unrolled.
const MAX_UNROLLED: usize = 2_000;

/// What the turns of a comprehension give.
enum Yielded {
    /// One member.
    One(Value),
    /// A list whose length only the run can tell.
    Many(Value),
}

impl<'a> Evaluator<'a> {
    /// Evaluates `[value for … if …]`.
    pub(super) fn comprehension(
        &mut self,
        value: &'a Expr,
        clauses: &'a [Clause],
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let mut pieces = Vec::new();
        self.gather(value, clauses, frame, &mut pieces)?;
        if pieces.iter().all(|piece| matches!(piece, Yielded::One(_))) {
            let members = pieces
                .into_iter()
                .map(|(Yielded::One(member) | Yielded::Many(member))| member)
                .collect();
            return self.list(members, |_| value.span, span);
        }
        let lists = self.try_each(pieces, |this, piece| match piece {
            Yielded::One(member) => this.list(vec![member], |_| value.span, span),
            Yielded::Many(list) => Ok(list),
        })?;
        if let [only] = &lists[..] {
            return Ok(only.clone());
        }
        let lists = self.list(lists, |_| value.span, span)?;
        let ty = self.member_type(&lists, span)?;
        self.apply(Function::List(ListFunction::Flatten), &[&lists], ty, span)
    }

    /// Runs the clauses of a comprehension, and appends what each turn gives to `pieces`.
    fn gather(
        &mut self,
        value: &'a Expr,
        clauses: &'a [Clause],
        frame: &Rc<Frame>,
        pieces: &mut Vec<Yielded>,
    ) -> Result<(), ErrorReported> {
        match clauses.split_first() {
            None => {
                pieces.push(Yielded::One(self.eval(value, frame)?));
                self.check_length(pieces.len() as f64, value.span)?;
            }
            Some((Clause::If(condition), rest)) => {
                let holds = self.condition(condition, frame)?;
                match holds.as_bool() {
                    Some(true) => self.gather(value, rest, frame, pieces)?,
                    Some(false) => {}
                    None => {
                        self.assume(&holds, true);
                        let list = self.comprehension(value, rest, value.span, frame);
                        self.context.guards.pop();
                        let list = list?;
                        let none = Value::known(Type::Any, ir::Value::List([].into()));
                        pieces.push(Yielded::Many(self.branch(
                            [&holds, &list, &none],
                            list.ty.clone(),
                            value.span,
                        )?));
                    }
                }
            }
            Some((Clause::For { variable, sequence }, rest)) => {
                let over = self.eval(sequence, frame)?;
                let member_type = self.member_type(&over, sequence.span)?;
                let turn = |this: &mut Self, member: Value, pieces: &mut Vec<Yielded>| {
                    let inner = this.enter(variable.span, frame, vec![Slot::Value(member)]);
                    this.gather(value, rest, &inner, pieces)
                };
                match over.members() {
                    Some(members) if !self.should_stay_a_loop(&over, &members, turn)? => {
                        let clause = (variable, sequence.span);
                        let candidates = self.candidates(clause, &members, rest, frame)?;
                        let turns = candidates.as_ref().map_or(members.len(), Vec::len);
                        let mut outcome = Ok(());
                        self.repeat(turns, sequence.span, |this, number| {
                            let index = candidates.as_ref().map_or(number, |some| some[number]);
                            outcome = outcome.and_then(|()| turn(this, members.get(index), pieces));
                            outcome
                        })?;
                    }
                    _ => {
                        let list =
                            self.staged_loop(variable, &over, member_type, value, rest, frame)?;
                        pieces.push(Yielded::Many(list));
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether a loop is long, and its first turn shows that it gives formulas.
    fn should_stay_a_loop(
        &mut self,
        over: &Value,
        members: &Members,
        turn: impl Fn(&mut Self, Value, &mut Vec<Yielded>) -> Result<(), ErrorReported>,
    ) -> Result<bool, ErrorReported> {
        let has_elements = over.ty.contains(&|part| matches!(part, Type::Element(_)));
        let is_data = matches!(over.ty, Type::List(_)) && !has_elements;
        if members.len() <= MAX_UNROLLED || over.as_known().is_none() || !is_data {
            return Ok(false);
        }
        let mut trial = Vec::new();
        turn(self, members.get(0), &mut trial)?;
        Ok(trial
            .iter()
            .any(|(Yielded::One(value) | Yielded::Many(value))| value.as_staged().is_some()))
    }

    /// A `for` clause as a loop in the formula.
    fn staged_loop(
        &mut self,
        variable: &Name,
        over: &Value,
        member_type: Type,
        value: &'a Expr,
        clauses: &'a [Clause],
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let span = variable.span.to(value.span);
        let reads = self.stage(over, span)?.reads;
        let (local, member) = self.new_local(member_type, reads);
        let inner = self.enter(variable.span, frame, vec![Slot::Value(member)]);
        // A comparison in here is no side of an `expect`: it makes sense only inside the loop.
        let sides = self.context.sides.take();
        let parts = match clauses {
            [] => self.eval(value, &inner).map(|body| vec![body]),
            [Clause::If(filter)] => self.eval_filtered(value, filter, &inner),
            _ => self
                .comprehension(value, clauses, span, &inner)
                .map(|body| vec![body]),
        };
        self.context.sides = sides;
        let parts = parts?;
        let ty = self.bounded(Type::list(parts[0].ty.clone()), span)?;
        let list = self.staged_node(
            ty,
            std::iter::once(over).chain(&parts),
            Reads::NOTHING,
            span,
            |nodes| ir::Expr::Each {
                local,
                over: nodes[0].clone(),
                body: nodes[1].clone(),
                filter: nodes.get(2).cloned(),
                span,
            },
        )?;
        match clauses {
            [] | [Clause::If(_)] => Ok(list),
            _ => self.apply(
                Function::List(ListFunction::Flatten),
                &[&list],
                parts[0].ty.clone(),
                span,
            ),
        }
    }

    /// The body and the filter of a staged loop, in that order.
    fn eval_filtered(
        &mut self,
        value: &'a Expr,
        filter: &'a Expr,
        frame: &Rc<Frame>,
    ) -> Result<Vec<Value>, ErrorReported> {
        let filter = self.condition(filter, frame)?;
        Ok(vec![self.eval(value, frame)?, filter])
    }
}
