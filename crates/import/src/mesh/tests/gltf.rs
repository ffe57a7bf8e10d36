//! Tests of the glTF reader.

use super::*;

#[test]
fn gltf_finds_its_bytes_in_all_three_places() {
    assert_is_the_corner("a.glb", glb(|_| ()));
    assert_is_the_corner("a.gltf", format!("\u{feff}{}", embedded()));
    assert_is_the_corner("parts/a.gltf", gltf("the%20data.bin"));
}

#[test]
fn a_scene_may_be_empty_and_extras_may_be_any_json() {
    let edit = |document: &mut Value| {
        document["scenes"] = json!([{ "nodes": [0] }, { "name": "Empty" }]);
        document["asset"]["extras"] = json!("a remark");
        document["buffers"][0]["extras"] = json!([1, 2]);
        document["bufferViews"][0]["extras"] = json!(7);
        document["meshes"][0]["primitives"][0]["material"] = json!(-1);
        document["bufferViews"][0]["target"] = json!(-1);
    };
    assert_is_the_corner("a.glb", glb(edit));
}

#[test]
fn a_gltf_node_keeps_a_map_coordinate_exactly() {
    let far = glb(|document| document["nodes"][0]["translation"] = json!([5_412_345.678, 0, 0]));
    assert_eq!(load("a.glb", far).unwrap().bounds().min.x, 5_412_345.678);
}

#[test]
fn an_unknown_component_type_is_named() {
    let signed = glb(|document| document["accessors"][1]["componentType"] = json!(5124));
    assert_refused("a.glb", signed, "accessor 1: 5124 is no component type");
}

#[test]
fn gltf_nodes_place_their_meshes_and_y_up_becomes_z_up() {
    let bounds = |edit: &dyn Fn(&mut Value)| {
        let shape = load("a.glb", glb(edit)).unwrap();
        [shape.bounds().min, shape.bounds().max].map(|corner| (corner * 1e6).round() / 1e6)
    };
    assert_eq!(
        bounds(&|_| ()),
        [dvec3(0.0, -6.0, 0.0), dvec3(6.0, 0.0, 6.0)]
    );
    let nested = |document: &mut Value| {
        document["nodes"][0]["matrix"] = json!([2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 1, 2, 3, 1]);
        document["nodes"][1] = json!({ "mesh": 0, "rotation": [0, 1, 0, 0], "translation": [1, 0, 0], "scale": [1, 0.5, 1] });
    };
    assert_eq!(
        bounds(&nested),
        [dvec3(-9.0, -3.0, 2.0), dvec3(3.0, 9.0, 8.0)]
    );
    let morphed = |document: &mut Value| {
        document["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": 0 }]);
        document["meshes"][0]["weights"] = json!([0.5]);
    };
    assert_eq!(bounds(&morphed)[1], dvec3(9.0, 0.0, 9.0));
    let skinned = |document: &mut Value| {
        document["meshes"][0]["primitives"][0]["attributes"] =
            json!({ "POSITION": 0, "JOINTS_0": 2, "WEIGHTS_0": 3 });
        document["nodes"] = json!([{ "mesh": 0, "skin": 0, "translation": [50, 0, 0] }, { "translation": [0, 1, 0] }]);
        document["skins"] = json!([{ "joints": [1] }]);
    };
    assert_eq!(bounds(&skinned)[1], dvec3(6.0, 0.0, 7.0));
    let instanced = |document: &mut Value| {
        document["nodes"][1]["extensions"]["EXT_mesh_gpu_instancing"] =
            json!({ "attributes": { "TRANSLATION": 0 } });
    };
    assert_eq!(bounds(&instanced)[1], dvec3(12.0, 0.0, 12.0));
    // Point 1 takes the value of point 0.
    let sparse = |document: &mut Value| {
        let indices = json!({ "bufferView": 0, "byteOffset": 50, "componentType": 5121 });
        document["accessors"][0]["sparse"] =
            json!({ "count": 1, "indices": indices, "values": { "bufferView": 0 } });
    };
    assert_eq!(bounds(&sparse)[1], DVec3::Z * 6.0);
}

#[test]
fn a_hidden_gltf_node_hides_all_below_it() {
    let visibility = |visible| json!({ "KHR_node_visibility": { "visible": visible } });
    let edit = |document: &mut Value| {
        document["extensionsRequired"] = json!(["KHR_node_visibility"]);
        document["nodes"] = json!([
            { "mesh": 0, "children": [1], "extensions": visibility(true) },
            { "mesh": 0, "children": [2], "extensions": visibility(false) },
            { "mesh": 0, "extensions": visibility(true) },
        ]);
    };
    assert_is_the_corner("a.glb", glb(edit));
}

#[test]
fn a_whole_number_of_gltf_may_have_a_point_or_an_exponent() {
    let mut text = embedded();
    for (plain, spelt) in [
        (":12,", ":1.2e1,"),
        (":5126", ":5126.0"),
        ("[1]", "[1.0]"),
        ("\"mesh\":0", "\"mesh\":-0.0"),
    ] {
        assert!(text.contains(plain), "no {plain} in {text}");
        text = text.replace(plain, spelt);
    }
    assert_is_the_corner("a.gltf", &text);
    assert_refused("a.gltf", text.replace("1.2e1", "12.5"), "not valid glTF");
}

