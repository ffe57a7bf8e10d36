//! The calls that no vehicle has taken on. They lie on one board, since fleets may share them.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{Carriage, ElementId, Kind, LoadId, Route, Terminal, Time};
use foldhash::HashMap;
use petgraph::unionfind::UnionFind;

use super::{Berth, Pickup, TEAM_SLOT};
use crate::elements::queue::Queue;
use crate::kernel::Kernel;
use crate::kernel::bound_formula::{BoundFormula, sort_key};
use crate::kernel::event_queue::{Phase, Timer};
use crate::kernel::link::LinkId;
use crate::kernel::rank::{BoundRank, RankKeys};
use crate::kernel::stats::TimeWeighted;
use crate::plan::Plan;
use crate::world::World;

/// The open calls of all fleets.
#[derive(Default)]
pub struct Board<'a> {
    /// For each element that is a fleet, its place in `fleets`.
    places: Vec<u32>,
    fleets: Vec<FleetCalls>,
    /// For each route that vehicles serve, its calls.
    routes: Vec<Option<Box<RouteCalls<'a>>>>,
    teams: Vec<Team>,
    /// How many calls there have been.
    made: u64,
}

/// The calls for one fleet.
#[derive(Default)]
pub struct FleetCalls {
    pub(super) open: BTreeMap<CallRank, Pickup>,
    /// Those of them that can share a vehicle, by where they go, if a vehicle takes several loads.
    by_trip: Option<BTreeSet<(Trip, CallRank)>>,
    /// If the fleet has a round, the open calls at each of its nodes. The map is only looked up.
    by_node: HashMap<u32, BTreeSet<CallRank>>,
    /// The loads whose loading has yet to start, also those that its vehicles have taken on.
    pub(super) count: TimeWeighted,
    pub(super) team: Option<usize>,
}

impl FleetCalls {
    /// The open calls at a node of the fleet's round, the next first.
    pub(super) fn at_node(&self, node: u32) -> impl ExactSizeIterator<Item = &CallRank> {
        self.by_node
            .get(&node)
            .map(BTreeSet::iter)
            .unwrap_or_default()
    }
}

/// The calls by one route.
struct RouteCalls<'a> {
    open: u32,
    /// The most loads that one of its vehicles takes.
    capacity: u32,
    from: Option<BoundFormula<'a>>,
    to: Option<BoundFormula<'a>>,
    priority: Option<BoundRank<'a>>,
    via: Option<BoundFormula<'a>>,
    /// If its calls are for the best loads of a buffer, those that have called.
    ranked: Option<Box<Ranked<'a>>>,
}

/// The loads that have called from a buffer that ranks them.
struct Ranked<'a> {
    queue: Queue<'a>,
    /// When each has called. It is only looked up.
    called: HashMap<LoadId, Time>,
}

/// Fleets that shared routes join, in written order, and the timer at which they choose.
struct Team {
    fleets: Vec<ElementId>,
    timer: Timer,
}

/// Where a call goes: from a berth, to a berth, for a target.
type Trip = (Berth, Berth, ElementId);

/// The order of calls: by priority, and then by age.
#[derive(Clone, PartialEq, Eq)]
pub struct CallRank {
    first_key: u64,
    /// All keys of the priority, if any after the first is not 0.
    keys: Option<Box<RankKeys>>,
    number: u64,
}

impl CallRank {
    /// A rank before all others.
    const LEAST: CallRank = CallRank {
        first_key: 0,
        keys: None,
        number: 0,
    };

    fn further_keys(&self) -> &[u64] {
        &self.keys.as_deref().unwrap_or(&RankKeys::ZERO).0[1..]
    }

    pub(super) fn has_priority_of(&self, other: &CallRank) -> bool {
        self.first_key == other.first_key && self.keys == other.keys
    }
}

impl Ord for CallRank {
    #[inline]
    fn cmp(&self, other: &CallRank) -> Ordering {
        let further = || match (&self.keys, &other.keys) {
            (None, None) => Ordering::Equal,
            _ => self.further_keys().cmp(other.further_keys()),
        };
        let priority = self.first_key.cmp(&other.first_key).then_with(further);
        priority.then(self.number.cmp(&other.number))
    }
}

