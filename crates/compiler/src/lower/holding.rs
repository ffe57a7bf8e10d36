//! Lowers what a route says of the resources that loads hold: `take`, and its `priority`.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{self as ir, Role};
use foldhash::HashMap;

use super::fields::Fields;
use super::rank;
use crate::catalog::Kind;
use crate::catalog::route::{BY, PRIORITY, TAKE};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;

pub fn take(fields: &mut Fields) -> Result<Option<ir::Take>, ErrorReported> {
    let Some(needs) = fields.optional(TAKE)? else {
        return Ok(None);
    };
    let priority = rank::optional(fields, PRIORITY)?;
    Ok(Some(ir::Take { needs, priority }))
}

/// The priority of a route where routes merge. One that is no plain number ranks only requests and
/// calls.
pub fn merge_priority(fields: &mut Fields) -> Result<f64, ErrorReported> {
    let priority = fields.value(PRIORITY)?;
    match priority.as_number().filter(|_| priority.ty.fits(&Type::NUMBER)) {
        Some(number) => Ok(number),
        None if fields.has(TAKE) || fields.has(BY) => Ok(0.0),
        None => Err(fields.refuse(
            PRIORITY,
            "without `take` or `by`, the `priority` of a route must be a plain number that is known before the run",
            "to rank loads, give the buffer or station that they wait in an `order`",
        )),
    }
}

/// Refuses the `take` of a route out of a `sender` whose loads cannot wait.
pub fn refuse_take(fields: &mut Fields, loads: &str, sender: Kind) -> ErrorReported {
    let help = if sender == Kind::Gate {
        "put `take` on the route into the gate"
    } else {
        "lead them into a buffer, and put `take` on the route out of that"
    };
    fields.refuse(TAKE, format!("{loads} cannot wait for a resource"), help)
}

/// Refuses a `take` on the way to a combiner with `match`, which can keep no place for one load.
pub fn check_targets(ev: &mut Evaluator, elements: &[ir::Element], routes: &[ir::Route]) {
    if routes.iter().all(|route| route.take.is_none()) {
        return;
    }
    // For each such combiner, and each gate before one, the combiner.
    let mut leads_to = HashMap::default();
    let mut from_gates = HashMap::<_, Vec<_>>::default();
    let mut pending = Vec::new();
    for route in routes {
        if matches!(elements[route.from.index()].kind, ir::Kind::Gate(_)) {
            from_gates.entry(route.to).or_default().push(route.from);
        }
        if let ir::Kind::Station(station) = &elements[route.to.index()].kind
            && matches!(station.role, Role::Combiner { matching: Some(_) })
        {
            pending.push((route.to, route.to));
        }
    }
    while let Some((element, combiner)) = pending.pop() {
        if leads_to.insert(element, combiner).is_none() {
            let gates = from_gates.get(&element).into_iter().flatten();
            pending.extend(gates.map(|gate| (*gate, combiner)));
        }
    }
    for route in routes {
        if let Some((take, combiner)) = route.take.as_ref().zip(leads_to.get(&route.to)) {
            let name = &elements[combiner.index()].name;
            let message = format!(
                "`{name}` takes only loads that `match`, so it cannot keep a place for one that waits for a resource"
            );
            let help = format!("take it on an earlier route, or give `{name}` `needs`");
            let error = Diagnostic::error(Code::Value, message).label(take.needs.span, "");
            ev.report(error.help(help));
        }
    }
}
