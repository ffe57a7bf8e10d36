//! Tests of the OBJ reader.

use super::*;

#[test]
fn obj_is_read_however_it_was_saved() {
    for bytes in as_people_save(OBJ) {
        assert_is_the_corner("a.obj", bytes);
    }
    let (vertices, faces) = OBJ.split_at(OBJ.find('f').unwrap());
    assert_is_the_corner("a.obj", format!("{faces}{vertices}"));
    assert_is_the_corner(
        "a.obj",
        OBJ.replace(
            "f 2 3 4",
            "g a \\\r\n b\nusemtl x\nvn 0 0 1\nl 1 2\nf -3//1 \\\n -2//1 -1//1 # 5",
        ),
    );
    assert_is_the_corner(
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
        assert_refused("a.obj", OBJ.replace(from, to), cause);
    }
}
