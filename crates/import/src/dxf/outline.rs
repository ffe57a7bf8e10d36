//! The geometry of the entities that are curves, and its straight pieces.

use std::f64::consts::TAU;

use diorama_geometry::{Curve, GeometryError, Nurbs};
use glam::{DAffine3, DMat3, DVec3};

use super::DxfProblem;
use super::record::Record;

/// The flag of a polyline that is closed.
const CLOSED: i32 = 1;
/// The flag of a `POLYLINE` whose vertices are points in space, and not in its own plane.
const SPATIAL: i32 = 8;
/// The flags of a `POLYLINE` that is a surface.
const MESH: i32 = 16 | 64;
/// The flag of a `VERTEX` that only steers a smoothed polyline, which has other vertices to draw.
const CONTROL_POINT: i32 = 16;
/// The angle within which an arc counts as a whole turn. Files round their angles.
const ANGLE_ROUNDING: f64 = 1e-5;

/// A curve in coordinates of its own.
pub struct Outline {
    /// From those to the coordinates of its block, or of the drawing.
    frame: DAffine3,
    form: Form,
}

enum Form {
    Polyline {
        vertices: Vec<Vertex>,
        is_closed: bool,
    },
    /// A part of the unit circle, anticlockwise from an angle.
    Arc {
        from: f64,
        sweep: f64,
    },
    Spline(Nurbs),
}

#[derive(Clone, Copy)]
struct Vertex {
    at: DVec3,
    /// The tangent of a quarter of the angle by which the segment to the next vertex turns left.
    bulge: f64,
}

impl Vertex {
    fn read(record: &Record) -> Result<Vertex, DxfProblem> {
        Ok(Vertex {
            at: record.point(10)?,
            bulge: record.number_or(42, 0.0)?,
        })
    }
}

impl Outline {
    pub fn line(record: &Record) -> Result<Outline, DxfProblem> {
        let ends = [record.point(10)?, record.point(11)?];
        Ok(Outline {
            frame: DAffine3::IDENTITY,
            form: Form::Polyline {
                vertices: ends.map(|at| Vertex { at, bulge: 0.0 }).to_vec(),
                is_closed: false,
            },
        })
    }

    /// An `LWPOLYLINE`.
    pub fn light_polyline(record: &Record) -> Result<Outline, DxfProblem> {
        let vertices = record.vertices().map(|vertex| Vertex::read(&vertex));
        let vertices = vertices.collect::<Result<_, _>>()?;
        Outline::flat_polyline(record, vertices, record.number_or(38, 0.0)?)
    }

