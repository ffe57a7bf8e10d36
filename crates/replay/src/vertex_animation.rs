//! Meshes whose points move, such as cloth.

use glam::DVec3;

use crate::track::Tolerance;

/// How far a point may move in a replay before its mesh gets a new key.
pub const VERTEX_TOLERANCE: Tolerance = Tolerance {
    metres: 0.0005,
    relative: 0.0,
};

/// The motion of the points of one mesh.
#[derive(Clone, Debug)]
pub struct VertexAnimation {
    /// An index into [`Recording::shapes`](crate::Recording::shapes). That shape has the points of
    /// the first key, and only one thing has it.
    pub shape: usize,
    /// All the points at two or more rising frames. Between keys they go straight, and before the
    /// first and after the last they stand still.
    pub keys: Vec<(u32, Vec<DVec3>)>,
}

impl VertexAnimation {
    pub(crate) fn last_points(&self) -> &[DVec3] {
        self.keys.last().map_or(&[], |(_, points)| points)
    }
}

/// A [`VertexAnimation`] in the making, which gets no keys while the points lie still.
#[derive(Default)]
pub struct VertexAnimationBuilder {
    keys: Vec<(u32, Vec<DVec3>)>,
    last_frame: u32,
}

impl VertexAnimationBuilder {
    /// Takes the points at a later frame, and gives the number of points that it has had to store.
    pub fn push(&mut self, frame: u32, points: &[DVec3], tolerance: f64) -> usize {
        let previous_frame = std::mem::replace(&mut self.last_frame, frame);
        let keys_before = self.keys.len();
        if let Some((key_frame, key_points)) = self.keys.last() {
            let mut pairs = key_points.iter().zip(points);
            if pairs.all(|(old, new)| old.abs_diff_eq(*new, tolerance)) {
                return 0;
            }
            // A rest ends with a key, or the motion would be spread over all of it.
            if *key_frame < previous_frame {
                self.keys.push((previous_frame, key_points.clone()));
            }
        }
        self.keys.push((frame, points.to_vec()));
        (self.keys.len() - keys_before) * points.len()
    }

    /// The animation of the shape with this index, or `None` if its points have never moved.
    pub fn finish(self, shape: usize) -> Option<VertexAnimation> {
        (self.keys.len() > 1).then_some(VertexAnimation {
            shape,
            keys: self.keys,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_keys_only_while_the_points_move() {
        let mut builder = VertexAnimationBuilder::default();
        for frame in 0..100 {
            builder.push(frame, &[DVec3::X * f64::from(frame.clamp(20, 23))], 1e-3);
        }
        let keys = builder.finish(0).unwrap().keys;
        let found: Vec<_> = keys
            .iter()
            .map(|(frame, points)| (*frame, points[0].x))
            .collect();
        assert_eq!(
            found,
            [(0, 20.0), (20, 20.0), (21, 21.0), (22, 22.0), (23, 23.0)]
        );
    }
}
