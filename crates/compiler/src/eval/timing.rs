//! Checks that a formula reads only what exists at the time when it is evaluated.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::types::Type;
use super::value::{Form, Reads, Value};
use crate::catalog::{Kind, Kinds, Timing};

/// The help for a watched formula that changes with the clock at no known moment.
const RUNNING_CLOCK: &str = "the clock never stands still: use `steps`, a shift, or a comparison of `now` or `load.age` with something steady";

/// Where a formula may read `slot`.
pub(super) const MEANING_OF_SLOT: &str = "`slot` has a meaning only in a rack's `put` and `fits`, and in the `load_time` and `unload_time` of a fleet that serves one";

/// Where a formula may read `stop`.
pub(super) const MEANING_OF_STOP: &str = "`stop` has a meaning only in a fleet's `stop_time` and `stop_when` and at its event `stop`, for a route whose `via` lists records";

/// Whether a server may be at hand for a formula of an element of this kind. For a rule or a tally,
/// that also depends on the event.
fn has_server(timing: Timing, owner: Option<Kind>) -> bool {
    use Timing::*;
    matches!(
        timing,
        EachJob | EachChange | EachStop | EachEvent | WatchedJob
    ) && !matches!(owner, Some(Kind::Source | Kind::Buffer | Kind::Rack))
}

