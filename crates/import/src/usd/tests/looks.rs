//! Tests of materials, colours and lights.

use std::f64::consts::PI;

use super::*;

const RED: Option<[u8; 3]> = Some([255, 0, 0]);
const BLUE: Option<[u8; 3]> = Some([0, 0, 255]);

/// With the materials `/Red` and `/Blue`.
fn painted(prims: &str) -> LoadedStage {
    let material = |name, color| {
        format!(
            r#"def Material "{name}" {{ token outputs:surface.connect = </{name}/It.outputs:surface>
                def Shader "It" {{ color3f inputs:diffuseColor = {color}; token outputs:surface }} }}
            "#
        )
    };
    open(&plain(
        &(material("Red", "(1, 0, 0)") + &material("Blue", "(0, 0, 1)") + prims),
    ))
}

#[test]
fn a_bound_material_gives_the_colour() {
    let stage = open(&plain(
        r#"def Cube "It" { rel material:binding = </Paint>; color3f[] primvars:displayColor = [(1, 0, 0)] }
        def Material "Paint" {
            color3f inputs:tint = (0, 0, 1)
            token outputs:surface.connect = </Paint/Shader.outputs:surface>
            def Shader "Shader" { color3f inputs:diffuseColor.connect = </Paint.inputs:tint>; token outputs:surface }
        }"#,
    ));
    assert_eq!(stage.prim("/It").color, Some([0, 0, 255]));
}

#[test]
fn the_nearest_binding_wins_unless_one_above_is_stronger() {
    let stage = painted(
        r#"def Xform "Weak" { rel material:binding = </Red>
            def Cube "Heir" { color3f[] primvars:displayColor = [(0, 1, 0)] }
            def Cube "Own" { rel material:binding = </Blue> } }
        def Xform "Strong" { rel material:binding = </Red> (bindMaterialAs = "strongerThanDescendants")
            def Cube "Own" { rel material:binding = </Blue> } }"#,
    );
    assert_eq!(
        ["/Weak/Heir", "/Weak/Own", "/Strong/Own"].map(|path| stage.prim(path).color),
        [RED, BLUE, RED]
    );
}

#[test]
fn subsets_of_other_colours_cut_a_mesh_into_parts() {
    let stage = painted(
        r#"def Mesh "It" { rel material:binding = </Red>
            int[] faceVertexCounts = [3, 4]; int[] faceVertexIndices = [1, 4, 2, 0, 1, 2, 3]
            point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (2, 0, 0)]
            def GeomSubset "Square" { uniform token familyName = "materialBind"; int[] indices = [1]
                rel material:binding = </Blue> } }"#,
    );
    let area = |content: &PrimContent| {
        if let PrimContent::Solid(shape) = content {
            shape.area()
        } else {
            0.0
        }
    };
    let parts = stage
        .prim("/It")
        .parts
        .iter()
        .flat_map(|parts| parts.iter());
    let parts: Vec<_> = parts
        .map(|part| (part.step.as_str(), area(part.contents.first()), part.color))
        .collect();
    assert_eq!(parts, [("/Square", 1.0, BLUE), ("/(rest)", 0.5, RED)]);
    assert_eq!(
        (stage.shape("/It").area(), stage.prim("/It").color),
        (1.5, BLUE)
    );
}

#[test]
fn a_fault_of_the_look_is_a_warning_and_the_shape_loads() {
    let faults = [
        (
            "color3f[] primvars:displayColor = [(nan, 0, 0)]",
            "a colour is left out, as it has a value of",
        ),
        (
            "float[] primvars:displayColor = [1]",
            "a colour is left out, as it has a `primvars:displayColor` of",
        ),
        (
            "def SphereLight \"L\" { float inputs:intensity = -1 }",
            "a light is left out, as it has a negative",
        ),
        (
            "def RectLight \"L\" { float inputs:exposure = 1e9 }",
            "a light is left out, as it has an exposure",
        ),
        (
            "def Camera \"C\" { float focalLength.spline = { 0: 5 } }",
            "a camera is left out, as it has a spline",
        ),
        (
            "def \"M\" (references = @gone.mtlx@</MaterialX>) {}",
            "the colours of MaterialX and MDL files are not",
        ),
        (
            "def Material \"M\" (references = @gone.usda@</M>) {}",
            "a material is left out",
        ),
        (
            "def Scope \"Looks\" (references = @gone.usda@) {}",
            "a material is left out",
        ),
    ];
    for (fault, warning) in faults {
        let stage = open(&plain(&format!("def Cube \"It\" {{ {fault} }}")));
        assert_eq!(stage.shape("/It").volume(), 8.0, "{fault}");
        assert!(
            matches!(stage.messages()[..], [only] if only.starts_with(warning)),
            "{:?}",
            stage.messages()
        );
    }
    let unread = r#"asset inputs:file.timeSamples = { 0: @a.png@, 1: @b.png@ }
        uniform pathExpression collection:all:membershipExpression = "//*"
        rel material:binding = </Gone>"#;
    assert_eq!(
        open(&plain(&format!("def Cube \"It\" {{ {unread} }}")))
            .shape("/It")
            .volume(),
        8.0
    );
}

#[test]
fn a_light_gives_lumens_by_its_scaled_area() {
    let stage = open(&plain(
        r#"def Xform "Big" {
            float3 xformOp:scale = (2, 2, 2)
            uniform token[] xformOpOrder = ["xformOp:scale"]
            def SphereLight "Ball" { float intensity = 3 }
            def RectLight "Panel" { float inputs:exposure = -1 }
            def SphereLight "Point" { float inputs:radius = 0 }
            def SphereLight "Normalized" { float inputs:radius = 0; float inputs:intensity = 7; bool inputs:normalize = 1 }
            def SphereLight "Own" { custom double diorama:lumens = 800; float inputs:intensity = 20.264236
                custom uniform token diorama:lightUnits = "nits" }
            def RectLight "Dimmed" { custom double diorama:lumens = 800; float inputs:intensity = 0.25
                custom uniform token diorama:lightUnits = "nits" }
            def RectLight "DimmedInFormat1" { custom double diorama:lumens = 800; float inputs:intensity = 0.25 }
        }"#,
    ));
    let lights = [
        ("Ball", 3.0 * 4.0 * PI),
        ("Panel", 2.0),
        ("Point", 1e-6),
        ("Normalized", 7.0),
        ("Own", 800.0 / PI),
        ("Dimmed", 1.0),
        ("DimmedInFormat1", 683.0),
    ];
    for (name, nits_by_area) in lights {
        assert!(
            (stage.lumens(&format!("/Big/{name}")) / (PI * nits_by_area) - 1.0).abs() < 1e-12,
            "{name}"
        );
    }
}
