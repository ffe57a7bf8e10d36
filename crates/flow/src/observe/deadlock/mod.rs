//! Finds circles of loads or vehicles whose every way out is held inside the circle.
//!
//! It first finds what may still happen, and errs toward *may*, so a deadlock that it names is one.
//! Of what can never happen, only a circle of waits counts: a line that has merely run dry, or been
//! shut for good, is no deadlock.

mod conditions;
mod holders;
pub mod logic;
mod message;
pub mod precondition;
mod waits;
mod ways;

use diorama_formula::Interpreter;
use diorama_ir::{ElementId, LoadId, State, Time, VarId};
use foldhash::HashMap;
use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use self::conditions::Assigners;
use self::logic::{Logic, Prospect};
use crate::elements::Element;
use crate::elements::fleet::traffic::VehicleId;
use crate::services::resources::claim::ClaimId;
use crate::simulation::Simulation;

/// The most circles that are compared. The shortest is shown.
const MAX_CIRCLES: usize = 32;

/// What may be waited for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Party {
    /// The element makes room. A fleet answers a call.
    Room(ElementId),
    /// The vehicle goes on.
    Vehicle(VehicleId),
    /// A load enters the element, or is created there.
    Arrival(ElementId),
    /// A load leaves the element by a route.
    Departure(ElementId),
    /// The element's live state changes.
    State(ElementId, State),
    Var(VarId),
    /// The request for resources is granted.
    Request(ClaimId),
    /// A load gives a unit of the resource back.
    Release(ElementId),
    /// The load, which holds resources or has asked for some, goes on.
    Load(LoadId),
}

/// What holds a party up.
#[derive(Default)]
pub struct Wait {
    on: Vec<Cause>,
    pub since: Time,
    /// Whether it is an idle vehicle.
    pub is_parked: bool,
}

/// One party that another waits for.
#[derive(Clone, Copy)]
struct Cause {
    party: Party,
    reason: Reason,
    /// The node, path or zone that a vehicle queues for, or the gate at which a load stands.
    at: Option<ElementId>,
}

/// Why a party waits for another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// Loads or vehicles there are in the way.
    Blocked,
    /// A batch or a combiner lacks loads from there.
    Lacking,
    /// An event there would open a condition.
    Signal,
    /// It has nothing to pass on until loads come from there.
    Empty,
}

impl Wait {
    pub fn add(&mut self, party: Party, reason: Reason, at: Option<ElementId>) {
        self.on.push(Cause { party, reason, at });
    }
}

/// One search for a deadlock. A party is looked into only once another depends on it.
pub struct Analysis<'s, 'a, 'w> {
    pub simulation: &'s mut Simulation<'a, 'w>,
    /// Whether the run has given up waiting for the events that are still due.
    pub is_over: bool,
    pub logic: Logic,
    parties: IndexMap<Party, (Prospect, Wait), foldhash::fast::RandomState>,
    /// For each element, the vehicles and fleets that are to fetch loads from it or bring some, and the
    /// loads that are to leave it or come once they have their resources.
    carriers: HashMap<ElementId, Vec<Party>>,
    /// These two are made when they are first needed.
    assigners: Option<Assigners<'a>>,
    interpreter: Option<Interpreter>,
}

/// One step of a circle: a party, and for whom it waits.
#[derive(Clone, Copy)]
struct WaitStep<'p> {
    party: Party,
    wait: &'p Wait,
    /// Only a parked vehicle waits for nobody.
    cause: Option<Cause>,
}

impl Simulation<'_, '_> {
    pub(crate) fn stop_if_deadlocked(&mut self) {
        self.stop_at_deadlock(false);
    }

    /// Halts the run if it is deadlocked. With `is_over`, no load will call again, and no body will
    /// stir.
    pub(crate) fn stop_at_deadlock(&mut self, is_over: bool) {
        let stuck = Analysis::new(self, is_over).stuck_parties();
        if let Some(steps) = circle(&stuck).or_else(|| queue_behind_parked_vehicle(&stuck)) {
            let stop = self.describe_deadlock(&steps);
            self.world.kernel.halt(stop);
        }
    }
}

impl<'s, 'a, 'w> Analysis<'s, 'a, 'w> {
    fn new(simulation: &'s mut Simulation<'a, 'w>, is_over: bool) -> Self {
        let plan = simulation.world.plan;
        let mut carriers = HashMap::<_, Vec<_>>::default();
        let mut first_parties = Vec::new();
        for element in &simulation.elements {
            if let Element::Fleet(fleet) = element {
                first_parties.extend(fleet.parties());
                fleet.note_carriers(&mut carriers, &simulation.world);
            }
        }
        simulation.note_askers(&mut carriers);
        first_parties.extend(
            simulation
                .world
                .resources
                .claims_waiting_for_loads()
                .map(Party::Request),
        );
        for (id, _) in plan
            .elements()
            .filter(|(id, _)| simulation.content(*id) > 0)
        {
            if !simulation.world.kernel.occupancies[id.index()].has_room() {
                first_parties.push(Party::Room(id));
            }
            if !plan.exits[id.index()].treats_all_alike {
                first_parties.push(Party::Departure(id));
            }
        }
        let mut analysis = Analysis {
            simulation,
            is_over,
            logic: Logic::new(),
            parties: IndexMap::default(),
            carriers,
            assigners: None,
            interpreter: None,
        };
        for party in first_parties {
            analysis.prospect(party);
        }
        analysis
    }

