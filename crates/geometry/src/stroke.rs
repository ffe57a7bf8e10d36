//! Gives curves a width and a height, so that they can be seen: as lines on a floor, or as walls.

use glam::DVec3;

use super::tessellation::{BOX_FACES, split_quad};
use super::{Curve, GeometryError, MAX_TRIANGLES, Mesh};

impl Mesh {
    /// A bar that stands on each segment of the curves. It reaches half its width past both ends,
    /// which fills the corners.
    pub fn stroke<'c>(
        curves: impl IntoIterator<Item = &'c Curve>,
        width: f64,
        height: f64,
    ) -> Result<Mesh, GeometryError> {
        let mut points = Vec::new();
        let mut triangles = Vec::new();
        for curve in curves {
            for ends in thinned(curve, width / 5.0).windows(2) {
                if triangles.len() > MAX_TRIANGLES {
                    return Err(GeometryError::TooManyTriangles);
                }
                let first = points.len() as u32;
                points.extend(bar(ends[0], ends[1], width, height));
                let faces = BOX_FACES.map(|face| face.map(|corner| first + corner));
                triangles.extend(faces.into_iter().flat_map(split_quad));
            }
        }
        Mesh::new(points, triangles)
    }
}

/// The corners of one bar, as [`BOX_FACES`] numbers them, with X along it.
fn bar(mut from: DVec3, mut to: DVec3, width: f64, mut height: f64) -> [DVec3; 8] {
    let level = (to - from).with_z(0.0);
    // An upright segment is a post.
    if level.length() < 1e-9 {
        height += (to.z - from.z).abs();
        from.z = from.z.min(to.z);
        to = from;
    }
    let forward = level.normalize_or(DVec3::X) * width / 2.0;
    let left = DVec3::Z.cross(forward);
    std::array::from_fn(|corner| {
        let end = if corner & 1 == 0 {
            from - forward
        } else {
            to + forward
        };
        let side = if corner & 2 == 0 { -left } else { left };
        let lift = if corner & 4 == 0 { 0.0 } else { height };
        end + side + DVec3::Z * lift
    })
}

/// The corners of a curve from end to end, without those that the line would miss by no more than
/// `tolerance`. A stretch lies within the ellipse that its ends and its length span, which bounds
/// the error in one pass.
fn thinned(curve: &Curve, tolerance: f64) -> Vec<DVec3> {
    let points = curve.points();
    let closing = points.first().filter(|_| curve.is_closed());
    let mut kept = vec![points[0]];
    let mut start = points[0];
    let mut last = start;
    let mut stretch = 0.0;
    for &point in points.iter().chain(closing).skip(1) {
        let step = last.distance(point);
        stretch += step;
        if stretch * stretch - start.distance_squared(point) > 4.0 * tolerance * tolerance {
            kept.push(last);
            start = last;
            stretch = step;
        }
        last = point;
    }
    kept.push(last);
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shape;

    #[test]
    fn a_straight_line_is_one_closed_bar() {
        let points = [0.0, 1.0, 4.0].map(|y| DVec3::new(1.0, y, 2.0));
        let line = Curve::polyline(points.to_vec(), false).unwrap();
        let wall = Shape::Mesh(Mesh::stroke([&line], 0.5, 3.0).unwrap().into());
        assert_eq!(wall.faces(), 12);
        assert!((wall.volume() - 4.5 * 0.5 * 3.0).abs() < 1e-9);
        assert_eq!(wall.bounds().min, DVec3::new(0.75, -0.25, 2.0));
        let mesh = wall.mesh();
        for &triangle in mesh.triangles() {
            let [a, b, c] = mesh.corners(triangle);
            assert!((b - a).cross(c - a).dot(a - wall.bounds().center()) > 0.0);
        }
    }

    #[test]
    fn a_small_circle_keeps_few_corners_and_its_shape() {
        let circle = Curve::circle(DVec3::ZERO, 0.2, None).unwrap();
        let corners = thinned(&circle, 0.01);
        assert!(corners.len() < 20);
        assert_eq!(corners.first(), corners.last());
        assert!(
            corners
                .windows(2)
                .all(|ends| ends[0].midpoint(ends[1]).length() >= 0.19)
        );
    }
}
