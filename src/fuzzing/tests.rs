//! A short, seeded run of every target, on real files with a few bytes changed.

use std::fs;
use std::path::Path;

use diorama_base::source::MemoryFiles;
use diorama_compiler::{Overrides, compile};
use diorama_replay::export;
use diorama_replay::{Purpose, record};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};
use walkdir::WalkDir;

use super::TARGETS;

/// The bytes that are spliced into a file.
const SPLICES: &[&[u8]] = &[
    b"",
    b"0",
    b"-",
    b"1e308",
    b"1e-320",
    b"4294967296",
    b"nan",
    b"\n",
    b",",
    b"\"",
    b"[]",
    b"\xff\xff\xff\xff",
    b"\0",
];

fn files_ending_in(endings: &[&str]) -> Vec<Vec<u8>> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let all =
        ["cases", "stored"].map(|folder| WalkDir::new(tests.join(folder)).sort_by_file_name());
    let paths = all
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().into_path());
    let chosen = paths.filter(|path| {
        endings
            .iter()
            .any(|ending| path.to_string_lossy().ends_with(ending))
    });
    chosen.map(|path| fs::read(path).unwrap()).collect()
}

/// The valid files that a target's mutations start from.
fn seeds(target: &str) -> Vec<Vec<u8>> {
    let scene =
        "object a { shape: box((1, 2, 3) m), at: (now * 1 m/s, 0, 0) }\nrun { duration: 0.1 s }";
    let model = compile(
        &MemoryFiles::default().with("a.scene", scene),
        "a.scene".as_ref(),
        &Overrides::default(),
    )
    .model;
    let recording = record(&model.unwrap(), Purpose::Export).unwrap();
    let mut bytes = Vec::new();
    match target {
        "table" => return files_ending_in(&[".csv"]),
        "json" => return files_ending_in(&["layout.json", "lif.json"]),
        "dxf" => return files_ending_in(&[".dxf"]),
        "stl" => return files_ending_in(&[".stl"]),
        "usd" => return files_ending_in(&[".usda"]),
        "shard" => {
            // As the only shard of its sweep, it gets as far as being shown.
            let mut shard: serde_json::Value =
                serde_json::from_slice(&files_ending_in(&["shard-1.json"])[0]).unwrap();
            shard["shard"]["of"] = 1.into();
            shard["sweep"]["design"]["variant_count"] = 1.into();
            shard["sweep"]["variants"]
                .as_array_mut()
                .unwrap()
                .truncate(1);
            bytes = shard.to_string().into_bytes();
        }
        "obj" => export::obj(&recording, &mut bytes).unwrap(),
        "gltf" => export::glb(&recording, &mut bytes).unwrap(),
        _ => return files_ending_in(&[".flow", ".scene"]),
    }
    vec![bytes]
}

#[test]
fn no_target_panics_on_changed_files() {
    for (name, target) in TARGETS {
        let config = ProptestConfig {
            cases: 200,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        };
        let edits = prop::collection::vec((any::<Index>(), 0..4usize, select(SPLICES)), 1..3);
        let seeds = seeds(name);
        let outcome = TestRunner::new(config).run(&(any::<Index>(), edits), |(seed, edits)| {
            let mut bytes = seed.get(&seeds).clone();
            for (index, length, splice) in edits {
                let start = index.index(bytes.len());
                bytes.splice(
                    start..bytes.len().min(start + length),
                    splice.iter().copied(),
                );
            }
            target(&bytes);
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("in `{name}`: {failure}"));
    }
}
