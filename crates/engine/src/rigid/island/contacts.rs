//! The rows of an island's contacts.

use diorama_geometry::Shape;
use glam::DVec3;

use super::row::{Bound, Row, SpatialVector};
use super::solver_body::SolverBody;
use super::stepping::TimeSlice;
use super::system::ConstraintSystem;
use super::{Island, IslandContext};
use crate::rigid::STICKING_SPEED;
use crate::rigid::body::SimulatedBody;
use crate::rigid::manifold::{self, Contact, ContactLoad, ContactPoint};

/// The share of the thinner body's thickness up to which an overlap is undone within a slice. A
/// body on a curved path overlaps by so little, and undoing all of that is what keeps its energy.
const SHALLOW: f64 = 0.01;

/// A contact while its island is solved.
#[derive(Clone)]
pub struct IslandContact<'s> {
    pub contact: Contact,
    pub surfaces: Surfaces<'s>,
}

/// What all the points of a contact share.
#[derive(Clone)]
pub struct Surfaces<'s> {
    /// The indices of its two solver bodies.
    pub ends: [usize; 2],
    pub bodies: [&'s SimulatedBody; 2],
    /// The coefficient of friction: static or kinetic, as it slips now.
    friction: f64,
    pub bounce: f64,
    /// The gap within which they touch.
    pub slop: f64,
}

impl<'s> IslandContact<'s> {
    pub fn new(
        contact: Contact,
        ends: [usize; 2],
        bodies: [&'s SimulatedBody; 2],
    ) -> IslandContact<'s> {
        let friction = bodies[0].friction.min(bodies[1].friction);
        let bounce = bodies[0].bounce.max(bodies[1].bounce);
        IslandContact {
            contact,
            surfaces: Surfaces {
                ends,
                bodies,
                friction,
                bounce,
                slop: manifold::slop(bodies),
            },
        }
    }

    /// The speed of the slower running conveyor that bears a load in this contact. It is infinite
    /// if there is none.
    pub fn conveyor_speed(&self) -> f64 {
        let speeds = self
            .surfaces
            .bodies
            .iter()
            .map(|body| body.surface_velocity.length());
        let is_pressed = || {
            self.contact
                .points
                .iter()
                .any(|point| point.force.normal > 0.0)
        };
        speeds
            .filter(|&speed| speed > 0.0 && is_pressed())
            .fold(f64::INFINITY, f64::min)
    }

    /// Finds its points where the bodies are now.
    fn update(&mut self, solver_bodies: &[SolverBody], context: &IslandContext) {
        let Surfaces { ends, bodies, .. } = self.surfaces;
        let states = [&solver_bodies[ends[0]].state, &solver_bodies[ends[1]].state];
        let reach = manifold::reach(bodies, states, context.physics.gravity, context.dt);
        self.contact.update(bodies, states, reach, context.detector);
    }

    /// Chooses between static and kinetic friction.
    pub fn choose_friction(&mut self, solver_bodies: &[SolverBody]) {
        let surfaces = &mut self.surfaces;
        let [one, other] = surfaces.bodies;
        let kinetic = one.friction.min(other.friction);
        let at_rest = one.static_friction.min(other.static_friction);
        let slips = |point: &ContactPoint| {
            let slip =
                surfaces.velocity(point, solver_bodies) - surfaces.conveyed(point, solver_bodies);
            slip.reject_from_normalized(point.normal).length() >= STICKING_SPEED
        };
        let mut closed = self
            .contact
            .points
            .iter()
            .filter(|point| surfaces.is_closed(point))
            .peekable();
        let is_stuck = at_rest > kinetic && closed.peek().is_some() && !closed.any(slips);
        surfaces.friction = if is_stuck { at_rest } else { kinetic };
    }
}

