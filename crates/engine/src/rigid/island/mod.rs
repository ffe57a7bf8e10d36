//! Solves one step of an island: some free bodies, their joints, and what they touch.
//!
//! The integrator is RATTLE, which is velocity Verlet with constraints. It is exact under a steady force, and joints
//! keep their energy in it. A step is made in parts, as many as the island needs. Each part goes so:
//!
//! 1. Contacts that have just closed at speed take their [`impact`].
//! 2. Half of the part's forces act, with the impulses that keep joints and contacts whole at its end.
//! 3. The bodies move, and their contacts are found anew.
//! 4. The other half acts, with the impulses that leave no velocity against a joint or a closed contact.

mod contacts;
mod direct;
mod frequencies;
mod impact;
mod joints;
mod motors;
mod mover;
mod overlap;
mod row;
mod seams;
mod skyline;
mod stepping;
mod system;

use diorama_ir::Physics;

use self::contacts::Pair;
use self::direct::Effort;
use self::joints::{Hold, has_loop};
use self::mover::Mover;
pub use self::row::Twist;
use super::body::{Bodies, BodyId, Moving};
use super::grouping::{Group, is_uneven};
use super::joint::Link;
use super::manifold::{Contact, Detector};

/// What all the islands of a step share.
pub struct Setting<'s> {
    pub laws: &'s Physics,
    /// The seconds of the step.
    pub span: f64,
    pub detector: &'s Detector,
}

pub struct Island<'s, 'a> {
    setting: &'s Setting<'s>,
    members: Vec<BodyId>,
    /// The members, and then what is fixed or driven, once for each contact or joint with it.
    movers: Vec<Mover>,
    pairs: Vec<Pair<'s>>,
    holds: Vec<Hold<'a>>,
    /// Whether its joints close a loop, if need be through what is not free.
    has_loop: bool,
    /// How many parts of this step have ended at an impact.
    cuts: usize,
    /// How many have been so short that a run of them would take too long.
    short_parts: usize,
    effort: Effort,
    /// Whether all its systems have been solved to their tolerance.
    is_solved: bool,
    failure: Option<Failure>,
}

/// Why the step of an island could not be made. Each has the place of a link.
#[derive(Clone, Copy)]
pub enum Failure {
    /// The joints contradict each other, or what is driven.
    Torn(usize),
    /// It pulls so hard on a light body that the step must be so many times shorter.
    TooTaut(usize, f64),
}

/// An island after its step.
pub struct Outcome<'a> {
    pub states: Vec<(BodyId, Moving)>,
    /// Each with its place.
    pub links: Vec<(usize, Link<'a>)>,
    pub contacts: Vec<Contact>,
    pub is_solved: bool,
    pub failure: Option<Failure>,
    /// The speed of the slowest running conveyor that bears on it. It is infinite if there is none.
    pub slowest_drive: f64,
    pub is_motor_running: bool,
}

impl<'s, 'a> Island<'s, 'a> {
    pub fn new(
        group: Group,
        bodies: &'s Bodies,
        links: &[Link<'a>],
        setting: &'s Setting<'s>,
    ) -> Island<'s, 'a> {
        let Group {
            mut members,
            contacts,
            links: joined,
        } = group;
        // Reverse Cuthill–McKee order, which keeps the matrix of the direct solver narrow.
        members.reverse();
        let gravity = setting.laws.gravity;
        let mut movers: Vec<Mover> = members
            .iter()
            .map(|&id| Mover::new(&bodies[id], gravity))
            .collect();
        let mut places: Vec<(BodyId, usize)> = members.iter().copied().zip(0..).collect();
        places.sort_unstable();
        let mut place_of = |end: Option<BodyId>| {
            if let Some(found) =
                end.and_then(|id| places.binary_search_by_key(&id, |place| place.0).ok())
            {
                return places[found].1;
            }
            movers.push(end.map_or_else(Mover::world, |id| Mover::new(&bodies[id], gravity)));
            movers.len() - 1
        };
        let mut pairs = Vec::with_capacity(contacts.len());
        for contact in contacts {
            let [first, second] = contact.ends;
            let ends = [place_of(Some(first)), place_of(Some(second))];
            pairs.push(Pair::new(contact, ends, [&bodies[first], &bodies[second]]));
        }
        let hold = |place: usize| {
            Hold::new(
                place,
                links[place].clone(),
                links[place].ends.map(&mut place_of),
            )
        };
        let holds: Vec<Hold> = joined.into_iter().map(hold).collect();
        let effort = if holds.is_empty() && !is_uneven(&members, bodies) {
            Effort::Usual
        } else {
            Effort::Great
        };
        let has_loop = has_loop(&holds, members.len());
        Island {
            setting,
            members,
            movers,
            pairs,
            holds,
            has_loop,
            cuts: 0,
            short_parts: 0,
            effort,
            is_solved: true,
            failure: None,
        }
    }

    pub fn solve(mut self) -> Outcome<'a> {
        self.step();
        let span = self.setting.span;
        Outcome {
            states: self
                .members
                .iter()
                .zip(&self.movers)
                .map(|(&id, mover)| (id, mover.state))
                .collect(),
            is_solved: self.is_solved,
            failure: self.failure,
            slowest_drive: self
                .pairs
                .iter()
                .map(Pair::drive)
                .fold(f64::INFINITY, f64::min),
            is_motor_running: self.holds.iter().any(|hold| hold.is_running(span)),
            links: self
                .holds
                .into_iter()
                .map(|hold| (hold.place, hold.link))
                .collect(),
            contacts: self.pairs.into_iter().map(|pair| pair.contact).collect(),
        }
    }
}
