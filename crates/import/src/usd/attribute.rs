//! The values of a prim's attributes, as numbers and words.
//!
//! `openusd` finds the opinions, but is not asked to choose or blend them: it lets weak time samples beat a strong
//! default, trusts the order of samples in a text, and does not blend those that are written without a decimal point.

use std::rc::Rc;

use diorama_ir::Samples;
use indexmap::IndexSet;
use openusd::sdf::{self, AbstractData, Value};
use openusd::usd;

use super::Fault;
use super::clips::{self, ClipSet};
use super::curve::{Blend, Curve, Moment, lerp, slerp};
use super::layers::Layers;
use super::losses::Losses;

/// The layer, the path in it and the field that give an attribute its value.
pub type Source = (String, sdf::Path, &'static str);

pub struct Attributes<'a> {
    pub prim: usd::Prim,
    /// Time codes in a second.
    pub rate: f64,
    /// In the stage's order.
    pub names: IndexSet<String>,
    /// Its own, and then those of the prims above it.
    clips: Vec<Rc<ClipSet>>,
    layers: &'a Layers,
    pub losses: &'a Losses,
}

impl<'a> Attributes<'a> {
    pub fn of_root(
        stage: &usd::Stage,
        rate: f64,
        layers: &'a Layers,
        losses: &'a Losses,
    ) -> Attributes<'a> {
        let prim = stage.prim(sdf::Path::abs_root());
        Attributes {
            prim,
            rate,
            names: IndexSet::new(),
            clips: Vec::new(),
            layers,
            losses,
        }
    }

    /// Those of a prim just below this one.
    pub fn of_child(&self, prim: usd::Prim) -> Result<Attributes<'a>, Fault> {
        let names = prim
            .property_names()
            .map_err(Fault::of_library)?
            .into_iter()
            .map(String::from)
            .collect();
        let mut clips = Vec::new();
        if prim.has_clips().map_err(Fault::of_library)? {
            clips.extend(clips::of_prim(&prim, self.layers)?.into_iter().map(Rc::new));
        }
        // Instances share their prototype, which no clips from outside it reach.
        if self.has_clips() && !self.prim.is_instance().map_err(Fault::of_library)? {
            clips.extend(self.clips.iter().cloned());
        }
        Ok(Attributes {
            prim,
            names,
            clips,
            ..*self
        })
    }

    /// Those of the root and of each prim on the way down to `path`.
    pub fn down_to(&self, path: &sdf::Path) -> Result<Vec<Attributes<'a>>, Fault> {
        let stage = self.prim.stage();
        let mut line = Vec::new();
        let mut last = Attributes::of_root(stage, self.rate, self.layers, self.losses);
        for step in Vec::from_iter(path.ancestors_below_root())
            .into_iter()
            .rev()
        {
            let next = last.of_child(stage.prim(step))?;
            line.push(std::mem::replace(&mut last, next));
        }
        line.push(last);
        Ok(line)
    }

    /// Those of any prim of the stage.
    pub fn of_path(&self, path: &sdf::Path) -> Result<Attributes<'a>, Fault> {
        self.down_to(path)?.pop().ok_or_else(Fault::damaged)
    }

    /// The name of the prim's type, which is empty if it has none.
    pub fn kind(&self) -> Result<String, Fault> {
        Ok(self
            .prim
            .type_name()
            .map_err(Fault::of_library)?
            .map(String::from)
            .unwrap_or_default())
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn has_clips(&self) -> bool {
        !self.clips.is_empty()
    }

    pub fn fault(&self, clause: impl AsRef<str>) -> Fault {
        Fault::new(format!("`{}` {}", self.prim.path(), clause.as_ref()))
    }

    pub fn note_loss(&self, loss: impl Into<String>) {
        self.losses.note(loss.into(), self.prim.path().as_str());
    }

    /// What bears only on the look must not keep a stage from loading, so its fault becomes a warning.
    pub fn optional<T>(&self, subject: &str, outcome: Result<Option<T>, Fault>) -> Option<T> {
        outcome.unwrap_or_else(|fault| {
            let reason = fault
                .reason
                .replace(&format!("`{}`", self.prim.path()), "it");
            self.note_loss(format!(
                "{subject} is left out, as {}",
                self.layers.with_names(&reason)
            ));
            None
        })
    }

    /// The opinions of some fields of the prim itself, from the strongest layer to the weakest.
    pub fn metadata<'f>(&self, fields: &[&'f str]) -> Result<Vec<(&'f str, Value)>, Fault> {
        self.opinions(self.prim.prim_stack().map_err(Fault::of_library)?, fields)
    }

    /// The strongest opinion of a field of a relationship.
    pub fn metadata_of(&self, relationship: &str, field: &str) -> Result<Option<Value>, Fault> {
        let stack = self
            .prim
            .relationship(relationship)
            .property_stack()
            .map_err(Fault::of_library)?;
        Ok(self
            .opinions(stack, &[field])?
            .into_iter()
            .next()
            .map(|(_, value)| value))
    }

    fn opinions<'f>(
        &self,
        stack: Vec<(String, sdf::Path)>,
        fields: &[&'f str],
    ) -> Result<Vec<(&'f str, Value)>, Fault> {
        let mut opinions = Vec::new();
        for (layer, path) in stack {
            let Some(layer) = self.prim.stage().layer(&layer) else {
                continue;
            };
            for &field in fields {
                let value = layer
                    .data()
                    .try_field(&path, field)
                    .map_err(Fault::of_library)?;
                opinions.extend(value.map(|value| (field, value.into_owned())));
            }
        }
        Ok(opinions)
    }

    pub fn targets(&self, name: &str) -> Result<Vec<sdf::Path>, Fault> {
        if self.has(name) {
            self.prim
                .relationship(name)
                .targets()
                .map_err(Fault::of_library)
        } else {
            Ok(Vec::new())
        }
    }

    /// Where an attribute has its value from, leaving clips aside.
    pub fn source(&self, name: &str) -> Result<Option<Source>, Fault> {
        if !self.has(name) {
            return Ok(None);
        }
        let stack = self
            .prim
            .attribute(name)
            .property_stack()
            .map_err(Fault::of_library)?;
        Ok(stack.into_iter().find_map(|(identifier, path)| {
            let field = value_field(self.prim.stage().layer(&identifier)?.data(), &path)?;
            Some((identifier, path, field))
        }))
    }

    fn curve<T: Clone + PartialEq>(
        &self,
        name: &str,
        blend: Option<Blend<T>>,
        convert: impl Fn(Value) -> Result<Vec<T>, Fault>,
    ) -> Result<Curve<T>, Fault> {
        let read = |samples: Vec<(f64, Value)>| {
            let mut keys = Vec::with_capacity(samples.len());
            for (code, value) in samples {
                if !(code / self.rate).is_finite() {
                    return Err(self.fault(format!(
                        "has a sample of `{name}` at a time that is not a finite number"
                    )));
                }
                let is_blocked = matches!(value, Value::ValueBlock | Value::None);
                keys.push((
                    code + 0.0,
                    if is_blocked {
                        None
                    } else {
                        Some(convert(value)?.into())
                    },
                ));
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
        let Some((.., field)) = self.source(name)? else {
            return Ok(Curve {
                keys: Vec::new(),
                is_sampled: false,
                blend,
            });
        };
        let attribute = self.prim.attribute(name);
        if field == "spline" {
            return Err(self
                .fault(format!("has a spline for `{name}`"))
                .help("bake the animation into samples"));
        }
        if field == "timeSamples"
            && let Some(samples) = attribute.time_samples().map_err(Fault::of_library)?
            && !samples.is_empty()
        {
            return read(samples);
        }
        let value = attribute
            .get()
            .map_err(Fault::of_library)?
            .unwrap_or(Value::ValueBlock);
        Ok(Curve {
            is_sampled: false,
            ..read(vec![(0.0, value)])?
        })
    }

    /// For each time, any number of tuples of `width` finite numbers. Those of four are quaternions.
    pub fn reals(&self, name: &str, width: usize) -> Result<Curve<f64>, Fault> {
        self.curve(name, Some(if width == 4 { slerp } else { lerp }), |value| {
            self.finite(name, width, value)
        })
    }

    /// The same for whole numbers and flags, which are not blended.
    pub fn integers(&self, name: &str) -> Result<Curve<f64>, Fault> {
        self.curve(name, None, |value| self.finite(name, 1, value))
    }

    /// For each time, one number.
    pub fn scalars(&self, name: &str) -> Result<Curve<f64>, Fault> {
        let curve = self.reals(name, 1)?;
        if curve.values().all(|numbers| numbers.len() == 1) {
            Ok(curve)
        } else {
            Err(self.wrong_type(name))
        }
    }

    /// The same for a number that cannot be negative.
    pub fn amounts(&self, name: &str) -> Result<Curve<f64>, Fault> {
        let curve = self.scalars(name)?;
        let is_negative = curve.values().flatten().any(|&number| number < 0.0);
        if is_negative {
            Err(self.fault(format!("has a negative `{name}`")))
        } else {
            Ok(curve)
        }
    }

    fn finite(&self, name: &str, width: usize, value: Value) -> Result<Vec<f64>, Fault> {
        match numbers(value) {
            Some((_, numbers)) if numbers.iter().any(|number| !number.is_finite()) => Err(self
                .fault(format!(
                    "has a value of `{name}` that is not a finite number"
                ))),
            Some((found, numbers)) if found == width || numbers.is_empty() => Ok(numbers),
            _ => Err(self.wrong_type(name)),
        }
    }

    /// For each time, a word or a list of them.
    pub fn word_curve(&self, name: &str) -> Result<Curve<String>, Fault> {
        self.curve(name, None, |value| match value {
            Value::Token(token) => Ok(vec![token.into()]),
            Value::String(text) => Ok(vec![text]),
            Value::TokenVec(tokens) => Ok(tokens.into_iter().map(String::from).collect()),
            Value::StringVec(texts) => Ok(texts),
            _ => Err(self.wrong_type(name)),
        })
    }

    /// Those of an attribute that is the same at all times.
    pub fn words(&self, name: &str) -> Result<Vec<String>, Fault> {
        Ok(self
            .word_curve(name)?
            .held(Moment::At(0.0))
            .unwrap_or_default()
            .to_vec())
    }

    pub fn word(&self, name: &str) -> Result<Option<String>, Fault> {
        Ok(self.words(name)?.pop())
    }

    pub fn names_a_file(&self, name: &str) -> bool {
        let value = self
            .has(name)
            .then(|| self.prim.attribute(name).get::<Value>().ok().flatten())
            .flatten();
        matches!(value, Some(Value::AssetPath(file)) if !file.as_str().is_empty())
    }

    /// The time codes of a curve's keys as its own layer has them, if they mean the same seconds there.
    /// So a layer with another frame rate can lie over an exported one, and its digests still hold.
    pub fn codes_as_written(&self, name: &str, curve: &Curve<f64>) -> Result<Vec<f64>, Fault> {
        let codes: Vec<f64> = curve.keys.iter().map(|(code, _)| *code).collect();
        if curve.is_sampled
            && let Some((layer, path, field)) = self.source(name)?
            && let Some(layer) = self.prim.stage().layer(&layer)
            && layer.time_codes_per_second() != self.rate
            && let Some(Value::TimeSamples(samples)) = layer
                .data()
                .try_field(&path, field)
                .map_err(Fault::of_library)?
                .as_deref()
        {
            let written: Vec<f64> = samples.iter().map(|(code, _)| *code).collect();
            let rate = layer.time_codes_per_second();
            let is_same =
                |(written, code): (&f64, &f64)| (written / rate - code / self.rate).abs() < 1e-6;
            if written.len() == codes.len() && written.iter().zip(&codes).all(is_same) {
                return Ok(written);
            }
        }
        Ok(codes)
    }

    /// What `make` gives at each of some moments, by seconds.
    pub fn sampled<T: PartialEq>(
        &self,
        moments: &[Moment],
        mut make: impl FnMut(Moment) -> Result<T, Fault>,
    ) -> Result<Samples<T>, Fault> {
        let samples = moments
            .iter()
            .map(|&moment| Ok((moment.code() / self.rate, make(moment)?)));
        Samples::new(samples.collect::<Result<_, Fault>>()?).ok_or_else(Fault::damaged)
    }

    pub fn wrong_type(&self, name: &str) -> Fault {
        self.fault(format!("has a `{name}` of the wrong type"))
    }
}

/// The field in which a layer gives an attribute a value, if it does.
pub fn value_field(layer: &dyn AbstractData, path: &sdf::Path) -> Option<&'static str> {
    ["timeSamples", "spline", "default"]
        .into_iter()
        .find(|field| layer.has_field(path, field))
}

