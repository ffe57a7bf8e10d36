//! Places the boxes of a flow diagram, and leads its arrows round them.

use diorama_replay::layout::layers;

pub type Point = [f64; 2];

/// The room between boxes, along the flow and across it.
const GAP: Point = [14.0, 16.0];
/// Arrows bend through so many free points at most; past that they go straight.
const MAX_WAYPOINTS: usize = 3000;

pub struct Arrow {
    pub from: usize,
    pub to: usize,
    /// The size of its label.
    pub label: Point,
}

pub struct Drawing {
    pub size: Point,
    /// For each box.
    pub centres: Vec<Point>,
    /// For each arrow: its SVG path, and the centre of its label.
    pub ways: Vec<(String, Point)>,
}

/// From left to right, or `downward`.
pub fn arrange(boxes: &[Point], arrows: &[Arrow], downward: bool) -> Drawing {
    // Inside, the first coordinate runs along the flow.
    let turned = |[x, y]: Point| if downward { [y, x] } else { [x, y] };
    let edges: Vec<_> = arrows
        .iter()
        .map(|arrow| (arrow.from, arrow.to))
        .filter(|(from, to)| from != to)
        .collect();
    let ranks: Vec<usize> = layers(&vec![[1.0; 2]; boxes.len()], &edges, [0.0; 2])
        .iter()
        .map(|at| at[0] as usize)
        .collect();

    // Each arrow becomes a chain with its label in the middle, and a point in every rank that it passes.
    let mut sizes: Vec<Point> = boxes.iter().copied().map(turned).collect();
    let mut links = Vec::new();
    let mut chains = Vec::new();
    for arrow in arrows {
        let (first, last) = if ranks[arrow.from] <= ranks[arrow.to] {
            (arrow.from, arrow.to)
        } else {
            (arrow.to, arrow.from)
        };
        let between = if sizes.len() < MAX_WAYPOINTS {
            2 * (ranks[last] - ranks[first]).max(1) - 1
        } else {
            1
        };
        let mut chain = vec![first];
        for place in 0..between {
            chain.push(sizes.len());
            sizes.push(if place == between / 2 {
                turned(arrow.label)
            } else {
                [0.0, 2.0]
            });
        }
        links.extend(chain.windows(2).map(|pair| (pair[0], pair[1])));
        links.extend((first != last).then_some((sizes.len() - 1, last)));
        chain.push(last);
        chains.push(chain);
    }
    // All of one rank are equally long, so that the ranks stay in line.
    let mut lengths = vec![0.0; 2 * boxes.len() + 2];
    let mut places: Vec<usize> = ranks.iter().map(|rank| 2 * rank).collect();
    places.extend(
        chains
            .iter()
            .flat_map(|chain| (1..chain.len() - 1).map(|step| 2 * ranks[chain[0]] + step)),
    );
    for (place, size) in places.iter().zip(&sizes) {
        lengths[*place] = size[0].max(lengths[*place]);
    }
    let room: Vec<Point> = places
        .iter()
        .zip(&sizes)
        .map(|(place, size)| [lengths[*place], size[1]])
        .collect();
    let mut centres = layers(&room, &links, GAP);
    // An arrow that goes far to the side needs a longer run-up.
    let mut gaps = vec![GAP[0]; lengths.len()];
    for &(from, to) in &links {
        let wanted = GAP[0] + (0.15 * (centres[from][1] - centres[to][1]).abs()).min(40.0);
        gaps[places[from]] = gaps[places[from]].max(wanted);
    }
    let start = |end: &mut f64, (length, gap): (&f64, f64)| {
        Some(std::mem::replace(end, *end + length + gap))
    };
    let starts: Vec<f64> = lengths.iter().zip(gaps).scan(0.0, start).collect();
    for (centre, place) in centres.iter_mut().zip(&places) {
        centre[0] = starts[*place] + lengths[*place] / 2.0;
    }

    let way = |(arrow, chain): (&Arrow, &Vec<usize>)| {
        let side = |node: usize, sign: f64, length: f64| {
            [centres[node][0] + sign * length / 2.0, centres[node][1]]
        };
        let first = chain[0];
        let last = chain[chain.len() - 1];
        let label = chain[chain.len() / 2];
        // Arrows meet a box a little toward where they come from, so that their heads stay apart.
        let port = |node: usize, sign: f64, toward: usize| {
            let [along, across] = side(node, sign, sizes[node][0]);
            let most = 0.22 * sizes[node][1];
            [
                along,
                across + (0.4 * (centres[toward][1] - across)).clamp(-most, most),
            ]
        };
        let mut points = vec![port(first, 1.0, chain[1])];
        for &node in &chain[1..chain.len() - 1] {
            // A point beside boxes runs straight past them.
            let length = if places[node].is_multiple_of(2) {
                room[node][0]
            } else {
                0.0
            };
            points.extend([side(node, -1.0, length), side(node, 1.0, length)]);
        }
        points.push(port(last, -1.0, chain[chain.len() - 2]));
        if first != arrow.from {
            points.reverse();
        }
        let path = if first == last {
            ring(points[0], centres[label], turned)
        } else {
            curve(&points, turned)
        };
        (path, turned(centres[label]))
    };
    let reach = |axis: usize| {
        centres
            .iter()
            .zip(&room)
            .map(|(centre, size)| centre[axis] + size[axis] / 2.0)
            .fold(0.0, f64::max)
    };
    Drawing {
        size: turned([reach(0), reach(1)]),
        ways: arrows.iter().zip(&chains).map(way).collect(),
        centres: centres[..boxes.len()].iter().copied().map(turned).collect(),
    }
}

fn written([x, y]: Point) -> String {
    format!("{x:.0} {y:.0}")
}

/// It passes each point in the direction of the flow, or against it.
fn curve(points: &[Point], turned: impl Fn(Point) -> Point) -> String {
    let bends = points
        .windows(2)
        .filter(|pair| pair[0] != pair[1])
        .map(|pair| {
            let middle = pair[0][0].midpoint(pair[1][0]);
            let [a, b, c] = [[middle, pair[0][1]], [middle, pair[1][1]], pair[1]]
                .map(|point| written(turned(point)));
            format!("C{a} {b} {c}")
        });
    [format!("M{}", written(turned(points[0])))]
        .into_iter()
        .chain(bends)
        .collect()
}

/// Out to the label, and back again.
fn ring(start: Point, label: Point, turned: impl Fn(Point) -> Point) -> String {
    let far = start[0] + 1.4 * (label[0] - start[0]);
    let points = [
        [start[0], start[1] - 8.0],
        [far, label[1] - 26.0],
        [far, label[1] + 26.0],
        [start[0], start[1] + 8.0],
    ];
    let [a, b, c, d] = points.map(|point| written(turned(point)));
    format!("M{a}C{b} {c} {d}")
}
