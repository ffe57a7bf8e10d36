//! Placed shapes as members meet them: obstacles, the ground, and surfaces to keep to.

use std::f64::consts::TAU;
use std::sync::{Arc, OnceLock};

use diorama_geometry::{Bounds, Placement, Shape, Spot};
use glam::{DVec2, DVec3};

/// What even a member of no radius keeps from an obstacle, in metres.
const SKIN: f64 = 1e-3;
/// Room for rounding in who touches what, in metres.
const SLACK: f64 = 1e-9;

#[derive(Debug)]
pub struct Solid {
    shape: Arc<Shape>,
    placement: Placement,
    bounds: Bounds,
    /// Of a box with square corners: its unit axes, and half its sides.
    cuboid: Option<([DVec3; 3], DVec3)>,
    /// A box would make its triangles anew for each question.
    triangles: OnceLock<Shape>,
}

/// How a point lies to a surface.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    /// Negative inside a solid.
    pub distance: f64,
    /// The unit vector along which the distance grows.
    pub outward: DVec3,
}

impl Solid {
    pub fn new(shape: Arc<Shape>, placement: Placement) -> Solid {
        let cuboid = match *shape {
            Shape::Box { size } if !placement.shears() => {
                let pose = placement.pose();
                Some((
                    DVec3::AXES.map(|axis| pose.turn * axis),
                    (size * pose.scale).abs() / 2.0,
                ))
            }
            _ => None,
        };
        // A plane is solid all the way down.
        let everywhere = Bounds {
            min: DVec3::NEG_INFINITY,
            max: DVec3::INFINITY,
        };
        let bounds = if *shape == Shape::Plane {
            everywhere
        } else {
            shape.bounds_at(&placement)
        };
        Solid {
            shape,
            placement,
            bounds,
            cuboid,
            triangles: OnceLock::new(),
        }
    }

    fn surface(&self) -> &Shape {
        match *self.shape {
            Shape::Box { .. } => self
                .triangles
                .get_or_init(|| Shape::Mesh(self.shape.mesh())),
            _ => &self.shape,
        }
    }

    /// It may say yes for one that is further.
    fn is_within(&self, reach: f64, point: DVec3) -> bool {
        (self.bounds.min - point)
            .max(point - self.bounds.max)
            .max_element()
            <= reach
    }

    /// There is none to a shape without area.
    pub fn gap(&self, point: DVec3) -> Option<Gap> {
        if let Some((axes, half)) = self.cuboid {
            let local = DVec3::from(axes.map(|axis| axis.dot(point - self.placement.position())));
            let beyond = local.abs() - half;
            let (distance, outward) = match beyond.max(DVec3::ZERO).try_normalize() {
                Some(outward) => (outward.dot(beyond), outward),
                None => (beyond.max_element(), DVec3::AXES[beyond.max_position()]),
            };
            let outward = outward * local.signum();
            return Some(Gap {
                distance,
                outward: axes[0] * outward.x + axes[1] * outward.y + axes[2] * outward.z,
            });
        }
        let Spot { position, normal } = self.surface().closest(&self.placement, point)?;
        let away = point - position;
        let distance = point.distance(position);
        if distance <= SLACK {
            return Some(Gap {
                distance: 0.0,
                outward: normal,
            });
        }
        // At a sharp corner of a mesh, a face's normal can point away from a point outside.
        let is_covered = || {
            self.below(point)
                .is_some_and(|spot| spot.position.z > point.z && spot.normal.z > 0.0)
        };
        let side = away.dot(normal) / distance;
        let is_inside = side < -0.999 || (side < 0.0 && is_covered());
        let distance = if is_inside { -distance } else { distance };
        Some(Gap {
            distance,
            outward: away / distance,
        })
    }

    fn below(&self, point: DVec3) -> Option<Spot> {
        self.surface().below(&self.placement, point)
    }
}

/// The height and the slope of the highest ground under a point, or else of the lowest over it.
pub fn footing(ground: &[Solid], point: DVec3) -> Option<(f64, DVec2)> {
    let spots = ground.iter().filter_map(|solid| solid.below(point));
    let rank = |spot: &Spot| (spot.position.z > point.z, (spot.position.z - point.z).abs());
    let Spot { position, normal } = spots.reduce(|best, spot| {
        if rank(&spot) < rank(&best) {
            spot
        } else {
            best
        }
    })?;
    Some((
        position.z,
        -normal.truncate() * normal.z.signum() / normal.z.abs().max(0.05),
    ))
}

/// A member as obstacles meet it: a ball, which on the ground stands on the member's position.
#[derive(Clone, Copy)]
pub struct Ball {
    radius: f64,
    is_flying: bool,
}

impl Ball {
    pub fn new(radius: f64, is_flying: bool) -> Ball {
        Ball {
            radius: radius.max(SKIN),
            is_flying,
        }
    }

    /// From its own surface, and with `outward` a way that it can go, or zero. `None` if that is more than `reach`.
    fn gap(self, solid: &Solid, position: DVec3, reach: f64) -> Option<Gap> {
        let center = if self.is_flying {
            position
        } else {
            position + DVec3::Z * self.radius
        };
        let Gap { distance, outward } = solid
            .is_within(reach + self.radius, center)
            .then(|| solid.gap(center))??;
        let distance = distance - self.radius;
        let gap = match outward.truncate().length() {
            _ if self.is_flying => Gap { distance, outward },
            // Up to the plane that touches the solid at its nearest point.
            level if level > 1e-6 => Gap {
                distance: distance / level,
                outward: outward.with_z(0.0) / level,
            },
            _ if distance < -SLACK => Gap {
                distance,
                outward: DVec3::ZERO,
            },
            _ => return None,
        };
        (gap.distance <= reach).then_some(gap)
    }

