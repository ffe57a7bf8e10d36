//! Notices a run that cannot go on or cannot end, and says why.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::dated;
use diorama_ir::{ElementId, Kind, Role, Time};

use super::Simulation;
use super::place::Place;
use super::plan::Plan;

/// The steps that make 100 million events, since a move is two. So many may come in one instant, or in a run with no
/// duration while no load is created or ends. Unit tests would take minutes to get there.
const MAX_AT_ONCE: i64 = if cfg!(test) { 500_000 } else { 50_000_000 };
/// In a run with no duration: after so many events with no move and no work under way, the loads are stranded.
const MAX_IN_VAIN: i64 = 10_000_000;

/// What the last look round saw.
pub struct Vigil {
    /// The steps from one look to the next. It grows with the model, so that looking costs the same share.
    interval: i64,
    time: Time,
    steps_at_once: i64,
    steps_in_vain: i64,
    /// When a load was last created or ended, and the steps since.
    turnover: (Time, i64),
    /// How many loads had left each element.
    done: Vec<u64>,
    /// The last `when(…)` event.
    pub last_listener: Option<(Time, u32)>,
    checked_instants: u32,
}

impl Vigil {
    pub fn new(plan: &Plan) -> Vigil {
        let time = Time::ZERO;
        let done = vec![0; plan.exits.len()];
        let interval = 65_536 + 64 * (done.len() + plan.links.len()) as i64;
        let (steps_at_once, steps_in_vain, turnover, checked_instants) = Default::default();
        Vigil {
            interval,
            time,
            steps_at_once,
            steps_in_vain,
            turnover,
            done,
            last_listener: None,
            checked_instants,
        }
    }
}

impl Simulation<'_, '_> {
    /// Says whether the run may go on.
    #[cold]
    pub(super) fn look_round(&mut self) -> bool {
        if self.world.stop.is_some() {
            return false;
        }
        let world = &mut self.world;
        let vigil = &mut self.vigil;
        world.fuel = vigil.interval;
        world.heed_cancellation();
        let counts = world.passages.iter().zip(&mut vigil.done).zip(0..);
        let busy = counts.filter_map(|((passage, done), id)| {
            (std::mem::replace(done, passage.stay.count()) != *done).then_some(ElementId(id))
        });
        let busy: Vec<_> = busy.collect();
        let is_same_instant = std::mem::replace(&mut vigil.time, world.now) == world.now;
        vigil.steps_at_once = if is_same_instant {
            vigil.steps_at_once + vigil.interval
        } else {
            0
        };
        vigil.steps_in_vain = if busy.is_empty() {
            vigil.steps_in_vain + vigil.interval
        } else {
            0
        };
        let turnover = world.total.wip.changed();
        vigil.turnover = (
            turnover,
            if turnover == vigil.turnover.0 {
                vigil.turnover.1 + vigil.interval
            } else {
                0
            },
        );
        // Many loads at once may rightly take many steps before the first is through.
        let most_circling =
            MAX_AT_ONCE + 8 * i64::from(world.total.wip.get()) * vigil.done.len() as i64;
        if vigil.steps_at_once >= MAX_AT_ONCE {
            self.stop_spinning(&busy);
        } else if vigil.turnover.1 >= most_circling
            && world.total.ends_when_empty
            && !busy.is_empty()
        {
            self.stop_circling(&busy);
        } else if vigil.steps_in_vain >= MAX_IN_VAIN
            && world.total.ends_when_empty
            && !self.is_work_under_way()
        {
            self.stop_unfinished();
        } else if !is_same_instant {
            self.stop_if_deadlocked();
        }
        self.world.stop.is_none()
    }

    /// Why the run has stopped, with the time.
    pub(super) fn verdict(&mut self) -> Result<(), Diagnostic> {
        // Loads that pile up behind a deadlock are not the cause.
        if let Some(pile_up) = self.world.stop.take_if(|stop| stop.code == Code::MaxLoads) {
            self.stop_if_deadlocked();
            self.world.halt(pile_up);
        }
        match self.world.stop.as_deref().cloned() {
            None => Ok(()),
            Some(stop)
                if matches!(stop.code, Code::Deadlock | Code::Stranded | Code::Cancelled) =>
            {
                Err(stop)
            }
            Some(stop) => Err(*dated(stop, self.world.now)),
        }
    }

