//! Claims: what some work needs of the resources, and has. They lie in one slab, so that whatever
//! keeps a [`ClaimId`] owns a claim, be it a server, a repair or anything else.

use std::ops::{Index, IndexMut};

use diorama_ir::{ElementId, Time, Value};

use crate::kernel::event_queue::{Phase, Timer, owner};

/// A claim's index in the slab. Of requests that tie in all else, the lower goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
}

/// What a requester is told.
#[derive(Clone, Copy)]
pub enum ClaimNews {
    /// All its units are there.
    Granted,
    /// It must pause and give its units back.
    Revoked,
}

/// A claim that waits. Requests sort in the order in which they are granted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Request {
    pub priority: u64,
    pub since: Time,
    pub owner: ElementId,
    pub claim: ClaimId,
}

/// The slab of claims.
#[derive(Default)]
pub(super) struct Claims(Vec<Claim>);

/// What one piece of work needs, and has.
pub(super) struct Claim {
    pub requester: Requester,
    /// The units that it needs. Each is of one resource, or of any of several.
    pub wants: Vec<Value>,
    pub priority: u64,
    pub state: ClaimState,
    /// When it first asked for these wants. After a pause it asks again with that age.
    pub first_asked: Option<Time>,
    /// When it last asked.
    pub asked: Time,
    /// A pool for each of `wants`.
    pub held: Vec<ElementId>,
    pub walking: Timer,
    /// Where the work is, if its element has no `at`.
    pub node: Option<u32>,
}

/// How far a claim has come.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ClaimState {
    Idle,
    Waiting(Request),
    /// Granted, but someone is still on the way.
    Walking,
    Held,
}

impl Claims {
    /// Adds a claim that wants nothing yet.
    pub fn add(&mut self, requester: Requester) -> ClaimId {
        let id = self.0.len() as u32;
        self.0.push(Claim {
            requester,
            wants: Vec::new(),
            priority: 0,
            state: ClaimState::Idle,
            first_asked: None,
            asked: Time::ZERO,
            held: Vec::new(),
            walking: Timer::new(Phase::WORK, owner::WALKER, id),
            node: None,
        });
        ClaimId(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Claim> {
        self.0.iter()
    }
}

impl Index<ClaimId> for Claims {
    type Output = Claim;

    fn index(&self, id: ClaimId) -> &Claim {
        &self.0[id.0 as usize]
    }
}

impl IndexMut<ClaimId> for Claims {
    fn index_mut(&mut self, id: ClaimId) -> &mut Claim {
        &mut self.0[id.0 as usize]
    }
}

impl Requester {
    /// The element at which the work is done.
    pub fn site(self) -> ElementId {
        self.serves.unwrap_or(self.owner)
    }
}

impl Claim {
    pub fn units_of(&self, pool: ElementId) -> u32 {
        self.wants
            .iter()
            .filter(|want| want.element() == Some(pool))
            .count() as u32
    }

    /// A request for one unit need keep none, since it is served first. One with a choice cannot
    /// tell which to keep.
    pub fn keeps_units(&self) -> bool {
        self.wants.len() > 1 && self.wants.iter().all(|want| want.element().is_some())
    }
}

pub(super) fn options(want: &Value) -> &[ElementId] {
    match want {
        Value::Element(pool) => std::slice::from_ref(pool),
        Value::Any(pools) => pools,
        _ => &[],
    }
}

pub(super) fn flatten(wants: &Value, into: &mut Vec<Value>) {
    match wants {
        Value::List(items) => {
            for item in items.iter() {
                flatten(item, into);
            }
        }
        Value::Element(_) | Value::Any(_) => into.push(wants.clone()),
        _ => {}
    }
}
