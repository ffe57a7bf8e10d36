//! What is no model, or passes a limit, gets a message: never a panic or a hang.

use crate::sandbox::{STEADY, Sandbox};

#[track_caller]
fn is_refused(model: impl AsRef<[u8]>, phrase: &str) {
    let sandbox = Sandbox::with_model(model);
    let reply = sandbox.on_model("run", &[]).exits(2).says(&[phrase]);
    assert!(reply.stdout.is_empty() && reply.stderr.len() < 4000, "{}", reply.stderr);
    assert!(sandbox.on_model("check", &["--json"]).exits(2).json()[0]["message"].is_string());
}

#[test]
fn a_file_that_is_no_model_is_named_for_what_it_is() {
    is_refused("", "empty");
    is_refused(b"\x7fELF\x02\x01\x01\0\0\0", "binary");
    is_refused(b"// Gr\xf6\xdfe\nreport a = 1", "UTF-8");
    is_refused(r"{\rtf1\ansi report a = 1}", "rich text");
    is_refused("report a = 1\r\n\x1a", "U+001A has no meaning");
    is_refused(" ".repeat((32 << 20) + 1), "32 MiB");
}

#[test]
fn a_missing_file_is_named_by_every_command() {
    for command in ["run", "check", "test", "ir", "sweep", "merge"] {
        Sandbox::new().call(&[command, "absent.flow"]).exits(2).says(&["`absent.flow`", "no such file"]);
    }
    Sandbox::new().call(&["run", "."]).exits(2).says(&["folder"]);
}

#[test]
fn deep_nesting_is_refused() {
    for bracket in ["(", "[", "if true {"] {
        is_refused(format!("report a = {}", bracket.repeat(100_000)), "256");
    }
    is_refused(format!("report a = {}1{}", "(".repeat(100_000), ")".repeat(100_000)), "256");
}

#[test]
fn endless_recursion_is_refused() {
    is_refused("fn deeper(n) = deeper(n + 1)\nreport a = deeper(0)", "`deeper`");
    is_refused("template cell() { cell inner }\ncell outer", "`cell`");
    let sandbox = Sandbox::with_model("use \"other.flow\"");
    sandbox.write("other.flow", "use \"model.flow\"");
    sandbox.on_model("run", &[]).exits(2).says(&["other.flow", "model.flow"]);
}

#[test]
fn an_endless_loop_is_refused() {
    is_refused("for i in 0..1e12 { sink out[i] }", "million");
    is_refused("report a = len([i for i in 0..1e12])", "million");
}

#[test]
fn a_model_saved_by_another_editor_gives_the_same_result() {
    let clean = Sandbox::with_model(STEADY).on_model("run", &["--json"]).exits(0);
    let marked = format!("\u{feff}{}", STEADY.replace('\n', "\r\n").replace(": ", ":\u{a0}"));
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [marked.into_bytes(), utf16] {
        assert_eq!(Sandbox::with_model(saved).on_model("run", &["--json"]), clean);
    }
}
