//! Blends a member's desires by their weights, and advances it by a step within its limits.

use std::sync::Arc;

use glam::DVec3;

use super::collider::{Collider, MemberSphere, ground_under};
use super::desire::{Desire, DesireMemory, Perception};
use super::member::{Member, Traits};

/// The desires of one member in one step, as they are added up.
pub struct Steering<'s> {
    perception: Perception<'s>,
    memories: &'s mut [DesireMemory],
    /// The sum of weight × desired velocity.
    wanted: DVec3,
    /// The sum of the weights.
    weights: f64,
    /// What each `avoid` keeps clear of, with its weight.
    obstacles: Vec<(f64, Arc<[Collider]>)>,
}

/// Why a member has nowhere to start.
#[derive(Clone, Copy, Debug)]
pub enum StartError {
    OffGround,
    Enclosed,
}

impl<'s> Steering<'s> {
    pub fn new(perception: Perception<'s>, memories: &'s mut [DesireMemory]) -> Steering<'s> {
        Steering {
            perception,
            memories,
            wanted: DVec3::ZERO,
            weights: 0.0,
            obstacles: Vec::new(),
        }
    }

    pub fn member(&self) -> &'s Member {
        self.perception.member
    }

    /// Adds a desire. `slot` is the index of its memory. An obstacle is solid whatever its weight.
    #[inline]
    pub fn add(&mut self, weight: f64, desire: &Desire, slot: usize) {
        if let Desire::Avoid(colliders) = desire {
            self.obstacles.push((weight, colliders.clone()));
        } else if weight > 0.0 {
            let mut spare = DesireMemory::Blank;
            let memory = self.memories.get_mut(slot).unwrap_or(&mut spare);
            if let Some(wanted) = self.perception.wanted(desire, memory) {
                self.wanted += wanted * weight;
                self.weights += weight;
            }
        }
    }

    /// The acceleration toward the blend of the desired velocities.
    pub fn acceleration(&self) -> DVec3 {
        let Traits {
            response,
            acceleration,
            ..
        } = *self.perception.traits;
        let velocity = self.perception.velocity();
        let mut wanted = self.wanted;
        let mut weights = self.weights;
        for (weight, colliders) in self.obstacles.iter().filter(|(weight, _)| *weight > 0.0) {
            let intent = if self.weights > 0.0 {
                self.wanted / self.weights
            } else {
                velocity
            };
            if let Some((round, blocked)) = self.perception.detour(colliders, intent) {
                // It leans against the desires that lead into the obstacle, or they would hold the
                // member there.
                let against = (round - intent) * blocked * weight.min(self.weights);
                wanted = wanted + round * *weight + against;
                weights += weight;
            }
        }
        // However great the weights, one step does not take it past what it wants.
        let response = response.max(weights * self.perception.context.seconds);
        ((wanted - velocity * weights) * (1.0 / response)).clamp_length_max(acceleration)
    }

    /// The member at the end of the step.
    pub fn advance(&self, ground: Option<&[Collider]>) -> Member {
        let old = self.perception.member;
        let context = self.perception.context;
        let before = self.perception.velocity();
        let mut velocity = self.within_limits(before + self.acceleration() * context.seconds);
        let step = context.locomotion.free(old.along_ground(velocity)) * context.seconds;
        let mut new = Member {
            position: old.position + step,
            ..*old
        };
        if !self.obstacles.is_empty() {
            let near = self
                .sphere()
                .nearby(self.colliders(), old.position, step.length());
            (new.position, velocity) = self.sphere().slide(&near, old.position, step, velocity);
        }
        if let Some(ground) = ground {
            // At the rim of the ground it goes on along X or Y, if it can.
            let step = new.position - old.position;
            let parts = [DVec3::ONE, DVec3::X, DVec3::Y, DVec3::ZERO];
            let rise = step.length() + self.perception.traits.radius;
            let stand = |part: DVec3| {
                let standing = on_ground(old, old.position + step * part, rise, ground)?;
                Some((part, standing))
            };
            let (part, standing) = parts
                .into_iter()
                .find_map(stand)
                .unwrap_or((DVec3::ZERO, *old));
            new = standing;
            velocity *= part;
        }
        // An obstacle may have moved onto it.
        if !self.obstacles.is_empty() {
            new = self.moved_clear(new, ground).unwrap_or(new);
        }
        new.velocity = new.along_ground(velocity);
        new.update_facing(context.locomotion, velocity - before, context.seconds);
        new
    }

    /// The member as it starts: on the ground, outside all obstacles, and within its limits.
    pub fn settle(&self, ground: Option<&[Collider]>) -> Result<Member, StartError> {
        let mut member = *self.perception.member;
        let locomotion = self.perception.context.locomotion;
        if let Some(ground) = ground {
            member =
                on_ground(&member, member.position, 0.0, ground).ok_or(StartError::OffGround)?;
        }
        member = self
            .moved_clear(member, ground)
            .ok_or(StartError::Enclosed)?;
        let velocity = self.within_limits(locomotion.free(member.velocity));
        let heading = velocity.normalize_or(DVec3::X);
        let lean = member.ground_normal();
        Ok(Member {
            velocity: member.along_ground(velocity),
            heading,
            lean,
            ..member
        })
    }

    /// Clamps a velocity to between `min_speed` and `speed`.
    fn within_limits(&self, velocity: DVec3) -> DVec3 {
        let Traits {
            speed, min_speed, ..
        } = *self.perception.traits;
        let squared = velocity.length_squared();
        if squared > speed * speed {
            velocity * (speed / squared.sqrt())
        } else if squared < min_speed * min_speed {
            let locomotion = self.perception.context.locomotion;
            let heading = locomotion
                .free(self.perception.member.heading)
                .normalize_or(DVec3::X);
            velocity.normalize_or(heading) * min_speed.min(speed)
        } else {
            velocity
        }
    }

    fn sphere(&self) -> MemberSphere {
        MemberSphere::new(
            self.perception.traits.radius,
            self.perception.context.locomotion.is_flying,
        )
    }

    fn colliders(&self) -> impl Iterator<Item = &Collider> + Clone {
        self.obstacles
            .iter()
            .flat_map(|(_, colliders)| colliders.iter())
    }

    /// Moves a member out of all obstacles, if it can.
    fn moved_clear(&self, member: Member, ground: Option<&[Collider]>) -> Option<Member> {
        let put = |position: DVec3| match ground {
            Some(ground) if position != member.position => {
                on_ground(&member, position, self.perception.traits.radius, ground)
            }
            _ => Some(Member { position, ..member }),
        };
        let settle = |position| Some(put(position)?.position);
        let free = self
            .sphere()
            .escape(self.colliders(), member.position, settle)?;
        put(free)
    }
}

/// Puts a member on the ground at a position. It looks down from `rise` higher up, so it climbs a
/// kerb, but not onto a bridge.
fn on_ground(member: &Member, position: DVec3, rise: f64, ground: &[Collider]) -> Option<Member> {
    let (height, slope) = ground_under(ground, position + DVec3::Z * rise)?;
    Some(Member {
        position: position.with_z(height),
        slope,
        ..*member
    })
}
