//! Shapes as meshes. One that several prims have is written once, and they refer to it.

use diorama_geometry::{Bounds, Mesh, Shape};
use diorama_import::color;
use diorama_import::usd::schema::MOTION;
use diorama_import::usd::schema::digest::Digest;
use glam::DVec3;

use super::page::{Page, list, single, tuple};
use super::time_code;
use crate::{Look, Recording, Role, VertexAnimation};

pub struct Meshes<'f> {
    film: &'f Recording,
    /// How many prims have each shape.
    uses: Vec<usize>,
}

impl<'f> Meshes<'f> {
    pub fn new(film: &'f Recording) -> Meshes<'f> {
        let mut uses = vec![0; film.shapes.len()];
        let solids = film.things.iter().filter_map(|thing| {
            if let Role::Solid(look) = &thing.role {
                Some(look)
            } else {
                None
            }
        });
        for look in solids.chain(
            film.swarms
                .iter()
                .flat_map(|swarm| &swarm.looks)
                .map(|(_, look)| look),
        ) {
            uses[look.shape] += 1;
        }
        Meshes { film, uses }
    }

    /// Starts a prim with this look.
    pub fn open(&self, page: &mut Page, identifier: &str, mut metadata: Vec<String>, look: Look) {
        let is_shared = self.uses[look.shape] > 1;
        metadata.extend(
            is_shared.then(|| format!("prepend references = </Shapes/shape_{}>", look.shape)),
        );
        page.open(format_args!("def Mesh \"{identifier}\""), &metadata);
        match self.film.warp(look.shape) {
            Some(warp) => moving_surface(page, self.film, warp),
            None if !is_shared => surface(page, &self.film.shapes[look.shape]),
            None => {}
        }
        page.line(format_args!(
            "color3f[] primvars:displayColor = [{}]",
            tuple(color::linear(look.color))
        ));
    }

    pub fn write_shared(&self, page: &mut Page) {
        let mut shared = self
            .film
            .shapes
            .iter()
            .enumerate()
            .filter(|(place, _)| self.uses[*place] > 1)
            .peekable();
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

fn written(points: &[DVec3]) -> String {
    list(
        points
            .iter()
            .map(|point| tuple(point.to_array().map(single))),
    )
    .to_string()
}

/// From the points at each time code.
fn faces(page: &mut Page, mesh: &Mesh, samples: &[(f64, &[DVec3])]) {
    let extent = |points: &[DVec3]| {
        let Bounds { min, max } = Bounds::of(points.iter().copied());
        written(&[min, max])
    };
    page.attribute(
        "float3[]",
        "extent",
        samples
            .iter()
            .map(|(code, points)| (*code, extent(points)))
            .collect(),
    );
    page.line(format_args!(
        "int[] faceVertexCounts = {}",
        list(mesh.triangles().iter().map(|_| 3))
    ));
    page.line(format_args!(
        "int[] faceVertexIndices = {}",
        list(mesh.triangles().as_flattened())
    ));
    page.attribute(
        "point3f[]",
        "points",
        samples
            .iter()
            .map(|(code, points)| (*code, written(points)))
            .collect(),
    );
    page.line("uniform token subdivisionScheme = \"none\"");
}

fn moving_surface(page: &mut Page, film: &Recording, warp: &VertexAnimation) {
    let mesh = film.shapes[warp.shape].mesh();
    let samples: Vec<_> = warp
        .keys
        .iter()
        .map(|(frame, points)| (time_code(film, *frame), &points[..]))
        .collect();
    faces(page, &mesh, &samples);
    page.line("uniform bool doubleSided = 1");
    let normals = |points| {
        written(
            &mesh
                .smooth_normals(points)
                .iter()
                .map(|it| (it * 1e3).round() / 1e3)
                .collect::<Vec<_>>(),
        )
    };
    page.attribute(
        "normal3f[]",
        "normals",
        samples
            .iter()
            .map(|(code, points)| (*code, normals(points)))
            .collect(),
    );
    let mut digest = Digest::default();
    for (code, points) in &samples {
        digest.add_array(*code, points.iter().flat_map(DVec3::to_array));
    }
    page.line(format_args!(
        "custom uniform string {MOTION} = \"{}\"",
        digest.text()
    ));
}

fn surface(page: &mut Page, shape: &Shape) {
    let mesh = shape.mesh();
    faces(page, &mesh, &[(0.0, mesh.points())]);
    match shape {
        Shape::Box { .. } => {}
        Shape::Plane | Shape::Mesh(_) => page.line("uniform bool doubleSided = 1"),
        // Without normals, a viewer shows every facet.
        _ => {
            let shaded = mesh.shaded();
            let normals = list(
                shaded
                    .normals
                    .iter()
                    .map(|normal| tuple(normal.map(|it| (it * 1e4).round() / 1e4 + 0.0))),
            );
            page.line(format_args!(
                "normal3f[] primvars:normals = {normals} (interpolation = \"faceVarying\")"
            ));
            page.line(format_args!(
                "int[] primvars:normals:indices = {}",
                list(shaded.triangles.as_flattened())
            ));
        }
    }
}
