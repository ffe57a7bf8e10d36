//! How much a model may ask of the evaluator.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{MAX_LIST, Time};
use foldhash::HashMap;

use super::Evaluator;
use super::diagnostics::ErrorReported;

/// How deep calls, templates and `use`s may nest.
pub const MAX_DEPTH: usize = 256;
/// The most elements, things, `var`s and `report`s together.
pub const MAX_ELEMENTS: usize = 1_000_000;
/// The most bytes in the full names of all elements. Each repeats the names of the instances that
/// hold it.
const MAX_NAME_BYTES: usize = 200_000_000;
/// The most routes, rules and `expect`s together; and the most routes, or rules, that their lists
/// stand for.
pub const MAX_ROUTES: usize = 4_000_000;
/// The most steps of one evaluation. A step is about one expression, or one member of a list.
pub const MAX_STEPS: u64 = 100_000_000;
/// The most operations of a formula, with every `let` and function written out.
pub const MAX_FORMULA_SIZE: u32 = 1_000_000;
/// How deep a formula may nest. The engine evaluates it by recursion, on a thread with a stack of
/// ordinary size.
pub const MAX_FORMULA_DEPTH: u32 = 512;
/// How deep expressions inside calls inside expressions may nest, which the evaluator's own stack
/// must hold.
pub const MAX_NESTING: usize = 8_000;
/// The longest time, in seconds.
pub const MAX_TIME: f64 = (Time::LIMIT.0 / 1_000_000_000) as f64;

/// What has been used up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub steps: u64,
    pub elements: u64,
}

/// A loop under way. What its turns have cost tells early that it cannot finish within the limits.
#[derive(Debug)]
pub struct LoopProgress {
    span: Span,
    /// What had been spent when the loop began.
    start: Spent,
    turns_left: u64,
    /// What had been spent when this turn began.
    turn_start: Spent,
    /// The cost of the turn before.
    last_turn: Option<Spent>,
}

impl Spent {
    /// What has been spent since an earlier reading.
    pub fn since(self, earlier: Spent) -> Spent {
        Spent {
            steps: self.steps - earlier.steps,
            elements: self.elements - earlier.elements,
        }
    }
}

impl LoopProgress {
    /// Leaves out work that is done once, such as a `let` that this turn happened to need first.
    pub fn exclude(&mut self, once: Spent) {
        for mark in [&mut self.start, &mut self.turn_start] {
            mark.steps += once.steps;
            mark.elements += once.elements;
        }
    }

    /// The total if the turns to come are like the cheaper of the last two. A first turn is weaker
    /// evidence.
    fn forecast(&self, spent: Spent) -> Spent {
        let this = spent.since(self.turn_start);
        let each = match self.last_turn {
            Some(last) => Spent {
                steps: this.steps.min(last.steps),
                elements: this.elements.min(last.elements),
            },
            None => Spent {
                steps: this.steps / 10,
                elements: 0,
            },
        };
        // A few elements in a row say little, since a condition may pick them from many turns.
        let elements = if each.elements < 50 { 0 } else { each.elements };
        Spent {
            steps: spent
                .steps
                .saturating_add(each.steps.saturating_mul(self.turns_left)),
            elements: spent
                .elements
                .saturating_add(elements.saturating_mul(self.turns_left)),
        }
    }
}

/// The things still to be evaluated that loops and templates have made, by the span that declares
/// them. It tells early that they cannot all be done within the limit, as [`LoopProgress`] does for
/// a loop.
pub struct Backlog {
    /// For each span, how many are left, and the steps that the last two took.
    by_span: HashMap<Span, (u64, [u64; 2])>,
    /// The steps that had been spent when the last one was done.
    steps: u64,
}

impl Backlog {
    /// A backlog with one entry to do for each of `spans`.
    pub fn new(ev: &Evaluator, spans: impl IntoIterator<Item = Span>) -> Backlog {
        let mut spans: Vec<Span> = spans.into_iter().collect();
        spans.sort_unstable();
        // What is declared just once leaves nothing to foresee.
        let repeated = spans.chunk_by(Span::eq).filter(|same| same.len() > 1);
        let by_span = repeated
            .map(|same| (same[0], (same.len() as u64, [0; 2])))
            .collect();
        Backlog {
            by_span,
            steps: ev.spent.steps,
        }
    }

    /// Notes that one from this span is done, and halts if the rest would pass the limit.
    pub fn done(&mut self, ev: &mut Evaluator, span: Span) {
        let cost = ev.spent.steps - std::mem::replace(&mut self.steps, ev.spent.steps);
        let Some((left, recent)) = self.by_span.get_mut(&span) else {
            return;
        };
        *left = left.saturating_sub(1);
        let least_cost = cost.min(recent[0]).min(recent[1]);
        let forecast = ev
            .spent
            .steps
            .saturating_add(least_cost.saturating_mul(*left));
        if forecast > MAX_STEPS {
            ev.too_many_steps(span);
        }
        *recent = [recent[1], cost];
    }
}

