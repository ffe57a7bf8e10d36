//! `lookup`, and the hash indices by which the run finds a row or a member.

use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, Expr, Function, Index, ListFunction, Operator};
use diorama_syntax::tree::Name;
use indexmap::IndexMap;

use super::Call;
use super::data::{MAX_UNCACHED_LEN, address};
use crate::eval::Evaluator;
use crate::eval::call::ArgumentValue;
use crate::eval::diagnostics::ErrorReported;
use crate::eval::types::Type;
use crate::eval::value::{Reads, Value};

/// An index from keys to their positions in the order given. The first of equal keys counts.
pub fn index_of_positions(
    key_names: Vec<String>,
    keys: impl Iterator<Item = Vec<ir::Value>>,
) -> Arc<Index> {
    index(
        key_names,
        keys.zip((0..).map(|position: u32| ir::Value::Number(f64::from(position)))),
    )
}

/// An index from keys to rows. The first of equal keys counts.
fn index(
    key_names: Vec<String>,
    entries: impl Iterator<Item = (Vec<ir::Value>, ir::Value)>,
) -> Arc<Index> {
    let mut rows = IndexMap::default();
    // A blank equals nothing, so nothing finds its row.
    for (keys, row) in
        entries.filter(|(keys, _)| keys.iter().all(|key| key.first_blank().is_none()))
    {
        rows.entry(keys.iter().map(ir::Value::as_key).collect())
            .or_insert(row);
    }
    Arc::new(Index { key_names, rows })
}

