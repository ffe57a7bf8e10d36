//! What holds for every model, whatever the reference says.

use diorama_engine::{Observers, Plan, TraceEvent, TraceRow, simulate};
use diorama_ir::{Belt, Kind, Model, Servers, Spacing, Time};
use proptest::prelude::*;

use super::census::{Census, Mark, Verdict};
use super::models::{Scope, Sketch, Topic, sketches};
use super::services::ALL_SERVICES;
use super::{EVERYTHING, Run, histories, is_close, model_of, result, traced};
use crate::results::{SERVER_SHARES, VEHICLE_SHARES};

/// With continuous times in place of some whole ones, which the reference could not follow.
fn roughened(sketch: &Sketch) -> String {
    let text = sketch
        .text()
        .replace("uniform_int(0, 4) * 1 s", "exponential(2 s)")
        .replace("0.5 m/s", "0.7 m/s");
    let accelerated = |line: &str| {
        if line.starts_with("vehicle") {
            line.replace("speed: 2 m/s", "speed: 2 m/s, acceleration: 1.5 m/s^2")
        } else {
            line.into()
        }
    };
    text.split_inclusive('\n').map(accelerated).collect()
}

const UNRELATED_LINE: &str = "
    source crates { every: choice([0, 1, 2] s), load: A }
    belt rollers { length: 3 m, speed: 1 m/s }
    station wrap { time: load.size * 0.5 s, servers: 2 }
    breakdown tear { of: wrap, after: exponential(9 s), repair: 1 s }
    sink dock
    crates -> rollers -> wrap
    wrap -> [dock, dock] { weight: 1 }
";

#[test]
fn no_load_appears_or_vanishes() {
    Census::take(sketches(EVERYTHING), conserves_loads).falls_short_in_at_most(15);
    Census::take(sketches(ALL_SERVICES), conserves_loads).falls_short_in_at_most(25);
}

fn conserves_loads(sketch: Sketch) -> Verdict {
    let model = model_of(&roughened(&sketch).replace(", warmup: 10 s", ""));
    let Run {
        trace,
        outcome: Ok(outcome),
        ..
    } = traced(&model)
    else {
        return Ok(vec![Mark::Deadlock]);
    };
    let total = |name: &str| result(&model, &outcome, &format!("total.{name}")).unwrap();
    prop_assert_eq!(
        total("created"),
        total("done") + total("dropped") + total("packed") + total("in_system")
    );
    prop_assert_eq!(
        total("created"),
        trace
            .iter()
            .filter(|row| row.event == TraceEvent::Create)
            .count() as f64
    );
    let contents = outcome
        .live
        .iter()
        .filter_map(|live| live.field("content")?.number());
    prop_assert_eq!(total("in_system"), contents.sum::<f64>());
    Ok(Vec::new())
}

#[test]
fn shares_of_time_sum_to_one() {
    Census::take(sketches(EVERYTHING), has_whole_shares).falls_short_in_at_most(20);
    Census::take(sketches(ALL_SERVICES), has_whole_shares).falls_short_in_at_most(25);
}

fn has_whole_shares(sketch: Sketch) -> Verdict {
    let model = model_of(&roughened(&sketch));
    let Ok(outcome) = traced(&model).outcome else {
        return Ok(vec![Mark::Deadlock]);
    };
    let mut marks = vec![Mark::Vacuous];
    for element in &model.elements {
        let names: &[_] = match &element.kind {
            Kind::Station(station) if matches!(station.servers, Servers::Unlimited) => continue,
            Kind::Station(_) => &SERVER_SHARES,
            Kind::Vehicle(_) => &VEHICLE_SHARES,
            _ => continue,
        };
        let share = |name| result(&model, &outcome, &format!("{}.{name}", element.name)).unwrap();
        let shares: Vec<_> = names.iter().map(share).collect();
        let is_whole =
            shares.iter().all(|share| *share >= 0.0) && is_close(shares.iter().sum(), 1.0);
        prop_assert!(is_whole, "{} has the shares {shares:?}", element.name);
        marks.clear();
    }
    Ok(marks)
}

#[test]
fn loads_on_a_belt_never_overlap() {
    let with_belts = Scope {
        stressed: &[],
        others: &[Topic::Controls],
    };
    let census = Census::take(sketches(with_belts), |sketch| {
        let model = model_of(&roughened(&sketch));
        let Run { trace, outcome, .. } = traced(&model);
        let mut marks = vec![Mark::Vacuous];
        for (place, element) in model.elements.iter().enumerate() {
            let is_sorter = model
                .routes
                .iter()
                .any(|route| route.from.index() == place && route.leaves_at.is_some());
            if let Kind::Belt(belt) = &element.kind
                && !is_sorter
            {
                keep_their_distance(
                    &model,
                    belt,
                    trace.iter().filter(|row| row.element.index() == place),
                )?;
                marks = if outcome.is_ok() {
                    Vec::new()
                } else {
                    vec![Mark::Deadlock]
                };
            }
        }
        Ok(marks)
    });
    census.falls_short_in_at_most(45);
}

#[test]
fn an_unrelated_line_changes_no_result() {
    Census::take(sketches(EVERYTHING), ignores_an_unrelated_line).falls_short_in_at_most(15);
    Census::take(sketches(ALL_SERVICES), ignores_an_unrelated_line).falls_short_in_at_most(25);
}

fn ignores_an_unrelated_line(sketch: Sketch) -> Verdict {
    let text = roughened(&sketch);
    let [alone, beside] =
        [text.clone(), format!("{UNRELATED_LINE}{text}")].map(|text| model_of(&text));
    let outcomes = [&alone, &beside].map(|model| traced(model).outcome);
    let [first, second] = outcomes.map(|outcome| outcome.ok().map(|outcome| outcome.results));
    let added = beside.elements.len() - alone.elements.len();
    prop_assert_eq!(
        first.as_deref(),
        second.as_ref().map(|results| &results[added..])
    );
    Ok(if first.is_some() {
        Vec::new()
    } else {
        vec![Mark::Deadlock]
    })
}

