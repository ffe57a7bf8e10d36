//! The differential test: code and the interpreter evaluate the same random formulas.

mod formulas;
mod host;
mod values;

use std::collections::BTreeMap;
use std::path::Path;

use diorama_base::source::{MemoryFiles, Span};
use diorama_compiler::{Overrides, compile};
use diorama_ir::{Expr, LoadId, Model, Value};

use self::formulas::{FORMS, Generator};
use self::host::MockHost;
use self::values::{Dice, TYPES, Type};
use super::{Code, Compiler, Datum, Frame, Host, Symbols, Word};
use crate::{Bindings, Interpreter};

/// Each round compiles its formulas together, so that they share nodes, tables and memos.
const ROUNDS: u64 = 2000;
const FORMULAS_PER_ROUND: usize = 12;
/// The states of the run in which each formula is evaluated.
const MOMENTS: usize = 12;

/// A model with two load types, and an attribute for each [`Type`].
fn model() -> Model {
    let text = "load A; load B; source parts { limit: 1, load: choice([A, B]) }; sink out
        parts -> out";
    let files = MemoryFiles::default().with("model.flow", text);
    let compiled = compile(&files, Path::new("model.flow"), &Overrides::default());
    let mut model = compiled.model.unwrap();
    model.attributes = TYPES.map(|of| format!("{of:?}")).into();
    model
}

/// What `load` and `previous` refer to.
struct Subject {
    load: Option<LoadId>,
    previous: Option<(Value, Word)>,
}

/// Who has given a formula its value.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Decided,
    GaveUp,
    /// The formula fails, or gives a blank or a missing value.
    NoValue,
}

/// Evaluates a formula both ways, and fails if code gives a word that is not right in all respects.
fn compare(
    formula: &Expr,
    code: &Code,
    subject: &Subject,
    host: &MockHost,
    oracle: &mut Interpreter,
    dice: &mut Dice,
) -> Verdict {
    let mut stream = dice.new_stream();
    let mut expected_stream = stream.clone();
    let bindings = Bindings {
        load: subject.load,
        previous: subject.previous.as_ref().map(|(value, _)| value),
    };
    let span = Span::default();
    let expected = oracle.eval(formula, span, host, bindings, &mut expected_stream);

    host.interpreter().borrow_mut().forget_reads();
    let previous = subject.previous.as_ref();
    let word = code.run(&mut Frame {
        host,
        symbols: host.symbols,
        now: host.now,
        load: subject.load,
        slots: subject.load.map_or(&[], |load| host.slots(load)),
        previous: previous.map_or(Word::UNKNOWN, |(_, word)| *word),
        stream: &mut stream,
    });
    if !word.is_known() {
        return match expected {
            Ok(value) if !value.is_absent() => Verdict::GaveUp,
            _ => Verdict::NoValue,
        };
    }

    let value = host.symbols.value(word);
    let expected = expected.map_err(|fault| fault.message);
    assert_eq!(Ok(&*value), expected.as_ref(), "the value of {formula:?}");
    assert_eq!(
        value.number().map(f64::is_sign_negative),
        expected.unwrap().number().map(f64::is_sign_negative),
        "the sign of {formula:?}"
    );
    assert_eq!(
        stream.bits(),
        expected_stream.bits(),
        "the draws of {formula:?}"
    );
    let notes = host.interpreter().borrow();
    assert_eq!(notes.reads, oracle.reads, "the reads of {formula:?}");
    assert_eq!(
        notes.next_change, oracle.next_change,
        "the next change of {formula:?}"
    );
    Verdict::Decided
}

#[test]
fn code_gives_what_the_interpreter_does_or_gives_up() {
    let mut model = model();
    let mut verdicts = BTreeMap::<_, Vec<Verdict>>::new();
    let mut rounds_with_memos = 0;
    for round in 0..ROUNDS {
        let mut generator = Generator::new(round);
        let formulas: Vec<_> = (0..FORMULAS_PER_ROUND)
            .map(|_| generator.formula())
            .collect();
        model.locals = generator.locals;
        let mut dice = generator.dice;

        let mut compiler = Compiler::new(&model);
        for (_, formula) in &formulas {
            if dice.once_in(4) {
                compiler.add_repeated(formula);
            } else {
                compiler.add(formula);
            }
        }
        let stock = host::Stock::new(&mut compiler, &mut dice);
        let programs = compiler.finish();
        let mut host = MockHost::new(&model, &programs, stock, &mut dice);
        let mut oracle = Interpreter::new(&model);

        let mut has_memos = false;
        for _ in 0..MOMENTS {
            host.go_on(&mut oracle, &mut dice);
            for (form, formula) in &formulas {
                let subject = Subject {
                    load: (!dice.once_in(30)).then(|| host.any_load(&mut dice)),
                    previous: (!dice.once_in(30)).then(|| host.any_value(Type::Text, &mut dice)),
                };
                let code = programs.of(formula);
                let verdict = compare(formula, &code, &subject, &host, &mut oracle, &mut dice);
                verdicts.entry(*form).or_default().push(verdict);
            }
            has_memos |= host.has_filled_memo();
        }
        rounds_with_memos += u64::from(has_memos);
    }

    assert!(rounds_with_memos > ROUNDS / 4, "{rounds_with_memos}");
    let mut seldom_decided = Vec::new();
    for (form, _) in FORMS {
        let count = |verdict| verdicts[form].iter().filter(|v| **v == verdict).count();
        let decided = count(Verdict::Decided);
        let gave_up = count(Verdict::GaveUp);
        let no_value = count(Verdict::NoValue);
        println!("{form:?}: {decided} decided, {gave_up} given up, {no_value} with no value");
        if decided < gave_up.max(no_value / 3).max(100) {
            seldom_decided.push(form);
        }
    }
    assert_eq!(seldom_decided, [] as [&formulas::Form; 0]);
}

#[test]
fn data_are_the_same_key_when_their_values_are() {
    let model = model();
    let mut dice = Dice::new(0);
    let values: Vec<_> = (0..400)
        .map(|_| {
            let of = dice.pick(&TYPES);
            dice.value(of)
        })
        .collect();
    let mut compiler = Compiler::new(&model);
    // Only some of the values have words.
    let words: Vec<_> = values[..40].iter().map(|v| compiler.intern(v)).collect();
    let symbols: Symbols = compiler.finish().symbols;
    let datum_of = |(place, value): (usize, &Value)| match words.get(place) {
        Some(word) if word.is_known() => Datum::Word(*word),
        _ => Datum::new(value.clone(), &symbols),
    };
    let data = values.iter().enumerate().map(datum_of);
    let keys: Vec<_> = data.map(|datum| datum.into_key(&symbols)).collect();
    let expected: Vec<_> = values.iter().map(Value::as_key).collect();
    for (a, expected_a) in keys.iter().zip(&expected) {
        for (b, expected_b) in keys.iter().zip(&expected) {
            assert_eq!(a.is_same_key(b), expected_a == expected_b, "{a:?}, {b:?}");
        }
    }
}
