//! The loads that wait in a buffer or before a station's servers, in the order in which they go.

mod chain;
pub mod sorted_loads;

use diorama_ir::{ElementId, LoadId, Order};

use self::chain::Chain;
use self::sorted_loads::{Key, SortedLoads};
use crate::kernel::bound_formula::{BoundFormula, sort_key};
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

/// The order of a queue that is not plain FIFO.
struct Discipline<'a> {
    is_lifo: bool,
    /// The loads, if they do not only join at one end, or may leave from the middle.
    sorted: Option<Sorted<'a>>,
    pick: Option<BoundFormula<'a>>,
    /// Whether a load's `pick` is the same all the time, so that it is its rank.
    is_pick_steady: bool,
}

/// The rank of a load whose steady `pick` fails. It sorts first, and has the queue evaluate each
/// load's at the next choice, which stops the run.
const FAILED_PICK: u64 = 0;

/// Whether this is a `pick` that reads only the load, and so may serve as its rank.
pub fn is_steady_pick(order: &Order) -> bool {
    matches!(order, Order::Pick(pick) if pick.node.depends_on_load_alone())
}

/// The loads of a queue in which each has a rank.
struct Sorted<'a> {
    /// The loads by the rank that `order` gave, and then by arrival.
    loads: SortedLoads,
    order: Option<BoundFormula<'a>>,
    arrivals: u64,
}

impl<'a> Queue<'a> {
    /// An empty queue. With `is_irregular`, loads may join some time after they arrive, or be taken
    /// out of turn.
    pub fn new(id: ElementId, order: &'a Order, is_irregular: bool, world: &World) -> Queue<'a> {
        let (on_entry, pick) = match order {
            Order::OnEntry(formula) => (
                Some(BoundFormula::of(id, "order", formula, &world.kernel)),
                None,
            ),
            Order::Pick(formula) => (
                None,
                Some(BoundFormula::of(id, "pick", formula, &world.kernel)),
            ),
            Order::Fifo | Order::Lifo => (None, None),
        };
        let is_pick_steady = is_steady_pick(order);
        let is_sorted = is_irregular || on_entry.is_some() || is_pick_steady;
        let sorted = is_sorted.then(|| Sorted {
            loads: SortedLoads::default(),
            order: on_entry,
            arrivals: 0,
        });
        let discipline = Discipline {
            is_lifo: matches!(order, Order::Lifo),
            sorted,
            pick,
            is_pick_steady,
        };
        let is_fifo = !is_sorted && matches!(order, Order::Fifo);
        Queue {
            chain: Chain::EMPTY,
            discipline: (!is_fifo).then(|| Box::new(discipline)),
        }
    }

    #[inline(always)]
    fn sorted(&self) -> Option<&Sorted<'a>> {
        self.discipline.as_ref()?.sorted.as_ref()
    }

    /// Whether the loads go in the order in which they stand, with no `pick` to evaluate.
    pub fn goes_by_turn(&self) -> bool {
        let first = self.sorted().and_then(|sorted| sorted.loads.first());
        let first_rank = first.map_or(u64::MAX, |((rank, _), _)| rank);
        self.discipline
            .as_ref()
            .is_none_or(|discipline| discipline.is_ranked_ahead(first_rank))
    }

    pub fn has_pick(&self) -> bool {
        self.discipline
            .as_ref()
            .is_some_and(|discipline| discipline.pick.is_some())
    }

    /// Settles the load's rank, at which it stands once it [joins](Queue::join).
    #[inline(always)]
    pub fn register(&mut self, load: LoadId, world: &mut World) {
        if let Some(discipline) = &mut self.discipline {
            discipline.register(load, world);
        }
    }

    /// Registers a load, which joins at once.
    #[inline(always)]
    pub fn add(&mut self, load: LoadId, world: &mut World) {
        match self.discipline.as_deref_mut() {
            Some(discipline) if discipline.sorted.is_some() => discipline.add(load, world),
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
        let rank = match self.discipline.as_deref_mut() {
            Some(Discipline {
                pick: Some(pick), ..
            }) => pick,
            Some(Discipline {
                sorted: Some(Sorted {
                    order: Some(order), ..
                }),
                ..
            }) => order,
            _ => return,
        };
        rank.rank(load, &mut world.kernel);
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
            }) => sorted.join(load, world),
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

    /// Each load with the spot to remove it from.
    pub fn iter(&self, loads: &Loads) -> impl Iterator<Item = (LoadId, u32)> {
        let mut next = walk(self.chain, self.sorted());
        std::iter::from_fn(move || next(loads))
    }

    /// The same in the order in which they would go now. That is another only with a `pick`.
    pub fn ranked(&mut self, world: &mut World) -> Vec<(LoadId, u32)> {
        let mut all: Vec<_> = self.iter(&world.kernel.loads).collect();
        if let Some(Discipline {
            pick: Some(pick), ..
        }) = self.discipline.as_deref_mut()
        {
            all.sort_by_cached_key(|(load, _)| sort_key(pick.number(*load, &mut world.kernel)));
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
            return match discipline.pick {
                Some(_) => self.lowest_pick(world),
                None => Some((first, 0)),
            };
        };
        let ((rank, _), first) = sorted.loads.first()?;
        if discipline.is_ranked_ahead(rank) {
            Some((first, 0))
        } else {
            self.lowest_pick(world)
        }
    }

