//! The gaps between a source's arrivals, and how they follow `steps`.

use std::sync::Arc;

use diorama_ir::{Distribution, ElementId, Expr, Formula, Operator, Source, Time, Timing};

use super::usage::Usage;
use super::{TICK, World};

impl World<'_> {
    pub(super) fn start_gap(&mut self, id: ElementId, source: &Source) {
        let arrivals = self.state(id).source.arrivals;
        self.state_mut(id).source.gap_left = match &source.timing {
            Timing::Every { gap, .. } => Some(self.draw_gap(id, gap)),
            Timing::Arrivals(table) => table
                .times
                .get(arrivals)
                .map(|next| *next - table.times[arrivals - 1]),
            _ => None,
        };
    }

    fn draw_gap(&mut self, id: ElementId, gap: &Formula) -> Time {
        if gap.node.any(&|node| matches!(node, Expr::Steps(_))) {
            self.state_mut(id).source.gap_scaled = Some(self.now);
        }
        self.time(id, "every", gap, None)
    }

    /// The mean of a gap, with its `steps` as they are at `time`, and all else as it is now. It knows sums and products of `steps`,
    /// `uniform_int` and what draws nothing.
    fn mean_of(&self, formula: &Formula, time: Time) -> f64 {
        let mean = |node: &Arc<Expr>| {
            self.mean_of(
                &Formula {
                    node: node.clone(),
                    span: formula.span,
                },
                time,
            )
        };
        match &*formula.node {
            Expr::Steps(steps) => steps.at(time).0.number().unwrap(),
            Expr::Operate {
                operator: Operator::Add,
                left,
                right,
                ..
            } => mean(left) + mean(right),
            Expr::Operate {
                operator: Operator::Multiply,
                left,
                right,
                ..
            } => mean(left) * mean(right),
            Expr::Draw {
                distribution: Distribution::UniformInt,
                parameters,
                ..
            } => (mean(&parameters[0]) + mean(&parameters[1])) / 2.0,
            node => {
                assert!(
                    !node.any(&|node| matches!(node, Expr::Steps(_) | Expr::Draw { .. })),
                    "no mean is known"
                );
                self.eval(formula, None).number().unwrap()
            }
        }
    }

    pub(super) fn scale_gaps(&mut self) -> bool {
        self.sources()
            .any(|(id, source)| self.scale_gap(id, source))
    }

    fn scale_gap(&mut self, id: ElementId, source: &Source) -> bool {
        let state = &self.state(id).source;
        let (Timing::Every { gap, .. }, Some(scaled), Some(left)) =
            (&source.timing, state.gap_scaled, state.gap_left)
        else {
            return false;
        };
        let old = self.mean_of(gap, scaled);
        let new = self.mean_of(gap, self.now);
        self.state_mut(id).source.gap_scaled = Some(self.now);
        if new == old {
            return false;
        }
        if old == 0.0 || old.is_infinite() {
            self.note(Usage::GapIsDrawnAnew);
            self.start_gap(id, source);
        } else if left > Time::ZERO {
            self.note(Usage::GapIsScaled);
            let scaled = Time::from_seconds(left.seconds() * new / old);
            if scaled < Time::NEVER && !scaled.0.is_multiple_of(TICK.0) {
                self.lose_exactness();
            }
            self.state_mut(id).source.gap_left = Some(scaled);
        }
        true
    }
}
