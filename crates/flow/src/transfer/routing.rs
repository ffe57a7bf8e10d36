//! Chooses the route that a load takes: conditions, weights, dispatch, and gates on the way. It is
//! a depth-first search through the gates, which tries each at most once.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{Dispatch, ElementId, LoadId};

use super::backlog::{Backlog, backlog_of};
use super::offer::{Exit, Offer};
use super::router::RouteCandidate;
use crate::elements::Element;
use crate::kernel::link::LinkId;
use crate::plan::{Leg, Link};
use crate::simulation::Simulation;

/// The most gates that one move may pass.
const MAX_GATES: usize = 256;

/// What stays the same through the search for one load's way.
#[derive(Clone, Copy)]
struct RouteSearch {
    origin: ElementId,
    load: LoadId,
    is_sought: bool,
    number: u64,
}

impl Simulation<'_, '_> {
    /// The last link of a way that can take the load now. If there is none, the sender is woken
    /// when there may be.
    pub(super) fn route(&mut self, sender: ElementId, offer: Offer) -> Option<LinkId> {
        self.router.searches += 1;
        let search = RouteSearch {
            origin: sender,
            load: offer.load,
            is_sought: offer.exit == Exit::Sought,
            number: self.router.searches,
        };
        let found = match offer.exit {
            Exit::Delivery(link) => self.follow(link, search),
            exit => self.choose(sender, exit, search),
        };
        let is_stopped = found.is_none() && self.router.only_target.is_none();
        while let Some(gate) = self.router.stopping_gates.pop() {
            if is_stopped && let Element::Gate(gate) = &mut self.elements[gate.index()] {
                gate.wanted.switch(self.world.kernel.now, 1);
            }
        }
        found
    }

    /// The last link of a way out of a sender or a gate, by its `dispatch`.
    fn choose(&mut self, sender: ElementId, exit: Exit, search: RouteSearch) -> Option<LinkId> {
        let start = self.router.candidates.len();
        let is_final = self.push_candidates(sender, exit, search.load, search.origin);
        let end = self.router.candidates.len();
        let found = if !self.router.candidates[start..]
            .iter()
            .any(|candidate| candidate.is_open)
        {
            let is_settled = self.router.candidates[start..]
                .iter()
                .all(|one| !one.may_change);
            // A buffer with no route at all keeps its loads until their patience ends.
            let has_routes = !self.world.plan.exits[sender.index()].ordinary.is_empty();
            if is_final && !search.is_sought && is_settled && has_routes
                || self.circles_for_good(exit, search)
            {
                self.refuse_load(sender, search.load);
            }
            None
        } else if self.world.plan.element(sender).dispatch == Dispatch::Shortest {
            self.shortest(start, search)
        } else {
            (start..end).find_map(|index| {
                let candidate = self.router.candidates[index];
                if candidate.is_open {
                    self.follow(candidate.link, search)
                } else {
                    None
                }
            })
        };
        self.router.candidates.truncate(start);
        found
    }

    /// Whether the load passes the last way out of a loop, and all of them will always refuse it.
    fn circles_for_good(&mut self, exit: Exit, search: RouteSearch) -> bool {
        let plan = self.world.plan;
        let start = self.router.candidates.len();
        let exits = &plan.exits[search.origin.index()];
        let last = Exit::Passing((exits.diverts.len() as u32).checked_sub(1));
        let origin = &self.elements[search.origin.index()];
        if exit != last || !matches!(origin, Element::Belt(belt) if belt.is_plain_loop(plan)) {
            return false;
        }
        self.router
            .evaluate_routes(&exits.all, search.load, search.origin, &mut self.world);
        self.router
            .candidates
            .drain(start..)
            .all(|one| !one.is_open && !one.may_change)
    }

