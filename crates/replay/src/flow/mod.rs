//! Films a flow model: it pauses a simulation at frames, and gives each load, vehicle and person a place.

mod actor;
mod fixtures;
mod grains;
mod kit;
mod loads;
mod markings;
mod people;
mod props;
mod vehicles;

use std::cell::RefCell;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::{Observers, Plan, Simulation, Snapshot, Unit, UnitPosition};
use diorama_ir::{Kind, Model, Network, Time};

use self::fixtures::Fixtures;
use self::grains::Grains;
use self::loads::{Loads, Passages};
use self::people::People;
use self::props::Props;
use self::vehicles::Vehicles;
use super::layout::Layout;
use super::record::{Purpose, Reel};
use super::scene::Scenery;
use super::track::Tolerance;
use super::{Recording, State};

/// How often a replay looks, in a second. Straight lines between the looks are as good to the eye.
const REPLAY_LOOKS: f64 = 10.0;

/// What all takes of one model share.
pub struct Set<'s> {
    model: &'s Model,
    plan: &'s Plan<'s>,
    layout: Layout,
    network: Network,
}

/// One look at the simulation, and what comes of it.
struct Take {
    frame: u32,
    seconds: f64,
    tolerance: Tolerance,
    keys: u64,
    /// The height under which no body is shown.
    bottom: f64,
    /// Whether something is on its way, so that the next frame differs even with no event.
    is_moving: bool,
}

impl<'s> Set<'s> {
    pub fn new(model: &'s Model, plan: &'s Plan<'s>) -> Set<'s> {
        Set {
            model,
            plan,
            layout: Layout::new(model),
            network: Network::new(&model.elements),
        }
    }

    /// The end of the warm-up, or if nothing works or moves then, the whole minute in which something starts to.
    pub fn first_activity(&self) -> Result<Time, Diagnostic> {
        const MINUTE: u64 = 60_000_000_000;
        let mut simulation = Simulation::new(self.plan, 0, Observers::default());
        let mut snapshot = Snapshot::default();
        let warmup = self.model.run.warmup;
        simulation.run_until(warmup)?;
        for _ in 0..1_000_000 / self.model.elements.len().max(100) {
            simulation.look(&mut snapshot);
            if simulation.has_ended() {
                break;
            }
            if self.model.scene.reads_clock
                || snapshot.is_moving
                || snapshot
                    .units
                    .iter()
                    .any(|unit| unit.share == "utilization")
            {
                return Ok(warmup.max(Time(simulation.now().0 / MINUTE * MINUTE)));
            }
            simulation.step()?;
        }
        Ok(warmup.min(simulation.now()))
    }

    pub fn shoot(&self, reel: &mut Reel) -> Result<Recording, Diagnostic> {
        let passages = RefCell::new(Passages::default());
        let mut note = |row| passages.borrow_mut().note(row);
        let mut simulation = Simulation::new(
            self.plan,
            0,
            Observers {
                trace: Some(&mut note),
                ..Observers::default()
            },
        );
        let mut props = Props::default();
        let mut fixtures = Fixtures::new(self, &mut props);
        let mut loads = Loads::new(self, &mut props);
        let mut vehicles = Vehicles::new(self);
        let mut people = People::new(self);
        let mut grains = Grains::new(self);
        let mut scenery = Scenery::new(self.model);
        let scene_moves = self.model.scene.reads_clock;
        let mut crowds = super::crowd::Crowds::new(self.model);
        let stride = if reel.purpose == Purpose::Replay && !scene_moves {
            (reel.fps / REPLAY_LOOKS) as u32
        } else {
            1
        };
        let mut snapshot = Snapshot::default();
        let mut next = Some(0);
        let tolerance = reel.tolerance(0.004, 0.02);
        while let Some(wanted) = next {
            simulation.run_until(reel.time(wanted))?;
            if simulation.has_ended() {
                reel.end_run(simulation.now());
            }
            let frame = wanted.min(reel.last());
            scenery.see(&mut simulation, frame, reel)?;
            crowds.see(&simulation, frame, reel)?;
            loads.follow_holders(simulation.placed());
            simulation.look(&mut snapshot);
            let seconds = f64::from(frame) / reel.fps;
            let bottom = grains.bottom(&snapshot, &mut simulation)?;
            let mut take = Take {
                frame,
                seconds,
                tolerance,
                keys: 0,
                bottom,
                is_moving: scene_moves,
            };
            grains.see(&snapshot, &mut props, &mut take);
            fixtures.see(&snapshot, &simulation, &mut props, &mut take);
            vehicles.see(&snapshot, &mut take);
            people.see(&snapshot, &mut take);
            loads.see(&snapshot, &mut passages.borrow_mut(), &vehicles, &mut take);
            reel.spent.keys += take.keys;
            reel.spent.looks += (snapshot.loads.len()
                + snapshot.grains.len()
                + snapshot.units.len()
                + self.model.elements.len() / 4
                + 1) as u64;
            let is_still = !(take.is_moving || snapshot.is_moving);
            let quiet_until = if is_still {
                reel.frame_before(simulation.next_instant())
            } else {
                0
            };
            // Bodies bounce.
            let stride = if simulation.is_stepping() { 1 } else { stride };
            next = reel.advance(
                frame,
                if quiet_until > frame {
                    quiet_until
                } else {
                    frame.saturating_add(stride)
                },
            )?;
        }
        vehicles.finish(&mut props);
        people.finish(&mut props);
        markings::paint_floor(self, &mut props);
        let swarms = loads.finish().into_iter().chain(grains.finish()).collect();
        let mut film = Recording {
            shapes: props.shapes,
            things: props.things,
            swarms,
            ..reel.film()
        };
        scenery.add_to(&mut film);
        crowds.add_to(&mut film);
        Ok(film)
    }

    /// How a unit is named in a model.
    fn name_of(&self, unit: &Unit, count: usize) -> String {
        let element = &self.model.elements[unit.element.index()];
        match element.kind {
            _ if count == 1 => element.name.clone(),
            Kind::Vehicle(_) => format!("{}.each[{}]", element.name, unit.number),
            _ => format!("{} {}", element.name, unit.number + 1),
        }
    }
}

fn state_of(unit: &Unit) -> State {
    match unit.share {
        "utilization" | "loaded" | "running" | "opened" | "covered" => State::Working,
        "in_setup" => State::Setup,
        "handling" => State::Handling,
        "empty" => State::Travelling,
        "charging" => State::Charging,
        "waiting" => State::Waiting,
        "blocked" | "stopped" => State::Blocked,
        "down" => State::Down,
        "off_shift" => State::OffShift,
        _ => State::Idle,
    }
}

/// The units of each element that `wanted` accepts.
fn crews(snapshot: &Snapshot, wanted: fn(&UnitPosition) -> bool) -> impl Iterator<Item = &[Unit]> {
    let crews = snapshot
        .units
        .chunk_by(|one, other| one.element == other.element);
    crews.filter(move |crew| wanted(&crew[0].whereabouts))
}