impl PartialOrd for CallRank {
    fn partial_cmp(&self, other: &CallRank) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Pickup {
    /// Has a rack that it is for keep a slot, and makes the slots its ends, unless nodes are named.
    #[inline]
    pub fn find_slots(&mut self, world: &mut World) {
        let plan = world.plan;
        let route = plan.link(self.route).route;
        let Some(carriage) = route.carriage.as_ref().filter(|it| it.has_rack) else {
            return;
        };
        if let Some(rack) = world.racks.get_mut(route.to) {
            rack.keep_slot(self.load, &mut world.kernel);
        }
        let berth = |terminal: &Terminal, id, is_coming| {
            let Terminal::Slot { nearest, .. } = terminal else {
                return None;
            };
            let slot = world.racks.get(id)?.slot_of(self.load, is_coming)?;
            let node = nearest.get(slot as usize);
            Some(node.map_or(Berth::Slot(id, slot), |node| Berth::of_node(*node, plan)))
        };
        let from = berth(&carriage.from, route.from, false).unwrap_or(self.from);
        let to = berth(&carriage.to, route.to, true).unwrap_or(self.to);
        (self.from, self.to) = (from, to);
    }

    /// Where it goes, unless it must go alone.
    fn trip(&self, plan: &Plan) -> Option<Trip> {
        (!self.stays).then(|| (self.from, self.to, plan.link(self.route).to))
    }
}

impl<'a> RouteCalls<'a> {
    /// `repeat` tells routes between the same two elements apart, for their random streams.
    fn new(
        route: &Route,
        carriage: &'a Carriage,
        repeat: u32,
        plan: &Plan,
        kernel: &Kernel,
    ) -> RouteCalls<'a> {
        let repeat = repeat.to_string();
        let names = |field| {
            [
                kernel.name(route.from),
                kernel.name(route.to),
                &repeat,
                field,
            ]
        };
        let bind = |terminal: &'a Terminal, field| {
            Some(BoundFormula::new(
                terminal.formula()?,
                &names(field),
                kernel,
            ))
        };
        let fleets = carriage.by.iter().filter_map(|id| plan.fleet(*id));
        let capacity = fleets.map(|fleet| fleet.capacity).max();
        let priority = carriage.priority.as_ref();
        let via = carriage.via.as_ref();
        RouteCalls {
            open: 0,
            capacity: capacity.filter(|_| !carriage.stays).unwrap_or(1),
            from: bind(&carriage.from, "from"),
            to: bind(&carriage.to, "to"),
            priority: priority.map(|rank| BoundRank::new(rank, &names("call"), kernel)),
            via: via.map(|via| BoundFormula::new(&via.list, &names("via"), kernel)),
            ranked: None,
        }
    }
}

impl<'a> Board<'a> {
    pub fn new(plan: &Plan<'a>, kernel: &Kernel) -> Board<'a> {
        let mut board = Board::default();
        let mut ids = Vec::new();
        for (id, _) in plan.elements() {
            if let Some(fleet) = plan.fleet(id) {
                board.places.resize(id.index(), 0);
                board.places.push(ids.len() as u32);
                ids.push(id);
                let stops = fleet.round.iter().flat_map(|round| &round.nodes);
                let stops = stops.map(|node| (plan.roads.network.number(*node), BTreeSet::new()));
                board.fleets.push(FleetCalls {
                    by_trip: (fleet.capacity > 1 && fleet.round.is_none()).then(BTreeSet::new),
                    by_node: stops.collect(),
                    ..FleetCalls::default()
                });
            }
        }
        let mut repeats = HashMap::<_, u32>::default();
        let mut joined = UnionFind::<u32>::new(ids.len());
        for (number, route) in plan.model.routes.iter().enumerate() {
            let Some(carriage) = &route.carriage else {
                continue;
            };
            let repeat = repeats.entry((route.from, route.to)).or_default();
            let calls = RouteCalls::new(route, carriage, *repeat, plan, kernel);
            *repeat += 1;
            board.routes.resize_with(number, || None);
            board.routes.push(Some(Box::new(calls)));
            for pair in carriage.by.windows(2) {
                joined.union(board.places[pair[0].index()], board.places[pair[1].index()]);
            }
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (id, group) in ids.into_iter().zip(joined.into_labeling()) {
            groups.entry(group).or_default().push(id);
        }
        for fleets in groups.into_values().filter(|fleets| fleets.len() > 1) {
            let team = Some(board.teams.len());
            for &fleet in &fleets {
                board.of_mut(fleet).team = team;
            }
            let timer = Timer::new(Phase::GRANT, fleets[0].0, TEAM_SLOT);
            board.teams.push(Team { fleets, timer });
        }
        board
    }

    #[inline]
    pub(super) fn of(&self, fleet: ElementId) -> &FleetCalls {
        &self.fleets[self.places[fleet.index()] as usize]
    }

    #[inline]
    pub(super) fn of_mut(&mut self, fleet: ElementId) -> &mut FleetCalls {
        &mut self.fleets[self.places[fleet.index()] as usize]
    }

    fn route_mut(&mut self, route: LinkId) -> Option<&mut RouteCalls<'a>> {
        self.routes.get_mut(route.index())?.as_deref_mut()
    }

    fn route(&self, route: LinkId) -> Option<&RouteCalls<'a>> {
        self.routes.get(route.index())?.as_deref()
    }

