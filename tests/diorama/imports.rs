//! Data goes one way, and so do imports.

use std::fs;

use crate::sandbox::{files_below, repository};

const BASE: &[&str] = &["source", "diagnostic", "units", "geometry"];

/// What each module may use beside itself and the base. The base may use only itself.
const ALLOWED: &[(&str, &[&str])] = &[
    ("ir", &[]),
    ("syntax", &[]),
    ("catalog", &["ir"]),
    ("formats", &["ir", "film"]),
    ("eval", &["syntax", "catalog", "formats", "ir"]),
    ("lower", &["syntax", "catalog", "formats", "ir", "eval"]),
    ("engine", &["ir"]),
    ("film", &["ir", "lower", "engine"]),
    ("study", &["catalog", "ir", "lower", "engine"]),
    ("report", &["film", "catalog", "formats", "ir", "engine", "study"]),
    ("manual", &["syntax", "catalog", "eval"]),
    ("ide", &["syntax", "catalog", "ir", "eval", "lower", "manual"]),
    ("lsp", &["syntax", "report", "ide"]),
    ("repl", &["syntax", "catalog", "ir", "eval", "lower", "engine", "study", "report", "manual", "ide"]),
    ("library", &["ir", "lower", "study", "report"]),
    (
        "cli",
        &["film", "formats", "syntax", "catalog", "ir", "lower", "study", "report", "manual", "ide", "lsp", "repl"],
    ),
];

#[test]
fn no_module_uses_a_later_one() {
    let mut breaches = Vec::new();
    for path in files_below("src", ".rs") {
        let within = path.strip_prefix(repository("src")).unwrap().with_extension("");
        let module = within.iter().next().unwrap().to_str().unwrap();
        if ["lib", "main", "fuzzing"].contains(&module) || within.iter().any(|part| part == "tests") {
            continue;
        }
        let allowed = match ALLOWED.iter().find(|(name, _)| *name == module) {
            Some((_, allowed)) => *allowed,
            None if BASE.contains(&module) => &[],
            None => panic!("say here what `{module}` may use"),
        };
        let text = fs::read_to_string(&path).unwrap();
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for after in product.split("crate::").skip(1) {
            let used = after.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap();
            if used != module && !BASE.contains(&used) && !allowed.contains(&used) {
                breaches.push(format!("{} uses `crate::{used}`", within.display()));
            }
        }
    }
    assert_eq!(breaches, [""; 0]);
}
