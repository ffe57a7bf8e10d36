//! The element that a run names as its bottleneck is the one whose relief raises the output most.
//!
//! The judge is that experiment, on generated lines. A station or belt is relieved by 20 % more speed, and anything else
//! by one more unit or place. `BOTTLENECK_SEED` makes other lines.

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// A limit is clear if its relief gains this much, and twice as much as that of any other.
const CLEAR_GAIN: f64 = 0.08;

/// A model in which each element that can be relieved has a param `relieve_NAME`, which is 0 or 1.
#[derive(Default)]
struct Line {
    text: String,
    /// Each with its kind.
    elements: Vec<(String, &'static str)>,
}

impl Line {
    fn add(&mut self, kind: &'static str, name: &str, fields: &str) {
        let fields = fields.replace("MORE", &format!("relieve_{name}"));
        let fields = fields.replace("FASTER", &format!("(1 + 0.2 * relieve_{name})"));
        writeln!(
            self.text,
            "param relieve_{name} = 0\n{kind} {name} {{ {fields} }}"
        )
        .unwrap();
        self.elements.push((name.to_owned(), kind));
    }

    fn say(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }
}

/// The element of the kind `tight` needs about 10 s for a load, and every other from 3 to 8 s. With "none", all
/// take from 3 to 12 s, so that the limit is wherever chance puts it.
fn generated(tight: &str, rng: &mut TestRng) -> Line {
    let mut line = Line::default();
    let longest: f64 = if tight == "none" { 12.0 } else { 8.0 };
    let has = |kind: &str, rng: &mut TestRng| kind == tight || rng.random_bool(0.35);
    let seconds = |is_tight: bool, rng: &mut TestRng| {
        if is_tight {
            10.0
        } else {
            rng.random_range(3.0..longest)
        }
    };
    let count = rng.random_range(2..=4);
    let slowest = rng.random_range(0..count);
    let belt_at = rng.random_range(0..count);
    let fleet_at = rng.random_range(0..count);
    let has_fleet = ["path", "node"].contains(&tight) || has("vehicle", rng);
    let has_belt = has("belt", rng);
    let has_crew = has("resource", rng);
    let has_gate = has("gate", rng);
    let mut last = "parts".to_owned();
    let mut crew_work = 0.0;
    let mut process_time = 0.0;
    let mut contents = Vec::new();
    if has_gate {
        line.say("parts -> release");
        last = "release".into();
    }
    for place in 0..count {
        if has_belt && place == belt_at {
            let pace = seconds(tight == "belt", rng);
            let length = rng.random_range(2..6);
            line.add(
                "belt",
                "conveyor",
                &format!("length: {length} m, speed: FASTER * 1 m / {pace} s"),
            );
            line.say(&format!("{last} -> conveyor"));
            last = "conveyor".into();
            process_time += pace * f64::from(length - 1);
            contents.push(last.clone());
        }
        let name = format!("s{place}");
        let servers = rng.random_range(1..=2);
        let is_failing = rng.random_bool(0.2);
        let is_tight = tight == "station" && place == slowest;
        let mean = seconds(is_tight, rng) * f64::from(servers) * if is_failing { 0.8 } else { 1.0 };
        let time = [
            "1",
            "exponential(1)",
            "uniform(0.5, 1.5)",
            "triangular(0.7, 0.9, 1.4)",
        ][rng.random_range(0..4)];
        // An unlimited queue lets work pile up behind a station that is never idle either.
        let is_carried = has_fleet && place == fleet_at;
        let queue = if is_carried {
            "12"
        } else if place > 0 && rng.random_bool(0.25) {
            "unlimited"
        } else {
            ["1", "3", "6"][rng.random_range(0..3)]
        };
        let needs = if has_crew { ", needs: crew" } else { "" };
        line.add(
            "station",
            &name,
            &format!("time: {time} * {mean} s / FASTER, servers: {servers}, queue: {queue}{needs}"),
        );
        if is_failing {
            line.say(&format!("breakdown jam{place} {{ of: {name}, after: 8 * {mean} s / (1 + 0.2 * relieve_{name}), repair: 2 * {mean} s / (1 + 0.2 * relieve_{name}) }}"));
        }
        if is_carried {
            let door = seconds(tight == "path", rng) / 2.0;
            let dock = seconds(tight == "node", rng);
            let round_trip = 2.0 * (door + 8.0) + dock;
            let vehicles = (round_trip / if tight == "vehicle" { 11.0 } else { 4.0 }).floor();
            line.say(&format!(
                "node a {{ at: (0, 0) m }}; node b {{ at: (4, 0) m }}; node c {{ at: ({}, 0) m }}",
                4.0 + door
            ));
            line.add(
                "node",
                "dock",
                &format!("at: ({}, 0) m, capacity: 1 + MORE", 8.0 + door),
            );
            line.say("path hall { through: [a, b] }; path yard { through: [c, dock] }");
            line.add("path", "door", "through: [b, c], capacity: 1 + MORE");
            line.add(
                "vehicle",
                "agv",
                &format!("count: {vehicles} + MORE, home: a, speed: 1 m/s, unload_time: {dock} s, returns: true"),
            );
            line.say(&format!(
                "buffer stage {{ capacity: 12 }}; {last} -> stage; stage -> {name} {{ by: agv, from: a, to: dock }}"
            ));
            process_time += round_trip / 2.0 + dock / 2.0;
            contents.extend(["stage".to_owned(), "agv".to_owned()]);
        } else {
            line.say(&format!("{last} -> {name}"));
        }
        crew_work += mean;
        process_time += mean;
        contents.push(name.clone());
        last = name;
    }
    if has_crew {
        let units = if tight == "resource" {
            (crew_work / 10.0).floor().max(1.0)
        } else {
            (crew_work / 7.0).ceil()
        };
        line.add("resource", "crew", &format!("count: {units} + MORE"));
    }
    if has_gate {
        let cards = if tight == "gate" {
            (process_time / 11.0).floor().max(1.0)
        } else {
            (process_time / 3.0).ceil()
        };
        line.add(
            "gate",
            "release",
            &format!(
                "when: sum([{}].content) < {cards} + MORE",
                contents.join(", ")
            ),
        );
    }
    let every = if rng.random_bool(0.5) {
        "every: exponential(6 s), "
    } else {
        ""
    };
    line.say(&format!(
        "load Box {{ length: 1 m }}; source parts {{ {every}load: Box }}; sink out; {last} -> out"
    ));
    line.say("run { warmup: 10 min, duration: 1 h }");
    line
}

/// The element that the run names, and the one that the experiment finds, if that is clear.
fn named_and_found(line: &Line) -> (String, Option<&(String, &'static str)>) {
    let mut model = diorama::Model::from_text(&line.text).unwrap_or_else(|error| panic!("{error}"));
    model.set_jobs(1);
    let output = |results: &diorama::Results| results.number("out.throughput").unwrap();
    let plain = model.run().unwrap_or_else(|error| panic!("{error}"));
    let gain_of = |element: &(String, _)| {
        let mut relieved = model.clone();
        relieved.set(&format!("relieve_{}", element.0), 1).unwrap();
        output(&relieved.run().unwrap_or_else(|error| panic!("{error}"))) / output(&plain) - 1.0
    };
    let mut gains: Vec<_> = line
        .elements
        .iter()
        .map(|element| (gain_of(element), element))
        .collect();
    gains.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_clear = gains[0].0 >= CLEAR_GAIN.max(2.0 * gains[1].0);
    (
        plain.text("total.bottleneck").unwrap().to_owned(),
        is_clear.then_some(gains[0].1),
    )
}

/// A line of services, in which loads may hold a bed, servers follow a roster or are unlimited, staff are away, and
/// loads give up. What is `tight` needs about 10 s for a load, and all else from 3 to 8 s.
fn generated_service(tight: &str, rng: &mut TestRng) -> Line {
    let mut line = Line::default();
    let count = rng.random_range(2..=4);
    let slowest = rng.random_range(0..count);
    let has_beds = ["bed", "inside"].contains(&tight) || rng.random_bool(0.3);
    let has_patience = tight == "patience";
    let take_at = rng.random_range(0..=slowest);
    let mut last = "parts".to_owned();
    let mut stay = 0.0;
    for place in 0..count {
        let name = format!("s{place}");
        let is_tight = place == slowest && tight != "bed";
        let pace: f64 = if is_tight {
            10.0
        } else {
            rng.random_range(3.0..if has_patience { 9.5 } else { 8.0 })
        };
        let styles = ["station", "roster", "unlimited", "absence"];
        let style = match styles.iter().find(|style| is_tight && **style == tight) {
            Some(style) => *style,
            None => styles[rng.random_range(0..styles.len())],
        };
        let units = rng.random_range(2..=3);
        let mean = pace * f64::from(units) * if style == "absence" { 0.7 } else { 1.0 };
        let spread = ["1", "exponential(1)", "uniform(0.5, 1.5)"][rng.random_range(0..3)];
        let time = format!("time: {spread} * {mean} s");
        let mut waiting = format!("queue: {}", ["3", "6", "unlimited"][rng.random_range(0..3)]);
        if has_patience {
            waiting = "queue: unlimited".to_owned();
            if is_tight {
                waiting += ", patience: exponential(10 s)";
            }
        }
        let staff = format!("staff{place}");
        if style == "station" {
            let fields = format!("{time} / FASTER, servers: {units}, {waiting}");
            line.add("station", &name, &fields);
        } else if style == "roster" {
            let roster = format!("steps([0, 5] min, [{units} + 1, {units} - 1], repeat: 10 min)");
            let fields = format!("{time} / FASTER, servers: {roster}, {waiting}");
            line.add("station", &name, &fields);
        } else {
            line.add("resource", &staff, &format!("count: {units} + MORE"));
            line.say(&format!(
                "station {name} {{ {time}, servers: unlimited, needs: {staff}, {waiting} }}"
            ));
        }
        if style == "absence" {
            line.say(&format!(
                "breakdown rest{place} {{ of: {staff}, after: exponential(140 s), repair: 60 s, clock: \"time\" }}"
            ));
        }
        let take = if has_beds && place == take_at {
            "take: bed"
        } else {
            ""
        };
        line.say(&format!("{last} -> {name} {{ {take} }}"));
        if place >= take_at {
            stay += mean;
        }
        last = name;
    }
    if has_beds {
        let beds = if tight == "bed" {
            (stay / 11.0).floor().max(1.0)
        } else {
            (stay / 4.0).ceil()
        };
        line.add("resource", "bed", &format!("count: {beds} + MORE"));
    }
    let gap = if has_patience { 9 } else { 6 };
    line.say(&format!(
        "source parts {{ every: exponential({gap} s) }}; sink out; {last} -> out"
    ));
    line.say("run { warmup: 10 min, duration: 2 h }");
    line
}

/// Generates lines until 100 have a clear limit, and asserts that few of those are missed. It gives how many were
/// judged of each thing that was tight, and of each kind of limit.
fn judge(
    generate: fn(&str, &mut TestRng) -> Line,
    tights: &[&'static str],
) -> [BTreeMap<&'static str, u32>; 2] {
    let seed: u8 = std::env::var("BOTTLENECK_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut by_tight = BTreeMap::<_, u32>::new();
    let mut by_kind = BTreeMap::<_, u32>::new();
    let mut unclear = 0;
    let mut misses = Vec::new();
    for tight in tights.iter().cycle() {
        let line = generate(tight, &mut rng);
        let (named, Some((found, kind))) = named_and_found(&line) else {
            unclear += 1;
            assert!(unclear <= 50, "too many lines have no clear limit");
            continue;
        };
        *by_tight.entry(*tight).or_default() += 1;
        *by_kind.entry(*kind).or_default() += 1;
        if named != *found {
            misses.push(format!(
                "`{named}` was named, not `{found}`, in\n{}",
                line.text
            ));
        }
        if by_kind.values().sum::<u32>() == 100 {
            break;
        }
    }
    println!(
        "{} missed of {by_kind:?}, {by_tight:?}; {unclear} had no clear limit\n{}",
        misses.len(),
        misses.join("\n")
    );
    assert!(misses.len() <= 5, "{} of 100 were missed", misses.len());
    [by_tight, by_kind]
}

#[track_caller]
fn assert_none_is_rare(judged: &BTreeMap<&str, u32>, wanted: &[&str]) {
    let is_common = |one: &&str| judged.get(one).is_some_and(|count| *count >= 5);
    assert!(wanted.iter().all(is_common), "some are rare: {judged:?}");
}

#[test]
fn the_named_element_is_the_one_whose_relief_gains_most() {
    let kinds = [
        "station", "belt", "resource", "gate", "vehicle", "path", "node",
    ];
    let [_, by_kind] = judge(generated, &[&kinds[..], &["none"; 3]].concat());
    assert_none_is_rare(&by_kind, &kinds);
}

#[test]
fn so_it_is_with_beds_rosters_absence_and_patience() {
    let tights = [
        "bed",
        "inside",
        "roster",
        "unlimited",
        "absence",
        "patience",
    ];
    let [by_tight, _] = judge(generated_service, &tights);
    assert_none_is_rare(&by_tight, &tights);
}
