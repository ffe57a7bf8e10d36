//! What formulas know of the trips of vehicles: `trip` and `trip_time`.

use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, ElementId, Expr, Function, Network, Space, TripLocals, TripTimer};
use foldhash::HashMap;

use super::Call;
use crate::catalog::{Kind, Kinds, vehicle};
use crate::eval::Evaluator;
use crate::eval::call::ArgumentValue;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::eval::value::{Form, Reads, Value};
use crate::lower;
use crate::scene::thing::POINT;

/// What the evaluator keeps about trips, once a formula has asked.
#[derive(Default)]
pub struct Trips {
    locals: Option<TripLocals>,
    network: Option<Arc<Network>>,
    timers: HashMap<ElementId, Arc<TripTimer>>,
}

impl Evaluator<'_> {
    /// The names under which the `pick` of every fleet finds the members of `trip`.
    pub fn trip_locals(&mut self) -> TripLocals {
        if let Some(locals) = self.trips.locals {
            return locals;
        }
        let mut new_local = || self.new_local(Type::Any, Reads::TRIP).0;
        let locals = TripLocals {
            empty: new_local(),
            loaded: new_local(),
            wait: new_local(),
            sender: new_local(),
            target: new_local(),
        };
        *self.trips.locals.insert(locals)
    }

    /// The value of `trip`.
    pub(in crate::eval) fn trip(&mut self) -> Value {
        let locals = self.trip_locals();
        let members = [
            (locals.empty, Type::of(Dimension::LENGTH)),
            (locals.loaded, Type::of(Dimension::LENGTH)),
            (locals.wait, Type::TIME),
            (locals.sender, Type::Element(Kinds::PASSED)),
            (locals.target, Type::Element(Kinds::PASSED)),
        ];
        let members = members.map(|(local, ty)| Value::leaf(ty, Expr::Local(local), Reads::TRIP));
        let types = vehicle::TRIP
            .iter()
            .zip(&members)
            .map(|((name, _), member)| (*name, member.ty.clone()));
        Value::new(Type::record(types), Form::Record(members.into()))
    }

    /// `trip_time(fleet, from, to)`.
    pub(super) fn trip_time(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [fleet, from, to] = call.required()?;
        if !self.is_of_kinds(&fleet.value, Kinds::only(Kind::Vehicle), false) {
            let subject = call.part("fleet");
            return Err(self.mismatch(&subject, "a vehicle", &fleet.value.ty, fleet.span));
        }
        self.require_known(&fleet.value, &call.part("fleet"), fleet.span)?;
        let fleet = fleet.value.as_known().and_then(ir::Value::element);
        let fleet = self.trip_timer(fleet.ok_or(ErrorReported)?, call.span)?;
        let from = self.end_of_trip(from, &call.part("from"))?;
        let to = self.end_of_trip(to, &call.part("to"))?;
        let span = call.span;
        let (Some(start), Some(goal)) = (from.as_known(), to.as_known()) else {
            let build = |ends| Expr::TripTime { fleet, ends, span };
            return self.staged_node_of(Type::TIME, [&from, &to], Reads::NOTHING, span, build);
        };
        let ends = [start.clone(), goal.clone()];
        self.spend(fleet.cost(&ends), span)?;
        let time = self.or_report(fleet.apply(&ends), span)?;
        Ok(Value::known(Type::TIME, time))
    }

    /// A node as it is, and anything else as a point of the world.
    fn end_of_trip(&mut self, end: &ArgumentValue, subject: &str) -> Result<Value, ErrorReported> {
        if self.is_of_kinds(&end.value, Kinds::only(Kind::Node), false) {
            return Ok(end.value.clone());
        }
        if end.value.ty.is_placed() {
            return self.point_of(&end.value, end.span);
        }
        if !end.value.ty.fits(&POINT) {
            return Err(self.mismatch(subject, "a node or a point", &end.value.ty, end.span));
        }
        if self.enclosing_instances(self.context.namespace).is_empty() {
            return Ok(end.value.clone());
        }
        let placement = self.placement(self.context.namespace)?;
        let outward = Value::known(Type::Any, ir::Value::placed(&placement, None));
        let to_world = Function::Space(Space::ToWorld);
        self.apply(to_world, &[&outward, &end.value], POINT, end.span)
    }

    fn trip_timer(
        &mut self,
        fleet: ElementId,
        span: Span,
    ) -> Result<Arc<TripTimer>, ErrorReported> {
        if let Some(timer) = self.trips.timers.get(&fleet) {
            return Ok(timer.clone());
        }
        if !self.is_expanded {
            let message = "`trip_time` needs all paths, so it cannot decide which items there are";
            let error = Diagnostic::error(Code::Formula, message).label(span, "");
            return Err(self.report(error.help("use it in a field, a rule or a `report`")));
        }
        let network = match &self.trips.network {
            Some(network) => network.clone(),
            None => Arc::new(lower::travel::network(self, span)?),
        };
        self.trips.network = Some(network.clone());
        let entity = self.element_entity(fleet);
        let drive = lower::travel::drive(self, entity)?;
        let name = self.entity(entity).name.clone();
        let timer = Arc::new(TripTimer::new(name, drive, network));
        self.trips.timers.insert(fleet, timer.clone());
        Ok(timer)
    }
}
