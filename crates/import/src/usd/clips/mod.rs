//! Resolves value clips: layers that take turns in giving the attributes below a prim their time samples.
//!
//! `openusd` loses the left side of a jump in `times`, and lets clips beat stronger opinions, so it is not asked to.
//! `definition` reads the metadata that names the clips.

mod definition;

use std::collections::HashMap;
use std::rc::Rc;

use openusd::pcp::LayerId;
use openusd::sdf::{self, AbstractData, Value, Variability};
use openusd::usd;

pub use self::definition::of_prim;
use super::ReadError;
use super::curve::{Curve, Key, SampleTime};
use super::layers::Layers;
use super::value::ValueField;

/// The most samples of one attribute, with each repeat of a clip counted.
const MAX_SAMPLES: usize = 5_000_000;

/// A time code of the stage, and what it maps to: a time code of the clips, or the number of a clip.
type Knot = (f64, f64);

/// The identifiers of clips, each with the time code from which it is active.
type Schedule = Vec<(f64, String)>;

/// The clips of one entry in a prim's `clips`.
pub struct ClipSet {
    /// The prim that has the entry.
    owner: sdf::Path,
    /// The prim that stands for it in the clips.
    source: sdf::Path,
    anchor: Anchor,
    /// The clips, in the order in which they become active.
    schedule: Schedule,
    /// The piecewise linear map to the time codes of the clips, in order. Without any knots, the clips have the time
    /// codes of the layer that names them.
    times: Vec<Knot>,
    /// The map from the time codes of that layer to those of the stage.
    offset: sdf::LayerOffset,
    /// The identifier of the layer that lists the attributes which the clips give values to.
    manifest: Option<String>,
    /// Whether a clip with no samples of an attribute is bridged, and does not block it.
    bridges_gaps: bool,
}

/// Where the clips are named. They are just weaker than the opinions there.
#[derive(Clone)]
struct Anchor {
    layer: LayerId,
    path: sdf::Path,
}

/// Of some clip sets, the one that gives an attribute its value, unless an ordinary opinion is stronger.
pub fn strongest<'s>(
    sets: &'s [Rc<ClipSet>],
    prim: &usd::Prim,
    name: &str,
    layers: &Layers,
) -> Result<Option<&'s ClipSet>, ReadError> {
    let mut offering: Vec<&ClipSet> = Vec::new();
    for set in sets {
        if set.offers(&set.path_in_clips(prim, name)?, layers)? {
            offering.push(set);
        }
    }
    if offering.is_empty() {
        return Ok(None);
    }
    let stage = prim.stage();
    let graph = prim.prim_index().graph().map_err(ReadError::from_openusd)?;
    for node in graph.all_nodes() {
        let path = node
            .path()
            .append_property(name)
            .map_err(ReadError::from_openusd)?;
        for (id, _) in stage.node_layer_stack(node) {
            let layer = stage
                .layer_identifier(id)
                .and_then(|identifier| stage.layer(&identifier));
            if layer.is_some_and(|layer| ValueField::of(layer.data(), &path).is_some()) {
                return Ok(None);
            }
            let is_here = |set: &&&ClipSet| {
                set.anchor.layer == id && node.path().has_prefix(&set.anchor.path)
            };
            if let Some(set) = offering.iter().find(is_here) {
                return Ok(Some(set));
            }
        }
    }
    Ok(offering.first().copied())
}

impl ClipSet {
    /// The samples of an attribute in the time codes of the stage. `read` checks the samples that a layer has of it.
    pub fn keys<T: Clone + PartialEq>(
        &self,
        prim: &usd::Prim,
        name: &str,
        layers: &Layers,
        read: impl Fn(Vec<(f64, Value)>) -> Result<Curve<T>, ReadError>,
    ) -> Result<Vec<Key<T>>, ReadError> {
        let path = self.path_in_clips(prim, name)?;
        let field = |layer: &str, field| {
            let data = layers.data(layer)?;
            Ok::<_, ReadError>(
                data.try_field(&path, field)
                    .map_err(ReadError::from_openusd)?
                    .map(|value| value.into_owned()),
            )
        };
        let default = match &self.manifest {
            Some(manifest) => field(manifest.as_str(), "default")?,
            None => None,
        };
        // A clip with no samples of the attribute has the manifest's default.
        let fallback = read(Vec::from_iter(default.map(|value| (0.0, value))))?;
        let mut curves: HashMap<&str, Curve<T>> = HashMap::new();
        let mut keys = Vec::new();
        for (entry_index, (_, clip)) in self.schedule.iter().enumerate() {
            if !curves.contains_key(clip.as_str()) {
                let curve = match field(clip, "timeSamples")? {
                    Some(Value::TimeSamples(samples)) if !samples.is_empty() => read(samples)?,
                    _ => Curve {
                        is_sampled: false,
                        ..fallback.clone()
                    },
                };
                curves.insert(clip, curve);
            }
            let curve = &curves[clip.as_str()];
            if !(self.bridges_gaps && curve.keys.is_empty()) {
                self.add_active_period(entry_index, curve, &mut keys);
            }
            if keys.len() > MAX_SAMPLES {
                let most = MAX_SAMPLES / 1_000_000;
                return Err(ReadError::new(format!(
                    "clips give `{}` over {most} million samples of `{name}`",
                    prim.path()
                )));
            }
        }
        Ok(keys)
    }

