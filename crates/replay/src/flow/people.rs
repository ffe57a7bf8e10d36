//! The units of resources, shown as people. Those with a `speed` walk the paths; the others go straight to their work.

use diorama_engine::{Snapshot, Unit, UnitPosition};
use diorama_geometry::Placement;
use diorama_ir::{ElementId, Kind, Walk};
use glam::{DVec2, DVec3};
use indexmap::IndexMap;

use super::actor::{Actor, Pace, Stance};
use super::props::{Props, paint};
use super::{Set, Take, crews, state_of};
use crate::layout::{ELBOW_ROOM, Form, Site};
use crate::{State, Steps};

const STEP_ASIDE: Pace = Pace(3.0, [0.5, 2.0]);

/// An element, and its server.
type Job = (ElementId, u32);

pub struct People<'p> {
    set: &'p Set<'p>,
    crews: IndexMap<ElementId, Vec<Person>>,
}

struct Person {
    first: Unit,
    actor: Actor,
    states: Steps<State>,
    post: Post,
    /// Of the walk that it is on.
    way: Vec<(f64, DVec3)>,
    /// Where it last belonged.
    goal: Stance,
}

#[derive(Clone, Copy, PartialEq)]
struct Post {
    node: Option<u32>,
    set_out: Option<(u32, f64)>,
    job: Option<Job>,
    state: State,
}

impl<'p> People<'p> {
    pub fn new(set: &'p Set<'p>) -> People<'p> {
        People {
            set,
            crews: IndexMap::new(),
        }
    }

    pub fn see(&mut self, snapshot: &Snapshot, take: &mut Take) {
        let set = self.set;
        for crew in crews(snapshot, |whereabouts| {
            matches!(whereabouts, UnitPosition::Posted { .. })
        }) {
            self.crews.entry(crew[0].element).or_default();
        }
        for (&id, people) in &mut self.crews {
            let crew = &snapshot.units[snapshot.units.partition_point(|unit| unit.element < id)..];
            let crew = &crew[..crew.partition_point(|unit| unit.element == id)];
            let walk = if let Kind::Resource(resource) = &set.model.elements[id.index()].kind {
                resource.walk
            } else {
                None
            };
            let home = walk.map(|walk| set.network.number(walk.home));
            let mut posts: Vec<Post> = crew.iter().map(|unit| Post::of(unit, home)).collect();
            let spare = people
                .iter()
                .skip(posts.len())
                .map(|person| person.post.node);
            posts.extend(spare.map(|node| Post {
                node,
                set_out: None,
                job: None,
                state: State::OffShift,
            }));
            if walk.is_none() {
                keep_jobs(&mut posts, people);
            }
            for (number, post) in posts.into_iter().enumerate() {
                let stance = set.stance_at(id, number as u32, post);
                match people.get_mut(number) {
                    Some(person) => person.go(post, stance, walk, set, take),
                    None => people.extend(
                        crew.get(number)
                            .map(|unit| Person::new(*unit, post, stance, walk, set, take)),
                    ),
                }
            }
        }
    }

    pub fn finish(self, props: &mut Props) {
        for (id, people) in self.crews {
            let vest = props.solid(State::Working.color(), |kit| {
                kit.casing(DVec3::Z * 0.84, [0.26, 0.4, 0.6]);
                for y in [-0.26, 0.26].iter() {
                    _ = kit.casing(DVec3::new(0.02, *y, 0.86), [0.12, 0.1, 0.54]);
                }
            });
            let count = people.len();
            for Person {
                first,
                actor,
                states,
                ..
            } in people
            {
                let thing = props.add(
                    self.set.name_of(&first, count),
                    Some(id),
                    Placement::IDENTITY,
                    vest.clone(),
                );
                props.things[thing].member = (count > 1).then_some((id, first.number));
                props.things[thing].placement = actor.cutter.settle();
                props.things[thing].states = states;
                props.part(thing, "legs", [58, 72, 100], |kit| {
                    for y in [-0.1, 0.1].iter() {
                        _ = kit.casing(DVec3::Y * *y, [0.18, 0.16, 0.86]);
                    }
                });
                props.part(thing, "head", [214, 168, 136], |kit| {
                    kit.lathe(
                        DVec3::Z * 1.44,
                        &[(0.05, 0.0), (0.085, 0.05), (0.105, 0.11), (0.105, 0.19)],
                    );
                });
                props.part(
                    thing,
                    "helmet",
                    paint(&self.set.model.elements[id.index()].color, [250, 206, 62]),
                    |kit| {
                        kit.lathe(
                            DVec3::Z * 1.62,
                            &[
                                (0.15, 0.0),
                                (0.12, 0.02),
                                (0.11, 0.07),
                                (0.08, 0.115),
                                (0.03, 0.135),
                            ],
                        );
                    },
                );
            }
        }
    }
}

impl Post {
    fn of(unit: &Unit, home: Option<u32>) -> Post {
        let (node, set_out, job) = match unit.whereabouts {
            UnitPosition::Posted { node, set_out, job } => (node, set_out, job),
            _ => (None, None, None),
        };
        Post {
            node: node.or(home),
            set_out,
            job,
            state: state_of(unit),
        }
    }

