//! Embeds a recording and its WebGL2 player, as a piece of a web page that needs nothing else.

mod pack;

use diorama_ir::Model;
use serde::Serialize;

use crate::{Recording, Thing};

/// The player's ES modules, each after those that it imports. They are joined into one, so their
/// top-level names must differ.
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
    /// A heading that says which span of time the figures cover.
    pub heading: &'static str,
    /// The name and the value of each figure.
    pub rows: Vec<(String, String)>,
}

/// The markup, style, data and script of a replay. `panel_of` gives the figures of a thing.
pub fn embed(
    recording: &Recording,
    model: &Model,
    panel_of: &dyn Fn(&Thing) -> Option<Panel>,
) -> String {
    let film = pack::recording(recording, model, panel_of);
    // Only a map whose keys are not text could fail.
    let data = serde_json::to_string(&film).unwrap_or_default();
    // In JSON, `<` can only be inside a string. There its escape means the same, and cannot end
    // the script element.
    let data = data.replace('<', "\\u003c");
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
