//! Lowers routes: from chains of stops to one route for each pair of elements.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, ElementId, Formula, Length};
use diorama_syntax::tree::Expr;
use foldhash::HashMap;

use super::carriage::Carriages;
use super::fields::Fields;
use super::stop::{End, both, gather};
use super::{belt, holding};
use crate::catalog::buffer::PATIENCE;
use crate::catalog::element::DISPATCH;
use crate::catalog::route::*;
use crate::catalog::source::WHEN_BLOCKED;
use crate::catalog::{Kind, Kinds};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::expand::ExpandedItem;
use crate::eval::limits::{Backlog, MAX_ROUTES};
use crate::eval::value::{Form, Value};

/// The state of lowering all routes.
pub struct Routes<'m> {
    elements: &'m [ir::Element],
    /// The elements that have an error, or have lost a route to one.
    flawed: &'m mut Vec<ElementId>,
    routes: Vec<ir::Route>,
    /// Whether a route was left out whose sender is not known, so that any element may seem to lack
    /// a way on.
    has_lost_sender: bool,
    carriages: Carriages<'m>,
}

/// One arrow between two elements.
#[derive(Clone, Copy)]
struct Arrow {
    from: ElementId,
    to: ElementId,
    span: Span,
    /// Its place among the arrows of its chain, as written.
    place: usize,
    /// The number of its [`Chain::picks`], if a key picks its target.
    pick: Option<usize>,
}

/// The arrows of a chain: one from each element of a stop to each of the next.
#[derive(Default)]
struct Chain {
    arrows: Vec<Arrow>,
    /// For each target that a key may pick, the condition that it does.
    picks: Vec<Value>,
}

