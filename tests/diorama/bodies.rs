//! Bodies on several threads, asleep, lost and in exports. `tests/cases/physics` has how they move.

use crate::sandbox::{Sandbox, run_json};

/// Enough bodies for a step to be spread over threads.
const HEAP: &str = "
    body floor { shape: plane() }
    for i in 0..450 {
      body stone[i] {
        shape: if mod(i, 3) == 0 { box(8 cm) } else { sphere(5 cm) }, bounce: uniform(0, 0.5), static_friction: 0.6
        at: (mod(i, 15), mod(floor(i / 15), 10), floor(i / 150) + 0.5) * 11 cm, spin: (uniform(-9, 9), 0, 0) * 1 rad/s
      }
    }
    report all = stone.position";

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    for replications in [1, 2] {
        let sandbox = Sandbox::with_model(format!("{HEAP}\nrun {{ duration: 0.15 s, replications: {replications} }}"));
        let on = |jobs| sandbox.on_model("run", &["--json", "--jobs", jobs]).exits(0).stdout;
        assert!(on("1") == on("4"));
    }
}

#[test]
fn draws_go_by_the_seed_and_the_name() {
    let model = "body a { shape: sphere(1 m), mass: uniform(1 kg, 2 kg) }; report m = a.mass";
    let mass = |model: &str| run_json(model)["reports"]["m"].clone();
    let other = "body b { shape: box(1 m), at: (9, 0) m, mass: uniform(1 kg, 2 kg) }";
    assert_eq!(mass(model), mass(&format!("{other}; {model}")));
    assert_ne!(mass(model), mass(&format!("{model}; run {{ seed: 2 }}")));
}

/// A year has 7.6 billion steps, so this ends only if none are spent on sleep.
#[test]
fn a_world_asleep_costs_no_steps_and_the_flow_or_the_clock_wakes_it() {
    let model = "
        source parts { arrivals: [100, 200] day }; station press { time: 2 s }; sink done; parts -> press -> done
        body belt { shape: box((20, 1, 1) m), fixed: true, surface_velocity: (press.content * 1 m/s, 0, 0) }
        body crate { shape: box(20 cm), at: (0, 0, 0.7) m }
        body wheel { shape: cylinder(1 m, 1 m), at: (0, 5) m }
        joint drive { type: \"hinge\", between: wheel, motor: steps(at: [0 s, 9 day, 9 day + 3 s], values: [0, 20, 0] rpm) }
        body late { shape: box(20 cm), at: (-5, 0, 2) m, release: 300 day }
        run { duration: 1 year }
        expect crate.position == (4, 0, 0.6) m +- 2 cm
        expect drive.angle == 1 rev +- 0.5 deg
        expect late.position == (-5, 0, 0.6) m +- 1 mm";
    Sandbox::with_model(model).on_model("run", &[]).exits(0);
}

#[test]
fn a_body_that_leaves_the_world_is_named_once_and_stopped_far_below() {
    let model = "body table { shape: box(1 m), fixed: true }
                 body crumb { shape: sphere(1 cm), at: (2, 0, 0) m }
                 run { duration: 1 day, replications: 2 }
                 expect crumb.position.z == -10 km +- 5 m";
    let said = Sandbox::with_model(model).on_model("run", &[]).exits(0).says(&["`crumb` has left the world", "at 4.5"]);
    assert_eq!(said.stderr.matches("has left the world").count(), 1);
}

#[test]
fn a_draw_out_of_bounds_stops_the_run_at_its_field() {
    let model = "body a { shape: box(1 m), mass: uniform(-2 kg, -1 kg) }";
    Sandbox::with_model(model).on_model("run", &[]).exits(3).says(&["`mass` needs a value above 0", "uniform(-2 kg"]);
}

#[test]
fn an_export_holds_the_motion_and_changes_no_result() {
    let sandbox = Sandbox::with_model(
        "body floor { shape: plane() }
         body ball { shape: sphere(10 cm), at: (0, 0, 1) m, velocity: (1, 0, 0) m/s, bounce: 0.5 }
         run { duration: 1 s }; report end = ball.position",
    );
    let plain = sandbox.on_model("run", &["--json"]).exits(0).stdout;
    for name in ["out.usda", "out.glb"] {
        assert_eq!(sandbox.on_model("run", &["--json", "--export", name]).exits(0).stdout, plain);
    }
    // In 0.4 s it goes 40 cm, and falls 78.5 cm.
    let played = "stage film { file: \"out.usda\" }; run { duration: 1 s }
                  expect at_time(0.4 s, film.prims[\"/World/ball\"].position) == (0.4, 0, 0.215) m +- 3 mm";
    sandbox.write("played.scene", played);
    sandbox.call(&["run", "played.scene"]).exits(0);
}
