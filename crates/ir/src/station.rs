//! The settings of stations, combiners and separators.

use serde::Serialize;

use crate::{ElementId, Formula, Holder, Order, Range, Rank, Time, Value, snapped};

/// An element whose servers work on loads.
#[derive(Clone, Debug, Serialize)]
pub struct Station {
    pub role: Role,
    /// The processing time of a load or a batch.
    pub time: Formula,
    pub servers: Servers,
    /// The capacity of the queue before the servers.
    pub queue: Option<u32>,
    pub order: Order,
    /// A watched condition. A server takes only the loads for which it holds.
    pub fits: Option<Formula>,
    /// The time after which a load whose setup or work has not begun is dropped (reneging).
    pub patience: Option<Formula>,
    pub shift: Option<ElementId>,
    /// The changeover time between loads of different keys.
    pub setup: Option<Formula>,
    /// What a setup is for. With none, it is the load's type.
    pub setup_key: Option<Formula>,
    /// What each server is set up for at the start.
    pub initial_key: Option<Value>,
    pub batch: Batch,
    /// The key that loads must share to be in one batch.
    pub batch_key: Option<Formula>,
    /// The time after its oldest load at which an incomplete batch is closed.
    pub max_wait: Option<Time>,
    /// The resources to seize: one, a [`Value::Any`], or a list of those that are all needed at
    /// once.
    pub needs: Option<Formula>,
    /// The resources for a setup, in the same form.
    pub setup_needs: Option<Formula>,
    /// The part of the work after which the resources are released.
    pub attended: Option<Formula>,
    /// The rank of its requests for resources.
    pub priority: Option<Rank>,
    /// Whether its loads take servers by their `order`, and its requests take resources, from worse
    /// ones.
    pub preempts: bool,
    /// How its own work goes on after it has been pre-empted.
    pub resume: Resume,
    pub holder: Option<Box<Holder>>,
}

impl Station {
    /// Whether a server takes several loads at a time: a batch, or what it packs.
    pub fn gathers(&self) -> bool {
        !self.batch.is_single() || matches!(self.role, Role::Combiner { .. })
    }

    /// Whether a waiting load may take the server of another.
    pub fn preempts_servers(&self) -> bool {
        self.preempts && !matches!(self.order, Order::Fifo)
    }

    /// The formulas that a server evaluates for the load that it works on.
    pub fn work_formulas(&self) -> impl Iterator<Item = &Formula> {
        let copies = match &self.role {
            Role::Separator { copies } => copies,
            Role::Plain | Role::Combiner { .. } => &None,
        };
        let sizes = match &self.batch {
            Batch::Range(sizes) => Some(sizes),
            Batch::Fixed(_) => None,
        };
        let priority = self.priority.iter().flat_map(|rank| &rank.keys);
        let optional = [
            &self.fits,
            &self.setup,
            &self.setup_key,
            &self.needs,
            &self.setup_needs,
            &self.attended,
            copies,
        ];
        let optional = optional.into_iter().flatten();
        optional.chain(priority).chain(sizes).chain([&self.time])
    }
}

/// What a station does to the loads that it works on.
#[derive(Clone, Debug, Serialize)]
pub enum Role {
    /// It passes each one on.
    Plain,
    /// It packs loads into a carrier. With `matching`, it takes only those whose value equals the
    /// carrier's.
    Combiner { matching: Option<Formula> },
    /// It unpacks a carrier or, with `copies`, turns one load into so many.
    Separator { copies: Option<Formula> },
}

/// How many servers a station has.
#[derive(Clone, Debug, Serialize)]
pub enum Servers {
    Fixed(u32),
    /// As many as `count` gives, which reads nothing but `steps`. That is a whole number, and
    /// `most`, which is above 0, at its highest.
    Roster {
        count: Formula,
        most: u32,
    },
    /// One for every load.
    Unlimited,
}

impl Servers {
    /// The most that are ever there. `None` if they are unlimited.
    pub fn most(&self) -> Option<u32> {
        match *self {
            Servers::Fixed(most) | Servers::Roster { most, .. } => Some(most),
            Servers::Unlimited => None,
        }
    }
}

/// How many loads a server works on together.
#[derive(Clone, Debug, Serialize)]
pub enum Batch {
    /// So many, which the server gathers.
    Fixed(u32),
    /// Between a least and a most, which wait in the queue. The watched formula gives a range or a
    /// number for the first load: see [`BatchSizes::of`].
    Range(Formula),
}

impl Batch {
    /// Whether a server takes one load at a time.
    pub fn is_single(&self) -> bool {
        matches!(self, Batch::Fixed(1))
    }

    /// The most loads in one batch, if that is known before the run.
    pub fn most(&self) -> Option<u32> {
        match self {
            Batch::Fixed(count) => Some(*count),
            Batch::Range(sizes) => Some(BatchSizes::of(sizes.constant()?)?.most),
        }
    }
}

/// The least and the most loads in a batch.
#[derive(Clone, Copy, Debug)]
pub struct BatchSizes {
    pub least: u32,
    pub most: u32,
}

impl BatchSizes {
    /// The sizes that a range or a number stands for, if those are whole and 1 or more. The most
    /// may be `unlimited`.
    pub fn of(value: &Value) -> Option<BatchSizes> {
        let (least, most) = match value {
            Value::Range(range) => {
                let Range {
                    start,
                    end,
                    inclusive,
                } = **range;
                (start, if inclusive { end } else { end - 1.0 })
            }
            _ => value.number().map(|size| (snapped(size), snapped(size)))?,
        };
        let are_whole = least.fract() == 0.0 && (most.fract() == 0.0 || most == f64::INFINITY);
        (are_whole && 1.0 <= least && least <= most).then_some(BatchSizes {
            least: least as u32,
            most: most as u32,
        })
    }
}

/// How work goes on after it has been pre-empted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Resume {
    /// It takes the time that was left.
    Continue,
    /// It takes the same drawn time again.
    Restart,
}
