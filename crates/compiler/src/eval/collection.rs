//! Lists and records.

use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, Function, ListFunction};
use diorama_syntax::tree::{Expr, Fields};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::frame::Frame;
use super::mismatch::mismatch;
use super::types::{FieldTypes, Type};
use super::value::{Form, Members, Pick, Value};
use crate::scene::thing::POINT;

/// The most parts that a type may have.
const MAX_TYPE_PARTS: usize = 20_000;
/// How deep lists and records may nest.
const MAX_TYPE_DEPTH: usize = 64;

/// The names and the type of a record, for the next ones of the same literal to share.
pub struct RecordShape {
    names: Arc<[Arc<str>]>,
    fields: FieldTypes,
}

impl RecordShape {
    fn fits(&self, values: &[Value]) -> bool {
        let mut pairs = self.fields.iter().zip(values);
        pairs.all(|((_, ty), value)| *ty == value.ty)
    }
}

impl Value {
    /// The member of a list at an index that only the run can tell.
    pub fn pick(list: Value, index: Value) -> Value {
        let ty = if let Type::List(member) = &list.ty {
            (**member).clone()
        } else {
            Type::Any
        };
        Value {
            unit: list.unit.clone(),
            ..Value::new(ty, Form::Pick(Rc::new(Pick { list, index })))
        }
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn list_literal(
        &mut self,
        exprs: &'a [Expr],
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let members = self.try_each(exprs, |this, expr| this.eval(expr, frame))?;
        // Formulas that differ in dimension may be the keys of a rank, and can be used for nothing
        // else.
        let has_formula = members.iter().any(|member| member.as_known().is_none());
        if (has_formula || self.context.rank == Some(span)) && are_mixed_quantities(&members) {
            return Ok(Value::new(Type::Keys, Form::List(members.into())));
        }
        let is_unranked = |member: &Value| matches!(member.ty, Type::Bool | Type::Text);
        if self.context.rank == Some(span)
            && let Some(index) = members.iter().position(is_unranked)
        {
            let found = &members[index].ty;
            let diagnostic = mismatch(
                "a key of a rank",
                "a number or a quantity",
                found,
                exprs[index].span,
            );
            let help = "turn it into a number, as in `if load.class == \"A\" { 0 } else { 1 }`; the lowest goes first";
            return Err(self.report(diagnostic.help(help)));
        }
        self.list(members, |index| exprs[index].span, span)
    }

    /// The list of these members, which must share a type. `span_of` gives the span of each, by
    /// index.
    pub fn list(
        &mut self,
        mut members: Vec<Value>,
        span_of: impl Fn(usize) -> Span,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        // Among points, a placed thing gives its position.
        if members.iter().any(|member| member.ty == POINT)
            && members.iter().any(|member| member.ty.is_placed())
        {
            let namespace = self.context.namespace;
            for (index, member) in members.iter_mut().enumerate() {
                *member = self.point_in(namespace, member, span_of(index))?;
            }
        }
        let mut ty = Type::Any;
        let mut witness = 0;
        for (index, member) in members.iter().enumerate() {
            if member.ty == ty {
                continue;
            }
            // Routes take elements, families and lists of them side by side.
            let is_stops = |ty: &Type| {
                !ty.contains(&|part| {
                    !matches!(part, Type::List(_) | Type::Element(_) | Type::Instance)
                })
            };
            ty = match ty.join(&member.ty) {
                None if is_stops(&ty) && is_stops(&member.ty) => Type::Instance,
                _ => self.common_type(
                    "the members of a list",
                    (&ty, span_of(witness)),
                    (&member.ty, span_of(index)),
                )?,
            };
            witness = index;
        }
        let ty = self.bounded(Type::list(ty), span)?;
        if ty.extent().1 > 2 {
            let mut left = ir::MAX_LIST as isize;
            for member in members.iter() {
                count_members(member, &mut left);
            }
            self.check_length(ir::MAX_LIST as f64 - left as f64, span)?;
            self.spend((ir::MAX_LIST - left as usize) / 100, span)?;
        }
        let unit = members.iter().find_map(|member| member.unit.clone());
        // A family inside stays one, and what a mixed list holds keeps its own type.
        let is_mixed = matches!(&ty, Type::List(member) if **member == Type::Instance);
        let form = if !is_mixed && members.iter().all(is_known_as_is) {
            Form::Known(ir::Value::List(
                members.into_iter().map(into_known).collect(),
            ))
        } else {
            Form::List(members.into())
        };
        Ok(Value { ty, form, unit })
    }

    /// Refuses a type that is too large.
    pub(super) fn bounded(&mut self, ty: Type, span: Span) -> Result<Type, ErrorReported> {
        let (parts, depth) = ty.extent();
        if parts > MAX_TYPE_PARTS || depth > MAX_TYPE_DEPTH {
            let message = "this passes the limit for lists and records inside each other: 64 deep, and 20,000 fields in all";
            return Err(self.report(Diagnostic::error(Code::Limit, message).label(span, "")));
        }
        Ok(ty)
    }

    pub(super) fn record_literal(
        &mut self,
        fields: &'a Fields,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let values = self.try_each(&fields.entries, |this, field| {
            this.eval(&field.value, frame)
        })?;
        if fields.broken || self.resolution.flawed.contains(&span) {
            return Err(ErrorReported);
        }
        let names = match self.record_shapes.get(&span) {
            Some(shape) if shape.fits(&values) => {
                let ty = Type::Record(shape.fields.clone());
                return Ok(Value::new(ty, record_form(shape.names.clone(), values)));
            }
            Some(shape) => shape.names.clone(),
            None => fields
                .entries
                .iter()
                .map(|field| field.name.text.as_str().into())
                .collect(),
        };
        let record = self.record(names.clone(), values, span)?;
        if let Type::Record(fields) = record.ty.clone() {
            self.record_shapes
                .insert(span, RecordShape { names, fields });
        }
        Ok(record)
    }

    /// The record with these fields.
    pub fn record(
        &mut self,
        names: Arc<[Arc<str>]>,
        values: Vec<Value>,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let types = values.iter().map(|value| value.ty.clone());
        let ty = Type::record(names.iter().cloned().zip(types));
        Ok(Value::new(
            self.bounded(ty, span)?,
            record_form(names, values),
        ))
    }

    /// The type of what a `for` goes through.
    pub(super) fn member_type(
        &mut self,
        sequence: &Value,
        span: Span,
    ) -> Result<Type, ErrorReported> {
        if sequence.is_blank() {
            self.refuse_blank(sequence, "`for`", span)?;
        }
        match &sequence.ty {
            Type::List(member) => Ok((**member).clone()),
            Type::Range(None | Some(Dimension::NONE)) => {
                if let Some(ir::Value::Range(range)) = sequence.as_known() {
                    let count = if range.end == f64::INFINITY {
                        range.end
                    } else {
                        self.or_report(range.count(), span)?
                    };
                    self.check_length(count, span)?;
                }
                Ok(Type::NUMBER)
            }
            ty => {
                let diagnostic = super::mismatch::mismatch(
                    "`for`",
                    "a list or a range of whole numbers",
                    ty,
                    span,
                );
                let diagnostic = match ty {
                    Type::Range(_) => diagnostic
                        .help("`linspace(from, to, count)` gives evenly spaced quantities"),
                    Type::Quantity(_) => diagnostic.help("to count, write a range such as `0..5`"),
                    _ => diagnostic,
                };
                Err(self.report_about(ty, diagnostic))
            }
        }
    }

    /// The members that a `for` around items goes through, which must be known before the run.
    pub(super) fn sequence(
        &mut self,
        sequence: &Value,
        span: Span,
    ) -> Result<Members, ErrorReported> {
        self.member_type(sequence, span)?;
        if let Some(members) = sequence.members() {
            return Ok(members);
        }
        self.require_known(sequence, "a `for` around items", span)?;
        Err(ErrorReported)
    }

    /// A list as it is, or a range as the list of its members; with the type of those.
    pub(super) fn as_list(
        &mut self,
        value: &Value,
        subject: &str,
        span: Span,
    ) -> Result<(Value, Type), ErrorReported> {
        if value.is_blank() {
            self.refuse_blank(value, subject, span)?;
        }
        match &value.ty {
            Type::List(member) => Ok((value.plain().clone(), (**member).clone())),
            Type::Range(None | Some(Dimension::NONE)) => {
                let list = self.apply(
                    Function::List(ListFunction::Members),
                    &[value],
                    Type::list(Type::NUMBER),
                    span,
                )?;
                Ok((list, Type::NUMBER))
            }
            other => Err(self.mismatch(subject, "a list", other, span)),
        }
    }
}

