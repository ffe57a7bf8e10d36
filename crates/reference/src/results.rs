//! Results, from a list of every observation and a look at everything in every tick.

use std::collections::{BTreeMap, HashMap};

use diorama_ir::{ElementId, Kind, Servers, Statistic, Time};

use super::rack::KeySums;
use super::station::{ServerState, UnitId};
use super::{TICK, World};

/// An element, or `None` for `total`.
type Owner = Option<ElementId>;

/// Every count and observation since the warm-up, by its owner and the name of its result.
#[derive(Default)]
pub struct Statistics {
    counts: HashMap<(Owner, &'static str), f64>,
    values: HashMap<(Owner, &'static str), Vec<f64>>,
    /// The sums of a node or a path, for each of its segments or stretches. The highest is its result.
    parts: HashMap<(ElementId, &'static str, u32), f64>,
    /// The sums of each key of each rack.
    pub keys: BTreeMap<(ElementId, String), KeySums>,
}

/// The results that split a vehicle's time.
pub const VEHICLE_SHARES: [&str; 9] = [
    "idle",
    "empty",
    "loaded",
    "handling",
    "attending",
    "blocked",
    "charging",
    "down",
    "off_shift",
];
const OF_BATTERIES: [&str; 5] = [
    "charge.mean",
    "charge.min",
    "charges",
    "charger_wait.mean",
    "charger_wait.max",
];
/// The results that split a server's time.
pub const SERVER_SHARES: [&str; 7] = [
    "off_shift",
    "down",
    "blocked",
    "waiting",
    "in_setup",
    "utilization",
    "idle",
];

impl World<'_> {
    pub(super) fn is_measuring(&self) -> bool {
        self.now > self.warmup() || self.warmup() == Time::ZERO
    }

    pub(super) fn count(&mut self, owner: Owner, name: &'static str) {
        self.add(owner, name, 1.0);
    }

    pub(super) fn add(&mut self, owner: Owner, name: &'static str, amount: f64) {
        if self.is_measuring() {
            *self.statistics.counts.entry((owner, name)).or_default() += amount;
        }
    }

    pub(super) fn observe(&mut self, owner: Owner, name: &'static str, value: f64) {
        if self.is_measuring() {
            self.statistics
                .values
                .entry((owner, name))
                .or_default()
                .push(value);
        }
    }

    pub(super) fn count_pass(&mut self, id: ElementId, part: u32) {
        if self.is_measuring() {
            let passes = self.statistics.parts.entry((id, "passes", part));
            *passes.or_default() += 1.0;
        }
    }

    fn in_system(&self) -> f64 {
        self.loads.iter().filter(|load| load.at.is_some()).count() as f64
    }

    /// Notes how things stand during the tick that begins now.
    pub(super) fn measure_tick(&mut self) {
        if self.now < self.warmup() {
            return;
        }
        let mut levels = vec![(None, "wip", self.in_system())];
        self.measure_stock();
        for (id, _) in self.elements() {
            if let Some(rack) = self.rack(id) {
                let fill = self.content(id) as f64 / rack.slots.len() as f64;
                let is_full = u8::from(self.free_slots(id).is_empty());
                levels.extend([(Some(id), "fill", fill), (Some(id), "full", is_full.into())]);
            }
        }
        for ((id, part), share) in self.shares_held() {
            let held = self.statistics.parts.entry((id, "utilization", part));
            *held.or_default() += share * TICK.seconds();
        }
        let advances = self.advances();
        let mut distances = Vec::new();
        for (id, kind) in self.elements() {
            let mut note = |name, level: usize| levels.push((Some(id), name, level as f64));
            let element = self.state(id);
            note("wip", self.content(id));
            match kind {
                Kind::Station(station) => {
                    note("queue_length", self.yet_to_begin(id).count());
                    let has_shares = !matches!(station.servers, Servers::Unlimited);
                    for unit in self.units_there(id).filter(|_| has_shares) {
                        let state = self.server_state(unit);
                        for share in SERVER_SHARES {
                            note(share, usize::from(share == state));
                        }
                    }
                }
                Kind::Belt(_) => {
                    note("stopped", self.is_stopped(id, &advances).into());
                    note("down", self.is_down(id, None).into());
                }
                Kind::Vehicle(_) => {
                    note("calls", self.waiting_calls(id));
                    for unit in (0..element.vehicles.len()).map(|number| (id, number)) {
                        let state = self.vehicle_state(unit);
                        for share in VEHICLE_SHARES {
                            note(share, usize::from(share == state));
                        }
                        let charges = self.charges_in_tick(unit).into_iter();
                        distances.extend(charges.map(|share| (Some(id), "charge", share)));
                        distances.extend(
                            ["distance.empty", "distance.loaded"]
                                .into_iter()
                                .zip(self.metres_in_tick(unit))
                                .map(|(name, metres)| (Some(id), name, metres)),
                        );
                    }
                }
                Kind::Gate(_) => note("opened", self.is_open(id).into()),
                Kind::Sensor(_) => {
                    note("covered", element.eye.is_covered().into());
                    note("blocked", element.eye.is_blocked.into());
                }
                Kind::Resource(resource) if self.is_on(resource.shift) => {
                    for unit in self.units_there(id) {
                        let is_away = self.is_away(unit);
                        note("down", is_away.into());
                        note("utilization", (self.is_taken(unit) && !is_away).into());
                    }
                }
                Kind::Breakdown(_) => note(
                    "down",
                    self.failure_clocks
                        .iter()
                        .filter(|clock| clock.breakdown == id && clock.is_down)
                        .count(),
                ),
                _ => {}
            }
        }
        for (owner, name, level) in levels.into_iter().chain(distances) {
            self.statistics
                .values
                .entry((owner, name))
                .or_default()
                .push(level);
        }
    }

    fn server_state(&self, unit: UnitId) -> &'static str {
        match self.server(unit).stage {
            _ if !self.is_on(self.station(unit.0).shift) => "off_shift",
            _ if self.is_down(unit.0, Some(unit.1)) => "down",
            ServerState::Finished => "blocked",
            ServerState::Idle | ServerState::Gathering => "idle",
            _ if !self.is_active(unit) => "waiting",
            ServerState::Setup => "in_setup",
            ServerState::Work => "utilization",
        }
    }

    /// By their names in a model, such as `press.wait.mean`. `None` is a statistic of no observations.
    pub(super) fn results(&self) -> BTreeMap<String, Option<f64>> {
        let mut results = BTreeMap::from([("total.in_system".into(), Some(self.in_system()))]);
        for owner in self.elements().map(|(id, _)| Some(id)).chain([None]) {
            for path in self.result_paths(owner) {
                results.insert(
                    format!("{}.{path}", owner.map_or("total", |id| self.name(id))),
                    self.result(owner, path),
                );
            }
        }
        results.extend(self.distribution_results());
        results.extend(self.results_by_key());
        results
    }

    /// The results of the samples whose distributions the model reads.
    fn distribution_results(&self) -> Vec<(String, Option<f64>)> {
        let mut results = Vec::new();
        for (owner, read) in self.model.samples.iter() {
            let sample = read.path.join(".");
            let mut observed = self.statistics.values.iter();
            let values = observed.find(|(key, _)| **key == (owner, sample.as_str()));
            let values = values.map_or(&[][..], |(_, values)| values);
            let prefix = format!("{}.{sample}", owner.map_or("total", |id| self.name(id)));
            let named = Statistic::NAMED.map(|(name, wanted)| (name.to_owned(), wanted));
            let asked = read.statistics().filter_map(|wanted| {
                let (function, key) = wanted.place()?;
                Some((format!("{function}.{key}"), wanted))
            });
            for (name, wanted) in named.into_iter().chain(asked) {
                let name = format!("{}.{name}", prefix.trim_end_matches('.'));
                results.push((name, of_distribution(values.to_vec(), wanted)));
            }
        }
        results
    }

    fn result_paths(&self, owner: Owner) -> Vec<&'static str> {
        let passage = [
            "done",
            "throughput",
            "wip.mean",
            "wip.max",
            "stay.mean",
            "stay.max",
        ];
        let lead = [
            "done",
            "lead.count",
            "lead.mean",
            "lead.sd",
            "lead.min",
            "lead.median",
            "lead.p95",
            "lead.max",
        ];
        let queue = [
            "queue_length.mean",
            "queue_length.max",
            "wait.mean",
            "wait.max",
            "setups",
            "dropped",
            "preemptions",
        ];
        let road = |capacity: &Option<u32>| match capacity {
            Some(_) => vec!["passes", "utilization", "wait.mean", "wait.max"],
            None => vec!["passes"],
        };
        match owner.map(|id| self.kind(id)) {
            None => [
                &lead[..],
                &["created", "dropped", "packed", "wip.mean", "wip.max"],
            ]
            .concat(),
            Some(Kind::Buffer(buffer)) if buffer.rack.is_some() => {
                let own = ["created", "dropped", "fill.mean", "fill.max", "full"];
                [&passage[..], &own].concat()
            }
            Some(Kind::Source(_) | Kind::Buffer(_)) => {
                [&passage[..], &["created", "dropped"]].concat()
            }
            Some(Kind::Station(_)) => [&passage[..], &queue, &SERVER_SHARES].concat(),
            Some(Kind::Belt(_)) => [&passage[..], &["stopped", "down"]].concat(),
            Some(Kind::Gate(_)) => [&passage[..], &["opened"]].concat(),
            Some(Kind::Vehicle(fleet)) => [
                &passage[..],
                &VEHICLE_SHARES,
                &["trips", "distance.empty", "distance.loaded"],
                &["wait.mean", "wait.max", "calls.mean", "calls.max"],
                fleet.battery.as_ref().map_or(&[][..], |_| &OF_BATTERIES),
                match fleet.round {
                    Some(_) => &["rounds", "round_time.mean", "round_time.max", "left_behind"],
                    None => &[],
                },
            ]
            .concat(),
            Some(Kind::Node { capacity }) => road(capacity),
            Some(Kind::Path(path)) => road(&path.capacity),
            Some(Kind::Zone(zone)) => road(&Some(zone.capacity)),
            Some(Kind::Sink) => lead.to_vec(),
            Some(Kind::Sensor(_)) => vec!["count", "covered", "blocked"],
            Some(Kind::Resource(_)) => vec!["utilization", "down", "wait.mean", "wait.max"],
            Some(Kind::Breakdown(_)) => vec!["count", "downtime"],
            Some(Kind::Tally(_)) => {
                vec!["count", "sum", "mean", "sd", "min", "median", "p95", "max"]
            }
            Some(_) => Vec::new(),
        }
    }

