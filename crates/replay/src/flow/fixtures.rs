//! Records the elements that stand still: their states, and how many loads they hold.

use diorama_engine::{Simulation, Snapshot, UnitPosition};
use diorama_ir::{ElementId, Kind, Siting};

use super::drawings::Drawing;
use super::scene_builder::SceneBuilder;
use super::{Plant, Sample, state_of, units_by_element};
use crate::ThingKind;
use crate::layout::{Footprint, Site};

/// The recorder of the elements that stand still.
pub struct FixtureRecorder {
    /// For each element, the index of the thing that shows the state of each of its units.
    indicators: Vec<Vec<usize>>,
    /// The elements that hold loads, each with the index of its thing.
    counted: Vec<(ElementId, usize)>,
}

impl FixtureRecorder {
    /// Draws each element that stands still.
    pub fn new(plant: &Plant, scene: &mut SceneBuilder) -> FixtureRecorder {
        let mut indicators = vec![Vec::new(); plant.model.elements.len()];
        let mut counted = Vec::new();
        let has_inlets = plant
            .elements()
            .any(|(_, element)| matches!(element.kind, Kind::Inlet(_)));
        for (id, element) in plant.elements() {
            let Some(site) = site_to_draw_at(plant, id) else {
                continue;
            };
            let capabilities = element.kind.capabilities();
            let name = element.name.clone();
            let thing = scene.add(name, Some(id), site.placement, ThingKind::Group);
            let mut drawing = Drawing::new(scene, thing, element);
            indicators[id.index()] = drawing.draw(site);
            // An element that is placed automatically may be lifted to the height of an inlet.
            if has_inlets && element.at.is_none() && capabilities.siting == Siting::Floor {
                drawing.mezzanine(site);
            }
            if capabilities.holds_loads {
                counted.push((id, thing));
            }
        }
        FixtureRecorder {
            indicators,
            counted,
        }
    }

    /// Notes the state of each unit, and the content of each element.
    pub fn sample(
        &self,
        snapshot: &Snapshot,
        simulation: &Simulation,
        scene: &mut SceneBuilder,
        sample: &mut Sample,
    ) {
        for units in units_by_element(snapshot, |position| *position == UnitPosition::Fixed) {
            let indicators = &self.indicators[units[0].element.index()];
            // Unlimited servers are listed as they are needed, and the last is always a spare one.
            let units = units.iter().chain(units.last().into_iter().cycle());
            for (unit, &thing) in units.zip(indicators) {
                let states = &mut scene.things[thing].states;
                sample.keys += u64::from(states.set(sample.frame, state_of(unit)));
            }
        }
        for &(element, thing) in &self.counted {
            let content = &mut scene.things[thing].content;
            sample.keys += u64::from(content.set(sample.frame, simulation.content(element)));
        }
    }
}

/// The site at which an element is drawn, if it is. A sensor has that of its belt, and a resource
/// shows only as its people.
fn site_to_draw_at<'p>(plant: &'p Plant, id: ElementId) -> Option<&'p Site> {
    let owner = if let Kind::Sensor(sensor) = &plant.element(id).kind {
        sensor.belt
    } else {
        id
    };
    let site = plant.layout.site(owner);
    site.filter(|site| !matches!(site.footprint, Footprint::WaitingArea { .. }))
}
