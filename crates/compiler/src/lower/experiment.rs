//! Lowers experiments. A variant sets its params as a caller would, by the text of expressions.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Unit;
use diorama_ir::{self as ir, Choice, Experiment, Setting};
use diorama_syntax::tree::{Expr, ExprKind};

use super::fields::Fields;
use super::overrides::{ResolvedOverrides, VariedParam};
use super::run;
use crate::catalog::Kind;
use crate::catalog::run::{CASES, MAXIMIZE, MINIMIZE, REPLICATIONS, SUBJECT_TO, VARY};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::expand::ExpandedItem;
use crate::eval::mismatch::mismatch;
use crate::eval::resolve::DeclarationId;
use crate::eval::types::Type;
use crate::eval::value::Value;

/// Lowers the experiments of the model's own file, with the lists that the caller varies.
pub fn lower_all<'a>(
    ev: &mut Evaluator<'a>,
    expanded_items: &[ExpandedItem<'a>],
    overrides: &ResolvedOverrides<'a>,
) -> Result<Vec<Experiment>, ErrorReported> {
    let main = ev.main_frame().namespace;
    let is_own =
        |id| ev.kind_of(id) == Some(Kind::Experiment) && ev.entity(id).frame.namespace == main;
    let ids: Vec<_> = expanded_items
        .iter()
        .filter_map(|expanded| expanded.entity().filter(|&id| is_own(id)))
        .collect();
    let run = ev.run();
    let has_replications =
        overrides.replications.is_some() || ev.written(run, REPLICATIONS).is_some();
    let experiments = ev.try_each(ids, |ev, id| lower(ev, id, has_replications));
    let added = ev.try_each(&overrides.vary, caller_axis);
    let mut experiments = experiments?;
    let added = added?;
    if experiments.is_empty() && (ev.inputs.is_variant || !added.is_empty()) {
        let bare = Experiment {
            name: String::new(),
            axes: Vec::new(),
            goal: None,
            subject_to: None,
            has_replications,
        };
        experiments.push((bare, None));
    }
    ev.try_each(experiments, |ev, (mut experiment, span)| {
        for axis in added.iter() {
            replace_axis(&mut experiment.axes, axis);
        }
        if experiment.variant_count() <= Experiment::MAX_VARIANTS {
            return Ok(experiment);
        }
        let message = "this experiment has more than the limit of 1 million variants";
        let mut diagnostic = Diagnostic::error(Code::Limit, message);
        if let Some(span) = span {
            diagnostic = diagnostic.label(span, "");
        }
        Err(ev.report(diagnostic))
    })
}

/// Puts an axis of the caller's in place of the one with the same params. If there is none it adds
/// it, and takes its params out of the others.
fn replace_axis(axes: &mut Vec<Vec<Choice>>, new: &[Choice]) {
    let is_its = |setting: &Setting| {
        new[0]
            .iter()
            .any(|own| own.param.name == setting.param.name)
    };
    match axes.iter_mut().find(|axis| axis[0].iter().all(is_its)) {
        Some(axis) => *axis = new.to_vec(),
        None => {
            for choice in axes.iter_mut().flatten() {
                choice.retain(|setting| !is_its(setting));
            }
            axes.push(new.to_vec());
        }
    }
}

/// Lowers one experiment, and gives the span of its name.
fn lower(
    ev: &mut Evaluator,
    id: EntityId,
    has_replications: bool,
) -> Result<(Experiment, Option<Span>), ErrorReported> {
    let varied = varied_axes(ev, id);
    let fields = &mut Fields::of(ev, id)?;
    let name = fields.name().to_owned();
    let span = fields.ev.entity(id).span;
    let mut axes: Vec<_> = cases(fields)?.into_iter().collect();
    axes.extend(varied?);
    let mut names: Vec<_> = axes
        .iter()
        .flat_map(|axis| &axis[0])
        .map(|setting| &setting.param.name)
        .collect();
    names.sort();
    if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(fields.refuse(
            VARY,
            format!("`{}` is both in `cases` and in `vary`", pair[0]),
            "remove it from one",
        ));
    }
    if names.is_empty() && !fields.ev.inputs.is_variant {
        let help = format!("add a field such as `vary: {}`", VARY.example);
        return Err(fields.refuse(
            VARY,
            format!("the experiment `{name}` varies nothing"),
            help,
        ));
    }
    let mut side = |field| {
        fields
            .given(field)
            .map(|value| fields.side(&value, fields.span(field)))
            .transpose()
    };
    let most = side(MAXIMIZE)?;
    let least = side(MINIMIZE)?;
    let subject_to = condition(fields)?;
    let is_maximized = fields.one_of(&[MAXIMIZE, MINIMIZE])? == Some(MAXIMIZE);
    let goal = most.or(least).map(|measure| ir::Goal {
        is_maximized,
        measure,
    });
    Ok((
        Experiment {
            name,
            axes,
            goal,
            subject_to,
            has_replications,
        },
        Some(span),
    ))
}

