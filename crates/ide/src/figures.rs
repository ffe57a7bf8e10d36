//! Static figures of an element, which need no run: a belt's capacity and transit time, and the
//! offered load.

use diorama_base::units::{Dimension, show};
use diorama_check::{self as check, OfferedLoad};
use diorama_ir::{Belt, Element, ElementId, Kind, LoadType, Model};

/// The most elements of a family that are described, and the most load types on a belt.
const MAX_SHOWN: usize = 4;

/// A few sentences about some elements, such as those that one name declares.
pub fn figures(model: &Model, is_wanted: impl Fn(&Element) -> bool) -> Vec<String> {
    let selected: Vec<_> = model
        .elements
        .iter()
        .zip(0..)
        .filter(|(element, _)| is_wanted(element))
        .collect();
    let offered = check::offered_loads(model);
    let mut lines = Vec::new();
    for &(element, id) in selected.iter().take(MAX_SHOWN) {
        let name = &element.name;
        if let Kind::Belt(belt) = &element.kind {
            let length = show(belt.length.metres(), Dimension::LENGTH);
            lines.push(format!("`{name}` is {length} long.") + &travel_sentence(belt));
            let load_types = check::types_reaching(model, ElementId(id));
            for load in load_types.into_iter().take(MAX_SHOWN) {
                lines.push(capacity_sentence(belt, load));
            }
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
    if selected.len() > 1 {
        lines.insert(0, format!("This makes {} elements.", selected.len()));
    }
    lines
}

/// The belt's speed, if it is constant.
fn speed(belt: &Belt) -> Option<f64> {
    belt.speed.constant()?.number()
}

/// The sentence on the time from end to end, which is empty if the speed varies.
fn travel_sentence(belt: &Belt) -> String {
    let time = speed(belt).map(|speed| show(belt.length.metres() / speed, Dimension::TIME));
    time.map_or(String::new(), |time| {
        format!(" A point on it takes {time} from end to end.")
    })
}

/// The sentence on how many loads of a type the belt holds, and on its greatest throughput.
fn capacity_sentence(belt: &Belt, load: &LoadType) -> String {
    let pitch = check::pitch(belt, load);
    let room = (belt.length.0 - load.length.0).max(0);
    let capacity = if belt.closed {
        belt.length.0 / pitch.0.max(1)
    } else {
        room / pitch.0.max(1) + 1
    };
    let mut text = format!("Capacity for `{}`: it holds {capacity}", load.name);
    if let Some(speed) = speed(belt) {
        // A load that is set down has its own length behind it already.
        let distance = if belt.inline {
            belt.length.metres()
        } else {
            belt.length.metres() - load.length.metres()
        };
        let rate = show(speed / pitch.metres(), Dimension::RATE);
        let transit = show(distance / speed, Dimension::TIME);
        text += &format!(" and passes at most {rate}, with a transit time of {transit}");
    }
    text + "."
}
