//! Non-uniform rational B-splines, as CAD and layout files describe their curves.

use glam::{DVec3, DVec4};

use super::curve::SEGMENTS_PER_SPAN;
use super::{Curve, GeometryError, MAX_CURVE_POINTS, MAX_DEGREE};

/// A spline as a file gives it. [`Nurbs::curve`] checks it.
#[derive(Clone, Debug)]
pub struct Nurbs {
    /// The control points.
    pub points: Vec<DVec3>,
    pub degree: usize,
    pub knots: Vec<f64>,
    /// How hard each control point pulls. Without them, all pull alike.
    pub weights: Option<Vec<f64>>,
}

impl Nurbs {
    /// The most segments that its curve can have.
    pub fn segments(&self) -> usize {
        self.points.len().saturating_sub(self.degree) * self.segments_per_span()
    }

    fn segments_per_span(&self) -> usize {
        if self.degree == 1 {
            1
        } else {
            SEGMENTS_PER_SPAN
        }
    }

    /// The polyline along it, which is closed if it ends where it starts.
    pub fn curve(&self) -> Result<Curve, GeometryError> {
        self.check()?;
        let steps = self.segments_per_span();
        let mut corners = Vec::new();
        for span in self.degree..self.points.len() {
            let from = self.knots[span];
            let to = self.knots[span + 1];
            if from == to {
                continue;
            }
            for step in usize::from(!corners.is_empty())..=steps {
                let share = step as f64 / steps as f64;
                corners.push(self.point(span, from * (1.0 - share) + to * share));
            }
        }
        let start = corners.first().copied().unwrap_or_default();
        let size = corners.iter().map(|corner| corner.distance(start));
        let rounding = 1e-9 * size.fold(0.0, f64::max);
        let is_closed = corners.len() > 3
            && corners
                .pop_if(|end| end.distance(start) <= rounding)
                .is_some();
        Curve::polyline(corners, is_closed)
    }

    fn check(&self) -> Result<(), GeometryError> {
        if !(1..=MAX_DEGREE).contains(&self.degree) {
            return Err(GeometryError::BadDegree);
        }
        let count = self.points.len();
        let least = self.degree + 1;
        if count < least {
            return Err(GeometryError::TooFewPoints { least });
        }
        let wanted = count + least;
        if self.knots.len() != wanted
            || !self.knots.is_sorted()
            || self.knots[self.degree] == self.knots[count]
        {
            return Err(GeometryError::BadKnots { wanted });
        }
        if let Some(weights) = &self.weights
            && !(weights.len() == count && weights.iter().all(|weight| *weight > 0.0))
        {
            return Err(GeometryError::BadWeights);
        }
        if self.segments() >= MAX_CURVE_POINTS {
            return Err(GeometryError::TooManyPoints);
        }
        Ok(())
    }

    /// The point for a parameter between the knot `span` and the next. This is de Boor's algorithm,
    /// which only ever interpolates, and so is stable at any degree.
    fn point(&self, span: usize, parameter: f64) -> DVec3 {
        let first = span - self.degree;
        let mut blend = [DVec4::ZERO; MAX_DEGREE + 1];
        for (point, index) in blend.iter_mut().zip(first..=span) {
            let weight = self.weights.as_ref().map_or(1.0, |weights| weights[index]);
            *point = self.points[index].extend(1.0) * weight;
        }
        for level in 1..=self.degree {
            for index in (level..=self.degree).rev() {
                let from = self.knots[first + index];
                let to = self.knots[span + 1 + index - level];
                let share = (parameter - from) / (to - from);
                blend[index] = blend[index - 1] * (1.0 - share) + blend[index] * share;
            }
        }
        let point = blend[self.degree];
        point.truncate() / point.w
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_1_SQRT_2;

    use super::*;

    fn corner(
        degree: usize,
        knots: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Curve, GeometryError> {
        let spline = Nurbs {
            points: vec![DVec3::X, DVec3::X + DVec3::Y, DVec3::Y],
            degree,
            knots: knots.to_vec(),
            weights: weights.map(<[f64]>::to_vec),
        };
        spline.curve()
    }

    const CLAMPED: &[f64] = &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0];

    #[test]
    fn weights_make_a_parabola_into_a_circle() {
        let parabola = corner(2, CLAMPED, None).unwrap();
        assert_eq!(parabola.points()[16], DVec3::new(0.75, 0.75, 0.0));
        let arc = corner(2, CLAMPED, Some(&[1.0, FRAC_1_SQRT_2, 1.0])).unwrap();
        let mut radii = arc.points().iter().map(|point| point.length());
        assert!(radii.all(|radius| (radius - 1.0).abs() < 1e-12));
    }

    #[test]
    fn degree_one_is_the_polyline() {
        let curve = corner(1, &[0.0, 0.0, 0.3, 1.0, 1.0], None).unwrap();
        assert_eq!(curve.points(), [DVec3::X, DVec3::X + DVec3::Y, DVec3::Y]);
    }

    #[test]
    fn numbers_that_do_not_fit_together_are_refused() {
        let bad_knots = Err(GeometryError::BadKnots { wanted: 6 });
        assert_eq!(corner(2, &CLAMPED[1..], None), bad_knots);
        assert_eq!(corner(2, &[0.0; 6], None), bad_knots);
        assert_eq!(corner(2, &[0.0, 1.0, 0.0, 1.0, 1.0, 1.0], None), bad_knots);
        assert_eq!(corner(0, CLAMPED, None), Err(GeometryError::BadDegree));
        let weights = [1.0, 0.0, 1.0];
        assert_eq!(
            corner(2, CLAMPED, Some(&weights)),
            Err(GeometryError::BadWeights)
        );
    }
}
