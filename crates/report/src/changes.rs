//! What `diorama diff` prints: a line for each change between a model and a USD stage.

use std::collections::HashSet;

use diorama_base::units::{Dimension, show, show_number};
use diorama_geometry::{Placement, Shape};
use diorama_import::usd::changes::{Change, ChangeKind, changed_points};
use diorama_ir::PrimContent;
use glam::DVec3;

use crate::text::counted;

/// The lines for some changes. `exported` has the names of all that the stage had when it was
/// exported, which tell a change to the stage from one to the model.
pub fn render(changes: &[Change], exported: &HashSet<String>) -> String {
    let mut text = String::new();
    for change in changes {
        let name = change.name.replace(char::is_control, " ");
        text += &format!("{name}: {}\n", describe_change(change, exported));
    }
    text
}

fn describe_change(change: &Change, exported: &HashSet<String>) -> String {
    let was_exported = exported.contains(&change.name);
    match &change.kind {
        ChangeKind::Moved { from, to, seconds } => {
            let mut text = describe_move(from, to);
            if let Some(seconds) = seconds {
                text += &format!(", first at {}", show(*seconds, Dimension::TIME));
            }
            text
        }
        ChangeKind::Reshaped {
            from: Some(from),
            to: Some(to),
        } => describe_reshaping(from, to),
        ChangeKind::Reshaped { from: None, .. } => "shape added".to_owned(),
        ChangeKind::Reshaped { to: None, .. } => "shape removed".to_owned(),
        ChangeKind::Reanimated => "points changed after the first frame".to_owned(),
        ChangeKind::Recolored { from, to } => {
            format!("color changed from {} to {}", hex(*from), hex(*to))
        }
        ChangeKind::Adjusted { from, to } => {
            let from = describe_content(from);
            let to = describe_content(to);
            format!("changed from {from} to {to}")
        }
        ChangeKind::Hidden => "hidden".to_owned(),
        ChangeKind::Retimed => "shown at other times".to_owned(),
        ChangeKind::Missing if was_exported => "removed".to_owned(),
        ChangeKind::Missing => "in the model, but not in the stage".to_owned(),
        ChangeKind::Added if was_exported => "in the stage, but no longer in the model".to_owned(),
        ChangeKind::Added => "added".to_owned(),
    }
}

/// Says how a placement has changed, as in `moved by (1, 0, 0) m, turned by 90 deg`.
fn describe_move(from: &Placement, to: &Placement) -> String {
    const TOLERANCE: f64 = 1e-8;
    let before = from.pose();
    let after = to.pose();
    let mut text = "moved".to_owned();
    if !before.at.abs_diff_eq(after.at, TOLERANCE) {
        text += &format!(" by {} m", vector_text(after.at - before.at));
    }
    let turn = after.turn * before.turn.inverse();
    let angle = 2.0 * libm::atan2(turn.xyz().length(), turn.w.abs());
    if angle > TOLERANCE {
        text += &format!(", turned by {} deg", show_number(angle.to_degrees(), 6));
    }
    if !before.scale.abs_diff_eq(after.scale, TOLERANCE) {
        text += &format!(", scaled to {}", vector_text(after.scale));
    }
    text
}

/// A vector without its rounding errors, and with no −0.
fn vector_text(vector: DVec3) -> String {
    let [x, y, z] = vector
        .to_array()
        .map(|part| show_number((part * 1e9).round() / 1e9 + 0.0, 6));
    format!("({x}, {y}, {z})")
}

fn describe_reshaping(from: &Shape, to: &Shape) -> String {
    let from = from.mesh();
    let to = to.mesh();
    let before = from.points().len();
    let after = to.points().len();
    if before != after {
        return format!("points changed, from {before} to {after} of them");
    }
    match changed_points(from.points(), to.points()) {
        0 => "faces changed".to_owned(),
        changed => format!("{changed} of {} changed", counted(before, "point")),
    }
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn describe_content(content: &PrimContent) -> String {
    let length = |metres| show(metres, Dimension::LENGTH);
    match *content {
        PrimContent::Nothing => "a group".to_owned(),
        PrimContent::Solid(_) => "a shape".to_owned(),
        PrimContent::Light {
            lumens,
            radius,
            size,
        } => {
            let size = match size {
                Some(sides) => sides.map(length).join(" by "),
                None => format!("a radius of {}", length(radius)),
            };
            format!("a lamp of {} lm and {size}", show_number(lumens, 6))
        }
        PrimContent::Camera { fov } => {
            format!("a camera of {} deg", show_number(fov.to_degrees(), 6))
        }
    }
}