    /// Stacks the routes that the load may take from this outlet. Says whether it has no other.
    fn push_candidates(
        &mut self,
        sender: ElementId,
        exit: Exit,
        load: LoadId,
        origin: ElementId,
    ) -> bool {
        let router = &mut self.router;
        let world = &mut self.world;
        let plan = world.plan;
        let start = router.candidates.len();
        let exits = &plan.exits[sender.index()];
        let here = match exit {
            Exit::Dropped => &exits.dropped,
            Exit::Passing(Some(divert)) => &exits.diverts[divert as usize].1,
            _ => &exits.ordinary,
        };
        let is_passing = matches!(exit, Exit::Passing(_));
        if is_passing && let Some(roulette) = &exits.roulette {
            let load = &mut world.kernel.loads[load];
            load.choice = roulette.route_for(load.route_draw);
            router.candidates.push(RouteCandidate {
                link: load.choice,
                is_open: here.binary_search(&load.choice).is_ok(),
                may_change: false,
            });
            return false;
        }
        let is_weighted = here
            .first()
            .is_some_and(|link| plan.link(*link).route.weight.is_some());
        // On a sorter, weights and `otherwise` weigh up the routes further along too.
        let looks_ahead =
            is_passing && (is_weighted || here.iter().any(|link| plan.link(*link).route.otherwise));
        router.evaluate_routes(
            if looks_ahead { &exits.all } else { here },
            load,
            origin,
            world,
        );

        let only = if is_weighted && exit == Exit::Dropped {
            let route_draw = world.kernel.occupancies[sender.index()]
                .draw_for_route()
                .unwrap_or_default();
            router.draw(start, route_draw, load, world)
        } else if is_weighted && plan.is_gate(sender) {
            let route_draw = &mut router.senders[sender.index()].route_draw;
            let route_draw = *route_draw.get_or_insert_with(|| {
                world.kernel.occupancies[sender.index()]
                    .draw_for_route()
                    .unwrap_or_default()
            });
            router.draw(start, route_draw, load, world)
        } else if is_weighted {
            let drawn = world.kernel.loads[load].choice;
            if !router.candidates[start..]
                .iter()
                .any(|candidate| candidate.link == drawn)
            {
                let drawn = router.draw(start, world.kernel.loads[load].route_draw, load, world);
                world.kernel.loads[load].choice = drawn.unwrap_or(LinkId::NONE);
            }
            Some(world.kernel.loads[load].choice).filter(|link| *link != LinkId::NONE)
        } else if plan.element(sender).dispatch == Dispatch::RoundRobin && exit != Exit::Dropped {
            let next_turn = router.senders[sender.index()].next_turn;
            if is_passing && !looks_ahead {
                router.candidates.truncate(start);
                router.evaluate_routes(&exits.all, load, origin, world);
            }
            let open = router.candidates[start..]
                .iter()
                .filter(|candidate| candidate.is_open);
            open.map(|candidate| candidate.link)
                .min_by_key(|link| (link.0 < next_turn, *link))
        } else {
            None
        };
        for candidate in &mut router.candidates[start..] {
            let is_left_out = only.map_or(is_weighted, |only| only != candidate.link);
            if is_left_out || is_passing && here.binary_search(&candidate.link).is_err() {
                candidate.is_open = false;
                candidate.may_change &= !is_weighted || only.is_none();
            }
        }
        exit != Exit::Dropped && !is_passing
    }

    /// The way to the target with the least backlog, among the candidates from `start`.
    fn shortest(&mut self, start: usize, search: RouteSearch) -> Option<LinkId> {
        let depth = self.router.path.len();
        let mut best = None::<(Backlog, LinkId, Vec<LinkId>)>;
        for index in start..self.router.candidates.len() {
            let candidate = self.router.candidates[index];
            if candidate.is_open
                && let Some(last) = self.follow(candidate.link, search)
            {
                let backlog = backlog_of(
                    self.world.plan.link(last).to,
                    self.world.plan,
                    &self.world.kernel,
                );
                if best
                    .as_ref()
                    .is_none_or(|(shortest, ..)| backlog < *shortest)
                {
                    best = Some((backlog, last, self.router.path[depth..].to_vec()));
                }
                self.router.path.truncate(depth);
            }
        }
        let (_, last, gates) = best?;
        self.router.path.extend(gates);
        Some(last)
    }

