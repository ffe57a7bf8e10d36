//! Fits rapier's tolerances to the model: to its step, its gravity, its smallest body and its slowest conveyor.

use std::f64::consts::TAU;

use rapier3d_f64::prelude::{PhysicsWorld, SpringCoefficients};

use super::Rigid;
use super::body::BodyId;
use crate::ir::{EARTH_GRAVITY, Physics, Run};

/// The radius of the smallest body in rapier's unit of length. Its margin round the bounds is then a tenth of that.
const USUAL_RADIUS: f64 = 0.4;
/// Larger bodies have the tolerances of this many metres.
const LARGEST: f64 = 0.1;
/// The natural frequency of a contact, for each time a second that it is solved. Stiffer ones jitter.
const FIRMNESS: f64 = 0.25;
const CAREFUL_PASSES: usize = 5;
const CONTACT_DAMPING: f64 = 10.0;
/// The speed at which overlaps are undone at most, in m/s.
const PARTING: f64 = 3.0;
/// Under Earth's gravity, a body that stays slower than this many m/s for half a second may sleep.
const CALM: f64 = 2e-3;

pub struct Tuning {
    /// The radius of the smallest body that moves, or a little more.
    size: f64,
    /// The speed below which a body of any size may sleep.
    calm: f64,
    /// What that is while no conveyor is slow.
    usual_calm: f64,
    pub joints: SpringCoefficients<f64>,
}

impl Tuning {
    pub fn new(laws: &Physics, run: &Run, world: &mut PhysicsWorld) -> Tuning {
        let rate = run.step_rate();
        // A spring that gives as the firmest one and the model's `softness` do together.
        let spring = |frequency: f64, damping: f64| {
            let give = 1.0 / (TAU * frequency * TAU * frequency) + laws.give;
            let softened = 1.0 / give.sqrt() / TAU;
            let damping = f64::max(damping * softened / frequency, 1.0);
            SpringCoefficients::new(if laws.stabilization { softened } else { 0.0 }, damping)
        };
        let contacts = spring(FIRMNESS * rate * f64::from(laws.iterations), CONTACT_DAMPING);
        let settings = &mut world.integration_parameters;
        settings.dt = 1.0 / rate;
        settings.num_solver_iterations = laws.iterations as usize;
        (settings.contact_softness, settings.static_contact_softness) = (contacts, contacts);
        settings.normalized_max_linear_velocity = f64::MAX;
        settings.warmstart_joints = true;
        settings.max_ccd_substeps = 0;
        world.gravity = laws.gravity;
        // In weak gravity, all that falls is slow.
        let calm = (CALM * laws.gravity.length() / EARTH_GRAVITY).clamp(1e-7, CALM);
        let joints = SpringCoefficients::<f64>::joint_defaults();
        let joints = spring(joints.natural_frequency, joints.damping_ratio);
        let tuning = Tuning { size: LARGEST, calm, usual_calm: calm, joints };
        tuning.scale(world);
        tuning
    }

    /// How far apart two bodies at rest may be, and have a contact.
    pub fn near(&self) -> f64 {
        self.size / 4.0
    }

    fn scale(&self, world: &mut PhysicsWorld) {
        let (settings, unit) = (&mut world.integration_parameters, self.size / USUAL_RADIUS);
        settings.length_unit = unit;
        settings.normalized_prediction_distance = self.near() / unit;
        settings.normalized_max_corrective_velocity = PARTING / unit;
        // A pair that has shifted less than this keeps its points.
        settings.normalized_contact_recycle_distance = USUAL_RADIUS / 20.0;
    }
}

impl Rigid<'_> {
    /// In one pass, the corner that is solved first takes too much of an impact, and a box that lands flat skids.
    pub(super) fn set_passes(&mut self, is_careful: bool) {
        let (settings, passes) = (&mut self.world.integration_parameters, if is_careful { CAREFUL_PASSES } else { 1 });
        settings.num_internal_pgs_iterations = passes;
        // These take back the speed with which overlaps are undone, and with it all that is springy.
        settings.num_internal_stabilization_iterations = if self.laws.give == 0.0 { passes } else { 0 };
    }

    /// For a body that moves freely, or will.
    pub(super) fn admit(&mut self, id: BodyId) {
        let radius = self.bodies[id].radius;
        if radius < 0.8 * self.tuning.size {
            self.tuning.size = radius;
            self.tuning.scale(&mut self.world);
            self.calm_all();
        }
        self.calm(id);
    }

    /// Keeps what rides on a conveyor of this speed from falling asleep.
    pub(super) fn heed_conveyor(&mut self, slowest: f64) {
        let calm = self.tuning.usual_calm.min(slowest / 8.0);
        if !(0.5..=2.0).contains(&(calm / self.tuning.calm)) {
            self.tuning.calm = calm;
            self.calm_all();
        }
    }

    fn calm_all(&mut self) {
        let all: Vec<BodyId> = self.bodies.iter().map(|body| body.handle.into()).collect();
        all.into_iter().for_each(|id| self.calm(id));
    }

    fn calm(&mut self, id: BodyId) {
        let body = &self.bodies[id];
        let speed = self.tuning.calm.min(body.least_speed / 4.0).min(body.radius / 10.0);
        // Rapier lets a body sleep below twice its threshold.
        let threshold = speed / 2.0 / self.world.integration_parameters.length_unit;
        self.world.bodies[body.handle].activation_mut().normalized_linear_threshold = threshold;
    }
}
