//! Params that are set, and the variants of experiments.

use diorama_base::source::MemoryFiles;
use diorama_ir::{Model, Value};

use super::{compiled, compiled_with, known_reports};
use crate::{Compiled, Overrides};

const MODEL: &str = "param n = 2\nparam pace = 1 s\nparam rule = \"first\"\nlet fixed = 3
                     report a = n * pace\nreport b = rule\n";

fn pairs(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect()
}

fn set(text: &str, params: &[(&str, &str)]) -> Compiled {
    compiled_with(
        MemoryFiles::default(),
        text,
        &Overrides {
            params: pairs(params),
            ..Overrides::default()
        },
    )
}

/// For each variant of the first experiment, what it sets its params to.
fn variants(model: &Model) -> Vec<String> {
    let experiment = &model.experiments[0];
    let sources = |index| {
        experiment
            .variant(index)
            .iter()
            .map(|each| each.source.as_str())
            .collect::<Vec<_>>()
            .join(" | ")
    };
    (0..experiment.variant_count()).map(sources).collect()
}

#[test]
fn a_param_takes_an_expression_or_a_bare_text() {
    let model = set(
        MODEL,
        &[
            ("n", "9"),
            ("n", "fixed + 1"),
            ("pace", "2min"),
            ("rule", "round robin!"),
        ],
    )
    .sound();
    assert_eq!(
        known_reports(&model),
        [Value::Number(480.0), Value::Text("round robin!".into())]
    );
    assert_eq!(model.params[1].value, Value::Number(120.0));
}

#[test]
fn a_param_keeps_its_type() {
    set(MODEL, &[("pace", "5")]).refuses(&["`pace` needs a time", "`5 s`"]);
    set(MODEL, &[("n", "fixd")]).refuses(&["`fixed`"]);
    set(MODEL, &[("pcae", "1 s")]).refuses(&["no param", "`pace`"]);
    set(MODEL, &[("fixed", "1")]).refuses(&["is a `let`"]);
}

#[test]
fn the_run_s_settings_are_replaced_for_the_model_too() {
    let overrides = Overrides {
        duration: Some("2h".into()),
        seed: Some(7),
        replications: Some(3),
        ..Overrides::default()
    };
    let text = "run { duration: 1 h, precision: 1 % }\nreport a = [run.duration / 1 h, run.seed, run.replications]";
    let model = compiled_with(MemoryFiles::default(), text, &overrides).sound();
    assert_eq!(
        (
            model.run.duration.unwrap().seconds(),
            model.run.seed,
            model.run.replications
        ),
        (7200.0, 7, 3)
    );
    assert!(model.run.precision.is_none());
    assert_eq!(
        known_reports(&model),
        [Value::List([2.0, 7.0, 3.0].map(Value::Number).into())]
    );
}

#[test]
fn an_experiment_combines_its_cases_with_all_that_it_varies() {
    let text = format!(
        "{MODEL}experiment e {{ cases: [{{ rule: \"a\" }}, {{ rule: \"b\" }}], vary: {{ n: [n, 2 * n] }} }}"
    );
    assert_eq!(
        variants(&compiled(&text).sound()),
        ["\"a\" | 2.0", "\"a\" | 4.0", "\"b\" | 2.0", "\"b\" | 4.0"]
    );
}

#[test]
fn lists_and_vectors_that_are_worked_out_are_set_by_their_values() {
    let text = "param times = [1 s]\nparam spot = (0, 0) m
        experiment e { cases: [{ times: [i * 1 min, -2 min], spot: (i, 0) * 1 m } for i in 1..=2] }";
    let model = compiled(text).sound();
    let expected = ["[120.0 s, -120.0 s]", "(2.0 m, 0.0 m, 0.0 m)"];
    assert_eq!(variants(&model)[1], expected.join(" | "));
}

#[test]
fn a_variant_s_source_gives_its_value_exactly() {
    let text = "param rate = 1/h\nparam gap = exponential(1 s)\nreport a = rate\nreport b = mean(gap)
                experiment e { vary: { rate: [1e-7 / 3 / 1 h], gap: [exponential(x * 1 s) for x in 5..6] } }";
    let model = compiled(text).sound();
    let settings = model.experiments[0].variant(0);
    let params: Vec<_> = settings
        .iter()
        .map(|each| (each.param.name.as_str(), each.source.as_str()))
        .collect();
    assert_eq!(
        known_reports(&set(text, &params).sound()),
        [1e-7 / 3.0 / 3600.0, 5.0].map(Value::Number)
    );
}

#[test]
fn the_caller_s_lists_replace_or_join_those_of_the_experiment() {
    let vary = |text: &str, vary| {
        variants(
            &compiled_with(
                MemoryFiles::default(),
                text,
                &Overrides {
                    vary: pairs(vary),
                    ..Overrides::default()
                },
            )
            .sound(),
        )
    };
    assert_eq!(vary(MODEL, &[("n", "1..=2")]), ["1.0", "2.0"]);
    assert_eq!(
        vary(MODEL, &[("pace", "[1, 2] min")]),
        ["60.0 s", "120.0 s"]
    );
    let text = format!("{MODEL}experiment e {{ vary: {{ n: 0..9 }} }}");
    assert_eq!(
        vary(&text, &[("rule", "a, b"), ("n", "5")]),
        ["5.0 | \"a\"", "5.0 | \"b\""]
    );
}
