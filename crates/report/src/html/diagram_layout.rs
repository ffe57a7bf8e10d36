//! Places the boxes of a flow diagram, and leads its arrows round them.
//!
//! This is a layered layout with dummy nodes, as in Sugiyama's method. The boxes take the even
//! columns. Each arrow becomes a chain with a dummy node in every column that it passes, so that
//! the layout keeps room for it. The middle one of these holds its label.

use diorama_replay::layout::layers;

/// A position or a size, as x and y.
pub type Point = [f64; 2];

/// The index of the coordinate along the flow, in a point that is not yet turned to the page.
const ALONG: usize = 0;
/// The index of the coordinate across the flow.
const ACROSS: usize = 1;
/// The room between boxes, along the flow and across it.
const GAP: Point = [14.0, 16.0];
/// The number of nodes past which an arrow gets just one dummy node, which bounds the work.
const MAX_NODES: usize = 3000;

/// The way that the flow runs on the page.
#[derive(Clone, Copy)]
pub enum Direction {
    Rightward,
    Downward,
}

impl Direction {
    /// Turns a point between the page's x and y and the flow's along and across, either way.
    fn turn(self, [x, y]: Point) -> Point {
        match self {
            Direction::Rightward => [x, y],
            Direction::Downward => [y, x],
        }
    }

    /// A point of the flow's frame, as it is written in an SVG path.
    fn write(self, point: Point) -> String {
        let [x, y] = self.turn(point);
        format!("{x:.0} {y:.0}")
    }
}

/// An arrow between the boxes with two indices.
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label_size: Point,
}

/// Where the boxes and arrows of a diagram are on the page.
pub struct DiagramLayout {
    pub size: Point,
    /// The centre of each box.
    pub centres: Vec<Point>,
    pub arrows: Vec<RoutedArrow>,
}

impl DiagramLayout {
    pub fn width(&self) -> f64 {
        self.size[0]
    }
}

/// The course of one arrow.
pub struct RoutedArrow {
    /// Its SVG path data.
    pub path: String,
    pub label_centre: Point,
}

/// Lays out boxes of these sizes and the arrows between them.
pub fn arrange(boxes: &[Point], arrows: &[Arrow], direction: Direction) -> DiagramLayout {
    let mut graph = Graph::new(boxes, arrows, direction);
    let chains: Vec<Vec<usize>> = arrows.iter().map(|arrow| graph.add_chain(arrow)).collect();
    graph.place(2 * boxes.len() + 2);
    let routed = arrows.iter().zip(&chains);
    let box_centres = graph.centres[..boxes.len()].iter();
    DiagramLayout {
        size: direction.turn([graph.extent(ALONG), graph.extent(ACROSS)]),
        centres: box_centres.map(|centre| direction.turn(*centre)).collect(),
        arrows: routed
            .map(|(arrow, chain)| graph.route(arrow, chain))
            .collect(),
    }
}

/// The boxes and then the dummy nodes, in the flow's frame.
struct Graph {
    direction: Direction,
    /// The size of each node.
    sizes: Vec<Point>,
    /// The column of each node.
    columns: Vec<usize>,
    edges: Vec<(usize, usize)>,
    /// The room that each node takes once it is placed, which is as long as its column.
    rooms: Vec<Point>,
    centres: Vec<Point>,
}

impl Graph {
    /// The graph of the boxes alone, each in its column.
    fn new(boxes: &[Point], arrows: &[Arrow], direction: Direction) -> Graph {
        let edges: Vec<_> = arrows
            .iter()
            .map(|arrow| (arrow.from, arrow.to))
            .filter(|(from, to)| from != to)
            .collect();
        // In a layout of unit squares with no gaps, a box's x is its layer.
        let unit_layout = layers(&vec![[1.0; 2]; boxes.len()], &edges, [0.0; 2]);
        let column_of = |centre: &Point| 2 * (centre[ALONG] as usize);
        Graph {
            direction,
            sizes: boxes.iter().map(|size| direction.turn(*size)).collect(),
            columns: unit_layout.iter().map(column_of).collect(),
            edges: Vec::new(),
            rooms: Vec::new(),
            centres: Vec::new(),
        }
    }

    /// Adds the dummy nodes of an arrow, and gives its chain of nodes from box to box. That runs
    /// with the flow, even if the arrow leads back.
    fn add_chain(&mut self, arrow: &Arrow) -> Vec<usize> {
        let mut ends = [arrow.from, arrow.to];
        ends.sort_by_key(|&end| self.columns[end]);
        let [first, last] = ends;
        let dummies = if self.sizes.len() < MAX_NODES {
            (self.columns[last] - self.columns[first]).max(2) - 1
        } else {
            1
        };
        let mut chain = vec![first];
        for step in 0..dummies {
            let dummy = self.sizes.len();
            let size = if step == dummies / 2 {
                self.direction.turn(arrow.label_size)
            } else {
                [0.0, 2.0]
            };
            self.sizes.push(size);
            self.columns.push(self.columns[first] + step + 1);
            self.edges.push((chain[step], dummy));
            chain.push(dummy);
        }
        if first != last {
            self.edges.push((chain[dummies], last));
        }
        chain.push(last);
        chain
    }

