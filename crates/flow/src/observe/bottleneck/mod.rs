//! Names the element that limits the output: the one whose relief would raise it most.
//!
//! Among stations and fleets, the active-period method gives a first answer, since it tells a true
//! bottleneck from one that is merely busy. Saturation, the share of its capacity that an element
//! uses, then corrects that answer and brings in the kinds that have no active periods of their
//! own.

pub mod saturation;

use diorama_ir::ElementId;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use self::saturation::{Candidate, Constraint, Served};
use crate::kernel::stats::Window;
use crate::simulation::Simulation;

/// The lead in saturation by which another station or fleet takes the place of the longest active
/// one.
const CLEAR_LEAD: f64 = 0.1;
/// The saturation from which an element works flat out.
pub const FLAT_OUT: f64 = 0.95;
/// The share of the time for which a load must wait at a gate, for that to be the limit.
const ALWAYS_WANTED: f64 = 0.8;
/// A lower share that will do, if it is all the time that the busiest element has to spare.
const OFTEN_WANTED: f64 = 0.25;
/// The saturation of any other element from which no gate is the limit.
const NEARLY_FULL: f64 = 0.85;
/// The share of its time for which requests must wait for a resource, for that to be the limit.
const CONTENDED: f64 = 0.1;
/// What a station gains when it is relieved, against which one more unit of its resource is
/// weighed.
const RELIEF: f64 = 0.2;

/// The element that limits the output, or comes nearest to it.
#[derive(Clone, Copy)]
pub struct Bottleneck {
    pub element: ElementId,
    pub saturation: f64,
}

impl Simulation<'_, '_> {
    /// The bottleneck of this window. The active periods must be settled.
    pub(crate) fn bottleneck(&self, window: Window) -> Option<Bottleneck> {
        let candidates = self.candidates(window);
        let of = |constraint| {
            candidates
                .iter()
                .filter(move |one| one.constraint == constraint)
        };

        let machines = || of(Constraint::Machine);
        let active_time =
            |candidate: &&Candidate| self.world.active_periods.as_bottleneck(candidate.element);
        let longest_active = machines()
            .rev()
            .max_by_key(active_time)
            .filter(|one| active_time(one).0 > 0);
        let fullest = most_saturated(machines());
        let mut highest = fullest.map_or(0.0, |one| one.saturation);
        let mut limit = longest_active
            .filter(|one| one.saturation + CLEAR_LEAD >= highest)
            .or(fullest);

        // A single lane and the node at its end may be equally full. It is the lane that keeps
        // vehicles from the node.
        for constraint in [Constraint::Way, Constraint::Node] {
            if let Some(way) =
                most_saturated(of(constraint)).filter(|way| way.saturation > highest + 0.01)
            {
                highest = way.saturation;
                limit = Some(way);
            }
        }
        // One more unit helps only as far as everything else has room to spare.
        let is_scarce = |resource: &&Candidate| {
            resource.contention > CONTENDED
                && resource.saturation > highest * (1.0 + RELIEF * resource.largest_user)
        };
        let scarce = || of(Constraint::Resource).filter(is_scarce);
        let resource = most_saturated(scarce());
        limit = resource.or(limit);

        if resource.map_or(highest, |resource| resource.saturation) < NEARLY_FULL {
            // Of several such gates, the last holds up the others.
            let gates = of(Constraint::Gate).filter(|gate| {
                gate.saturation > ALWAYS_WANTED
                    || gate.saturation > OFTEN_WANTED.max(FLAT_OUT - highest)
            });
            limit = self.furthest_downstream(gates.collect()).or(limit);
        } else if self.is_piling_up(window) {
            // What works flat out only adds to the pile if something after it does too.
            let is_flat_out = |one: &&Candidate| match one.constraint {
                Constraint::Gate => false,
                Constraint::Resource => one.saturation >= FLAT_OUT && self.is_shared_widely(one),
                Constraint::Machine | Constraint::Way | Constraint::Node => {
                    one.saturation >= FLAT_OUT
                }
            };
            let flat_out = limit
                .into_iter()
                .chain(candidates.iter().filter(is_flat_out));
            limit = self.furthest_downstream(flat_out.collect());
        }
        limit.map(|limit| Bottleneck {
            element: limit.element,
            saturation: limit.saturation.min(1.0),
        })
    }

    /// Whether a resource holds up work on which it would not be quicker to relieve a single
    /// station.
    fn is_shared_widely(&self, resource: &Candidate) -> bool {
        resource.contention > CONTENDED
            && resource.users_saturation * (1.0 + RELIEF) < resource.saturation
    }

    /// Whether there are far more loads in the model at the end than on average.
    fn is_piling_up(&self, window: Window) -> bool {
        let wip = &self.world.kernel.total.wip;
        let mean = wip.area(window.end) / window.length().0.max(1) as f64;
        f64::from(wip.get()) > 1.25 * mean + 10.0
    }

    /// The candidate that is furthest along the flow, by the depth of its strongly connected
    /// component (Kosaraju), since routes may loop. Of equals, the first.
    fn furthest_downstream<'c>(&self, candidates: Vec<&'c Candidate>) -> Option<&'c Candidate> {
        if candidates.len() < 2 {
            return candidates.first().copied();
        }
        let plan = self.world.plan;
        let loops = plan.elements().map(|(id, _)| (id.0, id.0));
        let links = plan
            .model
            .routes
            .iter()
            .map(|route| (route.from.0, route.to.0));
        let graph = DiGraph::<(), ()>::from_edges(loops.chain(links));
        // The components come in reverse topological order, so every route into one is seen before
        // it.
        let mut depths = vec![0_u32; graph.node_count()];
        for component in kosaraju_scc(&graph).into_iter().rev() {
            let senders = component.iter().flat_map(|node| &plan.inlets[node.index()]);
            let depth = senders
                .map(|link| depths[plan.link(*link).from.index()])
                .max()
                .unwrap_or(0)
                + 2;
            for node in component {
                depths[node.index()] = depth;
            }
        }
        // What carries loads lies between their sender and their target.
        let depth_of = |candidate: &&Candidate| {
            let served = candidate.serves.iter().map(|served| match served {
                Served::At(element) => depths[element.index()],
                Served::After(element) => depths[element.index()] + 1,
            });
            served.max().unwrap_or(depths[candidate.element.index()])
        };
        candidates.into_iter().rev().max_by_key(depth_of)
    }
}

/// The candidate with the highest saturation above 0. Of equals, the first.
fn most_saturated<'c>(
    candidates: impl DoubleEndedIterator<Item = &'c Candidate>,
) -> Option<&'c Candidate> {
    candidates
        .rev()
        .filter(|one| one.saturation > 0.0)
        .max_by(|a, b| a.saturation.total_cmp(&b.saturation))
}
