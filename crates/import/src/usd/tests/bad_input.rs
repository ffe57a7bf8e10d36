//! Tests that a bad stage is refused with its cause.

use std::io::Cursor;

use super::*;

const TRIANGLE: &str = r#"def Mesh "It" {
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    double xformOp:rotateZ.timeSamples = { 0: 0, 1: 5 }
    uniform token[] xformOpOrder = ["xformOp:rotateZ"]
}"#;

#[test]
fn a_wrong_value_is_refused_with_its_place() {
    let slips = [
        (
            "(1, 0, 0)",
            "(1, 0)",
            "line 10 has 2 numbers in brackets where its type needs 3",
        ),
        (
            "(1, 0, 0)",
            "(nan, 0, 0)",
            "`/It` has a value of `points` that is not a finite number",
        ),
        (
            "(1, 0, 0)",
            "(1e99, 0, 0)",
            "`/It` has a value of `points` that is not a finite number",
        ),
        (
            "1: 5",
            "1: nan",
            "`/It` has a value of `xformOp:rotateZ` that is not a finite number",
        ),
        (
            "[3]",
            "[4]",
            "`/It` has faces with 4 corners in all, but 3 indices",
        ),
        (
            "[0, 1, 2]",
            "[0, 1, 3]",
            "`/It` is no sound mesh: a face uses point 3, but there are only 3",
        ),
        (
            "[0, 1, 2]",
            "[0, 1, -2]",
            "`/It` has a number in `faceVertexIndices` that is negative or not whole",
        ),
        (
            "[0, 1, 2]",
            "[0, 1, two]",
            "line 9 cannot be read at `two]`",
        ),
        (
            "[0, 1, 2]",
            "[0, 1, 2)",
            "line 9 has a `)` that closes nothing",
        ),
        (
            "Z\"]",
            "W\"]",
            "`/It` has `xformOp:rotateW`, which is no transform op of USD",
        ),
        (
            "timeSamples = { 0: 0, 1: 5 }",
            "spline = { 0: 0 }",
            "`/It` has a spline for `xformOp:rotateZ`",
        ),
        (
            "def Mesh",
            "def Cube \"It\" {}\ndef Mesh",
            "line 8 defines the prim `It` a second time",
        ),
    ];
    for (sound, slip, reason) in slips {
        assert_eq!(refusal(&plain(&TRIANGLE.replace(sound, slip))), reason);
    }
}

#[test]
fn a_file_that_is_no_stage_is_refused() {
    assert_eq!(refusal(&MemoryFiles::default()), "there is no such file");
    assert_eq!(refusal(&file(" \n")), "it is empty");
    assert_eq!(refusal(&file("solid part\n")), "it is not a USD file");
    assert_eq!(
        refusal(&file("#usda 1.0\n(metersPerUnit = 0)")),
        "its `metersPerUnit` is 0, which is no sound positive number"
    );
    assert_eq!(
        refusal(&file(
            "#usda 1.0\n(customLayerData = { int dioramaFormat = 3 })"
        )),
        "it was exported in format 3, and this Diorama reads up to 2"
    );
}

#[test]
fn a_missing_reference_or_a_circle_is_refused() {
    let refers = |target: &str| format!("{HEAD}def \"It\" (references = {target}) {{}}");
    let main = file(refers("@b.usda@</It>"));
    assert_eq!(refusal(&main), "it needs `b.usda`: there is no such file");
    assert_eq!(
        refusal(&main.clone().with("b.usda", HEAD)),
        "`/It` refers to `/It` in `b.usda`, which has no such prim"
    );
    assert_eq!(
        refusal(&main.clone().with("b.usda", "#usda 1.0\ndef 5")),
        "it needs `b.usda`: line 2 cannot be read at `5`"
    );
    assert_eq!(
        refusal(&main.with("b.usda", refers("@sub/../a.usda@</It>"))),
        "the references of `/It` go round in a circle"
    );
    assert_eq!(
        refusal(&file(refers("</Gone/Deep>"))),
        "`/It` refers to `/Gone/Deep` in `a.usda`, which has no such prim"
    );
    assert_eq!(
        refusal(&file(refers("</Gone>"))),
        "`/It` refers to `/Gone` in `a.usda`, which has no such prim"
    );
    assert_eq!(
        refusal(&file(refers("@b.usda@")).with("b.usda", HEAD)),
        "`/It` refers to `b.usda`, which has no `defaultPrim`"
    );

    let over = |layer: &str| format!("#usda 1.0\n(subLayers = [@{layer}@])");
    assert_eq!(
        refusal(&file(over("b.usda"))),
        "it needs `b.usda`: there is no such file"
    );
    assert!(refusal(&file(over("b.usda")).with("b.usda", over("a.usda"))).contains("circle"));
    assert_eq!(
        refusal(&plain(
            "def PointInstancer \"It\" { rel prototypes = </It> }"
        )),
        "`/It` is a prototype of itself"
    );
}

