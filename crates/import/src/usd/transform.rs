//! The transform ops of a prim, and the change from a stage's units and axes to Diorama's.

use diorama_geometry::Placement;
use diorama_ir::{Samples, Step, Track};
use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};

use super::attribute::Attributes;
use super::curve::{Curve, moments};
use super::digest::{self, Digest};
use super::{DIGEST, Fault};

/// How a prim's coordinates in USD turn into those that Diorama gives it.
#[derive(Clone, Copy, PartialEq)]
pub struct Space {
    pub metres_per_unit: f64,
    pub axes: DMat3,
}

impl Space {
    pub fn of_stage(metres_per_unit: f64, is_y_up: bool) -> Space {
        let axes = if is_y_up {
            DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y)
        } else {
            DMat3::IDENTITY
        };
        Space {
            metres_per_unit,
            axes,
        }
    }

    pub fn point(&self, point: [f64; 3]) -> DVec3 {
        self.axes * DVec3::from(point) * self.metres_per_unit
    }

    /// A track of USD as Diorama sees it, where this is the space of the parent.
    pub fn converted(&self, track: &Track, own: Space) -> Track {
        let into = DAffine3::from_mat3(self.axes * self.metres_per_unit);
        let back = DAffine3::from_mat3(own.axes.transpose() / own.metres_per_unit);
        Track::still(Placement(into))
            .around(track)
            .around(&Track::still(Placement(back)))
    }
}

#[derive(Default)]
pub struct Transform {
    /// In the units and axes of the stage.
    pub track: Track,
    /// Whether it does not move with its parent.
    pub is_reset: bool,
    pub digest: Digest,
}

/// An op that has no value, because it is absent or while it is blocked, changes nothing.
pub fn read(attributes: &Attributes) -> Result<Transform, Fault> {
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
            .and_then(Kind::named);
        let kind = kind.ok_or_else(|| {
            attributes.fault(format!("has `{name}`, which is no transform op of USD"))
        })?;
        if !attributes.has(name) {
            continue;
        }
        let curve = attributes.reals(name, kind.width())?;
        if curve.values().any(|numbers| numbers.len() != kind.width()) {
            return Err(attributes.wrong_type(name));
        }
        if matches!(kind, Kind::Matrix) && !curve.values().all(is_affine) {
            return Err(attributes.fault(format!(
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

/// A turn of USD, which may not be of length 1.
pub fn turn(numbers: &[f64]) -> DQuat {
    let &[w, x, y, z] = numbers else {
        return DQuat::IDENTITY;
    };
    glam::DVec4::new(x, y, z, w)
        .try_normalize()
        .map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

fn is_affine(matrix: &[f64]) -> bool {
    DMat4::from_cols_slice(matrix)
        .row(3)
        .abs_diff_eq(glam::DVec4::W, 1e-6)
}

/// With an axis, the op has one number.
#[derive(Clone, Copy)]
enum Kind {
    Shift(Option<usize>),
    Scale(Option<usize>),
    Angle(usize),
    Angles([usize; 3]),
    Turn,
    Matrix,
}

impl Kind {
    fn named(name: &str) -> Option<Kind> {
        let (word, letters) = name.split_at(name.find(['X', 'Y', 'Z']).unwrap_or(name.len()));
        let axes: Vec<usize> = letters
            .chars()
            .map(|letter| "XYZ".find(letter))
            .collect::<Option<_>>()?;
        match (word, axes.as_slice()) {
            ("translate", [] | [_]) => Some(Kind::Shift(axes.first().copied())),
            ("scale", [] | [_]) => Some(Kind::Scale(axes.first().copied())),
            ("rotate", &[axis]) => Some(Kind::Angle(axis)),
            ("rotate", &[a, b, c]) if a != b && b != c && c != a => Some(Kind::Angles([a, b, c])),
            ("orient", []) => Some(Kind::Turn),
            ("transform", []) => Some(Kind::Matrix),
            _ => None,
        }
    }

    fn width(self) -> usize {
        match self {
            Kind::Shift(Some(_)) | Kind::Scale(Some(_)) | Kind::Angle(_) => 1,
            Kind::Shift(None) | Kind::Scale(None) | Kind::Angles(_) => 3,
            Kind::Turn => 4,
            Kind::Matrix => 16,
        }
    }

    /// Each value of the curve is of the right width.
    fn step(self, attributes: &Attributes, curve: &Curve<f64>) -> Result<Step, Fault> {
        fn each<T: Copy + PartialEq>(
            attributes: &Attributes,
            curve: &Curve<f64>,
            neutral: T,
            make: impl Fn(&[f64]) -> T,
        ) -> Result<Samples<T>, Fault> {
            attributes.sampled(&moments(&[curve]), |moment| {
                Ok(curve.at(moment).as_deref().map_or(neutral, &make))
            })
        }
        let vectors = |axis: Option<usize>, neutral: DVec3, unit: f64| {
            each(attributes, curve, neutral, |numbers| match axis {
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
            Kind::Shift(axis) => Step::Shift(vectors(axis, DVec3::ZERO, 1.0)?),
            Kind::Scale(axis) => Step::Scale(vectors(axis, DVec3::ONE, 1.0)?),
            Kind::Angle(axis) => Step::Angles([0, 1, 2], vectors(Some(axis), DVec3::ZERO, degree)?),
            Kind::Angles(order) => Step::Angles(order, vectors(None, DVec3::ZERO, degree)?),
            Kind::Turn => Step::Turn(each(attributes, curve, DQuat::IDENTITY, turn)?),
            // USD's rows are the images of the axes, as glam's columns are.
            Kind::Matrix => {
                Step::Matrix(each(attributes, curve, Placement::IDENTITY, |numbers| {
                    Placement(DAffine3::from_mat4(DMat4::from_cols_slice(numbers)))
                })?)
            }
        })
    }
}
