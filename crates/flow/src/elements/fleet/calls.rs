//! The calls of loads, and which vehicle answers each: the nearest goes to the first call.

use std::collections::BTreeMap;

use diorama_ir::Kind;

use super::vehicle::{Errand, Task};
use super::{CallRank, Fleet, Pickup};
use crate::elements::queue::Queue;
use crate::kernel::bound_formula::sort_key;
use crate::kernel::event_queue::Phase;
use crate::kernel::link::LinkId;
use crate::kernel::loads::Loads;
use crate::world::World;

/// A load that has called, and is not delivered yet.
pub(super) struct OpenJob {
    pub pickup: Pickup,
    /// The vehicle that has taken it on.
    pub vehicle: Option<u32>,
    pub is_aboard: bool,
}

impl<'a> Fleet<'a> {
    /// Whether the next vehicle could carry one more load of this link. If not, the sender is woken
    /// when it could.
    pub fn has_use_for(&self, delivery: LinkId) -> bool {
        self.open
            .get(&delivery)
            .is_none_or(|open| *open < self.spec.capacity)
    }

    pub fn call(&mut self, pickup: Pickup, world: &mut World<'a, '_>) {
        if let Kind::Buffer(buffer) = &world.plan.element(pickup.sender).kind
            && world.plan.is_ranked_buffer(pickup.sender)
        {
            let new_queue = || Queue::new(pickup.sender, &buffer.order, true, world);
            self.ranked
                .entry(pickup.delivery)
                .or_insert_with(new_queue)
                .join(pickup.load, world);
        }
        self.called += 1;
        let rank = (
            sort_key(world.plan.link(pickup.delivery).route.priority),
            self.called,
        );
        self.calls.insert(rank, pickup);
        if self.spec.capacity > 1 {
            self.by_trip.insert((pickup.trip(world), rank));
        }
        *self.open.entry(pickup.delivery).or_default() += 1;
        if !self.on_call.is_empty() {
            self.dispatch_timer
                .set(world.kernel.now, &mut world.kernel.events);
        }
    }

    fn take_on(&mut self, number: u32, rank: CallRank, world: &mut World) {
        let Some(mut pickup) = self.calls.remove(&rank) else {
            return;
        };
        if let Some(queue) = self.ranked.get_mut(&pickup.delivery)
            && let Some((best, spot)) = queue.best(world)
        {
            queue.remove(best, spot, world);
            pickup.load = best;
        }
        self.by_trip.remove(&(pickup.trip(world), rank));
        if !self.has_use_for(pickup.delivery) {
            world.wake(pickup.sender);
        }
        self.open
            .entry(pickup.delivery)
            .and_modify(|open| *open -= 1);
        self.vehicles[number as usize].jobs.push_back(pickup);
    }

    /// Takes on the loads that wait at the same place for the same target, as far as there is room.
    pub(super) fn top_up(&mut self, number: u32, world: &mut World) {
        while let jobs = &self.vehicles[number as usize].jobs
            && jobs.len() < self.spec.capacity as usize
            && let Some(trip) = jobs.front().map(|first| first.trip(world))
            && let Some(&(_, rank)) = self
                .by_trip
                .range((trip, (0, 0))..=(trip, (u64::MAX, u64::MAX)))
                .next()
        {
            self.take_on(number, rank, world);
        }
    }

    /// Sends the nearest vehicle to the first call. With none to send, those that have nothing to
    /// do head for home.
    pub(super) fn dispatch(&mut self, world: &mut World) {
        if self.answer_first_call(world) {
            return self
                .dispatch_timer
                .set(world.kernel.now, &mut world.kernel.events);
        }
        let mut from = 0;
        while let Some(number) = self.on_call.next_due_home(from) {
            from = number + 1;
            if self.vehicles[number as usize].task == Task::Looking {
                self.drive_on_home(number, world);
            } else {
                let home = self.spec.homes[number as usize];
                self.start_trip(number, Errand::Home, home, world);
            }
            // A place that it has left may let another vehicle go on, which is an earlier step.
            let kernel = &mut world.kernel;
            if kernel.events.is_due_before(kernel.now, Phase::GRANT) {
                return self.dispatch_timer.set(kernel.now, &mut kernel.events);
            }
        }
    }

    fn answer_first_call(&mut self, world: &mut World) -> bool {
        let Some((&rank, pickup)) = self.calls.first_key_value() else {
            return false;
        };
        let roads = &world.plan.roads;
        let [from, ..] = pickup.trip(world);
        let goal = roads.network.number(from);
        let ways = roads.shortest_paths_to(goal);
        let idle = self
            .on_call
            .nearest_idle(goal, &ways, roads)
            .map(|(millimetres, number)| (millimetres, number, None));
        let homing = self
            .on_call
            .homing()
            .filter(|number| self.vehicles[*number as usize].stops.is_available())
            .filter_map(|number| {
                let way = self.diversion(number, &ways, world)?;
                Some((way.millimetres, number, Some(way)))
            });
        let nearest = homing
            .chain(idle)
            .min_by_key(|(millimetres, number, _)| (*millimetres, *number));
        let Some((_, number, diversion)) = nearest else {
            return false;
        };
        self.take_on(number, rank, world);
        self.top_up(number, world);
        match diversion {
            Some(diversion) => self.divert(number, diversion, world),
            None => self.start_trip(number, Errand::Fetch, from, world),
        }
        true
    }

    /// The loads that have called and are not delivered yet: first those that vehicles have taken
    /// on.
    pub(super) fn open_jobs(&self, loads: &Loads) -> impl Iterator<Item = OpenJob> {
        let taken_on = self.vehicles.iter().zip(0..).flat_map(|(vehicle, number)| {
            vehicle
                .jobs
                .iter()
                .enumerate()
                .map(move |(index, pickup)| OpenJob {
                    pickup: *pickup,
                    vehicle: Some(number),
                    is_aboard: index < vehicle.aboard,
                })
        });
        let mut ranked: BTreeMap<_, _> = self
            .ranked
            .iter()
            .map(|(link, queue)| (*link, queue.iter(loads)))
            .collect();
        let waiting = self.calls.values().map(move |call| {
            let next = ranked.get_mut(&call.delivery).and_then(Iterator::next);
            let load = next.map_or(call.load, |(load, _)| load);
            OpenJob {
                pickup: Pickup { load, ..*call },
                vehicle: None,
                is_aboard: false,
            }
        });
        taken_on.chain(waiting)
    }
}
