//! Finds what a column's name says of its clock times: a start, an end or a duration.

/// What a column's name says of its clock times.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The start of something, such as `arrival`. A column named just `time` counts as one.
    Start,
    /// The end of something, which lies at or after its start.
    End,
    /// Some other time of day.
    OtherTimeOfDay,
    Duration,
    /// A name such as `service_time`, which is more often a length of time than a time of day.
    LikelyDuration,
    Unknown,
}

/// The words that give a name its role, wherever they stand in it. The first row that has one counts.
const ROLES: [(Role, &[&str]); 5] = [
    (Role::Duration, &["duration", "elapsed", "dauer"]),
    (
        Role::Start,
        &[
            "start", "started", "begin", "arrival", "arrived", "entry", "beginn", "anfang",
        ],
    ),
    (
        Role::End,
        &[
            "end",
            "ended",
            "finish",
            "finished",
            "stop",
            "completed",
            "departure",
            "exit",
            "ende",
        ],
    ),
    (
        Role::OtherTimeOfDay,
        &["due", "at", "timestamp", "release", "clock"],
    ),
    (
        Role::LikelyDuration,
        &[
            "cycle",
            "takt",
            "lead",
            "wait",
            "waiting",
            "process",
            "processing",
            "service",
            "setup",
            "changeover",
            "repair",
            "run",
            "down",
            "idle",
            "travel",
            "handling",
            "dwell",
            "length",
            "total",
        ],
    ),
];
/// The words that give a role only as the last word: `time_out` is an end, and `time_to_repair` is none.
const LAST_WORD_ROLES: [(Role, &[&str]); 2] = [
    (Role::Start, &["from", "in", "open", "von"]),
    (Role::End, &["to", "until", "out", "close", "bis"]),
];

/// A column's name, taken apart.
pub struct NameParts<'n> {
    pub role: Role,
    /// The words beside the one that gave the role: `setup` in `setup_end_time`.
    pub topic: Vec<&'n str>,
}

impl NameParts<'_> {
    pub fn of(name: &str) -> NameParts<'_> {
        // A header such as `StartTime` has come together as one word.
        let words = name
            .split('_')
            .map(|word| word.strip_suffix("time").unwrap_or(word));
        let mut topic: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let Some(last) = topic.last() else {
            return NameParts {
                role: Role::Start,
                topic,
            };
        };
        if let Some(&(role, _)) = LAST_WORD_ROLES
            .iter()
            .find(|(_, words)| words.contains(last))
        {
            topic.pop();
            return NameParts { role, topic };
        }

        for (role, words) in ROLES {
            if let Some(index) = topic.iter().position(|word| words.contains(word)) {
                topic.remove(index);
                return NameParts { role, topic };
            }
        }
        NameParts {
            role: Role::Unknown,
            topic,
        }
    }
}
