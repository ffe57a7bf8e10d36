//! Notices a run that cannot go on or cannot end, and says why.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_formula::with_sim_time;
use diorama_ir::{ElementId, Kind, Order, Time};

use crate::elements::Element;
use crate::plan::Plan;
use crate::simulation::Simulation;

/// The steps that make 100 million events, since a move is two. So many may come in one instant, or
/// in a run with no duration while no load is created or ends, or before its `until` holds.
const MAX_AT_ONCE: i64 = 50_000_000;
/// The events with no move and no work under way after which the loads of a run with no duration
/// are stranded.
const MAX_IN_VAIN: i64 = 10_000_000;

/// The steps that must pass between looks for each thing that is looked at, so that looking costs
/// the same share of any run.
const STEPS_PER_ITEM: i64 = 64;

/// The most elements that a message names.
const MAX_NAMED: usize = 8;

/// What the last check of the run's progress saw.
pub struct Watchdog {
    /// The steps from one look to the next. It grows with the model.
    interval: i64,
    /// The steps before the next search for a deadlock, which looks at every load that a rack offers.
    steps_before_search: i64,
    time: Time,
    steps: i64,
    steps_at_once: i64,
    steps_in_vain: i64,
    /// When a load was last created or ended, and the steps since.
    last_turnover: Time,
    steps_since_turnover: i64,
    /// How many loads had left each element.
    done: Vec<u64>,
    /// The last `when(…)` event.
    pub last_listener: Option<(Time, u32)>,
    checked_instants: u32,
}

impl Watchdog {
    pub fn new(plan: &Plan) -> Watchdog {
        let elements = plan.model.elements.len();
        Watchdog {
            interval: 65_536 + STEPS_PER_ITEM * (elements + plan.links.len()) as i64,
            steps_before_search: 0,
            time: Time::ZERO,
            steps: 0,
            steps_at_once: 0,
            steps_in_vain: 0,
            last_turnover: Time::ZERO,
            steps_since_turnover: 0,
            done: vec![0; elements],
            last_listener: None,
            checked_instants: 0,
        }
    }

    /// Puts off the next search for a deadlock, for a load that this one has looked at.
    pub fn count_searched_load(&mut self) {
        self.steps_before_search += STEPS_PER_ITEM;
    }
}

impl Simulation<'_, '_> {
    /// Looks for a livelock, stranded loads and a deadlock, and says whether the run may go on.
    #[cold]
    pub(crate) fn check_progress(&mut self) -> bool {
        if self.world.kernel.stop.is_some() {
            return false;
        }
        let world = &mut self.world;
        let watchdog = &mut self.watchdog;
        world.kernel.fuel = watchdog.interval;
        watchdog.steps += watchdog.interval;
        watchdog.steps_before_search = (watchdog.steps_before_search - watchdog.interval).max(0);
        world.kernel.report_progress();
        // The elements that loads have left since the last check.
        let mut busy = Vec::new();
        for (index, occupancy) in world.kernel.occupancies.iter().enumerate() {
            let done = occupancy.stay.count();
            if std::mem::replace(&mut watchdog.done[index], done) != done {
                busy.push(ElementId(index as u32));
            }
        }
        let is_same_instant =
            std::mem::replace(&mut watchdog.time, world.kernel.now) == world.kernel.now;
        watchdog.steps_at_once = if is_same_instant {
            watchdog.steps_at_once + watchdog.interval
        } else {
            0
        };
        watchdog.steps_in_vain = if busy.is_empty() {
            watchdog.steps_in_vain + watchdog.interval
        } else {
            0
        };
        let turnover = world.kernel.total.wip.changed();
        let is_same_turnover = std::mem::replace(&mut watchdog.last_turnover, turnover) == turnover;
        watchdog.steps_since_turnover = if is_same_turnover {
            watchdog.steps_since_turnover + watchdog.interval
        } else {
            0
        };
        // Many loads at once may rightly take many steps before the first is through.
        let most_circling =
            MAX_AT_ONCE + 8 * i64::from(world.kernel.total.wip.get()) * watchdog.done.len() as i64;
        let run = &world.plan.model.run;
        let has_only_until = run.until.is_some() && run.duration.is_none();
        if watchdog.steps_at_once >= MAX_AT_ONCE {
            self.stop_spinning(&busy);
        } else if has_only_until && watchdog.steps >= MAX_AT_ONCE && !is_same_instant {
            self.give_up_until();
        } else if watchdog.steps_since_turnover >= most_circling
            && world.kernel.total.ends_when_empty
            && !busy.is_empty()
        {
            self.stop_circling(&busy);
        } else if watchdog.steps_in_vain >= MAX_IN_VAIN
            && world.kernel.total.ends_when_empty
            && !self.is_work_under_way()
        {
            self.stop_unfinished();
        } else if !is_same_instant && self.watchdog.steps_before_search == 0 {
            self.stop_if_deadlocked();
        }
        self.world.kernel.stop.is_none()
    }