#[test]
fn tracing_changes_no_result() {
    Census::take(sketches(EVERYTHING), ignores_tracing).falls_short_in_at_most(15);
    Census::take(sketches(ALL_SERVICES), ignores_tracing).falls_short_in_at_most(25);
}

fn ignores_tracing(sketch: Sketch) -> Verdict {
    let model = model_of(&roughened(&sketch));
    let outcomes = [
        traced(&model).outcome,
        simulate(&Plan::new(&model), 0, Observers::default()),
    ];
    let [watched, unwatched] =
        outcomes.map(|outcome| outcome.map(|outcome| (outcome.total, outcome.results)));
    prop_assert_eq!(&watched, &unwatched);
    Ok(if watched.is_ok() {
        Vec::new()
    } else {
        vec![Mark::Deadlock]
    })
}

#[test]
fn splitting_a_belt_changes_nothing() {
    let cases = (
        prop::collection::vec(10..40_u32, 2..4),
        prop::sample::select(&["1 m/s", "0.5 m/s", "0.3 m/s", "0.7 m/s"][..]),
        prop::sample::select(&["gap: 0 m", "gap: 20 cm", "pitch: 1.3 m"][..]),
        any::<bool>(),
        prop::sample::select(&["Long", "choice([Long, Short])"][..]),
        prop::sample::select(&["1 s", "uniform_int(0, 8) * 1 s", "exponential(3 s)"][..]),
        prop::sample::select(&["0 s", "3 s", "choice([1, 1, 20] s)", "exponential(3 s)"][..]),
    );
    let census = Census::take(
        cases,
        |(decimetres, speed, spacing, accumulating, types, gap, work)| {
            let passage = |lengths: &[u32]| {
                let mut text = format!(
                "load Long {{ length: 1 m }}; load Short {{ length: 40 cm }}
                 source parts {{ every: {gap}, load: {types} }}; station press {{ time: {work} }}; sink out
                 parts -> piece[0]; piece[{}] -> press -> out; run {{ duration: 100 s }}\n",
                lengths.len() - 1
            );
                for (place, length) in lengths.iter().enumerate() {
                    let entry = if place == 0 { "placed" } else { "inline" };
                    text += &format!(
                    "belt piece[{place}] {{
                       length: {length}0 cm, speed: {speed}, {spacing}, accumulating: {accumulating}, entry: \"{entry}\"
                     }}
                     if {place} > 0 {{ piece[{place} - 1] -> piece[{place}] }}\n"
                );
                }
                let model = model_of(&text);
                let Run {
                    mut trace, outcome, ..
                } = traced(&model);
                assert!(outcome.is_ok(), "a straight line cannot lock");
                trace.retain(|row| {
                    !matches!(model.elements[row.element.index()].kind, Kind::Belt(_))
                });
                histories(&model, &trace)
            };
            let whole = passage(&[decimetres.iter().sum()]);
            let split = passage(&decimetres);
            for (load, history) in &whole {
                prop_assert_eq!(history, &split[load], "{}", load);
            }
            Ok(if whole.is_empty() {
                vec![Mark::Vacuous]
            } else {
                Vec::new()
            })
        },
    );
    census.falls_short_in_at_most(0);
}

/// Loads leave in the order that they came, fit on the belt, and pass its ends no closer than its speed allows.
fn keep_their_distance<'t>(
    model: &Model,
    belt: &Belt,
    rows: impl Iterator<Item = &'t TraceRow>,
) -> Result<(), TestCaseError> {
    let length = |row: &TraceRow| {
        model.load_types[row.load.unwrap().1.index()]
            .length
            .metres()
    };
    let pitch = |row: &TraceRow| match belt.spacing {
        Spacing::Gap(gap) => length(row) + gap.metres(),
        Spacing::Pitch(pitch) => pitch.metres(),
    };
    // A load that has run on to a faster belt clears the way sooner.
    let has_joints = model
        .elements
        .iter()
        .any(|element| matches!(&element.kind, Kind::Belt(belt) if belt.inline));
    let top_speed = belt
        .speed
        .constant()
        .and_then(|speed| speed.number())
        .filter(|_| !has_joints)
        .unwrap_or(1.0);
    let mut aboard = Vec::<&TraceRow>::new();
    let mut last_in = None;
    let mut last_out = None;
    for row in rows {
        let (last, is_by_head) = if row.event == TraceEvent::Enter {
            (&mut last_in, belt.inline)
        } else {
            (&mut last_out, true)
        };
        // A load that comes straight back need not keep clear of itself.
        if let Some(ahead) = last.replace(row).filter(|ahead| ahead.load != row.load) {
            let least = pitch(row)
                + if is_by_head {
                    length(ahead) - length(row)
                } else {
                    0.0
                };
            prop_assert!(
                (row.time - ahead.time + Time::TICK).seconds() * top_speed >= least,
                "{row:?} after {ahead:?}"
            );
        }
        if row.event == TraceEvent::Leave {
            prop_assert_eq!(aboard.remove(0).load, row.load);
            continue;
        }
        aboard.push(row);
        let overhang = if belt.inline { length(row) } else { 0.0 };
        let needed =
            length(aboard[0]) + aboard[1..].iter().map(|row| pitch(row)).sum::<f64>() - overhang;
        prop_assert!(
            needed <= belt.length.metres() + 1e-9,
            "{} loads at {row:?}",
            aboard.len()
        );
    }
    Ok(())
}
