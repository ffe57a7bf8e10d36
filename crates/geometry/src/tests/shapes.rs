//! Placements, solids and meshes against closed forms, and against their own triangles.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

use glam::{DQuat, DVec3, dvec3};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::{close, polyline, same};
use crate::*;

/// Seeded vectors with parts from −1 to 1.
fn vectors() -> impl FnMut() -> DVec3 {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    move || {
        [(); 3]
            .map(|()| random.next_u64() as i64 as f64 / i64::MAX as f64)
            .into()
    }
}

fn solids() -> [Shape; 5] {
    [
        Shape::Box {
            size: dvec3(1.0, 2.0, 3.0),
        },
        Shape::Sphere { radius: 1.5 },
        Shape::Ellipsoid {
            radii: dvec3(1.0, 2.0, 0.5),
        },
        Shape::Cylinder {
            radius: 1.0,
            height: 3.0,
        },
        Shape::Capsule {
            radius: 0.5,
            height: 2.0,
        },
    ]
}

#[test]
fn a_child_is_scaled_then_turned_then_moved_by_its_parent() {
    let table = Placement::new(
        dvec3(1.0, 2.0, 0.0),
        turn_of_angles(DVec3::Z * FRAC_PI_2),
        DVec3::splat(2.0),
    );
    let child = table * Placement::new(DVec3::X, DQuat::IDENTITY, DVec3::ONE);
    assert_eq!(
        (child.position(), child.forward(), child.up()),
        (dvec3(1.0, 4.0, 0.0), DVec3::Y, DVec3::Z)
    );
    assert_eq!(solids()[0].bounds_at(&child).max, dvec3(3.0, 5.0, 3.0));
    same(
        turn_of_angles(dvec3(FRAC_PI_2, 0.0, FRAC_PI_2)) * DVec3::Z,
        [1.0, 0.0, 0.0],
    );
}

#[test]
fn placements_come_apart_and_go_together_again() {
    let mut vector = vectors();
    for round in 0..300 {
        let angles = vector() * dvec3(PI, FRAC_PI_2, PI);
        same(angles_of_turn(turn_of_angles(angles)), angles.into());
        let way = vector().normalize();
        same(turn_toward(way) * DVec3::X, way.into());
        let kept = DVec3::from([1, 2, 4].map(|bit| f64::from(round & bit == 0)));
        let parent = Placement::new(vector(), turn_of_angles(angles), vector() * kept);
        assert!(
            parent.pose().placement().0.abs_diff_eq(parent.0, 1e-9),
            "{parent:?}"
        );
        let sheared = parent * Placement::new(vector(), turn_of_angles(vector()), vector());
        let (pose, turn) = sheared.pose_after_turn();
        let whole = pose.placement() * Placement::new(DVec3::ZERO, turn, DVec3::ONE);
        assert!(whole.0.abs_diff_eq(sheared.0, 1e-8), "{sheared:?}");
    }
}

#[test]
fn an_ellipsoid_has_the_area_of_the_closed_forms() {
    let area = |x, y, z| {
        Shape::Ellipsoid {
            radii: dvec3(x, y, z),
        }
        .area()
    };
    let e = 0.75_f64.sqrt();
    close(area(2.0, 2.0, 2.0), 16.0 * PI, 1e-12);
    close(
        area(1.0, 2.0, 1.0),
        TAU * (1.0 + 2.0 * libm::asin(e) / e),
        1e-12,
    );
    close(area(2.0, 1.0, 2.0), TAU * (4.0 + libm::atanh(e) / e), 1e-12);
    close(area(3.0, 2.0, 1e-9), 12.0 * PI, 1e-9);
}

#[test]
fn the_triangles_of_a_solid_are_closed_face_outward_and_come_near_its_measures() {
    for solid in solids() {
        let mesh = solid.mesh();
        close(mesh.signed_volume() / solid.volume(), 0.99, 0.0101);
        close(mesh.area() / solid.area(), 0.995, 0.0051);
        assert_eq!(
            2 * mesh.points().len(),
            solid.faces() + 4,
            "Euler's formula"
        );
        assert_eq!(Shape::Mesh(mesh).bounds(), solid.bounds());
    }
}

