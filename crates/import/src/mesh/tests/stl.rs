//! Tests of the STL reader.

use super::*;

#[test]
fn stl_is_read_however_it_was_saved() {
    let text = text_stl();
    for bytes in as_people_save(&text) {
        assert_is_the_corner("a.stl", bytes);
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
        assert_is_the_corner("a.STL", text);
    }
    assert_is_the_corner(
        "a.stl",
        [b"solid Geh\xe4use", &text.as_bytes()[10..]].concat(),
    );
    assert_is_the_corner("a.stl", binary_stl(4));
    assert_is_the_corner("a.stl", [binary_stl(4), b"\r\n".into()].concat());
}

#[test]
fn damaged_stl_is_refused() {
    let text = text_stl();
    let binary = binary_stl(4);
    for end in 1..text.find("endsolid").unwrap() + 8 {
        assert!(load("a.stl", &text[..end]).is_err());
    }
    for end in 81..binary.len() {
        assert_refused(
            "a.stl",
            &binary[..end],
            if end == 81 { "" } else { "cut off" },
        );
    }
    assert_refused("a.stl", &text[..90], "cut off");
    assert_refused(
        "a.stl",
        binary_stl(3),
        "says 3 triangles, but there is room for 4",
    );
    assert_refused("a.stl", binary_stl(u32::MAX), "says 4294967295 triangles");
    assert_refused(
        "a.stl",
        text.replace("6.0", "NaN"),
        "line 5: `NaN` is not a finite number",
    );
    assert_refused(
        "a.stl",
        text.replace("6.0", "6,000"),
        "decimals or thousands",
    );
    assert_refused(
        "a.stl",
        text.replacen("vertex 0.0 0.0 0.0\n", "", 1),
        "line 6: expected `vertex`, but found `endloop`",
    );
    assert_refused(
        "a.stl",
        [&binary[..150], &f32::NAN.to_le_bytes(), &binary[154..]].concat(),
        "triangle 2: a coordinate",
    );
    assert_refused("a.stl", "", "empty");
    assert_refused("a.stl", "solid\nendsolid", "no triangles");
    assert_refused("a.stl", "<html>\u{1b}[2J", "not STL");
}
