//! The type rules of the built-in functions. `ir` implements the pure ones, for folding and for the
//! run alike.

mod animation;
mod chance;
mod clock;
mod constraint;
mod data;
mod desire;
mod drawing;
mod json;
mod list;
mod lookup;
mod math;
mod rack;
mod sample;
mod shape;
mod tour;
mod trip;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{Desire, Distribution, Function, Math, Summary};

pub use self::data::{DataCache, TableOrigin};
pub use self::lookup::index_of_positions;
pub use self::rack::SlotName;
pub use self::tour::StopName;
pub use self::trip::Trips;
use super::Evaluator;
use super::call::{ArgumentValue, argument_for};
use super::diagnostics::ErrorReported;
use super::types::Type;
use super::value::Value;
use crate::catalog::Builtin;

/// A call whose arguments the resolver has matched with the parameters.
#[derive(Clone, Copy)]
struct Call<'g, 'a> {
    builtin: Builtin,
    given: &'g [ArgumentValue<'a>],
    span: Span,
}

impl<'g, 'a> Call<'g, 'a> {
    /// The argument for the parameter of this name, if it is given.
    fn optional(&self, name: &str) -> Option<&'g ArgumentValue<'a>> {
        let index = self
            .builtin
            .parameters()
            .iter()
            .position(|parameter| *parameter == name)?;
        argument_for(self.given, index, name)
    }

    /// The first `N` arguments in the order of the parameters.
    fn required<const N: usize>(&self) -> Result<[&'g ArgumentValue<'a>; N], ErrorReported> {
        let mut arguments = self.in_order();
        arguments.truncate(N);
        arguments.try_into().map_err(|_| ErrorReported)
    }

    /// The arguments that are given, in the order of the parameters.
    fn in_order(&self) -> Vec<&'g ArgumentValue<'a>> {
        if self.builtin.takes_more() || self.given.iter().all(|given| given.name.is_none()) {
            return self.given.iter().collect();
        }
        self.builtin
            .parameters()
            .iter()
            .filter_map(|name| self.optional(name))
            .collect()
    }

    /// The function as a message names it.
    fn subject(&self) -> &'static str {
        self.builtin.quoted()
    }

    /// One of its arguments as a message names it.
    fn part(&self, name: &str) -> String {
        format!("the `{name}` of `{}`", self.builtin.name())
    }
}

/// Whether a type can stand for a curve. A list of points is a polyline.
fn is_curve(ty: &Type) -> bool {
    *ty == Type::Curve
        || *ty == Type::list(crate::scene::thing::POINT)
        || matches!(ty, Type::List(member) if member.is_placed())
}

