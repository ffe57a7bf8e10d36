//! What is asked of many runs: a precision, or the best of some variants.

use diorama_base::source::Span;
use serde::Serialize;

use crate::{Expect, Param, Side};

/// The precision that a study adds replications to reach.
#[derive(Clone, Debug, Serialize)]
pub struct Precision {
    /// The greatest 95 % half-width, as a share of the mean. It is above 0.
    pub share: f64,
    /// The numbers that must reach it. With none, those are the figures of the headline.
    pub of: Vec<Side>,
    pub span: Span,
}

/// A parameter sweep: the variants to run, and how to pick the best.
#[derive(Clone, Debug, Serialize)]
pub struct Experiment {
    /// Its name, which is empty for the one that only the caller has asked for.
    pub name: String,
    /// A variant takes one choice from each axis. An axis is one param of `vary`, or all the
    /// `cases`. None is empty. The model of one variant has no axes.
    pub axes: Vec<Vec<Choice>>,
    pub goal: Option<Goal>,
    /// The condition that a variant must meet to count as the best.
    pub subject_to: Option<Expect>,
    /// Whether the model or the caller has said how many replications to make.
    pub has_replications: bool,
}

/// The params that are set together.
pub type Choice = Vec<Setting>;

/// The value of one param in a variant.
#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    pub param: Param,
    /// The expression to set the param to, which gives the value exactly.
    pub source: String,
}

/// The objective of an experiment.
#[derive(Clone, Debug, Serialize)]
pub struct Goal {
    pub is_maximized: bool,
    pub measure: Side,
}

impl Experiment {
    /// The most variants in one experiment.
    pub const MAX_VARIANTS: usize = 1_000_000;

    /// The number of variants: the product of the lengths of the axes.
    pub fn variant_count(&self) -> usize {
        self.axes
            .iter()
            .fold(1, |count, axis| count.saturating_mul(axis.len()))
    }

    /// The settings of one variant. The last axis changes fastest.
    pub fn variant(&self, index: usize) -> Vec<&Setting> {
        let mut stride = self.variant_count();
        let mut settings = Vec::new();
        for axis in &self.axes {
            stride /= axis.len();
            settings.extend(&axis[index / stride % axis.len()]);
        }
        settings
    }
}
