//! Functions of shapes, curves, keys and placed things.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use diorama_base::units::{self, Dimension};
use diorama_geometry::{
    Bounds, Curve, GeometryError, Heading, Keys, Mesh, Nurbs, Scatter, Shape, SurfacePoint, Tcb,
    angles_of_turn, rolling, turn_of_angles,
};
use glam::{DQuat, DVec3};
use serde::Serialize;

use super::snapped;
use crate::{Fault, Geometry, Value, type_mismatch};

/// A function of geometry. The arguments are those of the language's function, with the defaults
/// filled in, unless a note says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Space {
    Box,
    Sphere,
    Ellipsoid,
    Cylinder,
    Capsule,
    Plane,
    Loft,
    Stroke,
    Faces,
    Area,
    Volume,
    /// The bounding box of a shape.
    OwnBounds,
    Polyline,
    /// An arc. `segments` may be left out, as for a circle.
    Arc,
    Circle,
    Spline,
    /// A B-spline. `weights` may be left out.
    Nurbs,
    Length,
    Along,
    Points,
    Rect,
    /// Scattered points, each with its direction. Without `directions` they are bare points, which
    /// take far less memory.
    Scatter {
        directions: bool,
    },
    Rotation,
    Rolling,
    /// Keyframe interpolation, given the keys, their values and the time. Vectors that are `turns`
    /// are three angles.
    Keys {
        turns: bool,
    },
    /// A list of angles, each within half a turn of the one before.
    Unwind,
    /// The lumens of a light or the angle of a camera, given a playback and the time.
    Played,
    /// A placed thing with the shape that it has at some time, if any, given a playback, the time
    /// and the thing.
    Reshaped,
    /// The position of a placed thing. The functions below take placed things too.
    Position,
    Forward,
    Up,
    /// The bounding box of a list of placed things.
    Bounds,
    ToWorld,
    Closest,
    Below,
}

