//! Lowers the `round` of a fleet, and checks the routes that such a fleet serves.

use diorama_ir::{self as ir, Carriage, ElementId, Round, Terminal};

use super::fields::Fields;
use crate::catalog::route::{BY, FROM, STAYS, TO, VIA};
use crate::catalog::vehicle::{CHARGER, EVERY, HOME, PICK, RETURNS, ROUND, TOP_UP_BELOW};
use crate::eval::diagnostics::ErrorReported;

/// The milk run of a fleet with these homes, if it has one.
pub fn round(
    fields: &mut Fields,
    homes: &[ElementId],
    has_length: bool,
) -> Result<Option<Round>, ErrorReported> {
    fields.require_with(&[EVERY], &[ROUND])?;
    if !fields.has(ROUND) {
        return Ok(None);
    }
    if has_length {
        let message = "a vehicle with a `length` books its way to one stop and home, so it cannot keep to a `round`";
        let help = "remove `length`, and limit the traffic with the `capacity` of paths or zones";
        return Err(fields.refuse(ROUND, message, help));
    }
    for field in [PICK, RETURNS] {
        fields.one_of(&[ROUND, field])?;
    }
    let mut nodes = fields.elements(ROUND)?;
    // As in a path that is a loop, the first node may be written again at the end.
    if nodes.len() > 2 && nodes.first() == nodes.last() {
        nodes.pop();
    }
    let [first, _, ..] = nodes[..] else {
        let help = "list them from the home on, as in `[market, cell[0], cell[1]]`";
        return Err(fields.refuse(ROUND, "a round needs two or more nodes", help));
    };
    let every = fields.has(EVERY).then(|| fields.time(EVERY)).transpose()?;
    let round = Round { nodes, every };
    let name = |fields: &Fields, node| {
        let entity = fields.ev.entity(fields.ev.element_entity(node));
        entity.name.clone()
    };
    if let Some((node, _)) = round.legs().find(|(node, next)| node == next) {
        let message = format!("this round has `{}` twice in a row", name(fields, node));
        return Err(fields.refuse(ROUND, message, "remove one of them"));
    }
    if homes.iter().any(|home| *home != first) {
        let first = name(fields, first);
        let message = format!("the round begins at `{first}`, so that must be the `home`");
        let help = "make it the home, or list the home first in `round`";
        return Err(fields.refuse(HOME, message, help));
    }
    if fields.has(TOP_UP_BELOW) && fields.has(CHARGER) && fields.elements(CHARGER)? != [first] {
        let message = "a fleet with a `round` can top up only at its home, where rounds begin";
        let help = "make the home its only `charger`, or remove `top_up_below`";
        return Err(fields.refuse(TOP_UP_BELOW, message, help));
    }
    Ok(Some(round))
}

/// Refuses what a route cannot ask of a fleet with a `round`.
pub fn check_carriage(
    fields: &mut Fields,
    carriage: &Carriage,
    route: &ir::Route,
    elements: &[ir::Element],
) -> Result<(), ErrorReported> {
    let name = |id: ElementId| &elements[id.index()].name;
    let with_round = |id: &ElementId| match &elements[id.index()].kind {
        ir::Kind::Vehicle(fleet) => Some((name(*id), fleet.round.as_ref()?)),
        _ => None,
    };
    let Some((fleet, round)) = carriage.by.iter().find_map(with_round) else {
        return Ok(());
    };
    let refusals = [
        (carriage.by.len() > 1, BY, "shares no route"),
        (carriage.stays, STAYS, "cannot stay with a load"),
        (carriage.via.is_some(), VIA, "makes no other tours"),
    ];
    if let Some((_, field, refusal)) = refusals.into_iter().find(|(applies, ..)| *applies) {
        let message = format!("`{fleet}` keeps to its `round`, so it {refusal}");
        return Err(fields.refuse(field, message, "give that work to another fleet"));
    }
    let ends = [
        (FROM, &carriage.from, route.from),
        (TO, &carriage.to, route.to),
    ];
    for (field, terminal, element) in ends {
        let nodes = terminal.nodes();
        fields
            .ev
            .spend(nodes.len() * round.nodes.len() / 64, route.span)?;
        let is_served = |node: &ElementId| round.nodes.contains(node);
        // A formula need not give all the nodes that it picks from.
        let may_be_served =
            matches!(terminal, Terminal::Computed { .. }) && nodes.iter().any(is_served);
        if !may_be_served && let Some(node) = nodes.iter().find(|node| !is_served(node)) {
            let message = format!(
                "`{}` is served at `{}`, which is not in the `round` of `{fleet}`",
                name(element),
                name(*node)
            );
            let help = format!(
                "add it there, or name a node of the round in `{}`",
                field.name
            );
            let place = if fields.has(field) { field } else { BY };
            return Err(fields.refuse(place, message, help));
        }
    }
    Ok(())
}
