//! Rebounds. Rapier stops each impact dead, and this sends the bodies apart again after the step.
//!
//! Rapier's own restitution makes one pass, so a box that lands flat tumbles. It also leaves out friction, and the last
//! part of the fall. Here all the points of an impact are solved together, with whatever bears their bodies.

use diorama_ir::Physics;
use glam::{DMat3, DVec3};
use indexmap::IndexMap;
use rapier3d_f64::prelude::{ContactManifold, SolverContact};

use super::Heaps;
use super::id_of;
use crate::rigid::body::{Bodies, BodyId, Moving};

const PASSES: usize = 40;

/// One direction in which two bodies are to change their velocity against each other.
struct Row {
    /// Places among the movers.
    ends: [usize; 2],
    direction: DVec3,
    /// For each end, the torque of a unit impulse.
    levers: [DVec3; 2],
    wanted: f64,
    bound: Bound,
    impulse: f64,
}

#[derive(Clone, Copy)]
enum Bound {
    Pushes,
    /// Within this coefficient of the impulse of that row.
    Rubs(f64, usize),
}

struct Mover {
    inverse_mass: f64,
    inverse_inertia: DMat3,
    velocity: DVec3,
    spin: DVec3,
}

#[derive(Default)]
struct Impacts {
    /// Each with the change of its velocity.
    movers: IndexMap<BodyId, Mover>,
    rows: Vec<Row>,
}

/// A point of a contact, over the step that has just been made.
struct Meeting {
    arms: [DVec3; 2],
    /// At the start of the step and at its end.
    gaps: [f64; 2],
    /// Of the second body against the first, at the start and at the end.
    velocities: [DVec3; 2],
    is_pressed: bool,
}

/// The heaps after a step, beside their bodies as they were before it.
struct Stepped<'h> {
    heaps: &'h Heaps,
    bodies: &'h Bodies,
    laws: &'h Physics,
}

impl Heaps {
    pub(super) fn bounce(&mut self, bodies: &Bodies, laws: &Physics) {
        let stepped = Stepped {
            heaps: self,
            bodies,
            laws,
        };
        let mut impacts = Impacts::default();
        for manifold in self
            .world
            .contact_pairs()
            .flat_map(|pair| pair.solver_manifolds())
        {
            stepped.add_rebounds(&mut impacts, manifold, self.world.integration_parameters.dt);
        }
        if impacts.rows.is_empty() {
            return;
        }
        stepped.add_supports(&mut impacts);
        impacts.solve();
        for (id, change) in impacts
            .movers
            .into_iter()
            .filter(|(_, mover)| mover.inverse_mass > 0.0)
        {
            let moved = &mut self.world.bodies[self.members[id].handle];
            moved.set_linvel(moved.linvel() + change.velocity, true);
            moved.set_angvel(moved.angvel() + change.spin, true);
            self.renew_bounds(id);
        }
    }
}

