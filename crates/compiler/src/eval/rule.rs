//! Rules and `expect`s.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, Function, ListFunction, Property};
use diorama_syntax::tree::{Branches, Expr, ExprKind, Statement, StatementKind};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::event::crowd_of;
use super::frame::{Frame, Slot};
use super::types::Type;
use super::value::{EventValue, Form, Value};
use crate::catalog::Timing;

/// A rule's statements so far.
struct RuleBody<'e> {
    statements: Vec<ir::Statement>,
    events: &'e [Rc<EventValue>],
}

impl<'a> Evaluator<'a> {
    /// Any value as a formula of the IR.
    pub fn formula(&mut self, value: &Value, span: Span) -> Result<ir::Formula, ErrorReported> {
        let node = match value.as_number() {
            Some(number) => self.constants.node(number),
            None => self.stage(value, span)?.node.clone(),
        };
        Ok(ir::Formula { node, span })
    }

    /// Lowers `on event { … }` to one rule for each of its events.
    pub fn rules(
        &mut self,
        event: &'a Expr,
        statements: &'a [Statement],
        frame: &Rc<Frame>,
    ) -> Result<Vec<ir::Rule>, ErrorReported> {
        self.in_namespace(frame.namespace, |this| {
            let events = this
                .eval(event, frame)
                .and_then(|value| this.events(&value, "`on`", event.span));
            // It may be that the event was meant to give `self` a meaning.
            this.context.is_shared = events.is_err();
            let is_of_crowds = events.as_ref().is_ok_and(|all| {
                !all.is_empty() && all.iter().all(|each| crowd_of(each).is_some())
            });
            let body = if is_of_crowds {
                Vec::new()
            } else {
                this.block(statements, events.as_deref().unwrap_or_default(), frame)?
            };
            let events = events.clone()?;
            this.spend(events.len() * statements.len(), event.span)?;
            this.try_each(&events, |this, each| {
                this.context.owner = crowd_of(each).map(|crowd| this.thing_entity(crowd));
                let body = if crowd_of(each).is_some() {
                    this.block(statements, std::slice::from_ref(each), frame)?
                } else {
                    body.clone()
                };
                Ok(ir::Rule {
                    event: each.event.clone(),
                    name: each.name.clone(),
                    span: event.span,
                    body,
                })
            })
        })
    }

    /// Lowers statements. It goes on after one that fails.
    fn block(
        &mut self,
        statements: &'a [Statement],
        events: &[Rc<EventValue>],
        frame: &Rc<Frame>,
    ) -> Result<Vec<ir::Statement>, ErrorReported> {
        let mut body = RuleBody {
            statements: Vec::new(),
            events,
        };
        let mut frame = frame.clone();
        let mut outcome = Ok(());
        for statement in statements {
            let done = match &statement.kind {
                StatementKind::Let(binding) => {
                    let value = self.eval(&binding.value, &frame);
                    let named =
                        value.and_then(|value| self.named(value, binding.value.span, &mut body));
                    let done = named.as_ref().map(|_| ()).map_err(|_| ErrorReported);
                    frame = self.enter(
                        binding.name.span,
                        &frame,
                        vec![named.map_or(Slot::Empty, Slot::Value)],
                    );
                    done
                }
                StatementKind::Assign { target, value } => self
                    .eval_each([target, value], &frame)
                    .and_then(|[old, new]| {
                        self.check_assignment((&old, target.span), (&new, value.span))?;
                        self.assign(target, &old, (new, value.span), &frame, &mut body)
                    }),
                StatementKind::If(branches) => self.branches(branches, &frame, &mut body),
                StatementKind::Error => Err(ErrorReported),
            };
            outcome = outcome.and(done);
        }
        outcome.map(|()| body.statements)
    }

    /// Checks that a rule may read a value, and gives its formula.
    fn in_rule(
        &mut self,
        value: &Value,
        span: Span,
        body: &RuleBody,
    ) -> Result<ir::Formula, ErrorReported> {
        let timing = if self.crowd_at_hand().is_some() {
            Timing::EachStep
        } else {
            Timing::EachEvent
        };
        self.require_timing(value, timing, "a rule", span)?;
        self.require_at_events(value, body.events, span)?;
        self.formula(value, span)
    }

