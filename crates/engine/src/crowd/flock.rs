//! All members of a crowd, stepped on all cores. It knows no formulas: the caller gives each member its desires.
//!
//! Members are kept in the grid's order, so neighbours are near in memory too. Each depends on the old state alone,
//! and sums are taken over fixed chunks, so the threads change no bit.

use std::sync::OnceLock;

use glam::DVec3;
use rayon::prelude::*;

use super::desire::{Memory, Moment, Senses};
use super::grid::{CHUNK, Grid, Sweep};
use super::member::{Member, Traits};
use super::steering::Steering;

pub struct Flock {
    /// At the start and at the end of the last step, in the same order.
    pub before: Vec<Member>,
    pub after: Vec<Member>,
    /// So many for each member, in that order too.
    slots: usize,
    memories: Vec<Memory>,
    pub grid: Grid,
    origin: DVec3,
    /// How far members look for each other in this step.
    reach: Option<f64>,
    /// The place of each member, by its index.
    places: OnceLock<Vec<u32>>,
}

impl Flock {
    pub fn new(members: Vec<Member>, slots: usize) -> Flock {
        Flock {
            origin: members.first().map_or(DVec3::ZERO, |first| first.position),
            memories: vec![Memory::Blank; members.len() * slots],
            before: members.clone(),
            after: members,
            slots,
            grid: Grid::default(),
            reach: None,
            places: OnceLock::new(),
        }
    }

    pub fn places(&self) -> &[u32] {
        self.places.get_or_init(|| {
            let mut places = vec![0; self.after.len()];
            for (member, place) in self.after.iter().zip(0..) {
                places[member.index as usize] = place;
            }
            places
        })
    }

    /// Starts a step from the end of the last one. With no `reach`, nobody will ask for neighbours.
    pub fn turn_over(&mut self, reach: Option<f64>) {
        self.reach = reach;
        let Some(reach) = reach else {
            return std::mem::swap(&mut self.before, &mut self.after);
        };
        self.grid
            .arrange(&self.after, |member| member.position, self.origin, reach);
        self.grid
            .sources()
            .map(|source| self.after[source])
            .collect_into_vec(&mut self.before);
        if self.slots > 0 {
            let of_member = |source: usize| {
                self.memories[source * self.slots..][..self.slots]
                    .iter()
                    .copied()
            };
            self.memories = self.grid.sources().flat_map_iter(of_member).collect();
        }
        self.places.take();
    }

    /// Ends the step. `traits` are by index, or one for all. A mind adds a member's desires, and gives what becomes of it.
    pub fn steer<E: Send, Mind: FnMut(&mut Steering) -> Result<Member, E>>(
        &mut self,
        moment: &Moment,
        traits: &[Traits],
        new_mind: impl Fn() -> Mind + Sync,
    ) -> Result<(), E> {
        let members = &self.before[..];
        let slots = self.slots;
        let mut memories = self.memories.chunks_mut((CHUNK * slots).max(1));
        let chunks = self
            .after
            .chunks_mut(CHUNK)
            .map(|chunk| (chunk, memories.next().unwrap_or_default()));
        let chunks = chunks
            .collect::<Vec<_>>()
            .into_par_iter()
            .with_max_len(1)
            .enumerate();
        let outcomes = chunks.map(|(number, (chunk, memories))| {
            let mut mind = new_mind();
            let mut sweep = self.grid.sweep();
            for (offset, next) in chunk.iter_mut().enumerate() {
                let place = number * CHUNK + offset;
                let member = &members[place];
                let traits = traits.get(member.index as usize).unwrap_or(&traits[0]);
                let neighbours = match self.reach {
                    Some(reach) => in_sight(
                        &mut sweep,
                        members,
                        place,
                        reach.min(traits.sight),
                        traits.view,
                    ),
                    None => &[],
                };
                let senses = Senses {
                    member,
                    traits,
                    moment,
                    members,
                    neighbours,
                };
                *next = mind(&mut Steering::new(
                    senses,
                    &mut memories[offset * slots..][..slots],
                ))?;
            }
            Ok(())
        });
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }
}

pub fn in_sight<'s>(
    sweep: &'s mut Sweep,
    members: &[Member],
    place: usize,
    reach: f64,
    view: f64,
) -> &'s [u32] {
    let near = sweep.near(members, |member| member.position, place, reach);
    if view <= -1.0 {
        return near;
    }
    let Member {
        position, heading, ..
    } = members[place];
    let mut count = 0;
    for each in 0..near.len() {
        let offset = members[near[each] as usize].position - position;
        near[count] = near[each];
        count += usize::from(offset.dot(heading) >= view * offset.length());
    }
    &near[..count]
}

/// The mean of something over members, of which there is at least one.
pub fn mean(members: &[Member], of: impl Fn(&Member) -> DVec3 + Sync) -> DVec3 {
    let sums: Vec<DVec3> = members
        .par_chunks(8 * CHUNK)
        .map(|chunk| chunk.iter().map(&of).sum())
        .collect();
    sums.into_iter().sum::<DVec3>() / members.len() as f64
}