    fn result(&self, owner: Owner, path: &'static str) -> Option<f64> {
        let count = |name| {
            self.statistics
                .counts
                .get(&(owner, name))
                .copied()
                .unwrap_or(0.0)
        };
        let of = |name, wanted| {
            statistic(
                self.statistics
                    .values
                    .get(&(owner, name))
                    .cloned()
                    .unwrap_or_default(),
                wanted,
            )
        };
        let highest_part = || {
            let parts = self.statistics.parts.iter();
            let own = parts.filter(|((id, name, _), _)| (Some(*id), *name) == (owner, path));
            own.map(|(_, sum)| *sum).fold(0.0, f64::max)
        };
        match (owner.map(|id| self.kind(id)), path) {
            (_, "passes") => Some(highest_part()),
            (Some(Kind::Node { .. } | Kind::Path(_) | Kind::Zone(_)), "utilization") => {
                Some(highest_part() / (self.end() - self.warmup()).seconds())
            }
            (Some(Kind::Tally(_)), _) => of("", path),
            (_, "distance.empty" | "distance.loaded") => of(path, "sum"),
            (_, "downtime") => Some(of("down", "sum")? * TICK.seconds()),
            // Unpacking what was packed in the warm-up takes nothing off.
            (_, "packed") => Some(count(path).max(0.0)),
            (_, "throughput") => Some(count("done") / (self.end() - self.warmup()).seconds()),
            (
                _,
                "done" | "created" | "dropped" | "setups" | "preemptions" | "trips" | "charges"
                | "rounds" | "left_behind" | "count",
            ) => Some(count(path)),
            _ => path
                .split_once('.')
                .map_or_else(|| of(path, "mean"), |(name, wanted)| of(name, wanted)),
        }
    }
}

