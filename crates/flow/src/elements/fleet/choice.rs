//! Which call a fleet would answer next, and with which vehicle.

use diorama_formula::code::Datum;
use diorama_ir::{self as ir, Blank, Drive, ElementId, Expr, Time, TripLocals, Value};

use super::board::{self, CallRank};
use super::homing::Diversion;
use super::{Berth, Fleet, Pickup};
use crate::kernel::Kernel;
use crate::kernel::evaluation::Subject;
use crate::kernel::link::LinkId;
use crate::kernel::rank::{BoundRank, RankKeys};
use crate::world::World;

/// A call, and the vehicle that a fleet would send to it.
pub struct Bid {
    pub rank: CallRank,
    pub route: LinkId,
    /// The millimetres to the load, or for a call that fleets share the nanoseconds.
    pub remoteness: u64,
    pub(super) number: u32,
    pub(super) from: Berth,
    /// The vehicle's way, if it is on its way home.
    pub(super) diversion: Option<Diversion>,
}

/// A free vehicle that has a way to a call.
struct Approach {
    number: u32,
    millimetres: u32,
    /// As in a [`Bid`].
    remoteness: u64,
    diversion: Option<Diversion>,
}

impl Approach {
    fn bid(self, rank: &CallRank, call: &Pickup) -> Bid {
        Bid {
            rank: rank.clone(),
            route: call.route,
            remoteness: self.remoteness,
            number: self.number,
            from: call.from,
            diversion: self.diversion,
        }
    }
}

/// A fleet's `pick` in a run.
pub(super) struct Picker<'a> {
    rank: BoundRank<'a>,
    trip: TripLocals,
    /// How many idle vehicles at one node it can tell apart. They differ only in `previous`.
    per_node: usize,
    reads_loaded: bool,
    /// The `previous` of a vehicle that has had no job.
    nobody: Datum,
}

impl<'a> Picker<'a> {
    pub fn new(fleet: ElementId, pick: &'a ir::Pick, kernel: &Kernel) -> Picker<'a> {
        let reads_previous = pick.rank.any(&|node| matches!(node, Expr::Previous));
        let is_loaded = |node: &Expr| matches!(node, Expr::Local(it) if *it == pick.trip.loaded);
        Picker {
            rank: BoundRank::of(fleet, "pick", &pick.rank, kernel),
            trip: pick.trip,
            per_node: if reads_previous { usize::MAX } else { 1 },
            reads_loaded: pick.rank.any(&is_loaded),
            nobody: Datum::Value(Value::Blank(Blank::of_name("previous"))),
        }
    }

    /// Binds what `trip` says of a call, whichever vehicle takes it.
    fn bind_call(&self, call: &Pickup, loaded_metres: f64, world: &mut World) {
        let waited = world.kernel.now - call.called;
        let target = world.plan.link(call.route).to;
        let interpreter = world.kernel.interpreter.get_mut();
        interpreter.bind(self.trip.loaded, Value::Number(loaded_metres));
        interpreter.bind(self.trip.wait, Value::Number(waited.seconds()));
        interpreter.bind(self.trip.sender, Value::Element(call.sender));
        interpreter.bind(self.trip.target, Value::Element(target));
    }

    fn evaluate(
        &mut self,
        call: &Pickup,
        approach: &Approach,
        previous: Option<ElementId>,
        kernel: &mut Kernel,
    ) -> RankKeys {
        let empty = Value::Number(f64::from(approach.millimetres) / 1e3);
        kernel.interpreter.get_mut().bind(self.trip.empty, empty);
        let previous = previous.map(|sender| Datum::new(Value::Element(sender), kernel.symbols));
        let subject = Subject::after(previous.as_ref().unwrap_or(&self.nobody), call.load);
        self.rank.evaluate(subject, kernel)
    }
}

/// Metres as whole millimetres, so that rounding breaks no tie.
fn millimetres_of(metres: f64) -> u32 {
    (metres * 1e3).round() as u32
}

impl Fleet<'_> {
    /// The call that it would answer now, and the vehicle that would go.
    pub fn choose(&mut self, world: &mut World) -> Option<Bid> {
        if self.on_call.is_empty() {
            return None;
        }
        if self.picker.is_some()
            && let Some(bid) = self.choose_by_pick(world)
        {
            return Some(bid);
        }
        let (rank, call) = world.board.of(self.id).open.first_key_value()?;
        let nearest = self.nearest(call, world)?;
        Some(nearest.bid(rank, call))
    }

    /// The free vehicle that is nearest to a call. If none has a way, it is an idle one, whose trip
    /// will stop the run.
    fn nearest(&self, call: &Pickup, world: &World) -> Option<Approach> {
        let mut nearest: Option<Approach> = None;
        let mut consider = |approach: Approach| {
            let order = |one: &Approach| (one.remoteness, one.number);
            if nearest
                .as_ref()
                .is_none_or(|best| order(&approach) < order(best))
            {
                nearest = Some(approach);
            }
        };
        match self.spec.pace(false) {
            // The nearest idle vehicle is found without a look at all.
            Some(pace) if !is_shared(call, world) => {
                let roads = &world.plan.roads;
                let goal = call.from.node();
                let ways = roads.ways_to(goal, pace);
                if let Some((millimetres, number)) =
                    self.on_call.nearest_idle(goal, pace, &ways, roads)
                {
                    consider(Approach {
                        number,
                        millimetres,
                        remoteness: millimetres.into(),
                        diversion: None,
                    });
                }
                if self.on_call.homing().next().is_some() {
                    self.for_each_approach(call, 0, world, consider);
                }
            }
            _ => self.for_each_approach(call, 1, world, consider),
        }
        nearest.or_else(|| {
            let (number, _) = self.on_call.idle(1).min()?;
            Some(Approach {
                number,
                millimetres: u32::MAX,
                remoteness: u64::MAX,
                diversion: None,
            })
        })
    }

