//! The stops of a route: which elements each stands for, and whether a route may join those.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, ElementId};

use crate::catalog::{self, Category, Kind, Timing};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::limits::MAX_DEPTH;
use crate::eval::mismatch::mismatch;
use crate::eval::types::Type;
use crate::eval::value::{Form, Pick, Staged, Value};

/// The side of a stop that an arrow touches.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Entry,
    Exit,
}

/// One of the elements that a stop stands for.
pub(super) struct Member {
    pub element: ElementId,
    /// The condition under which the stop means this one, if the run picks among several.
    pub is_picked: Option<Value>,
}

/// Appends the elements that a stop stands for: itself, those in a list, those that a key may pick,
/// or a template's `entry` or `exit`.
pub(super) fn gather(
    ev: &mut Evaluator,
    stop: &Value,
    at: (End, Span),
    depth: usize,
    into: &mut Vec<Member>,
) -> Result<(), ErrorReported> {
    let (end, span) = at;
    ev.spend(1, span)?;
    let refuse = |ev: &mut Evaluator, message: String, help: &str| {
        Err(ev.report(
            Diagnostic::error(Code::Route, message)
                .label(span, "")
                .help(help),
        ))
    };
    if let Some(element) = stop.as_known().and_then(ir::Value::element) {
        if let Some((message, help)) = objection(ev, ev.element_entity(element), end) {
            return refuse(ev, message, help);
        }
        into.push(Member {
            element,
            is_picked: None,
        });
        return Ok(());
    }
    match (&stop.form, stop.members()) {
        (&Form::Instance(namespace), _) => {
            let word = if end == End::Entry { "entry" } else { "exit" };
            match ev.instance_member(namespace, word, span) {
                Some(inner) if depth <= 2 * MAX_DEPTH => gather(ev, &inner?, at, depth + 1, into),
                Some(_) => refuse(
                    ev,
                    format!("the `{word}` of this template leads round in a circle"),
                    "let it name an element",
                ),
                None => refuse(
                    ev,
                    format!(
                        "the template of `{}` has no `{word}`",
                        ev.instance_name(namespace)
                    ),
                    &format!("add `let {word} = …` to the template, or name an element inside it"),
                ),
            }
        }
        (Form::Known(ir::Value::Thing(_)), _) => refuse(
            ev,
            format!("no route can join {}", stop.ty.describe()),
            use_of(Kind::Object),
        ),
        (_, Some(members)) => {
            for member in members.iter() {
                gather(ev, &member, at, depth, into)?;
            }
            Ok(())
        }
        (Form::Pick(pick), _) if end == End::Exit => gather(ev, &pick.list, at, depth, into),
        (Form::Pick(pick), _) => gather_picked(ev, pick, span, depth, into),
        (Form::Formula(_), _) => refuse(
            ev,
            "the ends of a route must be known before the run".to_owned(),
            "give each route a `when` or a `weight`, or pick a member of a family by its key, as in `machine[load.next]`",
        ),
        _ => Err(ev.report_about(
            &stop.ty,
            mismatch("a route", "an element, or a list of them", &stop.ty, span),
        )),
    }
}

/// Appends all that a key may pick, each with the condition that it does.
fn gather_picked(
    ev: &mut Evaluator,
    pick: &Pick,
    span: Span,
    depth: usize,
    into: &mut Vec<Member>,
) -> Result<(), ErrorReported> {
    ev.require_timing(&pick.index, Timing::WatchedLoad, "the key of a route", span)?;
    let index = ev.stage(&pick.index, span)?;
    let members = pick.list.members().ok_or(ErrorReported)?;
    let is_family = gives_places(&index.node, members.len());
    for (place, member) in members.iter().enumerate() {
        let start = into.len();
        gather(ev, &member, (End::Entry, span), depth, into)?;
        let condition = picks(ev, &index, is_family, place, span)?;
        for member in &mut into[start..] {
            member.is_picked = Some(both(ev, &condition, member.is_picked.as_ref(), span)?);
        }
    }
    Ok(())
}

