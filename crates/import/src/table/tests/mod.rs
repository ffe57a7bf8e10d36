//! Tests of the table reader: layouts, types and options, and that no text makes it panic.

mod footers;
mod times;

use diorama_base::units::Dimension;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

/// Every column on a line, with its numbers in SI and `_` for an empty cell.
fn show(table: &Table) -> String {
    fn list<T>(cells: &[Option<T>], show: impl Fn(&T) -> String) -> String {
        cells
            .iter()
            .map(|cell| cell.as_ref().map_or("_".to_owned(), &show))
            .collect::<Vec<_>>()
            .join(" ")
    }
    let column = |column: &Column| match &column.cells {
        Cells::Numbers { values, unit } => {
            format!(
                "{}: {}",
                column.name,
                Unit::si(unit.dimension()).after(&list(values, f64::to_string))
            )
        }
        Cells::Text(texts) => format!(
            "{}: {}",
            column.name,
            list(texts, |text| format!("'{text}'"))
        ),
        Cells::Flags(flags) => format!("{}: {}", column.name, list(flags, bool::to_string)),
        Cells::Empty => format!("{}: empty", column.name),
    };
    table
        .columns
        .iter()
        .map(column)
        .collect::<Vec<_>>()
        .join("; ")
}

fn outcome(bytes: impl AsRef<[u8]>, options: &Options) -> String {
    match read(bytes.as_ref(), options) {
        Ok(table) => show(&table),
        Err(error) => format!(
            "row {}: {} ({})",
            error.row.unwrap_or(0),
            error.cause,
            error.help
        ),
    }
}

#[track_caller]
fn assert_reads(options: &Options, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(outcome(text, options), *expected, "for {text:?}");
    }
}

/// Each case is a file, the row of its error, and words from the cause or the help.
#[track_caller]
fn assert_refuses(options: &Options, cases: &[(&str, u32, &str)]) {
    for (text, row, words) in cases {
        let said = outcome(text, options);
        assert!(
            said.starts_with(&format!("row {row}: ")) && said.contains(words),
            "for {text:?}: {said}"
        );
    }
}

fn some(text: &str) -> Option<String> {
    Some(text.to_owned())
}

fn starting(start: &str) -> Options {
    Options {
        start: some(start),
        ..Options::default()
    }
}

const ORDERS: &str = "time: 30 90 s; part_name: 'Gear' 'Säge'; qty: 2 1200";

#[test]
fn a_row_of_units_may_hold_only_money_and_counts() {
    assert_reads(
        &Options::default(),
        &[(
            "Part,Price,Qty\n,$,pcs\nA,1.5,2\n",
            "part: 'A'; price: 1.5; qty: 2",
        )],
    );
}

#[test]
fn a_stray_nul_is_named_by_its_row() {
    assert_refuses(&Options::default(), &[("part,qty\nA,1\nB\0,2\n", 3, "NUL")]);
}

#[test]
fn every_way_of_saving_a_table_reads_the_same() {
    let files = [
        "Time [min],Part name,Qty\n0.5,Gear,2\n1.5,Säge,1200\n",
        "\u{feff}TIME (MIN);PART  NAME;QTY\r\n0,5;Gear;2\r\n1,5;Säge;1.200",
        "time [mins]\tPart-Name\tQty (pcs)\r.5\tGear\t2\r1.5\tSäge\t1 200\r",
        "sep=|\nTime (in minutes)|Part name|Qty\n0.5|Gear|2\n1.5|Säge|1'200",
        "\"Time\n[min]\",\"Part name\",\"Qty\"\n\"0.5\",\"Gear\",\"2\"\n\"1.5\",\"Säge\",\"1,200\"",
        " Time [min] , Part name , Qty\n 0.5 , \"Gear\", +2\n 1.5 , Säge , 1.2E+03",
        "Orders, March\nExported:,2025-03-03\n\nTime [min],Part name,Qty\n\n0.5,Gear,2\n,,\n1.5,Säge,1200\n\n\n",
        "Orders;;;;\n;;;;\n;Time [min];Part name;Qty;\n;0,5;Gear;2;\n;1,5;Säge;1200;;\n",
        "Orders, week 10, north\nTime [min],Part name,Qty\n0.5,Gear,2\n1.5,Säge,1200",
        "Time,Part name,Qty\n30 s,Gear,2\nTime,Part name,Qty\n1.5min,Säge,1200",
        "Time,Part name,Qty\n0:00:30,Gear,2\n0:01:30,Säge,1200\nTotal,,1202\n\nPrinted on Monday",
        "Time,Part name,Qty\n[min],,-\n0.5,Gear,2\n1.5,Säge,1200",
        "Order,,Amounts\nTime（min）,Part name,Qty\n0.5,Gear,2\n1.5,Säge,1200",
        "Time [min],Part name,Qty\n0:30,Gear,2\n1:30,Säge,1200",
    ];
    assert_reads(&Options::default(), &files.map(|file| (file, ORDERS)));

    let utf16: Vec<u8> = format!("\u{feff}{}", files[0])
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(outcome(utf16, &Options::default()), ORDERS);
    let latin: Vec<u8> = files[0].chars().map(|c| c as u8).collect();
    assert!(outcome(&latin, &Options::default()).starts_with("row 3: the text is not valid UTF-8"));
    assert_eq!(
        outcome(
            &latin,
            &Options {
                encoding: some("windows-1252"),
                ..Options::default()
            }
        ),
        ORDERS
    );
}

