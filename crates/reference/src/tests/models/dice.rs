//! The choices that make up a model. A die of 0 always gives the plainest, which lets a failing model shrink.

/// A part of the language.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    /// Sources, buffers, stations, placed belts and routes.
    Line,
    /// Inline belts, sorters, gates, sensors, patience and rules.
    Controls,
    /// Two routes to stations, with `dispatch: "shortest"`.
    Forks,
    /// `order`, `pick` and setups.
    Ranking,
    /// Batches, combiners and separators.
    Batches,
    /// Shifts and breakdowns.
    Stops,
    Resources,
    /// Sources with `on` or `with`, and gaps that follow `steps`.
    Triggers,
    Vehicles,
    /// `take` and `give`.
    Holding,
    /// Rosters, unlimited servers, patience at a station, and `dropped` routes.
    Staffing,
    /// `fits`, `server`, ranks of several keys, and blank setup keys.
    Pairing,
    /// Batches between a least and a most.
    Ranges,
    Preemption,
    /// `on`, `first`, `wear` and `ending`, and units that are away.
    PlannedStops,
    /// People who walk.
    Walking,
}

/// The topics that a model may use beside [`Topic::Line`].
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    /// Those that come up far more often than they otherwise would.
    pub stressed: &'static [Topic],
    pub others: &'static [Topic],
}

impl Scope {
    pub fn allows(self, topic: Topic) -> bool {
        topic == Topic::Line || self.stressed.contains(&topic) || self.others.contains(&topic)
    }
}

pub struct Dice<'a> {
    pub rolls: std::slice::Iter<'a, u8>,
    pub scope: Scope,
}

impl Dice<'_> {
    pub fn below(&mut self, count: usize) -> usize {
        usize::from(*self.rolls.next().expect("there are enough dice")) * count / 256
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// True once in so many times, if the scope allows the topic. If it is stressed, a third of the other times too.
    pub fn once_in(&mut self, times: usize, topic: Topic) -> bool {
        let failing_faces = if self.scope.stressed.contains(&topic) {
            2 * (times - 1)
        } else {
            3 * (times - 1)
        };
        self.below(3 * times) >= failing_faces && self.scope.allows(topic)
    }

    /// One of the choices once in so many times, and otherwise nothing.
    pub fn maybe(&mut self, times: usize, topic: Topic, choices: &[&str]) -> String {
        let is_there = self.once_in(times, topic);
        let choice = self.pick(choices);
        if is_there {
            choice.into()
        } else {
            String::new()
        }
    }

    pub fn time(&mut self) -> &'static str {
        self.pick(&[
            "1 s",
            "2 s",
            "3 s",
            "5 s",
            "0 s",
            "uniform_int(0, 4) * 1 s",
            "load.size * 1 s",
            "choice([1, 6] s)",
        ])
    }
}
