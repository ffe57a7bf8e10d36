//! Reads the instances of a point instancer, placed as `UsdGeomPointInstancer` does it, and each followed by its id.
//!
//! The samples of all arrays cut time into spans. In each, the same instances are there, and each moves by one rule.
//! `motion` joins those into a track for each instance.

mod motion;

use std::collections::HashSet;

use diorama_ir::{Samples, Track};
use indexmap::IndexMap;
use openusd::sdf::Value;

use self::motion::{ArrayInSpan, InstanceHistory, SpanMotion};
use super::attribute::Attributes;
use super::curve::{Curve, SampleTime, in_order};
use super::schema::NAME;
use super::schema::digest::Digest;
use super::text::{ADDED_IDS, DELETED_IDS};
use super::{MAX_PRIMS, ReadError, digest};

/// One instance over all time.
pub struct Instance {
    /// Its id, and after a dot the index of its prototype if the id has had another before.
    pub key: String,
    /// The index of its prototype.
    pub prototype: usize,
    /// Its index in the arrays when it first appears.
    pub index: usize,
    /// Its transform over time, in the units and axes of the stage.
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
    /// The attribute `orientations`, in half precision.
    half_orientations: Curve<f64>,
    /// The attribute `orientationsf`, in single precision, which wins if it has values.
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
    when: SampleTime,
    /// Whether instances may go on at their velocities.
    may_extrapolate: bool,
}

impl<'a> Instancer<'a> {
    pub fn read(attributes: &'a Attributes<'a>) -> Result<Instancer<'a>, ReadError> {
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

    /// Its arrays with their names, in the order in which they are exported.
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
    pub fn digest(&self) -> Result<Digest, ReadError> {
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

    /// Every instance that it ever has. `prototypes` is how many of those there are.
    ///
    /// A span whose arrays differ in length shows nothing. That is an error only if no span shows anything.
    pub fn instances(&self, prototypes: usize) -> Result<Vec<Instance>, ReadError> {
        let mut histories: IndexMap<(i64, usize), InstanceHistory> = IndexMap::new();
        let mut present: HashSet<usize> = HashSet::new();
        let mut length_error = None;
        for span in self.spans() {
            let seconds = span.when.code() / self.attributes.codes_per_second;
            let mut still_present = HashSet::new();
            let ids_and_prototypes = self.ids_and_prototypes(span, prototypes)?;
            match self.motion(span, ids_and_prototypes.len()) {
                Ok(Some(motion)) => {
                    let hidden = self.hidden(span);
                    for (index, (id, prototype)) in ids_and_prototypes.into_iter().enumerate() {
                        let entry = histories.entry((id, prototype));
                        still_present.insert(entry.index());
                        let history = entry
                            .or_insert_with(|| InstanceHistory::new(index, span, seconds, &motion));
                        history.follow(seconds, &motion, index, !hidden.contains(&id));
                    }
                }
                Ok(None) => {}
                Err(error) => length_error = length_error.or(Some(error)),
            }
            if histories.len() > MAX_PRIMS {
                return Err(ReadError::too_many_prims());
            }
            for &gone in present.difference(&still_present) {
                histories[gone].leave(seconds);
            }
            present = still_present;
        }
        match length_error {
            Some(error) if histories.is_empty() => return Err(error),
            Some(_) => self
                .attributes
                .note_omission("an instancer shows nothing while its arrays differ in length"),
            None => {}
        }
        let mut ids = HashSet::new();
        let instance = |((id, prototype), history): ((i64, usize), InstanceHistory)| {
            let key = if ids.insert(id) {
                id.to_string()
            } else {
                format!("{id}.{prototype}")
            };
            history.finish(key, prototype)
        };
        Ok(histories.into_iter().filter_map(instance).collect())
    }

    /// The span before the first sample, and one from each sample on.
    fn spans(&self) -> Vec<Span> {
        let arrays = self.arrays();
        let all_codes = arrays.iter().flat_map(|(_, curve)| curve.codes());
        let codes = in_order(all_codes.collect());
        // The loads of an exported run stand still outside it, as all its other things do.
        let extrapolates = !self.attributes.has(NAME);
        let first = Span {
            when: SampleTime::Before(codes.first().copied().unwrap_or(0.0)),
            may_extrapolate: extrapolates,
        };
        let span = |&code: &f64| Span {
            when: SampleTime::At(code),
            may_extrapolate: extrapolates || Some(&code) != codes.last(),
        };
        [first].into_iter().chain(codes.iter().map(span)).collect()
    }

    /// The id and the prototype at each index of the arrays.
    fn ids_and_prototypes(
        &self,
        span: Span,
        prototypes: usize,
    ) -> Result<Vec<(i64, usize)>, ReadError> {
        let proto_indices = self.prototypes.held(span.when).unwrap_or_default();
        let ids = self.ids.held(span.when).unwrap_or_default();
        if !ids.is_empty() && !proto_indices.is_empty() && ids.len() != proto_indices.len() {
            return Err(self.wrong_length("ids", ids.len(), proto_indices.len()));
        }
        if let Some(kind) = proto_indices
            .iter()
            .find(|&&kind| !(0.0..prototypes as f64).contains(&kind))
        {
            return Err(self
                .attributes
                .error(format!("uses prototype {kind}, but has only {prototypes}")));
        }
        let distinct_ids: HashSet<i64> = ids.iter().map(|&id| id as i64).collect();
        if distinct_ids.len() < ids.len() {
            return Err(self.attributes.error("gives two instances the same id"));
        }
        let id = |index: usize| ids.get(index).map_or(index as i64, |&id| id as i64);
        let indexed = proto_indices.iter().enumerate();
        Ok(indexed
            .map(|(index, &kind)| (id(index), kind as usize))
            .collect())
    }

    /// The ids of the instances that are invisible or inactive.
    fn hidden(&self, span: Span) -> HashSet<i64> {
        let invisible = self.invisible_ids.held(span.when).unwrap_or_default();
        invisible
            .iter()
            .map(|&id| id as i64)
            .chain(self.inactive_ids.iter().copied())
            .collect()
    }

    /// How the instances move in a span. Gives `None` while there is none, or the positions are blocked.
    fn motion(&self, span: Span, count: usize) -> Result<Option<SpanMotion<'_>>, ReadError> {
        if count == 0 || (self.positions.is_sampled && self.positions.held(span.when).is_none()) {
            return Ok(None);
        }
        let first_single = self
            .single_orientations
            .keys
            .first()
            .and_then(|(_, first)| first.as_ref());
        let (turns_name, turns) = if first_single.is_some_and(|first| !first.is_empty()) {
            ("orientationsf", &self.single_orientations)
        } else {
            ("orientations", &self.half_orientations)
        };
        let positions = self.column("positions", &self.positions, span, count, 3)?;
        let mut positions = positions.ok_or_else(|| self.wrong_length("positions", 0, count))?;
        let mut orientations = self.column(turns_name, turns, span, count, 4)?;
        let mut scales = self.column("scales", &self.scales, span, count, 3)?;
        let velocities = rates(&self.velocities, &self.positions, span, count);
        let accelerations =
            velocities.and(rates(&self.accelerations, &self.velocities, span, count));
        let angular_velocities =
            orientations.and(rates(&self.angular_velocities, turns, span, count));
        // Where either kind of velocity counts, no array is blended.
        if velocities.or(angular_velocities).is_some() {
            positions.next = None;
            for column in orientations.iter_mut().chain(&mut scales) {
                column.next = None;
            }
        }
        Ok(Some(SpanMotion {
            positions,
            velocities,
            accelerations,
            orientations,
            angular_velocities,
            scales,
        }))
    }

