//! What the fuzzer calls. Each target takes any bytes, and panics if Diorama does or breaks a
//! promise.
//!
//! `fuzz/run` drives a target with libFuzzer, and the tests drive all with a few seeded mutations.

#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::ops::ControlFlow;
use std::path::Path;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{FileId, MemoryFiles, Sources};
use diorama_compiler::{Overrides, compile, on_large_stack};
use diorama_engine::{Observers, Plan, eval_on_outcome, simulate};
use diorama_import::{dxf, mesh, table, usd};
use diorama_ir::Time;
use diorama_report::{csv, diagnostics, html, json, sweep_table};
use diorama_study::Ranking;
use diorama_study::shard::{ShardFile, merge};
use diorama_syntax as syntax;

/// A function that the fuzzer calls with the bytes of a file.
pub type Target = fn(&[u8]);

/// All targets, by name.
pub const TARGETS: &[(&str, Target)] = &[
    ("parser", parser),
    ("formatter", formatter),
    ("evaluator", evaluator),
    ("table", table),
    ("json", records),
    ("dxf", drawing),
    ("stl", |bytes| mesh("part.stl", bytes)),
    ("obj", |bytes| mesh("part.obj", bytes)),
    ("gltf", |bytes| mesh("part.glb", bytes)),
    ("usd", stage),
    ("shard", shard),
];

/// Does `work` on the bytes as text, with the stack that the compiler has.
fn with_text(bytes: &[u8], work: impl FnOnce(&str) + Send) {
    on_large_stack(|| work(&String::from_utf8_lossy(bytes))).expect("a thread starts");
}

/// Asserts that diagnostics point into their files, and can be drawn.
fn assert_drawable(sources: &Sources, found: &[Diagnostic]) {
    for label in found.iter().flat_map(|diagnostic| &diagnostic.labels) {
        let span = label.span;
        assert!(
            sources.text(span.file).get(span.range()).is_some(),
            "{span:?} is no place in the text"
        );
    }
    assert_eq!(
        diagnostics::render(sources, found).is_empty(),
        found.is_empty()
    );
}

fn parser(bytes: &[u8]) {
    with_text(bytes, |text| {
        let mut sources = Sources::default();
        let file = sources.add("model.flow", text);
        assert_drawable(&sources, &syntax::parse(file, text).1);
    });
}

fn formatter(bytes: &[u8]) {
    with_text(bytes, |text| {
        if let Ok(once) = syntax::format(FileId(0), text) {
            assert_eq!(
                syntax::format(FileId(0), &once).as_ref(),
                Ok(&once),
                "formatting twice differs from once"
            );
        }
    });
}

/// Compiles a model, and starts to run it if it has no error.
fn evaluator(bytes: &[u8]) {
    let compiled = compile(
        &MemoryFiles::default().with("model.flow", bytes),
        "model.flow".as_ref(),
        &Overrides::default(),
    );
    assert_drawable(&compiled.sources, &compiled.diagnostics);
    let Some(mut model) = compiled.model else {
        return;
    };
    model.run.warmup = model.run.warmup.min(Time::from_seconds(60.0));
    model.run.duration = model
        .run
        .duration
        .map(|duration| duration.min(Time::from_seconds(600.0)));
    let run = || {
        let calls = Cell::new(0);
        let progress = |_| {
            if calls.replace(calls.get() + 1) < 20 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let observers = Observers {
            progress: Some(&progress),
            ..Observers::default()
        };
        match simulate(&Plan::new(&model), 0, observers) {
            Ok(outcome) => model
                .expects
                .iter()
                .filter_map(|expect| eval_on_outcome(&model, &outcome, &expect.condition).err())
                .collect(),
            Err(stop) => vec![stop],
        }
    };
    assert_drawable(
        &compiled.sources,
        &on_large_stack(run).expect("a thread starts"),
    );
}

fn table(bytes: &[u8]) {
    let dated = table::Options {
        start: Some("2025-03-03 06:00".to_owned()),
        ..Default::default()
    };
    let western = table::Options {
        encoding: Some("windows-1252".to_owned()),
        header: Some(2),
        ..Default::default()
    };
    for options in [table::Options::default(), dated, western] {
        let Ok(table) = table::read(bytes, &options) else {
            continue;
        };
        for column in &table.columns {
            let length = match &column.cells {
                table::Cells::Numbers { values, .. } => {
                    assert!(values.iter().flatten().all(|value| !value.is_nan()));
                    values.len()
                }
                table::Cells::Text(cells) => cells.len(),
                table::Cells::Flags(cells) => cells.len(),
                table::Cells::Empty => table.rows.len(),
            };
            assert_eq!(length, table.rows.len());
        }
    }
}

fn records(bytes: &[u8]) {
    if let Ok(document) = diorama_import::json::read(bytes, "data.json") {
        assert_eq!(document.has_blanks, document.value.first_blank().is_some());
    }
}

fn drawing(bytes: &[u8]) {
    let options = dxf::Options {
        layers: None,
        unit: Some(1.0),
    };
    // As they are, and as the tags of a binary file.
    let binary = [b"AutoCAD Binary DXF\r\n\x1a\0\0\0SECTION\0", bytes].concat();
    for file in [bytes, &binary] {
        let drawing = dxf::Document::read(file).and_then(|document| document.drawing(&options));
        for curve in drawing.iter().flat_map(|drawing| &drawing.curves) {
            assert!(curve.points().iter().all(|point| point.is_finite()));
        }
    }
}

fn mesh(name: &str, bytes: &[u8]) {
    let files = MemoryFiles::default().with(name, bytes);
    if let Ok(mesh) = mesh::read(&files, Path::new(name), Some(1.0)) {
        assert!(mesh.points().iter().all(|point| point.is_finite()));
        assert!(
            mesh.triangles()
                .iter()
                .flatten()
                .all(|&corner| (corner as usize) < mesh.points().len())
        );
    }
}

fn stage(bytes: &[u8]) {
    let name = if bytes.starts_with(b"PK") {
        "hall.usdz"
    } else {
        "hall.usd"
    };
    if let Err(refusal) = usd::read(&MemoryFiles::default().with(name, bytes), Path::new(name)) {
        assert!(refusal.message.contains(name));
    }
}

fn shard(bytes: &[u8]) {
    let Ok(file) = ShardFile::parse(Path::new("shard.json"), &String::from_utf8_lossy(bytes))
    else {
        return;
    };
    let Ok(sweep) = merge(vec![("shard.json".into(), file)]) else {
        return;
    };
    let ranking = Ranking::of(&sweep);
    let pages = [sweep_table::render, html::sweep].map(|render| render(&sweep, &ranking));
    assert!(pages.iter().all(|page| !page.is_empty()));
    let [csv, json] = [csv::sweep, json::sweep].map(|write| {
        let mut bytes = Vec::new();
        assert!(write(&sweep, &ranking, &mut bytes).is_ok());
        bytes
    });
    assert!(!csv.is_empty());
    assert!(serde_json::from_slice::<serde_json::Value>(&json).is_ok());
}
