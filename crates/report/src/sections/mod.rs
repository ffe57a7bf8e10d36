//! The tables of a run that have a row for each element: one table for each kind.

mod catalog;

use std::cmp::Reverse;

use diorama_base::units::Unit;
use diorama_study::{Estimate, Figure, Results};
use indexmap::IndexMap;

use self::catalog::{Column, DELIVERED, GENERIC, SECTIONS, Section, Shown};
use crate::grid::{Cell, Grid};
use crate::headline::leaves_out_types;
use crate::numbers::{NumberText, brief_decimals, brief_text, unit_of};
use crate::text::{capitalized, printable};

/// The most rows that are all shown.
const MAX_ROWS: usize = 50;
/// The number of rows that are kept if there are more than that.
const KEPT_ROWS: usize = 20;

/// The table of the elements of one kind.
pub struct Block {
    pub heading: String,
    pub grid: Grid,
    /// A word for the rows that are shown if some are left out, such as `busiest`.
    pub kept: &'static str,
    /// The number of rows that are left out.
    pub left_out: usize,
}

/// The name and the results of one row.
type Row<'a> = (String, &'a Figure);

/// A table for each kind that the model has, and one of the load types if the headline cannot show
/// them all. With `show_all`, none is shortened.
pub fn blocks(results: &Results, show_all: bool) -> Vec<Block> {
    let mut rows_by_section = vec![Vec::new(); SECTIONS.len()];
    let mut rows_by_other_kind = IndexMap::<&str, Vec<Row>>::new();
    for (name, element) in &results.elements {
        let Some(kind) = element.at("kind").and_then(Figure::text) else {
            continue;
        };
        let row = (printable(name), element);
        if let Some(index) = section_index(kind) {
            let required = SECTIONS[index].required;
            if required.is_none_or(|path| element.at(path).is_some()) {
                rows_by_section[index].push(row);
            }
        } else if passes_loads(element) {
            rows_by_other_kind.entry(kind).or_default().push(row);
        }
    }

    let mut blocks = Vec::new();
    for (section, rows) in SECTIONS.iter().zip(rows_by_section) {
        blocks.extend(section.block(section.heading, rows, show_all));
    }
    for (kind, rows) in rows_by_other_kind {
        blocks.extend(GENERIC.block(&capitalized(kind), rows, show_all));
    }
    if leaves_out_types(results) {
        blocks.extend(DELIVERED.block(DELIVERED.heading, delivered_rows(results), show_all));
    }
    blocks
}

/// The heading and the value in each column for an element of this kind, or for one of its servers
/// or vehicles.
pub fn row(kind: &str, results: &Figure) -> Vec<(String, String)> {
    let columns = match section_index(kind) {
        Some(index) => SECTIONS[index].columns,
        None if passes_loads(results) => GENERIC.columns,
        None => &[],
    };
    let mut row = Vec::new();
    for column in columns {
        if column.is_needed_for(results)
            && let Some(figure) = results.at(column.path)
        {
            row.push((column.heading.to_owned(), brief_text(Some(figure))));
        }
    }
    row
}

fn section_index(kind: &str) -> Option<usize> {
    let mut sections = SECTIONS.iter();
    sections.position(|section| section.kinds.contains(&kind))
}

/// Whether these are the results of an element that loads pass.
fn passes_loads(results: &Figure) -> bool {
    results.at("throughput").is_some()
}

/// A row for each load type that reaches a sink.
fn delivered_rows(results: &Results) -> Vec<Row<'_>> {
    let types = results
        .total()
        .and_then(|total| total.at("delivered")?.fields());
    types
        .into_iter()
        .flatten()
        .filter(|(_, delivered)| delivered.mean_at("done") > 0.0)
        .map(|(name, delivered)| (printable(name), delivered))
        .collect()
}

impl Section {
    /// The table of these elements, or `None` if there are none.
    fn block(&self, heading: &str, mut elements: Vec<Row>, show_all: bool) -> Option<Block> {
        if elements.is_empty() {
            return None;
        }
        let max_rows = if show_all { usize::MAX } else { MAX_ROWS };
        let mut left_out = self.shorten(&mut elements, max_rows);
        let mut rows = Vec::new();
        for (name, results) in elements {
            let mut details = self.breakdown_rows(results);
            left_out += self.shorten(&mut details, max_rows);
            rows.push((name, results));
            rows.extend(details);
        }
        let mut grid = Grid::default();
        grid.add_column(heading, rows.iter().map(|(name, _)| Cell::plain(name)));
        for column in self.columns {
            if rows.iter().any(|(_, row)| column.is_needed_for(row)) {
                grid.add_column(column.heading, column.cells(&rows));
            }
        }
        Some(Block {
            heading: heading.to_owned(),
            grid,
            kept: self.order.superlative,
            left_out,
        })
    }

