//! Ranks in a run: the values of `order`, `pick` and `priority`, each of one key or several.

use diorama_ir::{ElementId, Rank};

use super::Kernel;
use super::bound_formula::{BoundFormula, sort_key};
use super::evaluation::Subject;

/// The keys of a rank as [`sort_key`] gives them, filled up with that of 0. The lowest goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RankKeys(pub [u64; Rank::MAX_KEYS]);

impl RankKeys {
    /// The rank of a request that names none.
    pub const ZERO: RankKeys = RankKeys([1 << 63; Rank::MAX_KEYS]);

    pub fn first(&self) -> u64 {
        self.0[0]
    }
}

/// The formulas of a rank, each with its own random stream.
pub struct BoundRank<'a> {
    pub first: BoundFormula<'a>,
    further: Box<[BoundFormula<'a>]>,
}

impl<'a> BoundRank<'a> {
    /// `names` key the stream of the first formula, and with its number that of any other.
    pub fn new(rank: &'a Rank, names: &[&str], kernel: &Kernel) -> BoundRank<'a> {
        let bind_further = |(number, key)| {
            let number = usize::to_string(&number);
            BoundFormula::new(key, &[names, &[&number]].concat(), kernel)
        };
        let keys = rank.keys.iter().enumerate();
        BoundRank {
            first: BoundFormula::new(&rank.keys[0], names, kernel),
            further: keys.skip(1).map(bind_further).collect(),
        }
    }

    /// The field of an element that has this name.
    pub fn of(element: ElementId, name: &str, rank: &'a Rank, kernel: &Kernel) -> BoundRank<'a> {
        BoundRank::new(rank, &[kernel.name(element), name], kernel)
    }

    #[inline(always)]
    pub fn key_count(&self) -> usize {
        1 + self.further.len()
    }

    #[inline(always)]
    pub fn key(&mut self, index: usize) -> &mut BoundFormula<'a> {
        match index.checked_sub(1) {
            Some(index) => &mut self.further[index],
            None => &mut self.first,
        }
    }

    pub fn evaluate<'s>(
        &mut self,
        subject: impl Into<Subject<'s>>,
        kernel: &mut Kernel,
    ) -> RankKeys {
        let subject = subject.into();
        let mut keys = RankKeys::ZERO;
        for index in 0..self.key_count() {
            keys.0[index] = sort_key(self.key(index).number(subject, kernel));
        }
        keys
    }
}

/// The rank of a request, whose `priority` may be left out.
pub fn priority_of<'s>(
    priority: &mut Option<BoundRank>,
    subject: impl Into<Subject<'s>>,
    kernel: &mut Kernel,
) -> RankKeys {
    match priority {
        Some(priority) => priority.evaluate(subject, kernel),
        None => RankKeys::ZERO,
    }
}
