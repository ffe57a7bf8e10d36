//! The order in which waiting loads go, and in which requests for resources are served.

use serde::Serialize;

use crate::{Expr, Formula};

/// A queue discipline: which waiting load goes next.
#[derive(Clone, Debug, Serialize)]
pub enum Order {
    Fifo,
    Lifo,
    /// By a rank that is evaluated once, as the load enters.
    OnEntry(Rank),
    /// By a rank that is evaluated for all waiting loads each time one can go.
    Pick(Rank),
}

impl Order {
    /// The formulas that rank a load. There are none if the order of arrival decides.
    pub fn keys(&self) -> &[Formula] {
        match self {
            Order::Fifo | Order::Lifo => &[],
            Order::OnEntry(rank) | Order::Pick(rank) => &rank.keys,
        }
    }
}

/// Numbers that are compared in turn. The lowest goes first, and a key that is left out counts as 0.
#[derive(Clone, Debug, Serialize)]
pub struct Rank {
    /// From one to [`Rank::MAX_KEYS`].
    pub keys: Vec<Formula>,
}

impl Rank {
    pub const MAX_KEYS: usize = 8;

    /// Whether any node of any key passes a test.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        self.keys.iter().any(|key| key.node.any(test))
    }
}
