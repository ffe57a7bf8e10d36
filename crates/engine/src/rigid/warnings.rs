//! The warnings and errors of rigid bodies: those that start inside each other, leave the world or
//! reach numbers that are not finite, and joints that are torn apart.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::{self, Dimension};
use diorama_geometry::Shape;
use diorama_ir::{self as ir, JointKind};
use glam::DVec3;
use rapier3d_f64::parry::query::contact;

use super::RigidWorld;
use super::body::{BodyId, BodyOrigin, BodyStatus, SimulatedBody};
use super::island::JointFailure;
use super::joint::SimulatedJoint;

/// How many metres below all that could stop its fall a body has left the world.
const LOST: f64 = 100.0;
/// How many metres below all that there was at the start a body is stopped, so that the world can
/// sleep.
const BOTTOM: f64 = 10_000.0;
/// How many metres from the origin a body is stopped.
const EDGE: f64 = 1e9;
/// The share of the thinner body's least width from which an overlap is warned of.
const DEEP: f64 = 0.2;
/// The most `substeps` that `run` allows.
const MAX_SUBSTEPS: f64 = 10_000.0;
/// The most warnings with one code.
const MAX_WARNINGS: usize = 5;

/// The warnings so far, and what is needed to tell when a body has left the world.
#[derive(Default)]
pub struct Warnings {
    /// How far down, along gravity, the lowest thing is that could stop a fall.
    floor: Option<f64>,
    /// How far down the lowest thing of any sort is.
    lowest: Option<f64>,
    /// The planes, which may catch a body however far it falls.
    planes: Vec<BodyId>,
    /// The bodies from inlets that have been lost since they were last asked for.
    lost: Vec<BodyId>,
    reported: Vec<Diagnostic>,
}

/// How far a body has strayed from the world.
#[derive(Clone, Copy, PartialEq)]
enum Stray {
    /// It is below all that could stop it, and goes on falling.
    BelowFloor,
    /// It is at [`BOTTOM`], and is stopped there.
    AtBottom,
    /// It is beyond [`EDGE`], and is stopped there.
    BeyondEdge,
}

impl Warnings {
    /// Keeps a warning, unless there are enough with its code.
    fn warn(&mut self, warning: Diagnostic) {
        let alike = self
            .reported
            .iter()
            .filter(|known| known.code == warning.code);
        if alike.count() < MAX_WARNINGS {
            self.reported.push(warning);
        }
    }
}

