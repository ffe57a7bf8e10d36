//! Finds how old the loads are that are still in a model at the end. Lead times say nothing of
//! those.

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::{Observers, Plan, Simulation, TraceEvent, TraceRow, in_own_pool};
use diorama_ir::{Kind, Model, Role, Time};
use foldhash::HashMap;

use super::moments::Moments;
use super::monitor::Monitor;

/// The loads that the first replication ends with. Ages are in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Unfinished {
    pub count: u32,
    pub mean_age: f64,
    pub greatest_age: f64,
}

impl Unfinished {
    /// Runs the first replication again, and follows its trace.
    pub(super) fn find(model: &Model, monitor: &Monitor) -> Result<Option<Unfinished>, Diagnostic> {
        in_own_pool(model, || {
            let mut census = Census::new(model);
            let mut trace = |row| census.note(row);
            let progress = |now| monitor.report_clock(now);
            let plan = Plan::new(model);
            let observers = Observers {
                trace: Some(&mut trace),
                progress: Some(&progress),
                ..Observers::default()
            };
            let mut simulation = Simulation::for_results(&plan, 0, observers);
            simulation.run_until(Time::NEVER)?;
            let end = simulation.now();
            drop(simulation);
            let mut births: Vec<Time> = census.present.into_values().collect();
            births.sort_unstable();
            let ages: Moments = births
                .into_iter()
                .map(|created| (end - created).seconds())
                .collect();
            let found = ages.mean().zip(ages.greatest());
            Ok(found.map(|(mean_age, greatest_age)| Unfinished {
                count: ages.count(),
                mean_age,
                greatest_age,
            }))
        })
    }
}

/// The loads that are in a model, as told by its trace: the time of creation of each, by its
/// number.
struct Census<'a> {
    model: &'a Model,
    present: HashMap<u64, Time>,
    /// The loads inside others. They are forgotten if nothing can unpack them.
    packed: Option<HashMap<u64, Time>>,
    /// The last load that was dropped. It is back if a `dropped` route takes it.
    dropped: Option<(u64, Time)>,
}

impl<'a> Census<'a> {
    fn new(model: &'a Model) -> Census<'a> {
        let unpacks = model.elements.iter().any(|element| {
            matches!(&element.kind, Kind::Station(station) if matches!(station.role, Role::Separator { .. }))
        });
        Census {
            model,
            present: HashMap::default(),
            packed: unpacks.then(HashMap::default),
            dropped: None,
        }
    }

    fn note(&mut self, row: TraceRow) {
        let Some((load, _)) = row.load else { return };
        let kind = &self.model.elements[row.element.index()].kind;
        match row.event {
            TraceEvent::Create => {
                self.present.insert(load, row.time);
            }
            TraceEvent::Enter if matches!(kind, Kind::Sink) => {
                self.present.remove(&load);
            }
            TraceEvent::Enter => {
                let rerouted = self.dropped.take_if(|(dropped, _)| *dropped == load);
                self.present.extend(rerouted);
            }
            TraceEvent::Drop => self.dropped = self.present.remove_entry(&load),
            TraceEvent::Pack => {
                let entry = self.present.remove_entry(&load);
                if let Some(packed) = &mut self.packed {
                    packed.extend(entry);
                }
            }
            TraceEvent::Unpack => {
                if let Some(packed) = &mut self.packed {
                    self.present.extend(packed.remove_entry(&load));
                }
            }
            _ => {}
        }
    }
}
