//! Names the element that limits the output: the one whose relief would raise it most.
//!
//! Among stations and fleets, the active-period method gives a first answer, since it tells a true
//! bottleneck from one that is merely busy. Saturation, the share of its capacity that an element
//! uses, then corrects that answer and brings in the kinds that have no active periods of their
//! own. Where loads are lost, only what makes them wait is in question.

mod depths;
mod losses;
pub mod saturation;

use diorama_ir::ElementId;

use self::depths::Depths;
use self::saturation::{Candidate, Constraint};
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
/// What all that a resource's loads go on to must have to spare, for more of it to help.
const ROOM_FOR_MORE: f64 = 0.12;

/// The element that limits the output, or comes nearest to it.
#[derive(Clone, Copy)]
pub struct Bottleneck {
    pub element: ElementId,
    pub saturation: f64,
}

impl Simulation<'_, '_> {
    /// The bottleneck of this window. The active periods must be settled.
    pub(crate) fn bottleneck(&self, window: Window) -> Option<Bottleneck> {
        let (candidates, drops) = self.candidates(window);
        let limit = match self.causes_of_loss(&drops, &candidates) {
            Some(causes) => {
                let fullest = most_saturated(causes.iter().copied().filter(|one| one.is_worked()));
                self.limit_among(&causes, &candidates, window).or(fullest)
            }
            None => None,
        };
        let limit =
            limit.or_else(|| self.limit_among(&Vec::from_iter(&candidates), &candidates, window));
        limit.map(|limit| Bottleneck {
            element: limit.element,
            saturation: limit.saturation.min(1.0),
        })
    }

    /// The one of the `suspects` whose relief would help most. They are some of the `candidates`.
    fn limit_among<'c>(
        &self,
        suspects: &[&'c Candidate],
        candidates: &[Candidate],
        window: Window,
    ) -> Option<&'c Candidate> {
        let depths = Depths::new(self.world.plan);
        let all = || suspects.iter().copied();
        let of = |constraint| all().filter(move |one| one.constraint == constraint);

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
        let busiest_machine = highest;
        highest = resource.map_or(highest, |resource| resource.saturation);

        // What loads hold is also full when they queue for something else while they hold it.
        let caps_the_flow = |held: &&Candidate| {
            let ahead = candidates
                .iter()
                .filter(|other| other.is_worked() && depths.is_ahead(other, held.places()));
            let fullest = most_saturated(ahead).map_or(0.0, |one| one.saturation);
            held.contention > CONTENDED && held.saturation > fullest * (1.0 + ROOM_FOR_MORE)
        };
        let capping: Vec<_> = of(Constraint::Held).filter(caps_the_flow).collect();
        let fullest_held =
            most_saturated(capping.iter().copied()).map_or(0.0, |one| one.saturation);
        let rivals = capping
            .iter()
            .copied()
            .filter(|one| one.saturation > highest.max(fullest_held - CLEAR_LEAD));
        let held = depths.furthest(rivals.collect());
        limit = held.or(limit);

        if highest < NEARLY_FULL {
            // Of several gates and resources that keep loads out, the last holds up the others.
            let gates = of(Constraint::Gate).filter(|gate| {
                gate.saturation > ALWAYS_WANTED
                    || gate.saturation > OFTEN_WANTED.max(FLAT_OUT - busiest_machine)
            });
            let full = held.filter(|held| held.saturation >= NEARLY_FULL);
            limit = depths
                .furthest(full.into_iter().chain(gates).collect())
                .or(limit);
        } else if self.is_piling_up(window) {
            // What works flat out only adds to the pile if something after it does too.
            let is_flat_out = |one: &&Candidate| match one.constraint {
                Constraint::Gate => false,
                Constraint::Held => one.saturation >= FLAT_OUT && caps_the_flow(one),
                Constraint::Resource => one.saturation >= FLAT_OUT && self.is_shared_widely(one),
                Constraint::Machine | Constraint::Way | Constraint::Node => {
                    one.saturation >= FLAT_OUT
                }
            };
            let flat_out = limit.into_iter().chain(all().filter(is_flat_out));
            limit = depths.furthest(flat_out.collect());
        }
        limit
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