fn statistic(values: Vec<f64>, wanted: &str) -> Option<f64> {
    let count = values.len() as f64;
    let sum = values.iter().sum::<f64>();
    let wanted = match wanted {
        "count" => return Some(count),
        "sum" => return Some(sum),
        "mean" => return (count > 0.0).then(|| sum / count),
        "sd" => Statistic::Sd,
        "min" => Statistic::Percentile(0.0),
        "median" => Statistic::Percentile(50.0),
        "p95" => Statistic::Percentile(95.0),
        _ => Statistic::Percentile(100.0),
    };
    of_distribution(values, wanted)
}

fn of_distribution(mut values: Vec<f64>, wanted: Statistic) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    match wanted {
        Statistic::Sd => {
            let mean = values.iter().sum::<f64>() / count;
            let squares = values.iter().map(|value| (value - mean) * (value - mean));
            (count > 1.0).then(|| (squares.sum::<f64>() / (count - 1.0)).sqrt())
        }
        Statistic::Percentile(percent) => {
            let rank = (percent * count / 100.0) as usize;
            values.get(rank).or(values.last()).copied()
        }
        Statistic::ShareWithin(limit) => {
            let within = values.iter().filter(|value| **value <= limit).count();
            (count > 0.0).then(|| within as f64 / count)
        }
    }
}
