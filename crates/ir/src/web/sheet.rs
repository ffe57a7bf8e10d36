//! Makes a cloth of a mesh: a point for each corner, a spring for each edge, and a fold where two faces meet.

use std::collections::HashMap;

use diorama_base::diagnostic::Diagnostic;
use diorama_base::units::{self, Dimension};
use glam::DVec3;
use indexmap::IndexMap;

use super::assembly::Assembly;
use super::{ClothMesh, Guide, Lead, Link, Measured, Part, Point};
use crate::{Bending, Cloth};

/// The least mass of a point, as a share of the mean. A sliver would otherwise set the step for the whole cloth.
const LIGHTEST: f64 = 0.1;

/// The far corners of the faces at each edge.
type Edges = IndexMap<[usize; 2], Vec<usize>>;

impl<'m> Assembly<'m, '_> {
    pub(super) fn cloth(&mut self, cloth: &'m Cloth) -> Result<(), Box<Diagnostic>> {
        let thing = &self.model.scene.things[cloth.thing.index()];
        // `edits` may have removed it.
        let Some(mesh) = thing.role.shape().map(|shape| shape.mesh()) else {
            return Ok(());
        };
        let placement = self.start.placement(cloth.thing)?;
        let mass = self.amount(cloth.thing, "mass", &cloth.mass, Dimension::MASS)?;
        let first = self.web.points.len();
        let mut places = HashMap::new();
        let loose = Point {
            mass: 0.0,
            mobility: 0.0,
            radius: 0.0,
            mask: None,
            owner: Some(cloth.thing),
        };
        // To the nanometre, so that a seam is sewn even where sines and cosines have rounded.
        let of_mesh = mesh.points().iter().map(|&point| {
            let place = ((point * 1e9).round() + 0.0).to_array().map(f64::to_bits);
            *places
                .entry(place)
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
        let sheet = ClothMesh {
            mesh,
            placement,
            mass,
            points: first..self.web.points.len(),
            of_mesh,
            faces,
        };
        if !self.weigh(&sheet, cloth) {
            let help = "give it a shape with faces, such as a `loft`; for a rope, join particles with springs";
            return Err(self.refusal(
                cloth.thing,
                thing.span,
                "has no area to spread its mass over",
                help,
            ));
        }
        let edges = edges_of(&sheet.faces);
        self.stretch(cloth, &edges)?;
        self.stiffen(cloth, &edges)?;
        self.pin(cloth, &sheet, &edges)?;
        self.web.parts[cloth.thing.index()] = Some(Part::Cloth(self.web.sheets.len()));
        self.web.sheets.push(sheet);
        Ok(())
    }

    /// Spreads the mass by area, if there is any. A point of no face stays where it is.
    fn weigh(&mut self, sheet: &ClothMesh, cloth: &Cloth) -> bool {
        let points = &mut self.web.points;
        let positions = &self.web.positions;
        for face in &sheet.faces {
            let [a, b, c] = face.map(|corner| positions[corner]);
            for &corner in face {
                points[corner].mass += (b - a).cross(c - a).length();
                points[corner].mask = Some(cloth.mask);
            }
        }
        let mut used: Vec<_> = points[sheet.points.clone()]
            .iter_mut()
            .filter(|point| point.mask.is_some())
            .collect();
        let least = LIGHTEST * used.iter().map(|point| point.mass).sum::<f64>() / used.len() as f64;
        let whole: f64 = used.iter().map(|point| point.mass.max(least)).sum();
        for point in &mut used {
            point.mass = sheet.mass * point.mass.max(least) / whole;
            point.mobility = 1.0 / point.mass;
        }
        whole > 0.0
    }

    fn stretch(&mut self, cloth: &Cloth, edges: &Edges) -> Result<(), Box<Diagnostic>> {
        let stiffness = self.amount(
            cloth.thing,
            "stiffness",
            &cloth.stiffness,
            Dimension::STIFFNESS,
        )?;
        let damping = self.amount(cloth.thing, "damping", &cloth.damping, Dimension::MASS_FLOW)?;
        for &[one, other] in edges.keys() {
            let rest = self.web.positions[one].distance(self.web.positions[other]);
            self.web.springs.push(Link {
                stiffness,
                damping,
                rest,
                ..Link::between([one, other], cloth.thing)
            });
        }
        Ok(())
    }

    fn stiffen(&mut self, cloth: &Cloth, edges: &Edges) -> Result<(), Box<Diagnostic>> {
        let (formula, dimension) = match &cloth.bending {
            Bending::None => return Ok(()),
            Bending::PerAngle(formula) => (formula, Dimension::TORSION),
            Bending::PerLength(formula) => (formula, Dimension::STIFFNESS),
        };
        let bending = self.amount(cloth.thing, "bending", formula, dimension)?;
        for (&[start, end], far) in edges {
            for pair in far.windows(2) {
                let link = Link::between([start, end, pair[0], pair[1]], cloth.thing);
                let measure = link.measure(&self.web.positions);
                let [.., left, right] = measure.slopes.map(DVec3::length);
                let stiffness = if dimension == Dimension::TORSION {
                    bending
                } else {
                    bending / (left * right)
                };
                let fold = Link {
                    stiffness,
                    rest: measure.value,
                    steepest: 1.5 * measure.steepness(),
                    ..link
                };
                self.web.folds.extend((left * right > 0.0).then_some(fold));
            }
        }
        Ok(())
    }

    fn pin(
        &mut self,
        cloth: &'m Cloth,
        sheet: &ClothMesh,
        edges: &Edges,
    ) -> Result<(), Box<Diagnostic>> {
        let positions = &self.web.positions;
        let longest = edges
            .keys()
            .map(|&[one, other]| positions[one].distance(positions[other]))
            .fold(0.0, f64::max);
        let extent = diorama_geometry::Bounds::of(positions[sheet.points.clone()].iter().copied())
            .size()
            .length();
        for (number, pin) in cloth.pins.iter().enumerate() {
            let at = self.anchored(pin, cloth.thing, number)?;
            let away = |point: &usize| self.web.positions[*point].distance(at);
            let used = sheet
                .points
                .clone()
                .filter(|&point| self.web.points[point].mass > 0.0);
            let Some(point) = used.min_by(|one, other| away(one).total_cmp(&away(other))) else {
                continue;
            };
            if away(&point) > longest.max(extent / 2.0) {
                let gap = units::show(away(&point), Dimension::LENGTH);
                let clause = format!("has a pin that is {gap} from its nearest point");
                let help = "give each pin where it is once `at` and `turn` have placed the cloth";
                return Err(self.refusal(cloth.thing, pin.at.span, &clause, help));
            }
            let offset = self.web.positions[point] - at;
            let guide = Guide {
                point,
                lead: Lead::Anchor(pin, cloth.thing, number),
                offset,
            };
            self.web
                .guides
                .extend(pin.at.constant().is_none().then_some(guide));
            self.web.points[point] = Point {
                mobility: 0.0,
                mask: None,
                ..self.web.points[point]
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
