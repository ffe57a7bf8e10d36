//! Gives a model's things what another program has changed in their exported prims.
//!
//! A prim carries digests of what was exported. What still matches them is left to the model, whose text may have
//! changed since.

use std::sync::Arc;

use diorama_ir::{Placing, PrimContent, Samples, Thing, ThingRole, Track, UsdStage};

use super::ExportedNames;
use super::changes::{first_difference, is_alike};
use super::named::NamedPrims;
use super::schema::digest;

/// The content and the colour of a prim, each unless it is as it was exported.
struct ChangedLook {
    content: Option<PrimContent>,
    color: Option<[u8; 3]>,
}

/// An exported stage, as another program has left it.
pub struct Edits {
    prims: NamedPrims,
    exported: ExportedNames,
}

impl Edits {
    pub fn new(stage: UsdStage, exported: ExportedNames) -> Edits {
        Edits {
            prims: NamedPrims::new(stage),
            exported,
        }
    }

    /// Gives a thing the edits of its prim, and says whether there were any. `parent` is the name of its parent.
    pub fn apply(&self, thing: &mut Thing, parent: Option<&str>) -> bool {
        let Some(prim) = self.prim_of(&thing.name) else {
            let is_removed = self.is_removed(&thing.name);
            if is_removed {
                thing.role = ThingRole::Group;
            }
            return is_removed;
        };
        let is_moved = self.apply_placement(thing, prim, parent);
        let is_restyled = self.apply_look(&mut thing.role, prim);
        is_moved || is_restyled || self.is_reanimated(prim)
    }

    /// The prim of a thing. Point instancers and their instances are passed over, though a crowd and its members have
    /// their names.
    fn prim_of(&self, name: &str) -> Option<usize> {
        let is_instancer = |prim: usize| self.is_exported_instancer(prim);
        self.prims
            .index_of(name)
            .filter(|&prim| !self.prims.stage.line(prim).any(is_instancer))
    }

    fn is_exported_instancer(&self, prim: usize) -> bool {
        let origin = self.prims.stage.prims[prim].origin.as_ref();
        origin.is_some_and(|origin| origin.is_instancer)
    }

    /// How the shape, light or lens of a thing now changes with time, if that is not as it was exported.
    pub fn changes(&self, name: &str) -> Option<&Arc<Samples<PrimContent>>> {
        let prim = self
            .prim_of(name)
            .filter(|&prim| self.is_reanimated(prim))?;
        self.prims.look(prim).changes
    }

    /// Whether the model's own shape, light or lens of a thing no longer holds.
    pub fn replaces_content(&self, name: &str) -> bool {
        let is_replaced =
            |prim| self.is_reanimated(prim) || self.changed_look(prim).content.is_some();
        self.is_removed(name) || self.prim_of(name).is_some_and(is_replaced)
    }

    /// Whether a prim's content changes with time in another way than it was exported with.
    fn is_reanimated(&self, prim: usize) -> bool {
        let look = self.prims.look(prim);
        look.moves_as_exported
            .map_or(look.changes.is_some(), |is_same| !is_same)
    }

    /// Gives a thing the track and the visibility of its prim if they were edited, and says whether they were.
    fn apply_placement(&self, thing: &mut Thing, prim: usize, parent: Option<&str>) -> bool {
        let base = parent.and_then(|parent| self.prims.index_of(parent));
        let track = self.prims.stage.track_within(prim, base);
        let is_shown = self.prims.look(prim).is_shown;
        let is_orphan = parent.is_some_and(|parent| self.is_removed(parent));
        let is_same = self.stands_as_exported(prim, &track)
            || matches!(thing.placing, Placing::Still(own) if first_difference(&Track::still(own), &track).is_none());
        if is_same && !is_orphan && is_shown.is_steady() {
            return false;
        }
        thing.parent = thing.parent.filter(|_| base.is_some());
        thing.placing = Placing::recorded(track.into(), is_shown.clone(), 0.0);
        true
    }

