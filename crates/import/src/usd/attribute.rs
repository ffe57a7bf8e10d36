//! Resolves the values of a prim's attributes, as numbers and words.
//!
//! `openusd` finds the opinions, but is not asked to choose or blend them: it lets weak time samples beat a strong
//! default, trusts the order of samples in a text, and does not blend those that are written without a decimal point.

use std::rc::Rc;

use diorama_ir::Samples;
use indexmap::IndexSet;
use openusd::sdf::{self, Value};
use openusd::usd;

use super::ReadError;
use super::clips::{self, ClipSet};
use super::curve::{Blend, Curve, SampleTime, lerp, slerp};
use super::layers::Layers;
use super::omissions::Omissions;
use super::value::{ValueField, numbers};

/// Where an attribute has its value from.
#[derive(PartialEq, Eq, Hash)]
pub struct ValueSource {
    /// The identifier of the layer.
    layer: String,
    /// The attribute's path in that layer.
    path: sdf::Path,
    field: ValueField,
}

/// A prim of the composed stage, with all that is needed to resolve its attributes.
pub struct Attributes<'a> {
    pub prim: usd::Prim,
    /// The stage's time codes in a second.
    pub codes_per_second: f64,
    /// The names of its properties, in the stage's order.
    pub names: IndexSet<String>,
    /// The clip sets that reach it: its own, and then those of the prims above it.
    clips: Vec<Rc<ClipSet>>,
    layers: &'a Layers,
    pub omissions: &'a Omissions,
}

