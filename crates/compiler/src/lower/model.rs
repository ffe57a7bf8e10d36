//! Lowers every part of a model. It goes on after an error, so that one run shows them all.

use diorama_base::diagnostic::Code;
use diorama_ir as ir;

use super::overrides::ResolvedOverrides;
use super::route::Routes;
use super::{body, element, experiment, load, run, samples, scene, source, unused_fields};
use crate::catalog::Kind;
use crate::eval::diagnostics::{DiagnosticSink, ErrorReported};
use crate::eval::entity::{EntityId, Role};
use crate::eval::expand::ExpandedItem;
use crate::eval::infer::InferredDimensions;
use crate::eval::limits::{Backlog, MAX_ROUTES};
use crate::eval::numbering::IdClass;
use crate::eval::{Evaluator, Program};

/// How many `var`s or attributes in a row can pass a dimension on to each other.
const INFERENCE_ROUNDS: usize = 4;

/// A model as it comes from the evaluator.
pub struct Lowered {
    pub model: ir::Model,
    /// The elements with an error, for the checks of the whole model. `None` if too much is amiss
    /// for those.
    pub flawed: Option<Vec<ir::ElementId>>,
}

/// Evaluates and lowers a model, again and again if dimensions must be inferred. There is no model
/// if an error leaves none.
pub fn evaluate<'a>(
    program: &'a Program<'a>,
    diagnostics: &DiagnosticSink,
    overrides: &ResolvedOverrides<'a>,
) -> (Evaluator<'a>, Option<Lowered>) {
    let attempt = |inferred: &InferredDimensions| {
        let (mut ev, expanded_items) = Evaluator::expanded(program, diagnostics.clone(), inferred);
        let model = lower(&mut ev, &expanded_items, overrides);
        (ev, model)
    };
    let (ev, model) = attempt(&InferredDimensions::default());
    if !ev.inferred.is_needed
        || ev.is_stopped()
        || !ev.diagnostics.has_any_of(&[Code::Dimension, Code::Table])
    {
        return (ev, model);
    }
    let mut inferred = InferredDimensions {
        is_inferring: true,
        ..InferredDimensions::default()
    };
    for _ in 0..INFERENCE_ROUNDS {
        let known = inferred.dimensions.len();
        inferred = attempt(&inferred).0.inferred;
        if inferred.dimensions.len() == known {
            break;
        }
    }
    attempt(&InferredDimensions {
        is_inferring: false,
        ..inferred
    })
}

/// Lowers all parts of a model.
fn lower<'a>(
    ev: &mut Evaluator<'a>,
    expanded_items: &[ExpandedItem<'a>],
    overrides: &ResolvedOverrides<'a>,
) -> Option<Lowered> {
    // Rules come first, since a table's check asks which attributes they assign to.
    let rules = rules(ev, expanded_items);
    let (elements, mut flawed) = element::lower_all(ev);
    let routes = Routes::lower(ev, expanded_items, &elements, &mut flawed);
    let vars = each_of(ev, IdClass::Var, |ev, id| {
        let initial = ev.content(id)?.as_known().cloned().ok_or(ErrorReported)?;
        Ok(ir::Var {
            name: ev.entity(id).name.clone(),
            initial,
        })
    });
    let reports = each_of(ev, IdClass::Report, |ev, id| {
        let value = ev.content(id)?;
        let span = ev.entity(id).span;
        Ok(ir::Report {
            name: ev.entity(id).name.clone(),
            formula: ev.formula(&value, span)?,
            notation: value.notation(),
        })
    });
    let expects = expects(ev, expanded_items);
    let run = run::lower(ev, overrides);
    let params = run::params(ev);
    let experiments = experiment::lower_all(ev, expanded_items, overrides);
    for expanded in expanded_items {
        if let &ExpandedItem::Entity(id) = expanded
            && matches!(
                ev.entity(id).role,
                Role::Instance(_) | Role::Kind(Kind::Run | Kind::World)
            )
        {
            ev.force_fields(id).ok();
        }
    }
    let soft = super::soft::lower(ev);
    ev.force_unused();
    ev.warn_of_hidden_names();
    let physics = body::physics(ev);
    let scene = scene::lower(ev);
    // Last, since any of the above may bring in a load type of the library.
    let load_types = each_of(ev, IdClass::LoadType, load::lower);

    if run.as_ref().is_ok_and(ir::Run::ends_when_empty) && !ev.has_gaps && !ev.inputs.is_unfinished
    {
        source::require_an_end(ev, &elements);
    }
    let is_whole = !ev.inputs.is_unfinished && !ev.has_gaps && !ev.is_stopped();
    let has_run = run.is_ok();
    let (mut scene, thing_count) = scene.ok()?;
    scene.things = if ev.inputs.has_question {
        ev.scene.copy_things(thing_count)
    } else {
        ev.scene.take_things(thing_count)
    };
    let mut model = ir::Model {
        run: run.unwrap_or_else(|_| run::stand_in()),
        params: params.unwrap_or_default(),
        load_types: load_types.ok()?,
        attributes: ev.attributes.names().map(str::to_owned).collect(),
        elements,
        routes: routes.ok()?,
        vars: vars.ok()?,
        rules: rules.ok()?,
        reports: reports.unwrap_or_default(),
        expects: expects.unwrap_or_default(),
        experiments: experiments.unwrap_or_default(),
        samples: ir::SampleReads::default(),
        scene,
        physics: physics.ok()?,
        locals: ev.locals,
        soft: soft.ok()?,
        guarded_fields: ev.guarded_fields(),
    };
    model.samples = samples::of_model(&model);
    if is_whole && has_run && flawed.is_empty() {
        ev.diagnostics.extend(diorama_check::steps::check(&model));
    }
    if is_whole && !ev.diagnostics.has_errors() {
        unused_fields::warn_of_unused_fields(ev, &model.elements);
    }
    let can_be_checked = is_whole && !is_network_flawed(ev, &model, &flawed);
    Some(Lowered {
        model,
        flawed: can_be_checked.then_some(flawed),
    })
}

