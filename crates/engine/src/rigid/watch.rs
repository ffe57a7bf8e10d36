//! Names the bodies that start inside each other, leave the world or reach numbers that are not finite, and the joints
//! that are torn apart.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::{self, Dimension};
use diorama_geometry::Shape;
use diorama_ir::{self as ir, JointKind};
use glam::DVec3;
use rapier3d_f64::parry::query::contact;

use super::Rigid;
use super::body::{Body, BodyId, Origin, Status};
use super::island::Failure;

/// A body has left the world this many metres below all that is fixed or driven.
const LOST: f64 = 100.0;
/// It is stopped this far below all that there was at the start, so that the world can sleep.
const BOTTOM: f64 = 10_000.0;
/// Or this far from the origin.
const EDGE: f64 = 1e9;
/// An overlap is deep from this share of the thinner body's least width.
const DEEP: f64 = 0.2;
/// Of `run`.
const MAX_SUBSTEPS: f64 = 10_000.0;
/// Of each family.
const MAX_WARNINGS: usize = 5;

#[derive(Default)]
pub struct Watch {
    /// How far down, along gravity, the lowest thing is that could stop a fall.
    floor: Option<f64>,
    /// The same for the lowest thing of any sort.
    lowest: Option<f64>,
    planes: Vec<BodyId>,
    /// The added bodies that have been lost since they were last asked for.
    lost: Vec<BodyId>,
    warnings: Vec<Diagnostic>,
}

impl Watch {
    fn warn(&mut self, warning: Diagnostic) {
        if self
            .warnings
            .iter()
            .filter(|known| known.code == warning.code)
            .count()
            < MAX_WARNINGS
        {
            self.warnings.push(warning);
        }
    }
}