    /// What a rule's `let` stands for: the value as it is now, whatever is drawn or assigned later.
    fn named(
        &mut self,
        value: Value,
        span: Span,
        body: &mut RuleBody,
    ) -> Result<Value, ErrorReported> {
        match &value.form {
            _ if crate::scene::reading::is_own_thing(&value) => Ok(value),
            Form::Pick(pick)
                if matches!(value.ty, Type::Element(_) | Type::Instance)
                    && pick.list.members().is_some() =>
            {
                Ok(Value::pick(
                    pick.list.clone(),
                    self.named(pick.index.clone(), span, body)?,
                ))
            }
            Form::Formula(_)
            | Form::Pick(_)
            | Form::List(_)
            | Form::Record(_)
            | Form::Family(..)
                if value.as_known().is_none()
                    && !value.ty.contains(&|part| *part == Type::Instance) =>
            {
                let formula = self.in_rule(&value, span, body)?;
                let reads = self.stage(&value, span)?.reads;
                let (local, named) = self.new_local(value.ty.clone(), reads);
                body.statements.push(ir::Statement::Let(local, formula));
                Ok(named)
            }
            _ => Ok(value),
        }
    }

    /// Lowers an `if` statement to nested ones with two branches each.
    fn branches(
        &mut self,
        branches: &'a Branches<Vec<Statement>>,
        frame: &Rc<Frame>,
        body: &mut RuleBody,
    ) -> Result<(), ErrorReported> {
        let guards = self.context.guards.len();
        let mut open = Vec::new();
        let mut last = branches.otherwise.as_deref().unwrap_or_default();
        for (condition, statements) in &branches.cases {
            let Ok(holds) = self.condition(condition, frame) else {
                open.push(Err(ErrorReported));
                last = &[];
                break;
            };
            match holds.as_bool() {
                Some(false) => {}
                Some(true) => {
                    last = statements;
                    break;
                }
                None => {
                    let condition = self.in_rule(&holds, condition.span, body);
                    self.assume(&holds, true);
                    let then = self.block(statements, body.events, frame);
                    self.context.guards.pop();
                    self.assume(&holds, false);
                    open.push(condition.and_then(|condition| Ok((condition, then?))));
                }
            }
        }
        let otherwise = self.block(last, body.events, frame);
        self.context.guards.truncate(guards);
        if let Some((condition, _)) = branches
            .cases
            .get(super::limits::MAX_FORMULA_DEPTH as usize)
        {
            let diagnostic = Diagnostic::error(
                Code::Limit,
                "this `if` has more than the limit of 512 branches",
            );
            return Err(self.report(
                diagnostic
                    .label(condition.span, "")
                    .help("choose from a table with `lookup`"),
            ));
        }
        let mut nested = otherwise?;
        for case in open.into_iter().rev() {
            let (condition, then) = case?;
            nested = vec![ir::Statement::If {
                condition,
                then,
                otherwise: nested,
            }];
        }
        body.statements.extend(nested);
        Ok(())
    }

    /// Checks that a new value fits what it is assigned to.
    fn check_assignment(
        &mut self,
        (old, target): (&Value, Span),
        (new, span): (&Value, Span),
    ) -> Result<(), ErrorReported> {
        let subject = format!("`{}`", self.sources.snippet(target));
        self.require(&subject, &old.ty, &new.ty, span)?;
        self.require_storable(new, &subject, span)
    }

