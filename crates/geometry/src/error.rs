//! The errors of making a shape, a curve, keys or scattered points.

use std::fmt;

use super::{MAX_CONCAVE_CORNERS, MAX_CURVE_POINTS, MAX_DEGREE, MAX_SCATTERED, MAX_TRIANGLES};

/// Why a shape, a curve, keys or scattered points cannot be made. It prints as a clause for a
/// diagnostic.
#[derive(Clone, Debug, PartialEq)]
pub enum GeometryError {
    /// A coordinate, a time or a length is infinite or NaN.
    NotFinite,
    NoTriangles,
    TooManyTriangles,
    /// A face uses the point `index`, but there are only so many `points`.
    NoSuchPoint {
        index: u32,
        points: usize,
    },
    /// A concave face has too many corners to triangulate.
    TooManyCorners,
    TooFewPoints {
        least: usize,
    },
    TooManyPoints,
    TooFewSegments {
        least: usize,
    },
    TooFewSections {
        least: usize,
    },
    /// A section of a loft has another number of `points` than the `first` has.
    UnequalSections {
        section: usize,
        points: usize,
        first: usize,
    },
    /// A loft has both open and closed sections.
    MixedSections,
    BadDegree,
    /// A B-spline has not the `wanted` number of knots, or they do not rise.
    BadKnots {
        wanted: usize,
    },
    BadWeights,
    NoKeys,
    KeysOutOfOrder {
        key: usize,
    },
    /// The margin leaves no room to scatter points in.
    NoRoom,
    TooManyScattered,
    /// Only some of the scattered points fit at their spacing.
    Crowded {
        fitted: usize,
        wanted: usize,
    },
}

impl GeometryError {
    /// Advice on what to try.
    pub fn help(&self) -> Option<&'static str> {
        match self {
            GeometryError::TooManyTriangles => Some("use a coarser mesh"),
            GeometryError::TooManyCorners => Some("export the mesh as triangles"),
            GeometryError::TooManyPoints => Some("use fewer points or segments"),
            GeometryError::UnequalSections { .. } => {
                Some("give every section the same number of points")
            }
            GeometryError::MixedSections => Some("close all of them, or none"),
            GeometryError::KeysOutOfOrder { .. } => {
                Some("list the times in rising order, each once")
            }
            GeometryError::NoRoom => Some("use a smaller `margin`, or a larger place"),
            GeometryError::Crowded { .. } => {
                Some("ask for fewer, or use a smaller `spacing` or a larger place")
            }
            _ => None,
        }
    }
}

impl fmt::Display for GeometryError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let millions = |count: usize| count / 1_000_000;
        match *self {
            GeometryError::NotFinite => f.write_str("a coordinate is not a finite number"),
            GeometryError::NoTriangles => f.write_str("there are no triangles"),
            GeometryError::TooManyTriangles => {
                write!(
                    f,
                    "a mesh may have at most {} million triangles",
                    millions(MAX_TRIANGLES)
                )
            }
            GeometryError::NoSuchPoint { index, points } => {
                write!(f, "a face uses point {index}, but there are only {points}")
            }
            GeometryError::TooManyCorners => write!(
                f,
                "a concave face may have at most {MAX_CONCAVE_CORNERS} corners"
            ),
            GeometryError::TooFewPoints { least } => {
                write!(f, "this curve needs at least {least} points")
            }
            GeometryError::TooManyPoints => write!(
                f,
                "a curve may have at most {} million points",
                millions(MAX_CURVE_POINTS)
            ),
            GeometryError::TooFewSegments { least } => {
                write!(f, "`segments` must be at least {least}")
            }
            GeometryError::TooFewSections { least } => {
                write!(f, "this loft needs at least {least} sections")
            }
            GeometryError::UnequalSections {
                section,
                points,
                first,
            } => {
                write!(
                    f,
                    "section {section} has {points} points, but section 0 has {first}"
                )
            }
            GeometryError::MixedSections => {
                f.write_str("some sections are closed, and some are open")
            }
            GeometryError::BadDegree => {
                write!(
                    f,
                    "the degree of a spline is a whole number from 1 to {MAX_DEGREE}"
                )
            }
            GeometryError::BadKnots { wanted } => {
                write!(f, "this spline needs {wanted} knots, in rising order")
            }
            GeometryError::BadWeights => {
                f.write_str("a spline needs a weight above 0 for each control point")
            }
            GeometryError::NoKeys => f.write_str("there are no keys"),
            GeometryError::KeysOutOfOrder { key } => {
                write!(f, "key {key} does not come after the one before it")
            }
            GeometryError::NoRoom => f.write_str("there is no room for a point"),
            GeometryError::TooManyScattered => write!(
                f,
                "at most {} million points can be scattered",
                millions(MAX_SCATTERED)
            ),
            GeometryError::Crowded { fitted, wanted } => {
                write!(f, "only {fitted} of the {wanted} points fit")
            }
        }
    }
}

impl std::error::Error for GeometryError {}