#[test]
fn what_bears_only_on_the_look_never_keeps_a_mesh_from_loading() {
    for extension in [
        "MSFT_texture_dds",
        "KHR_techniques_webgl",
        "ADOBE_materials_thin_transparency",
        "MSFT_lod",
    ] {
        assert_is_the_corner(
            "a.glb",
            glb(|document| document["extensionsRequired"] = json!([extension])),
        );
    }
    let images = json!([{ "byteLength": 76 }, { "byteLength": 9, "uri": "lost images.bin" }]);
    assert_is_the_corner("a.glb", glb(|document| document["buffers"] = images));
    let material = r#"{"materials":[{"name":"\"NaN","emissiveFactor":[NaN,-Infinity,1e999]}],"#;
    assert_is_the_corner("a.gltf", embedded().replacen('{', material, 1));
    assert_refused(
        "a.gltf",
        embedded().replace("\"mesh\":0", "\"mesh\":0,\"scale\":[NaN,1,1]"),
        "not valid glTF",
    );
    for color in [
        "nan nan nan",
        "-nan(ind) inf 1e999",
        "1.#QNAN 0 0",
        "1,250 0 0",
        "\nvc 1 0 0\nKd 1 0 0\nmap_Kd a.png",
    ] {
        assert_is_the_corner("a.obj", OBJ.replace("v 6 0 0", &format!("v 6 0 0 {color}")));
    }
    assert_refused(
        "a.obj",
        OBJ.replace("v 6 0 0\n", "v 6 0 0 "),
        "line 2: `v` is not a number",
    );
}

#[test]
fn strips_fans_and_mirrored_nodes_keep_a_solid_closed() {
    let mirrored = glb(|document| {
        document["nodes"] =
            json!([{ "mesh": 0, "children": [1] }, { "mesh": 0, "scale": [-1, 1, 1] }]);
    });
    assert_eq!(load("a.glb", mirrored).unwrap().volume(), 72.0);
    let triangles = |mode: u32| {
        let edit = |document: &mut Value| {
            document["meshes"][0]["primitives"][0] =
                json!({ "attributes": { "POSITION": 0 }, "mode": mode })
        };
        let mesh = load("a.glb", glb(edit)).unwrap().mesh();
        let number = |point: DVec3| {
            POINTS
                .iter()
                .position(|&[x, y, z]| dvec3(x.into(), (-z).into(), y.into()) == point)
        };
        mesh.triangles()
            .iter()
            .map(|&triangle| mesh.corners(triangle).map(|point| number(point).unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [triangles(5), triangles(6)],
        [[[0, 1, 2], [1, 3, 2]], [[1, 2, 0], [2, 3, 0]]]
    );
}

#[test]
fn damaged_gltf_is_refused() {
    for (pointer, value, cause) in [
        ("/nodes/1", json!({ "children": [0] }), "circle"),
        ("/nodes/1", json!({ "children": [1] }), "circle"),
        ("/nodes/1/mesh", json!(7), "mesh 7, which is missing"),
        ("/nodes/0/children/0", json!(7), "node 7, which is missing"),
        (
            "/meshes/0/primitives/0/indices",
            json!(7),
            "accessor 7, which is missing",
        ),
        ("/accessors/0/count", json!(u64::MAX), "do not fit"),
        ("/accessors/0/count", json!(3), "item 3 of a list of 3"),
        ("/accessors/1/count", json!(11), "whole triangles"),
        (
            "/accessors/1",
            json!({ "componentType": 5121, "count": 3_000_000_000_u64, "type": "SCALAR" }),
            "20 million",
        ),
        ("/buffers/0/byteLength", json!(80), "cut off"),
        ("/asset/version", json!("1.0"), "version `1.0`"),
        (
            "/asset",
            json!({ "version": "2.1", "minVersion": "2.1" }),
            "version `2.1`",
        ),
        ("/scenes/0/nodes", json!([]), "no triangles"),
    ] {
        assert_refused(
            "a.glb",
            glb(|document| *document.pointer_mut(pointer).unwrap() = value),
            cause,
        );
    }
    let packed =
        glb(|document| document["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]));
    assert_refused("a.glb", packed, "KHR_draco_mesh_compression");
    let whole = glb(|_| ());
    let text = embedded();
    for end in 4..whole.len() {
        assert_refused("a.glb", &whole[..end], "cut off");
    }
    for end in 0..text.len() {
        assert_refused("a.gltf", &text[..end], "cut off");
    }
    let start = whole.len() - 76;
    assert_refused(
        "a.glb",
        [
            &whole[..start],
            &f32::NAN.to_le_bytes(),
            &whole[start + 4..],
        ]
        .concat(),
        "not a finite",
    );
    assert_refused(
        "a.gltf",
        gltf("gone.bin"),
        "`gone.bin`: there is no such file",
    );
    for uri in [
        "../parts/the data.bin",
        "%2e%2e/parts/the data.bin",
        "/parts/the data.bin",
        "file:the data.bin",
    ] {
        assert_refused("other/a.gltf", gltf(uri), "outside the folder");
    }
}