    /// Gives each node its room and its centre. No node's column is past `column_count`.
    fn place(&mut self, column_count: usize) {
        // All nodes of a column are given one length, so that the columns stay in line.
        let mut lengths = vec![0.0; column_count];
        for (&column, size) in self.columns.iter().zip(&self.sizes) {
            lengths[column] = size[ALONG].max(lengths[column]);
        }
        let nodes = self.columns.iter().zip(&self.sizes);
        self.rooms = nodes
            .map(|(&column, size)| [lengths[column], size[ACROSS]])
            .collect();
        self.centres = layers(&self.rooms, &self.edges, GAP);

        // An arrow that goes far to the side needs a longer gap to bend in.
        let mut gaps = vec![GAP[ALONG]; column_count];
        for &(from, to) in &self.edges {
            let sideways = (self.centres[from][ACROSS] - self.centres[to][ACROSS]).abs();
            let gap = &mut gaps[self.columns[from]];
            *gap = gap.max(GAP[ALONG] + (0.15 * sideways).min(40.0));
        }
        let mut middles = Vec::new();
        let mut start = 0.0;
        for (length, gap) in lengths.into_iter().zip(gaps) {
            middles.push(start + length / 2.0);
            start = start + length + gap;
        }
        for (centre, &column) in self.centres.iter_mut().zip(&self.columns) {
            centre[ALONG] = middles[column];
        }
    }

    /// How far the nodes reach along an axis.
    fn extent(&self, axis: usize) -> f64 {
        let nodes = self.centres.iter().zip(&self.rooms);
        nodes
            .map(|(centre, room)| centre[axis] + room[axis] / 2.0)
            .fold(0.0, f64::max)
    }

    /// The course of an arrow through its chain of nodes.
    fn route(&self, arrow: &Arrow, chain: &[usize]) -> RoutedArrow {
        let first = chain[0];
        let last = chain[chain.len() - 1];
        let dummies = &chain[1..chain.len() - 1];
        let label = self.centres[dummies[dummies.len() / 2]];
        let mut points = vec![self.port(first, 1.0, dummies[0])];
        for &dummy in dummies {
            // In a column of boxes, the arrow runs straight past them.
            let is_beside_boxes = self.columns[dummy].is_multiple_of(2);
            let length = if is_beside_boxes {
                self.rooms[dummy][ALONG]
            } else {
                0.0
            };
            let [along, across] = self.centres[dummy];
            points.push([along - length / 2.0, across]);
            points.push([along + length / 2.0, across]);
        }
        points.push(self.port(last, -1.0, dummies[dummies.len() - 1]));
        if first != arrow.from {
            points.reverse();
        }
        let path = if first == last {
            loop_path(points[0], label, self.direction)
        } else {
            curve_path(&points, self.direction)
        };
        RoutedArrow {
            path,
            label_centre: self.direction.turn(label),
        }
    }

    /// Where an arrow meets the far side (1) or the near side (−1) of a box. It does so a little
    /// toward the `neighbour` in its chain, so that the heads of several arrows stay apart.
    fn port(&self, node: usize, side: f64, neighbour: usize) -> Point {
        let [along, across] = self.centres[node];
        let max_shift = 0.22 * self.sizes[node][ACROSS];
        let shift = (0.4 * (self.centres[neighbour][ACROSS] - across)).clamp(-max_shift, max_shift);
        [along + side * self.sizes[node][ALONG] / 2.0, across + shift]
    }
}

/// The path of cubic Bézier curves that passes each point along the flow, or against it.
fn curve_path(points: &[Point], direction: Direction) -> String {
    let mut path = format!("M{}", direction.write(points[0]));
    for pair in points.windows(2) {
        let from = pair[0];
        let to = pair[1];
        if from != to {
            let middle = from[ALONG].midpoint(to[ALONG]);
            let controls = [[middle, from[ACROSS]], [middle, to[ACROSS]], to];
            let [a, b, c] = controls.map(|point| direction.write(point));
            path += &format!("C{a} {b} {c}");
        }
    }
    path
}

/// The path of an arrow from a box to itself, which goes out to its label and back.
fn loop_path(port: Point, label: Point, direction: Direction) -> String {
    let far = port[ALONG] + 1.4 * (label[ALONG] - port[ALONG]);
    let controls = [
        [port[ALONG], port[ACROSS] - 8.0],
        [far, label[ACROSS] - 26.0],
        [far, label[ACROSS] + 26.0],
        [port[ALONG], port[ACROSS] + 8.0],
    ];
    let [a, b, c, d] = controls.map(|point| direction.write(point));
    format!("M{a}C{b} {c} {d}")
}
