//! The instances of a point instancer, placed as `UsdGeomPointInstancer` does it, and each followed by its id.
//!
//! The samples of all arrays cut time into spans. In each, the same instances are there, and each moves by one rule.

use std::collections::HashSet;

use diorama_ir::{Drift, Samples, Spin, Step, Track};
use glam::{DQuat, DVec3};
use indexmap::IndexMap;
use openusd::sdf::Value;

use super::attribute::Attributes;
use super::curve::{Curve, Moment, in_order};
use super::digest::{self, Digest};
use super::text::{ADDED_IDS, DELETED_IDS};
use super::transform::turn;
use super::{Fault, MAX_PRIMS, NAME};

pub struct Instance {
    /// Its id, and after a dot the place of its prototype if the id has had another before.
    pub key: String,
    pub prototype: usize,
    /// Its place in the arrays when it first comes.
    pub place: usize,
    /// In the units and axes of the stage.
    pub track: Track,
    pub is_shown: Samples<bool>,
}

/// The arrays of a point instancer.
pub struct Instancer<'a> {
    attributes: &'a Attributes<'a>,
    ids: Curve<f64>,
    prototypes: Curve<f64>,
    positions: Curve<f64>,
    velocities: Curve<f64>,
    accelerations: Curve<f64>,
    half_orientations: Curve<f64>,
    single_orientations: Curve<f64>,
    angular_velocities: Curve<f64>,
    scales: Curve<f64>,
    invisible_ids: Curve<f64>,
    inactive_ids: Vec<i64>,
}

/// The time from one sample of any array to the next.
#[derive(Clone, Copy)]
struct Span {
    /// Its start or, for the span before the first sample, its end.
    moment: Moment,
    /// Whether instances may go on at their velocities.
    is_running: bool,
}

/// The values of one array in a span.
#[derive(Clone, Copy)]
struct Column<'c> {
    values: &'c [f64],
    /// The seconds of their sample.
    since: f64,
    /// The values that they are blended toward, and the seconds until then.
    next: Option<(&'c [f64], f64)>,
}

/// All that moves the instances in a span.
struct Rules<'c> {
    positions: Column<'c>,
    velocities: Option<&'c [f64]>,
    accelerations: Option<&'c [f64]>,
    orientations: Option<Column<'c>>,
    angular_velocities: Option<&'c [f64]>,
    scales: Option<Column<'c>>,
}

/// What one instance has done so far, by seconds.
#[derive(Default)]
struct History {
    place: usize,
    shifts: Vec<(f64, Drift)>,
    turns: Vec<(f64, Spin)>,
    scales: Vec<(f64, Drift)>,
    is_shown: Vec<(f64, bool)>,
}

