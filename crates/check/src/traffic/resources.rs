//! The work that resources are offered: by the stations that need them, and the loads that hold them.

use diorama_ir::{Batch, ElementId, Kind, LoadId, Resume, Route, Station};

use super::solver::{Flow, Traffic};
use super::stops::Job;
use super::{Demand, OfferedLoad};
use crate::needs::{Units, sure_units};

/// What is asked of one resource.
#[derive(Default)]
pub struct ResourceWork {
    /// The seconds for which units are busy, per second.
    work: f64,
    /// The loads per second that ask for it.
    rate: f64,
    /// The longest mean time for which a unit is busy in one go.
    longest_job: f64,
    /// Whether any of the work is that of being held.
    is_held: bool,
}

/// Whether an element seizes resources for work that the flows do not tell, such as setups and
/// repairs.
pub fn has_uncounted_needs(kind: &Kind, is_flow_known: bool) -> bool {
    if let Kind::Station(station) = kind {
        let is_work_unknown = station.setup.is_some()
            || station.resume == Resume::Restart
            || station.max_wait.is_some()
            || matches!(station.batch, Batch::Range(_))
            || !is_flow_known;
        return station.setup_needs.is_some() || (station.needs.is_some() && is_work_unknown);
    }
    matches!(kind, Kind::Breakdown(breakdown) if breakdown.by.is_some())
}

impl Traffic<'_, '_> {
    /// Offers the resources the work that a flow through an element brings.
    pub(super) fn add_resource_work(&mut self, id: ElementId, flow: &Flow) {
        let kind = self.graph.kind(id);
        // A load that runs out of patience brings none.
        if kind.capabilities().can_drop {
            return;
        }
        let held = self.holdings.surely_in(id);
        let mut batch = 1.0;
        if let Kind::Station(station) = kind {
            batch = self
                .batch_size(station, flow)
                .map_or(f64::INFINITY, |(most, _)| most);
        }
        for (&class, &rate) in flow {
            let mut needed = Units::new();
            let mut attended = 0.0;
            if let Kind::Station(station) = kind
                && station.needs.is_some()
            {
                let attendance = self.attendance(station, class);
                self.has_unknown_needs |= attendance.is_none();
                (needed, attended) = attendance.unwrap_or_default();
            }
            for (&resource, &count) in &held {
                let stay = self.least_stay(id, class).unwrap_or(0.0);
                // The units that a load holds meet its needs, so they count once.
                let needs = needed.remove(&resource).map_or(0.0, f64::from);
                let sum = self.resource_work.entry(resource).or_default();
                sum.work += rate * (f64::from(count) * stay).max(needs * attended / batch);
                sum.is_held = true;
            }
            for (resource, count) in needed {
                let sum = self.resource_work.entry(resource).or_default();
                sum.work += rate * f64::from(count) * attended / batch;
                sum.rate += rate;
                sum.longest_job = sum.longest_job.max(attended);
            }
        }
    }

    /// Counts the loads that ask for resources on a route.
    pub(super) fn add_takes(&mut self, route: &Route, rate: f64) {
        let taken = route.take.as_ref().and_then(|take| take.needs.constant());
        for resource in taken.map(sure_units).unwrap_or_default().into_keys() {
            self.resource_work.entry(resource).or_default().rate += rate;
        }
    }

    /// The units that a station surely needs for a job of this class, and for how long.
    fn attendance(&mut self, station: &Station, class: LoadId) -> Option<(Units, f64)> {
        let needs = self.estimator.value(station.needs.as_ref()?, Some(class))?;
        let time = self.estimator.mean(&station.time, Some(class))?;
        let attended = station
            .attended
            .as_ref()
            .map_or(Some(time), |time| self.estimator.mean(time, Some(class)))?;
        Some((sure_units(&needs), time.min(attended)))
    }

    /// The mean time that a load of this class spends in an element if it never waits.
    fn least_stay(&mut self, id: ElementId, class: LoadId) -> Option<f64> {
        let graph = self.graph;
        match graph.kind(id) {
            Kind::Station(station) => self.estimator.mean(&station.time, Some(class)),
            Kind::Buffer(buffer) => self.estimator.mean(buffer.dwell.as_ref()?, Some(class)),
            // On a sorter, a load may ride only a part of the way.
            Kind::Belt(belt) if belt.accumulating && !belt.closed => {
                let way = belt.length.metres() - self.load_type(class).length.metres();
                Some(way.max(0.0) / belt.speed.constant()?.number()?)
            }
            _ => None,
        }
    }

    /// Turns the work that is asked of each resource into its demand.
    pub(super) fn demand_resources(&mut self) {
        for (id, asked) in std::mem::take(&mut self.resource_work) {
            let load = self.resource_load(id, &asked);
            let rate = asked.rate;
            self.demands[id.index()] = load.map(|load| Demand { load, rate });
        }
    }

    fn resource_load(&mut self, id: ElementId, asked: &ResourceWork) -> Option<OfferedLoad> {
        let Kind::Resource(resource) = self.graph.kind(id) else {
            return None;
        };
        let mut is_lower_bound = self.has_unknown_needs || self.holdings.may_be_taken(id);
        // A unit stays held off shift, while it is away, and past a fall in `count`.
        let mut capacity = f64::from(resource.most);
        if !asked.is_held && asked.longest_job > 0.0 {
            let duty = self.duty(Some(&resource.count), resource.most, resource.shift);
            let job = Job {
                seconds: asked.longest_job,
                is_steady: false,
                loads: 1.0,
                class: None,
            };
            let cost = self.with_stops(id, job, duty.has_calendar);
            capacity = duty.capacity(job.seconds, cost.longest_repair) * job.seconds / cost.seconds;
            is_lower_bound |= duty.is_upper_bound || cost.is_lower_bound;
        }
        let share = asked.work / capacity;
        share.is_finite().then_some(OfferedLoad {
            share,
            is_lower_bound,
        })
    }
}
