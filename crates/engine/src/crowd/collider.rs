//! Placed shapes as members meet them: obstacles, the ground, and surfaces to keep to.

use std::f64::consts::TAU;
use std::sync::{Arc, OnceLock};

use diorama_geometry::{Bounds, Placement, Shape, SurfacePoint};
use glam::{DVec2, DVec3};

/// The distance in metres that even a member of no radius keeps from an obstacle.
const SKIN: f64 = 1e-3;
/// The tolerance for rounding in tests of contact, in metres.
const SLACK: f64 = 1e-9;

/// A placed shape, prepared for distance queries.
#[derive(Debug)]
pub struct Collider {
    shape: Arc<Shape>,
    placement: Placement,
    bounds: Bounds,
    /// For a box with square corners, its unit axes and half its sides. It has a closed-form
    /// distance.
    cuboid: Option<([DVec3; 3], DVec3)>,
    /// The mesh of a box, which would otherwise be made anew for each query.
    triangles: OnceLock<Shape>,
}

/// The signed distance from a surface to a point.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    /// The distance, which is negative inside a solid.
    pub distance: f64,
    /// The unit vector along which the distance grows.
    pub outward: DVec3,
}

impl Collider {
    pub fn new(shape: Arc<Shape>, placement: Placement) -> Collider {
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
        Collider {
            shape,
            placement,
            bounds,
            cuboid,
            triangles: OnceLock::new(),
        }
    }

    /// The shape to run queries on.
    fn surface(&self) -> &Shape {
        match *self.shape {
            Shape::Box { .. } => self
                .triangles
                .get_or_init(|| Shape::Mesh(self.shape.mesh())),
            _ => &self.shape,
        }
    }

    /// Whether its bounds are within `reach` of a point. The shape itself may be further.
    fn is_within(&self, reach: f64, point: DVec3) -> bool {
        (self.bounds.min - point)
            .max(point - self.bounds.max)
            .max_element()
            <= reach
    }

    /// The signed distance to a point. There is none from a shape without area.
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
        let SurfacePoint { position, normal } = self.surface().closest(&self.placement, point)?;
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

    /// The first point of its surface straight under a point, or else the first over it.
    fn below(&self, point: DVec3) -> Option<SurfacePoint> {
        self.surface().below(&self.placement, point)
    }
}

/// The height and the slope of the highest ground under a point, or else of the lowest over it.
pub fn ground_under(ground: &[Collider], point: DVec3) -> Option<(f64, DVec2)> {
    let spots = ground.iter().filter_map(|collider| collider.below(point));
    let rank = |spot: &SurfacePoint| (spot.position.z > point.z, (spot.position.z - point.z).abs());
    let better = |best: SurfacePoint, spot: SurfacePoint| {
        if rank(&spot) < rank(&best) {
            spot
        } else {
            best
        }
    };
    let SurfacePoint { position, normal } = spots.reduce(better)?;
    let slope = -normal.truncate() * normal.z.signum() / normal.z.abs().max(0.05);
    Some((position.z, slope))
}

/// A member as obstacles meet it: a sphere, which on the ground stands on the member's position.
#[derive(Clone, Copy)]
pub struct MemberSphere {
    radius: f64,
    is_flying: bool,
}

impl MemberSphere {
    pub fn new(radius: f64, is_flying: bool) -> MemberSphere {
        MemberSphere {
            radius: radius.max(SKIN),
            is_flying,
        }
    }

    /// The gap between its own surface and a collider, unless that is more than `reach`. `outward`
    /// is a direction that the member can move in, or zero.
    fn gap(self, collider: &Collider, position: DVec3, reach: f64) -> Option<Gap> {
        let center = if self.is_flying {
            position
        } else {
            position + DVec3::Z * self.radius
        };
        if !collider.is_within(reach + self.radius, center) {
            return None;
        }
        let Gap { distance, outward } = collider.gap(center)?;
        let distance = distance - self.radius;
        let level = outward.truncate().length();
        let gap = if self.is_flying {
            Gap { distance, outward }
        } else if level > 1e-6 {
            // The level distance to the plane that touches the solid at its nearest point.
            Gap {
                distance: distance / level,
                outward: outward.with_z(0.0) / level,
            }
        } else if distance < -SLACK {
            Gap {
                distance,
                outward: DVec3::ZERO,
            }
        } else {
            return None;
        };
        (gap.distance <= reach).then_some(gap)
    }