    fn stop_spinning(&mut self, busy: &[ElementId]) {
        let world = &mut self.world;
        let mut culprits: Vec<_> = busy
            .iter()
            .map(|id| (world.plan.element(*id).span, world.name(*id)))
            .collect();
        let listener = self
            .vigil
            .last_listener
            .filter(|(time, _)| *time == world.now);
        culprits.extend(listener.map(|(_, listener)| world.describe_listener(listener)));
        if culprits.is_empty() {
            let owner = world.agenda.next().1.owner() as usize;
            culprits.extend(
                world
                    .plan
                    .model
                    .elements
                    .get(owner)
                    .map(|element| (element.span, &*element.name)),
            );
        }
        let names: Vec<_> = culprits
            .iter()
            .take(8)
            .map(|(_, name)| format!("`{name}`"))
            .collect();
        let place = if names.is_empty() {
            String::new()
        } else {
            format!(" in {}", names.join(", "))
        };
        let stop = Diagnostic::error(
            Code::NoTimePasses,
            format!("100 million events happen{place} and no time passes"),
        );
        let stop = culprits.iter().take(8).fold(stop, |stop, (span, _)| {
            stop.label(*span, "this goes round and round")
        });
        world.halt(stop.help("give the circle a `time` or `dwell`, or a condition that ends it"));
    }

    fn stop_circling(&mut self, busy: &[ElementId]) {
        let elements = || busy.iter().take(8).map(|id| self.world.plan.element(*id));
        let names: Vec<_> = elements()
            .map(|element| format!("`{}`", element.name))
            .collect();
        let message = format!(
            "loads have gone round in {} for 100 million events, and none has left",
            names.join(", ")
        );
        let stop = elements().fold(
            Diagnostic::error(Code::Circling, message),
            |stop, element| stop.label(element.span, ""),
        );
        self.world.halt(
            stop.help("give the route back a `when` or a `weight`, or give `run` a `duration`"),
        );
    }

    pub(super) fn sources_have_more(&self) -> bool {
        let source = |id: ElementId| {
            if let Place::Source(source) = &self.places[id.index()] {
                Some(source)
            } else {
                None
            }
        };
        self.world
            .plan
            .sources
            .iter()
            .filter_map(|id| source(*id))
            .any(|source| source.has_more())
            || self
                .world
                .plan
                .listeners
                .sources_due_after(self.world.now)
                .any(|id| self.world.may_fire(id))
            || self.world.bulk.is_moving()
            || self.is_pouring()
    }

    fn is_pouring(&self) -> bool {
        self.world
            .bulk
            .inlets
            .iter()
            .any(|id| match &self.places[id.index()] {
                Place::Inlet(inlet) => inlet
                    .pouring
                    .as_ref()
                    .is_some_and(|pouring| pouring.has_more(&self.world)),
                _ => false,
            })
    }

    pub(super) fn is_work_under_way(&self) -> bool {
        let is_busy = |place: &Place| match place {
            Place::Source(source) => source.has_next(),
            Place::Station(station) => station.is_working(),
            Place::Buffer(buffer) => buffer.is_ripening(),
            Place::Belt(belt) => belt.is_carrying_on(),
            Place::Fleet(fleet) => fleet.is_under_way(),
            _ => false,
        };
        let world = &self.world;
        self.places.iter().any(is_busy)
            || self.is_pouring()
            || world.resources.is_anyone_walking()
            || world.plan.listeners.has_appointment_after(world.now)
    }

