//! Restitution in heaps. Rapier stops each impact dead, and this sends the bodies apart again after
//! the step.
//!
//! Rapier's own restitution makes one pass, so a box that lands flat tumbles. It also leaves out
//! friction, and the last part of the fall. Here all the points of an impact are solved together by
//! projected Gauss–Seidel, with whatever bears their bodies.

use diorama_ir::Physics;
use glam::{DMat3, DVec3};
use indexmap::IndexMap;
use rapier3d_f64::prelude::{ContactManifold, SolverContact};

use super::Heaps;
use super::id_of;
use crate::rigid::body::{Bodies, BodyId, BodyState};

/// The most passes over the rows.
const PASSES: usize = 40;

/// One direction in which two bodies are to change their velocity against each other.
struct ReboundRow {
    /// The indices of its two bodies in [`Impacts::changes`].
    ends: [usize; 2],
    direction: DVec3,
    /// For each end, the torque of a unit impulse.
    levers: [DVec3; 2],
    /// The change of the relative speed that is asked for.
    wanted: f64,
    bound: ReboundLimit,
    impulse: f64,
}

/// What limits the impulse of a row.
#[derive(Clone, Copy)]
enum ReboundLimit {
    /// It is not negative.
    Normal,
    /// It is within this coefficient of the impulse of the normal row at this index.
    Friction(f64, usize),
}

/// The change that the impacts make to one body's velocity and spin.
struct VelocityChange {
    inverse_mass: f64,
    inverse_inertia: DMat3,
    velocity: DVec3,
    spin: DVec3,
}

/// The impacts of one step, as a system to solve.
#[derive(Default)]
struct Impacts {
    changes: IndexMap<BodyId, VelocityChange>,
    rows: Vec<ReboundRow>,
}

/// A point of a contact, over the step that has just been made.
struct ContactHistory {
    /// The vector from each body's centre of mass to the point.
    arms: [DVec3; 2],
    /// The gap at the start of the step, and at its end.
    gaps: [f64; 2],
    /// The velocity of the second body against the first, at the start and at the end.
    velocities: [DVec3; 2],
    is_pressed: bool,
}

/// The heaps after a step, beside their bodies as they were before it.
struct SteppedHeaps<'h> {
    heaps: &'h Heaps,
    bodies: &'h Bodies,
    physics: &'h Physics,
}

impl Heaps {
    /// Makes the bodies that have struck in the last step rebound.
    pub(super) fn bounce(&mut self, bodies: &Bodies, physics: &Physics) {
        let stepped = SteppedHeaps {
            heaps: self,
            bodies,
            physics,
        };
        let mut impacts = Impacts::default();
        let dt = self.world.integration_parameters.dt;
        for pair in self.world.contact_pairs() {
            for manifold in pair.solver_manifolds() {
                stepped.add_rebounds(&mut impacts, manifold, dt);
            }
        }
        if impacts.rows.is_empty() {
            return;
        }
        stepped.add_supports(&mut impacts);
        impacts.solve();
        let changes = impacts.changes.into_iter();
        for (id, change) in changes.filter(|(_, change)| change.inverse_mass > 0.0) {
            let rapier_body = &mut self.world.bodies[self.members[id].handle];
            rapier_body.set_linvel(rapier_body.linvel() + change.velocity, true);
            rapier_body.set_angvel(rapier_body.angvel() + change.spin, true);
            self.update_bounds(id);
        }
    }
}

