//! Writes shapes as meshes. One that several prims have is written once, and they refer to it.

use diorama_geometry::{Bounds, Mesh, Shape};
use diorama_import::color;
use diorama_import::usd::schema::MOTION;
use diorama_import::usd::schema::digest::{self, Digest};
use diorama_ir::PrimContent;
use glam::DVec3;

use super::layer_text::{LayerText, float, list, quoted, tuple};
use super::time_code;
use crate::{Look, Recording, ThingKind, VertexAnimation};

/// The writer of the mesh prims of a recording.
pub struct Meshes<'r> {
    recording: &'r Recording,
    /// For each shape, the number of prims that have it.
    use_counts: Vec<usize>,
    /// The digest of each shape.
    digests: Vec<String>,
}

impl<'r> Meshes<'r> {
    pub fn new(recording: &'r Recording) -> Meshes<'r> {
        let mut use_counts = vec![0; recording.shapes.len()];
        for thing in &recording.things {
            if let ThingKind::Solid(look) = thing.kind {
                use_counts[look.shape] += 1;
            }
        }
        for (_, look) in recording.instance_sets.iter().flat_map(|set| &set.looks) {
            use_counts[look.shape] += 1;
        }
        let digest_of = |shape: &Shape| digest::of_content(&PrimContent::Solid(shape.clone()));
        Meshes {
            recording,
            use_counts,
            digests: recording.shapes.iter().map(digest_of).collect(),
        }
    }

    fn is_shared(&self, shape: usize) -> bool {
        self.use_counts[shape] > 1
    }

    /// The digests of a look's shape and of its colour.
    pub fn digests(&self, look: Look) -> [String; 2] {
        [
            self.digests[look.shape].clone(),
            digest::of_color(look.color),
        ]
    }

    /// Opens a mesh prim with this look, which the caller closes.
    pub fn open_prim(
        &self,
        text: &mut LayerText,
        identifier: &str,
        mut metadata: Vec<String>,
        look: Look,
    ) {
        let Look { shape, color } = look;
        if self.is_shared(shape) {
            metadata.push(format!("prepend references = </Shapes/shape_{shape}>"));
        }
        text.open_prim(format_args!("def Mesh \"{identifier}\""), &metadata);
        if let Some(animation) = self.recording.vertex_animation(shape) {
            write_moving_surface(text, self.recording, animation);
        } else if !self.is_shared(shape) {
            write_surface(text, &self.recording.shapes[shape]);
        }
        let color = tuple(color::linear(color));
        text.assign("color3f[] primvars:displayColor", format_args!("[{color}]"));
    }

    /// Writes the shared shapes, in a class, so that they are not drawn where they are defined.
    pub fn write_shared(&self, text: &mut LayerText) {
        let shapes = &self.recording.shapes;
        if !(0..shapes.len()).any(|index| self.is_shared(index)) {
            return;
        }
        text.open_prim("class \"Shapes\"", &[]);
        for (index, shape) in shapes.iter().enumerate() {
            if self.is_shared(index) {
                text.open_prim(format_args!("def Mesh \"shape_{index}\""), &[]);
                write_surface(text, shape);
                text.close_prim();
            }
        }
        text.close_prim();
    }
}

/// The points of a mesh at a time code.
type PointSample<'p> = (f64, &'p [DVec3]);

fn vectors_text(vectors: &[DVec3]) -> String {
    let tuples = vectors
        .iter()
        .map(|vector| tuple(vector.to_array().map(float)));
    list(tuples).to_string()
}

/// The samples of an attribute whose value `text_of` makes from the points.
fn derived(samples: &[PointSample], text_of: impl Fn(&[DVec3]) -> String) -> Vec<(f64, String)> {
    samples
        .iter()
        .map(|(code, points)| (*code, text_of(points)))
        .collect()
}

/// Writes the triangles of a mesh, and its points and extent at each sample.
fn write_geometry(text: &mut LayerText, mesh: &Mesh, samples: &[PointSample]) {
    let extents = derived(samples, |points| {
        let Bounds { min, max } = Bounds::of(points.iter().copied());
        vectors_text(&[min, max])
    });
    let triangles = mesh.triangles();
    text.attribute("float3[]", "extent", extents);
    text.assign("int[] faceVertexCounts", list(triangles.iter().map(|_| 3)));
    text.assign("int[] faceVertexIndices", list(triangles.as_flattened()));
    text.attribute("point3f[]", "points", derived(samples, vectors_text));
    text.assign("uniform token subdivisionScheme", quoted("none"));
}

/// Writes a mesh whose points move, with a digest of that motion.
fn write_moving_surface(text: &mut LayerText, recording: &Recording, animation: &VertexAnimation) {
    let mesh = recording.shapes[animation.shape].mesh();
    let samples: Vec<PointSample> = animation
        .keys
        .iter()
        .map(|(frame, points)| (time_code(recording, *frame), points.as_slice()))
        .collect();
    write_geometry(text, &mesh, &samples);
    text.assign("uniform bool doubleSided", 1);
    let normals = derived(&samples, |points| {
        let exact = mesh.smooth_normals(points);
        let rounded: Vec<_> = exact
            .iter()
            .map(|normal| (normal * 1e3).round() / 1e3)
            .collect();
        vectors_text(&rounded)
    });
    text.attribute("normal3f[]", "normals", normals);
    let mut digest = Digest::default();
    for (code, points) in &samples {
        digest.add_array(*code, points.iter().flat_map(DVec3::to_array));
    }
    text.custom("string", MOTION, quoted(&digest.text()));
}

/// Writes a mesh that keeps its shape.
fn write_surface(text: &mut LayerText, shape: &Shape) {
    let mesh = shape.mesh();
    write_geometry(text, &mesh, &[(0.0, mesh.points())]);
    match shape {
        Shape::Box { .. } => {}
        Shape::Plane | Shape::Mesh(_) => text.assign("uniform bool doubleSided", 1),
        // A round shape needs normals, or a viewer shows every facet.
        _ => {
            let shaded = mesh.shaded();
            let rounded = |normal: &[f32; 3]| normal.map(|part| (part * 1e4).round() / 1e4 + 0.0);
            let normals = list(shaded.normals.iter().map(rounded).map(tuple));
            text.line(format_args!(
                "normal3f[] primvars:normals = {normals} (interpolation = \"faceVarying\")"
            ));
            let indices = list(shaded.triangles.as_flattened());
            text.assign("int[] primvars:normals:indices", indices);
        }
    }
}
