//! Keeps the results of a variant in about a tenth of the memory, since a sweep holds those of all.
//!
//! A tree of figures mostly repeats a few names and units, and many of its numbers are 0. So it is
//! written depth first into bytes, with each text and each scale as an index into a table.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::figure::{Estimate, Figure, Figures, Scale};
use super::results::Results;

// The first byte of a figure.
const MISSING: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const TEXT: u8 = 3;
const LIST: u8 = 4;
const RECORD: u8 = 5;
/// A number, to which the flags below are added.
const NUMBER: u8 = 1 << 7;
const IS_EXTREME: u8 = 1 << 0;
const HAS_HALF_WIDTH: u8 = 1 << 1;
/// Its mean is 0, and is left out.
const MEAN_IS_ZERO: u8 = 1 << 2;
/// Its half-width is 0 or absent, and is left out.
const HALF_WIDTH_IS_ZERO: u8 = 1 << 3;

/// [`Results`] whose elements are packed. Its serde form is theirs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Results", into = "Results")]
pub(super) struct PackedResults {
    summary: Results,
    /// The figures of all elements.
    bytes: Box<[u8]>,
    texts: Box<[Arc<str>]>,
    scales: Box<[Scale]>,
}

impl PackedResults {
    /// The results that [`Results::summarize`] keeps.
    pub fn summary(&self) -> &Results {
        &self.summary
    }

    pub fn unpack(&self) -> Results {
        let mut unpacker = Unpacker {
            packed: self,
            bytes: self.bytes.iter(),
        };
        Results {
            elements: unpacker.record(),
            ..self.summary.clone()
        }
    }
}

impl From<Results> for PackedResults {
    fn from(mut results: Results) -> PackedResults {
        let mut packer = Packer::default();
        packer.record(&results.elements);
        results.summarize();
        PackedResults {
            summary: results,
            bytes: packer.bytes.as_slice().into(),
            texts: packer.texts.into_iter().collect(),
            scales: packer.scales.into(),
        }
    }
}

impl From<PackedResults> for Results {
    fn from(packed: PackedResults) -> Results {
        packed.unpack()
    }
}

#[derive(Default)]
struct Packer {
    bytes: Vec<u8>,
    texts: IndexSet<Arc<str>, RandomState>,
    scales: Vec<Scale>,
}

impl Packer {
    fn record(&mut self, fields: &Figures) {
        self.count(fields.len());
        for (name, figure) in fields {
            self.text(name.clone());
            self.figure(figure);
        }
    }

    fn figure(&mut self, figure: &Figure) {
        match figure {
            Figure::Missing => self.bytes.push(MISSING),
            Figure::Truth(false) => self.bytes.push(FALSE),
            Figure::Truth(true) => self.bytes.push(TRUE),
            Figure::Number(estimate) => self.estimate(estimate),
            Figure::Text(text) => {
                self.bytes.push(TEXT);
                self.text(text.as_str().into());
            }
            Figure::List(items) => {
                self.bytes.push(LIST);
                self.count(items.len());
                for item in items {
                    self.figure(item);
                }
            }
            Figure::Record(fields) => {
                self.bytes.push(RECORD);
                self.record(fields);
            }
        }
    }

    fn estimate(&mut self, estimate: &Estimate) {
        let mean = estimate.mean.to_bits();
        let half_width = estimate.half_width.map_or(0, f64::to_bits);
        let flag = |flag: u8, holds: bool| if holds { flag } else { 0 };
        self.bytes.push(
            NUMBER
                | flag(IS_EXTREME, estimate.is_extreme)
                | flag(HAS_HALF_WIDTH, estimate.half_width.is_some())
                | flag(MEAN_IS_ZERO, mean == 0)
                | flag(HALF_WIDTH_IS_ZERO, half_width == 0),
        );
        for bits in [mean, half_width] {
            if bits != 0 {
                self.bytes.extend(bits.to_le_bytes());
            }
        }
        let known = self
            .scales
            .iter()
            .position(|scale| *scale == estimate.scale);
        self.count(known.unwrap_or(self.scales.len()));
        if known.is_none() {
            self.scales.push(estimate.scale.clone());
        }
    }

    fn text(&mut self, text: Arc<str>) {
        let (index, _) = self.texts.insert_full(text);
        self.count(index);
    }

