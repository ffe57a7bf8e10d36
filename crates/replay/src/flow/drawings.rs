//! The 3D drawing of each element that stands still, made to the measures of its footprint.

use std::collections::BTreeMap;

use diorama_geometry::Placement;
use diorama_ir::{Element, Kind, Opening, Role, Station};
use glam::{DQuat, DVec2, DVec3};

use super::mesh_builder::{CORNERS, MeshBuilder};
use super::scene_builder::{PANEL, RUBBER, SLATE, STEEL, SceneBuilder, color_or};
use super::stance::Stance;
use crate::layout::{BeltPath, Benches, DECK_HEIGHT, Footprint, PLINTH_HEIGHT, Shelving, Site};
use crate::{Color, State, Track};

/// The colour of sources and inlets.
const SOURCE: Color = [58, 150, 170];
/// The colour of sinks and outlets.
const SINK: Color = [98, 104, 186];
/// The colour of a rack's beams.
const BEAM: Color = [224, 128, 48];
/// The colour of a sensor's posts.
const SENSOR: Color = [226, 190, 72];

/// The drawing of one element, which adds parts below the element's thing.
///
/// An *indicator* is a part whose colour shows the state of a unit. Parts are given by their
/// indices among the things.
pub struct Drawing<'d> {
    scene: &'d mut SceneBuilder,
    thing: usize,
    element: &'d Element,
}

