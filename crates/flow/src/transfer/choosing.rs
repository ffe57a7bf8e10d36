//! Stations and buffers that rank their loads choose only when no other move is left in the
//! instant, so that all the loads which come at once are among those that they choose from. That
//! gives non-delay schedules.
//!
//! A buffer chooses by making a move, which competes with others for its target. Those that it
//! would beat wait for it.

use diorama_ir::ElementId;

use super::{Move, Precedence};
use crate::elements::Element;
use crate::kernel::Kernel;
use crate::kernel::bit_set::BitSet;
use crate::kernel::event_queue::Deferred;
use crate::simulation::Simulation;

/// The choices that are put off in this instant, and who waits for them.
pub struct Choosers {
    /// The stations and buffers that may have a choice to make in this instant.
    undecided: BitSet,
    /// The senders that wait for a buffer to choose.
    held: Vec<ElementId>,
    /// The full buffers that have been told, since the last move, that a load waits to get in.
    urged: Vec<ElementId>,
}

impl Choosers {
    pub fn new(elements: usize) -> Choosers {
        Choosers {
            undecided: BitSet::new(elements),
            held: Vec::new(),
            urged: Vec::new(),
        }
    }

    /// Lets a station or buffer choose once no other move is left in this instant.
    #[inline(always)]
    pub fn defer(&mut self, chooser: ElementId, kernel: &mut Kernel) {
        self.undecided.insert(chooser.0);
        kernel.events.defer(Deferred::Choice);
    }

    /// The first that is undecided, of all or of those after this one.
    #[inline(always)]
    fn next_after(&self, last: Option<ElementId>) -> Option<ElementId> {
        let next = match last {
            Some(last) => self.undecided.first_after(last.0),
            None => self.undecided.first(),
        };
        next.map(ElementId)
    }
}

impl Simulation<'_, '_> {
    /// After a move or a choice, those that waited for a buffer look again.
    #[inline]
    pub(crate) fn wake_held(&mut self) {
        self.world.choosers.urged.clear();
        while let Some(sender) = self.world.choosers.held.pop() {
            self.world.wake(sender);
        }
    }

    /// Lets the first that can choose do so.
    #[inline(never)]
    pub(crate) fn choose_next(&mut self) {
        if self.contest.has_ranked_buffers {
            return self.choose_among_buffers();
        }
        while let Some(chooser) = self.world.choosers.undecided.pop_first()
            && let Element::Station(station) = &mut self.elements[chooser as usize]
            && !station.choose_now(self.world.choosers.undecided.is_empty(), &mut self.world)
        {
        }
        if !self.world.choosers.undecided.is_empty() {
            self.world.kernel.events.defer(Deferred::Choice);
        }
    }

    /// The same in a model with buffers that rank their loads.
    #[inline(never)]
    fn choose_among_buffers(&mut self) {
        // Buffers may wait for each other in a circle. Then the first of them chooses.
        if !self.choose_without_waiting()
            && let Some(buffer) = self.world.choosers.undecided.first().map(ElementId)
            && let Some((found, _)) = self.find_ranked_move(buffer)
        {
            self.make_move(buffer, found);
        }
        if !self.world.choosers.undecided.is_empty() {
            self.world.kernel.events.defer(Deferred::Choice);
        }
        self.wake_held();
    }

    /// Lets the first choose that need not wait, and says whether one has. If not, only buffers
    /// that wait for another are still undecided.
    fn choose_without_waiting(&mut self) -> bool {
        let mut last = None;
        while let Some(chooser) = self.world.choosers.next_after(last) {
            last = Some(chooser);
            if let Element::Station(station) = &mut self.elements[chooser.index()] {
                self.world.choosers.undecided.remove(chooser.0);
                if station.choose_now(false, &mut self.world) {
                    return true;
                }
                continue;
            }
            match self.find_move_noting_refusals(chooser) {
                Some((found, precedence)) if self.waits_for_buffer(chooser, found, precedence) => {}
                Some((found, _)) => {
                    self.make_move(chooser, found);
                    return true;
                }
                None => {
                    self.world.choosers.undecided.remove(chooser.0);
                }
            }
        }
        false
    }

