//! The ready loads of a buffer, by the keys that the combiners after it `match`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::hash::BuildHasher;
use std::ops::Bound::{self, Excluded, Included};

use diorama_formula::code::Code;
use diorama_formula::random::Stream;
use diorama_ir::{ElementId, Formula, Kind, LoadId, Role, Value};
use foldhash::HashMap;

use crate::elements::queue::sorted_loads::{Key, SortedLoads};
use crate::kernel::Kernel;
use crate::kernel::link::LinkId;
use crate::plan::Plan;

/// An index that spares a search the loads which cannot match.
///
/// It only proposes loads, and each is then tried on the routes. So it need keep no more than a hash
/// of each key. A load is filed once a search has tried it in vain, by when any condition that
/// cannot be evaluated for it has stopped the run.
pub struct MatchIndex<'a> {
    /// The links into combiners with `match`, each with its place in `formulas`.
    links: Vec<(LinkId, usize)>,
    formulas: Vec<(&'a Formula, Code)>,
    unfiled: SortedLoads,
    /// The other loads, once for each formula: by the hash of their key, and then by their turn.
    filed: BTreeMap<(KeyHash, Key), LoadId>,
    /// The hash of each of them under each formula.
    hashes: HashMap<(LoadId, usize), KeyHash>,
    /// For each hash that the search in hand is for, its next load.
    heads: BinaryHeap<Reverse<(Key, KeyHash)>>,
}

type KeyHash = u64;

/// The hash of the loads whose key cannot be evaluated. Every search proposes them.
const FAULTY: KeyHash = 0;

fn hash_of(formula: usize, key: &Value) -> KeyHash {
    foldhash::quality::FixedState::default().hash_one((formula, key))
}

fn match_field(kind: &Kind) -> Option<&Formula> {
    if let Kind::Station(station) = kind
        && let Role::Combiner { matching } = &station.role
    {
        return matching.as_ref();
    }
    None
}

impl<'a> MatchIndex<'a> {
    /// An empty index, unless a key may change while its load waits, or trying a load that does not
    /// match leaves a mark: on a draw among weights, or on the results of a gate that only some loads
    /// come to.
    pub fn new(buffer: ElementId, plan: &Plan<'a>) -> Option<MatchIndex<'a>> {
        let mut gates = plan.targets_of(buffer);
        gates.retain(|target| plan.is_gate(*target));
        let mut links = Vec::new();
        let mut formulas = Vec::<&Formula>::new();
        for sender in std::iter::once(&buffer).chain(&gates) {
            for &id in &plan.exits[sender.index()].ordinary {
                let route = plan.link(id).route;
                if route.weight.is_some() || route.when.is_some() && !gates.is_empty() {
                    return None;
                }
                let Some(formula) = match_field(&plan.element(route.to).kind) else {
                    continue;
                };
                let is_same = |other: &&Formula| other.node.is_same(&formula.node);
                let place = formulas.iter().position(is_same).unwrap_or(formulas.len());
                if place == formulas.len() {
                    formulas.push(formula);
                }
                links.push((id, place));
            }
        }
        let are_steady = formulas
            .iter()
            .all(|formula| formula.node.depends_on_load_alone());
        let with_code = |formula: &'a Formula| (formula, plan.programs.of(&formula.node));
        (are_steady && !formulas.is_empty()).then(|| MatchIndex {
            links,
            formulas: formulas.into_iter().map(with_code).collect(),
            unfiled: SortedLoads::default(),
            filed: BTreeMap::new(),
            hashes: HashMap::default(),
            heads: BinaryHeap::new(),
        })
    }

    pub(super) fn insert(&mut self, load: LoadId, kernel: &Kernel) {
        self.unfiled.insert(kernel.loads.details(load).turn, load);
    }

    pub(super) fn remove(&mut self, load: LoadId, kernel: &Kernel) {
        let turn = kernel.loads.details(load).turn;
        for formula in 0..self.formulas.len() {
            let Some(hash) = self.hashes.remove(&(load, formula)) else {
                self.unfiled.remove(turn);
                return;
            };
            self.filed.remove(&(hash, turn));
        }
    }

    /// Begins a search for the keys that `sought_on` gives for each link into a combiner.
    pub fn begin_search<'k, I>(&mut self, mut sought_on: impl FnMut(LinkId) -> I)
    where
        I: Iterator<Item = &'k Value>,
    {
        self.heads.clear();
        self.push_head(FAULTY, None);
        for index in 0..self.links.len() {
            let (link, formula) = self.links[index];
            for key in sought_on(link) {
                self.push_head(hash_of(formula, key), None);
            }
        }
    }

    /// Notes the first load of this hash, or the first `after` that turn.
    fn push_head(&mut self, hash: KeyHash, after: Option<Key>) {
        let start = after.map_or(Included((hash, (0, 0))), |turn| Excluded((hash, turn)));
        if let Some((&(found, turn), _)) = self.filed.range((start, Bound::Unbounded)).next()
            && found == hash
        {
            self.heads.push(Reverse((turn, hash)));
        }
    }

    /// The best load that may match, of those that this search has not passed over.
    pub fn proposal(&self) -> Option<LoadId> {
        match (self.unfiled.first(), self.heads.peek()) {
            (Some((_, load)), _) if self.proposes_unfiled() => Some(load),
            (_, head) => {
                let &Reverse((turn, hash)) = head?;
                self.filed.get(&(hash, turn)).copied()
            }
        }
    }

    fn proposes_unfiled(&self) -> bool {
        self.unfiled.first().is_some_and(|(turn, _)| {
            let is_later = |Reverse((head, _)): &Reverse<(Key, KeyHash)>| *head > turn;
            self.heads.peek().is_none_or(is_later)
        })
    }

    /// Passes over the proposal, which cannot leave now.
    pub fn pass_over(&mut self, load: LoadId, kernel: &Kernel) {
        if self.proposes_unfiled() {
            self.file(load, kernel);
        } else if let Some(Reverse((turn, hash))) = self.heads.pop() {
            self.push_head(hash, Some(turn));
        }
    }

    fn file(&mut self, load: LoadId, kernel: &Kernel) {
        let turn = kernel.loads.details(load).turn;
        self.unfiled.remove(turn);
        for (place, (formula, code)) in self.formulas.iter().enumerate() {
            let word = kernel.run_pure(code, load);
            let key = if word.is_scalar() {
                Ok(kernel.symbols.value(word).into_owned())
            } else {
                kernel.interpret(formula, load.into(), &mut Stream::unused())
            };
            let hash = key.map_or(FAULTY, |key| hash_of(place, &key.as_key()));
            self.filed.insert((hash, turn), load);
            self.hashes.insert((load, place), hash);
        }
    }
}
