//! Reads the transform ops of a prim, and converts from a stage's units and axes to Diorama's.

use diorama_geometry::Placement;
use diorama_ir::{Samples, Step, Track};
use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};

use super::attribute::Attributes;
use super::curve::{Curve, sample_times};
use super::schema::DIGEST;
use super::schema::digest::Digest;
use super::{ReadError, digest};

/// How a prim's coordinates in USD turn into those that Diorama gives it.
#[derive(Clone, Copy, PartialEq)]
pub struct CoordinateSpace {
    pub metres_per_unit: f64,
    /// The rotation from the prim's axes in USD to its axes in Diorama.
    pub axes: DMat3,
}

impl CoordinateSpace {
    pub fn of_stage(metres_per_unit: f64, is_y_up: bool) -> CoordinateSpace {
        let axes = if is_y_up {
            DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y)
        } else {
            DMat3::IDENTITY
        };
        CoordinateSpace {
            metres_per_unit,
            axes,
        }
    }

    /// A point of USD as Diorama has it.
    pub fn point(&self, point: [f64; 3]) -> DVec3 {
        self.axes * DVec3::from(point) * self.metres_per_unit
    }

    /// A track of USD as Diorama has it, where `self` is the space of the parent and `own` that of the prim.
    pub fn converted(&self, track: &Track, own: CoordinateSpace) -> Track {
        let into = DAffine3::from_mat3(self.axes * self.metres_per_unit);
        let back = DAffine3::from_mat3(own.axes.transpose() / own.metres_per_unit);
        Track::still(Placement(into))
            .around(track)
            .around(&Track::still(Placement(back)))
    }
}

/// The transform of a prim inside its parent.
#[derive(Default)]
pub struct Transform {
    /// Its ops over time, in the units and axes of the stage.
    pub track: Track,
    /// Whether it does not move with its parent.
    pub is_reset: bool,
    /// The digest of its ops, which is filled only for a prim that was exported.
    pub digest: Digest,
}

/// Reads the ops in `xformOpOrder`. One that has no value, because it is absent or while it is blocked, changes
/// nothing.
pub fn read(attributes: &Attributes) -> Result<Transform, ReadError> {
    let mut transform = Transform::default();
    for op in attributes.words("xformOpOrder")? {
        if op == "!resetXformStack!" {
            transform = Transform {
                is_reset: true,
                ..Transform::default()
            };
            continue;
        }
        let name = op.trim_start_matches("!invert!");
        let kind = name
            .strip_prefix("xformOp:")
            .and_then(|rest| rest.split(':').next())
            .and_then(OpKind::named);
        let kind = kind.ok_or_else(|| {
            attributes.error(format!("has `{name}`, which is no transform op of USD"))
        })?;
        if !attributes.has(name) {
            continue;
        }
        let curve = attributes.reals(name, kind.width())?;
        if curve.values().any(|numbers| numbers.len() != kind.width()) {
            return Err(attributes.wrong_type(name));
        }
        if matches!(kind, OpKind::Matrix) && !curve.values().all(is_affine) {
            return Err(attributes.error(format!(
                "has a `{name}` whose last column is not 0, 0, 0, 1"
            )));
        }
        if attributes.has(DIGEST) {
            transform
                .digest
                .add_op(&op, digest::samples(attributes, name, &curve)?);
        }
        let step = kind.step(attributes, &curve)?;
        let step = if name == op {
            step
        } else {
            Step::Inverse(Track::default().then(step))
        };
        transform.track = transform.track.then(step);
    }
    Ok(transform)
}

