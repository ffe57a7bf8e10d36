//! Bodies on several threads, asleep, lost, stopped and in exports. `tests/cases/physics` has how they move.

use crate::sandbox::{Sandbox, repository, run_json};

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
        let sandbox = Sandbox::with_model(format!(
            "{HEAP}\nrun {{ duration: 0.15 s, replications: {replications} }}"
        ));
        let on = |jobs| {
            sandbox
                .on_model("run", &["--json", "--jobs", jobs])
                .exits(0)
                .stdout
        };
        assert!(on("1") == on("4"));
    }
}

#[test]
fn bodies_that_are_far_away_change_no_bit_of_a_tumble() {
    let tumble = "
        body floor { shape: plane() }
        for i in 0..3 { body die[i] { shape: box(5 cm), at: (0, i, 10 + 10 * i) * 1 cm, turn: (30, 20 * i, 0) * 1 deg } }
        run { duration: 0.5 s }; report end = die.position";
    let far = "
        for i in 0..70 { body ball[i] { shape: sphere(1 mm), at: (9 m, i * 2 mm, 5 cm) } }
        body belt { shape: box(1 m), at: (20, 0, 0.5) m, fixed: true, surface_velocity: (0.01, 0, 0) mm/s }";
    let end = |model: &str| run_json(model)["reports"]["end"].clone();
    assert_eq!(end(tumble), end(&format!("{far}\n{tumble}")));
}

#[test]
fn a_heavy_chain_holds_with_the_default_iterations() {
    let model = repository("tests/cases/defaults/heavy_chain.scene");
    Sandbox::new()
        .call(&["run", model.to_str().unwrap(), "--set", "parts=4"])
        .exits(0);
}

/// Runs a model with a `param steps` that stops, and then with the `substeps` that the stop names.
fn passes_with_the_substeps_that_it_names(model: &str) {
    let sandbox = Sandbox::with_model(model);
    let stop = sandbox.on_model("run", &[]).exits(3).stderr;
    let named = stop
        .split_once("needs `substeps: ")
        .unwrap()
        .1
        .split_once('`')
        .unwrap()
        .0;
    sandbox
        .on_model("run", &["--set", &format!("steps={named}")])
        .exits(0);
}

#[test]
fn a_chain_that_is_too_taut_for_any_part_of_a_step_names_the_substeps_that_hold_it() {
    passes_with_the_substeps_that_it_names(
        "param steps = 8
         body link { shape: box((1, 1, 10) mm), at: (0, 0, -5) mm, mass: 0.01 g }
         body ship { shape: sphere(1 mm), at: (0, 0, -10) mm, mass: 20 t, velocity: (1, 0, 0) cm/s }
         joint top { type: \"ball\", between: link, at: (0, 0, 0) mm }
         joint eye { type: \"ball\", between: [link, ship] }
         run { duration: 4 ms, substeps: steps }
         // A pendulum of 1 cm, at ω = √(g ÷ L).
         let rate = sqrt(9.81 m/s^2 / 1 cm)
         expect ship.position.x == 1 cm/s / rate * sin(rate * 4 ms * 1 rad) +- 1e-8 m",
    );
}

#[test]
fn a_force_that_is_too_stiff_for_the_step_names_the_substeps_that_follow_it() {
    for (kind, fields) in [("particle", ""), ("body", "shape: sphere(1 cm),")] {
        // ω h is 2.04, so the swing would grow, though not to the speed of light.
        passes_with_the_substeps_that_it_names(&format!(
            "param steps = 8
             world {{ gravity: (0, 0, 0) m/s^2 }}
             {kind} bob {{ {fields} at: (1, 0, 0) cm, mass: 1 kg }}
             force well {{ on: bob, value: -240 kN/m * self.position }}
             run {{ duration: 0.1 s, substeps: steps }}
             expect highest(abs(bob.position.x)) == 1 cm +- 0.1 mm"
        ));
    }
}

#[test]
fn a_force_that_only_jumps_is_not_too_stiff() {
    let model = "world { gravity: (0, 0, 0) m/s^2 }
                 particle puck { mass: 1 kg, at: (0, 0, 0) m, velocity: (1, 0, 0) m/s }
                 force rub { on: puck, value: (if self.velocity.x > 0 { -2 N } else { 2 N }, 0, 0) }
                 run { duration: 1 s }
                 expect puck.position.x == 25 cm +- 5 mm";
    Sandbox::with_model(model).on_model("run", &[]).exits(0);
}

#[test]
fn joints_that_are_pulled_further_than_they_reach_stop_the_run() {
    // The ropes are 1 m long in all, and the tug is 1 m from the hook after 0.4 s.
    let model = "body tug { shape: box(1 cm), at: (0.8 m + 0.5 m/s * now, 0, 0) }
                 body lamp { shape: sphere(5 cm), at: (0.4, 0, -0.3) m }
                 joint left { type: \"rope\", between: lamp, at: (0, 0, 0) m }
                 joint right { type: \"rope\", between: [tug, lamp] }
                 run { duration: 1 s }";
    Sandbox::with_model(model)
        .on_model("run", &[])
        .exits(3)
        .says(&["at 0.4", "is torn apart"]);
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
        expect crate.position == (4, 0, 0.6) m +- 0.1 mm
        expect drive.angle == 1 rev +- 0.001 deg
        expect late.position == (-5, 0, 0.6) m +- 0.01 mm";
    Sandbox::with_model(model).on_model("run", &[]).exits(0);
}

#[test]
fn a_body_that_leaves_the_world_is_named_once_and_stopped_far_below() {
    let model = "body table { shape: box(1 m), fixed: true }
                 body crumb { shape: sphere(1 cm), at: (2, 0, 0) m }
                 run { duration: 1 day, replications: 2 }
                 expect crumb.position.z == -10 km +- 5 m";
    let said = Sandbox::with_model(model)
        .on_model("run", &[])
        .exits(0)
        .says(&["`crumb` has left the world", "at 4.5"]);
    assert_eq!(said.stderr.matches("has left the world").count(), 1);
}

#[test]
fn a_draw_out_of_bounds_stops_the_run_at_its_field() {
    let model = "body a { shape: box(1 m), mass: uniform(-2 kg, -1 kg) }";
    Sandbox::with_model(model)
        .on_model("run", &[])
        .exits(3)
        .says(&["`mass` needs a value above 0", "uniform(-2 kg"]);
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
        assert_eq!(
            sandbox
                .on_model("run", &["--json", "--export", name])
                .exits(0)
                .stdout,
            plain
        );
    }
    // In 0.4 s it goes 40 cm, and falls 78.48 cm.
    let played = "stage film { file: \"out.usda\" }; run { duration: 1 s }
                  expect at_time(0.4 s, film.prims[\"/World/ball\"].position) == (0.4, 0, 0.2152) m +- 0.01 mm";
    sandbox.write("played.scene", played);
    sandbox.call(&["run", "played.scene"]).exits(0);
}
