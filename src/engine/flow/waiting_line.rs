//! The loads that wait in a buffer or before a station's servers, in the order in which they go.

use std::collections::VecDeque;

use super::field::{Field, sortable};
use super::sorted_loads::SortedLoads;
use super::world::World;
use crate::ir::{ElementId, LoadId, Order};

pub struct WaitingLine<'a> {
    /// Where loads only join at one end: in the order in which they go.
    queue: VecDeque<LoadId>,
    is_lifo: bool,
    /// Where they do not, or may leave from the middle.
    sorted: Option<Box<Sorted<'a>>>,
    pub pick: Option<Box<Field<'a>>>,
}

struct Sorted<'a> {
    /// By the rank that `order` gave, and then by arrival.
    loads: SortedLoads,
    order: Option<Field<'a>>,
    arrivals: u64,
}

impl<'a> WaitingLine<'a> {
    /// With `is_irregular`, loads may join some time after they arrive, or be taken out of turn.
    pub fn new(id: ElementId, order: &'a Order, is_irregular: bool, world: &World) -> WaitingLine<'a> {
        let (on_entry, pick) = match order {
            Order::OnEntry(formula) => (Some(Field::of(id, "order", formula, world)), None),
            Order::Pick(formula) => (None, Some(Box::new(Field::of(id, "pick", formula, world)))),
            Order::Fifo | Order::Lifo => (None, None),
        };
        let is_sorted = is_irregular || on_entry.is_some();
        let sorted =
            is_sorted.then(|| Box::new(Sorted { loads: SortedLoads::default(), order: on_entry, arrivals: 0 }));
        WaitingLine { queue: VecDeque::new(), is_lifo: matches!(order, Order::Lifo), sorted, pick }
    }

    /// Settles the load's place in the line, which it takes with [`WaitingLine::join`].
    #[inline(always)]
    pub fn register(&mut self, load: LoadId, world: &mut World) {
        if let Some(sorted) = &mut self.sorted {
            sorted.register(load, self.is_lifo, world);
        }
    }

    #[inline(always)]
    pub fn join(&mut self, load: LoadId, world: &World) {
        match &mut self.sorted {
            None if self.is_lifo => self.queue.push_front(load),
            None => self.queue.push_back(load),
            Some(sorted) => sorted.join(load, world),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.first().is_none()
    }

    fn first(&self) -> Option<LoadId> {
        self.queue.front().copied().or_else(|| Some(self.sorted.as_ref()?.loads.first()?.1))
    }

    /// Whether the first is simply the next, with no formula to ask.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.sorted.is_none() && self.pick.is_none()
    }

    #[inline(always)]
    pub fn pop_plain(&mut self) -> Option<LoadId> {
        self.queue.pop_front()
    }

    /// Its first and last, where it is plain.
    #[inline(always)]
    pub fn ends(&self) -> (Option<&LoadId>, Option<&LoadId>) {
        (self.queue.front(), self.queue.back())
    }

    /// Each load with the spot to remove it from.
    pub fn iter(&self) -> impl Iterator<Item = (LoadId, u32)> {
        loads_of(&self.queue, &self.sorted)
    }

    /// The next to go of the loads that `fits` accepts. `score` works out `pick` for one.
    pub fn next<W>(
        &mut self,
        context: &mut W,
        mut fits: impl FnMut(LoadId, &mut W) -> bool,
        mut score: impl FnMut(&mut Field<'a>, LoadId, &mut W) -> f64,
    ) -> Option<(LoadId, u32)> {
        let Some(pick) = &mut self.pick else {
            let first = self.first()?;
            return if fits(first, context) {
                Some((first, 0))
            } else {
                self.iter().skip(1).find(|one| fits(one.0, context))
            };
        };
        let loads = loads_of(&self.queue, &self.sorted);
        let mut best = None;
        for one @ (load, _) in loads {
            if fits(load, context)
                && let score = sortable(score(pick, load, context))
                && best.is_none_or(|(lowest, _)| score < lowest)
            {
                best = Some((score, one));
            }
        }
        best.map(|(_, one)| one)
    }

    /// Says whether the load was in the line.
    pub fn remove(&mut self, load: LoadId, spot: u32, world: &World) -> bool {
        match &mut self.sorted {
            None if spot == 0 => self.queue.pop_front(),
            None => self.queue.remove(spot as usize),
            Some(sorted) => sorted.loads.remove(world.loads.details(load).turn),
        }
        .is_some()
    }
}

fn loads_of<'l>(queue: &'l VecDeque<LoadId>, sorted: &'l Option<Box<Sorted>>) -> impl Iterator<Item = (LoadId, u32)> {
    queue.iter().chain(sorted.iter().flat_map(|sorted| sorted.loads.iter())).copied().zip(0..)
}

impl Sorted<'_> {
    #[inline(never)]
    fn register(&mut self, load: LoadId, is_lifo: bool, world: &mut World) {
        self.arrivals += 1;
        let rank = match &mut self.order {
            Some(order) => sortable(order.number(load, world)),
            None if is_lifo => !self.arrivals,
            None => 0,
        };
        world.loads.details_mut(load).turn = (rank, self.arrivals);
    }

    #[inline(never)]
    fn join(&mut self, load: LoadId, world: &World) {
        self.loads.insert(world.loads.details(load).turn, load);
    }
}
