//! The models that `check` and `test` are given, of which some may be parts of others.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::Diagnostic;
use diorama_base::source::{Disk, Files};
use diorama_compiler::{Compiled, Inquiry, Overrides, compile, inspect, on_large_stack};

use super::files::models_below;

/// The models that one command works through.
pub struct Suite {
    pub paths: Vec<PathBuf>,
    /// The identities of the files that they `use`. Finding those compiles them all, so it waits until it is needed.
    used: OnceCell<HashSet<PathBuf>>,
}

impl Suite {
    /// The files among `paths`, and the models in the folders among them.
    pub fn below(paths: &[PathBuf]) -> Result<Suite, Diagnostic> {
        Ok(Suite {
            paths: models_below(paths)?,
            used: OnceCell::new(),
        })
    }

    /// Compiles one of the files. One that another uses, and that cannot be tested by itself, is a
    /// part. It gives no model, and it is no mistake that it lacks routes or a duration.
    pub fn compile(&self, path: &Path) -> Compiled {
        let overrides = Overrides::default();
        let alone = compile(&Disk, path, &overrides);
        let can_be_tested = alone
            .model
            .as_ref()
            .is_some_and(|model| !model.expects.is_empty());
        if alone.diagnostics.is_empty() || can_be_tested || !self.is_used(path) {
            return alone;
        }
        let as_part = Inquiry {
            is_unfinished: true,
            ..Inquiry::default()
        };
        match on_large_stack(|| inspect(&Disk, path, &overrides, &as_part)) {
            Ok(part) => Compiled {
                sources: part.sources,
                diagnostics: part.diagnostics,
                model: None,
            },
            Err(_) => alone,
        }
    }

    /// Whether a model of the suite reads this file.
    fn is_used(&self, path: &Path) -> bool {
        let used_by = |model: &PathBuf| {
            let sources = compile(&Disk, model, &Overrides::default()).sources;
            sources
                .paths()
                .skip(1)
                .map(|used| Disk.identity(used))
                .collect::<Vec<_>>()
        };
        let all_used = || self.paths.iter().flat_map(used_by).collect();
        self.paths.len() > 1
            && self
                .used
                .get_or_init(all_used)
                .contains(&Disk.identity(path))
    }
}
