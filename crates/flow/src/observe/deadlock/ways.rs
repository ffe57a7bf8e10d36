//! Whether a load may still get along a route: its conditions, the gates on the way, and room at
//! the end.

use diorama_ir::{self as ir, Dispatch, ElementId, Kind, LoadId};
use foldhash::HashMap;

use super::conditions::Outcomes;
use super::logic::Prospect;
use super::{Analysis, Party, Reason, Wait};
use crate::elements::Element;
use crate::kernel::link::LinkId;
use crate::transfer::offer::{Exit, Offer};
use crate::transfer::taking::Asker;

/// The search for the ways of one load, or of any that may come.
struct WaySearch<'w> {
    origin: ElementId,
    load: Option<LoadId>,
    wait: &'w mut Wait,
    /// The gates that it has come to, with whether it may get past each.
    gates: HashMap<ElementId, Prospect>,
    /// Those of them whose routes have yet to be looked at.
    pending: Vec<ElementId>,
}

impl Analysis<'_, '_, '_> {
    pub fn any_offer_leaves(
        &mut self,
        sender: ElementId,
        offers: &[Offer],
        wait: &mut Wait,
    ) -> Prospect {
        let mut leaves = Vec::new();
        for offer in offers {
            self.simulation.watchdog.count_searched_load();
            if self.simulation.askers.all.contains_key(&offer.load) {
                leaves.push(self.wait_for(Party::Load(offer.load), Reason::Blocked, wait));
                continue;
            }
            let load = &self.simulation.world.kernel.loads[offer.load];
            let is_passing = matches!(offer.exit, Exit::Passing(_));
            wait.since = wait
                .since
                .max(if is_passing { load.entered } else { load.ready });
            let mut search = WaySearch::new(sender, Some(offer.load), wait);
            let way = match offer.exit {
                Exit::Delivery(link) => self.beyond(link, &mut search),
                exit => self.way_out(sender, exit, &mut search),
            };
            self.follow_gates(&mut search);
            if way == Prospect::SURE {
                return way;
            }
            leaves.push(way);
        }
        self.logic.any(leaves)
    }

    /// That a load which is yet to be offered could leave.
    pub(super) fn way_for_any_load(&mut self, sender: ElementId) -> Prospect {
        let mut wait = Wait::default();
        let mut search = WaySearch::new(sender, None, &mut wait);
        let links = &self.simulation.world.plan.exits[sender.index()].all;
        let way = self.any_route(links, links, &mut search);
        self.follow_gates(&mut search);
        way
    }

    /// That the target of a load which has its resources takes it.
    pub(super) fn room_at_end(&mut self, load: LoadId, asker: &Asker, wait: &mut Wait) -> Prospect {
        self.beyond(
            asker.link,
            &mut WaySearch::new(asker.sender, Some(load), wait),
        )
    }

    /// That a route or a gate closes on the way of a load that waits for resources.
    pub(super) fn way_closes(&mut self, load: LoadId, asker: &Asker) -> Prospect {
        let plan = self.simulation.world.plan;
        let mut wait = Wait::default();
        let mut search = WaySearch::new(asker.sender, Some(load), &mut wait);
        let mut closings = Vec::new();
        for link in asker.way() {
            let rivals = &plan.exits[plan.link(link).from.index()].ordinary;
            let openings = rivals.iter().zip(self.openings(rivals, &mut search));
            closings.extend(
                openings
                    .filter(|(rival, _)| **rival == link)
                    .map(|(_, opening)| opening.fails),
            );
        }
        for link in &asker.gates {
            closings.push(match &plan.element(plan.link(*link).to).kind {
                Kind::Gate(ir::Gate::When(condition)) => self.outcomes(Some(condition), None).fails,
                _ => Prospect::SURE,
            });
        }
        self.logic.any(closings)
    }

    pub(super) fn passage_through(&mut self, gate: ElementId) -> Prospect {
        let opens = self.gate_opens(gate, None);
        let has_way = self.way_for_any_load(gate);
        self.logic.all([opens, has_way])
    }

    fn way_out(&mut self, sender: ElementId, exit: Exit, search: &mut WaySearch) -> Prospect {
        let world = &self.simulation.world;
        let plan = world.plan;
        let exits = &plan.exits[sender.index()];
        let (here, rivals) = match exit {
            Exit::Passing(Some(divert)) => (&exits.diverts[divert as usize].1, &exits.all),
            Exit::Passing(None) => (&exits.ordinary, &exits.all),
            _ => (&exits.ordinary, &exits.ordinary),
        };
        let drawn = search.load.filter(|_| exits.is_weighted).map(|load| {
            let load = &world.kernel.loads[load];
            exits
                .way_for(load.route_draw)
                .map_or(load.choice, |way| way.link)
        });
        if let Some(drawn) = drawn.filter(|drawn| rivals.contains(drawn)) {
            let here: Vec<_> = here.iter().copied().filter(|link| *link == drawn).collect();
            return self.any_route(&here, rivals, search);
        }
        if plan.element(sender).dispatch != Dispatch::RoundRobin || exits.is_weighted {
            return self.any_route(here, rivals, search);
        }
        // In a round robin, a route has its turn only if those before it are closed.
        let next_turn = self.simulation.router.next_turn(sender);
        let mut in_turn: Vec<_> = rivals
            .iter()
            .copied()
            .zip(self.openings(rivals, search))
            .collect();
        in_turn.sort_by_key(|(link, _)| (link.0 < next_turn, *link));
        let mut has_turn = Prospect::SURE;
        let mut ways = Vec::new();
        for (link, opening) in in_turn {
            let is_taken = self.logic.all([has_turn, opening.holds]);
            if here.contains(&link) {
                ways.push(self.along(link, is_taken, search));
            }
            has_turn = self.logic.all([has_turn, opening.fails]);
        }
        self.logic.any(ways)
    }

    /// `rivals` are the routes that `otherwise` looks at, in written order. They include `links`.
    fn any_route(
        &mut self,
        links: &[LinkId],
        rivals: &[LinkId],
        search: &mut WaySearch,
    ) -> Prospect {
        let openings = self.openings(rivals, search);
        let open = rivals
            .iter()
            .zip(openings)
            .filter(|(link, _)| links.binary_search(link).is_ok());
        let ways: Vec<_> = open
            .map(|(link, opening)| self.along(*link, opening.holds, search))
            .collect();
        self.logic.any(ways)
    }

    /// For each route, whether it may be open to the load, and whether it may be closed.
    fn openings(&mut self, links: &[LinkId], search: &mut WaySearch) -> Vec<Outcomes> {
        let plan = self.simulation.world.plan;
        let routes = || links.iter().map(|link| plan.link(*link).route);
        let mut openings = Vec::new();
        for route in routes() {
            openings.push(self.outcomes(route.when.as_ref(), search.load));
            if let (Some(condition), Some(load)) = (&route.when, search.load) {
                self.note_causes(condition, Some(load), search.origin, None, search.wait);
            }
        }
        let ordinary = || {
            routes()
                .zip(&openings)
                .filter(|(route, _)| !route.otherwise)
                .map(|(_, opening)| opening)
        };
        let none_open = self.logic.all(ordinary().map(|opening| opening.fails));
        let one_open = self.logic.any(ordinary().map(|opening| opening.holds));
        for (_, opening) in routes()
            .zip(&mut openings)
            .filter(|(route, _)| route.otherwise)
        {
            opening.holds = self.logic.all([opening.holds, none_open]);
            opening.fails = self.logic.any([opening.fails, one_open]);
        }
        openings
    }

    fn along(&mut self, link: LinkId, is_open: Prospect, search: &mut WaySearch) -> Prospect {
        if is_open == Prospect::NEVER {
            return is_open;
        }
        let beyond = self.beyond(link, search);
        self.logic.all([is_open, beyond])
    }

    /// That the link's target takes the load.
    fn beyond(&mut self, id: LinkId, search: &mut WaySearch) -> Prospect {
        let plan = self.simulation.world.plan;
        let link = plan.link(id);
        if plan.is_gate(link.to) && !link.calls_vehicle() {
            return *search.gates.entry(link.to).or_insert_with(|| {
                search.pending.push(link.to);
                self.logic.declare()
            });
        }
        let Some(load) = search.load else {
            return if link.to == search.origin {
                Prospect::SURE
            } else {
                self.room_for_any_load(link.to)
            };
        };
        let simulation = &mut *self.simulation;
        let target = &mut simulation.elements[link.to.index()];
        if !target.is_shut_to(load, link, search.origin, &mut simulation.world) {
            return Prospect::SURE;
        }
        let key = match target {
            Element::Station(station) => station.changing_key(link),
            _ => None,
        };
        let room = self.wait_for(Party::Room(link.to), Reason::Blocked, search.wait);
        let Some(key) = key else {
            return room;
        };
        let changes = self.key_change(key, load);
        self.logic.any([room, changes])
    }

    /// Other senders may move a gate's turn or draw on, so any of its open routes will do.
    fn follow_gates(&mut self, search: &mut WaySearch) {
        while let Some(gate) = search.pending.pop() {
            let opens = self.gate_opens(
                gate,
                search.load.map(|_| (search.origin, &mut *search.wait)),
            );
            let links = &self.simulation.world.plan.exits[gate.index()].ordinary;
            let has_way = self.any_route(links, links, search);
            let gets_past = self.logic.all([opens, has_way]);
            self.logic.define(search.gates[&gate], gets_past);
        }
    }

    /// `waiting` is the element whose load stands at the gate, with its wait.
    fn gate_opens(&mut self, gate: ElementId, waiting: Option<(ElementId, &mut Wait)>) -> Prospect {
        let world = &self.simulation.world;
        let Kind::Gate(ir::Gate::When(condition)) = &world.plan.element(gate).kind else {
            return Prospect::SURE;
        };
        if world.kernel.flag(gate) {
            return Prospect::SURE;
        }
        if let Some((sender, wait)) = waiting {
            self.note_causes(condition, None, sender, Some(gate), wait);
        }
        self.outcomes(Some(condition), None).holds
    }

    /// That the target has room for some load.
    pub fn room_for_any_load(&mut self, target: ElementId) -> Prospect {
        if self.simulation.elements[target.index()].is_full(&self.simulation.world) {
            self.prospect(Party::Room(target))
        } else {
            Prospect::SURE
        }
    }
}

impl<'w> WaySearch<'w> {
    fn new(origin: ElementId, load: Option<LoadId>, wait: &'w mut Wait) -> WaySearch<'w> {
        WaySearch {
            origin,
            load,
            wait,
            gates: HashMap::default(),
            pending: Vec::new(),
        }
    }
}
