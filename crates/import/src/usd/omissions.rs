//! Gathers what a stage has that is not read, into one warning for each kind.

use std::cell::RefCell;
use std::path::Path;

use diorama_base::diagnostic::{Code, Diagnostic};
use indexmap::{IndexMap, IndexSet};

/// All that has been left out of a stage so far.
#[derive(Default)]
pub struct Omissions {
    /// Where each kind was met, in the order in which the kinds first came.
    kinds: RefCell<IndexMap<Omission, Occurrences>>,
    /// The names of the physics schemas that were met, in backticks.
    physics_schemas: RefCell<IndexSet<String>>,
}

/// A kind of thing that is not read.
#[derive(PartialEq, Eq, Hash)]
enum Omission {
    Physics,
    /// Anything else, as a clause that can follow "in `file`, ".
    Other(String),
}

/// The prims that have one kind of omission.
struct Occurrences {
    first_prim: String,
    count: usize,
}

impl Omissions {
    /// Notes what is left out of a prim. `clause` can follow "in `file`, ".
    pub fn note(&self, clause: String, prim: &str) {
        self.count(Omission::Other(clause), prim);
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
            self.count(Omission::Physics, prim);
        }
    }

    fn count(&self, omission: Omission, prim: &str) {
        let mut kinds = self.kinds.borrow_mut();
        let occurrences = kinds.entry(omission).or_insert_with(|| Occurrences {
            first_prim: prim.to_owned(),
            count: 0,
        });
        occurrences.count += 1;
    }

    /// One warning for each kind. They have no labels.
    pub fn warnings(&self, file: &Path) -> Vec<Diagnostic> {
        let kinds = self.kinds.borrow();
        kinds
            .iter()
            .map(|(omission, occurrences)| self.warning(omission, occurrences, file))
            .collect()
    }

    fn warning(&self, omission: &Omission, occurrences: &Occurrences, file: &Path) -> Diagnostic {
        let Occurrences { first_prim, count } = occurrences;
        let others = if *count > 1 {
            format!(" and {} more", count - 1)
        } else {
            String::new()
        };
        let warning = |clause: &str| {
            Diagnostic::warning(
                Code::File,
                format!("in `{}`, {clause}: `{first_prim}`{others}", file.display()),
            )
        };
        match omission {
            Omission::Other(clause) => warning(clause),
            Omission::Physics => {
                let schemas =
                    Vec::from_iter(self.physics_schemas.borrow().iter().cloned()).join(", ");
                warning("physics is not read").help(format!("nothing falls, collides or is joined by {schemas}; declare a `body` with the prim's `shape`, or a `joint`"))
            }
        }
    }
}