    /// Writes a whole number as LEB128: seven bits in each byte, whose top bit says that more follow.
    fn count(&mut self, mut count: usize) {
        while count >= 0x80 {
            self.bytes.push(count as u8 | 0x80);
            count >>= 7;
        }
        self.bytes.push(count as u8);
    }
}

/// Reads what a [`Packer`] has written. The bytes never leave the process, so they are sound.
struct Unpacker<'p> {
    packed: &'p PackedResults,
    bytes: std::slice::Iter<'p, u8>,
}

impl<'p> Unpacker<'p> {
    fn record(&mut self) -> Figures {
        (0..self.count())
            .map(|_| (self.text().clone(), self.figure()))
            .collect()
    }

    fn figure(&mut self) -> Figure {
        match self.byte() {
            MISSING => Figure::Missing,
            FALSE => Figure::Truth(false),
            TRUE => Figure::Truth(true),
            TEXT => Figure::Text(self.text().to_string()),
            LIST => Figure::List((0..self.count()).map(|_| self.figure()).collect()),
            RECORD => Figure::Record(self.record()),
            flags => Figure::Number(self.estimate(flags)),
        }
    }

    fn estimate(&mut self, flags: u8) -> Estimate {
        let has = |flag: u8| flags & flag != 0;
        let mean = if has(MEAN_IS_ZERO) {
            0.0
        } else {
            self.number()
        };
        let half_width = if has(HALF_WIDTH_IS_ZERO) {
            0.0
        } else {
            self.number()
        };
        Estimate {
            mean,
            half_width: has(HAS_HALF_WIDTH).then_some(half_width),
            scale: self.packed.scales[self.count()].clone(),
            is_extreme: has(IS_EXTREME),
        }
    }

    fn number(&mut self) -> f64 {
        f64::from_le_bytes(std::array::from_fn(|_| self.byte()))
    }

    fn text(&mut self) -> &'p Arc<str> {
        &self.packed.texts[self.count()]
    }

    fn count(&mut self) -> usize {
        let mut count = 0;
        let mut shift = 0;
        loop {
            let byte = self.byte();
            count |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return count;
            }
            shift += 7;
        }
    }

    fn byte(&mut self) -> u8 {
        self.bytes.next().copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use diorama_base::source::MemoryFiles;
    use diorama_compiler::Overrides;

    use super::*;
    use crate::{Monitor, Project};

    /// The results of a line of 200 stations, whose names need indices of two bytes.
    fn results_of_a_line() -> Results {
        let text = "source parts { every: exponential(10 s) }
            for i in 0..200 {
              station s[i] { time: exponential(1 s) }
              if i > 0 { s[i - 1] -> s[i] }
            }
            sink out
            parts -> s[0]
            s[199] -> out
            run { duration: 5 min, replications: 2 }";
        let files = MemoryFiles::default().with("m", text);
        let project = Project::new(files, "m".as_ref(), Overrides::default());
        let model = project.compile().model.unwrap();
        let study = crate::run(&model, None, None, &Monitor::default());
        study.unwrap().results
    }

    #[test]
    fn every_kind_of_figure_comes_back_bit_for_bit() {
        let mut results = results_of_a_line();
        let odd_ones = vec![
            Figure::Missing,
            Figure::Truth(true),
            Figure::List(Vec::new()),
            Figure::Number(Estimate::exact(-0.0, Scale::percent())),
        ];
        results
            .elements
            .insert("odd".into(), Figure::List(odd_ones));
        let stored = serde_json::to_string(&results).unwrap();
        let packed = PackedResults::from(results);
        assert_eq!(serde_json::to_string(&packed).unwrap(), stored);
    }

    #[test]
    fn a_station_takes_under_400_bytes_and_is_not_in_the_summary() {
        // It has 23 figures, of which at most 14 are not 0: 23 × 3 + 14 × 16 bytes, and its share.
        let packed = PackedResults::from(results_of_a_line());
        assert!(packed.bytes.len() < 200 * 400);
        let names: Vec<&str> = packed.summary.elements.keys().map(|name| &**name).collect();
        assert_eq!(names, ["total", "parts"]);
        assert!(packed.summary.total().is_some());
    }
}
