//! Films the objects, lamps and cameras of a model.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::Simulation;
use diorama_geometry::{Mesh, Placement, Shape};
use diorama_ir::{self as ir, Placing, PrimContent, ThingRole};
use glam::{DQuat, DVec3};

use super::record::Reel;
use super::soft::Softs;
use super::track::Cutter;
use super::warp::WarpCutter;
use super::{Color, Look, PLAIN, Recording, Role, Thing, Track};

const WHITE: Color = [255; 3];
/// A lamp with no size is shown as a ball of this radius.
const BULB: f64 = 0.05;

pub struct Scenery<'s> {
    scene: &'s ir::Scene,
    /// Of the things that formulas or recordings place, each with its place in the scene's things.
    cutters: Vec<(usize, Cutter)>,
    last_seen: Option<u32>,
    /// By thing. These are left out.
    in_swarms: Vec<bool>,
    softs: Softs<'s>,
    /// By thing: the solids whose points a stage moves, each with its mesh at the first frame.
    deforming: HashMap<usize, (Arc<Mesh>, WarpCutter)>,
}

impl<'s> Scenery<'s> {
    pub fn new(model: &'s ir::Model) -> Scenery<'s> {
        let scene = &model.scene;
        let softs = Softs::new(model);
        let in_swarms = super::crowd::in_swarms(scene);
        Scenery {
            scene,
            cutters: Vec::new(),
            last_seen: None,
            in_swarms,
            softs,
            deforming: HashMap::new(),
        }
    }

    /// Notes where things are at a frame, which is where the simulation stands.
    pub fn see(
        &mut self,
        simulation: &mut Simulation,
        frame: u32,
        reel: &mut Reel,
    ) -> Result<(), Diagnostic> {
        let removed: HashSet<_> = simulation.removed().map(|thing| thing.index()).collect();
        let placed = simulation.placements()?;
        let tolerance = reel.tolerance(0.0005, 0.002);
        let scene = self.scene;
        let now = reel.time(frame);
        // What is hidden has no size.
        let local =
            |id: usize| match scene.things[id].placing.is_shown(now) && !removed.contains(&id) {
                true => placed[id].local,
                false => Placement::new(placed[id].local.position(), DQuat::IDENTITY, DVec3::ZERO),
            };
        let last_seen = self.last_seen.replace(frame);
        match last_seen {
            None => {
                let posed = (0..placed.len())
                    .filter(|&id| !matches!(scene.things[id].placing, Placing::Still(_)));
                self.cutters = posed
                    .filter(|&id| !self.in_swarms[id])
                    .map(|id| (id, Cutter::new(frame, local(id))))
                    .collect();
            }
            Some(last) if last < frame => {
                for (id, cutter) in &mut self.cutters {
                    reel.spent.keys += u64::from(cutter.push(frame, local(*id), tolerance));
                }
            }
            // A run may end within half a frame.
            Some(_) => {}
        }
        // What only rides along is cheap to place.
        reel.spent.looks += (self.cutters.len() + placed.len() / 16) as u64;
        if last_seen.is_none_or(|last| last < frame) {
            self.softs.see(simulation, frame, last_seen.is_none(), reel);
            self.see_deforming(frame, reel);
        }
        Ok(())
    }

    fn see_deforming(&mut self, frame: u32, reel: &mut Reel) {
        /// So many points take the room of one key.
        const POINTS_IN_A_KEY: usize = 2;
        let tolerance = reel.tolerance(0.0005, 0.0).metres;
        for (thing, contents) in &self.scene.deforming {
            let PrimContent::Solid(shape) = contents.at(reel.time(frame).seconds()) else {
                continue;
            };
            let mesh = shape.mesh();
            let entry = self.deforming.entry(thing.index());
            let (first, cutter) = entry.or_insert_with(|| (mesh.clone(), WarpCutter::default()));
            if first.points().len() == mesh.points().len() {
                reel.spent.keys += cutter
                    .push(frame, mesh.points(), tolerance)
                    .div_ceil(POINTS_IN_A_KEY) as u64;
            }
            reel.spent.looks += 1 + (mesh.points().len() / 64) as u64;
        }
    }

    pub fn add_to(mut self, film: &mut Recording) {
        let mut tracks: HashMap<usize, Track> = self
            .cutters
            .into_iter()
            .map(|(id, cut)| (id, cut.settle()))
            .collect();
        self.softs.close(&tracks);
        let mut places = vec![0; self.scene.things.len()];
        let mut shapes = Shapes::default();
        for id in self
            .scene
            .order
            .iter()
            .map(|id| id.index())
            .filter(|&id| !self.in_swarms[id])
        {
            let source = &self.scene.things[id];
            let role = match source.role {
                ThingRole::Group => Role::Group,
                ThingRole::Solid { color, .. }
                    if let Some((first, cutter)) = self.deforming.remove(&id) =>
                {
                    let shape = film.shapes.len();
                    film.shapes.push(Shape::Mesh(first));
                    film.warps.extend(cutter.finish(shape));
                    Role::Solid(Look {
                        shape,
                        color: color.unwrap_or(PLAIN),
                    })
                }
                ThingRole::Solid { ref shape, color } => {
                    let thing = ir::ThingId(id as u32);
                    let shape =
                        shapes.place(self.softs.shape(thing).unwrap_or(shape), &mut film.shapes);
                    film.warps.extend(self.softs.warp(thing, shape));
                    Role::Solid(Look {
                        shape,
                        color: color.unwrap_or(PLAIN),
                    })
                }
                ThingRole::Lamp {
                    lumens,
                    color,
                    radius,
                    size,
                } => Role::Lamp {
                    lumens,
                    color: color.unwrap_or(WHITE),
                    radius: radius.unwrap_or(BULB),
                    size,
                },
                ThingRole::Camera { fov } => Role::Camera { fov },
            };
            let still = if let Placing::Still(local) = source.placing {
                local
            } else {
                Placement::IDENTITY
            };
            let mut thing = Thing::new(source.name.clone(), still, role);
            // The swarm has the crowd's own name.
            if self
                .scene
                .crowds
                .iter()
                .any(|crowd| crowd.thing.index() == id)
            {
                thing.name += ".center";
            }
            thing.parent = source.parent.map(|parent| places[parent.index()]);
            thing.placement = tracks.remove(&id).unwrap_or(thing.placement);
            places[id] = film.things.len();
            film.things.push(thing);
        }
    }
}

/// The places in a film's shapes, by a text that tells solids apart by their sizes and meshes by their addresses.
#[derive(Default)]
struct Shapes(HashMap<String, usize>);

impl Shapes {
    fn place(&mut self, shape: &Shape, all: &mut Vec<Shape>) -> usize {
        let key = if let Shape::Mesh(mesh) = shape {
            format!("{:p}", Arc::as_ptr(mesh))
        } else {
            format!("{shape:?}")
        };
        *self.0.entry(key).or_insert_with(|| {
            all.push(shape.clone());
            all.len() - 1
        })
    }
}
