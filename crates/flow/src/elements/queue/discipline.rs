//! How a queue that is not plain FIFO ranks its loads.
//!
//! A key is *lasting* if it is evaluated once, as the load enters: each key of an `order`, and the
//! first keys of a `pick` as far as they read only the load. The queue is kept sorted by those. The
//! other keys are evaluated at each choice, and only for the loads that the lasting ones leave tied.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

use diorama_ir::{ElementId, Expr, Formula, LoadId, Order, Rank, Value};

use super::sorted_loads::{Key, SortedLoads};
use crate::kernel::Kernel;
use crate::kernel::bound_formula::sort_key;
use crate::kernel::evaluation::Subject;
use crate::kernel::loads::Loads;
use crate::kernel::memory::{KEYS_BYTES, SORTED_BYTES};
use crate::kernel::rank::{BoundRank, RankKeys};

/// The first key of a load whose `pick` has failed in a lasting key. It sorts first, and has the
/// queue evaluate that again at the next choice, which stops the run.
const FAILED_PICK: u64 = 0;

/// The order of a queue that is not plain FIFO.
pub(super) struct Discipline<'a> {
    pub is_lifo: bool,
    pub is_pick: bool,
    /// The lowest first key with which the load that has the first turn goes next. There is none where
    /// a turn does not say all about a rank.
    lowest_sure_key: u64,
    /// The loads, if they do not only join at one end, or may leave from the middle.
    pub sorted: Option<Sorted>,
    pub rank: Option<BoundRank<'a>>,
    /// How many keys are lasting.
    lasting: usize,
    /// The lowest value that each key can have, or 0 if that is not known.
    floors: RankKeys,
}

/// The loads of a queue in which each has a turn.
#[derive(Default)]
pub(super) struct Sorted {
    /// The loads by their first key if that is lasting, and then by arrival.
    pub loads: SortedLoads,
    arrivals: u64,
    /// The same loads by all their lasting keys and their arrival, if those keys are several.
    pub by_keys: Option<BTreeMap<(RankKeys, u64), LoadId>>,
}

fn lasting_keys(order: &Order) -> usize {
    let is_lasting =
        |key: &&Formula| matches!(order, Order::OnEntry(_)) || key.node.depends_on_load_alone();
    order.keys().iter().take_while(is_lasting).count()
}

/// The bytes that a load takes for this order's lasting keys, while it waits.
pub fn sorting_bytes(order: &Order) -> usize {
    match lasting_keys(order) {
        0 => 0,
        1 => SORTED_BYTES,
        _ => SORTED_BYTES + KEYS_BYTES,
    }
}

/// The lowest value of a key that chooses among constants, as `if late { 0 } else { 1 }` does.
fn floor_of(key: &Expr) -> Option<u64> {
    match key {
        Expr::Constant(Value::Number(number)) => Some(sort_key(*number)),
        Expr::Let { body, .. } => floor_of(body),
        Expr::If {
            then, otherwise, ..
        } => Some(floor_of(then)?.min(floor_of(otherwise)?)),
        _ => None,
    }
}

impl<'a> Discipline<'a> {
    /// `None` for plain FIFO.
    pub fn new(
        id: ElementId,
        order: &'a Order,
        is_irregular: bool,
        kernel: &Kernel,
    ) -> Option<Discipline<'a>> {
        let rank = match order {
            Order::Fifo if !is_irregular => return None,
            Order::Fifo | Order::Lifo => None,
            Order::OnEntry(rank) => Some(BoundRank::of(id, "order", rank, kernel)),
            Order::Pick(rank) => Some(BoundRank::of(id, "pick", rank, kernel)),
        };
        let keys = order.keys();
        let lasting = lasting_keys(order);
        let mut floors = RankKeys([0; Rank::MAX_KEYS]);
        // A key that draws takes its random numbers for every load.
        if !keys
            .iter()
            .any(|key| key.node.any(&|node| matches!(node, Expr::Draw { .. })))
        {
            for (floor, key) in floors.0.iter_mut().zip(keys) {
                *floor = floor_of(&key.node).unwrap_or(0);
            }
        }
        Some(Discipline {
            is_lifo: matches!(order, Order::Lifo),
            is_pick: matches!(order, Order::Pick(_)),
            lowest_sure_key: match order {
                _ if keys.len() > 1 || lasting < keys.len() => u64::MAX,
                Order::Pick(_) => FAILED_PICK + 1,
                _ => 0,
            },
            sorted: (is_irregular || lasting > 0).then(|| Sorted {
                by_keys: (lasting > 1).then(BTreeMap::new),
                ..Sorted::default()
            }),
            rank,
            lasting,
            floors,
        })
    }

    /// Whether the load with the first turn, which has this key, goes next.
    #[inline(always)]
    pub fn goes_by_turn(&self, first_key: u64) -> bool {
        first_key >= self.lowest_sure_key
    }

    /// Ranks a load, and gives its turn.
    #[inline(always)]
    pub fn register(&mut self, load: LoadId, kernel: &mut Kernel) -> Option<Key> {
        let sorted = self.sorted.as_mut()?;
        sorted.arrivals += 1;
        let first_key = match &mut self.rank {
            Some(rank) if self.lasting == 1 && !self.is_pick => rank.first.rank(load, kernel),
            Some(rank) if self.lasting == 1 => rank
                .first
                .try_number(load, kernel)
                .map_or(FAILED_PICK, sort_key),
            Some(rank) if self.lasting > 1 => {
                set_lasting_keys(rank, self.lasting, self.is_pick, load, kernel)
            }
            _ if self.is_lifo => !sorted.arrivals,
            _ => 0,
        };
        let turn = (first_key, sorted.arrivals);
        kernel.loads.details_mut(load).turn = turn;
        Some(turn)
    }

    /// Ranks a load, and puts it among the others.
    #[inline(never)]
    pub fn add(&mut self, load: LoadId, kernel: &mut Kernel) {
        if self.lasting != 1 {
            return self.add_unusual(load, kernel);
        }
        if let Some(turn) = self.register(load, kernel)
            && let Some(sorted) = &mut self.sorted
        {
            sorted.loads.insert_newest(turn, load);
        }
    }

    /// The same where a load has no lasting key, or several.
    #[inline(never)]
    fn add_unusual(&mut self, load: LoadId, kernel: &mut Kernel) {
        if let Some(turn) = self.register(load, kernel)
            && let Some(sorted) = &mut self.sorted
        {
            sorted.loads.insert_newest(turn, load);
            sorted.index(load, &kernel.loads);
        }
    }

    /// The loads, and a contest among them.
    pub fn contest(&mut self) -> (Option<&Sorted>, Contest<'_, 'a>) {
        let contest = Contest {
            changing: self.lasting..self.rank.as_ref().map_or(0, BoundRank::key_count),
            rank: self.rank.as_mut(),
            is_pick: self.is_pick,
            floors: &self.floors,
            ..Contest::by_turn()
        };
        (self.sorted.as_ref(), contest)
    }
}

