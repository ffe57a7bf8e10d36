//! Tests of shapes, transforms, instances, clips and packages.

use std::f64::consts::PI;
use std::io::{Cursor, Write};

use super::*;

const MOVED: &str = r#"uniform token[] xformOpOrder = ["xformOp:translate"]"#;

#[test]
fn a_stage_that_says_nothing_is_in_centimetres_with_y_up() {
    let stage = open(&file(format!(
        r#"#usda 1.0
        def Cylinder "Post" {{ uniform token axis = "Y"; double height = 200; double3 xformOp:translate = (100, 200, 300)
            {MOVED} }}
        def Camera "Eye" {{ float focalLength = 10; float verticalAperture = 20 }}
        def RectLight "Panel" {{ def Xform "Mark" {{ double3 xformOp:translate = (0, 100, 0); {MOVED} }} }}"#
    )));
    assert_near(stage.world("/Post", 0.0).position(), [1.0, -3.0, 2.0]);
    assert_near(stage.world("/Post", 0.0).up(), [0.0, 0.0, 1.0]);
    assert_eq!(
        stage.shape("/Post"),
        &Shape::Cylinder {
            radius: 0.01,
            height: 2.0
        }
    );
    // Cameras and lights face along the stage's −Z, which becomes +Y.
    assert_near(stage.world("/Eye", 0.0).forward(), [0.0, 1.0, 0.0]);
    assert_near(stage.world("/Eye", 0.0).up(), [0.0, 0.0, 1.0]);
    assert_eq!(
        stage.prim("/Eye").content,
        PrimContent::Camera { fov: PI / 2.0 }
    );
    assert_near(-stage.world("/Panel", 0.0).up(), [0.0, 1.0, 0.0]);
    assert_near(stage.world("/Panel/Mark", 0.0).position(), [0.0, 0.0, 1.0]);
}

#[test]
fn basic_shapes_have_the_defaults_of_their_schemas() {
    let kinds = [
        ("Cube", [1.0, 1.0, 1.0], 8.0),
        ("Sphere", [1.0, 1.0, 1.0], 4.0 / 3.0 * PI),
        ("Cylinder", [1.0, 1.0, 1.0], 2.0 * PI),
        ("Cylinder_1", [1.0, 1.0, 1.0], 2.0 * PI),
        ("Capsule", [0.5, 0.5, 1.0], PI / 4.0 + PI / 6.0),
        ("Cone", [1.0, 1.0, 1.0], 2.0 / 3.0 * PI),
        ("Plane", [1.0, 1.0, 0.0], 0.0),
    ];
    for (kind, corner, volume) in kinds {
        let stage = open(&plain(&format!("def {kind} \"It\" {{}}")));
        assert_near(stage.bounds("/It").max, corner);
        assert!(
            (stage.shape("/It").volume() - volume).abs() <= 0.002 * volume,
            "{kind}"
        );
    }
}

#[test]
fn a_mesh_keeps_its_concave_faces_its_holes_and_its_hand() {
    let stage = open(&plain(
        r#"def Mesh "L" {
            uniform token orientation = "leftHanded"
            int[] faceVertexCounts = [6, 3]
            int[] faceVertexIndices = [0, 1, 2, 3, 4, 5, 0, 1, 2]
            int[] holeIndices = [1]
            point3f[] points = [(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0)]
        }"#,
    ));
    let mesh = stage.shape("/L").mesh();
    assert_eq!(mesh.area(), 3.0);
    assert!(
        mesh.triangles()
            .iter()
            .map(|&it| mesh.corners(it))
            .all(|[a, b, c]| (b - a).cross(c - a).z <= 0.0)
    );
}

#[test]
fn each_op_is_blended_on_its_own_however_its_samples_are_written() {
    let stage = open(&plain(
        r#"def Xform "Door" {
            double3 xformOp:translate:pivot = (1, 0, 0)
            float xformOp:rotateZ.timeSamples = { 40: 360, 0: 0, 30: 270.0 }
            uniform token[] xformOpOrder = ["xformOp:translate:pivot", "xformOp:rotateZ", "!invert!xformOp:translate:pivot"]
            def Xform "Free" {
                double xformOp:translateY = 5
                uniform token[] xformOpOrder = ["!resetXformStack!", "xformOp:translateY"]
            }
        }"#,
    ));
    for (seconds, at) in [
        (-1.0, [0.0; 3]),
        (1.0, [1.0, -1.0, 0.0]),
        (2.0, [2.0, 0.0, 0.0]),
        (9.0, [0.0; 3]),
    ] {
        assert_near(stage.world("/Door", seconds).position(), at);
        assert_near(
            stage.world("/Door/Free", seconds).position(),
            [0.0, 5.0, 0.0],
        );
    }
}

