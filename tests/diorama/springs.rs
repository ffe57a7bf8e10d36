//! Particles, springs and cloth, over many runs of one model.

use std::fs;

use crate::sandbox::{Sandbox, repository, run_json};

const INTEGRATORS: [&str; 4] = ["verlet", "euler", "rk4", "implicit"];

/// x″ = −25 x − x′ + 3 t from x = 0.1 at rest, which is a steady 0.12 t − 0.0048 and a swing that dies away.
fn error_of_a_driven_oscillator(integrator: &str, substeps: u32) -> f64 {
    let found = run_json(&format!(
        "world {{ gravity: (0, 0, 0) m/s^2, integrator: \"{integrator}\" }}
        particle bob {{ at: (1.1, 0, 0) m, mass: 2 kg }}
        spring coil {{ between: [(0, 0, 0) m, bob], rest: 1 m, stiffness: 50 N/m, damping: 2 N*s/m }}
        force ramp {{ on: bob, value: (now * 6 N/s, 0, 0) }}
        run {{ duration: 1 s, fps: 20, substeps: {substeps} }}
        let w = sqrt(24.75)
        let swing = exp(-0.5) * (0.1048 * cos(w * 1 rad) + (0.0524 - 0.12) / w * sin(w * 1 rad))
        report error = abs(bob.position.x / 1 m - (1 + 0.12 - 0.0048 + swing))"
    ));
    found["reports"]["error"].as_f64().unwrap()
}

#[test]
fn each_integrator_converges_at_its_order() {
    for (integrator, order) in INTEGRATORS.into_iter().zip([2.0, 1.0, 4.0, 1.0]) {
        let [coarse, fine] =
            [10, 20].map(|substeps| error_of_a_driven_oscillator(integrator, substeps));
        let found = libm::log2(coarse / fine);
        assert!(
            (found - order).abs() < 0.1,
            "{integrator}: {coarse} and {fine} give an order of {found}"
        );
    }
}

#[test]
fn every_integrator_keeps_momentum_and_meets_bodies_and_the_air() {
    for case in [
        "momentum_of_particles",
        "particles_on_bodies",
        "damped_springs_on_bodies",
        "air",
    ] {
        let sandbox = Sandbox::with_model(
            fs::read(repository(&format!("tests/cases/physics/{case}.scene"))).unwrap(),
        );
        for integrator in &INTEGRATORS[1..] {
            sandbox
                .on_model("run", &["--set", &format!("integrator=\"{integrator}\"")])
                .exits(0);
        }
    }
}

/// Each has something named `it` that asks for short steps, and stays within 3 m of the origin.
const STIFF: [(&str, &str, &str); 6] = [
    (
        "`stiffness` of",
        "",
        "particle p { at: (1, 0, 0) m, mass: 1 g }; spring it { between: [o, p], stiffness: 2 kN/m }",
    ),
    (
        "`damping` of",
        "",
        "particle p { at: (1, 0, 0) m, mass: 1 g }; spring it { between: [o, p], stiffness: 1 N/m, damping: 1 N*s/m }",
    ),
    (
        "`stiffness` of",
        "",
        "particle p { at: (1, 0, 0) m, mass: 1 g }; spring s { between: [o, p], stiffness: 1 N/m }
        bend it { between: [(0, 1, 0) m, o, p], stiffness: 1 kN*m/rad, rest: 92 deg }",
    ),
    ("drag on", "viscosity: 5 Pa*s", "particle it { mass: 1 g, radius: 1 cm, velocity: (9, 0, 0) m/s }; let p = it"),
    (
        "`stiffness` of",
        "",
        "body p { shape: box(5 cm), at: (1, 0, 0) m }; spring it { between: [o, p], stiffness: 200 kN/m }",
    ),
    (
        "`stiffness` of",
        "",
        "cloth it { shape: loft([[(x, y) for y in [0, 0.5, 1] m] for x in [0, 0.5, 1] m]), mass: 20 g
        stiffness: 300 N/m, bending: 1 N*m/rad, pinned: [o] }; let p = it.points[8]",
    ),
];

#[test]
fn a_step_that_is_too_long_names_the_least_substeps_that_work() {
    for (cause, air, things) in STIFF {
        let model = |integrator: &str, substeps: u32| {
            Sandbox::with_model(format!(
                "world {{ integrator: \"{integrator}\"\n{air} }}\nlet o = (0, 0, 0) m\n{things}
                run {{ duration: 0.6 s, substeps: {substeps} }}\nexpect highest(distance(p, o)) < 3 m"
            ))
        };
        let refusal = model("verlet", 8)
            .on_model("check", &[])
            .exits(2)
            .says(&[&format!("{cause} `it`")])
            .stderr;
        let needed: u32 = refusal
            .split("`substeps: ")
            .nth(1)
            .unwrap()
            .split('`')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        model("verlet", needed - 1).on_model("run", &[]).exits(2);
        for integrator in INTEGRATORS {
            model(
                integrator,
                if integrator == "implicit" { 1 } else { needed },
            )
            .on_model("run", &[])
            .exits(0);
        }
    }
}