#[test]
fn exact_solids_agree_with_their_triangles_however_they_are_placed() {
    let mut vector = vectors();
    for solid in solids() {
        let meshed = Shape::Mesh(solid.mesh());
        for round in 0..60 {
            let scale = if round % 2 == 0 {
                DVec3::ONE
            } else {
                vector().map(|part| part / 2.0 + part.signum() / 2.0)
            };
            let placement = Placement::new(vector(), turn_of_angles(vector() * PI), scale);
            assert!(
                solid
                    .bounds_at(&placement)
                    .max
                    .abs_diff_eq(meshed.bounds_at(&placement).max, 0.02)
            );
            let point = placement.position() + vector() * if round % 3 == 0 { 0.4 } else { 3.0 };
            let [exact, rough] =
                [&solid, &meshed].map(|shape| shape.closest(&placement, point).unwrap());
            close(
                exact.position.distance(point),
                rough.position.distance(point),
                0.02,
            );
            let over =
                placement.position() + (vector() * 0.1).with_z(f64::from(round % 3 - 1) * 9.0);
            let [exact, rough] =
                [&solid, &meshed].map(|shape| shape.below(&placement, over).unwrap());
            close(
                (exact.position - rough.position).dot(exact.normal),
                0.0,
                0.02,
            );
            assert_eq!(
                [exact.normal.z > 0.0, rough.normal.z > 0.0],
                [round % 3 > 0; 2],
                "{solid:?}"
            );
        }
    }
}

#[test]
fn points_on_solids_are_exact() {
    let [cuboid, sphere, ellipsoid, cylinder, capsule] = solids();
    let closest =
        |shape: &Shape, point: [f64; 3]| shape.closest(&Placement::IDENTITY, point.into()).unwrap();
    same(closest(&cuboid, [5.0, 5.0, 1.0]).position, [0.5, 1.0, 1.0]);
    same(closest(&cuboid, [0.4, 0.0, 0.0]).normal, [1.0, 0.0, 0.0]);
    same(closest(&sphere, [3.0, 0.0, 4.0]).position, [0.9, 0.0, 1.2]);
    same(closest(&ellipsoid, [0.0; 3]).position, [0.0, 0.0, 0.5]);
    // 2 × the gradient (0.6, 0.4, 0) away from a point of the surface.
    same(
        closest(&ellipsoid, [1.8, 2.4, 0.0]).position,
        [0.6, 1.6, 0.0],
    );
    same(
        closest(&cylinder, [3.0, 4.0, 9.0]).position,
        [0.6, 0.8, 1.5],
    );
    same(
        closest(&cylinder, [0.1, 0.0, -1.4]).normal,
        [0.0, 0.0, -1.0],
    );
    same(closest(&capsule, [3.0, 0.0, 5.0]).position, [0.3, 0.0, 1.4]);
    let below = |shape: &Shape, point: [f64; 3]| shape.below(&Placement::IDENTITY, point.into());
    same(
        below(&sphere, [0.9, 0.0, 7.0]).unwrap().normal,
        [0.6, 0.0, 0.8],
    );
    same(
        below(&capsule, [0.3, 0.0, 0.0]).unwrap().position,
        [0.3, 0.0, 1.4],
    );
    same(
        below(&cuboid, [0.5, 1.0, 1.5]).unwrap().position,
        [0.5, 1.0, 1.5],
    );
    assert_eq!(
        solids().map(|solid| below(&solid, [2.1, 0.0, 9.0])),
        [None; 5]
    );
}

#[test]
fn the_floor_is_endless() {
    let slope = Placement::new(DVec3::Z, DQuat::from_rotation_y(-PI / 4.0), DVec3::ONE);
    same(
        Shape::Plane
            .below(&slope, dvec3(500.0, 7.0, 0.0))
            .unwrap()
            .position,
        [500.0, 7.0, 501.0],
    );
    same(
        Shape::Plane
            .closest(&slope, dvec3(2.0, 7.0, 1.0))
            .unwrap()
            .position,
        [1.0, 7.0, 2.0],
    );
    assert_eq!(
        Shape::Plane.bounds().max,
        dvec3(f64::INFINITY, f64::INFINITY, 0.0)
    );
}