    /// The move that a sender may make now, in a model with buffers that rank their loads.
    pub(crate) fn find_undelayed_move(&mut self, sender: ElementId) -> Option<(Move, Precedence)> {
        if self.world.plan.is_ranked_buffer(sender) {
            self.world.choosers.defer(sender, &mut self.world.kernel);
            if self.world.plan.exits[sender.index()].takes {
                self.review_askers(sender);
            }
            if !self.is_load_waiting_for(sender) {
                // Its own move is put off, but a full buffer that turns its load away does not
                // wait.
                if self.may_be_turned_away(sender)
                    && self.find_move_urging_buffers(sender).is_some()
                {
                    self.world.choosers.held.push(sender);
                }
                return None;
            }
        }
        let (found, precedence) = self.find_move_urging_buffers(sender)?;
        if self.waits_for_buffer(sender, found, precedence) {
            self.world.choosers.held.push(sender);
            return None;
        }
        Some((found, precedence))
    }

    fn may_be_turned_away(&self, sender: ElementId) -> bool {
        let plan = self.world.plan;
        let is_full = |target: ElementId| {
            plan.is_ranked_buffer(target)
                && !self.world.kernel.occupancies[target.index()].has_room()
        };
        let mut targets = plan.exits[sender.index()]
            .all
            .iter()
            .map(|link| plan.link(*link).to);
        targets.any(|target| plan.is_gate(target) || is_full(target))
    }

    /// Wakes the full buffers that turn the sender's loads away.
    fn find_move_urging_buffers(&mut self, sender: ElementId) -> Option<(Move, Precedence)> {
        let found = self.find_move_noting_refusals(sender);
        for buffer in self.router.full_buffers.clone() {
            if self.is_undecided(buffer) && !self.world.choosers.urged.contains(&buffer) {
                self.world.choosers.urged.push(buffer);
                self.world.wake(buffer);
            }
        }
        found
    }

    /// The router's `full_buffers` are then those that have turned the sender's loads away.
    fn find_move_noting_refusals(&mut self, sender: ElementId) -> Option<(Move, Precedence)> {
        self.router.full_buffers.clear();
        self.find_ranked_move(sender)
    }

    fn is_undecided(&self, buffer: ElementId) -> bool {
        self.world.choosers.undecided.contains(buffer.0)
    }

    /// Whether the buffer is full, and turns a load away.
    fn is_load_waiting_for(&mut self, buffer: ElementId) -> bool {
        let plan = self.world.plan;
        !self.world.kernel.occupancies[buffer.index()].has_room()
            && plan.senders_to(buffer).into_iter().any(|sender| {
                self.find_move_noting_refusals(sender);
                self.router.full_buffers.contains(&buffer)
            })
    }

    /// Whether a move, just found, has to wait: a buffer that has yet to choose would beat it to
    /// its target, or would make room for the load that it has turned away.
    fn waits_for_buffer(&mut self, sender: ElementId, found: Move, precedence: Precedence) -> bool {
        let gates = std::mem::take(&mut self.router.path);
        let full = std::mem::take(&mut self.router.full_buffers);
        let plan = self.world.plan;
        let will_make_room = |this: &mut Self, buffer| {
            this.is_undecided(buffer) && this.find_ranked_move(buffer).is_some()
        };
        let would_win = |this: &mut Self, buffer| {
            buffer != sender
                && this.is_undecided(buffer)
                && this
                    .find_move_to(buffer, found.to)
                    .is_some_and(|(_, rival)| rival < precedence)
        };
        let must_wait = full.into_iter().any(|buffer| will_make_room(self, buffer))
            || plan
                .ranked_feeders(found.to)
                .iter()
                .any(|buffer| would_win(self, *buffer));
        self.router.path = gates;
        must_wait
    }
}
