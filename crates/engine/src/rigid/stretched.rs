//! Round solids that are scaled unevenly, such as an ellipsoid. Parry has none, and one made of
//! facets would not roll. They are given by their support functions, for GJK.

use std::f64::consts::FRAC_PI_2;

use glam::DVec3;
use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingSphere};
use rapier3d_f64::parry::mass_properties::MassProperties;
use rapier3d_f64::parry::math::Pose;
use rapier3d_f64::parry::query::details::{
    local_point_projection_on_support_map, local_ray_intersection_with_support_map_with_params,
};
use rapier3d_f64::parry::query::gjk::VoronoiSimplex;
use rapier3d_f64::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use rapier3d_f64::parry::shape::{
    Cylinder, FeatureId, PolygonalFeature, PolygonalFeatureMap, Segment, Shape, ShapeType,
    SupportMap, TypedShape,
};

/// A round solid with a radius of 1.
#[derive(Clone, Copy, Debug)]
pub enum Round {
    Ball,
    /// A cylinder from −1 to 1 along Y.
    Cylinder,
    /// A capsule along Z, with half the length of its straight part.
    Capsule(f64),
}

/// A round solid, scaled along each axis.
#[derive(Clone, Copy, Debug)]
pub struct Stretched {
    pub round: Round,
    pub scale: DVec3,
}

/// Parry's shape for [`Round::Cylinder`].
const CYLINDER: Cylinder = Cylinder {
    half_height: 1.0,
    radius: 1.0,
};

impl Stretched {
    /// The half extents of its bounds.
    fn reach(&self) -> DVec3 {
        let unscaled = match self.round {
            Round::Capsule(half) => DVec3::ONE.with_z(1.0 + half),
            Round::Ball | Round::Cylinder => DVec3::ONE,
        };
        self.scale * unscaled
    }

    /// The support point of the scaled unit ball.
    fn on_ball(&self, direction: DVec3) -> DVec3 {
        (direction * self.scale).normalize_or(DVec3::X) * self.scale
    }
}

impl SupportMap for Stretched {
    fn local_support_point(&self, direction: DVec3) -> DVec3 {
        match self.round {
            Round::Ball => self.on_ball(direction),
            Round::Cylinder => CYLINDER.local_support_point(direction * self.scale) * self.scale,
            Round::Capsule(half) => {
                self.on_ball(direction) + DVec3::Z * (half * self.scale.z).copysign(direction.z)
            }
        }
    }
}

impl PolygonalFeatureMap for Stretched {
    fn local_support_feature(&self, direction: DVec3, feature: &mut PolygonalFeature) {
        let point = self.on_ball(direction);
        match self.round {
            Round::Ball => {
                *feature = PolygonalFeature {
                    num_vertices: 1,
                    ..Segment::new(point, point).into()
                }
            }
            Round::Capsule(half) => {
                let along = DVec3::Z * half * self.scale.z;
                *feature = Segment::new(point - along, point + along).into();
            }
            Round::Cylinder => {
                // Which face it is goes by the direction itself, and where on the rim by the
                // stretched one.
                let rim = (direction * self.scale).with_y(0.0).normalize_or_zero()
                    * direction.with_y(0.0).length();
                CYLINDER.local_support_feature(rim.with_y(direction.y), feature);
                feature.vertices = feature.vertices.map(|corner| corner * self.scale);
            }
        }
    }
}

impl PointQuery for Stretched {
    fn project_local_point(&self, point: DVec3, solid: bool) -> PointProjection {
        local_point_projection_on_support_map(self, &mut VoronoiSimplex::new(), point, solid)
    }

    fn project_local_point_and_get_feature(&self, point: DVec3) -> (PointProjection, FeatureId) {
        (self.project_local_point(point, false), FeatureId::Face(0))
    }
}

impl RayCast for Stretched {
    fn cast_local_ray_and_get_normal(
        &self,
        ray: &Ray,
        most: f64,
        solid: bool,
    ) -> Option<RayIntersection> {
        local_ray_intersection_with_support_map_with_params(
            self,
            &mut VoronoiSimplex::new(),
            ray,
            most,
            solid,
        )
    }
}

impl Shape for Stretched {
    fn compute_local_aabb(&self) -> Aabb {
        Aabb::new(-self.reach(), self.reach())
    }

    fn compute_aabb(&self, pose: &Pose) -> Aabb {
        let reach = |axis: DVec3| {
            let own = pose.rotation.inverse() * axis;
            self.local_support_point(own).dot(own)
        };
        Aabb::from_half_extents(pose.translation, DVec3::AXES.map(reach).into())
    }

    fn compute_local_bounding_sphere(&self) -> BoundingSphere {
        BoundingSphere::new(DVec3::ZERO, self.reach().length())
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(*self)
    }

    fn scale_dyn(&self, scale: DVec3, _: u32) -> Option<Box<dyn Shape>> {
        Some(Box::new(Stretched {
            scale: self.scale * scale.abs(),
            ..*self
        }))
    }

    /// The mass properties of its bounds. A body is given its exact ones, so rapier reads only the
    /// centre.
    fn mass_properties(&self, density: f64) -> MassProperties {
        MassProperties::from_cuboid(density, self.reach())
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::Custom(self)
    }

    fn ccd_thickness(&self) -> f64 {
        self.reach().min_element()
    }

    fn ccd_angular_thickness(&self) -> f64 {
        FRAC_PI_2
    }

    fn is_convex(&self) -> bool {
        true
    }

    fn as_support_map(&self) -> Option<&dyn SupportMap> {
        Some(self)
    }

    fn as_polygonal_feature_map(&self) -> Option<(&dyn PolygonalFeatureMap, f64)> {
        Some((self, 0.0))
    }
}
