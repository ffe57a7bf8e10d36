//! Shapes, curves, and the questions that can be asked of them.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_geometry::{Placement, Shape, turn_of_angles};
use diorama_import::{mesh, usd};
use diorama_ir::{self as ir, Function, Geometry, Space};
use diorama_syntax::tree::Name;
use glam::DVec3;

use super::Call;
use crate::catalog::Builtin;
use crate::catalog::element::{AT, TURN};
use crate::catalog::scene::OF_SHAPE;
use crate::eval::Evaluator;
use crate::eval::call::ArgumentValue;
use crate::eval::diagnostics::{ErrorReported, listed};
use crate::eval::modules::beside;
use crate::eval::types::Type;
use crate::eval::value::Value;
use crate::scene::placement::as_vector;
use crate::scene::thing::{DIRECTION, POINT};

const LENGTH: Type = Type::of(Dimension::LENGTH);
const ANGLE: Type = Type::of(Dimension::ANGLE);

/// What a parameter takes.
#[derive(Clone)]
enum Takes {
    /// A value of this type.
    Value(Type),
    /// A value of the type of this default, which holds if it is left out.
    Or(Value),
    Point,
    Points,
    Curve,
    Curves,
    /// A rectangle or a curve.
    Area,
    Placed,
}

impl Evaluator<'_> {
    /// A call of one of the functions that are a single [`Space`] function in the IR.
    pub(super) fn spatial(&mut self, call: Call) -> Result<Value, ErrorReported> {
        use Takes::{Area, Curve, Curves, Or, Placed, Point, Points, Value as Of};
        let zero = || Or(Value::number(0.0));
        let open = Or(Value::truth(false));
        let no_length = || Or(Value::quantity(0.0, Dimension::LENGTH));
        let surface_point = ["position", "normal"];
        let heading = ["position", "direction"];
        let located =
            |[point, direction]: [&str; 2]| Type::record([(point, POINT), (direction, DIRECTION)]);
        let is_cube = call
            .given
            .first()
            .is_some_and(|size| matches!(size.value.ty, Type::Quantity(_)));
        let (function, takes, ty) = match call.builtin {
            Builtin::Box => (
                Space::Box,
                vec![Of(if is_cube { LENGTH } else { POINT })],
                Type::Shape,
            ),
            Builtin::Sphere => (Space::Sphere, vec![Of(LENGTH)], Type::Shape),
            Builtin::Ellipsoid => (Space::Ellipsoid, vec![Of(POINT)], Type::Shape),
            Builtin::Cylinder => (Space::Cylinder, vec![Of(LENGTH); 2], Type::Shape),
            Builtin::Capsule => (Space::Capsule, vec![Of(LENGTH); 2], Type::Shape),
            Builtin::Plane => (Space::Plane, Vec::new(), Type::Shape),
            Builtin::Loft => (Space::Loft, vec![Curves, open], Type::Shape),
            Builtin::Stroke => {
                let size = |metres| Or(Value::quantity(metres, Dimension::LENGTH));
                (
                    Space::Stroke,
                    vec![Curves, size(0.05), size(0.005)],
                    Type::Shape,
                )
            }
            Builtin::Polyline => (Space::Polyline, vec![Points, open], Type::Curve),
            Builtin::Arc => (
                Space::Arc,
                vec![Point, Of(LENGTH), Of(ANGLE), Of(ANGLE), Of(Type::NUMBER)],
                Type::Curve,
            ),
            Builtin::Circle => (
                Space::Circle,
                vec![Point, Of(LENGTH), Of(Type::NUMBER)],
                Type::Curve,
            ),
            Builtin::Spline => (
                Space::Spline,
                vec![Points, zero(), zero(), zero()],
                Type::Curve,
            ),
            Builtin::Nurbs => {
                let numbers = Of(Type::list(Type::NUMBER));
                let takes = vec![Points, Of(Type::NUMBER), numbers.clone(), numbers];
                (Space::Nurbs, takes, Type::Curve)
            }
            Builtin::Length => (Space::Length, vec![Curve], LENGTH),
            Builtin::Along => (
                Space::Along,
                vec![Curve, Of(Type::NUMBER)],
                located(heading),
            ),
            Builtin::Rect => (
                Space::Rect,
                vec![Point, Point],
                Type::record([("min", POINT), ("max", POINT)]),
            ),
            Builtin::Scatter => {
                let takes = vec![
                    Of(Type::NUMBER),
                    Area,
                    no_length(),
                    no_length(),
                    no_length(),
                    Or(Value::number(1.0)),
                ];
                let directions = self.known_flag(call, "directions", false)?;
                (
                    Space::Scatter { directions },
                    takes,
                    Type::list(if directions { located(heading) } else { POINT }),
                )
            }
            Builtin::Rotation => (
                Space::Rotation,
                vec![Of(Type::Vector(None)), Of(ANGLE)],
                Type::Vector(Some(Dimension::ANGLE)),
            ),
            Builtin::Rolling => (
                Space::Rolling,
                vec![Of(LENGTH); 3],
                Type::record([("angle", ANGLE), ("center", POINT)]),
            ),
            Builtin::ToWorld => (Space::ToWorld, vec![Placed, Of(POINT)], POINT),
            Builtin::Closest => (Space::Closest, vec![Placed, Point], located(surface_point)),
            _ => (Space::Below, vec![Placed, Point], located(surface_point)),
        };
        let arguments = self.try_each(
            call.builtin.parameters().iter().zip(takes),
            |this, (name, takes)| match (call.optional(name), takes) {
                (Some(given), takes) => this.taken(given, takes, &call.part(name)).map(Some),
                (None, Or(default)) => Ok(Some(default)),
                (None, _) => Ok(None),
            },
        )?;
        if call.builtin == Builtin::Scatter {
            self.try_each(call.given.iter(), |this, given| {
                let value = this.point_of(&given.value, given.span)?;
                this.require_known(&value, call.subject(), given.span)
                    .map(|_| ())
            })?;
        }
        let value = self.apply(
            Function::Space(function),
            &arguments.iter().flatten().collect::<Vec<_>>(),
            ty,
            call.span,
        )?;
        // A little text can ask for a great many points.
        let curve = value.as_known().and_then(ir::Value::curve);
        self.spend(curve.map_or(0, |curve| curve.points().len()), call.span)?;
        if function == (Space::Scatter { directions: false }) {
            self.spend(
                value.members().map_or(0, |spots| 20 * spots.len()),
                call.span,
            )?;
        }
        Ok(value)
    }

    /// Checks an argument against what its parameter takes, and gives it in the form that the IR
    /// takes.
    fn taken(
        &mut self,
        given: &ArgumentValue,
        takes: Takes,
        subject: &str,
    ) -> Result<Value, ErrorReported> {
        let value = &given.value;
        let span = given.span;
        let is_rectangle = ["min", "max"].iter().all(|corner| {
            value
                .ty
                .field(corner)
                .is_some_and(|(_, ty)| ty.fits(&POINT))
        });
        let (value, wanted) = match takes {
            Takes::Value(ty) | Takes::Or(Value { ty, .. }) => (value.clone(), ty),
            Takes::Placed if value.ty == Type::Shape => {
                let origin = ir::Value::placed(
                    &Placement::IDENTITY,
                    self.require_known(value, subject, span)?.shape(),
                );
                return Ok(Value::known(Type::Any, origin));
            }
            Takes::Placed if value.ty.is_placed() => return self.placed(value, span),
            Takes::Placed => return Err(self.mismatch(subject, "a placed thing", &value.ty, span)),
            Takes::Area if is_rectangle => return Ok(value.clone()),
            Takes::Area if !matches!(value.ty, Type::List(_) | Type::Curve) => {
                return Err(self.mismatch(subject, "a `rect` or a curve", &value.ty, span));
            }
            Takes::Point => (self.point_of(value, span)?, POINT),
            Takes::Curves if value.ty == Type::list(Type::Curve) => return Ok(value.clone()),
            Takes::Curves => (value.clone(), Type::list(Type::list(POINT))),
            Takes::Curve | Takes::Area => return self.curve_of(value, subject, span),
            Takes::Points => return self.points_of(value, subject, span),
        };
        self.require(subject, &wanted, &value.ty, span)?;
        Ok(value)
    }

    /// A list of points, or a curve.
    fn points_of(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        match value.ty {
            Type::Curve => Ok(value.clone()),
            Type::List(_) => {
                let points = self.point_of(value, span)?;
                self.require(subject, &Type::list(POINT), &points.ty, span)
                    .map(|_| points)
            }
            _ => Err(self.mismatch(subject, "a curve, or a list of points", &value.ty, span)),
        }
    }

    /// A value as a curve. A list of points becomes a polyline here, and not anew at each step.
    pub(in crate::eval) fn curve_of(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        match self.points_of(value, subject, span)? {
            curve if curve.ty == Type::Curve => Ok(curve),
            points => self.apply(
                Function::Space(Space::Polyline),
                &[&points, &Value::truth(false)],
                Type::Curve,
                span,
            ),
        }
    }

    /// The argument `name`, as a truth value that is known before the run, or else `absent`.
    pub(super) fn known_flag(
        &mut self,
        call: Call,
        name: &str,
        absent: bool,
    ) -> Result<bool, ErrorReported> {
        let Some(given) = call.optional(name) else {
            return Ok(absent);
        };
        self.require(&call.part(name), &Type::Bool, &given.value.ty, given.span)?;
        Ok(self
            .require_known(&given.value, &call.part(name), given.span)?
            .is_true())
    }

    /// The argument `name`, if it is given, as a finite number that is known before the run.
    pub(super) fn known_number(
        &mut self,
        call: Call,
        name: &str,
        ty: &Type,
    ) -> Result<Option<f64>, ErrorReported> {
        let Some(given) = call.optional(name) else {
            return Ok(None);
        };
        self.require(&call.part(name), ty, &given.value.ty, given.span)?;
        let number = self
            .require_known(&given.value, &call.part(name), given.span)?
            .number()
            .filter(|number| number.is_finite());
        let number = number.ok_or_else(|| format!("{} needs a finite value", call.part(name)));
        self.or_report(number, given.span).map(Some)
    }

    /// The argument `unit`, if it is given: the metres in a unit of a file.
    pub(super) fn file_unit(&mut self, call: Call) -> Result<Option<f64>, ErrorReported> {
        let unit = self.known_number(call, "unit", &LENGTH)?;
        match call.optional("unit") {
            Some(given) if unit <= Some(0.0) => {
                self.or_report(Err("a `unit` must be above 0".into()), given.span)
            }
            _ => Ok(unit),
        }
    }

    /// `mesh(path, …)`: reads a shape from a file.
    pub(super) fn mesh(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [path] = call.required()?;
        let written = self.known_text(call, "path", path)?;
        let unit = self.file_unit(call)?;
        let unit_span = call.optional("unit").map_or(call.span, |unit| unit.span);
        let [at, turn] = [AT, TURN].map(|field| match call.optional(field.name) {
            Some(given) => self
                .accept(field, given.value.clone(), given.span)?
                .as_known()
                .map(as_vector)
                .ok_or(ErrorReported),
            None => Ok(DVec3::ZERO),
        });
        let placement = Placement::new(at?, turn_of_angles(turn?), DVec3::ONE);
        let file = beside(self.sources, path.span.file, &written);
        self.once_per_file(file, format!("{unit:?} {placement:?}"), |this, file| {
            let mesh = if !usd::is_stage(file) {
                mesh::read(this.files, file, unit).map_err(|error| {
                    let diagnostic =
                        Diagnostic::error(Code::Mesh, error.message).label(call.span, "");
                    error.help.into_iter().fold(diagnostic, Diagnostic::help)
                })?
            } else if unit.is_some() {
                return Err(Diagnostic::error(Code::Call, "a USD file has its own unit")
                    .label(unit_span, "")
                    .help("remove `unit`"));
            } else {
                this.stage_mesh(file, call.span)?
            };
            let mesh = if placement == Placement::IDENTITY {
                mesh
            } else {
                mesh.placed(&placement)
            };
            Ok(Value::known(
                Type::Shape,
                Geometry::Shape(Shape::Mesh(mesh.into()).into()).into(),
            ))
        })
    }

    /// `shape.area`, `curve.points` and the like.
    pub(in crate::eval) fn read_geometry(
        &mut self,
        owner: &Value,
        name: &Name,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let (function, ty) = match (&owner.ty, name.text.as_str()) {
            (Type::Shape, "faces") => (Space::Faces, Type::NUMBER),
            (Type::Shape, "area") => (Space::Area, Type::of(Dimension::AREA)),
            (Type::Shape, "volume") => (Space::Volume, Type::of(Dimension::VOLUME)),
            (Type::Shape, "bounds") => (
                Space::OwnBounds,
                Type::record([("min", POINT), ("max", POINT)]),
            ),
            (Type::Curve, "points") => (Space::Points, Type::list(POINT)),
            (Type::Curve, "length") => (Space::Length, LENGTH),
            (ty, _) => {
                let names = if *ty == Type::Shape {
                    OF_SHAPE
                } else {
                    &["length", "points"]
                };
                let diagnostic = Diagnostic::error(
                    Code::Name,
                    format!("{} has no `{}`", ty.describe(), name.text),
                )
                .label(name.span, "")
                .help(format!("it has {}", listed(names, "and")));
                return Err(self.report_misspelt(diagnostic, &name.text, names.iter().copied()));
            }
        };
        self.apply(Function::Space(function), &[owner], ty, span)
    }
}