impl<'a> Instancer<'a> {
    pub fn read(attributes: &'a Attributes<'a>) -> Result<Instancer<'a>, Fault> {
        Ok(Instancer {
            attributes,
            ids: attributes.integers("ids")?,
            prototypes: attributes.integers("protoIndices")?,
            positions: attributes.reals("positions", 3)?,
            velocities: attributes.reals("velocities", 3)?,
            accelerations: attributes.reals("accelerations", 3)?,
            half_orientations: attributes.reals("orientations", 4)?,
            single_orientations: attributes.reals("orientationsf", 4)?,
            angular_velocities: attributes.reals("angularVelocities", 3)?,
            scales: attributes.reals("scales", 3)?,
            invisible_ids: attributes.integers("invisibleIds")?,
            inactive_ids: inactive_ids(attributes)?,
        })
    }

    /// In the order in which they are exported.
    fn arrays(&self) -> [(&'static str, &Curve<f64>); 10] {
        [
            ("ids", &self.ids),
            ("protoIndices", &self.prototypes),
            ("positions", &self.positions),
            ("velocities", &self.velocities),
            ("orientations", &self.half_orientations),
            ("orientationsf", &self.single_orientations),
            ("angularVelocities", &self.angular_velocities),
            ("scales", &self.scales),
            ("accelerations", &self.accelerations),
            ("invisibleIds", &self.invisible_ids),
        ]
    }

    /// The digest of all its arrays.
    pub fn digest(&self) -> Result<Digest, Fault> {
        let mut digest = Digest::default();
        for (name, curve) in self.arrays() {
            if curve.values().any(|numbers| !numbers.is_empty()) {
                for (code, numbers) in digest::samples(self.attributes, name, curve)? {
                    digest.add_column(name, code, numbers.iter().copied());
                }
            }
        }
        for id in &self.inactive_ids {
            digest.add_text(&id.to_string());
        }
        Ok(digest)
    }

    pub fn instances(&self, prototypes: usize) -> Result<Vec<Instance>, Fault> {
        let mut histories: IndexMap<(i64, usize), History> = IndexMap::new();
        let mut present: HashSet<usize> = HashSet::new();
        let mut misfit = None;
        for span in self.spans() {
            let seconds = span.moment.code() / self.attributes.rate;
            let mut staying = HashSet::new();
            let roster = self.roster(span, prototypes)?;
            match self.rules(span, roster.len()) {
                Ok(Some(rules)) => {
                    let hidden = self.hidden(span);
                    for (place, (id, prototype)) in roster.into_iter().enumerate() {
                        let entry = histories.entry((id, prototype));
                        staying.insert(entry.index());
                        let history =
                            entry.or_insert_with(|| History::new(place, span, seconds, &rules));
                        history.follow(seconds, &rules, place, !hidden.contains(&id));
                    }
                }
                Ok(None) => {}
                Err(fault) => misfit = misfit.or(Some(fault)),
            }
            if histories.len() > MAX_PRIMS {
                return Err(Fault::too_many_prims());
            }
            for &gone in present.difference(&staying) {
                histories[gone].leave(seconds);
            }
            present = staying;
        }
        match misfit {
            Some(fault) if histories.is_empty() => return Err(fault),
            Some(_) => self
                .attributes
                .note_loss("an instancer shows nothing while its arrays differ in length"),
            None => {}
        }
        let mut ids = HashSet::new();
        let instance = |((id, prototype), history): ((i64, usize), History)| {
            let key = if ids.insert(id) {
                id.to_string()
            } else {
                format!("{id}.{prototype}")
            };
            history.finish(key, prototype)
        };
        Ok(histories.into_iter().filter_map(instance).collect())
    }

    fn spans(&self) -> Vec<Span> {
        let codes = in_order(
            self.arrays()
                .iter()
                .flat_map(|(_, curve)| curve.codes())
                .collect(),
        );
        // The loads of an exported run stand still outside it, as all its other things do.
        let goes_on = !self.attributes.has(NAME);
        let first = Span {
            moment: Moment::Before(codes.first().copied().unwrap_or(0.0)),
            is_running: goes_on,
        };
        let span = |&code: &f64| Span {
            moment: Moment::At(code),
            is_running: goes_on || Some(&code) != codes.last(),
        };
        [first].into_iter().chain(codes.iter().map(span)).collect()
    }

    /// The id and the prototype at each place of the arrays.
    fn roster(&self, span: Span, prototypes: usize) -> Result<Vec<(i64, usize)>, Fault> {
        let kinds = self.prototypes.held(span.moment).unwrap_or_default();
        let ids = self.ids.held(span.moment).unwrap_or_default();
        if !ids.is_empty() && !kinds.is_empty() && ids.len() != kinds.len() {
            return Err(self.miscounted("ids", ids.len(), kinds.len()));
        }
        if let Some(kind) = kinds
            .iter()
            .find(|&&kind| !(0.0..prototypes as f64).contains(&kind))
        {
            return Err(self
                .attributes
                .fault(format!("uses prototype {kind}, but has only {prototypes}")));
        }
        if ids
            .iter()
            .map(|&id| id as i64)
            .collect::<HashSet<_>>()
            .len()
            < ids.len()
        {
            return Err(self.attributes.fault("gives two instances the same id"));
        }
        let id = |place: usize| ids.get(place).map_or(place as i64, |&id| id as i64);
        Ok(kinds
            .iter()
            .enumerate()
            .map(|(place, &kind)| (id(place), kind as usize))
            .collect())
    }

    fn hidden(&self, span: Span) -> HashSet<i64> {
        let invisible = self.invisible_ids.held(span.moment).unwrap_or_default();
        invisible
            .iter()
            .map(|&id| id as i64)
            .chain(self.inactive_ids.iter().copied())
            .collect()
    }

    /// There are none while there is no instance, or the positions are blocked.
    fn rules(&self, span: Span, count: usize) -> Result<Option<Rules<'_>>, Fault> {
        if count == 0 || (self.positions.is_sampled && self.positions.held(span.moment).is_none()) {
            return Ok(None);
        }
        let is_single = self
            .single_orientations
            .keys
            .first()
            .and_then(|(_, first)| first.as_ref());
        let (turns_name, turns) = match is_single.is_some_and(|first| !first.is_empty()) {
            true => ("orientationsf", &self.single_orientations),
            false => ("orientations", &self.half_orientations),
        };
        let positions = self.column("positions", &self.positions, span, count, 3)?;
        let mut positions = positions.ok_or_else(|| self.miscounted("positions", 0, count))?;
        let mut orientations = self.column(turns_name, turns, span, count, 4)?;
        let mut scales = self.column("scales", &self.scales, span, count, 3)?;
        let velocities = rates(&self.velocities, &self.positions, span, count);
        let accelerations =
            velocities.and(rates(&self.accelerations, &self.velocities, span, count));
        let angular_velocities =
            orientations.and(rates(&self.angular_velocities, turns, span, count));
        // Where either kind of velocity counts, no array is blended.
        if velocities.or(angular_velocities).is_some() {
            for column in [Some(&mut positions), orientations.as_mut(), scales.as_mut()]
                .into_iter()
                .flatten()
            {
                column.next = None;
            }
        }
        Ok(Some(Rules {
            positions,
            velocities,
            accelerations,
            orientations,
            angular_velocities,
            scales,
        }))
    }

    /// There is none while the array is empty or blocked.
    fn column<'c>(
        &self,
        name: &str,
        curve: &'c Curve<f64>,
        span: Span,
        count: usize,
        width: usize,
    ) -> Result<Option<Column<'c>>, Fault> {
        let Some(((start, Some(values)), next)) = curve.bracket(span.moment) else {
            return Ok(None);
        };
        if values.is_empty() {
            return Ok(None);
        }
        if values.len() != count * width {
            return Err(self.miscounted(name, values.len() / width, count));
        }
        let rate = self.attributes.rate;
        let next = next.and_then(|(end, later)| Some((later.as_deref()?, (end - start) / rate)));
        let next = next.filter(|(later, seconds)| later.len() == values.len() && *seconds > 0.0);
        Ok(Some(Column {
            values,
            since: start / rate,
            next,
        }))
    }

    fn miscounted(&self, name: &str, found: usize, instances: usize) -> Fault {
        self.attributes
            .fault(format!("has {found} `{name}` for {instances} instances"))
    }
}

