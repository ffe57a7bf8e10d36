//! What a crowd gives as a whole. Each is worked out when it is first asked for, and kept for the frame.

use std::sync::OnceLock;

use diorama_geometry::Bounds;
use diorama_ir::{Reading, Value};
use glam::DVec3;

use super::flock::mean;
use super::grid::least_distance;
use super::member::Member;

#[derive(Default)]
pub struct Measures {
    center: OnceLock<DVec3>,
    velocity: OnceLock<DVec3>,
    spread: OnceLock<f64>,
    order: OnceLock<f64>,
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
        Some(match reading {
            Reading::Velocity => (*self
                .velocity
                .get_or_init(|| mean(members, |member| member.velocity)))
            .into(),
            Reading::QuantileSketch => Value::Number(*self.spread.get_or_init(|| {
                let center = self.center(members);
                mean(members, |member| {
                    (member.position - center) * (member.position - center)
                })
                .element_sum()
                .sqrt()
            })),
            Reading::Order => Value::Number(*self.order.get_or_init(|| {
                mean(members, |member| member.velocity.normalize_or_zero())
                    .length()
                    .min(1.0)
            })),
            Reading::Nearest => Value::Number(
                (*self
                    .nearest
                    .get_or_init(|| least_distance(&positions().collect::<Vec<_>>())))?,
            ),
            Reading::Least => bounds().min.into(),
            Reading::Most => bounds().max.into(),
            _ => return None,
        })
    }
}
