//! The rows of an island's contacts.

use diorama_geometry::Shape;
use glam::DVec3;

use super::mover::Mover;
use super::row::{Bound, Row, Twist};
use super::stepping::Part;
use super::system::System;
use super::{Island, Setting};
use crate::rigid::STUCK;
use crate::rigid::body::Body;
use crate::rigid::manifold::{self, Contact, Load, Point};

/// An overlap of up to this share of the thinner body's thickness is undone within a part. A body on a curved way
/// overlaps by so little, and undoing all of that is what keeps its energy.
const SHALLOW: f64 = 0.01;

/// A contact while its island is solved.
#[derive(Clone)]
pub struct Pair<'s> {
    pub contact: Contact,
    pub surfaces: Surfaces<'s>,
}

/// What all the points of a contact share.
#[derive(Clone)]
pub struct Surfaces<'s> {
    /// Places among the movers.
    pub ends: [usize; 2],
    pub bodies: [&'s Body; 2],
    /// The static or the kinetic one, as it slips now.
    friction: f64,
    pub bounce: f64,
    /// The gap within which they touch.
    pub slop: f64,
}

impl<'s> Pair<'s> {
    pub fn new(contact: Contact, ends: [usize; 2], bodies: [&'s Body; 2]) -> Pair<'s> {
        let friction = bodies[0].friction.min(bodies[1].friction);
        let bounce = bodies[0].bounce.max(bodies[1].bounce);
        Pair {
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

    /// The speed of the slower running conveyor that bears in it. It is infinite if there is none.
    pub fn drive(&self) -> f64 {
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
    fn update(&mut self, movers: &[Mover], setting: &Setting) {
        let Surfaces { ends, bodies, .. } = self.surfaces;
        let states = [&movers[ends[0]].state, &movers[ends[1]].state];
        let reach = manifold::reach(bodies, states, setting.laws.gravity, setting.span);
        self.contact.update(bodies, states, reach, setting.detector);
    }

    /// Chooses between static and kinetic friction.
    pub fn choose_friction(&mut self, movers: &[Mover]) {
        let surfaces = &mut self.surfaces;
        let [one, other] = surfaces.bodies;
        let kinetic = one.friction.min(other.friction);
        let at_rest = one.static_friction.min(other.static_friction);
        let slips = |point: &Point| {
            let slip = surfaces.velocity(point, movers) - surfaces.conveyed(point, movers);
            slip.reject_from_normalized(point.normal).length() >= STUCK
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
    pub fn is_closed(&self, point: &Point) -> bool {
        point.gap <= self.slop || point.force.normal > 0.0
    }

    /// Of the second body against the first.
    fn velocity(&self, point: &Point, movers: &[Mover]) -> DVec3 {
        movers[self.ends[1]].state.velocity_at(point.at[1])
            - movers[self.ends[0]].state.velocity_at(point.at[0])
    }

    pub fn approach(&self, point: &Point, movers: &[Mover]) -> f64 {
        -self.velocity(point, movers).dot(point.normal)
    }

    /// The velocity at which conveyors would have the second body go against the first.
    fn conveyed(&self, point: &Point, movers: &[Mover]) -> DVec3 {
        let of = |end: usize| {
            self.bodies[end].conveying(movers[self.ends[end]].state.turn, point.normal)
        };
        of(0) - of(1)
    }

    /// Whether it comes so fast that it strikes. What forces give in a step or two is how a body rests, and no impact.
    pub fn is_hard(&self, approach: f64, point: &Point, movers: &[Mover], span: f64) -> bool {
        let least = |mover: &Mover| {
            let acceleration = mover.acceleration();
            let gain = (2.0 * acceleration.dot(point.normal).abs())
                .max(acceleration.length() / 4.0)
                * span;
            gain + 1e-3 * mover.state.velocity.length()
        };
        approach > 1e-9
            && approach > least(&movers[self.ends[0]])
            && approach > least(&movers[self.ends[1]])
    }

    fn row(&self, point: &Point, way: DVec3, movers: &[Mover]) -> Row {
        let arms = [
            point.at[0] - movers[self.ends[0]].state.center,
            point.at[1] - movers[self.ends[1]].state.center,
        ];
        Row::new(
            self.ends,
            [Twist::along(-way, arms[0]), Twist::along(way, arms[1])],
            movers,
        )
    }

    /// It is rigid, only pushes, and has a target of 0.
    pub fn normal_row(&self, point: &Point, movers: &[Mover]) -> Row {
        let mut row = self.row(point, point.normal, movers);
        row.bound = Bound::Between(0.0, f64::INFINITY);
        row
    }

    /// Adds a point's rows, with the impulse that it has had and a `guess` at more. Gives the place of the normal one.
    pub fn add_rows(
        &self,
        point: &Point,
        guess: Load,
        movers: &[Mover],
        system: &mut System,
    ) -> usize {
        let place = system.rows.len();
        let mut normal = self.normal_row(point, movers);
        normal.impulse = point.impulse.normal;
        normal.guess = guess.normal;
        system.rows.push(normal);
        if self.friction > 0.0 {
            let conveyed = self.conveyed(point, movers);
            for way in tangents(point) {
                let mut row = self.row(point, way, movers);
                row.bound = Bound::Friction(self.friction);
                row.target = conveyed.dot(way);
                row.impulse = point.impulse.friction.dot(way);
                row.guess = guess.friction.dot(way);
                system.rows.push(row);
            }
        }
        place
    }

    /// What the rows of a point have come to.
    fn impulse(&self, point: &Point, system: &System) -> Load {
        let Some(place) = point.row else {
            return Load::default();
        };
        let rows = &system.rows[place..];
        let mut load = Load {
            normal: rows[0].impulse,
            friction: DVec3::ZERO,
        };
        if self.friction > 0.0 {
            let [one, other] = tangents(point);
            load.friction = one * rows[1].impulse + other * rows[2].impulse;
        }
        load
    }

    /// How the slip at a point changes in a second as the bodies turn, at the velocities that they have.
    fn turning_of_slip(&self, point: &Point, movers: &[Mover]) -> DVec3 {
        let states = self.ends.map(|end| &movers[end].state);
        // The point goes along with the smaller body: with its corner, or with its centre if it can roll.
        let smaller = usize::from(
            !self.bodies[0].status.is_free()
                || self.bodies[1].form.radius <= self.bodies[0].form.radius,
        );
        let travel = match *self.bodies[smaller].shape {
            Shape::Box { .. } | Shape::Mesh(_) => states[smaller].velocity_at(point.at[smaller]),
            _ => states[smaller].velocity,
        };
        let of = |end: usize| states[end].spin.cross(travel - states[end].velocity);
        of(1) - of(0)
    }

    /// The speed at which the gap at a point is to grow in the first half of a part.
    fn opening(&self, point: &Point, part: Part, setting: &Setting) -> f64 {
        if point.gap >= 0.0 {
            return -point.gap / part.seconds;
        }
        if !setting.laws.stabilization || self.is_deep(point) {
            return 0.0;
        }
        (-point.gap / part.uncut).min(SHALLOW * manifold::thickness(self.bodies) / setting.span)
    }

    pub fn is_deep(&self, point: &Point) -> bool {
        -point.gap > SHALLOW * manifold::thickness(self.bodies)
    }
}

fn tangents(point: &Point) -> [DVec3; 2] {
    point.normal.any_orthonormal_pair().into()
}

impl Island<'_, '_> {
    /// Finds the points of all contacts where the bodies are now.
    pub(super) fn find_contacts(&mut self) {
        for pair in &mut self.pairs {
            pair.update(&self.movers, self.setting);
        }
        if self.pairs.len() > 1 {
            self.pass_over_seams();
        }
    }

    pub(super) fn forget_contact_rows(&mut self) {
        for point in self
            .pairs
            .iter_mut()
            .flat_map(|pair| &mut pair.contact.points)
        {
            point.row = None;
            point.impulse = Load::default();
        }
    }

    /// For the first half of a part: adds the points that have no rows yet, and bear or would close at the velocities
    /// that the bodies have now. Says whether there were any.
    pub(super) fn add_closing_contacts(&mut self, part: Part, system: &mut System) -> bool {
        let before = system.rows.len();
        let give = self.setting.laws.give;
        for Pair { contact, surfaces } in &mut self.pairs {
            for point in contact
                .points
                .iter_mut()
                .filter(|point| point.row.is_none())
            {
                let approach = surfaces.approach(point, &self.movers);
                // One that lands may overshoot a little. Its impact is for the next part.
                let overshoot = if point.is_landing {
                    0.1 * approach.max(0.0)
                } else {
                    0.0
                };
                if !surfaces.is_closed(point) && point.gap > (approach - overshoot) * part.seconds {
                    continue;
                }
                let guess = Load::default().plus(point.force, part.seconds / 2.0);
                let place = surfaces.add_rows(point, guess, &self.movers, system);
                point.row = Some(place);
                // Friction is against the slip in the middle of the part, or what rides on a turntable would creep
                // outward.
                let later = surfaces.turning_of_slip(point, &self.movers) * (part.seconds / 2.0);
                for (row, way) in system.rows[place + 1..].iter_mut().zip(tangents(point)) {
                    row.target -= later.dot(way);
                }
                let row = &mut system.rows[place];
                if give > 0.0 {
                    let stretch = if self.setting.laws.stabilization {
                        point.gap
                    } else {
                        point.gap.max(0.0)
                    };
                    row.spring_first(row.giving(give), stretch, part.seconds);
                } else {
                    row.target = surfaces.opening(point, part, self.setting) - overshoot;
                }
            }
        }
        system.rows.len() > before
    }

    pub(super) fn keep_contact_impulses(&mut self, system: &System) {
        for Pair { contact, surfaces } in &mut self.pairs {
            for point in &mut contact.points {
                point.impulse = if point.is_landing {
                    Load::default()
                } else {
                    surfaces.impulse(point, system)
                };
                point.row = None;
            }
        }
    }

    /// For the second half of a part. A row goes on from the impulse of the first half and may take it back, so undoing
    /// an overlap leaves no speed.
    pub(super) fn add_closed_contacts(&mut self, part: Part, system: &mut System) {
        let give = self.setting.laws.give;
        let span = self.setting.span;
        for Pair { contact, surfaces } in &mut self.pairs {
            for point in &mut contact.points {
                point.is_landing = false;
                let rests = || {
                    let approach = surfaces.approach(point, &self.movers);
                    give == 0.0
                        && point.gap <= surfaces.slop / 100.0
                        && !surfaces.is_hard(approach, point, &self.movers, span)
                };
                if point.impulse.normal == 0.0 && !rests() {
                    continue;
                }
                let guess = Load::default().plus(point.force, part.seconds / 2.0);
                let place = surfaces.add_rows(point, guess, &self.movers, system);
                point.row = Some(place);
                if give > 0.0 {
                    let row = &mut system.rows[place];
                    row.spring_second(row.giving(give), part.seconds, &self.movers);
                }
            }
        }
    }

    /// At the end of a part. One that was cut short says little about the forces.
    pub(super) fn keep_contact_forces(&mut self, part: Part, system: &System) {
        for Pair { contact, surfaces } in &mut self.pairs {
            for point in &mut contact.points {
                let impulse = surfaces.impulse(point, system);
                let kept = if impulse.normal > 0.0 {
                    1.0 - part.seconds / part.uncut
                } else {
                    0.0
                };
                point.force = Load::default()
                    .plus(point.force, kept)
                    .plus(impulse, 1.0 / part.uncut);
                point.impulse = Load::default();
                point.row = None;
            }
        }
    }
}
