//! How many vehicles handle loads or charge at one node at once. They are points, so nothing keeps them apart.

use crate::diagnostic::Diagnostic;
use crate::engine::flow::plan::Plan;
use crate::ir::Time;

pub struct Crowding {
    /// For each node: how many are busy there, and since when.
    busy: Vec<(u32, Time)>,
    /// The most that have been busy at one node for some time, and the first node that had so many.
    most: (u32, u32),
}

impl Crowding {
    pub fn new(nodes: usize) -> Crowding {
        Crowding { busy: vec![(0, Time::ZERO); nodes], most: (0, 0) }
    }

    /// A vehicle has become busy at a node that has no `capacity`, or ceased to be.
    pub fn count(&mut self, node: u32, is_busy: bool, now: Time) {
        let (count, since) = &mut self.busy[node as usize];
        if now > *since && *count > self.most.0 {
            self.most = (*count, node);
        }
        *count = if is_busy { *count + 1 } else { *count - 1 };
        *since = now;
    }

    pub fn warning(&self, plan: &Plan, now: Time) -> Option<Diagnostic> {
        let lasting = self.busy.iter().zip(0..).filter(|((_, since), _)| now > *since);
        let still_busy = lasting.map(|((count, _), node)| (*count, node));
        let (most, node) = still_busy.fold(self.most, |most, other| if other.0 > most.0 { other } else { most });
        let node = plan.element(plan.roads.network.nodes.get(node as usize).filter(|_| most > 1)?.element);
        let message = format!("{most} vehicles handled loads or charged at `{}` at once", node.name);
        let help = "vehicles take no room; give the node a `capacity` that says how many fit";
        Some(Diagnostic::warning("crowded", message).label(node.span, "").help(help))
    }
}
