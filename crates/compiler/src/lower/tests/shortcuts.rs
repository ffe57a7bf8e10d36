//! The evaluator's short cuts change nothing. The oracle is the general evaluator, which does all
//! the work while an editor watches a place.

use std::path::Path;

use diorama_base::source::{MemoryFiles, Sources, Span};
use diorama_ir::Value;

use super::{compiled, known_reports};
use crate::eval::Program;
use crate::eval::diagnostics::DiagnosticSink;
use crate::eval::modules::Modules;
use crate::lower::model;
use crate::lower::overrides::{Overrides, ParsedOverrides};

/// The reports and the diagnostics of a model as text, and the steps that it took.
fn outcome(text: &str, watched: &[Span]) -> (String, u64) {
    let files = MemoryFiles::default().with("model.flow", text).with(
        "gaps.csv",
        "n,kind\n".to_owned() + &"1,a\n,b\n2,\n".repeat(6),
    );
    let mut sources = Sources::default();
    let mut found = DiagnosticSink::default();
    let modules = Modules::load(&files, Path::new("model.flow"), &mut sources, &mut found).unwrap();
    let overrides = Overrides::default();
    let parsed = ParsedOverrides::new(&overrides, &mut sources);
    let mut program = Program::new(&files, &sources, &modules, &mut found);
    let overrides = parsed.apply(&mut program, &mut found);
    program.inputs.watched = watched;
    let (evaluator, lowered) = model::evaluate(&program, &found, &overrides);
    let reports = lowered.map(|lowered| lowered.model.reports);
    let diagnostics = evaluator.diagnostics.clone().into_sorted();
    (
        format!("{reports:?} {diagnostics:?}"),
        evaluator.spent.steps,
    )
}

/// A linear congruential generator of expressions.
struct Expressions(u64);

impl Expressions {
    fn pick<'t>(&mut self, options: &[&'t str]) -> &'t str {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        options[(self.0 >> 33) as usize % options.len()]
    }

    fn next(&mut self, depth: u32) -> String {
        let leaves = [
            "0",
            "1",
            "2",
            "3",
            "7",
            "0.5",
            "i",
            "i",
            "zero",
            "share",
            "5 %",
            "row.n",
            "list[i]",
            "rows[1].n",
            "grid[i][1]",
            "shares[0]",
            "2 m",
            "row.size",
            "3 m/h",
            "gaps[i].n",
            "now",
        ];
        let shapes = [
            "(# + #)",
            "(# - # + #)",
            "(# * #)",
            "(# / #)",
            "(#^#)",
            "(-#)",
            "mod(#, #)",
            "floor(#)",
            "ceil(#)",
            "round(#)",
            "list[#]",
            "if # < # { # } else { # }",
        ];
        if depth == 0 {
            return self.pick(&leaves).to_owned();
        }
        let mut parts = self.pick(&shapes).split('#');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            let is_leaf = self.pick(&["leaf", "node"]) == "leaf";
            text += &self.next(if is_leaf { 0 } else { depth - 1 });
            text += part;
        }
        text
    }
}

#[test]
fn arithmetic_gives_the_same_values_messages_and_steps() {
    let names = "let zero = 0\nlet share = 0.3 as %\nlet row = { size: 2 m, n: 2 }\nlet h = 2
        let list = [4, 0.5, 1]\nlet shares = [10, 20] %\nlet grid = [[1, 2], [3, 4]]
        let rows = [{ n: 1, m: 5 }, { m: 6, n: 3 }]\nlet gaps = table(\"gaps.csv\")";
    let mut expressions = Expressions(1);
    let mut sound = 0;
    for depth in (0..4).cycle().take(600) {
        let expression = expressions.next(depth);
        let text = format!("{names}\nreport a = [{expression} for i in 0..2]");
        let quick = outcome(&text, &[]);
        assert_eq!(quick, outcome(&text, &[Span::default()]), "{expression}");
        sound += usize::from(quick.0.starts_with("Some([Report"));
    }
    assert!(sound > 250, "{sound}");
}

#[test]
fn an_index_keeps_the_rows_that_a_filter_keeps() {
    let rows = "let rows = [
          { i: i, n: mod(i, 3), kind: text(\"k\", mod(i, 2)), x: i / 10, size: i * 1 m }
          for i in 0..20
        ]
        let gaps = table(\"gaps.csv\")\nlet kinds = [\"k0\", \"k1\", \"a\"]";
    for comprehension in [
        "r.i for r in rows if r.n == k",
        "r.i for r in rows if k + 1 == r.n",
        "r.i for r in rows if r.n == 0.1 * 3 / 0.3 * k",
        "r.i for r in rows if r.x == k",
        "r.i for r in rows if r.x == 0.1 + 0.2",
        "r.i for r in rows if r.kind == kinds[k] and r.i > 4",
        "r.i for r in rows if r.n == k or r.i == 4",
        "r.i for r in rows if r.n == r.i",
        "r.i for r in rows if r.n != k",
        "r.i for r in rows if r.kind < kinds[k] or \"k1\" != r.kind",
        "r.i + j for r in rows if r.n == k for j in 0..2",
        "r.i for r in [s for s in rows if s.i >= k] if r.n == k",
        "r.i for r in rows if r.size == k",
        "r.i for r in rows if r.kind == k",
        "r.i for r in rows if r.none == k",
        "r.i for r in rows if r.n == kinds[k + 7]",
        "r.i for r in rows if r.size / (1 m/s) == now",
        "r.kind for r in gaps if r.n == k",
        "r.kind for r in gaps if r.n == gaps[k].n",
        "r.n for r in gaps if r.kind == kinds[k]",
    ] {
        let text = format!("{rows}\nreport a = [[{comprehension}] for k in 0..3]");
        let (quick, steps) = outcome(&text, &[]);
        let (general, general_steps) = outcome(&text, &[Span::default()]);
        assert_eq!(quick, general, "{comprehension}");
        // What is looked for is evaluated once more.
        let is_close = steps.abs_diff(general_steps) <= 30;
        assert!(
            is_close || quick.contains("Error"),
            "{comprehension}: {steps}, {general_steps}"
        );
    }
}

#[test]
fn a_table_is_summed_by_groups() {
    let text = "let rows = [{ n: n, group: mod(n, 10) } for n in 0..100]
        for g in [3] { report three = sum([r.n for r in rows if r.group == g]) }";
    // 3 + 13 + … + 93
    assert_eq!(
        known_reports(&compiled(text).sound()),
        [Value::Number(480.0)]
    );
}

#[test]
fn records_of_one_literal_may_differ_in_type() {
    let text = "fn boxed(x) = { inside: x }
        report a = boxed(2 m).inside / boxed(4 s).inside + 1 m/s
        report b = boxed(\"c\").inside";
    let expected = [Value::Number(1.5), Value::Text("c".into())];
    assert_eq!(known_reports(&compiled(text).sound()), expected);
}
