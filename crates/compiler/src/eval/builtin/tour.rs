//! What formulas know of tours: `stop`.

use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, ElementId, Expr, LocalId};
use foldhash::HashMap;
use indexmap::IndexMap;

use crate::catalog::{Kind, route, source};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::timing::MEANING_OF_STOP;
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};
use crate::lower::tour::is_via;

/// What the evaluator keeps about `stop`, once a formula has asked.
#[derive(Default)]
pub struct StopName {
    local: Option<LocalId>,
    /// The routes that have a `via`, once all are known.
    routes: Option<Vec<EntityId>>,
    /// Its type for each fleet, and under `None` for any.
    types: HashMap<Option<ElementId>, Type>,
}

impl Evaluator<'_> {
    /// The name under which all formulas find `stop`.
    pub fn stop_local(&mut self) -> LocalId {
        let known = self.stop_name.local;
        let local = known.unwrap_or_else(|| self.new_local(Type::Any, Reads::STOP).0);
        *self.stop_name.local.insert(local)
    }

    /// The value of `stop`. In a fleet it has the columns of that fleet's tours, and elsewhere those
    /// of all.
    pub(in crate::eval) fn stop_at_hand(&mut self, span: Span) -> Result<Value, ErrorReported> {
        let owner = self.context.owner;
        let fleet = owner.filter(|id| self.kind_of(*id) == Some(Kind::Vehicle));
        let fleet = fleet.map(|id| ElementId(self.entity(id).number));
        let ty = match self.stop_name.types.get(&fleet) {
            Some(ty) => ty.clone(),
            None => self.type_of_stop(fleet, span)?,
        };
        if self.is_expanded {
            self.stop_name.types.insert(fleet, ty.clone());
        }
        Ok(Value::leaf(ty, Expr::Local(self.stop_local()), Reads::STOP))
    }

    fn routes_with_via(&mut self) -> Vec<EntityId> {
        if let Some(routes) = &self.stop_name.routes {
            return routes.clone();
        }
        let has_via = |id: &EntityId| {
            self.kind_of(*id) == Some(Kind::Route) && self.written(*id, route::VIA).is_some()
        };
        let ids = (0..self.entities.len()).map(EntityId);
        let routes: Vec<_> = ids.filter(has_via).collect();
        self.stop_name.routes = self.is_expanded.then(|| routes.clone());
        routes
    }

    /// Whether a route's `by` names a fleet.
    fn is_served_by(&mut self, id: EntityId, fleet: ElementId) -> Result<bool, ErrorReported> {
        let by = self.given(id, route::BY).ok_or(ErrorReported)??;
        Ok(match by.as_known() {
            Some(ir::Value::Any(fleets)) => fleets.contains(&fleet),
            by => by.and_then(ir::Value::element) == Some(fleet),
        })
    }

    fn type_of_stop(
        &mut self,
        fleet: Option<ElementId>,
        span: Span,
    ) -> Result<Type, ErrorReported> {
        let routes = self.routes_with_via();
        self.spend(routes.len(), span)?;
        let mut columns = IndexMap::<Arc<str>, Type>::new();
        for id in routes {
            if let Some(fleet) = fleet
                && !self.is_served_by(id, fleet)?
            {
                continue;
            }
            let via = self.given(id, route::VIA).ok_or(ErrorReported)??;
            match via.ty.innermost().0 {
                // The route gets an error of its own.
                _ if !is_via(&via.ty) => return Err(ErrorReported),
                Type::Any => return Ok(Type::Any),
                Type::Record(own) => {
                    for (name, ty) in own.iter() {
                        let known = columns.entry(name.clone()).or_insert_with(|| ty.clone());
                        if *known != Type::Any {
                            *known = known.join(ty).unwrap_or(Type::Any);
                        }
                    }
                }
                _ => {}
            }
        }
        if columns.is_empty() {
            let error = Diagnostic::error(Code::Name, MEANING_OF_STOP).label(span, "");
            return Err(self.report(error));
        }
        Ok(Type::record(columns))
    }

    /// Whether the value of an attribute reads `stop`, in the `with` of a source that has `on`. Its
    /// events must then be stops.
    pub(in crate::eval) fn reads_stop_of_source(
        &mut self,
        value: &Value,
        span: Span,
    ) -> Result<bool, ErrorReported> {
        let owner = self.context.owner;
        let Some(owner) = owner.filter(|id| self.kind_of(*id) == Some(Kind::Source)) else {
            return Ok(false);
        };
        if value.as_known().is_some() || !self.stage(value, span)?.reads.any_of(Reads::STOP) {
            return Ok(false);
        }
        let Some(on) = self.given(owner, source::ON).transpose()? else {
            return Ok(false);
        };
        let events = self.events(&on, "`on`", span)?;
        self.require_at_events(value, &events, span)?;
        Ok(true)
    }
}