#[test]
fn a_search_of_terrain_misses_no_seam_and_finds_what_a_scan_finds() {
    let height = |x: f64, y: f64| noise(dvec3(x, y, 0.5));
    let row = |x: f64| {
        (0..20)
            .map(|y| f64::from(y) * 0.3)
            .map(|y| [x, y, height(x, y)])
            .collect::<Vec<_>>()
    };
    let rows: Vec<_> = (0..20)
        .map(|x| polyline(&row(f64::from(x) * 0.3), false))
        .collect();
    let mesh = Arc::new(Mesh::loft(&rows, false).unwrap());
    let terrain = Shape::Mesh(mesh.clone());
    let mut vector = vectors();
    let placement = Placement::new(vector(), DQuat::from_rotation_z(1.0), dvec3(1.0, -3.0, 0.5));
    for point in mesh.points().iter().map(|&point| placement.point(point)) {
        let spot = terrain
            .below(&placement, point + DVec3::Z * vector().z)
            .unwrap();
        same(spot.position, point.into());
        assert!(spot.normal.z > 0.0);
    }
    let alone = |&triangle| {
        Shape::Mesh(
            Mesh::new(mesh.corners(triangle).into(), vec![[0, 1, 2]])
                .unwrap()
                .into(),
        )
    };
    let triangles: Vec<_> = mesh.triangles().iter().map(alone).collect();
    for point in [(); 10].map(|()| vector() * 9.0) {
        let away = |shape: &Shape| {
            shape
                .closest(&placement, point)
                .unwrap()
                .position
                .distance(point)
        };
        close(
            away(&terrain),
            triangles.iter().map(away).fold(f64::MAX, f64::min),
            1e-12,
        );
    }
}

#[test]
fn a_loft_has_a_volume_only_if_it_is_closed() {
    let ring = |z: f64| Curve::circle(DVec3::Z * z, 1.0, Some(4)).unwrap();
    let tube = Shape::Mesh(Mesh::loft(&[ring(0.0), ring(2.0)], false).unwrap().into());
    assert_eq!((tube.faces(), tube.volume()), (8, 0.0));
    close(tube.area(), 8.0 * 2_f64.sqrt(), 1e-12);
    // A square frame: diagonals of 4 outside and 2 inside, and 1 high.
    let section = |(x, y): (f64, f64)| {
        polyline(
            &[
                [x, y, 0.0],
                [2.0 * x, 2.0 * y, 0.0],
                [2.0 * x, 2.0 * y, 1.0],
                [x, y, 1.0],
            ],
            true,
        )
    };
    let frame = Mesh::loft(
        &[(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)].map(section),
        true,
    )
    .unwrap();
    close(Shape::Mesh(frame.into()).volume(), 8.0 - 2.0, 1e-12);
    let other = Curve::circle(DVec3::Z, 1.0, Some(5)).unwrap();
    assert_eq!(
        Mesh::loft(&[ring(0.0), other], false),
        Err(GeometryError::UnequalSections {
            section: 1,
            points: 5,
            first: 4
        })
    );
    assert_eq!(
        Mesh::loft(&[ring(0.0)], false),
        Err(GeometryError::TooFewSections { least: 2 })
    );
    assert_eq!(
        Mesh::loft(
            &vec![Curve::circle(DVec3::Z, 1.0, Some(4000)).unwrap(); 4000],
            true
        ),
        Err(GeometryError::TooManyTriangles)
    );
}

#[test]
fn shading_is_sharp_at_edges_and_smooth_elsewhere() {
    let [cuboid, sphere, _, cylinder, _] = solids().map(|solid| solid.mesh().shaded());
    assert_eq!(
        (cuboid.points.len(), cylinder.points.len()),
        (6 * 4, 4 * 32 + 2)
    );
    for (point, normal) in sphere.points.iter().zip(&sphere.normals) {
        assert!((glam::Vec3::from(*point) / 1.5).abs_diff_eq((*normal).into(), 0.01));
    }
}

#[test]
fn a_concave_face_keeps_its_area_and_its_side_from_any_first_corner() {
    let outline = [
        (0, 0),
        (3, 0),
        (3, 3),
        (2, 3),
        (2, 1),
        (1, 1),
        (1, 3),
        (0, 3),
    ];
    let points = outline.map(|(y, z)| dvec3(5.0, y.into(), z.into()));
    for (first, side) in (0..8).flat_map(|first| [(first, 1), (first, 7)]) {
        let mut triangles = Vec::new();
        triangulate(
            &points,
            &[0, 1, 2, 3, 4, 5, 6, 7].map(|step| (first + side * step) % 8),
            &mut triangles,
        )
        .unwrap();
        let mesh = Mesh::new(points.into(), triangles).unwrap();
        let facing = mesh
            .triangles()
            .iter()
            .map(|&triangle| mesh.corners(triangle))
            .map(|[a, b, c]| (b - a).cross(c - a));
        assert_eq!(
            (mesh.area(), facing.sum::<DVec3>().x),
            (7.0, if side == 1 { 14.0 } else { -14.0 })
        );
    }
}
