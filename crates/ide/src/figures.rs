//! What can be said of an element from the model alone, without a run.

use diorama_base::units::{Dimension, show};
use diorama_check::{self as checks, OfferedLoad};
use diorama_ir::{Belt, Element, ElementId, Kind, LoadType, Model};

/// Of a family, and of the types of load on a belt.
const MAX_SHOWN: usize = 4;

/// A few sentences about some elements, such as those that one name declares.
pub fn figures(model: &Model, is_wanted: impl Fn(&Element) -> bool) -> Vec<String> {
    let own: Vec<_> = model
        .elements
        .iter()
        .zip(0..)
        .filter(|(element, _)| is_wanted(element))
        .collect();
    let offered = checks::offered_loads(model);
    let mut lines = Vec::new();
    for &(element, id) in own.iter().take(MAX_SHOWN) {
        let name = &element.name;
        if let Kind::Belt(belt) = &element.kind {
            let types = checks::types_reaching(model, ElementId(id));
            lines.push(
                format!(
                    "`{name}` is {} long.",
                    show(belt.length.metres(), Dimension::LENGTH)
                ) + &travel(belt),
            );
            lines.extend(
                types
                    .into_iter()
                    .take(MAX_SHOWN)
                    .map(|load| carrying(belt, load)),
            );
        }
        if let Some(&Some(OfferedLoad {
            share,
            is_lower_bound,
        })) = offered.get(id as usize)
        {
            let at_least = if is_lower_bound { "at least " } else { "" };
            lines.push(format!(
                "The offered load of `{name}` is {at_least}{:.0} % of what it can do.",
                share * 100.0
            ));
        }
    }
    if own.len() > 1 {
        lines.insert(0, format!("This makes {} elements.", own.len()));
    }
    lines
}

fn speed(belt: &Belt) -> Option<f64> {
    belt.speed.constant()?.number()
}

fn travel(belt: &Belt) -> String {
    let time = speed(belt).map(|speed| show(belt.length.metres() / speed, Dimension::TIME));
    time.map_or(String::new(), |time| {
        format!(" A point on it takes {time} from end to end.")
    })
}

fn carrying(belt: &Belt, load: &LoadType) -> String {
    let pitch = checks::pitch(belt, load);
    let room = (belt.length.0 - load.length.0).max(0);
    let capacity = if belt.closed {
        belt.length.0 / pitch.0.max(1)
    } else {
        room / pitch.0.max(1) + 1
    };
    let mut text = format!("Capacity for `{}`: it holds {capacity}", load.name);
    if let Some(speed) = speed(belt) {
        // A load that is set down has its own length behind it already.
        let way = if belt.inline {
            belt.length.metres()
        } else {
            belt.length.metres() - load.length.metres()
        };
        let rate = show(speed / pitch.metres(), Dimension::RATE);
        let transit = show(way / speed, Dimension::TIME);
        text += &format!(" and passes at most {rate}, with a transit time of {transit}");
    }
    text + "."
}