#[test]
fn a_strong_value_beats_weak_samples_and_a_reference_can_shift_time() {
    let part = format!(
        "{HEAD}def Cube \"Part\" {{ double3 xformOp:translate.timeSamples = {{ 0: (0, 0, 0), 10: (8, 0, 0) }}\n{MOVED} }}"
    );
    let files = plain(
        r#"def "Late" (references = @sub\part.usda@</Part> (offset = 10; scale = 2)) {}
        def "Fixed" (references = @./sub/part.usda:SDF_FORMAT_ARGS:a=1@</Part>) { double3 xformOp:translate = (0, 3, 0) }"#,
    );
    let stage = open(&files.with("sub/part.usda", part.clone()));
    assert_near(stage.world("/Late", 2.0).position(), [4.0, 0.0, 0.0]);
    assert_near(stage.world("/Fixed", 1.0).position(), [0.0, 3.0, 0.0]);

    let over = "#usda 1.0\n(metersPerUnit = 1; upAxis = \"Z\"; subLayers = [@b.usda@])\nover \"Part\" { double3 xformOp:translate = (0, 3, 0) }";
    assert_near(
        open(&file(over).with("b.usda", part))
            .world("/Part", 1.0)
            .position(),
        [0.0, 3.0, 0.0],
    );
}

#[test]
fn instances_share_a_mesh_and_take_over_colour_and_visibility() {
    let stage = open(&plain(&format!(
        r#"class "Tree" {{ def Mesh "Leaf" {{ int[] faceVertexCounts = [3]; int[] faceVertexIndices = [0, 1, 2]
            point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)] }} }}
        def Xform "A" (instanceable = true; references = </Tree>) {{ color3f[] primvars:displayColor = [(1, 0.2158605, 0)] }}
        def Xform "B" (instanceable = true; references = </Tree>) {{ double3 xformOp:translate = (5, 0, 0); {MOVED}
            token visibility.timeSamples = {{ 0: "inherited", 10: "invisible" }} }}
        def Cube "Off" (active = False) {{}}
        over "Nothing" {{}}"#
    )));
    let paths: Vec<&str> = stage
        .stage
        .prims
        .iter()
        .map(|prim| prim.path.as_str())
        .collect();
    assert_eq!(paths, ["/A", "/A/Leaf", "/B", "/B/Leaf"]);
    assert!(std::sync::Arc::ptr_eq(
        &stage.shape("/A/Leaf").mesh(),
        &stage.shape("/B/Leaf").mesh()
    ));
    assert_near(stage.bounds("/B/Leaf").max, [6.0, 1.0, 0.0]);
    assert_eq!(
        [stage.prim("/A/Leaf").color, stage.prim("/B/Leaf").color],
        [Some([255, 128, 0]), None]
    );
    assert_eq!(
        [0.9, 1.0].map(|seconds| *stage.prim("/B/Leaf").is_shown.held(seconds)),
        [true, false]
    );
}

#[test]
fn an_instance_is_followed_by_its_id() {
    let stage = open(&plain(
        r#"def PointInstancer "Loads" {
            rel prototypes = [</Loads/Kinds/Box>, </Loads/Kinds/Ball>]
            int64[] ids.timeSamples = { 0: [7], 10: [8, 7], 20: [8], 30: [] }
            int[] protoIndices.timeSamples = { 0: [0], 10: [1, 0], 20: [1], 30: [] }
            point3f[] positions.timeSamples = { 0: [(0, 0, 0)], 10: [(0, 9, 0), (2, 0, 0)], 20: [(0, 7, 0)], 30: [] }
            over "Kinds" { def Cube "Box" {}; def Sphere "Ball" {} }
        }"#,
    ));
    // Arrays of unequal length are not blended.
    assert_near(stage.world("/Loads[7]", 0.5).position(), [0.0, 0.0, 0.0]);
    assert_near(stage.world("/Loads[7]", 1.5).position(), [2.0, 0.0, 0.0]);
    assert_near(stage.world("/Loads[8]", 1.5).position(), [0.0, 9.0, 0.0]);
    assert_near(stage.world("/Loads[8]", 2.5).position(), [0.0, 7.0, 0.0]);
    assert_eq!(stage.shape("/Loads[8]"), &Shape::Sphere { radius: 1.0 });
    let shown =
        |path| [-5.0, 0.5, 1.0, 2.0, 3.0].map(|seconds| *stage.prim(path).is_shown.held(seconds));
    assert_eq!(shown("/Loads[7]"), [true, true, true, false, false]);
    assert_eq!(shown("/Loads[8]"), [false, false, true, true, false]);
}

#[test]
fn an_instance_goes_on_at_its_velocities_and_list_edits_switch_it_off() {
    let stage = open(&plain(
        r#"def PointInstancer "Loads" (append inactiveIds = [1]) {
            rel prototypes = </Loads/Box>
            int[] protoIndices = [0, 0]
            point3f[] positions.timeSamples = { 10: [(1, 0, 0), (0, 0, 0)] }
            vector3f[] velocities.timeSamples = { 10: [(3, 0, 0), (0, 0, 0)] }
            vector3f[] accelerations.timeSamples = { 10: [(0, 0, -10), (0, 0, 0)] }
            quatf[] orientationsf.timeSamples = { 10: [(1, 0, 0, 0), (1, 0, 0, 0)] }
            vector3f[] angularVelocities.timeSamples = { 10: [(0, 0, 225), (0, 0, 0)] }
            def Cube "Box" {}
        }"#,
    ));
    assert_near(
        stage.world("/Loads[0]", 3.0).position(),
        [1.0 + 3.0 * 2.0, 0.0, -10.0 / 2.0 * 4.0],
    );
    assert_near(stage.world("/Loads[0]", 3.0).forward(), [0.0, 1.0, 0.0]);
    assert_eq!(
        ["/Loads[0]", "/Loads[1]"].map(|path| stage.prim(path).is_shown.is_ever()),
        [true, false]
    );
}

