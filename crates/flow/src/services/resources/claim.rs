//! Claims: what some work needs of the resources, and has. They lie in one slab, so that whatever
//! keeps a [`ClaimId`] owns a claim, be it a server, a repair or a load.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use diorama_ir::{ElementId, LoadId, Time};

use super::Queue;
use super::teams::{TeamId, Teams};
use crate::kernel::event_queue::{Phase, Timer, owner};
use crate::kernel::rank::RankKeys;
use crate::kernel::sorted_map::SortedMap;

/// A claim's index in the slab. Of requests that tie in all else, the lower goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClaimId(pub(super) u32);

/// Who is told what becomes of a claim.
#[derive(Clone, Copy)]
pub struct Requester {
    /// The element that is told. Its written order breaks ties between requests.
    pub owner: ElementId,
    /// The owner's own number for the claim, such as that of a server.
    pub slot: u32,
    /// The element that the work is done on, if that is not the owner, as with a repair.
    pub serves: Option<ElementId>,
    /// The load that is to hold the units, if they are not for work. It waits in `owner`.
    pub load: Option<LoadId>,
}

/// What a requester is told.
#[derive(Clone, Copy)]
pub enum ClaimNews {
    /// All its units are there.
    Granted,
    /// It must pause and give its units back.
    Revoked,
    /// More urgent work has taken its units, so it must pause.
    Preempted,
}

/// One unit of a pool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct UnitId {
    pub pool: ElementId,
    /// Its number, if it walks or can be away.
    pub number: Option<u32>,
}

/// A claim that waits. Requests sort in the order in which they are granted, unless the model needs
/// [`Ticket`]s for that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Request {
    pub priority: u64,
    pub since: Time,
    pub owner: ElementId,
    pub claim: ClaimId,
}

/// A request with all that may decide its turn: each key of its priority, and the order in which loads
/// have asked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket {
    priority: RankKeys,
    since: Time,
    owner: ElementId,
    asker: u64,
    pub request: Request,
}

/// The requests in one queue.
pub(super) type Requests = SortedMap<Request, ()>;

/// One unit that a claim needs.
pub(super) enum Want {
    Pool(ElementId),
    /// One of any of these pools, which make no team.
    Any(Arc<[ElementId]>),
    Team(TeamId),
}

/// The slab of claims.
#[derive(Default)]
pub(super) struct Claims(Vec<Claim>);

/// What one piece of work needs, and has.
pub(super) struct Claim {
    pub requester: Requester,
    /// Whether its work needs anything at present.
    pub is_wanting: bool,
    /// The units that it needs, or last needed.
    pub wants: Vec<Want>,
    /// Their pool, if they are just one unit of one, and the work is no repair.
    pub only_pool: Option<ElementId>,
    /// Whether its last grant was of that pool.
    pub has_had_only_pool: bool,
    /// The queues that a request for them waits in.
    pub queues: Vec<Queue>,
    /// The first key of its priority.
    pub priority: u64,
    pub state: ClaimState,
    /// When it first asked for these wants. After a pause it asks again with that age.
    pub first_asked: Option<Time>,
    /// When it last asked.
    pub asked: Time,
    /// The pool of each unit that it was last granted. It has them while it walks or holds.
    pub granted: Vec<ElementId>,
    pub walking: Timer,
    /// Where the work is, if its element has no `at`.
    pub node: Option<u32>,
    /// For each of `granted`, the number of the unit.
    pub numbers: Vec<Option<u32>>,
    /// The units that its load holds, and that it needs besides `wants`.
    pub borrowed: Vec<UnitId>,
    /// Whether it takes units from worse work.
    pub preempts: bool,
    /// All keys of its priority, in a model with tickets.
    pub keys: Option<Box<RankKeys>>,
    /// For a load, how many had asked up to it. For work it is 0.
    pub asker: u64,
    /// How many grants had been made up to its last.
    pub grant: u64,
}

/// How far a claim has come.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ClaimState {
    Idle,
    Waiting,
    /// Granted, but someone is still on the way.
    Walking,
    Held,
}

