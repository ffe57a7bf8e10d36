//! Belts, on which every load has a position of its own.

use std::collections::HashMap;

use diorama_ir::{Belt, ElementId, Kind, Length, LoadId, Route, Spacing};

use super::{TICK, World};

/// A load on a belt, or the place that it has left there.
#[derive(Clone, Copy)]
pub struct Rider {
    pub load: LoadId,
    /// The position of its tail, in nanometres from the belt's start.
    pub tail: i64,
    pub presence: Presence,
    /// The load is off the belts, and only its place moves on.
    pub is_lifted: bool,
    /// A number that rises as loads get on.
    ticket: usize,
}

/// Whether a rider is still on its belt.
#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Aboard,
    /// It has run on to this inline belt, and is where that puts it.
    RunningOn(ElementId),
    /// It has left, and counts as moving on at belt speed.
    Gone,
}

/// For each element, how far each of its riders gets in the next tick.
pub type Advances = Vec<Vec<i64>>;

impl<'m> World<'m> {
    fn belt(&self, id: ElementId) -> &'m Belt {
        let Kind::Belt(belt) = self.kind(id) else {
            panic!("no belt")
        };
        belt
    }

    pub(super) fn length(&self, load: LoadId) -> i64 {
        self.model.load_types[self.load(load).load_type.index()]
            .length
            .0
    }

    fn pitch(&self, id: ElementId, load: LoadId) -> i64 {
        match self.belt(id).spacing {
            Spacing::Gap(gap) => self.length(load) + gap.0,
            Spacing::Pitch(pitch) => pitch.0,
        }
    }

    fn head(&self, rider: &Rider) -> i64 {
        rider.tail + self.length(rider.load)
    }

    fn aboard(&self, id: ElementId) -> impl Iterator<Item = &Rider> {
        self.state(id)
            .riders
            .iter()
            .filter(|rider| rider.presence == Presence::Aboard)
    }

    fn load_at_end(&self, id: ElementId) -> Option<LoadId> {
        let belt = self.belt(id);
        self.aboard(id)
            .find(|rider| !belt.closed && self.head(rider) == belt.length.0)
            .map(|rider| rider.load)
    }

    /// Whether a belt is down, off shift or not running.
    pub(super) fn is_halted(&self, id: ElementId) -> bool {
        let belt = self.belt(id);
        self.is_down(id, None)
            || !self.is_on(belt.shift)
            || !self.holds(belt.running.as_ref(), None)
    }

    /// Whether it stands still as a whole, with its first load unable to leave.
    fn is_jammed(&self, id: ElementId) -> bool {
        let has_jammed_twin = self.twin_of(id).is_some_and(|twin| self.is_jammed(twin));
        !self.belt(id).accumulating && (self.load_at_end(id).is_some() || has_jammed_twin)
    }

    /// The like, inline belt that is this one's only way out, and so acts as one with it.
    fn twin_of(&self, id: ElementId) -> Option<ElementId> {
        let exits: Vec<_> = self
            .model
            .routes
            .iter()
            .filter(|route| route.from == id)
            .collect();
        let ([exit], speed) = (&exits[..], self.belt(id).speed.constant()?) else {
            return None;
        };
        matches!(self.kind(exit.to), Kind::Belt(next) if exit.carriage.is_none() && next.inline && next.speed.constant() == Some(speed))
            .then_some(exit.to)
    }

    pub(super) fn is_stopped(&self, id: ElementId, advances: &Advances) -> bool {
        let mut riders = self.state(id).riders.iter().zip(&advances[id.index()]);
        let stands =
            riders.any(|(rider, advance)| rider.presence == Presence::Aboard && *advance == 0);
        self.is_halted(id) || self.is_jammed(id) || !self.belt(id).accumulating && stands
    }

    fn boarding_tail(&self, route: &Route, load: LoadId) -> i64 {
        route.joins_at.map_or(
            if self.belt(route.to).inline {
                -self.length(load)
            } else {
                0
            },
            |distance| distance.0,
        )
    }

    pub(super) fn belt_has_room(&self, route: &Route, load: LoadId) -> bool {
        let id = route.to;
        let belt = self.belt(route.to);
        let tail = self.boarding_tail(route, load);
        if let Some(count) = belt.cells {
            return !self.is_halted(id) && self.has_free_cell_at(id, belt, count, tail);
        }
        let keeps_clear = |other: &Rider| {
            let mut ahead = other.tail - tail;
            let mut behind = tail - other.tail;
            if belt.closed {
                ahead = ahead.rem_euclid(belt.length.0);
                behind = behind.rem_euclid(belt.length.0);
            }
            let own = self.pitch(id, load);
            let theirs = self.pitch(id, other.load);
            if belt.closed {
                ahead >= own && behind >= theirs
            } else {
                ahead >= own || behind >= theirs && route.joins_at.is_some()
            }
        };
        let comes_back = self.load(load).at == Some(id);
        let is_clear =
            comes_back && self.content(id) == 1 || self.state(id).riders.iter().all(keeps_clear);
        !self.is_halted(id) && (comes_back || !self.is_jammed(id)) && is_clear
    }

    /// Whether loads leave it, or join it, part of the way along.
    pub(super) fn is_sorter(&self, id: ElementId) -> bool {
        self.model.routes.iter().any(|route| {
            route.from == id && route.leaves_at.is_some()
                || route.to == id && route.joins_at.is_some()
        })
    }

    pub(super) fn board(&mut self, route: &Route, load: LoadId) {
        // Its one draw among weights holds for all the diverts.
        if self.is_sorter(route.to) {
            self.draw_for_route(route.to, load);
        }
        let mut tail = self.boarding_tail(route, load);
        // A load that comes straight back stays a pitch behind the place that it has left.
        if let Some(own) = self
            .state(route.to)
            .riders
            .last()
            .filter(|last| last.load == load && route.joins_at.is_none())
        {
            tail = tail.min(own.tail - self.pitch(route.to, load));
        }
        // Once another load has got on behind it, a load no longer holds back the belt that it came from.
        let ahead = self
            .aboard(route.to)
            .last()
            .filter(|_| route.joins_at.is_none())
            .map(|rider| rider.load);
        for (id, _) in self.elements().filter(|(id, _)| *id != route.from) {
            let is_ahead = |rider: &&mut Rider| {
                rider.presence == Presence::RunningOn(route.to) && Some(rider.load) == ahead
            };
            while let Some(rider) = self.state_mut(id).riders.iter_mut().find(is_ahead) {
                rider.presence = Presence::Gone;
                let load = rider.load;
                self.clear_eyes_of(id, load);
            }
        }
        let ticket = self.trace.len();
        let riders = &mut self.state_mut(route.to).riders;
        riders.insert(
            riders.partition_point(|other| other.tail > tail),
            Rider {
                load,
                tail,
                presence: Presence::Aboard,
                is_lifted: false,
                ticket,
            },
        );
    }

    pub(super) fn end_ride(&mut self, id: ElementId) -> bool {
        let arrived = self
            .at_exits(id)
            .into_iter()
            .find(|(load, _)| self.load(*load).ready.is_none());
        let Some((load, _)) = arrived else {
            return false;
        };
        self.make_ready(id, load);
        true
    }

    /// The load at the end, and then those whose head is at a divert, in the order in which they got on.
    fn at_exits(&self, id: ElementId) -> Vec<(LoadId, Option<Length>)> {
        let diverts = self
            .model
            .routes
            .iter()
            .filter(|route| route.from == id)
            .filter_map(|route| route.leaves_at);
        let at_diverts = diverts.filter_map(|distance| {
            let is_there =
                |rider: &&Rider| (self.head(rider) - distance.0) % self.belt(id).length.0 == 0;
            Some((self.aboard(id).find(is_there)?, distance))
        });
        let mut at_diverts: Vec<_> = at_diverts.collect();
        at_diverts.sort_by_key(|(rider, _)| rider.ticket);
        let at_diverts = at_diverts
            .into_iter()
            .map(|(rider, distance)| (rider.load, Some(distance)));
        self.load_at_end(id)
            .map(|load| (load, None))
            .into_iter()
            .chain(at_diverts)
            .collect()
    }

    pub(super) fn belt_offers(&self, id: ElementId) -> Vec<(LoadId, Option<Length>)> {
        if self.is_halted(id) {
            Vec::new()
        } else {
            self.at_exits(id)
        }
    }

    pub(super) fn leave_belt(
        &mut self,
        from: ElementId,
        load: LoadId,
        at: Option<Length>,
        target: ElementId,
    ) {
        let is_joint =
            target != from && matches!(self.kind(target), Kind::Belt(next) if next.inline);
        let is_it = |rider: &Rider| rider.load == load && rider.presence == Presence::Aboard;
        let riders = &mut self.state_mut(from).riders;
        let place = riders.iter().position(is_it).unwrap();
        riders[place].presence = if is_joint {
            Presence::RunningOn(target)
        } else {
            Presence::Gone
        };
        if at.is_some() {
            riders.remove(place);
        }
        if at.is_some() || !is_joint {
            let riders = self.states.iter_mut().flat_map(|state| &mut state.riders);
            for rider in riders.filter(|rider| rider.load == load) {
                rider.is_lifted = true;
            }
            self.lift_from_eyes(load);
        }
    }

    /// A load that runs on holds back those on the belt before it, so this goes round until nothing changes.
    pub(super) fn advances(&self) -> Advances {
        let mut of_loads = HashMap::new();
        loop {
            let of_belt = |(id, kind): (ElementId, &Kind)| match kind {
                Kind::Belt(_) => self.advances_on(id, &of_loads),
                _ => Vec::new(),
            };
            let advances: Advances = self.elements().map(of_belt).collect();
            let riders = self
                .elements()
                .flat_map(|(id, _)| self.state(id).riders.iter().map(move |one| (id, one.load)));
            let found: HashMap<_, _> = riders.zip(advances.iter().flatten().copied()).collect();
            if found == std::mem::replace(&mut of_loads, found.clone()) {
                return advances;
            }
        }
    }

    /// How far a belt that runs gets in a tick.
    pub(super) fn stride(&self, belt: &Belt) -> i64 {
        let speed = self.eval(&belt.speed, None).number().unwrap();
        (speed * TICK.0 as f64) as i64
    }

    fn advances_on(&self, id: ElementId, of_loads: &HashMap<(ElementId, LoadId), i64>) -> Vec<i64> {
        let belt = self.belt(id);
        let mut stride = if self.is_halted(id) || self.is_jammed(id) {
            0
        } else {
            self.stride(belt)
        };
        let mut tail_ahead = i64::MAX / 2;
        let advance = |rider: &Rider| {
            let advance = match rider.presence {
                Presence::Gone => stride,
                Presence::RunningOn(next) => {
                    of_loads.get(&(next, rider.load)).copied().unwrap_or(stride)
                }
                Presence::Aboard if belt.closed => stride,
                Presence::Aboard => {
                    let to_end = belt.length.0 - self.head(rider);
                    let unbounded = stride
                        .min(tail_ahead - self.pitch(id, rider.load) - rider.tail)
                        .max(0);
                    if 0 < to_end && to_end < stride && to_end <= unbounded {
                        self.lose_exactness();
                    }
                    let advance = unbounded.min(to_end);
                    if !belt.accumulating {
                        stride = advance;
                    }
                    advance
                }
            };
            tail_ahead = rider.tail + advance;
            advance
        };
        self.state(id).riders.iter().map(advance).collect()
    }

    pub(super) fn push_belts(&mut self) {
        for ((id, kind), advances) in self.elements().zip(self.advances()) {
            let Kind::Belt(belt) = kind else { continue };
            self.push_cells(id, belt);
            let riders = &mut self.states[id.index()].riders;
            for (rider, advance) in riders.iter_mut().zip(advances) {
                if advance > 0 && rider.presence == Presence::Aboard {
                    self.loads[rider.load.index()].ready = None;
                }
                rider.tail += advance;
                if belt.closed {
                    rider.tail %= belt.length.0;
                }
            }
            // Once the next one is off the belt too, a load that has left holds nothing back.
            if riders
                .get(1)
                .is_some_and(|next| next.presence != Presence::Aboard)
                && riders[0].tail > belt.length.0
            {
                riders.remove(0);
            }
        }
    }
}
