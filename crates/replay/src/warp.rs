//! Meshes whose points move.

use glam::DVec3;

/// The points of a mesh at rising frames, at least two. Between those they go straight, and they hold their ends.
#[derive(Clone, Debug)]
pub struct VertexAnimation {
    /// A place in [`super::Recording::shapes`], which has the points of the first key. Only one thing has that shape.
    pub shape: usize,
    pub keys: Vec<(u32, Vec<DVec3>)>,
}

impl VertexAnimation {
    pub fn last_points(&self) -> &[DVec3] {
        self.keys.last().map_or(&[], |(_, points)| points)
    }
}

/// Keeps the points of a mesh as they come, but not while they lie still.
#[derive(Default)]
pub(super) struct WarpCutter {
    keys: Vec<(u32, Vec<DVec3>)>,
    latest: u32,
}

impl WarpCutter {
    /// Gives the number of points that this has cost.
    pub fn push(&mut self, frame: u32, points: &[DVec3], tolerance: f64) -> usize {
        let before = std::mem::replace(&mut self.latest, frame);
        let count = self.keys.len();
        if let Some((since, last)) = self.keys.last() {
            if last
                .iter()
                .zip(points)
                .all(|(last, point)| last.abs_diff_eq(*point, tolerance))
            {
                return 0;
            }
            self.keys
                .extend((*since < before).then(|| (before, last.clone())));
        }
        self.keys.push((frame, points.to_vec()));
        (self.keys.len() - count) * points.len()
    }

    /// There is none for a mesh that has never moved.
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
        let mut cutter = WarpCutter::default();
        for frame in 0..100 {
            _ = cutter.push(frame, &[DVec3::X * f64::from(frame.clamp(20, 23))], 1e-3);
        }
        let keys = cutter.finish(0).unwrap().keys;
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
