//! How old the loads are that are still in a model at the end. Lead times say nothing of those.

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
            let progress = |now| monitor.hear(now);
            let plan = Plan::new(model);
            let watch = Observers {
                trace: Some(&mut trace),
                progress: Some(&progress),
                claim_memory: None,
            };
            let mut simulation = Simulation::for_results(&plan, 0, watch);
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

/// When the loads of a trace were created, by their numbers.
struct Census<'a> {
    model: &'a Model,
    present: HashMap<u64, Time>,
    /// Those inside others. They are forgotten if nothing can unpack them.
    packed: Option<HashMap<u64, Time>>,
    /// The last that was dropped. It is back if a `dropped` route takes it.
    dropped: Option<(u64, Time)>,
}

impl<'a> Census<'a> {
    fn new(model: &'a Model) -> Census<'a> {
        let unpacks = model.elements.iter().any(|element| match &element.kind {
            Kind::Station(station) => matches!(station.role, Role::Separator { .. }),
            _ => false,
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
        match (row.event, &self.model.elements[row.element.index()].kind) {
            (TraceEvent::Create, _) => _ = self.present.insert(load, row.time),
            (TraceEvent::Enter, Kind::Sink) => _ = self.present.remove(&load),
            (TraceEvent::Enter, _) => self
                .present
                .extend(self.dropped.take_if(|(dropped, _)| *dropped == load)),
            (TraceEvent::Drop, _) => self.dropped = self.present.remove_entry(&load),
            (TraceEvent::Pack, _) => {
                let entry = self.present.remove_entry(&load);
                if let Some(packed) = &mut self.packed {
                    packed.extend(entry);
                }
            }
            (TraceEvent::Unpack, _) => self.present.extend(
                self.packed
                    .as_mut()
                    .and_then(|packed| packed.remove_entry(&load)),
            ),
            _ => {}
        }
    }
}