impl<'d> Drawing<'d> {
    pub fn new(scene: &'d mut SceneBuilder, thing: usize, element: &'d Element) -> Drawing<'d> {
        Drawing {
            scene,
            thing,
            element,
        }
    }

    /// Draws the element, and gives an indicator for each of its units.
    pub fn draw(&mut self, site: &Site) -> Vec<usize> {
        let kind = &self.element.kind;
        let mut indicators = Vec::new();
        match &site.footprint {
            Footprint::Source { hood, .. } => self.source(*hood, &site.footprint),
            Footprint::Sink { hood } => self.hood(*hood, SINK, -1.0),
            Footprint::Buffer { pile } => self.buffer(pile.size() + 0.2),
            Footprint::Rack(shelving) => self.rack(shelving),
            Footprint::Plain { pile } => self.plain_box(pile.size() + 0.2),
            Footprint::Station(benches) => {
                if let Kind::Station(station) = kind {
                    indicators = self.station(benches, station);
                }
            }
            Footprint::Belt(path) => {
                let indicator = if let Kind::Sensor(sensor) = kind {
                    self.sensor(path, sensor.distance.metres(), &site.placement)
                } else {
                    self.belt(path)
                };
                indicators.push(indicator);
            }
            Footprint::Gate { size } => indicators.push(self.gate(*size)),
            Footprint::Opening { local, .. } => indicators.push(self.opening(local)),
            Footprint::WaitingArea { .. } => {}
        }
        indicators
    }

    /// Draws a platform under the element, if it stands above the floor.
    pub fn mezzanine(&mut self, site: &Site) {
        let height = site.placement.position().z;
        if height > 0.1 {
            let bounds = site.footprint.bounds();
            let middle = bounds.center().with_z(0.0);
            let size = bounds.size().truncate() + DVec2::new(0.0, 0.2);
            self.part("mezzanine", STEEL, |mesh| {
                mesh.block(middle - up(0.08), size.extend(0.08));
                mesh.legs(middle - up(height), size.extend(height - 0.08));
            });
        }
    }

    /// Gives the element's own thing its shape. That takes the model's `color`, if there is one.
    fn body(&mut self, default: Color, build: impl FnOnce(&mut MeshBuilder)) {
        let color = color_or(&self.element.color, default);
        self.scene.things[self.thing].kind = self.scene.solid(color, build);
    }

    fn part(&mut self, name: &str, color: Color, build: impl FnOnce(&mut MeshBuilder)) -> usize {
        self.scene.add_part(self.thing, name, color, build)
    }

    /// Draws a box as high as the deck, for a kind that has no drawing of its own.
    fn plain_box(&mut self, size: DVec2) {
        self.body(SLATE, |mesh| {
            mesh.rounded_block(DVec3::ZERO, size.extend(DECK_HEIGHT));
        });
    }

    fn source(&mut self, hood: DVec3, footprint: &Footprint) {
        self.hood(hood, SOURCE, 1.0);
        if let Some((pile, top)) = footprint.pile() {
            let size = DVec2::new(pile.size().x + 0.1, hood.y - 0.1);
            self.part("table", STEEL, |mesh| table(mesh, top, size));
        }
    }

    /// Draws a cabinet with an opening toward +X (`side` is 1) or −X (−1), and an arrow on its
    /// roof.
    fn hood(&mut self, size: DVec3, color: Color, side: f64) {
        self.body(color, |mesh| {
            mesh.rounded_block(DVec3::ZERO, size + up(DECK_HEIGHT));
        });
        self.part("opening", [34, 39, 48], |mesh| {
            let sill = DVec3::new(side * size.x / 2.0, 0.0, DECK_HEIGHT);
            mesh.block(sill, [0.02, size.y - 0.24, size.z - 0.16]);
        });
        self.part("sign", PANEL, |mesh| {
            mesh.arrow(up(DECK_HEIGHT + size.z), DVec3::X, 0.45 * size.y);
        });
    }

    fn buffer(&mut self, size: DVec2) {
        self.body(SLATE, |mesh| {
            mesh.rounded_block(DVec3::ZERO, size.extend(PLINTH_HEIGHT - 0.01));
        });
        self.part("deck", STEEL, |mesh| {
            mesh.block(up(PLINTH_HEIGHT - 0.02), (size - 0.14).extend(0.02));
        });
    }

    /// Draws a pair of beams under each slot, and an upright at each corner of each bay.
    fn rack(&mut self, shelving: &Shelving) {
        let cell = shelving.cell;
        // The uprights by their place in centimetres, each with its foot and its top.
        let mut uprights = BTreeMap::new();
        for shelf in &shelving.shelves {
            for corner in CORNERS {
                let foot = *shelf + (corner * cell.truncate() / 2.0).extend(0.0);
                let place = [foot.x, foot.y].map(|metres| (metres * 100.0).round() as i64);
                let (lowest, top) = uprights.entry(place).or_insert((foot.with_z(0.0), 0.0));
                lowest.z = foot.z.min(lowest.z);
                *top = (foot.z + cell.z).max(*top);
            }
        }
        self.body(SLATE, |mesh| {
            for (foot, top) in uprights.into_values() {
                mesh.block(foot, [0.07, 0.07, top - foot.z]);
            }
        });
        self.part("beams", BEAM, |mesh| {
            for shelf in &shelving.shelves {
                for side in [-1.0, 1.0] {
                    let across = DVec3::Y * side * (cell.y / 2.0 - 0.04);
                    mesh.block(*shelf + across - up(0.06), [cell.x, 0.08, 0.07]);
                }
            }
        });
    }

    /// Draws a station, and gives an indicator for each server. If it has a `holder`, that thing of
    /// the scene stands for the machine, and only the queue is drawn.
    fn station(&mut self, benches: &Benches, station: &Station) -> Vec<usize> {
        if station.holder.is_some() {
            self.queue(benches);
            return Vec::new();
        }
        let size = benches.size;
        let centres: Vec<DVec3> = (0..benches.count)
            .map(|server| benches.centre(server))
            .collect();
        let is_plain = matches!(station.role, Role::Plain);
        let color = if is_plain { PANEL } else { SLATE };
        let machine = if is_plain { column_machine } else { gantry };
        self.body(color, |mesh| {
            for &centre in &centres {
                machine(mesh, centre, size);
            }
        });
        self.part("tools", RUBBER, |mesh| {
            for &centre in &centres {
                mesh.rounded_block(centre + up(DECK_HEIGHT - 0.06), [size.x, size.y, 0.06]);
                mesh.block(centre, [size.x - 0.2, size.y - 0.2, 0.08]);
                let spindle = [(0.03, 0.0), (0.08, 0.07), (0.08, 0.34)];
                mesh.lathe(centre + up(DECK_HEIGHT + size.z - 0.34), &spindle);
            }
        });
        self.queue(benches);
        let are_told_apart = station.servers.most().is_some_and(|most| most > 1);
        (0..benches.count)
            .map(|number| self.server(benches, number, are_told_apart))
            .collect()
    }

    /// Draws the indicator of one server: the base of its bench, and a beacon on top.
    fn server(&mut self, benches: &Benches, number: u32, has_own_figures: bool) -> usize {
        let size = benches.size;
        let name = format!("server[{number}]");
        let part = self.part(&name, State::Working.color(), |mesh| {
            mesh.rounded_block(up(0.08), [size.x - 0.06, size.y - 0.06, DECK_HEIGHT - 0.13]);
            let beacon = [(0.11, 0.0), (0.11, 0.14), (0.07, 0.2)];
            mesh.lathe(up(DECK_HEIGHT + size.z + 0.04), &beacon);
        });
        let station = self.scene.things[self.thing].element;
        let placement = Placement::new(benches.centre(number), DQuat::IDENTITY, DVec3::ONE);
        let server = &mut self.scene.things[part];
        server.placement = Track::still(placement);
        if has_own_figures {
            server.member = station.map(|station| (station, number));
        }
        part
    }

    fn queue(&mut self, benches: &Benches) {
        if let Some((queue, top)) = benches.queue() {
            self.part("queue", STEEL, |mesh| table(mesh, top, queue.size() + 0.1));
        }
    }

    /// Draws a belt, and gives its indicator: a band along its underside.
    fn belt(&mut self, path: &BeltPath) -> usize {
        let line = path.corners();
        let half = path.width / 2.0;
        let underside = DECK_HEIGHT - 0.08;
        // About every 2 m there is a pair of legs, and an arrow.
        let count = (path.curve.length() / 2.0).ceil().clamp(2.0, 200.0);
        let supports: Vec<_> = (0..count as u32)
            .map(|number| path.curve.along((f64::from(number) + 0.5) / count))
            .collect();
        self.body(RUBBER, |mesh| {
            mesh.rail(&line, [-half, half], [underside, DECK_HEIGHT]);
        });
        self.part("frame", STEEL, |mesh| {
            for side in [[-half - 0.04, -half], [half, half + 0.04]] {
                mesh.rail(&line, side, [underside, DECK_HEIGHT + 0.025]);
            }
            for support in &supports {
                let side = DVec3::Z.cross(support.direction).normalize_or(DVec3::Y) * half;
                for leg in [support.position - side, support.position + side] {
                    mesh.block(leg.with_z(0.0), [0.05, 0.05, leg.z + DECK_HEIGHT - 0.08]);
                }
            }
        });
        self.part("arrows", [112, 121, 135], |mesh| {
            for support in &supports {
                let base = support.position + up(DECK_HEIGHT - 0.003);
                mesh.arrow(base, support.direction, half.min(0.3));
            }
        });
        self.part("band", State::Working.color(), |mesh| {
            let sides = [-half - 0.05, half + 0.05];
            mesh.rail(&line, sides, [DECK_HEIGHT - 0.13, underside]);
        })
    }

    /// Draws a sensor at a distance along its belt, and gives its indicator: a lamp and the beam.
    fn sensor(&mut self, path: &BeltPath, distance: f64, belt: &Placement) -> usize {
        let on_belt = path.curve.at_distance(distance);
        let placement = *belt * Stance::new(on_belt.position, on_belt.direction).placement();
        self.scene.things[self.thing].placement = Track::still(placement);
        let side = DVec3::Y * (path.width / 2.0 + 0.08);
        self.body(SENSOR, |mesh| {
            for post in [side, -side] {
                mesh.block(post + up(DECK_HEIGHT - 0.1), [0.07, 0.07, 0.26]);
            }
        });
        self.part("light", State::Idle.color(), |mesh| {
            let lamp = [(0.07, 0.0), (0.07, 0.12), (0.04, 0.16)];
            mesh.lathe(side + up(DECK_HEIGHT + 0.16), &lamp);
            mesh.block(up(DECK_HEIGHT + 0.08), [0.015, 2.0 * side.y, 0.015]);
        })
    }

    /// Draws a gate, and gives its indicator: the bar across the top.
    fn gate(&mut self, size: DVec2) -> usize {
        let side = DVec3::Y * (size.y / 2.0 + 0.04);
        let height = DECK_HEIGHT + 0.7;
        self.body(SLATE, |mesh| {
            for post in [side, -side] {
                mesh.block(post, [0.1, 0.08, height]);
            }
        });
        self.part("table", STEEL, |mesh| {
            mesh.block(up(DECK_HEIGHT - 0.06), size.extend(0.06));
        });
        self.part("bar", State::Working.color(), |mesh| {
            mesh.rounded_block(up(height), [0.18, size.y + 0.2, 0.18]);
        })
    }

    /// Draws the edges of an inlet's or outlet's box, so that the bodies in it show, and gives its
    /// indicator: the corners.
    fn opening(&mut self, opening: &Opening) -> usize {
        let size = if opening.size == DVec3::ZERO {
            DVec3::splat(0.1)
        } else {
            opening.size
        };
        let thickness = (size.max_element() / 50.0).clamp(0.002, 0.02);
        let corners = || Opening { size, ..*opening }.corners();
        let centred_block = |mesh: &mut MeshBuilder, centre: DVec3, size: DVec3| {
            mesh.block(centre - up(size.z / 2.0), size);
        };
        let color = match &self.element.kind {
            // Its `color` is that of the bodies that it pours.
            Kind::Inlet(inlet) if inlet.pouring.is_some() => SOURCE,
            Kind::Inlet(_) => color_or(&self.element.color, SOURCE),
            _ => color_or(&self.element.color, SINK),
        };
        let edges = self.part("edges", color, |mesh| {
            for corner in corners() {
                // Each edge is drawn once, from the corner at its positive end.
                for axis in DVec3::AXES {
                    if corner.dot(axis) > 0.0 {
                        centred_block(mesh, corner * (1.0 - axis), size * axis + thickness);
                    }
                }
            }
        });
        let indicator = self.part("corners", State::Working.color(), |mesh| {
            for corner in corners() {
                centred_block(mesh, corner, DVec3::splat(3.0 * thickness));
            }
        });
        for part in [edges, indicator] {
            self.scene.things[part].placement = Track::still(opening.frame);
        }
        indicator
    }
}

