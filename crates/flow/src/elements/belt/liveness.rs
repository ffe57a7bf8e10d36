//! What a belt waits for.

use diorama_ir::ElementId;

use super::photo_eye::PhotoEye;
use super::{Belt, Cargo, End, Rider};
use crate::elements::protocol::Liveness;
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::deadlock::{Party, Reason};
use crate::transfer::offer::{Exit, Offer};
use crate::world::World;

impl<'a> Liveness<'a> for Belt<'a> {
    fn has_more_loads(&self, _: &World) -> bool {
        false
    }

    fn is_working(&self, _: &World) -> bool {
        !self.spec.closed && self.timers.arrival.is_set()
    }

    fn uncreated_loads(&self, _: &World) -> u32 {
        0
    }

    fn hindrance(&self, _: &World) -> Option<String> {
        None
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn precondition(&mut self, question: Question, world: &mut World<'a, '_>) -> Precondition<'a> {
        match question {
            Question::Room { .. } => {
                if self.is_switched_off() {
                    self.restart()
                } else if let Some(next) = self.held_by(world) {
                    Precondition::room(
                        Vec::new(),
                        Precondition::Awaits(Party::Room(next), Reason::Blocked),
                    )
                } else if let Some(offers) = self.blocking_offers(world) {
                    Precondition::room(offers, Precondition::Impossible)
                } else {
                    Precondition::Met
                }
            }
            Question::Arrival => Precondition::ArrivalByRoute,
            Question::Departure => self.next_departure(world),
            Question::Drop => Precondition::Impossible,
            Question::Work => {
                if self.may_change_eyes() {
                    Precondition::Met
                } else if self.is_switched_off() {
                    Precondition::Happens(Party::Departure(self.id))
                } else {
                    Precondition::any_move(self.id)
                }
            }
            Question::Change(state) => Precondition::usual_change(self.id, state),
            Question::UseOf(_) => Precondition::Impossible,
        }
    }
}

impl<'a> Belt<'a> {
    /// That the conditions which have stopped it start it again.
    fn restart(&self) -> Precondition<'a> {
        let running = self.spec.running.as_ref();
        Precondition::All(vec![
            running.map_or(Precondition::Met, Precondition::Holds),
            Precondition::NonZero(&self.spec.speed),
        ])
    }

    fn next_departure(&mut self, world: &World) -> Precondition<'a> {
        if self.is_switched_off() {
            return self.restart();
        }
        if let Some(next) = self.held_by(world) {
            return Precondition::Awaits(Party::Room(next), Reason::Blocked);
        }
        let has_loads = world.kernel.content(self.id) > 0;
        let (offers, may_offer_anew) = match self.blocking_offers(world) {
            Some(offers) if self.spec.closed => {
                (offers, has_loads && !self.is_plain_loop(world.plan))
            }
            Some(offers) => return Precondition::departure(offers, Precondition::Impossible),
            None => (Vec::new(), has_loads),
        };
        let renewal = if may_offer_anew {
            Precondition::Met
        } else {
            Precondition::next_load(self.id)
        };
        Precondition::departure(offers, renewal)
    }

    /// The loads that could make room by leaving, where the belt cannot make any by running.
    fn blocking_offers(&mut self, world: &World) -> Option<Vec<Offer>> {
        let exits = &world.plan.exits[self.id.index()];
        match &self.cargo {
            Cargo::Track(track) if self.spec.closed => {
                let all: Vec<_> = (0..exits.diverts.len() as u32).collect();
                let mut offers = Vec::new();
                for &Rider { load, .. } in track.riders() {
                    let diverts = self.itineraries.of(load, &world.kernel).unwrap_or(&all);
                    let ways_out = diverts.iter().copied().map(Some).chain([None]);
                    offers.extend(ways_out.map(|divert| Offer {
                        load,
                        spot: 0,
                        exit: Exit::Passing(divert),
                    }));
                }
                Some(offers)
            }
            _ if self.end == End::Clear || !self.is_powered() => None,
            _ => Some(
                (0..)
                    .map_while(|index| self.nth_offer(index, world))
                    .collect(),
            ),
        }
    }

    /// The belt that keeps its loads from reaching its end.
    fn held_by(&self, world: &World) -> Option<ElementId> {
        let next = || {
            world.plan.exits[self.id.index()]
                .all
                .first()
                .map(|link| world.plan.link(*link).to)
        };
        let is_stuck = self.is_powered() && self.end == End::Clear && !self.timers.arrival.is_set();
        if self.joints.is_held {
            next()
        } else {
            self.joints.standing_leader().filter(|_| is_stuck)
        }
    }

    /// Whether a sensor on it may change, though no load comes or goes.
    fn may_change_eyes(&self) -> bool {
        let will_move =
            self.len() > 0 && !self.is_switched_off() && (self.spec.closed || !self.is_powered());
        will_move || self.timers.arrival.is_set() || self.eyes.iter().any(PhotoEye::is_unsettled)
    }
}
