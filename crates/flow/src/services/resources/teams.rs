//! Teams: the larger `any(…)`s. A request for any one of a team waits in the team's own queue, and
//! not in that of each member, so its cost does not grow with their number.

use std::sync::Arc;

use diorama_ir::{ElementId, Time};

use super::claim::Requests;
use crate::kernel::bit_set::BitSet;
use crate::kernel::stats::StateClock;

/// The fewest resources that make a team.
const MIN_MEMBERS: usize = 4;
/// The most teams, since a set of them is one word.
const MAX_TEAMS: usize = 64;

/// A team's index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TeamId(pub u8);

/// The resources of an `any(…)`, and the requests for one of them.
pub(super) struct Team {
    pub members: Arc<[ElementId]>,
    /// The places of the members that have a free unit.
    pub with_free_unit: BitSet,
    pub requests: Requests,
    pub is_dirty: bool,
}

/// The resources that are in just the same teams.
struct Class {
    /// A bit for each of those teams.
    teams: u64,
    /// A clock that is in state 1 while a request waits in any of them.
    wanted: StateClock<2>,
}

/// The teams of a replication.
#[derive(Default)]
pub(super) struct Teams {
    pub all: Vec<Team>,
    classes: Vec<Class>,
    /// A bit for each team in which a request waits.
    wanted: u64,
}

impl Teams {
    /// The team of these resources, if there is one.
    pub fn find(&self, members: &Arc<[ElementId]>) -> Option<TeamId> {
        let known = || self.all.iter().map(|team| &team.members);
        let index = known()
            .position(|known| Arc::ptr_eq(known, members))
            .or_else(|| known().position(|known| known == members))?;
        Some(TeamId(index as u8))
    }

    /// Makes a team in which no member has a free unit yet, unless they are few or the teams many.
    pub fn add(&mut self, members: &Arc<[ElementId]>) -> Option<TeamId> {
        if members.len() < MIN_MEMBERS || self.all.len() == MAX_TEAMS {
            return None;
        }
        self.all.push(Team {
            members: members.clone(),
            with_free_unit: BitSet::new(members.len()),
            requests: Requests::default(),
            is_dirty: false,
        });
        Some(TeamId(self.all.len() as u8 - 1))
    }

    /// The class of a resource of this class once it has joined the newest team.
    pub fn class_on_joining(&mut self, class: Option<u32>, now: Time) -> u32 {
        let before = class.map_or(0, |class| self.classes[class as usize].teams);
        let teams = before | 1 << (self.all.len() - 1);
        let known = self.classes.iter().rposition(|class| class.teams == teams);
        let index = known.unwrap_or_else(|| {
            let mut wanted = StateClock::default();
            wanted.switch(now, usize::from(teams & self.wanted != 0));
            self.classes.push(Class { teams, wanted });
            self.classes.len() - 1
        });
        index as u32
    }

    /// The nanoseconds for which the resources of a class have been wanted through their teams.
    pub fn time_wanted(&self, class: u32, now: Time) -> u64 {
        self.classes[class as usize].wanted.ticks(now, 1)
    }

    /// Brings the clocks into line, after a change to a team's requests.
    pub fn note_requests(&mut self, id: TeamId, now: Time) {
        let bit = 1 << id.0;
        if self[id].requests.is_empty() == (self.wanted & bit == 0) {
            return;
        }
        self.wanted ^= bit;
        for class in &mut self.classes {
            if class.teams & bit != 0 {
                let is_wanted = class.teams & self.wanted != 0;
                class.wanted.switch(now, is_wanted.into());
            }
        }
    }
}

impl std::ops::Index<TeamId> for Teams {
    type Output = Team;

    fn index(&self, id: TeamId) -> &Team {
        &self.all[usize::from(id.0)]
    }
}

impl std::ops::IndexMut<TeamId> for Teams {
    fn index_mut(&mut self, id: TeamId) -> &mut Team {
        &mut self.all[usize::from(id.0)]
    }
}
