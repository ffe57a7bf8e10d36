//! What is painted on the floor: paths, nodes, and an arrow for each route that has a way to go.

use diorama_geometry::{Heading, Placement};
use diorama_ir::{ElementId, Kind};
use glam::{DQuat, DVec3};

use super::Set;
use super::kit::Kit;
use super::props::{PANEL, Props, paint};
use crate::Color;
use crate::layout::ROAD;

const TARMAC: Color = [141, 151, 167];
const ROUTE: Color = [126, 146, 178];
const CHARGER: Color = [155, 114, 212];
/// With more routes than this, in all or for each element as in a job shop, arrows would hide the floor.
const MAX_ARROWS: usize = 2000;
const MAX_ARROWS_EACH: usize = 3;

pub fn paint_floor(set: &Set, props: &mut Props) {
    let elements = || set.model.elements.iter().zip((0..).map(ElementId));
    let charger = |kind: &Kind| match kind {
        Kind::Vehicle(fleet) => Some(fleet.battery.as_ref()?.charging.as_ref()?.charger),
        _ => None,
    };
    let chargers: Vec<_> = elements()
        .filter_map(|(element, _)| charger(&element.kind))
        .collect();
    let at =
        |node: &ElementId| DVec3::from(set.model.elements[node.index()].at.unwrap_or_default());
    for (element, id) in elements() {
        match &element.kind {
            Kind::Node { .. } => {
                let disc = |kit: &mut Kit| _ = kit.lathe(DVec3::ZERO, &[(0.3, 0.0), (0.3, 0.035)]);
                let role = props.solid(
                    paint(
                        &element.color,
                        if chargers.contains(&id) {
                            CHARGER
                        } else {
                            PANEL
                        },
                    ),
                    disc,
                );
                props.add(
                    element.name.clone(),
                    Some(id),
                    Placement::new(at(&id), DQuat::IDENTITY, DVec3::ONE),
                    role,
                );
            }
            Kind::Path(path) => {
                let line: Vec<DVec3> = path.through.iter().map(at).collect();
                let role = props.solid(paint(&element.color, TARMAC), |kit| road(kit, &line));
                let thing = props.add(element.name.clone(), Some(id), Placement::IDENTITY, role);
                props.part(thing, "marks", PANEL, |kit| {
                    line.windows(2)
                        .for_each(|pair| marks(kit, pair, path.one_way))
                });
            }
            _ => {}
        }
    }
    let routes = set
        .model
        .routes
        .iter()
        .filter(|route| route.carriage.is_none() && route.from != route.to);
    let ends: Vec<_> = routes.filter_map(|route| set.layout.ends(route)).collect();
    let sites = elements()
        .filter(|(_, id)| set.layout.site(*id).is_some())
        .count();
    if (1..=MAX_ARROWS.min(MAX_ARROWS_EACH * sites)).contains(&ends.len()) {
        let role = props.solid(ROUTE, |kit| {
            ends.into_iter().for_each(|ends| route(kit, ends))
        });
        props.add("(routes)".into(), None, Placement::IDENTITY, role);
    }
}

fn road(kit: &mut Kit, line: &[DVec3]) {
    for pair in line.windows(2) {
        _ = kit.rail(pair, [-ROAD / 2.0, ROAD / 2.0], [0.0, 0.015]);
    }
    for node in line.iter() {
        _ = kit.lathe(*node, &[(ROAD / 2.0, 0.0), (ROAD / 2.0, 0.015)]);
    }
}

/// Arrows along a one-way segment, and dashes along another.
fn marks(kit: &mut Kit, ends: &[DVec3], is_one_way: bool) {
    let way = ends[1] - ends[0];
    let spacing = if is_one_way { 4.0 } else { 2.0 };
    let count = (way.length() / spacing).floor().min(100.0);
    let forward = way.normalize_or_zero();
    for middle in (0..count as u32)
        .map(|mark| ends[0] + way * (f64::from(mark) + 0.5) / count + DVec3::Z * 0.025)
    {
        match is_one_way {
            true => kit.arrow(middle, forward, 0.5),
            false => kit.rail(
                &[middle - forward * 0.35, middle + forward * 0.35],
                [-0.04, 0.04],
                [0.0, 0.006],
            ),
        };
    }
}

/// A curve that leaves and arrives as the two elements face. One that leads back swings out round them.
fn route(kit: &mut Kit, [from, mut to]: [Heading; 2]) {
    const HEAD: f64 = 0.3;
    const STEPS: u32 = 16;
    // So short a way has no room for a bend.
    if from.position.distance(to.position) < 1.2 {
        to.direction = (to.position - from.position).normalize_or(to.direction);
    }
    let start = from.position + from.direction * 0.08;
    let end = to.position - to.direction * (HEAD + 0.05);
    let way = end - start;
    if (to.position - from.position).length() < 2.0 * HEAD {
        return;
    }
    let leads_back = way.dot(from.direction) < 0.0 && way.dot(to.direction) < 0.0;
    let left = DVec3::Z.cross(from.direction);
    let swing = left
        * if leads_back && way.dot(left).abs() < 1.5 {
            -3.0
        } else {
            0.0
        };
    let reach = if leads_back {
        2.0
    } else {
        (way.length() / 2.0).min(2.0)
    };
    let handles = [
        start + from.direction * reach + swing,
        end - to.direction * reach + swing,
    ];
    let point = |step: u32| {
        let share = f64::from(step) / f64::from(STEPS);
        let middle = handles[0].lerp(handles[1], share);
        start
            .lerp(handles[0], share)
            .lerp(middle, share)
            .lerp(middle.lerp(handles[1].lerp(end, share), share), share)
    };
    let is_straight = way
        .normalize_or_zero()
        .dot(from.direction.midpoint(to.direction))
        > 0.9999;
    let line: Vec<DVec3> = (0..=STEPS)
        .step_by(if is_straight { STEPS as usize } else { 1 })
        .map(point)
        .collect();
    let arriving = (end - point(STEPS - 1)).normalize_or(to.direction);
    kit.rail(&line, [-0.035, 0.035], [0.0, 0.006]).arrow(
        end + arriving * HEAD / 2.0,
        arriving,
        HEAD,
    );
}
