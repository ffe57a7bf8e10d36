//! The network as vehicles with a length see it: points that each hold one of them.
//!
//! A vehicle holds the point at which it stands, and both ends of a hop that it drives. Two vehicles
//! that hold no point in common, and none that are in conflict, are at least the spacing apart.

mod clearance;

use std::ops::Range;

use glam::DVec3;
use indexmap::IndexMap;

use crate::{Element, Heading, Kind, Network, Segment, ZoneMap};

/// The most points into which a network is cut.
pub const MAX_POINTS: usize = 500_000;

/// The points of a network, and the hops between them. The first points are the nodes, with their
/// own numbers.
#[derive(Debug, Default)]
pub struct Guideway {
    pub points: Vec<[f64; 3]>,
    /// Those that drive one segment in one direction are in a row.
    pub hops: Vec<Hop>,
    /// For each node, the hops that leave it.
    pub exits: Vec<Vec<u32>>,
    /// For each segment, the points between its ends. Segments between the same two nodes are one
    /// lane, and have the same points.
    pub inner_points: Vec<Range<u32>>,
    /// The pairs of points that are too close to be held by two vehicles.
    pub conflicts: Vec<[u32; 2]>,
    /// That of each point.
    pub access: Vec<Access>,
    /// The lowest speed limit.
    pub least_limit: f64,
}

/// The move from a point to the next.
#[derive(Clone, Copy, Debug)]
pub struct Hop {
    pub from: u32,
    pub to: u32,
    pub segment: u32,
    /// The node toward which it leads.
    pub ahead: u32,
    /// Whether that is the end of its lane with the higher number.
    pub is_ascending: bool,
    pub metres: f64,
    /// From its end to the node ahead.
    pub metres_left: f64,
    pub limit: f64,
    pub heading: Option<Heading>,
}

/// Which vehicles may use a point or a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Open,
    /// The one whose home is this node, which would be in the way of any other.
    Only(u32),
    /// It is too close to several homes.
    Closed,
}

impl Access {
    /// Whether the vehicle with this home may.
    #[inline]
    pub fn admits(self, home: u32) -> bool {
        self == Access::Open || self == Access::Only(home)
    }

    /// That of a way through both.
    pub fn and(self, other: Access) -> Access {
        match (self, other) {
            (Access::Open, only) | (only, Access::Open) => only,
            _ if self == other => self,
            _ => Access::Closed,
        }
    }
}

/// Why a network has no guideway.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuidewayLimit {
    /// The vehicles are too short for it.
    TooManyPoints,
    /// The vehicles are too long for it.
    TooManyConflicts,
}

/// The length of the longest vehicle, if any has one.
pub fn vehicle_spacing(elements: &[Element]) -> Option<f64> {
    let lengths = elements.iter().filter_map(|element| match &element.kind {
        Kind::Vehicle(fleet) => fleet.length,
        _ => None,
    });
    lengths.reduce(f64::max)
}

/// The ends of a segment's lane, the lower number first.
fn lane_of(segment: &Segment) -> [u32; 2] {
    let [start, end] = segment.ends;
    [start.min(end), start.max(end)]
}

