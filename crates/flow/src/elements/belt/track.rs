//! The loads on a sorter or a loop. It is rigid, so each keeps its coordinate, but they come and go
//! anywhere.

use std::collections::{BTreeMap, VecDeque};

use diorama_ir::LoadId;

use super::drive::{Bounds, FineLength, Line};
use super::{Limits, Rider};

/// The loads of a sorter or a loop, and when each will reach its next mark.
pub struct Track {
    /// The length of a loop. On one, coordinates are kept from 0 up to this.
    lap: Option<FineLength>,
    /// The loads by rising coordinate, so the front is last.
    riders: VecDeque<Rider>,
    /// The marks by rising distance. The last is the end.
    pub marks: Vec<Mark>,
    /// For each load, the odometer reading at which its head reaches its next mark.
    arrivals: BTreeMap<MarkArrival, (Rider, usize)>,
    boarded: u64,
    /// The loads whose heads were at a way out when the odometer read `offered_at`.
    offers: Vec<Passing>,
    offered_at: FineLength,
}

/// The odometer reading, and the order of getting on.
type MarkArrival = (FineLength, u64);

/// A point along a track at which something happens: an eye, a divert or the end.
pub struct Mark {
    pub distance: FineLength,
    pub eyes: Vec<usize>,
    /// Its number among the belt's diverts.
    pub divert: Option<u32>,
}

/// A load whose head is at a way out.
#[derive(Clone, Copy)]
pub struct Passing {
    pub rider: Rider,
    /// The number of that divert, or none at the end of a loop.
    pub divert: Option<u32>,
    next: MarkArrival,
}

impl Track {
    pub fn new(
        length: FineLength,
        is_closed: bool,
        diverts: impl Iterator<Item = FineLength>,
    ) -> Track {
        let mark = |distance, divert| Mark {
            distance,
            eyes: Vec::new(),
            divert,
        };
        let marks = diverts
            .zip(0..)
            .map(|(distance, divert)| mark(distance, Some(divert)));

        let marks = marks.chain([mark(length, None)]).collect();
        Track {
            lap: is_closed.then_some(length),
            riders: VecDeque::new(),
            marks,
            arrivals: BTreeMap::new(),
            boarded: 0,
            offers: Vec::new(),
            offered_at: 0,
        }
    }

    pub fn add_eye(&mut self, eye: usize, distance: FineLength) {
        let index = self
            .marks
            .partition_point(|mark| mark.distance < distance)
            .min(self.marks.len() - 1);
        if self.marks[index].distance > distance {
            self.marks.insert(
                index,
                Mark {
                    distance,
                    eyes: Vec::new(),
                    divert: None,
                },
            );
        }
        self.marks[index].eyes.push(eye);
    }

    pub fn riders(&self) -> &VecDeque<Rider> {
        &self.riders
    }

    /// The load that is nearest to the end. A loop has none.
    pub fn front(&self) -> Option<&Rider> {
        self.riders.back().filter(|_| self.lap.is_none())
    }

    fn wrapped(&self, coordinate: FineLength) -> FineLength {
        self.lap
            .map_or(coordinate, |lap| coordinate.rem_euclid(lap))
    }

    /// The tail that must first be `pitch` beyond `tail`, for a load to get on there.
    pub fn obstacle(&self, tail: FineLength, ahead: &Limits) -> Bounds {
        let belt = ahead.belt;
        let coordinate = self.wrapped(tail - belt.position - belt.slack);
        let index = self
            .riders
            .partition_point(|rider| rider.coordinate < coordinate);
        let mut next = self.riders.get(index);
        let mut last = self.riders.get(index.wrapping_sub(1));
        if self.lap.is_some() {
            next = next.or(self.riders.front());
            last = last.or(self.riders.back());
        }
        let at = |offset: FineLength| {
            Bounds::of(Line {
                position: tail - belt.slack + offset,
                ..belt
            })
        };
        match (
            last.map(|last| (last.pitch, self.wrapped(coordinate - last.coordinate))),
            next,
        ) {
            (Some((pitch, behind)), _) if behind + 2 * belt.slack < pitch => at(-behind),
            (_, Some(next)) => at(self.wrapped(next.coordinate - coordinate)),
            (_, None) => ahead.departed(),
        }
    }

