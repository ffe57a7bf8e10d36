//! Assembles a mass–spring system from a model, as that is at the start of a replication.

use std::collections::HashMap;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::{self, Dimension};
use diorama_geometry::{Placement, Pose, Shape};
use glam::DVec3;

use super::{Guide, Lead, Link, MassSpringSystem, Measured, Mount, Part, Point};
use crate::{Anchor, Body, End, Formula, Model, Particle, Placing, Spring, ThingId, Value};

/// The most masses under `attraction`, whose cost grows with their square.
const MAX_ATTRACTED: usize = 10_000;

/// The result of a step of assembly.
type Assembled<T> = Result<T, Box<Diagnostic>>;

/// The state of the model at time 0, which the engine or the checks supply.
pub trait Start {
    /// Evaluates a formula of a thing. `field` keys its random stream.
    fn value(&mut self, thing: ThingId, field: &str, formula: &Formula) -> Assembled<Value>;
    /// The placement of a thing in the world.
    fn placement(&mut self, thing: ThingId) -> Assembled<Placement>;
    /// The mass properties of a thing, if it is a body.
    fn body_mass(&mut self, thing: ThingId) -> Assembled<Option<BodyMass>>;
}

/// The mass properties of a body, which say how it answers a force.
#[derive(Clone, Copy, Debug)]
pub struct BodyMass {
    pub mass: f64,
    /// Whether it is never free.
    pub is_fixed: bool,
    /// Its centre of mass, in the world.
    pub center: DVec3,
    /// A lower bound on its moment of inertia about any axis.
    min_inertia: f64,
    pub volume: f64,
}

impl BodyMass {
    pub fn new(body: &Body, shape: &Shape, pose: Pose, mass: f64) -> BodyMass {
        let solid = shape.solid(pose.scale);
        // By Gershgorin's theorem, no eigenvalue is above the greatest sum of a row.
        let max_mobility = (solid.inertia(1.0).inverse().abs() * DVec3::ONE).max_element() / mass;
        let center = pose.at + pose.turn * solid.center;
        let volume = solid.volume;
        BodyMass {
            mass,
            is_fixed: !body.is_ever_free(),
            center,
            min_inertia: 1.0 / max_mobility,
            volume,
        }
    }

    /// The radius of a ball with this volume.
    pub fn radius_of(volume: f64) -> f64 {
        libm::cbrt(volume * 0.75 / std::f64::consts::PI)
    }
}

/// A system under construction.
pub(super) struct Assembly<'m, 's> {
    pub model: &'m Model,
    pub start: &'s mut dyn Start,
    pub system: MassSpringSystem<'m>,
    /// The points that are off a body's centre, by the body and the bits of their coordinates.
    off_center_points: HashMap<(ThingId, [u64; 3]), usize>,
}

impl<'m> MassSpringSystem<'m> {
    /// Assembles the system, with the values that `start` gives.
    pub fn new(model: &'m Model, start: &mut dyn Start) -> Assembled<MassSpringSystem<'m>> {
        let system = MassSpringSystem {
            parts: vec![None; model.scene.things.len()],
            ..MassSpringSystem::default()
        };
        let soft = &model.soft;
        let mut assembly = Assembly {
            model,
            start,
            system,
            off_center_points: HashMap::new(),
        };
        for particle in &soft.particles {
            assembly.particle(particle)?;
        }
        for cloth in &soft.cloths {
            assembly.cloth(cloth)?;
        }
        for spring in &soft.springs {
            let link = assembly.link(spring, Dimension::LENGTH)?;
            assembly.system.parts[spring.thing.index()] =
                Some(Part::Spring(assembly.system.springs.len()));
            assembly.system.springs.push(link);
        }
        for bend in &soft.bends {
            assembly.bend(bend)?;
        }
        for force in &soft.forces {
            for &thing in &force.on {
                assembly.center(thing)?;
            }
        }
        if soft.reaches_all_bodies() {
            for body in &model.physics.bodies {
                assembly.center(body.thing)?;
            }
        }
        assembly.share_body_mobility();
        let masses = assembly
            .system
            .points
            .iter()
            .filter(|point| point.mass > 0.0)
            .count();
        if soft.attraction && masses > MAX_ATTRACTED {
            let message = format!(
                "`attraction` acts between at most 10,000 masses, and this model has {masses}"
            );
            return Err(Diagnostic::error(Code::Limit, message)
                .help("each point of a cloth counts as one")
                .into());
        }
        Ok(assembly.system)
    }
}

impl<'m> Assembly<'m, '_> {
    /// Adds a point at rest, and gives its index.
    pub fn add(&mut self, point: Point, position: DVec3) -> usize {
        self.system.points.push(point);
        self.system.positions.push(position);
        self.system.velocities.push(DVec3::ZERO);
        self.system.points.len() - 1
    }

