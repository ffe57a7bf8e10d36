//! Cuts an island's step into parts, and makes them.

use super::direct::Direct;
use super::impact::INSTANT;
use super::joints::{Fit, Stage, Work};
use super::mover::Mover;
use super::system::System;
use super::{Failure, Island};
use crate::rigid::body::Moving;

/// A part of an island is as accurate as so many `iterations` of a heap.
const ITERATIONS_A_PART: u32 = 4;
/// For accuracy, a step is cut into at most so many parts, unless `iterations` asks for more.
const MAX_PARTS: f64 = 32.0;
/// To keep a body from turning through a wall, into so many.
const UTMOST_PARTS: f64 = 1024.0;
/// To keep joints whole, and a chain that snaps taut from gaining energy, into so many for a moment.
const SNAPPING_PARTS: f64 = 1e6;
/// It is no moment if more than these parts of one step are shorter than the utmost.
const MAX_SHORT_PARTS: usize = 4096;
/// After a part that had to be shortened, each may be so many times the last.
const GROWTH: f64 = 1.2;
/// Joints may change the island's kinetic energy by this share in a part.
const WORK: f64 = 2e-5;
/// The radians that a body turns in a part, that one with a joint does, and that a joint's spring swings.
const TURN: f64 = 0.2;
const JOINED_TURN: f64 = 0.1;
const SPRING_PHASE: f64 = 0.1;
/// The radians that a taut chain swings across itself in a part, by its geometric stiffness. Past the second, the part
/// is made again, since it would soon gain energy.
const CHAIN_PHASE: (f64, f64) = (1.4, 2.2);
/// The miss of a joint at which Newton's method is done, and that at which it has failed.
const MISS: (f64, f64) = (1e-7, 1e-4);
const MAX_AIMS: usize = 8;

/// A part of a step.
#[derive(Clone, Copy)]
pub struct Part {
    pub seconds: f64,
    /// What it would last, did it not end at an impact.
    pub uncut: f64,
}

/// What the first half of a part has found.
struct Half {
    /// The states that the movers come to.
    ends: Vec<Moving>,
    fit: Fit,
    work: Work,
}

impl Island<'_, '_> {
    pub(super) fn step(&mut self) {
        let span = self.setting.span;
        let mut left = span;
        let usual = span / f64::from(self.setting.laws.iterations.div_ceil(ITERATIONS_A_PART));
        let mut longest = usual;
        self.find_contacts();
        self.ease_overlaps();
        while left > 0.0
            && self.failure.is_none()
            && self.movers.iter().all(|mover| mover.state.is_finite())
        {
            if left < span {
                self.find_contacts();
            }
            for pair in &mut self.pairs {
                pair.choose_friction(&self.movers);
            }
            let mut uncut = longest.min(self.accurate_part());
            if self.strike(uncut.min(left)) {
                self.find_contacts();
                uncut = longest.min(self.accurate_part());
            }
            let mut seconds = left / (left / uncut - 1e-9).ceil().max(1.0);
            let impact = self.next_impact();
            if impact < seconds - INSTANT * span {
                seconds = impact;
                self.cuts += 1;
            } else if self.cuts == 0 {
                uncut = seconds;
            }
            let made = self.make(Part {
                seconds,
                uncut: uncut.max(seconds),
            });
            longest = usual.min(GROWTH * if made < seconds { made } else { longest });
            left -= made;
        }
    }

    /// The seconds of the longest part that follows the motion closely.
    fn accurate_part(&self) -> f64 {
        let spin = |end: usize| self.movers[end].state.spin.length();
        let turning = |end: usize| {
            if self.movers[end].is_ball {
                0.0
            } else {
                spin(end) / TURN
            }
        };
        let mut wanted = (0..self.members.len()).map(turning).fold(0.0, f64::max);
        let near = self
            .pairs
            .iter()
            .filter(|pair| !pair.contact.points.is_empty());
        let touching = near
            .flat_map(|pair| pair.surfaces.ends)
            .map(turning)
            .fold(0.0, f64::max);
        let mut chain = 0.0;
        if !self.holds.is_empty() {
            let joined = self
                .holds
                .iter()
                .flat_map(|hold| hold.ends)
                .map(spin)
                .fold(0.0, f64::max);
            wanted = wanted
                .max(joined / JOINED_TURN)
                .max(self.spring_frequency() / SPRING_PHASE);
            chain = self.chain_frequency(|restraint| restraint.force).0 / CHAIN_PHASE.0;
        }
        let limited = |rate: f64, most_parts: f64| (1.0 / rate).max(self.setting.span / most_parts);
        limited(wanted, MAX_PARTS)
            .min(limited(touching, UTMOST_PARTS))
            .min(limited(chain, SNAPPING_PARTS))
    }

    pub(super) fn system(&self, seconds: f64) -> System {
        System::new(
            &self.movers,
            seconds,
            Direct::new(self.members.len(), self.effort),
        )
    }

