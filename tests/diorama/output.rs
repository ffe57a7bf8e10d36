//! What `run` prints and writes.

use serde_json::json;

use crate::sandbox::{QUEUE, STEADY, Sandbox, holds, run_json};

fn table(model: &str) -> String {
    Sandbox::with_model(model)
        .on_model("run", &[])
        .exits(0)
        .stdout
}

#[test]
fn json_is_in_si_but_throughput_is_per_hour() {
    let reports = "report gap = 40 cm\nreport pace = out.throughput\nreport place = (1, 2) km\nreport room = unlimited";
    let json = run_json(&format!("{STEADY}{reports}"));
    let keys: Vec<_> = json.as_object().unwrap().keys().collect();
    assert_eq!(
        keys,
        [
            "format",
            "units",
            "run",
            "params",
            "results",
            "reports",
            "half_widths",
            "expects",
            "warnings"
        ]
    );
    let press = &json["results"]["press"];
    assert_eq!(
        [&press["kind"], &press["throughput"], &press["stay"]["mean"]],
        [&json!("station"), &json!(360), &json!(4)]
    );
    assert_eq!(
        json["reports"],
        json!({ "gap": 0.4, "pace": 0.1, "place": [1000, 2000, 0], "room": "unlimited" })
    );
    assert_eq!(json["half_widths"], json!({ "results": {}, "reports": {} }));
}

#[test]
fn a_statistic_of_no_observations_is_null_and_fails_an_expect() {
    let sandbox = Sandbox::with_model(format!("{STEADY}expect out.lead.mean < 1 h"));
    let reply = sandbox
        .on_model("run", &["--json", "--set", "work=2 h"])
        .exits(1)
        .says(&["nothing was observed"]);
    assert_eq!(
        reply.json()["results"]["out"]["lead"].get("mean"),
        Some(&json!(null))
    );
}

#[test]
fn negative_times_are_counted_over_all_replications() {
    let model =
        "source parts { every: 1 s, limit: 3 }\nstation s { time: (load.id - 3) * 1 s }\nsink out
        parts -> s -> out\nrun { replications: 2 }";
    let reply = Sandbox::with_model(model)
        .on_model("run", &["--json"])
        .exits(0)
        .says(&["negative 4 times"]);
    assert_eq!(reply.json()["warnings"][0]["range"]["start"]["line"], 1);
}

#[test]
fn csv_has_a_row_for_each_number_and_text_stays_text() {
    let model = format!("{STEADY}report note = \"=1+1, \\\"x\\\"\"\nreport loss = -2");
    Sandbox::with_model(model)
        .on_model("run", &["--csv", "--replications", "2"])
        .exits(0)
        .prints(&[
            "element,kind,result,value,half_width,unit\n",
            "\npress,station,throughput,360,0,1/h\n",
            "\nout,sink,lead.mean,4,0,s\n",
            "\n,report,note,\"'=1+1, \"\"x\"\"\",,\n",
            "\n,report,loss,-2,0,\n",
            "\n,param,work,4,,s\n",
        ]);
}

#[test]
fn a_trace_follows_the_first_replication_and_changes_no_result() {
    let sandbox = Sandbox::with_model(format!("{QUEUE}run {{ duration: 10 min }}"));
    sandbox.on_model("run", &["--trace", "one.csv"]).exits(0);
    let traced = sandbox.on_model(
        "run",
        &["--trace", "four.csv", "--replications", "4", "--json"],
    );
    assert_eq!(
        traced,
        sandbox.on_model("run", &["--replications", "4", "--json"])
    );
    assert_eq!(sandbox.read("one.csv"), sandbox.read("four.csv"));

    let sandbox = Sandbox::with_model(STEADY);
    sandbox
        .on_model("run", &["--trace", "t.csv", "--set", "work=2.5 s"])
        .exits(0);
    let trace = sandbox.read("t.csv");
    assert!(
        trace.starts_with("time,load,type,element,event\n0,1,Load,parts,create\n"),
        "{trace}"
    );
    assert!(trace.contains("\n12.5,2,Load,press,finish\n"));
}

