//! Vehicles that stay with a load at its target, as for goods to person.

use diorama_ir::{ElementId, EventKind, LoadId};
use foldhash::HashMap;

use super::traffic::VehicleId;
use super::vehicle::Task;
use super::{Berth, Fleet, Pickup, RELEASED};
use crate::kernel::Kernel;
use crate::kernel::event_queue::{EventKey, Phase};
use crate::kernel::occupancy::Observed;
use crate::plan::Plan;
use crate::world::World;

/// The vehicles that stand by, each under its load. The map is only looked up.
pub struct Attendants(HashMap<LoadId, Attendant>);

/// A vehicle that stands by a load.
#[derive(Clone, Copy)]
pub struct Attendant {
    pub vehicle: VehicleId,
    /// The element that the load is in.
    target: ElementId,
    berth: Berth,
}

impl Attendants {
    /// None so far. The targets at which vehicles may stay are to tell of each load that leaves.
    pub fn new(plan: &Plan, kernel: &mut Kernel) -> Attendants {
        for route in &plan.model.routes {
            if route
                .carriage
                .as_ref()
                .is_some_and(|carriage| carriage.stays)
            {
                kernel.occupancies[route.to.index()].observe(Observed::of(EventKind::Leave));
            }
        }
        Attendants(HashMap::default())
    }

    pub fn stays_with(&self, load: LoadId, vehicle: VehicleId) -> bool {
        self.0.get(&load).is_some_and(|it| it.vehicle == vehicle)
    }

    /// Lets the vehicle go that has stayed with a load, which is no longer in `element`.
    #[inline(always)]
    pub fn release(&mut self, element: ElementId, load: LoadId, kernel: &mut Kernel) {
        if !self.0.is_empty() {
            self.release_any(element, load, kernel);
        }
    }

    #[inline(never)]
    fn release_any(&mut self, element: ElementId, load: LoadId, kernel: &mut Kernel) {
        if let Some(attendant) = self.0.get(&load).filter(|it| it.target == element) {
            let (fleet, number) = attendant.vehicle;
            let event = EventKey::new(Phase::WORK, fleet.0, RELEASED | number);
            kernel.events.schedule(kernel.now, event);
            self.0.remove(&load);
        }
    }

    /// Takes out the vehicle that stays with a load, if it is of one of these fleets.
    #[inline]
    pub fn take(&mut self, load: LoadId, fleets: &[ElementId]) -> Option<Attendant> {
        if self.0.is_empty() || !fleets.contains(&self.0.get(&load)?.vehicle.0) {
            return None;
        }
        self.0.remove(&load)
    }
}

impl Fleet<'_> {
    /// Has a vehicle stand by the load that it has just handed over.
    pub(super) fn attend(&mut self, number: u32, job: Pickup, world: &mut World) {
        self.vehicles[number as usize].trips += 1;
        let attendant = Attendant {
            vehicle: (self.id, number),
            target: world.plan.link(job.route).to,
            berth: job.to,
        };
        world.attendants.0.insert(job.load, attendant);
        self.set_task(number, Task::Attending(job.load), None, world);
    }

    /// Has the vehicle that has stayed with a load take it on, from where it stands.
    pub fn take_over(&mut self, attendant: Attendant, pickup: Pickup, world: &mut World) {
        let (_, number) = attendant.vehicle;
        let pickup = Pickup {
            from: attendant.berth,
            is_attended: true,
            ..pickup
        };
        world.board.of_mut(self.id).count.raise(world.kernel.now);
        self.add_job(number, pickup, world);
        self.load_next(number, world);
    }
}
