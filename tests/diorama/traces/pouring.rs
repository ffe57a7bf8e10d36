//! Loose bodies: rates, limits, draws, marks and masks.

use super::sandbox;

models! {
    // Bodies come at 0, 0.25, 0.5 s and so on, and each falls 4.905 m in 1 s.
    a_rate_and_a_limit_may_count_bodies: runs(
        "inlet feed { at: (0, 0, 5.905) m, shape: sphere(1 cm), mass: 100 g, rate: 4/s, limit: 10 }
        outlet bin { size: (2, 2, 2) m }
        expect at_time(0 s, feed.count) == 1 and at_time(0.99 s, feed.count) == 4 and at_time(1 s, feed.count) == 5
        expect at_time(0.98 s, bin.count) == 0 and at_time(1.02 s, bin.count) == 1
        expect bin.count == 10 and bin.total_mass == 1 kg and total.elapsed == 3.25 s +- 0.01 s");

    // A cube of 10 cm at 500 kg/m^3 has 0.5 kg, so one comes each 0.25 s, and a sixth would pass the limit.
    a_rate_and_a_limit_may_count_mass: runs(
        "inlet feed { shape: box(5 cm), scale: 2, density: 500 kg/m^3, rate: 2 kg/s, limit: 2.9 kg }
        run { duration: 3 s }
        expect at_time(0.6 s, feed.total_mass) == 1.5 kg and feed.count == 5 and feed.remaining.total_mass == 2.5 kg");

    // Six bodies up to 1 s, whose last is paid for at 1.2 s. Then five more, from 3.1 s to 3.9 s.
    a_rate_may_change: runs(
        "inlet feed { shape: sphere(1 cm), rate: steps(at: [0, 1.1, 3, 4] s, values: [5/s, 0, 5/s, 0]) }
        outlet bin { at: (0, 0, -1) m, size: (1, 1, 1) m }
        expect at_time(3.05 s, feed.count) == 6 and feed.count == 11 and bin.count == 11");

    // The third body is in the bin at 1.319 s, before the fourth is due.
    an_outlet_can_switch_an_inlet_off: runs(
        "inlet feed { shape: sphere(1 cm), mass: 1 kg, rate: if bin.total_mass < 3 kg { 2/s } else { 0 } }
        outlet bin { at: (0, 0, -1) m, size: (1, 1, 1) m }; run { duration: 5 s }
        source bags { on: when(bin.count >= 3) }; bags -> out
        expect feed.count == 3 and out.done == 1");

    // For radii from a to b, the mean of r^3 is (b^4 - a^4) / (4 (b - a)), which is 30 cm^3. Its standard deviation is
    // 16 cm^3, so three standard errors of 400 are 8 %. One draw for all would seldom be so near.
    sizes_are_drawn_for_each_body: runs(
        "inlet feed { shape: sphere(uniform(2 cm, 4 cm)), size: (5, 5, 0) m, limit: 400 }; run { duration: 0.01 s }
        expect feed.count == 400 and feed.total_mass == 400 * 1000 kg/m^3 * 4 / 3 * pi * 30 cm^3 +- 4 kg");

    // A cube has moved its own length after 0.1 s, and the step after that finds room.
    a_point_holds_one_body_at_a_time: runs(
        "world { gravity: (0, 0, 0) m/s^2 }; run { duration: 2 s }
        inlet feed { shape: box(10 cm), velocity: (1, 0, 0) m/s, rate: 1000/s }
        expect feed.count == 20 +- 1 and feed.blocked > 99 %");

    marks_and_masks_sort_bodies: runs(
        "for i in 0..2 { inlet feed[i] { at: (i * 1 m, 0, 3 m), shape: sphere(1 cm), rate: 5/s, limit: 2 + i } }
        outlet paint { at: (0, 0, 2) m, size: (0.5, 0.5, 0.5) m, mark: 0b1000 }
        outlet sieve { at: (0, 0, 1) m, size: (4, 4, 0.5) m, mask: 0b1000 }; outlet pan { size: (4, 4, 0.5) m }
        expect paint.count == 2 and sieve.count == 2 and pan.count == 3");

    a_fast_body_cannot_skip_a_flat_outlet: runs(
        "inlet gun { shape: sphere(1 cm), velocity: (0, 0, -90) m/s, limit: 1 }
        outlet sheet { at: (0, 0, -1) m, size: (1, 1) m }
        expect sheet.count == 1");

    an_outlet_removes_a_declared_body_but_no_fixed_one: runs(
        "body ball { shape: sphere(5 cm), mass: 3 kg, at: (0, 0, 2) m }; body wall { shape: box(10 cm), fixed: true }
        outlet bin { size: (1, 1, 1) m }; run { duration: 2 s }
        expect bin.count == 1 and bin.total_mass == 3 kg");

    a_template_turns_its_inlet_and_outlet: runs(
        "world { gravity: (0, 0, 0) m/s^2 }
        template range() {
          inlet gun { at: (1, 0, 0) m, shape: sphere(1 cm), velocity: (1, 0, 0) m/s, limit: 1 }
          outlet butt { at: (4, 0, 0) m, size: (2, 0.1, 0.1) m }
        }
        range north { at: (5, 5) m, turn: 90 deg }
        expect north.butt.count == 1 and total.elapsed == 2 s +- 0.01 s");

    the_masses_balance: runs(
        "body shelf { shape: box((1, 3, 0.1) m), at: (-1, 0, 0) m, fixed: true }; outlet bin { size: (1, 3, 0.1) m }
        inlet feed { at: (0, 0, 0.2) m, size: (2.8, 2, 0) m, shape: box(uniform(2 cm, 3 cm)), limit: 30 }
        expect min(feed.removed.count, feed.remaining.count, feed.lost.count) > 0 and feed.count == 30
        expect feed.total_mass == bin.total_mass + feed.remaining.total_mass + feed.lost.total_mass +- 0.001 g");

    bodies_that_never_rest_need_a_duration: stops(
        "world { gravity: (0, 0, 0) m/s^2 }; run { fps: 10, substeps: 1 }
        inlet feed { shape: sphere(1 cm), velocity: (1, 0, 0) m/s, limit: 1 }",
        "the bodies of `feed` have moved for 10 min");

    bodies_that_pass_through_each_other_need_a_rate: stops(
        "inlet feed { shape: sphere(1 cm), mask: 0b0110, rate: unlimited }; run { duration: 1 s }",
        "200 bodies on one spot");

    the_bodies_of_inlets_have_a_limit: stops(
        "inlet feed { shape: sphere(1 cm), size: (99, 99, 99) m, limit: 100_001 }",
        "limit of 100,000 bodies");

    a_drawn_size_must_be_above_0: stops(
        "inlet feed { shape: sphere(uniform(-2 cm, -1 cm)), limit: 1 }",
        "must be above 0");
}

#[test]
fn lost_bodies_and_an_inlet_with_no_room_get_warnings() {
    let model =
        "inlet feed { shape: sphere(1 cm), limit: 1 }; body rock { shape: box(1 m), at: (5, 0, 0) m, fixed: true }
        inlet buried { at: (5, 0, 0) m, shape: sphere(1 cm), limit: 1 }";
    sandbox(model)
        .on_model("run", &[])
        .exits(0)
        .says(&["1 body from `feed` fell out", "`buried` had no room"]);
}

#[test]
fn replications_differ_and_give_the_same_bytes_on_any_number_of_threads() {
    let sandbox = sandbox(
        "SHAFT; source parts { every: exponential(1 s), load: Cube }; station pack { time: 1 s }; parts -> edge
        tray -> pack -> out
        inlet feed { at: (0.6, 0, 2) m, size: (1, 1, 0) m, shape: sphere(uniform(2 cm, 4 cm)), rate: 10/s }
        run { duration: 3 s, replications: 3 }",
    );
    let [one, three] = ["1", "3"].map(|jobs| {
        sandbox
            .on_model("run", &["--json", "--jobs", jobs])
            .exits(0)
    });
    assert_eq!(one.stdout, three.stdout);
    assert!(
        one.json()["half_widths"]["results"]["feed"]["total_mass"]
            .as_f64()
            .unwrap()
            > 0.0
    );
}