    /// The last link of a way that begins with this one. With none, the sender waits on the link.
    fn follow(&mut self, id: LinkId, search: RouteSearch) -> Option<LinkId> {
        let plan = self.world.plan;
        let link = plan.link(id);
        let found = if plan.is_gate(link.to) && !link.calls_vehicle() {
            let found = self.follow_gate(id, link.to, search);
            if found.is_none() {
                self.router.stopping_gates.push(link.to);
            }
            found
        } else {
            self.admits(link, search).then_some(id)
        };
        if found.is_none() {
            self.world.wait_for(id, link.to);
        }
        found
    }

    fn follow_gate(
        &mut self,
        link: LinkId,
        gate: ElementId,
        search: RouteSearch,
    ) -> Option<LinkId> {
        if !self.world.kernel.flag(gate)
            || self.router.senders[gate.index()].failed_search == search.number
        {
            return None;
        }
        if self.router.path.len() == MAX_GATES {
            let message = format!(
                "a load passes more than {MAX_GATES} gates in a row at `{}`",
                self.world.name(gate)
            );
            let stop = Diagnostic::error(Code::Limit, message)
                .label(self.world.plan.element(gate).span, "");
            self.world
                .kernel
                .halt(stop.help("put a buffer between them, or join their conditions with `and`"));
            return None;
        }
        self.router.path.push(link);
        let found = self.choose(gate, Exit::Ordinary, search);
        if found.is_none() {
            self.router.path.pop();
            self.router.senders[gate.index()].failed_search = search.number;
        }
        found
    }

    /// Whether the link's target takes a load of `sender` that has no other way.
    pub(super) fn takes_load(&mut self, link: &Link, sender: ElementId, load: LoadId) -> bool {
        let search = RouteSearch {
            origin: sender,
            load,
            is_sought: false,
            number: self.router.searches,
        };
        self.admits(link, search)
    }

    /// Whether the link's target takes the load now.
    fn admits(&mut self, link: &Link, search: RouteSearch) -> bool {
        if self
            .router
            .only_target
            .is_some_and(|target| target != link.to)
        {
            return false;
        }
        let is_return = link.returns_to(search.origin) && !link.route.dropped;
        if search.is_sought {
            let Element::Station(station) = &mut self.elements[link.to.index()] else {
                return false;
            };
            if !station.has_match_for(search.load, link, &mut self.world) {
                return false;
            }
        }
        if link.calls_vehicle() && !self.may_call(link) {
            return false;
        }
        let occupancy = &self.world.kernel.occupancies[link.to.index()];
        let has_admission_rule = occupancy.has_admission_rule;
        // A load that comes back finds its own place free, and one that is delivered its reserved
        // one.
        if occupancy.has_room() || !has_admission_rule && (is_return || link.leg == Leg::Delivery) {
            return true;
        }
        let is_taken = has_admission_rule && {
            let target = &mut self.elements[link.to.index()];
            if is_return {
                target.can_take_back(search.load, link, &mut self.world)
            } else {
                target.can_take(search.load, link, &mut self.world)
            }
        };
        if !is_taken
            && self.contest.has_ranked_buffers
            && self.world.plan.is_ranked_buffer(link.to)
            && !self.router.full_buffers.contains(&link.to)
        {
            self.router.full_buffers.push(link.to);
        }
        is_taken
    }

    #[cold]
    fn refuse_load(&mut self, sender: ElementId, load: LoadId) {
        let plan = self.world.plan;
        let load = &self.world.kernel.loads[load];
        let element = plan.element(sender);
        let load_type = &plan.model.load_types[load.load_type.index()].name;
        let message = format!(
            "no route out of `{}` is open to {load_type} {}",
            element.name, load.number
        );
        let mut stop = Diagnostic::error(Code::NoRoute, message)
            .label(element.span, "the load cannot leave here");
        for link in plan.exits[sender.index()].all.iter().take(5) {
            stop = stop.label(plan.link(*link).route.span, "this refuses it");
        }
        self.world.kernel.halt(
            stop.help("add a route with `otherwise: true` for the loads that the others refuse"),
        );
    }
}
