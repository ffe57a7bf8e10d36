//! What the DXF reader gives for small files, and what it refuses. `tests/judges/dxf` has ezdxf judge it further.

use diorama_geometry::Curve;

use super::{Document, Drawing, DxfProblem, Options};

/// A file in metres with these sections, each written as its tags with spaces between them.
fn file(blocks: &str, entities: &str) -> String {
    let tags = format!(
        "0 SECTION 2 HEADER 9 $INSUNITS 70 6 0 ENDSEC 0 SECTION 2 BLOCKS {blocks} 0 ENDSEC \
         0 SECTION 2 ENTITIES {entities} 0 ENDSEC 0 EOF"
    );
    tags.split_whitespace().collect::<Vec<_>>().join("\n")
}

fn read(bytes: &[u8], layer: Option<&str>) -> Result<Drawing, DxfProblem> {
    Document::read(bytes)?.drawing(&Options {
        layers: layer.map(|name| vec![name.to_owned()]),
        unit: None,
    })
}

fn curves(blocks: &str, entities: &str) -> Vec<Curve> {
    read(file(blocks, entities).as_bytes(), None)
        .unwrap()
        .curves
}

fn refusal(text: &str) -> String {
    let problem = read(text.as_bytes(), None).unwrap_err();
    let place = problem.place.map(|place| place.to_string());
    format!("{}: {}", place.unwrap_or_default(), problem.cause)
}

#[track_caller]
fn passes(curve: &Curve, share: f64, point: [f64; 3]) {
    let found = curve.along(share).position;
    assert!(
        found.abs_diff_eq(point.into(), 1e-9),
        "{found} is not {point:?}"
    );
}

const LINE: &str = "0 LINE 10 1 20 0 11 2 21 0";

#[test]
fn a_positive_bulge_turns_left_in_both_kinds_of_polyline() {
    for entity in [
        "0 LWPOLYLINE 90 2 70 1 38 3 10 0 20 0 42 1 10 2 20 0",
        "0 POLYLINE 66 1 30 3 70 1 0 VERTEX 10 0 20 0 42 1 0 VERTEX 10 2 20 0 0 SEQEND",
    ] {
        let half_disc = &curves("", entity)[0];
        assert!(half_disc.is_closed());
        assert_eq!(half_disc.points().len(), 91);
        assert!(half_disc.points()[45].abs_diff_eq([1.0, -1.0, 3.0].into(), 1e-9));
    }
}

#[test]
fn an_arc_that_faces_down_is_mirrored() {
    let arc = &curves("", "0 ARC 10 5 20 0 40 1 210 0 220 0 230 -1 50 270 51 90")[0];
    passes(arc, 0.0, [-5.0, -1.0, 0.0]);
    passes(arc, 0.5, [-6.0, 0.0, 0.0]);
}

#[test]
fn an_insert_scales_turns_and_repeats_its_block_about_the_base_point() {
    let block = format!("0 BLOCK 2 Rack 10 1 20 0 {LINE} 0 ENDBLK");
    let found = curves(&block, "0 INSERT 2 RACK 10 10 20 0 41 3 50 90 70 2 44 5");
    assert_eq!(found.len(), 2);
    passes(&found[0], 1.0, [10.0, 3.0, 0.0]);
    passes(&found[1], 0.0, [10.0, 5.0, 0.0]);
}

#[test]
fn layer_zero_in_a_block_takes_the_layer_of_the_insert() {
    let block = format!("0 BLOCK 2 B {LINE} 8 0 {LINE} 8 Steel {LINE} 8 Steel 0 ENDBLK");
    let text = file(&block, "0 INSERT 8 T\\U+00FCr 2 B 10 0 20 0");
    let count = |layer| read(text.as_bytes(), Some(layer)).unwrap().curves.len();
    assert_eq!(["TÜR", "steel", "0"].map(count), [1, 2, 0]);
    let problem = read(text.as_bytes(), Some("Stel")).unwrap_err();
    assert_eq!(problem.help, "did you mean `Steel`?");
}

#[test]
fn any_line_ends_and_byte_order_marks_give_the_same_curves() {
    let text = format!("999\nby hand\n{}\n\n", file("", LINE));
    let wide = format!("\u{feff}{text}");
    for bytes in [
        text.replace('\n', " \r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        wide.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        wide.into_bytes(),
    ] {
        assert_eq!(read(&bytes, None).unwrap().curves, curves("", LINE));
    }
}

#[test]
fn geometry_that_is_not_read_gets_a_warning() {
    let text = file("", "0 TEXT 0 3DFACE 0 3DFACE 0 LINE 10 1 20 1 11 1 21 1");
    let drawing = read(text.as_bytes(), None).unwrap();
    let causes: Vec<_> = drawing.omissions.iter().map(|one| &one.cause).collect();
    assert_eq!(causes, ["this `3DFACE` is left out, with 1 more"]);
    assert_eq!(drawing.curves, []);
}

#[test]
fn a_file_that_is_cut_off_anywhere_is_refused() {
    let text = file("", LINE);
    for end in 0..text.len() {
        assert!(read(&text.as_bytes()[..end], None).is_err(), "{end}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_place() {
    let insert = "0 INSERT 2 B 10 0 20 0";
    let circular = format!("0 BLOCK 2 B {insert} 0 ENDBLK");
    for (text, expected) in [
        (
            file("", "0 LINE 10 1,5"),
            "line 24: group 10 needs a finite number, but has `1,5`",
        ),
        (
            file("", "0 CIRCLE 10 0 20 0 40 nan"),
            "line 28: group 40 needs a finite",
        ),
        (
            file("", "0 LINE 10 0 20 0"),
            "line 22: this LINE lacks group 11",
        ),
        (
            file("", "0 LINE x"),
            "line 23: a DXF file has a group code here, but this has `x`",
        ),
        (
            file("", "0 SPLINE 71 1 10 0 20 0 10 1 20 1"),
            "line 22: this spline needs 4 knots",
        ),
        (
            file("", insert),
            "line 22: the block `B` is inserted, but not defined",
        ),
        (
            file(&circular, insert),
            "line 20: the block `B` is inserted into itself",
        ),
        (
            file("", LINE).replace("70\n6", "70\n0"),
            "does not say which unit",
        ),
        ("AC1032\0\0".to_owned(), "is DWG"),
    ] {
        assert!(refusal(&text).contains(expected), "{}", refusal(&text));
    }
}

#[test]
fn blocks_cannot_multiply_past_the_limits() {
    let grid = "10 0 20 0 70 1000 71 1000 44 1 45 1";
    let blocks = format!("0 BLOCK 2 A 0 ENDBLK 0 BLOCK 2 B 0 INSERT 2 A {grid} 0 ENDBLK");
    let text = file(&blocks, &format!("0 INSERT 2 B {grid}"));
    assert!(refusal(&text).contains("5 million entities in its inserts"));

    let link = |number: u32| {
        format!(
            "0 BLOCK 2 {number} 0 INSERT 2 {} 10 0 20 0 0 ENDBLK ",
            number + 1
        )
    };
    let chain: String = (0..100).map(link).collect();
    assert!(refusal(&file(&chain, "0 INSERT 2 0 10 0 20 0")).contains("limit of 64"));
}
