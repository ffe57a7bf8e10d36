//! Reads the `clips` metadata of a prim: which files its clip sets have, and when each is active.

use std::collections::HashMap;

use indexmap::IndexMap;
use openusd::sdf::{self, Value};
use openusd::usd;

use super::{Anchor, ClipSet, Knot, Schedule};
use crate::usd::layers::Layers;
use crate::usd::{MAX_LAYERS, ReadError};

/// A field of a clip set, from the layer with the strongest opinion of it.
struct Field {
    value: Value,
    anchor: Anchor,
    /// The map from the time codes of that layer to those of the stage.
    offset: sdf::LayerOffset,
}

/// A set of clips as the layers spell it.
struct Definition<'a> {
    prim: &'a usd::Prim,
    layers: &'a Layers,
    fields: HashMap<String, Field>,
}

/// The clip sets that a prim itself has, the strongest first.
pub fn of_prim(prim: &usd::Prim, layers: &Layers) -> Result<Vec<ClipSet>, ReadError> {
    let stage = prim.stage();
    let graph = prim.prim_index().graph().map_err(ReadError::from_openusd)?;
    let mut sets: IndexMap<String, HashMap<String, Field>> = IndexMap::new();
    let mut order: Vec<String> = Vec::new();
    // From the weakest layer to the strongest, so that a stronger field replaces a weaker one.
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
                    .map_err(ReadError::from_openusd)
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
    let mut resolved = Vec::new();
    for fields in order.iter().filter_map(|name| sets.swap_remove(name)) {
        let definition = Definition {
            prim,
            layers,
            fields,
        };
        resolved.extend(definition.resolve()?);
    }
    Ok(resolved)
}

impl Definition<'_> {
    /// The clip set. Gives `None` for one that lacks a part, which USD passes over too.
    fn resolve(&self) -> Result<Option<ClipSet>, ReadError> {
        let Some(source) = self.text("primPath") else {
            return Ok(None);
        };
        let source =
            sdf::Path::new(source).map_err(|_| self.error("a `primPath` that is no path"))?;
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

    /// The schedule of clips that `assetPaths` lists and `active` switches between.
    fn listed(&self, field: &Field) -> Result<Schedule, ReadError> {
        let Value::AssetPathVec(assets) = &field.value else {
            return Err(self.error("`assetPaths` of the wrong type"));
        };
        let entry =
            |(start, number): Knot| match assets.get(number as usize).filter(|_| number >= 0.0) {
                Some(asset) => Ok((start, self.identifier(asset.as_str(), field))),
                None => Err(self.error(&format!(
                    "no file with the number {number}, which `active` names"
                ))),
            };
        self.knots("active")?.into_iter().map(entry).collect()
    }

    /// The schedule and the times of files that are numbered by their time codes. Those that are missing are left out.
    fn templated(&self, field: &Field) -> Result<(Schedule, Vec<Knot>), ReadError> {
        let number = |name| {
            self.fields
                .get(name)
                .and_then(|field| field.value.clone().cast::<f64>().ok())
        };
        let none = || Ok((Vec::new(), Vec::new()));
        let Some(template) = field.value.as_str() else {
            return none();
        };
        let Some(start) = number("templateStartTime") else {
            return none();
        };
        let Some(end) = number("templateEndTime") else {
            return none();
        };
        let Some(stride) = number("templateStride") else {
            return none();
        };
        let steps = ((end - start) / stride + 1e-6).floor();
        if !(stride > 0.0 && (0.0..MAX_LAYERS as f64).contains(&steps)) {
            return Err(self.error(&format!(
                "a template that does not count from 1 to {MAX_LAYERS} files"
            )));
        }
        let active_offset = number("templateActiveOffset")
            .filter(|active_offset| active_offset.is_finite())
            .unwrap_or(0.0);
        let mut schedule = Vec::new();
        let mut codes = Vec::new();
        if active_offset != 0.0 {
            codes.push(start - active_offset.abs());
        }
        for step in 0..=steps as u32 {
            // USD counts in ten thousandths, so that a stride of 0.1 reaches whole codes.
            let code = ((start + stride * f64::from(step)) * 1e4).round() / 1e4;
            let asset = expand_template(template, code)
                .ok_or_else(|| self.error("a template with no `#` in it"))?;
            let clip = self.identifier(&asset, field);
            if self.layers.exists(&clip) {
                schedule.push((field.offset.apply(code + active_offset), clip));
                codes.push(code);
            }
        }
        if schedule.is_empty() {
            return Err(self.error(&format!("the template `{template}`, which fits no file")));
        }
        if active_offset != 0.0 {
            codes.push(end + active_offset.abs());
        }
        let times = codes
            .into_iter()
            .map(|code| (field.offset.apply(code), code));
        Ok((schedule, times.collect()))
    }

    /// The pairs in `times` or `active`, with their first numbers as time codes of the stage.
    fn knots(&self, name: &str) -> Result<Vec<Knot>, ReadError> {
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
            _ => Err(self.error(&format!(
                "`{name}` that is no `double2[]` of finite numbers"
            ))),
        }
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.value.as_str()
    }

    /// The identifier of the file that `asset` names in the layer of `field`.
    fn identifier(&self, asset: &str, field: &Field) -> String {
        let from = self.prim.stage().layer_identifier(field.anchor.layer);
        self.layers.identifier_in(asset, &from.unwrap_or_default())
    }

    fn error(&self, what: &str) -> ReadError {
        ReadError::new(format!("the clips of `{}` have {what}", self.prim.path()))
    }
}

/// The file that a template such as `cart.###.usd` or `cart.#.##.usd` gives for a time code.
fn expand_template(template: &str, code: f64) -> Option<String> {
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