#[test]
fn the_table_has_times_in_fitting_units_and_shares_in_percent() {
    let model = "source parts { every: 30 min }\nstation oven { time: 750 s }\nsink out\nparts -> oven -> out
        run { warmup: 15 min, duration: 100 h }\nreport cost = 2.5 * out.done\nexpect out.done == 200";
    insta::assert_snapshot!(table(model));
}

#[test]
fn a_table_of_thousands_shows_the_busiest() {
    let sandbox = Sandbox::with_model(
        "source parts { every: 10 s, limit: 2 }\nsink out\nparts -> s[0]\ns[4999] -> out
        for i in 0..5000 {
          station s[i] { time: if i == 3210 { 9 s } else { 1 s } }
          if i > 0 { s[i - 1] -> s[i] }
        }",
    );
    let short = sandbox
        .on_model("run", &[])
        .exits(0)
        .prints(&["\ns[3210] ", "4980 more"])
        .stdout;
    assert!(short.lines().count() < 50, "{short}");
    assert!(sandbox.on_model("run", &["--all"]).stdout.lines().count() > 5000);
}

#[test]
fn the_table_ends_with_what_limits_the_output() {
    let last_line = |model: &str| table(model).lines().last().unwrap().to_owned();
    assert_eq!(
        last_line(STEADY),
        "The arrivals limit the output. The nearest bottleneck is `press`, which is working 40 % and idle 60 % of the time."
    );
    let line = "source parts\nstation fast { time: 4 s }\nstation slow { time: 9 s }\nsink out
        run { warmup: 1 min, duration: 1 h }\nparts -> fast -> slow";
    assert_eq!(
        last_line(&format!("{line} -> out")),
        "The bottleneck is `slow`, which limits the output: it is working 100 % of the time."
    );
    // The belt takes a load every 50 s.
    let held_up = last_line(&format!(
        "{line} -> crawl -> out\nbelt crawl {{ length: 1 m, speed: 1 cm/s }}"
    ));
    assert!(
        held_up.starts_with("The bottleneck is `crawl`, which limits the output: it carries 100 %"),
        "{held_up}"
    );
    // One pallet goes round in 9 + 41 s.
    let round =
        "buffer cool { initial: 1, dwell: 41 s }\nstation slow { time: 9 s }\ncool -> slow -> cool";
    let starved = last_line(&format!("{round}\nrun {{ duration: 1 h }}"));
    assert!(
        starved.starts_with("Nothing limits the output by itself") && starved.contains("idle 82 %"),
        "{starved}"
    );
}

#[test]
fn a_resource_that_loads_hold_is_the_limit_only_if_all_inside_has_time_to_spare() {
    // A bed is held for 10 + 50 min, and the examination can do six loads an hour.
    let ward = |beds: u32| {
        table(&format!(
            "resource bed {{ count: {beds} }}\nsource door\nstation exam {{ time: 10 min, queue: unlimited }}
            buffer rest {{ dwell: 50 min }}\nsink out\ndoor -> exam -> rest -> out {{ take: bed }}
            run {{ warmup: 5 h, duration: 50 h }}"
        ))
    };
    holds(&ward(3), &["The bottleneck is `bed`", "Another unit"]);
    holds(&ward(9), &["The bottleneck is `exam`"]);
}

#[test]
fn callers_who_hang_up_are_no_sign_that_the_model_keeps_up() {
    // Of the calls at 0, 1 and 2 min of every 10, the last hangs up. Wrapping up is busier, but loses none.
    let found = table(
        "resource agent\nsource calls { arrivals: [(10 * floor(i / 3) + mod(i, 3)) * 1 min for i in 0..60] }
        station talk { time: 2 min, servers: unlimited, needs: agent, patience: 90 s }
        station wrap { time: 4 min, queue: unlimited }\nsink out\nsink lost
        calls -> talk -> wrap -> out\ntalk -> lost { dropped: true }\nrun { duration: 199 min }",
    );
    holds(
        &found,
        &[
            "The bottleneck is `agent`",
            "In `talk`, 33 % of the loads run out of patience.",
        ],
    );
}

