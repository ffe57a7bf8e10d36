//! Offered loads with rosters, patience, batches, planned stops and servers that differ, against hand
//! calculations.

use super::gives_what_it_marks;
use super::traffic::{between, percent};

#[track_caller]
fn assert_near(found: Option<f64>, expected: f64) {
    let found = found.unwrap();
    assert!((found - expected).abs() < 1e-4, "{found} is not {expected}");
}

#[test]
fn a_roster_gives_its_mean_and_the_overtime_of_those_who_go() {
    // 3 × 8 h + 1 × 16 h, and two who go may each add a job of 1 h.
    let roster = "steps([0, 8] h, [3, 1], repeat: 1 day)";
    for servers in [roster, "1 + 2 * steps([0, 8] h, [1, 0], repeat: 1 day)"] {
        let work = format!("time: 1 h, servers: {servers}");
        assert_near(between("rate: 21/day", &work, ""), 50.0);
    }
    // On shift there are always three: 24 h, and the same overtime.
    let work = format!("time: 1 h, servers: {roster}, shift: early");
    let early = "shift early { hours: [0 h..8 h] }";
    assert_near(between("rate: 13/day", &work, early), 50.0);
    // One that does not repeat has at most its highest number.
    let once = "time: 1 h, servers: steps([0, 8] h, [4, 1])";
    assert_near(between("rate: 2/h", once, ""), 50.0);
}

#[test]
fn unlimited_servers_have_no_figure_and_pass_everything_on() {
    let delay = "station delay { time: 1 h, servers: unlimited, needs: crew }";
    assert_eq!(
        between("every: 1 s", "time: 1 h, servers: unlimited", ""),
        None
    );
    let behind = format!(
        "source parts {{ every: 1 min }}; resource crew {{ count: 80 }}; {delay}
         station work {{ time: 30 s }}; parts -> delay -> work -> out"
    );
    assert_near(percent(&behind), 50.0);
    let crew = "source parts { every: 1 min }; resource work { count: 80 }; parts -> delay -> out";
    let delay = delay.replace("crew", "work");
    assert_near(percent(&format!("{crew}; {delay}")), 75.0);
}

#[test]
fn loads_that_give_up_make_no_pile_and_bring_no_work() {
    let impatient = "time: 20 s, queue: unlimited, patience: 1 min";
    assert_near(between("every: 10 s", impatient, ""), 200.0);
    gives_what_it_marks(&format!(
        "source calls {{ every: 10 s }}; resource agent; sink out
         station talk {{ {impatient}, needs: agent }}; station wrap {{ time: 15 s }}
         calls -> talk -> wrap -> out"
    ));
}

#[test]
fn a_range_of_batch_sizes_can_do_its_most() {
    let oven = |fields: &str| between("every: 1 min", &format!("time: 3 min, {fields}"), "");
    assert_near(oven("batch: 2..=6, queue: unlimited"), 50.0);
    assert_near(oven("batch: 2..=6, queue: 4"), 75.0);
    let sized = "batch: if load is Load { 1..=4 } else { 1..=2 }, queue: 9";
    assert_near(oven(sized), 75.0);
}

#[test]
fn servers_of_different_speeds_add_up() {
    // 1/10 + 1/40 loads a second.
    let work = "time: [10, 40][server] * 1 s, servers: 2";
    assert_near(between("every: 10 s", work, ""), 80.0);
    // The second is down half of the time.
    let stop = "breakdown jam { of: work, after: 1 h, repair: server * 1 h }";
    assert_near(between("every: 10 s", "time: 9 s, servers: 2", stop), 60.0);
}

#[test]
fn loads_that_fit_few_servers_have_only_those() {
    let boards = "load Board { with: { wide: chance(60 %) } }";
    let saw = |fits: &str| {
        let work = format!("time: 15 s, servers: 3, queue: unlimited, fits: {fits}");
        between("every: 10 s, load: Board", &work, boards)
    };
    assert_near(saw("server == 1 or not load.wide"), 90.0);
    // The wide ones have two servers, and the others one.
    assert_near(saw("load.wide == (server > 0)"), 60.0);
    assert_near(saw("server > 0 or not load.wide"), 50.0);
}

#[test]
fn planned_stops_take_their_part_of_the_calendar() {
    let stopped = |work: &str, stops: &str| between("every: 10 s", work, stops);
    let clean = "breakdown clean { of: work, on: every(12 h), repair: 3 h }";
    assert_near(stopped("time: 6 s", clean), 80.0);
    // A second may lie within the first, and both may lie off shift.
    let both = format!("{clean}; breakdown oil {{ of: work, on: every(1 day), repair: 1 h }}");
    assert_near(stopped("time: 6 s", &both), 80.0);
    let at_night = format!("{clean}; shift day {{ hours: [3 h..12 h, 15 h..24 h] }}");
    assert_near(stopped("time: 6 s, shift: day", &at_night), 80.0);
    // Every other stop is passed over.
    let long = "breakdown long { of: work, on: every(2 h), repair: 3 h }";
    assert_near(stopped("time: 2 s", long), 80.0);
}

