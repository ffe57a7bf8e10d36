//! The raw values in a layer: which field holds an attribute's value, and what its numbers are.

use openusd::sdf::{self, AbstractData, Value};

/// A field in which a layer can give an attribute its value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ValueField {
    TimeSamples,
    Spline,
    Default,
}

impl ValueField {
    /// The strongest field in which a layer gives the attribute at `path` a value, if it does.
    pub fn of(layer: &dyn AbstractData, path: &sdf::Path) -> Option<ValueField> {
        [
            ValueField::TimeSamples,
            ValueField::Spline,
            ValueField::Default,
        ]
        .into_iter()
        .find(|field| layer.has_field(path, field.name()))
    }

    pub fn name(self) -> &'static str {
        match self {
            ValueField::TimeSamples => "timeSamples",
            ValueField::Spline => "spline",
            ValueField::Default => "default",
        }
    }
}

/// The width of a value's tuples and their numbers, in the order of a text layer: a matrix by rows, a quaternion from
/// its real part.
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
        Value::Quath(rotation) => tuples!([rotation], w, x, y, z),
        Value::Quatf(rotation) => tuples!([rotation], w, x, y, z),
        Value::Quatd(rotation) => tuples!([rotation], w, x, y, z),
        Value::QuathVec(rotations) => tuples!(rotations, w, x, y, z),
        Value::QuatfVec(rotations) => tuples!(rotations, w, x, y, z),
        Value::QuatdVec(rotations) => tuples!(rotations, w, x, y, z),
        Value::Matrix4d(matrix) => flat([matrix.0]),
        _ => None,
    }
}
