//! Puts a web together from a model, as that is at the start of a replication.

use std::collections::HashMap;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::{self, Dimension};
use diorama_geometry::{Placement, Pose, Shape};
use glam::DVec3;

use super::{Guide, Lead, Link, MassSpringSystem, Measured, Mount, Part, Point};
use crate::{Anchor, Body, End, Formula, Model, Particle, Placing, Spring, ThingId, Value};

/// Each pulls at each, in every step.
const MAX_ATTRACTED: usize = 10_000;

type Assembled<T> = Result<T, Box<Diagnostic>>;

/// The model at time 0.
pub trait Start {
    /// `field` names the draws of this thing's formula.
    fn value(&mut self, thing: ThingId, field: &str, formula: &Formula) -> Assembled<Value>;
    fn placement(&mut self, thing: ThingId) -> Assembled<Placement>;
    /// With none, it is no body.
    fn heft(&mut self, thing: ThingId) -> Assembled<Option<BodyMass>>;
}

/// How a body takes a force.
#[derive(Clone, Copy, Debug)]
pub struct BodyMass {
    pub mass: f64,
    /// Whether it is never free.
    pub is_fixed: bool,
    /// Of mass, in the world.
    pub center: DVec3,
    /// About the axis that it turns round most easily.
    pub least_inertia: f64,
    pub volume: f64,
}

impl BodyMass {
    pub fn new(body: &Body, shape: &Shape, pose: Pose, mass: f64) -> BodyMass {
        let solid = shape.solid(pose.scale);
        // No eigenvalue is above the greatest sum of a row.
        let most_mobility = (solid.inertia(1.0).inverse().abs() * DVec3::ONE).max_element() / mass;
        let center = pose.at + pose.turn * solid.center;
        let volume = solid.volume;
        BodyMass {
            mass,
            is_fixed: !body.is_ever_free(),
            center,
            least_inertia: 1.0 / most_mobility,
            volume,
        }
    }

    /// Of a ball with this volume.
    pub fn radius_of(volume: f64) -> f64 {
        libm::cbrt(volume * 0.75 / std::f64::consts::PI)
    }
}

pub(super) struct Assembly<'m, 's> {
    pub model: &'m Model,
    pub start: &'s mut dyn Start,
    pub web: MassSpringSystem<'m>,
    /// The points that are off a body's centre, by the bits of their coordinates.
    off_center: HashMap<(ThingId, [u64; 3]), usize>,
}

impl<'m> MassSpringSystem<'m> {
    pub fn new(model: &'m Model, start: &mut dyn Start) -> Assembled<MassSpringSystem<'m>> {
        let web = MassSpringSystem {
            parts: vec![None; model.scene.things.len()],
            ..MassSpringSystem::default()
        };
        let soft = &model.soft;
        let mut assembly = Assembly {
            model,
            start,
            web,
            off_center: HashMap::new(),
        };
        soft.particles
            .iter()
            .try_for_each(|particle| assembly.particle(particle))?;
        soft.cloths
            .iter()
            .try_for_each(|cloth| assembly.cloth(cloth))?;
        for spring in &soft.springs {
            let link = assembly.link(spring, Dimension::LENGTH)?;
            assembly.web.parts[spring.thing.index()] =
                Some(Part::Spring(assembly.web.springs.len()));
            assembly.web.springs.push(link);
        }
        soft.bends.iter().try_for_each(|bend| assembly.bend(bend))?;
        let pushed = soft
            .forces
            .iter()
            .flat_map(|force| force.on.iter().copied());
        let all = model
            .physics
            .bodies
            .iter()
            .map(|body| body.thing)
            .filter(|_| soft.reaches_all_bodies());
        pushed
            .chain(all)
            .try_for_each(|thing| assembly.center(thing).map(|_| ()))?;
        assembly.share_bodies();
        let masses = assembly
            .web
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
        Ok(assembly.web)
    }
}

impl<'m> Assembly<'m, '_> {
    pub fn add(&mut self, point: Point, position: DVec3) -> usize {
        self.web.points.push(point);
        self.web.positions.push(position);
        self.web.velocities.push(DVec3::ZERO);
        self.web.points.len() - 1
    }

    pub fn refusal(&self, thing: ThingId, span: Span, clause: &str, help: &str) -> Box<Diagnostic> {
        let message = format!("`{}` {clause}", self.model.scene.things[thing.index()].name);
        Diagnostic::error(Code::Value, message)
            .label(span, "")
            .help(help)
            .into()
    }

