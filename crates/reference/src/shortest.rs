//! The choice of `dispatch: "shortest"`.

use diorama_ir::{Kind, Servers};

use super::World;
use super::moves::Way;
use super::usage::Usage;

/// What `dispatch: "shortest"` compares, in this order.
#[derive(PartialEq, PartialOrd)]
struct Backlog {
    is_off_shift: bool,
    loads_per_server: f64,
    is_down: bool,
}

impl World<'_> {
    fn backlog(&self, way: &Way) -> Backlog {
        let id = self.last_hop(way).to;
        let (shift, servers) = match self.kind(id) {
            Kind::Station(station) => match station.servers {
                Servers::Unlimited => (station.shift, f64::INFINITY),
                _ => (station.shift, self.units_there(id).count() as f64),
            },
            Kind::Belt(belt) => (belt.shift, 1.0),
            _ => (None, 1.0),
        };
        let loads = (self.content(id) + self.reservations(id)) as f64;
        Backlog {
            is_off_shift: !self.is_on(shift) || servers == 0.0,
            loads_per_server: loads / servers.max(1.0),
            is_down: self.is_down(id, None),
        }
    }

    pub(super) fn shortest(&self, ways: Vec<Way>) -> Option<Way> {
        let best_by = |backlog: &dyn Fn(&Way) -> Backlog| {
            ways.iter()
                .min_by(|a, b| backlog(a).partial_cmp(&backlog(b)).unwrap())
        };
        let best = best_by(&|way| self.backlog(way));

        let ignoring_shifts = best_by(&|way| Backlog {
            is_off_shift: false,
            ..self.backlog(way)
        });
        self.note_if(best != ignoring_shifts, Usage::ShortestAvoidsOffShift);
        let loads = |id| (self.content(id) + self.reservations(id)) as f64;
        let ignoring_servers = best_by(&|way| Backlog {
            loads_per_server: loads(self.last_hop(way).to),
            ..self.backlog(way)
        });
        self.note_if(best != ignoring_servers, Usage::ShortestCountsServers);
        let ignoring_failures = best_by(&|way| Backlog {
            is_down: false,
            ..self.backlog(way)
        });
        self.note_if(best != ignoring_failures, Usage::ShortestAvoidsDown);
        best.cloned()
    }
}