impl Evaluator<'_> {
    /// Refuses what a formula cannot read at the time when it is evaluated.
    pub fn require_timing(
        &mut self,
        value: &Value,
        timing: Timing,
        subject: &str,
        span: Span,
    ) -> Result<(), ErrorReported> {
        if value.as_known().is_some() {
            return Ok(());
        }
        let reads = self.stage(value, span)?.reads;
        let owner = self.context.owner.and_then(|owner| self.kind_of(owner));
        let only_places =
            owner.is_some_and(|kind| Kinds::CONSTRAINED.and(Kind::Constraint).has(kind));
        self.scene.is_read |= reads.any_of(Reads::SCENE) && !only_places;
        // Each of these is something that a formula may read, with the help for refusing it.
        let after_run = (
            Reads::RESULTS,
            "results exist only in `report` and `expect`; during the run, read live state such as `x.content`, or count in a `var`",
        );
        let previous = (
            Reads::PREVIOUS,
            "`previous` has a meaning only in a station's `setup`, `pick` and `fits`, and in a fleet's `pick`",
        );
        let no_load = (
            Reads::LOAD,
            "there is no load at hand when this is worked out",
        );
        let chance = (
            Reads::CHANCE,
            "this is looked at again and again: keep a draw in an attribute or a `var`, or give routes a `weight`",
        );
        let clock = (Reads::CLOCK, RUNNING_CLOCK);
        let scene = if reads.any_of(Reads::PROGRESS) {
            (
                Reads::PROGRESS,
                "that is for scenes; the flow can go by a station's `start` and `finish`, and a fleet by its `charge_below`",
            )
        } else {
            (
                Reads::SCENE,
                "the flow can read only the places of things that stand still",
            )
        };
        let probed = (
            Reads::CHANCE,
            "keep a draw in an attribute or a `var`, and watch that",
        );
        let redrawn = (
            Reads::CHANCE,
            "it is worked out again and again: keep a draw in an attribute of the load",
        );
        let changing = (
            Reads::STATE | Reads::CLOCK | Reads::DEADLINE | Reads::STEPS,
            "it reads only the load and the slot; `put` and a route's `when` may read what changes",
        );
        let only_at_start = "it is worked out once, at the start: give a value or a distribution";
        let any_clock = (Reads::CLOCK | Reads::DEADLINE | Reads::STEPS, only_at_start);
        let state = (Reads::STATE, only_at_start);
        let only_steps = (
            reads.without(Reads::STEPS),
            "it can change only through `steps(at: …, values: …)`",
        );
        let refused: &[(Reads, &str)] = match timing {
            // A list of families is known too, though not as one value.
            Timing::Fixed if reads == Reads::NOTHING && matches!(value.form, Form::List(_)) => &[],
            Timing::Fixed => return self.require_known(value, subject, span).map(|_| ()),
            Timing::Stepped => &[only_steps],
            Timing::EachTime | Timing::EachStop => &[after_run, previous, no_load, scene],
            Timing::AtStart if reads.any_of(Reads::SCENE) => &[after_run, previous, no_load],
            Timing::AtStart => &[after_run, previous, no_load, any_clock, state],
            Timing::EachStep => &[after_run, previous, no_load],
            Timing::Probed => &[after_run, previous, no_load, probed],
            Timing::EachLoad
            | Timing::EachHandling
            | Timing::EachVisit
            | Timing::EachJob
            | Timing::EachBody
            | Timing::EachEvent => &[after_run, previous, scene],
            Timing::EachChange => &[after_run, scene],
            Timing::EachCall => &[after_run, scene, redrawn],
            Timing::EachSlot => &[after_run, previous, scene, redrawn],
            Timing::LoadAndSlot => &[after_run, previous, scene, redrawn, changing],
            Timing::Watched => &[after_run, previous, no_load, chance, scene, clock],
            Timing::WatchedLoad | Timing::WatchedVisit => {
                &[after_run, previous, chance, scene, clock]
            }
            Timing::WatchedJob => &[after_run, chance, scene, clock],
            Timing::AfterRun => &[
                previous,
                (
                    Reads::LOAD,
                    "there is no load after the run; a `tally` gathers values from loads",
                ),
            ],
        };
        let own = (
            Reads::OWN,
            "desires, and what reads `self`, belong in a crowd or a `force`",
        );
        let own = (!matches!(timing, Timing::EachStep | Timing::AtStart)).then_some(&own);
        let server = (
            Reads::SERVER,
            "`server` has a meaning once a load has a server: in such fields as `time` and `fits`, on `start` and `finish`, and in a breakdown",
        );
        let server = (!has_server(timing, owner)).then_some(&server);
        let trip = (Reads::TRIP, "`trip` has a meaning only in a fleet's `pick`");
        let trip = (timing != Timing::EachCall).then_some(&trip);
        let has_slot = matches!(
            timing,
            Timing::EachHandling | Timing::EachSlot | Timing::LoadAndSlot
        );
        let slot = (!has_slot).then_some(&(Reads::SLOT, MEANING_OF_SLOT));
        let has_stop = matches!(
            timing,
            Timing::EachVisit | Timing::WatchedVisit | Timing::EachEvent
        );
        let stop = (!has_stop).then_some(&(Reads::STOP, MEANING_OF_STOP));
        let Some(&(what, help)) = own
            .into_iter()
            .chain(server)
            .chain(trip)
            .chain(slot)
            .chain(stop)
            .chain(refused)
            .find(|(what, _)| reads.any_of(*what))
        else {
            return Ok(());
        };
        let what = what.intersection(reads);
        let diagnostic = Diagnostic::error(
            Code::Formula,
            format!("{subject} cannot take a formula that {}", what.describe()),
        );
        Err(self.report(
            diagnostic
                .label(span, format!("this {}", what.describe()))
                .help(help),
        ))
    }

    /// Refuses a key that loads may wait for, if the run cannot tell when the clock will change it.
    pub fn require_watchable_key(
        &mut self,
        value: &Value,
        name: &str,
        span: Span,
    ) -> Result<(), ErrorReported> {
        if value.as_known().is_some() || !self.stage(value, span)?.reads.any_of(Reads::CLOCK) {
            return Ok(());
        }
        let what = Reads::CLOCK.describe();
        let message =
            format!("`{name}` can keep a load waiting, so it cannot take a formula that {what}");
        let help =
            format!("{RUNNING_CLOCK}; or read `load.created`, or an attribute that a rule sets");
        let diagnostic = Diagnostic::error(Code::Formula, message);
        Err(self.report(diagnostic.label(span, format!("this {what}")).help(help)))
    }

    /// Checks a value that is evaluated once the run is over.
    pub(super) fn require_after_run(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<(), ErrorReported> {
        self.refuse_keys(value, subject, span)?;
        self.require_timing(value, Timing::AfterRun, subject, span)
    }

    /// Refuses a list that mixes dimensions, which only a rank can take.
    fn refuse_keys(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<(), ErrorReported> {
        if !value.ty.contains(&|part| *part == Type::Keys) {
            return Ok(());
        }
        let message = format!("{subject} cannot take {}", Type::Keys.describe());
        let help = "only `order`, `pick` and `priority` do; a record, as in `{ a: …, b: … }`, may mix dimensions anywhere";
        let diagnostic = Diagnostic::error(Code::Dimension, message).label(span, "");
        Err(self.report(diagnostic.help(help)))
    }

    /// Refuses a load as what a `var` or an attribute keeps, since those may outlive it.
    pub(super) fn require_storable(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<(), ErrorReported> {
        self.refuse_keys(value, subject, span)?;
        if !value.ty.contains(&|part| *part == Type::Load) {
            return Ok(());
        }
        let diagnostic = Diagnostic::error(Code::Type, format!("{subject} cannot keep a load"));
        Err(self.report(
            diagnostic
                .label(span, "")
                .help("keep something of the load, such as `load.id`"),
        ))
    }
}
