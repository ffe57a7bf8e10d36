//! Results and traces for a spreadsheet. Numbers are those of the JSON.

use std::borrow::Cow;
use std::io::{self, Write};

use diorama_base::units::Unit;
use diorama_engine::TraceRow;
use diorama_ir::{Model, Time};
use diorama_study::{Figure, Figures, Ranking, StudyResult, Sweep};
use indexmap::{IndexMap, IndexSet};

use super::json::{factor, goal_name, number, result_name};
use super::sweep_table::is_literal;

/// A row for each param, result and report.
pub fn run(findings: &StudyResult) -> String {
    let mut rows =
        vec![["element", "kind", "result", "value", "half_width", "unit"].map(String::from)];
    let mut add = |element: &str, kind: &str, leaves: Vec<Leaf>| {
        for Leaf {
            path,
            value,
            half_width,
            unit,
        } in leaves
        {
            rows.push([
                inert(element).into(),
                kind.to_owned(),
                inert(&path).into(),
                value,
                half_width,
                unit,
            ]);
        }
    };
    for (element, results) in &findings.results.elements {
        let kind = results.at("kind").and_then(Figure::text).unwrap_or("total");
        let leaves = results
            .fields()
            .map(|fields| leaves(fields, ""))
            .unwrap_or_default();
        add(
            element,
            kind,
            leaves
                .into_iter()
                .filter(|leaf| leaf.path != "kind")
                .collect(),
        );
    }
    add("", "report", leaves(&findings.results.reports, ""));
    add("", "param", param_leaves(&findings.params));
    written(rows)
}

/// A row for each variant.
pub fn sweep(sweep: &Sweep, ranking: &Ranking) -> String {
    let mut rows = Vec::new();
    for (place, (variant, standing)) in sweep.variants.iter().zip(&ranking.standings).enumerate() {
        let mut row = IndexMap::new();
        row.extend(
            param_leaves(&variant.varied)
                .into_iter()
                .map(|leaf| ((0, leaf.path), leaf.value)),
        );
        let mut measured = Vec::new();
        for (path, figure) in [
            ("goal", &standing.goal),
            ("difference", &standing.difference),
        ] {
            flatten(path.to_owned(), goal_name(sweep), figure, &mut measured);
        }
        add_measured(&mut row, 1, measured);
        let marks = [
            ("feasible", variant.is_feasible()),
            ("tied", standing.tied),
            ("best", ranking.best == Some(place)),
        ];
        row.extend(marks.map(|(name, mark)| ((1, name.to_owned()), mark.to_string())));
        row.insert(
            (1, "error".to_owned()),
            inert(variant.error().unwrap_or_default()).into(),
        );
        row.insert(
            (1, "undecided".to_owned()),
            variant.is_undecided().to_string(),
        );
        let mut sides = Vec::new();
        for (text, side) in variant
            .run()
            .into_iter()
            .flat_map(|run| &run.sides)
            .filter(|(text, _)| !is_literal(text))
        {
            flatten(format!("sides.{text}"), result_name(text), side, &mut sides);
        }
        add_measured(&mut row, 1, sides);
        if let Some(results) = variant.results() {
            add_measured(&mut row, 2, leaves(&results.reports, ""));
            for (element, figures) in &results.elements {
                let leaves = figures
                    .fields()
                    .map(|fields| leaves(fields, &format!("{element}.")))
                    .unwrap_or_default();
                let kind = format!("{element}.kind");
                add_measured(
                    &mut row,
                    3,
                    leaves
                        .into_iter()
                        .filter(|leaf| leaf.path != kind)
                        .collect(),
                );
            }
        }
        rows.push(row);
    }
    // Variants may differ in their elements.
    let mut columns: IndexSet<&Column> = rows.iter().flat_map(IndexMap::keys).collect();
    columns.sort_by(|a, b| a.0.cmp(&b.0));
    let cells = |row: &Row| {
        columns
            .iter()
            .map(|column| row.get(*column).cloned().unwrap_or_default())
            .collect()
    };
    written(
        [headings(&columns)]
            .into_iter()
            .chain(rows.iter().map(cells)),
    )
}

/// Its group (params, standing, reports, results) and its name.
type Column = (usize, String);
type Row = IndexMap<Column, String>;

