//! Names, and the `.member`s and `[indices]` after them.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, Function, ListFunction};
use diorama_syntax::tree::{Expr, ExprKind, Name};

use super::Evaluator;
use super::diagnostics::{ErrorReported, listed};
use super::expand::NamespaceId;
use super::family::Family;
use super::frame::{Frame, Slot};
use super::mismatch::mismatch;
use super::resolve::{DeclarationId, Meaning, Space, Target};
use super::results::Results;
use super::types::Type;
use super::value::{Clock, Form, Reads, Value};
use crate::catalog::{Constant, Kind, element, reading};

/// A family is not listed until it must be, so that `s[i - 1]` works while `s` is still being declared.
enum Place {
    Value(Value),
    Family(Family),
}

impl<'a> Evaluator<'a> {
    pub(super) fn path(
        &mut self,
        expr: &'a Expr,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let place = self.place(expr, frame)?;
        self.value_at(place, expr.span)
    }

    pub fn declared_value(
        &mut self,
        id: DeclarationId,
        frame: &Rc<Frame>,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let place = self.declared(id, frame)?;
        self.value_at(place, span)
    }

    fn value_at(&mut self, place: Place, span: Span) -> Result<Value, ErrorReported> {
        match place {
            Place::Value(value) => Ok(value),
            Place::Family(family) => self.family_value(family, span),
        }
    }

    fn place(&mut self, expr: &'a Expr, frame: &Rc<Frame>) -> Result<Place, ErrorReported> {
        match &expr.kind {
            ExprKind::Name(_) => match self.resolution.targets.get(&expr.span) {
                Some(&Target::Declared(id)) => self.declared(id, frame),
                Some(&Target::Constant(constant)) => {
                    self.constant(constant, expr.span).map(Place::Value)
                }
                _ => Err(ErrorReported),
            },
            ExprKind::Member { target, name }
                if let Some(Target::Constant(Constant::World)) =
                    self.resolution.targets.get(&target.span) =>
            {
                self.setting(Kind::World, name).map(Place::Value)
            }
            ExprKind::Member { target, name } => {
                let owner = self.eval(target, frame)?;
                match owner.form {
                    Form::Instance(namespace) | Form::Module(namespace) => {
                        self.inside(namespace, name)
                    }
                    _ => self
                        .member(&owner, name, expr.span, frame)
                        .map(Place::Value),
                }
            }
            ExprKind::Index { .. } => self.indexed(expr, frame),
            _ => self.eval(expr, frame).map(Place::Value),
        }
    }

    fn declared(&mut self, id: DeclarationId, frame: &Rc<Frame>) -> Result<Place, ErrorReported> {
        if let Meaning::Module(module) = self.resolution.declaration(id).meaning {
            return Ok(Place::Value(Value::new(
                Type::Group,
                Form::Module(NamespaceId(module.0)),
            )));
        }
        let home = self.home(id, frame);
        match self.slot(id, &home) {
            Slot::Value(value) => Ok(Place::Value(value)),
            Slot::Thunk(thunk) => self.force(thunk).map(Place::Value),
            Slot::Family(branch) => Ok(Place::Family(Family {
                branch,
                namespace: home.namespace,
                declaration: id,
            })),
            Slot::Empty => Err(ErrorReported),
        }
    }

    fn constant(&mut self, constant: Constant, span: Span) -> Result<Value, ErrorReported> {
        Ok(match constant {
            Constant::Pi => Value::number(std::f64::consts::PI),
            Constant::Unlimited => {
                Value::known(Type::Quantity(None), ir::Value::Number(f64::INFINITY))
            }
            Constant::PlainLoad => self.plain_load(),
            Constant::Previous => self.previous(span)?,
            Constant::Cause => self.cause(span)?,
            Constant::Now => Value::leaf(Type::TIME, ir::Expr::Now, Reads::CLOCK).running(Clock {
                since: None,
                is_negated: false,
            }),
            Constant::Load => Value::leaf(Type::Load, ir::Expr::Load, Reads::LOAD),
            Constant::This => self.this(span)?,
            Constant::Total => Results::total().into(),
            Constant::Run => Value::new(Type::Group, Form::Settings),
            Constant::World => {
                let help = "read a field, as in `world.gravity`; to join a body to the world, name it alone: `between: [door]`";
                return Err(self.report(
                    Diagnostic::error(Code::Type, "`world` is not a value")
                        .label(span, "")
                        .help(help),
                ));
            }
        })
    }

