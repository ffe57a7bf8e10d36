//! USD stages that are placed, exported, changed, compared and taken back.

use std::fs;

use crate::sandbox::{QUEUE, Reply, STEADY, Sandbox, repository};

const SCENE: &str = r#"
object crate { shape: box(1 m), at: (7, 0, 0) m, color: "red" }
object lid { parent: crate, shape: sphere(10 cm), at: (0, 0, 1) m }
object marker { at: crate }
object cart { shape: capsule(20 cm, 1 m), at: (1 m/s * now, 0, 0) }
lamp bulb { at: (0, 0, 3) m }
camera eye { at: (3, -5, 2) m, target: (0, 0, 0) m }
run { duration: 2 s }
"#;
const EDITS: &str = "\nworld { edits: \"out.usda\" }\n";

/// With the model's stage in `out.usda`, after some replacements in its text.
fn exported(model: &str, replacements: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_model(model);
    sandbox.on_model("run", &["--export", "out.usda"]).exits(0);
    for (old, new) in replacements {
        let text = sandbox.read("out.usda");
        assert!(text.contains(old), "no `{old}` in:\n{text}");
        sandbox.write("out.usda", text.replacen(old, new, 1));
    }
    sandbox
}

#[track_caller]
fn holds(sandbox: &Sandbox, model: &str, expect: &str) -> Reply {
    sandbox.write("model.flow", format!("{model}\nexpect {expect}"));
    sandbox.on_model("run", &[]).exits(0)
}

#[test]
fn an_untouched_stage_shows_no_change_and_overrides_nothing() {
    for model in [
        STEADY,
        SCENE,
        &format!("{QUEUE}run {{ warmup: \"auto\", duration: 20 min, fps: 1 }}"),
    ] {
        let sandbox = exported(model, &[]);
        assert!(sandbox.read("out.usda").contains("int dioramaFormat = 2"));
        assert_eq!(sandbox.on_model("diff", &["out.usda"]).exits(0).stdout, "");
        assert_eq!(
            holds(&sandbox, &format!("{model}{EDITS}"), "true").stderr,
            ""
        );
    }
    let sandbox = exported(SCENE, &[]);
    let later = SCENE.replace("box(1 m), at: (7,", "box(4 m), at: (8,") + EDITS;
    holds(
        &sandbox,
        &later.replace("red", "blue"),
        "crate.bounds.max.x == 10 m",
    );
    sandbox
        .on_model("diff", &["out.usda"])
        .exits(1)
        .prints(&["crate: color changed from #0000ff to #ff0000"]);
}

#[test]
fn what_is_moved_takes_along_all_that_reads_it_also_after_a_second_export() {
    let sandbox = exported(SCENE, &[("(7, 0, 0, 1)", "(7, 2, 0, 1)")]);
    assert_eq!(
        sandbox.on_model("diff", &["out.usda"]).exits(1).stdout,
        "crate: moved by (0, 2, 0) m\n"
    );
    let moved = "lid.position == (7, 2, 1) m and marker.position == (7, 2, 0) m";
    holds(&sandbox, &format!("{SCENE}{EDITS}"), moved);
    sandbox
        .on_model("run", &["--export", "again.usda"])
        .exits(0);
    holds(
        &sandbox,
        &format!("{SCENE}{}", EDITS.replace("out.", "again.")),
        moved,
    );
    sandbox.on_model("diff", &["again.usda"]).exits(0);
}

#[test]
fn prims_that_are_added_hidden_or_removed_are_taken() {
    let changes = [
        (
            "def Mesh \"lid\"",
            "def Cube \"extra\" { double size = 6 }\nover \"lid\"",
        ),
        (
            "custom uniform string diorama:name = \"cart\"",
            "string diorama:name = \"cart\"\ntoken visibility = \"invisible\"",
        ),
    ];
    let sandbox = exported(SCENE, &changes);
    let lines = sandbox.on_model("diff", &["out.usda"]).exits(1).stdout;
    assert_eq!(
        lines,
        "lid: removed\ncart: hidden\n/World/crate/extra: added\n"
    );
    holds(
        &sandbox,
        &format!("{SCENE}{EDITS}"),
        "lid.bounds.max.z == 1 m and cart.bounds.max.z == 0 m",
    );
    assert_eq!(sandbox.on_model("diff", &["out.usda"]).exits(0).stdout, "");
    sandbox.on_model("run", &["--export", "still.stl"]).exits(0);
    holds(
        &sandbox,
        "",
        "mesh(\"still.stl\", unit: 1 m).bounds.max == (10, 3, 3) m",
    );
}

