//! Records the units of resources as people. Those with a `speed` walk the paths, and the others
//! glide straight to their work. But what loads hold and does not walk, such as beds or pallets, is a
//! row of pads that stay where they are.

use diorama_engine::{Snapshot, Unit, UnitPosition};
use diorama_geometry::Placement;
use diorama_ir::{ElementId, Kind, Walk};
use glam::{DVec2, DVec3};
use indexmap::IndexMap;

use super::mesh_builder::MeshBuilder;
use super::scene_builder::{STEEL, SceneBuilder, color_or};
use super::smoother::{GlideTiming, Smoother};
use super::stance::Stance;
use super::{Plant, Sample, state_of, units_by_element};
use crate::layout::{Footprint, PERSON_SPACING, Site};
use crate::{Color, State, StepSeries};

/// The glide of a person between a path or a waiting area and a place of work.
const STEP_ASIDE: GlideTiming = GlideTiming {
    speed: 3.0,
    min_seconds: 0.5,
    max_seconds: 2.0,
};
/// The colour of the legs.
const TROUSERS: Color = [58, 72, 100];
/// The colour of the head.
const SKIN: Color = [214, 168, 136];
/// The colour of the helmet, unless the resource has a `color`.
const HELMET: Color = [250, 206, 62];

/// The recorder of all people.
pub struct PeopleRecorder<'p> {
    plant: &'p Plant<'p>,
    /// For each resource, all the people that it has had so far.
    crews: IndexMap<ElementId, Vec<Person>>,
}

/// What has been recorded of one person.
struct Person {
    /// The unit as it was first seen, which gives the name.
    unit: Unit,
    smoother: Smoother,
    states: StepSeries<State>,
    assignment: Assignment,
    /// The corners of the walk that is under way, if one is.
    waypoints: Vec<Waypoint>,
    /// The true stance at the last sample.
    stance: Stance,
    /// The stance that the assignment gives, unless the person walks.
    standing: Stance,
}

/// What the engine says that a person is doing.
#[derive(Clone, Copy)]
struct Assignment {
    /// The node that the person is at or walks to.
    node: Option<u32>,
    /// The node at which the last walk began, and how many seconds ago.
    departure: Option<(u32, f64)>,
    /// The element and the server that the person works for.
    job: Option<(ElementId, u32)>,
    state: State,
}

/// A corner of a walk.
#[derive(Clone, Copy)]
struct Waypoint {
    /// The time since frame 0 at which the person gets there.
    seconds: f64,
    at: DVec3,
}

impl<'p> PeopleRecorder<'p> {
    pub fn new(plant: &'p Plant<'p>) -> PeopleRecorder<'p> {
        PeopleRecorder {
            plant,
            crews: IndexMap::new(),
        }
    }

    /// Notes the stance and the state of each person.
    pub fn sample(&mut self, snapshot: &Snapshot, sample: &mut Sample) {
        let plant = self.plant;
        let is_person = |position: &UnitPosition| matches!(position, UnitPosition::Posted { .. });
        for units in units_by_element(snapshot, is_person) {
            self.crews.entry(units[0].element).or_default();
        }
        for (&resource, people) in &mut self.crews {
            let start = snapshot
                .units
                .partition_point(|unit| unit.element < resource);
            let rest = &snapshot.units[start..];
            let units = &rest[..rest.partition_point(|unit| unit.element == resource)];
            let assignments = assign(plant, resource, units, people);
            for (number, assignment) in assignments.into_iter().enumerate() {
                let standing = standing_stance(plant, resource, number as u32, assignment);
                if let Some(person) = people.get_mut(number) {
                    person.update(assignment, standing, plant, sample);
                } else if let Some(unit) = units.get(number) {
                    people.push(Person::new(*unit, assignment, standing, plant, sample));
                }
            }
        }
    }

    /// Does the same at a sample before which no assignment has changed.
    pub fn carry_on(&mut self, sample: &mut Sample) {
        for person in self.crews.values_mut().flatten() {
            person.update(person.assignment, person.standing, self.plant, sample);
        }
    }

    /// Draws each person, and adds them to the scene with their tracks. The torso shows the state.
    pub fn finish(self, scene: &mut SceneBuilder) {
        for (id, people) in self.crews {
            let is_person = !is_equipment(self.plant, id);
            let body = scene.solid(State::Working.color(), if is_person { torso } else { pad });
            let helmet_color = color_or(&self.plant.element(id).color, HELMET);
            let count = people.len();
            for person in people {
                let name = self.plant.unit_name(&person.unit, count);
                let index = scene.add(name, Some(id), Placement::IDENTITY, body.clone());
                let thing = &mut scene.things[index];
                thing.member = (count > 1).then_some((id, person.unit.number));
                thing.placement = person.smoother.track.finish_trimmed();
                thing.states = person.states;
                if is_person {
                    scene.add_part(index, "legs", TROUSERS, legs);
                    scene.add_part(index, "head", SKIN, head);
                    scene.add_part(index, "helmet", helmet_color, helmet);
                } else {
                    let color = color_or(&self.plant.element(id).color, STEEL);
                    scene.add_part(index, "stand", color, stand);
                }
            }
        }
    }
}

