//! Crowds on several threads, in exports, and where they cannot go on. `tests/cases/motion` has their behaviour.

use crate::sandbox::{Sandbox, run_json};

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::with_model(
        "object rock { shape: sphere(3 m), at: (20, 20) m }
         object hare { at: (now * 9 m/s, 0) }
         crowd herd {
           at: scatter(1100, rect((0, 0) m, (60, 60) m)), velocity: (uniform(-2, 2), uniform(-2, 2)) * 1 m/s
           speed: uniform(2 m/s, 3 m/s), sight: 2 m, fov: 300 deg, with: { fear: 0 }
           desires: [align(), cohere(), separate(), wander(), avoid(rock), pursue(hare, weight: self.fear)]
         }
         on herd.step { if chance(0.3) { self.fear = self.fear + 1 } }
         run { duration: 1 s, fps: 4 }
         report all = [herd.center.x / 1 m, herd.spread / 1 m, herd.order, herd.nearest / 1 m]",
    );
    let on = |jobs| {
        let json = sandbox
            .on_model("run", &["--json", "--jobs", jobs, "--export", "out.usda"])
            .exits(0)
            .stdout;
        (json, sandbox.read("out.usda"))
    };
    assert!(on("1") == on("3"));
}

#[test]
fn another_seed_or_another_crowd_changes_only_what_it_should() {
    let herd = "crowd herd { at: [(0, 0) m], speed: 1 m/s, desires: [wander()] }
                run { duration: 3 s }; report end = herd.center";
    let end = |model: &str| run_json(model)["reports"]["end"].clone();
    assert_eq!(
        end(herd),
        end(&format!(
            "crowd other {{ at: [(0, 0) m], speed: 1 m/s, desires: [wander()] }}\n{herd}"
        ))
    );
    assert_ne!(end(herd), end(&herd.replace("3 s", "3 s, seed: 2")));
}

const PARADE: &str = r#"
crowd parade {
  at: [(0, 0), (0, 2)] m, velocity: (1 m/s + self.index * 1 m/s, 0), speed: 5 m/s, shape: box(1 m)
  color: if self.position.x < 2.99 m { "white" } else { "red" }
}
run { duration: 2 s, fps: 10 }
"#;

#[test]
fn an_export_has_a_point_instancer_with_ids_and_velocities() {
    let sandbox = Sandbox::with_model(PARADE);
    sandbox.on_model("run", &["--export", "out.usda"]).exits(0);
    let stage = sandbox.read("out.usda");
    for part in [
        "def PointInstancer \"parade\"",
        "20: [0, 1]",
        "20: [(2, 0, 0), (4, 2, 0)]",
        "14: [(1, 0, 0), (2, 0, 0)]",
        "20: [(1, 0, 0), (2, 0, 0)]",
    ] {
        assert!(stage.contains(part), "no `{part}` in:\n{stage}");
    }
    assert_eq!(sandbox.on_model("diff", &["out.usda"]).exits(0).stdout, "");
}

#[test]
fn an_exported_crowd_can_be_placed_again_later_and_elsewhere() {
    let sandbox = Sandbox::with_model(PARADE.replace("color:", "// color:"));
    sandbox
        .on_model("run", &["--export", "parade.usda"])
        .exits(0);
    sandbox.write(
        "model.flow",
        r#"stage again { file: "parade.usda", at: (100, 0) m, turn: 90 deg, delay: 5 s }
           let second = again.prims["/World/parade[1]"]
           run { duration: 8 s }
           expect at_time(4 s, second.position) == (98, 0) m +- 1 mm
           expect at_time(6.5 s, second.position) == (98, 3) m +- 1 mm
           expect second.forward == (0, 1) +- 1e-4
           expect second.bounds.max == (98.5, 4.5, 1) m +- 1 mm"#,
    );
    sandbox.on_model("run", &[]).exits(0);
}

#[test]
fn a_crowd_that_cannot_go_on_says_which_member_and_why() {
    let rug = "object rug { shape: box((2, 2, 0.1) m) }; object world_ball { shape: sphere(5 km) }";
    for (fields, words) in [
        (
            "ground: rug",
            "member 1 of `herd` starts at (5, 0, 0) m, where there is no `ground`",
        ),
        (
            "desires: [avoid(world_ball)]",
            "member 0 of `herd` starts at (0, 0, 0) m, inside an obstacle",
        ),
        (
            "radius: 1 m - self.position.x",
            "at 0 s, for member 1, `radius` needs a finite value that is not negative",
        ),
        (
            "desires: [wander(weight: 1 m / self.position.x)]",
            "for member 0, ",
        ),
        (
            "desires: [keep_distance(1 m - now * 2 m/s)]",
            "no negative length",
        ),
    ] {
        let model = format!(
            "{rug}\ncrowd herd {{ at: [(0, 0), (5, 0)] m, speed: 1 m/s, {fields} }}; run {{ duration: 1 s }}"
        );
        let stderr = Sandbox::with_model(model)
            .on_model("run", &[])
            .exits(3)
            .stderr;
        assert!(stderr.contains(words), "{stderr}");
    }
}

#[test]
fn what_would_take_for_ever_is_refused() {
    let refusal = |at: &str, duration: &str, status| {
        let model = format!(
            "crowd herd {{ at: {at}, speed: 1 m/s, desires: [align()] }}; run {{ duration: {duration} }}"
        );
        Sandbox::with_model(model)
            .on_model("run", &[])
            .exits(status)
            .stderr
    };
    assert!(refusal("[(0, 0) m]", "1 year", 2).contains("100 million steps"));
    assert!(
        refusal("linspace((0, 0) m, (1, 0) m, 20_001)", "1 s", 3)
            .contains("limit of 20,000 members")
    );
    assert!(
        refusal("linspace((0, 0) m, (1, 0) km, 1_000_001)", "1 s", 2)
            .contains("at most 1 million members")
    );
}