impl Surfaces<'_> {
    /// Whether the surfaces touch at a point, or bore a load there last.
    pub fn is_closed(&self, point: &ContactPoint) -> bool {
        point.gap <= self.slop || point.force.normal > 0.0
    }

    /// The velocity of the second body against the first, at a point.
    fn velocity(&self, point: &ContactPoint, solver_bodies: &[SolverBody]) -> DVec3 {
        solver_bodies[self.ends[1]].state.velocity_at(point.at[1])
            - solver_bodies[self.ends[0]].state.velocity_at(point.at[0])
    }

    /// The speed at which the gap at a point closes.
    pub fn approach(&self, point: &ContactPoint, solver_bodies: &[SolverBody]) -> f64 {
        -self.velocity(point, solver_bodies).dot(point.normal)
    }

    /// The velocity at which conveyors would have the second body go against the first.
    fn conveyed(&self, point: &ContactPoint, solver_bodies: &[SolverBody]) -> DVec3 {
        let of = |end: usize| {
            self.bodies[end]
                .conveyor_velocity(solver_bodies[self.ends[end]].state.turn, point.normal)
        };
        of(0) - of(1)
    }

    /// Whether a point closes so fast that it is an impact. What forces give in a step or two is
    /// only how a body rests.
    pub fn is_impact(
        &self,
        approach: f64,
        point: &ContactPoint,
        solver_bodies: &[SolverBody],
        dt: f64,
    ) -> bool {
        let threshold = |body: &SolverBody| {
            let acceleration = body.acceleration();
            let gain =
                (2.0 * acceleration.dot(point.normal).abs()).max(acceleration.length() / 4.0) * dt;
            gain + 1e-3 * body.state.velocity.length()
        };
        approach > 1e-9
            && approach > threshold(&solver_bodies[self.ends[0]])
            && approach > threshold(&solver_bodies[self.ends[1]])
    }

    fn row(&self, point: &ContactPoint, direction: DVec3, solver_bodies: &[SolverBody]) -> Row {
        let arms = [
            point.at[0] - solver_bodies[self.ends[0]].state.center,
            point.at[1] - solver_bodies[self.ends[1]].state.center,
        ];
        Row::new(
            self.ends,
            [
                SpatialVector::along(-direction, arms[0]),
                SpatialVector::along(direction, arms[1]),
            ],
            solver_bodies,
        )
    }

    /// The row along a point's normal. It is rigid, only pushes, and has a target of 0.
    pub fn normal_row(&self, point: &ContactPoint, solver_bodies: &[SolverBody]) -> Row {
        let mut row = self.row(point, point.normal, solver_bodies);
        row.bound = Bound::Between(0.0, f64::INFINITY);
        row
    }

    /// Adds a point's rows, with the impulse that it has had and a `guess` at more. Returns the
    /// index of the normal row.
    pub fn add_rows(
        &self,
        point: &ContactPoint,
        guess: ContactLoad,
        solver_bodies: &[SolverBody],
        system: &mut ConstraintSystem,
    ) -> usize {
        let index = system.rows.len();
        let mut normal = self.normal_row(point, solver_bodies);
        normal.impulse = point.impulse.normal;
        normal.guess = guess.normal;
        system.rows.push(normal);
        if self.friction > 0.0 {
            let conveyed = self.conveyed(point, solver_bodies);
            for direction in tangents(point) {
                let mut row = self.row(point, direction, solver_bodies);
                row.bound = Bound::Friction(self.friction);
                row.target = conveyed.dot(direction);
                row.impulse = point.impulse.friction.dot(direction);
                row.guess = guess.friction.dot(direction);
                system.rows.push(row);
            }
        }
        index
    }

    /// The impulse that the rows of a point have come to.
    fn impulse(&self, point: &ContactPoint, system: &ConstraintSystem) -> ContactLoad {
        let Some(index) = point.row else {
            return ContactLoad::default();
        };
        let rows = &system.rows[index..];
        let mut load = ContactLoad {
            normal: rows[0].impulse,
            friction: DVec3::ZERO,
        };
        if self.friction > 0.0 {
            let [one, other] = tangents(point);
            load.friction = one * rows[1].impulse + other * rows[2].impulse;
        }
        load
    }

    /// How the slip at a point changes in a second as the bodies turn, at the velocities that they
    /// have.
    fn turning_of_slip(&self, point: &ContactPoint, solver_bodies: &[SolverBody]) -> DVec3 {
        let states = self.ends.map(|end| &solver_bodies[end].state);
        // The point goes along with the smaller body: with its corner, or with its centre if it can
        // roll.
        let smaller = usize::from(
            !self.bodies[0].status.is_free()
                || self.bodies[1].geometry.radius <= self.bodies[0].geometry.radius,
        );
        let travel = match *self.bodies[smaller].shape {
            Shape::Box { .. } | Shape::Mesh(_) => states[smaller].velocity_at(point.at[smaller]),
            _ => states[smaller].velocity,
        };
        let of = |end: usize| states[end].spin.cross(travel - states[end].velocity);
        of(1) - of(0)
    }

    /// The speed at which the gap at a point is to grow in the first half of a slice.
    fn opening(&self, point: &ContactPoint, slice: TimeSlice, context: &IslandContext) -> f64 {
        if point.gap >= 0.0 {
            return -point.gap / slice.seconds;
        }
        if !context.physics.stabilization || self.is_deep(point) {
            return 0.0;
        }
        (-point.gap / slice.uncut).min(SHALLOW * manifold::thickness(self.bodies) / context.dt)
    }

    /// Whether a point overlaps by too much to be undone by speed.
    pub fn is_deep(&self, point: &ContactPoint) -> bool {
        -point.gap > SHALLOW * manifold::thickness(self.bodies)
    }
}

fn tangents(point: &ContactPoint) -> [DVec3; 2] {
    point.normal.any_orthonormal_pair().into()
}