/// It starts at rest, so it can never be higher than it was.
#[test]
fn a_body_on_a_stiff_spring_at_its_corner_gains_no_energy() {
    let cases = INTEGRATORS.map(|it| (it, "4 kN/m", "3 N*s/m")).into_iter();
    for (integrator, stiffness, damping) in cases.chain([
        ("implicit", "1e8 N/m", "0"),
        ("implicit", "50 kN/m", "1 kN*s/m"),
    ]) {
        run_json(&format!(
            "world {{ integrator: \"{integrator}\" }}
            body k {{ shape: box(10 cm), at: (1, 0, 0) m }}
            spring s {{ between: [(0, 0, 0) m, to_world(k, (-5, 5, 5) cm)], stiffness: {stiffness}, damping: {damping} }}
            run {{ duration: 5 s }}
            expect highest(k.position.z + k.energy / (k.mass * 9.81 m/s^2)) < 1 cm and lowest(k.position.z) < -1 m"
        ));
    }
}

#[test]
fn a_stiffness_that_is_drawn_is_checked_at_the_start() {
    let model = "particle p { at: (1, 0, 0) m, mass: 1 g }
        spring s { between: [(0, 0, 0) m, p], stiffness: uniform(1 kN/m, 2 kN/m) }\nrun { duration: 1 s }";
    Sandbox::with_model(model)
        .on_model("run", &[])
        .exits(3)
        .says(&["`stiffness` of `s`", "`substeps: "]);
}

#[test]
fn any_number_of_jobs_gives_the_same_bytes() {
    let sandbox = Sandbox::with_model(
        "world { air_density: 1.2 kg/m^3, wind: (uniform(2 m/s, 4 m/s), noise(now / 0.2 s) * 1 m/s, 0) }
        body ball { shape: sphere(30 cm), at: (0.4, 0.5, -0.4) m, mass: 1 kg }
        spring cord { between: [(0.4, 0.5, 1) m, ball], stiffness: normal(300 N/m, 10 N/m) }
        cloth rag { shape: loft([[(x, y) for y in [0, 0.5, 1] m] for x in [0, 0.5, 1] m]), mass: 500 g
          stiffness: 50 N/m, pinned: [(0, 0, 0) m] }
        run { duration: 0.5 s, replications: 4 }
        report corner = rag.points[8]\nreport low = rag.bounds.min.z\nreport tension = cord.tension",
    );
    let with = |jobs| {
        let reply = sandbox
            .on_model("run", &["--json", "--jobs", jobs, "--export", "out.usda"])
            .exits(0);
        (reply.stdout, sandbox.read("out.usda"))
    };
    let (results, stage) = with("1");
    assert!(with("3") == (results.clone(), stage));
    let results: serde_json::Value = serde_json::from_str(&results).unwrap();
    assert!(
        results["half_widths"]["reports"]["tension"]
            .as_f64()
            .unwrap()
            > 0.0
    );
}

#[test]
fn an_expect_judges_the_mean_shape_of_a_cloth() {
    run_json(
        "cloth rag { shape: box(1 m), mass: 1 kg, stiffness: 1 N/m }
        force lift { on: rag, value: (0, 0, uniform(0 N, 50 N)) }
        run { duration: 0.2 s, replications: 4 }
        report top = rag.bounds.max.z\nexpect rag.bounds.max.z == top +- 1e-9 m",
    );
}

#[test]
fn an_untouched_export_has_no_edits() {
    let model = "cloth rag { shape: loft([[(x, y) for y in [0, 1] m] for x in [0, 1] m]), at: (1, 2, 3) m, turn: 30 deg
          mass: 1 kg, stiffness: 50 N/m, pinned: [(1, 2, 3) m] }
        particle bob { at: (0, 0, 1) m, mass: 1 kg }
        spring coil { between: [rag.points[3], bob], stiffness: 20 N/m }
        run { duration: 0.5 s }\nreport place = bob.position\n";
    let sandbox = Sandbox::with_model(model);
    let plain = sandbox
        .on_model("run", &["--json", "--export", "out.usda"])
        .exits(0)
        .json();
    let reply = sandbox.on_model("diff", &["out.usda"]).exits(0);
    assert_eq!((&*reply.stdout, &*reply.stderr), ("", ""));
    sandbox.write(
        "edited.flow",
        format!("{model}world {{ edits: \"out.usda\" }}"),
    );
    assert_eq!(
        sandbox
            .call(&["run", "edited.flow", "--json"])
            .exits(0)
            .json(),
        plain
    );
}
