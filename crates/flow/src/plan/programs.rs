//! Compiles the formulas that the flow evaluates.

use std::sync::Arc;

use diorama_formula::code::Compiler;
use diorama_ir::{ElementId, Event, Expr, Formula, Kind, Model, Order, Statement, Timing, Value};

use super::listeners::Listeners;
use crate::services::actions::member_assignment;

/// Adds every formula of the flow. One that is left out is only slower, since it is interpreted.
pub fn add_formulas<'a>(model: &'a Model, listeners: &Listeners<'a>, compiler: &mut Compiler<'a>) {
    // A `pick` is evaluated most often, and so has the first claim on the loads' memos.
    for element in &model.elements {
        let order = match &element.kind {
            Kind::Station(station) => &station.order,
            Kind::Buffer(buffer) => &buffer.order,
            _ => continue,
        };
        if let Order::Pick(pick) = order {
            for key in &pick.keys {
                compiler.add_repeated(&key.node);
            }
        }
    }
    // So is `fits`, where loads wait for their own server.
    for element in &model.elements {
        if let Kind::Station(station) = &element.kind
            && let Some(fits) = &station.fits
        {
            compiler.add_repeated(&fits.node);
        }
    }
    let of_elements = model.elements.iter().flat_map(|element| {
        let entry = element.kind.entry_formulas();
        entry.into_iter().chain(element.kind.other_formulas())
    });
    let of_routes = model.routes.iter().flat_map(|route| {
        let optional = [&route.when, &route.weight, &route.count];
        optional
            .into_iter()
            .flatten()
            .chain(route.holding_formulas())
            .chain(route.call_formulas())
            .chain(route.via().map(|via| &via.list))
    });
    let of_types = model
        .load_types
        .iter()
        .flat_map(|load_type| &load_type.attributes)
        .map(|(_, formula)| formula);
    let of_events = listeners.others.iter().filter_map(|(event, _)| {
        let Event::When(condition) = event else {
            return None;
        };
        Some(condition)
    });
    for formula in of_elements
        .chain(of_routes)
        .chain(of_types)
        .chain(of_events)
        .chain(model.run.until.iter().map(|until| &until.formula))
    {
        add(formula, compiler);
    }
    // A fleet's `pick` compares the ends of routes.
    let has_pick = |fleet: &ElementId| matches!(&model.elements[fleet.index()].kind, Kind::Vehicle(fleet) if fleet.pick.is_some());
    for route in &model.routes {
        if route.fleets().iter().any(has_pick) {
            compiler.expect_values(&[route.from, route.to].map(Value::Element));
        }
    }
    for rule in &model.rules {
        if !matches!(rule.event, Event::Step(_)) {
            add_statements(&rule.body, compiler);
        }
    }
    for element in &model.elements {
        if let Kind::Source(source) = &element.kind
            && let Timing::Arrivals(arrivals) = &source.timing
        {
            for (_, column) in &arrivals.attributes {
                compiler.expect_values(column);
            }
        }
    }
}

fn add<'a>(formula: &'a Formula, compiler: &mut Compiler<'a>) {
    // Most formulas of a large model are plain times, which a sampler draws.
    if diorama_formula::sampler(formula).is_none() {
        compiler.add(&formula.node);
    }
}

fn add_statements<'a>(statements: &'a [Statement], compiler: &mut Compiler<'a>) {
    for statement in statements {
        let parts: &[&Arc<Expr>] = match statement {
            _ if let Some(member) = member_assignment(statement) => &[member.index, member.value],
            Statement::Let(_, formula)
            | Statement::SetVar(_, formula)
            | Statement::SetAttribute(_, formula) => &[&formula.node],
            Statement::If {
                condition,
                then,
                otherwise,
            } => {
                add_statements(then, compiler);
                add_statements(otherwise, compiler);
                &[&condition.node]
            }
        };
        for part in parts {
            compiler.add(part);
        }
    }
}