#[test]
fn records_know_their_rows() {
    let table = read(
        b"Title\r\n\r\na,b\r\n1,\"x\r\ny\"\r\n\r\n2,z\r\n",
        &Options::default(),
    )
    .unwrap();
    assert_eq!(
        (show(&table).as_str(), table.rows),
        ("a: 1 2; b: 'x\ny' 'z'", vec![4, 7])
    );
}

#[test]
fn a_column_has_the_type_of_its_cells() {
    assert_reads(
        &Options::default(),
        &[
            (
                "id,ok\n007,TRUE\n12,false",
                "id: '007' '12'; ok: true false",
            ),
            (
                "code,bin\n12345678901234567,01-02-03",
                "code: '12345678901234567'; bin: '01-02-03'",
            ),
            ("part,n\nA1,1\n17,\nB2", "part: 'A1' '17' 'B2'; n: 1 _ _"),
            (
                "share,price,gap [cm]\n80%,$1.50,35\n5 %,-$2,1 m",
                "share: 0.8 0.05; price: 1.5 -2; gap: 0.35 1 m",
            ),
            ("rate (pcs/h),note\n1800,", "rate: 0.5/s; note: empty"),
            (",a\n0,1", "column_1: 0; a: 1"),
            ("from,to\nA,B\nB,C", "from: 'A' 'B'; to: 'B' 'C'"),
            ("Arrivals\ntime [s]\n0,5\n1,25", "time: 0.5 1.25 s"),
            ("a,b\n1.234,x", "a: 1.234; b: 'x'"),
            ("a,b", "a: empty; b: empty"),
        ],
    );
}

#[test]
fn what_is_broken_or_ambiguous_is_refused() {
    assert_refuses(
        &Options::default(),
        &[
            ("", 0, "empty"),
            ("PK\u{3}\u{4}\0\0", 0, "save a workbook as CSV"),
            ("1,Gear\n2,Shaft", 1, "names of the columns"),
            ("a,A\n1,2", 1, "two columns"),
            ("a,b\n1,2\n0,5,2", 3, "3 cells"),
            ("a,b,c\nx,1,2\ny;3;4", 3, "one cell"),
            ("a,b\n0,5,2\n1,5,2", 2, "3 cells"),
            ("a,b\n1,\"x\n2,y\n", 2, "never closed"),
            ("a,b\n1,\"x\n2,\"y\"\n", 2, "never closed"),
            (
                "a,b\n1,2\n3,two\n5,6",
                3,
                "`two` in column `b` is not a number",
            ),
            ("a,b\n1,n/a\n3,n/a\n5,6", 2, "`text: [\"b\"]`"),
            ("a;b\n1;2\n3;1,234", 3, "`decimal: \",\"`"),
            ("a;b\n1;1.234", 2, "ambiguous"),
            ("a;b\n1;1,5\n2;1.5", 3, "decimal mark"),
            ("a,b\n1,5 s\n2,6", 3, "no unit"),
            ("a,b [s]\n1,5 m", 2, "not a time"),
            ("a,b [minuts]\n1,5", 1, "did you mean `minute"),
            ("a,b\n1,2025-03-03", 2, "`start: \"2025-03-03 00:00\"`"),
            ("a,b\n1,2:30", 2, "`units: { b: 1 min }`"),
        ],
    );
}

#[test]
fn options_settle_what_the_file_leaves_open() {
    let none = Options::default;
    assert_reads(
        &Options {
            decimal: some(","),
            ..none()
        },
        &[("a;b\n1,234;1.234", "a: 1.234; b: 1234")],
    );
    assert_reads(
        &Options {
            separator: some(" "),
            ..none()
        },
        &[("a b\n1 2", "a: 1; b: 2")],
    );
    assert_reads(
        &Options {
            header: Some(2),
            ..none()
        },
        &[("x,y\npart,2025\nA,1", "part: 'A'; _2025: 1")],
    );
    assert_reads(
        &Options {
            text: vec!["B".into()],
            ..none()
        },
        &[("a,b\n1,2\n3,x", "a: 1 3; b: '2' 'x'")],
    );
    let centimetres = Options {
        units: vec![("b".into(), 0.01, Dimension::LENGTH)],
        ..none()
    };
    assert_reads(&centimetres, &[("a,b\n1,035", "a: 1; b: 0.35 m")]);
    assert_refuses(
        &centimetres,
        &[
            ("a,b [mm]\n1,2", 1, "says otherwise"),
            ("a,c\n1,2", 1, "no column `b`"),
        ],
    );
    assert_refuses(
        &Options {
            dates: some("dmy"),
            ..none()
        },
        &[("a\n1", 0, "day first")],
    );
    assert_refuses(&starting("03/04/2025"), &[("a\n1", 0, "`start` cannot be")]);
}