#[test]
fn a_surplus_of_wear_is_forgotten() {
    let worn = |work: &str, wear: &str| {
        let stop = format!(
            "breakdown blunt {{ of: work, after: 100, clock: \"loads\", repair: 6 s, {wear} }}"
        );
        between("every: 10 s", work, &stop)
    };
    // A stop after every third load, and after every batch.
    assert_near(worn("time: 5 s", "wear: 40"), 70.0);
    assert_near(worn("time: 14 s, batch: 4", "wear: 40"), 50.0);
}

#[test]
fn repairs_may_coincide_or_go_on_in_a_pause() {
    let blunt = "breakdown blunt { of: work, after: 10, clock: \"loads\", repair: 1 h }";
    let dirty = "breakdown dirty { of: work, after: 20, clock: \"loads\", repair: 1 h }";
    let both = format!("{blunt}; {dirty}");
    assert_near(between("rate: 3/h", "time: 4 min", &both), 50.0);
    // 39 loads take 6.5 h, of a shift of 12 h and the hour after it.
    let by_day = format!("{blunt}; shift day {{ hours: [0 h..12 h] }}");
    assert_near(
        between("rate: 39/day", "time: 4 min, shift: day", &by_day),
        50.0,
    );
}

#[test]
fn absence_and_calendars_take_from_a_resource() {
    let crew = |rest: &str| {
        percent(&format!(
            "source parts {{ every: 10 min }}; station pack {{ time: 6 min, needs: work }}
             parts -> pack -> out; {rest}"
        ))
    };
    let away = |fields: &str| {
        crew(&format!(
            "resource work; breakdown rest {{ of: work, {fields} }}"
        ))
    };
    assert_near(
        away("after: exponential(3 h), repair: 1 h, clock: \"time\""),
        80.0,
    );
    assert_near(away("after: 3 h, repair: 30 min"), 70.0);
    assert_near(away("on: every(4 h), repair: 1 h"), 80.0);
    // Both units are there for the whole shift, and may each add a job.
    let by_day = "shift day { hours: [0 h..12 h] }
                  resource work { count: steps([0, 12] h, [2, 0], repeat: 1 day), shift: day }";
    assert_near(crew(by_day), 100.0 * 14.4 / 24.2);
}

#[test]
fn a_computed_route_splits_the_flow_by_its_key() {
    let model = "load Job { with: { tool: choice([\"a\", \"b\"], weights: [3, 1]) } }
                 source jobs { every: 10 s, load: Job }; station work { time: 8 s }
                 for name in [\"a\", \"b\"] { buffer lane[name] }
                 jobs -> lane[load.tool]; lane[\"a\"] -> work -> out; lane[\"b\"] -> out";
    assert_near(percent(model), 60.0);
}

#[test]
fn a_held_unit_is_busy_from_take_to_give_and_counts_once() {
    let beds = |exam: &str, routes: &str| {
        percent(&format!(
            "resource work {{ count: 10 }}; source door {{ every: 10 min }}
             station exam {{ time: 8 min, {exam} }}; buffer lab {{ dwell: 30 min }}
             station treat {{ time: 5 min }}; {routes}"
        ))
    };
    let to_lab = "door -> exam -> lab -> treat { take: work, give: work }; treat -> out";
    assert_near(beds("", to_lab), 38.0);
    assert_near(beds("needs: work", to_lab), 38.0);
    assert_near(beds("needs: [work, work]", to_lab), 46.0);
    let to_sink = "door -> exam -> lab -> treat -> out { take: [work, work] }";
    assert_near(beds("", to_sink), 86.0);
}

#[test]
fn too_few_units_to_hold_are_an_overload_unless_they_set_the_pace() {
    let ward = |source: &str, mark: &str| {
        gives_what_it_marks(&format!(
            "source door {{ {source} }}; buffer ward {{ dwell: 3 day }}; sink out
             resource bed {{ count: 20 }} {mark}
             door -> ward -> out {{ take: bed }}"
        ));
    };
    ward("rate: 10/day", "// warning: bed, at least 150 %");
    ward("rate: 6/day", "");
    ward("rate: 10/day, when_blocked: \"drop\"", "");
    ward("", "");
}
