//! What the elements of a replication share, and the steps that touch several parts of it at once.

use diorama_formula::Signal;
use diorama_formula::random::Stream;
use diorama_ir::{ElementId, EventKind, Kind, LoadId};

use crate::elements::belt::joint::Crossing;
use crate::elements::buffer::rack::Racks;
use crate::elements::bulk::Bulk;
use crate::elements::fleet::attending::Attendants;
use crate::elements::fleet::board::Board;
use crate::elements::fleet::timetable::Timetable;
use crate::elements::fleet::traffic::Traffic;
use crate::kernel::Kernel;
use crate::kernel::link::{LinkId, Way};
use crate::kernel::loads::Load;
use crate::kernel::observers::{Observers, TraceEvent};
use crate::kernel::occupancy::{Observed, Occupancy};
use crate::kernel::stats::Durations;
use crate::observe::active_periods::ActivePeriods;
use crate::plan::Plan;
use crate::services::failures::Failures;
use crate::services::resources::Resources;
use crate::services::resources::allocator::Allocator;
use crate::services::rules::Rules;
use crate::services::triggers::{Triggers, fire_source};
use crate::services::watchers::Watchers;
use crate::transfer::choosing::Choosers;
use crate::transfer::steering::{steered_way, unsearched_way, with_room};
use crate::transfer::target_tree::TargetTrees;
use crate::transfer::wakeups::Wakeups;

/// Everything in a replication but its elements. An element changes itself and the world, never
/// another element.
pub struct World<'a, 'w> {
    pub plan: &'a Plan<'a>,
    pub kernel: Kernel<'a, 'w>,

    // The services.
    pub watchers: Watchers<'a>,
    pub rules: Rules<'a>,
    pub triggers: Triggers<'a>,
    pub resources: Resources<'a>,
    pub failures: Failures<'a>,

    // What the transfer of loads and the search for the bottleneck must be told.
    pub wakeups: Wakeups,
    pub choosers: Choosers,
    pub target_trees: TargetTrees,
    pub active_periods: ActivePeriods,

    // What all fleets, all racks, all belts, and all inlets and outlets have in common.
    pub traffic: Traffic,
    pub timetable: Box<Timetable<'a>>,
    pub board: Board<'a>,
    pub attendants: Attendants,
    pub racks: Box<Racks<'a>>,
    /// What the load in hand takes with it, while it runs from one belt onto the next.
    pub crossing: Option<Crossing>,
    pub bulk: Box<Bulk<'a>>,
}

impl<'a, 'w> World<'a, 'w> {
    pub fn new(plan: &'a Plan<'a>, replication: u32, observers: Observers<'w>) -> World<'a, 'w> {
        let model = plan.model;
        let occupancies = plan
            .elements()
            .map(|(id, element)| {
                let exits = &plan.exits[id.index()];
                let only_way = exits.way_for(0.0).filter(|_| !exits.is_weighted);
                let route_stream = exits
                    .is_weighted
                    .then(|| Stream::new(model.run.seed, replication, &[&element.name, "weight"]));
                let traced = if observers.trace.is_some() && !observers.defers_trace {
                    Observed::ALL
                } else {
                    Observed::NONE
                };
                let mut occupancy = Occupancy::new(only_way, route_stream, traced);
                occupancy.stay = Durations::of(model, id, "stay");
                for (kind, _) in &plan.listeners.of_elements[id.index()] {
                    occupancy.observe(Observed::of(*kind));
                }
                occupancy
            })
            .collect();
        let mut kernel = Kernel::new(
            model,
            &plan.programs,
            replication,
            occupancies,
            plan.load_memory(),
            observers,
        );
        for (id, _) in plan.elements() {
            kernel.status[id.index()].units = plan.profile(id).units;
        }
        let mut watchers = Watchers::new(model);
        let mut resources = Resources::new(plan, &mut watchers, &mut kernel);
        let failures = Failures::new(plan, &mut resources, &kernel);
        let traffic = Traffic::new(&plan.roads, model);
        World {
            target_trees: TargetTrees::new(plan, &mut kernel),
            board: Board::new(plan, &kernel),
            racks: Box::new(Racks::new(plan, &mut kernel)),
            attendants: Attendants::new(plan, &mut kernel),
            plan,
            kernel,
            watchers,
            rules: Rules::default(),
            triggers: Triggers::default(),
            resources,
            failures,
            wakeups: Wakeups::new(plan),
            choosers: Choosers::new(model.elements.len()),
            active_periods: ActivePeriods::new(model.elements.len()),
            timetable: Box::new(Timetable::new(&plan.roads, &traffic)),
            traffic,
            crossing: None,
            bulk: Box::new(Bulk::new(model)),
        }
    }