const SCRAPS: &[&str] = &[
    ",",
    ",",
    ";",
    "\t",
    "\n",
    "\n",
    "\r",
    "\"",
    " ",
    "a",
    "é",
    "1",
    "007",
    "1,234",
    ".",
    "-",
    "e9",
    "[min]",
    "(",
    ")",
    "%",
    "€",
    ":",
    "6:30",
    "pm",
    "+01",
    "2025-03-03",
    "3/4/25",
    "sep=",
    "total",
    "date",
    "start",
    "end",
    "23:50",
    "\u{feff}",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_an_error_or_a_cell_for_every_record(scraps in prop::collection::vec(select(SCRAPS), 0..24)) {
        if let Ok(table) = read(scraps.concat().as_bytes(), &starting("2025-03-03 06:00")) {
            for column in table.columns {
                let length = match column.cells {
                    Cells::Numbers { values, .. } => values.len(),
                    Cells::Text(texts) => texts.len(),
                    Cells::Flags(flags) => flags.len(),
                    Cells::Empty => table.rows.len(),
                };
                prop_assert_eq!(length, table.rows.len());
            }
        }
    }
}

#[test]
fn what_databases_print_is_read_or_gets_the_option_that_settles_it() {
    let printed = "time [s],qty\n----,---\n1,2\n3,NULL\n\n(2 rows affected)\n";
    assert_refuses(
        &Options::default(),
        &[
            (printed, 4, "`empty: [\"NULL\"]`"),
            ("When,What\ntime,qty\n1,2\n3,4\n", 2, "`header: 2`"),
        ],
    );
    assert_reads(
        &Options {
            empty: vec!["null".into()],
            ..Options::default()
        },
        &[(printed, "time: 1 3 s; qty: 2 _")],
    );
}

#[test]
fn cells_never_come_back_joined() {
    assert_refuses(
        &Options::default(),
        &[
            ("Stop reason,,,\nLot,1,2,3\n701,4,12,0", 2, "`header: 2`"),
            ("Stop reason\n\nLot;1;2\n701;4;12", 3, "`header: 3`"),
            ("Stop reason\nLot, 1, 2\nA, x, y", 2, "`header: 2`"),
            ("Sales,\n2024,2025\n10,20", 2, "`header: 2`"),
            ("Stops,week 12,,\nLot,1,2,3\n701,4,12,0", 2, "`header: 2`"),
            (
                ",,Stop reason\nLot,1,2\n701,4,12\n702,5,0",
                2,
                "`header: 2`",
            ),
            ("part\nBolt\nPin,long", 3, "one text with a comma"),
            ("name\nSmith, John\nDoe, Jane", 2, "`header: 1`"),
            ("time qty\n1 2\n3 4", 1, "`separator: \" \"`"),
        ],
    );
    assert_refuses(
        &Options {
            header: Some(1),
            ..Options::default()
        },
        &[("Stops\nLot,1\n701,4", 2, "`header: 2`")],
    );
    assert_reads(
        &Options {
            header: Some(1),
            ..Options::default()
        },
        &[(
            "part\nBolt\n\"Nut,hex\"\nPin, long",
            "part: 'Bolt' 'Nut,hex' 'Pin, long'",
        )],
    );
}

#[test]
fn json_xml_and_html_are_refused_by_name() {
    let long = format!("[{}1]", "1,".repeat(1 << 20));
    assert_refuses(
        &Options::default(),
        &[
            ("[\n  {\n    \"qty\": 1\n  }\n]", 0, "is JSON"),
            ("{\"qty\":1}\n{\"qty\":2}\n", 0, "is JSON"),
            ("[[\"a\",\"b\"],\n[1,2]]", 0, "is JSON"),
            (&long, 0, "is JSON"),
            ("<?xml version=\"1.0\"?>\n<rows>", 0, "is XML"),
            ("<rows>\n<row qty=\"1\"/>\n</rows>", 0, "is XML"),
            ("<table>\n<TR><TD>1</TD></TR>", 0, "is HTML"),
        ],
    );
    assert_reads(
        &Options::default(),
        &[
            ("[a],[b]\n1,2", "a: 1; b: 2"),
            ("<a>,<b>\n1,2", "a: 1; b: 2"),
        ],
    );
}

#[test]
fn a_long_code_keeps_every_digit_or_is_refused() {
    assert_reads(
        &Options::default(),
        &[
            (
                "n;code\n1,5;999.999.999.999.999",
                "n: 1.5; code: 999999999999999",
            ),
            (
                "n,code\n1,12345678901234567.0",
                "n: 1; code: '12345678901234567.0'",
            ),
            (
                "n,code\n1,-1234567890123456789",
                "n: 1; code: '-1234567890123456789'",
            ),
            ("n,code\n1,9.780306406157E+12", "n: 1; code: 9780306406157"),
        ],
    );
    assert_refuses(
        &Options::default(),
        &[("n,code\n1,5\n2,9.78031E+12", 3, "a spreadsheet has rounded")],
    );
}
