//! A trip as stretches between the points at which something may happen, and how each is driven.

use super::traffic::{Spot, Traffic};
use crate::engine::flow::roads::Roads;
use crate::ir::{Fleet, Ways};

/// Segments with one speed limit, and no capacity before the last node.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub end: u32,
    /// A segment with a capacity is a stretch of its own.
    pub spot: Option<Spot>,
    pub metres: f64,
    limit: f64,
    /// The fastest that it may be left, and still brake in time for all that follows.
    exit_limit: f64,
}

/// Fills `stretches`, the first last. The segment on which `charge` runs out is one of its own.
pub fn plan(
    stretches: &mut Vec<Stretch>,
    mut node: u32,
    ways: &Ways,
    mut charge: f64,
    fleet: &Fleet,
    roads: &Roads,
    traffic: &Traffic,
) {
    let mut may_extend = false;
    for (number, segment) in roads.follow(ways, node) {
        let (spot, limit) = (traffic.segment(number), segment.speed.min(fleet.speed));
        (node, charge) = (segment.beyond(node), charge - segment.metres);
        let is_ordinary = spot.is_none() && charge >= 0.0;
        match stretches.last_mut() {
            Some(last) if may_extend && is_ordinary && last.limit == limit => {
                (last.end, last.metres) = (node, last.metres + segment.metres);
            }
            _ => stretches.push(Stretch { end: node, spot, metres: segment.metres, limit, exit_limit: 0.0 }),
        }
        may_extend = is_ordinary && traffic.node(node).is_none();
    }
    stretches.reverse();
    let mut entry_limit = 0.0_f64;
    for stretch in stretches {
        stretch.exit_limit = entry_limit.min(stretch.limit);
        entry_limit = faster(stretch.exit_limit, fleet.acceleration, stretch.metres).min(stretch.limit);
    }
}

/// The speed after speeding up over a distance.
fn faster(speed: f64, acceleration: Option<f64>, metres: f64) -> f64 {
    acceleration.map_or(f64::INFINITY, |acceleration| (speed * speed + 2.0 * acceleration * metres).sqrt())
}

/// Speeding up, cruising and braking over one stretch.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    entry: f64,
    top: f64,
    pub exit: f64,
    /// The seconds of each of the three.
    phases: [f64; 3],
}

impl Motion {
    pub fn new(stretch: &Stretch, entry: f64, acceleration: Option<f64>) -> Motion {
        let exit = stretch.exit_limit.min(faster(entry, acceleration, stretch.metres));
        let Some(acceleration) = acceleration else {
            return Motion { entry, top: stretch.limit, exit, phases: [0.0, stretch.metres / stretch.limit, 0.0] };
        };
        let peak = (acceleration * stretch.metres + (entry * entry + exit * exit) / 2.0).sqrt();
        let top = peak.min(stretch.limit).max(entry).max(exit);
        let (rising, falling) = ((top - entry) / acceleration, (top - exit) / acceleration);
        let level = stretch.metres - rising * (entry + top) / 2.0 - falling * (top + exit) / 2.0;
        Motion { entry, top, exit, phases: [rising, if level > 0.0 { level / top } else { 0.0 }, falling] }
    }

    pub fn seconds(&self) -> f64 {
        self.phases.iter().sum()
    }

    pub fn metres_after(&self, mut seconds: f64) -> f64 {
        let speeds = [(self.entry, self.top), (self.top, self.top), (self.top, self.exit)];
        let phases = self.phases.into_iter().zip(speeds).filter(|(length, _)| *length > 0.0);
        let travel = phases.map(|(length, (from, to))| {
            let spent = seconds.clamp(0.0, length);
            seconds -= spent;
            spent * (from + (to - from) * spent / length / 2.0)
        });
        travel.sum()
    }

    pub fn seconds_to(&self, metres: f64) -> f64 {
        let halve = |(early, late): (f64, f64), _| {
            let middle = early.midpoint(late);
            if self.metres_after(middle) < metres { (middle, late) } else { (early, middle) }
        };
        (0..64).fold((0.0, self.seconds()), halve).1
    }
}
