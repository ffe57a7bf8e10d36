//! The code of random draws. It takes the same numbers from the stream as the interpreter does.

use std::cmp::Ordering::Less;
use std::sync::Arc;

use diorama_ir::{Distribution, Expr, Value};

use super::compiler::{Compiler, Traits};
use super::{Code, Frame, Word, arithmetic};
use crate::random::{Sampler, weighted};

impl<'m> Compiler<'m> {
    pub(super) fn draw(
        &mut self,
        distribution: Distribution,
        parameters: &'m [Arc<Expr>],
        traits: &mut Traits,
    ) -> Option<Code> {
        match (distribution, parameters) {
            (Distribution::Choice, [values]) if let Some(values) = constant_list(values) => {
                let words: Vec<_> = values.iter().map(|value| self.intern(value)).collect();
                Some(Code::try_call(move |frame| choose_evenly(&words, frame)))
            }
            (Distribution::Choice, [values]) => {
                let values = self.compound(values, traits)?;
                Some(Code::try_call(move |frame| {
                    choose_evenly(frame.symbols.members(values.run(frame))?, frame)
                }))
            }
            (Distribution::Choice, [values, weights])
                if let Some((values, weights)) =
                    constant_list(values).zip(constant_list(weights)) =>
            {
                self.weighted_choice(values, weights)
            }
            (Distribution::Choice, [values, weights]) => {
                let values = self.compound(values, traits)?;
                let weights = self.compound(weights, traits)?;
                Some(Code::try_call(move |frame| {
                    let values = frame.symbols.members(values.run(frame))?;
                    choose_by_weights(values, frame.symbols.members(weights.run(frame))?, frame)
                }))
            }
            (Distribution::Chance, [probability]) => {
                let probability = self.part(probability, traits);
                Some(Code::try_call(move |frame| {
                    let probability = probability.run(frame).float();
                    let is_sound = (0.0..=1.0).contains(&probability);
                    is_sound.then(|| Word::of_bool(frame.stream.unit() < probability))
                }))
            }
            _ if let Some(sampler) = crate::draw::constant_sampler(distribution, parameters) => {
                Some(Code::call(move |frame| {
                    Word::of_number(sampler.draw(frame.stream))
                }))
            }
            _ => arithmetic::of_numbers(self.parts(parameters, traits), move |numbers, frame| {
                let sampler = Sampler::new(distribution, numbers)?;
                Some(Word::of_number(sampler.draw(frame.stream)))
            }),
        }
    }

    /// A choice by constant weights is a binary search among their running sums.
    fn weighted_choice(&mut self, values: &[Value], weights: &[Value]) -> Option<Code> {
        if values.len() != weights.len() {
            return None;
        }
        let mut total = 0.0;
        let mut sums = Vec::new();
        let mut words = Vec::new();
        for (value, weight) in values.iter().zip(weights) {
            if value.is_blank() || weight.is_blank() {
                continue;
            }
            let weight = weight.number().filter(|w| (0.0..=f64::MAX).contains(w))?;
            if weight > 0.0 {
                total += weight;
                sums.push(total);
                words.push(self.intern(value));
            }
        }
        // The last value takes whatever the others leave.
        sums.pop()?;
        Some(Code::call(move |frame| {
            let threshold = total * frame.stream.unit();
            words[sums.partition_point(|sum| threshold.partial_cmp(sum) != Some(Less))]
        }))
    }
}

#[inline(always)]
fn choose_evenly(values: &[Word], frame: &mut Frame) -> Option<Word> {
    if values.is_empty() {
        return None;
    }
    // After a blank, the interpreter draws again.
    let chosen = values[frame.stream.below(values.len() as u64) as usize];
    chosen.is_known().then_some(chosen)
}

#[inline(always)]
fn choose_by_weights(values: &[Word], weights: &[Word], frame: &mut Frame) -> Option<Word> {
    let weights = weights.iter().map(|weight| weight.float());
    let are_sound = values.len() == weights.len()
        && values.iter().all(|value| value.is_known())
        && weights
            .clone()
            .all(|weight| (0.0..=f64::MAX).contains(&weight));
    let index = weighted(weights, frame.stream.unit()).filter(|_| are_sound)?;
    Some(values[index])
}

fn constant_list(expr: &Expr) -> Option<&[Value]> {
    match expr {
        Expr::Constant(Value::List(members)) => Some(members),
        _ => None,
    }
}
