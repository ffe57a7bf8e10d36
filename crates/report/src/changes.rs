//! What `diorama diff` prints: one line a change.

use std::collections::HashSet;

use diorama_base::units::{Dimension, show, show_number};
use diorama_geometry::{Placement, Shape};
use diorama_import::usd::changes::{Change, Kind, changed_points};
use diorama_ir::PrimContent;

use super::text::counted;

/// `exported` has the names of all that the stage had when it was exported.
pub fn render(changes: &[Change], exported: &HashSet<String>) -> String {
    let line = |Change { name, kind }: &Change| {
        let what = match kind {
            Kind::Moved {
                from,
                to,
                seconds: None,
            } => moved(from, to),
            Kind::Moved {
                from,
                to,
                seconds: Some(seconds),
            } => {
                format!(
                    "{}, first at {}",
                    moved(from, to),
                    show(*seconds, Dimension::TIME)
                )
            }
            Kind::Reshaped {
                from: Some(from),
                to: Some(to),
            } => reshaped(from, to),
            Kind::Reshaped { from: None, .. } => "shape added".to_owned(),
            Kind::Reshaped { to: None, .. } => "shape removed".to_owned(),
            Kind::Reanimated => "points changed after the first frame".to_owned(),
            Kind::Recolored { from, to } => {
                format!("color changed from {} to {}", hex(*from), hex(*to))
            }
            Kind::Adjusted { from, to } => {
                format!("changed from {} to {}", described(from), described(to))
            }
            Kind::Hidden => "hidden".to_owned(),
            Kind::Retimed => "shown at other times".to_owned(),
            Kind::Missing if exported.contains(name) => "removed".to_owned(),
            Kind::Missing => "in the model, but not in the stage".to_owned(),
            Kind::Added if exported.contains(name) => {
                "in the stage, but no longer in the model".to_owned()
            }
            Kind::Added => "added".to_owned(),
        };
        format!("{}: {what}\n", name.replace(char::is_control, " "))
    };
    changes.iter().map(line).collect()
}

fn moved(from: &Placement, to: &Placement) -> String {
    let before = from.pose();
    let after = to.pose();
    let vector = |vector: glam::DVec3| {
        let [x, y, z] = vector
            .to_array()
            .map(|part| show_number((part * 1e9).round() / 1e9 + 0.0, 6));
        format!("({x}, {y}, {z})")
    };
    let turn = after.turn * before.turn.inverse();
    let angle = 2.0 * libm::atan2(turn.xyz().length(), turn.w.abs());
    let details = [
        (!before.at.abs_diff_eq(after.at, 1e-8))
            .then(|| format!(" by {} m", vector(after.at - before.at))),
        (angle > 1e-8).then(|| format!(", turned by {} deg", show_number(angle.to_degrees(), 6))),
        (!before.scale.abs_diff_eq(after.scale, 1e-8))
            .then(|| format!(", scaled to {}", vector(after.scale))),
    ];
    details
        .into_iter()
        .flatten()
        .fold("moved".to_owned(), |line, detail| line + &detail)
}

fn reshaped(from: &Shape, to: &Shape) -> String {
    let from = from.mesh();
    let to = to.mesh();
    let before = from.points().len();
    let after = to.points().len();
    match changed_points(from.points(), to.points()) {
        _ if before != after => format!("points changed, from {before} to {after} of them"),
        0 => "faces changed".to_owned(),
        changed => format!("{changed} of {} changed", counted(before, "point")),
    }
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn described(content: &PrimContent) -> String {
    let length = |metres| show(metres, Dimension::LENGTH);
    match *content {
        PrimContent::Nothing => "a group".to_owned(),
        PrimContent::Solid(_) => "a shape".to_owned(),
        PrimContent::Light {
            lumens,
            radius,
            size,
        } => {
            let size = size.map_or(format!("a radius of {}", length(radius)), |size| {
                size.map(length).join(" by ")
            });
            format!("a lamp of {} lm and {size}", show_number(lumens, 6))
        }
        PrimContent::Camera { fov } => {
            format!("a camera of {} deg", show_number(fov.to_degrees(), 6))
        }
    }
}
