//! The long-run flow out of a source.

use diorama_ir::{AttributeDraw, LoadId, LoadTypeId, Source, Timing, Value, WhenBlocked};

use super::solver::{Flow, Traffic};
use crate::estimate::{Estimate, Profile};

/// The most classes of one type. Past this, further attributes no longer split it.
const MAX_CLASSES: usize = 64;

/// The stand-in for the rate of a saturated source: more loads a second than a clock of nanoseconds
/// can tell apart.
pub const SATURATED_RATE: f64 = 1e12;

impl Traffic<'_, '_> {
    /// The flow that a source creates, if it is steady and known.
    pub(super) fn source_flow(&mut self, source: &Source, is_never_blocked: bool) -> Option<Flow> {
        if source.limit.is_some() {
            return None;
        }
        let is_steady = source.when_blocked == WhenBlocked::Queue || is_never_blocked;
        let arrivals = match &source.timing {
            Timing::Saturated if source.shift.is_none() => SATURATED_RATE,
            Timing::Every { gap, .. } if is_steady => {
                1.0 / self.estimator.mean(gap, None).filter(|gap| *gap > 0.0)?
            }
            Timing::Rate(rate) if is_steady => self.time_average(rate)?,
            _ => return None,
        };
        let batch = source
            .batch
            .as_ref()
            .map_or(Some(1.0), |batch| self.estimator.mean(batch, None))?;
        let rate = arrivals * batch * self.shift_share(source.shift);
        let mut flow = Flow::default();
        let load_types = self.estimator.estimate(&source.load.node, None)?;
        for (load_type, share) in load_types.outcomes()? {
            let Value::LoadType(load_type) = load_type else {
                return None;
            };
            for (class, chance) in self.classes_of(*load_type, source) {
                flow.insert(class, rate * share * chance);
            }
        }
        self.estimator.spend(flow.len())?;
        Some(flow)
    }

    /// The classes that a source's loads of one type fall into, with their shares. Keeping the
    /// attributes apart keeps two conditions that read the same one in step.
    fn classes_of(&mut self, load_type: LoadTypeId, source: &Source) -> Vec<(LoadId, f64)> {
        let is_as_declared = source.attributes.is_empty();
        if let Some(classes) = self.classes.get(&load_type).filter(|_| is_as_declared) {
            return classes.clone();
        }
        let bare = Profile {
            load_type,
            attributes: Vec::new(),
        };
        let mut classes = vec![(self.estimator.add(bare), 1.0)];
        let draws = self.graph.model.load_types[load_type.index()].draws(&source.attributes);
        for AttributeDraw {
            attribute, formula, ..
        } in draws
        {
            let room = MAX_CLASSES / classes.len();
            for (class, share) in std::mem::take(&mut classes) {
                let cases = match self.estimator.first_value(attribute, formula, class) {
                    Some(Estimate::Among(outcomes)) if outcomes.len() <= room => outcomes
                        .into_iter()
                        .map(|(value, chance)| (Some(Estimate::certain(value)), chance))
                        .collect(),
                    other => vec![(other, 1.0)],
                };
                for (estimate, chance) in cases {
                    let mut profile = self.estimator.profile(class).clone();
                    profile.attributes.retain(|(drawn, _)| *drawn != attribute);
                    profile.attributes.push((attribute, estimate));
                    classes.push((self.estimator.add(profile), share * chance));
                }
            }
        }
        if is_as_declared {
            self.classes.insert(load_type, classes.clone());
        }
        classes
    }
}
