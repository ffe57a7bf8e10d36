//! One replication, and its main loop.

use diorama_base::diagnostic::Diagnostic;
use diorama_formula::Env;
use diorama_ir::{Time, Value, VarId};

use crate::elements::Element;
use crate::kernel::event_queue::{Deferred, Phase};
use crate::kernel::observers::Observers;
use crate::observe::scene_env::SceneEnv;
use crate::observe::watchdog::Watchdog;
use crate::plan::Plan;
use crate::services::resources::claim::{ClaimNews, Requester};
use crate::transfer::Contest;
use crate::transfer::router::Router;
use crate::transfer::taking::Askers;
use crate::world::World;

/// One replication, which can be paused between instants.
pub struct Simulation<'a, 'w> {
    pub(crate) world: World<'a, 'w>,
    pub(crate) elements: Vec<Element<'a>>,
    pub(crate) router: Router<'a>,
    pub(crate) contest: Contest,
    pub(crate) askers: Askers,
    /// Room for what comes of a grant.
    pub(crate) claim_news: Vec<(Requester, ClaimNews)>,
    pub(crate) watchdog: Watchdog,
    /// When results began to count. `None` during the warm-up.
    pub(crate) counted_from: Option<Time>,
    /// Whether the `until` of the run held when it was last looked at.
    pub(crate) is_until_met: bool,
    has_ended: bool,
}

impl<'a, 'w> Simulation<'a, 'w> {
    /// Starts a replication at time 0. Its number and the model's seed decide all its draws.
    pub fn new(
        plan: &'a Plan<'a>,
        replication: u32,
        observers: Observers<'w>,
    ) -> Simulation<'a, 'w> {
        let mut world = World::new(plan, replication, observers);
        let elements = plan
            .elements()
            .map(|(id, element)| Element::new(id, &element.kind, &mut world))
            .collect();
        let mut simulation = Simulation {
            router: Router::new(&world),
            contest: Contest::new(plan),
            askers: Askers::default(),
            claim_news: Vec::new(),
            watchdog: Watchdog::new(plan),
            counted_from: (plan.model.run.warmup == Time::ZERO).then_some(Time::ZERO),
            is_until_met: false,
            has_ended: false,
            world,
            elements,
        };
        simulation.start();
        simulation
    }

    /// The time of the clock.
    pub fn now(&self) -> Time {
        self.world.kernel.now
    }

    /// Whether the run has reached its duration or its `until`, or with neither has run empty.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Loads in the system times seconds, since the warm-up.
    pub fn wip_area(&self) -> f64 {
        self.world.kernel.total.wip.area(self.world.kernel.now) / 1e9
    }

    /// The next instant at which something is due.
    pub fn next_instant(&mut self) -> Time {
        if self.has_steps_left() {
            self.world.kernel.now
        } else {
            self.world.kernel.events.next().0.min(Time::NEVER)
        }
    }

    /// The state of the moment, as formulas read it.
    pub fn env(&self) -> impl Env {
        SceneEnv {
            env: &self.world.kernel,
            elements: &self.elements,
        }
    }

    /// Takes over what a rule outside the flow has put into a `var`. What waits for it is due now.
    pub fn assign(&mut self, var: VarId, value: Value) {
        self.world
            .watchers
            .assign(var, value, &mut self.world.kernel);
    }

    /// Runs until everything that is due at `until` has happened, or to the end of the run. The
    /// error is why it cannot go on.
    pub fn run_until(&mut self, until: Time) -> Result<(), Diagnostic> {
        let run = &self.world.plan.model.run;
        let end = run
            .duration
            .map_or(Time::LIMIT, |duration| run.warmup + duration);
        while !self.has_ended && self.world.kernel.stop.is_none() {
            let next_pause = if self.counted_from.is_some() {
                end
            } else {
                run.warmup
            };
            let goal = until.min(next_pause).max(self.now());
            let could_end = self.is_until_met || (run.ends_when_empty() && self.has_run_empty());
            self.world.kernel.horizon = if could_end { self.now() } else { goal };
            self.advance();
            if self.world.kernel.stop.is_some() {
                break;
            }
            if self.is_until_met {
                self.has_ended = true;
                self.check_end_by_until();
            } else if run.duration.is_none() {
                self.has_ended = run.ends_when_empty() && self.has_run_empty();
                if !self.has_ended && (self.is_at_rest() || self.world.kernel.horizon == end) {
                    self.stop_unfinished();
                }
            }
            let kernel = &mut self.world.kernel;
            if self.has_ended || kernel.stop.is_some() || kernel.horizon < goal {
                continue;
            }
            kernel.now = goal;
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
        self.check_stop()
    }

    /// Whether there is no load in the model, and none to come.
    pub(crate) fn has_run_empty(&self) -> bool {
        self.wip() == 0 && !self.sources_have_more()
    }

    /// Whether neither an event nor a step of the bodies is to come.
    fn is_at_rest(&mut self) -> bool {
        self.world.kernel.events.next().0 >= Time::NEVER && !self.world.bulk.is_awake()
    }

    /// Whether a move or a deferred step may be left in this instant.
    #[inline(always)]
    fn has_steps_left(&self) -> bool {
        self.contest.pending(&self.world) | self.world.kernel.events.deferred() != 0
    }

    /// Makes a move or takes a deferred step, unless an event comes first. Says whether it has.
    #[inline(always)]
    fn take_step(&mut self) -> bool {
        let has_moves = self.contest.pending(&self.world) != 0;
        let World {
            kernel, wakeups, ..
        } = &mut self.world;
        if !has_moves {
            match kernel.events.take_deferred(kernel.now) {
                Some(Deferred::Choice) => self.choose_next(),
                Some(Deferred::Grant) => self.grant_next(),
                None => return false,
            }
            return true;
        }
        if kernel.events.is_due_before(kernel.now, wakeups.moves_after) {
            return false;
        }
        wakeups.moves_after = Phase::CREATE;
        self.move_one_load();
        true
    }

    /// The main loop. It returns when the next event is past the horizon, or the run cannot go on.
    pub(crate) fn advance(&mut self) {
        loop {
            self.world.kernel.fuel -= 1;
            if self.world.kernel.fuel < 0 && !self.check_progress() {
                return;
            }
            let is_only_step = !self.has_steps_left();
            if !is_only_step && self.take_step() {
                continue;
            }
            if self.world.kernel.events.is_long() {
                self.look_ahead();
            }
            let (time, event) = self.world.kernel.events.first();
            if time > self.world.kernel.horizon {
                return;
            }
            if cfg!(debug_assertions) && time > self.world.kernel.now {
                self.assert_settled();
            }
            self.world.kernel.events.take();
            self.world.kernel.now = time;
            // Plain stations and sources have most events, and can often hand a load straight on.
            let passing = match self.elements.get_mut(event.owner() as usize) {
                Some(Element::Station(station)) if station.is_plain() => {
                    station.on_plain_event(event, is_only_step, &mut self.world)
                }
                Some(Element::Source(source)) if source.is_plain() => {
                    source.on_plain_event(is_only_step, &mut self.world)
                }
                Some(Element::Station(station)) if event.phase() == Phase::WORK => {
                    if station.on_end_of_step(event.slot(), &mut self.world) {
                        self.pass_on(event, is_only_step);
                    }
                    continue;
                }
                _ => {
                    self.dispatch_event(event, is_only_step);
                    continue;
                }
            };
            if let Some((load, way)) = passing {
                self.elements[way.to.index()].take_fast(load, way.link, true, &mut self.world);
            }
        }
    }
}
