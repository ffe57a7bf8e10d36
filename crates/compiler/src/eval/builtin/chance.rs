//! The distributions: checks their parameters, and builds the formulas that draw.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, Distribution, Expr, Function};

use super::Call;
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::eval::value::{Form, Reads, Value};

impl Evaluator<'_> {
    /// A draw from a distribution whose parameters are numbers.
    pub(super) fn draw(
        &mut self,
        distribution: Distribution,
        call: Call,
    ) -> Result<Value, ErrorReported> {
        let given = call.in_order();
        // The parameters that have the dimension of the draw come first, and plain numbers after
        // them.
        let like_the_draw = match distribution {
            Distribution::UniformInt | Distribution::Chance => 0,
            Distribution::Erlang | Distribution::Weibull => 1,
            _ => given.len(),
        };
        let inner_types: Vec<_> = given
            .iter()
            .take(like_the_draw)
            .map(|given| (&given.value.ty, given.span))
            .collect();
        let ty = self.scalar(&inner_types, call);
        self.try_each(
            given
                .iter()
                .zip(call.builtin.parameters())
                .skip(like_the_draw),
            |this, (given, name)| {
                this.require(&call.part(name), &Type::NUMBER, &given.value.ty, given.span)
            },
        )?;
        let ty = match distribution {
            Distribution::Chance => Type::Bool,
            Distribution::UniformInt => Type::NUMBER,
            _ => ty?,
        };
        if let Some(blank) = given.iter().find(|given| given.value.is_blank()) {
            return Ok(blank.value.clone().typed(ty));
        }
        let is_whole = |index| {
            distribution == Distribution::UniformInt
                || (distribution, index) == (Distribution::Erlang, 1)
        };
        let values = given
            .iter()
            .enumerate()
            .map(|(index, given)| match given.value.as_number() {
                Some(number) if is_whole(index) => Value::number(ir::snapped(number)),
                _ => given.value.clone(),
            });
        let values: Vec<_> = values.collect();
        self.check_parameters(distribution, values.iter().map(Value::as_known), call.span)?;
        self.staged_draw(distribution, &values, ty, call.span)
    }

    /// Refuses parameters that the distribution cannot have, if all are known before the run.
    fn check_parameters<'v>(
        &mut self,
        distribution: Distribution,
        parameters: impl Iterator<Item = Option<&'v ir::Value>>,
        span: Span,
    ) -> Result<(), ErrorReported> {
        let Some(known) = parameters.collect::<Option<Vec<_>>>() else {
            return Ok(());
        };
        let Some(numbers) = known
            .iter()
            .map(|value| value.number())
            .collect::<Option<Vec<_>>>()
        else {
            return Err(self.report_missing("a distribution", span));
        };
        match distribution.objection(&numbers) {
            Some(objection) => self.or_report(Err(objection.to_owned()), span),
            None => Ok(()),
        }
    }

    fn staged_draw(
        &mut self,
        distribution: Distribution,
        parameters: &[Value],
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        self.staged_node(ty, parameters, Reads::CHANCE, span, |parameters| {
            Expr::Draw {
                distribution,
                parameters,
                span,
            }
        })
    }

    /// `choice(values, weights)`.
    pub(super) fn choice(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [given] = call.required()?;
        let (values, ty) = self.as_list(&given.value, "`choice`", given.span)?;
        let count = values.members().map(|members| members.len());
        if count == Some(0) {
            return Err(self.report(
                Diagnostic::error(Code::Value, "`choice` needs at least one value")
                    .label(given.span, ""),
            ));
        }
        let weights = call.optional("weights").map(|weights| {
            let (list, weight) =
                self.as_list(&weights.value, &call.part("weights"), weights.span)?;
            self.require("a weight", &Type::Quantity(None), &weight, weights.span)?;
            if let (Some(count), Some(own)) = (count, list.members().map(|members| members.len()))
                && count != own
            {
                let message =
                    format!("`choice` needs a weight for each value, but has {own} for {count}");
                return Err(
                    self.report(Diagnostic::error(Code::Value, message).label(weights.span, ""))
                );
            }
            Ok(list)
        });
        let parameters = [values].into_iter().chain(weights.transpose()?).collect();
        let mut parameters = self.without_blank_options(parameters, call.span)?;
        if let (Some(weights), Some(given)) = (parameters.get(1), call.optional("weights"))
            && let Some(ir::Value::List(known)) = weights.as_known()
        {
            let filled = known.iter().filter(|weight| !weight.is_blank());
            self.check_parameters(Distribution::Choice, filled.map(Some), given.span)?;
        }
        let values = parameters[0].clone();
        // What is no single value, such as an instance, is picked by its index.
        if let (Form::List(members), Type::Instance | Type::Record(_)) = (&values.form, &ty) {
            let indices = (0..members.len())
                .map(|index| ir::Value::Number(index as f64))
                .collect();
            parameters[0] = Value::known(Type::list(Type::NUMBER), ir::Value::List(indices));
            return Ok(Value::pick(
                values,
                self.staged_draw(Distribution::Choice, &parameters, Type::NUMBER, call.span)?,
            ));
        }
        self.staged_draw(Distribution::Choice, &parameters, ty, call.span)
    }

    /// The values of a `choice` and any weights, without the options in which either is blank. The
    /// run would pass over those too, but this way the draw has an exact mean.
    fn without_blank_options(
        &mut self,
        lists: Vec<Value>,
        span: Span,
    ) -> Result<Vec<Value>, ErrorReported> {
        let known_members = |list: &Value| match list.as_known() {
            Some(ir::Value::List(members)) if self.blanks.are_possible => Some(members.clone()),
            _ => None,
        };
        let Some(known) = lists.iter().map(known_members).collect::<Option<Vec<_>>>() else {
            return Ok(lists);
        };
        if !known
            .iter()
            .any(|members| members.iter().any(ir::Value::is_blank))
        {
            return Ok(lists);
        }
        self.spend(known[0].len(), span)?;
        let is_filled = |index: &usize| known.iter().all(|members| !members[*index].is_blank());
        let indices: Vec<usize> = (0..known[0].len()).filter(is_filled).collect();
        if indices.is_empty() {
            for list in &lists {
                self.refuse_blank(list, "`choice`", span)?;
            }
        }
        let kept = lists.iter().zip(&known).map(|(list, members)| {
            let members = indices
                .iter()
                .map(|&index| members[index].clone())
                .collect();
            Value {
                form: Form::Known(ir::Value::List(members)),
                ..list.clone()
            }
        });
        Ok(kept.collect())
    }

    /// `draws(n, distribution)`, as a loop in the formula.
    pub(super) fn several_draws(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [count, draw] = call.required()?;
        let span = call.span;
        self.require(&call.part("n"), &Type::NUMBER, &count.value.ty, count.span)?;
        if count.value.as_known().is_some() {
            let known = self.require_whole(&count.value, &call.part("n"), count.span)?;
            self.check_length(known as f64, count.span)?;
            if known < 0 {
                let message = "`draws` needs a count that is not negative";
                return self.or_report(Err(message.to_owned()), count.span);
            }
        }
        let turns = self.apply(
            Function::Range { inclusive: false },
            &[&Value::number(0.0), &count.value],
            Type::Any,
            span,
        )?;
        let (local, _) = self.new_local(Type::NUMBER, Reads::NOTHING);
        let build = |[over, body]: [_; 2]| Expr::Each {
            local,
            over,
            filter: None,
            body,
            span,
        };
        self.staged_node_of(
            Type::list(draw.value.ty.clone()),
            [&turns, &draw.value],
            Reads::NOTHING,
            span,
            build,
        )
    }
}
