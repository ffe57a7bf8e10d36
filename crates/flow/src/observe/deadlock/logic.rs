//! A graph of *and* and *or*, solved for its least fixed point by unit propagation, as Horn clauses
//! are.
//!
//! A prospect that only its own coming true could bring about therefore stays false.

/// Something that may still happen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Prospect(u32);

impl Prospect {
    pub const SURE: Prospect = Prospect(0);
    pub const NEVER: Prospect = Prospect(1);

    pub fn known(holds: bool) -> Prospect {
        if holds {
            Prospect::SURE
        } else {
            Prospect::NEVER
        }
    }
}

/// The graph of prospects.
pub struct Logic {
    nodes: Vec<LogicNode>,
}

/// An *and* or an *or* of other prospects.
struct LogicNode {
    /// How many more of its parts must come true.
    missing: u32,
    /// The prospects that it is a part of.
    wholes: Vec<Prospect>,
}

impl Logic {
    pub fn new() -> Logic {
        Logic {
            nodes: [0, 1]
                .map(|missing| LogicNode {
                    missing,
                    wholes: Vec::new(),
                })
                .into(),
        }
    }

    pub fn any(&mut self, parts: impl IntoIterator<Item = Prospect>) -> Prospect {
        let parts: Vec<_> = parts
            .into_iter()
            .filter(|part| *part != Prospect::NEVER)
            .collect();
        match parts[..] {
            [] => Prospect::NEVER,
            [only] => only,
            _ if parts.contains(&Prospect::SURE) => Prospect::SURE,
            _ => self.add(1, &parts),
        }
    }

    pub fn all(&mut self, parts: impl IntoIterator<Item = Prospect>) -> Prospect {
        let parts: Vec<_> = parts
            .into_iter()
            .filter(|part| *part != Prospect::SURE)
            .collect();
        match parts[..] {
            [] => Prospect::SURE,
            [only] => only,
            _ if parts.contains(&Prospect::NEVER) => Prospect::NEVER,
            _ => self.add(parts.len() as u32, &parts),
        }
    }

    /// A prospect that [`Logic::define`] gives its meaning later, so that prospects may depend on
    /// each other in a circle.
    pub fn declare(&mut self) -> Prospect {
        self.add(1, &[])
    }

    pub fn define(&mut self, declared: Prospect, meaning: Prospect) {
        self.nodes[meaning.0 as usize].wholes.push(declared);
    }

    fn add(&mut self, missing: u32, parts: &[Prospect]) -> Prospect {
        let whole = Prospect(self.nodes.len() as u32);
        self.nodes.push(LogicNode {
            missing,
            wholes: Vec::new(),
        });
        for part in parts {
            self.define(whole, *part);
        }
        whole
    }

    /// Gives a test of whether a prospect may come true.
    pub fn solve(mut self) -> impl Fn(Prospect) -> bool {
        let mut come_true = vec![Prospect::SURE];
        while let Some(part) = come_true.pop() {
            for whole in std::mem::take(&mut self.nodes[part.0 as usize].wholes) {
                let missing = &mut self.nodes[whole.0 as usize].missing;
                if *missing == 1 {
                    come_true.push(whole);
                }
                *missing = missing.saturating_sub(1);
            }
        }
        move |prospect| self.nodes[prospect.0 as usize].missing == 0
    }
}
