//! The elements that stand still: their shapes, their states and how many loads they hold.

use diorama_engine::{Simulation, Snapshot, UnitPosition};
use diorama_geometry::{Bounds, Heading, Placement};
use diorama_ir::{self as ir, ElementId, Kind};
use glam::{DQuat, DVec2, DVec3};

use super::actor::Stance;
use super::kit::Kit;
use super::props::{PANEL, Props, RUBBER, SLATE, STEEL, paint};
use super::{Set, Take, crews, state_of};
use crate::layout::{Benches, DECK, Form, PLINTH, Run, Site};
use crate::{Color, Role, State, Track};

const SOURCE: Color = [58, 150, 170];
const SINK: Color = [98, 104, 186];
const HAZARD: Color = [226, 190, 72];

pub struct Fixtures {
    /// For each element, the things that show the states of its units.
    lights: Vec<Vec<usize>>,
    /// The elements that hold loads, with their things.
    holders: Vec<(ElementId, usize)>,
}

impl Fixtures {
    pub fn new(set: &Set, props: &mut Props) -> Fixtures {
        let mut fixtures = Fixtures {
            lights: Vec::new(),
            holders: Vec::new(),
        };
        let has_inlets = set
            .model
            .elements
            .iter()
            .any(|element| matches!(element.kind, Kind::Inlet(_)));
        for (element, id) in set.model.elements.iter().zip((0..).map(ElementId)) {
            let site = if let Kind::Sensor(sensor) = &element.kind {
                sensor.belt
            } else {
                id
            };
            let site = set
                .layout
                .site(site)
                .filter(|site| !matches!(site.form, Form::Crew { .. }));
            let Some(Site { form, placement }) = site else {
                fixtures.lights.push(Vec::new());
                continue;
            };
            let thing = props.add(element.name.clone(), Some(id), *placement, Role::Group);
            let mut builder = Builder {
                props,
                thing,
                given: &element.color,
            };
            fixtures.lights.push(match (form, &element.kind) {
                (Form::Belt(run), Kind::Sensor(sensor)) => {
                    builder.sensor(run, sensor.distance.metres(), placement)
                }
                (Form::Belt(run), _) => builder.belt(run),
                (Form::Station(benches), Kind::Station(station)) if station.holder.is_some() => {
                    builder.queue(benches);
                    Vec::new()
                }
                (Form::Station(benches), Kind::Station(station)) => {
                    builder.station(benches, &station.role)
                }
                (Form::Gate { size }, _) => builder.gate(*size),
                (Form::Opening { own, .. }, kind) => builder.opening(own, kind),
                _ => builder.store(form),
            });
            if has_inlets
                && element.at.is_none()
                && !matches!(
                    element.kind,
                    Kind::Sensor(_) | Kind::Inlet(_) | Kind::Outlet(_)
                )
            {
                builder.mezzanine(form.bounds(), placement.position().z);
            }
            let holds = matches!(
                element.kind,
                Kind::Source(_)
                    | Kind::Buffer(_)
                    | Kind::Station(_)
                    | Kind::Belt(_)
                    | Kind::Inlet(_)
            );
            fixtures.holders.extend(holds.then_some((id, thing)));
        }
        fixtures
    }

    pub fn see(
        &mut self,
        snapshot: &Snapshot,
        simulation: &Simulation,
        props: &mut Props,
        take: &mut Take,
    ) {
        for crew in crews(snapshot, |whereabouts| *whereabouts == UnitPosition::Fixed) {
            for (unit, light) in crew.iter().zip(&self.lights[crew[0].element.index()]) {
                take.keys += u64::from(props.things[*light].states.set(take.frame, state_of(unit)));
            }
        }
        for &(element, thing) in &self.holders {
            take.keys += u64::from(
                props.things[thing]
                    .content
                    .set(take.frame, simulation.content(element)),
            );
        }
    }
}

/// Gives one element its parts. Each method gives the parts that show a state.
struct Builder<'b> {
    props: &'b mut Props,
    thing: usize,
    given: &'b Option<String>,
}

fn up(height: f64) -> DVec3 {
    DVec3::Z * height
}

fn table(kit: &mut Kit, top: DVec3, size: DVec2) {
    kit.block(top - up(0.06), size.extend(0.06))
        .legs(top.with_z(0.0), size.extend(top.z - 0.06));
}

