//! Draws what is painted on the floor: paths, nodes, zones, and an arrow for each route.

use diorama_geometry::Placement;
use diorama_ir::{ElementId, Kind, Path, Zone};
use glam::{DQuat, DVec3};

use super::Plant;
use super::mesh_builder::MeshBuilder;
use super::scene_builder::{PANEL, SceneBuilder, color_or};
use crate::Color;
use crate::layout::{Ports, ROAD_WIDTH};

/// The colour of a path.
const TARMAC: Color = [141, 151, 167];
/// The colour of a zone.
const ZONE: Color = [232, 190, 84];
/// The colour of the arrow of a route.
const ROUTE: Color = [126, 146, 178];
/// The colour of a node at which vehicles charge.
const CHARGER: Color = [155, 114, 212];
/// The most routes that get arrows. If there are more, none does, since they would hide the floor.
const MAX_ARROWS: usize = 2000;
/// The same limit for each element on the floor, which a job shop exceeds.
const MAX_ARROWS_PER_SITE: usize = 3;

/// Adds the nodes, the paths, the zones and the arrows to the scene.
pub fn paint_floor(plant: &Plant, scene: &mut SceneBuilder) {
    let chargers: Vec<ElementId> = plant
        .elements()
        .flat_map(|(_, element)| chargers_of(&element.kind))
        .copied()
        .collect();
    for (id, element) in plant.elements() {
        if let Kind::Node { .. } = element.kind {
            let color = if chargers.contains(&id) {
                CHARGER
            } else {
                PANEL
            };
            paint_node(plant, id, color, scene);
        } else if let Kind::Path(path) = &element.kind {
            paint_path(plant, id, path, scene);
        } else if let Kind::Zone(zone) = &element.kind {
            paint_zone(plant, id, zone, scene);
        }
    }
    paint_routes(plant, scene);
}

/// The nodes at which a fleet charges.
fn chargers_of(kind: &Kind) -> &[ElementId] {
    let Kind::Vehicle(fleet) = kind else {
        return &[];
    };
    fleet.chargers()
}

fn position_of(plant: &Plant, node: ElementId) -> DVec3 {
    plant.element(node).at.unwrap_or_default().into()
}

fn paint_node(plant: &Plant, id: ElementId, default: Color, scene: &mut SceneBuilder) {
    let element = plant.element(id);
    let disc = scene.solid(color_or(&element.color, default), |mesh| {
        mesh.lathe(DVec3::ZERO, &[(0.3, 0.0), (0.3, 0.035)]);
    });
    let placement = Placement::new(position_of(plant, id), DQuat::IDENTITY, DVec3::ONE);
    scene.add(element.name.clone(), Some(id), placement, disc);
}

fn paint_path(plant: &Plant, id: ElementId, path: &Path, scene: &mut SceneBuilder) {
    let element = plant.element(id);
    let nodes = path.through.iter();
    let line: Vec<DVec3> = nodes.map(|node| position_of(plant, *node)).collect();
    let road = scene.solid(color_or(&element.color, TARMAC), |mesh| {
        let half = ROAD_WIDTH / 2.0;
        for segment in line.windows(2) {
            mesh.rail(segment, [-half, half], [0.0, 0.015]);
        }
        for node in &line {
            mesh.lathe(*node, &[(half, 0.0), (half, 0.015)]);
        }
    });
    let thing = scene.add(element.name.clone(), Some(id), Placement::IDENTITY, road);
    scene.add_part(thing, "marks", PANEL, |mesh| {
        for segment in line.windows(2) {
            lane_marks(mesh, segment[0], segment[1], path);
        }
    });
}

/// Adds a border along the paths of a zone, and round its nodes.
fn paint_zone(plant: &Plant, id: ElementId, zone: &Zone, scene: &mut SceneBuilder) {
    let element = plant.element(id);
    let border = scene.solid(color_or(&element.color, ZONE), |mesh| {
        let half = ROAD_WIDTH / 2.0 + 0.15;
        for &member in &zone.of {
            let Kind::Path(path) = &plant.element(member).kind else {
                mesh.lathe(position_of(plant, member), &[(half, 0.0), (half, 0.008)]);
                continue;
            };
            for ends in path.through.windows(2) {
                let segment = [ends[0], ends[1]].map(|node| position_of(plant, node));
                mesh.rail(&segment, [-half, half], [0.0, 0.008]);
            }
        }
    });
    scene.add(element.name.clone(), Some(id), Placement::IDENTITY, border);
}