    /// The corners of its last walk, each with the time at which it gets there.
    fn way(&self, walk: Option<Walk>, set: &Set, take: &Take) -> Vec<(f64, DVec3)> {
        let (Some((mut node, ago)), Some(goal), Some(walk)) = (self.set_out, self.node, walk)
        else {
            return Vec::new();
        };
        let network = &set.network;
        let mut seconds = take.seconds - ago;
        let ways = network.ways_to(goal);
        let at = |node: u32| DVec3::from(network.nodes[node as usize].at);
        let mut corners = vec![(seconds, at(node))];
        while let Some(segment) = ways
            .segment(node)
            .map(|number| &network.segments[number as usize])
        {
            node = segment.beyond(node);
            seconds += segment.metres / segment.speed.min(walk.speed);
            corners.push((seconds, at(node)));
        }
        corners
    }

    /// Where it is on that way, while it walks.
    fn stride(&self, way: &[(f64, DVec3)], take: &Take) -> Option<Stance> {
        let leg = way
            .windows(2)
            .find(|leg| take.seconds < leg[1].0)
            .filter(|_| self.state == State::Travelling)?;
        let (left, from) = leg[0];
        let (arrives, to) = leg[1];
        let at = from.lerp(to, (take.seconds - left) / (arrives - left));
        Some(Stance::new(at, (to - from).normalize_or(DVec3::X)))
    }
}

/// The engine does not tell units that do not walk apart. This gives each person the job that it had.
fn keep_jobs(posts: &mut [Post], people: &[Person]) {
    let mut is_kept = vec![false; posts.len()];
    for (number, person) in people
        .iter()
        .enumerate()
        .filter(|(_, person)| person.post.job.is_some())
    {
        if let Some(found) =
            (0..posts.len()).find(|place| !is_kept[*place] && posts[*place].job == person.post.job)
        {
            posts.swap(number, found);
            is_kept[number] = true;
        }
    }
}

impl Set<'_> {
    /// Where a person belongs who is not walking.
    fn stance_at(&self, crew: ElementId, number: u32, post: Post) -> Stance {
        let facing = |site: &Site, point, way| {
            Stance::new(
                site.placement.point(point),
                site.placement.0.transform_vector3(way),
            )
        };
        let work = post.job.filter(|_| post.state == State::Working);
        match (
            work.and_then(|(element, unit)| Some((self.layout.site(element)?, unit))),
            self.layout.site(crew),
        ) {
            (Some((site, unit)), _) => {
                let beside = DVec3::X * (f64::from((crew.0 + number) % 2) - 0.5) * 0.55;
                facing(site, site.form.workplace(unit) + beside, DVec3::Y)
            }
            (
                None,
                Some(
                    site @ Site {
                        form: Form::Crew { count },
                        ..
                    },
                ),
            ) => {
                let place = DVec2::new(
                    f64::from(number % count) - f64::from(count - 1) / 2.0,
                    -f64::from(number / count),
                );
                facing(site, place.extend(0.0) * ELBOW_ROOM, DVec3::NEG_Y)
            }
            (None, _) => {
                // A sunflower's spiral keeps any number apart.
                let aside =
                    DVec2::from_angle(2.4 * f64::from(number)) * f64::from(number).sqrt() * 0.55;
                let node = post
                    .node
                    .map_or([0.0; 3], |node| self.network.nodes[node as usize].at);
                Stance::new(DVec3::from(node) + aside.extend(0.0), DVec3::NEG_Y)
            }
        }
    }
}

impl Person {
    fn new(
        first: Unit,
        post: Post,
        stance: Stance,
        walk: Option<Walk>,
        set: &Set,
        take: &mut Take,
    ) -> Person {
        let mut states = Steps::default();
        states.set(
            0,
            if take.frame == 0 {
                post.state
            } else {
                State::OffShift
            },
        );
        states.set(take.frame, post.state);
        let way = post.way(walk, set, take);
        let stride = post.stride(&way, take);
        take.is_moving |= stride.is_some();
        let (goal, way) = stride.map_or((stance, Vec::new()), |stride| (stride, way));
        Person {
            first,
            actor: Actor::new(goal, 0.0, take),
            states,
            post,
            way,
            goal,
        }
    }

    fn go(
        &mut self,
        post: Post,
        mut stance: Stance,
        walk: Option<Walk>,
        set: &Set,
        take: &mut Take,
    ) {
        let was_walking = !self.way.is_empty();
        let sets_out = std::mem::replace(&mut self.post, post).node != post.node;
        if sets_out {
            self.way = post.way(walk, set, take);
        }
        match post.stride(&self.way, take) {
            Some(stride) => {
                stance = stride;
                take.is_moving = true;
            }
            None => self.way.clear(),
        }
        if sets_out || self.way.is_empty() && (was_walking || stance != self.goal) {
            self.actor.set_out(stance, STEP_ASIDE, take);
        } else if stance.forward != self.goal.forward {
            self.actor.turn(stance, STEP_ASIDE, take);
        }
        self.goal = stance;
        self.actor.show(stance, take);
        take.keys += u64::from(self.states.set(take.frame, post.state));
    }
}
