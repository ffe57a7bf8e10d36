//! The state of routing: the formulas of the routes, what each sender remembers, and the search in
//! hand.

use diorama_formula::random::weighted;
use diorama_ir::{self as ir, ElementId, LoadId, Value};
use indexmap::IndexMap;

use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::link::LinkId;
use crate::kernel::rank::{BoundRank, RankKeys, priority_of};
use crate::plan::Link;
use crate::plan::switch::Arm;
use crate::services::watchers::Attempt;
use crate::world::World;

/// What the search for a load's way keeps between searches, and within one.
pub struct Router<'a> {
    /// The links into the gates that the move in hand passes.
    pub path: Vec<LinkId>,
    /// The buffers that rank their loads, and have turned one away for want of room.
    pub full_buffers: Vec<ElementId>,
    /// The gates that have stopped the load in hand.
    pub(super) stopping_gates: Vec<ElementId>,
    /// While it is set, no other element takes a load.
    pub only_target: Option<ElementId>,
    /// The formulas of each route that has any.
    formulas: Vec<Option<Box<RouteFormulas<'a>>>>,
    /// What each element remembers.
    pub(super) senders: Vec<SenderState>,
    /// The routes under consideration. Each gate on the way stacks its own on top.
    pub(super) candidates: Vec<RouteCandidate>,
    /// How many searches there have been.
    pub(super) searches: u64,
}

/// The formulas of a route.
struct RouteFormulas<'a> {
    when: Option<BoundFormula<'a>>,
    weight: Option<BoundFormula<'a>>,
    take: Option<BoundFormula<'a>>,
    priority: Option<BoundRank<'a>>,
    give: Option<BoundFormula<'a>>,
}

/// What a sender or a gate remembers from one search to the next.
#[derive(Clone, Default)]
pub(super) struct SenderState {
    /// Round robin goes on with the first open route from this one.
    pub(super) next_turn: u32,
    /// A gate's draw among weighted routes, which holds until a load passes.
    pub(super) route_draw: Option<f64>,
    /// When it was last found to lead nowhere, so that one search tries no gate twice.
    pub(super) failed_search: u64,
}

/// A route under consideration for one load.
#[derive(Clone, Copy)]
pub(super) struct RouteCandidate {
    pub(super) link: LinkId,
    pub(super) is_open: bool,
    /// Whether `is_open` may be otherwise later, for the same load.
    pub(super) may_change: bool,
}