    /// A number that is not negative; a mass must be above 0.
    pub fn amount(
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
            .ok_or_else(|| self.too_early(thing, formula))?;
        let is_mass = dimension == Dimension::MASS;
        if number.is_finite()
            && if is_mass {
                number.recip().is_finite() && number > 0.0
            } else {
                number >= 0.0
            }
        {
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
        Err(self.refusal(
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
            .ok_or_else(|| self.too_early(thing, formula))
    }

    fn too_early(&self, thing: ThingId, formula: &Formula) -> Box<Diagnostic> {
        let help = "at the start, a formula can read where things are, but not yet what particles and springs give";
        self.refusal(
            thing,
            formula.span,
            "reads something that has no value at the start",
            help,
        )
    }

    /// Where an anchor starts. `number` tells those of one owner apart.
    pub fn anchored(&mut self, anchor: &Anchor, owner: ThingId, number: usize) -> Assembled<DVec3> {
        Ok(anchor
            .base
            .point(self.vector(owner, &number.to_string(), &anchor.at)?))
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
            self.amount(thing, "mass", mass, Dimension::MASS)
        })?;
        let radius = self.amount(thing, "radius", &particle.radius, Dimension::LENGTH)?;
        let (mobility, mask) = if is_fixed {
            (0.0, None)
        } else {
            (1.0 / mass, Some(mask))
        };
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
        self.web.velocities[point] =
            base.0
                .transform_vector3(self.vector(thing, "velocity", &particle.velocity)?);
        self.web.parts[thing.index()] = Some(Part::Particle(point));
        if is_fixed
            && !matches!(
                self.model.scene.things[thing.index()].placing.at_first(),
                Placing::Still(_)
            )
        {
            self.web.guides.push(Guide {
                point,
                lead: Lead::Thing(thing),
                offset: DVec3::ZERO,
            });
        }
        Ok(())
    }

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
        link.stiffness = self.amount(thing, "stiffness", &spring.stiffness, stiffness)?;
        link.damping = self.amount(thing, "damping", &spring.damping, damping)?;
        link.rest = match &spring.rest {
            Some(rest) => self.amount(thing, "rest", rest, measure)?,
            None => link.measure(&self.web.positions).value,
        };
        Ok(link)
    }

    fn bend(&mut self, bend: &'m Spring<3>) -> Assembled<()> {
        let link = self.link(bend, Dimension::ANGLE)?;
        let thing = bend.thing;
        if link
            .arms(&self.web.positions)
            .0
            .iter()
            .any(|arm| arm.length() < 1e-12)
        {
            let span = self.model.scene.things[thing.index()].span;
            let clause = "has no angle, as an end is at its middle";
            return Err(self.refusal(
                thing,
                span,
                clause,
                "start the second of `between` apart from the other two",
            ));
        }
        if let Some(rest) = bend
            .rest
            .as_ref()
            .filter(|_| link.rest > std::f64::consts::PI + 1e-9)
        {
            return Err(self.refusal(
                thing,
                rest.span,
                "has a `rest` above 180 deg",
                "180 deg is a straight line",
            ));
        }
        self.web.parts[thing.index()] = Some(Part::Bend(self.web.bends.len()));
        self.web.bends.push(link);
        Ok(())
    }

    fn end(&mut self, end: &'m End, owner: ThingId, number: usize) -> Assembled<usize> {
        let found = match *end {
            End::Particle(thing) => self.center(thing)?,
            End::OfCloth(thing, point) => match self.web.parts[thing.index()] {
                Some(Part::Cloth(sheet)) => {
                    self.web.sheets[sheet].of_mesh.get(point as usize).copied()
                }
                _ => None,
            },
            End::OnBody(body, at) => self.on_body(body, at)?,
            End::Anchor(ref anchor) => {
                let position = self.anchored(anchor, owner, number)?;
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
                self.web
                    .guides
                    .extend(anchor.at.constant().is_none().then_some(guide));
                Some(point)
            }
        };
        let span = self.model.scene.things[owner.index()].span;
        found.ok_or_else(|| {
            self.refusal(
                owner,
                span,
                "has an end on something that `edits` has removed",
                "remove it",
            )
        })
    }

    /// The point of a particle, or that at a body's centre of mass.
    fn center(&mut self, thing: ThingId) -> Assembled<Option<usize>> {
        match self.web.parts[thing.index()] {
            Some(Part::Particle(point) | Part::Body(point)) => return Ok(Some(point)),
            Some(_) => return Ok(None),
            None => {}
        }
        let Some(heft) = self.start.heft(thing)? else {
            return Ok(None);
        };
        let point = self.mount(thing, &heft, None, heft.center);
        self.web.parts[thing.index()] = Some(Part::Body(point));
        Ok(Some(point))
    }

    fn on_body(&mut self, body: ThingId, at: DVec3) -> Assembled<Option<usize>> {
        let Some(heft) = self.start.heft(body)? else {
            return Ok(None);
        };
        let position = self.start.placement(body)?.point(at);
        let key = (body, at.to_array().map(f64::to_bits));
        if position.distance(heft.center) <= 1e-9 {
            return self.center(body);
        }
        let point = self
            .off_center
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.mount(body, &heft, Some(at), position));
        self.off_center.insert(key, point);
        Ok(Some(point))
    }

    fn mount(
        &mut self,
        body: ThingId,
        heft: &BodyMass,
        at: Option<DVec3>,
        position: DVec3,
    ) -> usize {
        let turning = at.map_or(0.0, |_| {
            position.distance_squared(heft.center) / heft.least_inertia
        });
        let mobility = if heft.is_fixed {
            0.0
        } else {
            1.0 / heft.mass + turning
        };
        let (mass, radius) = if at.is_none() {
            (heft.mass, BodyMass::radius_of(heft.volume))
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
        self.web.mounts.push(Mount {
            point,
            body,
            at,
            mobility,
        });
        point
    }

    /// Each point on a body has only its share of the body to hold it back.
    fn share_bodies(&mut self) {
        let mut counts = vec![0.0; self.web.parts.len()];
        for mount in self.web.mounts.iter() {
            counts[mount.body.index()] += 1.0;
        }
        for mount in &mut self.web.mounts {
            mount.mobility *= counts[mount.body.index()];
            self.web.points[mount.point].mobility = mount.mobility;
        }
    }
}
