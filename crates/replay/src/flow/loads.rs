//! Records the loads of a flow as one instance set.

use diorama_engine::{LoadPosition, LoadView, Placed, Snapshot};
use diorama_geometry::Shape;
use diorama_ir::{ElementId, Holder, Kind, LoadTypeId};
use foldhash::fast::RandomState;
use glam::{DQuat, DVec3};
use indexmap::IndexMap;

use super::moves::{Move, RecentMoves};
use super::piles::Pile;
use super::scene_builder::{SceneBuilder, color_or};
use super::smoother::{GlideTiming, Smoother};
use super::stance::Stance;
use super::vehicles::VehicleRecorder;
use super::{Plant, Sample};
use crate::layout::{
    CARGO_HEIGHT, DECK_HEIGHT, Footprint, Site, Stacking, Straight, is_pallet, load_size,
};
use crate::{Color, InstanceSet, Look, Member};

/// The usual glide of a load to its next place.
const HAND_OVER: GlideTiming = GlideTiming {
    speed: 5.0,
    min_seconds: 0.4,
    max_seconds: 1.0,
};
/// The glide to a station's holder, which is quick because the holder moves off at once.
const GRASP: GlideTiming = GlideTiming {
    speed: 5.0,
    min_seconds: 0.1,
    max_seconds: 0.4,
};
/// The glide of a load that becomes a body, which should soon be shown where it really is.
const RELEASE: GlideTiming = GlideTiming {
    speed: 5.0,
    min_seconds: 0.05,
    max_seconds: 0.2,
};
/// The default colours of the load types, in turn.
const COLORS: [Color; 6] = [
    [212, 166, 106],
    [86, 148, 214],
    [222, 120, 96],
    [146, 190, 100],
    [180, 136, 208],
    [236, 205, 92],
];

/// The recorder of all loads.
pub struct LoadRecorder<'p> {
    plant: &'p Plant<'p>,
    /// For each load type, its name and its look.
    looks: Vec<(String, Look)>,
    /// For each load type, how far the origin of its shape is above its underside.
    lifts: Vec<f64>,
    /// The loads in sight, by their serial numbers.
    present: IndexMap<u64, Box<Load>, RandomState>,
    /// The loads that are gliding out of sight, each with its goal.
    leaving: Vec<(Box<Load>, Stance)>,
    gone: Vec<Member>,
    /// For each element, its pile if it has one.
    piles: Vec<Option<Pile>>,
    /// The stations that have a holder, each with the stance of the holder's grip now.
    holders: IndexMap<ElementId, (&'p Holder, Stance), RandomState>,
    /// For each load of the current snapshot so far, its index in `present` if it is shown.
    shown: Vec<Option<usize>>,
}

/// A load for as long as it is in sight.
struct Load {
    serial: u64,
    load_type: LoadTypeId,
    smoother: Smoother,
    slot: Slot,
    /// Its true stance, toward which it may be gliding.
    stance: Stance,
    /// On a belt, the distance of its tail, and the straight on which it lies whole, if it does.
    on_straight: Option<(f64, Straight)>,
    /// The frame at which it was last in sight.
    last_seen: u32,
}

/// What a load rests on. While that stays the same the load moves with it, and when that changes
/// the load glides.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Pile {
        element: ElementId,
        cell: u32,
        layer: u32,
    },
    Belt(ElementId),
    Body,
    /// A place in a rack or a queue, on a server or on a vehicle.
    Numbered(ElementId, LoadPosition),
    /// A place among the contents of the load with the serial number `carrier`.
    Inside {
        carrier: u64,
        index: u32,
    },
}

impl Slot {
    /// The element in whose pile this is, if it is in one.
    fn pile(self) -> Option<ElementId> {
        match self {
            Slot::Pile { element, .. } => Some(element),
            _ => None,
        }
    }
}

