//! Runs the `diorama` binary in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files below a folder of the repository whose names end so. There must be some.
pub fn files_below(folder: &str, ending: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(repository(folder))
        .sort_by_file_name()
        .into_iter();
    // The linters of the scripts bring Rust files of their own.
    let entries = entries.filter_entry(|entry| entry.file_name() != "node_modules");
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let found: Vec<_> = paths
        .filter(|path| path.to_string_lossy().ends_with(ending))
        .collect();
    assert!(!found.is_empty(), "no {ending} below {folder}");
    found
}

pub struct Sandbox {
    folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox {
            folder: tempfile::tempdir().unwrap(),
        }
    }

    /// One that holds `model.flow`.
    pub fn with_model(text: impl AsRef<[u8]>) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("model.flow", text);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_diorama"));
        command
            .args(arguments)
            .current_dir(&self.folder)
            .env_remove("NO_COLOR")
            .env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn call(&self, arguments: &[&str]) -> Reply {
        self.command(arguments).output().unwrap().into()
    }

    /// Calls it with this on standard input.
    pub fn fed(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Reply {
        self.write(".input", input);
        self.command(arguments)
            .stdin(fs::File::open(self.path(".input")).unwrap())
            .output()
            .unwrap()
            .into()
    }

    /// Calls a command on `model.flow`.
    pub fn on_model(&self, command: &str, options: &[&str]) -> Reply {
        self.call(&[&[command, "model.flow"], options].concat())
    }
}

/// What `run --json` gives for a model that must run and meet its `expect`s.
#[track_caller]
pub fn run_json(model: &str) -> Value {
    Sandbox::with_model(model)
        .on_model("run", &["--json"])
        .exits(0)
        .json()
}

#[derive(Debug, PartialEq)]
pub struct Reply {
    /// With none, a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Reply {
    fn from(output: Output) -> Reply {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Reply {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Reply {
    #[track_caller]
    pub fn exits(self, status: i32) -> Reply {
        assert_eq!(
            self.status,
            Some(status),
            "\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Standard output holds all of these.
    #[track_caller]
    pub fn prints(self, phrases: &[&str]) -> Reply {
        holds(&self.stdout, phrases);
        self
    }

    /// Standard error holds all of these.
    #[track_caller]
    pub fn says(self, phrases: &[&str]) -> Reply {
        holds(&self.stderr, phrases);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }
}

#[track_caller]
pub fn holds(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text:.5000}");
    }
}

/// A load every 10 s that takes 4 s: 360 an hour, and busy for 40 % of the time.
pub const STEADY: &str = "param work = 4 s
source parts { every: 10 s }
station press { time: work }
sink out
parts -> press -> out
run { warmup: 1 min, duration: 1 h }
";

/// M/M/1 at half its capacity, whose mean lead time is 1 ÷ (1/5 s − 1/10 s) = 10 s. It has no `run`.
pub const QUEUE: &str = "param work = 5 s
source jobs { every: exponential(10 s) }
station desk { time: exponential(work), queue: unlimited }
sink out
jobs -> desk -> out
";
