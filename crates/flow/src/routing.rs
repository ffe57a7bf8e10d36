//! Chooses the route that a load takes: conditions, weights, dispatch, and gates on the way.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::random::weighted;
use diorama_ir::{Dispatch, ElementId, Kind, LoadId, Time};
use indexmap::IndexMap;

use super::Simulation;
use super::field::Field;
use super::place::{Offer, Outlet, Place};
use super::plan::{Leg, Link, LinkId};
use super::world::World;

/// The most gates that one move may pass.
const MAX_GATES: usize = 256;

pub struct Router<'a> {
    /// The links into the gates that the move in hand passes.
    pub path: Vec<LinkId>,
    /// The buffers that rank their loads, and have turned one away for want of room.
    pub full_buffers: Vec<ElementId>,
    /// The gates that have stopped the load in hand.
    stopping_gates: Vec<ElementId>,
    /// While it is set, no other element takes a load.
    pub only_target: Option<ElementId>,
    /// For each route.
    formulas: Vec<Option<Box<Formulas<'a>>>>,
    /// For each element.
    memories: Vec<Memory>,
    /// The routes under consideration. Each gate on the way stacks its own on top.
    candidates: Vec<Candidate>,
}

struct Formulas<'a> {
    when: Option<Field<'a>>,
    weight: Option<Field<'a>>,
}

#[derive(Clone, Default)]
struct Memory {
    /// Round robin goes on with the first open route from this one.
    next_turn: u32,
    /// A gate's draw among weighted routes, which holds until a load passes.
    luck: Option<f64>,
    /// When it was last found to lead nowhere, so that one search tries no gate twice.
    failed_search: u64,
    search: u64,
}

#[derive(Clone, Copy)]
struct Candidate {
    link: LinkId,
    is_open: bool,
    may_change: bool,
}