/// Evaluates the lasting keys of a load where those are several, and gives the first.
#[inline(never)]
fn set_lasting_keys(
    rank: &mut BoundRank,
    count: usize,
    is_pick: bool,
    load: LoadId,
    kernel: &mut Kernel,
) -> u64 {
    let mut keys = RankKeys::ZERO;
    for index in 0..count {
        let key = rank.key(index);
        if !is_pick {
            keys.0[index] = key.rank(load, kernel);
        } else if let Some(number) = key.try_number(load, kernel) {
            keys.0[index] = sort_key(number);
        } else {
            keys.0[0] = FAILED_PICK;
        }
    }
    kernel.loads.set_rank(load, keys);
    keys.first()
}

impl Sorted {
    #[inline(never)]
    pub fn join(&mut self, load: LoadId, loads: &Loads) {
        self.loads.insert(loads.details(load).turn, load);
        self.index(load, loads);
    }

    #[inline(always)]
    fn index(&mut self, load: LoadId, loads: &Loads) {
        if let Some(by_keys) = &mut self.by_keys {
            by_keys.insert((*loads.rank(load), loads.details(load).turn.1), load);
        }
    }

    /// Takes a load out, and says whether it was there.
    #[inline(always)]
    pub fn remove(&mut self, load: LoadId, loads: &Loads) -> bool {
        let turn = loads.details(load).turn;
        if let Some(by_keys) = &mut self.by_keys {
            by_keys.remove(&(*loads.rank(load), turn.1));
        }
        self.loads.remove(turn).is_some()
    }
}

/// One choice among waiting loads. It evaluates the keys that change, and keeps the best so far.
pub struct Contest<'q, 'a> {
    rank: Option<&'q mut BoundRank<'a>>,
    /// The keys that change. Those before them are lasting.
    changing: Range<usize>,
    is_pick: bool,
    floors: &'q RankKeys,
    best: RankKeys,
    has_entry: bool,
}

impl Contest<'_, '_> {
    /// The contest of a queue without keys.
    pub(super) fn by_turn() -> Self {
        Contest {
            rank: None,
            changing: 0..0,
            is_pick: false,
            floors: &RankKeys::ZERO,
            best: RankKeys::ZERO,
            has_entry: false,
        }
    }

    /// Enters a load, perhaps on some server, and says how it compares with the best before it. The
    /// first to enter is less.
    #[inline]
    pub fn enter(&mut self, subject: Subject, kernel: &mut Kernel) -> Ordering {
        let is_first = !std::mem::replace(&mut self.has_entry, true);
        let mut ordering = if is_first {
            Ordering::Less
        } else {
            Ordering::Equal
        };
        let Some(rank) = &mut self.rank else {
            return ordering;
        };
        if is_first
            && self.is_pick
            && self.changing.start > 0
            && subject
                .load
                .is_some_and(|load| kernel.loads.details(load).turn.0 == FAILED_PICK)
        {
            rank.evaluate(subject, kernel);
        }
        for index in self.changing.clone() {
            let key = sort_key(rank.key(index).number(subject, kernel));
            ordering = ordering.then(key.cmp(&self.best.0[index]));
            if ordering == Ordering::Greater {
                break;
            }
            self.best.0[index] = key;
        }
        ordering
    }

    /// Whether nothing that enters later can be less than the best.
    #[inline]
    pub fn is_decided(&self) -> bool {
        let mut changing = self.changing.clone();
        self.has_entry && changing.all(|index| self.best.0[index] <= self.floors.0[index])
    }

    /// Whether two loads have the same lasting keys.
    #[inline]
    pub(super) fn are_tied(&self, a: LoadId, b: LoadId, loads: &Loads) -> bool {
        match self.changing.start {
            0 => true,
            1 => loads.details(a).turn.0 == loads.details(b).turn.0,
            _ => loads.rank(a) == loads.rank(b),
        }
    }

    /// All keys of a load that has a turn, and then its arrival.
    pub fn standing(
        &mut self,
        load: LoadId,
        subject: Subject,
        kernel: &mut Kernel,
    ) -> (RankKeys, u64) {
        let (first_key, arrival) = kernel.loads.details(load).turn;
        let mut keys = RankKeys::ZERO;
        keys.0[0] = first_key;
        match &mut self.rank {
            Some(rank) if self.is_pick => keys = rank.evaluate(subject, kernel),
            _ if self.changing.start > 1 => keys = *kernel.loads.rank(load),
            _ => {}
        }
        (keys, arrival)
    }
}
