//! How much of the capacity of a station, a belt or a fleet a flow takes up.

use diorama_ir::{
    Batch, BatchSizes, Belt, Drive, ElementId, Expr, Kind, LoadId, LoadType, Order, Resume, Route,
    Servers, Station, Terminal, distance,
};
use indexmap::IndexSet;

use super::OfferedLoad;
use super::solver::{Flow, Traffic};
use super::stops::Job;
use crate::belts::pitch;
use crate::servers::{self, may_fit, reads_server};

/// The seconds of work that one class brings in a second, were each server to do it all. `None` for
/// one that it does not fit.
type WorkByServer = Vec<Option<f64>>;

impl<'m> Traffic<'_, 'm> {
    /// The work that a flow offers to a station or a belt.
    pub(super) fn offered_load(&mut self, id: ElementId, flow: &Flow) -> Option<OfferedLoad> {
        let load = match self.graph.kind(id) {
            _ if flow.is_empty() => None,
            Kind::Station(station) => self.station_load(id, station, flow),
            Kind::Belt(belt) => self.belt_load(id, belt, flow),
            _ => None,
        };
        self.estimator.server = None;
        load.filter(|load| load.share.is_finite())
    }

    pub(super) fn load_type(&self, class: LoadId) -> &'m LoadType {
        &self.graph.model.load_types[self.estimator.profile(class).load_type.index()]
    }

    /// The least share of a fleet that one load a second on this route takes up.
    pub(super) fn min_fleet_share(
        &mut self,
        route: &Route,
        by: ElementId,
        class: LoadId,
    ) -> Option<f64> {
        let graph = self.graph;
        let carriage = route.carriage.as_ref()?;
        let Kind::Vehicle(fleet) = graph.kind(by) else {
            return None;
        };
        // A vehicle that has stayed with the load takes it from where it stands, in no time.
        let may_have_stayed = graph.incoming(route.from).iter().any(|route| {
            let carriage = route.carriage.as_ref();
            carriage.is_some_and(|carriage| carriage.stays && carriage.by.contains(&by))
        });
        let place = |terminal: &Terminal, element: ElementId| match terminal {
            Terminal::Element => graph.element(element).at,
            _ => graph.element(terminal.node()?).at,
        };
        let start = place(&carriage.from, route.from).filter(|_| !may_have_stayed);
        let goal = place(&carriage.to, route.to);
        let tour = self.least_tour(route, fleet, class, [start, goal]);
        let driving = match (start.zip(goal), &fleet.drive) {
            // The loads of all routes share the driving of a round.
            _ if fleet.round.is_some() => 0.0,
            (_, Drive::Paths { loaded, .. }) if let Some(tour) = &tour => {
                tour.metres / loaded.speed
            }
            (None, _) => 0.0,
            (Some((start, goal)), Drive::Paths { loaded, .. }) => {
                distance(&start, &goal) / loaded.speed
            }
            (Some((start, goal)), Drive::Crane(crane)) => {
                crane.loaded.travel(start, goal).seconds()
            }
        };
        let loads = if carriage.stays { 1 } else { fleet.capacity };
        let mut time = driving / f64::from(loads) + tour.map_or(0.0, |tour| tour.seconds_at_stops);
        for (handling, is_spared) in [
            (&fleet.load_time, may_have_stayed),
            (&fleet.unload_time, carriage.stays),
        ] {
            if !is_spared {
                time += self.estimator.mean(handling, Some(class)).unwrap_or(0.0);
            }
        }
        Some(time / (fleet.homes.len() as f64 * self.shift_share(fleet.shift)))
            .filter(|share| share.is_finite())
    }

    /// The most loads of a flow that a server works on together, and whether all its classes have the
    /// same most.
    pub(super) fn batch_size(&mut self, station: &Station, flow: &Flow) -> Option<(f64, bool)> {
        let formula = match &station.batch {
            Batch::Fixed(size) => return Some((f64::from(*size), true)),
            Batch::Range(formula) => formula,
        };
        let mut sizes = IndexSet::new();
        for class in flow.keys() {
            let most = BatchSizes::of(&self.estimator.value(formula, Some(*class))?)?.most;
            // One that waits for no resource begins at once, with what the queue holds.
            let begins_at_once = station.needs.is_none() && station.setup_needs.is_none();
            let room = station.queue.filter(|_| begins_at_once);
            sizes.insert(most.min(room.unwrap_or(u32::MAX)));
        }
        Some((f64::from(*sizes.iter().max()?), sizes.len() == 1))
    }

    fn station_load(
        &mut self,
        id: ElementId,
        station: &Station,
        flow: &Flow,
    ) -> Option<OfferedLoad> {
        let (roster, most) = match &station.servers {
            Servers::Fixed(count) => (None, *count),
            Servers::Roster { count, most } => (Some(count), *most),
            Servers::Unlimited => return None,
        };
        let duty = self.duty(roster, most, station.shift);
        let (batch, is_batch_exact) = self.batch_size(station, flow)?;
        let mut is_lower_bound = duty.is_upper_bound
            || !is_batch_exact
            || station.setup.is_some()
            || station.fits.is_some()
            || station.resume == Resume::Restart;

        let stops = self.graph.breakdowns(id).iter();
        let mut formulas = stops
            .flat_map(|breakdown| breakdown.formulas())
            .chain([&station.time])
            .chain(&station.fits);
        let numbers = servers::numbers(station, formulas.any(reads_server));
        let mut longest_job: f64 = 0.0;
        let mut longest_repair: f64 = 0.0;
        let mut all_work = Vec::new();
        for (&class, rate) in flow {
            let mut work = WorkByServer::new();
            for &number in &numbers {
                self.estimator.server = number;
                if !may_fit(&mut self.estimator, station, class) {
                    work.push(None);
                    continue;
                }
                let time = self.estimator.estimate(&station.time.node, Some(class))?;
                let job = Job {
                    seconds: time.mean()?.max(0.0),
                    is_steady: time.only().is_some(),
                    loads: batch,
                    class: Some(class),
                };
                let cost = self.with_stops(id, job, duty.has_calendar);
                is_lower_bound |= cost.is_lower_bound;
                longest_job = longest_job.max(job.seconds);
                longest_repair = longest_repair.max(cost.longest_repair);
                work.push(Some(rate * cost.seconds / batch));
            }
            all_work.push(work);
        }

        let capacity = duty.capacity(longest_job, longest_repair);
        let reads_own_server = |node: &Expr| matches!(node, Expr::Server | Expr::Previous);
        let servers_choose = station.fits.is_some()
            || matches!(&station.order, Order::Pick(pick) if pick.any(&reads_own_server));
        let share = if numbers.len() == 1 || (roster.is_none() && !servers_choose) {
            share_of_mixed_work(&all_work, capacity)?
        } else {
            is_lower_bound = true;
            self.estimator
                .spend(flow.len() * flow.len() * numbers.len())?;
            // Any of a roster's servers may be those that stay.
            let each = roster.map_or(capacity / f64::from(most), |_| 1.0);
            least_share_of_divided_work(&all_work, |count| capacity.min(count as f64 * each))?
        };
        Some(OfferedLoad {
            share,
            is_lower_bound,
        })
    }

    fn belt_load(&mut self, id: ElementId, belt: &Belt, flow: &Flow) -> Option<OfferedLoad> {
        // Loads that get on or off along the way share less than the whole belt.
        let incoming = self.graph.incoming(id);
        let joins = incoming.len() > 1 && incoming.iter().any(|route| route.joins_at.is_some());
        if (belt.closed && belt.cells.is_none()) || joins {
            return None;
        }
        let speed = self.time_average(&belt.speed)?;
        let duty = self.duty(None, 1, belt.shift);
        let mut load = OfferedLoad {
            share: 0.0,
            // A load that goes round again takes its cell past the induction once more.
            is_lower_bound: belt.running.is_some() || belt.closed,
        };
        for (&class, rate) in flow {
            let job = Job {
                seconds: pitch(belt, self.load_type(class)).metres() / speed,
                is_steady: true,
                loads: 1.0,
                class: Some(class),
            };
            let cost = self.with_stops(id, job, duty.has_calendar);
            load.share += rate * cost.seconds / duty.capacity(0.0, cost.longest_repair);
            load.is_lower_bound |= cost.is_lower_bound;
        }
        Some(load)
    }
}