impl<'a> Rigid<'a> {
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.watch.warnings
    }

    /// The added bodies that have left the world.
    pub fn take_lost(&mut self) -> Vec<BodyId> {
        let mut lost = std::mem::take(&mut self.watch.lost);
        lost.retain(|&id| self.bodies.get(id).is_some_and(|body| body.is_lost));
        lost
    }

    /// Makes the world reach down to a place that takes what falls, such as an outlet.
    pub fn catch_at(&mut self, point: DVec3) {
        let depth = point.dot(self.laws.gravity.normalize_or_zero());
        for level in [&mut self.watch.floor, &mut self.watch.lowest] {
            *level = Some(level.map_or(depth, |level| level.max(depth)));
        }
    }

    fn thing_of(&self, body: &Body) -> Option<&'a ir::Thing> {
        if let Origin::Declared(thing) = body.origin {
            self.model.scene.things.get(thing.index())
        } else {
            None
        }
    }

    /// Looks at the world as it starts.
    pub(super) fn survey(&mut self) {
        let down = self.laws.gravity.normalize_or_zero();
        let mut catches = Vec::new();
        for body in self.bodies.iter() {
            let id = body.id;
            let state = self.body(id);
            let is_plane = *body.shape == Shape::Plane;
            let bottom = if is_plane {
                state.center
            } else {
                state.center + down * body.form.radius
            };
            self.watch.planes.extend(is_plane.then_some(id));
            self.watch.lowest = Some(
                self.watch
                    .lowest
                    .map_or(bottom.dot(down), |level| level.max(bottom.dot(down))),
            );
            catches.extend((body.status == Status::Fixed).then_some(bottom));
        }
        for point in catches {
            self.catch_at(point);
        }
        let mut overlaps = Vec::new();
        for inner in self.bodies.iter().filter(|body| body.status.is_free()) {
            let earlier = |outer: &&Body| !outer.status.is_free() || outer.id < inner.id;
            let others = self.near(inner.bounds, inner.mask).filter(earlier);
            overlaps.extend(others.filter_map(|outer| self.overlap(outer, inner)));
        }
        overlaps.sort_by_key(Diagnostic::span);
        let mut warnings = overlaps;
        for link in self
            .links
            .iter()
            .filter(|link| link.spec.kind == JointKind::Rope)
        {
            let thing = &self.model.scene.things[link.spec.thing.index()];
            let show = |si| units::show(si, Dimension::LENGTH);
            if link.span() > 1.01 * link.length && link.spec.linear.stiffness.is_none() {
                let message = format!(
                    "`{}` is {} long, but its ends start {} apart",
                    thing.name,
                    show(link.length),
                    show(link.span())
                );
                let help = "it will draw them together: lengthen it, or leave out `length`";
                warnings.push(
                    Diagnostic::warning(Code::Rope, message)
                        .label(thing.span, "")
                        .help(help),
                );
            }
        }
        for warning in warnings {
            self.watch.warn(warning);
        }
    }

    fn overlap(&self, outer: &Body, inner: &Body) -> Option<Diagnostic> {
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
            &*outer.form.shape,
            &frames[1],
            &*inner.form.shape,
            0.0,
        )
        .ok()
        .flatten();
        let depth = exact.map_or(found, |contact| -contact.dist);
        let solids = [&outer.form, &inner.form]
            .into_iter()
            .filter(|form| form.solid.volume > 0.0);
        if depth
            <= 2.0
                * DEEP
                * solids
                    .map(|form| form.thickness)
                    .fold(f64::INFINITY, f64::min)
        {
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

    pub(super) fn not_finite(&self, id: BodyId) -> Box<Diagnostic> {
        let (name, span) = match self.bodies[id].origin {
            Origin::Declared(thing) => {
                let thing = &self.model.scene.things[thing.index()];
                (format!("`{}`", thing.name), thing.span)
            }
            Origin::Inlet(inlet) => {
                let inlet = &self.model.elements[inlet.index()];
                (format!("a body from `{}`", inlet.name), inlet.span)
            }
        };
        let stop = Diagnostic::error(
            Code::Physics,
            format!(
                "at {}, the motion of {name} is no longer a number",
                self.now
            ),
        );
        stop.label(span, "")
            .help("look for a force or a speed that grows without bound, or raise `substeps`")
            .into()
    }

    pub(super) fn explain(&self, failure: Failure) -> Box<Diagnostic> {
        let (Failure::Torn(link) | Failure::TooTaut(link, _)) = failure;
        let thing = &self.model.scene.things[self.links[link].spec.thing.index()];
        let (what, help) = match failure {
            Failure::Torn(_) => (
                "is torn apart, since no motion keeps all the joints".to_string(),
                "a driven body or a short rope pulls further than the joints reach: shorten its way, or give a joint \
                 a `stiffness`",
            ),
            Failure::TooTaut(_, times) => {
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

    pub(super) fn note_the_lost(&mut self, moved: &[BodyId]) {
        let down = self.laws.gravity.normalize_or_zero();
        let bottom = self.watch.lowest.unwrap_or(0.0) + BOTTOM;
        let lost = self
            .watch
            .floor
            .map_or(bottom, |floor| bottom.min(floor + LOST));
        let mut found = Vec::new();
        for &id in moved {
            let at = self.bodies[id].state.center;
            let is_far = at.length_squared() > EDGE * EDGE;
            if is_far || (at.dot(down) > lost && !self.is_caught(id, at.dot(down) > bottom)) {
                found.push((id, is_far, is_far || at.dot(down) > bottom));
            }
        }
        for (id, is_far, is_stopped) in found {
            if is_stopped {
                self.withdraw(id);
                self.bodies[id].status = Status::Stopped;
            }
            if std::mem::replace(&mut self.bodies[id].is_lost, true) {
                continue;
            }
            let Some(thing) = self.thing_of(&self.bodies[id]) else {
                self.watch.lost.push(id);
                continue;
            };
            let place = match (is_far, is_stopped) {
                (true, _) => "a million km away, and is stopped there",
                (false, true) => "10 km below where anything started, and is stopped there",
                (false, false) => "100 m below all that is fixed, and will be stopped at 10 km",
            };
            let message = format!(
                "`{}` has left the world: at {} it is {place}",
                thing.name, self.now
            );
            let help = "give it a floor that its `mask` meets, such as `body floor { shape: plane() }`, or an `outlet`";
            self.watch.warn(
                Diagnostic::warning(Code::Lost, message)
                    .label(thing.span, "")
                    .help(help),
            );
        }
    }

    /// Whether a tilted plane or a joint may still hold it.
    fn is_caught(&self, id: BodyId, is_at_bottom: bool) -> bool {
        let body = self.body(id);
        let catches = |&plane: &BodyId| {
            let plane = self.body(plane);
            let up = plane.pose.turn * DVec3::Z * plane.pose.scale.z.signum();
            up.dot(self.laws.gravity) < -1e-9 && plane.mask.meets(body.mask, self.laws.lone_mask)
        };
        let is_joined = !self.bodies[id].links.is_empty();
        (is_joined && !is_at_bottom) || self.watch.planes.iter().any(catches)
    }
}
