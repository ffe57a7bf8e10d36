use base64::Engine;
use diorama_base::source::Memory;
use diorama_geometry::Shape;
use glam::{DVec3, dvec3};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use super::*;

/// One corner of a cube of side 6: its volume is 36.
const POINTS: [[f32; 3]; 4] = [
    [0.0, 0.0, 0.0],
    [6.0, 0.0, 0.0],
    [0.0, 6.0, 0.0],
    [0.0, 0.0, 6.0],
];
const FACES: [[u8; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
const OBJ: &str = "v 0 0 0\nv 6 0 0\nv 0 6 0\nv 0 0 6\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<Shape, MeshError> {
    let files = Memory::default()
        .with(name, bytes.as_ref())
        .with("parts/the data.bin", buffer());
    read(&files, Path::new(name), Some(1.0)).map(|mesh| Shape::Mesh(mesh.into()))
}

#[track_caller]
fn is_the_corner(name: &str, bytes: impl AsRef<[u8]>) {
    let shape = load(name, &bytes)
        .unwrap_or_else(|error| panic!("{error:?}: {}", bytes.as_ref().escape_ascii()));
    assert_eq!(
        (shape.faces(), shape.mesh().points().len(), shape.volume()),
        (4, 4, 36.0)
    );
}

#[track_caller]
fn is_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let error = load(name, bytes).unwrap_err();
    assert!(
        error.message.contains(name) && error.message.contains(cause) && error.help.is_some(),
        "{error:?}"
    );
}

fn text_stl() -> String {
    let vertex = |corner: u8| {
        POINTS[corner as usize]
            .map(|part| format!(" {part:.1}"))
            .concat()
    };
    let facet = |face: [u8; 3]| {
        face.map(|corner| format!("vertex{}\n", vertex(corner)))
            .concat()
    };
    let facets = FACES.map(|face| {
        format!(
            "facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n",
            facet(face)
        )
    });
    format!("solid part\n{}endsolid part\n", facets.concat())
}

fn binary_stl(count: u32) -> Vec<u8> {
    let mut bytes = [
        format!("{:80}", "solid part").as_bytes(),
        &count.to_le_bytes(),
    ]
    .concat();
    for face in FACES {
        bytes.extend([f32::NAN; 3].map(f32::to_le_bytes).as_flattened());
        bytes.extend(
            face.iter()
                .flat_map(|&corner| POINTS[corner as usize])
                .flat_map(f32::to_le_bytes),
        );
        bytes.extend([0; 2]);
    }
    bytes
}

/// The points at 0, the faces at 48, and at 60 the bytes of two sets of weights.
fn buffer() -> Vec<u8> {
    let points = POINTS
        .as_flattened()
        .iter()
        .flat_map(|part| part.to_le_bytes());
    points
        .chain(FACES.concat())
        .chain([255, 0, 0, 0].repeat(4))
        .collect()
}

fn document() -> Value {
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "children": [1] }, { "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5121, "count": 12, "type": "SCALAR" },
            { "componentType": 5121, "count": 4, "type": "VEC4" },
            { "bufferView": 0, "byteOffset": 60, "componentType": 5121, "normalized": true, "count": 4, "type": "VEC4" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 76 }],
        "buffers": [{ "byteLength": 76 }],
    })
}

fn glb(edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut document = document();
    edit(&mut document);
    let json = document.to_string();
    let word = |number: usize| (number as u32).to_le_bytes();
    let head = [
        *b"glTF",
        word(2),
        word(28 + json.len() + 76),
        word(json.len()),
        *b"JSON",
    ];
    [
        head.as_flattened(),
        json.as_bytes(),
        &word(76),
        b"BIN\0",
        &buffer(),
    ]
    .concat()
}

fn gltf(uri: &str) -> String {
    let mut document = document();
    document["buffers"][0]["uri"] = uri.into();
    document.to_string()
}

fn embedded() -> String {
    gltf(&format!(
        "data:application/octet-stream;base64,{}",
        base64::engine::general_purpose::STANDARD.encode(buffer())
    ))
}

fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let texts = [
        text.into(),
        text.to_uppercase(),
        format!("\u{feff}{text}"),
        format!("\n \t{}", text.trim_end()),
        text.replace('\n', "\r\n\r\n"),
        text.replace('\n', "\r").replace(' ', "\t"),
        text.replace('6', "+6,0e0").replace("e0.0", ""),
    ];
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    texts
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16])
        .collect()
}