    /// What a module or an instance of a template has under a name.
    fn inside(&mut self, namespace: NamespaceId, name: &Name) -> Result<Place, ErrorReported> {
        let frame = self.namespaces[namespace.0].frame.clone();
        let Some(instance) = self.namespaces[namespace.0].instance else {
            let id = self
                .resolution
                .find(frame.scope(), Space::Value, &name.text);
            return match id {
                Some(id) => self.declared(id, &frame),
                None if self.has_gaps => Err(ErrorReported),
                None => {
                    let message = format!("this module has no name `{}`", name.text);
                    Err(self.report(Diagnostic::error(Code::Name, message).label(name.span, "")))
                }
            };
        };
        if let Some(id) = self.resolution.own(frame.scope(), Space::Value, &name.text) {
            return self.declared(id, &frame);
        }
        if let Some(field) = element::PLACEMENT
            .iter()
            .find(|field| field.name == name.text)
        {
            return self
                .read_field(instance.entity, field, name.span)
                .map(Place::Value);
        }
        if let Some(value) = self.of_placed(
            &Value::new(Type::Instance, Form::Instance(namespace)),
            &name.text,
            name.span,
        ) {
            return value.map(Place::Value);
        }
        let names: Vec<_> = self
            .resolution
            .own_names(frame.scope(), Space::Value)
            .collect();
        let message = format!(
            "`{}` has nothing named `{}`",
            self.entity(instance.entity).name,
            name.text
        );
        let diagnostic = Diagnostic::error(Code::Name, message)
            .label(name.span, "")
            .help(format!(
                "the template `{}` has {}",
                instance.template.name.text,
                listed(&names, "and")
            ));
        Err(self.report_misspelt(diagnostic, &name.text, names))
    }

    pub fn instance_name(&self, namespace: NamespaceId) -> &str {
        self.namespaces[namespace.0].prefix.trim_end_matches('.')
    }

    /// What an instance declares under a name, if it does.
    pub fn instance_member(
        &mut self,
        namespace: NamespaceId,
        name: &str,
        span: Span,
    ) -> Option<Result<Value, ErrorReported>> {
        let frame = self.namespaces[namespace.0].frame.clone();
        let id = self.resolution.own(frame.scope(), Space::Value, name)?;
        Some(self.declared_value(id, &frame, span))
    }

    pub(super) fn member(
        &mut self,
        owner: &Value,
        name: &Name,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        match (&owner.form, &owner.ty) {
            (_, Type::Element(_)) if let Some(value) = self.of_crowd(owner, name) => value,
            (&(Form::Instance(namespace) | Form::Module(namespace)), _) => {
                let place = self.inside(namespace, name)?;
                self.value_at(place, span)
            }
            (&Form::Constraint(id), _) => match Kind::Constraint.field(&name.text) {
                Some(field) => self.read_field(id, field, name.span),
                None => Err(self.report_member(Kind::Constraint, name)),
            },
            (Form::Settings, _) => self.setting(Kind::Run, name),
            (Form::Results(results), _) => self.result(results, name, span, frame),
            (&Form::Known(ir::Value::Element(id)), _) => {
                self.of_element(self.element_entity(id), name, span, frame)
            }
            (&Form::Known(ir::Value::Thing(id)), _) => {
                match self.innate(id, &name.text, name.span)? {
                    Some(value) => Ok(value),
                    None => self.of_element(self.thing_entity(id), name, span, frame),
                }
            }
            (_, Type::Shape | Type::Curve) => self.of_geometry(owner, name, span),
            (&Form::Known(ir::Value::LoadType(id)), _) => {
                self.of_element(self.load_entity(id), name, span, frame)
            }
            (Form::Pick(pick), ty) if self.is_read_from_each(owner, ty, name) => Ok(Value::pick(
                self.member(&pick.list, name, span, frame)?,
                pick.place.clone(),
            )),
            (_, &Type::Element(kinds)) => self.of_chosen_element(owner, kinds, name, span, frame),
            (_, Type::Load) => self.of_live_load(owner, name, span),
            (_, &Type::Vector(dim)) => {
                let axis = self.axis(name)?;
                let part = self.apply(
                    Function::Component(axis),
                    &[owner],
                    Type::Quantity(dim),
                    span,
                )?;
                Ok(Value {
                    unit: owner.unit.clone(),
                    ..part
                })
            }
            (_, Type::Record(_)) => {
                let ty = self.field_type(&owner.ty, name)?;
                owner
                    .field(&name.text)
                    .map_or_else(|| self.staged_field(owner, &name.text, ty, span), Ok)
            }
            (_, Type::List(member)) => self.of_each(owner, member, name, span, frame),
            (_, Type::LoadType) => {
                let message = format!(
                    "`{}` can be read only from a load type that is known before the run",
                    name.text
                );
                let diagnostic = Diagnostic::error(Code::Formula, message).label(name.span, "");
                Err(self.report(diagnostic.help("read it from the load, as in `load.length`")))
            }
            (_, Type::Any) => self.staged_field(owner, &name.text, Type::Any, span),
            (_, ty) => {
                let message = format!("{} has no `{}`", ty.describe(), name.text);
                let diagnostic = Diagnostic::error(Code::Name, message).label(name.span, "");
                Err(self.report(diagnostic))
            }
        }
    }