impl Guideway {
    /// Cuts each lane into as many equal parts as are at least `spacing` long.
    pub fn new(
        elements: &[Element],
        network: &Network,
        zones: &ZoneMap,
        spacing: f64,
    ) -> Result<Guideway, GuidewayLimit> {
        let mut guideway = Guideway {
            points: network.nodes.iter().map(|node| node.at).collect(),
            exits: vec![Vec::new(); network.nodes.len()],
            least_limit: f64::INFINITY,
            ..Guideway::default()
        };
        let lanes = guideway.cut_lanes(network, zones, spacing)?;
        for (segment, number) in network.segments.iter().zip(0..) {
            let inner = lanes[&lane_of(segment)].clone();
            let [start, end] = segment.ends;
            guideway.add_hops(start, number, inner.clone(), network);
            if !matches!(&elements[segment.path.index()].kind, Kind::Path(path) if path.one_way) {
                guideway.add_hops(end, number, inner.clone(), network);
            }
            guideway.inner_points.push(inner);
            guideway.least_limit = guideway.least_limit.min(segment.speed);
        }

        let mut is_home = vec![false; guideway.points.len()];
        let mut links = Vec::new();
        for element in elements {
            if let Kind::Vehicle(fleet) = &element.kind
                && fleet.length.is_some()
            {
                for home in fleet.homes.iter().map(|home| network.number(*home)) {
                    is_home[home as usize] = true;
                    // It takes room even if no path leads there.
                    links.push([home; 2]);
                }
            }
        }
        for (&[start, end], inner) in &lanes {
            let starts = [start].into_iter().chain(inner.clone());
            links.extend(starts.zip(inner.clone().chain([end])).map(<[u32; 2]>::from));
        }
        guideway.conflicts = clearance::conflicts(&guideway.points, &links, &is_home, spacing)?;
        guideway.reserve_homes(&is_home);
        Ok(guideway)
    }

    /// Adds the inner points of all lanes, and gives their numbers.
    fn cut_lanes(
        &mut self,
        network: &Network,
        zones: &ZoneMap,
        spacing: f64,
    ) -> Result<IndexMap<[u32; 2], Range<u32>>, GuidewayLimit> {
        let mut parts = IndexMap::<[u32; 2], f64>::new();
        for (segment, number) in network.segments.iter().zip(0..) {
            // A vehicle has its place on a segment while it holds an inner point of that.
            let is_limited = segment.capacity.is_some() || !zones.on_segment(number).is_empty();
            let least = if is_limited { 2.0 } else { 1.0 };
            let fitting = (segment.metres / spacing + 1e-9).floor();
            let count = parts.entry(lane_of(segment)).or_default();
            *count = count.max(fitting).max(least);
        }
        let inner: f64 = parts.values().map(|count| count - 1.0).sum();
        if inner + self.points.len() as f64 > MAX_POINTS as f64 {
            return Err(GuidewayLimit::TooManyPoints);
        }
        let mut lanes = IndexMap::new();
        for (ends, count) in parts {
            let [start, end] = ends.map(|node| DVec3::from(self.points[node as usize]));
            let first = self.points.len() as u32;
            let at = |part: u32| start.lerp(end, f64::from(part) / count).to_array();
            self.points.extend((1..count as u32).map(at));
            lanes.insert(ends, first..self.points.len() as u32);
        }
        Ok(lanes)
    }

    /// Adds the hops that drive a segment from this one of its ends.
    fn add_hops(&mut self, start: u32, number: u32, inner: Range<u32>, network: &Network) {
        let segment = &network.segments[number as usize];
        let ahead = segment.beyond(start);
        let is_ascending = start < ahead;
        let mut points: Vec<u32> = inner.collect();
        if !is_ascending {
            points.reverse();
        }
        points.push(ahead);
        let metres = segment.metres / points.len() as f64;
        let heading = network.heading(start, number);
        self.exits[start as usize].push(self.hops.len() as u32);
        let mut from = start;
        for (&to, hops_left) in points.iter().zip((0..points.len()).rev()) {
            self.hops.push(Hop {
                from,
                to,
                segment: number,
                ahead,
                is_ascending,
                metres,
                metres_left: metres * hops_left as f64,
                limit: segment.speed,
                heading,
            });
            from = to;
        }
    }

    /// Keeps each home, and the points in conflict with it, for its own vehicle.
    fn reserve_homes(&mut self, is_home: &[bool]) {
        let own = |point: u32| {
            if is_home[point as usize] {
                Access::Only(point)
            } else {
                Access::Open
            }
        };
        self.access = (0..self.points.len() as u32).map(own).collect();
        for &[one, other] in &self.conflicts {
            for (point, near) in [(one, other), (other, one)] {
                let access = &mut self.access[point as usize];
                *access = access.and(own(near));
            }
        }
    }

    #[inline]
    pub fn is_node(&self, point: u32) -> bool {
        (point as usize) < self.exits.len()
    }
}
