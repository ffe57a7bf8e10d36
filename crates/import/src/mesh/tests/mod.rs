//! Tests of the mesh readers: one small solid in each format, and what holds for all formats.

mod gltf;
mod obj;
mod stl;

use base64::Engine;
use diorama_base::source::MemoryFiles;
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
    let files = MemoryFiles::default()
        .with(name, bytes.as_ref())
        .with("parts/the data.bin", buffer());
    read(&files, Path::new(name), Some(1.0)).map(|mesh| Shape::Mesh(mesh.into()))
}

#[track_caller]
fn assert_is_the_corner(name: &str, bytes: impl AsRef<[u8]>) {
    let shape = load(name, &bytes)
        .unwrap_or_else(|error| panic!("{error:?}: {}", bytes.as_ref().escape_ascii()));
    assert_eq!(
        (shape.faces(), shape.mesh().points().len(), shape.volume()),
        (4, 4, 36.0)
    );
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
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
fn a_unit_scales_and_only_gltf_can_do_without() {
    let files = MemoryFiles::default()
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
    assert_refused("a.step", "", "does not end in");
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
                    1 => {
                        bytes.splice(at..=at, PIECES[below(PIECES.len())].bytes());
                    }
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
