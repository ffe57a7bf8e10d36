//! Writes a recording as a USD stage, in text. A time code is a frame, counted from the start of
//! the run.
//!
//! Each prim also gets its name in the model, and digests of its transform and its look. When the
//! stage is read back, those tell what another program has changed.

mod instancer;
mod layer_text;
mod mesh;
mod names;
mod transform;

use std::collections::HashSet;
use std::f64::consts::PI;

use diorama_geometry::Placement;
use diorama_import::color;
use diorama_import::usd::schema::digest;
use diorama_import::usd::schema::{
    DIGEST, FORMAT, FORMAT_KEY, INSTANCERS, LIGHT_UNITS, LOOK, LUMENS, LightSurface, MIN_AREA,
    NAME, NAMES, OWN_SHAPE,
};
use diorama_ir::PrimContent;
use glam::DQuat;

use self::layer_text::{LayerText, float, list, quoted, tuple};
use self::mesh::Meshes;
use crate::{Color, Recording, ThingKind};

/// The height of a camera's sensor, in the unit of its focal length.
const APERTURE: f64 = 0.24;

/// The text of a `.usda` file with the recording.
///
/// `edited` names the things that an earlier stage has changed. They get no digests, so they count
/// as changed again.
pub fn usd(recording: &Recording, edited: &[String]) -> String {
    let mut writer = Writer::new(recording, edited);
    writer.write_header();
    writer.write_world();
    writer.meshes.write_shared(&mut writer.text);
    writer.text.finish()
}

/// A stage in the making.
struct Writer<'r> {
    recording: &'r Recording,
    edited: HashSet<&'r str>,
    text: LayerText,
    meshes: Meshes<'r>,
    /// The children of each thing, and last the things that have no parent.
    children: Vec<Vec<usize>>,
}

