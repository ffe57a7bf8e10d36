//! Vehicles that turn on the spot.

use diorama_ir::Segment;

use super::World;
use super::station::UnitId;

/// A direction on the floor, of any length.
pub type Direction = [f64; 2];

impl World<'_> {
    /// That of a segment, from this one of its nodes.
    pub(super) fn direction(&self, node: u32, segment: &Segment) -> Direction {
        let [from, to] =
            [node, segment.beyond(node)].map(|end| self.network.nodes[end as usize].at);
        [to[0] - from[0], to[1] - from[1]]
    }

    /// The seconds that a vehicle takes to turn from one direction to another, if it has to.
    pub(super) fn turning_time(
        &self,
        unit: UnitId,
        from: Option<Direction>,
        to: Direction,
    ) -> Option<f64> {
        let rate = self.fleet(unit.0).pace(false)?.turn_rate?;
        let from = from?;
        let along = from[0] * to[0] + from[1] * to[1];
        let across = from[0] * to[1] - from[1] * to[0];
        assert!(along == 0.0 || across == 0.0, "a bend is not square");
        let degrees: f64 = match along {
            _ if along > 0.0 => return None,
            _ if along < 0.0 => 180.0,
            _ => 90.0,
        };
        Some(degrees.to_radians() / rate)
    }
}
