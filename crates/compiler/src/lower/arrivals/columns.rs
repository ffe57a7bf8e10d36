//! Matches the columns of an `arrivals` table with the attributes of its load types.

use std::sync::Arc;

use diorama_base::diagnostic::{Code, did_you_mean};
use diorama_ir::{AttributeId, Expr, LoadTypeId, Value};
use foldhash::HashMap;
use indexmap::IndexMap;

use super::{ArrivalTable, TIME_COLUMN, TYPE_COLUMN};
use crate::catalog::load::PROPERTIES;
use crate::catalog::source::LOAD;
use crate::eval::attribute::Attribute;
use crate::eval::diagnostics::{ErrorReported, listed};
use crate::eval::numbering::IdClass;
use crate::eval::types::Type;

impl ArrivalTable<'_, '_, '_> {
    /// The attributes that the columns fill, each with its name.
    pub(super) fn attributes(
        &mut self,
        types: Option<&[LoadTypeId]>,
    ) -> Result<Vec<(AttributeId, Arc<str>)>, ErrorReported> {
        let mut declared: IndexMap<String, Vec<Attribute>> = IndexMap::new();
        // For each attribute of each type, whether its first value is fixed rather than drawn.
        let mut owners = HashMap::default();
        for load_type in self.possible_types(types)? {
            let ev = &mut *self.fields.ev;
            if ev.is_flawed(ev.load_entity(load_type)) {
                return Err(ErrorReported);
            }
            for attribute in ev.attributes_of(ev.load_entity(load_type))? {
                owners.insert(
                    (load_type, attribute.id),
                    ev.first_value(&attribute)?.as_known().is_some(),
                );
                declared
                    .entry(ev.attributes.name(attribute.id).to_owned())
                    .or_default()
                    .push(attribute);
            }
        }
        let mut filled = Vec::new();
        let mut unfilled = Vec::new();
        for (name, attributes) in &declared {
            // A header is read in lower case.
            let is_its = |column: &str| {
                column == name || (self.origin.is_some() && column == name.to_lowercase())
            };
            let Some((column, found)) = self
                .columns
                .iter()
                .find(|(column, _)| is_its(column))
                .cloned()
            else {
                unfilled.push((name.as_str(), &attributes[0]));
                continue;
            };
            for attribute in attributes {
                let ev = &mut *self.fields.ev;
                let first = ev.first_value(attribute)?.ty;
                let storage = ev.attribute_storage(attribute.id);
                ev.infer_dimension(storage.clone(), &found);
                let wanted = ev.stored_type(|_| storage, &first);
                self.check_type(&column, &found, &wanted)?;
            }
            let id = attributes[0].id;
            let is_ever_fixed = owners
                .iter()
                .any(|(&(_, own), &is_fixed)| own == id && is_fixed);
            let is_fixed = |row: usize| {
                types.map_or(is_ever_fixed, |types| {
                    owners.get(&(types[row], id)) == Some(&true)
                })
            };
            self.warn_of_gaps(&column, is_fixed);
            filled.push((id, column));
        }
        let columns = self.columns.clone();
        let is_used = |name: &str| {
            [TIME_COLUMN, TYPE_COLUMN].contains(&name)
                || filled.iter().any(|(_, own)| **own == *name)
        };
        let unused: Vec<&str> = columns
            .iter()
            .map(|(name, _)| &**name)
            .filter(|name| !is_used(name))
            .collect();
        self.check_leftovers(&unused, &unfilled, types.is_some() || self.fields.has(LOAD))?;
        Ok(filled)
    }

    /// Warns of empty cells, which leave the value in `with`. That goes without saying for a draw,
    /// and for some empty texts or flags.
    fn warn_of_gaps(&mut self, column: &str, is_fixed: impl Fn(usize) -> bool) {
        let is_gap = |&row: &usize| *self.cell(row, column) == Value::Missing && is_fixed(row);
        let gaps: Vec<usize> = (0..self.rows.len()).filter(is_gap).collect();
        let may_be_empty = matches!(self.column(column), Some(Type::Text | Type::Bool));
        if !may_be_empty && let Some(&first) = gaps.first() {
            let more = if gaps.len() > 1 {
                format!(" here and in {} more", gaps.len() - 1)
            } else {
                String::new()
            };
            let message = format!(
                "{}: `{column}` is empty{more}, so the value in `with` holds",
                self.row_title(first)
            );
            self.warn(
                Code::Gap,
                message,
                "fill in the cells, or give the attribute a distribution to draw from",
            );
        }
    }

    /// The load types that the source may make: those in the column, or else those that its `load`
    /// can give.
    fn possible_types(
        &mut self,
        types: Option<&[LoadTypeId]>,
    ) -> Result<Vec<LoadTypeId>, ErrorReported> {
        fn gather(value: &Value, into: &mut Vec<LoadTypeId>) {
            match value {
                Value::LoadType(id) => into.push(*id),
                Value::List(members) => {
                    for member in members.iter() {
                        gather(member, into);
                    }
                }
                _ => {}
            }
        }
        let mut possible = types.unwrap_or_default().to_vec();
        if possible.is_empty() {
            match &*self.fields.formula(LOAD)?.node {
                Expr::Constant(value) => gather(value, &mut possible),
                Expr::Draw { parameters, .. }
                    if let Some(Expr::Constant(values)) =
                        parameters.first().map(|values| &**values) =>
                {
                    gather(values, &mut possible);
                }
                _ => possible.extend(
                    (0..self.fields.ev.numbering.all(IdClass::LoadType).len() as u32)
                        .map(LoadTypeId),
                ),
            }
        }
        possible.sort();
        possible.dedup();
        Ok(possible)
    }

    /// Checks the columns that nothing takes against the attributes that nothing fills. A misspelt
    /// or missing column must not leave an attribute at its first value unnoticed.
    fn check_leftovers(
        &mut self,
        unused: &[&str],
        unfilled: &[(&str, &Attribute)],
        has_type: bool,
    ) -> Result<(), ErrorReported> {
        let title = self.title();
        let wanted = unfilled
            .iter()
            .map(|(name, _)| *name)
            .chain(self.column(TYPE_COLUMN).is_none().then_some(TYPE_COLUMN));
        let is_slip = |column: &str, name: &str| {
            did_you_mean(column, [name]).is_some() && column.len().min(name.len()) > 2
        };
        for name in wanted {
            let is_doubtful = name == TYPE_COLUMN && has_type || self.is_assigned(name, unfilled);
            if !is_doubtful && let Some(column) = unused.iter().find(|column| is_slip(column, name))
            {
                let message = format!(
                    "{title} has no column `{name}`, but one named `{column}` that nothing takes"
                );
                return Err(
                    self.refuse(message, format!("did you mean `{name}`? Spell them alike"))
                );
            }
        }
        let mut missed = Vec::new();
        for (name, attribute) in unfilled {
            let is_fixed = self.fields.ev.first_value(attribute)?.as_known().is_some();
            if (is_fixed && !self.is_assigned(name, unfilled)) || !unused.is_empty() && !is_fixed {
                missed.push(*name);
            }
        }
        let is_telling = |column: &&str| PROPERTIES.contains(column) && *column != "id";
        let (message, help) = if !missed.is_empty() {
            let message = format!(
                "{title} has no column for {}, so the value in `with` holds for every load",
                listed(&missed, "or")
            );
            let help = if unused.is_empty() {
                "add the column; a value that is the same for all can be a `let`".to_owned()
            } else {
                format!(
                    "nothing takes {}: is one of those meant?",
                    listed(unused, "or")
                )
            };
            (message, help)
        } else {
            let are_harmless = has_type && unfilled.is_empty() && !unused.iter().any(is_telling);
            if unused.is_empty() || are_harmless {
                return Ok(());
            }
            let message = format!(
                "nothing takes the columns {} of {title}",
                listed(unused, "and")
            );
            let help = "a column fills the attribute of its name in the load type's `with`, and `load` names the type";
            (message, help.to_owned())
        };
        self.warn(Code::Column, message, &help);
        Ok(())
    }

    /// Whether a rule or a source assigns to the attribute of this name.
    fn is_assigned(&self, name: &str, attributes: &[(&str, &Attribute)]) -> bool {
        attributes.iter().any(|(own, attribute)| {
            *own == name && self.fields.ev.attributes.assigned.contains(&attribute.id)
        })
    }
}
