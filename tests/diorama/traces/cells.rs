//! Loops with fixed trays.

models! {
    // The belt stands from 1 to 4 s, so the cell that was due at 2 s comes at 5 s.
    empty_cells_stop_with_the_belt: runs(
        "source parts { arrivals: [0.5] s, load: Crate }
        belt loop { length: 8 m, speed: 1 m/s, pitch: 2 m, closed: true, cells: true, running: now < 1 s or now >= 4 s }
        parts -> loop -> out",
        "loop.enter: 1@5", "out.enter: 1@12");

    // Both cells are taken. The head of load 1 is at 1 m again after a lap, when its tail is at the start. Load 3
    // gets on with its head at the divert.
    a_cell_is_emptied_and_filled_in_one_instant: runs(
        "source parts { arrivals: [0, 0, 0] s, load: Crate }
        belt loop { length: 4 m, speed: 1 m/s, pitch: 2 m, closed: true, cells: true }
        parts -> loop; loop -> out { distance: 1 m, when: now >= 3 s }",
        "loop.enter: 1@0 2@2 3@4", "out.enter: 1@4 3@4 2@6");

    // Neither a cell nor its time is a whole number of nanometres or nanoseconds. 7 cells pass in 10 ÷ 2.3 s.
    rounding_loses_no_cell: runs(
        "source parts { load: Crate }
        belt loop { length: 10 m, speed: 2.3 m/s, pitch: 1.428571 m, closed: true, cells: true }
        parts -> loop { distance: 0.1 m }; loop -> out { distance: 6 m }
        run { warmup: 10 s, duration: 1000 s }
        expect out.done == 1610");

    // A cell reaches the start at 2/3 s, between two ticks, and the rule then slows the belt.
    a_change_of_speed_loses_no_cell: runs(
        "source parts { arrivals: [0.1] s, load: Crate }; var pace = 3 m/s
        belt loop { length: 8 m, speed: pace, pitch: 2 m, closed: true, cells: true }
        on at(2 s / 3) { pace = 0.1 m/s }
        parts -> loop -> out
        expect total.elapsed == 2 s / 3 + 70 s +- 1 ms");

    a_load_that_comes_back_needs_a_free_cell: runs(
        "source parts { limit: 1, load: Crate }
        belt loop { length: 8 m, speed: 1 m/s, pitch: 2 m, closed: true, cells: true }
        parts -> loop; loop -> loop { leaves_at: 2 m, joins_at: 4 m }; loop -> out { distance: 6 m }",
        "loop.enter: 1@0", "out.enter: 1@5");

    // Loads 2 and 3 take both cells while load 1 is checked.
    a_loop_with_no_free_cell_can_lock: stops(
        "source parts { limit: 3, load: Crate }; station check { time: 5 s }
        belt loop { length: 4 m, speed: 1 m/s, pitch: 2 m, closed: true, cells: true }
        parts -> loop; loop -> check { distance: 2 m }; check -> loop { distance: 3 m, priority: 1 }
        check -> out { when: load.id > 3 }",
        "deadlock", "`check` waits for `loop`");
}