    /// Whether no gap in a loop is wide enough for such a load.
    pub fn is_full_for(&self, pitch: FineLength, slack: FineLength) -> bool {
        let Some(lap) = self.lap else {
            return false;
        };
        let Some(first) = self.riders.front() else {
            return false;
        };
        let nexts = self
            .riders
            .iter()
            .skip(1)
            .map(|rider| rider.coordinate)
            .chain([first.coordinate + lap]);
        self.riders
            .iter()
            .zip(nexts)
            .all(|(rider, next)| next - rider.coordinate + 2 * slack < rider.pitch + pitch)
    }

    pub fn board(&mut self, rider: Rider, belt: Line) {
        let head = belt.position + rider.coordinate + rider.length;
        let head = if self.lap.is_some_and(|lap| head - belt.slack > lap) {
            self.wrapped(head)
        } else {
            head
        };
        let mark = self
            .marks
            .partition_point(|mark| mark.distance < head - belt.slack)
            .min(self.marks.len() - 1);
        let rider = Rider {
            coordinate: self.wrapped(rider.coordinate),
            ..rider
        };
        self.boarded += 1;
        let due = belt.position + self.marks[mark].distance - head;
        self.arrivals.insert((due, self.boarded), (rider, mark));
        let index = self
            .riders
            .partition_point(|other| other.coordinate < rider.coordinate);
        self.riders.insert(index, rider);
    }

    /// The odometer reading at which a load next reaches a mark.
    pub fn next_due(&self) -> Option<FineLength> {
        self.arrivals.first_key_value().map(|((due, _), _)| *due)
    }

    /// Takes the next arrival at a mark, and notes that load's next. Gives the load, with its
    /// coordinate on this lap, and the mark.
    pub fn take_next_arrival(
        &mut self,
        odometer: FineLength,
        has_end_route: bool,
    ) -> Option<(Rider, usize)> {
        let ((due, ticket), (rider, mark)) = self.arrivals.pop_first()?;
        let distance = self.marks[mark].distance;
        let is_last = mark + 1 == self.marks.len();
        if !is_last || self.lap.is_some() {
            let following = if is_last { 0 } else { mark + 1 };
            let next = (
                due + self.marks[following].distance - if is_last { 0 } else { distance },
                ticket,
            );
            self.arrivals.insert(next, (rider, following));
            let divert = self.marks[mark].divert;
            self.forget_offers_unless_at(odometer);
            if divert.is_some() || is_last && has_end_route {
                self.offers.push(Passing {
                    rider,
                    divert,
                    next,
                });
            }
        }
        Some((
            Rider {
                coordinate: distance - rider.length - due,
                ..rider
            },
            mark,
        ))
    }

    fn forget_offers_unless_at(&mut self, odometer: FineLength) {
        if std::mem::replace(&mut self.offered_at, odometer) != odometer {
            self.offers.clear();
        }
    }

    pub fn offers(&mut self, odometer: FineLength) -> &[Passing] {
        self.forget_offers_unless_at(odometer);
        &self.offers
    }

    /// Takes off a load that is on offer, or else the front.
    pub fn remove(&mut self, load: LoadId) {
        let Some(index) = self
            .offers
            .iter()
            .rposition(|offer| offer.rider.load == load)
        else {
            self.riders.pop_back();
            return;
        };
        let Passing { rider, next, .. } = self.offers[index];
        self.offers.retain(|offer| offer.rider.load != load);
        if self.arrivals.remove(&next).is_none() {
            // It has gone on to a mark that is less than a tick further.
            self.arrivals.retain(|_, (other, _)| other.load != load);
        }
        let from = self
            .riders
            .partition_point(|other| other.coordinate < rider.coordinate);
        let index = self
            .riders
            .range(from..)
            .position(|other| other.load == load);
        self.riders.remove(from + index.unwrap_or_default());
    }
}
