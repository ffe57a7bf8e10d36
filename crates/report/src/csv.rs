//! Results and traces as CSV, for a spreadsheet. The numbers of results are those of the JSON.

use std::borrow::Cow;
use std::io::{self, Write};

use diorama_base::units::Unit;
use diorama_engine::TraceRow;
use diorama_ir::{Kind, Model, Time};
use diorama_study::{Estimate, Figure, Figures, Ranking, StudyResult, Sweep};
use indexmap::{IndexMap, IndexSet};

use crate::json::{factor, goal_name, number, result_name};
use crate::sweep_table::measured_sides;

/// A run as CSV, with a row for each result, report and param.
pub fn run(study: &StudyResult) -> String {
    let headings = ["element", "kind", "result", "value", "half_width", "unit"];
    let mut rows = vec![headings.map(String::from)];
    let mut add = |element: &str, kind: &str, leaves: Vec<Leaf>| {
        for leaf in leaves {
            rows.push([
                escape_formula(element).into(),
                kind.to_owned(),
                escape_formula(&leaf.path).into(),
                leaf.value,
                leaf.half_width,
                leaf.unit,
            ]);
        }
    };
    for (element, results) in &study.results.elements {
        let kind = results.at("kind").and_then(Figure::text).unwrap_or("total");
        add(element, kind, element_leaves(results, ""));
    }
    add("", "report", leaves(&study.results.reports, ""));
    add("", "param", param_leaves(&study.params));
    to_text(rows)
}

/// Writes a sweep as CSV, with a row for each variant.
pub fn sweep(sweep: &Sweep, ranking: &Ranking, output: &mut dyn Write) -> io::Result<()> {
    // All rows together may not fit into memory, so each is made twice.
    let rows = || (0..sweep.variants.len()).map(|index| VariantRow::new(sweep, ranking, index));
    // Variants may differ in their elements, so the columns are those of any of them.
    let mut columns = IndexSet::new();
    for row in rows() {
        columns.extend(row.cells.into_keys());
    }
    columns.sort_by(|(a, _), (b, _)| a.cmp(b));
    let mut writer = csv::WriterBuilder::new()
        .buffer_capacity(1 << 16)
        .from_writer(output);
    writer.write_record(headings(&columns)).map_err(io_error)?;
    for row in rows() {
        let cell = |column: &Column| row.cells.get(column).map_or("", String::as_str);
        writer
            .write_record(columns.iter().map(cell))
            .map_err(io_error)?;
    }
    writer.flush()
}

/// The cause of an error in writing, with its kind kept.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        _ => io::ErrorKind::InvalidData.into(),
    }
}

/// The groups of a sweep's columns, from left to right.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Group {
    Params,
    /// The goal, the constraint, and how the variant ranks.
    Standing,
    Reports,
    Results,
}

/// The group and the name of a sweep's column.
type Column = (Group, String);

/// The cells of one variant.
#[derive(Default)]
struct VariantRow {
    cells: IndexMap<Column, String>,
}

impl VariantRow {
    fn new(sweep: &Sweep, ranking: &Ranking, index: usize) -> VariantRow {
        let variant = &sweep.variants[index];
        let standing = &ranking.standings[index];
        let mut row = VariantRow::default();
        for leaf in param_leaves(&variant.varied) {
            row.cells.insert((Group::Params, leaf.path), leaf.value);
        }

        let mut goals = Vec::new();
        let goal_name = goal_name(sweep);
        flatten("goal".into(), goal_name, &standing.goal, &mut goals);
        flatten(
            "difference".into(),
            goal_name,
            &standing.difference,
            &mut goals,
        );
        row.add_measured(Group::Standing, goals);
        for (name, value) in [
            ("feasible", variant.is_feasible().to_string()),
            ("tied", standing.tied.to_string()),
            ("best", (ranking.best == Some(index)).to_string()),
            (
                "error",
                escape_formula(variant.error().unwrap_or_default()).into(),
            ),
            ("undecided", variant.is_undecided().to_string()),
        ] {
            row.cells.insert((Group::Standing, name.to_owned()), value);
        }
        let mut sides = Vec::new();
        for (text, side) in measured_sides(variant) {
            flatten(format!("sides.{text}"), result_name(text), side, &mut sides);
        }
        row.add_measured(Group::Standing, sides);

        if let Some(results) = variant.results() {
            row.add_measured(Group::Reports, leaves(&results.reports, ""));
            for (element, figures) in &results.elements {
                row.add_measured(
                    Group::Results,
                    element_leaves(figures, &format!("{element}.")),
                );
            }
        }
        row
    }

    /// Adds values, each with its half-width if it has one. The standing always has those columns.
    fn add_measured(&mut self, group: Group, leaves: Vec<Leaf>) {
        for leaf in leaves {
            self.cells.insert((group, leaf.path.clone()), leaf.value);
            if !leaf.half_width.is_empty() || group == Group::Standing {
                let name = format!("{}.half_width", leaf.path);
                self.cells.insert((group, name), leaf.half_width);
            }
        }
    }
}

/// The heading of each column. A param or a report with the name of a column of the standing, such
/// as `goal`, says which it is.
fn headings(columns: &IndexSet<Column>) -> Vec<String> {
    let heading = |(group, name): &Column| {
        let clashes = columns.contains(&(Group::Standing, name.clone()));
        match group {
            Group::Params if clashes => format!("params.{name}"),
            Group::Reports if clashes => format!("reports.{name}"),
            _ => escape_formula(name).into(),
        }
    };
    columns.iter().map(heading).collect()
}

