//! The values of a prim's attributes, as numbers and words.
//!
//! `openusd` finds the opinions, but is not asked to choose or blend them: it lets weak time samples beat a strong
//! default, trusts the order of samples in a text, and does not blend those that are written without a decimal point.

use std::cell::RefCell;
use std::collections::HashSet;

use indexmap::IndexMap;
use openusd::sdf::{self, Value};
use openusd::usd::{self, TimeCode};

use super::Fault;
use crate::ir::Samples;

/// What the stage has that is not read: for each kind of loss, its first prim and how many there are.
pub type Losses = RefCell<IndexMap<String, (String, usize)>>;

pub struct Attributes<'a> {
    pub prim: usd::Prim,
    /// Time codes in a second.
    pub rate: f64,
    names: HashSet<String>,
    has_clips: bool,
    losses: &'a Losses,
}

impl<'a> Attributes<'a> {
    pub fn of_root(stage: &usd::Stage, rate: f64, losses: &'a Losses) -> Attributes<'a> {
        Attributes { prim: stage.prim(sdf::Path::abs_root()), rate, names: HashSet::new(), has_clips: false, losses }
    }

    /// Those of a prim below this one, or of one that it refers to.
    pub fn of(&self, prim: usd::Prim) -> Result<Attributes<'a>, Fault> {
        let names = prim.property_names().map_err(Fault::of_library)?.into_iter().map(String::from).collect();
        let has_clips = self.has_clips || prim.has_clips().map_err(Fault::of_library)?;
        Ok(Attributes { prim, names, has_clips, ..*self })
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn fault(&self, clause: impl AsRef<str>) -> Fault {
        Fault::new(format!("`{}` {}", self.prim.path(), clause.as_ref()))
    }

    pub fn note_loss(&self, loss: String) {
        self.losses.borrow_mut().entry(loss).or_insert_with(|| (self.prim.path().to_string(), 0)).1 += 1;
    }

    /// The strongest opinion of a field of the prim itself.
    pub fn metadata(&self, field: &str) -> Result<Option<Value>, Fault> {
        for (layer, path) in self.prim.prim_stack().map_err(Fault::of_library)? {
            if let Some(layer) = self.prim.stage().layer(&layer)
                && let Some(value) = layer.data().try_field(&path, field).map_err(Fault::of_library)?
            {
                return Ok(Some(value.into_owned()));
            }
        }
        Ok(None)
    }

    pub fn targets(&self, name: &str) -> Result<Vec<sdf::Path>, Fault> {
        if self.has(name) { self.prim.relationship(name).targets().map_err(Fault::of_library) } else { Ok(Vec::new()) }
    }

    /// The layer, the path in it and the field that give an attribute its value.
    pub fn source(&self, name: &str) -> Result<Option<(String, sdf::Path, &'static str)>, Fault> {
        if !self.has(name) {
            return Ok(None);
        }
        let stack = self.prim.attribute(name).property_stack().map_err(Fault::of_library)?;
        Ok(stack.into_iter().find_map(|(identifier, path)| {
            let layer = self.prim.stage().layer(&identifier)?;
            let is_there = |field: &&str| layer.data().has_field(&path, field);
            let field = ["timeSamples", "spline", "default"].into_iter().find(is_there)?;
            Some((identifier, path, field))
        }))
    }

    /// By rising time codes. A value that never changes is at 0.
    fn values(&self, name: &str) -> Result<Vec<(f64, Value)>, Fault> {
        if !self.has(name) {
            return Ok(Vec::new());
        }
        let attribute = self.prim.attribute(name);
        let mut values = Vec::new();
        if self.has_clips {
            for code in attribute.time_sample_times().map_err(Fault::of_library)? {
                let value = attribute.get_at(TimeCode::new(code)).map_err(Fault::of_library)?;
                values.extend(value.map(|value| (code, value)));
            }
        }
        match self.source(name)? {
            _ if !values.is_empty() => {}
            Some((.., "timeSamples")) => {
                values = attribute.time_samples().map_err(Fault::of_library)?.unwrap_or_default()
            }
            Some((.., "spline")) => {
                return Err(self.fault(format!("has a spline for `{name}`")).help("bake the animation into samples"));
            }
            _ => {}
        }
        if values.is_empty() {
            values.extend(attribute.get().map_err(Fault::of_library)?.map(|value| (0.0, value)));
        }
        if values.iter().any(|(code, _)| !(code / self.rate).is_finite()) {
            return Err(self.fault(format!("has a sample of `{name}` at a time that is not a finite number")));
        }
        values.retain(|(_, value)| !matches!(value, Value::ValueBlock | Value::None));
        values.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        Ok(values)
    }

    /// By rising time codes, any number of tuples of `width` finite numbers.
    pub fn coded_arrays(&self, name: &str, width: usize) -> Result<Vec<(f64, Vec<f64>)>, Fault> {
        let checked = |(code, value)| match numbers(value) {
            Some((_, numbers)) if numbers.iter().any(|number| !number.is_finite()) => {
                Err(self.fault(format!("has a value of `{name}` that is not a finite number")))
            }
            Some((found, numbers)) if found == width || numbers.is_empty() => Ok((code, numbers)),
            _ => Err(self.wrong_type(name)),
        };
        self.values(name)?.into_iter().map(checked).collect()
    }

    pub fn arrays(&self, name: &str, width: usize) -> Result<Option<Samples<Vec<f64>>>, Fault> {
        Ok(self.timed(self.coded_arrays(name, width)?))
    }

    /// The first value, where a change over time cannot be shown.
    pub fn array(&self, name: &str, width: usize) -> Result<Vec<f64>, Fault> {
        let mut arrays = self.coded_arrays(name, width)?.into_iter().map(|(_, array)| array);
        let first = arrays.next().unwrap_or_default();
        if arrays.any(|later| later != first) {
            self.note_loss(format!("`{name}` changes with time, and only its first value is used"));
        }
        Ok(first)
    }

    pub fn number(&self, name: &str) -> Result<Option<f64>, Fault> {
        match self.array(name, 1)?.as_slice() {
            [] => Ok(None),
            [number] => Ok(Some(*number)),
            _ => Err(self.wrong_type(name)),
        }
    }

    /// A number that cannot be negative.
    pub fn amount(&self, name: &str, fallback: f64) -> Result<f64, Fault> {
        match self.number(name)? {
            Some(number) if number < 0.0 => Err(self.fault(format!("has a negative `{name}`"))),
            number => Ok(number.unwrap_or(fallback)),
        }
    }

    /// For each time, a word or a list of them.
    pub fn word_samples(&self, name: &str) -> Result<Option<Samples<Vec<String>>>, Fault> {
        let words = |(code, value)| match value {
            Value::Token(token) => Ok((code, vec![token.into()])),
            Value::String(text) => Ok((code, vec![text])),
            Value::TokenVec(tokens) => Ok((code, tokens.into_iter().map(String::from).collect())),
            Value::StringVec(texts) => Ok((code, texts)),
            _ => Err(self.wrong_type(name)),
        };
        Ok(self.timed(self.values(name)?.into_iter().map(words).collect::<Result<_, _>>()?))
    }

    pub fn words(&self, name: &str) -> Result<Vec<String>, Fault> {
        Ok(self.word_samples(name)?.map(|samples| samples.first().clone()).unwrap_or_default())
    }

    pub fn word(&self, name: &str) -> Result<Option<String>, Fault> {
        Ok(self.words(name)?.pop())
    }

    /// From time codes to seconds.
    pub fn timed<T: PartialEq>(&self, coded: Vec<(f64, T)>) -> Option<Samples<T>> {
        Samples::new(coded.into_iter().map(|(code, value)| (code / self.rate, value)).collect())
    }

    pub fn wrong_type(&self, name: &str) -> Fault {
        self.fault(format!("has a `{name}` of the wrong type"))
    }
}

/// The width of a value's tuples and their numbers, in the order of a text: a matrix by rows, a turn from its real part.
pub fn numbers(value: Value) -> Option<(usize, Vec<f64>)> {
    fn flat<T: Into<f64>, const N: usize>(tuples: impl IntoIterator<Item = [T; N]>) -> Option<(usize, Vec<f64>)> {
        Some((N, tuples.into_iter().flatten().map(Into::into).collect()))
    }
    fn scalars<T: Into<f64>>(values: Vec<T>) -> Option<(usize, Vec<f64>)> {
        flat(values.into_iter().map(|value| [value]))
    }
    macro_rules! tuples {
        ($values:expr, $($part:ident),*) => { flat($values.into_iter().map(|tuple| [$(tuple.$part),*])) };
    }
    match value {
        Value::Int(value) => flat([[value]]),
        Value::Int64(value) => flat([[value as f64]]),
        Value::Half(value) => flat([[value]]),
        Value::Float(value) => flat([[value]]),
        Value::Double(value) => flat([[value]]),
        // The parser takes a sample of `nan` for a word, and an empty list for one of strings.
        Value::Token(word) => flat([[word.as_str().parse::<f64>().ok()?]]),
        Value::StringVec(none) if none.is_empty() => Some((1, Vec::new())),
        Value::IntVec(values) => scalars(values),
        Value::UintVec(values) => scalars(values),
        Value::Int64Vec(values) => flat(values.into_iter().map(|value| [value as f64])),
        Value::Int64ListOp(edits) => numbers(Value::Int64Vec(edits.compose_over(&[]))),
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