/// Adds arrows along a segment of a one-way path, and dashes along any other.
fn lane_marks(mesh: &mut MeshBuilder, from: DVec3, to: DVec3, path: &Path) {
    let span = to - from;
    let spacing = if path.one_way { 4.0 } else { 2.0 };
    let count = (span.length() / spacing).floor().min(100.0);
    let forward = span.normalize_or_zero();
    for mark in 0..count as u32 {
        let middle = from + span * (f64::from(mark) + 0.5) / count + DVec3::Z * 0.025;
        if path.one_way {
            mesh.arrow(middle, forward, 0.5);
        } else {
            let dash = [middle - forward * 0.35, middle + forward * 0.35];
            mesh.rail(&dash, [-0.04, 0.04], [0.0, 0.006]);
        }
    }
}

/// Adds one thing with an arrow for each route that no vehicle serves, unless they are too many.
fn paint_routes(plant: &Plant, scene: &mut SceneBuilder) {
    let arrows: Vec<Ports> = plant
        .model
        .routes
        .iter()
        .filter(|route| route.carriage.is_none() && route.from != route.to)
        .filter_map(|route| plant.layout.ports(route))
        .collect();
    let sites = plant
        .elements()
        .filter(|(id, _)| plant.layout.site(*id).is_some())
        .count();
    if arrows.is_empty() || arrows.len() > MAX_ARROWS.min(MAX_ARROWS_PER_SITE * sites) {
        return;
    }
    let solid = scene.solid(ROUTE, |mesh| {
        for ports in arrows {
            route_arrow(mesh, ports);
        }
    });
    scene.add("(routes)".into(), None, Placement::IDENTITY, solid);
}

/// Adds an arrow along a cubic Bézier curve that leaves and arrives as the two elements face. One
/// that leads back swings out round them.
fn route_arrow(mesh: &mut MeshBuilder, ports: Ports) {
    const HEAD_LENGTH: f64 = 0.3;
    const SEGMENTS: u32 = 16;
    let from = ports.exit;
    let mut to = ports.entry;
    let gap = to.position - from.position;
    if gap.length() < 2.0 * HEAD_LENGTH {
        return;
    }
    // So short a way has no room for a bend.
    if gap.length() < 1.2 {
        to.direction = gap.normalize_or(to.direction);
    }
    let start = from.position + from.direction * 0.08;
    let end = to.position - to.direction * (HEAD_LENGTH + 0.05);
    let span = end - start;

    let leads_back = span.dot(from.direction) < 0.0 && span.dot(to.direction) < 0.0;
    let left = DVec3::Z.cross(from.direction);
    let must_swing_out = leads_back && span.dot(left).abs() < 1.5;
    let swing = left * if must_swing_out { -3.0 } else { 0.0 };
    let reach = if leads_back {
        2.0
    } else {
        (span.length() / 2.0).min(2.0)
    };
    let controls = [
        start,
        start + from.direction * reach + swing,
        end - to.direction * reach + swing,
        end,
    ];
    let point = |step: u32| bezier(controls, f64::from(step) / f64::from(SEGMENTS));

    let mean_direction = from.direction.midpoint(to.direction);
    let is_straight = span.normalize_or_zero().dot(mean_direction) > 0.9999;
    let line: Vec<DVec3> = if is_straight {
        vec![point(0), point(SEGMENTS)]
    } else {
        (0..=SEGMENTS).map(point).collect()
    };
    mesh.rail(&line, [-0.035, 0.035], [0.0, 0.006]);
    let arriving = (end - point(SEGMENTS - 1)).normalize_or(to.direction);
    mesh.arrow(end + arriving * HEAD_LENGTH / 2.0, arriving, HEAD_LENGTH);
}

/// A point of a cubic Bézier curve, by de Casteljau's algorithm.
fn bezier([a, b, c, d]: [DVec3; 4], share: f64) -> DVec3 {
    let middle = b.lerp(c, share);
    let early = a.lerp(b, share).lerp(middle, share);
    let late = middle.lerp(c.lerp(d, share), share);
    early.lerp(late, share)
}
