//! The `[indices]` after a name or a value: into families, lists, records, results and stages.

use std::rc::Rc;

use diorama_base::source::Span;
use diorama_ir::{self as ir, Function, ListFunction};
use diorama_syntax::tree::{Expr, ExprKind, Name};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::frame::Frame;
use super::mismatch::mismatch;
use super::path::Referent;
use super::types::Type;
use super::value::{Form, Reads, Value};

impl<'a> Evaluator<'a> {
    /// What a path that ends in indices refers to. They are taken together, since those of a family
    /// make one key.
    pub(super) fn indexed(
        &mut self,
        expr: &'a Expr,
        frame: &Rc<Frame>,
    ) -> Result<Referent, ErrorReported> {
        let mut base = expr;
        let mut exprs = Vec::new();
        while let ExprKind::Index { target, index } = &base.kind {
            exprs.push(&**index);
            base = target;
        }
        let crowd = match &base.kind {
            ExprKind::Member { target, name } if name.text == "members" => {
                Some(self.eval(target, frame))
            }
            _ => None,
        };
        let referent = crowd.is_none().then(|| self.referent(base, frame));
        let indices = self.try_each(exprs.into_iter().rev(), |this, index| {
            Ok((this.eval(index, frame)?, index.span))
        });
        let crowd = crowd.transpose()?;
        let referent = referent.transpose()?;
        let indices = indices?;
        // One member of a crowd is found without making things of all the others.
        let member = crowd
            .zip(indices.first())
            .and_then(|(crowd, (index, span))| self.one_member(&crowd, index, *span));
        let (mut referent, mut rest) = match (member, referent) {
            (Some(member), _) => (Referent::Value(member?), &indices[1..]),
            (None, Some(referent)) => (referent, &indices[..]),
            (None, None) => (self.referent(base, frame)?, &indices[..]),
        };
        while let [(index, span), ..] = rest {
            let family = match referent {
                Referent::Family(family) if self.sole_member(family, base.span)?.is_none() => {
                    Some(family)
                }
                Referent::Value(Value {
                    form: Form::Family(ref listed),
                    ..
                }) => Some(listed.0),
                _ => None,
            };
            let mut used = 1;
            referent = match family {
                Some(family) if index.as_known().is_some() => {
                    let key = self.key(index, *span)?;
                    Referent::Family(self.descend(family, &key, *span)?)
                }
                Some(family) => {
                    let (chosen, taken) = self.chosen_member(family, rest, expr.span)?;
                    used = taken;
                    Referent::Value(chosen)
                }
                None => {
                    let value = self.value_at(referent, base.span)?;
                    Referent::Value(self.index(&value, (index, *span), expr.span, base.span)?)
                }
            };
            rest = &rest[used..];
        }
        Ok(referent)
    }

    /// The value of `of[index]`, where `of` is no family. `at` is the span of the index, and `base`
    /// that of `of`.
    fn index(
        &mut self,
        of: &Value,
        (index, at): (&Value, Span),
        span: Span,
        base: Span,
    ) -> Result<Value, ErrorReported> {
        match (&of.form, &of.ty) {
            (Form::Results(results), _) => return self.result_by_key(results, index, at),
            (&Form::Prims(stage), _) => return self.prim(stage, index, at),
            (_, Type::Stock(key)) => {
                self.require("the key", key, &index.ty, at)?;
                let build = |[counts, key]: [_; 2]| ir::Expr::OfKey { counts, key };
                return self.staged_node_of(Type::NUMBER, [of, index], Reads::NOTHING, span, build);
            }
            (_, Type::Record(_)) if index.ty == Type::Text => {
                return self.field_by_text(of, index, at, span);
            }
            (Form::Known(absent), Type::Any) if absent.is_absent() && index.ty == Type::Text => {
                return Ok(of.clone());
            }
            (_, Type::List(_) | Type::Range(_) | Type::Any) => {}
            (_, ty) => {
                let diagnostic = mismatch("`[ ]`", "a list or a family before it", ty, base);
                return Err(self.report_about(ty, diagnostic));
            }
        }
        self.require("a place in a list", &Type::NUMBER, &index.ty, at)?;
        if let (Some(members), Some(number)) = (of.members(), index.as_number()) {
            let member = members.get(self.or_report(ir::place(number, members.len()), at)?);
            return Ok(Value {
                unit: member.unit.clone().or(of.unit.clone()),
                ..member
            });
        }
        let (list, ty) = self.as_list(of, "`[ ]`", base)?;
        match list.members() {
            Some(_) if index.as_known().is_none() => Ok(Value::pick(list, index.clone())),
            _ => self.apply(
                Function::List(ListFunction::Index),
                &[&list, index],
                ty,
                span,
            ),
        }
    }

    /// `record["name"]`, also with a text that only the run can tell.
    fn field_by_text(
        &mut self,
        record: &Value,
        text: &Value,
        at: Span,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let Type::Record(fields) = &record.ty else {
            return Err(ErrorReported);
        };
        let frame = self.main_frame();
        let field = |this: &mut Self, name: &str| {
            let name = Name {
                text: name.to_owned(),
                span: at,
            };
            this.member(record, &name, span, &frame)
        };
        if let Some(name) = text.as_text() {
            return field(self, name);
        }
        let values = self.try_each(fields.iter(), |this, (name, _)| field(this, name))?;
        let list = self.list(values, |_| span, span)?;
        let keys = fields
            .iter()
            .map(|(name, _)| vec![ir::Value::Text(name.clone())]);
        let index = super::builtin::index_of_positions(vec!["the name".to_owned()], keys);
        let position = self.staged_lookup(index, &[text], None, Type::NUMBER, span)?;
        Ok(Value::pick(list, position))
    }
}
