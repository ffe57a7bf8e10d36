//! Routes: from chains of stops to one route for each pair of elements.

use std::collections::HashMap;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_check::journeys::{far_end, far_from_node};
use diorama_ir::{self as ir, Carriage, ElementId, Length, Network};
use diorama_syntax::tree::Expr;

use super::belt;
use super::fields::Fields;
use crate::catalog::buffer::PATIENCE;
use crate::catalog::element::DISPATCH;
use crate::catalog::route::*;
use crate::catalog::source::WHEN_BLOCKED;
use crate::catalog::{self, Kind, Kinds};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::expand::{EntityId, Product};
use crate::eval::limits::{Backlog, MAX_DEPTH, MAX_ROUTES};
use crate::eval::mismatch::mismatch;
use crate::eval::value::{Form, Value};

pub struct Routes<'m> {
    elements: &'m [ir::Element],
    flawed: &'m mut Vec<ElementId>,
    routes: Vec<ir::Route>,
    /// A route was left out whose sender is not known, so that any element may seem to lack a way on.
    has_lost_sender: bool,
    /// A stand-in lacks its `at`, and may be the node that is nearest.
    has_stand_ins: bool,
    network: Option<Network>,
    nearest: HashMap<ElementId, ElementId>,
}

/// The side of a stop that an arrow touches.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Entry,
    Exit,
}

/// One arrow between two elements.
#[derive(Clone, Copy)]
struct Arrow {
    from: ElementId,
    to: ElementId,
    span: Span,
}