/// One number or text in a figure, as cells.
#[derive(Default)]
struct Leaf {
    /// Its full name, such as `each[0].loaded`.
    path: String,
    value: String,
    half_width: String,
    unit: String,
}

/// The leaves of some figures, with a prefix before each path.
fn leaves(figures: &Figures, prefix: &str) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    for (name, figure) in figures {
        flatten(format!("{prefix}{name}"), name, figure, &mut leaves);
    }
    leaves
}

/// The leaves of an element's results, without its `kind`.
fn element_leaves(results: &Figure, prefix: &str) -> Vec<Leaf> {
    let Some(fields) = results.fields() else {
        return Vec::new();
    };
    let kind = format!("{prefix}kind");
    let mut leaves = leaves(fields, prefix);
    leaves.retain(|leaf| leaf.path != kind);
    leaves
}

/// The leaves of params, which are in SI whatever their names.
fn param_leaves(params: &Figures) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    for (name, figure) in params {
        flatten(name.to_string(), "", figure, &mut leaves);
    }
    leaves
}

/// Adds the leaves of the figure at `path`. Its `name` decides its unit, as in [`factor`].
fn flatten(path: String, name: &str, figure: &Figure, leaves: &mut Vec<Leaf>) {
    let text_leaf = |path: String, value: String| Leaf {
        path,
        value,
        ..Leaf::default()
    };
    match figure {
        Figure::List(items) => {
            for (index, item) in items.iter().enumerate() {
                flatten(format!("{path}[{index}]"), name, item, leaves);
            }
        }
        Figure::Record(fields) => {
            for (name, field) in fields {
                flatten(format!("{path}.{name}"), name, field, leaves);
            }
        }
        Figure::Missing => leaves.push(text_leaf(path, String::new())),
        Figure::Text(text) => leaves.push(text_leaf(path, escape_formula(text).into())),
        Figure::Truth(truth) => leaves.push(text_leaf(path, truth.to_string())),
        Figure::Number(estimate) => leaves.push(number_leaf(path, name, estimate)),
    }
}

fn number_leaf(path: String, name: &str, estimate: &Estimate) -> Leaf {
    let factor = factor(name, estimate);
    let cell = |si: f64| number(si * factor).to_string();
    let si = Unit::si(estimate.scale.dimension());
    let unit = if factor != 1.0 {
        "1/h".to_owned()
    } else if si.text().starts_with('/') {
        format!("1{}", si.text())
    } else {
        si.text().to_owned()
    };
    Leaf {
        path,
        value: cell(estimate.mean),
        half_width: estimate.half_width.map(cell).unwrap_or_default(),
        unit,
    }
}

/// A text that a spreadsheet will not take for a formula, which prevents CSV injection.
fn escape_formula(text: &str) -> Cow<'_, str> {
    let may_be_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if may_be_formula {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

fn to_text<R: IntoIterator<Item = String>>(rows: Vec<R>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        // Writing rows of one length to memory cannot fail.
        let _ = writer.write_record(row);
    }
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}

/// The writer of a trace, with a row for each event.
pub struct Trace<'a, W: Write> {
    model: &'a Model,
    writer: csv::Writer<W>,
    /// How many columns it has. Only a model with vehicles has the last.
    width: usize,
    /// The first error, after which nothing more is written. The engine's observer cannot fail, so
    /// it is kept for [`Trace::finish`].
    status: csv::Result<()>,
}

impl<'a, W: Write> Trace<'a, W> {
    /// Starts a trace with its headings.
    pub fn new(model: &'a Model, output: W) -> Self {
        let mut writer = csv::WriterBuilder::new()
            .buffer_capacity(1 << 16)
            .from_writer(output);
        let headings = ["time", "load", "type", "element", "event", "vehicle"];
        let mut kinds = model.elements.iter().map(|element| &element.kind);
        let has_vehicles = kinds.any(|kind| matches!(kind, Kind::Vehicle(_)));
        let width = headings.len() - usize::from(!has_vehicles);
        let status = writer.write_record(&headings[..width]);
        Trace {
            model,
            writer,
            width,
            status,
        }
    }

    /// Writes the row of one event.
    pub fn record(&mut self, row: TraceRow) {
        if self.status.is_err() {
            return;
        }
        let time = exact_seconds(row.time);
        let load = row.load.map(|(id, _)| id.to_string()).unwrap_or_default();
        let load_type = row.load.map_or("", |(_, load_type)| {
            &self.model.load_types[load_type.index()].name
        });
        // Names start with a letter, so none can be taken for a formula.
        let element = &self.model.elements[row.element.index()].name;
        let vehicle = row.vehicle_name(self.model).unwrap_or_default();
        let cells = [
            time.as_str(),
            &load,
            load_type,
            element,
            row.event.name(),
            &vehicle,
        ];
        self.status = self.writer.write_record(&cells[..self.width]);
    }

    /// Flushes the trace, or gives the first error that there has been.
    pub fn finish(mut self) -> io::Result<()> {
        self.status.map_err(io_error)?;
        self.writer.flush()
    }
}

/// A time in seconds, exact to the nanosecond.
fn exact_seconds(time: Time) -> String {
    let text = format!("{}.{:09}", time.0 / 1_000_000_000, time.0 % 1_000_000_000);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