    /// Visits the free vehicles that have a way to a call: those on their way home, and at each node
    /// the first `per_node` that are idle.
    fn for_each_approach(
        &self,
        call: &Pickup,
        per_node: usize,
        world: &World,
        mut visit: impl FnMut(Approach),
    ) {
        let is_shared = is_shared(call, world);
        let approach = |number, millimetres: u32, seconds: Option<f64>, diversion| Approach {
            number,
            millimetres,
            remoteness: seconds.map_or(millimetres.into(), |it| Time::from_seconds(it).0),
            diversion,
        };
        if let Some(travel) = self.travel_to(call.from, false, world) {
            let seconds = is_shared.then(|| travel.seconds());
            return visit(approach(0, millimetres_of(travel.metres()), seconds, None));
        }
        let Some(pace) = self.spec.pace(false) else {
            return;
        };
        let roads = &world.plan.roads;
        let ways = roads.ways_to(call.from.node(), pace);
        if per_node > 0 {
            for (number, node) in self.on_call.idle(per_node) {
                if let Some(millimetres) = ways.millimetres(node) {
                    let seconds = is_shared.then(|| pace.seconds_from(node, &ways, &roads.network));
                    visit(approach(number, millimetres, seconds.flatten(), None));
                }
            }
        }
        for number in self.on_call.homing() {
            let vehicle = &self.vehicles[number as usize];
            if vehicle.stops.is_available()
                && let Some(way) = self.diversion(number, &ways, pace, world)
            {
                let speed = vehicle.speed(world.kernel.now);
                let seconds = is_shared.then(|| way.journey.seconds(speed, pace.acceleration));
                visit(approach(number, way.millimetres, seconds, Some(way)));
            }
        }
    }

    /// The pair of a call and a vehicle that has the lowest `pick`.
    fn choose_by_pick(&mut self, world: &mut World) -> Option<Bid> {
        let mut picker = self.picker.take()?;
        let mut best: Option<(RankKeys, Bid)> = None;
        let mut approaches = Vec::new();
        for (rank, call) in self.calls_to_pick_from(world) {
            let loaded = picker
                .reads_loaded
                .then(|| self.loaded_metres(&call, world));
            picker.bind_call(&call, loaded.unwrap_or_default(), world);
            self.for_each_approach(&call, picker.per_node, world, |it| approaches.push(it));
            for approach in approaches.drain(..) {
                let previous = self.vehicles[approach.number as usize].previous;
                let keys = picker.evaluate(&call, &approach, previous, &mut world.kernel);
                let order = (&keys, &rank, approach.remoteness, approach.number);
                let is_best = best.as_ref().is_none_or(|(best_keys, bid)| {
                    order < (best_keys, &bid.rank, bid.remoteness, bid.number)
                });
                if is_best {
                    best = Some((keys, approach.bid(&rank, &call)));
                }
            }
        }
        self.picker = Some(picker);
        best.map(|(_, bid)| bid)
    }

    /// The calls of the best priority. A route from a buffer that ranks has only its oldest, with
    /// its best load.
    fn calls_to_pick_from(&self, world: &mut World) -> Vec<(CallRank, Pickup)> {
        let open = &world.board.of(self.id).open;
        let first = open.keys().next();
        let is_urgent = |rank: &CallRank| first.is_some_and(|first| rank.has_priority_of(first));
        let mut ranked_routes = Vec::new();
        let mut calls = Vec::new();
        for (rank, call) in open.iter().take_while(|(rank, _)| is_urgent(rank)) {
            if world.board.is_ranked(call.route) {
                if ranked_routes.contains(&call.route) {
                    continue;
                }
                ranked_routes.push(call.route);
            }
            calls.push((rank.clone(), *call));
        }
        if !ranked_routes.is_empty() {
            for (_, call) in &mut calls {
                *call = board::with_best_load(*call, world);
            }
        }
        calls
    }

    /// The length of the way on which a load would be carried. With none, it is infinite.
    fn loaded_metres(&self, call: &Pickup, world: &World) -> f64 {
        let plan = world.plan;
        let millimetres = match &self.spec.drive {
            Drive::Paths { loaded, .. } => {
                let ways = plan.roads.ways_to(call.to.node(), loaded);
                ways.millimetres(call.from.node())
            }
            Drive::Crane(crane) => {
                let travel = crane
                    .loaded
                    .travel(call.from.point(plan), call.to.point(plan));
                Some(millimetres_of(travel.metres()))
            }
        };
        millimetres.map_or(f64::INFINITY, |it| f64::from(it) / 1e3)
    }
}

/// Whether several fleets may answer a call.
fn is_shared(call: &Pickup, world: &World) -> bool {
    world.plan.link(call.route).route.fleets().len() > 1
}
