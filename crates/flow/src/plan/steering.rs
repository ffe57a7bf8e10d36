//! The senders whose loads need no search for a route, since the load itself and the room in the
//! targets decide.

use diorama_formula::code::{Code, Compiler, KeyMap};
use diorama_ir::{Dispatch, ElementId, Kind};

use super::exits::Exits;
use super::switch::Arm;
use super::{Leg, Plan};
use crate::kernel::link::Way;

/// The most targets that are looked at one by one, where no condition narrows them down.
const MAX_SCANNED: usize = 16;

/// How a sender finds a load's route. Each of its routes leads straight into its target.
pub enum Steering {
    /// It tries the branches of the load's case in its switch. With no switch there is one case.
    Branches {
        cases: Vec<Vec<Branch>>,
        is_shortest: bool,
    },
    /// Each case of its switch has at most one route, which needs no test.
    Switched(KeyMap<1, Way>),
    /// It has many routes and no conditions, and asks the target tree of this number.
    Tree(u32),
    /// It has no conditions, and takes its routes in turn.
    RoundRobin,
}

/// A route that may be open. Those with `otherwise` come last.
pub struct Branch {
    pub way: Way,
    /// Its `when`, unless that is sure to hold.
    pub test: Option<Code>,
    pub is_otherwise: bool,
}

/// The targets of the senders that share a tree, and whether those want the shortest.
pub type TreeTargets = (Vec<ElementId>, bool);

impl<'a> Plan<'a> {
    /// The steering of a sender that has no shortcuts. `tree_for` numbers the trees.
    pub(super) fn steering(
        &self,
        sender: ElementId,
        exits: &Exits,
        compiler: &mut Compiler<'a>,
        tree_for: impl FnOnce(TreeTargets) -> u32,
    ) -> Option<Steering> {
        let element = self.element(sender);
        let links = || exits.all.iter().map(|link| self.link(*link));
        // The router notes the loads that a ranked buffer turns away, and such a buffer may draw
        // each time that it is woken.
        let is_direct = links().all(|link| {
            link.leg == Leg::Direct && !self.is_gate(link.to) && !self.is_ranked_buffer(link.to)
        });
        let is_plain_sender = match &element.kind {
            Kind::Source(_) | Kind::Station(_) => true,
            Kind::Buffer(_) => !self.is_ranked_buffer(sender),
            Kind::Belt(belt) => !belt.closed && exits.diverts.is_empty(),
            _ => false,
        };
        if !is_direct || !is_plain_sender || exits.is_weighted || exits.all.is_empty() {
            return None;
        }
        let is_unconditional =
            links().all(|link| link.route.when.is_none() && !link.route.otherwise);
        if element.dispatch == Dispatch::RoundRobin {
            return is_unconditional.then_some(Steering::RoundRobin);
        }
        let is_shortest = element.dispatch == Dispatch::Shortest;
        if is_unconditional
            && exits.all.len() > MAX_SCANNED
            && links().all(|link| link.to != sender)
        {
            let targets = links().map(|link| link.to).collect();
            return Some(Steering::Tree(tree_for((targets, is_shortest))));
        }
        let cases: Vec<_> = match &exits.switch {
            Some(switch) => {
                let cases = switch.cases.iter();
                let cases = cases.map(|arms| self.branches(arms.iter().copied(), compiler));
                cases.collect::<Option<_>>()?
            }
            None => {
                let arms = exits.all.iter().map(|&link| Arm {
                    link,
                    is_decided: self.link(link).route.when.is_none(),
                });
                vec![self.branches(arms, compiler)?]
            }
        };
        let is_decided = |case: &Vec<Branch>| matches!(case[..], [] | [Branch { test: None, .. }]);
        if let Some(switch) = &exits.switch
            && cases.iter().all(is_decided)
        {
            let ways = switch.map(|case| cases[case].first().map_or(Way::NONE, |only| only.way));
            return Some(Steering::Switched(ways));
        }
        Some(Steering::Branches { cases, is_shortest })
    }

    /// The branches of one case, if their conditions depend on the load alone.
    fn branches(
        &self,
        arms: impl Iterator<Item = Arm>,
        compiler: &mut Compiler<'a>,
    ) -> Option<Vec<Branch>> {
        let mut branches = Vec::new();
        for Arm { link, is_decided } in arms {
            let route = self.link(link).route;
            let test = match route.when.as_ref().filter(|_| !is_decided) {
                Some(when) if when.node.depends_on_load_alone() => Some(compiler.add(&when.node)?),
                Some(_) => return None,
                None => None,
            };
            branches.push(Branch {
                way: Way { link, to: route.to },
                test,
                is_otherwise: route.otherwise,
            });
        }
        branches.sort_by_key(|branch| branch.is_otherwise);
        let is_sure = |branch: &Branch| branch.test.is_none() && !branch.is_otherwise;
        if branches.iter().any(is_sure) {
            branches.retain(|branch| !branch.is_otherwise || branch.test.is_some());
        }
        Some(branches)
    }
}
