//! A trip as sections between the points at which something may happen, and how each is driven.

use diorama_ir::{self as ir, ShortestPaths};

use super::traffic::SpotRequest;
use super::vehicle::Errand;
use crate::world::World;

/// A part of a trip that is driven as one event: segments with one speed limit and of one stretch,
/// with no capacity at a node before the last.
#[derive(Clone, Copy)]
pub struct Section {
    /// The node at its end.
    pub end: u32,
    /// Its last segment.
    pub segment: u32,
    /// To enter its stretch, if that has a capacity.
    pub need: Option<SpotRequest>,
    pub metres: f64,
    pub limit: f64,
    /// Whether the vehicle turns back at its end.
    pub ends_at_rest: bool,
    /// The fastest that it may be left, and still brake in time for all that follows.
    pub exit_limit: f64,
}

/// The way from a node, in the order in which it is driven. Each segment on the way home is a
/// section of its own, and so is that on which `charge` runs out.
pub(super) fn sections(
    mut node: u32,
    ways: &ShortestPaths,
    mut charge: f64,
    errand: Errand,
    fleet: &ir::Fleet,
    world: &World,
) -> Vec<Section> {
    let roads = &world.plan.roads;
    let mut sections: Vec<Section> = Vec::new();
    let mut may_extend = false;
    for (number, segment) in roads.follow(ways, node) {
        node = segment.beyond(node);
        charge -= segment.metres;
        let need = world.traffic.need(number, node, roads);
        let limit = segment.speed.min(fleet.speed);
        let is_ordinary = charge >= 0.0 && errand != Errand::Home;
        match sections.last_mut() {
            Some(last) if may_extend && is_ordinary && last.limit == limit && last.need == need => {
                last.end = node;
                last.segment = number;
                last.metres += segment.metres;
            }
            _ => sections.push(Section {
                end: node,
                segment: number,
                need,
                metres: segment.metres,
                limit,
                ends_at_rest: false,
                exit_limit: 0.0,
            }),
        }
        may_extend = is_ordinary && world.traffic.node(node).is_none();
    }
    sections
}

/// Puts the first section last, and finds how fast each may be left by a backward pass. Gives how
/// fast the first may be entered.
pub fn arrange(sections: &mut [Section], acceleration: Option<f64>) -> f64 {
    sections.reverse();
    let mut entry_limit = 0.0_f64;
    for section in sections {
        section.exit_limit = if section.ends_at_rest {
            0.0
        } else {
            entry_limit.min(section.limit)
        };
        entry_limit = faster(section.exit_limit, acceleration, section.metres).min(section.limit);
    }
    entry_limit
}

/// The speed after speeding up over a distance.
fn faster(speed: f64, acceleration: Option<f64>, metres: f64) -> f64 {
    acceleration.map_or(f64::INFINITY, |acceleration| {
        (speed * speed + 2.0 * acceleration * metres).sqrt()
    })
}

/// The trapezoidal speed profile of one section: speeding up, cruising and braking.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    entry: f64,
    top: f64,
    pub exit: f64,
    /// The seconds of each of the three.
    phases: [f64; 3],
}

impl Motion {
    pub fn new(section: &Section, entry: f64, acceleration: Option<f64>) -> Motion {
        let exit = section
            .exit_limit
            .min(faster(entry, acceleration, section.metres));
        let Some(acceleration) = acceleration else {
            return Motion {
                entry,
                top: section.limit,
                exit,
                phases: [0.0, section.metres / section.limit, 0.0],
            };
        };
        let peak = (acceleration * section.metres + (entry * entry + exit * exit) / 2.0).sqrt();
        let top = peak.min(section.limit).max(entry).max(exit);
        let rising = (top - entry) / acceleration;
        let falling = (top - exit) / acceleration;
        let level = section.metres - rising * (entry + top) / 2.0 - falling * (top + exit) / 2.0;
        Motion {
            entry,
            top,
            exit,
            phases: [rising, if level > 0.0 { level / top } else { 0.0 }, falling],
        }
    }

    pub fn seconds(&self) -> f64 {
        self.phases.iter().sum()
    }

    pub fn metres_after(&self, mut seconds: f64) -> f64 {
        let speeds = [
            (self.entry, self.top),
            (self.top, self.top),
            (self.top, self.exit),
        ];
        let phases = self
            .phases
            .into_iter()
            .zip(speeds)
            .filter(|(length, _)| *length > 0.0);
        let travel = phases.map(|(length, (from, to))| {
            let spent = seconds.clamp(0.0, length);
            seconds -= spent;
            spent * (from + (to - from) * spent / length / 2.0)
        });
        travel.sum()
    }

    /// The speed at a time before it brakes.
    pub fn speed_after(&self, seconds: f64) -> f64 {
        let rising = self.phases[0];
        if seconds < rising {
            self.entry + (self.top - self.entry) * seconds.max(0.0) / rising
        } else {
            self.top
        }
    }

    /// The last moment at which it could brake to a stop within these metres. It is negative if
    /// there is none.
    pub fn seconds_to_last_stop(&self, metres: f64, acceleration: f64) -> f64 {
        let rising_metres = self.phases[0] * (self.entry + self.top) / 2.0;
        let cruising_metres = metres - rising_metres - self.top * self.top / (2.0 * acceleration);
        if cruising_metres >= 0.0 {
            return self.phases[0] + cruising_metres / self.top;
        }
        let peak = (acceleration * metres + self.entry * self.entry / 2.0).sqrt();
        (peak - self.entry) / acceleration
    }

    /// The time that it takes to get so far, by bisection.
    pub fn seconds_to(&self, metres: f64) -> f64 {
        let halve = |(early, late): (f64, f64), _| {
            let middle = early.midpoint(late);
            if self.metres_after(middle) < metres {
                (middle, late)
            } else {
                (early, middle)
            }
        };
        (0..64).fold((0.0, self.seconds()), halve).1
    }
}