    /// An error whose message is the thing's name followed by `clause`.
    pub fn error_about(
        &self,
        thing: ThingId,
        span: Span,
        clause: &str,
        help: &str,
    ) -> Box<Diagnostic> {
        let message = format!("`{}` {clause}", self.model.scene.things[thing.index()].name);
        Diagnostic::error(Code::Value, message)
            .label(span, "")
            .help(help)
            .into()
    }

    /// Evaluates a field that must not be negative or, for a mass, must be above 0.
    pub fn eval_amount(
        &mut self,
        thing: ThingId,
        field: &str,
        formula: &Formula,
        dimension: Dimension,
    ) -> Assembled<f64> {
        let number = self
            .start
            .value(thing, field, formula)?
            .number()
            .ok_or_else(|| self.no_value_yet(thing, formula))?;
        let is_mass = dimension == Dimension::MASS;
        let is_in_range = if is_mass {
            number.recip().is_finite() && number > 0.0
        } else {
            number >= 0.0
        };
        if number.is_finite() && is_in_range {
            return Ok(number);
        }
        let wanted = if is_mass {
            "above 0"
        } else {
            "that is not negative"
        };
        let clause = format!(
            "needs a `{field}` {wanted}, but it has come out as {}",
            units::show(number, dimension)
        );
        Err(self.error_about(
            thing,
            formula.span,
            &clause,
            "keep it in range, with `max` or another distribution",
        ))
    }

    fn vector(&mut self, thing: ThingId, field: &str, formula: &Formula) -> Assembled<DVec3> {
        let vector = self.start.value(thing, field, formula)?.point();
        vector
            .filter(|vector| vector.is_finite())
            .ok_or_else(|| self.no_value_yet(thing, formula))
    }

    fn no_value_yet(&self, thing: ThingId, formula: &Formula) -> Box<Diagnostic> {
        let help = "at the start, a formula can read where things are, \
                    but not yet what particles and springs give";
        self.error_about(
            thing,
            formula.span,
            "reads something that has no value at the start",
            help,
        )
    }

    /// Where an anchor starts. `number` tells those of one owner apart.
    pub fn anchor_position(
        &mut self,
        anchor: &Anchor,
        owner: ThingId,
        number: usize,
    ) -> Assembled<DVec3> {
        let local = self.vector(owner, &number.to_string(), &anchor.at)?;
        Ok(anchor.base.point(local))
    }

    fn particle(&mut self, particle: &Particle) -> Assembled<()> {
        let &Particle {
            thing,
            is_fixed,
            mask,
            base,
            ..
        } = particle;
        let mass = particle.mass.as_ref().map_or(Ok(0.0), |mass| {
            self.eval_amount(thing, "mass", mass, Dimension::MASS)
        })?;
        let radius = self.eval_amount(thing, "radius", &particle.radius, Dimension::LENGTH)?;
        let mobility = if is_fixed { 0.0 } else { 1.0 / mass };
        let mask = (!is_fixed).then_some(mask);
        let position = self.start.placement(thing)?.position();
        let point = self.add(
            Point {
                mass,
                mobility,
                radius,
                mask,
                owner: Some(thing),
            },
            position,
        );
        let velocity = self.vector(thing, "velocity", &particle.velocity)?;
        self.system.velocities[point] = base.0.transform_vector3(velocity);
        self.system.parts[thing.index()] = Some(Part::Particle(point));
        let placing = self.model.scene.things[thing.index()].placing.at_first();
        if is_fixed && !matches!(placing, Placing::Still(_)) {
            self.system.guides.push(Guide {
                point,
                lead: Lead::Thing(thing),
                offset: DVec3::ZERO,
            });
        }
        Ok(())
    }

    /// The link for a spring, whose `measure` is a length or an angle.
    fn link<const N: usize>(
        &mut self,
        spring: &'m Spring<N>,
        measure: Dimension,
    ) -> Assembled<Link<N>>
    where
        Link<N>: Measured<N>,
    {
        let thing = spring.thing;
        let mut points = [0; N];
        for (number, end) in spring.ends.iter().enumerate() {
            points[number] = self.end(end, thing, number)?;
        }
        let (stiffness, damping) = match measure {
            Dimension::LENGTH => (Dimension::STIFFNESS, Dimension::MASS_FLOW),
            _ => (Dimension::TORSION, Dimension::TORSION_DAMPING),
        };
        let mut link = Link::between(points, thing);
        link.stiffness = self.eval_amount(thing, "stiffness", &spring.stiffness, stiffness)?;
        link.damping = self.eval_amount(thing, "damping", &spring.damping, damping)?;
        link.rest = match &spring.rest {
            Some(rest) => self.eval_amount(thing, "rest", rest, measure)?,
            None => link.measure(&self.system.positions).value,
        };
        Ok(link)
    }

