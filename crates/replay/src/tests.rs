//! What the tests of recordings share, and the tests that cover the whole crate.

mod bulk;
mod floor;
mod motion;
mod rigs;
mod scene;
mod services;
mod window;

use std::path::{Path, PathBuf};

use diorama_base::source::{Disk, MemoryFiles};
use diorama_compiler::{Compiled, Overrides, compile};
use diorama_engine::{Observers, Plan, Simulation, Snapshot, simulate};
use diorama_ir::{Model, Time};
use glam::DVec3;

use super::{Purpose, Recording, StepSeries, Thing, player, record};

#[track_caller]
fn model_of(compiled: Compiled) -> Model {
    compiled
        .model
        .unwrap_or_else(|| panic!("{:#?}", compiled.diagnostics))
}

#[track_caller]
fn model(text: &str) -> Model {
    model_of(compile(
        &MemoryFiles::default().with("model.flow", text),
        Path::new("model.flow"),
        &Overrides::default(),
    ))
}

/// The flow models among the examples.
fn examples() -> impl Iterator<Item = (PathBuf, Model)> {
    let folder = std::fs::read_dir(
        Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).join("examples"),
    )
    .unwrap();
    let paths = folder
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some("flow".as_ref()));
    paths.map(|path| {
        (
            path.clone(),
            model_of(compile(&Disk, &path, &Overrides::default())),
        )
    })
}

/// The recording of a model's text, made for export.
#[track_caller]
fn recorded(text: &str) -> Recording {
    record(&model(text), Purpose::Export).unwrap()
}

#[track_caller]
fn assert_near(found: DVec3, expected: [f64; 3]) {
    assert!(
        found.abs_diff_eq(expected.into(), 1e-6),
        "{found} is not {expected:?}"
    );
}

impl Recording {
    fn frame(&self, seconds: f64) -> u32 {
        ((seconds - self.start) * self.fps).round() as u32
    }

    #[track_caller]
    fn thing(&self, name: &str) -> &Thing {
        self.things.iter().find(|thing| thing.name == name).unwrap()
    }

    /// The middle of the load with this number, if it is in sight.
    fn load(&self, id: u64, seconds: f64) -> Option<DVec3> {
        let frame = self.frame(seconds);
        let tracks = self.instance_sets[0]
            .members
            .iter()
            .filter(|member| member.id == id)
            .map(|member| &member.track);
        let mut present =
            tracks.filter(|track| (track.first_frame()..=track.last_frame()).contains(&frame));
        present.next().map(|track| track.at(frame).position())
    }

    /// The value of a series at a time.
    fn value<T: PartialEq + Copy>(&self, steps: &StepSeries<T>, seconds: f64) -> T {
        steps
            .steps()
            .iter()
            .rfind(|(frame, _)| *frame <= self.frame(seconds))
            .unwrap()
            .1
    }
}

#[test]
fn pausing_and_looking_change_no_result() {
    for (path, mut model) in examples() {
        // The bottling lines make many loads in an hour, and robots and bodies take many steps.
        let hours = if path.to_string_lossy().contains("examples/bottling") {
            0.5
        } else if path.ends_with("shelves_to_pickers.flow") {
            0.05
        } else {
            8.0
        };
        let hours = if model.physics.is_needed { 0.02 } else { hours };
        // A moving scene is watched at every step.
        let hours = if model.scene.reads_clock { 0.01 } else { hours };
        let end = Time::from_seconds(hours * 3600.0);
        model.run.warmup = Time::from_seconds(60.0);
        model.run.duration = Some(end);
        model.reports.clear();
        let plan = Plan::new(&model);
        let mut note = |_| {};
        let mut snapshot = Snapshot::default();
        let mut loads_seen = 0;
        let mut paused = Simulation::new(
            &plan,
            0,
            Observers {
                trace: Some(&mut note),
                ..Observers::default()
            },
        );
        // Whole seconds meet many events at their very instant, and the others fall between events.
        for seconds in
            (0..900).flat_map(|step| [0.0, 0.7].map(|late| f64::from(step) * 4.0 * hours + late))
        {
            paused.run_until(Time::from_seconds(seconds)).unwrap();
            paused.look(&mut snapshot);
            paused.next_instant();
            loads_seen += snapshot.loads.len();
        }
        paused.run_until(Time::NEVER).unwrap();
        let plain = simulate(&plan, 0, Observers::default()).unwrap();
        assert!(loads_seen > 0, "{path:?}");
        assert_eq!(
            format!("{:?}", paused.outcome().unwrap()),
            format!("{plain:?}"),
            "{path:?}"
        );
    }
}

#[test]
fn a_name_or_figure_cannot_end_the_script_that_holds_it() {
    let hostile = "</script><!--<script>";
    let model = model(&format!(
        "source parts {{ every: 1 s }}\nsink out[\"{hostile}\"]\nparts -> out\nrun {{ duration: 2 s }}"
    ));
    let recording = record(&model, Purpose::Replay).unwrap();
    let page = player::embed(&recording, &model, &|_| {
        Some(player::Panel {
            heading: "",
            rows: vec![(hostile.into(), hostile.into())],
        })
    });
    let (_, rest) = page.split_once("type=\"application/json\">").unwrap();
    let data: serde_json::Value = serde_json::from_str(rest.split_once('<').unwrap().0).unwrap();
    let sink = data["things"]
        .as_array()
        .unwrap()
        .iter()
        .find(|thing| thing["kind"] == "sink")
        .unwrap();
    assert!(sink["name"].as_str().unwrap().contains(hostile));
    assert_eq!(
        sink["figures"]["rows"],
        serde_json::json!([[hostile, hostile]])
    );
}
