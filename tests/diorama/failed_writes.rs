//! A write that fails or is cut short leaves the earlier file whole, and one that succeeds loses nothing else.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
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
    command.args([
        "-c",
        "trap '' XFSZ; ulimit -f 1; exec \"$@\"",
        "sh",
        env!("CARGO_BIN_EXE_diorama"),
    ]);
    command
        .args(arguments)
        .current_dir(sandbox.path(""))
        .output()
        .unwrap()
        .into()
}

fn drafts(sandbox: &Sandbox) -> Vec<fs::DirEntry> {
    let entries = fs::read_dir(sandbox.path("")).unwrap().map(Result::unwrap);
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(".diorama-"))
        .collect()
}

#[test]
fn on_a_full_disk_every_output_stays_as_it_was() {
    let sandbox = Sandbox::with_model(STEADY.replace("1 h", "10 min"));
    for (option, name) in OUTPUTS {
        sandbox.write(name, EARLIER);
        with_little_room(&sandbox, &["run", "model.flow", option, name])
            .exits(2)
            .says(&["cannot write", name]);
        assert_eq!(sandbox.read(name), EARLIER);
    }
    let sweep = [
        "sweep",
        "model.flow",
        "--vary",
        "work=3 s,4 s",
        "--report",
        "out.html",
    ];
    with_little_room(&sandbox, &sweep)
        .exits(2)
        .says(&["cannot write"]);
    assert_eq!(sandbox.read("out.html"), EARLIER);

    let untidy: String = (0..200)
        .map(|number| format!("let a{number}=1\n"))
        .collect();
    sandbox.write("untidy.flow", &untidy);
    with_little_room(&sandbox, &["fmt", "untidy.flow"])
        .exits(2)
        .says(&["cannot write"]);
    assert_eq!(sandbox.read("untidy.flow"), untidy);
    assert!(drafts(&sandbox).is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_output_is_an_error() {
    let sandbox = Sandbox::with_model(STEADY);
    let mut command = sandbox.command(&["run", "model.flow", "--json"]);
    let reply: Reply = command
        .stdout(fs::File::create("/dev/full").unwrap())
        .output()
        .unwrap()
        .into();
    reply.exits(2).says(&["cannot write to standard output"]);
}

#[test]
fn a_folder_that_cannot_be_written_is_refused_before_the_run() {
    // A file in place of the folder stops the superuser too.
    let sandbox = Sandbox::with_model(STEADY);
    sandbox.write("results", EARLIER);
    for (option, name) in OUTPUTS {
        let reply = sandbox
            .on_model("run", &[option, &format!("results/{name}")])
            .exits(2)
            .says(&["cannot write"]);
        assert_eq!(
            (reply.stdout.as_str(), sandbox.read("results").as_str()),
            ("", EARLIER)
        );
    }
}

#[test]
fn a_kill_in_mid_write_leaves_the_earlier_file() {
    let sandbox = Sandbox::with_model(STEADY.replace("1 h", "5000 week"));
    sandbox.write("out.csv", EARLIER);
    let mut run = sandbox
        .command(&["run", "model.flow", "--trace", "out.csv"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while !drafts(&sandbox)
        .iter()
        .any(|draft| draft.metadata().is_ok_and(|metadata| metadata.len() > 0))
    {
        assert_eq!(
            run.try_wait().unwrap(),
            None,
            "it ended before it could be killed"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(sandbox.read("out.csv"), EARLIER);
}

#[test]
fn no_result_takes_the_place_of_a_model_or_of_what_one_reads() {
    let sandbox = Sandbox::with_model(format!("{STEADY}report rows = len(table(\"orders.csv\"))"));
    sandbox.write("orders.csv", "qty\n1\n");
    sandbox.write("other.flow", EARLIER);
    symlink("other.flow", sandbox.path("link.html")).unwrap();
    fs::hard_link(sandbox.path("orders.csv"), sandbox.path("twin.csv")).unwrap();
    for option in ["--report", "--trace", "--export"] {
        for name in ["other.flow", "new.SCENE", "New.Flow"] {
            sandbox
                .on_model("run", &[option, name])
                .exits(2)
                .says(&[name, "name of a model"]);
        }
    }
    sandbox
        .on_model("sweep", &["--vary", "work=3 s", "--report", "other.flow"])
        .exits(2)
        .says(&["name of a model"]);
    sandbox
        .on_model("run", &["--report", "link.html"])
        .exits(2)
        .says(&["link to a model"]);
    sandbox
        .on_model("run", &["--trace", "twin.csv"])
        .exits(2)
        .says(&["read as input"]);
    sandbox
        .on_model("run", &["--trace", "both", "--report", "BOTH"])
        .exits(2)
        .says(&["two outputs"]);
    sandbox
        .fed(&["repl", "model.flow"], ":save! orders.csv")
        .says(&["read as input"]);
    assert_eq!(
        [sandbox.read("other.flow"), sandbox.read("orders.csv")],
        [EARLIER, "qty\n1\n"]
    );
    assert!(!sandbox.path("new.SCENE").exists() && drafts(&sandbox).is_empty());
}

#[test]
fn a_file_that_is_written_again_keeps_its_owner_mode_and_links() {
    let untidy = STEADY.replace("1 h", "1 min").replace(": ", ":     ");
    let calls: [(&str, &[&str]); 5] = [
        ("flow", &["fmt", "link.flow"]),
        ("flow", &["repl", "model.flow"]),
        ("csv", &["run", "model.flow", "--trace", "link.csv"]),
        ("html", &["run", "model.flow", "--report", "link.html"]),
        ("usda", &["run", "model.flow", "--export", "link.usda"]),
    ];
    for ((ending, arguments), has_twin) in calls
        .into_iter()
        .flat_map(|call| [(call, false), (call, true)])
    {
        let sandbox = Sandbox::with_model(untidy.replace("4 s", "5 s"));
        let [real, link, twin] = ["real", "link", "twin"].map(|name| format!("{name}.{ending}"));
        sandbox.write(&real, &untidy);
        symlink(&real, sandbox.path(&link)).unwrap();
        if has_twin {
            fs::hard_link(sandbox.path(&real), sandbox.path(&twin)).unwrap();
        }
        // Only the superuser can give a file away. For others it stays their own.
        let _ = chown(sandbox.path(&real), Some(1234), Some(5678));
        fs::set_permissions(sandbox.path(&real), fs::Permissions::from_mode(0o640)).unwrap();
        let identity = || {
            fs::metadata(sandbox.path(&real))
                .map(|it| (it.uid(), it.gid(), it.mode(), it.nlink()))
                .unwrap()
        };
        let before = identity();

        sandbox.fed(arguments, ":save! link.flow").exits(0);
        assert_eq!(identity(), before, "{arguments:?}");
        assert!(sandbox.path(&link).is_symlink() && drafts(&sandbox).is_empty());
        assert_ne!(sandbox.read(&real), untidy);
        assert!(!has_twin || sandbox.read(&twin) == sandbox.read(&real));
    }
}

#[test]
fn a_file_with_two_names_gets_exactly_the_new_text_or_stays_as_it_was() {
    let sandbox = Sandbox::with_model("");
    fs::hard_link(sandbox.path("model.flow"), sandbox.path("twin.flow")).unwrap();
    for untidy in ["let a=1", "let     a     =     1\n\n\n"] {
        sandbox.write("model.flow", untidy);
        sandbox.on_model("fmt", &[]).exits(0);
        assert_eq!(sandbox.read("twin.flow"), "let a = 1\n");
    }
    let untidy: String = (0..200)
        .map(|number| format!("let a{number}=1\n"))
        .collect();
    sandbox.write("model.flow", &untidy);
    with_little_room(&sandbox, &["fmt", "model.flow"])
        .exits(2)
        .says(&["cannot write"]);
    assert_eq!(sandbox.read("twin.flow"), untidy);
}

#[test]
fn a_link_to_a_file_that_is_not_there_yet_stays_a_link() {
    let sandbox = Sandbox::with_model(STEADY);
    symlink("today.csv", sandbox.path("latest.csv")).unwrap();
    sandbox.on_model("run", &["--trace", "latest.csv"]).exits(0);
    assert!(
        sandbox.path("latest.csv").is_symlink()
            && sandbox.read("today.csv").starts_with("time,load")
    );
}
