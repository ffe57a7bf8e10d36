//! An inlet turns a load into a body when there is room for that.

use diorama_formula::random::Stream;
use diorama_ir::{self as ir, ElementId, LoadId};

use super::draft::{Dice, find_spot};
use super::pouring::Pouring;
use super::{Freight, Trip};
use crate::agenda::{Alarm, Phase};
use crate::bodies::NewBody;
use crate::world::World;

pub struct Inlet<'a> {
    id: ElementId,
    spec: &'a ir::Inlet,
    dice: Dice,
    spots: Stream,
    /// The body of the load that it last had room for, and the dice after drawing that. They roll on only when a load
    /// comes in, so waiting does not favour the draws that fit.
    admitted: Option<(NewBody, Dice)>,
    /// The epoch in which it last had no room, and the loads that it refused then, with their numbers.
    refused: (u64, Vec<(LoadId, u64)>),
    pub pouring: Option<Pouring<'a>>,
}

/// The slot of the alarm that says that there may be new room.
const RETRY: u32 = 1;

impl<'a> Inlet<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Inlet, world: &mut World<'a, '_>) -> Inlet<'a> {
        Inlet {
            id,
            spec,
            dice: Dice::new(id, "load"),
            spots: world.stream(&[world.name(id), "load", "at"]),
            admitted: None,
            refused: Default::default(),
            pouring: spec
                .pouring
                .as_ref()
                .map(|pouring| Pouring::new(id, spec, pouring, world)),
        }
    }

    pub(super) fn retry(id: ElementId) -> Alarm {
        Alarm::new(Phase::CREATE, id.0, RETRY)
    }

    pub fn ring(&mut self, alarm: Alarm, world: &mut World) {
        if let Some(pouring) = &mut self.pouring
            && (alarm.slot() == RETRY || pouring.timer.rings(world.now, &mut world.agenda))
        {
            pouring.pour(world);
        }
    }

    /// Whether it has had no room for this load, and no body has moved since.
    pub fn has_refused(&self, load: LoadId, world: &World) -> bool {
        self.refused.0 == world.bulk.epoch
            && self.refused.1.contains(&(load, world.loads[load].number))
    }

    pub fn can_take(&mut self, load: LoadId, world: &mut World) -> bool {
        if self.has_refused(load, world) {
            return false;
        }
        let mut dice = self.dice.clone();
        let Ok(mut body) = dice
            .of_load(self.spec, load, world)
            .map_err(|stop| world.halt(stop))
        else {
            return false;
        };
        if find_spot(&mut body, &self.spec.opening, &mut self.spots, world) {
            self.admitted = Some((body, dice));
            return true;
        }
        // A source that drops its loads offers new ones for as long as the bodies sleep.
        if std::mem::replace(&mut self.refused.0, world.bulk.epoch) != world.bulk.epoch
            || self.refused.1.len() > 1000
        {
            self.refused.1.clear();
        }
        self.refused.1.push((load, world.loads[load].number));
        world.note_no_room(self.id);
        false
    }

    pub fn take(&mut self, load: LoadId, world: &mut World) {
        if let Some((body, dice)) = self.admitted.take() {
            self.dice = dice;
            world.add_body(
                self.id,
                body,
                Freight::Load(Trip {
                    load,
                    began: world.now,
                    visit: None,
                }),
            );
        }
        world.enter(self.id, load);
    }
}