    /// Whether the member of a pick is to be found before the run, for each that may be picked.
    fn is_read_from_each(&self, owner: &Value, ty: &Type, name: &Name) -> bool {
        let Form::Pick(pick) = &owner.form else {
            return false;
        };
        pick.list.members().is_some()
            && match ty {
                Type::Element(kinds) if kinds.has(Kind::Member) => true,
                Type::Element(kinds) => {
                    let is_read = |kind| reading::of(kind).any(|readout| readout.name == name.text);
                    name.text == "bounds"
                        || kinds
                            .iter()
                            .any(|kind| kind.field(&name.text).is_some() || is_read(kind))
                }
                Type::Record(_) => pick.list.as_known().is_none(),
                Type::Instance | Type::LoadType | Type::Group => true,
                _ => false,
            }
    }

    fn axis(&mut self, name: &Name) -> Result<u8, ErrorReported> {
        ["x", "y", "z"]
            .into_iter()
            .zip(0..)
            .find(|(axis, _)| *axis == name.text)
            .map(|(_, axis)| axis)
            .ok_or_else(|| {
                let diagnostic =
                    Diagnostic::error(Code::Name, format!("a vector has no `{}`", name.text));
                self.report(
                    diagnostic
                        .label(name.span, "")
                        .help("it has `x`, `y` and `z`; `length(v)` gives its length"),
                )
            })
    }

    pub(super) fn field_type(&mut self, record: &Type, name: &Name) -> Result<Type, ErrorReported> {
        let Type::Record(fields) = record else {
            return Ok(Type::Any);
        };
        record
            .field(&name.text)
            .map(|(_, ty)| ty.clone())
            .ok_or_else(|| {
                let names = fields.iter().map(|(name, _)| &**name);
                let diagnostic = Diagnostic::error(
                    Code::Field,
                    format!("there is no field or column `{}` here", name.text),
                )
                .label(name.span, "")
                .help(format!("there are {}", listed(names.clone(), "and")));
                self.report_misspelt(diagnostic, &name.text, names)
            })
    }

    pub(super) fn staged_field(
        &mut self,
        of: &Value,
        name: &str,
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        self.node_of(ty, [of], Reads::NOTHING, span, |[of]| ir::Expr::Field {
            of,
            name: name.into(),
        })
    }

