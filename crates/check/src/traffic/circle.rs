//! The traffic equations of a group of elements that loads can go round in, solved by elimination.

use std::collections::{BTreeMap, BTreeSet};

use crate::estimate::Estimator;

/// The rate through each element, given what comes from outside and, for each, how much of its rate goes to each other.
/// `None` if loads would go round for ever.
pub fn rates(
    mut inflow: Vec<f64>,
    mut shares: Vec<BTreeMap<usize, f64>>,
    allowance: &mut Estimator,
) -> Option<Vec<f64>> {
    let mut senders = vec![BTreeSet::new(); inflow.len()];
    for (sender, targets) in shares.iter().enumerate() {
        for target in targets.keys() {
            senders[*target].extend([sender]);
        }
    }
    // Taking a hub out early would join all its neighbours to each other.
    let mut order: Vec<_> = (0..inflow.len()).collect();
    order.sort_by_key(|member| senders[*member].len() * shares[*member].len());
    let mut eliminated = Vec::new();
    for member in order {
        let mut targets = std::mem::take(&mut shares[member]);
        let leaving = 1.0 - targets.remove(&member).unwrap_or(0.0);
        let from = std::mem::take(&mut senders[member]);
        let from: Vec<_> = from
            .into_iter()
            .filter_map(|sender| Some((sender, shares[sender].remove(&member)?)))
            .collect();
        allowance.spend(from.len() * targets.len())?;
        if leaving < 1e-9 {
            return None;
        }
        for (target, onward) in targets {
            inflow[target] += inflow[member] * onward / leaving;
            for &(sender, share) in &from {
                *shares[sender].entry(target).or_insert(0.0) += share * onward / leaving;
                senders[target].insert(sender);
            }
        }
        eliminated.push((member, leaving, from));
    }
    let mut rates = inflow;
    for (member, leaving, from) in eliminated.into_iter().rev() {
        rates[member] = (rates[member]
            + from
                .iter()
                .map(|(sender, share)| rates[*sender] * share)
                .sum::<f64>())
            / leaving;
    }
    Some(rates)
}