    /// The indented rows below an element's own. A single one would only repeat that.
    fn breakdown_rows<'a>(&self, results: &'a Figure) -> Vec<Row<'a>> {
        let members = self.breakdown.and_then(|name| results.at(name)?.fields());
        let rows: Vec<Row> = members
            .into_iter()
            .flatten()
            .filter(|(_, member)| member.mean_at("done") + member.mean_at("count") > 0.0)
            .map(|(key, member)| (format!("  {}", printable(key)), member))
            .collect();
        if rows.len() > 1 { rows } else { Vec::new() }
    }

    /// Keeps only the most important rows if there are too many, and gives the number left out.
    fn shorten(&self, rows: &mut Vec<Row>, max_rows: usize) -> usize {
        if rows.len() <= max_rows {
            return 0;
        }
        rows.sort_by_cached_key(|(_, results)| {
            let paths = self.order.paths.iter();
            let importance: f64 = paths.map(|path| results.mean_at(path)).sum();
            // The bits of floats that are not negative sort as the floats do.
            Reverse(importance.to_bits())
        });
        rows.drain(KEPT_ROWS..).len()
    }
}

impl Column {
    /// Whether a row with these results calls for the column.
    fn is_needed_for(&self, results: &Figure) -> bool {
        let has_no_value = |path| matches!(results.at(path), Some(Figure::Missing));
        match self.shown {
            Shown::Always => true,
            Shown::IfAboveZero => results.mean_at(self.path) > 0.0,
            Shown::IfDefined => !has_no_value(self.path),
            Shown::InPlaceOf(other) => has_no_value(other),
        }
    }

    /// The column's cells. Each number has the unit that suits it, and those that share a unit
    /// share their decimals too.
    fn cells(&self, rows: &[Row]) -> Vec<Cell> {
        let figures = rows.iter().map(|(_, results)| results.at(self.path));
        let mut by_unit = IndexMap::<String, (Unit, Vec<Estimate>)>::new();
        for estimate in figures.clone().flatten().filter_map(Figure::estimate) {
            let unit = unit_of(estimate);
            let entry = by_unit.entry(unit.text().to_owned());
            let (_, estimates) = entry.or_insert((unit, Vec::new()));
            estimates.push(self.intervals.apply(estimate));
        }
        let decimals: IndexMap<&str, usize> = by_unit
            .iter()
            .map(|(text, (unit, estimates))| (text.as_str(), brief_decimals(estimates, unit)))
            .collect();
        let format = |estimate: &Estimate| {
            let unit = unit_of(estimate);
            NumberText::with_decimals(
                &self.intervals.apply(estimate),
                &unit,
                decimals[unit.text()],
            )
        };
        figures.map(|figure| Cell::of(figure, format)).collect()
    }
}

#[cfg(test)]
mod tests {
    use diorama_base::units::Dimension;
    use diorama_study::{Scale, Settings};

    use super::*;

    #[test]
    fn a_kind_with_no_section_gets_a_table_of_its_own() {
        let rate = Estimate::exact(0.01, Scale::Natural(Dimension::RATE));
        let fields = [
            ("kind".into(), Figure::Text("chute".into())),
            ("throughput".into(), Figure::Number(rate)),
        ];
        let chute = Figure::Record(fields.into_iter().collect());
        assert_eq!(row("chute", &chute), [("throughput".into(), "36/h".into())]);

        let results = Results {
            run: Settings {
                duration: None,
                until: None,
                warmup: 0.0,
                warmup_is_auto: false,
                seed: 1,
                replications: 1,
                precision: None,
            },
            elements: [("slide".into(), chute)].into_iter().collect(),
            reports: IndexMap::default(),
            growth: None,
            closed: None,
        };
        let blocks = blocks(&results, false);
        assert_eq!(blocks.len(), 1);
        assert_eq!(blocks[0].heading, "Chute");
        assert!(blocks[0].grid.render().contains("slide"));
    }
}
