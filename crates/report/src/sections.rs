//! The part of a run's table that has a block for each kind of element, and a row for each element.

use std::sync::Arc;

use diorama_base::units::Unit;
use diorama_study::{Estimate, Figure, Results};
use indexmap::IndexMap;

use super::figures::{Reading, brief_decimals, briefly, mean_alone, own_unit};
use super::grid::{Cell, Grid};
use super::headline::leaves_out_types;
use super::text::printable;

/// A block with more rows than `MAX_ROWS` shows only `TOP_ROWS` of them.
const MAX_ROWS: usize = 50;
const TOP_ROWS: usize = 20;

struct Section {
    heading: &'static str,
    kinds: &'static [&'static str],
    /// The results whose sum says which rows matter most, and a word for those rows.
    rank: (&'static [&'static str], &'static str),
    /// A record of results whose members get rows of their own.
    parts: Option<&'static str>,
    columns: &'static [Column],
}

struct Column {
    heading: &'static str,
    path: &'static str,
    weight: Weight,
}

#[derive(PartialEq)]
enum Weight {
    /// Shown with its interval.
    Main,
    Usual,
    /// Shown only if some row has more than 0.
    Occasional,
}

const fn main(heading: &'static str, path: &'static str) -> Column {
    Column {
        heading,
        path,
        weight: Weight::Main,
    }
}

const fn usual(heading: &'static str, path: &'static str) -> Column {
    Column {
        heading,
        path,
        weight: Weight::Usual,
    }
}

const fn occasional(heading: &'static str, path: &'static str) -> Column {
    Column {
        heading,
        path,
        weight: Weight::Occasional,
    }
}

const THROUGHPUT: Column = main("throughput", "throughput");
const UTILIZATION: Column = main("utilization", "utilization");
const BLOCKED: Column = occasional("blocked", "blocked");
const DOWN: Column = occasional("down", "down");
const OFF_SHIFT: Column = occasional("off shift", "off_shift");
const DROPPED: Column = occasional("dropped", "dropped");
const WIP: Column = main("wip", "wip.mean");
const MAX_WIP: Column = usual("max wip", "wip.max");
const STAY: Column = main("stay", "stay.mean");
const DELIVERY: &[Column] = &[
    THROUGHPUT,
    usual("done", "done"),
    main("lead time", "lead.mean"),
    usual("median", "lead.median"),
    usual("p95", "lead.p95"),
    usual("max", "lead.max"),
];

const fn section(
    heading: &'static str,
    kinds: &'static [&'static str],
    columns: &'static [Column],
) -> Section {
    Section {
        heading,
        kinds,
        rank: (&["done", "count"], "busiest"),
        parts: None,
        columns,
    }
}

const SECTIONS: &[Section] = &[
    section(
        "Source",
        &["source"],
        &[
            THROUGHPUT,
            usual("created", "created"),
            DROPPED,
            occasional("backlog", "wip.mean"),
            occasional("wait", "stay.mean"),
        ],
    ),
    Section {
        rank: (&["utilization", "in_setup", "down"], "busiest"),
        ..section(
            "Station",
            &["station", "combiner", "separator"],
            &[
                usual("throughput", "throughput"),
                UTILIZATION,
                occasional("setup", "in_setup"),
                occasional("waiting", "waiting"),
                BLOCKED,
                DOWN,
                OFF_SHIFT,
                usual("idle", "idle"),
                occasional("queue", "queue_length.mean"),
                occasional("wait", "wait.mean"),
            ],
        )
    },
    Section {
        rank: (&["wip.mean"], "fullest"),
        ..section(
            "Buffer",
            &["buffer"],
            &[
                usual("throughput", "throughput"),
                WIP,
                MAX_WIP,
                STAY,
                DROPPED,
            ],
        )
    },
    Section {
        rank: (&["wip.mean"], "fullest"),
        ..section(
            "Belt",
            &["belt"],
            &[
                usual("throughput", "throughput"),
                WIP,
                MAX_WIP,
                STAY,
                occasional("stopped", "stopped"),
                DOWN,
            ],
        )
    },
    section(
        "Vehicle",
        &["vehicle"],
        &[
            usual("trips", "trips"),
            UTILIZATION,
            usual("loaded", "loaded"),
            usual("empty", "empty"),
            occasional("handling", "handling"),
            BLOCKED,
            occasional("charging", "charging"),
            DOWN,
            OFF_SHIFT,
            usual("idle", "idle"),
        ],
    ),
    Section {
        rank: (&["utilization"], "busiest"),
        ..section(
            "Resource",
            &["resource"],
            &[
                UTILIZATION,
                main("wait", "wait.mean"),
                usual("max wait", "wait.max"),
            ],
        )
    },
    section(
        "Inlet",
        &["inlet"],
        &[
            usual("bodies", "count"),
            main("mass", "total_mass"),
            usual("removed", "removed.total_mass"),
            usual("remaining", "remaining.total_mass"),
            occasional("lost", "lost.total_mass"),
            BLOCKED,
            occasional("wip", "wip.mean"),
            occasional("stay", "stay.mean"),
            DROPPED,
        ],
    ),
    section(
        "Outlet",
        &["outlet"],
        &[
            usual("bodies", "count"),
            main("mass", "total_mass"),
            occasional("throughput", "throughput"),
            occasional("queue", "wip.mean"),
            occasional("wait", "stay.mean"),
        ],
    ),
    section(
        "Breakdown",
        &["breakdown"],
        &[main("failures", "count"), main("downtime", "downtime")],
    ),
    section("Gate", &["gate"], &[THROUGHPUT, main("opened", "opened")]),
    section(
        "Sensor",
        &["sensor"],
        &[
            usual("count", "count"),
            main("covered", "covered"),
            main("blocked", "blocked"),
        ],
    ),
    Section {
        parts: Some("by_type"),
        ..section("Sink", &["sink"], DELIVERY)
    },
    Section {
        parts: Some("groups"),
        ..section(
            "Tally",
            &["tally"],
            &[
                usual("count", "count"),
                main("mean", "mean"),
                usual("min", "min"),
                usual("median", "median"),
                usual("p95", "p95"),
                usual("max", "max"),
                usual("sum", "sum"),
            ],
        )
    },
];