impl Person {
    /// Starts a person's track. `standing` is the stance that it has unless it walks.
    fn new(
        unit: Unit,
        assignment: Assignment,
        standing: Stance,
        plant: &Plant,
        sample: &mut Sample,
    ) -> Person {
        // A thing is there from frame 0, so one who joins later is off shift until then.
        let mut states = StepSeries::default();
        states.set(0, State::OffShift);
        states.set(sample.frame, assignment.state);
        let mut waypoints = assignment.waypoints(plant, unit.element, sample);
        let stance = assignment
            .follow(&mut waypoints, sample)
            .unwrap_or(standing);
        Person {
            unit,
            smoother: Smoother::upright(stance, sample),
            states,
            assignment,
            waypoints,
            stance,
            standing,
        }
    }

    fn update(
        &mut self,
        assignment: Assignment,
        standing: Stance,
        plant: &Plant,
        sample: &mut Sample,
    ) {
        let was_walking = !self.waypoints.is_empty();
        let sets_out = assignment.node != self.assignment.node;
        self.assignment = assignment;
        self.standing = standing;
        if sets_out {
            self.waypoints = assignment.waypoints(plant, self.unit.element, sample);
        }
        let walking = assignment.follow(&mut self.waypoints, sample);
        let stance = walking.unwrap_or(standing);
        let has_new_stand = walking.is_none() && (was_walking || stance != self.stance);
        if sets_out || has_new_stand {
            self.smoother.glide_to(stance, STEP_ASIDE, sample);
        } else if stance.forward != self.stance.forward {
            self.smoother.turn_to(stance, STEP_ASIDE, sample);
        }
        self.stance = stance;
        self.smoother.show(stance, sample);
        sample.keys += u64::from(self.states.set(sample.frame, assignment.state));
    }
}

impl Assignment {
    fn of(unit: &Unit, home: Option<u32>) -> Assignment {
        let mut assignment = Assignment::without_job(home, state_of(unit));
        if let UnitPosition::Posted { node, set_out, job } = unit.position {
            assignment.node = node.or(home);
            assignment.departure = set_out;
            assignment.job = job;
        }
        assignment
    }

    fn without_job(node: Option<u32>, state: State) -> Assignment {
        Assignment {
            node,
            departure: None,
            job: None,
            state,
        }
    }

    /// The corners of the last walk, if there has been one. The engine gives only its two ends.
    fn waypoints(&self, plant: &Plant, resource: ElementId, sample: &Sample) -> Vec<Waypoint> {
        let mut waypoints = Vec::new();
        if let Some((mut node, seconds_ago)) = self.departure
            && let Some(goal) = self.node
            && let Some(walk) = walk_of(plant, resource)
        {
            let ways = plant.network.shortest_paths_to(goal);
            let mut seconds = sample.seconds - seconds_ago;
            loop {
                let at = plant.node_position(node);
                waypoints.push(Waypoint { seconds, at });
                let Some(next) = ways.segment(node) else {
                    break;
                };
                let segment = &plant.network.segments[next as usize];
                node = segment.beyond(node);
                seconds += segment.metres / segment.speed.min(walk.speed);
            }
        }
        waypoints
    }

    /// The stance on a walk, which counts as motion in the sample. If the walk is over, this clears
    /// the waypoints and gives `None`.
    fn follow(&self, waypoints: &mut Vec<Waypoint>, sample: &mut Sample) -> Option<Stance> {
        let now = sample.seconds;
        if self.state == State::Travelling
            && let Some(&[from, to]) = waypoints.windows(2).find(|leg| now < leg[1].seconds)
        {
            sample.is_moving = true;
            let share = (now - from.seconds) / (to.seconds - from.seconds);
            let forward = (to.at - from.at).normalize_or(DVec3::X);
            return Some(Stance::new(from.at.lerp(to.at, share), forward));
        }
        waypoints.clear();
        None
    }
}

/// How the units of a resource walk, if they do.
fn walk_of(plant: &Plant, resource: ElementId) -> Option<Walk> {
    if let Kind::Resource(resource) = &plant.element(resource).kind {
        resource.walk
    } else {
        None
    }
}