    /// A `POLYLINE`, unless it is a surface.
    pub fn polyline<'f>(
        record: &Record,
        records: impl Iterator<Item = Result<Record<'f>, DxfProblem>>,
    ) -> Result<Option<Outline>, DxfProblem> {
        let is_mesh = record.has_flag(MESH)?;
        let mut vertices = Vec::new();
        for vertex in records {
            let vertex = vertex?;
            if !is_mesh && !vertex.has_flag(CONTROL_POINT)? {
                vertices.push(Vertex::read(&vertex)?);
            }
        }
        if is_mesh {
            return Ok(None);
        }
        if !record.has_flag(SPATIAL)? {
            let first_height = vertices.first().map_or(0.0, |vertex| vertex.at.z);
            let elevation = record.number_or(30, first_height)?;
            return Outline::flat_polyline(record, vertices, elevation).map(Some);
        }
        for vertex in &mut vertices {
            vertex.bulge = 0.0;
        }
        Ok(Some(Outline {
            frame: DAffine3::IDENTITY,
            form: Form::Polyline {
                vertices,
                is_closed: record.has_flag(CLOSED)?,
            },
        }))
    }

    fn flat_polyline(
        record: &Record,
        mut vertices: Vec<Vertex>,
        elevation: f64,
    ) -> Result<Outline, DxfProblem> {
        for vertex in &mut vertices {
            vertex.at.z = elevation;
        }
        Ok(Outline {
            frame: DAffine3::from_mat3(record.axes()?),
            form: Form::Polyline {
                vertices,
                is_closed: record.has_flag(CLOSED)?,
            },
        })
    }

    /// An `ARC` or a `CIRCLE`.
    pub fn arc(record: &Record) -> Result<Outline, DxfProblem> {
        let axes = record.axes()?;
        let radius = record.required(40)?.abs();
        let (from, to) = match record.kind {
            b"ARC" => (record.required(50)?, record.required(51)?),
            _ => (0.0, 360.0),
        };
        Ok(Outline {
            frame: DAffine3::from_mat3_translation(axes * radius, axes * record.point(10)?),
            form: arc_between(from.to_radians(), to.to_radians()),
        })
    }

    /// An `ELLIPSE`, whose points are in the coordinates of its block whichever way it faces.
    pub fn ellipse(record: &Record) -> Result<Outline, DxfProblem> {
        let normal = record.axes()?.z_axis;
        let major = record.point(11)?;
        let minor = normal.cross(major) * record.required(40)?;
        let axes = DMat3::from_cols(major, minor, normal);
        Ok(Outline {
            frame: DAffine3::from_mat3_translation(axes, record.point(10)?),
            form: arc_between(record.number_or(41, 0.0)?, record.number_or(42, TAU)?),
        })
    }

    /// A `SPLINE`, unless it has only the points that it is to pass through.
    pub fn spline(record: &Record) -> Result<Option<Outline>, DxfProblem> {
        let points = record.vertices().map(|vertex| vertex.point(10));
        let points: Vec<_> = points.collect::<Result<_, _>>()?;
        if points.is_empty() {
            return Ok(None);
        }
        let spline = Nurbs {
            points,
            degree: record.required(71)? as usize,
            knots: record.numbers(40)?,
            weights: Some(record.numbers(41)?).filter(|weights| !weights.is_empty()),
        };
        Ok(Some(Outline {
            frame: DAffine3::IDENTITY,
            form: Form::Spline(spline),
        }))
    }

    /// The outline as a curve that is moved by `placement`, or `None` if that has no length. Its
    /// points are taken from `budget`, the repeated ones too.
    pub fn curve(
        &self,
        placement: DAffine3,
        budget: &mut usize,
    ) -> Result<Option<Curve>, GeometryError> {
        let most = *budget;
        let of_curve = |curve: Curve| (curve.points().to_vec(), curve.is_closed());
        let (mut points, is_closed) = match self.form {
            Form::Polyline {
                ref vertices,
                is_closed,
            } => (corners(vertices, is_closed, most)?, is_closed),
            Form::Arc { from, sweep } => {
                let (mut points, _) = of_curve(Curve::arc(DVec3::ZERO, 1.0, from, sweep, None)?);
                points.truncate(points.len() - usize::from(sweep == TAU));
                (points, sweep == TAU)
            }
            Form::Spline(ref spline) if spline.segments() > most => {
                return Err(GeometryError::TooManyPoints);
            }
            Form::Spline(ref spline) => of_curve(spline.curve()?),
        };
        let cost = match &self.form {
            Form::Spline(spline) => spline.segments(),
            _ => points.len(),
        };
        *budget = most.checked_sub(cost).ok_or(GeometryError::TooManyPoints)?;
        let placement = placement * self.frame;
        for point in &mut points {
            *point = placement.transform_point3(*point) + 0.0;
        }
        points.dedup();
        if points.len() < 2 {
            return Ok(None);
        }
        Curve::polyline(points, is_closed).map(Some)
    }
}

/// The arc that goes anticlockwise from one angle to another.
fn arc_between(from: f64, to: f64) -> Form {
    let sweep = (to - from).rem_euclid(TAU);
    let is_whole = (to - from).abs() > 1.0 && sweep.min(TAU - sweep) < ANGLE_ROUNDING;
    Form::Arc {
        from,
        sweep: if is_whole { TAU } else { sweep },
    }
}

/// The vertices of a polyline, with the points of its arcs between them.
fn corners(vertices: &[Vertex], is_closed: bool, most: usize) -> Result<Vec<DVec3>, GeometryError> {
    let mut points = Vec::new();
    for (index, vertex) in vertices.iter().enumerate() {
        points.push(vertex.at);
        let closing = vertices.first().filter(|_| is_closed);
        if let Some(next) = vertices.get(index + 1).or(closing)
            && vertex.bulge.abs() > 1e-9
            && next.at != vertex.at
        {
            let chord = next.at - vertex.at;
            let leftward = (1.0 / vertex.bulge - vertex.bulge) / 4.0;
            let centre = vertex.at + chord / 2.0 + DVec3::Z.cross(chord) * leftward;
            let spoke = vertex.at - centre;
            let from = libm::atan2(spoke.y, spoke.x);
            let sweep = 4.0 * libm::atan(vertex.bulge);
            let arc = Curve::arc(centre, spoke.length(), from, sweep, None)?;
            if let [_, inner @ .., _] = arc.points() {
                points.extend(inner);
            }
        }
        if points.len() > most {
            return Err(GeometryError::TooManyPoints);
        }
    }
    Ok(points)
}