    /// The formula of a route's `via`.
    pub(super) fn via_mut(&mut self, route: LinkId) -> Option<&mut BoundFormula<'a>> {
        self.route_mut(route)?.via.as_mut()
    }

    /// The fleets that choose together with this one, which is among them.
    pub fn team_of(&self, fleet: ElementId) -> &[ElementId] {
        self.of(fleet)
            .team
            .map_or(&[], |team| &self.teams[team].fleets)
    }

    /// Has a team choose in this instant.
    pub(super) fn set_team_timer(&mut self, team: usize, kernel: &mut Kernel) {
        self.teams[team].timer.set(kernel.now, &mut kernel.events);
    }

    pub(super) fn team_timer_fires(&mut self, team: usize, kernel: &mut Kernel) -> bool {
        self.teams[team].timer.fires(kernel.now, &mut kernel.events)
    }

    pub fn restart_results(&mut self, now: Time) {
        for fleet in &mut self.fleets {
            fleet.count.restart(now);
        }
    }

    /// Whether the next vehicle could carry one more load of this route. If not, the sender is woken
    /// when it could.
    pub fn has_use_for(&self, route: LinkId) -> bool {
        self.route(route)
            .is_none_or(|calls| calls.open < calls.capacity)
    }

    /// The call of a load, for which the route's formulas are evaluated.
    pub fn prepare(
        &mut self,
        load: LoadId,
        spot: u32,
        link: LinkId,
        plan: &Plan,
        kernel: &mut Kernel,
    ) -> Option<(Pickup, CallRank)> {
        let route = plan.link(link).route;
        let carriage = route.carriage.as_ref()?;
        self.made += 1;
        let mut rank = CallRank {
            first_key: sort_key(route.priority),
            keys: None,
            number: self.made,
        };
        let calls = self.route_mut(link)?;
        let from = berth(
            &carriage.from,
            &mut calls.from,
            route.from,
            load,
            plan,
            kernel,
        );
        let to = berth(&carriage.to, &mut calls.to, route.to, load, plan, kernel);
        if let Some(priority) = &mut calls.priority {
            let keys = priority.evaluate(load, kernel);
            rank.first_key = keys.first();
            rank.keys = (keys.0[1..] != RankKeys::ZERO.0[1..]).then(|| Box::new(keys));
        }
        let pickup = Pickup {
            sender: route.from,
            load,
            spot,
            route: link,
            delivery: LinkId::NONE,
            from,
            to,
            called: kernel.now,
            stays: carriage.stays,
            is_attended: false,
            has_via: carriage.via.is_some(),
        };
        Some((pickup, rank))
    }

    /// The first open call of a fleet that can share a vehicle with this job.
    pub(super) fn next_along(
        &self,
        fleet: ElementId,
        job: &Pickup,
        plan: &Plan,
    ) -> Option<CallRank> {
        let trip = job.trip(plan)?;
        let mut later = self
            .of(fleet)
            .by_trip
            .as_ref()?
            .range((trip, CallRank::LEAST)..);
        let (found, rank) = later.next()?;
        (*found == trip).then(|| rank.clone())
    }

    /// Whether the calls by a route are for the best loads of its buffer.
    pub(super) fn is_ranked(&self, route: LinkId) -> bool {
        self.route(route)
            .is_some_and(|calls| calls.ranked.is_some())
    }

    /// The loads that have called by such a route.
    pub(super) fn ranked_loads(&self, route: LinkId) -> Option<&Queue<'a>> {
        Some(&self.route(route)?.ranked.as_ref()?.queue)
    }
}

/// The berth for a load at the end of a route that has `element`. A formula that fails halts the run.
fn berth(
    terminal: &Terminal,
    formula: &mut Option<BoundFormula>,
    element: ElementId,
    load: LoadId,
    plan: &Plan,
    kernel: &mut Kernel,
) -> Berth {
    let Some(formula) = formula else {
        let node = terminal.node();
        return node.map_or(Berth::At(element), |node| Berth::of_node(node, plan));
    };
    match formula.value(load, kernel).element() {
        Some(node) if matches!(plan.element(node).kind, Kind::Node { .. }) => {
            Berth::of_node(node, plan)
        }
        _ => {
            formula.refuse("this gives no node", kernel);
            Berth::Node(0)
        }
    }
}

