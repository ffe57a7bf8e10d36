//! The loads that wait in a buffer or before a station's servers, in the order in which they go.

mod chain;
pub mod deadlines;
pub mod discipline;
pub mod sorted_loads;

use diorama_ir::{ElementId, LoadId, Order};

use self::chain::Chain;
use self::discipline::{Contest, Discipline, Sorted};
use crate::kernel::loads::Loads;
use crate::world::World;

/// A queue with its discipline: FIFO, LIFO, a rank given on entry, or a `pick` that is evaluated at
/// each choice.
pub struct Queue<'a> {
    /// The loads in the order in which they go, if they only join at one end.
    chain: Chain,
    /// How it orders its loads, unless that is first in, first out.
    discipline: Option<Box<Discipline<'a>>>,
}

impl<'a> Queue<'a> {
    /// An empty queue. With `is_irregular`, loads may join some time after they arrive, or be taken
    /// out of turn.
    pub fn new(id: ElementId, order: &'a Order, is_irregular: bool, world: &World) -> Queue<'a> {
        Queue {
            chain: Chain::EMPTY,
            discipline: Discipline::new(id, order, is_irregular, &world.kernel).map(Box::new),
        }
    }

    #[inline(always)]
    fn sorted(&self) -> Option<&Sorted> {
        self.discipline.as_ref()?.sorted.as_ref()
    }

    /// Whether the loads go in the order of their turns, with no other key to look at.
    pub fn goes_by_turn(&self) -> bool {
        let first = self.sorted().and_then(|sorted| sorted.loads.first());
        let first_key = first.map_or(u64::MAX - 1, |((key, _), _)| key);
        self.discipline
            .as_ref()
            .is_none_or(|discipline| discipline.goes_by_turn(first_key))
    }

    pub fn has_pick(&self) -> bool {
        self.discipline
            .as_ref()
            .is_some_and(|discipline| discipline.is_pick)
    }

    /// Settles the load's rank, at which it stands once it [joins](Queue::join).
    #[inline(always)]
    pub fn register(&mut self, load: LoadId, world: &mut World) {
        if let Some(discipline) = &mut self.discipline {
            discipline.register(load, &mut world.kernel);
        }
    }

    /// Registers a load, which joins at once.
    #[inline(always)]
    pub fn add(&mut self, load: LoadId, world: &mut World) {
        match self.discipline.as_deref_mut() {
            Some(discipline) if discipline.sorted.is_some() => {
                discipline.add(load, &mut world.kernel)
            }
            Some(discipline) if discipline.is_lifo => {
                self.chain.push_front(load, &mut world.kernel.loads)
            }
            _ => self.add_plain(load, &mut world.kernel.loads),
        }
    }

    /// Evaluates the rank of a load that leaves an empty queue as it comes, since that may draw or
    /// fail.
    #[inline(always)]
    pub fn pass_through(&mut self, load: LoadId, world: &mut World) {
        match self
            .discipline
            .as_deref_mut()
            .and_then(|discipline| discipline.rank.as_mut())
        {
            Some(rank) if rank.key_count() == 1 => _ = rank.first.rank(load, &mut world.kernel),
            Some(rank) => _ = rank.evaluate(load, &mut world.kernel),
            None => {}
        }
    }

    /// The first key that a load would get if it entered now, by an `order` that draws nothing.
    pub fn first_key_on_entry(&mut self, load: LoadId, world: &mut World) -> u64 {
        let rank = self
            .discipline
            .as_deref_mut()
            .and_then(|discipline| discipline.rank.as_mut());
        // Without keys it is last in, and so first out.
        rank.map_or(0, |rank| rank.first.rank(load, &mut world.kernel))
    }

    /// [`Queue::add`] for a queue that is first in, first out.
    #[inline(always)]
    pub fn add_plain(&mut self, load: LoadId, loads: &mut Loads) {
        self.chain.push_back(load, loads);
    }

    #[inline(always)]
    pub fn join(&mut self, load: LoadId, world: &mut World) {
        match self.discipline.as_deref_mut() {
            Some(Discipline {
                sorted: Some(sorted),
                ..
            }) => sorted.join(load, &world.kernel.loads),
            Some(Discipline { is_lifo: true, .. }) => {
                self.chain.push_front(load, &mut world.kernel.loads)
            }
            _ => self.chain.push_back(load, &mut world.kernel.loads),
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        match self.sorted() {
            Some(sorted) => sorted.loads.is_empty(),
            None => self.chain.first().is_none(),
        }
    }

    /// Takes the first load of a queue that is first in, first out.
    #[inline(always)]
    pub fn pop_plain(&mut self, loads: &Loads) -> Option<LoadId> {
        self.chain.pop(loads)
    }

    /// The first and the last load of a queue that is first in, first out, or else this one.
    #[inline(always)]
    pub fn ends_or(&self, other: LoadId) -> [LoadId; 2] {
        self.chain.ends_or(other)
    }

    /// Each load with the spot to remove it from, by its lasting keys and then its arrival.
    pub fn iter(&self, loads: &Loads) -> impl Iterator<Item = (LoadId, u32)> {
        let mut next = self.walk();
        std::iter::from_fn(move || next(loads))
    }

    /// The same as a function, which borrows no loads between its calls.
    pub fn walk(&self) -> impl FnMut(&Loads) -> Option<(LoadId, u32)> {
        walk(self.chain, self.sorted())
    }

    /// The same in the order in which they would go now. That is another only with a `pick`.
    pub fn ranked(&mut self, world: &mut World) -> Vec<(LoadId, u32)> {
        let mut all: Vec<_> = self.iter(&world.kernel.loads).collect();
        if let Some(Discipline {
            rank: Some(pick),
            is_pick: true,
            ..
        }) = self.discipline.as_deref_mut()
        {
            all.sort_by_cached_key(|(load, _)| pick.evaluate(*load, &mut world.kernel));
        }
        all
    }

    /// The next to go, where `pick` reads nothing of a server.
    #[inline]
    pub fn best(&mut self, world: &mut World) -> Option<(LoadId, u32)> {
        let Some(discipline) = self.discipline.as_deref_mut() else {
            return Some((self.chain.first()?, 0));
        };
        let Some(sorted) = &discipline.sorted else {
            let first = self.chain.first()?;
            return match discipline.rank {
                Some(_) => self.lowest_rank(world),
                None => Some((first, 0)),
            };
        };
        let ((first_key, _), first) = sorted.loads.first()?;
        if discipline.goes_by_turn(first_key) {
            Some((first, 0))
        } else {
            self.lowest_rank(world)
        }
    }

    /// Takes the [best](Queue::best) load out.
    #[inline(always)]
    pub fn take_best(&mut self, world: &mut World) -> Option<LoadId> {
        let Some(discipline) = self.discipline.as_deref_mut() else {
            return self.chain.pop(&world.kernel.loads);
        };
        if let Some(sorted) = &discipline.sorted
            && let ((first_key, _), first) = sorted.loads.first()?
            && discipline.goes_by_turn(first_key)
        {
            discipline.sorted.as_mut()?.loads.drop_first();
            return Some(first);
        }
        if discipline.rank.is_none() {
            return self.chain.pop(&world.kernel.loads);
        }
        self.take_lowest_rank(world)
    }

    /// The best load where the turns do not tell. A `pick` of one key is evaluated in a tight loop.
    #[inline(never)]
    fn lowest_rank(&mut self, world: &mut World) -> Option<(LoadId, u32)> {
        let Discipline { sorted, rank, .. } = self.discipline.as_deref_mut()?;
        let kernel = &world.kernel;
        let by_code = match (rank.as_mut().filter(|rank| rank.key_count() == 1), sorted) {
            (Some(pick), Some(sorted)) => pick
                .first
                .lowest(sorted.loads.iter().map(|load| (*load, 0)), kernel),
            (Some(pick), None) => pick.first.lowest(self.chain.iter(&kernel.loads), kernel),
            (None, _) => None,
        };
        by_code.or_else(|| {
            self.search(world, |load, contest, world| {
                contest.enter(load.into(), &mut world.kernel).is_lt()
            })
        })
    }

    /// The same for a load that then leaves the queue, with the usual case spelled out.
    #[inline(never)]
    fn take_lowest_rank(&mut self, world: &mut World) -> Option<LoadId> {
        let kernel = &mut world.kernel;
        if let Some(Discipline {
            sorted: None,
            rank: Some(pick),
            ..
        }) = self.discipline.as_deref_mut()
            && pick.key_count() == 1
            && let Some((load, ahead)) = pick.first.lowest(self.chain.iter(&kernel.loads), kernel)
        {
            self.chain.remove(load, LoadId(ahead), &mut kernel.loads);
            return Some(load);
        }
        let (load, spot) = self.lowest_rank(world)?;
        self.remove(load, spot, world);
        Some(load)
    }

    /// The best of the loads that may go. `try_load` enters one into the contest unless it may not,
    /// and says whether it is the best so far.
    #[inline(always)]
    pub fn search(
        &mut self,
        world: &mut World,
        mut try_load: impl FnMut(LoadId, &mut Contest, &mut World) -> bool,
    ) -> Option<(LoadId, u32)> {
        let chain = self.chain;
        let (sorted, mut contest) = self.contest_and_loads();
        let mut next = walk(chain, sorted);
        let mut best = None;
        while let Some((load, spot)) = next(&world.kernel.loads)
            && best.is_none_or(|(best, _)| contest.are_tied(best, load, &world.kernel.loads))
        {
            if try_load(load, &mut contest, world) {
                best = Some((load, spot));
                if contest.is_decided() {
                    break;
                }
            }
        }
        best
    }

    pub fn contest(&mut self) -> Contest<'_, 'a> {
        self.contest_and_loads().1
    }

    #[inline(always)]
    fn contest_and_loads(&mut self) -> (Option<&Sorted>, Contest<'_, 'a>) {
        match self.discipline.as_deref_mut() {
            Some(discipline) => discipline.contest(),
            None => (None, Contest::by_turn()),
        }
    }

    /// Takes a load out, and says whether it was there. A queue that is not sorted must have it, at
    /// that spot.
    #[inline(always)]
    pub fn remove(&mut self, load: LoadId, spot: u32, world: &mut World) -> bool {
        if let Some(Discipline {
            sorted: Some(sorted),
            ..
        }) = self.discipline.as_deref_mut()
        {
            return sorted.remove(load, &world.kernel.loads);
        }
        self.chain
            .remove(load, LoadId(spot), &mut world.kernel.loads);
        true
    }
}

/// Gives one load after another, each with the one before it as its spot.
#[inline(always)]
fn walk(mut chain: Chain, sorted: Option<&Sorted>) -> impl FnMut(&Loads) -> Option<(LoadId, u32)> {
    let mut by_keys = sorted.and_then(|sorted| Some(sorted.by_keys.as_ref()?.values()));
    let mut by_turn = sorted.map(|sorted| sorted.loads.iter());
    let mut ahead = 0;
    move |loads| {
        let load = match (&mut by_keys, &mut by_turn) {
            (Some(by_keys), _) => *by_keys.next()?,
            (None, Some(by_turn)) => *by_turn.next()?,
            (None, None) => chain.pop(loads)?,
        };
        Some((load, std::mem::replace(&mut ahead, load.0)))
    }
}
