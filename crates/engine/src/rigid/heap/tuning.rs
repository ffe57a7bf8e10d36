//! Fits rapier's tolerances to the model's step, and to the smallest body of its heaps.

use std::f64::consts::TAU;

use diorama_ir::{Physics, Run};
use rapier3d_f64::prelude::{PhysicsWorld, SpringCoefficients};

use super::Heaps;
use crate::rigid::MAX_DEPENETRATION_SPEED;
use crate::rigid::body::{Bodies, BodyStatus, SimulatedBody};

/// The radius of the smallest body in rapier's unit of length. Its margin round the bounds is then
/// a tenth of that.
const USUAL_RADIUS: f64 = 0.4;
/// The size in metres whose tolerances all larger bodies have.
const LARGEST: f64 = 0.1;
/// The natural frequency of a contact, as a share of the rate at which it is solved. Stiffer ones
/// jitter.
const FIRMNESS: f64 = 0.25;
/// The damping ratio of the firmest contact.
const CONTACT_DAMPING: f64 = 10.0;

/// The length scale that rapier's tolerances are set for.
pub struct Tuning {
    /// The radius of the smallest body that has been in a heap, or a little more.
    size: f64,
}

impl Tuning {
    pub fn new(physics: &Physics, run: &Run, world: &mut PhysicsWorld) -> Tuning {
        let rate = run.step_rate();
        // A spring that gives as the firmest one and the model's `softness` do together.
        let firmest = FIRMNESS * rate * f64::from(physics.iterations);
        let give = 1.0 / (TAU * firmest * TAU * firmest) + physics.give;
        let softened = 1.0 / give.sqrt() / TAU;
        let damping = f64::max(CONTACT_DAMPING * softened / firmest, 1.0);
        let contacts =
            SpringCoefficients::new(if physics.stabilization { softened } else { 0.0 }, damping);
        let settings = &mut world.integration_parameters;
        settings.dt = 1.0 / rate;
        settings.num_solver_iterations = physics.iterations as usize;
        // This pass takes back the speed with which overlaps are undone, and with it all that is
        // springy.
        settings.num_internal_stabilization_iterations = usize::from(physics.give == 0.0);
        settings.contact_softness = contacts;
        settings.static_contact_softness = contacts;
        settings.normalized_max_linear_velocity = f64::MAX;
        settings.max_ccd_substeps = 0;
        world.gravity = physics.gravity;
        let tuning = Tuning { size: LARGEST };
        tuning.scale(world);
        tuning
    }

    /// How far apart two bodies at rest may be, and have a contact.
    pub fn near(&self) -> f64 {
        self.size / 4.0
    }

    /// Sets the tolerances that depend on `size`.
    fn scale(&self, world: &mut PhysicsWorld) {
        let settings = &mut world.integration_parameters;
        let unit = self.size / USUAL_RADIUS;
        settings.length_unit = unit;
        settings.normalized_prediction_distance = self.near() / unit;
        settings.normalized_max_corrective_velocity = MAX_DEPENETRATION_SPEED / unit;
        // A pair that has shifted less than this keeps its points.
        settings.normalized_contact_recycle_distance = USUAL_RADIUS / 20.0;
    }
}

impl Heaps {
    /// Shrinks the tolerances if a free body that is about to be inserted is the smallest yet.
    pub(super) fn fit_to(&mut self, body: &SimulatedBody, bodies: &Bodies, physics: &Physics) {
        if body.geometry.radius < 0.8 * self.tuning.size {
            self.tuning.size = body.geometry.radius;
            self.tuning.scale(&mut self.world);
            for other in bodies.iter() {
                if other.status == BodyStatus::InHeap && other.id != body.id {
                    self.set_sleep_speed(other, physics);
                }
            }
        }
    }

    /// Tells rapier the speed below which a body may sleep.
    pub(super) fn set_sleep_speed(&mut self, body: &SimulatedBody, physics: &Physics) {
        // Rapier lets a body sleep below twice its threshold.
        let threshold =
            body.sleep_speed(physics) / 2.0 / self.world.integration_parameters.length_unit;
        self.world.bodies[self.members[body.id].handle]
            .activation_mut()
            .normalized_linear_threshold = threshold;
    }
}
