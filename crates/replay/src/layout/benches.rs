//! The measures of a station: a bench for each server, and a table for the queue.

use diorama_engine::MAX_UNITS;
use diorama_ir::{Role, Station};
use glam::{DVec2, DVec3};

use super::{CARGO_HEIGHT, DECK_HEIGHT, Stacking, is_pallet};

/// The servers or the loads of a batch that there is room for, where the model sets no most.
const SHOWN_OF_ANY: u32 = 8;
/// The most benches that stand side by side.
const MAX_ABREAST: u32 = 6;
/// The most loads that the queue's table is made for.
const MAX_QUEUED: u32 = 16;

/// A station's servers as a grid of benches round the origin, with the queue's table before it.
pub struct Benches {
    /// The length and width of one bench, and the height of the machine over it.
    pub size: DVec3,
    pub count: u32,
    /// How the loads of a batch stand on one bench.
    pub batch: Stacking,
    queue: Option<Stacking>,
    /// The distance between the centres of neighbouring benches, along X and Y.
    pitch: DVec2,
    /// The number of benches side by side, along Y.
    abreast: u32,
}

impl Benches {
    /// `load` is a size that holds every load that comes to the station.
    pub(super) fn new(station: &Station, load: DVec3) -> Benches {
        let batch = station.batch.most().filter(|most| *most < u32::MAX);
        let mut loads_on_bench = batch.unwrap_or(SHOWN_OF_ANY);
        if matches!(station.role, Role::Separator { .. }) {
            loads_on_bench = loads_on_bench.max(4);
        }
        let batch = Stacking::new(loads_on_bench, load, 0.06, DVec3::new(1.7, 1.4, 1.0));
        let cargo_height = if matches!(station.role, Role::Plain) || !is_pallet(load) {
            0.0
        } else {
            CARGO_HEIGHT
        };
        let headroom = (f64::from(batch.layers) * load.z).max(cargo_height) + 0.4;
        let top = (batch.size() + 0.3).max(DVec2::new(1.1, 0.9));

        let count = station
            .servers
            .most()
            .unwrap_or(SHOWN_OF_ANY)
            .clamp(1, MAX_UNITS);
        let has_workers = station.needs.is_some() || station.setup_needs.is_some();
        let aisle = if has_workers { 0.85 } else { 0.4 };

        let queue_width = if count > 1 { 1.0 } else { load.y };
        let queue_room = DVec3::new(1.8, queue_width, 1.3);
        // The table also takes the loads that are pre-empted, and those of servers with no bench.
        let places = match station.queue {
            _ if station.servers.most().is_none() => u32::MAX,
            Some(places) if station.preempts_servers() => places.saturating_add(count),
            places => places.unwrap_or(u32::MAX),
        };
        let queued = places.min(MAX_QUEUED);
        Benches {
            size: top.extend(headroom.max(0.75)),
            count,
            batch,
            queue: (queued > 0).then(|| Stacking::new(queued, load, 0.1, queue_room)),
            pitch: top + DVec2::new(0.6, aisle),
            abreast: count.div_ceil(count.div_ceil(MAX_ABREAST)),
        }
    }

    /// The grid coordinates of the far corner: the numbers of benches along X and Y, less one.
    fn last_cell(&self) -> DVec2 {
        let in_line = self.count.div_ceil(self.abreast);
        DVec2::new(in_line.into(), self.abreast.into()) - 1.0
    }

    /// The size of the floor that all the benches take, without the queue.
    pub(super) fn floor_size(&self) -> DVec2 {
        self.pitch * self.last_cell() + self.size.truncate() + DVec2::Y * 0.4
    }

    /// The point on the floor under the middle of a server's bench.
    pub fn centre(&self, server: u32) -> DVec3 {
        let bench = server % self.count;
        let cell = DVec2::new((bench / self.abreast).into(), (bench % self.abreast).into());
        (self.pitch * (cell - self.last_cell() / 2.0)).extend(0.0)
    }

    /// The queue, if there is one, and the middle of the top of its table.
    pub fn queue(&self) -> Option<(Stacking, DVec3)> {
        let queue = self.queue?;
        let x = -self.floor_size().x.midpoint(queue.size().x) - 0.05;
        Some((queue, DVec3::new(x, 0.0, DECK_HEIGHT)))
    }
}