impl Evaluator<'_> {
    /// `lookup(rows, …)`. It uses an index where the keys of the rows are known before the run, and
    /// a linear search otherwise.
    pub(super) fn lookup(&mut self, call: Call) -> Result<Value, ErrorReported> {
        let [given] = call.required()?;
        let (rows, row) = self.as_list(&given.value, "`lookup`", given.span)?;
        if !matches!(row, Type::Record(_) | Type::Any) {
            return Err(self.mismatch("`lookup`", "a list of records", &rows.ty, given.span));
        }
        let keys: Vec<_> = call
            .given
            .iter()
            .filter(|given| !matches!(given.name, None | Some("rows" | "default")))
            .collect();
        if keys.is_empty() {
            let diagnostic = Diagnostic::error(Code::Call, "`lookup` needs something to look for")
                .label(call.span, "");
            return Err(self.report(
                diagnostic.help("name a field and its value, as in `lookup(rows, part: \"A\")`"),
            ));
        }
        let names = self.try_each(&keys, |this, key| {
            let name = Name {
                text: key.name.unwrap_or_default().to_owned(),
                span: key.name_span,
            };
            let ty = this.field_type(&row, &name)?;
            this.require(&format!("`{}`", name.text), &ty, &key.value.ty, key.span)?;
            Ok(name.text)
        });
        let default = call
            .given
            .iter()
            .find(|given| given.name == Some("default"));
        let ty = default.map_or(Ok(row.clone()), |default| {
            self.type_with_default(&row, default)
        });
        let names = names?;
        let ty = ty?;
        let default = default.map(|default| &default.value);
        let keys: Vec<_> = keys.iter().map(|key| &key.value).collect();
        if let Some(ir::Value::List(known)) = rows.as_known() {
            let index = self.index_of(known, names, call.span)?;
            return self.found_in(index, &keys, default, ty, call.span);
        }
        // Rows that hold formulas are found by their position, if their keys are known.
        let members: Vec<Value> = rows
            .members()
            .iter()
            .flat_map(|members| members.iter())
            .collect();
        self.spend(members.len(), call.span)?;
        let keys_of = |row: &Value| {
            names
                .iter()
                .map(|name| row.field(name)?.as_known().cloned())
                .collect::<Option<Vec<_>>>()
        };
        let known: Option<Vec<_>> = members.iter().map(keys_of).collect();
        let Some(known) = known.filter(|_| !members.is_empty()) else {
            return self.searched(&rows, names.iter().zip(keys), default, ty, call.span);
        };
        let after_all = default.map(|_| Value::number(members.len() as f64));
        let position = self.found_in(
            index_of_positions(names, known.into_iter()),
            &keys,
            after_all.as_ref(),
            Type::NUMBER,
            call.span,
        )?;
        let candidates = self.try_each(members.iter().chain(default), |this, row| {
            this.narrowed(row, &ty, call.span)
        })?;
        match position.as_number() {
            Some(position) => candidates
                .get(position as usize)
                .cloned()
                .ok_or(ErrorReported),
            None => Ok(Value::pick(
                self.list(candidates, |_| call.span, call.span)?,
                position,
            )),
        }
    }

    /// The type of a `lookup` with a default. That needs only the fields that are read, and the
    /// result has only those.
    fn type_with_default(
        &mut self,
        row: &Type,
        default: &ArgumentValue,
    ) -> Result<Type, ErrorReported> {
        let Type::Record(fields) = &default.value.ty else {
            return Err(self.mismatch(
                "the `default` of `lookup`",
                "a record like the rows",
                &default.value.ty,
                default.span,
            ));
        };
        let fields = self.try_each(fields.iter(), |this, (name, own)| {
            let ty = this.field_type(
                row,
                &Name {
                    text: name.to_string(),
                    span: default.span,
                },
            )?;
            Ok((
                name.clone(),
                this.require(&format!("the default's `{name}`"), &ty, own, default.span)?,
            ))
        })?;
        Ok(Type::Record(fields.into()))
    }

    /// A record with just the fields of a type.
    fn narrowed(&mut self, record: &Value, ty: &Type, span: Span) -> Result<Value, ErrorReported> {
        let Type::Record(fields) = ty else {
            return Ok(record.clone());
        };
        let values = self.try_each(fields.iter(), |this, (name, ty)| {
            record
                .field(name)
                .map_or_else(|| this.staged_field(record, name, ty.clone(), span), Ok)
        })?;
        self.record(
            fields.iter().map(|(name, _)| name.clone()).collect(),
            values,
            span,
        )
    }

    /// The index of known rows by these fields, from the cache if it is there.
    fn index_of(
        &mut self,
        rows: &Arc<[ir::Value]>,
        names: Vec<String>,
        span: Span,
    ) -> Result<Arc<Index>, ErrorReported> {
        let key = (address(rows), names.clone());
        if let Some((_, index)) = self.data.indices.get(&key) {
            return Ok(index.clone());
        }
        self.spend(rows.len() * 4, span)?;
        let keys_of = |row: &ir::Value| {
            key.1
                .iter()
                .map(|name| row.field(name).cloned().unwrap_or(ir::Value::Missing))
                .collect()
        };
        let index = index(names, rows.iter().map(|row| (keys_of(row), row.clone())));
        // A short list that nothing else holds is written in place, and will not come again.
        if rows.len() > MAX_UNCACHED_LEN || Arc::strong_count(rows) > 2 {
            self.data.indices.insert(key, (rows.clone(), index.clone()));
        }
        Ok(index)
    }

    /// The row with these keys: now if they are known, and otherwise as a formula.
    fn found_in(
        &mut self,
        index: Arc<Index>,
        keys: &[&Value],
        default: Option<&Value>,
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let Some(known) = keys
            .iter()
            .map(|key| Some(key.as_known()?.as_key()))
            .collect::<Option<Vec<_>>>()
        else {
            return self.staged_lookup(index, keys, default, ty, span);
        };
        match (index.rows.get(&known), default) {
            (Some(row), _) => Ok(Value::known(ty, row.clone())),
            (None, Some(default)) => Ok(default.clone().typed(ty)),
            (None, None) if let Some(blank) = known.iter().find_map(ir::Value::first_blank) => {
                let refusal = blank.refusal("the key", span);
                Err(self.report(refusal.help("fill in the cell, or give `lookup` a `default:`")))
            }
            (None, None) => {
                let pairs = index
                    .key_names
                    .iter()
                    .zip(keys)
                    .map(|(name, key)| format!("{name}: {}", self.as_written(key)));
                let message = format!("nothing matches `{}`", pairs.collect::<Vec<_>>().join(", "));
                let diagnostic = Diagnostic::error(Code::Value, message).label(span, "");
                Err(self.report(diagnostic.help("add such a row, or give `lookup` a `default:`")))
            }
        }
    }

    /// A known value as a model would write it, for a message.
    pub fn as_written(&self, value: &Value) -> String {
        match value.as_known() {
            Some(ir::Value::Text(text)) => ir::quoted(text),
            Some(ir::Value::Bool(truth)) => truth.to_string(),
            Some(ir::Value::Number(si)) => {
                diorama_base::units::show(*si, value.ty.dimension().unwrap_or_default())
            }
            known => known
                .and_then(|known| self.name_of(known))
                .unwrap_or("…")
                .to_owned(),
        }
    }

    /// The formula that looks keys up in an index.
    pub(in crate::eval) fn staged_lookup(
        &mut self,
        index: Arc<Index>,
        keys: &[&Value],
        default: Option<&Value>,
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        self.staged_node(
            ty,
            keys.iter().copied().chain(default),
            Reads::NOTHING,
            span,
            |mut nodes| {
                let default = default.and_then(|_| nodes.pop());
                Expr::Lookup {
                    index,
                    keys: nodes,
                    default,
                    span,
                }
            },
        )
    }

    /// The formula that finds a row by linear search, for rows that change during the run and so
    /// have no index.
    fn searched<'k>(
        &mut self,
        rows: &Value,
        keys: impl Iterator<Item = (&'k String, &'k Value)>,
        default: Option<&Value>,
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let (local, row) = self.new_local(Type::Any, Reads::NOTHING);
        let mut bound = Vec::new();
        let mut matches = Value::truth(true);
        for (name, key) in keys {
            let own = self.staged_field(&row, name, Type::Any, span)?;
            let key = self.eval_once(key.clone(), span, &mut bound)?;
            let is_equal = self.operate(Operator::Equal, &own, &key, Type::Bool, span)?;
            matches = self.branch(
                [&is_equal, &matches, &Value::truth(false)],
                Type::Bool,
                span,
            )?;
        }
        let build = |[over, filter, body]: [_; 3]| Expr::Each {
            local,
            over,
            filter: Some(filter),
            body,
            span,
        };
        let found = self.staged_node_of(
            Type::Any,
            [rows, &matches, &row],
            Reads::NOTHING,
            span,
            build,
        )?;
        let spare = self.list(default.into_iter().cloned().collect(), |_| span, span)?;
        let all = self.apply(
            Function::List(ListFunction::Concat),
            &[&found, &spare],
            Type::Any,
            span,
        )?;
        let first = self.apply(
            Function::List(ListFunction::Index),
            &[&all, &Value::number(0.0)],
            ty,
            span,
        )?;
        bound.iter().rev().try_fold(first, |body, (local, value)| {
            self.bind(*local, value, body, span)
        })
    }
}