impl Claims {
    /// Adds a claim that wants nothing yet.
    pub fn add(&mut self, requester: Requester, preempts: bool) -> ClaimId {
        let id = self.0.len() as u32;
        self.0.push(Claim {
            requester,
            is_wanting: false,
            wants: Vec::new(),
            only_pool: None,
            has_had_only_pool: false,
            queues: Vec::new(),
            priority: 0,
            state: ClaimState::Idle,
            first_asked: None,
            asked: Time::ZERO,
            granted: Vec::new(),
            walking: Timer::new(Phase::WORK, owner::WALKER, id),
            node: None,
            numbers: Vec::new(),
            borrowed: Vec::new(),
            preempts,
            keys: None,
            asker: 0,
            grant: 0,
        });
        ClaimId(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Claim> {
        self.0.iter()
    }

    pub fn ids(&self) -> impl Iterator<Item = ClaimId> {
        (0..self.0.len() as u32).map(ClaimId)
    }
}

impl Index<ClaimId> for Claims {
    type Output = Claim;

    #[inline(always)]
    fn index(&self, id: ClaimId) -> &Claim {
        &self.0[id.0 as usize]
    }
}

impl IndexMut<ClaimId> for Claims {
    #[inline(always)]
    fn index_mut(&mut self, id: ClaimId) -> &mut Claim {
        &mut self.0[id.0 as usize]
    }
}

impl Requester {
    /// An element that asks for work of its own.
    pub fn new(owner: ElementId, slot: u32) -> Requester {
        Requester {
            owner,
            slot,
            serves: None,
            load: None,
        }
    }

    /// The element at which the work is done.
    pub fn site(self) -> ElementId {
        self.serves.unwrap_or(self.owner)
    }
}

impl Want {
    pub fn pool(&self) -> Option<ElementId> {
        match self {
            Want::Pool(pool) => Some(*pool),
            Want::Any(_) | Want::Team(_) => None,
        }
    }

    /// The pools that can meet it, as written.
    pub fn options<'w>(&'w self, teams: &'w Teams) -> &'w [ElementId] {
        match self {
            Want::Pool(pool) => std::slice::from_ref(pool),
            Want::Any(pools) => pools,
            Want::Team(team) => &teams[*team].members,
        }
    }

    pub fn queues(&self) -> impl Iterator<Item = Queue> {
        let (pools, team): (&[ElementId], _) = match self {
            Want::Pool(pool) => (std::slice::from_ref(pool), None),
            Want::Any(pools) => (pools, None),
            Want::Team(team) => (&[], Some(Queue::Team(*team))),
        };
        pools.iter().copied().map(Queue::Pool).chain(team)
    }
}

impl Claim {
    /// The pool of its one unit, if that already counts it among its users.
    #[inline(always)]
    pub fn usual_pool(&self) -> Option<ElementId> {
        if self.has_had_only_pool {
            self.only_pool
        } else {
            None
        }
    }

    /// Its request, while it waits.
    #[inline(always)]
    pub fn request(&self, id: ClaimId) -> Request {
        Request {
            priority: self.priority,
            since: self.first_asked.unwrap_or(self.asked),
            owner: self.requester.owner,
            claim: id,
        }
    }

    pub fn ticket(&self, id: ClaimId) -> Ticket {
        let request = self.request(id);
        Ticket {
            priority: self.keys.as_deref().copied().unwrap_or(RankKeys::ZERO),
            since: request.since,
            owner: request.owner,
            asker: self.asker,
            request,
        }
    }

    /// Whether its priority is strictly better than another's.
    pub fn outranks(&self, other: &Claim) -> bool {
        (self.priority, &self.keys) < (other.priority, &other.keys)
    }

    /// Whether it has units, or those are on their way.
    pub fn has_units(&self) -> bool {
        matches!(self.state, ClaimState::Walking | ClaimState::Held)
    }

    /// One of the units that it was last granted.
    pub fn unit(&self, index: usize) -> UnitId {
        UnitId {
            pool: self.granted[index],
            number: self.numbers[index],
        }
    }

    pub fn units_of(&self, pool: ElementId) -> u32 {
        self.wants
            .iter()
            .filter(|want| want.pool() == Some(pool))
            .count() as u32
    }

    /// A request for one unit need keep none, since it is served first. One with a choice cannot
    /// tell which to keep.
    pub fn keeps_units(&self) -> bool {
        self.wants.len() > 1 && self.wants.iter().all(|want| want.pool().is_some())
    }
}
