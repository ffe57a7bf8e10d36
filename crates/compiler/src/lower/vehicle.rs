//! Lowers nodes, paths, zones and vehicles.

use diorama_ir as ir;

use super::fields::{Fields, MAX_COUNT};
use super::{rank, round, travel};
use crate::catalog::element::SHIFT;
use crate::catalog::vehicle::*;
use crate::eval::diagnostics::ErrorReported;

pub fn node(fields: &mut Fields) -> Result<ir::Kind, ErrorReported> {
    fields.value(NODE_AT)?;
    Ok(ir::Kind::Node {
        capacity: fields.capacity(NODE_CAPACITY)?,
    })
}

pub fn path(fields: &mut Fields) -> Result<ir::Path, ErrorReported> {
    let through = fields.elements(THROUGH)?;
    if through.len() < 2 {
        return Err(fields.refuse(
            THROUGH,
            "a path needs two or more nodes",
            "list them, as in `[dock, store]`",
        ));
    }
    if let Some(pair) = through.windows(2).find(|pair| pair[0] == pair[1]) {
        let message = format!(
            "this path has `{}` twice in a row",
            fields.ev.entity(fields.ev.element_entity(pair[0])).name
        );
        return Err(fields.refuse(THROUGH, message, "remove one of them"));
    }
    let one_way = fields.flag(ONE_WAY)?;
    let capacity = fields.capacity(PATH_CAPACITY)?;
    Ok(ir::Path {
        through,
        one_way,
        speed: fields.finite(SPEED_LIMIT),
        capacity,
    })
}

pub fn zone(fields: &mut Fields) -> Result<ir::Zone, ErrorReported> {
    let of = fields.elements(ZONE_OF)?;
    if of.is_empty() {
        let help = "list them, as in `[spur, dock]`";
        return Err(fields.refuse(ZONE_OF, "a zone needs a node or a path", help));
    }
    Ok(ir::Zone {
        of,
        capacity: fields.count(ZONE_CAPACITY, MAX_COUNT)?,
    })
}

pub fn fleet(fields: &mut Fields) -> Result<ir::Fleet, ErrorReported> {
    let count = fields.count(COUNT, MAX_COUNT)? as usize;
    let drive = travel::drive(fields.ev, fields.id)?;
    if let ir::Drive::Crane(_) = drive {
        check_crane(fields, count)?;
    }
    let mut homes = fields.elements(HOME)?;
    if let [shared] = homes[..] {
        homes = vec![shared; count];
    } else if homes.len() != count {
        let message = format!("`home` lists {} nodes, but `count` is {count}", homes.len());
        return Err(fields.refuse(
            HOME,
            message,
            "give one node for all, or one for each vehicle",
        ));
    }
    let length = travel::length(fields)?;
    let returns = fields.flag(RETURNS)?;
    if length.is_some() && fields.has(RETURNS) && !returns {
        let message = "a vehicle with a `length` always returns home, where it is in nobody's way";
        return Err(fields.refuse(RETURNS, message, "remove `returns`"));
    }
    let round = round::round(fields, &homes, length.is_some())?;
    let load_time = fields.formula(LOAD_TIME)?;
    let unload_time = fields.formula(UNLOAD_TIME)?;
    let slot = [&load_time, &unload_time]
        .into_iter()
        .find_map(|time| fields.ev.slot_read_by(time));
    Ok(ir::Fleet {
        homes,
        drive,
        length,
        pick: rank::optional(fields, PICK)?.map(|rank| ir::Pick {
            rank,
            trip: fields.ev.trip_locals(),
        }),
        load_time,
        unload_time,
        slot,
        stop_time: fields.optional(STOP_TIME)?,
        stop_when: fields.optional(STOP_WHEN)?,
        capacity: fields.count(CAPACITY, MAX_COUNT)?,
        returns: returns || length.is_some() || round.is_some(),
        round,
        shift: fields.element(SHIFT),
        battery: battery(fields)?,
    })
}

/// Refuses the fields that only vehicles on paths have.
fn check_crane(fields: &mut Fields, count: usize) -> Result<(), ErrorReported> {
    if count > 1 {
        let help = "declare one for each aisle, as in `for i in 0..3 { vehicle crane[i] { … } }`";
        return Err(fields.refuse(COUNT, "a crane is a single vehicle", help));
    }
    match [
        ROUTING, LENGTH, TURN_RATE, RANGE, STOP_TIME, STOP_WHEN, ROUND,
    ]
    .into_iter()
    .find(|field| fields.has(field))
    {
        Some(field) => {
            let message = format!("a crane has no `{}`", field.name);
            let help = "remove it, or give `speed` one value for a vehicle on paths";
            Err(fields.refuse(field, message, help))
        }
        None => Ok(()),
    }
}

/// The battery of a fleet with a `range`.
fn battery(fields: &mut Fields) -> Result<Option<ir::Battery>, ErrorReported> {
    let of_charging = [CHARGE_TIME, CHARGE_BELOW, CHARGE_TO, TOP_UP_BELOW];
    fields.require_with(&[CHARGER, INITIAL_CHARGE, ENDURANCE], &[RANGE])?;
    fields.require_with(&of_charging, &[RANGE])?;
    fields.require_with(&of_charging, &[CHARGER])?;
    fields.require_with(&[CHARGER], &[CHARGE_TIME])?;
    for field in [CHARGE_BELOW, CHARGE_TO, TOP_UP_BELOW, INITIAL_CHARGE] {
        if fields.finite(field).is_some_and(|share| share > 1.0) {
            let message = format!("`{}` is a share of the full charge", field.name);
            return Err(fields.refuse(field, message, "write it as in `30 %`"));
        }
    }
    let initial = fields.optional(INITIAL_CHARGE)?;
    let endurance = fields.has(ENDURANCE).then(|| fields.time(ENDURANCE));
    let endurance = endurance.transpose()?.map(|time| time.max(ir::Time(1)));
    let charging = fields.has(CHARGER).then(|| charging(fields)).transpose()?;
    Ok(fields.finite(RANGE).map(|range| ir::Battery {
        range,
        endurance,
        initial,
        charging,
    }))
}

fn charging(fields: &mut Fields) -> Result<ir::Charging, ErrorReported> {
    let chargers = fields.elements(CHARGER)?;
    let distinct: foldhash::HashSet<_> = chargers.iter().collect();
    if chargers.is_empty() || distinct.len() < chargers.len() {
        let message = "`charger` needs one or more nodes, each named once";
        let help = "list them, as in `[east, west]`; a node's `capacity` gives it more places";
        return Err(fields.refuse(CHARGER, message, help));
    }
    let below = fields.number(CHARGE_BELOW)?;
    let to = fields.number(CHARGE_TO)?;
    let top_up_below = fields.finite(TOP_UP_BELOW);
    if to <= below
        && let Some(field) = [CHARGE_TO, ENDURANCE].into_iter().find(|it| fields.has(it))
    {
        let message = "a charge must end above `charge_below`";
        return Err(fields.refuse(field, message, "raise `charge_to`, or lower `charge_below`"));
    }
    if top_up_below.is_some_and(|share| share <= below || share >= to) {
        let message = "`top_up_below` must lie between `charge_below` and `charge_to`";
        let help = "write them as in `charge_below: 20 %, top_up_below: 60 %, charge_to: 80 %`";
        return Err(fields.refuse(TOP_UP_BELOW, message, help));
    }
    Ok(ir::Charging {
        chargers,
        has_places: fields.value(CHARGER)?.members().is_some(),
        time: fields.time(CHARGE_TIME)?,
        below,
        to,
        top_up_below,
    })
}
