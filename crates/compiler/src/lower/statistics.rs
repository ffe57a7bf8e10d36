//! Figures that would not mean what they seem to: a precision for a maximum, and a sum that
//! includes the warm-up.

use std::collections::BTreeSet;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Sources;
use diorama_ir::{Event, Expr, Formula, Model, Operator, Rule, Statement, Time, VarId, VarRef};

use super::pooling::{Basis, basis};

/// The diagnostics for such figures, in a model with no errors.
pub fn misleading_statistics(model: &Model, sources: &Sources) -> Vec<Diagnostic> {
    let mut found = precision_of_extremes(model);
    if model.run.finds_warmup || model.run.warmup > Time::ZERO {
        found.extend(sums_with_warmup(model, sources));
    }
    diorama_check::once_per_place(found)
}

/// Refuses a `precision_of` that reads a minimum or a maximum.
fn precision_of_extremes(model: &Model) -> Vec<Diagnostic> {
    let Some(precision) = &model.run.precision else {
        return Vec::new();
    };
    let help = "the extreme of all replications only moves outward as more are made; ask for a `p95` or a `mean`";
    let mut refusals = Vec::new();
    for measure in &precision.of {
        if basis(model, &measure.formula.node) == Basis::Extremes {
            let message = format!(
                "`{}` has no interval, so it can have no precision",
                measure.text
            );
            let error = Diagnostic::error(Code::Value, message)
                .label(measure.formula.span, "this reads a minimum or a maximum");
            refusals.push(error.help(help));
        }
    }
    refusals
}

/// What the rules do to one `var`.
#[derive(Clone, Copy)]
enum Usage<'m> {
    Unassigned,
    /// They only add to it. This is the first place that does.
    Summed(Addition<'m>),
    Other,
}

/// An assignment that adds to a `var`.
#[derive(Clone, Copy)]
struct Addition<'m> {
    rule: &'m Rule,
    sum: &'m Formula,
    /// The innermost `if` that it stands in, and whether that must hold.
    guard: Option<(&'m Formula, bool)>,
}

/// Warns where a running sum is reported. A `var` is not reset when the warm-up ends, so it covers
/// a longer span than the results beside it.
fn sums_with_warmup(model: &Model, sources: &Sources) -> Vec<Diagnostic> {
    let mut usages = vec![Usage::Unassigned; model.vars.len()];
    for rule in &model.rules {
        // No tally can listen to a crowd.
        let may_be_sum = !matches!(rule.event, Event::Step(_));
        note_assignments(rule, &rule.body, None, may_be_sum, &mut usages);
    }
    let mut formulas: Vec<&Formula> = model.reports.iter().map(|report| &report.formula).collect();
    for experiment in &model.experiments {
        formulas.extend(experiment.goal.as_ref().map(|goal| &goal.measure.formula));
        formulas.extend(
            experiment
                .subject_to
                .as_ref()
                .map(|subject_to| &subject_to.condition),
        );
    }
    let mut found = Vec::new();
    // One that divides by `now` means the whole run.
    for formula in formulas
        .into_iter()
        .filter(|formula| !reads_clock(&formula.node))
    {
        let mut read = BTreeSet::new();
        collect_vars(&formula.node, &mut read);
        let summed = read.into_iter().find_map(|var| match usages[var.index()] {
            Usage::Summed(addition) => Some((&model.vars[var.index()].name, addition)),
            _ => None,
        });
        if let Some((name, addition)) = summed {
            let message = format!(
                "`{name}` still holds what was added during the warm-up, which results leave out"
            );
            let warning =
                Diagnostic::warning(Code::Warmup, message).label(formula.span, "it is read here");
            found.push(
                warning
                    .label(addition.sum.span, "this adds to it from time 0")
                    .help(advice(addition, sources)),
            );
        }
    }
    found
}

/// Updates `usages` with the assignments among some statements of a rule.
fn note_assignments<'m>(
    rule: &'m Rule,
    statements: &'m [Statement],
    guard: Option<(&'m Formula, bool)>,
    may_be_sum: bool,
    usages: &mut [Usage<'m>],
) {
    for statement in statements {
        match statement {
            Statement::SetVar(target, sum) => {
                let adds = may_be_sum && adds_to(target, &sum.node);
                for var in vars_of(target) {
                    let usage = &mut usages[var.index()];
                    match usage {
                        _ if !adds => *usage = Usage::Other,
                        Usage::Unassigned => *usage = Usage::Summed(Addition { rule, sum, guard }),
                        _ => {}
                    }
                }
            }
            Statement::If {
                condition,
                then,
                otherwise,
            } => {
                // A rule that looks at the clock may well be leaving the warm-up out itself.
                let may_be_sum = may_be_sum && !reads_clock(&condition.node);
                note_assignments(rule, then, Some((condition, true)), may_be_sum, usages);
                note_assignments(
                    rule,
                    otherwise,
                    Some((condition, false)),
                    may_be_sum,
                    usages,
                );
            }
            _ => {}
        }
    }
}

fn vars_of(var: &VarRef) -> &[VarId] {
    match var {
        VarRef::One(var) => std::slice::from_ref(var),
        VarRef::Chosen { among, .. } => among,
    }
}

/// Whether a formula is the `var` itself with something added.
fn adds_to(target: &VarRef, formula: &Expr) -> bool {
    let holds_it = |term: &Expr| match term {
        Expr::Var(var) => vars_of(var) == vars_of(target),
        _ => adds_to(target, term),
    };
    let is_negative = |term: &Expr| term.mean().is_some_and(|mean| mean < 0.0);
    match formula {
        Expr::Operate {
            operator: Operator::Add,
            left,
            right,
            ..
        } => (holds_it(left) && !is_negative(right)) || (holds_it(right) && !is_negative(left)),
        // As in `profit + price - cost`.
        Expr::Operate {
            operator: Operator::Subtract,
            left,
            ..
        } => adds_to(target, left),
        _ => false,
    }
}

fn reads_clock(formula: &Expr) -> bool {
    formula.any(&|node| matches!(node, Expr::Now | Expr::Elapsed { since: None, .. }))
}

fn collect_vars(formula: &Expr, read: &mut BTreeSet<VarId>) {
    match formula {
        // It gets a warning of its own.
        Expr::Report { .. } => return,
        Expr::Var(var) => read.extend(vars_of(var)),
        _ => {}
    }
    for part in formula.parts() {
        collect_vars(part, read);
    }
}

/// The help that offers a tally which sums the same, but only after the warm-up.
fn advice(Addition { rule, sum, guard }: Addition, sources: &Sources) -> String {
    let text = sources.snippet(sum.span);
    let added = match &*sum.node {
        Expr::Operate { right, .. } if matches!(**right, Expr::Var(_)) => {
            text.rsplit_once('+').map(|parts| parts.0)
        }
        _ => text.split_once('+').map(|parts| parts.1),
    };
    let when = match guard {
        Some((condition, true)) => format!(", when: {}", sources.snippet(condition.span)),
        Some((condition, false)) => format!(", when: not ({})", sources.snippet(condition.span)),
        None => String::new(),
    };
    let tally = format!(
        "tally added {{ on: {}, value: {}{when} }}",
        rule.name,
        added.unwrap_or("…").trim()
    );
    format!("write `{tally}`, and read `added.sum`")
}
