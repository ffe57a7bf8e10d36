//! Value clips: layers that take turns in giving the attributes below a prim their time samples.
//!
//! `openusd` loses the left side of a jump in `times`, and lets clips beat stronger opinions, so they are resolved here.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;
use openusd::pcp::LayerId;
use openusd::sdf::{self, AbstractData, Value, Variability};
use openusd::usd;

use super::curve::{Curve, Key, Moment};
use super::layers::Layers;
use super::{Fault, MAX_LAYERS};

/// Of one attribute, with each repeat of a clip counted.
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
    /// In order.
    schedule: Schedule,
    /// In order. Without any, the clips have the time codes of the layer that names them.
    times: Vec<Knot>,
    /// From the time codes of that layer to those of the stage.
    offset: sdf::LayerOffset,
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

/// A field of a clip set, from the layer with the strongest opinion of it.
struct Field {
    value: Value,
    anchor: Anchor,
    /// From the time codes of that layer to those of the stage.
    offset: sdf::LayerOffset,
}

/// A set of clips as the layers spell it.
struct Definition<'a> {
    prim: &'a usd::Prim,
    layers: &'a Layers,
    fields: HashMap<String, Field>,
}

/// The clip sets that a prim itself has, the strongest first.
pub fn of_prim(prim: &usd::Prim, layers: &Layers) -> Result<Vec<ClipSet>, Fault> {
    let stage = prim.stage();
    let graph = prim.prim_index().graph().map_err(Fault::of_library)?;
    let mut sets: IndexMap<String, HashMap<String, Field>> = IndexMap::new();
    let mut order: Vec<String> = Vec::new();
    for node in graph.nodes().rev() {
        for (id, inner) in stage.node_layer_stack(node).into_iter().rev() {
            let Some(layer) = stage
                .layer_identifier(id)
                .and_then(|identifier| stage.layer(&identifier))
            else {
                continue;
            };
            let read = |field| {
                layer
                    .data()
                    .try_field(node.path(), field)
                    .map_err(Fault::of_library)
            };
            if let Some(Value::Dictionary(entries)) = read("clips")?.as_deref() {
                let anchor = Anchor {
                    layer: id,
                    path: node.path().clone(),
                };
                let offset = node.map_to_root().time_offset().concatenate(&inner);
                let mut entries = Vec::from_iter(entries);
                entries.sort_by_key(|(name, _)| *name);
                for (name, entry) in entries {
                    let Value::Dictionary(entry) = entry else {
                        continue;
                    };
                    let field = |value: &Value| Field {
                        value: value.clone(),
                        anchor: anchor.clone(),
                        offset,
                    };
                    let fields = entry.iter().map(|(key, value)| (key.clone(), field(value)));
                    sets.entry(name.clone()).or_default().extend(fields);
                    if !order.contains(name) {
                        order.push(name.clone());
                    }
                }
            }
            if let Some(Value::StringListOp(edits)) = read("clipSets")?.as_deref() {
                order = edits.compose_over(&order);
            }
        }
    }
    let definitions = order.iter().filter_map(|name| sets.swap_remove(name));
    definitions
        .filter_map(|fields| {
            Definition {
                prim,
                layers,
                fields,
            }
            .resolve()
            .transpose()
        })
        .collect()
}

