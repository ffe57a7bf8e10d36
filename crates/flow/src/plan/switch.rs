//! The route switch. Where conditions compare one formula of the load with constants, that is
//! evaluated once, and its value names the few routes that can be open.

use std::sync::Arc;

use diorama_formula::code::{Code, Compiler, KeyMap, Word};
use diorama_ir::{Expr, LoadId, Operator, Property, Value};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Link;
use crate::kernel::Kernel;
use crate::kernel::link::LinkId;

/// The most routes of a switch that its subject says nothing of. Each case lists them all.
const MAX_UNKEYED: usize = 16;

/// The routes out of a sender, by the value of one formula that depends on the load alone.
pub struct Switch {
    subject: Code,
    case_of: KeyMap<1, u32>,
    /// For each case, the routes that may be open, as written. Case 0 is for all other values.
    pub cases: Vec<Vec<Arm>>,
}

/// A route in one case of a switch.
#[derive(Clone, Copy)]
pub struct Arm {
    pub link: LinkId,
    /// Whether its `when` is sure to hold in this case.
    pub is_decided: bool,
}

/// What a condition compares with constants.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Formula(&'a Arc<Expr>),
    LoadType,
}

/// A condition that fails unless its subject has one of these values.
struct KeyTest<'a> {
    subject: Subject<'a>,
    keys: Vec<Value>,
    /// Whether it holds for all of them.
    is_decisive: bool,
}

impl Switch {
    /// The switch for these routes of one sender, if at least two of them have a subject in common.
    pub fn new<'a>(
        routes: &[LinkId],
        links: &[Link<'a>],
        compiler: &mut Compiler<'a>,
    ) -> Option<Switch> {
        let test_of = |link: &LinkId| {
            let route = links[link.index()].route;
            key_test(&route.when.as_ref().filter(|_| !route.otherwise)?.node)
        };
        let tests: Vec<_> = routes.iter().map(test_of).collect();
        let subjects = tests.iter().flatten().map(|test| test.subject);
        let count_of = |one: Subject| subjects.clone().filter(|other| one.is_same(*other)).count();
        let subject = subjects
            .clone()
            .take(MAX_UNKEYED + 1)
            .find(|subject| count_of(*subject) >= (routes.len() / 2).max(2))
            .filter(|subject| routes.len() - count_of(*subject) <= MAX_UNKEYED)?;

        let mut unkeyed = Vec::new();
        let mut keyed = IndexMap::<Word, Vec<Arm>, RandomState>::default();
        for (&link, test) in routes.iter().zip(&tests) {
            let Some(test) = test.as_ref().filter(|test| subject.is_same(test.subject)) else {
                let is_decided = links[link.index()].route.when.is_none();
                unkeyed.push(Arm { link, is_decided });
                continue;
            };
            for key in &test.keys {
                let word = match key {
                    // Adding 0 turns −0 into 0, which it equals.
                    Value::Number(number) => Word::of_number(number + 0.0),
                    _ => compiler.intern(key),
                };
                let is_decided = test.is_decisive;
                keyed
                    .entry(word)
                    .or_default()
                    .push(Arm { link, is_decided });
            }
        }
        let case_of = KeyMap::new(keyed.keys().map(|key| [*key]).zip(1..), 0)?;
        let with_unkeyed = |mut arms: Vec<Arm>| {
            arms.extend(&unkeyed);
            arms.sort_by_key(|arm| arm.link);
            arms.dedup_by_key(|arm| arm.link);
            arms
        };
        let cases = std::iter::once(Vec::new()).chain(keyed.into_values());
        let subject = match subject {
            Subject::Formula(formula) => compiler.add(formula)?,
            Subject::LoadType => Code::load_type(),
        };
        Some(Switch {
            subject,
            case_of,
            cases: cases.map(with_unkeyed).collect(),
        })
    }

    /// The map from the subject's values to what `convert` makes of their cases.
    pub fn map<T>(&self, convert: impl Fn(usize) -> T) -> KeyMap<1, T> {
        self.case_of.map(|case| convert(case as usize))
    }

    #[inline(always)]
    pub fn subject_of(&self, load: LoadId, kernel: &Kernel) -> Word {
        kernel.run_pure(&self.subject, load)
    }

    /// The case of a load. With none, as for a blank, each condition must be evaluated.
    #[inline(always)]
    pub fn case(&self, load: LoadId, kernel: &Kernel) -> Option<usize> {
        let case = self.case_of.get([self.subject_of(load, kernel)])?;
        Some(case as usize)
    }
}

impl Subject<'_> {
    fn is_same(self, other: Subject) -> bool {
        match (self, other) {
            (Subject::Formula(own), Subject::Formula(other)) => own.is_same(other),
            (Subject::LoadType, Subject::LoadType) => true,
            _ => false,
        }
    }
}

/// Reads `e == constant` and `load is Type`, several of them joined by `or`, and any of those that
/// is joined to something else by `and`.
fn key_test(condition: &Expr) -> Option<KeyTest<'_>> {
    let single = |subject, key| KeyTest {
        subject,
        keys: vec![key],
        is_decisive: true,
    };
    match condition {
        Expr::Operate {
            operator: Operator::Equal,
            left,
            right,
            ..
        } => {
            let (formula, key) = match (&**left, &**right) {
                (_, Expr::Constant(key)) => (left, key),
                (Expr::Constant(key), _) => (right, key),
                _ => return None,
            };
            let is_steady = formula.depends_on_load_alone();
            is_steady.then(|| single(Subject::Formula(formula), key.clone()))
        }
        Expr::OfLoad {
            load,
            property: Property::Is(load_type),
            ..
        } if matches!(**load, Expr::Load) => {
            Some(single(Subject::LoadType, Value::LoadType(*load_type)))
        }
        Expr::If {
            condition,
            then,
            otherwise,
        } => {
            if matches!(**otherwise, Expr::Constant(Value::Bool(false))) {
                let mut test = key_test(condition).or_else(|| key_test(then))?;
                test.is_decisive = false;
                return Some(test);
            }
            let mut test = key_test(condition)?;
            let is_or = matches!(**then, Expr::Constant(Value::Bool(true)));
            let other = key_test(otherwise).filter(|_| is_or)?;
            test.keys.extend(other.keys);
            test.is_decisive &= other.is_decisive;
            test.subject.is_same(other.subject).then_some(test)
        }
        _ => None,
    }
}
