//! The points along a sorter or a loop at which something happens, and which of them a load must
//! stop at.

use diorama_ir::Length;

use super::drive::{FineLength, fine_length};

/// How far past an eye a tail surely has uncovered it, at any speed.
const CLEARANCE: Length = Length(1_000_000);

/// A point along a track at which something happens: an eye, a divert or the end.
pub struct Mark {
    pub distance: FineLength,
    pub eyes: Vec<usize>,
    /// Its number among the belt's diverts.
    pub divert: Option<u32>,
}

/// The marks of a track.
pub struct Marks {
    /// The marks by rising distance. The last is the end.
    pub all: Vec<Mark>,
    /// The distance of each divert.
    diverts: Vec<FineLength>,
    /// The distances of the eyes, rising.
    eyes: Vec<FineLength>,
    /// Whether a load at the start may still cover an eye: of the belt before, or of its last lap.
    has_eye_before_start: bool,
}

impl Marks {
    pub fn new(length: FineLength, diverts: Vec<FineLength>, is_inline: bool) -> Marks {
        let mark = |distance, divert| Mark {
            distance,
            eyes: Vec::new(),
            divert,
        };
        let at_diverts = diverts
            .iter()
            .zip(0..)
            .map(|(distance, divert)| mark(*distance, Some(divert)));
        Marks {
            all: at_diverts.chain([mark(length, None)]).collect(),
            diverts,
            eyes: Vec::new(),
            has_eye_before_start: is_inline,
        }
    }

    pub fn add_eye(&mut self, eye: usize, distance: FineLength, is_on_loop: bool) {
        let index = self.first_from(distance);
        if self.all[index].distance > distance {
            let mark = Mark {
                distance,
                eyes: Vec::new(),
                divert: None,
            };
            self.all.insert(index, mark);
        }
        self.all[index].eyes.push(eye);
        let place = self.eyes.partition_point(|other| *other < distance);
        self.eyes.insert(place, distance);
        self.has_eye_before_start |= is_on_loop;
    }

    pub fn is_end(&self, mark: usize) -> bool {
        mark + 1 == self.all.len()
    }

    /// The first mark at this distance or further, or else the end.
    pub fn first_from(&self, distance: FineLength) -> usize {
        self.all
            .partition_point(|mark| mark.distance < distance)
            .min(self.all.len() - 1)
    }

    /// The first mark from `next` on at which something may happen to a load of this length whose
    /// head is at `head`: an eye, a divert of its itinerary, or the end.
    ///
    /// A rule may change the load, and so its itinerary, as it covers an eye or uncovers it. In
    /// between, it therefore stops at every mark.
    pub fn next_stop(
        &self,
        next: usize,
        head: FineLength,
        length: FineLength,
        itinerary: Option<&[u32]>,
    ) -> usize {
        let Some(itinerary) = itinerary else {
            return next;
        };
        let from = self.all[next].distance;
        let (eyes_behind, eyes_ahead) = self
            .eyes
            .split_at(self.eyes.partition_point(|eye| *eye < from));
        let start = self.has_eye_before_start.then_some(&0);
        if let Some(eye) = eyes_behind.last().or(start)
            && head - length <= eye + fine_length(CLEARANCE)
        {
            return next;
        }
        let distance_of = |divert: &u32| self.diverts[*divert as usize];
        let passed = itinerary.partition_point(|divert| distance_of(divert) < from);
        let divert = itinerary.get(passed).map(distance_of);
        let nearest = divert.into_iter().chain(eyes_ahead.first().copied()).min();
        nearest.map_or(self.all.len() - 1, |distance| self.first_from(distance))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn metres(metres: u32) -> FineLength {
        fine_length(Length::from_metres(metres.into()))
    }

    /// The distances at which a load of 2 m stops on 20 m of sorter, with a divert at each metre
    /// from 3 m on.
    fn stops(eye: Option<u32>, itinerary: Option<&[u32]>) -> Vec<FineLength> {
        let mut marks = Marks::new(metres(20), (3..20).map(metres).collect(), false);
        if let Some(eye) = eye {
            marks.add_eye(0, metres(eye), false);
        }
        let first = marks.next_stop(0, metres(2), metres(2), itinerary);
        let following = |&mark: &usize| {
            let head = marks.all[mark].distance;
            (!marks.is_end(mark)).then(|| marks.next_stop(mark + 1, head, metres(2), itinerary))
        };
        std::iter::successors(Some(first), following)
            .map(|mark| marks.all[mark].distance)
            .collect()
    }

    #[test]
    fn a_load_stops_only_at_its_own_diverts_and_the_end() {
        assert_eq!(stops(None, Some(&[2, 12])), [5, 15, 20].map(metres));
        assert_eq!(stops(None, Some(&[])), [metres(20)]);
        assert_eq!(stops(None, None).len(), 18);
    }

    #[test]
    fn a_load_stops_at_every_divert_until_it_has_uncovered_an_eye() {
        assert_eq!(
            stops(Some(8), Some(&[12])),
            [8, 9, 10, 11, 15, 20].map(metres)
        );
    }
}
