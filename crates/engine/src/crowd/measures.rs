//! The readings of a crowd as a whole.

use std::sync::OnceLock;

use diorama_geometry::Bounds;
use diorama_ir::{Reading, Value};
use glam::DVec3;

use super::flock::mean;
use super::grid::least_distance;
use super::member::Member;

/// A cache of a crowd's readings for one state of its members. Each is computed when it is first
/// read.
#[derive(Default)]
pub struct Measures {
    center: OnceLock<DVec3>,
    velocity: OnceLock<DVec3>,
    /// The root mean square distance from the centre.
    spread: OnceLock<f64>,
    /// The length of the mean direction of travel: 1 if all go the same way.
    order: OnceLock<f64>,
    /// The least distance between two members.
    nearest: OnceLock<Option<f64>>,
    bounds: OnceLock<Bounds>,
}

impl Measures {
    pub fn center(&self, members: &[Member]) -> DVec3 {
        *self
            .center
            .get_or_init(|| mean(members, |member| member.position))
    }

    pub fn read(&self, members: &[Member], reading: Reading) -> Option<Value> {
        let positions = || members.iter().map(|member| member.position);
        let bounds = || self.bounds.get_or_init(|| Bounds::of(positions()));
        let velocity = || mean(members, |member| member.velocity);
        let spread = || {
            let center = self.center(members);
            let variances = mean(members, |member| {
                (member.position - center) * (member.position - center)
            });
            variances.element_sum().sqrt()
        };
        let order = || {
            let direction = mean(members, |member| member.velocity.normalize_or_zero());
            direction.length().min(1.0)
        };
        let nearest = || least_distance(&positions().collect::<Vec<_>>());
        Some(match reading {
            Reading::Velocity => Value::from(*self.velocity.get_or_init(velocity)),
            Reading::Spread => Value::Number(*self.spread.get_or_init(spread)),
            Reading::Order => Value::Number(*self.order.get_or_init(order)),
            Reading::Nearest => Value::Number((*self.nearest.get_or_init(nearest))?),
            Reading::Least => bounds().min.into(),
            Reading::Most => bounds().max.into(),
            _ => return None,
        })
    }
}