fn add_measured(row: &mut Row, group: usize, leaves: Vec<Leaf>) {
    for Leaf {
        path,
        value,
        half_width,
        ..
    } in leaves
    {
        let beside = (!half_width.is_empty() || group == 1)
            .then(|| ((group, format!("{path}.half_width")), half_width));
        row.extend([((group, path), value)].into_iter().chain(beside));
    }
}

/// A param or report that bears the name of a standing column, such as `goal`, says which it is.
fn headings(columns: &IndexSet<&Column>) -> Vec<String> {
    let heading = |(group, name): &Column| match (group, columns.contains(&(1, name.clone()))) {
        (0, true) => format!("params.{name}"),
        (2, true) => format!("reports.{name}"),
        _ => inert(name).into(),
    };
    columns.iter().map(|column| heading(column)).collect()
}

/// One number or text, as cells.
struct Leaf {
    path: String,
    value: String,
    half_width: String,
    unit: String,
}

fn leaves(figures: &Figures, prefix: &str) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    for (name, figure) in figures.iter() {
        flatten(format!("{prefix}{name}"), name, figure, &mut leaves);
    }
    leaves
}

/// A param is in SI whatever its name.
fn param_leaves(params: &Figures) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    for (name, figure) in params.iter() {
        flatten(name.to_string(), "", figure, &mut leaves);
    }
    leaves
}

fn flatten(path: String, name: &str, figure: &Figure, leaves: &mut Vec<Leaf>) {
    let (mut half_width, mut unit) = Default::default();
    let value = match figure {
        Figure::List(items) => {
            return (0..)
                .zip(items)
                .for_each(|(place, item)| flatten(format!("{path}[{place}]"), name, item, leaves));
        }
        Figure::Record(fields) => {
            return fields
                .iter()
                .for_each(|(name, field)| flatten(format!("{path}.{name}"), name, field, leaves));
        }
        Figure::Missing => String::new(),
        Figure::Text(text) => inert(text).into(),
        Figure::Truth(truth) => truth.to_string(),
        Figure::Number(estimate) => {
            let factor = factor(name, estimate);
            let si = Unit::si(estimate.scale.dimension());
            unit = match si.text() {
                _ if factor != 1.0 => "1/h".to_owned(),
                text if text.starts_with('/') => format!("1{text}"),
                text => text.to_owned(),
            };
            half_width = estimate
                .half_width
                .map(|width| number(width * factor).to_string())
                .unwrap_or_default();
            number(estimate.mean * factor).to_string()
        }
    };
    leaves.push(Leaf {
        path,
        value,
        half_width,
        unit,
    });
}

/// Text that a spreadsheet will not take for a formula.
fn inert(text: &str) -> Cow<'_, str> {
    let is_live =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_live {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

fn written<R: IntoIterator<Item = String>>(rows: impl IntoIterator<Item = R>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        // Writing rows of one length to memory cannot fail.
        let _ = writer.write_record(row);
    }
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}

/// Writes a row for each event.
pub struct Trace<'a, W: Write> {
    model: &'a Model,
    writer: csv::Writer<W>,
    written: csv::Result<()>,
}

impl<'a, W: Write> Trace<'a, W> {
    pub fn new(model: &'a Model, output: W) -> Self {
        let mut writer = csv::WriterBuilder::new()
            .buffer_capacity(1 << 16)
            .from_writer(output);
        let written = writer.write_record(["time", "load", "type", "element", "event"]);
        Trace {
            model,
            writer,
            written,
        }
    }

    pub fn record(&mut self, row: TraceRow) {
        if self.written.is_ok() {
            let load = row.load.map(|(id, _)| id.to_string()).unwrap_or_default();
            let load_type = row.load.map_or("", |(_, load_type)| {
                &self.model.load_types[load_type.index()].name
            });
            // Names start with a letter, so none can be taken for a formula.
            let element = &self.model.elements[row.element.index()].name;
            self.written = self.writer.write_record([
                &*seconds(row.time),
                &load,
                load_type,
                element,
                row.event.name(),
            ]);
        }
    }

    /// How the writing went.
    pub fn finish(mut self) -> io::Result<()> {
        match self.written.map_err(csv::Error::into_kind) {
            Ok(()) => self.writer.flush(),
            Err(csv::ErrorKind::Io(error)) => Err(error),
            Err(_) => Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

/// Exact, to the nanosecond.
fn seconds(time: Time) -> String {
    let text = format!("{}.{:09}", time.0 / 1_000_000_000, time.0 % 1_000_000_000);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