fn up(height: f64) -> DVec3 {
    DVec3::Z * height
}

/// Adds a table on the floor, with `top` in the middle of its surface.
fn table(mesh: &mut MeshBuilder, top: DVec3, size: DVec2) {
    mesh.block(top - up(0.06), size.extend(0.06));
    mesh.legs(top.with_z(0.0), size.extend(top.z - 0.06));
}

/// Adds the machine of a plain station: a column beside the bench, and a head over it.
fn column_machine(mesh: &mut MeshBuilder, centre: DVec3, size: DVec3) {
    let top = DECK_HEIGHT + size.z;
    let column = centre + DVec3::Y * (size.y / 2.0 + 0.09);
    mesh.rounded_block(column, [0.6 * size.x, 0.22, top + 0.02]);
    let head = centre + DVec3::new(0.0, size.y / 4.0, top - 0.2);
    mesh.rounded_block(head, [0.4 * size.x, size.y / 2.0 + 0.3, 0.24]);
}

/// Adds the machine of a combiner or a separator: a frame on four posts, with a beam across it.
fn gantry(mesh: &mut MeshBuilder, centre: DVec3, size: DVec3) {
    let top = DECK_HEIGHT + size.z;
    let frame = [0, 1, 2, 3, 0]
        .map(|corner: usize| centre + (CORNERS[corner] * size.truncate()).extend(0.0) / 2.0);
    mesh.legs(centre + up(DECK_HEIGHT), size);
    mesh.rail(&frame, [0.0, 0.08], [top, top + 0.08]);
    mesh.block(centre + up(top), [0.16, size.y - 0.16, 0.08]);
}
