//! The rows of an island's joints.

use diorama_ir::EARTH_GRAVITY;
use petgraph::unionfind::UnionFind;

use super::Island;
use super::motors::driven;
use super::mover::Mover;
use super::row::{Bound, Row, within};
use super::stepping::Part;
use super::system::System;
use crate::rigid::PARTING;
use crate::rigid::body::Moving;
use crate::rigid::joint::{Law, Link, Restraint, Stance};

/// A joint that starts beyond a limit turns back at this many rad/s.
const TURNING_BACK: f64 = 30.0;
/// A joint of a loop gives by this share of its size under the weight of the island. Were it rigid, a chain that is
/// stretched straight between two hooks would have to pull without bound.
const LOOP_GIVE: f64 = 1e-6;
/// A joint has come loose at this share of its size, or this many radians.
const LOOSE: f64 = 0.01;

/// A joint while its island is solved.
#[derive(Clone)]
pub struct Hold<'a> {
    /// Among the links.
    pub place: usize,
    pub link: Link<'a>,
    /// Places among the movers.
    pub ends: [usize; 2],
    /// What its motor drives, at the start of the step.
    pub started: f64,
}

/// A row of a joint.
pub struct Grip {
    /// Places among the holds, and among the restraints of that one.
    hold: usize,
    restraint: usize,
    /// How far the coordinate is from its rest.
    stretch: f64,
    /// How far it is to be at the end of the part, if it is rigid.
    goal: Option<f64>,
    /// The speed and the impulse that the row began with, if it is rigid and so should do no work.
    began: Option<(f64, f64)>,
    /// The speed at which a joint of a loop goes back from where it has given.
    returning: f64,
}

/// For what rows are made.
#[derive(Clone, Copy)]
pub enum Stage {
    FirstHalf(Part),
    SecondHalf(Part),
    Impact,
    /// Of overlaps.
    Easing,
}

/// How well the joints would hold at the end of a part.
pub struct Fit {
    /// The most by which one misses its goal, as a share of its size or in radians.
    pub miss: f64,
    /// The place among the links of one that is loose, and getting looser.
    pub loose: Option<usize>,
}

/// The energy that joints give the bodies in a part. It should be none, except that reaching a limit takes some.
#[derive(Default)]
pub struct Work {
    pub of_locks: f64,
    pub of_limits: f64,
}

impl<'a> Hold<'a> {
    pub fn new(place: usize, link: Link<'a>, ends: [usize; 2]) -> Hold<'a> {
        Hold {
            place,
            started: driven(&link),
            link,
            ends,
        }
    }

    pub fn stance(&self, movers: &[Mover]) -> Stance {
        self.link.stance(
            [&movers[self.ends[0]].state, &movers[self.ends[1]].state],
            0.0,
        )
    }

    /// The length or the angle that a coordinate is measured in.
    fn unit(&self, restraint: &Restraint) -> f64 {
        if restraint.coordinate.is_length() {
            self.link.size
        } else {
            1.0
        }
    }
}

/// The first `free` movers are the free ones, and all others count as one.
pub fn has_loop(holds: &[Hold], free: usize) -> bool {
    if holds.len() < 2 {
        return false;
    }
    let mut joined = UnionFind::new(free + 1);
    holds
        .iter()
        .any(|hold| !joined.union(hold.ends[0].min(free), hold.ends[1].min(free)))
}

/// How far a coordinate is on the wrong side of its rest.
fn excess(law: Law, stretch: f64) -> f64 {
    match law {
        Law::Lock => stretch,
        Law::Least => stretch.min(0.0),
        Law::Most => stretch.max(0.0),
        Law::Motor { .. } => 0.0,
    }
}

impl Island<'_, '_> {
    /// They must be the first rows of the system.
    pub(super) fn add_joints(&self, stage: Stage, system: &mut System) -> Vec<Grip> {
        let mut grips = Vec::new();
        let creep = if self.has_loop { self.creep() } else { 0.0 };
        for (hold_place, hold) in self.holds.iter().enumerate() {
            let stance = hold.stance(&self.movers);
            for (place, restraint) in hold.link.restraints.iter().enumerate() {
                let stretch = stance.value(restraint.coordinate) - restraint.rest;
                let mut row = Row::new(
                    hold.ends,
                    stance.jacobian(restraint.coordinate),
                    &self.movers,
                );
                let mut grip = Grip {
                    hold: hold_place,
                    restraint: place,
                    stretch,
                    goal: None,
                    began: None,
                    returning: 0.0,
                };
                if row.mobility > 0.0 && self.shape_row(&mut row, &mut grip, stage, creep) {
                    system.rows.push(row);
                    grips.push(grip);
                }
            }
        }
        system.joint_rows = grips.len();
        grips
    }