impl<'a> RigidWorld<'a> {
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings.reported
    }

    /// Takes the list of the bodies from inlets that have left the world.
    pub fn take_lost(&mut self) -> Vec<BodyId> {
        let mut lost = std::mem::take(&mut self.warnings.lost);
        lost.retain(|&id| self.bodies.get(id).is_some_and(|body| body.is_lost));
        lost
    }

    /// Makes the world reach down to a place that takes what falls, such as an outlet.
    pub fn extend_down_to(&mut self, point: DVec3) {
        let depth = point.dot(self.physics.gravity.normalize_or_zero());
        for level in [&mut self.warnings.floor, &mut self.warnings.lowest] {
            *level = Some(level.map_or(depth, |level| level.max(depth)));
        }
    }

    fn thing_of(&self, body: &SimulatedBody) -> Option<&'a ir::Thing> {
        if let BodyOrigin::Declared(thing) = body.origin {
            self.model.scene.things.get(thing.index())
        } else {
            None
        }
    }

    /// Measures how far down the world reaches at the start, and warns of deep overlaps and of
    /// ropes that are too short.
    pub(super) fn check_start(&mut self) {
        let down = self.physics.gravity.normalize_or_zero();
        let mut catches = Vec::new();
        for body in self.bodies.iter() {
            let id = body.id;
            let state = self.body(id);
            let is_plane = *body.shape == Shape::Plane;
            let bottom = if is_plane {
                state.center
            } else {
                state.center + down * body.geometry.radius
            };
            if is_plane {
                self.warnings.planes.push(id);
            }
            let depth = bottom.dot(down);
            self.warnings.lowest =
                Some(self.warnings.lowest.map_or(depth, |level| level.max(depth)));
            if body.status == BodyStatus::Fixed {
                catches.push(bottom);
            }
        }
        for point in catches {
            self.extend_down_to(point);
        }
        let mut overlaps = Vec::new();
        for inner in self.bodies.iter().filter(|body| body.status.is_free()) {
            let earlier = |outer: &&SimulatedBody| !outer.status.is_free() || outer.id < inner.id;
            let others = self.near(inner.bounds, inner.mask).filter(earlier);
            overlaps.extend(others.filter_map(|outer| self.overlap(outer, inner)));
        }
        overlaps.sort_by_key(Diagnostic::span);
        let mut warnings = overlaps;
        warnings.extend(
            self.joints
                .iter()
                .filter_map(|joint| self.short_rope(joint)),
        );
        for warning in warnings {
            self.warnings.warn(warning);
        }
    }

    /// The warning for a rigid rope whose ends start further apart than it is long.
    fn short_rope(&self, joint: &SimulatedJoint) -> Option<Diagnostic> {
        let is_rigid_rope =
            joint.spec.kind == JointKind::Rope && joint.spec.linear.stiffness.is_none();
        let is_short = joint.extent() > 1.01 * joint.length;
        if !(is_rigid_rope && is_short) {
            return None;
        }
        let thing = &self.model.scene.things[joint.spec.thing.index()];
        let show = |si| units::show(si, Dimension::LENGTH);
        let message = format!(
            "`{}` is {} long, but its ends start {} apart",
            thing.name,
            show(joint.length),
            show(joint.extent())
        );
        let help = "it will draw them together: lengthen it, or leave out `length`";
        let warning = Diagnostic::warning(Code::Rope, message);
        Some(warning.label(thing.span, "").help(help))
    }

    /// The warning for a declared body that starts deep inside another.
    fn overlap(&self, outer: &SimulatedBody, inner: &SimulatedBody) -> Option<Diagnostic> {
        if self.are_joined(outer, inner) {
            return None;
        }
        let frames = [outer.shape_frame(), inner.shape_frame()];
        let points = self.detector.find([outer, inner], frames, 0.0);
        let found = points
            .iter()
            .map(|point| -point.gap)
            .reduce(f64::max)
            .filter(|&depth| depth > 0.0)?;
        // The points of a contact lie on the faces, and may miss how deep a round body is.
        let exact = contact(
            &frames[0],
            &*outer.geometry.shape,
            &frames[1],
            &*inner.geometry.shape,
            0.0,
        )
        .ok()
        .flatten();
        let depth = exact.map_or(found, |contact| -contact.dist);
        let solids = [&outer.geometry, &inner.geometry]
            .into_iter()
            .filter(|geometry| geometry.solid.volume > 0.0);
        let thinnest = solids
            .map(|geometry| geometry.thickness)
            .fold(f64::INFINITY, f64::min);
        if depth <= 2.0 * DEEP * thinnest {
            return None;
        }
        let outer = self.thing_of(outer)?;
        let inner = self.thing_of(inner)?;
        let depth = units::show(depth, Dimension::LENGTH);
        let message = format!(
            "`{}` starts {depth} deep inside `{}`",
            inner.name, outer.name
        );
        let help =
            "a solid is centred on its `at`: move them apart, or give them masks that do not meet";
        Some(
            Diagnostic::warning(Code::Overlap, message)
                .label(inner.span, "")
                .label(outer.span, "")
                .help(help),
        )
    }

    /// The error for a body whose motion is no longer finite.
    pub(super) fn not_finite(&self, id: BodyId) -> Box<Diagnostic> {
        let (name, span) = match self.bodies[id].origin {
            BodyOrigin::Declared(thing) => {
                let thing = &self.model.scene.things[thing.index()];
                (format!("`{}`", thing.name), thing.span)
            }
            BodyOrigin::Inlet(inlet) => {
                let inlet = &self.model.elements[inlet.index()];
                (format!("a body from `{}`", inlet.name), inlet.span)
            }
        };
        let message = format!(
            "at {}, the motion of {name} is no longer a number",
            self.now
        );
        Diagnostic::error(Code::Physics, message)
            .label(span, "")
            .help("look for a force or a speed that grows without bound, or raise `substeps`")
            .into()
    }

    /// The error for an island whose joints could not be solved.
    pub(super) fn joint_error(&self, failure: JointFailure) -> Box<Diagnostic> {
        let (JointFailure::Torn(joint) | JointFailure::TooTaut(joint, _)) = failure;
        let thing = &self.model.scene.things[self.joints[joint].spec.thing.index()];
        let (what, help) = match failure {
            JointFailure::Torn(_) => (
                "is torn apart, since no motion keeps all the joints".to_string(),
                "a driven body or a short rope pulls further than the joints reach: shorten its way, or give a joint \
                 a `stiffness`",
            ),
            JointFailure::TooTaut(_, times) => {
                let substeps = (f64::from(self.model.run.substeps) * times).ceil();
                let help = if substeps <= MAX_SUBSTEPS {
                    "set that in `run`, or give the links of the chain more `mass`"
                } else {
                    "that is more than `run` allows: check the units of the masses, and of the speeds of what drives them"
                };
                (
                    format!("pulls too hard on a light body, and needs `substeps: {substeps}`"),
                    help,
                )
            }
        };
        let message = format!("at {}, `{}` {what}", self.now, thing.name);
        Diagnostic::error(Code::Physics, message)
            .label(thing.span, "")
            .help(help)
            .into()
    }

    /// Reports the bodies that have left the world in this step, and stops those that have gone
    /// far.
    pub(super) fn check_for_lost(&mut self, moved: &[BodyId]) {
        let down = self.physics.gravity.normalize_or_zero();
        let bottom = self.warnings.lowest.unwrap_or(0.0) + BOTTOM;
        let lost = self
            .warnings
            .floor
            .map_or(bottom, |floor| bottom.min(floor + LOST));
        let mut found = Vec::new();
        for &id in moved {
            let at = self.bodies[id].state.center;
            let depth = at.dot(down);
            let is_at_bottom = depth > bottom;
            if at.length_squared() > EDGE * EDGE {
                found.push((id, Stray::BeyondEdge));
            } else if depth > lost && !self.is_caught(id, is_at_bottom) {
                let stray = if is_at_bottom {
                    Stray::AtBottom
                } else {
                    Stray::BelowFloor
                };
                found.push((id, stray));
            }
        }
        for (id, stray) in found {
            if stray != Stray::BelowFloor {
                self.withdraw(id);
                self.bodies[id].status = BodyStatus::Stopped;
            }
            if std::mem::replace(&mut self.bodies[id].is_lost, true) {
                continue;
            }
            let Some(thing) = self.thing_of(&self.bodies[id]) else {
                self.warnings.lost.push(id);
                continue;
            };
            let whereabouts = match stray {
                Stray::BeyondEdge => "a million km away, and is stopped there",
                Stray::AtBottom => "10 km below where anything started, and is stopped there",
                Stray::BelowFloor => "100 m below all that is fixed, and will be stopped at 10 km",
            };
            let message = format!(
                "`{}` has left the world: at {} it is {whereabouts}",
                thing.name, self.now
            );
            let help = "give it a floor that its `mask` meets, such as `body floor { shape: plane() }`, or an `outlet`";
            self.warnings.warn(
                Diagnostic::warning(Code::Lost, message)
                    .label(thing.span, "")
                    .help(help),
            );
        }
    }

    /// Whether a tilted plane or a joint may still hold a body.
    fn is_caught(&self, id: BodyId, is_at_bottom: bool) -> bool {
        let body = self.body(id);
        let catches = |&plane: &BodyId| {
            let plane = self.body(plane);
            let up = plane.pose.turn * DVec3::Z * plane.pose.scale.z.signum();
            up.dot(self.physics.gravity) < -1e-9
                && plane.mask.meets(body.mask, self.physics.lone_mask)
        };
        let is_joined = !self.bodies[id].joints.is_empty();
        (is_joined && !is_at_bottom) || self.warnings.planes.iter().any(catches)
    }
}
