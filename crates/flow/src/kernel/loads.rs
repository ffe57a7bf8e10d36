//! The loads of a replication, in a slab.

use std::collections::TryReserveError;
use std::ops::{Index, IndexMut};

use diorama_ir::{ElementId, LoadId, LoadTypeId, Model, Time};

use super::attributes::Attributes;
use super::cache::prefetch;
use super::link::LinkId;
use super::memory::LoadMemory;
use super::rank::RankKeys;

/// The room beyond the limit, for loads that are drawn but not created yet, or made while the run
/// stops.
pub const SPARE_LOADS: usize = 1024;
/// How many loads ahead room is made, so that the step in hand can end if there is none.
const SPARE_SLOTS: usize = 4;
/// One load in so many has its attributes measured.
const SAMPLE_INTERVAL: usize = 64;

/// What every move needs of a load. It fills one cache line.
#[derive(Clone)]
#[repr(align(64))]
pub struct Load {
    pub created: Time,
    /// When it came into its present element.
    pub entered: Time,
    /// Since when it could leave.
    pub ready: Time,
    /// Its draw among weighted routes, from 0 up to 1.
    pub route_draw: f64,
    /// What a model reads as `load.id`.
    pub number: u64,
    pub load_type: LoadTypeId,
    /// The weighted route that it waits for.
    pub choice: LinkId,
    /// The next load in its queue, or the carrier of one that is packed.
    pub behind: LoadId,
    /// The element that it has entered last, or [`Load::PACKED`].
    pub place: ElementId,
    /// Its last server, in a station that may take it off that again.
    pub server: u32,
}

impl Load {
    /// The `place` of a load that another carries.
    pub const PACKED: ElementId = ElementId(u32::MAX);
}

/// What most moves do not touch.
#[derive(Clone, Default)]
pub struct Details {
    /// The loads that are packed in it.
    pub contents: Vec<LoadId>,
    /// Its number in the trace.
    pub serial: u64,
    /// Its key in a sorted queue.
    pub turn: (u64, u64),
    /// When its patience ends.
    pub deadline: Time,
}

/// The slab of loads, whose slots are used again, with their attributes and details beside it.
pub struct Loads {
    slab: Vec<Load>,
    /// The details of each load, up to the last that has needed any.
    details: Vec<Details>,
    /// The lasting keys of each load in a queue that sorts by several, up to the last that has been.
    ranks: Vec<RankKeys>,
    pub attributes: Attributes,
    free: Vec<LoadId>,
    /// How many loads are packed in others at the moment.
    pub carried: u64,
    pub memory: LoadMemory,
    /// How many there is room for.
    capacity: usize,
}

impl Loads {
    pub fn new(model: &Model, memo_count: usize, memory: LoadMemory) -> Loads {
        Loads {
            slab: Vec::new(),
            details: Vec::new(),
            ranks: Vec::new(),
            attributes: Attributes::new(model.attributes.len(), memo_count),
            free: Vec::new(),
            carried: 0,
            memory,
            capacity: 0,
        }
    }

    /// How long the slab is to be for this capacity. It is aligned, and so is copied when it grows;
    /// its last growth is therefore made while it is still small.
    fn slots_for(&self, capacity: usize) -> usize {
        let most = self.memory.max_loads() + SPARE_LOADS;
        match capacity {
            _ if capacity <= self.slab.capacity() => self.slab.capacity(),
            _ if capacity > most / 4 && capacity < most => most,
            _ if capacity < most => 2 * capacity,
            _ => capacity,
        }
    }

    /// What it takes with this capacity.
    pub fn bytes_for(&self, capacity: usize) -> usize {
        capacity * self.memory.bytes_per_load()
            + (self.slots_for(capacity) - capacity) * size_of::<Load>()
    }

    /// Allocates room for so many loads.
    pub fn reserve(&mut self, capacity: usize) -> Result<(), TryReserveError> {
        // After a failure the run ends with the step in hand, which must not ask again.
        self.capacity = usize::MAX;
        let count = self.slab.len();
        self.slab
            .try_reserve_exact(self.slots_for(capacity) - count)?;
        if self.memory.has_details {
            self.details
                .try_reserve_exact(capacity - self.details.len())?;
        }
        self.attributes.reserve(capacity - count)?;
        self.capacity = capacity;
        Ok(())
    }

    #[inline]
    pub fn details(&self, load: LoadId) -> &Details {
        static NONE: Details = Details {
            contents: Vec::new(),
            serial: 0,
            turn: (0, 0),
            deadline: Time::ZERO,
        };
        self.details.get(load.index()).unwrap_or(&NONE)
    }