impl<'p> LoadRecorder<'p> {
    pub fn new(plant: &'p Plant<'p>, scene: &mut SceneBuilder) -> LoadRecorder<'p> {
        let mut looks = Vec::new();
        let mut lifts = Vec::new();
        let colors = COLORS.into_iter().cycle();
        for (load_type, color) in plant.model.load_types.iter().zip(colors) {
            let shape = load_type.shape.as_deref().cloned().unwrap_or(Shape::Box {
                size: load_size(load_type),
            });
            lifts.push(-shape.bounds().min.z);
            let look = scene.look(shape, color_or(&load_type.color, color));
            looks.push((load_type.name.clone(), look));
        }
        let mut holders = IndexMap::default();
        for (id, element) in plant.elements() {
            if let Kind::Station(station) = &element.kind
                && let Some(holder) = station.holder.as_deref()
            {
                holders.insert(id, (holder, Stance::new(DVec3::ZERO, DVec3::X)));
            }
        }
        let pile_at = |element| {
            let (stacking, _) = plant.layout.site(element)?.footprint.pile()?;
            Some(Pile::new(stacking))
        };
        LoadRecorder {
            plant,
            looks,
            lifts,
            present: IndexMap::default(),
            leaving: Vec::new(),
            gone: Vec::new(),
            piles: plant.elements().map(|(id, _)| pile_at(id)).collect(),
            holders,
            shown: Vec::new(),
        }
    }

    /// Notes where each holder has its grip, from the placements of the scene's things.
    pub fn follow_holders(&mut self, placed: &[Placed]) {
        for (holder, stance) in self.holders.values_mut() {
            let grip = match holder.thing {
                Some(thing) => placed[thing.index()].world * holder.grip,
                None => holder.grip,
            };
            *stance = if holder.hangs {
                Stance::hanging(&grip)
            } else {
                Stance::riding(&grip)
            };
        }
    }

    /// Notes where each load is. The vehicles must have been sampled already.
    pub fn sample(
        &mut self,
        snapshot: &Snapshot,
        moves: &RecentMoves,
        vehicles: &VehicleRecorder,
        sample: &mut Sample,
    ) {
        self.shown.clear();
        let mut count = 0;
        for view in &snapshot.loads {
            let index = self.sample_load(view, moves, snapshot, vehicles, sample);
            count += usize::from(index.is_some());
            self.shown.push(index);
        }
        if count < self.present.len() {
            self.send_off_unseen(moves, sample);
        }
        for (load, goal) in &mut self.leaving {
            load.smoother.show(*goal, sample);
        }
        self.retire_leaving(|load| !load.smoother.is_gliding());
    }

    /// Records one load, and gives its index in `present`, or `None` if it is not shown.
    fn sample_load(
        &mut self,
        view: &LoadView,
        moves: &RecentMoves,
        snapshot: &Snapshot,
        vehicles: &VehicleRecorder,
        sample: &mut Sample,
    ) -> Option<usize> {
        // Only a pallet shows its contents.
        if let LoadPosition::Inside { carrier, .. } = view.position
            && !is_pallet(self.size_of(&snapshot.loads[carrier]))
        {
            return None;
        }
        let known = self.present.get_index_of(&view.serial);
        let old_slot = known.map(|index| self.present[index].slot);
        let slot = self.slot_for(view, old_slot, snapshot, sample)?;
        if let Some(index) = known
            && old_slot == Some(slot)
            && let Some(shift) = self.shift_in_slot(index, view)
        {
            let load = &mut self.present[index];
            load.stance.at += shift;
            load.smoother.show(load.stance, sample);
            load.last_seen = sample.frame;
            return known;
        }

        let lift = self.lifts[view.load_type.index()];
        let (stance, tilt) = if let LoadPosition::Body(pose) = view.position {
            Stance::of_body(pose, lift)
        } else {
            let stance = self.stance(view, slot, snapshot, vehicles)?;
            (stance, DQuat::IDENTITY)
        };
        if let Some(old_slot) = old_slot
            && old_slot.pile() != slot.pile()
        {
            self.leave_pile(old_slot, view.serial);
        }
        let is_on_server = matches!(view.position, LoadPosition::Unit { .. });
        let is_held = is_on_server && self.holders.contains_key(&view.element);
        let timing = if is_held { GRASP } else { HAND_OVER };
        let is_body = slot == Slot::Body;
        let on_straight = self.straight_under(view);

        if let Some(index) = known {
            let load = &mut self.present[index];
            if load.slot != slot {
                let timing = if is_body { RELEASE } else { timing };
                load.smoother.glide_to(stance, timing, sample);
            }
            if is_body {
                load.smoother.show_tilted(stance, tilt, sample);
            } else {
                load.smoother.show(stance, sample);
            }
            load.slot = slot;
            load.stance = stance;
            load.on_straight = on_straight;
            load.last_seen = sample.frame;
            return known;
        }

        // One that comes back before it is out of sight starts afresh, so that no id is there
        // twice.
        let serial = view.serial;
        self.retire_leaving(|load| load.serial == serial);
        let start = match moves.of(serial) {
            Some(Move { first, .. }) if !is_body => self.spawn_stance(first).unwrap_or(stance),
            _ => stance,
        };
        let mut smoother = Smoother::new(start, tilt, lift, sample);
        smoother.glide_to(stance, timing, sample);
        let load = Load {
            serial,
            load_type: view.load_type,
            smoother,
            slot,
            stance,
            on_straight,
            last_seen: sample.frame,
        };
        Some(self.present.insert_full(serial, Box::new(load)).0)
    }

    /// How far the slot of a load that has kept it has moved since the last sample. It is `None` if
    /// the slot may have turned, so that the stance must be worked out anew.
    fn shift_in_slot(&mut self, index: usize, view: &LoadView) -> Option<DVec3> {
        match (self.present[index].slot, view.position) {
            (Slot::Body, _) => None,
            (_, LoadPosition::Inside { carrier, .. }) => {
                self.present[self.shown[carrier]?].smoother.shift
            }
            (Slot::Belt(_), LoadPosition::Belt(tail)) => {
                let (last_tail, straight) = self.present[index].on_straight.as_mut()?;
                let travelled = tail - std::mem::replace(last_tail, tail);
                let is_on_it = straight.tails.contains(&tail);
                is_on_it.then(|| straight.direction * travelled)
            }
            (_, LoadPosition::Unit { .. }) => {
                let is_on_floor = self.plant.layout.site(view.element).is_some();
                let is_on_bench = is_on_floor && !self.holders.contains_key(&view.element);
                is_on_bench.then_some(DVec3::ZERO)
            }
            _ => Some(DVec3::ZERO),
        }
    }

    /// What [`Load::on_straight`] is for this load. The direction is that in the world.
    fn straight_under(&self, view: &LoadView) -> Option<(f64, Straight)> {
        let site = self.plant.layout.site(view.element)?;
        let (Footprint::Belt(path), LoadPosition::Belt(tail)) = (&site.footprint, view.position)
        else {
            return None;
        };
        let mut straight = path.straight_under(tail, self.size_of(view).x)?;
        straight.direction = site.placement.0.transform_vector3(straight.direction);
        Some((tail, straight))
    }

    /// Takes out the loads that this sample has not shown. One that has moved on, as to a sink,
    /// first glides there.
    fn send_off_unseen(&mut self, moves: &RecentMoves, sample: &mut Sample) {
        let frame = sample.frame;
        let unseen: Vec<_> = self
            .present
            .extract_if(.., |_, load| load.last_seen != frame)
            .collect();
        for (serial, mut load) in unseen {
            self.leave_pile(load.slot, serial);
            if let Some(Move { first, last }) = moves.of(serial)
                && first != last
                && let Some(goal) = self.spawn_stance(last)
            {
                load.smoother.glide_to(goal, HAND_OVER, sample);
                self.leaving.push((load, goal));
            } else {
                self.gone.push(load.into_member());
            }
        }
    }

    /// Ends the tracks of the leaving loads that `is_done` picks.
    fn retire_leaving(&mut self, is_done: impl Fn(&Load) -> bool) {
        for (load, _) in self.leaving.extract_if(.., |(load, _)| is_done(load)) {
            self.gone.push(load.into_member());
        }
    }

    /// The stance at which a load comes into sight at an element, or goes out of it.
    fn spawn_stance(&self, element: ElementId) -> Option<Stance> {
        let site = self.plant.layout.site(element)?;
        Some(Stance::on(&site.placement, site.footprint.spawn_point()))
    }

    /// The slot of a load, or `None` if its pile is full or it has fallen out of the world.
    fn slot_for(
        &mut self,
        view: &LoadView,
        old: Option<Slot>,
        snapshot: &Snapshot,
        sample: &Sample,
    ) -> Option<Slot> {
        let site = self.plant.layout.site(view.element);
        let is_on_plain_box =
            site.is_some_and(|site| matches!(site.footprint, Footprint::Plain { .. }));
        match view.position {
            LoadPosition::Body(pose) if pose.at.z < sample.cutoff_height => None,
            LoadPosition::Body(_) => Some(Slot::Body),
            LoadPosition::Inside { carrier, place } => Some(Slot::Inside {
                carrier: snapshot.loads[carrier].serial,
                index: place,
            }),
            LoadPosition::Pile => self.slot_in_pile(view, old),
            // A plain box has only its pile to show a load in.
            _ if is_on_plain_box => self.slot_in_pile(view, old),
            LoadPosition::Belt(_) => Some(Slot::Belt(view.element)),
            LoadPosition::Slot(_) | LoadPosition::Queue(_) | LoadPosition::Unit { .. } => {
                Some(Slot::Numbered(view.element, view.position))
            }
        }
    }

    /// The slot that a load has in its element's pile, which it is given if it is new there.
    fn slot_in_pile(&mut self, view: &LoadView, old: Option<Slot>) -> Option<Slot> {
        let element = view.element;
        let pile = self.piles[element.index()].as_mut()?;
        let cell = match old {
            Some(old @ Slot::Pile { cell, .. }) if old.pile() == Some(element) => cell,
            _ => pile.add(view.serial)?,
        };
        Some(Slot::Pile {
            element,
            cell,
            layer: pile.layer_of(cell, view.serial)?,
        })
    }

    fn leave_pile(&mut self, slot: Slot, serial: u64) {
        if let Slot::Pile { element, cell, .. } = slot
            && let Some(pile) = &mut self.piles[element.index()]
        {
            pile.remove(cell, serial);
        }
    }

    /// The true stance of a load that is not a body, or `None` if there is no room to show it.
    fn stance(
        &self,
        view: &LoadView,
        slot: Slot,
        snapshot: &Snapshot,
        vehicles: &VehicleRecorder,
    ) -> Option<Stance> {
        let size = self.size_of(view);
        let site = self.plant.layout.site(view.element);
        if let LoadPosition::Inside { carrier, place } = view.position {
            let point = position_on_pallet(self.size_of(&snapshot.loads[carrier]), size, place)?;
            let underside = self.present[self.shown[carrier]?].smoother.underside();
            return Some(Stance::on(&underside, point));
        }
        if let LoadPosition::Unit { number, place } = view.position {
            if let Some((_, grip)) = self.holders.get(&view.element) {
                // The load's own origin is at the grip, and further loads stand beside and on it.
                let aside = f64::from(number) * size.y;
                let above = f64::from(place) * size.z - self.lifts[view.load_type.index()];
                let at = grip.placement().point(DVec3::new(0.0, aside, above));
                return Some(Stance { at, ..*grip });
            }
            if site.is_none() {
                return vehicles.cargo_stance(view.element, number, place, size.z);
            }
        }
        stance_at_site(site?, view.position, slot, size)
    }

    fn size_of(&self, view: &LoadView) -> DVec3 {
        load_size(&self.plant.model.load_types[view.load_type.index()])
    }

    /// The instance set of the loads, or `None` if none has been in sight.
    pub fn finish(self) -> Option<InstanceSet> {
        let mut members = self.gone;
        members.extend(self.present.into_values().map(|load| load.into_member()));
        members.extend(self.leaving.into_iter().map(|(load, _)| load.into_member()));
        if members.is_empty() {
            return None;
        }
        let mut set = InstanceSet {
            name: "loads".into(),
            looks: self.looks,
            members,
        };
        set.sort_members();
        Some(set)
    }
}

