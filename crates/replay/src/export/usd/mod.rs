//! A film as a USD stage, in text. A time code is a frame, counted from the start of the run.

mod mesh;
mod names;
mod page;
mod swarm;

use std::f64::consts::PI;

use diorama_geometry::{Placement, Pose};
use diorama_import::color;
use diorama_import::usd::schema::CAMERA_AXES;
use diorama_import::usd::schema::digest::{self, Digest};
use diorama_import::usd::schema::{
    DIGEST, FORMAT, FORMAT_KEY, LIGHT_UNITS, LOOK, LUMENS, MOTION, NAME, NAMES, OWN_SHAPE, SWARMS,
};
use diorama_import::usd::schema::{MIN_AREA, Surface};
use diorama_ir::PrimContent;
use glam::{DMat4, DQuat, DVec3};

use self::mesh::Meshes;
use self::page::{Page, quoted, tuple};
use crate::{Recording, Role, Thing};

/// The height of the film in a camera, in the unit of its focal length.
const APERTURE: f64 = 0.24;

/// `edited` names the things that an earlier stage has changed. They get no digests, so they count as changed again.
pub fn write(film: &Recording, edited: &[String]) -> String {
    let mut writer = Writer::new(film, edited);
    writer.head();
    writer
        .page
        .open("def Xform \"World\"", &["kind = \"group\"".to_owned()]);
    let names = page::list(
        film.things
            .iter()
            .map(|thing| format!("\"{}\"", names::encoded(&thing.name))),
    );
    writer
        .page
        .line(format_args!("custom uniform string[] {NAMES} = {names}"));
    if !film.swarms.is_empty() {
        let names = page::list(
            film.swarms
                .iter()
                .map(|swarm| format!("\"{}\"", names::encoded(&swarm.name))),
        );
        writer
            .page
            .line(format_args!("custom uniform string[] {SWARMS} = {names}"));
    }
    writer.below(None, Placement::IDENTITY);
    writer.page.close();
    writer.meshes.write_shared(&mut writer.page);
    writer.page.into_text()
}

struct Writer<'f> {
    film: &'f Recording,
    edited: std::collections::HashSet<&'f str>,
    page: Page,
    meshes: Meshes<'f>,
    /// Of each shape.
    digests: Vec<String>,
    /// The things in each thing, and last those in the world.
    children: Vec<Vec<usize>>,
}

/// The type, the name and the samples of a transform op.
type Op = (&'static str, &'static str, Vec<(f64, Vec<f64>)>);

