//! The checks of requests for resources, and of the formulas that come with holding and ranking.

use super::gives_what_it_marks;

const MIXED: &str =
    "load Case { with: { grade: 1 } }; load Visitor; resource bed { count: 2 }; sink out
    source door { every: 1 h, load: choice([Case, Visitor]) }";

#[test]
fn each_formula_of_a_request_a_rank_or_a_stop_needs_its_attributes() {
    gives_what_it_marks(&format!(
        "{MIXED}; var n = 0
         station a {{ time: 1 s, queue: 1, fits: load.grade > server }}           // error: Visitor, `a`
         station b {{ time: 1 s, queue: 1, patience: load.grade * 1 s }}          // error: Visitor, `b`
         station c {{ time: 1 s, queue: 9, batch: 1..=load.grade }}               // error: Visitor, `c`
         station d {{ time: 1 s, queue: unlimited, preempts: true, order: [now, load.grade] }} // error: Visitor, `d`
         breakdown worn {{ of: e, after: 9, clock: \"loads\", repair: 1 s, wear: load.grade }} // error: Visitor, `e`
         station e {{ time: 1 s, needs: bed, priority: [now, load.grade] }}       // error: Visitor, `e`
         on d.preempt {{ n = load.grade }}                                        // error: Visitor, `d`
         door -> a {{ take: if load.grade > 0 {{ bed }} else {{ [] }} }}          // error: Visitor, `door`
         a -> b {{ take: bed, priority: [1 s, load.grade] }}                      // error: Visitor, `a`
         b -> c {{ give: if load.grade > 0 {{ bed }} else {{ [] }} }}             // error: Visitor, `b`
         c -> d -> e -> out"
    ));
}

#[test]
fn fits_and_conditions_guard_what_follows_them() {
    gives_what_it_marks(&format!(
        "{MIXED}
         station desk {{ servers: 2, fits: server == 0 or load is Case, time: if server == 1 {{ load.grade * 1 s }} else {{ 1 s }} }}
         door -> desk
         desk -> out {{ when: load is Case, take: bed, priority: load.grade }}
         desk -> out {{ otherwise: true }}"
    ));
}

#[test]
fn a_separator_drops_its_carriers_whole() {
    gives_what_it_marks(
        "load Pallet { with: { layers: 2 } }; load Carton; sink out
         source pallets { every: 1 min, load: Pallet }; source cartons { every: 1 min, load: Carton }
         combiner stack; separator unstack { time: 1 s, queue: 3, patience: 1 min }
         station store { time: load.layers * 1 s }
         [pallets, cartons] -> stack -> unstack -> out
         unstack -> store { dropped: true, when: load.layers > 0 }
         store -> out",
    );
}

#[test]
fn patience_is_no_way_out_for_a_finished_load() {
    let desk = "station desk { time: 1 s, queue: 3, patience: 1 min }";
    gives_what_it_marks(&format!(
        "{MIXED}; door -> desk; desk -> out {{ dropped: true }}
         {desk} // error: desk, never leave"
    ));
    gives_what_it_marks(&format!(
        "{MIXED}; door -> desk; desk -> out {{ when: load is Case }}
         {desk} // warning: Visitor, refuses"
    ));
}

#[test]
fn a_give_need_only_be_of_use_to_some_loads() {
    gives_what_it_marks(&format!(
        "{MIXED}; buffer a; buffer b; buffer c; combiner pack; separator unpack
         source parts {{ every: 1 h }}
         door -> a {{ when: load is Case, take: bed }}
         door -> b {{ otherwise: true }}
         [a, b] -> c {{ give: bed }}
         c -> pack
         parts -> pack {{ take: bed }}
         pack -> unpack {{ give: bed }}  // warning: `give` does nothing, bed
         unpack -> out {{ give: bed }}"
    ));
}

#[test]
fn a_unit_that_is_taken_on_every_round_may_be_given_on_any() {
    gives_what_it_marks(&format!(
        "{MIXED}; station a {{ time: 1 s, queue: 9 }}; station b {{ time: 1 s }}; buffer c
         door -> a; a -> b {{ take: bed }}; b -> a {{ weight: 1 }}
         b -> c {{ weight: 9, give: bed }}
         c -> out {{ give: bed }}"
    ));
}

#[test]
fn a_take_holds_a_saturated_source_back_unless_a_sink_frees_it_at_once() {
    gives_what_it_marks(
        "resource pallet; sink out; buffer cool { dwell: 1 min }; station hold { time: 1 s, servers: unlimited }
         source paced
         source freed   // error: freed, without end
         source unbound // error: unbound, without end
         paced -> cool -> out { take: pallet }; freed -> out { take: pallet }; unbound -> hold -> out",
    );
}

#[test]
fn people_who_walk_must_know_where_a_load_takes_them() {
    gives_what_it_marks(
        "node hall { at: (0, 0) m }; resource porter { speed: 1 m/s, home: hall }; sink out
         source door { every: 1 h } // error: porter, door, no `at`
         door -> out { take: porter }",
    );
}