#[test]
fn an_edit_of_a_flow_element_is_not_dropped_in_silence() {
    let model = STEADY.replace("sink out", "sink out { at: (70, 0) m }");
    let sandbox = exported(&model, &[("(70, 0, 0, 1)", "(71, 0, 0, 1)")]);
    sandbox
        .on_model("diff", &["out.usda"])
        .exits(1)
        .prints(&["out: moved by (1, 0, 0) m"]);
    holds(&sandbox, &(model + EDITS), "true").says(&["the edits of `out` are not taken"]);
}

#[test]
fn loads_that_are_changed_or_removed_get_that_warning_too() {
    let name = "custom uniform string diorama:name = \"loads\"";
    let moved = "double3 xformOp:translate = (0, 0, 1)\nuniform token[] xformOpOrder = [\"xformOp:translate\"]";
    let added = [
        moved,
        "token visibility = \"invisible\"",
        "int64[] invisibleIds = [1]",
    ];
    let mut edits = Vec::from(added.map(|edit| (name, format!("{name}\n{edit}"))));
    edits.push((
        "positions.timeSamples = {",
        "positions.timeSamples = { -1: [],".into(),
    ));
    edits.push(("def PointInstancer", "over".into()));
    for (old, new) in edits {
        let sandbox = exported(STEADY, &[(old, &new)]);
        holds(&sandbox, &format!("{STEADY}{EDITS}"), "true")
            .says(&["the edits of `loads` are not taken"]);
    }
}

#[test]
fn the_loads_of_a_placed_run_stand_still_after_its_end() {
    let line = "source s { limit: 1 }; belt b { path: [(0, 0), (50, 0)] m, speed: 1 m/s }; sink out; s -> b -> out";
    let next = "stage before { file: \"out.usda\" }\nrun { duration: 9 s }\nlet it = before.prims[\"/World/loads\"]";
    let moved =
        |from, to| format!("at_time({to} s, it.bounds.max.x) - at_time({from} s, it.bounds.max.x)");
    let expect = format!(
        "{} == 2 m +- 1 mm\nexpect {} == 0 m +- 1 mm",
        moved(1, 3),
        moved(4, 9)
    );
    holds(
        &exported(&format!("{line}\nrun {{ duration: 4 s }}"), &[]),
        next,
        &expect,
    );
}

#[test]
fn the_lamps_of_a_stage_of_format_1_keep_their_lumens() {
    let stored = |name: &str| fs::read_to_string(repository("tests/stored").join(name)).unwrap();
    let model = stored("lamps.scene");
    let stage = stored("format-1-lamps.usda");
    let sandbox = Sandbox::with_model(&model);
    sandbox.write("out.usda", &stage);
    assert_eq!(sandbox.on_model("diff", &["out.usda"]).exits(0).stdout, "");
    // What is as it was exported is left to the model.
    let brighter = model.replace("800 lm", "900 lm") + EDITS;
    assert_eq!(
        holds(
            &sandbox,
            &brighter,
            "bulb.output == 900 lm and panel.output == 3600 lm"
        )
        .stderr,
        ""
    );
    let lamps = [
        ("bulb", 800),
        ("hall/panel", 3600),
        ("speck", 50),
        ("cart/beacon", 1000),
    ];
    let outputs =
        lamps.map(|(path, lumens)| format!("old.prims[\"/World/{path}\"].output == {lumens} lm"));
    for units in ["nits", "watts"] {
        holds(
            &sandbox,
            &format!("stage old {{ file: \"out.usda\", light_units: \"{units}\" }}"),
            &outputs.join(" and "),
        );
    }
    let own = "custom double diorama:lumens = 800";
    sandbox.write(
        "out.usda",
        stage.replace(own, &format!("{own}\nfloat inputs:exposure = -1")),
    );
    holds(
        &sandbox,
        &format!("{model}{EDITS}"),
        "bulb.output == 400 lm +- 0.01 lm",
    );
    sandbox.write("model.flow", &model);
    sandbox
        .on_model("diff", &["out.usda"])
        .exits(1)
        .prints(&["bulb: changed from a lamp of 800 lm", "a lamp of 400 lm"]);
}