    fn overlap<'s>(self, solids: impl Iterator<Item = &'s Solid>, position: DVec3) -> Option<Gap> {
        solids
            .filter_map(|solid| self.gap(solid, position, 0.0))
            .find(|gap| gap.distance < -SLACK)
    }

    /// How far it can go along a unit vector, within `reach`, until it is `margin` from a solid; and the way out there.
    pub fn cast(
        self,
        solid: &Solid,
        from: DVec3,
        way: DVec3,
        reach: f64,
        margin: f64,
    ) -> Option<(f64, DVec3)> {
        if !solid.is_within(
            reach / 2.0 + 2.0 * self.radius + margin,
            from + way * (reach / 2.0),
        ) {
            return None;
        }
        let mut gone = 0.0;
        for _ in 0..24 {
            let gap = self.gap(solid, from + way * gone, reach - gone + margin)?;
            let closing = -gap.outward.dot(way);
            if gap.distance <= margin && closing > 0.01 {
                return Some((gone, gap.outward));
            }
            // What is convex lies wholly behind the plane that touches it.
            if closing <= 0.01 && !matches!(*solid.shape, Shape::Mesh(_)) {
                return None;
            }
            gone += (gap.distance - margin / 2.0).max(reach / 24.0);
        }
        None
    }

    /// Goes by `step`, and slides along what is in the way. Gives where it ends, and what is left of `velocity`.
    pub fn slide(
        self,
        solids: &[&Solid],
        mut position: DVec3,
        step: DVec3,
        mut velocity: DVec3,
    ) -> (DVec3, DVec3) {
        // The plane at a mesh's nearest point hides its other walls, so it is looked at again after each radius.
        let has_mesh = solids
            .iter()
            .any(|solid| matches!(*solid.shape, Shape::Mesh(_)));
        let pieces = if has_mesh {
            (2.0 * step.length() / self.radius).ceil().clamp(1.0, 32.0)
        } else {
            1.0
        };
        for _ in 0..pieces as u32 {
            let mut piece = step / pieces;
            let gaps: Vec<Gap> = solids
                .iter()
                .filter_map(|solid| self.gap(solid, position, piece.length()))
                .collect();
            let excess = |gap: &Gap, piece: DVec3| -gap.outward.dot(piece) - gap.distance.max(0.0);
            for gap in &gaps {
                if excess(gap, piece) > 0.0 {
                    piece += gap.outward * excess(gap, piece);
                    velocity -= gap.outward * gap.outward.dot(velocity).min(0.0);
                }
            }
            // In a corner, sliding along one wall leads into the other.
            if gaps.iter().any(|gap| excess(gap, piece) > SLACK) {
                return (position, DVec3::ZERO);
            }
            position += piece;
        }
        (position, velocity)
    }

    /// The solids that it could touch on a way of this length.
    pub fn nearby<'s>(
        self,
        solids: impl Iterator<Item = &'s Solid>,
        position: DVec3,
        reach: f64,
    ) -> Vec<&'s Solid> {
        solids
            .filter(|solid| solid.is_within(reach + 2.0 * self.radius, position))
            .collect()
    }

    /// A free place nearby, unless there is none within a kilometre. `settle` puts a point on the ground, if it can.
    pub fn escape<'s>(
        self,
        solids: impl Iterator<Item = &'s Solid> + Clone,
        position: DVec3,
        settle: impl Fn(DVec3) -> Option<DVec3>,
    ) -> Option<DVec3> {
        let mut pushed = position;
        for _ in 0..4 {
            let Some(gap) = self.overlap(solids.clone(), pushed) else {
                return Some(pushed);
            };
            // On the ground, a face that looks mostly up or down has its way out far off.
            if !self.is_flying && -gap.distance > 2.0 * self.radius {
                break;
            }
            pushed = settle(pushed - gap.outward * gap.distance).unwrap_or(pushed);
        }
        let free = |place: DVec3| {
            settle(place).filter(|place| self.overlap(solids.clone(), *place).is_none())
        };
        let level = (0..16).map(|step| DVec2::from_angle(f64::from(step) * TAU / 16.0).extend(0.0));
        let ways: Vec<DVec3> = level.chain(self.is_flying.then_some(DVec3::Z)).collect();
        let mut rings =
            std::iter::successors(Some(SKIN), |far| Some(far * 1.2)).take_while(|far| *far < 1e3);
        let far =
            rings.find(|&far| ways.iter().any(|&way| free(position + way * far).is_some()))?;
        let shortest = |way: DVec3| {
            let mut blocked = far / 1.2;
            let mut open = far;
            for _ in 0..20 {
                let middle = blocked.midpoint(open);
                *(if free(position + way * middle).is_some() {
                    &mut open
                } else {
                    &mut blocked
                }) = middle;
            }
            free(position + way * open).map(|place| (open, place))
        };
        ways.iter()
            .copied()
            .filter_map(shortest)
            .min_by(|one, other| one.0.total_cmp(&other.0))
            .map(|(_, place)| place)
    }
}