fn inactive_ids(attributes: &Attributes) -> Result<Vec<i64>, Fault> {
    let fields = [&ADDED_IDS[..], &[DELETED_IDS, "inactiveIds"]].concat();
    let mut inactive = Vec::new();
    for (field, opinion) in attributes.metadata(&fields)?.into_iter().rev() {
        let ids = match opinion {
            Value::Int64ListOp(edits) => edits.compose_over(&inactive),
            Value::Int64Vec(ids) => ids,
            _ => Vec::new(),
        };
        match field {
            "inactiveIds" => inactive = ids,
            DELETED_IDS => {
                let deleted: HashSet<i64> = ids.into_iter().collect();
                inactive.retain(|id| !deleted.contains(id));
            }
            _ => inactive.extend(ids),
        }
    }
    Ok(inactive)
}

/// The rates at which an array changes. They count only if both have their samples round the span at the same times.
fn rates<'c>(
    rates: &'c Curve<f64>,
    base: &Curve<f64>,
    span: Span,
    count: usize,
) -> Option<&'c [f64]> {
    let codes = |curve: &Curve<f64>| {
        let ((start, _), next) = curve.bracket(span.moment).filter(|_| curve.is_sampled)?;
        Some((*start, next.map(|(end, _)| *end)))
    };
    let is_aligned = codes(rates)? == codes(base)?;
    rates
        .held(span.moment)
        .filter(|rates| span.is_running && is_aligned && rates.len() == 3 * count)
}

fn vector(numbers: &[f64], place: usize) -> DVec3 {
    numbers
        .as_chunks()
        .0
        .get(place)
        .map_or(DVec3::ZERO, |&parts| DVec3::from(parts))
}

