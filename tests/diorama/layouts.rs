//! Models that read their layouts from other programs' files.

use std::fs;

use crate::sandbox::{Reply, Sandbox, repository};

/// Runs a model beside a file.
fn run_with(name: &str, file: &str, model: &str) -> Reply {
    let sandbox = Sandbox::with_model(model);
    sandbox.write(name, file);
    sandbox.on_model("run", &[])
}

fn case(name: &str) -> String {
    fs::read_to_string(repository("tests/cases/warehouse").join(name)).unwrap()
}

const ORDERS: &str = r#"[
  { "id": 1, "work": 4, "pack": { "size": 2 }, "note": null, "tag": 7, "max load": 9 },
  { "id": 2, "pack": null, "tag": "x" },
  null
]"#;

fn with_orders(model: &str) -> Reply {
    run_with(
        "a.json",
        ORDERS,
        &format!("let rows = json(\"a.json\")\n{model}"),
    )
}

#[test]
fn what_a_json_record_lacks_is_blank() {
    with_orders(
        r#"expect [has(r.work) for r in rows] == [true, false, false] and sum(rows.work) == 4
        expect sum(rows.pack.size) == 2 and rows[0]["max load"] == 9
        expect not (has(rows[0].note.text) or has(rows[0].due) or has(rows[0].due.day) or has(rows[0]["due"]["day"]))

        load Job { with: { row: lookup(rows, id: load.id) } }
        source jobs { arrivals: [0, 10] s, load: Job }
        station pack { time: if has(load.row.pack.size) { load.row.pack.size * 1 s } else { 5 s } }
        sink out
        jobs -> pack -> out
        expect out.lead.min == 2 s and out.lead.max == 5 s"#,
    )
    .exits(0);
}

#[test]
fn a_mistake_about_a_json_file_names_its_place() {
    for (model, phrase) in [
        (
            "source parts { limit: rows[1].work }",
            "`a.json`, line 3, column 3, field `work` is blank",
        ),
        ("report x = rows[0].wrok", "did you mean `work`?"),
        (
            "report x = rows.tag",
            "`a.json`, line 3, column 37: this is a text",
        ),
        ("report x = has(rows[0].tag)", "this is a text"),
        (
            "report x = json(\"model.flow\")",
            "`model.flow`, line 1, column 1: this is not valid JSON",
        ),
        ("report x = json(\"b.json\")", "there is no such file"),
    ] {
        with_orders(model).exits(2).says(&[phrase]);
    }
}

#[test]
fn a_lif_layout_gets_no_warnings() {
    let reply = run_with("lif.json", &case("lif.json"), &case("lif.flow")).exits(0);
    assert_eq!(reply.stderr, "");
}

#[test]
fn a_lif_layout_is_refused_where_it_is_in_doubt() {
    let tug = r#"vehicle_type: "tug", restricted: "use""#;
    for (fields, [old, new], phrase) in [
        ("", ["", ""], "one of those in the file: [tug, fork]"),
        (
            r#"vehicle_type: "tug""#,
            ["", ""],
            "the edge `AC` has a `loadRestriction`",
        ),
        (
            r#"vehicle_type: "fork", heights: [1 m]"#,
            ["", ""],
            "each of the 2 layouts",
        ),
        (
            tug,
            [r#""endNodeId": "E""#, r#""endNodeId": "F""#],
            "the edge `up` names the node `F`",
        ),
        (
            tug,
            [r#"["D", "A"]"#, r#"["G"]"#],
            "the station `dock` names the node `G`",
        ),
        (
            tug,
            ["0, 0, 0.5", "0, 0.5"],
            "`knotVector` of the edge `BA`",
        ),
        (
            tug,
            [r#"{ "x": 0, "y": 0 }]"#, r#"{ "x": 1, "y": 0 }]"#],
            "`trajectory` of the edge `BA`",
        ),
        (tug, ["\"layouts\"", "\"origins\""], "has no `layouts`"),
        (
            tug,
            [r#""x": 10, "y": 0 }, "veh"#, r#""y": 0 }, "veh"#],
            "line 8, column 56, field `x` is blank",
        ),
    ] {
        let model = format!("use std.lif\nlif plant {{ file: json(\"lif.json\"), {fields} }}");
        run_with("lif.json", &case("lif.json").replace(old, new), &model)
            .exits(2)
            .says(&[phrase, "model.flow:2:5"]);
    }
}

#[test]
fn a_problem_of_a_drawing_names_its_place() {
    let model = "expect len(drawing(\"hall.dxf\", layer: \"WALLS\")) > 0";
    let changed = |old, new| run_with("hall.dxf", &case("hall.dxf").replace(old, new), model);
    changed("16000.0", "16000,0")
        .exits(2)
        .says(&["`hall.dxf`, line 56: group 10", "model.flow:1:20"]);
    changed("\nLINE", "\nMLINE")
        .exits(0)
        .says(&["warning[file]: `hall.dxf`, line 48: this `MLINE` is left out"]);
    changed("WALLS", "WALL")
        .exits(2)
        .says(&["did you mean `WALL`?"]);
}

#[test]
fn a_drawing_lies_on_the_floor_of_a_recording() {
    let sandbox = Sandbox::with_model("object plan { shape: stroke(drawing(\"hall.dxf\")) }");
    sandbox.write("hall.dxf", case("hall.dxf"));
    sandbox.on_model("run", &["--export", "hall.obj"]).exits(0);
    let export = sandbox.read("hall.obj");
    let corner_of = |line: &str| -> Option<Vec<f64>> {
        let numbers = line.strip_prefix("v ")?.split(' ');
        numbers.map(|number| number.parse().ok()).collect()
    };
    let corners: Vec<_> = export.lines().filter_map(corner_of).collect();
    let highest = |axis: usize| {
        corners
            .iter()
            .map(|corner| corner[axis])
            .fold(0.0, f64::max)
    };
    assert!((highest(1) - 10.025).abs() < 1e-6 && (highest(2) - 0.005).abs() < 1e-6);
}
