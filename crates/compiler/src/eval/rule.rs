//! Rules and `expect`s.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, Function, ListFunction, Property};
use diorama_syntax::tree::{Branches, Expr, ExprKind, Statement, StatementKind};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::frame::{Frame, Slot};
use super::types::Type;
use super::value::{Event, Form, Reads, Value};
use crate::catalog::Timing;

/// A rule's statements so far.
struct Body<'e> {
    statements: Vec<ir::Statement>,
    /// An event of the rule at which there is no load.
    without_load: Option<&'e Event>,
}

fn crowd_of(event: &Event) -> Option<ir::ThingId> {
    if let ir::Event::Step(crowd) = event.event {
        Some(crowd)
    } else {
        None
    }
}

impl<'a> Evaluator<'a> {
    pub fn formula(&mut self, value: &Value, span: Span) -> Result<ir::Formula, ErrorReported> {
        Ok(ir::Formula {
            node: self.stage(value, span)?.node.clone(),
            span,
        })
    }

    /// An event, or each in a list.
    pub fn events(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<Vec<Rc<Event>>, ErrorReported> {
        match (&value.form, value.members()) {
            (Form::Event(event), _) => Ok(vec![event.clone()]),
            (_, Some(members)) if matches!(value.ty, Type::List(_)) => {
                self.spend(members.len(), span)?;
                let lists = members
                    .iter()
                    .map(|member| self.events(&member, subject, span));
                Ok(lists.collect::<Result<Vec<_>, _>>()?.concat())
            }
            _ if value.ty.contains(&|part| *part == Type::Event) => {
                let message = "which event this is must be known before the run";
                Err(self.report(Diagnostic::error(Code::Formula, message).label(span, "")))
            }
            _ => {
                let help = match value.ty {
                    Type::Bool => "for the moment that a condition turns true, write `when(…)`",
                    Type::TIME => "write `at(…)` for one moment, or `every(…)`",
                    _ => {
                        "events are such as `out.enter`, `press.finish`, `at(2 h)` and `every(10 min)`"
                    }
                };
                let diagnostic =
                    super::mismatch::mismatch(subject, "an event", &value.ty, span).help(help);
                Err(self.report_about(&value.ty, diagnostic))
            }
        }
    }

    /// For a field, which hears only the flow and the clock.
    pub(super) fn events_of_flow(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<(), ErrorReported> {
        if self
            .events(value, subject, span)?
            .iter()
            .all(|event| crowd_of(event).is_none())
        {
            return Ok(());
        }
        let diagnostic =
            Diagnostic::error(Code::Value, "only a rule can hear the `step` of a crowd")
                .label(span, "");
        Err(self
            .report(diagnostic.help("let the rule count in a `var`, and use `when(…)` on that")))
    }

    /// A rule for each of its events.
    pub fn rules(
        &mut self,
        event: &'a Expr,
        statements: &'a [Statement],
        frame: &Rc<Frame>,
    ) -> Result<Vec<ir::Rule>, ErrorReported> {
        self.afresh(frame.namespace, |this| {
            let events = this
                .eval(event, frame)
                .and_then(|value| this.events(&value, "`on`", event.span));
            let without_load = events
                .iter()
                .flatten()
                .find(|event| !event.has_load)
                .map(|event| &**event);
            // It may be that the event was meant to give `self` a meaning.
            this.context.is_shared = events.is_err();
            let is_of_crowds = events.as_ref().is_ok_and(|all| {
                !all.is_empty() && all.iter().all(|each| crowd_of(each).is_some())
            });
            let body = if is_of_crowds {
                Vec::new()
            } else {
                this.block(statements, without_load, frame)?
            };
            let events = events.clone()?;
            this.spend(events.len() * statements.len(), event.span)?;
            this.each(&events, |this, each| {
                this.context.owner = crowd_of(each).map(|crowd| this.thing_entity(crowd));
                let body = if crowd_of(each).is_some() {
                    this.block(statements, Some(each), frame)?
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

    fn block(
        &mut self,
        statements: &'a [Statement],
        without_load: Option<&Event>,
        frame: &Rc<Frame>,
    ) -> Result<Vec<ir::Statement>, ErrorReported> {
        let mut body = Body {
            statements: Vec::new(),
            without_load,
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

    fn in_rule(
        &mut self,
        value: &Value,
        span: Span,
        body: &Body,
    ) -> Result<ir::Formula, ErrorReported> {
        let timing = if self.crowd_at_hand().is_some() {
            Timing::EachStep
        } else {
            Timing::EachEvent
        };
        self.require_timing(value, timing, "a rule", span)?;
        if let Some(event) = body.without_load {
            self.require_no_load(value, event, span)?;
        }
        self.formula(value, span)
    }

    pub fn require_no_load(
        &mut self,
        value: &Value,
        event: &Event,
        span: Span,
    ) -> Result<(), ErrorReported> {
        if !self.stage(value, span)?.reads.any_of(Reads::LOAD) {
            return Ok(());
        }
        let diagnostic = Diagnostic::error(
            Code::Formula,
            format!("there is no load at the event `{}`", event.name),
        )
        .label(span, "this reads the load")
        .help("use an event that a load causes, such as `enter`, `leave` or `finish`");
        Err(self.report(diagnostic))
    }

    /// What a rule's `let` stands for: the value as it is now, whatever is drawn or assigned later.
    fn named(&mut self, value: Value, span: Span, body: &mut Body) -> Result<Value, ErrorReported> {
        match &value.form {
            _ if super::reading::is_own_thing(&value) => Ok(value),
            Form::Pick(pick)
                if matches!(value.ty, Type::Element(_) | Type::Instance)
                    && pick.list.members().is_some() =>
            {
                Ok(Value::pick(
                    pick.list.clone(),
                    self.named(pick.place.clone(), span, body)?,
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

    fn branches(
        &mut self,
        branches: &'a Branches<Vec<Statement>>,
        frame: &Rc<Frame>,
        body: &mut Body,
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
                    let then = self.block(statements, body.without_load, frame);
                    self.context.guards.pop();
                    self.assume(&holds, false);
                    open.push(condition.and_then(|condition| Ok((condition, then?))));
                }
            }
        }
        let otherwise = self.block(last, body.without_load, frame);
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
        let nested = open
            .into_iter()
            .rev()
            .try_fold(otherwise?, |otherwise, case| {
                case.map(|(condition, then)| {
                    vec![ir::Statement::If {
                        condition,
                        then,
                        otherwise,
                    }]
                })
            });
        body.statements.extend(nested?);
        Ok(())
    }

    fn check_assignment(
        &mut self,
        (old, target): (&Value, Span),
        (new, span): (&Value, Span),
    ) -> Result<(), ErrorReported> {
        let subject = format!("`{}`", self.sources.snippet(target));
        self.require(&subject, &old.ty, &new.ty, span)?;
        self.require_storable(new, &subject, span)
    }

    /// A part of a list or record is set by setting the whole to a changed copy.
    fn assign(
        &mut self,
        target: &'a Expr,
        old: &Value,
        (new, span): (Value, Span),
        frame: &Rc<Frame>,
        body: &mut Body,
    ) -> Result<(), ErrorReported> {
        let place = match old.form {
            Form::Formula(_) | Form::Pick(_) => Some(self.in_rule(old, target.span, body)?.node),
            _ => None,
        };
        if let (Some(place), Type::Quantity(None)) = (&place, &old.ty) {
            self.learn_at(place, &new.ty);
        }
        let statement = match (place.as_deref(), &target.kind) {
            (Some(ir::Expr::Var(var)), _) => {
                ir::Statement::SetVar(var.clone(), self.in_rule(&new, span, body)?)
            }
            (Some(&ir::Expr::Own(ir::Reading::Attribute(place))), _) => {
                self.learn_of_member(place, &new.ty);
                ir::Statement::SetAttribute(ir::AttributeId(place), self.in_rule(&new, span, body)?)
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
                let values = self.each(fields.iter(), |this, (field, ty)| {
                    match **field == name.text {
                        true => Ok(new.clone()),
                        false => this.staged_field(&record, field, ty.clone(), span),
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

    pub fn expect(
        &mut self,
        expr: &'a Expr,
        frame: &Rc<Frame>,
    ) -> Result<ir::Expect, ErrorReported> {
        let (condition, sides) = self.afresh(frame.namespace, |this| {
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
        let sides = self.each(sides, |this, (value, span)| {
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