/// Whether the units of a resource are drawn as pads.
fn is_equipment(plant: &Plant, resource: ElementId) -> bool {
    plant.taken.contains(&resource) && walk_of(plant, resource).is_none()
}

/// An assignment for each person of a resource, and then for each unit that has no person yet.
/// The people for whom there is no unit any more are off shift.
fn assign(
    plant: &Plant,
    resource: ElementId,
    units: &[Unit],
    people: &[Person],
) -> Vec<Assignment> {
    let walk = walk_of(plant, resource);
    let home = walk.map(|walk| plant.network.number(walk.home));
    let mut assignments: Vec<_> = units
        .iter()
        .map(|unit| Assignment::of(unit, home))
        .collect();
    for spare in people.iter().skip(units.len()) {
        let node = spare.assignment.node;
        assignments.push(Assignment::without_job(node, State::OffShift));
    }
    if walk.is_none() && !is_equipment(plant, resource) {
        keep_jobs(&mut assignments, people);
    }
    assignments
}

/// Reorders the assignments so that each person keeps the job that they had, since the engine does
/// not tell apart units that do not walk.
fn keep_jobs(assignments: &mut [Assignment], people: &[Person]) {
    let mut is_kept = vec![false; assignments.len()];
    for (number, person) in people.iter().enumerate() {
        let job = person.assignment.job;
        if job.is_none() {
            continue;
        }
        let same_job =
            (0..assignments.len()).find(|&index| !is_kept[index] && assignments[index].job == job);
        if let Some(index) = same_job {
            assignments.swap(number, index);
            is_kept[number] = true;
        }
    }
}

/// Where a person stands who is not walking: at work, in the waiting area, or else at a node.
fn standing_stance(
    plant: &Plant,
    resource: ElementId,
    number: u32,
    assignment: Assignment,
) -> Stance {
    let at_site = |site: &Site, point: DVec3, forward: DVec3| {
        let placement = &site.placement;
        Stance::new(
            placement.point(point),
            placement.0.transform_vector3(forward),
        )
    };
    if assignment.state == State::Working
        && !is_equipment(plant, resource)
        && let Some((element, server)) = assignment.job
        && let Some(site) = plant.layout.site(element)
    {
        // People stand to the left and the right in turn, so that two fit at one bench.
        let aside = DVec3::X * (f64::from((resource.0 + number) % 2) - 0.5) * 0.55;
        return at_site(site, site.footprint.workplace(server) + aside, DVec3::Y);
    }
    if let Some(site) = plant.layout.site(resource)
        && let Footprint::WaitingArea { abreast, rows } = site.footprint
    {
        let column = f64::from(number % abreast) - f64::from(abreast - 1) / 2.0;
        let row = f64::from(number / abreast) - f64::from(rows - 1) / 2.0;
        let point = DVec3::new(column, -row, 0.0) * PERSON_SPACING;
        return at_site(site, point, DVec3::NEG_Y);
    }
    // Vogel's sunflower spiral, with the golden angle, keeps any number of people apart.
    let aside = DVec2::from_angle(2.4 * f64::from(number)) * f64::from(number).sqrt() * 0.55;
    let node = assignment
        .node
        .map_or(DVec3::ZERO, |node| plant.node_position(node));
    Stance::new(node + aside.extend(0.0), DVec3::NEG_Y)
}

fn pad(mesh: &mut MeshBuilder) {
    mesh.rounded_block(DVec3::Z * 0.25, [0.58, 0.58, 0.14]);
}

fn stand(mesh: &mut MeshBuilder) {
    mesh.block(DVec3::ZERO, [0.48, 0.48, 0.25]);
}

fn torso(mesh: &mut MeshBuilder) {
    mesh.rounded_block(DVec3::Z * 0.84, [0.26, 0.4, 0.6]);
    for arm in [-0.26, 0.26] {
        mesh.rounded_block(DVec3::new(0.02, arm, 0.86), [0.12, 0.1, 0.54]);
    }
}

fn legs(mesh: &mut MeshBuilder) {
    for leg in [-0.1, 0.1] {
        mesh.rounded_block(DVec3::Y * leg, [0.18, 0.16, 0.86]);
    }
}

fn head(mesh: &mut MeshBuilder) {
    let profile = [(0.05, 0.0), (0.085, 0.05), (0.105, 0.11), (0.105, 0.19)];
    mesh.lathe(DVec3::Z * 1.44, &profile);
}

fn helmet(mesh: &mut MeshBuilder) {
    let profile = [
        (0.15, 0.0),
        (0.12, 0.02),
        (0.11, 0.07),
        (0.08, 0.115),
        (0.03, 0.135),
    ];
    mesh.lathe(DVec3::Z * 1.62, &profile);
}