impl<'a> Attributes<'a> {
    /// The attributes of the pseudo-root, which has none, as the start of a walk.
    pub fn of_root(
        stage: &usd::Stage,
        codes_per_second: f64,
        layers: &'a Layers,
        omissions: &'a Omissions,
    ) -> Attributes<'a> {
        let prim = stage.prim(sdf::Path::abs_root());
        Attributes {
            prim,
            codes_per_second,
            names: IndexSet::new(),
            clips: Vec::new(),
            layers,
            omissions,
        }
    }

    /// The attributes of a prim just below this one.
    pub fn of_child(&self, prim: usd::Prim) -> Result<Attributes<'a>, ReadError> {
        let names = prim
            .property_names()
            .map_err(ReadError::from_openusd)?
            .into_iter()
            .map(String::from)
            .collect();
        let mut clips = Vec::new();
        if prim.has_clips().map_err(ReadError::from_openusd)? {
            clips.extend(clips::of_prim(&prim, self.layers)?.into_iter().map(Rc::new));
        }
        // Instances share their prototype, which no clips from outside it reach.
        if self.has_clips() && !self.prim.is_instance().map_err(ReadError::from_openusd)? {
            clips.extend(self.clips.iter().cloned());
        }
        Ok(Attributes {
            prim,
            names,
            clips,
            ..*self
        })
    }

    /// The attributes of the root and of each prim on the way down to `path`.
    pub fn down_to(&self, path: &sdf::Path) -> Result<Vec<Attributes<'a>>, ReadError> {
        let stage = self.prim.stage();
        let mut lineage = Vec::new();
        let mut last =
            Attributes::of_root(stage, self.codes_per_second, self.layers, self.omissions);
        let upward: Vec<_> = path.ancestors_below_root().collect();
        for step in upward.into_iter().rev() {
            let next = last.of_child(stage.prim(step))?;
            lineage.push(std::mem::replace(&mut last, next));
        }
        lineage.push(last);
        Ok(lineage)
    }

    /// The attributes of any prim of the stage.
    pub fn of_path(&self, path: &sdf::Path) -> Result<Attributes<'a>, ReadError> {
        self.down_to(path)?.pop().ok_or_else(ReadError::damaged)
    }

    /// The name of the prim's type, which is empty if it has none.
    pub fn kind(&self) -> Result<String, ReadError> {
        let name = self.prim.type_name().map_err(ReadError::from_openusd)?;
        Ok(name.map(String::from).unwrap_or_default())
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn has_clips(&self) -> bool {
        !self.clips.is_empty()
    }

    /// An error about this prim. `clause` follows its path.
    pub fn error(&self, clause: impl AsRef<str>) -> ReadError {
        ReadError::new(format!("`{}` {}", self.prim.path(), clause.as_ref()))
    }

    /// Warns that something of this prim is not read.
    pub fn note_omission(&self, clause: impl Into<String>) {
        self.omissions
            .note(clause.into(), self.prim.path().as_str());
    }

    /// Turns an error into a warning that `subject` is left out, since colours, lights and cameras must not keep a
    /// stage from loading.
    pub fn optional<T>(&self, subject: &str, outcome: Result<Option<T>, ReadError>) -> Option<T> {
        outcome.unwrap_or_else(|error| {
            let reason = error
                .reason
                .replace(&format!("`{}`", self.prim.path()), "it");
            self.note_omission(format!(
                "{subject} is left out, as {}",
                self.layers.with_names(&reason)
            ));
            None
        })
    }

    /// The opinions of some fields of the prim itself, from the strongest layer to the weakest.
    pub fn metadata<'f>(&self, fields: &[&'f str]) -> Result<Vec<(&'f str, Value)>, ReadError> {
        self.opinions(
            self.prim.prim_stack().map_err(ReadError::from_openusd)?,
            fields,
        )
    }

    /// The strongest opinion of a field of a relationship.
    pub fn metadata_of(&self, relationship: &str, field: &str) -> Result<Option<Value>, ReadError> {
        let stack = self
            .prim
            .relationship(relationship)
            .property_stack()
            .map_err(ReadError::from_openusd)?;
        let strongest = self.opinions(stack, &[field])?.into_iter().next();
        Ok(strongest.map(|(_, value)| value))
    }

    /// The values that some fields have in each layer of `stack`, in its order.
    fn opinions<'f>(
        &self,
        stack: Vec<(String, sdf::Path)>,
        fields: &[&'f str],
    ) -> Result<Vec<(&'f str, Value)>, ReadError> {
        let mut opinions = Vec::new();
        for (layer, path) in stack {
            let Some(layer) = self.prim.stage().layer(&layer) else {
                continue;
            };
            for &field in fields {
                let value = layer
                    .data()
                    .try_field(&path, field)
                    .map_err(ReadError::from_openusd)?;
                opinions.extend(value.map(|value| (field, value.into_owned())));
            }
        }
        Ok(opinions)
    }

    /// The paths that a relationship points to.
    pub fn targets(&self, name: &str) -> Result<Vec<sdf::Path>, ReadError> {
        if self.has(name) {
            self.prim
                .relationship(name)
                .targets()
                .map_err(ReadError::from_openusd)
        } else {
            Ok(Vec::new())
        }
    }

    /// Where an attribute has its value from, leaving clips aside.
    pub fn source(&self, name: &str) -> Result<Option<ValueSource>, ReadError> {
        if !self.has(name) {
            return Ok(None);
        }
        let stack = self
            .prim
            .attribute(name)
            .property_stack()
            .map_err(ReadError::from_openusd)?;
        Ok(stack.into_iter().find_map(|(identifier, path)| {
            let field = ValueField::of(self.prim.stage().layer(&identifier)?.data(), &path)?;
            Some(ValueSource {
                layer: identifier,
                path,
                field,
            })
        }))
    }

    /// An attribute's value over time, from the clips or from the strongest layer that has one.
    fn curve<T: Clone + PartialEq>(
        &self,
        name: &str,
        blend: Option<Blend<T>>,
        convert: impl Fn(Value) -> Result<Vec<T>, ReadError>,
    ) -> Result<Curve<T>, ReadError> {
        let read = |samples: Vec<(f64, Value)>| {
            let mut keys = Vec::with_capacity(samples.len());
            for (code, value) in samples {
                if !(code / self.codes_per_second).is_finite() {
                    return Err(self.error(format!(
                        "has a sample of `{name}` at a time that is not a finite number"
                    )));
                }
                let is_blocked = matches!(value, Value::ValueBlock | Value::None);
                let value = if is_blocked {
                    None
                } else {
                    Some(convert(value)?.into())
                };
                // Adding zero turns −0 into 0.
                keys.push((code + 0.0, value));
            }
            keys.sort_by(|(one, _), (other, _)| one.total_cmp(other));
            Ok(Curve {
                keys,
                is_sampled: true,
                blend,
            })
        };
        if let Some(set) = clips::strongest(&self.clips, &self.prim, name, self.layers)? {
            return Ok(Curve {
                keys: set.keys(&self.prim, name, self.layers, read)?,
                is_sampled: true,
                blend,
            });
        }
        let Some(ValueSource { field, .. }) = self.source(name)? else {
            return Ok(Curve {
                keys: Vec::new(),
                is_sampled: false,
                blend,
            });
        };
        let attribute = self.prim.attribute(name);
        if field == ValueField::Spline {
            return Err(self
                .error(format!("has a spline for `{name}`"))
                .help("bake the animation into samples"));
        }
        if field == ValueField::TimeSamples
            && let Some(samples) = attribute.time_samples().map_err(ReadError::from_openusd)?
            && !samples.is_empty()
        {
            return read(samples);
        }
        let value = attribute
            .get()
            .map_err(ReadError::from_openusd)?
            .unwrap_or(Value::ValueBlock);
        Ok(Curve {
            is_sampled: false,
            ..read(vec![(0.0, value)])?
        })
    }

    /// A curve of any number of tuples of `width` finite numbers. Those of four are blended as quaternions.
    pub fn reals(&self, name: &str, width: usize) -> Result<Curve<f64>, ReadError> {
        let blend: Blend<f64> = if width == 4 { slerp } else { lerp };
        self.curve(name, Some(blend), |value| self.finite(name, width, value))
    }

    /// A curve of whole numbers or flags, which are not blended.
    pub fn integers(&self, name: &str) -> Result<Curve<f64>, ReadError> {
        self.curve(name, None, |value| self.finite(name, 1, value))
    }

    /// A curve of one number.
    pub fn scalars(&self, name: &str) -> Result<Curve<f64>, ReadError> {
        let curve = self.reals(name, 1)?;
        if curve.values().all(|numbers| numbers.len() == 1) {
            Ok(curve)
        } else {
            Err(self.wrong_type(name))
        }
    }

    /// A curve of one number that must not be negative.
    pub fn amounts(&self, name: &str) -> Result<Curve<f64>, ReadError> {
        let curve = self.scalars(name)?;
        let is_negative = curve.values().flatten().any(|&number| number < 0.0);
        if is_negative {
            Err(self.error(format!("has a negative `{name}`")))
        } else {
            Ok(curve)
        }
    }

    /// The numbers of a value, which must be finite and come in tuples of `width`.
    fn finite(&self, name: &str, width: usize, value: Value) -> Result<Vec<f64>, ReadError> {
        match numbers(value) {
            Some((_, numbers)) if numbers.iter().any(|number| !number.is_finite()) => Err(self
                .error(format!(
                    "has a value of `{name}` that is not a finite number"
                ))),
            Some((found, numbers)) if found == width || numbers.is_empty() => Ok(numbers),
            _ => Err(self.wrong_type(name)),
        }
    }

    /// A curve of a token or a string, or of a list of them.
    pub fn word_curve(&self, name: &str) -> Result<Curve<String>, ReadError> {
        self.curve(name, None, |value| match value {
            Value::Token(token) => Ok(vec![token.into()]),
            Value::String(text) => Ok(vec![text]),
            Value::TokenVec(tokens) => Ok(tokens.into_iter().map(String::from).collect()),
            Value::StringVec(texts) => Ok(texts),
            _ => Err(self.wrong_type(name)),
        })
    }

    /// The tokens or strings of an attribute that is the same at all times.
    pub fn words(&self, name: &str) -> Result<Vec<String>, ReadError> {
        let curve = self.word_curve(name)?;
        Ok(curve.held(SampleTime::At(0.0)).unwrap_or_default().to_vec())
    }

    /// The one token or string of such an attribute.
    pub fn word(&self, name: &str) -> Result<Option<String>, ReadError> {
        Ok(self.words(name)?.pop())
    }

    /// Whether an attribute holds an asset path that is not empty.
    pub fn names_a_file(&self, name: &str) -> bool {
        if !self.has(name) {
            return false;
        }
        let value = self.prim.attribute(name).get::<Value>().ok().flatten();
        matches!(value, Some(Value::AssetPath(file)) if !file.as_str().is_empty())
    }

    /// The time codes of a curve's keys as its own layer has them, if they mean the same seconds there.
    /// So a layer with another frame rate can lie over an exported one, and its digests still hold.
    pub fn codes_as_written(&self, name: &str, curve: &Curve<f64>) -> Result<Vec<f64>, ReadError> {
        let codes: Vec<f64> = curve.keys.iter().map(|(code, _)| *code).collect();
        if curve.is_sampled
            && let Some(ValueSource { layer, path, field }) = self.source(name)?
            && let Some(layer) = self.prim.stage().layer(&layer)
            && layer.time_codes_per_second() != self.codes_per_second
            && let Some(Value::TimeSamples(samples)) = layer
                .data()
                .try_field(&path, field.name())
                .map_err(ReadError::from_openusd)?
                .as_deref()
        {
            let written: Vec<f64> = samples.iter().map(|(code, _)| *code).collect();
            let rate = layer.time_codes_per_second();
            let is_same = |(written, code): (&f64, &f64)| {
                (written / rate - code / self.codes_per_second).abs() < 1e-6
            };
            if written.len() == codes.len() && written.iter().zip(&codes).all(is_same) {
                return Ok(written);
            }
        }
        Ok(codes)
    }

    /// What `make` gives at each of some sample times, as samples by seconds.
    pub fn sampled<T: PartialEq>(
        &self,
        sample_times: &[SampleTime],
        mut make: impl FnMut(SampleTime) -> Result<T, ReadError>,
    ) -> Result<Samples<T>, ReadError> {
        let samples = sample_times
            .iter()
            .map(|&when| Ok((when.code() / self.codes_per_second, make(when)?)));
        Samples::new(samples.collect::<Result<_, ReadError>>()?).ok_or_else(ReadError::damaged)
    }

    pub fn wrong_type(&self, name: &str) -> ReadError {
        self.error(format!("has a `{name}` of the wrong type"))
    }
}