impl Space {
    pub(super) fn apply(self, arguments: &[Value]) -> Result<Value, Fault> {
        use Value::{Bool, List, Number, Vector};
        let point = |parts: &Arc<[f64; 3]>| DVec3::from(**parts);
        Ok(match (self, arguments) {
            (Space::Box, &[Number(side)]) => solid(
                Shape::Box {
                    size: DVec3::splat(side),
                },
                &[side],
            )?,
            (Space::Box, [Vector(size)]) => solid(Shape::Box { size: point(size) }, &**size)?,
            (Space::Sphere, &[Number(radius)]) => solid(Shape::Sphere { radius }, &[radius])?,
            (Space::Ellipsoid, [Vector(radii)]) => solid(
                Shape::Ellipsoid {
                    radii: point(radii),
                },
                &**radii,
            )?,
            (Space::Cylinder, &[Number(radius), Number(height)]) => {
                solid(Shape::Cylinder { radius, height }, &[radius, height])?
            }
            (Space::Capsule, &[Number(radius), Number(height)]) => {
                solid(Shape::Capsule { radius, height }, &[radius, height])?
            }
            (Space::Plane, []) => solid(Shape::Plane, &[])?,
            (Space::Loft, [List(sections), Bool(closed)]) => {
                let sections = sections
                    .iter()
                    .map(|section| Ok((*curve(section)?).clone()));
                let mesh = Mesh::loft(&sections.collect::<Result<Vec<_>, Fault>>()?, *closed)
                    .map_err(flawed)?;
                solid(Shape::Mesh(mesh.into()), &[])?
            }
            (Space::Stroke, &[List(ref lines), Number(width), Number(height)]) => {
                if lines.is_empty() {
                    return Err("`stroke` needs at least one curve".into());
                }
                let curves: Vec<_> = lines.iter().map(curve).collect::<Result<_, _>>()?;
                let curves = curves.iter().map(Arc::as_ref);
                let mesh = Mesh::stroke(curves, check_size(width)?, check_size(height)?);
                solid(Shape::Mesh(mesh.map_err(flawed)?.into()), &[])?
            }
            (Space::Faces, [of]) => Number(shape(of)?.faces() as f64),
            (Space::Area, [of]) => Number(shape(of)?.area()),
            (Space::Volume, [of]) => Number(shape(of)?.volume()),
            (Space::OwnBounds, [of]) => bounds_record(shape(of)?.bounds()),
            (Space::Polyline, [of, Bool(closed)]) => {
                curve_value(Curve::polyline(points(of)?, *closed))?
            }
            (
                Space::Arc,
                [
                    Vector(center),
                    Number(radius),
                    Number(from),
                    Number(sweep),
                    segments @ ..,
                ],
            ) => curve_value(Curve::arc(
                point(center),
                check_size(*radius)?,
                *from,
                *sweep,
                segments.first().map(count).transpose()?,
            ))?,
            (Space::Circle, [Vector(center), Number(radius), segments @ ..]) => {
                curve_value(Curve::circle(
                    point(center),
                    check_size(*radius)?,
                    segments.first().map(count).transpose()?,
                ))?
            }
            (Space::Spline, &[ref of, Number(tension), Number(continuity), Number(bias)]) => {
                curve_value(Curve::spline(
                    &points(of)?,
                    Tcb {
                        tension,
                        continuity,
                        bias,
                    },
                ))?
            }
            (Space::Nurbs, [of, degree, knots, weights @ ..]) => {
                let spline = Nurbs {
                    points: points(of)?,
                    degree: count(degree).unwrap_or(0),
                    knots: numbers(knots)?,
                    weights: weights.first().map(numbers).transpose()?,
                };
                curve_value(spline.curve())?
            }
            (Space::Length, [of]) => Number(curve(of)?.length()),
            (Space::Along, [of, Number(share)]) if share.is_finite() => {
                heading_record(curve(of)?.along(*share))
            }
            (Space::Points, [of]) => List(points(of)?.into_iter().map(Value::from).collect()),
            (Space::Rect, [Vector(a), Vector(b)]) => {
                bounds_record(Bounds::of([point(a), point(b)]))
            }
            (
                Space::Scatter { directions },
                &[
                    ref wanted,
                    ref over,
                    Number(spacing),
                    Number(margin),
                    Number(jitter),
                    ref seed,
                ],
            ) => {
                if spacing.min(margin).min(jitter) < 0.0 {
                    return Err(
                        "the `spacing`, `margin` and `jitter` of `scatter` cannot be negative"
                            .into(),
                    );
                }
                let scatter = Scatter {
                    count: count(wanted)?,
                    spacing,
                    margin,
                    jitter,
                    seed: count(seed)? as u64,
                };
                let spots = scatter_over(scatter, over)?.into_iter();
                if directions {
                    List(spots.map(heading_record).collect())
                } else {
                    List(spots.map(|spot| spot.position.into()).collect())
                }
            }
            (Space::Rotation, [Vector(axis), Number(angle)]) => {
                let axis = point(axis)
                    .try_normalize()
                    .ok_or("an axis of length 0 has no direction")?;
                angles_of_turn(DQuat::from_axis_angle(axis, *angle)).into()
            }
            (Space::Rolling, &[Number(a), Number(b), Number(distance)]) => {
                if check_size(a)?.min(check_size(b)?) < 1e-6 * a.max(b) || !distance.is_finite() {
                    return Err("`rolling` needs a finite distance, \
                         and half-axes within a million times each other"
                        .into());
                }
                let rolled = rolling(a, b, distance);
                Value::record([
                    ("angle", Number(rolled.angle)),
                    ("center", rolled.center.into()),
                ])
            }
            (Space::Keys { turns }, [Value::Geometry(keys), List(values), Number(time)])
                if let Geometry::Keys(keys) = &**keys =>
            {
                interpolate_keys(keys, values, *time, turns)?
            }
            (Space::Played, [Value::Geometry(playback), Number(time)])
                if let Geometry::Playback(playback) = &**playback =>
            {
                let numbers = playback.contents.at(*time).numbers();
                Number(*numbers.first().ok_or_else(type_mismatch)?)
            }
            (Space::Reshaped, [Value::Geometry(playback), Number(time), thing])
                if let Geometry::Playback(playback) = &**playback =>
            {
                let (placement, _) = thing.as_placed().ok_or_else(type_mismatch)?;
                Value::placed(&placement, playback.shape(*time).map(Arc::new).as_ref())
            }
            (Space::Unwind, [List(angles)]) => List(unwound(angles).ok_or_else(type_mismatch)?),
            (Space::Bounds, [List(things)]) => {
                bounds_record(bounds_of(things).ok_or_else(type_mismatch)?)
            }
            (_, [thing, rest @ ..]) => {
                self.of_placed(thing, rest.first().and_then(Value::point))?
            }
            _ => return Err(type_mismatch()),
        })
    }

