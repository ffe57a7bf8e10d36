//! Boxes within boxes around the triangles of a mesh, so that a search looks at few of them.

use std::ops::Range;

use glam::{DVec3, Vec3};

use super::{Bounds, Mesh};

const LEAF: usize = 8;

/// Node `i` has the children `2i + 1` and `2i + 2`, each with half its stretch of `triangles`.
#[derive(Clone)]
pub struct Bvh {
    nodes: Vec<Bounds>,
    triangles: Vec<u32>,
}

impl Bvh {
    pub fn new(mesh: &Mesh) -> Bvh {
        let origin = mesh.corners(mesh.triangles()[0])[0];
        let middle =
            |&triangle| (mesh.corners(triangle).iter().sum::<DVec3>() / 3.0 - origin).as_vec3();
        let mut middles: Vec<_> = mesh.triangles().iter().map(middle).zip(0..).collect();
        let mut nodes =
            vec![Bounds::EMPTY; 2 * middles.len().div_ceil(LEAF).next_power_of_two() - 1];
        divide(mesh, &mut middles, 0, &mut nodes);
        Bvh {
            nodes,
            triangles: middles.iter().map(|&(_, triangle)| triangle).collect(),
        }
    }

    /// Calls `visit` with the number of each triangle in a box whose `cost` is no more than the limit that `visit` last
    /// gave. Cheap boxes come first, and those of infinite cost never.
    pub fn search(&self, cost: impl Fn(Bounds) -> f64, mut visit: impl FnMut(usize) -> f64) {
        let mut limit = f64::MAX;
        let entry = |node: usize, stretch: Range<usize>| (cost(self.nodes[node]), node, stretch);
        let mut waiting = vec![entry(0, 0..self.triangles.len())];
        while let Some((least, node, stretch)) = waiting.pop() {
            if least > limit {
                continue;
            }
            if stretch.len() <= LEAF {
                for &triangle in self.triangles[stretch].iter() {
                    limit = limit.min(visit(triangle as usize));
                }
            } else {
                let half = stretch.start + stretch.len() / 2;
                let one = entry(2 * node + 1, stretch.start..half);
                let other = entry(2 * node + 2, half..stretch.end);
                waiting.extend(if one.0 < other.0 {
                    [other, one]
                } else {
                    [one, other]
                });
            }
        }
    }
}

fn divide(mesh: &Mesh, middles: &mut [(Vec3, u32)], node: usize, nodes: &mut [Bounds]) -> Bounds {
    nodes[node] = if middles.len() <= LEAF {
        Bounds::of(
            middles
                .iter()
                .flat_map(|&(_, triangle)| mesh.corners(mesh.triangles()[triangle as usize])),
        )
    } else {
        let axis = Bounds::of(middles.iter().map(|(middle, _)| middle.as_dvec3()))
            .size()
            .max_position();
        let half = middles.len() / 2;
        middles.select_nth_unstable_by(half, |one, other| one.0[axis].total_cmp(&other.0[axis]));
        let (low, high) = middles.split_at_mut(half);
        divide(mesh, low, 2 * node + 1, nodes).union(divide(mesh, high, 2 * node + 2, nodes))
    };
    nodes[node]
}