/// `subject_to`, evaluated as an `expect` is, so that the sides of its comparisons can be shown.
fn condition(fields: &mut Fields) -> Result<Option<ir::Expect>, ErrorReported> {
    let Some(written) = fields.ev.written(fields.id, SUBJECT_TO) else {
        return Ok(None);
    };
    let frame = fields.ev.entity(fields.id).frame.clone();
    fields.ev.expect(&written.value, &frame).map(Some)
}

fn param_named(ev: &mut Evaluator, name: &str, span: Span) -> Result<DeclarationId, ErrorReported> {
    match ev.resolution.param_named(ev.modules, name) {
        Ok(param) => Ok(param),
        Err(_) if ev.has_gaps => Err(ErrorReported),
        Err(unknown) => Err(ev.report(unknown.label(span, ""))),
    }
}

/// One axis for each list in `vary`.
fn varied_axes(ev: &mut Evaluator, id: EntityId) -> Result<Vec<Vec<Choice>>, ErrorReported> {
    let Some(vary) = ev.written(id, VARY) else {
        return Ok(Vec::new());
    };
    let record = ev.given(id, VARY).ok_or(ErrorReported)??;
    let Type::Record(lists) = &record.ty else {
        return Err(ErrorReported);
    };
    ev.try_each(lists.iter(), |ev, (name, _)| {
        let written = entry(&vary.value, name);
        let param = param_named(ev, name, written.map_or(vary.value.span, |(span, _)| span))?;
        let source = match written {
            Some((_, list)) => SourceText::of(ev, list),
            None => SourceText::of(ev, &vary.value).field(ev, name),
        };
        axis(
            ev,
            (name, param),
            &record.field(name).ok_or(ErrorReported)?,
            &source,
        )
    })
}

/// The axis for a list that the caller varies.
fn caller_axis<'a>(
    ev: &mut Evaluator<'a>,
    varied: &VariedParam<'a>,
) -> Result<Vec<Choice>, ErrorReported> {
    let (own, _) = ev.param_value(varied.param)?;
    let mut source = SourceText::of(ev, varied.list);
    if own.ty == Type::Text && !varied.text.contains('"') {
        let texts = varied
            .text
            .split(',')
            .map(|text| ir::Value::Text(text.trim().into()))
            .collect();
        return axis(
            ev,
            (varied.name, varied.param),
            &Value::known(Type::list(Type::Text), ir::Value::List(texts)),
            &source,
        );
    }
    if !varied.diagnostics.is_empty() {
        ev.diagnostics.extend(varied.diagnostics.clone());
        return Err(ErrorReported);
    }
    let frame = ev.main_frame();
    let mut list = ev.in_namespace(frame.namespace, |ev| ev.eval(varied.list, &frame))?;
    // One list or range stands for its members, unless it is itself a value for the param.
    if let Some(only) = list
        .members()
        .filter(|members| members.len() == 1)
        .map(|members| members.get(0))
        && matches!(only.ty, Type::List(_) | Type::Range(_))
        && !only.ty.fits(&own.ty)
    {
        list = only;
        source = source.member(ev, 0);
    }
    axis(ev, (varied.name, varied.param), &list, &source)
}

/// The axis with one choice for each member of a list.
fn axis(
    ev: &mut Evaluator,
    (name, param): (&str, DeclarationId),
    list: &Value,
    source: &SourceText,
) -> Result<Vec<Choice>, ErrorReported> {
    let Some(members) = list.members().filter(|members| members.len() > 0) else {
        let help = match list.ty {
            Type::Range(_) => "`linspace(from, to, count)` gives evenly spaced values",
            _ => "write one such as `[1, 2, 4]` or `0..=5`",
        };
        let diagnostic = match list.members() {
            Some(_) => {
                Diagnostic::error(Code::Value, format!("there is no value for `{name}` here"))
                    .label(source.span, "")
            }
            None => mismatch(
                &format!("to be varied, `{name}`"),
                "a list of values",
                &list.ty,
                source.span,
            ),
        };
        return Err(ev.report_about(&list.ty, diagnostic.help(help)));
    };
    if members.len() > Experiment::MAX_VARIANTS {
        let diagnostic = Diagnostic::error(
            Code::Limit,
            "this makes more than the limit of 1 million variants",
        );
        return Err(ev.report(diagnostic.label(source.span, "")));
    }
    let mut choices = Vec::new();
    for (index, value) in members.iter().enumerate() {
        let text = |ev: &Evaluator| source.member(ev, index);
        choices.push(vec![setting(
            ev,
            (name, param),
            &value,
            &text,
            source.span,
        )?]);
    }
    Ok(choices)
}