impl Island<'_, '_> {
    /// Finds the points of all contacts where the bodies are now.
    pub(super) fn find_contacts(&mut self) {
        for entry in &mut self.contacts {
            entry.update(&self.solver_bodies, self.context);
        }
        if self.contacts.len() > 1 {
            self.drop_seam_points();
        }
    }

    /// Clears the row and the impulse of each point, for a new slice.
    pub(super) fn forget_contact_rows(&mut self) {
        for entry in &mut self.contacts {
            for point in &mut entry.contact.points {
                point.row = None;
                point.impulse = ContactLoad::default();
            }
        }
    }

    /// Adds rows for the first half of a slice: for the points that have none yet, and are closed
    /// or would close at the velocities that the bodies have now. Returns whether there were any.
    pub(super) fn add_closing_contacts(
        &mut self,
        slice: TimeSlice,
        system: &mut ConstraintSystem,
    ) -> bool {
        let before = system.rows.len();
        let give = self.context.physics.give;
        for IslandContact { contact, surfaces } in &mut self.contacts {
            for point in &mut contact.points {
                if point.row.is_some() {
                    continue;
                }
                let approach = surfaces.approach(point, &self.solver_bodies);
                // One that lands may overshoot a little. Its impact is for the next slice.
                let overshoot = if point.is_landing {
                    0.1 * approach.max(0.0)
                } else {
                    0.0
                };
                if !surfaces.is_closed(point) && point.gap > (approach - overshoot) * slice.seconds
                {
                    continue;
                }
                let guess = ContactLoad::default().plus(point.force, slice.seconds / 2.0);
                let index = surfaces.add_rows(point, guess, &self.solver_bodies, system);
                point.row = Some(index);
                // Friction is against the slip in the middle of the slice, or what rides on a
                // turntable would creep outward.
                let later =
                    surfaces.turning_of_slip(point, &self.solver_bodies) * (slice.seconds / 2.0);
                for (row, direction) in system.rows[index + 1..].iter_mut().zip(tangents(point)) {
                    row.target -= later.dot(direction);
                }
                let row = &mut system.rows[index];
                if give > 0.0 {
                    let stretch = if self.context.physics.stabilization {
                        point.gap
                    } else {
                        point.gap.max(0.0)
                    };
                    row.spring_first(row.giving(give), stretch, slice.seconds);
                } else {
                    row.target = surfaces.opening(point, slice, self.context) - overshoot;
                }
            }
        }
        system.rows.len() > before
    }

    /// Stores the impulses of the first half of a slice.
    pub(super) fn keep_contact_impulses(&mut self, system: &ConstraintSystem) {
        for IslandContact { contact, surfaces } in &mut self.contacts {
            for point in &mut contact.points {
                point.impulse = if point.is_landing {
                    ContactLoad::default()
                } else {
                    surfaces.impulse(point, system)
                };
                point.row = None;
            }
        }
    }

    /// Adds rows for the second half of a slice. A row goes on from the impulse of the first half
    /// and may take it back, so undoing an overlap leaves no speed.
    pub(super) fn add_closed_contacts(&mut self, slice: TimeSlice, system: &mut ConstraintSystem) {
        let give = self.context.physics.give;
        let dt = self.context.dt;
        for IslandContact { contact, surfaces } in &mut self.contacts {
            for point in &mut contact.points {
                point.is_landing = false;
                let rests = || {
                    let approach = surfaces.approach(point, &self.solver_bodies);
                    give == 0.0
                        && point.gap <= surfaces.slop / 100.0
                        && !surfaces.is_impact(approach, point, &self.solver_bodies, dt)
                };
                if point.impulse.normal == 0.0 && !rests() {
                    continue;
                }
                let guess = ContactLoad::default().plus(point.force, slice.seconds / 2.0);
                let index = surfaces.add_rows(point, guess, &self.solver_bodies, system);
                point.row = Some(index);
                if give > 0.0 {
                    let row = &mut system.rows[index];
                    row.spring_second(row.giving(give), slice.seconds, &self.solver_bodies);
                }
            }
        }
    }

    /// Updates the forces from the impulses of a whole slice. One that was cut short says little
    /// about them, and counts for less.
    pub(super) fn keep_contact_forces(&mut self, slice: TimeSlice, system: &ConstraintSystem) {
        for IslandContact { contact, surfaces } in &mut self.contacts {
            for point in &mut contact.points {
                let impulse = surfaces.impulse(point, system);
                let kept = if impulse.normal > 0.0 {
                    1.0 - slice.seconds / slice.uncut
                } else {
                    0.0
                };
                point.force = ContactLoad::default()
                    .plus(point.force, kept)
                    .plus(impulse, 1.0 / slice.uncut);
                point.impulse = ContactLoad::default();
                point.row = None;
            }
        }
    }
}