impl Definition<'_> {
    /// There is none for a set that lacks a part, which USD passes over too.
    fn resolve(&self) -> Result<Option<ClipSet>, Fault> {
        let Some(source) = self.text("primPath") else {
            return Ok(None);
        };
        let source =
            sdf::Path::new(source).map_err(|_| self.fault("a `primPath` that is no path"))?;
        let (naming, mut schedule, mut times) = if let Some(listed) = self.fields.get("assetPaths")
        {
            (listed, self.listed(listed)?, self.knots("times")?)
        } else if let Some(template) = self.fields.get("templateAssetPath") {
            let (schedule, times) = self.templated(template)?;
            (template, schedule, times)
        } else {
            return Ok(None);
        };
        schedule.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        times.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        // A jump at the very start has no left side.
        if matches!(times[..], [(first, _), (second, _), ..] if first == second) {
            times.remove(0);
        }
        let manifest = self.fields.get("manifestAssetPath").and_then(|field| {
            let asset = field.value.as_str().filter(|asset| !asset.is_empty())?;
            Some(self.identifier(asset, field))
        });
        let bridges = self
            .fields
            .get("interpolateMissingClipValues")
            .map(|field| &field.value);
        Ok((!schedule.is_empty()).then(|| ClipSet {
            owner: self.prim.path().clone(),
            source,
            anchor: naming.anchor.clone(),
            schedule,
            times,
            offset: naming.offset,
            manifest,
            bridges_gaps: bridges == Some(&Value::Bool(true)),
        }))
    }

    fn listed(&self, field: &Field) -> Result<Schedule, Fault> {
        let Value::AssetPathVec(assets) = &field.value else {
            return Err(self.fault("`assetPaths` of the wrong type"));
        };
        let entry =
            |(start, number): Knot| match assets.get(number as usize).filter(|_| number >= 0.0) {
                Some(asset) => Ok((start, self.identifier(asset.as_str(), field))),
                None => Err(self.fault(&format!(
                    "no file with the number {number}, which `active` names"
                ))),
            };
        self.knots("active")?.into_iter().map(entry).collect()
    }

    /// The schedule and the times of files that are numbered by their time codes. Those that are missing are left out.
    fn templated(&self, field: &Field) -> Result<(Schedule, Vec<Knot>), Fault> {
        let number = |name| {
            self.fields
                .get(name)
                .and_then(|field| field.value.clone().cast::<f64>().ok())
        };
        let range = [
            number("templateStartTime"),
            number("templateEndTime"),
            number("templateStride"),
        ];
        let (Some(template), [Some(start), Some(end), Some(stride)]) =
            (field.value.as_str(), range)
        else {
            return Ok((Vec::new(), Vec::new()));
        };
        let steps = ((end - start) / stride + 1e-6).floor();
        if !(stride > 0.0 && (0.0..MAX_LAYERS as f64).contains(&steps)) {
            return Err(self.fault(&format!(
                "a template that does not count from 1 to {MAX_LAYERS} files"
            )));
        }
        let lead = number("templateActiveOffset")
            .filter(|lead| lead.is_finite())
            .unwrap_or(0.0);
        let mut schedule = Vec::new();
        let mut codes = Vec::from_iter((lead != 0.0).then_some(start - lead.abs()));
        for step in 0..=steps as u32 {
            // USD counts in ten thousandths, so that a stride of 0.1 reaches whole codes.
            let code = ((start + stride * f64::from(step)) * 1e4).round() / 1e4;
            let asset = numbered(template, code)
                .ok_or_else(|| self.fault("a template with no `#` in it"))?;
            let clip = self.identifier(&asset, field);
            if self.layers.exists(&clip) {
                schedule.push((field.offset.apply(code + lead), clip));
                codes.push(code);
            }
        }
        if schedule.is_empty() {
            return Err(self.fault(&format!("the template `{template}`, which fits no file")));
        }
        codes.extend((lead != 0.0).then_some(end + lead.abs()));
        Ok((
            schedule,
            codes
                .into_iter()
                .map(|code| (field.offset.apply(code), code))
                .collect(),
        ))
    }

    fn knots(&self, name: &str) -> Result<Vec<Knot>, Fault> {
        let Some(field) = self.fields.get(name) else {
            return Ok(Vec::new());
        };
        match &field.value {
            Value::Vec2dVec(pairs)
                if pairs
                    .iter()
                    .all(|pair| pair.x.is_finite() && pair.y.is_finite()) =>
            {
                Ok(pairs
                    .iter()
                    .map(|pair| (field.offset.apply(pair.x) + 0.0, pair.y))
                    .collect())
            }
            _ => Err(self.fault(&format!(
                "`{name}` that is no `double2[]` of finite numbers"
            ))),
        }
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.value.as_str()
    }

    fn identifier(&self, asset: &str, field: &Field) -> String {
        self.layers.identifier_in(
            asset,
            &self
                .prim
                .stage()
                .layer_identifier(field.anchor.layer)
                .unwrap_or_default(),
        )
    }

    fn fault(&self, what: &str) -> Fault {
        Fault::new(format!("the clips of `{}` have {what}", self.prim.path()))
    }
}

