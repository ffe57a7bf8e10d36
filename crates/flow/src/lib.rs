//! The flow engine: loads that move along routes, event by event.
//!
//! A [`Simulation`] is the elements (`Place`s) and the `World` that they share. Elements never call each other:
//! each changes itself and the world, and the simulation carries loads and news between them.

mod activity;
mod agenda;
mod belt;
pub mod bodies;
mod bottleneck;
mod breakdown;
mod buffer;
mod bulk;
mod chain;
mod choosing;
mod deadlock;
mod field;
mod fleet;
mod foresight;
mod gaps;
mod gate;
mod loads;
mod memory;
mod mover;
mod observers;
pub mod outcome;
mod passage;
mod place;
mod plan;
mod progress;
pub mod replication;
mod resource;
mod results;
mod roads;
mod routing;
mod rules;
mod shift;
mod sink;
mod snapshot;
mod sorted_loads;
mod source;
pub mod spread;
mod stall;
mod stamps;
mod station;
mod stats;
mod stretches;
mod switching;
mod trigger;
mod waiting_line;
mod watchers;
mod world;

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::Env;
use diorama_ir::Time;

use self::mover::Turns;
pub use self::observers::{Observers, TraceEvent, TraceRow};
use self::place::Place;
pub use self::plan::Plan;
use self::routing::Router;
pub use self::snapshot::{
    Grain, LoadPosition, LoadView, MAX_LISTED, MAX_UNITS, Snapshot, Unit, UnitPosition,
};
use self::stall::Vigil;
use self::world::World;
use crate::agenda::Phase;

/// One replication, which can be paused between instants.
pub struct Simulation<'a, 'w> {
    world: World<'a, 'w>,
    places: Vec<Place<'a>>,
    router: Router<'a>,
    turns: Turns,
    vigil: Vigil,
    /// When results began to count. `None` during the warm-up.
    counted_from: Option<Time>,
    has_ended: bool,
}

impl<'a, 'w> Simulation<'a, 'w> {
    pub fn new(plan: &'a Plan<'a>, replication: u32, watch: Observers<'w>) -> Simulation<'a, 'w> {
        let mut world = World::new(plan, replication, watch);
        let places = plan
            .elements()
            .map(|(id, element)| Place::new(id, element, &mut world))
            .collect();
        let mut simulation = Simulation {
            router: Router::new(&mut world),
            turns: Turns::new(plan),
            vigil: Vigil::new(plan),
            counted_from: (plan.model.run.warmup == Time::ZERO).then_some(Time::ZERO),
            has_ended: false,
            world,
            places,
        };
        simulation.switch_on();
        simulation
    }

    pub fn now(&self) -> Time {
        self.world.now
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Loads in the system times seconds, since the warm-up.
    pub fn wip_area(&self) -> f64 {
        self.world.total.wip.area(self.world.now) / 1e9
    }

    /// The next instant at which something is due.
    pub fn next_instant(&mut self) -> Time {
        if self.turns.has_any(&self.world) {
            self.world.now
        } else {
            self.world.agenda.next().0.min(Time::NEVER)
        }
    }

    /// The state of the moment, as formulas read it.
    pub fn facts(&self) -> impl Env {
        progress::Paused {
            moment: self.world.moment(),
            places: &self.places,
        }
    }

    /// Takes over what a rule outside the flow has put into a `var`. What waits for it is due now.
    pub fn assign(&mut self, var: diorama_ir::VarId, value: diorama_ir::Value) {
        if self.world.vars[var.index()] != value {
            self.world.vars[var.index()] = value;
            self.world.signal(diorama_formula::Signal::Var(var));
        }
    }

    /// Runs until everything that is due at `until` has happened, or to the end of the run.
    pub fn run_until(&mut self, until: Time) -> Result<(), Diagnostic> {
        let run = &self.world.plan.model.run;
        let end = run
            .duration
            .map_or(Time::LIMIT, |duration| run.warmup + duration);
        while !self.has_ended && self.world.stop.is_none() {
            let goal = until
                .min(if self.counted_from.is_some() {
                    end
                } else {
                    run.warmup
                })
                .max(self.world.now);
            let could_end = run.duration.is_none()
                && self.world.total.wip.get() == 0
                && !self.sources_have_more();
            self.world.horizon = if could_end { self.world.now } else { goal };
            self.advance();
            if self.world.stop.is_some() {
                break;
            }
            if run.duration.is_none() {
                self.has_ended = self.world.total.wip.get() == 0 && !self.sources_have_more();
                if !self.has_ended && (self.is_at_rest() || self.world.horizon == end) {
                    self.stop_unfinished();
                }
            }
            if self.has_ended || self.world.stop.is_some() || self.world.horizon < goal {
                continue;
            }
            self.world.now = goal;
            if self.counted_from.is_none() && goal == run.warmup {
                self.restart_results();
            }
            self.has_ended = goal == end;
            if self.has_ended {
                self.stop_if_deadlocked();
            } else if goal >= until {
                break;
            }
        }
        self.verdict()
    }

    /// Whether neither an event nor a step of the bodies is to come.
    fn is_at_rest(&mut self) -> bool {
        self.world.agenda.next().0 >= Time::NEVER && !self.world.bulk.is_awake()
    }

    /// The main loop. It returns when the next event is past the horizon, or the run cannot go on.
    fn advance(&mut self) {
        loop {
            self.world.fuel -= 1;
            if self.world.fuel < 0 && !self.look_round() {
                return;
            }
            if self.turns.has_any(&self.world)
                && !self
                    .world
                    .agenda
                    .is_due_before(self.world.now, self.world.moves_after)
            {
                self.world.moves_after = Phase::CREATE;
                self.take_turn();
                continue;
            }
            let (time, alarm) = if self.world.agenda.is_long() {
                self.next_of_many()
            } else {
                self.world.agenda.next()
            };
            if time > self.world.horizon {
                return;
            }
            if cfg!(debug_assertions) && time > self.world.now {
                self.assert_settled();
            }
            self.world.agenda.take();
            self.world.now = time;
            let is_calm = !self.turns.has_any(&self.world);
            let passing = match self.places.get_mut(alarm.owner() as usize) {
                Some(Place::Station(station)) => station.ring(alarm, is_calm, &mut self.world),
                Some(Place::Source(source)) => source.ring(is_calm, &mut self.world),
                _ => {
                    self.ring(alarm);
                    None
                }
            };
            if let Some((load, way)) = passing {
                self.places[way.to.index()].take(load, way.link, &mut self.world);
            }
        }
    }
}
