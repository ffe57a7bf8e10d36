//! Photo-eyes.

use diorama_ir::{ElementId, EventKind, Kind, LoadId, Sensor, Time};

use super::World;
use super::belt::{Presence, Rider};

/// What a sensor sees.
#[derive(Default)]
pub struct PhotoEye {
    covered_by: Option<LoadId>,
    /// Loads whose tail is at the eye, but which have been seen off.
    seen_off: Vec<LoadId>,
    /// When it was last covered or uncovered.
    changed: Time,
    pub is_blocked: bool,
}

impl PhotoEye {
    pub fn is_covered(&self) -> bool {
        self.covered_by.is_some()
    }
}

impl<'m> World<'m> {
    /// The sensors in the order of their belts, and those of one belt as written.
    fn sensors(&self) -> impl Iterator<Item = (ElementId, &'m Sensor)> + use<'m> {
        let sensors = self.elements().filter_map(|(id, kind)| match kind {
            Kind::Sensor(sensor) => Some((id, sensor)),
            _ => None,
        });
        let mut sensors: Vec<_> = sensors.collect();
        sensors.sort_by_key(|(_, sensor)| sensor.belt.index());
        sensors.into_iter()
    }

    /// How far a load's tail has to go to the eye, if the load is in front of it.
    fn still_to_pass(&self, sensor: &Sensor, rider: &Rider) -> Option<i64> {
        let mut distance = sensor.distance.0 - rider.tail;
        if let Kind::Belt(belt) = self.kind(sensor.belt)
            && belt.closed
        {
            distance = distance.rem_euclid(belt.length.0);
        }
        (!rider.is_lifted
            && rider.presence != Presence::Gone
            && (0..=self.length(rider.load)).contains(&distance))
        .then_some(distance)
    }

    pub(super) fn cover_eyes(&mut self, belt: ElementId) -> bool {
        for (id, sensor) in self.sensors().filter(|(_, sensor)| sensor.belt == belt) {
            let in_front = self
                .state(sensor.belt)
                .riders
                .iter()
                .filter(|rider| self.still_to_pass(sensor, rider).is_some());
            let at_tail = in_front
                .clone()
                .find(|rider| self.still_to_pass(sensor, rider) == Some(0));
            let at_tail = at_tail.map(|rider| rider.load);
            let in_front: Vec<_> = in_front.map(|rider| rider.load).collect();
            let eye = &mut self.state_mut(id).eye;
            eye.seen_off.retain(|load| in_front.contains(load));
            let is_new =
                |load: &LoadId| eye.covered_by != Some(*load) && !eye.seen_off.contains(load);
            let Some(load) = in_front.into_iter().find(is_new) else {
                continue;
            };
            // One that is set down just ahead of the covering load does not take its place.
            if eye.is_covered() && at_tail == Some(load) {
                eye.seen_off.push(load);
                self.emit(id, EventKind::Cover, Some(load));
                self.emit(id, EventKind::Uncover, Some(load));
            } else {
                self.set_cover(id, sensor, Some(load));
            }
            self.count(Some(id), "count");
            return true;
        }
        false
    }

    /// A load uncovers an eye when its tail is at the eye and about to move on.
    pub(super) fn uncover_eyes(&mut self) -> bool {
        let is_passed = |(id, sensor): &(ElementId, &Sensor)| {
            let is_at_edge = |rider: &Rider| {
                Some(rider.load) == self.state(*id).eye.covered_by
                    && self.still_to_pass(sensor, rider) == Some(0)
            };
            let place = self.state(sensor.belt).riders.iter().position(is_at_edge);
            place.is_some_and(|place| self.advances()[sensor.belt.index()][place] > 0)
        };
        self.sensors()
            .find(is_passed)
            .map(|(id, sensor)| self.set_cover(id, sensor, None))
            .is_some()
    }

    /// At a merge, a load is clear of its old belt once another has got on behind it.
    pub(super) fn clear_eyes_of(&mut self, belt: ElementId, load: LoadId) {
        for (id, sensor) in self.sensors().filter(|(_, sensor)| sensor.belt == belt) {
            if self.state(id).eye.covered_by == Some(load) {
                self.set_cover(id, sensor, None);
            }
        }
    }

    pub(super) fn lift_from_eyes(&mut self, load: LoadId) {
        for (id, sensor) in self.sensors() {
            if self.state(id).eye.covered_by == Some(load) {
                self.set_cover(id, sensor, None);
            }
            self.state_mut(id)
                .eye
                .seen_off
                .retain(|other| *other != load);
        }
    }

    /// Loads that touch each have their events, but leave no moment uncovered.
    fn set_cover(&mut self, id: ElementId, sensor: &Sensor, load: Option<LoadId>) {
        let now = self.now;
        let eye = &mut self.state_mut(id).eye;
        let last = std::mem::replace(&mut eye.covered_by, load);
        eye.seen_off.extend(last);
        if last.is_some() != load.is_some() {
            eye.changed = now;
        }
        for (kind, load) in [(EventKind::Uncover, last), (EventKind::Cover, load)] {
            if load.is_some() {
                self.emit(id, kind, load);
            }
        }
        if self.state(id).eye.changed == now {
            self.end_delay(id, sensor);
        }
    }

    pub(super) fn end_delays(&mut self, belt: ElementId) -> bool {
        self.sensors()
            .any(|(id, sensor)| sensor.belt == belt && self.end_delay(id, sensor))
    }

    fn end_delay(&mut self, id: ElementId, sensor: &Sensor) -> bool {
        let now = self.now;
        let eye = &mut self.state_mut(id).eye;
        let (delay, kind) = if eye.is_covered() {
            (sensor.delay, EventKind::Block)
        } else {
            (sensor.clear_delay, EventKind::Clear)
        };
        let is_over = eye.is_blocked != eye.is_covered() && eye.changed + delay <= now;
        if is_over {
            eye.is_blocked ^= true;
            self.emit(id, kind, None);
        }
        is_over
    }
}