    /// Why the run has stopped, with the time.
    pub(crate) fn check_stop(&mut self) -> Result<(), Diagnostic> {
        // Loads that pile up behind a deadlock are not the cause.
        if let Some(pile_up) = self
            .world
            .kernel
            .stop
            .take_if(|stop| stop.code == Code::MaxLoads)
        {
            self.stop_if_deadlocked();
            self.world.kernel.halt(pile_up);
        }
        match self.world.kernel.stop.as_deref().cloned() {
            None => Ok(()),
            // The clock of a model at rest says nothing.
            Some(stop)
                if stop.code == Code::Until && !self.is_until_met && self.has_run_empty() =>
            {
                Err(stop)
            }
            Some(stop)
                if matches!(stop.code, Code::Deadlock | Code::Stranded | Code::Cancelled) =>
            {
                Err(stop)
            }
            Some(stop) => Err(*with_sim_time(stop, self.world.kernel.now)),
        }
    }

    fn stop_spinning(&mut self, busy: &[ElementId]) {
        let world = &mut self.world;
        let mut culprits: Vec<_> = busy
            .iter()
            .map(|id| (world.plan.element(*id).span, world.name(*id)))
            .collect();
        let listener = self
            .watchdog
            .last_listener
            .filter(|(time, _)| *time == world.kernel.now);
        culprits.extend(
            listener.map(|(_, listener)| world.plan.listeners.describe(listener, world.plan.model)),
        );
        if culprits.is_empty() {
            let owner = world.kernel.events.next().1.owner() as usize;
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
            .take(MAX_NAMED)
            .map(|(_, name)| format!("`{name}`"))
            .collect();
        let location = if names.is_empty() {
            String::new()
        } else {
            format!(" in {}", names.join(", "))
        };
        let mut stop = Diagnostic::error(
            Code::NoTimePasses,
            format!("100 million events happen{location} and no time passes"),
        );
        for (span, _) in culprits.iter().take(MAX_NAMED) {
            stop = stop.label(*span, "this goes round and round");
        }
        world
            .kernel
            .halt(stop.help("give the circle a `time` or `dwell`, or a condition that ends it"));
    }

    fn stop_circling(&mut self, busy: &[ElementId]) {
        let elements = || {
            busy.iter()
                .take(MAX_NAMED)
                .map(|id| self.world.plan.element(*id))
        };
        let names: Vec<_> = elements()
            .map(|element| format!("`{}`", element.name))
            .collect();
        let message = format!(
            "loads have gone round in {} for 100 million events, and none has left",
            names.join(", ")
        );
        let mut stop = Diagnostic::error(Code::Circling, message);
        for element in elements() {
            stop = stop.label(element.span, "");
        }
        self.world.kernel.halt(
            stop.help("give the route back a `when` or a `weight`, or give `run` a `duration`"),
        );
    }

    /// Whether more loads or bodies will come, with no event of the flow.
    pub(crate) fn sources_have_more(&self) -> bool {
        let world = &self.world;
        let has_more = |id: &ElementId| self.elements[id.index()].has_more_loads(world);
        let mut due = world.plan.listeners.sources_due_after(world.kernel.now);
        world.plan.starters.iter().any(has_more)
            || due.any(|id| world.triggers.may_fire(id))
            || world.bulk.is_moving()
    }

    /// Whether time alone will take anything further.
    pub(crate) fn is_work_under_way(&self) -> bool {
        let world = &self.world;
        self.elements
            .iter()
            .any(|element| element.is_working(world))
            || world.resources.is_anyone_walking()
            || world.plan.listeners.has_timed_rule_after(world.kernel.now)
    }

    /// Halts a run with no duration that has come to no end, and says where its loads are.
    pub(crate) fn stop_unfinished(&mut self) {
        self.stop_at_deadlock(true);
        let world = &self.world;
        let held = world.plan.holders().map(|(id, element)| {
            let uncreated = self.elements[id.index()].uncreated_loads(world);
            (id, element, u64::from(self.content(id) + uncreated))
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
            .take(MAX_NAMED)
            .map(|(_, element, _)| format!("`{}`", element.name))
            .collect();
        let total = held.iter().map(|(.., count)| count).sum();
        let names = names.join(", ")
            + if held.len() > MAX_NAMED {
                " and more"
            } else {
                ""
            };
        let last_move = world
            .kernel
            .occupancies
            .iter()
            .map(|occupancy| occupancy.wip.changed())
            .max()
            .unwrap_or_default();
        let has_until = world.plan.model.run.until.is_some();
        let is_none_stranded = self.is_work_under_way() || held.is_empty();
        if has_until && is_none_stranded {
            return self.stop_with_until_unmet();
        }
        let mut stop = if is_none_stranded {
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
        for (id, element, count) in held.into_iter().take(MAX_NAMED) {
            stop = stop.label(
                element.span,
                format!("{}{}", loads(count), self.hindrance(id)),
            );
        }
        self.world.kernel.halt(stop.help(if has_until {
            "nothing more can happen, and `until` does not hold; free these loads, or give `run` a `duration`"
        } else {
            "a run with no `duration` goes on until the model is empty; free these loads, or give `run` a `duration`"
        }));
    }

    /// Why the loads in an element are stranded, to follow their count in a label.
    fn hindrance(&self, id: ElementId) -> String {
        let world = &self.world;
        let plan = world.plan;
        if let Some(own) = self.elements[id.index()].hindrance(world) {
            return own;
        }
        if let Some(pool) = world.resources.awaited_by(id) {
            return format!(", waiting for `{}`", world.name(pool));
        }
        let mut targets = plan.exits[id.index()]
            .all
            .iter()
            .map(|link| plan.link(*link).to);
        match targets.find(|to| plan.is_gate(*to) && !world.kernel.flag(*to)) {
            Some(gate) => format!(", before the closed gate `{}`", world.name(gate)),
            None => String::new(),
        }
    }

    /// Catches a lost wake-up: once an instant has settled, no load can move.
    pub(crate) fn assert_settled(&mut self) {
        self.watchdog.checked_instants = self
            .watchdog
            .checked_instants
            .saturating_add(self.elements.len() as u32);
        if self.watchdog.checked_instants > 200_000 || self.world.kernel.stop.is_some() {
            return;
        }
        for (id, element) in self.world.plan.elements() {
            if let Element::Station(station) = &self.elements[id.index()] {
                assert!(
                    !station.can_choose(self.world.kernel.now),
                    "`{}` has a choice left at {}",
                    element.name,
                    self.world.kernel.now
                );
            }
            // Trying again would draw from a `pick`, and wake those who wait at a gate.
            let is_pick = |order: &Order| matches!(order, Order::Pick(_));
            let has_pick = matches!(&element.kind, Kind::Buffer(buffer) if is_pick(&buffer.order));
            let is_pure = !has_pick && !self.world.plan.is_gate(id);
            assert!(
                !is_pure || self.find_ranked_move(id).is_none(),
                "`{}` has a move left at {}",
                element.name,
                self.world.kernel.now
            );
        }
        let world = &self.world;
        let held = self
            .world
            .plan
            .holders()
            .map(|(id, _)| self.content(id))
            .sum::<u32>();
        let uncreated = self
            .elements
            .iter()
            .map(|element| element.uncreated_loads(world));
        assert_eq!(
            held,
            world.kernel.total.wip.get(),
            "loads are not conserved"
        );
        assert_eq!(
            world.kernel.loads.alive() as u64,
            u64::from(held + uncreated.sum::<u32>()) + world.kernel.loads.carried,
            "loads leak"
        );
    }
}