/// The condition that an index has this value. For a family it compares the keys themselves, so
/// that one which no member has is no error.
fn picks(
    ev: &mut Evaluator,
    index: &Staged,
    is_family: bool,
    place: usize,
    span: Span,
) -> Result<Value, ErrorReported> {
    let mut tests = vec![(index.node.clone(), ir::Value::Number(place as f64))];
    if let ir::Expr::Lookup {
        index: family,
        keys,
        default: None,
        ..
    } = &*index.node
        && is_family
        && let Some((own, _)) = family.rows.get_index(place)
    {
        tests = keys.iter().cloned().zip(own.iter().cloned()).collect();
    }
    let mut condition = None;
    for (node, own) in tests.into_iter().rev() {
        let key = Staged {
            node,
            clock: None,
            ..*index
        };
        let key = Value::new(Type::Any, Form::Formula(Rc::new(key)));
        let own = Value::known(Type::Any, own);
        let test = ev.operate(ir::Operator::Equal, &key, &own, Type::Bool, span)?;
        condition = Some(both(ev, &test, condition.as_ref(), span)?);
    }
    condition.ok_or(ErrorReported)
}

/// Whether it is a lookup with one row for each of so many places, in their order, as that of a
/// family's keys is.
fn gives_places(index: &ir::Expr, count: usize) -> bool {
    let ir::Expr::Lookup { index, .. } = index else {
        return false;
    };
    let places = (0..count).map(|place| Some(place as f64));
    index.rows.values().map(ir::Value::number).eq(places)
}

/// The condition `first and second`. With no second, it is the first.
pub(super) fn both(
    ev: &mut Evaluator,
    first: &Value,
    second: Option<&Value>,
    span: Span,
) -> Result<Value, ErrorReported> {
    match second {
        Some(second) => ev.branch([first, second, &Value::truth(false)], Type::Bool, span),
        None => Ok(first.clone()),
    }
}

/// Why no route can touch this end of an element, and what to try.
fn objection(ev: &Evaluator, entity: EntityId, end: End) -> Option<(String, &'static str)> {
    let kind = ev.kind_of(entity)?;
    let name = &ev.entity(entity).name;
    let (takes, sends) = match kind.category() {
        Category::Element { takes, sends, .. } if takes || sends => (takes, sends),
        _ => {
            let message = format!(
                "`{name}` is {}, which no route can join",
                kind.with_article()
            );
            return Some((message, use_of(kind)));
        }
    };
    match end {
        End::Entry if !takes => {
            let message = format!("no route can lead into the {} `{name}`", kind.name());
            Some((message, use_of(kind)))
        }
        End::Exit if !sends => {
            let message = format!("no route can lead out of the {} `{name}`", kind.name());
            Some((message, use_of(kind)))
        }
        End::Exit if kind == Kind::Outlet && ev.written(entity, catalog::bulk::MARK).is_some() => {
            let message = format!("no route can lead out of `{name}`, which only marks bodies");
            let help =
                "remove its `mark`, or start the route at an outlet whose `mask` has those bits";
            Some((message, help))
        }
        End::Entry | End::Exit => None,
    }
}

/// The help for a route that cannot touch an element of this kind. A kind needs no help of its own.
fn use_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Source => "a source only creates loads",
        Kind::Sink => "a sink ends a load's way; a buffer holds it",
        Kind::Inlet => {
            "its loads move on as bodies; end the chain here, and start the next at an outlet"
        }
        Kind::Outlet => "loads come to it as bodies, which an inlet makes of them",
        Kind::Sensor => "a sensor stands beside a belt, which its field `belt` names",
        Kind::Vehicle => "name it on the route, as in `a -> b { by: agv }`",
        Kind::Node | Kind::Path => "a `path` joins nodes; a route names them in `from` and `to`",
        Kind::Resource => "a station asks for it with `needs`, and a load with `take` on a route",
        _ => "routes join sources, buffers, stations, belts, gates, inlets, outlets and sinks",
    }
}
