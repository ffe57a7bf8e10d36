//! `fmt`, `doc`, `new` and `completions`.

use crate::sandbox::Sandbox;

#[test]
fn fmt_checks_then_rewrites_and_leaves_a_broken_file_alone() {
    let sandbox = Sandbox::with_model("let a = 1\nlet b=2");
    sandbox
        .call(&["fmt", "--check"])
        .exits(1)
        .prints(&["model.flow:2: not formatted"]);
    assert_eq!(sandbox.read("model.flow"), "let a = 1\nlet b=2");

    sandbox.write("inner/broken.flow", "let c=(3");
    sandbox
        .call(&["fmt", "inner", "absent.flow", "model.flow"])
        .exits(2)
        .says(&["never closed", "no such file"]);
    assert_eq!(sandbox.read("inner/broken.flow"), "let c=(3");
    assert_eq!(sandbox.read("model.flow"), "let a = 1\nlet b = 2\n");
    sandbox.on_model("fmt", &["--check"]).exits(0);
}

#[test]
fn fmt_is_a_filter_and_takes_the_deepest_nesting() {
    let nested = format!("let a={}1{}", "[".repeat(256), "]".repeat(256));
    Sandbox::new()
        .fed(&["fmt", "-"], nested.clone())
        .exits(0)
        .prints(&[&nested.replace('=', " = ")]);
}

#[test]
fn doc_explains_a_name_or_offers_a_close_one() {
    let sandbox = Sandbox::new();
    sandbox.call(&["doc", "belt"]).exits(0).prints(&[
        "A conveyor.",
        "speed",
        "stopped",
        "is_down",
        "enter",
    ]);
    sandbox
        .call(&["doc", "belt.gap"])
        .exits(0)
        .prints(&["a length ≥ 0", "Default: `0 m`"]);
    sandbox
        .call(&["doc"])
        .exits(0)
        .prints(&["station", "triangular"]);
    sandbox
        .call(&["doc", "staton"])
        .exits(2)
        .says(&["did you mean `station`?"]);
}

#[test]
fn new_writes_a_model_but_never_over_one() {
    let sandbox = Sandbox::new();
    sandbox
        .call(&["new", "line.v2"])
        .exits(0)
        .prints(&["diorama run line.v2.flow"]);
    sandbox
        .call(&["test", "line.v2.flow"])
        .exits(0)
        .prints(&["1 passed"]);
    sandbox.call(&["fmt", "--check", "line.v2.flow"]).exits(0);

    sandbox.write("mine.flow", "// mine");
    sandbox
        .call(&["new", "mine.flow"])
        .exits(2)
        .says(&["exists already"]);
    assert_eq!(sandbox.read("mine.flow"), "// mine");
}

#[test]
fn completions_name_the_commands_and_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Sandbox::new()
            .call(&["completions", shell])
            .exits(0)
            .prints(&["fmt", "check"]);
    }
}
