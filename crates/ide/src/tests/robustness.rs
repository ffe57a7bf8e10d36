//! Half-typed text makes no feature panic, and formatting changes no model.

use std::fs;
use std::path::PathBuf;

use diorama_base::source::{Disk, FileId, is_model};
use diorama_compiler as compiler;
use diorama_syntax as syntax;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

fn models() -> Vec<PathBuf> {
    let folders = ["examples", "stdlib", "tests/cases"]
        .map(|folder| Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).join(folder));
    let entries = folders
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name());
    entries
        .flatten()
        .map(|entry| entry.into_path())
        .filter(|path| is_model(path))
        .collect()
}

fn try_every_feature(path: &Path, text: &str, offset: usize) {
    let files = Overlay::new(&Disk).with(path, text);
    let at = Cursor {
        files: &files,
        path,
        offset,
    };
    let mut ranges = Vec::new();
    ranges.extend(complete(at).map(|(range, _)| range));
    ranges.extend(hover(at).map(|(range, _)| range));
    ranges.extend(
        outline(&files, path)
            .into_iter()
            .flat_map(|heading| [heading.whole, heading.name_range]),
    );
    for stretches in [highlight(&files, path), highlight_tokens(text)] {
        assert!(
            stretches.is_sorted_by(|one, next| one.0.end <= next.0.start),
            "overlaps in {text:?}"
        );
        assert!(
            stretches
                .iter()
                .all(|(range, _)| !text[range.clone()].contains('\n')),
            "{text:?}"
        );
    }
    assert!(
        ranges.into_iter().all(|range| text.get(range).is_some()),
        "{text:?}"
    );
    assert!(
        signature(at).is_none_or(|one| one.active.is_none_or(|place| place < one.parameters.len()))
    );
    let places = definition(at)
        .into_iter()
        .chain(rename(at, &[], "other").unwrap_or_default());
    assert!(
        places
            .into_iter()
            .all(|place| place.text.get(place.range).is_some())
    );
    assert_eq!(diagnose(&files, &[path.to_owned()]).len(), 1);
    assert!(
        syntax::format(FileId(0), text).is_ok() || !syntax::parse(FileId(0), text).1.is_empty()
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_prefix_of_a_model_makes_no_feature_panic(path in select(models()), cut: Index, cursor: Option<Index>) {
        let text = fs::read_to_string(&path).unwrap();
        let prefix = &text[..text.floor_char_boundary(cut.index(text.len() + 1))];
        try_every_feature(&path, prefix, cursor.map_or(prefix.len(), |at| prefix.floor_char_boundary(at.index(prefix.len() + 1))));
    }
}

#[test]
#[ignore = "takes minutes; run it with `cargo test --release every_prefix -- --ignored`"]
fn every_prefix_of_every_model_makes_no_feature_panic() {
    for path in models() {
        let text = fs::read_to_string(&path).unwrap();
        for (end, _) in text.char_indices() {
            try_every_feature(&path, &text[..end], end);
        }
    }
}

#[test]
fn formatting_keeps_the_ir_of_every_model() {
    let mut compared = 0;
    for path in models() {
        let text = fs::read_to_string(&path).unwrap();
        let ir = |text: &str| {
            let mut model = compiler::observe(&Overlay::new(&Disk).with(&path, text), &path, &[])
                .sound_model()?
                .clone();
            // An `expect` quotes its text.
            for expect in &mut model.expects {
                expect.line = 0;
                expect.text = expect.text.replace([' ', '\n', ','], "");
                for side in expect.sides.iter_mut() {
                    side.text.clear();
                }
            }
            Some(model.without_spans())
        };
        let Some(original) = ir(&text) else { continue };
        let formatted = syntax::format(FileId(0), &text).unwrap();
        assert!(original.is_object());
        assert_eq!(ir(&formatted), Some(original), "{}", path.display());
        assert_eq!(syntax::format(FileId(0), &formatted).unwrap(), formatted);
        compared += 1;
    }
    assert!(compared > 40);
}