    /// A run with no duration has come to no end.
    pub(super) fn stop_unfinished(&mut self) {
        self.stop_at_deadlock(true);
        let world = &self.world;
        let held = world.plan.holders().map(|(id, element)| {
            let unborn = if let Place::Source(source) = &self.places[id.index()] {
                source.unborn(world)
            } else {
                0
            };
            (
                id,
                element,
                u64::from(world.passages[id.index()].wip.get() + unborn),
            )
        });
        let held: Vec<_> = held.filter(|(.., count)| *count > 0).collect();
        let loads = |count: u64| {
            if count == 1 {
                "1 load".into()
            } else {
                format!("{count} loads")
            }
        };
        let names: Vec<_> = held
            .iter()
            .take(8)
            .map(|(_, element, _)| format!("`{}`", element.name))
            .collect();
        let total = held.iter().map(|(.., count)| count).sum();
        let names = names.join(", ") + if held.len() > 8 { " and more" } else { "" };
        let last_move = world
            .passages
            .iter()
            .map(|passage| passage.wip.changed())
            .max()
            .unwrap_or_default();
        let mut stop = if self.is_work_under_way() || held.is_empty() {
            Diagnostic::error(
                Code::Stranded,
                "the model has not run empty after 100 years, the longest run",
            )
        } else {
            let verb = if total == 1 { "is" } else { "are" };
            Diagnostic::error(
                Code::Stranded,
                format!(
                    "from {last_move} on, {} {verb} stranded in {names}",
                    loads(total)
                ),
            )
        };
        for (id, element, count) in held.into_iter().take(8) {
            stop = stop.label(
                element.span,
                format!("{}{}", loads(count), self.hindrance(id)),
            );
        }
        self.world.halt(stop.help(
            "a run with no `duration` goes on until the model is empty; free these loads, or give `run` a `duration`",
        ));
    }

    fn hindrance(&self, id: ElementId) -> String {
        let world = &self.world;
        let plan = self.world.plan;
        let mut targets = plan.exits[id.index()]
            .all
            .iter()
            .map(|link| plan.link(*link).to);
        match (&self.places[id.index()], &plan.element(id).kind) {
            (Place::Station(station), Kind::Station(spec)) if station.is_gathering() => {
                let what = if matches!(spec.role, Role::Combiner { .. }) {
                    "loads to pack"
                } else {
                    "the rest of the batch"
                };
                format!(", waiting for {what}; `max_wait` would close it")
            }
            (Place::Inlet(_), _) if world.bulk.outlets().any(|outlet| self.content(outlet) > 0) => {
                ", as bodies that wait in or behind an outlet".into()
            }
            (Place::Inlet(_), _) => ", as bodies that reach no outlet".into(),
            _ if let Some(pool) = world.resources.awaited_by(id) => {
                format!(", waiting for `{}`", world.name(pool))
            }
            _ if let Some(gate) = targets.find(|to| plan.is_gate(*to) && !world.flag(*to)) => {
                format!(", before the closed gate `{}`", world.name(gate))
            }
            _ => String::new(),
        }
    }

    /// Catches a lost wake-up: once an instant has settled, no load can move.
    pub(super) fn assert_settled(&mut self) {
        self.vigil.checked_instants = self
            .vigil
            .checked_instants
            .saturating_add(self.places.len() as u32);
        if self.vigil.checked_instants > 200_000 || self.world.stop.is_some() {
            return;
        }
        for (id, element) in self.world.plan.elements() {
            if let Place::Station(station) = &self.places[id.index()] {
                assert!(
                    !station.can_choose(self.world.now),
                    "`{}` has a choice left at {}",
                    element.name,
                    self.world.now
                );
            }
            // Trying again would draw from a `pick`, and wake those who wait at a gate.
            let is_pure = match &element.kind {
                Kind::Buffer(buffer) => !matches!(buffer.order, diorama_ir::Order::Pick(_)),
                kind => !matches!(kind, Kind::Gate(_)),
            };
            assert!(
                !is_pure || self.find_ranked_move(id).is_none(),
                "`{}` has a move left at {}",
                element.name,
                self.world.now
            );
        }
        let world = &self.world;
        let held = self
            .world
            .plan
            .holders()
            .map(|(id, _)| self.content(id))
            .sum::<u32>();
        let unborn = self.places.iter().map(|place| {
            if let Place::Source(source) = place {
                source.unborn(world)
            } else {
                0
            }
        });
        assert_eq!(held, world.total.wip.get(), "loads are not conserved");
        assert_eq!(
            world.loads.alive() as u64,
            u64::from(held + unborn.sum::<u32>()) + world.loads.carried,
            "loads leak"
        );
    }
}