impl<'a> Router<'a> {
    pub fn new(world: &mut World<'a, '_>) -> Router<'a> {
        let mut twins: IndexMap<_, u32> = IndexMap::new();
        let formulas = world.plan.model.routes.iter().map(|route| {
            (route.when.is_some() || route.weight.is_some()).then(|| {
                let twin = twins
                    .entry((route.from, route.to))
                    .and_modify(|twin| *twin += 1)
                    .or_default()
                    .to_string();
                let from = world.name(route.from);
                let to = world.name(route.to);
                let field = |name, formula| Field::new(formula, &[from, to, &twin, name], world);
                let when = route.when.as_ref().map(|formula| field("when", formula));
                Box::new(Formulas {
                    when,
                    weight: route
                        .weight
                        .as_ref()
                        .map(|formula| field("weight", formula)),
                })
            })
        });
        let memories = vec![Memory::default(); world.passages.len()];
        Router {
            path: Vec::new(),
            full_buffers: Vec::new(),
            stopping_gates: Vec::new(),
            only_target: None,
            formulas: formulas.collect(),
            memories,
            candidates: Vec::new(),
        }
    }

    /// A round robin goes on with the first open route from the link of this number.
    pub fn next_turn(&self, sender: ElementId) -> u32 {
        self.memories[sender.index()].next_turn
    }

    pub fn note_taken(&mut self, link: LinkId, world: &mut World) {
        let Link { route, from, .. } = *world.plan.link(link);
        if !route.dropped {
            let memory = &mut self.memories[from.index()];
            memory.next_turn = link.0 + 1;
            memory.luck = None;
            if world.plan.is_gate(from) {
                // The next route in turn may take what the last one would not.
                world.offer_room(from);
            }
        }
    }

    /// Stacks these routes as candidates, each open or not for this load.
    fn consider(&mut self, links: &[LinkId], load: LoadId, origin: ElementId, world: &mut World) {
        let start = self.candidates.len();
        let mut any_open = false;
        let mut any_may_change = false;
        for &link in links {
            let mut candidate = Candidate {
                link,
                is_open: true,
                may_change: false,
            };
            if let Some(Formulas {
                when: Some(when), ..
            }) = self.formulas[link.index()].as_deref_mut()
            {
                candidate.is_open = when.value(load, world).is_true();
                candidate.may_change =
                    !world.machine.reads.is_empty() || world.machine.next_change < Time::NEVER;
                if candidate.may_change {
                    world.watch_for_sender(origin);
                }
            }
            if !world.plan.link(link).route.otherwise {
                any_open |= candidate.is_open;
                any_may_change |= candidate.may_change;
            }
            self.candidates.push(candidate);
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

    /// The weighted route that `luck` falls on, among the open candidates from `start`.
    fn draw(&mut self, start: usize, luck: f64, load: LoadId, world: &mut World) -> Option<LinkId> {
        let mut weights = Vec::with_capacity(self.candidates.len() - start);
        for candidate in &self.candidates[start..] {
            let field = self.formulas[candidate.link.index()]
                .as_mut()
                .and_then(|formulas| formulas.weight.as_mut());
            weights.push(field.filter(|_| candidate.is_open).map_or(0.0, |field| {
                let weight = field.number(load, world);
                if !(0.0..=f64::MAX).contains(&weight) {
                    field.refuse(
                        &format!("this weight is {weight}, but it must be finite and not negative"),
                        world,
                    );
                }
                weight
            }));
        }
        weighted(weights.iter().copied(), luck).map(|place| self.candidates[start + place].link)
    }
}

/// What `dispatch: "shortest"` compares, in this order. The lowest wins.
#[derive(PartialEq, PartialOrd)]
struct Backlog {
    is_off_shift: bool,
    loads_per_server: f64,
    is_down: bool,
}

/// What stays the same through the search for one load's way.
#[derive(Clone, Copy)]
struct Quest {
    origin: ElementId,
    load: LoadId,
    is_sought: bool,
    number: u64,
}

impl Simulation<'_, '_> {
    /// The last link of a way that can take the load now. If there is none, the sender is woken when there may be.
    pub(super) fn route(&mut self, sender: ElementId, offer: Offer) -> Option<LinkId> {
        self.router.memories[0].search += 1;
        let number = self.router.memories[0].search;
        let quest = Quest {
            origin: sender,
            load: offer.load,
            is_sought: offer.outlet == Outlet::Sought,
            number,
        };
        let found = match offer.outlet {
            Outlet::Delivery(link) => self.follow(link, quest),
            outlet => self.choose(sender, outlet, quest),
        };
        while let Some(gate) = self.router.stopping_gates.pop() {
            if let (Place::Gate(gate), None, None) = (
                &mut self.places[gate.index()],
                found,
                self.router.only_target,
            ) {
                gate.wanted.switch(self.world.now, 1);
            }
        }
        found
    }

    fn choose(&mut self, sender: ElementId, outlet: Outlet, quest: Quest) -> Option<LinkId> {
        let start = self.router.candidates.len();
        let is_final = self.narrow(sender, outlet, quest.load, quest.origin);
        let end = self.router.candidates.len();
        let found = if !self.router.candidates[start..]
            .iter()
            .any(|candidate| candidate.is_open)
        {
            let is_settled = self.router.candidates[start..]
                .iter()
                .all(|one| !one.may_change);
            // A buffer with no route at all keeps its loads until their patience ends.
            if is_final && !quest.is_sought && is_settled && start < end
                || self.circles_for_good(outlet, quest)
            {
                self.refuse_load(sender, quest.load);
            }
            None
        } else if self.world.plan.element(sender).dispatch == Dispatch::Shortest {
            self.shortest(start, quest)
        } else {
            (start..end).find_map(|place| {
                let candidate = self.router.candidates[place];
                candidate
                    .is_open
                    .then(|| self.follow(candidate.link, quest))
                    .flatten()
            })
        };
        self.router.candidates.truncate(start);
        found
    }

    /// Whether the load passes the last way out of a loop, and all of them will always refuse it.
    fn circles_for_good(&mut self, outlet: Outlet, quest: Quest) -> bool {
        let plan = self.world.plan;
        let start = self.router.candidates.len();
        let exits = &plan.exits[quest.origin.index()];
        let last = Outlet::Passing((exits.diverts.len() as u32).checked_sub(1));
        if outlet != last
            || !matches!(&self.places[quest.origin.index()], Place::Belt(belt) if belt.is_plain_loop(plan))
        {
            return false;
        }
        self.router
            .consider(&exits.all, quest.load, quest.origin, &mut self.world);
        self.router
            .candidates
            .drain(start..)
            .all(|one| !one.is_open && !one.may_change)
    }

    /// Stacks the routes that the load may take from this outlet. Says whether it has no other.
    fn narrow(
        &mut self,
        sender: ElementId,
        outlet: Outlet,
        load: LoadId,
        origin: ElementId,
    ) -> bool {
        let router = &mut self.router;
        let world = &mut self.world;
        let plan = world.plan;
        let start = router.candidates.len();
        let exits = &plan.exits[sender.index()];
        let here = match outlet {
            Outlet::Dropped => &exits.dropped,
            Outlet::Passing(Some(divert)) => &exits.diverts[divert as usize].1,
            _ => &exits.ordinary,
        };
        let is_passing = matches!(outlet, Outlet::Passing(_));
        let is_weighted = here
            .first()
            .is_some_and(|link| plan.link(*link).route.weight.is_some());
        // On a sorter, weights and `otherwise` weigh up the routes further along too.
        let looks_ahead =
            is_passing && (is_weighted || here.iter().any(|link| plan.link(*link).route.otherwise));
        router.consider(
            if looks_ahead { &exits.all } else { here },
            load,
            origin,
            world,
        );

        let only = if is_weighted && outlet == Outlet::Dropped {
            let luck = world.passages[sender.index()]
                .draw_luck()
                .unwrap_or_default();
            router.draw(start, luck, load, world)
        } else if is_weighted && plan.is_gate(sender) {
            let luck = &mut router.memories[sender.index()].luck;
            let luck = *luck.get_or_insert_with(|| {
                world.passages[sender.index()]
                    .draw_luck()
                    .unwrap_or_default()
            });
            router.draw(start, luck, load, world)
        } else if is_weighted {
            let drawn = world.loads[load].choice;
            if !router.candidates[start..]
                .iter()
                .any(|candidate| candidate.link == drawn)
            {
                let drawn = router.draw(start, world.loads[load].luck, load, world);
                world.loads[load].choice = drawn.unwrap_or(LinkId::NONE);
            }
            Some(world.loads[load].choice).filter(|link| *link != LinkId::NONE)
        } else if plan.element(sender).dispatch == Dispatch::RoundRobin && outlet != Outlet::Dropped
        {
            let next_turn = router.memories[sender.index()].next_turn;
            if is_passing && !looks_ahead {
                router.candidates.truncate(start);
                router.consider(&exits.all, load, origin, world);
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
        outlet != Outlet::Dropped && !is_passing
    }

    fn shortest(&mut self, start: usize, quest: Quest) -> Option<LinkId> {
        let depth = self.router.path.len();
        let mut best = None::<(Backlog, LinkId, Vec<LinkId>)>;
        for place in start..self.router.candidates.len() {
            let candidate = self.router.candidates[place];
            if let Some(last) = candidate
                .is_open
                .then(|| self.follow(candidate.link, quest))
                .flatten()
            {
                let backlog = self.backlog_of(self.world.plan.link(last).to);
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

    fn backlog_of(&self, target: ElementId) -> Backlog {
        let world = &self.world;
        let (shift, servers, can_fail) = match &world.plan.element(target).kind {
            Kind::Station(station) => (station.shift, station.servers, true),
            Kind::Belt(belt) => (belt.shift, 1, true),
            _ => (None, 1, false),
        };
        // Those that vehicles are to bring count too, or all calls would go to one target.
        let loads =
            world.passages[target.index()].wip.get() + world.status[target.index()].expected;
        Backlog {
            is_off_shift: shift.is_some_and(|shift| !world.flag(shift)),
            loads_per_server: f64::from(loads) / f64::from(servers),
            is_down: can_fail && world.flag(target),
        }
    }

    fn follow(&mut self, id: LinkId, quest: Quest) -> Option<LinkId> {
        let plan = self.world.plan;
        let link = plan.link(id);
        let found = if plan.is_gate(link.to) && !matches!(link.leg, Leg::Call { .. }) {
            let found = self.follow_gate(id, link.to, quest);
            self.router
                .stopping_gates
                .extend(found.is_none().then_some(link.to));
            found
        } else {
            self.admits(link, quest).then_some(id)
        };
        if found.is_none() {
            self.world.wait_for(id, link.to);
        }
        found
    }

    fn follow_gate(&mut self, link: LinkId, gate: ElementId, quest: Quest) -> Option<LinkId> {
        if !self.world.flag(gate)
            || self.router.memories[gate.index()].failed_search == quest.number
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
                .halt(stop.help("put a buffer between them, or join their conditions with `and`"));
            return None;
        }
        self.router.path.push(link);
        let found = self.choose(gate, Outlet::Ordinary, quest);
        if found.is_none() {
            self.router.path.pop();
            self.router.memories[gate.index()].failed_search = quest.number;
        }
        found
    }

    fn admits(&mut self, link: &Link, quest: Quest) -> bool {
        if self
            .router
            .only_target
            .is_some_and(|target| target != link.to)
        {
            return false;
        }
        let is_return = link.to == quest.origin && link.leg == Leg::Direct && !link.route.dropped;
        if quest.is_sought {
            let Place::Station(station) = &mut self.places[link.to.index()] else {
                return false;
            };
            if !station.has_match_for(quest.load, link, &mut self.world) {
                return false;
            }
        }
        if let Leg::Call { fleet, delivery } = link.leg
            && !self.may_call(fleet, quest.origin, delivery)
        {
            return false;
        }
        let passage = &self.world.passages[link.to.index()];
        let is_choosy = passage.is_choosy;
        // A load that comes back finds its own place free, and one that is delivered its reserved one.
        if passage.has_room() || !is_choosy && (is_return || link.leg == Leg::Delivery) {
            return true;
        }
        match &mut self.places[link.to.index()] {
            Place::Gate(_) => true,
            Place::Buffer(_) => {
                if self.world.plan.is_ranked_buffer(link.to)
                    && !self.router.full_buffers.contains(&link.to)
                {
                    self.router.full_buffers.push(link.to);
                }
                false
            }
            Place::Station(station) if is_return && station.takes_back() => true,
            Place::Belt(belt) if is_return => belt.can_take_back(quest.load, link, &mut self.world),
            place => is_choosy && place.can_take(quest.load, link, &mut self.world),
        }
    }

    #[cold]
    fn refuse_load(&mut self, sender: ElementId, load: LoadId) {
        let plan = self.world.plan;
        let load = &self.world.loads[load];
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
        self.world.halt(
            stop.help("add a route with `otherwise: true` for the loads that the others refuse"),
        );
    }
}
