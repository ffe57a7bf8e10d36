//! The batteries of a fleet: how they drain and fill, and their results.

use std::collections::VecDeque;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{self as ir, ElementId, Time, Value};

use super::gauge::Gauge;
use super::vehicle::Task;
use super::{Fleet, GAUGE};
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{Phase, Timer};
use crate::kernel::stats::{Window, count};
use crate::observe::results::Fields;
use crate::world::World;

/// The metres within which a charge counts as having come to a limit. Times are rounded to ticks.
pub(super) const MARGIN: f64 = 1e-6;

/// What a fleet with a `range` keeps beside its vehicles.
pub(super) struct Batteries<'a> {
    pub spec: &'a ir::Battery,
    /// Whether vehicles are sent to chargers in step 5, and not only as they deliver.
    pub is_managed: bool,
    pub each: Vec<Battery>,
    /// The free places at each charger.
    pub free_places: Vec<u32>,
    /// The vehicles that have to charge and have no place, and since when, oldest first.
    pub waiting: VecDeque<(u32, Time)>,
    pub charges: u64,
    pub waits: Waits,
}

/// The battery of one vehicle.
pub(super) struct Battery {
    gauge: Gauge,
    /// It is due when the charge comes to a limit.
    timer: Timer,
    /// The charger, by its place in the list, at which it has a place.
    pub charger: Option<usize>,
    /// Whether it has gone there without having to.
    pub is_topping_up: bool,
}

/// The waits for a place at a charger, in seconds.
#[derive(Default)]
pub(super) struct Waits {
    count: u64,
    sum: f64,
    longest: f64,
}

impl Waits {
    pub fn record(&mut self, wait: Time) {
        self.count += 1;
        self.sum += wait.seconds();
        self.longest = self.longest.max(wait.seconds());
    }

    fn results(&self) -> Value {
        let if_any = |seconds| match self.count {
            0 => Value::Missing,
            _ => Value::Number(seconds),
        };
        let mean = if_any(self.sum / self.count as f64);
        Value::record([("mean", mean), ("max", if_any(self.longest))])
    }
}

/// The charge of each vehicle at time 0, in metres.
pub(super) fn first_charges(id: ElementId, spec: &ir::Fleet, world: &mut World) -> Vec<f64> {
    let count = spec.homes.len();
    let Some(battery) = &spec.battery else {
        return vec![f64::INFINITY; count];
    };
    let run = &world.plan.model.run;
    let mut initial = BoundFormula::optional(id, "initial_charge", &battery.initial, &world.kernel);
    let mut share_of = |number: usize| match (&mut initial, &battery.charging) {
        (Some(field), _) => {
            let share = field.number(None, &mut world.kernel);
            if !(0.0..=1.0).contains(&ir::snapped(share)) {
                field.refuse(
                    &format!(
                        "this gives {} %, but a charge is from 0 to 100 %",
                        share * 100.0
                    ),
                    &mut world.kernel,
                );
            }
            share
        }
        // Evenly spread charges are near the steady state, which full ones take many cycles to
        // reach.
        (None, Some(charging)) if run.warmup > Time::ZERO || run.finds_warmup => {
            charging.below + (charging.to - charging.below) * (number as f64 + 0.5) / count as f64
        }
        (None, _) => 1.0,
    };
    (0..count)
        .map(|number| share_of(number) * battery.range)
        .collect()
}

impl<'a> Batteries<'a> {
    pub fn new(
        id: ElementId,
        fleet: &'a ir::Fleet,
        charges: &[f64],
        world: &World,
    ) -> Option<Self> {
        let spec = fleet.battery.as_ref()?;
        let has_places = fleet.charging().is_some_and(|it| it.has_places);
        let tops_up = fleet.charging().is_some_and(|it| it.top_up_below.is_some());
        let network = &world.plan.roads.network;
        let places = |node: &ElementId| match network.nodes[network.number(*node) as usize].capacity
        {
            _ if !has_places => u32::MAX,
            capacity => capacity.unwrap_or(1),
        };
        let each = charges.iter().zip(0..).map(|(charge, number)| Battery {
            gauge: Gauge::new(*charge),
            timer: Timer::new(Phase::WORK, id.0, GAUGE | number),
            charger: None,
            is_topping_up: false,
        });
        Some(Batteries {
            spec,
            is_managed: has_places || tops_up || spec.endurance.is_some(),
            each: each.collect(),
            free_places: fleet.chargers().iter().map(places).collect(),
            waiting: VecDeque::new(),
            charges: 0,
            waits: Waits::default(),
        })
    }

    pub fn restart(&mut self, now: Time) {
        self.charges = 0;
        self.waits = Waits::default();
        for battery in &mut self.each {
            battery.gauge.restart(now);
        }
    }