impl<'a> Router<'a> {
    pub fn new(world: &World<'a, '_>) -> Router<'a> {
        // Routes between the same two elements are told apart by their order.
        let mut duplicates: IndexMap<_, u32> = IndexMap::new();
        let mut formulas = Vec::new();
        for route in &world.plan.model.routes {
            if route.when.is_none()
                && route.weight.is_none()
                && route.holding_formulas().next().is_none()
            {
                formulas.push(None);
                continue;
            }
            let duplicate = duplicates
                .entry((route.from, route.to))
                .and_modify(|count| *count += 1)
                .or_default()
                .to_string();
            let from = world.name(route.from);
            let to = world.name(route.to);
            let names = |field| [from, to, &duplicate, field];
            let bind = |name, formula: Option<&'a ir::Formula>| {
                Some(BoundFormula::new(formula?, &names(name), &world.kernel))
            };
            let take = route.take.as_deref();
            let priority = take.and_then(|take| take.priority.as_ref());
            formulas.push(Some(Box::new(RouteFormulas {
                when: bind("when", route.when.as_ref()),
                weight: bind("weight", route.weight.as_ref()),
                take: bind("take", take.map(|take| &take.needs)),
                priority: priority
                    .map(|rank| BoundRank::new(rank, &names("priority"), &world.kernel)),
                give: bind("give", route.give.as_deref()),
            })));
        }
        Router {
            path: Vec::new(),
            full_buffers: Vec::new(),
            stopping_gates: Vec::new(),
            only_target: None,
            formulas,
            senders: vec![SenderState::default(); world.plan.model.elements.len()],
            candidates: Vec::new(),
            searches: 0,
        }
    }

    /// A round robin goes on with the first open route from the link of this number.
    pub fn next_turn(&self, sender: ElementId) -> u32 {
        self.senders[sender.index()].next_turn
    }

    pub fn note_taken(&mut self, link: LinkId, world: &mut World) {
        let Link { route, from, .. } = *world.plan.link(link);
        if !route.dropped {
            let sender = &mut self.senders[from.index()];
            sender.next_turn = link.0 + 1;
            sender.route_draw = None;
            if world.plan.is_gate(from) {
                // The next route in turn may take what the last one would not.
                world.offer_room(from);
            }
        }
    }

    /// What a load is to take on a route that has `take`, and the priority of its request.
    pub(super) fn take_on(
        &mut self,
        route: LinkId,
        load: LoadId,
        world: &mut World,
    ) -> Option<(Value, RankKeys)> {
        let formulas = self.formulas[route.index()].as_mut()?;
        let resources = formulas.take.as_mut()?.value(load, &mut world.kernel);
        Some((
            resources,
            priority_of(&mut formulas.priority, load, &mut world.kernel),
        ))
    }

    /// What a load is to give on a route that has `give`.
    pub(super) fn give_on(
        &mut self,
        route: LinkId,
        load: LoadId,
        world: &mut World,
    ) -> Option<Value> {
        let give = self.formulas[route.index()].as_mut()?.give.as_mut()?;
        Some(give.value(load, &mut world.kernel))
    }

    /// Stacks these routes as candidates, each open or not for this load.
    pub(super) fn evaluate_routes(
        &mut self,
        links: &[LinkId],
        load: LoadId,
        origin: ElementId,
        world: &mut World,
    ) {
        let start = self.candidates.len();
        let mut any_open = false;
        let mut any_may_change = false;
        let mut evaluate = |link: LinkId, world: &mut World| {
            let candidate = self.evaluate_route(link, load, origin, world);
            if !world.plan.link(link).route.otherwise {
                any_open |= candidate.is_open;
                any_may_change |= candidate.may_change;
            }
            self.candidates.push(candidate);
        };
        // The routes that a switch leaves out are shut for good, and so have no say.
        match switched(links, load, world) {
            Some(arms) => arms.iter().for_each(|arm| evaluate(arm.link, world)),
            None => links.iter().for_each(|link| evaluate(*link, world)),
        }
        let stays_shut = self.candidates[start..].iter().any(|other| {
            other.is_open && !other.may_change && !world.plan.link(other.link).route.otherwise
        });
        for candidate in self.candidates[start..]
            .iter_mut()
            .filter(|one| world.plan.link(one.link).route.otherwise)
        {
            candidate.may_change =
                !stays_shut && (candidate.may_change || candidate.is_open && any_may_change);
            candidate.is_open &= !any_open;
        }
    }

    fn evaluate_route(
        &mut self,
        link: LinkId,
        load: LoadId,
        origin: ElementId,
        world: &mut World,
    ) -> RouteCandidate {
        let mut candidate = RouteCandidate {
            link,
            is_open: true,
            may_change: false,
        };
        if let Some(RouteFormulas {
            when: Some(when), ..
        }) = self.formulas[link.index()].as_deref_mut()
        {
            world.kernel.interpreter.get_mut().forget_reads();
            candidate.is_open = when.holds(load, &mut world.kernel);
            candidate.may_change = world
                .watchers
                .watch(origin, Attempt::Move, &mut world.kernel);
        }
        candidate
    }

    /// The weighted route that `route_draw` falls on, among the open candidates from `start`.
    pub(super) fn draw(
        &mut self,
        start: usize,
        route_draw: f64,
        load: LoadId,
        world: &mut World,
    ) -> Option<LinkId> {
        let mut weights = Vec::with_capacity(self.candidates.len() - start);
        for candidate in &self.candidates[start..] {
            let formulas = self.formulas[candidate.link.index()].as_mut();
            let field = formulas.and_then(|formulas| formulas.weight.as_mut());
            let Some(field) = field.filter(|_| candidate.is_open) else {
                weights.push(0.0);
                continue;
            };
            let weight = field.number(load, &mut world.kernel);
            if !(0.0..=f64::MAX).contains(&weight) {
                let message =
                    format!("this weight is {weight}, but it must be finite and not negative");
                field.refuse(&message, &mut world.kernel);
            }
            weights.push(weight);
        }
        let index = weighted(weights.iter().copied(), route_draw)?;
        Some(self.candidates[start + index].link)
    }
}

/// Those of these routes that may be open to the load, if they are all that their sender has and it
/// has a switch.
fn switched<'a>(links: &[LinkId], load: LoadId, world: &World<'a, '_>) -> Option<&'a [Arm]> {
    let first = world.plan.link(*links.first()?);
    let exits = &world.plan.exits[first.from.index()];
    let is_all = links.len() == exits.all.len() && !first.route.dropped;
    let switch = exits.switch.as_ref().filter(|_| is_all)?;
    Some(&switch.cases[switch.case(load, &world.kernel)?])
}
