//! Deep overlaps are undone by moving the bodies and not by speeding them up, so that they gain no energy from it. This
//! is known as a split impulse.

use glam::DVec3;

use super::Island;
use super::contacts::Pair;
use super::joints::Stage;
use crate::rigid::PARTING;
use crate::rigid::body::Moving;

/// The share of an overlap that is undone in each step.
const EASING: f64 = 0.2;

impl Island<'_, '_> {
    pub(super) fn ease_overlaps(&mut self) {
        let laws = self.setting.laws;
        let is_deep = |pair: &Pair| {
            pair.contact
                .points
                .iter()
                .any(|point| pair.surfaces.is_deep(point))
        };
        if !laws.stabilization || laws.give > 0.0 || !self.pairs.iter().any(is_deep) {
            return;
        }
        let span = self.setting.span;
        let before: Vec<Moving> = self.movers.iter().map(|mover| mover.state).collect();
        for mover in &mut self.movers {
            mover.state.velocity = DVec3::ZERO;
            mover.state.spin = DVec3::ZERO;
        }
        let mut system = self.system(span);
        self.add_joints(Stage::Easing, &mut system);
        for Pair { contact, surfaces } in &self.pairs {
            for point in &contact.points {
                let mut row = surfaces.normal_row(point, &self.movers);
                row.target = if point.gap < 0.0 {
                    (-EASING * point.gap / span).min(PARTING)
                } else {
                    -point.gap / span
                };
                system.rows.push(row);
            }
        }
        system.warm_start(&mut self.movers);
        system.solve(&mut self.movers);
        for (mover, before) in self.movers.iter_mut().zip(before) {
            let moved = mover.drifted(span);
            mover.drift_to(Moving {
                center: moved.center,
                turn: moved.turn,
                ..before
            });
        }
        self.find_contacts();
    }
}
