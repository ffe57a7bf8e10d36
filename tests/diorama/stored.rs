//! What users have kept from a release works in every later one. Never rewrite the files in `tests/stored`.

use std::fs;
use std::mem::discriminant;

use serde_json::Value;

use crate::sandbox::{Sandbox, files_below, repository};

/// Values may be corrected and keys added, but no key may go or change its type.
fn keeps_shape(path: &str, stored: &Value, today: &Value) {
    assert_eq!(
        discriminant(stored),
        discriminant(today),
        "{path} was {stored}, and is {today}"
    );
    for (key, inner) in stored.as_object().into_iter().flatten() {
        keeps_shape(
            &format!("{path}.{key}"),
            inner,
            today
                .get(key)
                .unwrap_or_else(|| panic!("{path}.{key} is gone")),
        );
    }
    for (place, inner) in stored.as_array().into_iter().flatten().enumerate() {
        keeps_shape(&format!("{path}[{place}]"), inner, &today[place]);
    }
}

#[test]
fn stored_models_meet_their_expects_and_keep_their_json() {
    for path in files_below("tests/stored/models", ".json") {
        let model = ["flow", "scene"]
            .map(|ending| path.with_extension(ending))
            .into_iter()
            .find(|one| one.exists());
        let today = Sandbox::new()
            .call(&["run", "--json", model.unwrap().to_str().unwrap()])
            .exits(0)
            .json();
        keeps_shape(
            &path.display().to_string(),
            &serde_json::from_slice(&fs::read(&path).unwrap()).unwrap(),
            &today,
        );
    }
}

#[test]
fn shards_of_format_1_still_open() {
    let [one, two] =
        [1, 2].map(|number| repository(&format!("tests/stored/format-1-shard-{number}.json")));
    let sweep = Sandbox::new()
        .call(&[
            "merge",
            "--json",
            one.to_str().unwrap(),
            two.to_str().unwrap(),
        ])
        .exits(0)
        .json();
    // A load every 10 s that takes 2 s or 8 s, with the shortest lead time as the goal.
    let variants = &sweep["variants"];
    assert_eq!(sweep["best"], 0);
    assert_eq!(variants[1]["results"]["press"]["utilization"], 0.8);
    assert_eq!(variants[1]["difference"], 6);
    assert!(variants[2]["error"].is_string());
}

#[test]
fn a_stage_of_format_1_still_opens_and_shows_no_change() {
    let sandbox = Sandbox::with_model(
        r#"stage old { file: "format-1-stage.usda" }
        run { duration: 1 s }
        expect old.prims["/World/cart/top"].position == (2, 3, 1.5) m +- 1 mm"#,
    );
    for name in ["cart.scene", "format-1-stage.usda"] {
        sandbox.write(
            name,
            fs::read(repository("tests/stored").join(name)).unwrap(),
        );
    }
    sandbox.on_model("run", &[]).exits(0);
    sandbox
        .call(&["diff", "cart.scene", "format-1-stage.usda"])
        .exits(0);
}

#[test]
fn shards_of_format_1_with_a_condition_give_the_json_that_they_gave() {
    let [one, two] = [1, 2]
        .map(|number| repository(&format!("tests/stored/format-1-queue-shard-{number}.json")));
    let shards = [one.to_str().unwrap(), two.to_str().unwrap()];
    let stored: Value = serde_json::from_slice(
        &fs::read(repository("tests/stored/format-1-queue-sweep.json")).unwrap(),
    )
    .unwrap();
    let sandbox = Sandbox::new();
    let mut merged = sandbox
        .call(&[&["merge", "--json"][..], &shards].concat())
        .exits(0)
        .json();
    for variant in merged["variants"].as_array_mut().unwrap() {
        variant
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key != "undecided" && key != "sides");
    }
    assert_eq!(merged, stored);
    for options in [&["--csv"][..], &["--report", "out.html"]] {
        sandbox
            .call(&[&["merge"][..], options, &shards].concat())
            .exits(0)
            .prints(&["work"]);
    }
    let today = sandbox
        .call(&[
            "sweep",
            "--json",
            repository("tests/stored/queue.flow").to_str().unwrap(),
        ])
        .exits(0)
        .json();
    keeps_shape("sweep", &stored, &today);
}

#[test]
fn shards_of_format_2_give_the_json_that_they_gave() {
    let [one, two, sweep] = ["shard-1", "shard-2", "sweep"]
        .map(|name| repository(&format!("tests/stored/format-2-queue-{name}.json")));
    let shards = [one.to_str().unwrap(), two.to_str().unwrap()];
    let stored: Value = serde_json::from_slice(&fs::read(sweep).unwrap()).unwrap();
    let merge = |options: &[&str]| Sandbox::new().call(&[&["merge"], options, &shards].concat());
    assert_eq!(merge(&["--json"]).exits(0).json(), stored);
    for options in [&["--csv"][..], &["--report", "out.html"]] {
        merge(options).exits(0).prints(&["work"]);
    }
}