/// The offered load of servers that each get the same mix of classes, and so add up what they can do.
fn share_of_mixed_work(all_work: &[WorkByServer], capacity: f64) -> Option<f64> {
    let count = all_work.first()?.len();
    let mut flows_done = 0.0;
    for server in 0..count {
        let work: Option<f64> = all_work.iter().map(|work| work[server]).sum();
        flows_done += capacity / count as f64 / work?;
    }
    Some(1.0 / flows_done)
}

/// The least offered load however the classes are divided among the servers, by Hall's condition: a set
/// of servers must do all the work that fits no other, which takes at least as long as on the quickest.
/// The sets are those that each class fits, and that of all. `capacity` is that of so many servers.
fn least_share_of_divided_work(
    all_work: &[WorkByServer],
    capacity: impl Fn(usize) -> f64,
) -> Option<f64> {
    let fitting = |work: &WorkByServer| work.iter().map(Option::is_some).collect();
    let mut sets: IndexSet<Vec<bool>> = all_work.iter().map(fitting).collect();
    sets.insert(vec![true; all_work.first()?.len()]);
    let mut share: f64 = 0.0;
    for set in sets {
        let mut sum = 0.0;
        for work in all_work {
            let mut by_server = work.iter().zip(&set);
            if by_server.all(|(seconds, is_in_set)| seconds.is_none() || *is_in_set) {
                sum += work.iter().flatten().copied().reduce(f64::min)?;
            }
        }
        let count = set.iter().filter(|is_in_set| **is_in_set).count();
        share = share.max(sum / capacity(count));
    }
    Some(share)
}