#[test]
fn stl_is_read_however_it_was_saved() {
    let text = text_stl();
    for bytes in as_people_save(&text) {
        is_the_corner("a.stl", bytes);
    }
    let several = text.replacen(
        "endfacet\n",
        "endfacet\nendsolid a\nsolid empty\nendsolid\nsolid facet b\n",
        1,
    );
    for text in [
        text.replace(" part", ""),
        several.replace('\n', " "),
        several,
        text.replace("normal 0", "normal -1.#IND"),
    ] {
        is_the_corner("a.STL", text);
    }
    is_the_corner(
        "a.stl",
        [b"solid Geh\xe4use", &text.as_bytes()[10..]].concat(),
    );
    is_the_corner("a.stl", binary_stl(4));
    is_the_corner("a.stl", [binary_stl(4), b"\r\n".into()].concat());
}

#[test]
fn damaged_stl_is_refused() {
    let text = text_stl();
    let binary = binary_stl(4);
    for end in 1..text.find("endsolid").unwrap() + 8 {
        assert!(load("a.stl", &text[..end]).is_err());
    }
    for end in 81..binary.len() {
        is_refused(
            "a.stl",
            &binary[..end],
            if end == 81 { "" } else { "cut off" },
        );
    }
    is_refused("a.stl", &text[..90], "cut off");
    is_refused(
        "a.stl",
        binary_stl(3),
        "says 3 triangles, but there is room for 4",
    );
    is_refused("a.stl", binary_stl(u32::MAX), "says 4294967295 triangles");
    is_refused(
        "a.stl",
        text.replace("6.0", "NaN"),
        "line 5: `NaN` is not a finite number",
    );
    is_refused(
        "a.stl",
        text.replace("6.0", "6,000"),
        "decimals or thousands",
    );
    is_refused(
        "a.stl",
        text.replacen("vertex 0.0 0.0 0.0\n", "", 1),
        "line 6: expected `vertex`, but found `endloop`",
    );
    is_refused(
        "a.stl",
        [&binary[..150], &f32::NAN.to_le_bytes(), &binary[154..]].concat(),
        "triangle 2: a coordinate",
    );
    is_refused("a.stl", "", "empty");
    is_refused("a.stl", "solid\nendsolid", "no triangles");
    is_refused("a.stl", "<html>\u{1b}[2J", "not STL");
}

#[test]
fn obj_is_read_however_it_was_saved() {
    for bytes in as_people_save(OBJ) {
        is_the_corner("a.obj", bytes);
    }
    let (vertices, faces) = OBJ.split_at(OBJ.find('f').unwrap());
    is_the_corner("a.obj", format!("{faces}{vertices}"));
    is_the_corner(
        "a.obj",
        OBJ.replace(
            "f 2 3 4",
            "g a \\\r\n b\nusemtl x\nvn 0 0 1\nl 1 2\nf -3//1 \\\n -2//1 -1//1 # 5",
        ),
    );
    is_the_corner(
        "a.obj",
        OBJ.replace("v 0 0 6", "# C:\\parts\\\nv 0 0 6 0.5 0.5 0.5#red"),
    );
    let arrow = load("a.obj", "v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 3 0\nf 1 2 3 4").unwrap();
    assert_eq!((arrow.faces(), arrow.area(), arrow.volume()), (2, 4.0, 0.0));
}

#[test]
fn damaged_obj_is_refused() {
    for (from, to, cause) in [
        (
            "v 6 0 0",
            "v nan 0 0",
            "line 2: `nan` is not a finite number",
        ),
        ("v 6 0 0", "v 6 0", "line 2: a vertex needs 3 numbers"),
        (
            "f 1 4 3",
            "f 1 5 3",
            "line 7: a face uses vertex 5, but there are 4",
        ),
        ("f 1 4 3", "f 1 0 3", "uses vertex 0"),
        ("f 1 4 3", "f 1 -5 3", "uses vertex -5"),
        ("f 1 4 3", "surf 0 1", "free-form"),
        ("f 2 3 4\n", "f 2 3", "line 8: a face needs 3 vertices"),
        ("f 2 3 4\n", "f 2/1/1 3/1/1 4", "cut off"),
        (OBJ, "Dear Sir", "`Dear` is not a statement"),
        (OBJ, "v 0 0 0", "no triangles"),
        (OBJ, "d\u{86}\0\0", "binary"),
    ] {
        is_refused("a.obj", OBJ.replace(from, to), cause);
    }
}