    pub fn name(&self, element: ElementId) -> &'a str {
        self.kernel.name(element)
    }

    /// Lends the resources out for a change.
    #[inline(always)]
    pub fn allocator(&mut self) -> Allocator<'_, 'a, 'w> {
        self.failures_and_allocator().1
    }

    /// The same together with the failures, whose repairs ask for resources.
    #[inline(always)]
    pub fn failures_and_allocator(&mut self) -> (&mut Failures<'a>, Allocator<'_, 'a, 'w>) {
        let allocator = Allocator {
            resources: &mut self.resources,
            watchers: &mut self.watchers,
            kernel: &mut self.kernel,
            roads: &self.plan.roads,
        };
        (&mut self.failures, allocator)
    }

    /// Counts a load into an element, and emits `enter`.
    #[inline(always)]
    pub fn enter(&mut self, element: ElementId, load: LoadId) {
        let kernel = &mut self.kernel;
        let newcomer = &mut kernel.loads[load];
        newcomer.entered = kernel.now;
        newcomer.place = element;
        let occupancy = &mut kernel.occupancies[element.index()];
        occupancy.wip.raise(kernel.now);
        if occupancy.is_observed_at(EventKind::Enter) {
            self.notify(element, EventKind::Enter, Some(load));
        }
    }

    /// Counts a load out of an element, and emits `leave`.
    #[inline(always)]
    pub fn leave(&mut self, element: ElementId, load: LoadId) {
        let kernel = &mut self.kernel;
        let occupancy = &mut kernel.occupancies[element.index()];
        occupancy.count_leaving(kernel.now, kernel.loads[load].entered);
        if occupancy.is_observed_at(EventKind::Leave) {
            self.notify(element, EventKind::Leave, Some(load));
        }
    }

    /// Counts out a load that has a [direct way](World::direct_way), and frees its place. Nobody
    /// observes such an element.
    #[inline(always)]
    pub fn leave_direct(&mut self, element: ElementId, load: LoadId) {
        let kernel = &mut self.kernel;
        let occupancy = &mut kernel.occupancies[element.index()];
        occupancy.count_leaving(kernel.now, kernel.loads[load].entered);
        if !occupancy.waiters.is_empty() {
            self.offer_room(element);
        }
    }

    /// Counts a load that did not come by a route.
    pub fn appear(&mut self, element: ElementId) {
        self.kernel.occupancies[element.index()]
            .wip
            .raise(self.kernel.now);
        self.signal(Signal::Element(element));
    }

    /// Stops counting a load that did not leave by an ordinary route.
    pub fn vanish(&mut self, element: ElementId) {
        self.kernel.occupancies[element.index()]
            .wip
            .lower(self.kernel.now);
        self.signal(Signal::Element(element));
    }

    /// Counts a load as created in a source, here and now.
    #[inline(always)]
    pub fn create_in_source(&mut self, source: ElementId, load: LoadId) {
        self.kernel.count_creation_of(source, load);
        self.kernel.occupancies[source.index()]
            .wip
            .raise(self.kernel.now);
        if self.kernel.occupancies[source.index()].is_observed_at(EventKind::Enter) {
            self.notify_of_creation(source, load);
        }
    }

    /// A load that a source creates enters it, but the trace has only its creation.
    #[inline(never)]
    fn notify_of_creation(&mut self, source: ElementId, load: LoadId) {
        self.signal(Signal::Element(source));
        self.tell_listeners(source, EventKind::Enter, Some(load));
    }

    /// Puts a load that has just come into `combiner` into its carrier.
    pub fn pack(&mut self, combiner: ElementId, load: LoadId, carrier: LoadId) {
        self.kernel.loads.details_mut(carrier).contents.push(load);
        self.kernel.loads[load].place = Load::PACKED;
        self.kernel.loads[load].behind = carrier;
        self.kernel.loads.carried += 1;
        self.kernel.total.packed += 1;
        self.kernel.total.wip.lower(self.kernel.now);
        self.vanish(combiner);
        self.kernel.trace(combiner, TraceEvent::Pack, Some(load));
        self.attendants.release(combiner, load, &mut self.kernel);
    }

    /// Takes out what a load carries, and leaves it in `separator`.
    pub fn unpack(&mut self, separator: ElementId, carrier: LoadId) -> Vec<LoadId> {
        let contents = std::mem::take(&mut self.kernel.loads.details_mut(carrier).contents);
        for &load in &contents {
            self.kernel.loads[load].entered = self.kernel.loads[carrier].entered;
            self.kernel.loads[load].place = separator;
            self.kernel.loads.carried -= 1;
            self.kernel.total.packed -= 1;
            self.kernel.total.wip.raise(self.kernel.now);
            self.appear(separator);
            self.kernel.trace(separator, TraceEvent::Unpack, Some(load));
        }
        contents
    }

    /// Makes an event of the model known to the trace, the watchers and the listeners, if there are
    /// any.
    #[inline(always)]
    pub fn emit(&mut self, element: ElementId, kind: EventKind, load: Option<LoadId>) {
        if self.kernel.occupancies[element.index()].is_observed_at(kind) {
            self.notify(element, kind, load);
        }
    }

    #[inline(never)]
    fn notify(&mut self, element: ElementId, kind: EventKind, load: Option<LoadId>) {
        // In a model with routings, most events that are heard only advance the load's step.
        if self.kernel.observers.trace.is_none()
            && !matches!(kind, EventKind::Enter | EventKind::Leave)
            && let [(heard, listener)] = self.plan.listeners.of_elements[element.index()][..]
            && heard == kind
            && self.rules.count_up(listener, load, &mut self.kernel)
        {
            return;
        }
        self.notify_all(element, kind, load);
    }

    #[inline(never)]
    fn notify_all(&mut self, element: ElementId, kind: EventKind, load: Option<LoadId>) {
        if self.kernel.observers.trace.is_some() {
            self.kernel.trace(element, kind.into(), load);
        }
        if matches!(kind, EventKind::Enter | EventKind::Leave) {
            self.signal(Signal::Element(element));
        }
        if let (EventKind::Leave, Some(load)) = (kind, load) {
            self.attendants.release(element, load, &mut self.kernel);
        }
        self.tell_listeners(element, kind, load);
    }

    /// Runs the rules, tallies and sources that listen to this event.
    #[inline(always)]
    pub fn tell_listeners(&mut self, element: ElementId, kind: EventKind, load: Option<LoadId>) {
        let plan = self.plan;
        for &(heard, listener) in &plan.listeners.of_elements[element.index()] {
            if heard == kind {
                self.react(listener, load);
            }
        }
    }

    /// Runs one listener, with the load of its event.
    #[inline(always)]
    pub fn react(&mut self, listener: u32, load: Option<LoadId>) {
        let fired = self
            .rules
            .react(listener, load, &mut self.watchers, &mut self.kernel);
        if let Some(element) = fired {
            self.fire(element, load);
        }
    }

    /// Has a source create its loads, or a breakdown bring on its stops, at their event.
    #[inline(never)]
    fn fire(&mut self, element: ElementId, cause: Option<LoadId>) {
        if let Kind::Breakdown(_) = self.plan.element(element).kind {
            self.failures.bring_on(element, &mut self.kernel);
        } else {
            fire_source(element, cause, self);
        }
    }

    /// Tells the watchers that an element's live state or a `var` has changed.
    #[inline(never)]
    pub fn signal(&mut self, signal: Signal) {
        self.watchers.signal(signal, &mut self.kernel);
        if let Signal::Element(element) = signal {
            self.note_standing(element);
        }
    }

    /// Sets an element's [`Status::flag`](crate::kernel::occupancy::Status::flag).
    pub fn set_flag(&mut self, element: ElementId, flag: bool) {
        if std::mem::replace(&mut self.kernel.status[element.index()].flag, flag) != flag {
            self.signal(Signal::Element(element));
        }
    }

    /// Makes a load ready, and gives its way if it can take that at once. Most loads can, and they
    /// then need not compete for a move. `is_first` says that no other load of the model waits to
    /// move.
    #[inline(always)]
    pub fn direct_way(&mut self, sender: ElementId, load: LoadId, is_first: bool) -> Option<Way> {
        let kernel = &mut self.kernel;
        let occupancy = &kernel.occupancies[sender.index()];
        let is_unhindered =
            is_first && !occupancy.is_observed() && !kernel.events.is_any_due(kernel.now);
        let only_way = occupancy.only_way;
        if let Some(way) = only_way
            && is_unhindered
            && kernel.occupancies[way.to.index()].has_room()
        {
            return Some(way);
        }
        kernel.make_ready(sender, load);
        if only_way.is_some() || !is_unhindered {
            return None;
        }
        let way = match self.plan.exits[sender.index()].way_for(kernel.loads[load].route_draw) {
            Some(way) => with_room(way, self)?,
            None => steered_way(sender, load, self)?,
        };
        self.kernel.count_move(way.link);
        Some(way)
    }

    /// The same for any sender, also one that is observed or steered. It must then count the load
    /// out with [`World::leave`].
    #[inline(always)]
    pub fn way_at_once(&mut self, sender: ElementId, load: LoadId, is_first: bool) -> Option<Way> {
        let kernel = &mut self.kernel;
        kernel.make_ready(sender, load);
        if !is_first || kernel.events.is_any_due(kernel.now) {
            return None;
        }
        let way = match kernel.occupancies[sender.index()].only_way {
            Some(way) => with_room(way, self)?,
            None => unsearched_way(sender, load, self)?,
        };
        self.kernel.count_move(way.link);
        Some(way)
    }

    /// Whether no sender is awake, no step is deferred, and no event is due in this instant.
    #[inline(always)]
    pub fn is_quiet(&self) -> bool {
        let events = &self.kernel.events;
        self.wakeups.awake.len() | events.deferred() == 0 && !events.is_any_due(self.kernel.now)
    }

    /// Has a sender look for a move in this instant.
    #[inline(always)]
    pub fn wake(&mut self, sender: ElementId) {
        self.wakeups.wake(sender, &mut self.kernel);
    }

    /// Wakes a sender, unless its only target is full, so that looking could only end in waiting.
    #[inline(always)]
    pub fn wake_or_wait(&mut self, sender: ElementId) {
        match self.kernel.occupancies[sender.index()].only_way {
            Some(Way { link, to }) if self.kernel.occupancies[to.index()].is_full() => {
                self.wait_for(link, to)
            }
            _ => self.wake(sender),
        }
    }

    /// Has the link's sender woken when `target` next offers room.
    #[inline(always)]
    pub fn wait_for(&mut self, link: LinkId, target: ElementId) {
        self.wakeups.wait_for(link, target, &mut self.kernel);
    }

    /// Wakes those who wait for `target`. A gate that is woken passes it on.
    #[inline(always)]
    pub fn offer_room(&mut self, target: ElementId) {
        self.wakeups
            .wake_waiters(target, self.plan, &mut self.kernel);
    }
}
