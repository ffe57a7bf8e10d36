//! How much of its capacity each element has used, of its time on shift. Time in which something else held it up does
//! not count.

use diorama_ir::{ElementId, Expr, Formula, Kind, Value};
use foldhash::HashMap;

use crate::Simulation;
use crate::belt::DOWN;
use crate::place::Place;
use crate::plan::Leg;
use crate::shift::Calendar;
use crate::stats::Window;

/// An element that may limit the output.
pub struct Candidate {
    pub element: ElementId,
    /// For a gate, the share of the time for which a load has waited at it.
    pub saturation: f64,
    /// Where it works, if that is at other elements. With `true`, it takes loads on from there.
    pub serves: Vec<(ElementId, bool)>,
    /// Of a resource: the share of its time for which requests have waited,
    pub contention: f64,
    /// the share of its work that the station with the most has,
    pub largest_user: f64,
    /// and the highest saturation among its stations.
    pub users_saturation: f64,
}

impl Candidate {
    fn new(element: ElementId, saturation: f64) -> Candidate {
        Candidate {
            element,
            saturation,
            serves: Vec::new(),
            contention: 0.0,
            largest_user: 0.0,
            users_saturation: 0.0,
        }
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Simulation<'_, '_> {
    /// Wipes the books that only the search for the bottleneck reads.
    pub(crate) fn restart_saturations(&mut self) {
        let now = self.world.now;
        self.world.traffic.restart(now);
        self.world.resources.restart_contention(now);
        for place in &mut self.places {
            match place {
                Place::Station(station) => station.restart_batches(),
                Place::Belt(belt) => belt.feeding = 0.0,
                Place::Buffer(buffer) => buffer.dwelling = 0.0,
                Place::Gate(gate) => gate.wanted.restart(now),
                Place::Fleet(fleet) => fleet.busy.restart(now),
                _ => {}
            }
        }
    }

    /// In written order.
    pub(super) fn candidates(&self, window: Window) -> Vec<Candidate> {
        let plan = self.world.plan;
        let mut candidates = Vec::new();
        let mut users = HashMap::<ElementId, Vec<(ElementId, f64)>>::default();
        let mut fetches = HashMap::<ElementId, Vec<(ElementId, bool)>>::default();
        for link in &plan.links {
            if let Leg::Call { fleet, .. } = link.leg {
                fetches.entry(fleet).or_default().push((link.from, true));
            }
        }
        let mut driving_time = 0.0_f64;
        for (id, element) in plan.elements() {
            let saturation = match (&self.places[id.index()], &element.kind) {
                (Place::Station(station), Kind::Station(spec)) => {
                    // It can work only while all that it always needs is there.
                    let needs = spec
                        .needs
                        .as_ref()
                        .and_then(Formula::constant)
                        .map(resources_in)
                        .unwrap_or_default();
                    let shifts = needs
                        .iter()
                        .map(|id| plan.element(*id).kind.shift())
                        .chain([spec.shift]);
                    let time = shifts
                        .map(|shift| self.time_on(shift, window))
                        .fold(f64::INFINITY, f64::min);
                    let work = station.active_time(window.end)
                        - self.world.resources.time_without_crew(id, window.end);
                    let saturation = share(work.max(0.0), time * f64::from(spec.servers)).min(1.0)
                        * station.batch_fill();
                    for resource in [&spec.needs, &spec.setup_needs]
                        .into_iter()
                        .flatten()
                        .flat_map(resources_named)
                    {
                        users.entry(resource).or_default().push((id, saturation));
                    }
                    saturation
                }
                (Place::Belt(belt), Kind::Belt(spec)) => {
                    let work = belt.feeding / f64::from(self.feeding_zones(id))
                        + belt.clock.spent(window.end, DOWN);
                    share(
                        work - self.world.resources.time_without_crew(id, window.end),
                        self.time_on(spec.shift, window),
                    )
                }
                (Place::Fleet(fleet), Kind::Vehicle(spec)) => {
                    let time = self.time_on(spec.shift, window);
                    driving_time = driving_time.max(time);
                    let work = fleet.busy.area(window.end)
                        - self.world.resources.time_without_crew(id, window.end);
                    let trips: u64 = fleet.vehicles.iter().map(|vehicle| vehicle.trips).sum();
                    let loads = self.world.passages[id.index()].stay.count();
                    let fill = if trips > 0 {
                        loads as f64 / (trips as f64 * f64::from(spec.capacity))
                    } else {
                        1.0
                    };
                    share(work, time * spec.homes.len() as f64) * fill.min(1.0)
                }
                (Place::Buffer(buffer), Kind::Buffer(spec))
                    if let Some(capacity) = spec.capacity =>
                {
                    let time = f64::from(capacity) * window.length().0 as f64;
                    share(
                        buffer
                            .dwelling
                            .min(self.world.passages[id.index()].wip.area(window.end)),
                        time,
                    )
                }
                // One that never closes holds nothing back.
                (Place::Gate(gate), _)
                    if gate.clock.spent(window.end, 0) > 0.1 * window.length().0 as f64 =>
                {
                    share(gate.wanted.spent(window.end, 1), window.length().0 as f64)
                }
                _ => continue,
            };
            let serves = fetches.get(&id).cloned().unwrap_or_default();
            candidates.push(Candidate {
                serves,
                ..Candidate::new(id, saturation)
            });
        }
        let all_fetches: Vec<_> = fetches.into_values().flatten().collect();
        let mut fullest = HashMap::<ElementId, f64>::default();
        for (element, use_of_place) in self.world.traffic.use_of_places(window.end) {
            let saturation = fullest.entry(element).or_default();
            *saturation = saturation.max(share(use_of_place, driving_time));
        }
        for (element, saturation) in fullest {
            let serves = if saturation > super::FLAT_OUT {
                all_fetches.clone()
            } else {
                Vec::new()
            };
            candidates.push(Candidate {
                serves,
                ..Candidate::new(element, saturation)
            });
        }
        for (id, _) in plan.elements() {
            let users = users.remove(&id).unwrap_or_default();
            candidates.extend(self.resource_candidate(id, &users, window));
        }
        candidates.sort_by_key(|candidate| candidate.element);
        candidates
    }

    /// `users` are the stations that may need it, with their saturations.
    fn resource_candidate(
        &self,
        id: ElementId,
        users: &[(ElementId, f64)],
        window: Window,
    ) -> Option<Candidate> {
        let pool = self.world.resources.pools[id.index()].as_deref()?;
        let used = pool.used.area(window.end);
        let time = self.time_on(self.world.plan.element(id).kind.shift(), window);
        let contention = share(pool.lacking.spent(window.end, 1), time);
        let work_of = |(user, _): &(ElementId, f64)| match &self.places[user.index()] {
            Place::Station(station) => station.active_time(window.end),
            _ => 0.0,
        };
        Some(Candidate {
            element: id,
            // Where jobs need several units, some are always left over.
            saturation: share(used, pool.present.area(window.end)).max(contention),
            serves: users.iter().map(|(user, _)| (*user, false)).collect(),
            contention,
            largest_user: share(users.iter().map(work_of).fold(0.0, f64::max), used).min(1.0),
            users_saturation: users
                .iter()
                .map(|(_, saturation)| *saturation)
                .fold(0.0, f64::max),
        })
    }

    /// In nanoseconds.
    fn time_on(&self, shift: Option<ElementId>, window: Window) -> f64 {
        let time = match Calendar::of(shift, &self.world) {
            Some(calendar) => calendar.worked_by(window.end) - calendar.worked_by(window.start),
            None => window.length(),
        };
        time.0 as f64
    }

    /// How often a place on a sorter can be used on one way round: once for each run of entries with a divert after it.
    fn feeding_zones(&self, belt: ElementId) -> u32 {
        let plan = self.world.plan;
        let diverts = &plan.exits[belt.index()].diverts;
        let entries = plan.inlets[belt.index()]
            .iter()
            .map(|link| plan.link(*link).route.joins_at.unwrap_or_default());
        let mut zones: Vec<_> = entries
            .map(|at| diverts.partition_point(|(divert, _)| *divert <= at))
            .collect();
        zones.sort_unstable();
        zones.dedup();
        zones.len().max(1) as u32
    }
}

/// The resources that a value of `needs` is sure to take.
fn resources_in(needs: &Value) -> Vec<ElementId> {
    match needs {
        Value::List(needs) => needs.iter().flat_map(resources_in).collect(),
        _ => needs.element().into_iter().collect(),
    }
}

/// The elements that stand in a formula for `needs`.
fn resources_named(needs: &Formula) -> Vec<ElementId> {
    let mut values: Vec<_> = needs
        .node
        .all()
        .filter_map(|node| {
            if let Expr::Constant(value) = node {
                Some(value)
            } else {
                None
            }
        })
        .collect();
    let mut named = Vec::new();
    while let Some(value) = values.pop() {
        match value {
            Value::List(members) => values.extend(members.iter()),
            Value::Any(members) => named.extend(members.iter()),
            _ => named.extend(value.element()),
        }
    }
    named
}