/// The elements of one kind.
pub struct Block {
    pub heading: &'static str,
    pub grid: Grid,
    /// A word for the rows that are shown, such as `busiest`, where some are left out.
    pub kept: &'static str,
    pub left_out: usize,
}

/// A block for each kind that the model has, and one of the load types if the headline cannot show them all. With
/// `all`, none is shortened.
pub fn blocks(results: &Results, all: bool) -> impl Iterator<Item = Block> {
    let kinds = SECTIONS.iter().filter_map(move |section| {
        section.block(
            results
                .elements
                .iter()
                .filter(|(_, own)| section.covers(own)),
            all,
        )
    });
    let types = results
        .total()
        .and_then(|total| total.at("delivered")?.fields())
        .filter(|_| leaves_out_types(results));
    let delivered = types
        .into_iter()
        .flatten()
        .filter(|(_, own)| own.mean_at("done") > 0.0);
    kinds.chain(section("Delivered", &[], DELIVERY).block(delivered, all))
}

/// The headings and values of the row of an element of this kind, or of one of its servers or vehicles.
pub fn row(kind: &str, results: &Figure) -> Vec<(String, String)> {
    let columns = SECTIONS
        .iter()
        .filter(|section| section.kinds.contains(&kind))
        .flat_map(|section| section.columns);
    let shown = columns
        .filter(|column| column.weight != Weight::Occasional || results.mean_at(column.path) > 0.0);
    shown
        .filter_map(|column| {
            Some((
                column.heading.to_owned(),
                briefly(Some(results.at(column.path)?)),
            ))
        })
        .collect()
}

type Row<'a> = (String, &'a Figure);

impl Section {
    fn covers(&self, results: &Figure) -> bool {
        results
            .at("kind")
            .and_then(Figure::text)
            .is_some_and(|kind| self.kinds.contains(&kind))
    }

    fn block<'a>(
        &self,
        own: impl Iterator<Item = (&'a Arc<str>, &'a Figure)>,
        all: bool,
    ) -> Option<Block> {
        let (own, mut left_out) = self.shortened(
            own.map(|(name, results)| (printable(name), results))
                .collect(),
            all,
        );
        let mut rows = Vec::new();
        for (name, results) in own {
            rows.push((name, results));
            let parts = self
                .parts
                .and_then(|parts| results.at(parts)?.fields())
                .into_iter()
                .flatten();
            let parts =
                parts.filter(|(_, part)| part.mean_at("done") + part.mean_at("count") > 0.0);
            let parts: Vec<Row> = parts
                .map(|(key, part)| (format!("  {}", printable(key)), part))
                .collect();
            let (parts, more) =
                self.shortened(if parts.len() > 1 { parts } else { Vec::new() }, all);
            rows.extend(parts);
            left_out += more;
        }
        if rows.is_empty() {
            return None;
        }
        let mut grid = Grid::default();
        grid.push(self.heading, rows.iter().map(|(name, _)| Cell::plain(name)));
        for column in self.columns {
            if column.weight != Weight::Occasional
                || rows.iter().any(|(_, row)| row.mean_at(column.path) > 0.0)
            {
                grid.push(column.heading, column.cells(&rows));
            }
        }
        Some(Block {
            heading: self.heading,
            grid,
            kept: self.rank.1,
            left_out,
        })
    }

    /// The rows to show, and how many are left out.
    fn shortened<'a>(&self, mut rows: Vec<Row<'a>>, all: bool) -> (Vec<Row<'a>>, usize) {
        if all || rows.len() <= MAX_ROWS {
            return (rows, 0);
        }
        let rank = |(_, results): &Row| {
            self.rank
                .0
                .iter()
                .map(|path| results.mean_at(path))
                .sum::<f64>()
        };
        // The bits of floats that are not negative sort as the floats do.
        rows.sort_by_cached_key(|row| std::cmp::Reverse(rank(row).to_bits()));
        let left_out = rows.drain(TOP_ROWS..).len();
        (rows, left_out)
    }
}

impl Column {
    /// Each number has its own unit, and those that share one share their decimals too.
    fn cells(&self, rows: &[Row]) -> Vec<Cell> {
        let shown = |estimate: &Estimate| {
            if self.weight == Weight::Main {
                estimate.clone()
            } else {
                mean_alone(estimate)
            }
        };
        let mut by_unit = IndexMap::<String, (Unit, Vec<Estimate>)>::new();
        for estimate in rows
            .iter()
            .filter_map(|(_, results)| results.at(self.path)?.estimate())
        {
            let unit = own_unit(estimate);
            by_unit
                .entry(unit.text().to_owned())
                .or_insert((unit, Vec::new()))
                .1
                .push(shown(estimate));
        }
        let decimals = |(unit, all): &(Unit, Vec<Estimate>)| {
            brief_decimals(&all.iter().collect::<Vec<_>>(), unit)
        };
        let decimals: IndexMap<&str, usize> = by_unit
            .iter()
            .map(|(text, group)| (text.as_str(), decimals(group)))
            .collect();
        let read = |estimate: &Estimate| {
            let unit = own_unit(estimate);
            Reading::with_decimals(&shown(estimate), &unit, decimals[unit.text()])
        };
        rows.iter()
            .map(|(_, results)| Cell::of(results.at(self.path), read))
            .collect()
    }
}
