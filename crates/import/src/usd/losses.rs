//! What a stage has that is not read, gathered into one warning for each kind.

use std::cell::RefCell;
use std::path::Path;

use diorama_base::diagnostic::{Code, Diagnostic};
use indexmap::{IndexMap, IndexSet};

const PHYSICS: &str = "physics is not read";

#[derive(Default)]
pub struct Losses {
    /// For each kind of loss, its first prim and how many there are.
    kinds: RefCell<IndexMap<String, (String, usize)>>,
    physics_schemas: RefCell<IndexSet<String>>,
}

impl Losses {
    /// `loss` is a clause that can follow "in `file`, ".
    pub fn note(&self, loss: String, prim: &str) {
        self.kinds
            .borrow_mut()
            .entry(loss)
            .or_insert_with(|| (prim.to_owned(), 0))
            .1 += 1;
    }

    /// Notes those of a prim's schemas that ask for a simulation.
    pub fn note_physics<'s>(&self, schemas: impl Iterator<Item = &'s str>, prim: &str) {
        let is_physics =
            |schema: &&str| schema.starts_with("Physics") || schema.starts_with("Physx");
        // A schema that is applied several times has a name after a colon.
        let names: Vec<&str> = schemas
            .filter(is_physics)
            .filter_map(|schema| schema.split(':').next())
            .collect();
        if !names.is_empty() {
            self.physics_schemas
                .borrow_mut()
                .extend(names.iter().map(|name| format!("`{name}`")));
            self.note(PHYSICS.to_owned(), prim);
        }
    }

    /// They have no labels.
    pub fn warnings(&self, file: &Path) -> Vec<Diagnostic> {
        let warning = |(loss, (prim, count)): (&String, &(String, usize))| {
            let others = if *count > 1 {
                format!(" and {} more", count - 1)
            } else {
                String::new()
            };
            let warning = Diagnostic::warning(
                Code::File,
                format!("in `{}`, {loss}: `{prim}`{others}", file.display()),
            );
            if loss != PHYSICS {
                return warning;
            }
            let schemas = Vec::from_iter(self.physics_schemas.borrow().iter().cloned()).join(", ");
            warning.help(format!(
                "nothing falls, collides or is joined by {schemas}; declare a `body` with the prim's `shape`, or a `joint`"
            ))
        };
        self.kinds.borrow().iter().map(warning).collect()
    }
}
