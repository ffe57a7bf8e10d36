//! The broad phase for the bodies that are in no heap: a bounding volume hierarchy of loose boxes.

use diorama_geometry::Shape;
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d_f64::parry::partitioning::{Bvh, TraversalAction};

use super::body::{BodyId, SimulatedBody};

/// The greatest coordinate of any bounds, in metres, so that the tree can measure their volume.
const FARTHEST: f64 = 1e50;

/// An index of bodies by their bounds.
#[derive(Default)]
pub struct BroadPhase {
    tree: Bvh,
    /// The planes, which have no bounds and are near everything.
    planes: Vec<BodyId>,
}

impl BroadPhase {
    /// Adds the body, or moves it to its `bounds`.
    pub fn update(&mut self, id: BodyId, body: &SimulatedBody) {
        if *body.shape == Shape::Plane {
            if !self.planes.contains(&id) {
                self.planes.push(id);
            }
            return;
        }
        // Loose bounds last for some steps, so the tree changes less often.
        let room = body.geometry.thickness / 2.0 + body.state.velocity.length() / 100.0;
        let known = self.tree.leaf_node(id.0).map(|leaf| leaf.aabb());
        if known.is_some_and(|known| known.contains(&body.bounds)) {
            return;
        }
        let far = glam::DVec3::splat(FARTHEST);
        let [mins, maxs] = [body.bounds.mins - room, body.bounds.maxs + room]
            .map(|corner| corner.max(-far).min(far));
        self.tree.remove(id.0);
        self.tree.insert(Aabb::new(mins, maxs), id.0);
    }

    pub fn remove(&mut self, id: BodyId) {
        self.tree.remove(id.0);
        self.planes.retain(|&plane| plane != id);
    }

    /// The bodies that may overlap these bounds.
    pub fn near(&self, bounds: Aabb) -> impl Iterator<Item = BodyId> {
        let leaves = self.tree.leaves(move |node| overlap(&node.aabb(), &bounds));
        self.planes.iter().copied().chain(leaves.map(BodyId))
    }

    /// Visits the same bodies in any order, which is quicker.
    pub fn visit_near(&self, bounds: Aabb, mut visit: impl FnMut(BodyId)) {
        self.planes.iter().copied().for_each(&mut visit);
        self.tree.traverse(|node| {
            if !overlap(&node.aabb(), &bounds) {
                return TraversalAction::Prune;
            }
            if let Some(leaf) = node.leaf_data() {
                visit(BodyId(leaf));
            }
            TraversalAction::Continue
        });
    }
}

/// Whether two boxes overlap or touch.
#[inline]
pub fn overlap(one: &Aabb, other: &Aabb) -> bool {
    // Which test fails is a matter of chance, so none is skipped.
    (one.mins.cmple(other.maxs) & other.mins.cmple(one.maxs)).all()
}
