//! Pick tours: the nodes that a vehicle visits between loading and unloading.

use diorama_geometry::Placement;
use serde::Serialize;

use crate::{ElementId, Fault, Formula, LocalId, Network, Value, type_mismatch};

/// What a route says of the way on which its loads are carried.
#[derive(Clone, Debug, Serialize)]
pub struct Via {
    /// It gives a list of nodes, or of records with `at`.
    pub list: Formula,
    pub tour: TourRule,
    /// The coordinates in which the points of the list are given.
    pub base: Placement,
    /// The name under which all formulas of the model read `stop`.
    pub stop: LocalId,
}

/// The order in which the members of a [`Via`] are visited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum TourRule {
    Listed,
    Nearest,
    Shortest,
}

/// One member of the list of a [`Via`].
#[derive(Clone, Debug)]
pub struct Waypoint {
    /// Its number in the network.
    pub node: u32,
    /// The point of the world that the node stands for, unless it is named.
    pub point: Option<[f64; 3]>,
    /// The record of the stop. With none, the node is only passed.
    pub stop: Option<Value>,
}

impl Via {
    /// The members of a list that it has given. `nearest` finds the node for a point of the world.
    pub fn waypoints(
        &self,
        list: &Value,
        network: &Network,
        mut nearest: impl FnMut([f64; 3]) -> Option<ElementId>,
    ) -> Result<Vec<Waypoint>, Fault> {
        let members = match list {
            Value::List(members) => members,
            Value::Blank(blank) => return Err(blank.complaint("`via`")),
            _ => return Err("this gives no list".into()),
        };
        let mut waypoints = Vec::with_capacity(members.len());
        for member in members.iter() {
            let at = member.field("at");
            let (node, point) = match at.unwrap_or(member) {
                Value::Element(node) => (*node, None),
                Value::Vector(point) if at.is_some() => {
                    let point = self.base.point((**point).into()).to_array();
                    (nearest(point).ok_or_else(type_mismatch)?, Some(point))
                }
                Value::Blank(blank) => return Err(blank.complaint("the place of a stop")),
                _ => return Err("this gives neither nodes nor records with `at`".into()),
            };
            let number = network.number(node);
            let found = network.nodes.get(number as usize);
            if found.is_none_or(|found| found.element != node) {
                return Err("this gives an element that is no node".into());
            }
            let is_stop = at.is_some() && !member.field("pass").is_some_and(Value::is_true);
            waypoints.push(Waypoint {
                node: number,
                point,
                stop: is_stop.then(|| member.clone()),
            });
        }
        Ok(waypoints)
    }
}