    /// The functions of one placed thing, and perhaps a point.
    fn of_placed(self, thing: &Value, point: Option<DVec3>) -> Result<Value, Fault> {
        let (placement, shape) = thing.as_placed().ok_or_else(type_mismatch)?;
        let shape = || shape.ok_or("this thing has no shape");
        let spot = |SurfacePoint { position, normal }| {
            Value::record([("position", position.into()), ("normal", normal.into())])
        };
        Ok(match (self, point) {
            (Space::Position, None) => placement.position().into(),
            (Space::Forward, None) => placement.forward().into(),
            (Space::Up, None) => placement.up().into(),
            (Space::ToWorld, Some(point)) => placement.point(point).into(),
            (Space::Closest, Some(point)) => spot(
                shape()?
                    .closest(&placement, point)
                    .ok_or("no point is closest here")?,
            ),
            (Space::Below, Some(point)) => spot(
                shape()?
                    .below(&placement, point)
                    .ok_or("nothing of this shape lies under or over the point")?,
            ),
            _ => return Err(type_mismatch()),
        })
    }
}

/// Scatters points in a rectangle, which is a record of `min` and `max`, or else along a curve.
fn scatter_over(scatter: Scatter, over: &Value) -> Result<Vec<Heading>, Fault> {
    let corner = |name| over.field(name).and_then(Value::point);
    let spots = if let Some(min) = corner("min")
        && let Some(max) = corner("max")
    {
        if scatter.jitter > 0.0 {
            return Err(
                "`jitter` is for a curve: points in a rectangle are at random anyway".into(),
            );
        }
        scatter.in_rect(Bounds { min, max })
    } else {
        scatter.along(&*curve(over)?)
    };
    spots.map_err(flawed)
}

/// The box round the shapes of some placed things or, if none has a shape, round their origins.
fn bounds_of(things: &[Value]) -> Option<Bounds> {
    let mut shapes = None;
    let mut origins = Bounds::EMPTY;
    for thing in things {
        match thing.as_placed()? {
            (placement, Some(shape)) => {
                shapes = Some(
                    shapes
                        .unwrap_or(Bounds::EMPTY)
                        .union(shape.bounds_at(&placement)),
                );
            }
            (placement, None) => origins = origins.union(Bounds::of([placement.position()])),
        }
    }
    Some(shapes.unwrap_or(origins))
}

/// The fault for geometry that cannot be built.
pub fn flawed(flaw: GeometryError) -> Fault {
    flaw.help()
        .map_or(flaw.to_string(), |help| format!("{flaw}; {help}"))
}

/// A shape as a value, once its `sizes` are checked.
fn solid(shape: Shape, sizes: &[f64]) -> Result<Value, Fault> {
    if matches!(sizes, [_, _, 0.0]) {
        return Err("a solid needs a size above 0 along Z too, as in `(40, 30, 25) cm`".into());
    }
    for &size in sizes {
        check_size(size)?;
    }
    Ok(Geometry::Shape(shape.into()).into())
}