    /// Takes the [best](Queue::best) load out.
    #[inline(always)]
    pub fn take_best(&mut self, world: &mut World) -> Option<LoadId> {
        let Some(discipline) = self.discipline.as_deref_mut() else {
            return self.chain.pop(&world.kernel.loads);
        };
        if let Some(sorted) = &discipline.sorted
            && let ((rank, _), first) = sorted.loads.first()?
            && discipline.is_ranked_ahead(rank)
        {
            discipline.sorted.as_mut()?.loads.drop_first();
            return Some(first);
        }
        if discipline.pick.is_none() {
            return self.chain.pop(&world.kernel.loads);
        }
        self.take_lowest_pick(world)
    }

    /// Evaluates `pick` for every load.
    #[inline(never)]
    fn lowest_pick(&mut self, world: &mut World) -> Option<(LoadId, u32)> {
        let Discipline { sorted, pick, .. } = self.discipline.as_deref_mut()?;
        let kernel = &world.kernel;
        let by_code = match sorted {
            Some(sorted) => pick
                .as_mut()?
                .lowest(sorted.loads.iter().map(|load| (*load, 0)), kernel),
            None => pick
                .as_mut()?
                .lowest(self.chain.iter(&kernel.loads), kernel),
        };
        by_code.or_else(|| self.lowest_interpreted_pick(world))
    }

    /// The same for a load that then leaves the queue, with the usual case spelled out.
    #[inline(never)]
    fn take_lowest_pick(&mut self, world: &mut World) -> Option<LoadId> {
        let kernel = &mut world.kernel;
        if let Some(Discipline {
            sorted: None,
            pick: Some(pick),
            ..
        }) = self.discipline.as_deref_mut()
            && let Some((load, ahead)) = pick.lowest(self.chain.iter(&kernel.loads), kernel)
        {
            self.chain.remove(load, LoadId(ahead), &mut kernel.loads);
            return Some(load);
        }
        let (load, spot) = self.lowest_pick(world)?;
        self.remove(load, spot, world);
        Some(load)
    }

    #[inline(never)]
    fn lowest_interpreted_pick(&mut self, world: &mut World) -> Option<(LoadId, u32)> {
        self.next(
            &mut (),
            world,
            |_, _, _| true,
            |pick, load, _, world| pick.rank(load, &mut world.kernel),
        )
    }

    /// The next to go of the loads that `fits` accepts. `score` evaluates `pick` for one, as
    /// [`sort_key`] gives it.
    pub fn next<C>(
        &mut self,
        context: &mut C,
        world: &mut World,
        mut fits: impl FnMut(LoadId, &mut C, &mut World) -> bool,
        mut score: impl FnMut(&mut BoundFormula<'a>, LoadId, &mut C, &mut World) -> u64,
    ) -> Option<(LoadId, u32)> {
        let goes_by_turn = self.goes_by_turn();
        let (sorted, mut pick) = match self.discipline.as_deref_mut() {
            Some(Discipline { sorted, .. }) if goes_by_turn => (sorted.as_ref(), None),
            Some(Discipline { sorted, pick, .. }) => (sorted.as_ref(), pick.as_mut()),
            None => (None, None),
        };
        let mut next = walk(self.chain, sorted);
        let mut best = None;
        while let Some(one @ (load, _)) = next(&world.kernel.loads) {
            if fits(load, context, world) {
                let Some(pick) = &mut pick else {
                    return Some(one);
                };
                let score = score(pick, load, context, world);
                if best.is_none_or(|(lowest, _)| score < lowest) {
                    best = Some((score, one));
                }
            }
        }
        best.map(|(_, one)| one)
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
            return sorted
                .loads
                .remove(world.kernel.loads.details(load).turn)
                .is_some();
        }
        self.chain
            .remove(load, LoadId(spot), &mut world.kernel.loads);
        true
    }
}

/// Gives one load after another, each with the one before it as its spot. It borrows no loads in
/// between.
fn walk(mut chain: Chain, sorted: Option<&Sorted>) -> impl FnMut(&Loads) -> Option<(LoadId, u32)> {
    let mut sorted = sorted.map(|sorted| sorted.loads.iter());
    let mut ahead = 0;
    move |loads| {
        let load = chain
            .pop(loads)
            .or_else(|| sorted.as_mut()?.next().copied())?;
        Some((load, std::mem::replace(&mut ahead, load.0)))
    }
}

impl Discipline<'_> {
    /// Whether the first load, which has this rank, goes next.
    #[inline(always)]
    fn is_ranked_ahead(&self, first_rank: u64) -> bool {
        self.pick.is_none() || self.is_pick_steady && first_rank != FAILED_PICK
    }

    /// Ranks a load, and gives its turn.
    #[inline(always)]
    fn register(&mut self, load: LoadId, world: &mut World) -> Option<Key> {
        let sorted = self.sorted.as_mut()?;
        sorted.arrivals += 1;
        let rank = match (&mut sorted.order, &mut self.pick) {
            (Some(order), _) => order.rank(load, &mut world.kernel),
            (_, Some(pick)) if self.is_pick_steady => match pick.try_number(load, &world.kernel) {
                Some(number) => sort_key(number),
                None => FAILED_PICK,
            },
            _ if self.is_lifo => !sorted.arrivals,
            _ => 0,
        };
        let turn = (rank, sorted.arrivals);
        world.kernel.loads.details_mut(load).turn = turn;
        Some(turn)
    }

    /// Ranks a load, and puts it among the others.
    #[inline(never)]
    fn add(&mut self, load: LoadId, world: &mut World) {
        if let Some(turn) = self.register(load, world)
            && let Some(sorted) = &mut self.sorted
        {
            sorted.loads.insert_newest(turn, load);
        }
    }
}

impl Sorted<'_> {
    #[inline(never)]
    fn join(&mut self, load: LoadId, world: &World) {
        self.loads
            .insert(world.kernel.loads.details(load).turn, load);
    }
}
