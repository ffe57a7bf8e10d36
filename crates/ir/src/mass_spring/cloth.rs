//! Makes a cloth of a mesh: a point for each corner, a spring for each edge, and a fold where two
//! faces meet.

use std::collections::HashMap;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::units::{self, Dimension};
use glam::DVec3;
use indexmap::IndexMap;

use super::assembly::Assembly;
use super::{ClothMesh, Guide, Lead, Link, Measured, Part, Point};
use crate::{Bending, Cloth};

/// The least mass of a point, as a share of the mean. A sliver would otherwise set the step for the
/// whole cloth.
const MIN_MASS_SHARE: f64 = 0.1;

/// The far corners of the faces at each edge.
type Edges = IndexMap<[usize; 2], Vec<usize>>;

impl<'m> Assembly<'m, '_> {
    /// Adds the points, springs, folds and pins of a cloth.
    pub(super) fn cloth(&mut self, cloth: &'m Cloth) -> Result<(), Box<Diagnostic>> {
        let thing = &self.model.scene.things[cloth.thing.index()];
        // `edits` may have removed it.
        let Some(mesh) = thing.role.shape().map(|shape| shape.mesh()) else {
            return Ok(());
        };
        let placement = self.start.placement(cloth.thing)?;
        let mass = self.eval_amount(cloth.thing, "mass", &cloth.mass, Dimension::MASS)?;
        let first = self.system.points.len();
        let mut point_at = HashMap::new();
        let loose = Point {
            mass: 0.0,
            mobility: 0.0,
            radius: 0.0,
            mask: None,
            owner: Some(cloth.thing),
        };
        // Vertices are welded to the nanometre, so that a seam is sewn even where sines and cosines
        // have rounded.
        let of_mesh = mesh.points().iter().map(|&point| {
            let key = ((point * 1e9).round() + 0.0).to_array().map(f64::to_bits);
            *point_at
                .entry(key)
                .or_insert_with(|| self.add(loose, placement.point(point)))
        });
        let of_mesh: Vec<usize> = of_mesh.collect();
        let faces = mesh
            .triangles()
            .iter()
            .map(|triangle| triangle.map(|corner| of_mesh[corner as usize]));
        let faces = faces
            .filter(|[a, b, c]| a != b && b != c && c != a)
            .collect();
        let cloth_mesh = ClothMesh {
            mesh,
            placement,
            mass,
            points: first..self.system.points.len(),
            of_mesh,
            faces,
        };
        if !self.spread_mass(&cloth_mesh, cloth) {
            let help = "give it a shape with faces, such as a `loft`; \
                        for a rope, join particles with springs";
            return Err(self.error_about(
                cloth.thing,
                thing.span,
                "has no area to spread its mass over",
                help,
            ));
        }
        let edges = edges_of(&cloth_mesh.faces);
        self.add_edge_springs(cloth, &edges)?;
        self.add_folds(cloth, &edges)?;
        self.pin(cloth, &cloth_mesh, &edges)?;
        self.system.parts[cloth.thing.index()] = Some(Part::Cloth(self.system.cloth_meshes.len()));
        self.system.cloth_meshes.push(cloth_mesh);
        Ok(())
    }

    /// Spreads the mass over the points by area, and says whether there is any area. A point of no
    /// face stays where it is.
    fn spread_mass(&mut self, cloth_mesh: &ClothMesh, cloth: &Cloth) -> bool {
        let points = &mut self.system.points;
        let positions = &self.system.positions;
        for face in &cloth_mesh.faces {
            let [a, b, c] = face.map(|corner| positions[corner]);
            for &corner in face {
                points[corner].mass += (b - a).cross(c - a).length();
                points[corner].mask = Some(cloth.mask);
            }
        }
        let mut used: Vec<_> = points[cloth_mesh.points.clone()]
            .iter_mut()
            .filter(|point| point.mask.is_some())
            .collect();
        let least =
            MIN_MASS_SHARE * used.iter().map(|point| point.mass).sum::<f64>() / used.len() as f64;
        let whole: f64 = used.iter().map(|point| point.mass.max(least)).sum();
        for point in &mut used {
            point.mass = cloth_mesh.mass * point.mass.max(least) / whole;
            point.mobility = 1.0 / point.mass;
        }
        whole > 0.0
    }

    fn add_edge_springs(&mut self, cloth: &Cloth, edges: &Edges) -> Result<(), Box<Diagnostic>> {
        let stiffness = self.eval_amount(
            cloth.thing,
            "stiffness",
            &cloth.stiffness,
            Dimension::STIFFNESS,
        )?;
        let damping =
            self.eval_amount(cloth.thing, "damping", &cloth.damping, Dimension::MASS_FLOW)?;
        for &[one, other] in edges.keys() {
            let rest = self.system.positions[one].distance(self.system.positions[other]);
            self.system.springs.push(Link {
                stiffness,
                damping,
                rest,
                ..Link::between([one, other], cloth.thing)
            });
        }
        Ok(())
    }

    fn add_folds(&mut self, cloth: &Cloth, edges: &Edges) -> Result<(), Box<Diagnostic>> {
        let (formula, dimension) = match &cloth.bending {
            Bending::None => return Ok(()),
            Bending::PerAngle(formula) => (formula, Dimension::TORSION),
            Bending::PerLength(formula) => (formula, Dimension::STIFFNESS),
        };
        let bending = self.eval_amount(cloth.thing, "bending", formula, dimension)?;
        for (&[start, end], far) in edges {
            for pair in far.windows(2) {
                let link = Link::between([start, end, pair[0], pair[1]], cloth.thing);
                let measure = link.measure(&self.system.positions);
                let [.., left, right] = measure.slopes.map(DVec3::length);
                let stiffness = if dimension == Dimension::TORSION {
                    bending
                } else {
                    bending / (left * right)
                };
                let fold = Link {
                    stiffness,
                    rest: measure.value,
                    max_steepness: 1.5 * measure.steepness(),
                    ..link
                };
                if left * right > 0.0 {
                    self.system.folds.push(fold);
                }
            }
        }
        Ok(())
    }

    /// Holds the point that is nearest to each pin.
    fn pin(
        &mut self,
        cloth: &'m Cloth,
        cloth_mesh: &ClothMesh,
        edges: &Edges,
    ) -> Result<(), Box<Diagnostic>> {
        let positions = &self.system.positions;
        let longest = edges
            .keys()
            .map(|&[one, other]| positions[one].distance(positions[other]))
            .fold(0.0, f64::max);
        let extent =
            diorama_geometry::Bounds::of(positions[cloth_mesh.points.clone()].iter().copied())
                .size()
                .length();
        for (number, pin) in cloth.pins.iter().enumerate() {
            let at = self.anchor_position(pin, cloth.thing, number)?;
            let away = |point: &usize| self.system.positions[*point].distance(at);
            let used = cloth_mesh
                .points
                .clone()
                .filter(|&point| self.system.points[point].mass > 0.0);
            let Some(point) = used.min_by(|one, other| away(one).total_cmp(&away(other))) else {
                continue;
            };
            if away(&point) > longest.max(extent / 2.0) {
                let gap = units::show(away(&point), Dimension::LENGTH);
                let clause = format!("has a pin that is {gap} from its nearest point");
                let help = "give each pin where it is once `at` and `turn` have placed the cloth";
                return Err(self.error_about(cloth.thing, pin.at.span, &clause, help));
            }
            let offset = self.system.positions[point] - at;
            let guide = Guide {
                point,
                lead: Lead::Anchor(pin, cloth.thing, number),
                offset,
            };
            if pin.at.constant().is_none() {
                self.system.guides.push(guide);
            }
            self.system.points[point] = Point {
                mobility: 0.0,
                mask: None,
                ..self.system.points[point]
            };
        }
        Ok(())
    }
}

fn edges_of(faces: &[[usize; 3]]) -> Edges {
    let mut edges = Edges::new();
    for &[a, b, c] in faces {
        for [one, other, far] in [[a, b, c], [b, c, a], [c, a, b]] {
            edges
                .entry([one.min(other), one.max(other)])
                .or_default()
                .push(far);
        }
    }
    edges
}