#[test]
fn a_stage_past_the_limits_is_refused() {
    assert_eq!(
        refusal(&plain(&"def \"A\" {".repeat(100_000))),
        "line 7 is nested more than 256 deep"
    );
    let level = |level: usize| {
        let copy = |name| {
            format!(
                "def \"{name}\" (instanceable = true; references = </L{}>) {{}}\n",
                level + 1
            )
        };
        format!("def \"L{level}\" {{\n{}{}}}\n", copy("A"), copy("B"))
    };
    let doubling: String = (0..24)
        .map(level)
        .chain(["def \"L24\" {}".to_owned()])
        .collect();
    assert_eq!(
        refusal(&plain(&doubling)),
        "a stage may have at most 1 million prims, instances included"
    );
}

#[test]
fn a_text_cut_off_anywhere_in_a_prim_is_refused() {
    for length in 1..TRIANGLE.len() {
        assert!(
            refusal(&plain(&TRIANGLE[..length])).starts_with("line "),
            "{length}"
        );
    }
}

#[test]
fn a_binary_file_that_is_cut_off_or_damaged_never_ends_the_program() {
    let mut sound = Cursor::new(Vec::new());
    openusd::usdc::CrateWriter::write(
        &openusd::usda::parse(&format!("{HEAD}{TRIANGLE}")).unwrap(),
        &mut sound,
    )
    .unwrap();
    let sound = sound.into_inner();
    assert_eq!(open(&file(sound.clone())).shape("/It").area(), 0.5);
    let mut refused = 0;
    for index in 8..sound.len() {
        assert_eq!(refusal(&file(&sound[..index])), "it is cut off or damaged");
        let mut damaged = sound.clone();
        damaged[index] ^= 0x7f;
        refused += usize::from(read(&file(damaged), Path::new("a.usda")).is_err());
    }
    assert!(refused > sound.len() / 3);
}

#[test]
fn clips_that_lead_nowhere_are_refused() {
    let with = |fields: &str| {
        let clips =
            format!("clips = {{ dictionary default = {{ string primPath = \"/It\"\n{fields} }} }}");
        refusal(&plain(&format!("def Cube \"It\" ({clips}) {{}}")))
    };
    let listed =
        |active| format!("asset[] assetPaths = [@b.usda@]\ndouble2[] active = [(0, {active})]");
    assert_eq!(with(&listed(0)), "it needs `b.usda`: there is no such file");
    assert_eq!(
        with(&listed(1)),
        "the clips of `/It` have no file with the number 1, which `active` names"
    );
    let template = |stride| {
        let range = format!(
            "double templateStartTime = 0\ndouble templateEndTime = 5\ndouble templateStride = {stride}"
        );
        format!("string templateAssetPath = \"b.#.usda\"\n{range}")
    };
    assert_eq!(
        with(&template(1.0)),
        "the clips of `/It` have the template `b.#.usda`, which fits no file"
    );
    for stride in [0.0, 1e-9] {
        assert!(with(&template(stride)).contains("a template that does not count"));
    }
}

#[test]
fn an_instancer_whose_arrays_never_fit_is_refused() {
    let arrays = "int[] protoIndices = [0, 0]; point3f[] positions = [(0, 0, 0)]";
    let prims = format!(
        "def PointInstancer \"It\" {{ rel prototypes = </Box>; {arrays} }}\ndef Cube \"Box\" {{}}"
    );
    assert_eq!(
        refusal(&plain(&prims)),
        "`/It` has 1 `positions` for 2 instances"
    );
}
