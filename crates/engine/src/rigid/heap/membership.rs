//! How bodies join and leave the heaps, and get their states from them.

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use rayon::ThreadPool;

use super::Heaps;
use super::id_of;
use crate::rigid::RigidWorld;
use crate::rigid::body::{BodyId, BodyStatus};

impl Heaps {
    /// The free bodies that are awake, grouped by whether their bounds overlap.
    pub fn groups_awake(&self) -> Vec<Vec<BodyId>> {
        let mut is_seen = vec![false; self.members.0.len()];
        let mut groups = Vec::new();
        for seed in self.awake().map(id_of) {
            if std::mem::replace(&mut is_seen[seed.index()], true) {
                continue;
            }
            let mut group = vec![seed];
            let mut searched = 0;
            while let Some(&id) = group.get(searched) {
                searched += 1;
                let own = self.members[id].collider;
                for pair in self.world.contact_pairs_with(own) {
                    let other = if pair.collider1 == own {
                        pair.collider2
                    } else {
                        pair.collider1
                    };
                    let collider = self.world.colliders.get(other);
                    let Some(parent) = collider.and_then(|collider| collider.parent()) else {
                        continue;
                    };
                    let other = &self.world.bodies[parent];
                    if other.is_dynamic()
                        && !std::mem::replace(&mut is_seen[id_of(other).index()], true)
                    {
                        group.push(id_of(other));
                    }
                }
            }
            groups.push(group);
        }
        groups
    }
}

impl RigidWorld<'_> {
    /// Hands bodies over to rapier.
    pub(in crate::rigid) fn join_heaps(&mut self, members: &[BodyId]) {
        let heaps = self
            .heaps
            .get_or_insert_with(|| Box::new(Heaps::new(self.model, &self.bodies)));
        for &id in members {
            self.bodies[id].status = BodyStatus::InHeap;
            self.broad_phase.remove(id);
            heaps.fit_to(&self.bodies[id], &self.bodies, self.physics);
            heaps.insert(&self.bodies[id]);
            heaps.set_sleep_speed(&self.bodies[id], self.physics);
        }
    }

    /// Takes bodies back from rapier, to be solved in islands. It does nothing to those that are in
    /// no heap.
    pub(in crate::rigid) fn leave_heaps(&mut self, members: &[BodyId]) {
        for &id in members {
            if let Some(heaps) = &mut self.heaps
                && self.bodies[id].status == BodyStatus::InHeap
            {
                heaps.remove(id);
                self.bodies[id].status = BodyStatus::Asleep;
                self.update_bounds(id);
                self.wake(id);
            }
        }
    }

    /// Steps the heaps, and returns the free bodies that have moved.
    pub(in crate::rigid) fn step_heaps(
        &mut self,
        dt: f64,
        thread_pool: Option<Arc<ThreadPool>>,
    ) -> Result<Vec<BodyId>, Box<Diagnostic>> {
        let is_due = |heaps: &&mut Box<Heaps>| heaps.is_changed || heaps.awake_count() > 0;
        let Some(heaps) = self.heaps.as_mut().filter(is_due) else {
            return Ok(Vec::new());
        };
        heaps.world.integration_parameters.dt = dt;
        heaps.world.set_thread_pool(thread_pool);
        let awake_before: Vec<BodyId> = heaps.awake().map(id_of).collect();
        if let Err(id) = heaps.step(&self.bodies, &self.pushed, self.physics) {
            return Err(self.not_finite(id));
        }
        let mut moved = Vec::with_capacity(awake_before.len());
        for body in heaps.awake() {
            self.bodies[id_of(body)].state = body.into();
            moved.push(id_of(body));
        }
        for id in awake_before.into_iter().filter(|&id| !heaps.is_awake(id)) {
            self.bodies[id].state = (&heaps.world.bodies[heaps.members[id].handle]).into();
        }
        Ok(moved)
    }
}