    /// How fast the joints of a loop give, in their own sizes a second for each newton. They return within a step, as
    /// all do, so they give by `LOOP_GIVE` at the most that the island is likely to pull.
    fn creep(&self) -> f64 {
        let span = self.setting.span;
        let pull = |mover: &Mover| {
            mover.mass
                * (mover.acceleration().length().max(EARTH_GRAVITY)
                    + mover.state.velocity.length() / span)
        };
        LOOP_GIVE
            / span
            / self.movers[..self.members.len()]
                .iter()
                .map(pull)
                .sum::<f64>()
    }

    /// Gives a row the law of its restraint, and says whether it takes part.
    fn shape_row(&self, row: &mut Row, grip: &mut Grip, stage: Stage, creep: f64) -> bool {
        let hold = &self.holds[grip.hold];
        let restraint = &hold.link.restraints[grip.restraint];
        if let Stage::FirstHalf(part) | Stage::SecondHalf(part) = stage {
            row.guess = restraint.force * part.seconds / 2.0;
        }
        if let Stage::SecondHalf(_) = stage {
            row.impulse = restraint.impulse;
        }
        match restraint.law {
            Law::Lock => {}
            Law::Least => row.bound = Bound::Between(0.0, f64::INFINITY),
            Law::Most => row.bound = Bound::Between(f64::NEG_INFINITY, 0.0),
            Law::Motor { strength } => {
                return self.shape_motor(row, hold, grip.stretch, strength, stage);
            }
        }
        let laws = self.setting.laws;
        let spring = restraint
            .spring
            .or_else(|| (laws.give > 0.0).then(|| row.giving(laws.give)));
        let is_beyond =
            |stretch: f64| restraint.law == Law::Lock || excess(restraint.law, stretch) != 0.0;
        let is_reached =
            is_beyond(grip.stretch) || grip.stretch.abs() < 1e-7 * hold.unit(restraint);
        let creep = if restraint.coordinate.is_length() {
            creep * hold.link.size
        } else {
            0.0
        };
        let is_in_place = excess(restraint.law, grip.stretch).abs() < LOOSE * hold.unit(restraint);
        if spring.is_none() && is_in_place && laws.stabilization {
            grip.began = Some((row.speed(&self.movers), row.impulse));
            grip.returning = if creep > 0.0 {
                -excess(restraint.law, grip.stretch) / self.setting.span
            } else {
                0.0
            };
        }
        match (stage, spring) {
            (Stage::FirstHalf(part), Some(spring)) => {
                let is_pulled_back = laws.stabilization || restraint.spring.is_some();
                row.spring_first(
                    spring,
                    if is_pulled_back { grip.stretch } else { 0.0 },
                    part.seconds,
                );
                is_beyond(grip.stretch + row.speed(&self.movers) * part.seconds / 2.0)
            }
            (Stage::FirstHalf(part), None) => {
                // What is off is undone over a whole step, since doing so in a short part would take great speed.
                let most = if restraint.coordinate.is_length() {
                    PARTING
                } else {
                    TURNING_BACK
                };
                let excess = excess(restraint.law, grip.stretch);
                let speed = if laws.stabilization {
                    within(excess / self.setting.span, -most, most)
                } else {
                    0.0
                };
                let goal = excess - speed * part.seconds;
                row.target = (goal - grip.stretch) / part.seconds;
                row.softness = creep * 2.0 / part.seconds;
                grip.goal = laws.stabilization.then_some(goal);
                true
            }
            (Stage::SecondHalf(part), Some(spring)) => {
                row.spring_second(spring, part.seconds, &self.movers);
                restraint.law == Law::Lock || restraint.impulse != 0.0
            }
            (Stage::SecondHalf(part), None) => {
                if creep > 0.0 && grip.began.is_some() {
                    row.softness = creep * 2.0 / part.seconds;
                    row.target = row.softness * restraint.impulse + grip.returning;
                }
                is_reached || restraint.impulse != 0.0
            }
            (Stage::Impact | Stage::Easing, _) => is_reached && restraint.spring.is_none(),
        }
    }