    #[inline]
    pub fn details_mut(&mut self, load: LoadId) -> &mut Details {
        if self.details.len() <= load.index() {
            std::hint::cold_path();
            self.details.resize_with(self.slab.len(), Details::default);
        }
        &mut self.details[load.index()]
    }

    /// The keys that were [set](Loads::set_rank) for the load.
    pub fn rank(&self, load: LoadId) -> &RankKeys {
        &self.ranks[load.index()]
    }

    pub fn set_rank(&mut self, load: LoadId, keys: RankKeys) {
        if self.ranks.len() <= load.index() {
            self.ranks.resize(self.slab.len(), RankKeys::ZERO);
        }
        self.ranks[load.index()] = keys;
    }

    /// The load itself or, if it is packed, the outermost one that carries it.
    pub fn outermost(&self, mut load: LoadId) -> LoadId {
        while self[load].place == Load::PACKED {
            load = self[load].behind;
        }
        load
    }

    #[inline(always)]
    pub fn prefetch(&self, load: LoadId) {
        prefetch(self.slab.as_ptr().wrapping_add(load.index()), 1);
    }

    pub fn alive(&self) -> usize {
        self.slab.len() - self.free.len()
    }

    /// The length of the slab, free slots included.
    pub fn slots(&self) -> usize {
        self.slab.len()
    }

    /// Whether any load type of the model has attributes.
    #[inline(always)]
    pub fn has_attributes(&self) -> bool {
        !self.attributes.is_unused()
    }

    /// Takes the slot that was freed last.
    #[inline(always)]
    pub fn reuse_slot(&mut self) -> Option<LoadId> {
        self.free.pop()
    }

    /// Makes a slot a new load with no attributes.
    #[inline(always)]
    pub fn initialize(&mut self, id: LoadId, number: u64, load_type: LoadTypeId, now: Time) {
        let load = &mut self[id];
        load.created = now;
        load.entered = now;
        load.number = number;
        load.load_type = load_type;
        if self.has_attributes() {
            self.attributes.clear(id);
        }
    }

    /// Measures the attributes of the newest load, if it is that load's turn.
    pub fn sample_memory(&mut self) {
        if let Some(last) = self.slab.len().checked_sub(1)
            && last.is_multiple_of(SAMPLE_INTERVAL)
        {
            self.memory
                .sample(self.attributes.boxed(LoadId(last as u32)));
        }
    }

    /// The capacity to [reserve](Loads::reserve) before the slab grows, if the present one is
    /// nearly used up.
    pub fn next_capacity(&self) -> Option<usize> {
        let count = self.slab.len();
        if count + SPARE_SLOTS < self.capacity {
            return None;
        }
        // Small steps reserve little in vain, and end just past the most that there may be.
        let most = self.memory.max_loads() + SPARE_LOADS;
        let step = count + 2 * SPARE_SLOTS + count / 16;
        Some(if count + 2 * SPARE_SLOTS < most {
            step.min(most)
        } else {
            step
        })
    }

    /// Adds a slot to the slab.
    pub fn add_slot(&mut self) -> LoadId {
        let id = LoadId(self.slab.len() as u32);
        self.slab.push(Load {
            created: Time::ZERO,
            entered: Time::ZERO,
            ready: Time::ZERO,
            route_draw: 0.0,
            number: 0,
            load_type: LoadTypeId(0),
            choice: LinkId::NONE,
            behind: id,
            place: ElementId(0),
            server: 0,
        });
        self.attributes.add_load();
        id
    }

    /// Frees a load and all that it carries.
    #[inline(always)]
    pub fn discard(&mut self, load: LoadId) {
        self.free.push(load);
        if self.carried > 0 {
            self.discard_contents(load);
        }
    }

    #[inline(never)]
    fn discard_contents(&mut self, load: LoadId) {
        let mut next = self.free.len();
        self.free_contents_of(load);
        while let Some(&inner) = self.free.get(next) {
            self.free_contents_of(inner);
            self.carried -= 1;
            next += 1;
        }
    }

    fn free_contents_of(&mut self, load: LoadId) {
        if let Some(details) = self.details.get_mut(load.index()) {
            self.free.append(&mut details.contents);
        }
    }
}

impl Index<LoadId> for Loads {
    type Output = Load;

    #[inline(always)]
    fn index(&self, load: LoadId) -> &Load {
        &self.slab[load.index()]
    }
}

impl IndexMut<LoadId> for Loads {
    #[inline(always)]
    fn index_mut(&mut self, load: LoadId) -> &mut Load {
        &mut self.slab[load.index()]
    }
}
