//! Tests of totals and remarks below the records.

use super::*;

#[test]
fn a_total_is_a_footer_where_a_column_adds_up_to_it() {
    let records = "name: 'A' 'Max'; qty: 2.5 3";
    let footers = [
        "Total,5.5",
        "TOTAL:,5.5\n\nPrinted today",
        "Average,2.75\nSumme,5.5\nMax,3",
        "Total,5.5\nby the night shift",
    ];
    for footer in footers {
        assert_reads(
            &Options::default(),
            &[(&format!("name,qty\nA,2.5\nMax,3\n{footer}"), records)],
        );
    }
    assert_reads(
        &Options::default(),
        &[
            (
                "name;qty;unit\nA;1.000,5;kg\nTotal;1.000,5;kg",
                "name: 'A'; qty: 1000.5; unit: 'kg'",
            ),
            (
                "name,qty\nA,2\nTotal,7\nTotal,9",
                "name: 'A' 'Total'; qty: 2 7",
            ),
            (
                "name,qty\nA,2\nTotal Energies,7",
                "name: 'A' 'Total Energies'; qty: 2 7",
            ),
            ("qty,name\n2,A\n3,B\n5,Total", "qty: 2 3; name: 'A' 'B'"),
            ("```csv\nname,qty\nA,2\n```", "name: 'A'; qty: 2"),
        ],
    );
}

#[test]
fn a_row_that_may_be_a_footer_asks_for_the_option() {
    let doubtful = [
        ("name,qty\nA,2\nB,3\nTotal,7", 4),
        ("id,name,qty\n1,A,2\n2,B,2\n3,Total,7", 4),
        ("name,qty\nA,0\nB,0\nTotal,0", 4),
        ("name,qty\nA,2\nB,3\nWeek total,5", 4),
        ("name,qty\nA,2\nB,3\nAverage,2.5", 4),
        ("name,qty\nA,2\nB,3\n,5", 4),
        ("name,qty\nA,2\nB,3\nTotal: 5", 4),
        ("name,qty\nA,2\n\nB,3\n\nC,", 6),
    ];
    for (text, row) in doubtful {
        assert_refuses(&Options::default(), &[(text, row, "`footer: true`")]);
        let count = |footer| {
            read(
                text.as_bytes(),
                &Options {
                    footer,
                    ..Options::default()
                },
            )
            .unwrap()
            .rows
            .len()
        };
        assert_eq!(
            [count(Some(true)), count(Some(false))],
            [2, 3],
            "for {text:?}"
        );
    }
    assert_refuses(
        &Options {
            footer: Some(true),
            ..Options::default()
        },
        &[
            (
                "name,qty\nA,2\nB,3\nNorth total,5\nC,4\nSouth total,4\nTotal,9",
                4,
                "sum of the rows above",
            ),
            (
                "name,qty\nTotal,5\nA,2\nB,3\nend,",
                2,
                "sum of the rows below",
            ),
        ],
    );
}