impl<'r> Writer<'r> {
    fn new(recording: &'r Recording, edited: &'r [String]) -> Writer<'r> {
        let world = recording.things.len();
        let mut children = vec![Vec::new(); world + 1];
        for (index, thing) in recording.things.iter().enumerate() {
            children[thing.parent.unwrap_or(world)].push(index);
        }
        Writer {
            recording,
            edited: edited.iter().map(String::as_str).collect(),
            text: LayerText::default(),
            meshes: Meshes::new(recording),
            children,
        }
    }

    fn write_header(&mut self) {
        let recording = self.recording;
        let fps = recording.fps;
        let start = time_code(recording, 0);
        let end = time_code(recording, recording.frames.saturating_sub(1));
        let text = &mut self.text;
        text.line("#usda 1.0");
        text.enter("(");
        text.assign(
            "customLayerData",
            format_args!("{{ int {FORMAT_KEY} = {FORMAT} }}"),
        );
        text.assign("defaultPrim", quoted("World"));
        if let Some(excerpt) = &recording.excerpt {
            text.assign("doc", quoted(excerpt));
        }
        text.assign("metersPerUnit", 1);
        text.assign("upAxis", quoted("Z"));
        text.assign("startTimeCode", start);
        text.assign("endTimeCode", end);
        text.assign("framesPerSecond", fps);
        text.assign("timeCodesPerSecond", fps);
        text.leave(")");
    }

    /// Writes the root prim, which lists the names of all that is in it, and then all that.
    fn write_world(&mut self) {
        let recording = self.recording;
        let metadata = ["kind = \"group\"".to_owned()];
        self.text.open_prim("def Xform \"World\"", &metadata);
        let things = recording.things.iter();
        let thing_names = list(things.map(|thing| names::literal(&thing.name)));
        self.text.custom("string[]", NAMES, thing_names);
        if !recording.instance_sets.is_empty() {
            let sets = recording.instance_sets.iter();
            let set_names = list(sets.map(|set| names::literal(&set.name)));
            self.text.custom("string[]", INSTANCERS, set_names);
        }
        self.write_children(None, Placement::IDENTITY);
        self.text.close_prim();
    }

    /// Writes the children of a thing, or with `None` the things and instance sets of the world.
    /// `parent_in_world` is the parent's placement at frame 0.
    fn write_children(&mut self, parent: Option<usize>, parent_in_world: Placement) {
        let recording = self.recording;
        let things = std::mem::take(&mut self.children[parent.unwrap_or(recording.things.len())]);
        let sets = if parent.is_none() {
            recording.instance_sets.as_slice()
        } else {
            &[]
        };
        let parent_name = parent.map_or("", |parent| &recording.things[parent].name);
        let mut labels: Vec<&str> = things
            .iter()
            .map(|&thing| names::label(&recording.things[thing].name, parent_name))
            .collect();
        labels.extend(sets.iter().map(|set| set.name.as_str()));
        let identifiers = names::identifiers(&labels);
        for ((&thing, label), identifier) in things.iter().zip(&labels).zip(&identifiers) {
            self.write_thing(thing, label, identifier, parent_in_world);
        }
        for (set, identifier) in sets.iter().zip(&identifiers[things.len()..]) {
            instancer::write(&mut self.text, &self.meshes, recording, set, identifier);
        }
    }

    fn write_thing(
        &mut self,
        index: usize,
        label: &str,
        identifier: &str,
        parent_in_world: Placement,
    ) {
        let thing = &self.recording.things[index];
        let in_world = parent_in_world * thing.placement.at(0);
        let has_children = !self.children[index].is_empty();
        let metadata = names::metadata(label, identifier);
        let open = |text: &mut LayerText, prim_type: &str| {
            text.open_prim(format_args!("def {prim_type} \"{identifier}\""), &metadata);
        };
        match thing.kind {
            ThingKind::Solid(look) if !has_children => {
                self.meshes
                    .open_prim(&mut self.text, identifier, metadata, look);
            }
            ThingKind::Solid(_) | ThingKind::Group => open(&mut self.text, "Xform"),
            ThingKind::Lamp {
                lumens,
                color,
                radius,
                size,
            } => {
                let prim_type = if size.is_some() {
                    "RectLight"
                } else {
                    "SphereLight"
                };
                open(&mut self.text, prim_type);
                let surface = size.map_or(LightSurface::Sphere { radius }, LightSurface::Rectangle);
                let area = surface.area(&in_world);
                let has_fixed_area = area >= MIN_AREA && !self.is_resized(index);
                self.write_lamp(lumens, color, surface, has_fixed_area.then_some(area));
            }
            ThingKind::Camera { fov } => {
                open(&mut self.text, "Camera");
                self.write_camera(fov);
            }
        }
        self.text
            .custom("string", NAME, names::literal(&thing.name));
        let transform_digest = transform::write(&mut self.text, self.recording, thing);
        if !self.edited.contains(thing.name.as_str()) {
            let look_digests = self.look_digests(&thing.kind);
            let look_digests = list(look_digests.iter().map(|digest| quoted(digest)));
            self.text
                .custom("string", DIGEST, quoted(&transform_digest.text()));
            self.text.custom("string[]", LOOK, look_digests);
        }
        // USD has no mesh inside a mesh, so a solid with children has its shape in a child too.
        if has_children && let ThingKind::Solid(look) = thing.kind {
            self.meshes
                .open_prim(&mut self.text, OWN_SHAPE, Vec::new(), look);
            self.text.close_prim();
        }
        self.write_children(Some(index), in_world);
        self.text.close_prim();
    }

    /// The digests of a thing's content and, if it has one, of its colour.
    fn look_digests(&self, kind: &ThingKind) -> Vec<String> {
        match *kind {
            ThingKind::Group => vec![digest::of_content(&PrimContent::Nothing)],
            ThingKind::Solid(look) => self.meshes.digests(look).into(),
            ThingKind::Lamp {
                lumens,
                color,
                radius,
                size,
            } => {
                let light = PrimContent::Light {
                    lumens,
                    radius,
                    size,
                };
                vec![digest::of_content(&light), digest::of_color(color)]
            }
            ThingKind::Camera { fov } => vec![digest::of_content(&PrimContent::Camera { fov })],
        }
    }

    /// Whether a thing or one of its ancestors ever grows or shrinks.
    fn is_resized(&self, index: usize) -> bool {
        let things = &self.recording.things;
        let mut lineage = std::iter::successors(Some(index), |&child| things[child].parent);
        lineage.any(|index| {
            let keys = things[index].placement.keys().iter();
            let scales = keys.map(|(_, placement)| placement.pose().scale);
            let mut pairs = scales.clone().zip(scales.skip(1));
            pairs.any(|(one, next)| !one.abs_diff_eq(next, 1e-9))
        })
    }

    /// Writes a lamp's attributes, with its intensity in nits. One that has no fixed `area` in the
    /// world is normalized, so that it keeps its lumens.
    fn write_lamp(&mut self, lumens: f64, color: Color, surface: LightSurface, area: Option<f64>) {
        let text = &mut self.text;
        if area.is_none() {
            text.assign("bool inputs:normalize", 1);
        }
        let nits = lumens / (PI * area.unwrap_or(1.0));
        text.assign("float inputs:intensity", float(nits));
        match surface {
            LightSurface::Rectangle([width, height]) => {
                text.assign("float inputs:width", float(width));
                text.assign("float inputs:height", float(height));
            }
            LightSurface::Sphere { radius }
            | LightSurface::Disk { radius }
            | LightSurface::Tube { radius, .. } => {
                text.assign("float inputs:radius", float(radius))
            }
        }
        text.assign("color3f inputs:color", tuple(color::linear(color)));
        text.assign(format_args!("custom double {LUMENS}"), lumens);
        text.custom("token", LIGHT_UNITS, quoted("nits"));
    }

    /// Writes the attributes of a 16:9 camera with this vertical angle of view.
    fn write_camera(&mut self, fov: f64) {
        let focal_length = APERTURE / 2.0 / libm::tan(fov / 2.0);
        let text = &mut self.text;
        text.assign("float2 clippingRange", "(0.05, 10000)");
        text.assign("float focalLength", float(focal_length));
        text.assign("float horizontalAperture", float(APERTURE * 16.0 / 9.0));
        text.assign("float verticalAperture", APERTURE);
    }
}

/// The time code of a frame. That of frame 0 is rounded to a millionth.
fn time_code(recording: &Recording, frame: u32) -> f64 {
    (recording.start * recording.fps * 1e6).round() / 1e6 + f64::from(frame)
}

/// The parts of a quaternion in USD's order, with no −0.
fn real_first(turn: DQuat) -> [f64; 4] {
    [turn.w, turn.x, turn.y, turn.z].map(|part| part + 0.0)
}