#[test]
fn a_clip_loops_unless_its_own_layer_has_a_value() {
    let rig = |name: &str, value: &str| {
        format!(
            r#"def Xform "{name}" (clips = {{ dictionary default = {{
                asset[] assetPaths = [@b.usda@]; string primPath = "/Rig"; double2[] active = [(0, 0)]
                double2[] times = [(0, 0), (10, 10), (10, 0), (20, 10)]
            }} }}) {{ double3 xformOp:translate {value}; {MOVED} }}
            "#
        )
    };
    let clip = format!(
        "{HEAD}over \"Rig\" {{ double3 xformOp:translate.timeSamples = {{ 0: (0, 0, 0), 10: (8, 0, 0) }} }}"
    );
    let stage =
        open(&plain(&(rig("Loop", "") + &rig("Fixed", "= (0, 3, 0)"))).with("b.usda", clip));
    // The clock may stand a rounding short of the jump.
    for (seconds, x) in [(0.75, 6.0), (1.0 - 1e-9, 0.0), (1.25, 2.0), (5.0, 8.0)] {
        assert_near(stage.world("/Loop", seconds).position(), [x, 0.0, 0.0]);
        assert_near(stage.world("/Fixed", seconds).position(), [0.0, 3.0, 0.0]);
    }
}

#[test]
fn a_size_is_blended_and_has_its_default_while_it_is_blocked() {
    let stage = open(&plain(
        r#"def Sphere "It" { double radius.timeSamples = { -10: 2, 10: 4, 20: None } }"#,
    ));
    assert_eq!(stage.shape("/It"), &Shape::Sphere { radius: 3.0 });
    let changes = stage.prim("/It").changes.clone().unwrap();
    for (seconds, radius) in [(0.5, 3.5), (1.9, 4.0), (2.0, 1.0)] {
        assert_eq!(
            changes.at(seconds),
            PrimContent::Solid(Shape::Sphere { radius })
        );
    }
}

#[test]
fn what_is_left_out_is_said() {
    let stage = open(&plain(
        r#"def BasisCurves "A" {}
        def BasisCurves "B" {}
        def DistantLight "Sun" {}
        def Cube "Crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "MaterialBindingAPI"]) {}
        def PhysicsRevoluteJoint "Hinge" (prepend apiSchemas = ["PhysicsDriveAPI:angular"]) {}"#,
    ));
    assert_eq!(
        stage.messages(),
        [
            "a `BasisCurves` is not read: `/A` and 1 more",
            "a distant or dome light has no lumens, and gives no lamp: `/Sun`",
            "physics is not read: `/Crate` and 1 more",
        ]
    );
    let help = stage.warnings[2].help.as_ref().unwrap();
    assert!(
        help.contains("`PhysicsRigidBodyAPI`, `PhysicsDriveAPI`, `PhysicsRevoluteJoint`;"),
        "{help}"
    );
}

#[test]
fn a_text_is_read_as_people_type_it() {
    let text = format!(
        "\u{feff}{HEAD}// a remark (\ndef Cube \"It\" {{ uint[] ids = [1]\ndouble3 xformOp:translate = (.5, 2., -.25)\n{MOVED} }}"
    );
    for line_end in ["\r\n", " \t\n"] {
        assert_near(
            open(&file(text.replace('\n', line_end)))
                .world("/It", 0.0)
                .position(),
            [0.5, 2.0, -0.25],
        );
    }
}

#[test]
fn a_package_finds_its_own_files_whatever_it_is_called() {
    let mut package = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let root = format!("{HEAD}def \"It\" (references = @../parts/ball.usda@</Ball>) {{}}");
    for (name, text) in [
        ("read.me", ""),
        ("main/root.usd", &root),
        ("parts/ball.usda", "#usda 1.0\ndef Sphere \"Ball\" {}"),
    ] {
        package
            .start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        package.write_all(text.as_bytes()).unwrap();
    }
    let bytes = package.finish().unwrap().into_inner();
    let files = plain(r#"def "Outer" (references = @v[2]/Kit.USDZ@</It>) {}"#)
        .with("v[2]/Kit.USDZ", bytes.clone());
    assert_eq!(open(&files).shape("/Outer"), &Shape::Sphere { radius: 1.0 });
    assert_eq!(
        open(&file(bytes.clone())).shape("/It"),
        &Shape::Sphere { radius: 1.0 }
    );
    assert_eq!(
        refusal(&file(&bytes[..bytes.len() - 30])),
        "it is cut off or damaged"
    );
}
