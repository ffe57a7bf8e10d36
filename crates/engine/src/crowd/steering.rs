//! Sums a member's desires, and takes it a step on within its limits.

use std::sync::Arc;

use glam::DVec3;

use super::desire::{Desire, Memory, Senses};
use super::member::{Member, Traits};
use super::solid::{Ball, Solid, footing};

pub struct Steering<'s> {
    senses: Senses<'s>,
    memories: &'s mut [Memory],
    /// The sum of weight × wanted velocity, and that of the weights.
    wanted: DVec3,
    weights: f64,
    obstacles: Vec<(f64, Arc<[Solid]>)>,
}

/// Why a member has no place to start.
#[derive(Clone, Copy, Debug)]
pub enum Stranded {
    OffGround,
    Enclosed,
}

impl<'s> Steering<'s> {
    pub fn new(senses: Senses<'s>, memories: &'s mut [Memory]) -> Steering<'s> {
        Steering {
            senses,
            memories,
            wanted: DVec3::ZERO,
            weights: 0.0,
            obstacles: Vec::new(),
        }
    }

    pub fn member(&self) -> &'s Member {
        self.senses.member
    }

    /// `slot` is the place of the desire's memory. An obstacle is solid whatever its weight.
    #[inline]
    pub fn add(&mut self, weight: f64, desire: &Desire, slot: usize) {
        if let Desire::Avoid(solids) = desire {
            self.obstacles.push((weight, solids.clone()));
        } else if weight > 0.0 {
            let mut spare = Memory::Blank;
            if let Some(wanted) = self
                .senses
                .wanted(desire, self.memories.get_mut(slot).unwrap_or(&mut spare))
            {
                self.wanted += wanted * weight;
                self.weights += weight;
            }
        }
    }

    pub fn acceleration(&self) -> DVec3 {
        let Traits {
            response,
            acceleration,
            ..
        } = *self.senses.traits;
        let velocity = self.senses.velocity();
        let mut wanted = self.wanted;
        let mut weights = self.weights;
        for (weight, solids) in self.obstacles.iter().filter(|(weight, _)| *weight > 0.0) {
            let intent = if self.weights > 0.0 {
                self.wanted / self.weights
            } else {
                velocity
            };
            if let Some((round, blocked)) = self.senses.way_round(solids, intent) {
                // It leans against the desires that lead into the obstacle, or they would hold the member there.
                let against = (round - intent) * blocked * weight.min(self.weights);
                wanted = wanted + round * *weight + against;
                weights += weight;
            }
        }
        // However great the weights, one step does not take it past what it wants.
        let response = response.max(weights * self.senses.moment.seconds);
        ((wanted - velocity * weights) * (1.0 / response)).clamp_length_max(acceleration)
    }

    /// The member at the end of the step.
    pub fn advance(&self, ground: Option<&[Solid]>) -> Member {
        let old = self.senses.member;
        let moment = self.senses.moment;
        let before = self.senses.velocity();
        let mut velocity = self.within_limits(before + self.acceleration() * moment.seconds);
        let step = moment.gait.free(old.along_ground(velocity)) * moment.seconds;
        let mut new = Member {
            position: old.position + step,
            ..*old
        };
        if !self.obstacles.is_empty() {
            let near = self
                .ball()
                .nearby(self.solids(), old.position, step.length());
            (new.position, velocity) = self.ball().slide(&near, old.position, step, velocity);
        }
        if let Some(ground) = ground {
            // At the rim of the ground it goes on along X or Y, if it can.
            let step = new.position - old.position;
            let parts = [DVec3::ONE, DVec3::X, DVec3::Y, DVec3::ZERO];
            let rise = step.length() + self.senses.traits.radius;
            let stand = |part: DVec3| {
                Some((
                    part,
                    on_ground(old, old.position + step * part, rise, ground)?,
                ))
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
            new = self.freed(new, ground).unwrap_or(new);
        }
        new.velocity = new.along_ground(velocity);
        new.face_on(moment.gait, velocity - before, moment.seconds);
        new
    }

    /// The member as it starts: on the ground, outside all obstacles, and within its limits.
    pub fn settle(&self, ground: Option<&[Solid]>) -> Result<Member, Stranded> {
        let mut member = *self.senses.member;
        let gait = self.senses.moment.gait;
        if let Some(ground) = ground {
            member = on_ground(&member, member.position, 0.0, ground).ok_or(Stranded::OffGround)?;
        }
        member = self.freed(member, ground).ok_or(Stranded::Enclosed)?;
        let velocity = self.within_limits(gait.free(member.velocity));
        let heading = velocity.normalize_or(DVec3::X);
        let lean = member.ground_normal();
        Ok(Member {
            velocity: member.along_ground(velocity),
            heading,
            lean,
            ..member
        })
    }

    fn within_limits(&self, velocity: DVec3) -> DVec3 {
        let Traits {
            speed, min_speed, ..
        } = *self.senses.traits;
        let squared = velocity.length_squared();
        if squared > speed * speed {
            velocity * (speed / squared.sqrt())
        } else if squared < min_speed * min_speed {
            let heading = self
                .senses
                .moment
                .gait
                .free(self.senses.member.heading)
                .normalize_or(DVec3::X);
            velocity.normalize_or(heading) * min_speed.min(speed)
        } else {
            velocity
        }
    }

    fn ball(&self) -> Ball {
        Ball::new(self.senses.traits.radius, self.senses.moment.gait.is_flying)
    }

    fn solids(&self) -> impl Iterator<Item = &Solid> + Clone {
        self.obstacles.iter().flat_map(|(_, solids)| solids.iter())
    }

    fn freed(&self, member: Member, ground: Option<&[Solid]>) -> Option<Member> {
        let put = |position: DVec3| match ground {
            Some(ground) if position != member.position => {
                on_ground(&member, position, self.senses.traits.radius, ground)
            }
            _ => Some(Member { position, ..member }),
        };
        put(self
            .ball()
            .escape(self.solids(), member.position, |position| {
                Some(put(position)?.position)
            })?)
    }
}

/// It takes the ground that is under it from `rise` higher up, and so climbs a kerb, but not onto a bridge.
fn on_ground(member: &Member, position: DVec3, rise: f64, ground: &[Solid]) -> Option<Member> {
    let (height, slope) = footing(ground, position + DVec3::Z * rise)?;
    Some(Member {
        position: position.with_z(height),
        slope,
        ..*member
    })
}
