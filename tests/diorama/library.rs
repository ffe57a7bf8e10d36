//! The public face of the crate. What is used here must keep compiling.

use std::time::Duration;

use diorama::{ErrorKind, Model};

use crate::sandbox::{STEADY, Sandbox};

#[test]
fn the_library_gives_what_the_command_gives() {
    let sandbox = Sandbox::with_model(STEADY);
    let mut model = Model::load(sandbox.path("model.flow")).unwrap();
    model.set("work", "9 s").unwrap();
    model.set("work", "5 s").unwrap();
    model.set_seed(3).unwrap();
    model.set_replications(2).unwrap();
    model.set_duration(Duration::from_secs(600)).unwrap();
    model.set_jobs(1);
    let results = std::thread::spawn(move || model.run())
        .join()
        .unwrap()
        .unwrap();
    let printed = |format: &[&str]| {
        let options = [
            "--set",
            "work=5 s",
            "--seed",
            "3",
            "--replications",
            "2",
            "--duration",
            "10 min",
        ];
        sandbox.on_model("run", &[&options, format].concat()).stdout
    };
    assert_eq!(results.to_json(), printed(&["--json"]));
    assert_eq!(results.to_csv(), printed(&["--csv"]));
    assert_eq!(results.to_string(), printed(&[]));
}

#[test]
fn results_go_by_the_names_that_a_model_uses() {
    let model = Model::from_text(
        "template cell() { station press { time: 4 s }; let entry = press; let exit = press }
        source parts { every: 10 s }\ncell left\nsink dock[\"a.b\"]\nparts -> left -> dock[\"a.b\"]
        tally ages { on: left.press.finish, value: load.age, by: \"all\" }
        report sizes = [1 m, 2 m]\nexpect total.done == 0\nrun { warmup: 5 s, duration: 1 h }",
    );
    let results = model.unwrap().run().unwrap();
    let names = [
        "left.press.utilization",
        "dock[\"a.b\"].throughput",
        "ages.groups[\"all\"].mean",
        "sizes[1]",
    ];
    assert_eq!(
        names.map(|name| results.number(name)),
        [0.4, 360.0, 4.0, 2.0].map(Some)
    );
    assert_eq!(
        ["left", "left.press.nothing", "sizes[2]", ""].map(|name| results.number(name)),
        [None; 4]
    );
    assert_eq!(
        (
            results.text("total.bottleneck"),
            results.half_width("total.done")
        ),
        (Some("left.press"), None)
    );
    assert!(
        !results.passed()
            && results.failures()[0]
                .to_string()
                .starts_with("model.flow:8:")
    );
}

#[test]
fn a_setter_that_fails_changes_nothing() {
    let mut model = Model::from_text(STEADY).unwrap();
    let errors = [
        model.set("work", "4 m"),
        model.set("wrok", 1),
        model.set_replications(0),
        model.set_duration(Duration::MAX),
    ];
    assert_eq!(
        errors.map(|error| error.unwrap_err().kind()),
        [ErrorKind::Mistake; 4]
    );
    assert_eq!(model.run().unwrap().number("press.utilization"), Some(0.4));
}

#[test]
fn mistakes_warnings_and_stops_are_data() {
    let sandbox = Sandbox::with_model(format!("{STEADY}sink spare"));
    let found = diorama::check(sandbox.path("model.flow"));
    assert!(found.len() == 1 && !found[0].is_error() && found[0].message().contains("spare"));
    assert_eq!(found[0].place(), Some((&*sandbox.path("model.flow"), 7, 6)));
    assert_eq!(
        Model::load(sandbox.path("model.flow"))
            .unwrap()
            .warnings()
            .len(),
        1
    );
    assert!(
        Model::load(sandbox.path("absent.flow"))
            .unwrap_err()
            .to_string()
            .contains("no such file")
    );

    let stop = Model::from_text(&format!("{STEADY}report ratio = 1 / parts.dropped"))
        .unwrap()
        .run()
        .unwrap_err();
    assert_eq!(
        (stop.kind(), stop.problems().len()),
        (ErrorKind::Stopped, 1)
    );
}