    /// A step of Newton's method: aims each rigid row so that it meets its goal, from where the bodies would now end.
    pub(super) fn aim_joints(
        &self,
        grips: &[Grip],
        ends: &[Moving],
        part: Part,
        system: &mut System,
    ) -> Fit {
        let mut fit = Fit {
            miss: 0.0,
            loose: None,
        };
        let mut rows = system.rows.iter_mut();
        for grips in grips.chunk_by(|one, other| one.hold == other.hold) {
            let hold = &self.holds[grips[0].hold];
            let stance = hold
                .link
                .stance([&ends[hold.ends[0]], &ends[hold.ends[1]]], part.seconds);
            for (grip, row) in grips.iter().zip(&mut rows) {
                let Some(goal) = grip.goal else { continue };
                let restraint = &hold.link.restraints[grip.restraint];
                let stretch = stance.value(restraint.coordinate) - restraint.rest;
                row.target = row.speed(&self.movers) - (stretch - goal) / part.seconds;
                let off = stretch - goal + row.softness * row.impulse * part.seconds;
                let miss = if row.impulse == 0.0 {
                    excess(restraint.law, off)
                } else {
                    off
                };
                fit.miss = fit.miss.max(miss.abs() / hold.unit(restraint));
                let allowed = excess(restraint.law, grip.stretch)
                    .abs()
                    .max(LOOSE * hold.unit(restraint));
                if excess(restraint.law, stretch).abs() > allowed {
                    fit.loose = fit.loose.or(Some(hold.place));
                }
            }
        }
        fit
    }

    /// Adds the energy that the rigid rows of a solved system have given the bodies.
    pub(super) fn add_work(&self, grips: &[Grip], system: &System, work: &mut Work) {
        for (grip, row) in grips.iter().zip(&system.rows) {
            let Some((speed, impulse)) = grip.began else {
                continue;
            };
            let given = row.impulse - impulse;
            // What a joint of a loop takes in giving, and hands back, is no error.
            let giving = grip.returning - row.softness * given;
            let done = given * ((speed + row.speed(&self.movers)) / 2.0 - giving);
            match self.holds[grip.hold].link.restraints[grip.restraint].law {
                Law::Lock => work.of_locks += done,
                _ => work.of_limits += done,
            }
        }
    }

    pub(super) fn keep_joint_impulses(&mut self, grips: &[Grip], system: &System) {
        for restraint in self
            .holds
            .iter_mut()
            .flat_map(|hold| &mut hold.link.restraints)
        {
            restraint.impulse = 0.0;
        }
        for (grip, row) in grips.iter().zip(&system.rows) {
            self.holds[grip.hold].link.restraints[grip.restraint].impulse = row.impulse;
        }
    }

    /// Takes the impulses that are kept for those of some `seconds`. If that is less than the `whole` of a part, they
    /// say less about the forces.
    pub(super) fn keep_joint_forces(&mut self, seconds: f64, whole: f64) {
        for restraint in self
            .holds
            .iter_mut()
            .flat_map(|hold| &mut hold.link.restraints)
        {
            restraint.force += (restraint.impulse - restraint.force * seconds) / whole;
        }
    }

    pub(super) fn follow_joints(&mut self, seconds: f64) {
        for Hold { link, ends, .. } in &mut self.holds {
            link.follow(
                [&self.movers[ends[0]].state, &self.movers[ends[1]].state],
                seconds,
            );
        }
    }
}
