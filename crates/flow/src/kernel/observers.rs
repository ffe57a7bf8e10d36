//! The callbacks that look on during a run.

use std::fmt;
use std::ops::ControlFlow;

use diorama_ir::{ElementId, EventKind, LoadTypeId, Model, Time};

/// The callbacks that look on during a run. They change no result.
#[derive(Default)]
pub struct Observers<'a> {
    pub trace: Option<&'a mut dyn FnMut(TraceRow)>,
    /// Whether the trace waits for `Simulation::start_trace`. Until then loads are only numbered,
    /// which costs much less.
    pub defers_trace: bool,
    /// Told the clock every few milliseconds; `Break` cancels the run.
    pub progress: Option<&'a dyn Fn(Time) -> ControlFlow<()>>,
    /// Told the bytes that the loads are about to take. It may hold the run up until there is room
    /// for them.
    pub claim_memory: Option<&'a dyn Fn(usize)>,
}

/// One row of the trace: what happened, when, where, and to which load.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TraceRow {
    pub time: Time,
    /// Loads are numbered from 1 through the whole model.
    pub load: Option<(u64, LoadTypeId)>,
    pub element: ElementId,
    pub event: TraceEvent,
    /// The fleet and the number of the vehicle that departs or arrives.
    pub vehicle: Option<(ElementId, u32)>,
}

/// What a row of the trace tells: an event that rules can hear, the creation, packing or
/// unpacking of a load, a unit of a resource that it takes or gives, or an end of a vehicle's trip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceEvent {
    Create,
    Pack,
    Unpack,
    Take,
    Give,
    Depart,
    Arrive,
    Enter,
    Leave,
    Drop,
    Start,
    Finish,
    Preempt,
    Stop,
    Cover,
    Uncover,
    Block,
    Clear,
    Fail,
    Repaired,
}

impl TraceRow {
    /// The name of its vehicle, as a model writes it.
    pub fn vehicle_name(&self, model: &Model) -> Option<String> {
        let (fleet, number) = self.vehicle?;
        let fleet = &model.elements[fleet.index()];
        Some(match fleet.kind.unit_count() {
            1 => fleet.name.clone(),
            _ => format!("{}.each[{number}]", fleet.name),
        })
    }
}

impl TraceEvent {
    /// The word for it in the trace's `event` column.
    pub fn name(self) -> &'static str {
        match self {
            TraceEvent::Create => "create",
            TraceEvent::Pack => "pack",
            TraceEvent::Unpack => "unpack",
            TraceEvent::Take => "take",
            TraceEvent::Give => "give",
            TraceEvent::Depart => "depart",
            TraceEvent::Arrive => "arrive",
            TraceEvent::Enter => "enter",
            TraceEvent::Leave => "leave",
            TraceEvent::Drop => "drop",
            TraceEvent::Start => "start",
            TraceEvent::Finish => "finish",
            TraceEvent::Preempt => "preempt",
            TraceEvent::Stop => "stop",
            TraceEvent::Cover => "cover",
            TraceEvent::Uncover => "uncover",
            TraceEvent::Block => "block",
            TraceEvent::Clear => "clear",
            TraceEvent::Fail => "fail",
            TraceEvent::Repaired => "repaired",
        }
    }
}

impl From<EventKind> for TraceEvent {
    fn from(kind: EventKind) -> TraceEvent {
        match kind {
            EventKind::Enter => TraceEvent::Enter,
            EventKind::Leave => TraceEvent::Leave,
            EventKind::Drop => TraceEvent::Drop,
            EventKind::Start => TraceEvent::Start,
            EventKind::Finish => TraceEvent::Finish,
            EventKind::Preempt => TraceEvent::Preempt,
            EventKind::Stop => TraceEvent::Stop,
            EventKind::Cover => TraceEvent::Cover,
            EventKind::Uncover => TraceEvent::Uncover,
            EventKind::Block => TraceEvent::Block,
            EventKind::Clear => TraceEvent::Clear,
            EventKind::Fail => TraceEvent::Fail,
            EventKind::Repaired => TraceEvent::Repaired,
        }
    }
}

impl fmt::Display for TraceEvent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
