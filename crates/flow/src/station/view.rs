//! A station, as a snapshot shows it.

use super::server::Stage;
use super::{SHARES, Station};
use crate::loads::Loads;
use crate::snapshot::{LoadPosition, MAX_LISTED, MAX_UNITS, UnitPosition, Viewer};

impl Station<'_> {
    pub fn show(&self, viewer: &mut Viewer, loads: &Loads) {
        for (server, number) in self.servers.iter().zip(0..MAX_UNITS) {
            viewer.unit(number, SHARES[server.clock.state()], UnitPosition::Fixed);
            if !matches!(server.stage, Stage::Idle | Stage::Finished) {
                let loads = std::iter::once(&server.load)
                    .chain(self.batch(number))
                    .take(MAX_LISTED);
                for (load, place) in loads.zip(0..) {
                    viewer.load(*load, LoadPosition::Unit { number, place });
                }
            }
        }
        let mut places = [0; MAX_UNITS as usize];
        for &(load, number) in self.finished.iter().take(MAX_LISTED) {
            if let Some(place) = places.get_mut(number as usize) {
                viewer.load(
                    load,
                    LoadPosition::Unit {
                        number,
                        place: *place,
                    },
                );
                *place += 1;
            }
        }
        for ((load, _), place) in self.line.iter(loads).take(MAX_LISTED).zip(0..) {
            viewer.load(load, LoadPosition::Queue(place));
        }
    }
}
