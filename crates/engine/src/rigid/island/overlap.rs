//! Undoes deep overlaps by split impulses: the bodies are moved and not sped up, so they gain no
//! energy from it.

use glam::DVec3;

use super::Island;
use super::contacts::IslandContact;
use super::joints::Phase;
use crate::rigid::MAX_DEPENETRATION_SPEED;
use crate::rigid::body::BodyState;

/// The share of an overlap that is undone in each step.
const EASING: f64 = 0.2;

impl Island<'_, '_> {
    /// Moves the bodies a share of the way out of their overlaps, if any is deep.
    pub(super) fn depenetrate(&mut self) {
        let physics = self.context.physics;
        let is_deep = |entry: &IslandContact| {
            entry
                .contact
                .points
                .iter()
                .any(|point| entry.surfaces.is_deep(point))
        };
        if !physics.stabilization || physics.give > 0.0 || !self.contacts.iter().any(is_deep) {
            return;
        }
        let dt = self.context.dt;
        let before: Vec<BodyState> = self.solver_bodies.iter().map(|body| body.state).collect();
        for body in &mut self.solver_bodies {
            body.state.velocity = DVec3::ZERO;
            body.state.spin = DVec3::ZERO;
        }
        let mut system = self.system(dt);
        self.add_joints(Phase::Depenetration, &mut system);
        for IslandContact { contact, surfaces } in &self.contacts {
            for point in &contact.points {
                let mut row = surfaces.normal_row(point, &self.solver_bodies);
                row.target = if point.gap < 0.0 {
                    (-EASING * point.gap / dt).min(MAX_DEPENETRATION_SPEED)
                } else {
                    -point.gap / dt
                };
                system.rows.push(row);
            }
        }
        system.warm_start(&mut self.solver_bodies);
        system.solve(&mut self.solver_bodies);
        for (body, before) in self.solver_bodies.iter_mut().zip(before) {
            let moved = body.drifted(dt);
            body.drift_to(BodyState {
                center: moved.center,
                turn: moved.turn,
                ..before
            });
        }
        self.find_contacts();
    }
}