    /// The same member of everything in a list, as in the column of a table.
    fn of_each(
        &mut self,
        list: &Value,
        ty: &Type,
        name: &Name,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        if let (Some(ir::Value::List(rows)), Type::Record(_)) = (list.as_known(), ty) {
            let ty = Type::list(self.field_type(ty, name)?);
            return Ok(Value::known(ty, self.column(rows, &name.text, span)?));
        }
        if !matches!(ty, Type::Any) && !ty.has_members() {
            let diagnostic = Diagnostic::error(
                Code::Name,
                format!("{} has no `{}`", list.ty.describe(), name.text),
            )
            .label(name.span, "")
            .help("functions take the list as an argument, as in `len(list)`");
            return Err(self.report(diagnostic));
        }
        if let Some(members) = list.members() {
            self.spend(members.len(), span)?;
            let values = members
                .iter()
                .map(|member| self.member(&member, name, span, frame));
            let values = values.collect::<Result<_, _>>()?;
            return self.list(values, |_| span, span);
        }
        let reads = self.stage(list, span)?.reads;
        let (local, member) = self.new_local(ty.clone(), reads);
        let body = self.member(&member, name, span, frame)?;
        self.node_of(
            Type::list(body.ty.clone()),
            [list, &body],
            Reads::NOTHING,
            span,
            |[over, body]| ir::Expr::Each {
                local,
                over,
                filter: None,
                body,
                span,
            },
        )
    }

    /// A row of indices is taken together, since those of a family make one key.
    fn indexed(&mut self, expr: &'a Expr, frame: &Rc<Frame>) -> Result<Place, ErrorReported> {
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
        let place = crowd.is_none().then(|| self.place(base, frame));
        let indices = self.each(exprs.into_iter().rev(), |this, index| {
            Ok((this.eval(index, frame)?, index.span))
        });
        let crowd = crowd.transpose()?;
        let place = place.transpose()?;
        let indices = indices?;
        // One member of a crowd is found without making things of all the others.
        let member = crowd
            .zip(indices.first())
            .and_then(|(crowd, (index, span))| self.one_member(&crowd, index, *span));
        let (mut place, mut rest) = match (member, place) {
            (Some(member), _) => (Place::Value(member?), &indices[1..]),
            (None, Some(place)) => (place, &indices[..]),
            (None, None) => (self.place(base, frame)?, &indices[..]),
        };
        while let [(index, span), ..] = rest {
            let family = match place {
                Place::Family(family) if self.sole_member(family, base.span)?.is_none() => {
                    Some(family)
                }
                Place::Value(Value {
                    form: Form::Family(family, _),
                    ..
                }) => Some(family),
                _ => None,
            };
            let mut used = 1;
            place = match family {
                Some(family) if index.as_known().is_some() => {
                    let key = self.key(index, *span)?;
                    Place::Family(self.descend(family, &key, *span)?)
                }
                Some(family) => {
                    let chosen;
                    (chosen, used) = self.chosen_member(family, rest, expr.span)?;
                    Place::Value(chosen)
                }
                None => {
                    let value = self.value_at(place, base.span)?;
                    Place::Value(self.index(&value, (index, *span), expr.span, base.span)?)
                }
            };
            rest = &rest[used..];
        }
        Ok(place)
    }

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
            (_, Type::Record(_)) if index.ty == Type::Text => {
                return self.field_by_text(of, index, at, span);
            }
            (_, Type::List(_) | Type::Range(_) | Type::Any) => {}
            (_, ty) => {
                let diagnostic = mismatch("`[ ]`", "a list or a family before it", ty, base);
                return Err(self.report_about(ty, diagnostic));
            }
        }
        self.require("a place in a list", &Type::NUMBER, &index.ty, at)?;
        if let (Some(members), Some(place)) = (of.members(), index.as_number()) {
            let member = members.get(self.fold(ir::place(place, members.len()), at)?);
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
            this.member(
                record,
                &Name {
                    text: name.to_owned(),
                    span: at,
                },
                span,
                &frame,
            )
        };
        if let Some(name) = text.as_text() {
            return field(self, name);
        }
        let values = self.each(fields.iter(), |this, (name, _)| field(this, name))?;
        let list = self.list(values, |_| span, span)?;
        let keys = fields
            .iter()
            .map(|(name, _)| vec![ir::Value::Text(name.clone())]);
        let index = super::builtin::index_of_places(vec!["the name".to_owned()], keys);
        Ok(Value::pick(
            list,
            self.staged_lookup(index, &[text], None, Type::NUMBER, span)?,
        ))
    }
}
