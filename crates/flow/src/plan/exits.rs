//! The ways out of each element, and the shortcuts that spare most loads a search for a route.

use diorama_formula::code::Compiler;
use diorama_formula::random::Sampler;
use diorama_formula::sampler;
use diorama_ir::{self as ir, Dispatch, ElementId, Kind, Length, Role};
use indexmap::IndexSet;

use super::roulette::Roulette;
use super::steering::{Steering, TreeTargets};
use super::switch::Switch;
use super::{Leg, Link, Plan};
use crate::elements::protocol::Selectivity;
use crate::kernel::link::{LinkId, Way};

/// The ways out of an element.
#[derive(Default)]
pub struct Exits {
    /// The routes that are not `dropped`, and do not leave part of the way along a belt.
    pub ordinary: Vec<LinkId>,
    pub dropped: Vec<LinkId>,
    /// The routes off a sorter, by their distance along it.
    pub diverts: Vec<(Length, Vec<LinkId>)>,
    /// The ordinary ones and the diverts, as written.
    pub all: Vec<LinkId>,
    pub is_weighted: bool,
    /// Whether one of them has `take`.
    pub takes: bool,
    /// Whether a combiner looks through the element's loads for a match.
    pub is_searched: bool,
    /// Whether it is a rack that has to try each of its loads in turn.
    pub tries_every_load: bool,
    /// Whether, if one load cannot leave, no other can.
    pub treats_all_alike: bool,
    /// The routes, if neither conditions, gates nor vehicles have a say in them.
    pub shortcuts: Vec<Shortcut>,
    /// What narrows `all` down to the routes that may be open to a load.
    pub switch: Option<Switch>,
    /// The draw among `all`, if it is a sorter whose weights alone decide.
    pub roulette: Option<Roulette>,
    /// How its loads find their routes, if it has no shortcuts and yet seldom needs a search.
    pub steering: Option<Steering>,
    /// Whether its moves pass no gate, call no vehicle, uncover no eye of another belt and leave
    /// the router nothing to note.
    pub moves_plainly: bool,
}

/// A route that is taken by a load whose draw is below `below`, and not below that of an earlier
/// one.
#[derive(Clone, Copy)]
pub struct Shortcut {
    pub below: f64,
    pub way: Way,
}

impl Exits {
    /// How many of the element's offers are worth trying.
    pub fn tries(&self) -> usize {
        if self.treats_all_alike { 1 } else { usize::MAX }
    }

    /// The shortcut for a draw, if there are any.
    #[inline(always)]
    pub fn way_for(&self, route_draw: f64) -> Option<Way> {
        let (_, earlier) = self.shortcuts.split_last()?;
        let is_passed = |shortcut: &Shortcut| shortcut.below <= route_draw;
        let passed = match earlier {
            [only] => usize::from(is_passed(only)),
            _ => earlier.partition_point(is_passed),
        };
        Some(self.shortcuts[passed].way)
    }
}

impl<'a> Plan<'a> {
    /// Whether it is a combiner that takes only loads that match.
    fn takes_only_matches(&self, id: ElementId) -> bool {
        let Kind::Station(station) = &self.element(id).kind else {
            return false;
        };
        matches!(station.role, Role::Combiner { matching: Some(_) })
    }

    fn tells_loads_apart(&self, target: ElementId, lengths_differ: bool) -> bool {
        match self.profile(target).selectivity {
            Selectivity::None => false,
            Selectivity::ByLength => lengths_differ,
            Selectivity::ByAnything => true,
        }
    }

