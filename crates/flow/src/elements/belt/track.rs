//! The loads on a sorter or a loop. It is rigid, so each keeps its coordinate, but they come and go
//! anywhere.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use diorama_ir::LoadId;

use super::cells::Cells;
use super::drive::{Bounds, FineLength, Line};
use super::marks::Marks;
use super::{Limits, Rider};

/// The loads of a sorter or a loop, and when each will reach its next mark.
pub struct Track {
    /// The length of a loop. On one, coordinates are kept from 0 up to this.
    lap: Option<FineLength>,
    /// The loads by rising coordinate, so the front is last.
    riders: BTreeMap<Place, Rider>,
    pub marks: Marks,
    /// The trays of a loop that has them.
    pub cells: Option<Box<Cells>>,
    /// For each load, the odometer reading at which its head reaches its next stop, and that mark.
    arrivals: BTreeMap<MarkArrival, (Rider, usize)>,
    boarded: u64,
    /// The loads whose heads were at a way out when the odometer read `offered_at`.
    offers: Vec<Passing>,
    offered_at: FineLength,
}

/// The odometer reading, and the order of getting on.
type MarkArrival = (FineLength, u64);

/// A coordinate, and the order of getting on. Of two loads at one point, the later is behind.
type Place = (FineLength, Reverse<u64>);

/// A load whose head has reached a mark.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub rider: Rider,
    pub mark: usize,
    at: MarkArrival,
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
    pub fn new(lap: Option<FineLength>, marks: Marks, cells: Option<Box<Cells>>) -> Track {
        Track {
            lap,
            riders: BTreeMap::new(),
            marks,
            cells,
            arrivals: BTreeMap::new(),
            boarded: 0,
            offers: Vec::new(),
            offered_at: 0,
        }
    }

    /// The loads by rising coordinate.
    pub fn riders(&self) -> impl ExactSizeIterator<Item = &Rider> {
        self.riders.values()
    }

    /// The load that is nearest to the end. A loop has none.
    pub fn front(&self) -> Option<&Rider> {
        let (_, front) = self.riders.last_key_value()?;
        self.lap.is_none().then_some(front)
    }

    fn wrapped(&self, coordinate: FineLength) -> FineLength {
        self.lap
            .map_or(coordinate, |lap| coordinate.rem_euclid(lap))
    }

    /// The tail that must first be `pitch` beyond `tail`, for a load to get on there.
    pub fn obstacle(&self, tail: FineLength, ahead: &Limits) -> Bounds {
        let belt = ahead.belt;
        let coordinate = self.wrapped(tail - belt.position - belt.slack);
        let place = (coordinate, Reverse(u64::MAX));
        let mut next = self.riders.range(place..).next();
        let mut last = self.riders.range(..place).next_back();
        if self.lap.is_some() {
            next = next.or_else(|| self.riders.first_key_value());
            last = last.or_else(|| self.riders.last_key_value());
        }
        let at = |offset: FineLength| {
            Bounds::of(Line {
                position: tail - belt.slack + offset,
                ..belt
            })
        };
        match (
            last.map(|(_, last)| (last.pitch, self.wrapped(coordinate - last.coordinate))),
            next,
        ) {
            (Some((pitch, behind)), _) if behind + 2 * belt.slack < pitch => at(-behind),
            (_, Some((_, next))) => at(self.wrapped(next.coordinate - coordinate)),
            (_, None) => ahead.departed(),
        }
    }

    /// Whether no gap in a loop is wide enough for such a load.
    pub fn is_full_for(&self, pitch: FineLength, slack: FineLength) -> bool {
        if let Some(cells) = &self.cells {
            return cells.is_full();
        }
        let Some(lap) = self.lap else {
            return false;
        };
        let Some(first) = self.riders().next() else {
            return false;
        };
        let nexts = self
            .riders()
            .skip(1)
            .map(|rider| rider.coordinate)
            .chain([first.coordinate + lap]);
        self.riders()
            .zip(nexts)
            .all(|(rider, next)| next - rider.coordinate + 2 * slack < rider.pitch + pitch)
    }

    /// Sets a load down. Its `itinerary` is the diverts that may take it, or with `None` all.
    pub fn board(&mut self, rider: Rider, belt: Line, itinerary: Option<&[u32]>) {
        let head = belt.position + rider.coordinate + rider.length;
        let head = if self.lap.is_some_and(|lap| head - belt.slack > lap) {
            self.wrapped(head)
        } else {
            head
        };
        let next = self.marks.first_from(head - belt.slack);
        let mark = self.marks.next_stop(next, head, rider.length, itinerary);
        let rider = Rider {
            coordinate: self.wrapped(rider.coordinate),
            ..rider
        };
        if let Some(cells) = &mut self.cells {
            cells.fill(rider.coordinate);
        }
        self.boarded += 1;
        let due = belt.position + self.marks.all[mark].distance - head;
        self.arrivals.insert((due, self.boarded), (rider, mark));
        self.riders
            .insert((rider.coordinate, Reverse(self.boarded)), rider);
    }

    /// The odometer reading at which a load next reaches a mark.
    pub fn next_due(&self) -> Option<FineLength> {
        self.arrivals.first_key_value().map(|((due, _), _)| *due)
    }

    /// Takes the next arrival at a mark. The load must then [go on](Track::go_on).
    pub fn take_next_arrival(&mut self) -> Option<Arrival> {
        let (at, (rider, mark)) = self.arrivals.pop_first()?;
        Some(Arrival { rider, mark, at })
    }

    /// The coordinate that an arriving load has on this lap.
    pub fn coordinate_on_lap(&self, arrival: &Arrival) -> FineLength {
        let (due, _) = arrival.at;
        self.marks.all[arrival.mark].distance - arrival.rider.length - due
    }

    /// Notes the next stop of a load that has arrived, and offers it if it is at a way out. At the
    /// end of an open sorter it does neither.
    pub fn go_on(
        &mut self,
        arrival: Arrival,
        itinerary: Option<&[u32]>,
        odometer: FineLength,
        has_end_route: bool,
    ) {
        let Arrival { rider, mark, at } = arrival;
        let (due, ticket) = at;
        let is_end = self.marks.is_end(mark);
        if is_end && self.lap.is_none() {
            return;
        }
        let (following, head) = if is_end {
            (0, 0)
        } else {
            (mark + 1, self.marks.all[mark].distance)
        };
        let stop = self
            .marks
            .next_stop(following, head, rider.length, itinerary);
        let next = (due + self.marks.all[stop].distance - head, ticket);
        self.arrivals.insert(next, (rider, stop));
        let divert = self.marks.all[mark].divert;
        self.forget_offers_unless_at(odometer);
        if divert.is_some() || is_end && has_end_route {
            self.offers.push(Passing {
                rider,
                divert,
                next,
            });
        }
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
            self.riders.pop_last();
            return;
        };
        let Passing { rider, next, .. } = self.offers[index];
        self.offers.retain(|offer| offer.rider.load != load);
        if self.arrivals.remove(&next).is_none() {
            // It has gone on to a mark that is less than a tick further.
            self.arrivals.retain(|_, (other, _)| other.load != load);
        }
        if let Some(cells) = &mut self.cells {
            cells.empty(rider.coordinate);
        }
        let (_, ticket) = next;
        self.riders.remove(&(rider.coordinate, Reverse(ticket)));
    }
}
