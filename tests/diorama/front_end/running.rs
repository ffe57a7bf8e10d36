//! What the front end promises, the engine delivers.

use diorama_base::diagnostic::Code;
use diorama_compiler::catalog::{self, Kind, ResultShape, ResultSpec};
use diorama_engine::{Plan, simulate};
use diorama_ir::{Model, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::compiled;

fn reports(model: &Model) -> Option<Vec<Value>> {
    Some(
        simulate(&Plan::new(model), 0, Default::default())
            .ok()?
            .reports,
    )
}

/// The values of the reports that are known before the run.
fn known_reports(model: &Model) -> Vec<Value> {
    model
        .reports
        .iter()
        .map(|report| report.formula.constant().unwrap().clone())
        .collect()
}

/// One busy element of each kind, named after it.
const EVERY_KIND: &str = "
    source source { every: 10 s }; source extra
    rack rack { slots: shelves(1, 1, (1, 1, 1) m), key: \"key\" }
    buffer buffer; gate gate { open: 5 s, closed: 1 s }
    station station { time: 2 s, needs: resource }; combiner combiner; separator separator
    belt belt { length: 2 m, speed: 1 m/s }; sensor sensor { belt: belt, distance: 1 m }
    sink sink; resource resource
    breakdown breakdown { of: station, after: 5 s, repair: 1 s }
    tally tally { on: sink.enter, value: load.age, by: \"key\" }
    for i in 0..2 { node node[i] { at: (i * 1 m, 0) } }
    path path { through: node, capacity: 1 }
    vehicle vehicle { home: node[0], speed: 1 m/s, round: node, range: 1 km, charger: node, charge_time: 1 s, charge_below: 100 % }
    zone zone { of: path }
    source -> buffer -> rack -> gate -> station -> combiner -> separator -> belt
    extra -> combiner
    source parcels { limit: 2 }; inlet inlet; outlet outlet { size: (1, 1, 1) m }; parcels -> inlet; outlet -> sink
    belt -> sink { by: vehicle, from: node[0], to: node[1] }
    run { duration: 100 s }";

fn paths(owner: &str, outcomes: &[ResultSpec]) -> Vec<String> {
    let below = |outcome: &ResultSpec| match (format!("{owner}.{}", outcome.name), outcome.shape) {
        (path, ResultShape::Value(_)) => vec![path],
        (path, ResultShape::Group(inner)) => paths(&path, inner),
        (path, ResultShape::ByType(inner)) => paths(&format!("{path}.Load"), inner),
        (path, ResultShape::ByKey(inner)) => paths(&format!("{path}[\"key\"]"), inner),
        (path, ResultShape::Each(inner)) => paths(&format!("{path}[0]"), inner),
        (path, ResultShape::ByElement(_)) => vec![format!("{path}[station]")],
    };
    outcomes.iter().flat_map(below).collect()
}

#[test]
fn every_result_and_live_state_of_the_catalog_is_produced() {
    let owners = Kind::ALL
        .iter()
        .map(|kind| (kind.name(), kind.results()))
        .chain([("total", catalog::TOTAL)]);
    let mut all: Vec<_> = owners
        .flat_map(|(owner, groups)| groups.iter().flat_map(|group| paths(owner, group)))
        .collect();
    for &kind in Kind::ALL {
        all.extend(catalog::Live::of(kind).map(|live| {
            let has_key = matches!(live, catalog::Live::Stock | catalog::Live::Coming);
            let key = if has_key { "[\"key\"]" } else { "" };
            format!("{}.{}{key}", kind.name(), live.name())
        }));
    }
    let items: Vec<_> = all
        .iter()
        .enumerate()
        .map(|(place, path)| format!("report r{place} = {path}"))
        .collect();
    let text = format!(
        "{EVERY_KIND}\nshift shift {{ hours: [0 h..1 h] }}\n{}",
        items.join("\n")
    );
    let values = reports(&compiled(&text).model.unwrap()).unwrap();
    let absent: Vec<_> = all
        .iter()
        .zip(values)
        .filter(|(_, value)| *value == Value::Missing)
        .collect();
    assert_eq!(absent, []);
}

#[test]
fn a_run_that_would_never_end_is_stopped() {
    let stop = |time: &str| {
        let text = format!(
            "source parts {{ limit: 1 }}; station build {{ time: {time} }}; station test {{ time: {time} }}; sink out
             parts -> build -> test; test -> build {{ when: load.id == 1 }}; test -> out {{ otherwise: true }}"
        );
        simulate(
            &Plan::new(&compiled(&text).model.unwrap()),
            0,
            Default::default(),
        )
        .err()
        .unwrap()
    };
    for (time, code) in [("0 s", "no-time-passes"), ("1 s", "circling")] {
        let stop = stop(time);
        assert_eq!(stop.code.name(), code);
        assert!(stop.message.contains("`build`, `test`"), "{}", stop.message);
    }
}

/// Expressions that give a plain number, over the names of [`declarations`].
fn number() -> impl Strategy<Value = String> {
    const FORMS: &[&str] = &[
        "(# + #)",
        "(# - #)",
        "(# * #)",
        "(# / #)",
        "(-#)",
        "(#^2)",
        "mod(#, #)",
        "min(#, #, #)",
        "max([#, #])",
        "abs(#)",
        "floor(#)",
        "ceil(#)",
        "round(#)",
        "sqrt(abs(#))",
        "clamp(#, -1, 2)",
        "lerp(#, #, #)",
        "sin(# * 1 deg)",
        "(atan2(#, #) / 1 rad)",
        "noise(#)",
        "smoothstep(0, #, #)",
        "(length((#, #) cm) / 1 m)",
        "dot(v, (#, #, 1))",
        "cross(v, (#, 1)).z",
        "sum([x * # for x in xs if x > #])",
        "mean(concat(xs, [#]))",
        "sort([#, #, #])[1]",
        "len(unique([#, #, 1]))",
        "xs[mod(round(#), 3)]",
        "len(text(word, #))",
        "sum(flatten([xs, [#]]))",
        "linspace(#, #, 4)[2]",
        "{ p: #, q: # }.q",
        "twice(#)",
        "lookup(rows, key: round(#), default: { value: # }).value",
        "sum(rows.value)",
        "lookup([{ key: 1, value: # }, { key: a, value: 2 }], key: 1).value",
        "bay[mod(round(#), 2)].capacity",
        "(if # < # and not (# == #) { # } else { # })",
        "(if # >= # or word == \"b\" { # } else { # })",
        "(if # == # +- 1 { 1 } else { 0 })",
        "sum([i * j for i in 0..mod(round(#), 4) for j in xs])",
    ];
    let leaf = prop::sample::select(&["a", "b", "0.1", "3", "v.x"][..]).prop_map(str::to_owned);
    leaf.prop_recursive(3, 24, 4, |inner| {
        let filled = |(form, parts): (&str, Vec<String>)| {
            parts
                .iter()
                .fold(form.to_owned(), |text, part| text.replacen('#', part, 1))
        };
        (prop::sample::select(FORMS), prop::collection::vec(inner, 6)).prop_map(filled)
    })
}

fn declarations(keyword: &str, a: f64, b: f64) -> String {
    format!(
        "{keyword} a = {a}\n{keyword} b = {b} + 1\n{keyword} v = ({a}, 2, {b})\n{keyword} xs = [{b}, 1, {a}]
         {keyword} word = \"a\"\nlet rows = [{{ key: 0, value: 5 }}, {{ key: 1, value: 7 }}]\nfn twice(x) = x + x
         for i in 0..2 {{ node bay[i] {{ at: (i, 0) m, capacity: i + 1 }} }}\n"
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn folded_and_compiled_formulas_agree(expression in number(), a in -8..8, b in -30..30) {
        let text = |keyword| format!("{}report r = {expression}", declarations(keyword, f64::from(a) / 2.0, f64::from(b) / 10.0));
        let (folded, staged) = (compiled(&text("let")), compiled(&text("var")));
        // A division by zero may be found before the run even in a branch that the run would not take.
        let is_arithmetic = |found: &[diorama_base::diagnostic::Diagnostic]| found.iter().all(|each| each.code == Code::Value);
        prop_assert!(is_arithmetic(&folded.diagnostics) && is_arithmetic(&staged.diagnostics), "{:?}", staged.diagnostics);
        if let Some(staged) = staged.model {
            prop_assert_eq!(folded.model.map(|model| known_reports(&model)), reports(&staged));
        }
    }
}

#[test]
fn a_stranded_separator_is_said_to_wait_for_its_batch() {
    let text = "source parts { limit: 3 }\nseparator split { batch: 2, copies: 2 }\nsink out\nparts -> split -> out";
    let stop = simulate(
        &Plan::new(&compiled(text).model.unwrap()),
        0,
        Default::default(),
    )
    .err()
    .unwrap();
    assert_eq!(
        stop.labels[0].text,
        "1 load, waiting for the rest of the batch; `max_wait` would close it"
    );
}