#[test]
fn a_shape_that_changes_in_a_stage_does_so_in_results_and_exports() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.usda",
        "#usda 1.0\ndef Cube \"It\" { double size.timeSamples = { 0: 200, 48: 600 } }\n",
    );
    let model = "stage s { file: \"a.usda\", delay: 1 s }\nrun { duration: 2.5 s }\nlet it = s.prims[\"/It\"]";
    holds(
        &sandbox,
        model,
        "at_time(2 s, it.bounds.max.x) == 2 m and it.shape.volume == 8 m^3",
    );
    sandbox.on_model("run", &["--export", "still.stl"]).exits(0);
    holds(
        &sandbox,
        "",
        "mesh(\"still.stl\", unit: 1 m).bounds.max.x == 2.5 m +- 1 mm",
    );
}

#[test]
fn a_finished_run_is_a_building_block_of_the_next() {
    let next =
        "stage before { file: \"out.usda\", at: (0, 5) m, delay: 1 s }\nrun { duration: 2.5 s }";
    holds(
        &exported(SCENE, &[]),
        next,
        "before.prims[\"/World/cart\"].position == (1.5, 5, 0) m +- 1e-6 m",
    );
}

#[test]
fn a_prim_is_exported_only_while_it_is_shown() {
    let sandbox =
        Sandbox::with_model("stage s { file: \"a.usda\", delay: 1 s }\nrun { duration: 1.5 s }");
    let cube = |name, size, first, then| {
        format!(
            "def Cube \"{name}\" {{ double size = {size}\ntoken visibility.timeSamples = {{ 0: \"{first}\", 6: \"{then}\" }} }}\n"
        )
    };
    let cubes =
        cube("Gone", 400, "inherited", "invisible") + &cube("Come", 200, "invisible", "inherited");
    sandbox.write("a.usda", format!("#usda 1.0\n{cubes}"));
    sandbox.on_model("run", &["--export", "still.stl"]).exits(0);
    holds(
        &sandbox,
        "let it = mesh(\"still.stl\", unit: 1 m)",
        "it.bounds.max.x == 1 m and it.faces == 12",
    );
}

#[test]
fn mistakes_with_stages_name_the_file_or_the_prim() {
    let sandbox = exported(SCENE, &[]);
    sandbox.write("cut.usda", &sandbox.read("out.usda")[..700]);
    sandbox.write("plain.usda", "#usda 1.0\n");
    sandbox
        .on_model("diff", &["cut.usda"])
        .exits(2)
        .says(&["`cut.usda`", "cut off"]);
    let stage = "stage s { file: \"out.usda\" }\nreport r = ";
    for (model, phrase) in [
        (
            "stage s { file: \"gone.usda\" }",
            "cannot read `gone.usda`: there is no such file",
        ),
        ("stage s { file: \"cut.usda\" }", "cannot read `cut.usda`"),
        ("let it = mesh(\"plain.usda\")", "cannot read `plain.usda`"),
        (
            "let it = mesh(\"out.usda\", unit: 1 m)",
            "a USD file has its own unit",
        ),
        (
            "world { edits: \"plain.usda\" }",
            "`plain.usda` is not a stage that Diorama has exported",
        ),
        ("world { }\nworld { }", "at most one `world`"),
        (
            &format!("{stage}s.prims[\"/World/crat\"].position"),
            "`s` has no prim `/World/crat`",
        ),
        (
            &format!("{stage}s.prims[\"/World/crate\"].at"),
            "this prim has no `at`",
        ),
        (&format!("{stage}s.prims"), "pick one by its path"),
    ] {
        sandbox.write("model.flow", model);
        sandbox.on_model("check", &[]).exits(2).says(&[phrase]);
    }
}

#[test]
fn one_warning_about_a_file_hides_neither_another_nor_an_error() {
    let sandbox = Sandbox::with_model(
        "let files = [\"a.usda\", \"gone.usda\"]\nfor i in 0..2 { stage s[i] { file: files[i] } }",
    );
    sandbox.write(
        "a.usda",
        "#usda 1.0\ndef Points \"Dust\" {}\ndef Volume \"Fog\" {}\n",
    );
    sandbox
        .on_model("check", &[])
        .exits(2)
        .says(&["`/Dust`", "`/Fog`", "cannot read `gone.usda`"]);
}