impl Evaluator<'_> {
    /// Counts work that is about to be done.
    #[inline]
    pub fn spend(&mut self, steps: usize, span: Span) -> Result<(), ErrorReported> {
        self.spent.steps += steps as u64;
        if self.spent.steps > MAX_STEPS {
            return Err(self.too_many_steps(
                self.context
                    .loops
                    .first()
                    .map_or(span, |progress| progress.span),
            ));
        }
        // Small sums come too often to look ahead at each.
        if steps > 1000 {
            self.look_ahead()
        } else {
            Ok(())
        }
    }

    /// Runs `turn` so many times. It goes on after a turn that fails, since the others may be
    /// sound.
    pub(super) fn repeat(
        &mut self,
        turns: usize,
        span: Span,
        mut turn: impl FnMut(&mut Self, usize) -> Result<(), ErrorReported>,
    ) -> Result<(), ErrorReported> {
        self.spend(turns, span)?;
        let start = self.spent;
        self.context.loops.push(LoopProgress {
            span,
            start,
            turns_left: turns as u64,
            turn_start: start,
            last_turn: None,
        });
        let mut outcome = Ok(());
        for index in 0..turns {
            let spent = self.spent;
            if let Some(progress) = self.context.loops.last_mut() {
                progress.last_turn = (index > 0).then(|| spent.since(progress.turn_start));
                progress.turn_start = spent;
                progress.turns_left -= 1;
            }
            outcome = turn(self, index).and(outcome);
            if self.is_stopped() || (index % 64 == 1 && self.look_ahead().is_err()) {
                outcome = Err(ErrorReported);
                break;
            }
        }
        self.context.loops.pop();
        outcome
    }

    /// Halts if a loop under way is on course to pass a limit.
    fn look_ahead(&mut self) -> Result<(), ErrorReported> {
        for progress in &self.context.loops {
            // Only a loop that has already cost much is judged by its pace.
            let so_far = self.spent.since(progress.start);
            let forecast = progress.forecast(self.spent);
            if forecast.elements > MAX_ELEMENTS as u64 && so_far.elements > 10_000 {
                return Err(self.too_many_elements(progress.span));
            }
            if forecast.steps > MAX_STEPS && so_far.steps > 200_000 {
                return Err(self.too_many_steps(progress.span));
            }
        }
        Ok(())
    }

    #[cold]
    fn too_many_steps(&mut self, span: Span) -> ErrorReported {
        let diagnostic = Diagnostic::error(
            Code::Limit,
            "working this out takes more than the limit of 100 million steps",
        )
        .label(span, "")
        .help("check the bounds of the loops");
        self.halt(diagnostic)
    }

    pub fn too_many_elements(&mut self, span: Span) -> ErrorReported {
        self.halt(
            Diagnostic::error(
                Code::Limit,
                "this makes more than the limit of 1 million elements",
            )
            .label(span, ""),
        )
    }

    /// Counts a full name against the limit on all names.
    pub(super) fn count_name(&mut self, name: &str, span: Span) -> Result<(), ErrorReported> {
        self.name_bytes += name.len();
        if self.name_bytes > MAX_NAME_BYTES {
            let message = "the full names of the elements take more than the limit of 200 MB";
            let help = "use shorter names and indices, or fewer templates inside each other";
            return Err(self.halt(
                Diagnostic::error(Code::Limit, message)
                    .label(span, "")
                    .help(help),
            ));
        }
        Ok(())
    }

    pub fn too_many_routes(&mut self, span: Span) -> ErrorReported {
        let message = "this makes more than the limit of 4 million routes, rules and checks";
        self.halt(Diagnostic::error(Code::Limit, message).label(span, ""))
    }

    /// Refuses a list that is too long.
    pub(super) fn check_length(&mut self, length: f64, span: Span) -> Result<usize, ErrorReported> {
        if length > MAX_LIST as f64 {
            let message = "this has more members than the limit of 10 million";
            return Err(self.report(Diagnostic::error(Code::Limit, message).label(span, "")));
        }
        Ok(length as usize)
    }

    /// Reports an error after which nothing more is evaluated.
    pub(super) fn halt(&mut self, diagnostic: Diagnostic) -> ErrorReported {
        if !std::mem::replace(&mut self.halted, true) {
            self.diagnostics.add(diagnostic);
        }
        ErrorReported
    }
}
