//! A trip as sections between the points at which something may happen.

use std::ops::Range;

use diorama_ir::{Heading, Pace, ShortestPaths, SpeedProfile, speed_reached};

use super::passes::Step;
use super::traffic::{Need, SpotRequest};
use super::vehicle::Errand;
use crate::world::World;

/// What is left of a trip on the paths.
#[derive(Default)]
pub struct Journey {
    /// Once they are [arranged](Journey::arrange), the first is last.
    pub sections: Vec<Section>,
    /// The steps of all sections but the last of each, in the order in which they are driven.
    pub inner_steps: Vec<Step>,
    /// How many of those have been counted as passed.
    pub counted: usize,
    /// Which way a vehicle with a `turn_rate` faces at the end of it.
    pub heading: Option<Heading>,
}

/// A part of a trip that is driven as one event: segments with one speed limit and of one stretch,
/// with no capacity, border of a zone or turn at a node before the last.
#[derive(Clone, Copy)]
pub struct Section {
    /// The node at its end.
    pub end: u32,
    /// Its last segment.
    pub segment: u32,
    /// The start and the end of its other segments among the journey's inner steps.
    inner: [u32; 2],
    /// To enter its stretch, if that has a capacity.
    pub need: Option<SpotRequest>,
    pub metres: f64,
    pub limit: f64,
    /// Whether the vehicle turns back at its end, or turns on the spot.
    pub ends_at_rest: bool,
    /// The seconds of such a turn.
    pub turning: f64,
    /// The fastest that it may be left, and still brake in time for all that follows.
    pub exit_limit: f64,
}

impl Section {
    pub fn inner(&self) -> Range<usize> {
        self.inner[0] as usize..self.inner[1] as usize
    }

    pub fn last_step(&self) -> Step {
        Step {
            segment: self.segment,
            node: self.end,
        }
    }

    /// The same with only its last so many metres left.
    pub fn shortened_to(self, metres: f64) -> Section {
        Section { metres, ..self }
    }

    /// How it is driven from this speed.
    pub fn profile(&self, entry: f64, acceleration: Option<f64>) -> SpeedProfile {
        SpeedProfile::new(
            self.metres,
            self.limit,
            entry,
            self.exit_limit,
            acceleration,
        )
    }
}

impl Journey {
    pub fn clear(&mut self) {
        self.sections.clear();
        self.inner_steps.clear();
        self.counted = 0;
    }

    /// The segment by which a section begins.
    pub fn first_segment(&self, section: &Section) -> u32 {
        let inner = self.inner_steps[section.inner()].first();
        inner.map_or(section.segment, |step| step.segment)
    }

    /// The places that it takes to leave the node at which it begins.
    #[inline]
    pub fn first_need(&self, node: u32, world: &World) -> Option<Need> {
        let first = self.sections.last()?;
        let is_outside = || world.plan.roads.stretches.around(node).is_none();
        let border = world.traffic.zones.border(self.first_segment(first), node);
        Some(Need {
            request: first.need.filter(|_| is_outside()),
            zones: border.of_segment,
            is_arrival: false,
        })
    }

    /// Adds the way from a node, in the order in which it is driven. Each segment on the way home is
    /// a section of its own, and so is that on which `charge` runs out.
    pub(super) fn extend(
        &mut self,
        mut node: u32,
        ways: &ShortestPaths,
        mut charge: f64,
        errand: Errand,
        pace: &Pace,
        world: &World,
    ) {
        let roads = &world.plan.roads;
        let zones = &world.traffic.zones;
        let mut may_extend = false;
        for (number, segment) in roads.follow(ways, node) {
            if let Some(turning) = pace.turn_onto(&mut self.heading, node, number, &roads.network)
                && let Some(last) = self.sections.last_mut()
            {
                last.ends_at_rest = true;
                last.turning = turning;
                may_extend = false;
            }
            may_extend &= zones.border(number, node).is_open();
            node = segment.beyond(node);
            charge -= segment.metres;
            let need = world.traffic.need(number, node, roads);
            let limit = segment.speed.min(pace.speed);
            let is_ordinary = charge >= 0.0 && errand != Errand::Home;
            match self.sections.last_mut() {
                Some(last)
                    if may_extend && is_ordinary && last.limit == limit && last.need == need =>
                {
                    self.inner_steps.push(last.last_step());
                    last.inner[1] += 1;
                    last.end = node;
                    last.segment = number;
                    last.metres += segment.metres;
                }
                _ => self.sections.push(Section {
                    end: node,
                    segment: number,
                    inner: [self.inner_steps.len() as u32; 2],
                    need,
                    metres: segment.metres,
                    limit,
                    ends_at_rest: false,
                    turning: 0.0,
                    exit_limit: 0.0,
                }),
            }
            may_extend = is_ordinary
                && world.traffic.node(node).is_none()
                && zones.border(number, node).is_open();
        }
    }

    /// Puts the first section last, and finds how fast each may be left by a backward pass. Gives how
    /// fast the first may be entered.
    pub fn arrange(&mut self, acceleration: Option<f64>) -> f64 {
        self.sections.reverse();
        let mut entry_limit = 0.0_f64;
        for section in &mut self.sections {
            section.exit_limit = if section.ends_at_rest {
                0.0
            } else {
                entry_limit.min(section.limit)
            };
            entry_limit =
                speed_reached(section.exit_limit, acceleration, section.metres).min(section.limit);
        }
        entry_limit
    }

    /// The time that it takes from this speed, with no traffic and no turn at its start.
    pub fn seconds(&self, mut speed: f64, acceleration: Option<f64>) -> f64 {
        let mut seconds = 0.0;
        for section in self.sections.iter().rev() {
            let profile = section.profile(speed, acceleration);
            speed = profile.exit;
            seconds += profile.seconds() + section.turning;
        }
        seconds
    }
}