    /// Gives a thing the content and the colour of its prim if they were edited, and says whether they were.
    fn apply_look(&self, role: &mut ThingRole, prim: usize) -> bool {
        let ChangedLook { content, color } = self.changed_look(prim);
        let content = content.filter(|content| !is_alike(&role.content(), content));
        let color = color.filter(|&color| Some(color) != role.color());
        let is_changed = content.is_some() || color.is_some();
        if let Some(content) = content {
            *role = ThingRole::new(&content, role.color());
        }
        if color.is_some()
            && let ThingRole::Solid { color: own, .. } | ThingRole::Lamp { color: own, .. } = role
        {
            *own = color;
        }
        is_changed
    }

    /// What a thing has become, if its shape, light or lens was touched.
    pub fn role(&self, name: &str) -> Option<ThingRole> {
        let ChangedLook { content, color } = self.changed_look(self.prim_of(name)?);
        Some(ThingRole::new(&content?, color))
    }

    /// The prims that stand for nothing in a model, each with the names of those above it, from the inside out.
    pub fn additions(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = &str>)> {
        let above = |prim| {
            self.prims
                .stage
                .line(prim)
                .skip(1)
                .filter_map(|above| self.prims.name(above))
        };
        self.prims
            .all()
            .filter(|(_, name)| name.starts_with('/'))
            .map(move |(prim, name)| (name, above(prim)))
    }

    /// The names of the exported prims that were moved, reshaped, painted or hidden.
    pub fn touched(&self) -> impl Iterator<Item = &str> {
        let is_touched = |&(prim, name): &(usize, &str)| {
            self.exported.things.contains(name) && self.is_touched(prim)
        };
        self.prims.all().filter(is_touched).map(|(_, name)| name)
    }

    fn is_touched(&self, prim: usize) -> bool {
        let stage = &self.prims.stage;
        let base = stage
            .line(prim)
            .skip(1)
            .find(|&above| self.prims.name(above).is_some());
        if !self.stands_as_exported(prim, &stage.track_within(prim, base)) {
            return true;
        }
        let look = self.changed_look(prim);
        look.content.is_some()
            || look.color.is_some()
            || self.is_reanimated(prim)
            || !self.prims.look(prim).is_shown.is_steady()
    }

    /// The names of the point instancers, such as `loads`, that were changed in any way or removed. They are exported
    /// unmoved.
    pub fn touched_instancers(&self) -> impl Iterator<Item = &str> {
        let is_touched = |&(index, _): &(usize, &str)| {
            if !self.is_exported_instancer(index) {
                return false;
            }
            let prim = &self.prims.stage.prims[index];
            let track = self.prims.stage.track_within(index, None);
            prim.moves_as_exported == Some(false)
                || *prim.is_shown != Samples::steady(true)
                || first_difference(&track, &Track::default()).is_some()
        };
        let removed = self
            .exported
            .instancers
            .iter()
            .filter(|name| self.prims.index_of(name).is_none());
        self.prims
            .all()
            .filter(is_touched)
            .map(|(_, name)| name)
            .chain(removed.map(String::as_str))
    }

    /// Whether a thing was exported, and the stage no longer has it.
    pub fn is_removed(&self, name: &str) -> bool {
        self.exported.things.contains(name) && self.prims.index_of(name).is_none()
    }

    /// The names of the things that were removed, in order.
    pub fn removed(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.exported.things.iter().map(String::as_str).collect();
        names.retain(|name| self.is_removed(name));
        names.sort_unstable();
        names
    }

    /// Whether a prim's transform is as it was exported. `track` is where it is inside its parent in the model.
    fn stands_as_exported(&self, prim: usize, track: &Track) -> bool {
        let prim = &self.prims.stage.prims[prim];
        prim.origin
            .as_ref()
            .is_some_and(|origin| origin.is_as_exported)
            && *track == *prim.track
    }

    /// Compares a prim's content and colour with their digests.
    fn changed_look(&self, prim: usize) -> ChangedLook {
        let look = self.prims.look(prim);
        let digests = self.prims.stage.prims[prim]
            .origin
            .as_ref()
            .map_or(&[][..], |origin| &origin.look);
        let content = if look.is_shown.is_ever() {
            look.content
        } else {
            PrimContent::Nothing
        };
        let color = look
            .color
            .filter(|&color| content.takes_color() && !digests.contains(&digest::of_color(color)));
        let is_as_exported = digests.contains(&digest::of_content(&content));
        ChangedLook {
            content: (!is_as_exported).then_some(content),
            color,
        }
    }
}
