//! The 3D replay, as a piece of a web page that needs nothing else.

mod data;

use diorama_ir::Model;
use serde::Serialize;

use super::{Recording, Thing};

/// ES modules, each after those that it imports. They are joined into one, so their top-level names must differ.
const SCRIPTS: [&str; 13] = [
    include_str!("script/space.js"),
    include_str!("script/film.js"),
    include_str!("script/shape.js"),
    include_str!("script/stage.js"),
    include_str!("script/shaders.js"),
    include_str!("script/renderer.js"),
    include_str!("script/view.js"),
    include_str!("script/gestures.js"),
    include_str!("script/page.js"),
    include_str!("script/labels.js"),
    include_str!("script/card.js"),
    include_str!("script/clock.js"),
    include_str!("script/player.js"),
];

/// The figures that a click on a thing shows.
#[derive(Serialize)]
pub struct Panel {
    /// It says what span they cover.
    pub heading: &'static str,
    /// Names and values.
    pub rows: Vec<(String, String)>,
}

/// The markup, style, data and script of a replay.
pub fn embed(film: &Recording, model: &Model, figures: &dyn Fn(&Thing) -> Option<Panel>) -> String {
    // In JSON, `<` can only be inside a string, where its escape means the same and can end no element.
    let data = data::pack(film, model, figures)
        .to_string()
        .replace('<', "\\u003c");
    let lines = SCRIPTS
        .iter()
        .flat_map(|script| script.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    let style = include_str!("replay.css");
    let markup = include_str!("replay.html");
    format!(
        "<div class=\"replay\">\n<style>\n{style}</style>\n{markup}\
         <script class=\"replay-film\" type=\"application/json\">{data}</script>\n\
         <script type=\"module\">\n{script}</script>\n</div>\n"
    )
}