impl Routes<'_> {
    /// Routes with a mistake are left out, and their known ends are added to `flawed`.
    pub fn lower<'a>(
        ev: &mut Evaluator<'a>,
        products: &[Product<'a>],
        elements: &[ir::Element],
        flawed: &mut Vec<ElementId>,
    ) -> Result<Vec<ir::Route>, ErrorReported> {
        let has_stand_ins = !flawed.is_empty() || ev.has_gaps;
        let (routes, nearest) = Default::default();
        let mut this = Routes {
            elements,
            flawed,
            routes,
            has_lost_sender: false,
            has_stand_ins,
            network: None,
            nearest,
        };
        let written = products.iter().filter_map(|product| match *product {
            Product::Route(id, stops) => Some((id, stops)),
            _ => None,
        });
        let mut backlog = Backlog::new(ev, written.clone().map(|(id, _)| ev.entity(id).span));
        for (id, stops) in written {
            let arrows = this.arrows(ev, id, stops)?;
            if Fields::of(ev, id)
                .and_then(|mut fields| this.add(&mut fields, &arrows))
                .is_err()
            {
                this.flawed
                    .extend(arrows.iter().flat_map(|arrow| [arrow.from, arrow.to]));
            }
            backlog.done(ev, ev.entity(id).span);
        }
        this.check_weights(ev);
        if this.has_lost_sender {
            Err(ErrorReported)
        } else {
            Ok(this.routes)
        }
    }

    /// It fails only past the limit.
    fn arrows<'a>(
        &mut self,
        ev: &mut Evaluator<'a>,
        id: EntityId,
        stops: &'a [Expr],
    ) -> Result<Vec<Arrow>, ErrorReported> {
        let frame = ev.entity(id).frame.clone();
        let values: Vec<_> = stops
            .iter()
            .map(|stop| ev.afresh(frame.namespace, |ev| ev.eval(stop, &frame)))
            .collect();
        let mut arrows = Vec::new();
        for place in 1..stops.len() {
            let [senders, receivers] =
                [(place - 1, End::Exit), (place, End::Entry)].map(|(place, end)| {
                    let mut elements = Vec::new();
                    gather(
                        ev,
                        values[place].as_ref().map_err(|_| ErrorReported)?,
                        (end, stops[place].span),
                        0,
                        &mut elements,
                    )?;
                    Ok::<_, ErrorReported>(elements)
                });
            let span = stops[place - 1].span.to(stops[place].span);
            self.has_lost_sender |= senders.is_err();
            let (Ok(senders), Ok(receivers)) = (&senders, &receivers) else {
                self.flawed
                    .extend([senders, receivers].into_iter().flatten().flatten());
                continue;
            };
            if self.routes.len() + arrows.len() + senders.len().saturating_mul(receivers.len())
                > MAX_ROUTES
            {
                return Err(ev.too_many_routes(span));
            }
            arrows.extend(
                senders
                    .iter()
                    .flat_map(|&from| receivers.iter().map(move |&to| Arrow { from, to, span })),
            );
        }
        Ok(arrows)
    }

    fn add(&mut self, fields: &mut Fields, arrows: &[Arrow]) -> Result<(), ErrorReported> {
        fields.require_with(&[FROM, TO], &[BY])?;
        fields
            .one_of(&[DISTANCE, LEAVES_AT])
            .and(fields.one_of(&[DISTANCE, JOINS_AT]))?;
        let Some(&Arrow { from, to, span }) = arrows.first() else {
            return Ok(());
        };
        let shared = ir::Route {
            from,
            to,
            span,
            when: fields.optional(WHEN)?,
            otherwise: fields.flag(OTHERWISE)?,
            weight: fields.optional(WEIGHT)?,
            priority: fields.number(PRIORITY)?,
            dropped: fields.flag(DROPPED)?,
            count: fields.optional(COUNT)?,
            leaves_at: None,
            joins_at: None,
            carriage: None,
        };
        let mut routes = Vec::new();
        for &arrow in arrows {
            let kinds =
                [arrow.from, arrow.to].map(|end| fields.ev.kind_of(fields.ev.element_entity(end)));
            let [Some(sender), Some(receiver)] = kinds else {
                return Err(ErrorReported);
            };
            if shared.dropped && !catalog::Event::Drop.kinds().has(sender) {
                let message = format!(
                    "`{}` is {}, which drops no loads",
                    self.name(arrow.from),
                    sender.with_article()
                );
                let help = "a source with `when_blocked: \"drop\"` does, and a buffer with `patience`; write that arrow on its own";
                return Err(fields.refuse(DROPPED, message, help));
            }
            let entity = fields.ev.element_entity(arrow.from);
            if shared.dropped
                && [WHEN_BLOCKED, PATIENCE]
                    .iter()
                    .all(|field| fields.ev.written(entity, field).is_none())
            {
                let help = "give a source `when_blocked: \"drop\"`, or a buffer `patience`";
                fields.warn_if_written(
                    DROPPED,
                    &format!("`{}` drops no loads", self.name(arrow.from)),
                    help,
                );
            }
            let (leaves_at, joins_at) = self.distances(fields, arrow)?;
            let count = shared.count.clone().filter(|_| receiver == Kind::Combiner);
            let mut route = ir::Route {
                from: arrow.from,
                to: arrow.to,
                span: arrow.span,
                count,
                leaves_at,
                joins_at,
                ..shared.clone()
            };
            route.carriage = fields
                .element(BY)
                .map(|by| self.carriage(fields, &route, by))
                .transpose()?;
            routes.push(route);
        }
        self.check_use(fields, arrows, &routes)?;
        self.routes.extend(routes);
        Ok(())
    }

    fn name(&self, id: ElementId) -> &str {
        &self.elements[id.index()].name
    }

    fn belt(&self, id: ElementId) -> Option<&ir::Belt> {
        if let ir::Kind::Belt(belt) = &self.elements[id.index()].kind {
            Some(belt)
        } else {
            None
        }
    }

    /// A field goes to the arrows of a chain that it suits, but must suit one.
    fn check_use(
        &self,
        fields: &mut Fields,
        arrows: &[Arrow],
        routes: &[ir::Route],
    ) -> Result<(), ErrorReported> {
        let is_kind = |fields: &Fields, end, kind| {
            fields.ev.kind_of(fields.ev.element_entity(end)) == Some(kind)
        };
        if fields.has(COUNT)
            && !arrows
                .iter()
                .any(|arrow| is_kind(fields, arrow.to, Kind::Combiner))
        {
            let help =
                "a combiner takes so many loads from a route; a station gathers them with `batch`";
            return Err(fields.refuse(COUNT, "`count` belongs on a route into a combiner", help));
        }
        let leaves = routes.iter().any(|route| route.leaves_at.is_some());
        let joins = routes.iter().any(|route| route.joins_at.is_some());
        let unused = [
            (DISTANCE, leaves || joins, "from or onto"),
            (LEAVES_AT, leaves, "from"),
            (JOINS_AT, joins, "onto"),
        ];
        let Some((field, _, way)) = unused
            .into_iter()
            .find(|(field, is_used, _)| fields.has(field) && !is_used)
        else {
            return Ok(());
        };
        let mut ends = arrows.iter().flat_map(|arrow| [arrow.from, arrow.to]);
        if ends.any(|end| is_kind(fields, end, Kind::Belt) && self.belt(end).is_none()) {
            return Err(ErrorReported);
        }
        let message = format!("`{}` belongs on a route {way} a sorter", field.name);
        Err(fields.refuse(
            field,
            message,
            "a sorter is a belt with `accumulating: false`",
        ))
    }

    /// Where the route leaves a sorter, and where it joins one.
    fn distances(
        &self,
        fields: &mut Fields,
        arrow: Arrow,
    ) -> Result<(Option<Length>, Option<Length>), ErrorReported> {
        let sorter = |end| {
            self.belt(end)
                .filter(|belt| !belt.accumulating || belt.closed)
        };
        let mut leaves = LEAVES_AT;
        let mut joins = JOINS_AT;
        if fields.has(DISTANCE) {
            let distance = fields.length(DISTANCE)?;
            match [arrow.from, arrow.to].map(|end| sorter(end).map(|belt| distance <= belt.length))
            {
                [None, _] | [Some(false), Some(true)] => joins = DISTANCE,
                [Some(true), Some(true)] => {
                    leaves = DISTANCE;
                    let message = format!(
                        "both ends are sorters; `distance` is taken along `{}`",
                        self.name(arrow.from)
                    );
                    let warning = Diagnostic::warning(Code::Distance, message)
                        .label(fields.name_span(DISTANCE), "");
                    fields
                        .ev
                        .report(warning.help("say which is meant, with `leaves_at` or `joins_at`"));
                }
                _ => leaves = DISTANCE,
            }
        }
        let [leaves, joins] = [(leaves, arrow.from), (joins, arrow.to)].map(|(field, end)| {
            (fields.has(field) && sorter(end).is_some())
                .then(|| belt::along(fields, field, end))
                .transpose()
        });
        Ok((leaves?, joins?))
    }

    fn carriage(
        &mut self,
        fields: &mut Fields,
        route: &ir::Route,
        by: ElementId,
    ) -> Result<Carriage, ErrorReported> {
        let objection = match &self.elements[route.from.index()].kind {
            _ if route.dropped => Some("loads that are dropped"),
            _ if route.leaves_at.is_some() => Some("loads along a sorter"),
            ir::Kind::Belt(belt) if belt.closed => Some("loads on a closed belt"),
            ir::Kind::Gate(_) => Some("loads at a gate"),
            _ => None,
        };
        if let Some(loads) = objection {
            let help = "lead them into a buffer, and have the vehicle fetch them from there";
            return Err(fields.refuse(BY, format!("{loads} cannot wait for a vehicle"), help));
        }
        let [from, to] =
            [(FROM, route.from), (TO, route.to)].map(|(field, end)| match fields.element(field) {
                Some(node) => Ok(node),
                None => self.node_near(fields, end, field.name),
            });
        let carriage = Carriage {
            by,
            from: from?,
            to: to?,
        };
        let mut outcome = Ok(carriage);
        for (field, end, node) in [
            (FROM, route.from, carriage.from),
            (TO, route.to, carriage.to),
        ] {
            if let Some(far) =
                far_from_node(self.elements, end, node).filter(|_| !fields.has(field))
            {
                let diagnostic = far_end(far, field.name, carriage, route.span);
                let is_error = diagnostic.is_error();
                let failed = fields.ev.report(diagnostic);
                if is_error {
                    outcome = Err(failed);
                }
            }
        }
        outcome
    }

    fn node_near(
        &mut self,
        fields: &mut Fields,
        element: ElementId,
        field: &str,
    ) -> Result<ElementId, ErrorReported> {
        if let Some(&node) = self.nearest.get(&element) {
            return Ok(node);
        }
        if self.has_stand_ins {
            return Err(ErrorReported);
        }
        let Some(at) = self.elements[element.index()].at else {
            let name = self.name(element);
            let message = format!("the vehicles do not know at which node `{name}` is");
            let help = format!(
                "give `{name}` an `at`, or name the node on the route, as in `{field}: dock`"
            );
            return Err(fields.ev.report(
                Diagnostic::error(Code::Place, message)
                    .label(fields.span(BY), "")
                    .help(help),
            ));
        };
        let node = self
            .network
            .get_or_insert_with(|| Network::new(self.elements))
            .nearest(&at)
            .ok_or(ErrorReported)?;
        self.nearest.insert(element, node);
        Ok(node)
    }

    /// Dropped loads choose among their own routes.
    fn check_weights(&mut self, ev: &mut Evaluator) {
        let mut first = HashMap::new();
        for route in &self.routes {
            let other: &ir::Route = first.entry((route.from, route.dropped)).or_insert(route);
            let name = self.name(route.from);
            let sender = ev.element_entity(route.from);
            if other.weight.is_some() != route.weight.is_some() {
                let (bare, weighted) = if route.weight.is_none() {
                    (route, other)
                } else {
                    (other, route)
                };
                let diagnostic = Diagnostic::error(
                    Code::Weight,
                    format!("some routes out of `{name}` have a `weight`, and some do not"),
                )
                .label(bare.span, "this has none")
                .label(weighted.span, "this has one")
                .help("give all of them a weight, or none");
                ev.report(diagnostic);
                self.flawed.push(route.from);
            } else if let Some(dispatch) = ev
                .written(sender, DISPATCH)
                .filter(|_| route.weight.is_some() && !route.dropped)
            {
                let message = format!(
                    "`dispatch` does nothing here, since the routes out of `{name}` have weights"
                );
                ev.report(
                    Diagnostic::warning(Code::Weight, message)
                        .label(dispatch.name.span, "")
                        .help("remove it, or the weights"),
                );
            }
        }
    }
}