impl Builder<'_> {
    /// The element's own shape, which takes its `color`.
    fn body(&mut self, color: Color, build: impl FnOnce(&mut Kit)) {
        self.props.things[self.thing].role = self.props.solid(paint(self.given, color), build);
    }

    fn part(&mut self, name: &str, color: Color, build: impl FnOnce(&mut Kit)) -> usize {
        self.props.part(self.thing, name, color, build)
    }

    fn store(&mut self, form: &Form) -> Vec<usize> {
        match (form, form.pile()) {
            (Form::Source { hood, .. }, Some((pile, middle))) => {
                self.hood(*hood, SOURCE, 1.0);
                self.part("table", STEEL, |kit| {
                    table(kit, middle, DVec2::new(pile.size().x + 0.1, hood.y - 0.1))
                });
            }
            (Form::Sink { hood }, _) => self.hood(*hood, SINK, -1.0),
            (_, pile) => {
                let size = pile.map_or(DVec2::ZERO, |(pile, _)| pile.size()) + 0.2;
                self.body(SLATE, |kit| {
                    _ = kit.casing(DVec3::ZERO, size.extend(PLINTH - 0.01))
                });
                self.part("deck", STEEL, |kit| {
                    _ = kit.block(up(PLINTH - 0.02), (size - 0.14).extend(0.02))
                });
            }
        }
        Vec::new()
    }

    /// A cabinet with an opening toward +X (1) or −X (−1), and an arrow on its roof.
    fn hood(&mut self, size: DVec3, color: Color, side: f64) {
        self.body(color, |kit| _ = kit.casing(DVec3::ZERO, size + up(DECK)));
        let opening = DVec3::new(side * size.x / 2.0, 0.0, DECK);
        self.part("opening", [34, 39, 48], |kit| {
            _ = kit.block(opening, [0.02, size.y - 0.24, size.z - 0.16])
        });
        self.part("sign", PANEL, |kit| {
            _ = kit.arrow(up(DECK + size.z), DVec3::X, 0.45 * size.y)
        });
    }

    fn queue(&mut self, benches: &Benches) {
        if let Some((queue, middle)) = benches.table() {
            self.part("queue", STEEL, |kit| table(kit, middle, queue.size() + 0.1));
        }
    }

    fn station(&mut self, benches: &Benches, role: &ir::Role) -> Vec<usize> {
        let DVec3 {
            x: length,
            y: width,
            z: headroom,
        } = benches.size;
        let top = DECK + benches.size.z;
        let centres = || (0..benches.count).map(|server| benches.centre(server));
        let is_gantry = !matches!(role, ir::Role::Plain);
        self.body(if is_gantry { SLATE } else { PANEL }, |kit| {
            for centre in centres() {
                if is_gantry {
                    let corners = [
                        (1.0, 1.0),
                        (-1.0, 1.0),
                        (-1.0, -1.0),
                        (1.0, -1.0),
                        (1.0, 1.0),
                    ];
                    let ring =
                        corners.map(|(x, y)| centre + DVec3::new(x * length, y * width, 0.0) / 2.0);
                    kit.legs(centre + up(DECK), benches.size).rail(
                        &ring,
                        [0.0, 0.08],
                        [top, top + 0.08],
                    );
                    kit.block(centre + up(top), [0.16, width - 0.16, 0.08]);
                } else {
                    kit.casing(
                        centre + DVec3::Y * (width / 2.0 + 0.09),
                        [0.6 * length, 0.22, top + 0.02],
                    );
                    kit.casing(
                        centre + DVec3::new(0.0, width / 4.0, top - 0.2),
                        [0.4 * length, width / 2.0 + 0.3, 0.24],
                    );
                }
            }
        });
        self.part("tools", RUBBER, |kit| {
            for centre in centres() {
                kit.casing(centre + up(DECK - 0.06), [length, width, 0.06])
                    .block(centre, [length - 0.2, width - 0.2, 0.08]);
                kit.lathe(
                    centre + up(DECK + headroom - 0.34),
                    &[(0.03, 0.0), (0.08, 0.07), (0.08, 0.34)],
                );
            }
        });
        self.queue(benches);
        let server = |(centre, number): (DVec3, u32)| {
            let thing = self.part(
                &format!("server[{number}]"),
                State::Working.color(),
                |kit| {
                    kit.casing(up(0.08), [length - 0.06, width - 0.06, DECK - 0.13]);
                    kit.lathe(up(top + 0.04), &[(0.11, 0.0), (0.11, 0.14), (0.07, 0.2)]);
                },
            );
            self.props.things[thing].placement =
                Track::still(Placement::new(centre, DQuat::IDENTITY, DVec3::ONE));
            let station = self.props.things[self.thing]
                .element
                .filter(|_| benches.count > 1);
            self.props.things[thing].member = station.map(|station| (station, number));
            thing
        };
        centres().zip(0..).map(server).collect()
    }

    fn belt(&mut self, run: &Run) -> Vec<usize> {
        let line: Vec<DVec3> = run
            .stretches()
            .take(1)
            .map(|[from, _]| from)
            .chain(run.stretches().map(|[_, to]| to))
            .collect();
        let half = run.width / 2.0;
        let length = run.curve.length();
        let count = (length / 2.0).ceil().clamp(2.0, 200.0);
        let marks =
            || (0..count as u32).map(move |mark| run.curve.along((f64::from(mark) + 0.5) / count));
        self.body(RUBBER, |kit| {
            _ = kit.rail(&line, [-half, half], [DECK - 0.08, DECK])
        });
        self.part("frame", STEEL, |kit| {
            for side in [[-half - 0.04, -half], [half, half + 0.04]] {
                kit.rail(&line, side, [DECK - 0.08, DECK + 0.025]);
            }
            for Heading {
                position,
                direction,
            } in marks()
            {
                let side = DVec3::Z.cross(direction).normalize_or(DVec3::Y) * half;
                for foot in [position - side, position + side] {
                    kit.block(foot.with_z(0.0), [0.05, 0.05, foot.z + DECK - 0.08]);
                }
            }
        });
        self.part("arrows", [112, 121, 135], |kit| {
            for mark in marks() {
                _ = kit.arrow(
                    mark.position + up(DECK - 0.003),
                    mark.direction,
                    half.min(0.3),
                );
            }
        });
        let band = [DECK - 0.13, DECK - 0.08];
        vec![self.part("band", State::Working.color(), |kit| {
            _ = kit.rail(&line, [-half - 0.05, half + 0.05], band)
        })]
    }

    fn sensor(&mut self, run: &Run, distance: f64, belt: &Placement) -> Vec<usize> {
        let Heading {
            position,
            direction,
        } = run.curve.at_distance(distance);
        let placement = *belt * Stance::new(position, direction).placement();
        self.props.things[self.thing].placement = Track::still(placement);
        let side = DVec3::Y * (run.width / 2.0 + 0.08);
        self.body(HAZARD, |kit| {
            for side in [side, -side].iter() {
                _ = kit.block(*side + up(DECK - 0.1), [0.07, 0.07, 0.26]);
            }
        });
        vec![self.part("light", State::Idle.color(), |kit| {
            kit.lathe(
                side + up(DECK + 0.16),
                &[(0.07, 0.0), (0.07, 0.12), (0.04, 0.16)],
            );
            kit.block(up(DECK + 0.08), [0.015, 2.0 * side.y, 0.015]);
        })]
    }

    /// The edges of its box, so that the bodies show. Its corners show its state.
    fn opening(&mut self, own: &ir::Opening, kind: &Kind) -> Vec<usize> {
        let size = if own.size == DVec3::ZERO {
            DVec3::splat(0.1)
        } else {
            own.size
        };
        let bar = (size.max_element() / 50.0).clamp(0.002, 0.02);
        let corners = || ir::Opening { size, ..*own }.corners();
        let centred = |kit: &mut Kit, middle: DVec3, size: DVec3| {
            _ = kit.block(middle - up(size.z / 2.0), size)
        };
        let color = match kind {
            Kind::Inlet(inlet) if inlet.pouring.is_some() => SOURCE,
            Kind::Inlet(_) => paint(self.given, SOURCE),
            _ => paint(self.given, SINK),
        };
        let edges = self.part("edges", color, |kit| {
            for (corner, axis) in
                corners().flat_map(|corner| DVec3::AXES.map(|axis| (corner, axis)))
            {
                if corner.dot(axis) > 0.0 {
                    centred(kit, corner * (1.0 - axis), size * axis + bar);
                }
            }
        });
        let lights = self.part("corners", State::Working.color(), |kit| {
            for corner in corners() {
                centred(kit, corner, DVec3::splat(3.0 * bar));
            }
        });
        for part in [edges, lights] {
            self.props.things[part].placement = Track::still(own.frame);
        }
        vec![lights]
    }

    /// What an element stands on that has been set out high up, at an inlet.
    fn mezzanine(&mut self, bounds: Bounds, height: f64) {
        if height > 0.1 {
            let middle = bounds.center().with_z(0.0);
            let size = bounds.size().truncate() + DVec2::new(0.0, 0.2);
            self.part("mezzanine", STEEL, |kit| {
                kit.block(middle - up(0.08), size.extend(0.08))
                    .legs(middle - up(height), size.extend(height - 0.08));
            });
        }
    }

    fn gate(&mut self, size: DVec2) -> Vec<usize> {
        let side = DVec3::Y * (size.y / 2.0 + 0.04);
        let height = DECK + 0.7;
        self.body(SLATE, |kit| {
            _ = kit
                .block(side, [0.1, 0.08, height])
                .block(-side, [0.1, 0.08, height])
        });
        self.part("table", STEEL, |kit| {
            _ = kit.block(up(DECK - 0.06), size.extend(0.06))
        });
        vec![self.part("bar", State::Working.color(), |kit| {
            _ = kit.casing(up(height), [0.18, size.y + 0.2, 0.18])
        })]
    }
}
