//! How a fleet answers calls, and sends home the vehicles that get none.

use std::collections::BTreeMap;

use super::board::{self, CallRank};
use super::choice::Bid;
use super::vehicle::{Errand, Task};
use super::{Fleet, Pickup};
use crate::kernel::event_queue::Phase;
use crate::world::World;

/// A load that has called, and is not delivered yet.
pub(super) struct OpenJob {
    pub pickup: Pickup,
    /// The vehicle that has taken it on.
    pub vehicle: Option<u32>,
    pub is_aboard: bool,
}

impl Fleet<'_> {
    /// Takes in that there is a new call on the board.
    pub fn hear_call(&mut self, world: &mut World) {
        if !self.on_call.is_empty() {
            self.ask_for_dispatch(world);
        }
    }

    /// Has it look for calls once the earlier steps of this instant are over.
    pub(super) fn ask_for_dispatch(&mut self, world: &mut World) {
        let kernel = &mut world.kernel;
        self.dispatch_timer.set(kernel.now, &mut kernel.events);
        if let Some(team) = self.team {
            world.board.set_team_timer(team, kernel);
        }
    }

    pub(super) fn take_on(&mut self, number: u32, rank: &CallRank, world: &mut World) {
        if let Some(pickup) = board::answer(self.id, rank, world) {
            self.add_job(number, pickup, world);
        }
    }

    pub(super) fn add_job(&mut self, number: u32, pickup: Pickup, world: &World) {
        let vehicle = &mut self.vehicles[number as usize];
        vehicle.previous = Some(pickup.sender);
        vehicle.jobs.push_back(Pickup {
            delivery: world.plan.delivery(pickup.route, self.id),
            ..pickup
        });
    }

    /// Takes on the loads that wait at the same place for the same target, as far as there is room.
    pub(super) fn top_up(&mut self, number: u32, world: &mut World) {
        while let jobs = &self.vehicles[number as usize].jobs
            && jobs.len() < self.spec.capacity as usize
            && let Some(first) = jobs.front()
            && let Some(rank) = world.board.next_along(self.id, first, world.plan)
        {
            self.take_on(number, &rank, world);
        }
    }

    /// Sends a vehicle to a call, unless its team does that. With none to send, those that have
    /// nothing to do head for a charger or for home.
    pub(super) fn dispatch(&mut self, world: &mut World) {
        if self.rounds.is_some() {
            if self.begin_round(world) {
                return self.ask_for_dispatch(world);
            }
        } else if self.team.is_none()
            && let Some(bid) = self.choose(world)
        {
            return self.accept(bid, world);
        }
        if self.batteries.is_some() && self.tend_chargers(world) {
            return self.ask_for_dispatch(world);
        }
        let mut from = 0;
        while let Some(number) = self.on_call.next_due_home(from) {
            from = number + 1;
            if self.vehicles[number as usize].task == Task::Looking {
                self.drive_on_home(number, world);
            } else {
                let home = self.home_of(number, world);
                let errand = match self.vehicles[number as usize].task {
                    Task::AwaitingCharger => Errand::Withdraw,
                    _ => Errand::Home,
                };
                self.start_trip(number, errand, home, world);
            }
            // A place that it has left may let another vehicle go on, which is an earlier step.
            let kernel = &mut world.kernel;
            if kernel.events.is_due_before(kernel.now, Phase::GRANT) {
                return self.ask_for_dispatch(world);
            }
        }
    }

    /// Sends the vehicle that it has chosen to its call, and then looks for the next.
    pub fn accept(&mut self, bid: Bid, world: &mut World) {
        let number = bid.number;
        if self.vehicles[number as usize].may_leave_charger {
            self.leave_charger(number, world);
        }
        self.take_on(number, &bid.rank, world);
        self.top_up(number, world);
        match bid.diversion {
            Some(diversion) => self.divert(number, diversion, world),
            None => self.start_trip(number, Errand::Fetch, bid.from, world),
        }
        self.ask_for_dispatch(world);
    }

    /// The loads that have called and are not delivered yet: first those that vehicles have taken
    /// on.
    pub(super) fn open_jobs(&self, world: &World) -> impl Iterator<Item = OpenJob> {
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
        let board = &world.board;
        let loads = &world.kernel.loads;
        let mut ranked = BTreeMap::new();
        let waiting = board.of(self.id).open.values().map(move |call| {
            let next = board.ranked_loads(call.route).and_then(|queue| {
                let in_turn = ranked
                    .entry(call.route)
                    .or_insert_with(|| queue.iter(loads));
                in_turn.next()
            });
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
