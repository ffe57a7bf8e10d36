//! The loads of a flow, as a swarm.

use std::collections::HashMap;

use diorama_engine::{LoadPosition, LoadView, Placed, Snapshot, TraceEvent, TraceRow};
use diorama_geometry::{Placement, Shape};
use diorama_ir::{ElementId, Holder, Kind, LoadTypeId};
use glam::{DQuat, DVec3};
use indexmap::IndexMap;

use super::actor::{Actor, Pace, Stance};
use super::props::{Props, paint};
use super::vehicles::Vehicles;
use super::{Set, Take};
use crate::layout::{CARGO_HEIGHT, DECK, Form, Site, Stacking, is_pallet, load_size};
use crate::{Color, InstanceSet, Look, Member};

const HAND_OVER: Pace = Pace(5.0, [0.4, 1.0]);
/// A holder is on its way at once, and a load must not trail behind it.
const GRASP: Pace = Pace(5.0, [0.1, 0.4]);
/// A body is soon shown where it is.
const LETTING_GO: Pace = Pace(5.0, [0.05, 0.2]);
/// For the load types that have no colour, in turn.
const COLORS: [Color; 6] = [
    [212, 166, 106],
    [86, 148, 214],
    [222, 120, 96],
    [146, 190, 100],
    [180, 136, 208],
    [236, 205, 92],
];

/// For each load that has moved since the last look, the first and the last element that it was in.
#[derive(Default)]
pub struct Passages {
    /// Nothing is kept until the first look.
    loads: Option<HashMap<u64, [ElementId; 2]>>,
}

impl Passages {
    pub fn note(&mut self, row: TraceRow) {
        if let (
            Some(loads),
            Some((serial, _)),
            TraceEvent::Create | TraceEvent::Enter | TraceEvent::Leave,
        ) = (&mut self.loads, row.load, row.event)
        {
            loads.entry(serial).or_insert([row.element; 2])[1] = row.element;
        }
    }
}

pub struct Loads<'l> {
    set: &'l Set<'l>,
    looks: Vec<(String, Look)>,
    /// For each load type, how far the origin of its shape is above its underside.
    lifts: Vec<f64>,
    /// Those in sight, by their numbers.
    present: IndexMap<u64, Load>,
    /// Those that are on their way out of sight.
    leaving: Vec<(Load, Stance)>,
    gone: Vec<Member>,
    piles: HashMap<ElementId, Pile>,
    /// The stations that have a holder, and where that holds their loads now.
    holders: IndexMap<ElementId, (&'l Holder, Stance)>,
    /// For each sighting of the snapshot in hand, the middle of its underside.
    shown: Vec<Option<Placement>>,
}

struct Load {
    serial: u64,
    load_type: LoadTypeId,
    actor: Actor,
    berth: Berth,
    /// The frame at which it was last in sight.
    seen: u32,
}

/// While this stays the same, a load moves as its seat does.
#[derive(Clone, Copy, PartialEq)]
enum Berth {
    Pile {
        element: ElementId,
        cell: u32,
        layer: u32,
    },
    Belt(ElementId),
    Body,
    Seat(ElementId, LoadPosition),
    Inside {
        carrier: u64,
        place: u32,
    },
}

/// Loads keep their stacks. When one goes, the top of its stack takes its place.
struct Pile {
    stacks: Vec<Vec<u64>>,
    room: u32,
}