#[test]
fn a_small_loss_does_not_hide_what_keeps_the_pallets() {
    // Two packers who are each away a tenth of the time can do 108 loads an hour, of 180.
    let found = table(
        "resource pallet { count: 6 }\nresource packer { count: 2 }\nsource jobs { every: 20 s }\nsink out
        station cut { time: 1 s, queue: 6, patience: 1 s, fits: mod(load.id, 10) > 0 }
        station pack { time: 1 min, servers: unlimited, needs: packer }
        breakdown rest { of: packer, after: 9 min, repair: 1 min, clock: \"time\" }
        jobs -> cut -> pack -> out { take: pallet }\nrun { warmup: 1 h, duration: 10 h }",
    );
    holds(
        &found,
        &["The bottleneck is `packer`", "in demand 90 % and away 10 %"],
    );
}

#[test]
fn jobs_that_are_all_there_at_the_start_are_not_blamed() {
    let found = table(
        "source jobs { arrivals: [0, 0] s }\nstation saw { time: 3 s }\nstation glue { time: 1 s }
        sink out\njobs -> saw -> glue -> out",
    );
    holds(&found, &["The bottleneck is `saw`"]);
}

#[test]
fn a_column_is_shown_only_where_it_says_something() {
    let headings = |model: &str, first: &str| {
        let found = squeezed(&table(&format!(
            "source parts {{ arrivals: [0, 1] s }}\nsink out\nparts -> work -> out\n{model}"
        )));
        let line = found.lines().find(|line| line.starts_with(first));
        line.unwrap().to_owned()
    };
    assert_eq!(
        headings("station work { time: 5 s, servers: unlimited }", "Station"),
        "Station throughput wip"
    );
    assert_eq!(
        headings(
            "station work { time: 5 s, queue: 1, patience: 1 s }",
            "Station"
        ),
        "Station throughput utilization idle queue dropped"
    );
    assert_eq!(
        headings(
            "station work { time: 5 s, order: \"lifo\", preempts: true }",
            "Station"
        ),
        "Station throughput utilization idle pre-empted"
    );
    let crew = "resource crew\nstation work { time: 5 s, needs: crew }";
    assert_eq!(
        headings(crew, "Resource"),
        "Resource utilization wait max wait"
    );
    let rest = format!("{crew}\nbreakdown rest {{ of: crew, after: 4 s, repair: 1 s }}");
    assert_eq!(
        headings(&rest, "Resource"),
        "Resource utilization away wait max wait"
    );
}

/// Pallets of four leave at 18 and 38 s, and were fetched at 0 and 18 s. The cartons on each are 18, 13, 8 and 3 s old.
const PALLETS: &str = "param stack_time = 3 s\nload Pallet { length: 1.2 m }\nload Carton
source pallets { limit: 2, load: Pallet }\nsource cartons { every: 5 s, limit: 8, load: Carton }
combiner stack { time: stack_time }\nsink out\npallets -> stack -> out\ncartons -> stack { count: 4 }\n";

/// With one space between its words.
fn squeezed(text: &str) -> String {
    text.split(' ')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn the_headline_and_the_charts_name_the_carried_type_and_its_carrier() {
    let sandbox = Sandbox::with_model(PALLETS);
    holds(
        &squeezed(
            &sandbox
                .on_model("run", &["--report", "out.html"])
                .exits(0)
                .stdout,
        ),
        &[
            "\nCarton throughput 757.9/h 8 delivered, in or on other loads\nPallet throughput 189.5/h 2 delivered\n",
            "\nCarton lead time 10.5 s median 13 s, 95 % within 18 s, longest 18 s\nPallet lead time 19 s ",
        ],
    );
    for name in ["Carton", "Pallet"] {
        let parts = [
            "<dt>_ throughput</dt>",
            "<h3>_ throughput (per hour)</h3>",
            "<h3>_ lead times, in %",
        ];
        holds(
            &sandbox.read("out.html"),
            &parts
                .map(|part| part.replace('_', name))
                .each_ref()
                .map(String::as_str),
        );
    }
    let sweep = sandbox
        .on_model("sweep", &["--vary", "stack_time=1 s,3 s"])
        .exits(0);
    assert!(
        !sweep
            .prints(&["Carton throughput", "Carton lead time", "757.89/h"])
            .stdout
            .contains("Pallet")
    );
}

#[test]
fn delivered_counts_loads_at_any_depth_but_none_from_the_warm_up_or_dropped() {
    let trucks = "load Truck\nsource trucks { limit: 1, load: Truck }\ncombiner dock { time: 2 s }
        trucks -> dock -> out\nstack -> dock { count: 2 }
        expect total.delivered.Carton.done == 8 and total.delivered.Carton.lead.max == 40 s
        expect total.delivered.Pallet.done == 2 and total.delivered.Truck.done == 1 and total.done == 1";
    run_json(&(PALLETS.replace("stack -> out", "stack") + trucks));
    run_json(&format!(
        "{PALLETS}run {{ warmup: 20 s, duration: 1 min }}\nexpect total.delivered.Carton.done == 4"
    ));
    let lost =
        "buffer yard { patience: 1 s }\ngate shut { when: false }\nstack -> yard -> shut -> out
        run { duration: 1 min }\nexpect total.delivered.Carton.done == 0 and total.dropped == 2";
    run_json(&(PALLETS.replace("stack -> out", "stack") + lost));
}

#[test]
fn a_closed_loop_has_a_throughput_and_a_cycle_time() {
    // The press lets a pallet by every 10 s, so each of the three comes round in 30 s.
    let sandbox = Sandbox::with_model(
        "param pallets = 3\nbuffer store { initial: pallets }\nstation press { time: 10 s }\nstation wash { time: 4 s }
        store -> press -> wash -> store\nrun { warmup: 1 min, duration: 1 h }",
    );
    let table = sandbox
        .on_model("run", &["--report", "out.html"])
        .exits(0)
        .stdout;
    holds(
        &squeezed(&table),
        &["\nThroughput at press 360/h ", "\nCycle time 30 s "],
    );
    holds(
        &sandbox.read("out.html"),
        &[
            "<h3>Throughput at press (per hour)</h3>",
            "<dt>Cycle time</dt>",
        ],
    );
    sandbox
        .on_model("sweep", &["--vary", "pallets=1,3"])
        .prints(&["throughput at press", "cycle time", " 14.0", " 30.0"]);
}

#[test]
fn a_warning_gives_the_most_vehicles_that_handled_loads_at_one_node() {
    let warnings = |dock: &str| {
        let model = format!(
            "node a {{ at: (0, 0) m }}\nnode dock {{ at: (10, 0) m{dock} }}\npath aisle {{ through: [a, dock] }}
            vehicle agv {{ count: 4, home: a, speed: 1 m/s, unload_time: 5 s, returns: true }}
            source parts {{ arrivals: [0, 1, 2, 9] s }}\nsink out\nparts -> out {{ by: agv, from: a, to: dock }}"
        );
        Sandbox::with_model(model)
            .on_model("run", &[])
            .exits(0)
            .stderr
    };
    // Three unload from 12 to 15 s, and the fourth alone.
    let crowded = warnings("");
    assert!(
        crowded.contains("3 vehicles handled loads or charged at `dock` at once"),
        "{crowded}"
    );
    assert!(crowded.contains("`capacity`"), "{crowded}");
    assert_eq!(warnings(", capacity: 3"), "");
}

#[test]
fn a_slow_throughput_is_also_given_by_the_week() {
    let slow = table(
        "source lots { every: 2 h }\nsink out\nlots -> out\nrun { warmup: 1 h, duration: 100 h }",
    );
    assert!(slow.contains("50 done; 84 a week"), "{slow}");
}
