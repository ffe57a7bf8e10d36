//! Shapes as meshes. One that several prims have is written once, and they refer to it.

use super::page::{Page, list, single, tuple};
use crate::film::{Film, Look, Role};
use crate::formats::color;
use crate::geometry::Shape;

pub struct Meshes<'f> {
    shapes: &'f [Shape],
    /// How many prims have each shape.
    uses: Vec<usize>,
}

impl<'f> Meshes<'f> {
    pub fn new(film: &'f Film) -> Meshes<'f> {
        let mut uses = vec![0; film.shapes.len()];
        let solids =
            film.things.iter().filter_map(|thing| if let Role::Solid(look) = &thing.role { Some(look) } else { None });
        for look in solids.chain(film.swarms.iter().flat_map(|swarm| &swarm.looks).map(|(_, look)| look)) {
            uses[look.shape] += 1;
        }
        Meshes { shapes: &film.shapes, uses }
    }

    /// Starts a prim with this look.
    pub fn open(&self, page: &mut Page, identifier: &str, mut metadata: Vec<String>, look: Look) {
        let is_shared = self.uses[look.shape] > 1;
        metadata.extend(is_shared.then(|| format!("prepend references = </Shapes/shape_{}>", look.shape)));
        page.open(format_args!("def Mesh \"{identifier}\""), &metadata);
        if !is_shared {
            surface(page, &self.shapes[look.shape]);
        }
        page.line(format_args!("color3f[] primvars:displayColor = [{}]", tuple(color::linear(look.color))));
    }

    pub fn write_shared(&self, page: &mut Page) {
        let mut shared = self.shapes.iter().enumerate().filter(|(place, _)| self.uses[*place] > 1).peekable();
        if shared.peek().is_none() {
            return;
        }
        page.open("class \"Shapes\"", &[]);
        for (place, shape) in shared {
            page.open(format_args!("def Mesh \"shape_{place}\""), &[]);
            surface(page, shape);
            page.close();
        }
        page.close();
    }
}

fn surface(page: &mut Page, shape: &Shape) {
    let mesh = shape.mesh();
    let bounds = crate::geometry::Bounds::of(mesh.points().iter().copied());
    let point = |point: &glam::DVec3| tuple(point.to_array().map(single));
    page.line(format_args!("float3[] extent = {}", list([bounds.min, bounds.max].iter().map(point))));
    page.line(format_args!("int[] faceVertexCounts = {}", list(mesh.triangles().iter().map(|_| 3))));
    page.line(format_args!("int[] faceVertexIndices = {}", list(mesh.triangles().as_flattened())));
    page.line(format_args!("point3f[] points = {}", list(mesh.points().iter().map(point))));
    page.line("uniform token subdivisionScheme = \"none\"");
    match shape {
        Shape::Box { .. } => {}
        Shape::Plane | Shape::Mesh(_) => page.line("uniform bool doubleSided = 1"),
        // Without normals, a viewer shows every facet.
        _ => {
            let shaded = mesh.shaded();
            let normals =
                list(shaded.normals.iter().map(|normal| tuple(normal.map(|it| (it * 1e4).round() / 1e4 + 0.0))));
            page.line(format_args!("normal3f[] primvars:normals = {normals} (interpolation = \"faceVarying\")"));
            page.line(format_args!("int[] primvars:normals:indices = {}", list(shaded.triangles.as_flattened())));
        }
    }
}