impl Stepped<'_> {
    /// The bodies of a contact that has borne a load in this step.
    fn pressed(&self, manifold: &ContactManifold) -> Option<[BodyId; 2]> {
        let handles = [manifold.data.rigid_body1?, manifold.data.rigid_body2?];
        let is_stepped = handles.iter().any(|&end| {
            self.heaps.world.bodies[end].is_dynamic() && !self.heaps.world.bodies[end].is_sleeping()
        });
        let is_pressed = |point| manifold.points[place_of(point)].data.impulse > 0.0;
        (is_stepped && manifold.data.solver_contacts.iter().any(is_pressed))
            .then(|| handles.map(|end| id_of(&self.heaps.world.bodies[end])))
    }

    fn meeting(
        &self,
        manifold: &ContactManifold,
        ends: [BodyId; 2],
        point: &SolverContact,
    ) -> Meeting {
        let data = &manifold.points[place_of(point)].data;
        let moved = ends.map(|end| &self.heaps.world.bodies[self.heaps.members[end].handle]);
        let now = moved.map(Moving::from);
        let before = ends.map(|end| self.bodies[end].state);
        let at = if moved[0].is_dynamic() {
            before[0].center + data.solver_dp1
        } else {
            before[1].center + data.solver_dp2
        };
        let arms = before.map(|end| at - end.center);
        let velocity = |end: usize, state: &Moving| state.velocity + state.spin.cross(arms[end]);
        // A driven body has one velocity all through a step.
        let earlier = |end: usize| {
            velocity(
                end,
                if moved[end].is_dynamic() {
                    &before[end]
                } else {
                    &now[end]
                },
            )
        };
        let shift = |end: usize| {
            let turned = (now[end].turn * before[end].turn.inverse()).to_scaled_axis();
            now[end].center - before[end].center + turned.cross(arms[end])
        };
        Meeting {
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

    fn add_rebounds(&self, impacts: &mut Impacts, manifold: &ContactManifold, span: f64) {
        let Some(ends) = self.pressed(manifold) else {
            return;
        };
        let bounce = self.bodies[ends[0]].bounce.max(self.bodies[ends[1]].bounce);
        let normal = manifold.data.normal;
        if bounce == 0.0 {
            return;
        }
        let gravity = self.laws.gravity;
        let falls = ends.map(|end| {
            f64::from(u8::from(
                self.heaps.world.bodies[self.heaps.members[end].handle].is_dynamic(),
            ))
        });
        let pull = (falls[0] - falls[1]) * gravity.dot(normal);
        // Rapier's velocities are half a part of a step behind its positions.
        let lag = pull * span / f64::from(self.laws.iterations) / 2.0;
        // What gravity gives in a step or two is how a body rests, and no impact.
        let least = (2.0 * gravity.dot(normal).abs()).max(gravity.length() / 4.0) * span + 1e-9;
        for point in &manifold.data.solver_contacts {
            let Meeting {
                arms,
                gaps,
                velocities,
                is_pressed,
            } = self.meeting(manifold, ends, point);
            let approach = -velocities[0].dot(normal);
            if approach < least || !(is_pressed || gaps[1] < 0.1 * approach * span) {
                continue;
            }
            // The speed at which it would have met the surface, and from that the speed at the place where it is.
            let squared = (approach + lag) * (approach + lag) + 2.0 * pull * gaps[0];
            let parting = (bounce * bounce * squared - 2.0 * pull * gaps[1])
                .max(0.0)
                .sqrt()
                + lag;
            let row = impacts.rows.len();
            self.add_row(
                impacts,
                ends,
                normal,
                arms,
                parting - velocities[1].dot(normal),
                Bound::Pushes,
            );
            let slip = (velocities[1] - point.tangent_velocity).reject_from(normal);
            let rubs = Bound::Rubs(manifold.data.friction, row);
            let along = slip
                .try_normalize()
                .unwrap_or_else(|| normal.any_orthonormal_vector());
            self.add_row(impacts, ends, along, arms, -slip.length(), rubs);
            self.add_row(impacts, ends, normal.cross(along), arms, 0.0, rubs);
        }
    }

    /// The other contacts of the bodies, which must not be driven in.
    fn add_supports(&self, impacts: &mut Impacts) {
        let struck: Vec<_> = impacts
            .movers
            .iter()
            .filter(|(_, mover)| mover.inverse_mass > 0.0)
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
                    let Meeting {
                        arms,
                        velocities,
                        is_pressed,
                        ..
                    } = self.meeting(manifold, ends, point);
                    let normal = manifold.data.normal;
                    if is_pressed {
                        self.add_row(
                            impacts,
                            ends,
                            normal,
                            arms,
                            -velocities[1].dot(normal).max(0.0),
                            Bound::Pushes,
                        );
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
        bound: Bound,
    ) {
        let ends = ends.map(|end| self.mover(to, end));
        let levers = arms.map(|arm| arm.cross(direction));
        to.rows.push(Row {
            ends,
            direction,
            levers,
            wanted,
            bound,
            impulse: 0.0,
        });
    }

    fn mover(&self, impacts: &mut Impacts, id: BodyId) -> usize {
        let entry = impacts.movers.entry(id);
        let place = entry.index();
        entry.or_insert_with(|| {
            let (inverse_mass, inverse_inertia) = self.bodies[id].mobility();
            Mover {
                inverse_mass,
                inverse_inertia,
                velocity: DVec3::ZERO,
                spin: DVec3::ZERO,
            }
        });
        place
    }
}

fn place_of(point: &SolverContact) -> usize {
    point.contact_indices()[0] as usize
}

impl Impacts {
    /// Projected Gauss–Seidel.
    fn solve(&mut self) {
        let most = self
            .rows
            .iter()
            .map(|row| row.wanted.abs())
            .fold(0.0, f64::max);
        for _ in 0..PASSES {
            let worst = (0..self.rows.len())
                .map(|row| self.relax(row))
                .fold(0.0, f64::max);
            if worst <= 1e-6 * most {
                break;
            }
        }
    }

    /// Gives how much that has changed the speed along the row.
    fn relax(&mut self, place: usize) -> f64 {
        let row = &self.rows[place];
        let mut speed = 0.0;
        let mut mobility = 0.0;
        for (end, sign) in [(0, -1.0), (1, 1.0)] {
            let mover = &self.movers[row.ends[end]];
            let lever = row.levers[end];
            speed += sign * (mover.velocity.dot(row.direction) + mover.spin.dot(lever));
            mobility += mover.inverse_mass * row.direction.length_squared()
                + lever.dot(mover.inverse_inertia * lever);
        }
        if mobility <= 0.0 {
            return 0.0;
        }
        let unbounded = row.impulse + (row.wanted - speed) / mobility;
        let impulse = match row.bound {
            Bound::Pushes => unbounded.max(0.0),
            Bound::Rubs(friction, on) => {
                let most = friction * self.rows[on].impulse;
                unbounded.min(most).max(-most)
            }
        };
        let change = impulse - row.impulse;
        for (end, sign) in [(0, -1.0), (1, 1.0)] {
            let mover = &mut self.movers[row.ends[end]];
            mover.velocity += row.direction * (sign * change * mover.inverse_mass);
            mover.spin += mover.inverse_inertia * row.levers[end] * (sign * change);
        }
        self.rows[place].impulse = impulse;
        change.abs() * mobility
    }
}
