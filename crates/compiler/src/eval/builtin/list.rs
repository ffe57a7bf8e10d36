//! Functions of lists and texts.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, Function, ListFunction};

use super::Call;
use crate::catalog::Builtin;
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::eval::value::{Form, Reads, Value};

impl Evaluator<'_> {
    /// Applies a list function. The result prints in the unit of the first argument that has one.
    fn apply_to_list(
        &mut self,
        function: ListFunction,
        arguments: &[&Value],
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let unit = arguments.iter().find_map(|value| value.unit.clone());
        Ok(Value {
            unit,
            ..self.apply(Function::List(function), arguments, ty, span)?
        })
    }

    pub(super) fn len(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [list] = call.required()?;
        if let Some(members) = list
            .value
            .members()
            .filter(|_| matches!(list.value.ty, Type::List(_)))
        {
            return Ok(Value::number(members.len() as f64));
        }
        let value = &list.value;
        if !(matches!(value.ty, Type::List(_) | Type::Text)
            || value.ty.fits(&Type::Range(Type::NUMBER.dimension())))
        {
            return Err(self.mismatch("`len`", "a list or a text", &value.ty, list.span));
        }
        self.apply(
            Function::List(ListFunction::Len),
            &[value],
            Type::NUMBER,
            call.span,
        )
    }

    /// The one argument, as a list of numbers or of vectors, with the type of those.
    fn summands(&mut self, call: Call) -> Result<(Value, Type), ErrorReported> {
        let [given] = call.required()?;
        let (list, member) = self.as_list(&given.value, call.subject(), given.span)?;
        match member {
            Type::Any => Ok((list, Type::Quantity(None))),
            Type::Quantity(_) | Type::Vector(_) => Ok((list, member)),
            _ => Err(self.mismatch(
                call.subject(),
                "a list of numbers or vectors",
                &list.ty,
                given.span,
            )),
        }
    }

    pub(super) fn sum(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let (list, ty) = self.summands(call)?;
        let zero = if matches!(ty, Type::Vector(_)) {
            ir::Value::Vector([0.0; 3].into())
        } else {
            ir::Value::Number(0.0)
        };
        self.apply_to_list(
            ListFunction::Sum,
            &[&list, &Value::known(ty.clone(), zero)],
            ty,
            call.span,
        )
    }

    /// `mean`: of a list, or the exact mean of a distribution.
    pub(super) fn mean(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [given] = call.required()?;
        if !matches!(given.value.ty, Type::Quantity(_) | Type::Bool) {
            let (list, ty) = self.summands(call)?;
            return self.apply_to_list(ListFunction::Mean, &[&list], ty, call.span);
        }
        let staged = self.stage(&given.value, given.span)?;
        self.spend(staged.size as usize, call.span)?;
        let Some(mean) = staged.node.mean() else {
            let others = staged.reads.without(Reads::CHANCE);
            let diagnostic = if others == Reads::NOTHING {
                let message = "the mean of this formula cannot be told exactly";
                let help = "`mean` knows distributions and their sums and products; estimate with `mean(draws(1000, …))`";
                Diagnostic::error(Code::Value, message).help(help)
            } else {
                let clause = others.describe();
                let message = format!("`mean` needs a list or a distribution, but this {clause}");
                Diagnostic::error(Code::Type, message)
                    .help("a `tally` gives the mean of a value over the run")
            };
            return Err(self.report(diagnostic.label(given.span, "")));
        };
        let ty = if given.value.ty == Type::Bool {
            Type::NUMBER
        } else {
            given.value.ty.clone()
        };
        Ok(Value::known(ty, ir::Value::Number(mean)))
    }

    /// Refuses a type of members that cannot be sorted.
    pub(super) fn require_ordered(
        &mut self,
        member: &Type,
        call: Call,
        span: Span,
    ) -> Result<(), ErrorReported> {
        let is_unordered = |part: &Type| {
            matches!(
                part,
                Type::Vector(_)
                    | Type::Range(_)
                    | Type::Shape
                    | Type::Curve
                    | Type::Rule
                    | Type::Reach
                    | Type::Instance
                    | Type::Load
                    | Type::Event
                    | Type::Group
            )
        };
        // Inside a record they only go along.
        if is_unordered(member.innermost().0)
            || matches!(member, Type::LoadType | Type::Needs | Type::Fleets)
        {
            return Err(self.mismatch(
                call.subject(),
                "values that have an order",
                &Type::list(member.clone()),
                span,
            ));
        }
        Ok(())
    }

    /// `sort` and `unique`.
    pub(super) fn rearranged(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [given] = call.required()?;
        let (list, member) = self.as_list(&given.value, call.subject(), given.span)?;
        if let Some(by) = call.optional("by") {
            let (keys, key) = self.as_list(&by.value, &call.part("by"), by.span)?;
            self.require_ordered(&key, call, by.span)?;
            let function = Function::List(ListFunction::SortBy);
            let sorted = self.apply(function, &[&list, &keys], list.ty.clone(), call.span)?;
            return Ok(Value {
                unit: list.unit,
                ..sorted
            });
        }
        let function = if call.builtin == Builtin::Sort {
            ListFunction::Sort
        } else {
            ListFunction::Unique
        };
        if function == ListFunction::Sort {
            self.require_ordered(&member, call, given.span)?;
        }
        self.apply_to_list(function, &[&list], list.ty.clone(), call.span)
    }

    pub(super) fn concat(&mut self, call: Call) -> Result<Value, ErrorReported> {
        if call
            .given
            .first()
            .is_some_and(|first| first.value.ty == Type::Text)
        {
            self.try_each(call.given, |this, given| {
                this.require(
                    "`concat` of texts",
                    &Type::Text,
                    &given.value.ty,
                    given.span,
                )
            })?;
            let texts: Vec<_> = call.given.iter().map(|given| &given.value).collect();
            return self.apply_to_list(ListFunction::Concat, &texts, Type::Text, call.span);
        }
        let lists = self.try_each(call.given, |this, given| {
            Ok((
                this.as_list(&given.value, "`concat`", given.span)?.0,
                given.span,
            ))
        })?;
        self.joined(&lists, call)
    }

    pub(super) fn flatten(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [given] = call.required()?;
        let (lists, member) = self.as_list(&given.value, "`flatten`", given.span)?;
        match (&lists.form, &member) {
            (Form::List(members), _) => {
                let lists = self.try_each(members.iter(), |this, member| match member.ty {
                    Type::List(_) | Type::Range(_) => {
                        Ok((this.as_list(member, "`flatten`", given.span)?.0, given.span))
                    }
                    _ => Ok((
                        this.list(vec![member.clone()], |_| given.span, given.span)?,
                        given.span,
                    )),
                })?;
                self.joined(&lists, call)
            }
            (_, Type::List(_)) => {
                self.apply_to_list(ListFunction::Flatten, &[&lists], member, call.span)
            }
            (_, Type::Range(_)) => {
                Err(self.mismatch("`flatten`", "a list of lists", &lists.ty, given.span))
            }
            _ => Ok(lists),
        }
    }

    /// Several lists joined end to end.
    fn joined(&mut self, lists: &[(Value, Span)], call: Call) -> Result<Value, ErrorReported> {
        let is_data = lists.iter().all(|(list, _)| list.as_known().is_some());
        // Member by member, so that instances, events and families stay what they are.
        let parts: Option<Vec<_>> = lists.iter().map(|(list, _)| list.members()).collect();
        if let Some(parts) = parts
            && !is_data
        {
            let length =
                self.check_length(parts.iter().map(|part| part.len() as f64).sum(), call.span)?;
            self.spend(length, call.span)?;
            return self.list(
                parts.iter().flat_map(|part| part.iter()).collect(),
                |_| call.span,
                call.span,
            );
        }
        let types: Vec<_> = lists.iter().map(|(list, span)| (&list.ty, *span)).collect();
        let ty = self.shared_type(call, &types)?;
        let ty = if ty == Type::Any { Type::list(ty) } else { ty };
        self.apply_to_list(
            ListFunction::Concat,
            &lists.iter().map(|(list, _)| list).collect::<Vec<_>>(),
            ty,
            call.span,
        )
    }

    pub(super) fn linspace(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [from, to, count] = call.required()?;
        let ty = self.numeric(
            &[(&from.value.ty, from.span), (&to.value.ty, to.span)],
            call,
        )?;
        self.require(
            &call.part("count"),
            &Type::NUMBER,
            &count.value.ty,
            count.span,
        )?;
        self.apply_to_list(
            ListFunction::Linspace,
            &[&from.value, &to.value, &count.value],
            Type::list(ty),
            call.span,
        )
    }

    pub(super) fn text(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let texts = self.try_each(call.given, |this, given| {
            this.text_of(&given.value, given.span)
        })?;
        self.apply(
            Function::List(ListFunction::Concat),
            &texts.iter().collect::<Vec<_>>(),
            Type::Text,
            call.span,
        )
    }

    /// A value as `text(…)` shows it.
    pub(in crate::eval) fn text_of(
        &mut self,
        value: &Value,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        if let Some(name) = value.as_known().and_then(|known| self.name_of(known)) {
            return Ok(Value::text(name));
        }
        match (
            &value.form,
            value.as_number(),
            &value.unit,
            value.ty.innermost().0,
        ) {
            (&Form::Instance(namespace), ..) => Ok(Value::text(self.instance_name(namespace))),
            (.., &Type::Element(kinds)) if self.is_expanded && value.ty == Type::Element(kinds) => {
                self.by_element(value, kinds, span, |this, id| {
                    Some(Ok(Value::text(this.entity(id).name.as_str())))
                })
            }
            (_, Some(si), Some(unit), _) => Ok(Value::text(unit.show(si))),
            (
                ..,
                Type::Quantity(_)
                | Type::Vector(_)
                | Type::Range(_)
                | Type::Bool
                | Type::Text
                | Type::Any,
            ) => self.apply(
                Function::Show(value.ty.dimension().unwrap_or_default()),
                &[value],
                Type::Text,
                span,
            ),
            _ => {
                let wanted = "numbers, texts, truth values, or a name that is known before the run";
                Err(self.mismatch("`text`", wanted, &value.ty, span))
            }
        }
    }
}