    pub fn results(&self, window: Window) -> Fields {
        let gauges = || self.each.iter().map(|battery| &battery.gauge);
        let area: f64 = gauges().map(|gauge| gauge.area(window.end)).sum();
        let full = self.spec.range * self.each.len() as f64;
        let lowest = gauges().map(|gauge| gauge.lowest(window.end));
        let lowest = lowest.fold(f64::INFINITY, f64::min).max(0.0);
        let charge = [
            ("mean", window.share(area * 1e9 / full)),
            ("min", Value::Number(lowest / self.spec.range)),
        ];
        vec![
            ("charge", Value::record(charge)),
            ("charges", count(self.charges)),
            ("charger_wait", self.waits.results()),
        ]
    }
}

impl Fleet<'_> {
    /// The state of charge of each vehicle, as a list.
    pub fn charges_at(&self, now: Time) -> Value {
        let Some(batteries) = &self.batteries else {
            return Value::Missing;
        };
        let shares = batteries.each.iter().map(|battery| {
            Value::Number((battery.gauge.at(now) / batteries.spec.range).clamp(0.0, 1.0))
        });
        Value::List(shares.collect())
    }

    /// The charge of a vehicle that stands.
    pub(super) fn charge_of(&self, number: u32, now: Time) -> f64 {
        let batteries = self.batteries.as_ref();
        batteries.map_or(f64::INFINITY, |it| it.each[number as usize].gauge.at(now))
    }

    /// Brings a vehicle's charge up to date. [`Fleet::follow_charge`] has to follow in this instant.
    pub(super) fn settle_charge(&mut self, number: u32, now: Time) {
        if let Some(batteries) = &mut self.batteries {
            self.vehicles[number as usize].charge +=
                batteries.each[number as usize].gauge.stop(now);
        }
    }

    /// Takes in how a vehicle's charge changes from now on, and when it will come to a limit.
    #[inline(never)]
    pub(super) fn follow_charge(&mut self, number: u32, world: &mut World) {
        let now = world.kernel.now;
        self.settle_charge(number, now);
        let Some(batteries) = &mut self.batteries else {
            return;
        };
        let spec = batteries.spec;
        let vehicle = &mut self.vehicles[number as usize];
        let battery = &mut batteries.each[number as usize];
        let gauge = &mut battery.gauge;
        if !vehicle.is_between_nodes() {
            gauge.stand(vehicle.charge);
        } else if vehicle.work.is_running() {
            gauge.drive(vehicle.motion, vehicle.seconds_into_section(now));
        }
        let is_charging = vehicle.task == Task::Charging;
        gauge.rate = match (&spec.charging, spec.endurance) {
            (Some(charging), _) if is_charging && charging.time > Time::ZERO => {
                spec.range / charging.time.seconds()
            }
            (_, Some(time)) if !is_charging && vehicle.stops.off_shift.is_none() => {
                -spec.range / time.seconds()
            }
            _ => 0.0,
        };
        if !batteries.is_managed {
            return;
        }
        let charging = spec.charging.as_ref();
        let below = charging.map(|it| it.below * spec.range);
        let top_up = charging.and_then(|it| Some(it.top_up_below? * spec.range));
        let is_idle = vehicle.task == Task::Idle;
        let is_spare = is_charging && battery.is_topping_up;
        let charge = vehicle.charge;
        vehicle.may_leave_charger = is_spare && below.is_some_and(|it| charge >= it - MARGIN);
        vehicle.is_run_down =
            is_idle && spec.endurance.is_some() && below.is_some_and(|it| charge <= it + MARGIN);
        let limit = if gauge.rate < 0.0 {
            let mut limits = top_up.into_iter().chain(below);
            let ahead = limits.find(|limit| is_idle && charge > limit + MARGIN);
            ahead.or(Some(-2.0 * MARGIN))
        } else {
            below.filter(|_| gauge.rate > 0.0 && is_spare && !vehicle.may_leave_charger)
        };
        let due = limit.map_or(Time::NEVER, |it| gauge.time_of(it, vehicle.work.end()));
        battery.timer.set(due, &mut world.kernel.events);
        if is_idle || is_charging || vehicle.task == Task::AwaitingCharger {
            self.ask_for_dispatch(world);
        }
    }

    /// Goes on at the event at which a vehicle's charge may have come to a limit.
    pub(super) fn reach_limit(&mut self, number: u32, world: &mut World) {
        let Some(batteries) = &mut self.batteries else {
            return;
        };
        let battery = &mut batteries.each[number as usize];
        let now = world.kernel.now;
        if !battery.timer.fires(now, &mut world.kernel.events) {
            return;
        }
        if battery.gauge.at(now) >= -MARGIN {
            return self.update_task(number, world);
        }
        let node = &world.plan.roads.network.nodes[self.last_node(number, world) as usize];
        let is_driving = self.vehicles[number as usize].is_between_nodes();
        let message = format!(
            "the battery of `{}` runs flat {} `{}`",
            self.name_of(number, world),
            if is_driving { "past" } else { "at" },
            world.name(node.element)
        );
        let stop =
            Diagnostic::error(Code::Battery, message).label(world.plan.element(self.id).span, "");
        world.kernel.halt(stop.help(
            "raise `charge_below` so that the rest covers a delivery, the waiting and the way to a charger, or raise `endurance`",
        ));
    }
}