    /// The gap to the first collider that it is inside.
    fn overlap<'s>(
        self,
        colliders: impl Iterator<Item = &'s Collider>,
        position: DVec3,
    ) -> Option<Gap> {
        colliders
            .filter_map(|collider| self.gap(collider, position, 0.0))
            .find(|gap| gap.distance < -SLACK)
    }

    /// Finds how far it can go along a unit vector, within `reach`, until it is `margin` from a
    /// collider. Also returns the normal there. This is sphere tracing, which needs only distances.
    pub fn cast(
        self,
        collider: &Collider,
        from: DVec3,
        direction: DVec3,
        reach: f64,
        margin: f64,
    ) -> Option<(f64, DVec3)> {
        let middle = from + direction * (reach / 2.0);
        if !collider.is_within(reach / 2.0 + 2.0 * self.radius + margin, middle) {
            return None;
        }
        let mut travelled = 0.0;
        for _ in 0..24 {
            let gap = self.gap(
                collider,
                from + direction * travelled,
                reach - travelled + margin,
            )?;
            let closing = -gap.outward.dot(direction);
            if gap.distance <= margin && closing > 0.01 {
                return Some((travelled, gap.outward));
            }
            // What is convex lies wholly behind the plane that touches it.
            if closing <= 0.01 && !matches!(*collider.shape, Shape::Mesh(_)) {
                return None;
            }
            travelled += (gap.distance - margin / 2.0).max(reach / 24.0);
        }
        None
    }

    /// Moves by `step`, and slides along what is in the way. Returns where it ends, and what is
    /// left of `velocity`.
    pub fn slide(
        self,
        colliders: &[&Collider],
        mut position: DVec3,
        step: DVec3,
        mut velocity: DVec3,
    ) -> (DVec3, DVec3) {
        // The plane at a mesh's nearest point hides its other walls, so it is looked at again after
        // each radius.
        let has_mesh = colliders
            .iter()
            .any(|collider| matches!(*collider.shape, Shape::Mesh(_)));
        let pieces = if has_mesh {
            (2.0 * step.length() / self.radius).ceil().clamp(1.0, 32.0)
        } else {
            1.0
        };
        for _ in 0..pieces as u32 {
            let mut piece = step / pieces;
            let gaps: Vec<Gap> = colliders
                .iter()
                .filter_map(|collider| self.gap(collider, position, piece.length()))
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

    /// The colliders that it could touch on a path as long as `reach`.
    pub fn nearby<'s>(
        self,
        colliders: impl Iterator<Item = &'s Collider>,
        position: DVec3,
        reach: f64,
    ) -> Vec<&'s Collider> {
        colliders
            .filter(|collider| collider.is_within(reach + 2.0 * self.radius, position))
            .collect()
    }

    /// Finds a free position nearby, unless there is none within a kilometre. `settle` puts a point
    /// on the ground, if it can.
    ///
    /// It first pushes out along the normals. If that fails, it tries ever wider rings of
    /// directions, and bisects along each.
    pub fn escape<'s>(
        self,
        colliders: impl Iterator<Item = &'s Collider> + Clone,
        position: DVec3,
        settle: impl Fn(DVec3) -> Option<DVec3>,
    ) -> Option<DVec3> {
        let mut pushed = position;
        for _ in 0..4 {
            let Some(gap) = self.overlap(colliders.clone(), pushed) else {
                return Some(pushed);
            };
            // On the ground, a face that looks mostly up or down has its way out far off.
            if !self.is_flying && -gap.distance > 2.0 * self.radius {
                break;
            }
            pushed = settle(pushed - gap.outward * gap.distance).unwrap_or(pushed);
        }
        let free = |candidate: DVec3| {
            settle(candidate)
                .filter(|candidate| self.overlap(colliders.clone(), *candidate).is_none())
        };
        let level = (0..16).map(|step| DVec2::from_angle(f64::from(step) * TAU / 16.0).extend(0.0));
        let directions: Vec<DVec3> = level.chain(self.is_flying.then_some(DVec3::Z)).collect();
        let mut rings =
            std::iter::successors(Some(SKIN), |far| Some(far * 1.2)).take_while(|far| *far < 1e3);
        let far = rings.find(|&far| {
            directions
                .iter()
                .any(|&direction| free(position + direction * far).is_some())
        })?;
        let shortest = |direction: DVec3| {
            let mut blocked = far / 1.2;
            let mut open = far;
            for _ in 0..20 {
                let middle = blocked.midpoint(open);
                if free(position + direction * middle).is_some() {
                    open = middle;
                } else {
                    blocked = middle;
                }
            }
            free(position + direction * open).map(|candidate| (open, candidate))
        };
        directions
            .iter()
            .copied()
            .filter_map(shortest)
            .min_by(|one, other| one.0.total_cmp(&other.0))
            .map(|(_, candidate)| candidate)
    }
}