#[test]
fn a_unit_scales_and_only_gltf_can_do_without() {
    let files = Memory::default()
        .with("a.obj", OBJ)
        .with("a.glb", glb(|_| ()));
    let top = |name: &str, unit| {
        read(&files, Path::new(name), unit).map(|mesh| Shape::Mesh(mesh.into()).bounds().max.x)
    };
    assert_eq!(
        [
            top("a.obj", Some(0.5)),
            top("a.glb", None),
            top("a.glb", Some(0.5))
        ],
        [Ok(3.0), Ok(6.0), Ok(3.0)]
    );
    assert!(
        top("a.obj", None)
            .unwrap_err()
            .help
            .unwrap()
            .contains("unit: 1 mm")
    );
    assert_eq!(
        top("b.stl", Some(1.0)).unwrap_err().message,
        "cannot read `b.stl`: there is no such file"
    );
    is_refused("a.step", "", "does not end in");
}

#[test]
fn gltf_finds_its_bytes_in_all_three_places() {
    is_the_corner("a.glb", glb(|_| ()));
    is_the_corner("a.gltf", format!("\u{feff}{}", embedded()));
    is_the_corner("parts/a.gltf", gltf("the%20data.bin"));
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
    is_the_corner("a.glb", glb(edit));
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
    is_the_corner("a.gltf", &text);
    is_refused("a.gltf", text.replace("1.2e1", "12.5"), "not valid glTF");
}

#[test]
fn what_bears_only_on_the_look_never_keeps_a_mesh_from_loading() {
    for extension in [
        "MSFT_texture_dds",
        "KHR_techniques_webgl",
        "ADOBE_materials_thin_transparency",
        "MSFT_lod",
    ] {
        is_the_corner(
            "a.glb",
            glb(|document| document["extensionsRequired"] = json!([extension])),
        );
    }
    let images = json!([{ "byteLength": 76 }, { "byteLength": 9, "uri": "lost images.bin" }]);
    is_the_corner("a.glb", glb(|document| document["buffers"] = images));
    let material = r#"{"materials":[{"name":"\"NaN","emissiveFactor":[NaN,-Infinity,1e999]}],"#;
    is_the_corner("a.gltf", embedded().replacen('{', material, 1));
    is_refused(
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
        is_the_corner("a.obj", OBJ.replace("v 6 0 0", &format!("v 6 0 0 {color}")));
    }
    is_refused(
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
        is_refused(
            "a.glb",
            glb(|document| *document.pointer_mut(pointer).unwrap() = value),
            cause,
        );
    }
    let packed =
        glb(|document| document["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]));
    is_refused("a.glb", packed, "KHR_draco_mesh_compression");
    let whole = glb(|_| ());
    let text = embedded();
    for end in 4..whole.len() {
        is_refused("a.glb", &whole[..end], "cut off");
    }
    for end in 0..text.len() {
        is_refused("a.gltf", &text[..end], "cut off");
    }
    let start = whole.len() - 76;
    is_refused(
        "a.glb",
        [
            &whole[..start],
            &f32::NAN.to_le_bytes(),
            &whole[start + 4..],
        ]
        .concat(),
        "not a finite",
    );
    is_refused(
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
        is_refused("other/a.gltf", gltf(uri), "outside the folder");
    }
}

#[test]
fn any_damage_gives_a_sound_mesh_or_an_error_that_names_the_file() {
    const PIECES: [&str; 10] = [
        "-",
        "9",
        "1e999",
        "99999999999999999999",
        "/",
        "\\\n",
        "\n",
        "#",
        "\0",
        "é",
    ];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(6);
    let mut below = |count: usize| (random.next_u64() % count as u64) as usize;
    let samples = [
        ("a.stl", text_stl().into()),
        ("a.stl", binary_stl(4)),
        ("a.obj", OBJ.into()),
        ("a.glb", glb(|_| ())),
        ("a.gltf", embedded().into()),
    ];
    for (name, sample) in samples {
        let mut meshes = 0;
        for _ in 0..1500 {
            let mut bytes: Vec<u8> = sample.clone();
            for _ in 0..=below(2) {
                let at = below(bytes.len());
                match below(4) {
                    0 => bytes[at] = below(256) as u8,
                    1 => _ = bytes.splice(at..=at, PIECES[below(PIECES.len())].bytes()),
                    _ => {
                        let digit = bytes[at..].iter_mut().find(|byte| byte.is_ascii_digit());
                        if let Some(digit) = digit {
                            *digit = b'0' + below(10) as u8;
                        }
                    }
                }
            }
            match load(name, &bytes) {
                Ok(shape) => {
                    meshes += usize::from(shape.bounds().size().is_finite() && shape.faces() > 0)
                }
                Err(error) => assert!(error.message.contains(name)),
            }
        }
        assert!(
            (100..1450).contains(&meshes),
            "{meshes} of the damaged {name} were read"
        );
    }
}
