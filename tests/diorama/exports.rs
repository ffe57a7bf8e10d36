//! `run --export`. `tests/judges` has other programs read what it writes.

use std::fs;

use crate::sandbox::{QUEUE, STEADY, Sandbox, repository};

/// An ending, and how a file of that format starts.
const FORMATS: [(&str, &str); 4] = [
    ("glb", "glTF"),
    ("usda", "#usda 1.0"),
    ("obj", "# Diorama"),
    ("STL", "Diorama"),
];

#[test]
fn the_ending_chooses_the_format_and_no_result_changes() {
    let sandbox = Sandbox::with_model(format!("{QUEUE}run {{ duration: 2 min, replications: 2 }}"));
    let plain = sandbox.on_model("run", &["--json"]).exits(0);
    for (ending, start) in FORMATS {
        let name = format!("out.{ending}");
        assert_eq!(
            sandbox
                .on_model("run", &["--json", "--export", &name])
                .exits(0)
                .stdout,
            plain.stdout
        );
        assert!(
            fs::read(sandbox.path(&name))
                .unwrap()
                .starts_with(start.as_bytes()),
            "{name}"
        );
    }
}

#[test]
fn another_ending_is_refused_before_the_run() {
    for (name, advice) in [
        ("out.fbx", "`.obj` or `.stl`"),
        ("out", "must end in"),
        ("out.gltf", "binary"),
        ("out.usd", "text"),
    ] {
        assert_eq!(
            Sandbox::with_model(STEADY)
                .on_model("run", &["--export", name])
                .exits(2)
                .says(&[advice])
                .stdout,
            ""
        );
    }
}

#[test]
fn an_export_never_replaces_a_mesh_that_the_model_reads() {
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    let sandbox = Sandbox::with_model("object part { shape: mesh(\"part.obj\", unit: 1 m) }");
    sandbox.write("part.obj", triangle);
    sandbox
        .on_model("run", &["--export", "./part.obj"])
        .exits(2)
        .says(&["read as input"]);
    assert_eq!(sandbox.read("part.obj"), triangle);
}

#[test]
fn an_export_that_fails_leaves_the_old_file() {
    let sandbox = Sandbox::with_model("object marker { at: (1, 0) m }");
    sandbox.write("out.stl", "old");
    sandbox
        .on_model("run", &["--export", "out.stl"])
        .exits(2)
        .says(&["out.stl", "nothing in the model has a shape"]);
    assert_eq!(sandbox.read("out.stl"), "old");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 2);
}

#[test]
fn an_export_of_part_of_a_run_says_so() {
    let sandbox = Sandbox::with_model(format!(
        "{QUEUE}run {{ duration: 1 h, record: 10 min..11 min }}"
    ));
    sandbox
        .on_model("run", &["--export", "out.glb"])
        .exits(0)
        .says(&["out.glb", "10 min to 11 min"]);
}

#[test]
fn markup_and_formulas_in_a_name_stay_a_name() {
    let sandbox =
        Sandbox::with_model(fs::read(repository("tests/browser/awkward_text.flow")).unwrap());
    for name in ["out.glb", "out.obj", "out.usda"] {
        sandbox.on_model("run", &["--export", name]).exits(1);
    }
    // The first chunk of a GLB file is JSON.
    let glb = fs::read(sandbox.path("out.glb")).unwrap();
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let json: serde_json::Value = serde_json::from_slice(&glb[20..20 + length]).unwrap();
    assert!(
        json["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .any(|node| node["name"] == "out[\"=SUM(A1)\"]")
    );

    let obj = sandbox.read("out.obj");
    assert!(obj.contains("</script>"));
    assert!(obj.lines().skip(1).all(|line| {
        ["o ", "v ", "f "]
            .iter()
            .any(|start| line.starts_with(start))
    }));

    // In USD, `<` would open a path. Outside the strings, nothing of the names may be left.
    let stage = sandbox
        .read("out.usda")
        .replace("\\\\", "")
        .replace("\\\"", "");
    let outside: String = stage.split('"').step_by(2).collect();
    assert!(stage.contains("script") && !outside.contains("script") && !outside.contains("SUM("));
}
