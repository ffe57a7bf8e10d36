//! Data goes one way, and so do imports.

use std::fs;
use std::path::Path;

use crate::sandbox::{files_below, repository};

const BASE: &[&str] = &["source", "diagnostic", "units", "geometry"];

/// The parts of `formats` that take a film. They count as the module `writers`, and the rest as `formats`.
const WRITERS: [&str; 2] = ["formats/export", "formats/usd/write"];

/// What each module may use beside itself and the base. The base may use only itself.
const ALLOWED: &[(&str, &[&str])] = &[
    ("ir", &[]),
    ("syntax", &[]),
    ("catalog", &["ir"]),
    ("formats", &["ir"]),
    ("eval", &["syntax", "catalog", "formats", "ir"]),
    ("lower", &["syntax", "catalog", "ir", "eval"]),
    ("engine", &["ir"]),
    ("film", &["ir", "lower", "engine"]),
    ("writers", &["ir", "formats", "film"]),
    ("study", &["catalog", "ir", "lower", "engine"]),
    ("report", &["film", "catalog", "formats", "ir", "engine", "study"]),
    ("manual", &["syntax", "catalog", "eval"]),
    ("ide", &["syntax", "catalog", "ir", "eval", "lower", "manual"]),
    ("lsp", &["syntax", "report", "ide"]),
    ("repl", &["syntax", "catalog", "ir", "eval", "lower", "engine", "study", "report", "manual", "ide"]),
    ("library", &["ir", "lower", "study", "report"]),
    (
        "cli",
        &[
            "film", "formats", "writers", "syntax", "catalog", "ir", "lower", "study", "report", "manual", "ide",
            "lsp", "repl",
        ],
    ),
];

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// The modules that a file uses and may not. `within` is its path in `src`, without the ending.
fn breaches<'t>(within: &Path, text: &'t str) -> Vec<&'t str> {
    let is_writer = WRITERS.iter().any(|writer| within.starts_with(writer));
    let module = if is_writer { "writers" } else { within.iter().next().unwrap().to_str().unwrap() };
    let allowed = match ALLOWED.iter().find(|(name, _)| *name == module) {
        Some((_, allowed)) => *allowed,
        None if BASE.contains(&module) => &[],
        None => panic!("say here what `{module}` may use"),
    };
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut used: Vec<_> = product.split("crate::").skip(1).map(|after| words(after).next().unwrap()).collect();
    if (module == "formats" || used.contains(&"formats")) && names_a_writer(product) {
        used.push("writers");
    }
    used.retain(|used| *used != module && !BASE.contains(used) && !allowed.contains(used));
    used
}

/// In an import or in a path. `formats/usd` may hand its writer on.
fn names_a_writer(code: &str) -> bool {
    let code = code.replace("pub use self::write::write;", "");
    let mut imports = code.split("\nuse ").skip(1).map(|after| after.split(';').next().unwrap());
    imports.any(|import| words(import).any(|word| ["export", "write"].contains(&word)))
        || ["export::", "write::", "usd::write", "super::write"].iter().any(|path| code.contains(path))
}

#[test]
fn no_module_uses_a_later_one() {
    let mut found = Vec::new();
    for path in files_below("src", ".rs") {
        let within = path.strip_prefix(repository("src")).unwrap().with_extension("");
        let is_exempt = ["lib", "main", "fuzzing"].iter().any(|exempt| within.starts_with(exempt));
        if !is_exempt && !within.iter().any(|part| part == "tests") {
            let text = fs::read_to_string(&path).unwrap();
            found.extend(breaches(&within, &text).iter().map(|used| format!("{} uses `{used}`", within.display())));
        }
    }
    assert_eq!(found, [""; 0]);
}

#[test]
fn what_is_allowed_has_no_circle() {
    for (place, (module, allowed)) in ALLOWED.iter().enumerate() {
        for used in *allowed {
            assert!(ALLOWED[..place].iter().any(|(earlier, _)| earlier == used), "`{used}` is not before `{module}`");
        }
    }
}

#[test]
fn the_readers_and_the_writers_are_held_apart() {
    for (file, code, expected) in [
        ("formats/usd/tree", "use crate::film::Film;", &["film"][..]),
        ("formats/usd/tree", "use super::{Fault, write};", &["writers"]),
        ("formats/mesh/stl", "use crate::formats::export::stl;", &["writers"]),
        ("eval/usd", "use crate::formats::usd;\nfn f() { usd::write(film, &[]); }", &["writers"]),
        ("eval/usd", "use crate::formats::{mesh, usd};", &[]),
        ("formats/usd/write/mesh", "use crate::film::Film;\nuse crate::formats::color;", &[]),
    ] {
        assert_eq!(breaches(Path::new(file), &format!("\n{code}")), expected, "{file}: {code}");
    }
}
