//! A bounding volume hierarchy (BVH) over the triangles of a mesh, so that a query tests few of
//! them.
//!
//! Each node splits its triangles at the median of their centroids along the longest axis. That is
//! quick to build, and keeps the tree balanced, so it needs no child pointers.

use std::ops::Range;

use glam::{DVec3, Vec3};

use super::{Bounds, Mesh};

/// The most triangles in a leaf.
const LEAF_SIZE: usize = 8;

/// A binary tree of boxes in an array. Node `i` has the children `2i + 1` and `2i + 2`, each with
/// half of its range of `triangles`.
#[derive(Clone)]
pub struct Bvh {
    nodes: Vec<Bounds>,
    /// The indices of the mesh's triangles, ordered so that each node's are contiguous.
    triangles: Vec<u32>,
}

/// A node that a search has yet to visit.
struct Pending {
    cost: f64,
    node: usize,
    /// The node's part of [`Bvh::triangles`].
    range: Range<usize>,
}

impl Bvh {
    pub fn new(mesh: &Mesh) -> Bvh {
        // Centroids are `f32` to save memory, so they are taken from a point on the mesh.
        let origin = mesh.corners(mesh.triangles()[0])[0];
        let centroid =
            |&triangle| (mesh.corners(triangle).iter().sum::<DVec3>() / 3.0 - origin).as_vec3();
        let mut centroids: Vec<_> = mesh.triangles().iter().map(centroid).zip(0..).collect();
        let leaves = centroids.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let mut nodes = vec![Bounds::EMPTY; 2 * leaves - 1];
        build_node(mesh, &mut centroids, 0, &mut nodes);
        Bvh {
            nodes,
            triangles: centroids.iter().map(|&(_, triangle)| triangle).collect(),
        }
    }

    /// Searches by branch and bound. `visit` gets the index of a triangle, and returns a limit on
    /// the cost. Boxes whose `cost` is above the lowest limit so far, or infinite, are skipped. Of
    /// two children, the cheaper is searched first.
    pub fn search(&self, cost: impl Fn(Bounds) -> f64, mut visit: impl FnMut(usize) -> f64) {
        let mut limit = f64::MAX;
        let entry = |node: usize, range: Range<usize>| Pending {
            cost: cost(self.nodes[node]),
            node,
            range,
        };
        let mut stack = vec![entry(0, 0..self.triangles.len())];
        while let Some(Pending { cost, node, range }) = stack.pop() {
            if cost > limit {
                continue;
            }
            if range.len() <= LEAF_SIZE {
                for &triangle in self.triangles[range].iter() {
                    limit = limit.min(visit(triangle as usize));
                }
            } else {
                let half = range.start + range.len() / 2;
                let one = entry(2 * node + 1, range.start..half);
                let other = entry(2 * node + 2, half..range.end);
                stack.extend(if one.cost < other.cost {
                    [other, one]
                } else {
                    [one, other]
                });
            }
        }
    }
}

/// Fills in the box of `node` and of all nodes under it, and returns it. `centroids` has the
/// centroid and index of each of its triangles, and is reordered.
fn build_node(
    mesh: &Mesh,
    centroids: &mut [(Vec3, u32)],
    node: usize,
    nodes: &mut [Bounds],
) -> Bounds {
    nodes[node] = if centroids.len() <= LEAF_SIZE {
        Bounds::of(
            centroids
                .iter()
                .flat_map(|&(_, triangle)| mesh.corners(mesh.triangles()[triangle as usize])),
        )
    } else {
        let axis = Bounds::of(centroids.iter().map(|(centroid, _)| centroid.as_dvec3()))
            .size()
            .max_position();
        let half = centroids.len() / 2;
        centroids.select_nth_unstable_by(half, |one, other| one.0[axis].total_cmp(&other.0[axis]));
        let (low, high) = centroids.split_at_mut(half);
        build_node(mesh, low, 2 * node + 1, nodes).union(build_node(
            mesh,
            high,
            2 * node + 2,
            nodes,
        ))
    };
    nodes[node]
}
