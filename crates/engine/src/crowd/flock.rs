//! All the members of a crowd, stepped in parallel. It knows no formulas: the caller gives each
//! member its desires.
//!
//! Members are kept in the grid's order, so neighbours are near in memory too. A member's *rank* is
//! its position in that order, and its *index* is its lasting number. Each member depends on the
//! old state alone, and sums are taken over fixed chunks, so threads change no bit.

use std::sync::OnceLock;

use glam::DVec3;
use rayon::prelude::*;

use super::desire::{DesireMemory, Perception, StepContext};
use super::grid::{CHUNK, Grid, NeighbourSweep};
use super::member::{Member, Traits};
use super::steering::Steering;

/// The double-buffered state of a crowd's members.
pub struct Flock {
    /// The members at the start of the last step, by rank.
    pub before: Vec<Member>,
    /// The members at the end of the last step, by rank.
    pub after: Vec<Member>,
    /// How many memories each member has.
    slots: usize,
    /// The memories of all members, by rank.
    memories: Vec<DesireMemory>,
    pub grid: Grid,
    /// The point from which the grid's cells are counted.
    origin: DVec3,
    /// How far members look for each other in this step.
    reach: Option<f64>,
    /// The rank of each member, by index. It is computed on demand.
    ranks: OnceLock<Vec<u32>>,
}

impl Flock {
    pub fn new(members: Vec<Member>, slots: usize) -> Flock {
        Flock {
            origin: members.first().map_or(DVec3::ZERO, |first| first.position),
            memories: vec![DesireMemory::Blank; members.len() * slots],
            before: members.clone(),
            after: members,
            slots,
            grid: Grid::default(),
            reach: None,
            ranks: OnceLock::new(),
        }
    }

    /// The rank of each member, by index.
    pub fn ranks(&self) -> &[u32] {
        self.ranks.get_or_init(|| {
            let mut ranks = vec![0; self.after.len()];
            for (member, rank) in self.after.iter().zip(0..) {
                ranks[member.index as usize] = rank;
            }
            ranks
        })
    }

    /// Starts a step from the end of the last one. With no `reach`, nobody will ask for neighbours.
    pub fn begin_step(&mut self, reach: Option<f64>) {
        self.reach = reach;
        let Some(reach) = reach else {
            std::mem::swap(&mut self.before, &mut self.after);
            return;
        };
        self.grid
            .sort_into_cells(&self.after, |member| member.position, self.origin, reach);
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
        self.ranks.take();
    }

    /// Finishes the step. `traits` are by index, or one for all. Each chunk of members gets its own
    /// function from `new_decider`, which adds a member's desires and returns its next state.
    pub fn steer<E: Send, Mind: FnMut(&mut Steering) -> Result<Member, E>>(
        &mut self,
        context: &StepContext,
        traits: &[Traits],
        new_decider: impl Fn() -> Mind + Sync,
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
        let results = chunks.map(|(number, (chunk, memories))| {
            let mut decide = new_decider();
            let mut sweep = self.grid.sweep();
            for (offset, next) in chunk.iter_mut().enumerate() {
                let rank = number * CHUNK + offset;
                let member = &members[rank];
                let traits = traits.get(member.index as usize).unwrap_or(&traits[0]);
                let neighbours = match self.reach {
                    Some(reach) => in_sight(
                        &mut sweep,
                        members,
                        rank,
                        reach.min(traits.sight),
                        traits.fov_cosine,
                    ),
                    None => &[],
                };
                let perception = Perception {
                    member,
                    traits,
                    context,
                    members,
                    neighbours,
                };
                let own_memories = &mut memories[offset * slots..][..slots];
                *next = decide(&mut Steering::new(perception, own_memories))?;
            }
            Ok(())
        });
        // Collecting in order gives the first error, whichever thread was quickest.
        results.collect::<Vec<_>>().into_iter().collect()
    }
}

/// The ranks of the members within `reach` of one, and within its field of view. `fov_cosine` is
/// that of [`Traits`].
pub fn in_sight<'s>(
    sweep: &'s mut NeighbourSweep,
    members: &[Member],
    rank: usize,
    reach: f64,
    fov_cosine: f64,
) -> &'s [u32] {
    let near = sweep.near(members, |member| member.position, rank, reach);
    if fov_cosine <= -1.0 {
        return near;
    }
    let Member {
        position, heading, ..
    } = members[rank];
    // Compacts those in view to the front, without a branch.
    let mut count = 0;
    for each in 0..near.len() {
        let offset = members[near[each] as usize].position - position;
        near[count] = near[each];
        count += usize::from(offset.dot(heading) >= fov_cosine * offset.length());
    }
    &near[..count]
}

/// The mean of a vector over the members, of which there is at least one.
pub fn mean(members: &[Member], of: impl Fn(&Member) -> DVec3 + Sync) -> DVec3 {
    let sums: Vec<DVec3> = members
        .par_chunks(8 * CHUNK)
        .map(|chunk| chunk.iter().map(&of).sum())
        .collect();
    sums.into_iter().sum::<DVec3>() / members.len() as f64
}
