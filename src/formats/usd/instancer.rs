//! The instances of a point instancer, each followed through time by its id.

use std::collections::HashSet;

use glam::DVec3;
use indexmap::IndexSet;

use super::attribute::{Attributes, numbers};
use super::{Fault, MAX_PRIMS, transform};
use crate::ir::{Samples, Step, Track};

pub struct Instance {
    /// Its id, and after a dot the place of its prototype if the id has had another before.
    pub key: String,
    pub prototype: usize,
    /// In the units and axes of the stage.
    pub track: Track,
    pub is_shown: Samples<bool>,
}

type Column = Samples<Vec<f64>>;

/// Who stands at each place of the arrays.
struct Roster {
    /// The id and the prototype of each instance.
    instances: IndexSet<(i64, usize)>,
    /// Places in `instances`.
    order: Samples<Vec<usize>>,
}

pub fn read(attributes: &Attributes, prototypes: usize) -> Result<Vec<Instance>, Fault> {
    let Some(roster) = Roster::read(attributes, prototypes)? else { return Ok(Vec::new()) };
    let orientations = if attributes.has("orientationsf") { "orientationsf" } else { "orientations" };
    let mut tracks = vec![Track::default(); roster.instances.len()];
    let mut extend = |steps: Vec<Option<Step>>| {
        for (track, step) in tracks.iter_mut().zip(steps).filter_map(|(track, step)| Some((track, step?))) {
            *track = std::mem::take(track).then(step);
        }
    };
    extend(roster.steps(attributes, "positions", 3, DVec3::from_slice, Step::Shift)?);
    extend(roster.steps(attributes, orientations, 4, transform::turn, Step::Turn)?);
    extend(roster.steps(attributes, "scales", 3, DVec3::from_slice, Step::Scale)?);

    let mut ids = HashSet::new();
    let parts = roster.instances.iter().zip(tracks).zip(roster.presence(attributes)?);
    let instances = parts.map(|((&(id, prototype), track), is_shown)| {
        let key = if ids.insert(id) { id.to_string() } else { format!("{id}.{prototype}") };
        Instance { key, prototype, track, is_shown }
    });
    Ok(instances.collect())
}

impl Roster {
    fn read(attributes: &Attributes, prototypes: usize) -> Result<Option<Roster>, Fault> {
        let Some(kinds) = attributes.arrays("protoIndices", 1)? else { return Ok(None) };
        let ids = attributes.arrays("ids", 1)?.unwrap_or(Samples::steady(Vec::new()));
        let (mut instances, mut order) = (IndexSet::new(), Vec::new());
        for time in changes(&kinds, &ids) {
            let (kinds, ids) = (kinds.held(time), ids.held(time));
            if !ids.is_empty() && ids.len() != kinds.len() {
                return Err(miscounted(attributes, "ids", ids.len(), kinds.len()));
            }
            if let Some(kind) = kinds.iter().find(|&&kind| !(0.0..prototypes as f64).contains(&kind)) {
                return Err(attributes.fault(format!("uses prototype {kind}, but has only {prototypes}")));
            }
            let mut seen = HashSet::new();
            let places = kinds.iter().enumerate().map(|(place, &kind)| {
                let id = ids.get(place).map_or(place as i64, |&id| id as i64);
                seen.insert(id);
                instances.insert_full((id, kind as usize)).0
            });
            order.push((time, places.collect::<Vec<_>>()));
            if seen.len() < kinds.len() {
                return Err(attributes.fault("gives two instances the same id"));
            }
            if instances.len() > MAX_PRIMS {
                return Err(Fault::too_many_prims());
            }
        }
        Ok(Samples::new(order).map(|order| Roster { instances, order }))
    }

    /// An array of the instancer, dealt out to the instances.
    fn steps<T: PartialEq>(
        &self,
        attributes: &Attributes,
        name: &str,
        width: usize,
        make: impl Fn(&[f64]) -> T,
        step: impl Fn(Samples<T>) -> Step,
    ) -> Result<Vec<Option<Step>>, Fault> {
        let column: Column = attributes.arrays(name, width)?.unwrap_or(Samples::steady(Vec::new()));
        let mut dealt: Vec<Vec<(f64, T)>> = self.instances.iter().map(|_| Vec::new()).collect();
        let own: HashSet<u64> = column.times().filter(|_| !column.is_steady()).map(f64::to_bits).collect();
        for time in changes(&column, &self.order) {
            let (values, order) = (column.held(time), self.order.held(time));
            let is_sample = column.is_steady() || own.contains(&time.to_bits());
            if values.len() != order.len() * width {
                if is_sample && (name == "positions" || !values.is_empty()) {
                    return Err(miscounted(attributes, name, values.len() / width, order.len()));
                }
                continue;
            }
            for (&instance, value) in order.iter().zip(values.chunks(width)) {
                if is_sample || dealt[instance].is_empty() {
                    dealt[instance].push((time, make(value)));
                }
            }
        }
        Ok(dealt.into_iter().map(|samples| Samples::new(samples).map(&step)).collect())
    }

    /// When each instance is there to be seen.
    fn presence(&self, attributes: &Attributes) -> Result<Vec<Samples<bool>>, Fault> {
        let hidden = attributes.arrays("invisibleIds", 1)?.unwrap_or(Samples::steady(Vec::new()));
        let inactive = attributes.metadata("inactiveIds")?.and_then(numbers).unwrap_or_default().1;
        let times = changes(&self.order, &hidden);
        let start = times.first().map_or(0.0, |first| first - 1.0);
        let mut switches = vec![vec![(start, false)]; self.instances.len()];
        let mut shown = HashSet::new();
        for (step, time) in times.into_iter().enumerate() {
            let absent: HashSet<i64> = hidden.held(time).iter().chain(&inactive).map(|&id| id as i64).collect();
            let is_shown = |&instance: &usize| !absent.contains(&self.instances[instance].0);
            let now: HashSet<usize> = self.order.held(time).iter().copied().filter(is_shown).collect();
            for &instance in now.symmetric_difference(&shown) {
                if step == 0 {
                    switches[instance].clear();
                }
                switches[instance].push((time, now.contains(&instance)));
            }
            shown = now;
        }
        Ok(switches.into_iter().filter_map(Samples::new).collect())
    }
}

/// The times at which either changes, in order; 0 if neither does.
pub fn changes<A: PartialEq, B: PartialEq>(one: &Samples<A>, other: &Samples<B>) -> Vec<f64> {
    let mut times: Vec<f64> = one.times().filter(|_| !one.is_steady() || other.is_steady()).collect();
    times.extend(other.times().filter(|_| !other.is_steady()));
    times.sort_by(f64::total_cmp);
    times.dedup();
    times
}

fn miscounted(attributes: &Attributes, name: &str, found: usize, instances: usize) -> Fault {
    attributes.fault(format!("has {found} `{name}` for {instances} instances"))
}