/// Whether all are quantities, but not of one dimension.
fn are_mixed_quantities(members: &[Value]) -> bool {
    let mut types = members.iter().map(|member| &member.ty);
    types
        .clone()
        .all(|ty| matches!(ty, Type::Quantity(_) | Type::Any))
        && types
            .try_fold(Type::Any, |shared, ty| shared.join(ty))
            .is_none()
}

fn record_form(names: Arc<[Arc<str>]>, values: Vec<Value>) -> Form {
    if !values.iter().all(is_known_as_is) {
        return Form::Record(values.into());
    }
    // Collecting would keep the larger allocation.
    let mut known = Vec::with_capacity(values.len());
    known.extend(values.into_iter().map(into_known));
    Form::Known(ir::Value::Record(Arc::new(ir::Record {
        names,
        values: known,
    })))
}

/// Whether a value is known, and is no family, which is to stay one inside a list or a record.
fn is_known_as_is(value: &Value) -> bool {
    matches!(value.form, Form::Known(_))
}

/// What is known of a value that passes [`is_known_as_is`].
fn into_known(value: Value) -> ir::Value {
    match value.form {
        Form::Known(known) => known,
        _ => ir::Value::Missing,
    }
}

/// Takes the number of members in a value, at every depth, from `left`. It gives up once that is
/// negative.
fn count_members(value: &Value, left: &mut isize) {
    fn known(value: &ir::Value, ty: &Type, left: &mut isize) {
        let has_lists = |ty: &Type| ty.contains(&|part| matches!(part, Type::List(_)));
        match (value, ty) {
            (ir::Value::List(members), Type::List(ty)) => {
                *left -= members.len() as isize;
                if has_lists(ty) {
                    for member in members.iter() {
                        if *left >= 0 {
                            known(member, ty, left)
                        }
                    }
                }
            }
            (ir::Value::Record(record), Type::Record(_)) if has_lists(ty) => {
                for (value, ty) in record
                    .iter()
                    .filter_map(|(name, value)| Some((value, ty.field(name)?.1)))
                {
                    known(value, ty, left);
                }
            }
            _ => {}
        }
    }
    match &value.plain().form {
        Form::Known(own) => known(own, &value.ty, left),
        Form::List(members) | Form::Record(members) => {
            *left -= members.len() as isize;
            for member in members.iter() {
                if *left >= 0 {
                    count_members(member, left)
                }
            }
        }
        _ => {}
    }
}