/// Whether an element with an error may belong to the path network. One whose kind is misspelt may
/// be meant as a node.
fn is_network_flawed(ev: &Evaluator, model: &ir::Model, flawed: &[ir::ElementId]) -> bool {
    let has_map = model
        .elements
        .iter()
        .any(|element| matches!(element.kind, ir::Kind::Node { .. } | ir::Kind::Path(_)));
    flawed
        .iter()
        .any(|&id| match ev.kind_of(ev.element_entity(id)) {
            Some(kind) => matches!(kind, Kind::Node | Kind::Path | Kind::Zone | Kind::Vehicle),
            None => has_map,
        })
}

/// Lowers every entity of a class, also those that come into being meanwhile.
fn each_of<'a, T>(
    ev: &mut Evaluator<'a>,
    class: IdClass,
    lower: impl Fn(&mut Evaluator<'a>, EntityId) -> Result<T, ErrorReported>,
) -> Result<Vec<T>, ErrorReported> {
    let mut outcomes = Vec::new();
    while let Some(&id) = ev.numbering.all(class).get(outcomes.len()) {
        outcomes.push(lower(ev, id));
    }
    outcomes.into_iter().collect()
}

fn rules<'a>(
    ev: &mut Evaluator<'a>,
    expanded_items: &[ExpandedItem<'a>],
) -> Result<Vec<ir::Rule>, ErrorReported> {
    let written = expanded_items.iter().filter_map(|expanded| match expanded {
        ExpandedItem::Rule(rule, frame) => Some((rule.0, rule.1, frame)),
        _ => None,
    });
    let mut rules = Vec::new();
    let mut backlog = Backlog::new(ev, written.clone().map(|(event, ..)| event.span));
    ev.try_each(written, |ev, (event, body, frame)| {
        rules.extend(ev.rules(event, body, frame)?);
        backlog.done(ev, event.span);
        if rules.len() > MAX_ROUTES {
            Err(ev.too_many_routes(event.span))
        } else {
            Ok(())
        }
    })?;
    Ok(rules)
}

fn expects<'a>(
    ev: &mut Evaluator<'a>,
    expanded_items: &[ExpandedItem<'a>],
) -> Result<Vec<ir::Expect>, ErrorReported> {
    let written = expanded_items.iter().filter_map(|expanded| match expanded {
        ExpandedItem::Expect(condition, frame) => Some((*condition, frame)),
        _ => None,
    });
    let mut backlog = Backlog::new(ev, written.clone().map(|(condition, _)| condition.span));
    ev.try_each(written, |ev, (condition, frame)| {
        ev.expect(condition, frame)
            .inspect(|_| backlog.done(ev, condition.span))
    })
}
