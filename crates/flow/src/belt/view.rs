//! A belt, as a snapshot shows it.

use diorama_ir::{Length, Time};

use super::drive::{Reach, reach};
use super::{Belt, Cargo, DOWN, STOPPED};
use crate::snapshot::{LoadPosition, UnitPosition, Viewer};

impl Belt<'_> {
    pub fn show(&self, viewer: &mut Viewer, now: Time) {
        let share = match self.clock.state() {
            DOWN => "down",
            STOPPED if self.stops.off_shift.is_some() => "off_shift",
            STOPPED => "stopped",
            _ => "running",
        };
        viewer.unit(0, share, UnitPosition::Fixed);
        let ahead = self.ahead(now);
        let metre = reach(Length::from_metres(1.0)) as f64;
        let seat = |tail: Reach| LoadPosition::Belt(tail as f64 / metre);
        match &self.cargo {
            Cargo::Lane(lane) => {
                for (rider, tail) in
                    (0..).map_while(|place| lane.get(place).zip(lane.tail(place, &ahead)))
                {
                    let position = tail.position();
                    viewer.note_motion(
                        tail.0
                            .iter()
                            .all(|line| line.rate > 0 || line.position > position),
                    );
                    viewer.load(rider.load, seat(position));
                }
            }
            Cargo::Track(track) => {
                viewer.note_motion(ahead.belt.rate > 0 && self.len() > 0);
                for rider in track.riders() {
                    let tail = ahead.belt.position + rider.coordinate;
                    viewer.load(
                        rider.load,
                        seat(if self.spec.closed {
                            tail.rem_euclid(self.length)
                        } else {
                            tail
                        }),
                    );
                }
            }
        }
    }
}
