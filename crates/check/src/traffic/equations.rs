//! Solves the traffic equations of a cycle of elements by sparse Gaussian elimination, which is
//! exact however often loads go round.

use std::collections::{BTreeMap, BTreeSet};

use crate::estimate::Estimator;

/// The rate through each element, given what comes from outside and, for each, how much of its rate
/// goes to each other. `None` if loads would go round for ever.
pub fn rates(
    mut inflow: Vec<f64>,
    mut shares: Vec<BTreeMap<usize, f64>>,
    budget: &mut Estimator,
) -> Option<Vec<f64>> {
    let mut senders = vec![BTreeSet::new(); inflow.len()];
    for (sender, targets) in shares.iter().enumerate() {
        for target in targets.keys() {
            senders[*target].insert(sender);
        }
    }
    // Markowitz order: taking a hub out early would join all its neighbours to each other.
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
        budget.spend(from.len() * targets.len())?;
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
    // Back substitution.
    let mut rates = inflow;
    for (member, leaving, from) in eliminated.into_iter().rev() {
        let received = from.iter().map(|(sender, share)| rates[*sender] * share);
        rates[member] = (rates[member] + received.sum::<f64>()) / leaving;
    }
    Some(rates)
}
