//! Films each crowd as a swarm, whose ids are the members' places in the crowd.

use std::collections::HashMap;
use std::sync::Arc;

use diorama_base::diagnostic::Diagnostic;
use diorama_engine::{Appearance, Simulation};
use diorama_geometry::{Mesh, Placement, Shape};
use diorama_ir::{self as ir, Expr, Model, Placing, WalkerWay};
use glam::{DQuat, DVec3};

use super::record::Reel;
use super::track::Cutter;
use super::{Color, InstanceSet, Look, Member, Recording};

const UNCOLORED: Color = [70, 110, 170];

pub struct Crowds<'s> {
    model: &'s Model,
    casts: Vec<Cast>,
    last_seen: Option<u32>,
}

/// The members of one crowd. One that changes its look goes on as another member of the swarm, with the same id.
#[derive(Default)]
struct Cast {
    looks: Vec<(Option<Arc<Shape>>, Color)>,
    /// Places in `looks`, by a text that tells shapes apart.
    places: HashMap<(String, Color), usize>,
    /// By index.
    present: Vec<Option<Part>>,
    gone: Vec<Member>,
    /// By index: whether something else stands for it, so that it needs no shape of its own.
    is_dressed: Vec<bool>,
}

/// A member, for as long as it keeps one look.
struct Part {
    look: usize,
    cutter: Cutter,
    velocity: DVec3,
}