    /// The values of an array in a span. Gives `None` while the array is empty or blocked.
    fn column<'c>(
        &self,
        name: &str,
        curve: &'c Curve<f64>,
        span: Span,
        count: usize,
        width: usize,
    ) -> Result<Option<ArrayInSpan<'c>>, ReadError> {
        let Some(((start, Some(values)), next)) = curve.bracket(span.when) else {
            return Ok(None);
        };
        if values.is_empty() {
            return Ok(None);
        }
        if values.len() != count * width {
            return Err(self.wrong_length(name, values.len() / width, count));
        }
        let rate = self.attributes.codes_per_second;
        let next = next.and_then(|(end, later)| Some((later.as_deref()?, (end - start) / rate)));
        let next = next.filter(|(later, seconds)| later.len() == values.len() && *seconds > 0.0);
        Ok(Some(ArrayInSpan {
            values,
            since: start / rate,
            next,
        }))
    }

    fn wrong_length(&self, name: &str, found: usize, instances: usize) -> ReadError {
        self.attributes
            .error(format!("has {found} `{name}` for {instances} instances"))
    }
}

/// The ids in the metadata `inactiveIds`, after the list edits of every layer.
fn inactive_ids(attributes: &Attributes) -> Result<Vec<i64>, ReadError> {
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
        let ((start, _), next) = curve.bracket(span.when).filter(|_| curve.is_sampled)?;
        Some((*start, next.map(|(end, _)| *end)))
    };
    let is_aligned = codes(rates)? == codes(base)?;
    rates
        .held(span.when)
        .filter(|rates| span.may_extrapolate && is_aligned && rates.len() == 3 * count)
}
