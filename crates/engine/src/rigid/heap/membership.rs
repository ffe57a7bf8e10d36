//! How bodies join and leave the heaps, and get their states from them.

use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use rayon::ThreadPool;

use super::Heaps;
use super::id_of;
use crate::rigid::Rigid;
use crate::rigid::body::{BodyId, Status};

impl Heaps {
    /// The free bodies that are awake, grouped by whether their bounds overlap.
    pub fn groups_awake(&self) -> Vec<Vec<BodyId>> {
        let mut is_seen = vec![false; self.members.0.len()];
        let mut groups = Vec::new();
        for (_, seed) in self
            .world
            .active_bodies()
            .filter(|(_, moved)| moved.is_dynamic())
        {
            let seed = id_of(seed);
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
                    let parent = self
                        .world
                        .colliders
                        .get(other)
                        .and_then(|collider| collider.parent());
                    if let Some(other) = parent
                        .map(|parent| &self.world.bodies[parent])
                        .filter(|it| it.is_dynamic())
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

impl Rigid<'_> {
    pub(in crate::rigid) fn join_heaps(&mut self, members: &[BodyId]) {
        let heaps = self
            .heaps
            .get_or_insert_with(|| Box::new(Heaps::new(self.model, &self.bodies)));
        for &id in members {
            self.bodies[id].status = Status::InHeap;
            self.broad_phase.remove(id);
            heaps.fit_to(&self.bodies[id], &self.bodies, self.laws);
            heaps.insert(&self.bodies[id]);
            heaps.set_calm(&self.bodies[id], self.laws);
        }
    }

    /// It does nothing to those that are in none.
    pub(in crate::rigid) fn leave_heaps(&mut self, members: &[BodyId]) {
        for &id in members {
            if let Some(heaps) = self
                .heaps
                .as_mut()
                .filter(|_| self.bodies[id].status == Status::InHeap)
            {
                heaps.remove(id);
                self.bodies[id].status = Status::Asleep;
                self.renew_bounds(id);
                self.wake(id);
            }
        }
    }

    /// Gives the free bodies that have moved.
    pub(in crate::rigid) fn step_heaps(
        &mut self,
        span: f64,
        crew: Option<Arc<ThreadPool>>,
    ) -> Result<Vec<BodyId>, Box<Diagnostic>> {
        let is_due = |heaps: &&mut Box<Heaps>| heaps.is_changed || heaps.awake_count() > 0;
        let Some(heaps) = self.heaps.as_mut().filter(is_due) else {
            return Ok(Vec::new());
        };
        heaps.world.integration_parameters.dt = span;
        heaps.world.set_thread_pool(crew);
        let awake_before: Vec<BodyId> = heaps.awake().map(id_of).collect();
        if let Err(id) = heaps.step(&self.bodies, &self.pushed, self.laws) {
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
