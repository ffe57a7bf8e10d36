//! A write that fails or is cut short leaves the earlier file whole.
#![cfg(unix)]

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::sandbox::{Reply, STEADY, Sandbox};

const EARLIER: &str = "an earlier result\n";
const OUTPUTS: [(&str, &str); 6] = [
    ("--trace", "out.csv"),
    ("--report", "out.html"),
    ("--export", "out.glb"),
    ("--export", "out.usda"),
    ("--export", "out.obj"),
    ("--export", "out.stl"),
];

/// No file can grow past one block, as on a disk that is nearly full.
fn with_little_room(sandbox: &Sandbox, arguments: &[&str]) -> Reply {
    let mut command = Command::new("sh");
    command.args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_diorama")]);
    command.args(arguments).current_dir(sandbox.path("")).output().unwrap().into()
}

fn drafts(sandbox: &Sandbox) -> Vec<fs::DirEntry> {
    let entries = fs::read_dir(sandbox.path("")).unwrap().map(Result::unwrap);
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(".diorama-")).collect()
}

#[test]
fn on_a_full_disk_every_output_stays_as_it_was() {
    let sandbox = Sandbox::with_model(STEADY.replace("1 h", "10 min"));
    for (option, name) in OUTPUTS {
        sandbox.write(name, EARLIER);
        with_little_room(&sandbox, &["run", "model.flow", option, name]).exits(2).says(&["cannot write", name]);
        assert_eq!(sandbox.read(name), EARLIER);
    }
    let sweep = ["sweep", "model.flow", "--vary", "work=3 s,4 s", "--report", "out.html"];
    with_little_room(&sandbox, &sweep).exits(2).says(&["cannot write"]);
    assert_eq!(sandbox.read("out.html"), EARLIER);

    let untidy: String = (0..200).map(|number| format!("let a{number}=1\n")).collect();
    sandbox.write("untidy.flow", &untidy);
    with_little_room(&sandbox, &["fmt", "untidy.flow"]).exits(2).says(&["cannot write"]);
    assert_eq!(sandbox.read("untidy.flow"), untidy);
    assert!(drafts(&sandbox).is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_output_is_an_error() {
    let sandbox = Sandbox::with_model(STEADY);
    let mut command = sandbox.command(&["run", "model.flow", "--json"]);
    let reply: Reply = command.stdout(fs::File::create("/dev/full").unwrap()).output().unwrap().into();
    reply.exits(2).says(&["cannot write to standard output"]);
}

#[test]
fn a_folder_that_cannot_be_written_is_refused_before_the_run() {
    // A file in place of the folder stops the superuser too.
    let sandbox = Sandbox::with_model(STEADY);
    sandbox.write("results", EARLIER);
    for (option, name) in OUTPUTS {
        let reply = sandbox.on_model("run", &[option, &format!("results/{name}")]).exits(2).says(&["cannot write"]);
        assert_eq!((reply.stdout.as_str(), sandbox.read("results").as_str()), ("", EARLIER));
    }
}

#[test]
fn a_kill_in_mid_write_leaves_the_earlier_file() {
    let sandbox = Sandbox::with_model(STEADY.replace("1 h", "5000 week"));
    sandbox.write("out.csv", EARLIER);
    let mut run = sandbox.command(&["run", "model.flow", "--trace", "out.csv"]).stdout(Stdio::null()).spawn().unwrap();
    while !drafts(&sandbox).iter().any(|draft| draft.metadata().is_ok_and(|metadata| metadata.len() > 0)) {
        assert_eq!(run.try_wait().unwrap(), None, "it ended before it could be killed");
        std::thread::sleep(Duration::from_millis(5));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(sandbox.read("out.csv"), EARLIER);
}
