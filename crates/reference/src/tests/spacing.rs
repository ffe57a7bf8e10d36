//! Vehicles with a length keep apart and deliver every load. That is judged from their positions and
//! the trace alone, with no look at their bookings.

use diorama_engine::{Observers, Plan, Simulation, Snapshot, Unit, UnitPosition, UnitState};
use diorama_ir::{ElementId, Fleet, Kind, Model, Network, Time, Zone, distance};
use proptest::prelude::*;

use super::census::{Census, Verdict};
use super::models::halls::{LOADS, halls};
use super::{histories, model_of};

/// The seconds between two looks. In them, two vehicles cannot pass through each other unseen.
const STEP: f64 = 0.2;
/// The looks after which all loads must have been delivered, which is two hours.
const MOST_LOOKS: u32 = 36_000;
/// The metres that rounding may account for.
const ROUNDING: f64 = 1e-6;

type Point = [f64; 3];

/// A vehicle at one look.
#[derive(Clone, Copy)]
struct Sighting<'m> {
    fleet: &'m Fleet,
    at: Point,
    /// A breakdown or the end of its shift stops it at once.
    is_halted: bool,
}

#[test]
fn vehicles_with_a_length_keep_apart_and_deliver_every_load() {
    Census::take(halls(), |text| judge(&text)).falls_short_in_at_most(0);
}

fn judge(text: &str) -> Verdict {
    let model = model_of(text);
    let network = Network::new(&model.elements);
    let plan = Plan::new(&model);
    let mut trace = Vec::new();
    let mut record = |row| trace.push(row);
    let observers = Observers {
        trace: Some(&mut record),
        ..Observers::default()
    };
    let mut simulation = Simulation::new(&plan, 0, observers);
    let mut snapshot = Snapshot::default();
    let mut looks: Vec<Vec<Sighting>> = Vec::new();
    for look in 0..MOST_LOOKS {
        let time = Time::from_seconds(f64::from(look) * STEP);
        if let Err(stop) = simulation.run_until(time) {
            return Err(TestCaseError::fail(stop.message));
        }
        if simulation.has_ended() {
            break;
        }
        simulation.look(&mut snapshot);
        let units = snapshot.units.iter();
        let seen: Vec<_> = units
            .filter_map(|unit| sighting(unit, &model, &network))
            .collect();
        keep_apart(&seen, time)?;
        keep_to_zones(&seen, &model, time)?;
        looks.push(seen);
        if let [.., first, second, third] = &looks[..] {
            for ((first, second), third) in first.iter().zip(second).zip(third) {
                moves_as_it_can([*first, *second, *third], time)?;
            }
        }
    }
    prop_assert!(simulation.has_ended(), "some jobs never end");
    drop(simulation);

    let histories = histories(&model, &trace);
    let loads: Vec<_> = histories
        .iter()
        .filter(|(name, _)| name.ends_with("of parts"))
        .collect();
    prop_assert_eq!(loads.len(), LOADS);
    for (name, history) in loads {
        for event in [
            "store enter",
            "store leave",
            "desk enter",
            "desk leave",
            "out enter",
        ] {
            let count = history.iter().filter(|(_, what)| what == event).count();
            prop_assert!(count == 1, "{name} has `{event}` {count} times");
        }
    }
    Ok(Vec::new())
}

fn sighting<'m>(unit: &Unit, model: &'m Model, network: &Network) -> Option<Sighting<'m>> {
    let Kind::Vehicle(fleet) = &model.elements[unit.element.index()].kind else {
        return None;
    };
    let at = match unit.position {
        UnitPosition::AtNode(node) => network.nodes[node as usize].at,
        UnitPosition::OnRoad(at, _) => at,
        UnitPosition::Fixed | UnitPosition::Posted { .. } => panic!("a vehicle is nowhere"),
    };
    Some(Sighting {
        fleet,
        at,
        is_halted: matches!(unit.state, UnitState::Down | UnitState::OffShift),
    })
}

fn keep_apart(seen: &[Sighting], time: Time) -> Result<(), TestCaseError> {
    prop_assert!(seen.len() >= 2);
    for (index, one) in seen.iter().enumerate() {
        for other in &seen[..index] {
            let least = one.fleet.length.unwrap().max(other.fleet.length.unwrap());
            let gap = distance(&one.at, &other.at);
            prop_assert!(
                gap > least - ROUNDING,
                "at {time}, two are {gap} m apart at {:?}",
                one.at
            );
        }
    }
    Ok(())
}

fn keep_to_zones(seen: &[Sighting], model: &Model, time: Time) -> Result<(), TestCaseError> {
    for element in &model.elements {
        if let Kind::Zone(zone) = &element.kind {
            let inside = seen
                .iter()
                .filter(|one| is_inside(one.at, zone, model))
                .count();
            prop_assert!(
                inside <= zone.capacity as usize,
                "at {time}, `{}` holds {inside}",
                element.name
            );
        }
    }
    Ok(())
}

/// Whether a point is a node of a zone, or lies between the ends of one of its paths, which are straight.
fn is_inside(at: Point, zone: &Zone, model: &Model) -> bool {
    let place = |node: &ElementId| model.elements[node.index()].at.unwrap();
    zone.of
        .iter()
        .any(|member| match &model.elements[member.index()].kind {
            Kind::Path(path) => {
                let start = place(&path.through[0]);
                let end = place(path.through.last().unwrap());
                let [done, left] = [start, end].map(|end| distance(&at, &end));
                done.min(left) > 0.01 && done + left < distance(&start, &end) + 1e-9
            }
            _ => distance(&at, &place(member)) < ROUNDING,
        })
}

/// It neither jumps nor speeds. If it stops for its bends, it also keeps to its acceleration.
fn moves_as_it_can(looks: [Sighting; 3], time: Time) -> Result<(), TestCaseError> {
    let [first, second, third] = looks.map(|look| look.at);
    let pace = looks[0].fleet.pace(false).unwrap();
    let metres = distance(&second, &third);
    prop_assert!(
        metres < pace.speed * STEP + ROUNDING,
        "at {time}, one has moved {metres} m"
    );
    if let (Some(acceleration), Some(_)) = (pace.acceleration, pace.turn_rate)
        && !looks.iter().any(|look| look.is_halted)
    {
        let coasting = [0, 1, 2].map(|axis| 2.0 * second[axis] - first[axis]);
        let change = distance(&coasting, &third) / STEP;
        // It takes a bend of up to one degree at speed.
        let most = acceleration * STEP + pace.speed * 1_f64.to_radians();
        prop_assert!(
            change < most,
            "at {time}, a speed has changed by {change} m/s at {third:?}"
        );
    }
    Ok(())
}