    pub(super) fn find_exits(
        &self,
        compiler: &mut Compiler<'a>,
    ) -> (Vec<Exits>, IndexSet<TreeTargets>) {
        let lengths_differ = self
            .model
            .load_types
            .windows(2)
            .any(|pair| pair[0].length != pair[1].length);
        let mut all: Vec<Exits> = self.elements().map(|_| Exits::default()).collect();
        for (number, route) in self.model.routes.iter().enumerate() {
            let exits = &mut all[route.from.index()];
            let link = LinkId(number as u32);
            if route.dropped {
                exits.dropped.push(link);
                continue;
            }
            exits.all.push(link);
            exits.is_weighted |= route.weight.is_some();
            exits.takes |= route.take.is_some();
            match (route.leaves_at, &self.element(route.from).kind) {
                (Some(distance), Kind::Belt(belt)) if distance < belt.length => {
                    exits.diverts.push((distance, vec![link]))
                }
                _ => exits.ordinary.push(link),
            }
        }
        let mut trees = IndexSet::new();
        let has_sensors = self
            .elements()
            .any(|(_, element)| matches!(element.kind, Kind::Sensor(_)));
        for (id, element) in self.elements() {
            let exits = &mut all[id.index()];
            exits.diverts.sort_by_key(|(distance, _)| *distance);
            exits.diverts.dedup_by(|next, kept| {
                let is_same_distance = next.0 == kept.0;
                if is_same_distance {
                    kept.1.append(&mut next.1);
                }
                is_same_distance
            });
            let routes = || exits.all.iter().map(|link| self.link(*link).route);
            let are_plain = routes().all(|route| {
                route.when.is_none() && !self.tells_loads_apart(route.to, lengths_differ)
            });
            exits.treats_all_alike = are_plain
                && !exits.all.is_empty()
                && !exits.is_weighted
                && exits.diverts.is_empty();
            // A combiner that looks for a match finds it without that.
            let is_sought = |link: &LinkId| {
                let link = self.link(*link);
                link.inlet > 0 && self.takes_only_matches(link.to)
            };
            exits.tries_every_load = element.rack().is_some()
                && !exits.treats_all_alike
                && !exits.all.iter().all(is_sought);
            // Only the search knows of the resources that loads hold.
            let needs_search =
                exits.takes || self.has_takes && routes().any(|route| route.give.is_some());
            if !needs_search {
                exits.shortcuts = self.shortcuts(element, exits).unwrap_or_default();
            }
            if !exits.diverts.is_empty() {
                exits.roulette = Roulette::new(&exits.all, &self.links);
            }
            if exits.shortcuts.is_empty() && !exits.is_weighted {
                exits.switch = Switch::new(&exits.all, &self.links, compiler);
                let tree_for = |targets| trees.insert_full(targets).0 as u32;
                if !needs_search {
                    exits.steering = self.steering(id, exits, compiler, tree_for);
                }
            }
            exits.moves_plainly = !exits.shortcuts.is_empty()
                || matches!(
                    exits.steering,
                    Some(Steering::Branches { .. } | Steering::Switched(_) | Steering::Tree(_))
                );
            let is_inline = matches!(&element.kind, Kind::Belt(belt) if belt.inline);
            exits.moves_plainly &= !(is_inline && has_sensors);
        }
        let mut searched: Vec<_> = self
            .elements()
            .map(|(id, _)| id)
            .filter(|id| self.takes_only_matches(*id))
            .collect();
        while let Some(target) = searched.pop() {
            for sender in self.inlets[target.index()]
                .iter()
                .map(|link| self.link(*link).from)
            {
                if !std::mem::replace(&mut all[sender.index()].is_searched, true)
                    && self.is_gate(sender)
                {
                    searched.push(sender);
                }
            }
        }
        (all, trees)
    }

    fn shortcuts(&self, sender: &ir::Element, exits: &Exits) -> Option<Vec<Shortcut>> {
        let is_one_way =
            exits.all.len() == 1 && !exits.is_weighted && sender.dispatch != Dispatch::RoundRobin;
        let is_closed = matches!(&sender.kind, Kind::Belt(belt) if belt.closed);
        if !(is_one_way || exits.is_weighted)
            || !exits.diverts.is_empty()
            || is_closed
            || matches!(sender.kind, Kind::Gate(_))
        {
            return None;
        }
        let mut shortcuts = Vec::new();
        let mut sum = 0.0;
        for &link in &exits.all {
            let Link {
                route,
                from,
                to,
                leg,
                ..
            } = *self.link(link);
            let weight = route
                .weight
                .as_ref()
                .map_or(Some(Sampler::Constant(1.0)), sampler);
            let Some(Sampler::Constant(weight @ 0.0..=f64::MAX)) = weight else {
                return None;
            };
            if route.when.is_some()
                || route.otherwise
                || leg != Leg::Direct
                || from == to
                || self.is_gate(to)
            {
                return None;
            }
            // The router notes the loads that such a buffer turns away.
            if self.is_ranked_buffer(to) {
                return None;
            }
            sum += weight;
            if weight > 0.0 {
                shortcuts.push(Shortcut {
                    below: sum,
                    way: Way { link, to },
                });
            }
        }
        for shortcut in shortcuts.iter_mut() {
            shortcut.below /= sum;
        }
        sum.is_finite().then_some(shortcuts)
    }
}
