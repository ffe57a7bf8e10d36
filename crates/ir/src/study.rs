//! What is asked of many runs: a precision, or the best of some variants.

use diorama_base::source::Span;
use serde::Serialize;

use super::{Expect, Param, Side};

#[derive(Clone, Debug, Serialize)]
pub struct Precision {
    /// How wide the 95 % half-widths may be, as a share of their means. Above 0.
    pub share: f64,
    /// Numbers. With none, it is about the figures of the headline.
    pub of: Vec<Side>,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize)]
pub struct Experiment {
    /// Empty for the one that only the caller has asked for.
    pub name: String,
    /// A variant takes one choice from each axis. An axis is one param of `vary`, or all the `cases`. None is empty.
    pub axes: Vec<Vec<Choice>>,
    pub goal: Option<Goal>,
    pub subject_to: Option<Expect>,
    /// Whether the model or the caller has said how many replications to make.
    pub has_replications: bool,
}

/// The params that are set together.
pub type Choice = Vec<Setting>;

#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    pub param: Param,
    /// The expression to set the param to, which gives the value exactly.
    pub source: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Goal {
    pub is_maximized: bool,
    pub measure: Side,
}

impl Experiment {
    pub const MAX_VARIANTS: usize = 1_000_000;

    pub fn variant_count(&self) -> usize {
        self.axes
            .iter()
            .fold(1, |count, axis| count.saturating_mul(axis.len()))
    }

    /// The last axis changes fastest.
    pub fn variant(&self, index: usize) -> Vec<&Setting> {
        let mut stride = self.variant_count();
        let choices = self.axes.iter().flat_map(|axis| {
            stride /= axis.len();
            &axis[index / stride % axis.len()]
        });
        choices.collect()
    }
}