    /// Makes a part, or a shorter one if the joints need that. Gives its seconds.
    fn make(&mut self, mut part: Part) -> f64 {
        if self.holds.is_empty() {
            let Half { ends, mut work, .. } = self.first_half(part);
            self.second_half(part, ends, &mut work);
            return part.seconds;
        }
        loop {
            let before = (self.movers.clone(), self.pairs.clone(), self.holds.clone());
            if self.try_with_joints(part) {
                return part.seconds;
            }
            (self.movers, self.pairs, self.holds) = before;
            part = Part {
                seconds: part.seconds / 2.0,
                uncut: part.uncut / 2.0,
            };
        }
    }

    /// Says whether the part has been made, or the island has failed. If neither, it was too long.
    fn try_with_joints(&mut self, part: Part) -> bool {
        let span = self.setting.span;
        let parts = span / part.seconds;
        let Half {
            ends,
            fit,
            mut work,
        } = self.first_half(part);
        let (frequency, link) =
            self.chain_frequency(|restraint| restraint.impulse * 2.0 / part.seconds);
        let is_too_taut = frequency * part.seconds > CHAIN_PHASE.1;
        if (is_too_taut || fit.loose.is_some() || fit.miss > MISS.1) && parts < SNAPPING_PARTS {
            return false;
        }
        // A body at rest counts with what its forces give it in a step.
        let energy = |mover: &Mover| {
            mover.energy() + mover.mass * (mover.acceleration() * span).length_squared()
        };
        let energy: f64 = self.movers[..self.members.len()].iter().map(energy).sum();
        self.second_half(part, ends, &mut work);
        let gains = work.of_locks + work.of_limits > WORK * energy;
        let loses = work.of_locks < -WORK * energy;
        if (gains && parts < SNAPPING_PARTS) || (loses && parts < MAX_PARTS) {
            return false;
        }
        self.short_parts += usize::from(parts > UTMOST_PARTS);
        if let Some(link) = fit.loose {
            self.failure = Some(Failure::Torn(link));
        } else if self.short_parts > MAX_SHORT_PARTS {
            let pull = self.greatest_pull();
            let heaviest = self.chain_frequency(|_| pull).0;
            let times = (f64::max(2.0 * frequency, heaviest) * span / UTMOST_PARTS).max(4.0);
            // In a loop, a pull far beyond all weight comes from its being stretched, which no step mends.
            let is_stretched = self.has_loop && frequency > 10.0 * heaviest;
            self.failure = Some(if is_stretched {
                Failure::Torn(link)
            } else {
                Failure::TooTaut(link, times)
            });
        }
        true
    }

    fn kick(&mut self, seconds: f64) {
        for mover in &mut self.movers[..self.members.len()] {
            mover.kick(seconds);
        }
    }

    /// Finds the velocities that the movers have through a part.
    fn first_half(&mut self, part: Part) -> Half {
        let mut system = self.system(part.seconds);
        let grips = self.add_joints(Stage::FirstHalf(part), &mut system);
        self.kick(part.seconds / 2.0);
        self.forget_contact_rows();
        self.add_closing_contacts(part, &mut system);
        system.warm_start(&mut self.movers);
        let mut aims = 0;
        let mut last_miss = f64::INFINITY;
        let (ends, fit) = loop {
            system.solve(&mut self.movers);
            aims += 1;
            if aims < MAX_AIMS && self.add_closing_contacts(part, &mut system) {
                continue;
            }
            let ends: Vec<Moving> = self
                .movers
                .iter()
                .map(|mover| mover.drifted(part.seconds))
                .collect();
            let fit = self.aim_joints(&grips, &ends, part, &mut system);
            if fit.miss <= MISS.0 || fit.miss > 0.9 * last_miss || aims >= MAX_AIMS {
                break (ends, fit);
            }
            last_miss = fit.miss;
        };
        self.keep_joint_impulses(&grips, &system);
        self.keep_contact_impulses(&system);
        self.is_solved &= system.is_solved();
        let mut work = Work::default();
        self.add_work(&grips, &system, &mut work);
        Half { ends, fit, work }
    }

    /// Moves the bodies to their `ends`, and finds their velocities there.
    fn second_half(&mut self, part: Part, ends: Vec<Moving>, work: &mut Work) {
        for (mover, state) in self.movers.iter_mut().zip(ends) {
            mover.drift_to(state);
        }
        if !self.movers.iter().all(|mover| mover.state.is_finite()) {
            return;
        }
        self.follow_joints(part.seconds);
        self.find_contacts();
        let mut system = self.system(part.seconds);
        let grips = self.add_joints(Stage::SecondHalf(part), &mut system);
        self.add_closed_contacts(part, &mut system);
        self.kick(part.seconds / 2.0);
        system.warm_start(&mut self.movers);
        system.solve(&mut self.movers);
        self.keep_joint_impulses(&grips, &system);
        self.keep_joint_forces(part.seconds, part.uncut);
        self.keep_contact_forces(part, &system);
        self.is_solved &= system.is_solved();
        self.add_work(&grips, &system, work);
    }
}
