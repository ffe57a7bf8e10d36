//! The error that the parts of the USD reader hand to each other.

use std::fmt::Display;

use diorama_base::source::FileError;

use super::MAX_PRIMS;

/// Why a stage cannot be read, as a clause that can follow "cannot read `path`: ".
#[derive(Clone, Debug)]
pub struct ReadError {
    pub reason: String,
    /// What to try.
    pub help: Option<String>,
    /// Whether the cause is a file that does not exist.
    pub is_missing_file: bool,
}

impl ReadError {
    pub fn new(reason: impl Into<String>) -> ReadError {
        ReadError {
            reason: reason.into(),
            help: None,
            is_missing_file: false,
        }
    }

    pub fn damaged() -> ReadError {
        ReadError::new("it is cut off or damaged").help("save or copy it again")
    }

    pub fn too_many_prims() -> ReadError {
        ReadError::new(format!(
            "a stage may have at most {} million prims, instances included",
            MAX_PRIMS / 1_000_000
        ))
    }

    /// An error of `openusd`, with its causes.
    pub fn from_openusd(error: impl Display) -> ReadError {
        ReadError::new(format!("{error:#}"))
    }

    pub fn help(self, help: &str) -> ReadError {
        ReadError {
            help: Some(help.to_owned()),
            ..self
        }
    }

    /// Puts the place of the error before its reason.
    pub fn within(self, place: &str) -> ReadError {
        ReadError {
            reason: format!("{place}: {}", self.reason),
            ..self
        }
    }
}

impl From<FileError> for ReadError {
    fn from(error: FileError) -> ReadError {
        ReadError {
            reason: error.to_string(),
            help: error.help().map(str::to_owned),
            is_missing_file: matches!(error, FileError::Missing),
        }
    }
}