impl<'f> Writer<'f> {
    fn new(film: &'f Recording, edited: &'f [String]) -> Writer<'f> {
        let mut children = vec![Vec::new(); film.things.len() + 1];
        for (place, thing) in film.things.iter().enumerate() {
            children[thing.parent.unwrap_or(film.things.len())].push(place);
        }
        let edited = edited.iter().map(String::as_str).collect();
        let digests = film
            .shapes
            .iter()
            .map(|shape| digest::of_content(&PrimContent::Solid(shape.clone())))
            .collect();
        Writer {
            film,
            edited,
            digests,
            page: Page::default(),
            meshes: Meshes::new(film),
            children,
        }
    }

    fn head(&mut self) {
        let Recording { fps, frames, .. } = self.film;
        self.page.line("#usda 1.0");
        self.page.enter("(");
        self.page.line(format_args!(
            "customLayerData = {{ int {FORMAT_KEY} = {FORMAT} }}"
        ));
        self.page.line("defaultPrim = \"World\"");
        if let Some(excerpt) = &self.film.excerpt {
            self.page.line(format_args!("doc = {}", quoted(excerpt)));
        }
        self.page.line("metersPerUnit = 1");
        self.page.line("upAxis = \"Z\"");
        self.page
            .line(format_args!("startTimeCode = {}", time_code(self.film, 0)));
        self.page.line(format_args!(
            "endTimeCode = {}",
            time_code(self.film, frames.saturating_sub(1))
        ));
        self.page.line(format_args!("framesPerSecond = {fps}"));
        self.page.line(format_args!("timeCodesPerSecond = {fps}"));
        self.page.leave(")");
    }

    /// `around` is where the parent starts in the world.
    fn below(&mut self, parent: Option<usize>, around: Placement) {
        let film = self.film;
        let things = std::mem::take(&mut self.children[parent.unwrap_or(film.things.len())]);
        let swarms = if parent.is_none() {
            film.swarms.as_slice()
        } else {
            &[]
        };
        let prefix = parent.map_or("", |parent| &film.things[parent].name);
        let labels = things
            .iter()
            .map(|&thing| names::label(&film.things[thing].name, prefix));
        let labels: Vec<&str> = labels
            .chain(swarms.iter().map(|swarm| swarm.name.as_str()))
            .collect();
        let identifiers = names::identifiers(&labels);
        for ((&thing, label), identifier) in things.iter().zip(&labels).zip(&identifiers) {
            self.thing(thing, label, identifier, around);
        }
        for (swarm, identifier) in swarms.iter().zip(&identifiers[things.len()..]) {
            swarm::write(
                &mut self.page,
                &self.meshes,
                &self.digests,
                film,
                swarm,
                identifier,
            );
        }
    }

    fn thing(&mut self, place: usize, label: &str, identifier: &str, around: Placement) {
        let thing = &self.film.things[place];
        let world = around * thing.placement.at(0);
        let has_parts = !self.children[place].is_empty();
        let metadata = names::metadata(label, identifier);
        let open = |page: &mut Page, kind| {
            page.open(format_args!("def {kind} \"{identifier}\""), &metadata)
        };
        match thing.role {
            Role::Solid(look) if !has_parts => {
                self.meshes.open(&mut self.page, identifier, metadata, look)
            }
            Role::Solid(_) | Role::Group => open(&mut self.page, "Xform"),
            Role::Lamp {
                lumens,
                color,
                radius,
                size,
            } => {
                open(
                    &mut self.page,
                    if size.is_some() {
                        "RectLight"
                    } else {
                        "SphereLight"
                    },
                );
                let surface = size.map_or(Surface::Sphere { radius }, Surface::Rectangle);
                let area = Some(surface.area(&world))
                    .filter(|&area| area >= MIN_AREA && !self.is_resized(place));
                self.lamp(lumens, color, surface, area);
            }
            Role::Camera { fov } => {
                open(&mut self.page, "Camera");
                self.camera(fov);
            }
        }
        self.page.line(format_args!(
            "custom uniform string {NAME} = \"{}\"",
            names::encoded(&thing.name)
        ));
        self.transform(thing);
        if !self.edited.contains(thing.name.as_str()) {
            self.look(&thing.role);
        }
        if let (Role::Solid(look), true) = (&thing.role, has_parts) {
            self.meshes
                .open(&mut self.page, OWN_SHAPE, Vec::new(), *look);
            self.page.close();
        }
        self.below(Some(place), world);
        self.page.close();
    }

    fn look(&mut self, role: &Role) {
        let digests = match *role {
            Role::Group => vec![digest::of_content(&PrimContent::Nothing)],
            Role::Solid(look) => vec![
                self.digests[look.shape].clone(),
                digest::of_color(look.color),
            ],
            Role::Lamp {
                lumens,
                color,
                radius,
                size,
            } => {
                vec![
                    digest::of_content(&PrimContent::Light {
                        lumens,
                        radius,
                        size,
                    }),
                    digest::of_color(color),
                ]
            }
            Role::Camera { fov } => vec![digest::of_content(&PrimContent::Camera { fov })],
        };
        self.page.line(format_args!(
            "custom uniform string[] {LOOK} = {}",
            page::list(digests.iter().map(|it| quoted(it)))
        ));
    }

    /// Whether a thing grows or shrinks, itself or with one that it is in.
    fn is_resized(&self, place: usize) -> bool {
        let things = &self.film.things;
        std::iter::successors(Some(place), |&inner| things[inner].parent).any(|place| {
            let scales = || {
                things[place]
                    .placement
                    .keys()
                    .iter()
                    .map(|(_, key)| key.pose().scale)
            };
            scales()
                .zip(scales().skip(1))
                .any(|(one, next)| !one.abs_diff_eq(next, 1e-9))
        })
    }

    /// The intensity is in nits. A lamp with no one `area` in the world is normalized, so that it keeps its lumens.
    fn lamp(&mut self, lumens: f64, color: [u8; 3], surface: Surface, area: Option<f64>) {
        if area.is_none() {
            self.page.line("bool inputs:normalize = 1");
        }
        let mut input = |name: &str, value: f64| {
            self.page.line(format_args!(
                "float inputs:{name} = {}",
                page::single(value)
            ))
        };
        input("intensity", lumens / (PI * area.unwrap_or(1.0)));
        match surface {
            Surface::Rectangle([width, height]) => {
                input("width", width);
                input("height", height);
            }
            Surface::Sphere { radius }
            | Surface::Disk { radius }
            | Surface::Tube { radius, .. } => input("radius", radius),
        }
        self.page.line(format_args!(
            "color3f inputs:color = {}",
            tuple(color::linear(color))
        ));
        self.page
            .line(format_args!("custom double {LUMENS} = {lumens}"));
        self.page.line(format_args!(
            "custom uniform token {LIGHT_UNITS} = \"nits\""
        ));
    }

    fn camera(&mut self, fov: f64) {
        self.page.line("float2 clippingRange = (0.05, 10000)");
        self.page.line(format_args!(
            "float focalLength = {}",
            page::single(APERTURE / 2.0 / libm::tan(fov / 2.0))
        ));
        self.page.line(format_args!(
            "float horizontalAperture = {}",
            page::single(APERTURE * 16.0 / 9.0)
        ));
        self.page
            .line(format_args!("float verticalAperture = {APERTURE}"));
    }

    fn transform(&mut self, thing: &Thing) {
        let ops = self.ops(thing);
        let mut digest = Digest::default();
        for (kind, name, samples) in &ops {
            digest.add_op(
                name,
                samples
                    .iter()
                    .map(|(code, numbers)| (*code, numbers.as_slice())),
            );
            let written = |numbers: &Vec<f64>| match numbers.as_chunks::<4>() {
                (rows @ [_, _, _, _], _) => tuple(rows.iter().map(tuple)).to_string(),
                _ => tuple(numbers).to_string(),
            };
            self.page.attribute(
                kind,
                name,
                samples
                    .iter()
                    .map(|(code, numbers)| (*code, written(numbers)))
                    .collect(),
            );
        }
        let order = page::list(ops.iter().map(|(_, name, _)| quoted(name)));
        self.page
            .line(format_args!("uniform token[] xformOpOrder = {order}"));
        if !self.edited.contains(thing.name.as_str()) {
            self.page.line(format_args!(
                "custom uniform string {DIGEST} = \"{}\"",
                digest.text()
            ));
        }
    }

    /// What turns is written as a move, a turn and a scale, because a matrix would shrink on its way between samples.
    fn ops(&self, thing: &Thing) -> Vec<Op> {
        let axes = |thing: Option<&Thing>| match thing.map(|thing| &thing.role) {
            Some(Role::Camera { .. }) => Placement(glam::DAffine3::from_mat3(CAMERA_AXES)),
            _ => Placement::IDENTITY,
        };
        let outer = axes(thing.parent.map(|parent| &self.film.things[parent]));
        let inner = axes(Some(thing)).inverse().unwrap_or(Placement::IDENTITY);
        let keys = thing
            .placement
            .keys()
            .iter()
            .map(|&(frame, it)| (time_code(self.film, frame), outer * it * inner));
        let keys: Vec<(f64, Placement)> = keys.collect();
        let op = |kind, name, numbers: Vec<Vec<f64>>| match numbers.as_slice() {
            [first, later @ ..] if later.iter().all(|next| next == first) => {
                (kind, name, vec![(0.0, first.clone())])
            }
            _ => (
                kind,
                name,
                keys.iter().map(|(code, _)| *code).zip(numbers).collect(),
            ),
        };
        let turns = keys
            .windows(2)
            .any(|pair| pair[0].1.0.matrix3 != pair[1].1.0.matrix3);
        if !turns || keys.iter().any(|(_, placement)| placement.shears()) {
            let matrices = keys.iter().map(|(_, it)| {
                DMat4::from(it.0)
                    .to_cols_array()
                    .map(|entry| entry + 0.0)
                    .into()
            });
            return vec![op("matrix4d", "xformOp:transform", matrices.collect())];
        }
        let poses: Vec<Pose> = keys.iter().map(|(_, placement)| placement.pose()).collect();
        let vectors = |part: fn(&Pose) -> DVec3| {
            poses
                .iter()
                .map(|pose| (part(pose) + 0.0).to_array().into())
                .collect()
        };
        vec![
            op("double3", "xformOp:translate", vectors(|pose| pose.at)),
            op(
                "quatd",
                "xformOp:orient",
                poses
                    .iter()
                    .map(|pose| real_first(pose.turn).into())
                    .collect(),
            ),
            // Rounded, so that a size that does not change is written once.
            op(
                "double3",
                "xformOp:scale",
                vectors(|pose| (pose.scale * 1e12).round() / 1e12),
            ),
        ]
    }
}

fn time_code(film: &Recording, frame: u32) -> f64 {
    (film.start * film.fps * 1e6).round() / 1e6 + f64::from(frame)
}

fn real_first(turn: DQuat) -> [f64; 4] {
    [turn.w, turn.x, turn.y, turn.z].map(|part| part + 0.0)
}
