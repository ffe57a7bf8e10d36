//! What the compiler promises, the engines, the replay and the reports deliver.

mod running;
mod unused_fields;
mod wording;

use std::path::Path;

use diorama_base::source::MemoryFiles;
use diorama_compiler::{Compiled, Overrides, compile};

fn compiled(text: &str) -> Compiled {
    compile(
        &MemoryFiles::default().with("model.flow", text),
        Path::new("model.flow"),
        &Overrides::default(),
    )
}
