//! Messages as a user sees them.

use diorama_report::diagnostics::render;

use super::compiled;

const MISTAKES: &str = r#"template cell(time) { station press { time: time, order: "fifi" } }
cell left { time: 30 }
belt infeed { length: 12 m, speed: 0.5 m }
fn travel(distance) = distance + 2 s
let trip = travel(3 m)
gate light { when: mod(now, 1 day) < 8 h }
source parts { every: 1 s, rate: 2/s }
let takt = cycle * 2
let cycle = takt / 2
expect infeed.thruput > 1/h
expect total.lead > 1 s
"#;

#[test]
fn a_message_says_what_was_found_and_what_to_try() {
    let compiled = compiled(MISTAKES);
    let drawn =
        anstream::adapter::strip_str(&render(&compiled.sources, &compiled.diagnostics)).to_string();
    insta::assert_snapshot!(
        drawn
            .lines()
            .map(str::trim_end)
            .collect::<Vec<_>>()
            .join("\n")
    );
}

#[test]
fn the_fixes_mend_the_model() {
    let mut text = r#"let pace = 2 s
        sorce parts { every: 10 s, limit: 1 }
        station press { time: 8, turn: 30, order: lifo, queue: 1, server: 2, dispatch: "frist", at: (1, 2), color: "ornage" }
        sink shipped
        parts -> press -> shiped
        expect press.utilisation > 0 and total.lead.maen > sqr(pcae^2) and { part: 1 }.prat == 1"#
        .to_owned();
    for _ in 0..5 {
        for diagnostic in compiled(&text).diagnostics.iter().rev() {
            let fix = diagnostic
                .fix
                .as_ref()
                .unwrap_or_else(|| panic!("{diagnostic:?}"));
            text.replace_range(fix.span.range(), &fix.replacement);
        }
    }
    assert_eq!(compiled(&text).diagnostics, [], "{text}");
}