/// The width of a value's tuples and their numbers, in the order of a text: a matrix by rows, a turn from its real part.
pub fn numbers(value: Value) -> Option<(usize, Vec<f64>)> {
    fn flat<T: Into<f64>, const N: usize>(
        tuples: impl IntoIterator<Item = [T; N]>,
    ) -> Option<(usize, Vec<f64>)> {
        Some((N, tuples.into_iter().flatten().map(Into::into).collect()))
    }
    fn scalars<T: Into<f64>>(values: Vec<T>) -> Option<(usize, Vec<f64>)> {
        flat(values.into_iter().map(|value| [value]))
    }
    macro_rules! tuples {
        ($values:expr, $($part:ident),*) => { flat($values.into_iter().map(|tuple| [$(tuple.$part),*])) };
    }
    match value {
        Value::Bool(flag) => flat([[flag]]),
        Value::Int(value) => flat([[value]]),
        Value::Int64(value) => flat([[value as f64]]),
        Value::Half(value) => flat([[value]]),
        Value::Float(value) => flat([[value]]),
        Value::Double(value) => flat([[value]]),
        // The parser takes a sample of `true` or `nan` for a word, and an empty list for one of strings.
        Value::Token(word) if let Ok(flag) = word.as_str().parse::<bool>() => flat([[flag]]),
        Value::Token(word) => flat([[word.as_str().parse::<f64>().ok()?]]),
        Value::StringVec(none) if none.is_empty() => Some((1, Vec::new())),
        Value::IntVec(values) => scalars(values),
        Value::UintVec(values) => scalars(values),
        Value::Int64Vec(values) => flat(values.into_iter().map(|value| [value as f64])),
        Value::Vec3h(vector) => tuples!([vector], x, y, z),
        Value::Vec3f(vector) => tuples!([vector], x, y, z),
        Value::Vec3d(vector) => tuples!([vector], x, y, z),
        Value::Vec3hVec(vectors) => tuples!(vectors, x, y, z),
        Value::Vec3fVec(vectors) => tuples!(vectors, x, y, z),
        Value::Vec3dVec(vectors) => tuples!(vectors, x, y, z),
        Value::Quath(turn) => tuples!([turn], w, x, y, z),
        Value::Quatf(turn) => tuples!([turn], w, x, y, z),
        Value::Quatd(turn) => tuples!([turn], w, x, y, z),
        Value::QuathVec(turns) => tuples!(turns, w, x, y, z),
        Value::QuatfVec(turns) => tuples!(turns, w, x, y, z),
        Value::QuatdVec(turns) => tuples!(turns, w, x, y, z),
        Value::Matrix4d(matrix) => flat([matrix.0]),
        _ => None,
    }
}