/// The axis with one choice for each record in `cases`.
fn cases(fields: &mut Fields) -> Result<Option<Vec<Choice>>, ErrorReported> {
    let Some(written) = fields.ev.written(fields.id, CASES) else {
        return Ok(None);
    };
    let Some(cases) = fields.given(CASES) else {
        return Ok(None);
    };
    let rows = cases.members().filter(|rows| rows.len() > 0);
    let (Some(rows), Type::Record(columns)) = (rows, cases.ty.innermost().0) else {
        return Err(fields.refuse(
            CASES,
            "`cases` needs one or more records",
            format!("write it as in `{}`", CASES.example),
        ));
    };
    let ev = &mut *fields.ev;
    let span = written.value.span;
    let source = SourceText::of(ev, &written.value);
    let params = ev.try_each(columns.iter(), |ev, (name, _)| param_named(ev, name, span))?;
    let case = |(index, row): (usize, Value)| {
        ev.try_each(columns.iter().zip(&params), |ev, ((name, _), &param)| {
            setting(
                ev,
                (name, param),
                &row.field(name).ok_or(ErrorReported)?,
                &|ev| source.member(ev, index).field(ev, name),
                span,
            )
        })
    };
    rows.iter()
        .enumerate()
        .map(case)
        .collect::<Result<_, _>>()
        .map(Some)
}

/// One value for one param, with the text of an expression that gives it exactly.
fn setting<'s>(
    ev: &mut Evaluator,
    (name, param): (&str, DeclarationId),
    value: &Value,
    source: &dyn Fn(&Evaluator) -> SourceText<'s>,
    span: Span,
) -> Result<Setting, ErrorReported> {
    let own = ev.param_value(param)?.0;
    let ty = ev.require(&format!("the param `{name}`"), &own.ty, &value.ty, span)?;
    let text = match value.as_known() {
        Some(ir::Value::Missing) => {
            return Err(ev.report_missing(&format!("the param `{name}`"), span));
        }
        Some(scalar @ (ir::Value::Number(_) | ir::Value::Bool(_) | ir::Value::Text(_))) => {
            literal(scalar, &ty).unwrap_or_else(|| source(ev).text)
        }
        known => {
            let source = source(ev);
            // To pick a value from a list that is worked out, each variant would work out all of it.
            let may_be_spelt = source.expr.is_none() && value.unit.is_none();
            let known = known.filter(|_| may_be_spelt);
            known
                .and_then(|known| literal(known, &value.ty))
                .unwrap_or(source.text)
        }
    };
    let ty = if matches!(ty, Type::Quantity(_)) {
        ty
    } else {
        value.ty.clone()
    };
    let shown = Value {
        ty,
        unit: value.unit.clone().or(own.unit),
        form: value.form.clone(),
    };
    Ok(Setting {
        param: run::param(name.to_owned(), &shown, || text.clone()),
        source: text,
    })
}

/// The text that gives a value of this type exactly, if it is a finite number, a truth, a text, a
/// vector, or a list of such.
fn literal(value: &ir::Value, ty: &Type) -> Option<String> {
    let number = |si: f64| {
        let unit = Unit::si(ty.dimension().unwrap_or_default());
        si.is_finite().then(|| unit.after(&format!("{si:?}")))
    };
    match (value, ty) {
        (ir::Value::Number(si), _) => number(*si),
        (ir::Value::Bool(truth), _) => Some(truth.to_string()),
        (ir::Value::Text(text), _) => Some(ir::quoted(text)),
        (ir::Value::Vector(parts), Type::Vector(_)) => {
            let [x, y, z] = parts.map(number);
            Some(format!("({}, {}, {})", x?, y?, z?))
        }
        (ir::Value::List(members), Type::List(member_type)) if !members.is_empty() => {
            let texts = members.iter().map(|member| literal(member, member_type));
            let texts: Vec<String> = texts.collect::<Option<_>>()?;
            Some(format!("[{}]", texts.join(", ")))
        }
        _ => None,
    }
}

/// The text of an expression for a part of a value: as it is written, if it is, and otherwise by
/// picking it from the whole.
struct SourceText<'s> {
    text: String,
    expr: Option<&'s Expr>,
    span: Span,
}

impl<'s> SourceText<'s> {
    fn of(ev: &Evaluator, expr: &'s Expr) -> SourceText<'s> {
        SourceText {
            text: ev.sources.snippet(expr.span).to_owned(),
            expr: Some(expr),
            span: expr.span,
        }
    }

    fn member(&self, ev: &Evaluator, index: usize) -> SourceText<'s> {
        match self.expr.map(|expr| &expr.kind) {
            Some(ExprKind::List(members)) => SourceText::of(ev, &members[index]),
            _ => SourceText {
                text: format!("({})[{index}]", self.text),
                expr: None,
                span: self.span,
            },
        }
    }

    fn field(&self, ev: &Evaluator, name: &str) -> SourceText<'s> {
        match self.expr.and_then(|record| entry(record, name)) {
            Some((_, value)) => SourceText::of(ev, value),
            None => SourceText {
                text: format!("({}).{name}", self.text),
                expr: None,
                span: self.span,
            },
        }
    }
}

/// The span of a name in a record that is written out, and its value.
fn entry<'s>(record: &'s Expr, name: &str) -> Option<(Span, &'s Expr)> {
    let ExprKind::Record(fields) = &record.kind else {
        return None;
    };
    fields
        .entries
        .iter()
        .find(|field| field.name.text == name)
        .map(|field| (field.name.span, &field.value))
}