impl<'l> Loads<'l> {
    pub fn new(set: &'l Set<'l>, props: &mut Props) -> Loads<'l> {
        let mut looks = Vec::new();
        let mut lifts = Vec::new();
        for (load_type, color) in set.model.load_types.iter().zip(COLORS.into_iter().cycle()) {
            let shape = load_type.shape.as_deref().cloned().unwrap_or(Shape::Box {
                size: load_size(load_type),
            });
            lifts.push(-shape.bounds().min.z);
            looks.push((
                load_type.name.clone(),
                props.look(shape, paint(&load_type.color, color)),
            ));
        }
        let (present, leaving, gone, piles, shown) = Default::default();
        let holders = set
            .model
            .elements
            .iter()
            .zip((0..).map(ElementId))
            .filter_map(|(element, id)| {
                let Kind::Station(station) = &element.kind else {
                    return None;
                };
                Some((
                    id,
                    (
                        station.holder.as_ref()?,
                        Stance::on(&Placement::IDENTITY, DVec3::ZERO),
                    ),
                ))
            });
        Loads {
            set,
            looks,
            lifts,
            present,
            leaving,
            gone,
            piles,
            holders: holders.collect(),
            shown,
        }
    }

    pub fn follow_holders(&mut self, placed: &[Placed]) {
        for (holder, stance) in self.holders.values_mut() {
            let grip = holder.thing.map_or(holder.grip, |thing| {
                placed[thing.index()].world * holder.grip
            });
            *stance = if holder.hangs {
                Stance::hanging(&grip)
            } else {
                Stance::riding(&grip)
            };
        }
    }

    pub fn see(
        &mut self,
        snapshot: &Snapshot,
        passages: &mut Passages,
        vehicles: &Vehicles,
        take: &mut Take,
    ) {
        let passages = passages.loads.get_or_insert_default();
        self.shown.clear();
        for sighting in &snapshot.loads {
            let from = passages
                .get(&sighting.serial)
                .filter(|_| !self.present.contains_key(&sighting.serial));
            let shown = self.see_one(
                sighting,
                from.map(|[first, _]| *first),
                snapshot,
                vehicles,
                take,
            );
            self.shown.push(shown);
        }
        let frame = take.frame;
        for (_, mut load) in self
            .present
            .extract_if(.., |_, load| load.seen != frame)
            .collect::<Vec<_>>()
        {
            self.leave_pile(load.berth, load.serial);
            let last = passages
                .get(&load.serial)
                .and_then(|[first, last]| self.set.layout.site(*last).filter(|_| first != last));
            match last.map(|site| Stance::on(&site.placement, site.form.inside())) {
                Some(goal) => {
                    load.actor.set_out(goal, HAND_OVER, take);
                    self.leaving.push((load, goal));
                }
                None => self.gone.push(load.into_member()),
            }
        }
        for (load, goal) in self.leaving.iter_mut() {
            load.actor.show(*goal, take);
        }
        let arrived = self
            .leaving
            .extract_if(.., |(load, _)| !load.actor.is_gliding());
        self.gone
            .extend(arrived.map(|(load, _)| load.into_member()));
        passages.clear();
    }

    /// `from` is where a load that was out of sight has come from.
    fn see_one(
        &mut self,
        sighting: &LoadView,
        from: Option<ElementId>,
        snapshot: &Snapshot,
        vehicles: &Vehicles,
        take: &mut Take,
    ) -> Option<Placement> {
        let LoadView {
            serial,
            load_type,
            element,
            seat,
            ..
        } = *sighting;
        let before = self.present.get(&serial).map(|load| load.berth);
        let berth = match seat {
            LoadPosition::Pile => self.place_in_pile(serial, element)?,
            LoadPosition::Belt(_) => Berth::Belt(element),
            LoadPosition::Body(pose) if pose.at.z < take.bottom => return None,
            LoadPosition::Body(_) => Berth::Body,
            LoadPosition::Inside { carrier, place } => Berth::Inside {
                carrier: snapshot.loads[carrier].serial,
                place,
            },
            _ => Berth::Seat(element, seat),
        };
        let lift = self.lifts[load_type.index()];
        let (stance, lean) = match seat {
            LoadPosition::Body(pose) => Stance::of_body(pose, lift),
            _ => (
                self.stance(sighting, berth, snapshot, vehicles)?,
                DQuat::IDENTITY,
            ),
        };
        if let Some(before) = before.filter(|before| *before != berth) {
            let is_same_pile = matches!((before, berth), (Berth::Pile { element: one, .. }, Berth::Pile { element: other, .. }) if one == other);
            if !is_same_pile {
                self.leave_pile(before, serial);
            }
        }
        let is_held =
            matches!(seat, LoadPosition::Unit { .. }) && self.holders.contains_key(&element);
        let pace = if is_held { GRASP } else { HAND_OVER };
        if let Some(load) = self.present.get_mut(&serial) {
            if std::mem::replace(&mut load.berth, berth) != berth {
                load.actor.set_out(
                    stance,
                    if berth == Berth::Body {
                        LETTING_GO
                    } else {
                        pace
                    },
                    take,
                );
            }
            match berth {
                Berth::Body => load.actor.show_leaning(stance, lean, take),
                _ => load.actor.show(stance, take),
            }
            load.seen = take.frame;
            return Some(load.actor.base());
        }
        // One that comes back before it is out of sight starts afresh, so that no number is there twice.
        let returned = self
            .leaving
            .extract_if(.., |(load, _)| load.serial == serial);
        self.gone
            .extend(returned.map(|(load, _)| load.into_member()));
        let from = from
            .filter(|_| berth != Berth::Body)
            .and_then(|from| self.set.layout.site(from));
        let first = from.map_or(stance, |site| {
            Stance::on(&site.placement, site.form.inside())
        });
        let mut actor = Actor::leaning(first, lean, lift, take);
        actor.set_out(stance, pace, take);
        let base = actor.base();
        self.present.insert(
            serial,
            Load {
                serial,
                load_type,
                actor,
                berth,
                seen: take.frame,
            },
        );
        Some(base)
    }

    /// Where a load belongs. `None` if there is no room to show it.
    fn stance(
        &self,
        sighting: &LoadView,
        berth: Berth,
        snapshot: &Snapshot,
        vehicles: &Vehicles,
    ) -> Option<Stance> {
        let size_of =
            |sighting: &LoadView| load_size(&self.set.model.load_types[sighting.load_type.index()]);
        let size = size_of(sighting);
        if let LoadPosition::Inside { carrier, place } = sighting.seat {
            let pallet = Some(size_of(&snapshot.loads[carrier])).filter(|size| is_pallet(*size))?;
            let cargo = Stacking::new(
                u32::MAX,
                size * 0.98,
                0.04,
                pallet.with_z(CARGO_HEIGHT) * 1.04,
            );
            let point = cargo.place(place, size.z)? + DVec3::Z * pallet.z;
            return Some(Stance::on(&self.shown[carrier]?, point));
        }
        if let (Some((_, grip)), LoadPosition::Unit { number, place }) =
            (self.holders.get(&sighting.element), sighting.seat)
        {
            // The load's own origin is at the grip, and further loads stand beside and on it.
            let [side, layer] = [number, place].map(f64::from);
            let point = DVec3::new(
                0.0,
                side * size.y,
                layer * size.z - self.lifts[sighting.load_type.index()],
            );
            return Some(Stance {
                at: grip.placement().point(point),
                ..*grip
            });
        }
        let Some(Site { form, placement }) = self.set.layout.site(sighting.element) else {
            let LoadPosition::Unit { number, place } = sighting.seat else {
                return None;
            };
            return vehicles.seat(sighting.element, number, place, size.z);
        };
        let point = match (form, sighting.seat, berth) {
            (_, _, Berth::Pile { cell, layer, .. }) => {
                let (pile, middle) = form.pile()?;
                middle + pile.place(layer * pile.cells() + cell, size.z)?
            }
            (Form::Station(benches), LoadPosition::Queue(place), _) => {
                let (queue, middle) = benches.table()?;
                middle + queue.place(place, size.z)?
            }
            (Form::Station(benches), LoadPosition::Unit { number, place }, _)
                if number < benches.count =>
            {
                benches.centre(number) + DVec3::Z * DECK + benches.batch.place(place, size.z)?
            }
            (Form::Belt(run), LoadPosition::Belt(tail), _) => {
                let along = (run.point(tail + size.x) - run.point(tail)).normalize_or(DVec3::X);
                let at = placement.point(run.point(tail + size.x / 2.0) + DVec3::Z * DECK);
                return Some(Stance::new(at, placement.0.transform_vector3(along)));
            }
            _ => return None,
        };
        Some(Stance::on(placement, point))
    }

    fn place_in_pile(&mut self, serial: u64, element: ElementId) -> Option<Berth> {
        let (stacking, _) = self.set.layout.site(element)?.form.pile()?;
        let pile = self.piles.entry(element).or_insert_with(|| Pile {
            stacks: vec![Vec::new(); stacking.cells() as usize],
            room: stacking.cells() * stacking.layers,
        });
        let cell = match self.present.get(&serial).map(|load| load.berth) {
            Some(Berth::Pile {
                element: before,
                cell,
                ..
            }) if before == element => cell as usize,
            _ => {
                pile.room = pile.room.checked_sub(1)?;
                let lowest = (0..pile.stacks.len()).min_by_key(|cell| pile.stacks[*cell].len())?;
                pile.stacks[lowest].push(serial);
                lowest
            }
        };
        let layer = pile.stacks[cell].iter().position(|one| *one == serial)?;
        Some(Berth::Pile {
            element,
            cell: cell as u32,
            layer: layer as u32,
        })
    }

    fn leave_pile(&mut self, berth: Berth, serial: u64) {
        if let Berth::Pile { element, cell, .. } = berth
            && let Some(pile) = self.piles.get_mut(&element)
            && let Some(layer) = pile.stacks[cell as usize]
                .iter()
                .position(|one| *one == serial)
        {
            pile.stacks[cell as usize].swap_remove(layer);
            pile.room += 1;
        }
    }

    /// `None` for a model with no loads.
    pub fn finish(self) -> Option<InstanceSet> {
        let last = self
            .present
            .into_values()
            .chain(self.leaving.into_iter().map(|(load, _)| load));
        let mut members: Vec<Member> = self
            .gone
            .into_iter()
            .chain(last.map(Load::into_member))
            .collect();
        members.sort_by_key(|member| (member.track.first_frame(), member.id));
        (!members.is_empty()).then_some(InstanceSet {
            name: "loads".into(),
            looks: self.looks,
            members,
        })
    }
}

impl Load {
    fn into_member(self) -> Member {
        Member {
            id: self.serial,
            look: self.load_type.index(),
            track: self.actor.cutter.finish(),
            last_velocity: DVec3::ZERO,
        }
    }
}