impl Routes<'_> {
    /// Lowers all routes. Those with an error are left out, and their known ends are added to
    /// `flawed`.
    pub fn lower<'a>(
        ev: &mut Evaluator<'a>,
        expanded_items: &[ExpandedItem<'a>],
        elements: &[ir::Element],
        flawed: &mut Vec<ElementId>,
    ) -> Result<Vec<ir::Route>, ErrorReported> {
        let has_stand_ins = !flawed.is_empty() || ev.has_gaps;
        let mut this = Routes {
            elements,
            flawed,
            routes: Vec::new(),
            has_lost_sender: false,
            carriages: Carriages::new(elements, has_stand_ins),
        };
        let written = expanded_items
            .iter()
            .filter_map(|expanded| match *expanded {
                ExpandedItem::Route(id, route) => Some((id, &route.stops)),
                _ => None,
            });
        this.routes.reserve(written.clone().count());
        let mut backlog = Backlog::new(ev, written.clone().map(|(id, _)| ev.entity(id).span));
        for (id, stops) in written {
            let chain = this.chain(ev, id, stops)?;
            let last = stops.len().saturating_sub(2);
            let added =
                Fields::of(ev, id).and_then(|mut fields| this.add(&mut fields, &chain, last));
            if added.is_err() {
                this.flawed
                    .extend(chain.arrows.iter().flat_map(|arrow| [arrow.from, arrow.to]));
            }
            backlog.done(ev, ev.entity(id).span);
        }
        this.check_weights(ev);
        holding::check_targets(ev, elements, &this.routes);
        if this.has_lost_sender {
            Err(ErrorReported)
        } else {
            Ok(this.routes)
        }
    }

    /// The chain through these stops. It fails only past the limit.
    fn chain<'a>(
        &mut self,
        ev: &mut Evaluator<'a>,
        id: EntityId,
        stops: &'a [Expr],
    ) -> Result<Chain, ErrorReported> {
        let frame = ev.entity(id).frame.clone();
        let values: Vec<_> = stops
            .iter()
            .map(|stop| ev.in_namespace(frame.namespace, |ev| ev.eval(stop, &frame)))
            .collect();
        let mut chain = Chain::default();
        for index in 1..stops.len() {
            let mut elements_at = |index: usize, end| -> Result<_, ErrorReported> {
                let stop = values[index].as_ref().map_err(|_| ErrorReported)?;
                if index == 0 && matches!(stop.form, Form::Pick(_)) {
                    let message = "a key can pick where a load goes, but not where it comes from";
                    let error = Diagnostic::error(Code::Route, message).label(stops[0].span, "");
                    return Err(ev.report(
                        error.help("start the route at the whole family, as in `machine -> …`"),
                    ));
                }
                let mut elements = Vec::new();
                gather(ev, stop, (end, stops[index].span), 0, &mut elements)?;
                Ok(elements)
            };
            let senders = elements_at(index - 1, End::Exit);
            let receivers = elements_at(index, End::Entry);
            let span = stops[index - 1].span.to(stops[index].span);
            self.has_lost_sender |= senders.is_err();
            let (Ok(senders), Ok(receivers)) = (&senders, &receivers) else {
                let known = [senders, receivers].into_iter().flatten().flatten();
                self.flawed.extend(known.map(|member| member.element));
                continue;
            };
            if self.routes.len()
                + chain.arrows.len()
                + senders.len().saturating_mul(receivers.len())
                > MAX_ROUTES
            {
                return Err(ev.too_many_routes(span));
            }
            let mut targets = Vec::with_capacity(receivers.len());
            for receiver in receivers {
                let pick = receiver.is_picked.is_some().then_some(chain.picks.len());
                chain.picks.extend(receiver.is_picked.clone());
                targets.push((receiver.element, pick));
            }
            for sender in senders {
                chain.arrows.extend(targets.iter().map(|&(to, pick)| Arrow {
                    from: sender.element,
                    to,
                    span,
                    place: index - 1,
                    pick,
                }));
            }
        }
        Ok(chain)
    }

    /// Adds a route for each arrow of a chain, with the chain's fields. `last` is the place of its
    /// last arrow.
    fn add(
        &mut self,
        fields: &mut Fields,
        chain: &Chain,
        last: usize,
    ) -> Result<(), ErrorReported> {
        let arrows = &chain.arrows[..];
        fields.require_with(&[FROM, TO, STAYS, VIA], &[BY])?;
        fields.require_with(&[TOUR], &[VIA])?;
        fields
            .one_of(&[DISTANCE, LEAVES_AT])
            .and(fields.one_of(&[DISTANCE, JOINS_AT]))?;
        let Some(&Arrow { from, to, span, .. }) = arrows.first() else {
            return Ok(());
        };
        let shared = ir::Route {
            from,
            to,
            span,
            when: fields.optional(WHEN)?,
            otherwise: fields.flag(OTHERWISE)?,
            weight: fields.optional(WEIGHT)?,
            priority: holding::merge_priority(fields)?,
            dropped: fields.flag(DROPPED)?,
            count: fields.optional(COUNT)?,
            leaves_at: None,
            joins_at: None,
            carriage: None,
            take: None,
            give: None,
        };
        let take = holding::take(fields)?.map(Box::new);
        let give = fields.optional(GIVE)?.map(Box::new);
        let conditions = conditions_of_picks(fields, chain)?;
        let transport = self.carriages.transport(fields)?;
        let mut routes = Vec::with_capacity(arrows.len());
        for &arrow in arrows {
            let kinds =
                [arrow.from, arrow.to].map(|end| fields.ev.kind_of(fields.ev.element_entity(end)));
            let [Some(sender), Some(receiver)] = kinds else {
                return Err(ErrorReported);
            };
            let entity = fields.ev.element_entity(arrow.from);
            let is_patient =
                Kinds::STATIONS.has(sender) && fields.ev.written(entity, PATIENCE).is_none();
            if shared.dropped && (is_patient || !Kinds::DROPPING.has(sender)) {
                let message = format!(
                    "`{}` is {}, which drops no loads",
                    self.name(arrow.from),
                    sender.with_article()
                );
                let help = "a source with `when_blocked: \"drop\"` does, and a buffer or a station with `patience`; write that arrow on its own";
                return Err(fields.refuse(DROPPED, message, help));
            }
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
                when: arrow
                    .pick
                    .map(|pick| &conditions[pick])
                    .or(shared.when.as_ref())
                    .cloned(),
                take: take.as_ref().filter(|_| arrow.place == 0).cloned(),
                give: give.as_ref().filter(|_| arrow.place == last).cloned(),
                count,
                leaves_at,
                joins_at,
                ..shared.clone()
            };
            if let Some(transport) = &transport {
                if let Some(loads) = self.loads_that_cannot_wait(&route) {
                    let help =
                        "lead them into a buffer, and have the vehicle fetch them from there";
                    return Err(fields.refuse(
                        BY,
                        format!("{loads} cannot wait for a vehicle"),
                        help,
                    ));
                }
                route.carriage = Some(self.carriages.of(fields, transport, &route)?.into());
            }
            if route.take.is_some()
                && let Some(loads) = self.loads_that_cannot_wait(&route)
            {
                return Err(holding::refuse_take(fields, loads, sender));
            }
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

    /// Refuses a field that suits none of the arrows of its chain. It goes to those that it suits.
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

    /// The loads of a route as a message names them, if they cannot wait before it.
    fn loads_that_cannot_wait(&self, route: &ir::Route) -> Option<&'static str> {
        match &self.elements[route.from.index()].kind {
            _ if route.dropped => Some("loads that are dropped"),
            _ if route.leaves_at.is_some() => Some("loads along a sorter"),
            ir::Kind::Belt(belt) if belt.closed => Some("loads on a closed belt"),
            ir::Kind::Gate(_) => Some("loads at a gate"),
            _ => None,
        }
    }

    /// Checks that all routes out of an element have a weight, or none. Dropped loads choose among
    /// their own routes.
    fn check_weights(&mut self, ev: &mut Evaluator) {
        if self.routes.iter().all(|route| route.weight.is_none()) {
            return;
        }
        let mut first = HashMap::default();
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

/// For each target that a key may pick, the condition of the routes to it, with the chain's `when`.
fn conditions_of_picks(fields: &mut Fields, chain: &Chain) -> Result<Vec<Formula>, ErrorReported> {
    let when = fields.given(WHEN);
    let mut conditions = Vec::with_capacity(chain.picks.len());
    for arrow in &chain.arrows {
        if arrow.pick == Some(conditions.len()) {
            let is_picked = &chain.picks[conditions.len()];
            let span = if when.is_some() {
                fields.span(WHEN)
            } else {
                arrow.span
            };
            // A `when` may guard what the key reads, so it comes first.
            let condition = match &when {
                Some(when) => both(fields.ev, when, Some(is_picked), span)?,
                None => is_picked.clone(),
            };
            conditions.push(fields.ev.formula(&condition, span)?);
        }
    }
    Ok(conditions)
}
