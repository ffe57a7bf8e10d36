//! A load that is taken off an inline belt may still hang over the belts before it.

use diorama_ir::{ElementId, LoadId};

use crate::elements::Element;
use crate::kernel::link::LinkId;
use crate::simulation::Simulation;

impl Simulation<'_, '_> {
    /// Has a load that is about to be released uncover the eyes of all the belts that it lies on,
    /// unless it runs on inline.
    #[inline(always)]
    pub(crate) fn lift(&mut self, sender: ElementId, load: LoadId, spot: u32, link: LinkId) {
        if let Element::Belt(belt) = &self.elements[sender.index()]
            && belt.joints.overhung_by(load).is_some()
            && !belt.runs_on(spot, self.world.plan.link(link), self.world.plan)
        {
            self.lift_from_eyes(sender, load);
        }
    }

    #[inline(never)]
    fn lift_from_eyes(&mut self, sender: ElementId, load: LoadId) {
        let mut belts = Vec::new();
        let mut next = Some(sender);
        while let Some(id) = next.filter(|id| !belts.contains(id))
            && let Element::Belt(belt) = &self.elements[id.index()]
        {
            belts.push(id);
            next = belt.joints.overhung_by(load);
        }
        belts.sort_unstable();
        for id in belts {
            if let Element::Belt(belt) = &mut self.elements[id.index()] {
                belt.lift_from_eyes(load, &mut self.world);
            }
        }
    }
}