    pub fn prospect(&mut self, party: Party) -> Prospect {
        self.parties
            .entry(party)
            .or_insert_with(|| (self.logic.declare(), Wait::default()))
            .0
    }

    /// The prospect of a party, which is noted as a cause of this wait.
    fn wait_for(&mut self, party: Party, reason: Reason, wait: &mut Wait) -> Prospect {
        wait.add(party, reason, None);
        self.prospect(party)
    }

    /// The parties that can never go on, each with those of its causes that cannot either.
    fn stuck_parties(mut self) -> IndexMap<Party, Wait> {
        let mut next = 0;
        while let Some((&party, &(declared, _))) = self.parties.get_index(next) {
            let mut wait = Wait::default();
            let meaning = self.analyse(party, &mut wait);
            self.logic.define(declared, meaning);
            self.parties[next].1 = wait;
            next += 1;
        }
        let may_happen = self.logic.solve();
        self.parties
            .retain(|_, (prospect, _)| !may_happen(*prospect));
        let mut stuck: IndexMap<_, _> = self
            .parties
            .into_iter()
            .map(|(party, (_, wait))| (party, wait))
            .collect();
        for index in 0..stuck.len() {
            let mut causes = std::mem::take(&mut stuck[index].on);
            causes.retain(|cause| stuck.contains_key(&cause.party));
            stuck[index].on = causes;
        }
        stuck
    }
}

/// A circle in which something is in the way, or in which a batch lacks the loads that a condition
/// holds back. It is sought within the strongly connected components (Kosaraju) of the wait-for
/// graph.
fn circle(stuck: &IndexMap<Party, Wait>) -> Option<Vec<WaitStep<'_>>> {
    let mut graph = DiGraph::<(), ()>::new();
    for _ in stuck {
        graph.add_node(());
    }
    for (from, wait) in stuck.values().enumerate() {
        for to in wait
            .on
            .iter()
            .filter_map(|cause| stuck.get_index_of(&cause.party))
        {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        }
    }
    let mut components = vec![0; stuck.len()];
    for (component, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        for member in members {
            components[member.index()] = component;
        }
    }
    let component_of = |party: &Party| stuck.get_index_of(party).map(|index| components[index]);
    let waits_in_circles = || {
        let all = stuck
            .iter()
            .flat_map(|(party, wait)| wait.on.iter().map(move |cause| (*party, wait, *cause)));
        all.filter(|(party, _, cause)| component_of(party) == component_of(&cause.party))
    };
    let signalled: Vec<_> = waits_in_circles()
        .filter(|(.., cause)| cause.reason == Reason::Signal)
        .map(|(party, ..)| component_of(&party))
        .collect();
    let starts = waits_in_circles().filter(|(party, _, cause)| match cause.reason {
        Reason::Blocked => true,
        Reason::Lacking => signalled.contains(&component_of(party)),
        Reason::Signal | Reason::Empty => false,
    });
    let circles = starts.take(MAX_CIRCLES).filter_map(|(start, wait, first)| {
        let way_back = shortest_chain(stuck, first.party, start)?;
        let step = WaitStep {
            party: start,
            wait,
            cause: Some(first),
        };
        Some(std::iter::once(step).chain(way_back).collect::<Vec<_>>())
    });
    circles.min_by_key(Vec::len)
}

/// A vehicle that is parked for good is no part of a circle, but blocks its node as surely.
fn queue_behind_parked_vehicle(stuck: &IndexMap<Party, Wait>) -> Option<Vec<WaitStep<'_>>> {
    stuck
        .iter()
        .filter(|(party, _)| matches!(party, Party::Vehicle(_)))
        .find_map(|(party, wait)| {
            let cause = wait
                .on
                .iter()
                .find(|cause| cause.at.is_some() && stuck[&cause.party].is_parked)?;
            Some(vec![
                WaitStep {
                    party: *party,
                    wait,
                    cause: Some(*cause),
                },
                WaitStep {
                    party: cause.party,
                    wait: &stuck[&cause.party],
                    cause: None,
                },
            ])
        })
}

/// The waits that lead from one party to another, by breadth-first search.
fn shortest_chain(
    stuck: &IndexMap<Party, Wait>,
    from: Party,
    to: Party,
) -> Option<Vec<WaitStep<'_>>> {
    let mut reached: IndexMap<Party, Option<WaitStep>> = IndexMap::from([(from, None)]);
    let mut next = 0;
    while !reached.contains_key(&to) {
        let party = *reached.get_index(next)?.0;
        let wait = &stuck[&party];
        for cause in &wait.on {
            reached.entry(cause.party).or_insert(Some(WaitStep {
                party,
                wait,
                cause: Some(*cause),
            }));
        }
        next += 1;
    }
    let mut chain: Vec<_> =
        std::iter::successors(reached[&to], |step| reached[&step.party]).collect();
    chain.reverse();
    Some(chain)
}
