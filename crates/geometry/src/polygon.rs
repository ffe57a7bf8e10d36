//! Triangulation of faces with more than three corners.

use glam::{DVec2, DVec3};

use super::{GeometryError, MAX_CONCAVE_CORNERS, MAX_TRIANGLES};

/// Adds the triangles of a face to `triangles`. They face the way that it does.
///
/// A fan from the first corner is tried first, because it takes linear time. A concave face that it
/// does not cover is cut by ear clipping.
pub fn triangulate(
    points: &[DVec3],
    corners: &[u32],
    triangles: &mut Vec<[u32; 3]>,
) -> Result<(), GeometryError> {
    if let Some(&index) = corners
        .iter()
        .find(|&&index| index as usize >= points.len())
    {
        return Err(GeometryError::NoSuchPoint {
            index,
            points: points.len(),
        });
    }
    let [first, _, _, ..] = *corners else {
        return Ok(());
    };
    if triangles.len() + corners.len() - 2 > MAX_TRIANGLES {
        return Err(GeometryError::TooManyTriangles);
    }
    let fan = corners[1..]
        .windows(2)
        .map(|pair| [first, pair[0], pair[1]]);
    let spoke = |corner: u32| points[corner as usize] - points[first as usize];
    let fan_normal = |[_, b, c]: [u32; 3]| spoke(b).cross(spoke(c));
    let facing: DVec3 = fan.clone().map(fan_normal).sum();
    if !facing.is_finite() {
        return Err(GeometryError::NotFinite);
    }
    // A fan covers the face exactly unless one of its triangles is folded back.
    let fan_folds = |normal: &DVec3| {
        fan.clone()
            .any(|triangle| fan_normal(triangle).dot(*normal) < 0.0)
    };
    let Some(normal) = facing.try_normalize().filter(fan_folds) else {
        triangles.extend(fan);
        return Ok(());
    };
    if corners.len() > MAX_CONCAVE_CORNERS {
        return Err(GeometryError::TooManyCorners);
    }
    let (x, y) = normal.any_orthonormal_pair();
    let flat = corners
        .iter()
        .map(|&corner| DVec2::new(spoke(corner).dot(x), spoke(corner).dot(y)).to_array());
    let mut ears: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut ears);
    for ear in ears.as_chunks().0 {
        let [a, b, c] = ear.map(|corner| corners[corner as usize]);
        let is_folded = (spoke(b) - spoke(a)).cross(spoke(c) - spoke(a)).dot(normal) < 0.0;
        triangles.push(if is_folded { [a, c, b] } else { [a, b, c] });
    }
    Ok(())
}
