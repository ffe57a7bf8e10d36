//! Gives particles, springs and cloth their looks.

use std::collections::HashMap;
use std::sync::Arc;

use diorama_engine::Simulation;
use diorama_geometry::{Bounds, Shape, coil, rod};
use diorama_ir::{Model, Soft, ThingId};

use super::record::{Purpose, Reel};
use super::warp::WarpCutter;
use super::{Track, VertexAnimation};

/// More springs than this are shown as lines.
const MAX_COILS: usize = 100;
/// The radius with which a particle that has none is shown, as a share of the space that the things move in.
const DOT: f64 = 1.0 / 60.0;
const LONE_DOT: f64 = 0.02;

pub struct Softs<'s> {
    model: &'s Model,
    /// Those that differ from the model's, as of the first frame.
    shapes: HashMap<ThingId, Arc<Shape>>,
    cutters: HashMap<ThingId, WarpCutter>,
}

impl<'s> Softs<'s> {
    pub fn new(model: &'s Model) -> Softs<'s> {
        Softs {
            model,
            shapes: HashMap::new(),
            cutters: HashMap::new(),
        }
    }

    /// At rising frames.
    pub fn see(&mut self, simulation: &Simulation, frame: u32, is_first: bool, reel: &mut Reel) {
        let Soft {
            particles, cloths, ..
        } = &self.model.soft;
        if is_first {
            let things = particles
                .iter()
                .map(|it| it.thing)
                .chain(cloths.iter().map(|it| it.thing));
            self.shapes = things
                .filter_map(|thing| Some((thing, simulation.shape(thing)?)))
                .collect();
        }
        // So many points take the room of one key.
        let tolerance = reel.tolerance(0.0005, 0.0).metres;
        let a_key = if reel.purpose == Purpose::Replay {
            5
        } else {
            2
        };
        for (thing, shape) in cloths
            .iter()
            .filter_map(|cloth| Some((cloth.thing, simulation.shape(cloth.thing)?)))
        {
            let kept = self.cutters.entry(thing).or_default().push(
                frame,
                shape.mesh().points(),
                tolerance,
            );
            reel.spent.keys += kept.div_ceil(a_key) as u64;
        }
    }

    /// Sizes the particles that have no radius, now that it is known where things go.
    pub fn close(&mut self, tracks: &HashMap<usize, Track>) {
        let Soft {
            particles, springs, ..
        } = &self.model.soft;
        let own = |thing: ThingId| {
            self.model.scene.things[thing.index()]
                .role
                .shape()
                .map(|shape| &**shape)
        };
        let keys = |thing: ThingId| {
            tracks
                .get(&thing.index())
                .map_or(&[][..], Track::keys)
                .iter()
                .map(|(_, key)| key)
        };
        let things = particles
            .iter()
            .map(|it| it.thing)
            .chain(springs.iter().map(|it| it.thing));
        let extent = Bounds::of(things.flat_map(keys).map(|key| key.position()))
            .size()
            .length();
        // Beads on a string must not hide it.
        let lengths = springs
            .iter()
            .filter_map(|it| keys(it.thing).next())
            .map(|key| key.0.matrix3.y_axis.length());
        let shortest = lengths
            .filter(|length| *length > 0.0)
            .reduce(f64::min)
            .map(|length| length / 10.0);
        let dot = Arc::new(Shape::Sphere {
            radius: shortest.unwrap_or((DOT * extent).max(LONE_DOT)),
        });
        for particle in particles
            .iter()
            .filter(|it| own(it.thing) == Some(&Shape::Sphere { radius: 0.0 }))
        {
            self.shapes
                .entry(particle.thing)
                .or_insert_with(|| dot.clone());
        }
        if springs.len() > MAX_COILS {
            let coil = Shape::Mesh(coil());
            let line = Arc::new(Shape::Mesh(rod().into()));
            let coils = springs
                .iter()
                .filter(|spring| own(spring.thing) == Some(&coil));
            self.shapes
                .extend(coils.map(|spring| (spring.thing, line.clone())));
        }
    }

    pub fn shape(&self, thing: ThingId) -> Option<&Arc<Shape>> {
        self.shapes.get(&thing)
    }

    /// `shape` is the place of the thing's in the film.
    pub fn warp(&mut self, thing: ThingId, shape: usize) -> Option<VertexAnimation> {
        self.cutters.remove(&thing)?.finish(shape)
    }
}
