//! The routes out of an element.

use super::dice::{Dice, Topic};
use super::{Sort, Writer, fleet, item, services};

impl Writer {
    /// The elements after this one that take loads, and then the sinks.
    fn targets(&self, place: usize) -> Vec<(String, Option<Sort>)> {
        let later = self
            .sorts
            .iter()
            .enumerate()
            .skip(place + 1)
            .filter(|(_, sort)| **sort != Sort::Source);
        let later = later.map(|(place, sort)| (format!("e{place}"), Some(*sort)));
        later
            .chain([("out".into(), None), ("other".into(), None)])
            .collect()
    }

    pub fn routes(&self, place: usize, declaration: &str, dice: &mut Dice) -> Vec<String> {
        let is_saturated = declaration.contains(&format!("e{place} {{ limit"));
        let sort = self.sorts[place];
        let targets = self.targets(place);
        let first = targets[usize::from(dice.once_in(5, Topic::Line))].clone();
        let mut second = targets[dice.below(targets.len())].clone();
        let earlier = dice.below(place + 1);
        let condition = format!("when: {}", self.condition(dice));
        let forks = [
            [None, None],
            [None, None],
            [None, None],
            [None, Some("")],
            [None, Some("")],
            [Some("when: load is A"), Some("otherwise: true")],
            [Some("when: load.size < 3"), Some("when: load.size > 1")],
            [Some("weight: 2"), Some("weight: 1")],
            [
                Some(if dice.scope.allows(Topic::Controls) {
                    &condition[..]
                } else {
                    ""
                }),
                Some(dice.pick(&["", "otherwise: true"])),
            ],
        ];
        let mut fork = dice.pick(&forks);
        if self.is_forked {
            fork = [None, Some("")];
            second = targets[usize::from(first.0 == targets[0].0)].clone();
        }
        // Chance ends a circle that takes no time.
        let can_go_back = matches!(sort, Sort::Station | Sort::Oven | Sort::Belt)
            && !matches!(self.sorts[earlier], Sort::Source | Sort::Gate);
        if dice.once_in(2, Topic::Line) && can_go_back && fork[0] == Some("weight: 2") {
            second = (format!("e{earlier}"), Some(self.sorts[earlier]));
        }
        let mut ends = [first, second];
        if matches!(sort, Sort::Sorter | Sort::Loop) {
            let divert = dice.pick(&[
                "distance: 3 m",
                "distance: 4 m, when: load is A",
                "distance: 2 m, when: load.size > 1",
            ]);
            fork = [
                Some(divert),
                Some(if sort == Sort::Loop {
                    "distance: 5 m"
                } else {
                    ""
                }),
            ];
            // Between two belts, `distance` could be meant for either.
            for end in ends
                .iter_mut()
                .filter(|end| matches!(end.1, Some(Sort::Belt | Sort::Sorter | Sort::Loop)))
            {
                *end = ("out".into(), None);
            }
        }
        let mut routes = Vec::new();
        for (number, (target, target_sort)) in ends.into_iter().enumerate() {
            let joins =
                matches!(target_sort, Some(Sort::Sorter | Sort::Loop)) && sort != Sort::Belt;
            let is_plain =
                |sort| !matches!(sort, Sort::Source | Sort::Gate | Sort::Sorter | Sort::Loop);
            let can_be_carried = (is_plain(sort) || sort == Sort::Source && !is_saturated)
                && target_sort.is_none_or(is_plain)
                && target != format!("e{place}");
            let trip = fleet::trip(dice);
            let mut fields = vec![
                dice.maybe(
                    2,
                    Topic::Vehicles,
                    &[if can_be_carried { &trip } else { "" }],
                ),
                fork[number].unwrap_or("").into(),
                dice.maybe(
                    2,
                    Topic::Line,
                    if self.has_priorities {
                        &["priority: 1", "priority: -1"]
                    } else {
                        &[""]
                    },
                ),
                dice.maybe(
                    2,
                    Topic::Line,
                    &[if joins { "distance: 2.5 m" } else { "" }],
                ),
                dice.maybe(
                    if sort == Sort::Buffer { 1 } else { 2 },
                    Topic::Line,
                    &[if target_sort == Some(Sort::Combiner) {
                        "count: 2"
                    } else {
                        ""
                    }],
                ),
            ];
            let can_wait = !matches!(sort, Sort::Gate | Sort::Sorter | Sort::Loop);
            services::vary_route(
                can_wait && !self.may_match(&target, target_sort),
                &mut fields,
                dice,
            );
            if number == 0 || fork[1].is_some() {
                routes.push(item(format!("e{place} -> {target}"), &fields));
            }
        }
        let (target, _) = &targets[dice.below(targets.len())];
        let drops = declaration.contains("patience:") || declaration.contains("\"drop\"");
        if dice.once_in(2, Topic::Staffing) && drops {
            routes.push(format!("e{place} -> {target} {{ dropped: true }}\n"));
        }
        routes
    }

    /// Whether a route to this target leads to a combiner with `match`, or may do so through a gate.
    fn may_match(&self, target: &str, sort: Option<Sort>) -> bool {
        match sort {
            Some(Sort::Gate) => !self.matching.is_empty(),
            _ => self.matching.iter().any(|name| name == target),
        }
    }
}
