//! Records the frame of a crane: the mast that goes along with its carriage, and the rail under that.
//! The carriage itself is recorded as a vehicle.

use diorama_geometry::Placement;
use diorama_ir::{ElementId, Terminal};
use glam::{DVec2, DVec3};

use super::scene_builder::{SLATE, STEEL, SceneBuilder, color_or};
use super::smoother::Smoother;
use super::stance::Stance;
use super::{Plant, Sample};

/// How far a mast rises above the highest place of the carriage.
const HEADROOM: f64 = 1.6;
/// The width of a mast's post.
const POST: f64 = 0.22;

/// The mast of a crane.
pub struct Mast {
    crane: ElementId,
    /// The places that the crane serves, as far as its axes reach them.
    stops: Vec<DVec3>,
    /// Its track, from the first sample on.
    smoother: Option<Smoother>,
    /// The heights of the lowest stop, and of the highest.
    heights: [f64; 2],
    /// The way in which it runs on its rail, if that is its only level axis that moves.
    rail: Option<DVec3>,
}

impl Mast {
    /// That of a fleet, if it is a crane.
    pub fn of(id: ElementId, fleet: &diorama_ir::Fleet, plant: &Plant) -> Option<Mast> {
        let axes = &fleet.crane()?.empty;
        let home = plant.element(*fleet.homes.first()?).at?;
        let mut places = vec![home];
        for route in &plant.model.routes {
            let Some(carriage) = route.carriage.as_ref().filter(|it| it.by.contains(&id)) else {
                continue;
            };
            for (terminal, element) in [(&carriage.from, route.from), (&carriage.to, route.to)] {
                if let (Terminal::Slot { .. }, Some(rack)) =
                    (terminal, plant.element(element).rack())
                {
                    places.extend(rack.slots.iter().map(|slot| slot.at));
                }
                let elements = match terminal {
                    Terminal::Element => &[element],
                    _ => terminal.nodes(),
                };
                places.extend(elements.iter().filter_map(|id| plant.element(*id).at));
            }
        }
        let reach = |place| DVec3::from(axes.travel(home, place).end);
        let stops: Vec<_> = places.into_iter().map(reach).collect();
        let rail = match [0, 1].map(|axis| axes.speed[axis] > 0.0) {
            [true, false] => Some(axes.rotation() * DVec3::X),
            [false, true] => Some(axes.rotation() * DVec3::Y),
            _ => None,
        };
        Some(Mast {
            crane: id,
            heights: extent(&stops, DVec3::Z),
            stops,
            smoother: None,
            rail,
        })
    }

    /// Moves it under the carriage.
    pub fn follow(&mut self, carriage: Stance, sample: &mut Sample) {
        let foot = Stance::new(carriage.at.with_z(self.heights[0]), carriage.forward);
        match &mut self.smoother {
            Some(smoother) => smoother.show(foot, sample),
            None => self.smoother = Some(Smoother::upright(foot, sample)),
        }
    }

    /// Adds the mast and the rail to the scene, for a carriage of this size.
    pub fn finish(self, size: DVec2, plant: &Plant, scene: &mut SceneBuilder) {
        let Some(smoother) = self.smoother else {
            return;
        };
        let element = plant.element(self.crane);
        let [bottom, top] = self.heights;
        let height = top - bottom + HEADROOM;
        let half = (size.x + POST) / 2.0;
        let mast = scene.solid(color_or(&element.color, SLATE), |mesh| {
            for x in [-half, half] {
                mesh.block(DVec3::X * x, [POST, POST, height]);
            }
            let beam = [size.x + 2.0 * POST, POST, 0.1];
            mesh.block(DVec3::ZERO, beam);
            mesh.block(DVec3::Z * height, beam);
        });
        let name = format!("{}.mast", element.name);
        let index = scene.add(name, Some(self.crane), Placement::IDENTITY, mast);
        scene.things[index].placement = smoother.track.finish_trimmed();

        if let Some((along, home)) = self.rail.zip(self.stops.first()) {
            let [start, end] = extent(&self.stops, along);
            let origin = home.with_z(bottom) - along * home.dot(along);
            let line = [start - size.x, end + size.x].map(|metres| origin + along * metres);
            let rail = scene.solid(STEEL, |mesh| mesh.rail(&line, [-0.06, 0.06], [0.0, 0.04]));
            let name = format!("{}.rail", element.name);
            scene.add(name, Some(self.crane), Placement::IDENTITY, rail);
        }
    }
}

/// The least and the most that points lie along a direction.
fn extent(points: &[DVec3], direction: DVec3) -> [f64; 2] {
    let along = points.iter().map(|point| point.dot(direction));
    along.fold([f64::INFINITY, f64::NEG_INFINITY], |[least, most], it| {
        [least.min(it), most.max(it)]
    })
}
