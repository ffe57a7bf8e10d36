//! Records the wagons that a vehicle pulls on a milk run. To the engine the whole train is one point,
//! which is where its tractor is.

use diorama_geometry::Placement;
use diorama_ir::ElementId;
use glam::{DVec2, DVec3};

use super::Sample;
use super::scene_builder::{RUBBER, SceneBuilder};
use super::smoother::Smoother;
use super::stance::Stance;
use super::vehicles::{bed, running_gear};
use crate::State;

/// The most wagons behind a tractor. Further loads share them.
pub const MAX_WAGONS: u32 = 6;
/// The metres between two wagons.
const COUPLING: f64 = 0.3;

/// The wagons behind one tractor, the foremost first.
pub struct Train {
    wagons: Vec<Smoother>,
    /// The length and width of each.
    size: DVec2,
}

impl Train {
    /// So many wagons in a straight line behind a tractor.
    pub fn new(count: u32, size: DVec2, tractor: Stance, sample: &mut Sample) -> Train {
        let wagon = |number| {
            let behind = tractor.forward * f64::from(number) * (size.x + COUPLING);
            Smoother::upright(Stance::new(tractor.at - behind, tractor.forward), sample)
        };
        Train {
            wagons: (1..=count).map(wagon).collect(),
            size,
        }
    }

    /// Draws each wagon straight toward the one before it, so that it runs on a tractrix.
    pub fn follow(&mut self, tractor: Stance, sample: &mut Sample) {
        let pitch = self.size.x + COUPLING;
        let mut ahead = tractor.at;
        for wagon in &mut self.wagons {
            let toward = ahead - wagon.shown.at;
            let mut stance = wagon.shown;
            if (toward.length() - pitch).abs() > 1e-9 {
                let forward = toward.normalize_or(stance.forward);
                stance = Stance::new(ahead - forward * pitch, forward);
            }
            wagon.show(stance, sample);
            ahead = stance.at;
        }
    }

    /// The stance of the wagon that has the load in a slot, and the slot on that wagon.
    pub fn wagon_of(&self, slot: u32) -> Option<(Stance, u32)> {
        let count = self.wagons.len() as u32;
        let wagon = self.wagons.get(slot.checked_rem(count)? as usize)?;
        Some((wagon.shown, slot / count))
    }

    /// Draws each wagon, and adds it to the scene with its track.
    pub fn finish(self, tractor: &str, fleet: ElementId, scene: &mut SceneBuilder) {
        let frame = scene.solid(State::Idle.color(), |mesh| {
            mesh.rounded_block(DVec3::Z * 0.25, self.size.extend(0.12));
        });
        for (number, wagon) in self.wagons.into_iter().enumerate() {
            let name = format!("{tractor}.wagon[{number}]");
            let index = scene.add(name, Some(fleet), Placement::IDENTITY, frame.clone());
            scene.things[index].placement = wagon.track.finish_trimmed();
            scene.add_part(index, "chassis", RUBBER, |mesh| {
                bed(mesh, self.size);
                running_gear(mesh, self.size);
            });
        }
    }
}
