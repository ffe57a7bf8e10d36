//! The callbacks that look on during a run.

use std::ops::ControlFlow;

use diorama_ir::{ElementId, LoadTypeId, Time};

/// Those who look on during a run. They change no result.
#[derive(Default)]
pub struct Observers<'a> {
    pub trace: Option<&'a mut dyn FnMut(TraceRow)>,
    /// Told the clock every few milliseconds; `Break` cancels the run.
    pub progress: Option<&'a dyn Fn(Time) -> ControlFlow<()>>,
    /// Told the bytes that the loads are about to take. It may hold the run up until there is room for them.
    pub claim_memory: Option<&'a dyn Fn(usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TraceRow {
    pub time: Time,
    /// Loads are numbered from 1 through the whole model.
    pub load: Option<(u64, LoadTypeId)>,
    pub element: ElementId,
    pub event: &'static str,
}