fn check_size(metres: f64) -> Result<f64, Fault> {
    let bound = if metres > 1e12 {
        "at most 1e12 m"
    } else if metres > 0.0 {
        return Ok(metres);
    } else {
        "above 0"
    };
    Err(format!(
        "a size or a radius must be {bound}, but this has {}",
        units::show(metres, Dimension::LENGTH)
    ))
}

fn shape(value: &Value) -> Result<&Arc<Shape>, Fault> {
    value.shape().ok_or_else(type_mismatch)
}

fn curve_value(curve: Result<Curve, GeometryError>) -> Result<Value, Fault> {
    Ok(Geometry::Curve(curve.map_err(flawed)?.into()).into())
}

/// A value as a curve. A list of points is a polyline.
pub fn curve(value: &Value) -> Result<Arc<Curve>, Fault> {
    if let Some(curve) = value.curve() {
        return Ok(curve.clone());
    }
    let polyline = Curve::polyline(points(value)?, false).map_err(flawed)?;
    Ok(polyline.into())
}

/// The points of a list or a curve.
fn points(value: &Value) -> Result<Vec<DVec3>, Fault> {
    match value {
        Value::List(members) => members.iter().map(Value::point).collect::<Option<_>>(),
        _ => value.curve().map(|curve| curve.points().to_vec()),
    }
    .ok_or_else(type_mismatch)
}

/// The numbers of a list.
fn numbers(value: &Value) -> Result<Vec<f64>, Fault> {
    let Value::List(members) = value else {
        return Err(type_mismatch());
    };
    let numbers: Option<_> = members.iter().map(Value::number).collect();
    numbers.ok_or_else(type_mismatch)
}

/// A value as a whole number that is not negative.
fn count(value: &Value) -> Result<usize, Fault> {
    let count = value
        .number()
        .map(snapped)
        .filter(|count| count.fract() == 0.0 && *count >= 0.0);
    count
        .map(|count| count as usize)
        .ok_or_else(|| "a count or a seed must be a whole number that is not negative".into())
}

fn bounds_record(Bounds { min, max }: Bounds) -> Value {
    Value::record([("min", min.into()), ("max", max.into())])
}

fn heading_record(
    Heading {
        position,
        direction,
    }: Heading,
) -> Value {
    Value::record([
        ("position", position.into()),
        ("direction", direction.into()),
    ])
}

/// The value of keyframes at a time.
fn interpolate_keys(keys: &Keys, values: &[Value], time: f64, turns: bool) -> Result<Value, Fault> {
    let number = |key: usize| values.get(key).and_then(Value::number).unwrap_or(f64::NAN);
    let point = |key: usize| values.get(key).and_then(Value::point).unwrap_or(DVec3::NAN);
    let value = match values.first() {
        _ if !time.is_finite() => None,
        Some(Value::Number(_)) => Some(keys.blend(time, number))
            .filter(|number| !number.is_nan())
            .map(Value::Number),
        _ if turns => {
            Some(angles_of_turn(keys.turn(time, |key| turn_of_angles(point(key)))).into())
        }
        _ => Some(keys.blend(time, point).into()),
    };
    value
        .filter(|value| value.point().is_none_or(|point| !point.is_nan()))
        .ok_or_else(|| "these keys give no number (NaN)".into())
}

/// Unwraps a list of angles. A step of less than a whole turn goes the shortest way. Half a turn,
/// and a whole one or more, go as they are written.
fn unwound(angles: &[Value]) -> Option<Arc<[Value]>> {
    let mut last: Option<(f64, f64)> = None;
    let next = |angle: &Value| {
        let written = angle.number()?;
        let unwound = last.map_or(written, |(before, reached)| {
            let step = written - before;
            let is_shorter_back = (PI + 1e-9..TAU - 1e-9).contains(&step.abs());
            let shortest = if is_shorter_back {
                step - TAU.copysign(step)
            } else {
                step
            };
            reached + shortest
        });
        last = Some((written, unwound));
        Some(Value::Number(unwound))
    };
    angles.iter().map(next).collect()
}