/// The elements that a stop stands for: itself, those in a list, or a template's `entry` or `exit`.
fn gather(
    ev: &mut Evaluator,
    stop: &Value,
    at: (End, Span),
    depth: usize,
    into: &mut Vec<ElementId>,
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
        let entity = ev.element_entity(element);
        let name = || ev.entity(entity).name.clone();
        return match (ev.kind_of(entity), end) {
            (Some(Kind::Source), End::Entry) => refuse(
                ev,
                format!("no route can lead into the source `{}`", name()),
                "a source only creates loads",
            ),
            (Some(Kind::Sink), End::Exit) => refuse(
                ev,
                format!("no route can lead out of the sink `{}`", name()),
                "a sink ends a load's way; a buffer holds it",
            ),
            (Some(Kind::Inlet), End::Exit) => refuse(
                ev,
                format!("no route can lead out of the inlet `{}`", name()),
                "its loads move on as bodies; end the chain here, and start the next at an outlet",
            ),
            (Some(Kind::Outlet), End::Entry) => refuse(
                ev,
                format!("no route can lead into the outlet `{}`", name()),
                "loads come to it as bodies, which an inlet makes of them",
            ),
            (Some(Kind::Outlet), End::Exit)
                if ev.written(entity, catalog::bulk::MARK).is_some() =>
            {
                refuse(
                    ev,
                    format!(
                        "no route can lead out of `{}`, which only marks bodies",
                        name()
                    ),
                    "remove its `mark`, or start the route at an outlet whose `mask` has those bits",
                )
            }
            (Some(kind), _) if !Kinds::PASSED.has(kind) => refuse(
                ev,
                format!(
                    "`{}` is {}, which no route can join",
                    name(),
                    kind.with_article()
                ),
                use_of(kind),
            ),
            _ => {
                into.push(element);
                Ok(())
            }
        };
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
        (_, Some(members)) => members
            .iter()
            .try_for_each(|member| gather(ev, &member, at, depth, into)),
        (Form::Formula(_) | Form::Pick(_), _) => refuse(
            ev,
            "the ends of a route must be known before the run".to_owned(),
            "write a route to each, and choose with `when`",
        ),
        _ => Err(ev.report_about(
            &stop.ty,
            mismatch("a route", "an element, or a list of them", &stop.ty, span),
        )),
    }
}

fn use_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Sensor => "a sensor stands beside a belt, which its field `belt` names",
        Kind::Vehicle => "name it on the route, as in `a -> b { by: agv }`",
        Kind::Node | Kind::Path => "a `path` joins nodes; a route names them in `from` and `to`",
        Kind::Resource => "a station asks for it with `needs`",
        _ => "routes join sources, buffers, stations, belts, gates, inlets, outlets and sinks",
    }
}