impl Load {
    fn into_member(self) -> Member {
        Member {
            id: self.serial,
            look: self.load_type.index(),
            track: self.smoother.track.finish(),
            last_velocity: DVec3::ZERO,
        }
    }
}

/// Where the load with this index among a pallet's contents stands, from the pallet's underside.
/// It is `None` if the pallet is stacked as high as it goes.
fn position_on_pallet(carrier: DVec3, size: DVec3, index: u32) -> Option<DVec3> {
    let room = carrier.with_z(CARGO_HEIGHT) * 1.04;
    let cargo = Stacking::new(u32::MAX, size * 0.98, 0.04, room);
    Some(cargo.position(index, size.z)? + DVec3::Z * carrier.z)
}

/// The stance of a load of this size in an element that stands on the floor.
fn stance_at_site(site: &Site, position: LoadPosition, slot: Slot, size: DVec3) -> Option<Stance> {
    let placement = &site.placement;
    if let Slot::Pile { cell, layer, .. } = slot {
        let (pile, base) = site.footprint.pile()?;
        let point = base + pile.position(layer * pile.cells() + cell, size.z)?;
        return Some(Stance::on(placement, point));
    }
    match (&site.footprint, position) {
        (Footprint::Rack(shelving), LoadPosition::Slot(number)) => Some(Stance::on(
            placement,
            *shelving.shelves.get(number as usize)?,
        )),
        (Footprint::Station(benches), LoadPosition::Queue(index)) => {
            let (queue, table) = benches.queue()?;
            let point = table + queue.position(index, size.z)?;
            Some(Stance::on(placement, point))
        }
        (Footprint::Station(benches), LoadPosition::Unit { number, place })
            if number < benches.count =>
        {
            let bench = benches.centre(number) + DVec3::Z * DECK_HEIGHT;
            let point = bench + benches.batch.position(place, size.z)?;
            Some(Stance::on(placement, point))
        }
        (Footprint::Station(benches), LoadPosition::Unit { number, place: 0 }) => {
            let on_table = LoadPosition::Queue(number - benches.count);
            stance_at_site(site, on_table, slot, size)
        }
        (Footprint::Belt(path), LoadPosition::Belt(tail)) => {
            // It faces from its tail to its head, so it turns gradually at a corner.
            let forward = (path.point(tail + size.x) - path.point(tail)).normalize_or(DVec3::X);
            let at = placement.point(path.point(tail + size.x / 2.0) + DVec3::Z * DECK_HEIGHT);
            Some(Stance::new(at, placement.0.transform_vector3(forward)))
        }
        _ => None,
    }
}
