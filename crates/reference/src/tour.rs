//! Pick tours: the order of the nodes of `via`, and what a vehicle does at a stop.

use diorama_ir::{EventKind, LoadId, LocalId, Time, TourRule, Value};

use super::World;
use super::station::UnitId;
use super::usage::Usage;
use super::vehicle::{Purpose, Task};

/// A member of a `via` that a vehicle has yet to get past.
#[derive(Clone)]
pub struct Visit {
    node: u32,
    load: LoadId,
    /// The name of `stop` and its value, unless the node is only passed.
    stop: Option<(LocalId, Value)>,
}

/// Every order of some nodes. Those that keep to the list for longest come first.
fn all_orders(nodes: &[u32]) -> Vec<Vec<u32>> {
    if nodes.is_empty() {
        return vec![Vec::new()];
    }
    let mut orders = Vec::new();
    for &first in nodes {
        let others: Vec<_> = nodes.iter().copied().filter(|it| *it != first).collect();
        for rest in all_orders(&others) {
            orders.push([&[first], &rest[..]].concat());
        }
    }
    orders
}

impl World<'_> {
    /// Works out the tour of a vehicle that has loaded.
    pub(super) fn plan_tour(&mut self, unit: UnitId) {
        let mut visits = Vec::new();
        let mut first = None;
        for call in self.calls.iter().filter(|call| call.by == Some(unit)) {
            let Some(via) = &self.trip(call).1.via else {
                continue;
            };
            self.note_if(first.is_some(), Usage::LoadsShareTour);
            first.get_or_insert((via.tour, self.network.number(call.to.element)));
            let list = self.formula_of_route(call.route, &["via"], &via.list, call.load);
            let Value::List(members) = list else {
                panic!("no list")
            };
            for member in members.iter() {
                let node = match member.field("at").unwrap_or(member) {
                    Value::Vector(at) => {
                        let at = via.base.point((**at).into());
                        self.network.nearest(&at.to_array())
                    }
                    node => node.element(),
                };
                let is_stop = member.field("at").is_some()
                    && member.field("pass") != Some(&Value::Bool(true));
                visits.push(Visit {
                    node: self.network.number(node.unwrap()),
                    load: call.load,
                    stop: is_stop.then(|| (via.stop, member.clone())),
                });
            }
        }
        if let Some((rule, goal)) = first
            && rule != TourRule::Listed
        {
            let mut listed = Vec::new();
            for visit in &visits {
                if !listed.contains(&visit.node) {
                    listed.push(visit.node);
                }
            }
            let order = self.order_of_nodes(unit, rule, &listed, goal);
            self.note_if(order != listed, Usage::TourLeavesTheList);
            visits.sort_by_key(|visit| order.iter().position(|node| *node == visit.node));
        }
        self.vehicle_mut(unit).tour = visits;
    }

    fn order_of_nodes(&self, unit: UnitId, rule: TourRule, nodes: &[u32], goal: u32) -> Vec<u32> {
        let start = self.vehicle(unit).node;
        let length = |from, to| self.ways_to(to, unit.0, true).millimetres(from).unwrap();
        if rule == TourRule::Shortest {
            let total = |order: &Vec<u32>| {
                let tour = [&[start], &order[..], &[goal]].concat();
                let legs = tour.windows(2).map(|leg| length(leg[0], leg[1]));
                legs.sum::<u32>()
            };
            return all_orders(nodes).into_iter().min_by_key(total).unwrap();
        }
        let mut order = Vec::new();
        while order.len() < nodes.len() {
            let here = order.last().copied().unwrap_or(start);
            let left = nodes.iter().filter(|node| !order.contains(*node));
            order.push(*left.min_by_key(|node| length(here, **node)).unwrap());
        }
        order
    }

    /// The node of its tour that a vehicle heads for. What it only had to pass here is done.
    pub(super) fn next_on_tour(&mut self, unit: UnitId) -> Option<u32> {
        let here = self.vehicle(unit).node;
        while let Some(visit) = self.vehicle(unit).tour.first() {
            if visit.node != here || visit.stop.is_some() {
                return Some(visit.node);
            }
            self.note(Usage::TourPassesNode);
            self.vehicle_mut(unit).tour.remove(0);
        }
        None
    }

    pub(super) fn reach_stop(&mut self, unit: UnitId) {
        if self.may_begin_stop(unit) {
            self.begin_tour_stop(unit);
        } else {
            self.set_task(unit, Task::AwaitingStop, Time::ZERO);
        }
    }

    /// Gives `stop` its value, and says which load the vehicle's next stop is for.
    fn bind_stop(&self, unit: UnitId) -> LoadId {
        let visit = &self.vehicle(unit).tour[0];
        let (local, stop) = visit.stop.clone().unwrap();
        self.interpreter.borrow_mut().bind(local, stop);
        visit.load
    }

    fn may_begin_stop(&self, unit: UnitId) -> bool {
        let load = self.bind_stop(unit);
        let condition = self.fleet(unit.0).stop_when.as_ref();
        condition.is_none() || self.may_work(unit) && self.holds(condition, Some(load))
    }

    fn begin_tour_stop(&mut self, unit: UnitId) {
        let load = Some(self.bind_stop(unit));
        self.vehicle_mut(unit).tour.remove(0);
        self.emit(unit.0, EventKind::Stop, load);
        let time = match &self.fleet(unit.0).stop_time {
            Some(time) => self.time(unit.0, "stop_time", time, load),
            None => Time::ZERO,
        };
        self.set_task(unit, Task::Stopping, time);
    }

    pub(super) fn end_tour_stop(&mut self, unit: UnitId) {
        self.set_out(unit, Purpose::Carry, self.vehicle(unit).goal);
    }

    /// Of the vehicles that wait at a stop and may begin it, one does: by fleet, and then the one that has waited longest.
    pub(super) fn begin_awaited_stop(&mut self) -> bool {
        let mut waiting = self.all_vehicles();
        waiting.retain(|unit| self.vehicle(*unit).task == Task::AwaitingStop);
        waiting.sort_by_key(|unit| (unit.0, self.vehicle(*unit).ticket));
        let Some(unit) = waiting.into_iter().find(|unit| self.may_begin_stop(*unit)) else {
            return false;
        };
        self.note(Usage::StopWasAwaited);
        self.begin_tour_stop(unit);
        true
    }
}