    /// Adds the samples of the time in which one entry of the schedule is active. The first entry is active from the
    /// start of time.
    fn add_active_period<T: PartialEq>(
        &self,
        entry_index: usize,
        curve: &Curve<T>,
        keys: &mut Vec<Key<T>>,
    ) {
        let written_start = self.schedule[entry_index].0;
        let start = if entry_index == 0 {
            f64::NEG_INFINITY
        } else {
            written_start
        };
        let end = self
            .schedule
            .get(entry_index + 1)
            .map_or(f64::INFINITY, |(next, _)| *next);
        let is_active = |code: f64| (start..end).contains(&code);
        // Each sample is a time of the stage, and the time code in the clip whose value it has.
        let mut samples = vec![(SampleTime::At(written_start), self.clip_code(written_start))];
        if self.times.is_empty() {
            for own_code in curve.codes() {
                let code = self.offset.apply(own_code);
                if is_active(code) {
                    samples.push((SampleTime::At(code), own_code));
                }
            }
        }
        let first = self
            .times
            .partition_point(|(code, _)| *code < start)
            .saturating_sub(1);
        for (index, &(code, from)) in self.times.iter().enumerate().skip(first) {
            if code > end || keys.len() + samples.len() > MAX_SAMPLES {
                break;
            }
            let (next_code, to) = self
                .times
                .get(index + 1)
                .copied()
                .unwrap_or((f64::INFINITY, from));
            if next_code == code {
                // The left side of a jump belongs to the clip that is active up to it.
                if code > start {
                    samples.push((SampleTime::Before(code), from));
                }
                continue;
            }
            if is_active(code) {
                samples.push((SampleTime::At(code), from));
            }
            // The clip's own samples that lie between this knot and the next.
            let low = curve
                .keys
                .partition_point(|(own_code, _)| *own_code <= from.min(to));
            let passed = curve.keys[low..]
                .iter()
                .map(|(own_code, _)| *own_code)
                .take_while(|own_code| *own_code < from.max(to));
            for own_code in passed.filter(|_| curve.is_sampled) {
                let mapped = code + (own_code - from) / (to - from) * (next_code - code);
                if is_active(mapped) {
                    samples.push((SampleTime::At(mapped), own_code));
                }
            }
        }
        // The instant before a time code sorts before the code itself.
        let rank = |when: &SampleTime| matches!(when, SampleTime::At(_));
        samples.sort_by(|(one, _), (other, _)| {
            one.code()
                .total_cmp(&other.code())
                .then(rank(one).cmp(&rank(other)))
        });
        samples.dedup_by_key(|(when, _)| (when.code(), rank(when)));
        for (when, own_code) in samples {
            keys.push((when.code(), curve.at(SampleTime::At(own_code))));
        }
    }

    /// The time code of the clips at one of the stage.
    fn clip_code(&self, code: f64) -> f64 {
        let next = self.times.partition_point(|(knot, _)| *knot <= code);
        let before = next.checked_sub(1).map(|last| self.times[last]);
        match (before, self.times.get(next)) {
            (Some((start, from)), Some(&(end, to))) => {
                from + (to - from) * (code - start) / (end - start)
            }
            (Some((_, only)), None) | (None, Some(&(_, only))) => only,
            (None, None) => self.offset.inverse().apply(code),
        }
    }

    /// The path that the clips have for an attribute of a prim.
    fn path_in_clips(&self, prim: &usd::Prim, name: &str) -> Result<sdf::Path, ReadError> {
        let path = prim
            .path()
            .replace_prefix(&self.owner, &self.source)
            .unwrap_or_else(|| self.source.clone());
        path.append_property(name).map_err(ReadError::from_openusd)
    }

    /// Whether the manifest declares an attribute or, without one, a clip has samples of it.
    fn offers(&self, path: &sdf::Path, layers: &Layers) -> Result<bool, ReadError> {
        if let Some(manifest) = &self.manifest {
            let manifest: Rc<dyn AbstractData> = layers.data(manifest)?;
            let variability = manifest
                .try_field(path, "variability")
                .map_err(ReadError::from_openusd)?;
            let is_uniform =
                variability.as_deref() == Some(&Value::Variability(Variability::Uniform));
            return Ok(manifest.has_spec(path) && !is_uniform);
        }
        for (_, clip) in &self.schedule {
            if layers.data(clip)?.has_field(path, "timeSamples") {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
