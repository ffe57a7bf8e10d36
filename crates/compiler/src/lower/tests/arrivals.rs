//! Tables as a source's `arrivals`.

use diorama_base::source::MemoryFiles;
use diorama_ir::{self as ir, Value};

use super::compiled_with;
use crate::{Compiled, Overrides};

fn with_table(csv: &str) -> Compiled {
    let text = "load Order { with: { quantity: 1, step: 0 } }\nload Rush { with: { quantity: 1, step: 0 } }
                source orders { arrivals: table(\"orders.csv\"), load: Order }\nsink out\norders -> out
                on orders.leave { load.step = 1 }";
    compiled_with(
        MemoryFiles::default().with("orders.csv", csv),
        text,
        &Overrides::default(),
    )
}

#[test]
fn rows_are_sorted_by_time_and_keep_their_order_in_a_tie() {
    let compiled = with_table("Time [min],Load,Quantity\n2,Rush,5\n1,,6\n1,rush,\n");
    assert_eq!(
        Vec::from_iter(
            compiled
                .diagnostics
                .iter()
                .map(|warning| warning.code.name())
        ),
        ["gap"]
    );
    let model = compiled.sound();
    let ir::Kind::Source(source) = &model.elements[0].kind else {
        panic!()
    };
    let ir::Timing::Arrivals(arrivals) = &source.timing else {
        panic!()
    };
    assert_eq!(
        arrivals
            .times
            .iter()
            .map(|time| time.seconds())
            .collect::<Vec<_>>(),
        [60.0, 60.0, 120.0]
    );
    assert_eq!(arrivals.types, Some([0, 1, 1].map(ir::LoadTypeId).to_vec()));
    assert_eq!(
        arrivals.attributes[0].1,
        [Value::Number(6.0), Value::Missing, Value::Number(5.0)]
    );
}

#[test]
fn a_misspelt_column_is_an_error() {
    with_table("time [s],quantiy\n1,2\n").refuses(&[
        "`orders.csv`",
        "`quantiy`",
        "did you mean `quantity`",
    ]);
    with_table("tme [s],quantity\n1,2\n").refuses(&["row 1", "no column `time`", "`tme`"]);
}

#[test]
fn a_missing_column_is_never_silent() {
    with_table("time [s],qty\n1,2\n").says(&["no column for `quantity`", "`qty`"]);
    with_table("time [s]\n1\n").says(&["no column for `quantity`"]);
    with_table("time [s],quantity\n1,\n2,\n")
        .says(&["row 2: `quantity` is empty here and in 1 more"]);
    with_table("time [s],quantity\n").says(&["has no rows"]);
    with_table("time [s],quantity,length [m]\n1,2,3\n").says(&["nothing takes", "`length`"]);
}

#[test]
fn a_wrong_cell_is_named_by_its_row() {
    with_table("time [s],quantity\n1,2\n\n,3\n").refuses(&["`orders.csv`, row 4", "empty"]);
    with_table("time [s],quantity\n-1,2\n").refuses(&["row 2", "before the start"]);
    with_table("time [s],quantity,load\n1,2,Rush\n2,2,Rsuh\n")
        .refuses(&["row 3", "`Rsuh`", "`Rush`"]);
}

#[test]
fn a_column_must_hold_what_its_attribute_does() {
    with_table("time,quantity\n1,2\n").refuses(&["row 2", "no unit", "`time [min]`"]);
    with_table("time [s],quantity [kg]\n1,2\n").refuses(&[
        "`quantity`",
        "a plain number",
        "a mass",
    ]);
}

#[test]
fn each_column_with_gaps_is_named() {
    let warnings = with_table("time [s],quantity,step\n1,2,\n2,,1\n").diagnostics;
    let messages: Vec<_> = warnings
        .iter()
        .map(|warning| warning.message.split(", so").next().unwrap())
        .collect();
    assert_eq!(
        messages,
        [
            "`orders.csv`, row 3: `quantity` is empty",
            "`orders.csv`, row 2: `step` is empty"
        ]
    );
}
