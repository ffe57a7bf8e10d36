//! Tests of columns of dates and clock times.

use super::*;

#[test]
fn dates_count_from_the_start() {
    // From 3 March, 06:00, to 14 March, 13:30, are 11 days and 7.5 hours.
    let spellings = [
        "2025-03-14 13:30",
        "2025-03-14T13:30:00.000Z",
        "2025/3/14 13:30:00+01:00",
        "14.03.2025 13:30",
        "14.03.25 13:30",
        "14/03/2025 13:30",
        "3/14/25 1:30 PM",
        "14-Mar-25 13:30",
        "Friday, March 14th, 2025 at 1:30pm",
    ];
    for spelling in spellings {
        assert_eq!(
            outcome(format!("n;t\n1;{spelling}"), &starting("2025-03-03 06:00")),
            "n: 1; t: 977400 s"
        );
    }
    assert_reads(
        &starting("2025-03-03 22:00"),
        &[
            ("t\n04/03/2025\n13/03/2025", "t: 7200 784800 s"),
            ("t\n04.03.2025", "t: 7200 s"),
            ("t\n22:30\n23:00\n00:15", "t: 1800 3600 8100 s"),
            (
                "date,time\n2025-03-05,01:00",
                "date: 93600 s; time: 97200 s",
            ),
        ],
    );
    assert_reads(
        &starting("2025-03-30 00:00+01:00"),
        &[("t\n2025-03-30T03:00+02:00", "t: 7200 s")],
    );
    assert_reads(
        &Options {
            dates: some("month first"),
            ..starting("2025-03-03")
        },
        &[("t\n03/04/2025", "t: 86400 s")],
    );
    assert_refuses(
        &starting("2025-03-03 06:00"),
        &[
            (
                "t\n03/03/2025\n03/04/2025",
                3,
                "3 April 2025 or 4 March 2025",
            ),
            ("t\n13/03/2025\n03/14/2025", 3, "day first"),
            ("t\n2025-02-28\n2025-02-30", 3, "calendar"),
            ("time\n45719.25", 2, "number for a date"),
            ("t\n06:30\n05:50", 3, "before `start`"),
            (
                "t\n2025-03-03 07:00+01:00\n2025-04-03 07:00+02:00",
                3,
                "offset",
            ),
        ],
    );
}

/// A column's times in hours.
#[track_caller]
fn hours(text: &str, start: &str, name: &str) -> Vec<Option<f64>> {
    let table = read(text.as_bytes(), &starting(start)).unwrap();
    match table
        .columns
        .into_iter()
        .find(|column| column.name == name)
        .unwrap()
        .cells
    {
        Cells::Numbers { values, .. } => values
            .into_iter()
            .map(|time| Some(time? / 3600.0))
            .collect(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_clock_time_lies_on_the_date_beside_it_and_an_end_follows_its_start() {
    let headers = [
        ("Date,Start Time,End Time", "end_time"),
        ("Day,StartTime,FinishTime", "finishtime"),
        ("Date,From,To", "to"),
        ("Date,Time,Time out", "time_out"),
        ("Date,Setup start,Setup end", "setup_end"),
    ];
    for (header, end) in headers {
        let text =
            format!("{header}\n2025-05-05,20:00,22:30\n2025-05-07,23:00,01:00\n2025-05-08,,02:00");
        assert_eq!(
            hours(&text, "2025-05-05", end),
            [22.5, 73.0, 74.0].map(Some),
            "for {header}"
        );
    }
    // An end with a date of its own stays on it, and a machine's start after its stop is no end.
    assert_eq!(
        hours(
            "date,start,end_date,end\n2025-05-05,08:00,2025-05-05,07:00",
            "2025-05-05",
            "end"
        ),
        [Some(7.0)]
    );
    assert_eq!(
        hours(
            "date,stop,start\n2025-05-05,08:00,09:00",
            "2025-05-05",
            "stop"
        ),
        [Some(8.0)]
    );
    assert_eq!(
        hours(
            "date,duration\n2025-05-07,0:45:00",
            "2025-05-05 06:00",
            "duration"
        ),
        [Some(0.75)]
    );
}

#[test]
fn bare_clock_times_move_on_a_day_at_each_midnight() {
    let shifts = "start,end\n22:00,23:00\n23:30,07:00\n01:00,02:00\n,03:00\n20:00,\n04:00,05:00";
    assert_eq!(
        hours(shifts, "00:00", "start"),
        [
            Some(22.0),
            Some(23.5),
            Some(25.0),
            None,
            Some(44.0),
            Some(52.0)
        ]
    );
    assert_eq!(
        hours(shifts, "00:00", "end"),
        [
            Some(23.0),
            Some(31.0),
            Some(26.0),
            Some(27.0),
            None,
            Some(53.0)
        ]
    );
    assert_eq!(
        hours("time\n18:00\n06:00\n07:00", "00:00", "time"),
        [18.0, 6.0, 7.0].map(Some)
    );
    assert_eq!(
        hours("time\n09:00+02:00", "06:00+01:00", "time"),
        [Some(2.0)]
    );
}

#[test]
fn a_clock_time_whose_day_is_in_doubt_is_refused() {
    assert_refuses(
        &starting("2025-05-05 00:00"),
        &[
            (
                "order date,start time\n2025-05-06,08:00",
                1,
                "name that column `date`",
            ),
            ("day,time\n1,08:00\n2,09:00", 1, "`day` holds no dates"),
            ("time\n23:00\n08:00\n07:00", 3, "unsorted"),
            (
                "date,cycle time\n2025-05-06,1:02:30",
                2,
                "`units: { cycle_time: 1 h }`",
            ),
            (
                "date,pick\n2025-05-06,0:02:30",
                2,
                "a duration, or a time of day",
            ),
            (
                "date,planned,actual\n2025-05-06,23:50,01:10",
                2,
                "before `planned` on the same day",
            ),
            (
                "a,b\n2025-05-06T08:00Z,2025-05-06T10:00+02:00",
                2,
                "another offset",
            ),
            (
                "date,start\n,08:00\n2025-05-06,09:00",
                2,
                "no date beside it",
            ),
        ],
    );
    assert_refuses(
        &Options::default(),
        &[
            ("time\n23:50:00\n00:10:00", 3, "`start: \"00:00\"`"),
            ("start,end\n23:00:00,01:00:00", 2, "`start: \"00:00\"`"),
        ],
    );
}

#[test]
fn the_hint_for_start_is_the_earliest_date() {
    let orders = "due,time\n2025-03-09,2025-03-05\n2025-03-08,2025-03-02 14:00";
    assert_refuses(
        &Options::default(),
        &[(orders, 2, "`start: \"2025-03-02 00:00\"`")],
    );
}