impl<'s> Crowds<'s> {
    pub fn new(model: &'s Model) -> Crowds<'s> {
        let carriers = carriers(&model.scene);
        let cast = |crowd: &ir::Crowd| {
            let mut is_dressed = vec![false; crowd.count as usize];
            for &(thing, index) in crowd.named.iter() {
                is_dressed[index as usize] = carriers[thing.index()];
            }
            Cast {
                present: (0..crowd.count).map(|_| None).collect(),
                is_dressed,
                ..Cast::default()
            }
        };
        Crowds {
            model,
            casts: model.scene.crowds.iter().map(cast).collect(),
            last_seen: None,
        }
    }

    pub fn see(
        &mut self,
        simulation: &Simulation,
        frame: u32,
        reel: &mut Reel,
    ) -> Result<(), Diagnostic> {
        // A run may end within half a frame.
        if self
            .last_seen
            .replace(frame)
            .is_some_and(|last| last >= frame)
        {
            return Ok(());
        }
        let tolerance = reel.tolerance(0.01, 0.04);
        for (cast, appearances) in self.casts.iter_mut().zip(simulation.crowds()?) {
            reel.spent.looks += appearances.len() as u64;
            for (index, appearance) in appearances.into_iter().enumerate() {
                if appearance.shape.is_none() && cast.is_dressed[index] {
                    continue;
                }
                let look = cast.look(&appearance, index);
                let mut placement = appearance.placement;
                if appearance.shape.is_none() {
                    placement.0.matrix3 *= appearance.radius.max(0.02);
                }
                match &mut cast.present[index] {
                    Some(part) if part.look == look => {
                        part.velocity = appearance.velocity;
                        reel.spent.keys += u64::from(part.cutter.push(frame, placement, tolerance));
                    }
                    present => {
                        let earlier = present.replace(Part {
                            look,
                            cutter: Cutter::new(frame, placement),
                            velocity: appearance.velocity,
                        });
                        cast.gone.extend(earlier.map(|part| member(index, part)));
                        reel.spent.keys += 2;
                    }
                }
            }
        }
        Ok(())
    }

    pub fn add_to(self, film: &mut Recording) {
        for (crowd, cast) in self
            .model
            .scene
            .crowds
            .iter()
            .zip(self.casts)
            .filter(|(_, cast)| !cast.looks.is_empty())
        {
            let name = &self.model.scene.things[crowd.thing.index()].name;
            let mut members = cast.gone;
            members.extend(
                cast.present
                    .into_iter()
                    .enumerate()
                    .filter_map(|(index, part)| Some(member(index, part?))),
            );
            members.sort_by_key(|member| (member.track.first_frame(), member.id));
            let mut shapes = HashMap::new();
            let looks = cast.looks.iter().map(|(shape, color)| {
                let shape = *shapes.entry(key(shape.as_deref())).or_insert_with(|| {
                    film.shapes.push(posed(shape.as_deref(), crowd.is_flying));
                    film.shapes.len() - 1
                });
                (
                    name.clone(),
                    Look {
                        shape,
                        color: *color,
                    },
                )
            });
            let swarm = InstanceSet {
                name: name.clone(),
                looks: looks.collect(),
                members,
            };
            film.swarms.push(swarm);
        }
    }
}

impl Cast {
    fn look(&mut self, appearance: &Appearance, index: usize) -> usize {
        let look = (
            appearance.shape.clone(),
            appearance.color.unwrap_or(UNCOLORED),
        );
        let is_same = |(shape, color): &(Option<Arc<Shape>>, Color)| {
            *color == look.1 && shape.as_ref().map(Arc::as_ptr) == look.0.as_ref().map(Arc::as_ptr)
        };
        match &self.present[index] {
            Some(part) if is_same(&self.looks[part.look]) => part.look,
            _ => *self
                .places
                .entry((key(look.0.as_deref()), look.1))
                .or_insert_with(|| {
                    self.looks.push(look);
                    self.looks.len() - 1
                }),
        }
    }
}

/// By thing: whether another moves with it.
fn carriers(scene: &ir::Scene) -> Vec<bool> {
    let mut carriers = vec![false; scene.things.len()];
    for parent in scene.things.iter().filter_map(|thing| thing.parent) {
        carriers[parent.index()] = true;
    }
    for thing in &scene.things {
        if let Placing::Walker(walker) = &thing.placing
            && let WalkerWay::Behind(leader) = &walker.way
            && let Expr::Placed(leader) = *leader.node
        {
            carriers[leader.index()] = true;
        }
    }
    carriers
}

/// By thing: whether a swarm shows all that there is to see of it.
pub fn in_swarms(scene: &ir::Scene) -> Vec<bool> {
    let mut in_swarms = vec![false; scene.things.len()];
    let things = scene
        .crowds
        .iter()
        .flat_map(|crowd| crowd.named.iter().map(|named| named.0).chain([crowd.thing]));
    for thing in things {
        in_swarms[thing.index()] = true;
    }
    for parent in scene.things.iter().filter_map(|thing| thing.parent) {
        in_swarms[parent.index()] = false;
    }
    in_swarms
}

fn member(index: usize, part: Part) -> Member {
    Member {
        id: index as u64,
        look: part.look,
        track: part.cutter.finish(),
        last_velocity: part.velocity,
    }
}

/// Tells solids apart by their sizes, and meshes by their measures.
fn key(shape: Option<&Shape>) -> String {
    format!("{shape:?}")
}

/// A shape that does not fly stands on the member's position.
fn posed(shape: Option<&Shape>, is_flying: bool) -> Shape {
    let shape = shape.cloned().unwrap_or_else(dart);
    let lift = -shape.bounds().min.z;
    if is_flying || lift == 0.0 {
        return shape;
    }
    Shape::Mesh(
        shape
            .mesh()
            .placed(&Placement::new(
                DVec3::Z * lift,
                DQuat::IDENTITY,
                DVec3::ONE,
            ))
            .into(),
    )
}

/// For a member with no shape and a radius of 1. It shows which way is forward, and which is up.
fn dart() -> Shape {
    let points = [
        [1.0, 0.0, 0.0],
        [-0.7, 0.7, 0.0],
        [-0.7, -0.7, 0.0],
        [-0.4, 0.0, 0.5],
        [-0.4, 0.0, -0.1],
    ];
    let triangles = vec![
        [0, 1, 3],
        [0, 3, 2],
        [0, 4, 1],
        [0, 2, 4],
        [1, 4, 3],
        [2, 3, 4],
    ];
    Mesh::new(points.map(DVec3::from).into(), triangles)
        .map_or(Shape::Sphere { radius: 1.0 }, |mesh| {
            Shape::Mesh(mesh.into())
        })
}