impl Rules<'_> {
    /// The shift, the turn and the scale of the instance at a place of the arrays.
    fn of(&self, place: usize) -> (Drift, Spin, Drift) {
        let shift = self
            .positions
            .drift(place, self.velocities, self.accelerations);
        let turn = self
            .orientations
            .map(|column| column.spin(place, self.angular_velocities));
        let scale = self.scales.map(|column| column.drift(place, None, None));
        (
            shift,
            turn.unwrap_or(Spin::still(DQuat::IDENTITY)),
            scale.unwrap_or(Drift::still(DVec3::ONE)),
        )
    }
}

impl Column<'_> {
    fn drift(
        self,
        place: usize,
        velocities: Option<&[f64]>,
        accelerations: Option<&[f64]>,
    ) -> Drift {
        let value = vector(self.values, place);
        let rate = match (velocities, self.next) {
            (Some(velocities), _) => vector(velocities, place),
            (None, Some((later, seconds))) => (vector(later, place) - value) / seconds,
            (None, None) => DVec3::ZERO,
        };
        Drift::new(
            self.since,
            value,
            rate,
            accelerations.map_or(DVec3::ZERO, |all| vector(all, place)),
        )
    }

    fn spin(self, place: usize, angular_velocities: Option<&[f64]>) -> Spin {
        let turn_in = |numbers: &[f64]| numbers.chunks(4).nth(place).map_or(DQuat::IDENTITY, turn);
        let own = turn_in(self.values);
        let rate = match (angular_velocities, self.next) {
            (Some(degrees), _) => vector(degrees, place).map(f64::to_radians),
            (None, Some((later, seconds))) if turn_in(later) != own => {
                let change = turn_in(later) * own.inverse();
                (if change.w < 0.0 { -change } else { change }).to_scaled_axis() / seconds
            }
            _ => DVec3::ZERO,
        };
        Spin::new(self.since, own, rate)
    }
}

impl History {
    /// One that comes after the first span waits unseen where it will appear.
    fn new(place: usize, span: Span, seconds: f64, rules: &Rules) -> History {
        let mut history = History {
            place,
            ..History::default()
        };
        if let Moment::At(_) = span.moment {
            let (shift, turn, scale) = rules.of(place);
            history
                .shifts
                .push((seconds, Drift::still(shift.at(seconds))));
            history.turns.push((seconds, Spin::still(turn.at(seconds))));
            history
                .scales
                .push((seconds, Drift::still(scale.at(seconds))));
            history.is_shown.push((seconds, false));
        }
        history
    }

    fn follow(&mut self, seconds: f64, rules: &Rules, place: usize, is_shown: bool) {
        let (shift, turn, scale) = rules.of(place);
        push_change(&mut self.shifts, seconds, shift);
        push_change(&mut self.turns, seconds, turn);
        push_change(&mut self.scales, seconds, scale);
        push_change(&mut self.is_shown, seconds, is_shown);
    }

    /// It stays unseen where it was last.
    fn leave(&mut self, seconds: f64) {
        push_change(&mut self.is_shown, seconds, false);
        for drifts in [&mut self.shifts, &mut self.scales] {
            let still = drifts
                .last()
                .map(|(_, last)| Drift::still(last.at(seconds)));
            drifts.extend(still.map(|still| (seconds, still)));
        }
        let still = self
            .turns
            .last()
            .map(|(_, last)| Spin::still(last.at(seconds)));
        self.turns.extend(still.map(|still| (seconds, still)));
    }

    fn finish(self, key: String, prototype: usize) -> Option<Instance> {
        let track = Track::default()
            .then(Step::Drift(Samples::new(self.shifts)?))
            .then(Step::Spin(Samples::new(self.turns)?))
            .then(Step::Growth(Samples::new(self.scales)?));
        Some(Instance {
            key,
            prototype,
            place: self.place,
            track,
            is_shown: Samples::new(self.is_shown)?,
        })
    }
}

fn push_change<T: PartialEq>(samples: &mut Vec<(f64, T)>, seconds: f64, value: T) {
    if samples.last().is_none_or(|(_, last)| *last != value) {
        samples.push((seconds, value));
    }
}
