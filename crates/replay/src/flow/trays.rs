//! Records the trays of the belts that have cells.

use diorama_engine::Snapshot;
use diorama_geometry::Placement;
use diorama_ir::{ElementId, Kind};
use glam::DVec3;

use super::scene_builder::{STEEL, SceneBuilder};
use super::stance::Stance;
use super::{Plant, Sample};
use crate::Thing;
use crate::layout::{BeltPath, DECK_HEIGHT, Footprint};
use crate::track::TrackBuilder;

/// The most cells of a belt whose trays are drawn.
const MAX_TRAYS: u32 = 2000;

/// The recorder of all trays.
pub struct TrayRecorder<'p> {
    loops: Vec<TrayLoop<'p>>,
}

/// The trays of one belt, which are parts of its thing.
struct TrayLoop<'p> {
    belt: ElementId,
    path: &'p BeltPath,
    count: u32,
    pitch: f64,
    /// The track of each tray, from the first sample on.
    tracks: Vec<TrackBuilder>,
    last_frame: Option<u32>,
}

impl<'p> TrayRecorder<'p> {
    pub fn new(plant: &'p Plant<'p>) -> TrayRecorder<'p> {
        let loops = plant.elements().filter_map(|(id, element)| {
            let Kind::Belt(belt) = &element.kind else {
                return None;
            };
            let count = belt.cells.filter(|count| *count <= MAX_TRAYS)?;
            let Footprint::Belt(path) = &plant.layout.site(id)?.footprint else {
                return None;
            };
            Some(TrayLoop {
                belt: id,
                path,
                count,
                pitch: belt.length.metres() / f64::from(count),
                tracks: Vec::new(),
                last_frame: None,
            })
        });
        TrayRecorder {
            loops: loops.collect(),
        }
    }

    /// How many trays it follows.
    pub fn count(&self) -> usize {
        self.loops.iter().map(|trays| trays.tracks.len()).sum()
    }

    /// Notes where each tray is.
    pub fn sample(&mut self, snapshot: &Snapshot, sample: &mut Sample) {
        for trays in &mut self.loops {
            let Some(view) = snapshot.cells.iter().find(|view| view.belt == trays.belt) else {
                continue;
            };
            sample.is_moving |= view.is_moving;
            // A run may end within half a frame, so that its last frame is sampled twice.
            if trays.last_frame.replace(sample.frame) == Some(sample.frame) {
                continue;
            }
            for cell in 0..trays.count {
                let placement = trays.placement(view.first_tail + f64::from(cell) * trays.pitch);
                match trays.tracks.get_mut(cell as usize) {
                    Some(track) => {
                        sample.keys +=
                            u64::from(track.push(sample.frame, placement, sample.tolerance));
                    }
                    None => trays
                        .tracks
                        .push(TrackBuilder::new(sample.frame, placement)),
                }
            }
        }
    }

    /// Adds the trays to the scene, below the things of their belts.
    pub fn finish(self, scene: &mut SceneBuilder) {
        for trays in self.loops {
            let mut things = scene.things.iter();
            let Some(belt) = things.position(|thing| thing.element == Some(trays.belt)) else {
                continue;
            };
            let size = [0.9 * trays.pitch, 0.95 * trays.path.width, 0.02];
            let plate = scene.solid(STEEL, |mesh| {
                mesh.block(DVec3::Z * (DECK_HEIGHT - 0.012), size);
            });
            for (cell, track) in trays.tracks.into_iter().enumerate() {
                let name = format!("{}.cell[{cell}]", scene.things[belt].name);
                scene.things.push(Thing {
                    parent: Some(belt),
                    placement: track.finish_trimmed(),
                    ..Thing::new(name, Placement::IDENTITY, plate.clone())
                });
            }
        }
    }
}

impl TrayLoop<'_> {
    /// The placement in the belt's frame of the tray whose tail is at this distance.
    fn placement(&self, tail: f64) -> Placement {
        let rear = self.path.point(tail);
        let front = self.path.point(tail + self.pitch);
        Stance::new(rear.midpoint(front), (front - rear).normalize_or(DVec3::X)).placement()
    }
}
