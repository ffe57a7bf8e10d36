//! Lowers the `via` and the `tour` of a route.

use diorama_ir::{self as ir, Carriage, TourRule, Via};

use super::fields::Fields;
use crate::catalog::route::{TOUR, VIA};
use crate::catalog::{Kind, Kinds};
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::scene::thing::POINT;

/// Whether `via` takes a value of this type.
pub fn is_via(ty: &Type) -> bool {
    let is_node = |ty: &Type| match ty {
        Type::Element(kinds) => Kinds::only(Kind::Node).covers(*kinds),
        _ => *ty == Type::Any,
    };
    let Type::List(member) = ty else {
        return false;
    };
    let Some((_, at)) = member.field("at") else {
        return is_node(member);
    };
    let pass = member.field("pass");
    (is_node(at) || at.fits(&POINT)) && pass.is_none_or(|(_, pass)| pass.fits(&Type::Bool))
}

/// The `via` of a route that vehicles serve, if it has one.
pub fn via(fields: &mut Fields, is_for_cranes: bool) -> Result<Option<Via>, ErrorReported> {
    let Some(list) = fields.given(VIA) else {
        return Ok(None);
    };
    if is_for_cranes {
        let help = "remove `via`, or use a vehicle on paths";
        return Err(fields.refuse(VIA, "a crane makes no tours", help));
    }
    if !is_via(&list.ty) {
        let message = format!(
            "`via` needs a list of nodes, or of records whose `at` is a point or a node, but this is {}",
            list.ty.describe()
        );
        let help = "write stops as in `[{ at: (4, 2) m, qty: 3 }]`; a `pass` in such a record is `true` or `false`";
        return Err(fields.refuse(VIA, message, help));
    }
    let rules = [
        ("listed", TourRule::Listed),
        ("nearest", TourRule::Nearest),
        ("shortest", TourRule::Shortest),
    ];
    Ok(Some(Via {
        list: fields.formula(VIA)?,
        tour: fields.choice(TOUR, &rules)?,
        base: fields.base()?,
        stop: fields.ev.stop_local(),
    }))
}

/// Refuses a tour by vehicles with a `length`.
pub fn check_carriage(
    fields: &mut Fields,
    carriage: &Carriage,
    elements: &[ir::Element],
) -> Result<(), ErrorReported> {
    let mut fleets = carriage.by.iter().map(|id| &elements[id.index()]);
    let has_length = |element: &&ir::Element| matches!(&element.kind, ir::Kind::Vehicle(fleet) if fleet.length.is_some());
    if carriage.via.is_some()
        && let Some(fleet) = fleets.find(has_length)
    {
        let message = format!(
            "`{}` has a `length`, so it books its way to one stop and home, and makes no tours",
            fleet.name
        );
        let help = "remove `length`, and limit the traffic with the `capacity` of paths or zones";
        return Err(fields.refuse(VIA, message, help));
    }
    Ok(())
}