impl Evaluator<'_> {
    /// Evaluates a call of a built-in function.
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        given: &[ArgumentValue],
        span: Span,
    ) -> Result<Value, ErrorReported> {
        use Builtin as B;
        let call = Call {
            builtin,
            given,
            span,
        };
        match builtin {
            B::Abs => self.math(Math::Abs, call),
            B::Min => self.extreme(Math::Min, call),
            B::Max => self.extreme(Math::Max, call),
            B::Clamp => self.math(Math::Clamp, call),
            B::Floor => self.math(Math::Floor, call),
            B::Ceil => self.math(Math::Ceil, call),
            B::Round => self.math(Math::Round, call),
            B::Mod => self.math(Math::Mod, call),
            B::Sqrt => self.math(Math::Sqrt, call),
            B::Exp => self.math(Math::Exp, call),
            B::Ln => self.math(Math::Ln, call),
            B::Sin => self.math(Math::Sin, call),
            B::Cos => self.math(Math::Cos, call),
            B::Tan => self.math(Math::Tan, call),
            B::Asin => self.math(Math::Asin, call),
            B::Acos => self.math(Math::Acos, call),
            B::Atan2 => self.math(Math::Atan2, call),
            B::Lerp => self.math(Math::Lerp, call),
            B::Smoothstep => self.math(Math::Smoothstep, call),
            B::Hermite => self.math(Math::Hermite, call),
            B::Noise => self.math(Math::Noise, call),
            B::Length if given.iter().any(|given| is_curve(&given.value.ty)) => self.spatial(call),
            B::Length => self.math(Math::Length, call),
            B::Distance => self.math(Math::Distance, call),
            B::Normalize => self.math(Math::Normalize, call),
            B::Dot => self.math(Math::Dot, call),
            B::Cross => self.math(Math::Cross, call),
            B::Angle => self.math(Math::Angle, call),
            B::Rotate => self.math(Math::Rotate, call),
            B::Has => self.has(call),
            B::Len => self.len(call),
            B::Sum => self.sum(call),
            B::Mean => self.mean(call),
            B::Sort | B::Unique => self.rearranged(call),
            B::Concat => self.concat(call),
            B::Flatten => self.flatten(call),
            B::Linspace => self.linspace(call),
            B::Text => self.text(call),
            B::Lookup => self.lookup(call),
            B::Table => self.table(call),
            B::Json => self.json(call),
            B::Error => self.own_error(call),
            B::Steps => self.steps(call),
            B::At | B::Every => self.timed_event(call),
            B::When => self.turning_true(call),
            B::Uniform => self.draw(Distribution::Uniform, call),
            B::Exponential => self.draw(Distribution::Exponential, call),
            B::Erlang => self.draw(Distribution::Erlang, call),
            B::Normal => self.draw(Distribution::Normal, call),
            B::Triangular => self.draw(Distribution::Triangular, call),
            B::Lognormal => self.draw(Distribution::Lognormal, call),
            B::Gamma => self.draw(Distribution::Gamma, call),
            B::Weibull => self.draw(Distribution::Weibull, call),
            B::UniformInt => self.draw(Distribution::UniformInt, call),
            B::Chance => self.draw(Distribution::Chance, call),
            B::Choice => self.choice(call),
            B::Draws => self.several_draws(call),
            B::Box | B::Sphere | B::Ellipsoid | B::Cylinder | B::Capsule | B::Plane | B::Loft => {
                self.spatial(call)
            }
            B::Polyline | B::Arc | B::Circle | B::Spline | B::Along | B::Rect | B::Scatter => {
                self.spatial(call)
            }
            B::Nurbs | B::Closest | B::Below | B::Rotation | B::ToWorld | B::Rolling => {
                self.spatial(call)
            }
            B::LookAt | B::Copy | B::Limit | B::ChildOf | B::Follow | B::OnSurface | B::Reach => {
                self.constraint_rule(call)
            }
            B::Mesh => self.mesh(call),
            B::Stroke => self.spatial(call),
            B::Drawing => self.drawing(call),
            B::Keys => self.keys(call),
            B::Head => self.desire(Desire::Head, call),
            B::Wander => self.desire(Desire::Wander, call),
            B::Seek => self.desire(Desire::Seek, call),
            B::Flee => self.desire(Desire::Flee, call),
            B::MothSeek => self.desire(Desire::MothSeek, call),
            B::Arrive => self.desire(Desire::Arrive, call),
            B::Pursue => self.desire(Desire::Pursue, call),
            B::Shadow => self.desire(Desire::Shadow, call),
            B::FollowCurve => self.desire(Desire::FollowCurve, call),
            B::FollowSurface => self.desire(Desire::FollowSurface, call),
            B::Avoid => self.desire(Desire::Avoid, call),
            B::Align => self.desire(Desire::Align, call),
            B::Cohere => self.desire(Desire::Cohere, call),
            B::Separate => self.desire(Desire::Separate, call),
            B::KeepDistance => self.desire(Desire::KeepDistance, call),
            B::AtTime => self.probe(Summary::Moment, call),
            B::Highest => self.probe(Summary::Highest, call),
            B::Lowest => self.probe(Summary::Lowest, call),
            B::Average => self.probe(Summary::Average, call),
            B::Percentile => self.percentile(call),
            B::ShareWithin => self.share_within(call),
            B::Shelves => self.shelves(call),
            B::TripTime => self.trip_time(call),
            B::Any => self.any_of(call),
        }
    }

    /// `error(message, help)`, by which a template or a function refuses its arguments.
    fn own_error(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [message] = call.required()?;
        let message = self.known_text(call, "message", message)?;
        let mut error = Diagnostic::error(Code::Value, message).label(call.span, "");
        if let Some(help) = call.optional("help") {
            error = error.help(self.known_text(call, "help", help)?);
        }
        Err(self.report(error))
    }

    /// `any(…)` of resources or of fleets. Its first argument says which.
    fn any_of(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let are_fleets = |ty: &Type| ty.innermost().0.is_fleets();
        let first = call.given.first();
        let (ty, wanted, fits): (_, _, fn(&Type) -> bool) =
            if first.is_some_and(|first| are_fleets(&first.value.ty)) {
                (Type::Fleets, "fleets", are_fleets)
            } else {
                (Type::Needs, "resources", Type::is_needs)
            };
        if let Some(other) = call.given.iter().find(|given| !fits(&given.value.ty)) {
            return Err(self.mismatch("`any`", wanted, &other.value.ty, other.span));
        }
        let members: Vec<_> = call.given.iter().map(|given| &given.value).collect();
        self.apply(Function::Any, &members, ty, call.span)
    }

    /// The type that some arguments must share. The first that has a unit says which.
    fn shared_type(
        &mut self,
        call: Call,
        arguments: &[(&Type, Span)],
    ) -> Result<Type, ErrorReported> {
        let mut shared = (Type::Any, call.span);
        for &(ty, span) in arguments {
            let joined = match shared.0.join(ty) {
                Some(joined) => joined,
                None => {
                    let what = format!("the arguments of {}", call.subject());
                    self.common_type(&what, (&shared.0, shared.1), (ty, span))?
                }
            };
            if joined != shared.0 {
                shared = (joined, span);
            }
        }
        Ok(shared.0)
    }
}