/// Puts a call on the board, for each fleet of its route.
pub fn post(pickup: Pickup, rank: CallRank, world: &mut World) {
    let plan = world.plan;
    let route = plan.link(pickup.route).route;
    if let Kind::Buffer(buffer) = &plan.element(pickup.sender).kind
        && plan.is_ranked_buffer(pickup.sender)
        && route
            .carriage
            .as_deref()
            .is_some_and(Carriage::has_like_calls)
    {
        let mut ranked = take_ranked(pickup.route, world).unwrap_or_else(|| {
            Box::new(Ranked {
                queue: Queue::new(pickup.sender, &buffer.order, true, world),
                called: HashMap::default(),
            })
        });
        ranked.queue.join(pickup.load, world);
        ranked.called.insert(pickup.load, pickup.called);
        put_ranked(pickup.route, ranked, world);
    }
    if let Some(calls) = world.board.route_mut(pickup.route) {
        calls.open += 1;
    }
    for &fleet in route.fleets() {
        let calls = world.board.of_mut(fleet);
        calls.count.raise(world.kernel.now);
        calls.open.insert(rank.clone(), pickup);
        if let Some(by_trip) = &mut calls.by_trip
            && let Some(trip) = pickup.trip(plan)
        {
            by_trip.insert((trip, rank.clone()));
        }
        if !calls.by_node.is_empty() {
            post_on_round(fleet, &pickup, rank.clone(), world);
        }
    }
}

/// Lists a call under its node, for a fleet with a round. An end that is not in the round halts the run.
fn post_on_round(fleet: ElementId, pickup: &Pickup, rank: CallRank, world: &mut World) {
    let plan = world.plan;
    let by_node = &mut world.board.of_mut(fleet).by_node;
    let mut ends = [pickup.from, pickup.to].into_iter();
    if let Some(end) = ends.find(|end| !by_node.contains_key(&end.node())) {
        let [node, fleet] = [end.element(plan), fleet].map(|id| &plan.element(id).name);
        let message = format!("`{node}` is not in the `round` of `{fleet}`");
        let error = Diagnostic::error(Code::Unreachable, message).label(
            plan.link(pickup.route).route.span,
            "a load is to go by this route",
        );
        return world
            .kernel
            .halt(error.help("add it there, or send such loads another way"));
    }
    by_node.entry(pickup.from.node()).or_default().insert(rank);
}

/// Takes a call off the board for the fleet that answers it, and gives the load that it is for.
pub(super) fn answer(fleet: ElementId, rank: &CallRank, world: &mut World) -> Option<Pickup> {
    let plan = world.plan;
    let mut pickup = *world.board.of(fleet).open.get(rank)?;
    for &called in plan.link(pickup.route).route.fleets() {
        let calls = world.board.of_mut(called);
        calls.open.remove(rank);
        if let Some(by_trip) = &mut calls.by_trip
            && let Some(trip) = pickup.trip(plan)
        {
            by_trip.remove(&(trip, rank.clone()));
        }
        if let Some(at_node) = calls.by_node.get_mut(&pickup.from.node()) {
            at_node.remove(rank);
        }
        if called != fleet {
            calls.count.lower(world.kernel.now);
        }
    }
    if let Some(mut ranked) = take_ranked(pickup.route, world) {
        if let Some((best, spot)) = ranked.queue.best(world) {
            ranked.queue.remove(best, spot, world);
            pickup.load = best;
            pickup.called = ranked.called.remove(&best).unwrap_or(pickup.called);
        }
        put_ranked(pickup.route, ranked, world);
    }
    if !world.board.has_use_for(pickup.route) {
        world.wake(pickup.sender);
    }
    world.board.route_mut(pickup.route)?.open -= 1;
    Some(pickup)
}

/// A call with the load that it would be for, were it answered now.
pub(super) fn with_best_load(mut pickup: Pickup, world: &mut World) -> Pickup {
    if let Some(mut ranked) = take_ranked(pickup.route, world) {
        if let Some((best, _)) = ranked.queue.best(world) {
            pickup.load = best;
            pickup.called = ranked.called.get(&best).copied().unwrap_or(pickup.called);
        }
        put_ranked(pickup.route, ranked, world);
    }
    pickup
}

/// Takes the ranked loads of a route off the board for a while, since a queue borrows the world.
fn take_ranked<'a>(route: LinkId, world: &mut World<'a, '_>) -> Option<Box<Ranked<'a>>> {
    world.board.route_mut(route)?.ranked.take()
}

fn put_ranked<'a>(route: LinkId, ranked: Box<Ranked<'a>>, world: &mut World<'a, '_>) {
    if let Some(calls) = world.board.route_mut(route) {
        calls.ranked = Some(ranked);
    }
}
