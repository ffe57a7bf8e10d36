//! Pools how each server of a station spent its time. A model cannot read this; a replay shows it.

use diorama_engine::Shares;
use diorama_ir::ElementId;
use indexmap::IndexMap;

use super::figure::{Estimate, Figure, Scale};

/// The shares of time of the servers of each station that has several, summed over the
/// replications.
#[derive(Clone, Debug, Default)]
pub struct ServerShares {
    replications: u32,
    stations: IndexMap<ElementId, Vec<Shares>>,
}

impl ServerShares {
    pub(super) fn add(&mut self, stations: Vec<(ElementId, Vec<Shares>)>) {
        self.replications += 1;
        for (station, servers) in stations {
            let Some(sums) = self.stations.get_mut(&station) else {
                self.stations.insert(station, servers);
                continue;
            };
            for ((_, sum), (_, share)) in sums.iter_mut().flatten().zip(servers.iter().flatten()) {
                *sum += share;
            }
        }
    }

    /// The mean shares of one server, as a record like that of its station.
    pub fn results(&self, station: ElementId, server: u32) -> Option<Figure> {
        let sums = self.stations.get(&station)?.get(server as usize)?;
        let mean = |sum: f64| {
            Figure::Number(Estimate::exact(
                sum / f64::from(self.replications),
                Scale::percent(),
            ))
        };
        Some(Figure::Record(
            sums.iter()
                .map(|(name, sum)| ((*name).into(), mean(*sum)))
                .collect(),
        ))
    }
}
