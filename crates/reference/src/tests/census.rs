//! Runs a property on many cases, and counts how far it could check each. A test that checks too few of them in full,
//! or whose models seldom meet a rule, fails.

use std::cell::RefCell;
use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner, basic_result_cache};

use crate::usage::Usage;

const USUAL_CASES: u32 = 100;

/// Something that is counted about a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// The engine stopped at a deadlock, so there are no results to check.
    Deadlock,
    /// Something happened between the reference's ticks, so it is checked only up to there.
    Inexact,
    /// The model has nothing that the property speaks of.
    Vacuous,
    Used(Usage),
}

pub type Verdict = Result<Vec<Mark>, TestCaseError>;

pub struct Census {
    cases: usize,
    marks: BTreeMap<Mark, usize>,
}

impl Census {
    pub fn take<S: Strategy>(strategy: S, property: impl Fn(S::Value) -> Verdict) -> Census {
        let census = RefCell::new(Census {
            cases: 0,
            marks: BTreeMap::new(),
        });
        let outcome = TestRunner::new(settings()).run(&strategy, |case| {
            let marks = property(case)?;
            let mut census = census.borrow_mut();
            census.cases += 1;
            for mark in marks {
                *census.marks.entry(mark).or_default() += 1;
            }
            Ok(())
        });
        if let Err(failure) = outcome {
            panic!("{failure}");
        }
        let census = census.into_inner();
        println!("{} cases: {:?}", census.cases, census.marks);
        census
    }

    fn count(&self, mark: Mark) -> usize {
        self.marks.get(&mark).copied().unwrap_or(0)
    }

    /// The cases that were passed over, or checked only in part.
    pub fn falls_short_in_at_most(&self, percent: usize) {
        let short: usize = [Mark::Deadlock, Mark::Inexact, Mark::Vacuous]
            .map(|mark| self.count(mark))
            .iter()
            .sum();
        assert!(
            100 * short <= percent * self.cases,
            "{short} of {} cases are not checked in full",
            self.cases
        );
    }

    /// Each of these rules applies in at least one case of so many, rounded down.
    pub fn uses(&self, once_in: usize, rules: &[Usage]) {
        for &rule in rules {
            let count = self.count(Mark::Used(rule));
            assert!(
                count >= self.cases / once_in,
                "{rule:?} applies in only {count} of {} cases",
                self.cases
            );
        }
    }
}

fn settings() -> Config {
    let given = Config::default();
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() {
        given.cases
    } else {
        USUAL_CASES
    };
    let rng_seed = if given.rng_seed == RngSeed::Random {
        RngSeed::Fixed(1)
    } else {
        given.rng_seed
    };
    Config {
        cases,
        rng_seed,
        max_shrink_iters: 20_000,
        failure_persistence: None,
        result_cache: basic_result_cache,
        ..given
    }
}
