//! The diverts of a sorter that may take a load. It rides past the others with no event.

use diorama_ir::{ElementId, Length, LoadId};
use foldhash::HashMap;

use crate::kernel::Kernel;
use crate::kernel::link::LinkId;
use crate::plan::Plan;
use crate::plan::switch::{Arm, Switch};

/// How to tell which diverts are shut to a load for as long as no rule changes it.
pub enum Itineraries<'a> {
    /// Any divert may take any load.
    Open,
    /// The belt's switch, and for each of its cases the diverts that may be open.
    ByCase(&'a Switch, Vec<Vec<u32>>),
    /// The divert of each weighted route. A load keeps the route that it has drawn.
    ByDraw(HashMap<LinkId, u32>),
}

impl<'a> Itineraries<'a> {
    pub fn new(belt: ElementId, is_closed: bool, plan: &'a Plan<'a>) -> Itineraries<'a> {
        let exits = &plan.exits[belt.index()];
        let Some(last) = (exits.diverts.len() as u32).checked_sub(1) else {
            return Itineraries::Open;
        };
        let divert_of = divert_of_each_route(&exits.diverts);
        if exits.is_weighted {
            return Itineraries::ByDraw(divert_of);
        }
        let Some(switch) = &exits.switch else {
            return Itineraries::Open;
        };
        let is_otherwise = |arm: &Arm| plan.link(arm.link).route.otherwise;
        let itinerary_of = |arms: &Vec<Arm>| {
            let shuts_otherwise =
                arms.iter().all(|arm| arm.is_decided) && !arms.iter().all(is_otherwise);
            let mut diverts: Vec<_> = arms
                .iter()
                .filter(|arm| !(shuts_otherwise && is_otherwise(arm)))
                .filter_map(|arm| divert_of.get(&arm.link).copied())
                .collect();
            // The last divert of a loop is where a load is found to have no route at all.
            if is_closed && !arms.iter().any(|arm| arm.is_decided) {
                diverts.push(last);
            }
            diverts.sort_unstable();
            diverts.dedup();
            diverts
        };
        Itineraries::ByCase(switch, switch.cases.iter().map(itinerary_of).collect())
    }

    /// The numbers of the diverts that may take the load as it is now, rising. `None` stands for
    /// all.
    pub fn of(&self, load: LoadId, kernel: &Kernel) -> Option<&[u32]> {
        match self {
            Itineraries::Open => None,
            Itineraries::ByCase(switch, cases) => Some(&cases[switch.case(load, kernel)?]),
            Itineraries::ByDraw(divert_of) => {
                let drawn = kernel.loads[load].choice;
                let divert = divert_of.get(&drawn).map_or(&[][..], std::slice::from_ref);
                (drawn != LinkId::NONE).then_some(divert)
            }
        }
    }
}

fn divert_of_each_route(diverts: &[(Length, Vec<LinkId>)]) -> HashMap<LinkId, u32> {
    diverts
        .iter()
        .zip(0..)
        .flat_map(|((_, links), number)| links.iter().map(move |link| (*link, number)))
        .collect()
}
