//! Each model marks what it must get: `// error: words` or `// warning: words` at the end of the
//! line, and no more.

mod attributes;
mod capacity;
mod holding;
mod traffic;
mod ways;

use std::path::Path;

use diorama_base::source::MemoryFiles;

use crate::{Compiled, Overrides, compile};

const TABLE: &str = "time [s],load,due [s],rush\n0,Order,5,1\n1,Sample,9,\n";

fn compiled(text: &str) -> Compiled {
    let files = MemoryFiles::default()
        .with("model.flow", format!("{text}\nrun {{ duration: 1 h }}"))
        .with("orders.csv", TABLE);
    compile(&files, Path::new("model.flow"), &Overrides::default())
}

#[track_caller]
fn gives_what_it_marks(text: &str) {
    let Compiled {
        sources,
        diagnostics,
        ..
    } = compiled(text);
    let mut found: Vec<_> = diagnostics
        .iter()
        .map(|found| {
            let severity = if found.is_error() { "error" } else { "warning" };
            (
                sources.line_number(found.span().unwrap()),
                severity,
                format!("{} {}", found.message, found.help.as_deref().unwrap_or("")),
            )
        })
        .collect();
    for (line, number) in text.lines().zip(1..) {
        let Some((severity, words)) = line
            .split_once("// ")
            .and_then(|(_, mark)| mark.split_once(": "))
        else {
            continue;
        };
        let place = found.iter().position(|found| {
            (found.0, found.1) == (number, severity)
                && words.split(", ").all(|word| found.2.contains(word))
        });
        let place =
            place.unwrap_or_else(|| panic!("line {number} lacks its {severity}, among {found:#?}"));
        found.remove(place);
    }
    assert!(found.is_empty(), "{found:#?}");
}