impl SteppedHeaps<'_> {
    /// The bodies of a contact that has borne a load in this step.
    fn pressed(&self, manifold: &ContactManifold) -> Option<[BodyId; 2]> {
        let handles = [manifold.data.rigid_body1?, manifold.data.rigid_body2?];
        let is_stepped = handles.iter().any(|&end| {
            self.heaps.world.bodies[end].is_dynamic() && !self.heaps.world.bodies[end].is_sleeping()
        });
        let is_pressed = |point| manifold.points[point_index(point)].data.impulse > 0.0;
        (is_stepped && manifold.data.solver_contacts.iter().any(is_pressed))
            .then(|| handles.map(|end| id_of(&self.heaps.world.bodies[end])))
    }

    /// How a point of a contact has moved in the step.
    fn history(
        &self,
        manifold: &ContactManifold,
        ends: [BodyId; 2],
        point: &SolverContact,
    ) -> ContactHistory {
        let data = &manifold.points[point_index(point)].data;
        let rapier_body = ends.map(|end| &self.heaps.world.bodies[self.heaps.members[end].handle]);
        let now = rapier_body.map(BodyState::from);
        let before = ends.map(|end| self.bodies[end].state);
        let at = if rapier_body[0].is_dynamic() {
            before[0].center + data.solver_dp1
        } else {
            before[1].center + data.solver_dp2
        };
        let arms = before.map(|end| at - end.center);
        let velocity = |end: usize, state: &BodyState| state.velocity + state.spin.cross(arms[end]);
        // A driven body has one velocity all through a step.
        let earlier = |end: usize| {
            let states = if rapier_body[end].is_dynamic() {
                &before
            } else {
                &now
            };
            velocity(end, &states[end])
        };
        let shift = |end: usize| {
            let turned = (now[end].turn * before[end].turn.inverse()).to_scaled_axis();
            now[end].center - before[end].center + turned.cross(arms[end])
        };
        ContactHistory {
            arms,
            gaps: [
                point.dist,
                point.dist + (shift(1) - shift(0)).dot(manifold.data.normal),
            ],
            velocities: [
                earlier(1) - earlier(0),
                velocity(1, &now[1]) - velocity(0, &now[0]),
            ],
            is_pressed: data.impulse > 0.0,
        }
    }

    /// Adds a normal row and two of friction for each point of a manifold that has struck.
    fn add_rebounds(&self, impacts: &mut Impacts, manifold: &ContactManifold, dt: f64) {
        let Some(ends) = self.pressed(manifold) else {
            return;
        };
        let bounce = self.bodies[ends[0]].bounce.max(self.bodies[ends[1]].bounce);
        let normal = manifold.data.normal;
        if bounce == 0.0 {
            return;
        }
        let gravity = self.physics.gravity;
        let falls = ends.map(|end| {
            let rapier_body = &self.heaps.world.bodies[self.heaps.members[end].handle];
            if rapier_body.is_dynamic() { 1.0 } else { 0.0 }
        });
        let pull = (falls[0] - falls[1]) * gravity.dot(normal);
        // Rapier's velocities are half a part of a step behind its positions.
        let lag = pull * dt / f64::from(self.physics.iterations) / 2.0;
        // What gravity gives in a step or two is how a body rests, and no impact.
        let least = (2.0 * gravity.dot(normal).abs()).max(gravity.length() / 4.0) * dt + 1e-9;
        for point in &manifold.data.solver_contacts {
            let ContactHistory {
                arms,
                gaps,
                velocities,
                is_pressed,
            } = self.history(manifold, ends, point);
            let approach = -velocities[0].dot(normal);
            if approach < least || !(is_pressed || gaps[1] < 0.1 * approach * dt) {
                continue;
            }
            // The speed at which it would have met the surface, and from that the speed at the
            // place where it is.
            let squared = (approach + lag) * (approach + lag) + 2.0 * pull * gaps[0];
            let parting_squared = bounce * bounce * squared - 2.0 * pull * gaps[1];
            let parting = parting_squared.max(0.0).sqrt() + lag;
            let wanted = parting - velocities[1].dot(normal);
            let row = impacts.rows.len();
            self.add_row(impacts, ends, normal, arms, wanted, ReboundLimit::Normal);
            let slip = (velocities[1] - point.tangent_velocity).reject_from(normal);
            let friction_limit = ReboundLimit::Friction(manifold.data.friction, row);
            let along = slip
                .try_normalize()
                .unwrap_or_else(|| normal.any_orthonormal_vector());
            self.add_row(impacts, ends, along, arms, -slip.length(), friction_limit);
            self.add_row(
                impacts,
                ends,
                normal.cross(along),
                arms,
                0.0,
                friction_limit,
            );
        }
    }

    /// Adds rows for the other contacts of the struck bodies, which must not be driven in.
    fn add_supports(&self, impacts: &mut Impacts) {
        let struck: Vec<_> = impacts
            .changes
            .iter()
            .filter(|(_, change)| change.inverse_mass > 0.0)
            .map(|(id, _)| *id)
            .collect();
        for id in struck {
            let pairs = self
                .heaps
                .world
                .contact_pairs_with(self.heaps.members[id].collider);
            for manifold in pairs.flat_map(|pair| pair.solver_manifolds()) {
                let Some(ends) = self.pressed(manifold) else {
                    continue;
                };
                for point in &manifold.data.solver_contacts {
                    let ContactHistory {
                        arms,
                        velocities,
                        is_pressed,
                        ..
                    } = self.history(manifold, ends, point);
                    let normal = manifold.data.normal;
                    if is_pressed {
                        let wanted = -velocities[1].dot(normal).max(0.0);
                        self.add_row(impacts, ends, normal, arms, wanted, ReboundLimit::Normal);
                    }
                }
            }
        }
    }

    fn add_row(
        &self,
        to: &mut Impacts,
        ends: [BodyId; 2],
        direction: DVec3,
        arms: [DVec3; 2],
        wanted: f64,
        bound: ReboundLimit,
    ) {
        let ends = ends.map(|end| self.index_of(to, end));
        let levers = arms.map(|arm| arm.cross(direction));
        to.rows.push(ReboundRow {
            ends,
            direction,
            levers,
            wanted,
            bound,
            impulse: 0.0,
        });
    }

    /// The index of a body among the changes, to which it is added if it is new.
    fn index_of(&self, impacts: &mut Impacts, id: BodyId) -> usize {
        let entry = impacts.changes.entry(id);
        let index = entry.index();
        entry.or_insert_with(|| {
            let (inverse_mass, inverse_inertia) = self.bodies[id].mobility();
            VelocityChange {
                inverse_mass,
                inverse_inertia,
                velocity: DVec3::ZERO,
                spin: DVec3::ZERO,
            }
        });
        index
    }
}