/// The file that a template such as `cart.###.usd` or `cart.#.##.usd` gives for a time code.
fn numbered(template: &str, code: f64) -> Option<String> {
    let is_digit = |letter| letter == '#';
    let name_start = template.rfind('/').map_or(0, |slash| slash + 1);
    let (before, rest) = template.split_at(name_start + template[name_start..].find('#')?);
    let after = rest.trim_start_matches(is_digit);
    let whole = format!("{before}{:01$}", code as i64, rest.len() - after.len());
    let Some(rest) = after.strip_prefix('.').filter(|rest| rest.starts_with('#')) else {
        return Some(whole + after);
    };
    let after = rest.trim_start_matches(is_digit);
    // A longer name could be no file's.
    let digits = format!("{code:.0$}", (rest.len() - after.len()).min(255));
    Some(format!("{whole}.{}{after}", digits.split_once('.')?.1))
}

/// Of some clip sets, the one that gives an attribute its value, unless an ordinary opinion is stronger.
pub fn strongest<'s>(
    sets: &'s [Rc<ClipSet>],
    prim: &usd::Prim,
    name: &str,
    layers: &Layers,
) -> Result<Option<&'s ClipSet>, Fault> {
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
    for node in prim
        .prim_index()
        .graph()
        .map_err(Fault::of_library)?
        .all_nodes()
    {
        let path = node
            .path()
            .append_property(name)
            .map_err(Fault::of_library)?;
        for (id, _) in stage.node_layer_stack(node) {
            let layer = stage
                .layer_identifier(id)
                .and_then(|identifier| stage.layer(&identifier));
            if layer
                .is_some_and(|layer| super::attribute::value_field(layer.data(), &path).is_some())
            {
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
        read: impl Fn(Vec<(f64, Value)>) -> Result<Curve<T>, Fault>,
    ) -> Result<Vec<Key<T>>, Fault> {
        let path = self.path_in_clips(prim, name)?;
        let field = |layer: &str, field| {
            let data = layers.data(layer)?;
            Ok::<_, Fault>(
                data.try_field(&path, field)
                    .map_err(Fault::of_library)?
                    .map(|value| value.into_owned()),
            )
        };
        let default = self
            .manifest
            .as_deref()
            .map(|manifest| field(manifest, "default"))
            .transpose()?
            .flatten();
        let stand_in = read(Vec::from_iter(default.map(|value| (0.0, value))))?;
        let mut curves: HashMap<&str, Curve<T>> = HashMap::new();
        let mut keys = Vec::new();
        for (turn, (_, clip)) in self.schedule.iter().enumerate() {
            if !curves.contains_key(clip.as_str()) {
                let curve = match field(clip, "timeSamples")? {
                    Some(Value::TimeSamples(samples)) if !samples.is_empty() => read(samples)?,
                    _ => Curve {
                        is_sampled: false,
                        ..stand_in.clone()
                    },
                };
                curves.insert(clip, curve);
            }
            let curve = &curves[clip.as_str()];
            if !(self.bridges_gaps && curve.keys.is_empty()) {
                self.add_turn(turn, curve, &mut keys);
            }
            if keys.len() > MAX_SAMPLES {
                let most = MAX_SAMPLES / 1_000_000;
                return Err(Fault::new(format!(
                    "clips give `{}` over {most} million samples of `{name}`",
                    prim.path()
                )));
            }
        }
        Ok(keys)
    }

    /// Adds the samples of the time in which one entry of the schedule is active. The first is so from all time.
    fn add_turn<T: PartialEq>(&self, turn: usize, curve: &Curve<T>, keys: &mut Vec<Key<T>>) {
        let written_start = self.schedule[turn].0;
        let start = if turn == 0 {
            f64::NEG_INFINITY
        } else {
            written_start
        };
        let end = self
            .schedule
            .get(turn + 1)
            .map_or(f64::INFINITY, |(next, _)| *next);
        let is_active = |code: f64| (start..end).contains(&code);
        let mut samples = vec![(Moment::At(written_start), self.clip_code(written_start))];
        if self.times.is_empty() {
            let mapped = curve.codes().map(|own| (self.offset.apply(own), own));
            samples.extend(
                mapped
                    .filter(|(code, _)| is_active(*code))
                    .map(|(code, own)| (Moment::At(code), own)),
            );
        }
        let first = self
            .times
            .partition_point(|(code, _)| *code < start)
            .saturating_sub(1);
        for (place, &(code, from)) in self.times.iter().enumerate().skip(first) {
            if code > end || keys.len() + samples.len() > MAX_SAMPLES {
                break;
            }
            let (next_code, to) = self
                .times
                .get(place + 1)
                .copied()
                .unwrap_or((f64::INFINITY, from));
            if next_code == code {
                // The left side of a jump belongs to the clip that is active up to it.
                samples.extend((code > start).then_some((Moment::Before(code), from)));
                continue;
            }
            samples.extend(is_active(code).then_some((Moment::At(code), from)));
            let low = curve.keys.partition_point(|(own, _)| *own <= from.min(to));
            let passed = curve.keys[low..]
                .iter()
                .map(|(own, _)| *own)
                .take_while(|own| *own < from.max(to));
            for own in passed.filter(|_| curve.is_sampled) {
                let mapped = code + (own - from) / (to - from) * (next_code - code);
                samples.extend(is_active(mapped).then_some((Moment::At(mapped), own)));
            }
        }
        let rank = |moment: &Moment| matches!(moment, Moment::At(_));
        samples.sort_by(|(one, _), (other, _)| {
            one.code()
                .total_cmp(&other.code())
                .then(rank(one).cmp(&rank(other)))
        });
        samples.dedup_by_key(|(moment, _)| (moment.code(), rank(moment)));
        keys.extend(
            samples
                .into_iter()
                .map(|(moment, own)| (moment.code(), curve.at(Moment::At(own)))),
        );
    }

    /// The time code of the clips at one of the stage.
    fn clip_code(&self, code: f64) -> f64 {
        let next = self.times.partition_point(|(knot, _)| *knot <= code);
        match (
            next.checked_sub(1).map(|last| self.times[last]),
            self.times.get(next),
        ) {
            (Some((start, from)), Some(&(end, to))) => {
                from + (to - from) * (code - start) / (end - start)
            }
            (Some((_, only)), None) | (None, Some(&(_, only))) => only,
            (None, None) => self.offset.inverse().apply(code),
        }
    }

    fn path_in_clips(&self, prim: &usd::Prim, name: &str) -> Result<sdf::Path, Fault> {
        let path = prim
            .path()
            .replace_prefix(&self.owner, &self.source)
            .unwrap_or_else(|| self.source.clone());
        path.append_property(name).map_err(Fault::of_library)
    }

    /// Whether the manifest declares an attribute or, without one, a clip has samples of it.
    fn offers(&self, path: &sdf::Path, layers: &Layers) -> Result<bool, Fault> {
        if let Some(manifest) = &self.manifest {
            let manifest: Rc<dyn AbstractData> = layers.data(manifest)?;
            let variability = manifest
                .try_field(path, "variability")
                .map_err(Fault::of_library)?;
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
