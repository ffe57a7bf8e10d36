//! What formulas know of racks: `shelves`, `slot`, and the type of a key.

use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, Expr, LocalId};
use glam::DVec3;
use indexmap::IndexMap;

use super::Call;
use crate::catalog::{Kind, rack};
use crate::eval::Evaluator;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::entity::EntityId;
use crate::eval::numbering::IdClass;
use crate::eval::timing::MEANING_OF_SLOT;
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};
use crate::lower::rack::MAX_SLOTS;
use crate::scene::placement::as_vector;
use crate::scene::thing::POINT;

/// The metres between the faces of two sides of `shelves`, unless the model says.
const AISLE: f64 = 1.5;

/// What the evaluator keeps about `slot`, once a formula has asked.
#[derive(Default)]
pub struct SlotName {
    local: Option<LocalId>,
    /// Its type where it may be that of any rack.
    of_any_rack: Option<Type>,
}

impl Evaluator<'_> {
    /// The name under which all formulas find `slot`.
    pub fn slot_local(&mut self) -> LocalId {
        let known = self.slot_name.local;
        let local = known.unwrap_or_else(|| self.new_local(Type::Any, Reads::SLOT).0);
        *self.slot_name.local.insert(local)
    }

    /// That name, if this formula reads it.
    pub fn slot_read_by(&self, formula: &ir::Formula) -> Option<LocalId> {
        let reads = |slot: &LocalId| {
            formula
                .node
                .any(&|it| matches!(it, Expr::Local(it) if it == slot))
        };
        self.slot_name.local.filter(reads)
    }

    /// The value of `slot`. Outside a rack, it has the columns of all racks, and may be blank.
    pub(in crate::eval) fn slot_at_hand(&mut self, span: Span) -> Result<Value, ErrorReported> {
        let is_rack = |this: &Self, id: &EntityId| this.kind_of(*id) == Some(Kind::Rack);
        let ty = match (self.context.owner, self.slot_name.of_any_rack.clone()) {
            (Some(owner), _) if is_rack(self, &owner) => self.type_of_slot(&[owner])?,
            (_, Some(ty)) => ty,
            (_, None) => {
                let mut racks = self.numbering.all(IdClass::Element).to_vec();
                self.spend(racks.len(), span)?;
                racks.retain(|id| is_rack(self, id));
                if racks.is_empty() {
                    let error = Diagnostic::error(Code::Name, MEANING_OF_SLOT).label(span, "");
                    return Err(self.report(error));
                }
                let ty = self.type_of_slot(&racks)?;
                self.slot_name.of_any_rack = self.is_expanded.then(|| ty.clone());
                self.blanks.are_possible = true;
                ty
            }
        };
        Ok(Value::leaf(ty, Expr::Local(self.slot_local()), Reads::SLOT))
    }

    /// The type of a record with `at`, and the columns of these racks.
    fn type_of_slot(&mut self, racks: &[EntityId]) -> Result<Type, ErrorReported> {
        let mut columns = IndexMap::<Arc<str>, Type>::from([("at".into(), POINT)]);
        for &id in racks {
            let slots = self.given(id, rack::SLOTS).ok_or(ErrorReported)??;
            if let (Type::Record(own), 1) = slots.ty.innermost() {
                for (name, ty) in own.iter().filter(|(name, _)| &**name != "at") {
                    let known = columns.entry(name.clone()).or_insert(Type::Any);
                    *known = known.join(ty).unwrap_or(Type::Any);
                }
            }
        }
        Ok(Type::record(columns))
    }

    /// The type of what a rack's loads are stock of.
    pub(in crate::eval) fn type_of_key(&mut self, id: EntityId) -> Result<Type, ErrorReported> {
        let key = self.given(id, rack::KEY).transpose()?;
        Ok(key.map_or(Type::LoadType, |key| key.ty))
    }

    /// `shelves(bays, levels, size, sides, aisle)`.
    pub(super) fn shelves(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let bays = self.count_of_shelves(call, "bays", MAX_SLOTS)?;
        let levels = self.count_of_shelves(call, "levels", MAX_SLOTS)?;
        let sides = self.count_of_shelves(call, "sides", 2)?;
        let size = self.measure_of_shelves(call, "size", &POINT)?;
        let size = size.as_ref().map(as_vector).ok_or(ErrorReported)?;
        let aisle = self.measure_of_shelves(call, "aisle", &Type::of(Dimension::LENGTH))?;
        let aisle = aisle.and_then(|aisle| aisle.number()).unwrap_or(AISLE);
        let count = bays.saturating_mul(levels).saturating_mul(sides);
        if count > MAX_SLOTS {
            let message = "`shelves` would give more than the limit of 1 million slots";
            return Err(self.report(Diagnostic::error(Code::Limit, message).label(call.span, "")));
        }
        self.spend(count, call.span)?;
        let names: Arc<[Arc<str>]> = ["at", "bay", "level", "side"].map(Arc::<str>::from).into();
        let cell = |number: usize| {
            let address = [
                number / sides / levels,
                number / sides % levels,
                number % sides,
            ];
            let [bay, level, side] = address.map(|count| count as f64);
            let across = (side - (sides - 1) as f64 / 2.0) * (aisle + size.y);
            let at = DVec3::new((bay + 0.5) * size.x, across, (level + 0.5) * size.z);
            let [bay, level, side] = [bay, level, side].map(ir::Value::Number);
            ir::Value::Record(Arc::new(ir::Record {
                names: names.clone(),
                values: vec![at.into(), bay, level, side],
            }))
        };
        let cells = ir::Value::List((0..count).map(cell).collect());
        let types = [POINT, Type::NUMBER, Type::NUMBER, Type::NUMBER];
        let ty = Type::record(names.iter().cloned().zip(types));
        Ok(Value::known(Type::list(ty), cells))
    }

    /// An argument that counts from 1 to `most`. It is 1 if it is left out.
    fn count_of_shelves(
        &mut self,
        call: Call,
        name: &str,
        most: usize,
    ) -> Result<usize, ErrorReported> {
        let Some(given) = call.optional(name) else {
            return Ok(1);
        };
        let count = self.require_whole(&given.value, &call.part(name), given.span)?;
        let count = usize::try_from(count)
            .ok()
            .filter(|it| (1..=most).contains(it));
        let complaint = || format!("{} must be from 1 to {most}", call.part(name));
        self.or_report(count.ok_or_else(complaint), given.span)
    }

    /// An argument that is a length or a size, all of whose parts are above 0.
    fn measure_of_shelves(
        &mut self,
        call: Call,
        name: &str,
        wanted: &Type,
    ) -> Result<Option<ir::Value>, ErrorReported> {
        let Some(given) = call.optional(name) else {
            return Ok(None);
        };
        let subject = call.part(name);
        self.require(&subject, wanted, &given.value.ty, given.span)?;
        let value = self.require_known(&given.value, &subject, given.span)?;
        let parts = value
            .number()
            .map_or_else(|| as_vector(&value), DVec3::splat);
        if parts.min_element() > 0.0 && parts.max_element() <= 1e3 {
            return Ok(Some(value));
        }
        let complaint = format!("{subject} must be above 0 and at most 1 km, in each direction");
        self.or_report(Err(complaint), given.span)
    }
}