/// The index of a solver contact among the points of its manifold.
fn point_index(point: &SolverContact) -> usize {
    point.contact_indices()[0] as usize
}

impl Impacts {
    /// Finds the impulses, by projected Gauss–Seidel.
    fn solve(&mut self) {
        let most = self
            .rows
            .iter()
            .map(|row| row.wanted.abs())
            .fold(0.0, f64::max);
        for _ in 0..PASSES {
            let mut worst = 0.0_f64;
            for row in 0..self.rows.len() {
                worst = worst.max(self.relax(row));
            }
            if worst <= 1e-6 * most {
                break;
            }
        }
    }

    /// Meets one row by itself, and returns how much that has changed the speed along it.
    fn relax(&mut self, index: usize) -> f64 {
        let row = &self.rows[index];
        let mut speed = 0.0;
        let mut mobility = 0.0;
        for (end, sign) in [(0, -1.0), (1, 1.0)] {
            let change = &self.changes[row.ends[end]];
            let lever = row.levers[end];
            speed += sign * (change.velocity.dot(row.direction) + change.spin.dot(lever));
            mobility += change.inverse_mass * row.direction.length_squared()
                + lever.dot(change.inverse_inertia * lever);
        }
        if mobility <= 0.0 {
            return 0.0;
        }
        let unbounded = row.impulse + (row.wanted - speed) / mobility;
        let impulse = match row.bound {
            ReboundLimit::Normal => unbounded.max(0.0),
            ReboundLimit::Friction(friction, on) => {
                let most = friction * self.rows[on].impulse;
                unbounded.min(most).max(-most)
            }
        };
        let gain = impulse - row.impulse;
        for (end, sign) in [(0, -1.0), (1, 1.0)] {
            let change = &mut self.changes[row.ends[end]];
            change.velocity += row.direction * (sign * gain * change.inverse_mass);
            change.spin += change.inverse_inertia * row.levers[end] * (sign * gain);
        }
        self.rows[index].impulse = impulse;
        gain.abs() * mobility
    }
}