    fn bend(&mut self, bend: &'m Spring<3>) -> Assembled<()> {
        let link = self.link(bend, Dimension::ANGLE)?;
        let thing = bend.thing;
        let (arms, _) = link.arms(&self.system.positions);
        if arms.iter().any(|arm| arm.length() < 1e-12) {
            let span = self.model.scene.things[thing.index()].span;
            let clause = "has no angle, as an end is at its middle";
            return Err(self.error_about(
                thing,
                span,
                clause,
                "start the second of `between` apart from the other two",
            ));
        }
        if let Some(rest) = &bend.rest
            && link.rest > std::f64::consts::PI + 1e-9
        {
            return Err(self.error_about(
                thing,
                rest.span,
                "has a `rest` above 180 deg",
                "180 deg is a straight line",
            ));
        }
        self.system.parts[thing.index()] = Some(Part::Bend(self.system.bends.len()));
        self.system.bends.push(link);
        Ok(())
    }

    /// The point for an end of a spring.
    fn end(&mut self, end: &'m End, owner: ThingId, number: usize) -> Assembled<usize> {
        let found = match *end {
            End::Particle(thing) => self.center(thing)?,
            End::OfCloth(thing, point) => match self.system.parts[thing.index()] {
                Some(Part::Cloth(cloth)) => self.system.cloth_meshes[cloth]
                    .of_mesh
                    .get(point as usize)
                    .copied(),
                _ => None,
            },
            End::OnBody(body, at) => self.on_body(body, at)?,
            End::Anchor(ref anchor) => {
                let position = self.anchor_position(anchor, owner, number)?;
                let held = Point {
                    mass: 0.0,
                    mobility: 0.0,
                    radius: 0.0,
                    mask: None,
                    owner: Some(owner),
                };
                let point = self.add(held, position);
                let guide = Guide {
                    point,
                    lead: Lead::Anchor(anchor, owner, number),
                    offset: DVec3::ZERO,
                };
                if anchor.at.constant().is_none() {
                    self.system.guides.push(guide);
                }
                Some(point)
            }
        };
        let span = self.model.scene.things[owner.index()].span;
        found.ok_or_else(|| {
            self.error_about(
                owner,
                span,
                "has an end on something that `edits` has removed",
                "remove it",
            )
        })
    }

    /// The point of a particle, or that at a body's centre of mass.
    fn center(&mut self, thing: ThingId) -> Assembled<Option<usize>> {
        match self.system.parts[thing.index()] {
            Some(Part::Particle(point) | Part::Body(point)) => return Ok(Some(point)),
            Some(_) => return Ok(None),
            None => {}
        }
        let Some(body_mass) = self.start.body_mass(thing)? else {
            return Ok(None);
        };
        let point = self.mount(thing, &body_mass, None, body_mass.center);
        self.system.parts[thing.index()] = Some(Part::Body(point));
        Ok(Some(point))
    }

    /// The point at a position on a body. Ends in one place share it.
    fn on_body(&mut self, body: ThingId, at: DVec3) -> Assembled<Option<usize>> {
        let Some(body_mass) = self.start.body_mass(body)? else {
            return Ok(None);
        };
        let position = self.start.placement(body)?.point(at);
        let key = (body, at.to_array().map(f64::to_bits));
        if position.distance(body_mass.center) <= 1e-9 {
            return self.center(body);
        }
        let point = self
            .off_center_points
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.mount(body, &body_mass, Some(at), position));
        self.off_center_points.insert(key, point);
        Ok(Some(point))
    }

    /// Adds a point that stands in for a body.
    fn mount(
        &mut self,
        body: ThingId,
        body_mass: &BodyMass,
        at: Option<DVec3>,
        position: DVec3,
    ) -> usize {
        let turning = at.map_or(0.0, |_| {
            position.distance_squared(body_mass.center) / body_mass.min_inertia
        });
        let mobility = if body_mass.is_fixed {
            0.0
        } else {
            1.0 / body_mass.mass + turning
        };
        let (mass, radius) = if at.is_none() {
            (body_mass.mass, BodyMass::radius_of(body_mass.volume))
        } else {
            (0.0, 0.0)
        };
        let point = self.add(
            Point {
                mass,
                mobility,
                radius,
                mask: None,
                owner: Some(body),
            },
            position,
        );
        self.system.mounts.push(Mount {
            point,
            body,
            at,
            mobility,
        });
        point
    }

    /// Divides each body among its points, since each has only its share of the body to hold it
    /// back.
    fn share_body_mobility(&mut self) {
        let mut counts = vec![0.0; self.system.parts.len()];
        for mount in &self.system.mounts {
            counts[mount.body.index()] += 1.0;
        }
        for mount in &mut self.system.mounts {
            mount.mobility *= counts[mount.body.index()];
            self.system.points[mount.point].mobility = mount.mobility;
        }
    }
}
