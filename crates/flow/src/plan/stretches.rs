//! The parts of paths for which a `capacity` holds.
//!
//! On a one-way path that is each segment. On a two-way path it is all that lies between two nodes
//! that matter, since vehicles could otherwise pass head-on at a node that only shapes the lane.

use diorama_ir::{ElementId, Kind, Model, Network, Terminal};

/// All stretches of a network.
pub struct Stretches {
    pub all: Vec<Stretch>,
    /// For each segment, the stretch that it is part of.
    numbers: Vec<Option<u32>>,
    /// For each node, the stretch that it lies inside of.
    around: Vec<Option<u32>>,
}

/// A part of a path that holds only so many vehicles.
pub struct Stretch {
    pub path: ElementId,
    pub capacity: u32,
    /// The nodes at its ends, in the order of the path.
    pub ends: [u32; 2],
    /// Whether it is two-way and holds one vehicle.
    pub is_single_lane: bool,
}

impl Stretches {
    pub fn new(model: &Model, network: &Network) -> Stretches {
        let matters = nodes_that_matter(model, network);
        let mut stretches = Stretches {
            all: Vec::new(),
            numbers: Vec::new(),
            around: vec![None; network.nodes.len()],
        };
        for segment in &network.segments {
            let Some(capacity) = segment.capacity else {
                stretches.numbers.push(None);
                continue;
            };
            let kind = &model.elements[segment.path.index()].kind;
            let is_one_way = matches!(kind, Kind::Path(path) if path.one_way);
            let [start, end] = segment.ends;
            let count = stretches.all.len() as u32;
            match stretches.all.last_mut() {
                Some(last) if !is_one_way && !matters[start as usize] => {
                    last.ends[1] = end;
                    stretches.around[start as usize] = Some(count - 1);
                }
                _ => {
                    let is_single_lane = !is_one_way && capacity == 1;
                    stretches.all.push(Stretch {
                        path: segment.path,
                        capacity,
                        ends: segment.ends,
                        is_single_lane,
                    });
                }
            }
            stretches.numbers.push(Some(stretches.all.len() as u32 - 1));
        }
        stretches
    }

    pub fn of_segment(&self, segment: u32) -> Option<usize> {
        self.numbers[segment as usize].map(|number| number as usize)
    }

    /// The stretch that goes on through this node.
    pub fn around(&self, node: u32) -> Option<&Stretch> {
        self.number_around(node).map(|number| &self.all[number])
    }

    pub fn number_around(&self, node: u32) -> Option<usize> {
        self.around[node as usize].map(|number| number as usize)
    }
}

/// For each node, whether vehicles may stop there, or come to it or leave it by another way.
fn nodes_that_matter(model: &Model, network: &Network) -> Vec<bool> {
    let mut matters: Vec<_> = network
        .nodes
        .iter()
        .map(|node| node.capacity.is_some())
        .collect();
    let mut is_on_a_path = vec![false; matters.len()];
    let mut stops = Vec::new();
    for element in &model.elements {
        if let Kind::Path(path) = &element.kind {
            stops.extend(path.through.first().into_iter().chain(path.through.last()));
            for node in &path.through {
                if std::mem::replace(&mut is_on_a_path[network.number(*node) as usize], true) {
                    stops.push(*node);
                }
            }
        } else if let Kind::Vehicle(fleet) = &element.kind {
            stops.extend(&fleet.homes);
            stops.extend(fleet.chargers());
            stops.extend(fleet.round.iter().flat_map(|round| &round.nodes));
        }
    }
    let carriages = model.routes.iter().flat_map(|route| &route.carriage);
    let ends = carriages.flat_map(|carriage| [&carriage.from, &carriage.to]);
    for node in stops
        .into_iter()
        .chain(ends.flat_map(Terminal::nodes).copied())
    {
        matters[network.number(node) as usize] = true;
    }
    matters
}