/// The rotation in four numbers of USD, which start with the real part and need not have length 1.
pub fn quaternion(numbers: &[f64]) -> DQuat {
    let &[w, x, y, z] = numbers else {
        return DQuat::IDENTITY;
    };
    glam::DVec4::new(x, y, z, w)
        .try_normalize()
        .map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

/// Whether a matrix of 16 numbers has no perspective part.
fn is_affine(matrix: &[f64]) -> bool {
    DMat4::from_cols_slice(matrix)
        .row(3)
        .abs_diff_eq(glam::DVec4::W, 1e-6)
}

/// The kind of a transform op. An axis is given by its index, and an op with one axis has one number.
#[derive(Clone, Copy)]
enum OpKind {
    Translate(Option<usize>),
    Scale(Option<usize>),
    Rotate(usize),
    /// Euler angles, with their axes in the order of the op's name.
    RotateEuler([usize; 3]),
    Orient,
    Matrix,
}

impl OpKind {
    /// The kind of an op such as `rotateXYZ`.
    fn named(name: &str) -> Option<OpKind> {
        let (word, letters) = name.split_at(name.find(['X', 'Y', 'Z']).unwrap_or(name.len()));
        let axes: Vec<usize> = letters
            .chars()
            .map(|letter| "XYZ".find(letter))
            .collect::<Option<_>>()?;
        match (word, axes.as_slice()) {
            ("translate", [] | [_]) => Some(OpKind::Translate(axes.first().copied())),
            ("scale", [] | [_]) => Some(OpKind::Scale(axes.first().copied())),
            ("rotate", &[axis]) => Some(OpKind::Rotate(axis)),
            ("rotate", &[a, b, c]) if a != b && b != c && c != a => {
                Some(OpKind::RotateEuler([a, b, c]))
            }
            ("orient", []) => Some(OpKind::Orient),
            ("transform", []) => Some(OpKind::Matrix),
            _ => None,
        }
    }

    /// How many numbers its value has.
    fn width(self) -> usize {
        match self {
            OpKind::Translate(Some(_)) | OpKind::Scale(Some(_)) | OpKind::Rotate(_) => 1,
            OpKind::Translate(None) | OpKind::Scale(None) | OpKind::RotateEuler(_) => 3,
            OpKind::Orient => 4,
            OpKind::Matrix => 16,
        }
    }

    /// The op as a step of a track. Each value of the curve must be of the right width.
    fn step(self, attributes: &Attributes, curve: &Curve<f64>) -> Result<Step, ReadError> {
        fn sample_op<T: Copy + PartialEq>(
            attributes: &Attributes,
            curve: &Curve<f64>,
            neutral: T,
            make: impl Fn(&[f64]) -> T,
        ) -> Result<Samples<T>, ReadError> {
            attributes.sampled(&sample_times(&[curve]), |when| {
                Ok(curve.at(when).as_deref().map_or(neutral, &make))
            })
        }
        let vectors = |axis: Option<usize>, neutral: DVec3, unit: f64| {
            sample_op(attributes, curve, neutral, |numbers| match axis {
                Some(axis) => {
                    let mut vector = neutral;
                    vector[axis] = numbers[0] * unit;
                    vector
                }
                None => DVec3::from_slice(numbers) * unit,
            })
        };
        let degree = 1_f64.to_radians();
        Ok(match self {
            OpKind::Translate(axis) => Step::Shift(vectors(axis, DVec3::ZERO, 1.0)?),
            OpKind::Scale(axis) => Step::Scale(vectors(axis, DVec3::ONE, 1.0)?),
            OpKind::Rotate(axis) => {
                Step::Angles([0, 1, 2], vectors(Some(axis), DVec3::ZERO, degree)?)
            }
            OpKind::RotateEuler(order) => Step::Angles(order, vectors(None, DVec3::ZERO, degree)?),
            OpKind::Orient => {
                Step::Turn(sample_op(attributes, curve, DQuat::IDENTITY, quaternion)?)
            }
            // USD's rows are the images of the axes, as glam's columns are.
            OpKind::Matrix => Step::Matrix(sample_op(
                attributes,
                curve,
                Placement::IDENTITY,
                |numbers| Placement(DAffine3::from_mat4(DMat4::from_cols_slice(numbers))),
            )?),
        })
    }
}