    /// Lowers an assignment. A part of a list or record is set by setting the whole to a changed
    /// copy.
    fn assign(
        &mut self,
        target: &'a Expr,
        old: &Value,
        (new, span): (Value, Span),
        frame: &Rc<Frame>,
        body: &mut RuleBody,
    ) -> Result<(), ErrorReported> {
        let storage = match old.form {
            Form::Formula(_) | Form::Pick(_) => Some(self.in_rule(old, target.span, body)?.node),
            _ => None,
        };
        if let Some(storage) = &storage
            && old.ty == Type::Quantity(None)
        {
            self.infer_from_assignment(storage, &new.ty);
        }
        let statement = match (storage.as_deref(), &target.kind) {
            (Some(ir::Expr::Var(var)), _) => {
                ir::Statement::SetVar(var.clone(), self.in_rule(&new, span, body)?)
            }
            (Some(&ir::Expr::Own(ir::Reading::Attribute(slot))), _) => {
                self.infer_member_attribute(slot, &new.ty);
                ir::Statement::SetAttribute(ir::AttributeId(slot), self.in_rule(&new, span, body)?)
            }
            (
                Some(ir::Expr::OfLoad {
                    load,
                    property: Property::Attribute(id),
                    ..
                }),
                _,
            ) if matches!(**load, ir::Expr::Load) => {
                self.attributes.assigned.insert(*id);
                ir::Statement::SetAttribute(*id, self.in_rule(&new, span, body)?)
            }
            (
                Some(ir::Expr::Call {
                    function: Function::List(ListFunction::Index),
                    ..
                }),
                ExprKind::Index { target, index },
            ) => {
                let [list, index] = self.eval_each([target, index], frame)?;
                let ty = list.ty.clone();
                let changed = self.apply(
                    Function::List(ListFunction::Replace),
                    &[&list, &index, &new],
                    ty,
                    span,
                )?;
                return self.assign(target, &list, (changed, span), frame, body);
            }
            (
                Some(ir::Expr::Field { .. }),
                ExprKind::Member {
                    target: whole,
                    name,
                },
            ) if let record = self.eval(whole, frame)?
                && let Type::Record(fields) = &record.ty =>
            {
                let values = self.try_each(fields.iter(), |this, (field, ty)| {
                    if **field == name.text {
                        Ok(new.clone())
                    } else {
                        this.staged_field(&record, field, ty.clone(), span)
                    }
                })?;
                let changed = Value::new(record.ty.clone(), Form::Record(values.into()));
                return self.assign(whole, &record, (changed, span), frame, body);
            }
            _ => {
                let message = format!("`{}` cannot be changed", self.sources.snippet(target.span));
                let help = match self.crowd_at_hand() {
                    Some(_) => {
                        "this rule assigns to a `var`, or to an attribute of `self` from the crowd's `with`"
                    }
                    None => "a rule assigns to a `var`, or to an attribute from the load's `with`",
                };
                return Err(self.report(
                    Diagnostic::error(Code::Assign, message)
                        .label(target.span, "")
                        .help(help),
                ));
            }
        };
        body.statements.push(statement);
        Ok(())
    }

    /// Lowers an `expect`, with the sides of its comparisons for the message when it fails.
    pub fn expect(
        &mut self,
        expr: &'a Expr,
        frame: &Rc<Frame>,
    ) -> Result<ir::Expect, ErrorReported> {
        let (condition, sides) = self.in_namespace(frame.namespace, |this| {
            this.context.sides = Some(Vec::new());
            (
                this.eval(expr, frame),
                this.context.sides.take().unwrap_or_default(),
            )
        });
        let condition = condition?;
        if !condition.ty.fits(&Type::Bool) {
            let diagnostic =
                super::mismatch::mismatch("`expect`", "a condition", &condition.ty, expr.span);
            return Err(self.report_about(
                &condition.ty,
                diagnostic.help("compare it with something, as in `x > 0`"),
            ));
        }
        self.require_after_run(&condition, "`expect`", expr.span)?;
        let sides = self.try_each(sides, |this, (value, span)| {
            let text = this.one_line(span);
            let notation = value.notation();
            Ok(ir::Side {
                text,
                formula: this.formula(&value, span)?,
                notation,
            })
        })?;
        Ok(ir::Expect {
            text: self.one_line(expr.span),
            line: self.sources.line_number(expr.span),
            condition: self.formula(&condition, expr.span)?,
            sides,
        })
    }

    /// The text at a span, with its lines joined.
    pub fn one_line(&self, span: Span) -> String {
        self.sources
            .snippet(span)
            .lines()
            .map(str::trim)
            .collect::<Vec<_>>()
            .join(" ")
    }
}
