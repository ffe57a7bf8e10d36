//! Names, and the `.member`s after them.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{self as ir, Function};
use diorama_syntax::tree::{Expr, ExprKind, Name};

use super::Evaluator;
use super::diagnostics::{ErrorReported, listed};
use super::expand::NamespaceId;
use super::family::Family;
use super::frame::{Frame, Slot};
use super::resolve::{DeclarationId, Meaning, Space, Target};
use super::results::Results;
use super::types::Type;
use super::value::{ClockOffset, Form, Reads, Value};
use crate::catalog::{Constant, Kind, element, reading};

/// What a path refers to. A family is not listed until it must be, so that `s[i - 1]` works while
/// `s` is still being declared.
pub(super) enum Referent {
    Value(Value),
    Family(Family),
}

impl<'a> Evaluator<'a> {
    /// Evaluates a name with any members and indices after it.
    pub(super) fn path(
        &mut self,
        expr: &'a Expr,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        let referent = self.referent(expr, frame)?;
        self.value_at(referent, expr.span)
    }

    /// The value of a declaration, seen from `frame`.
    pub fn declared_value(
        &mut self,
        id: DeclarationId,
        frame: &Rc<Frame>,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let referent = self.declared(id, frame)?;
        self.value_at(referent, span)
    }

    /// The value that a path refers to. A family becomes the list of its members.
    pub(super) fn value_at(
        &mut self,
        referent: Referent,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        match referent {
            Referent::Value(value) => Ok(value),
            Referent::Family(family) => self.family_value(family, span),
        }
    }

    /// What an expression refers to.
    pub(super) fn referent(
        &mut self,
        expr: &'a Expr,
        frame: &Rc<Frame>,
    ) -> Result<Referent, ErrorReported> {
        match &expr.kind {
            ExprKind::Name(_) => match self.resolution.targets.get(&expr.span) {
                Some(&Target::Declared(id)) => self.declared(id, frame),
                Some(&Target::Constant(constant)) => {
                    self.constant(constant, expr.span).map(Referent::Value)
                }
                _ => Err(ErrorReported),
            },
            ExprKind::Member { target, name }
                if let Some(Target::Constant(Constant::World)) =
                    self.resolution.targets.get(&target.span) =>
            {
                self.setting(Kind::World, name).map(Referent::Value)
            }
            ExprKind::Member { target, name } => {
                let owner = self.eval(target, frame)?;
                match owner.form {
                    Form::Instance(namespace) | Form::Module(namespace) => {
                        self.inside(namespace, name)
                    }
                    _ => self
                        .member(&owner, name, expr.span, frame)
                        .map(Referent::Value),
                }
            }
            ExprKind::Index { .. } => self.indexed(expr, frame),
            _ => self.eval(expr, frame).map(Referent::Value),
        }
    }

    /// What a declaration refers to, seen from `frame`.
    fn declared(
        &mut self,
        id: DeclarationId,
        frame: &Rc<Frame>,
    ) -> Result<Referent, ErrorReported> {
        if let Meaning::Module(module) = self.resolution.declaration(id).meaning {
            return Ok(Referent::Value(Value::new(
                Type::Group,
                Form::Module(NamespaceId(module.0)),
            )));
        }
        match *self.slot(id, frame) {
            Slot::Value(ref value) => Ok(Referent::Value(value.clone())),
            Slot::Thunk(thunk) => self.force(thunk).map(Referent::Value),
            Slot::Family(branch) => Ok(Referent::Family(Family {
                branch,
                namespace: self.declaring_frame(id, frame).namespace,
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
            Constant::Trip => self.trip(),
            Constant::Slot => self.slot_at_hand(span)?,
            Constant::Stop => self.stop_at_hand(span)?,
            Constant::Server => Value::leaf(Type::NUMBER, ir::Expr::Server, Reads::SERVER),
            Constant::Cause => self.cause(span)?,
            Constant::Now => {
                Value::leaf(Type::TIME, ir::Expr::Now, Reads::CLOCK).running(ClockOffset {
                    since: None,
                    is_negated: false,
                })
            }
            Constant::Load => Value::leaf(Type::Load, ir::Expr::Load, Reads::LOAD),
            Constant::This => self.self_value(span)?,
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
    fn inside(&mut self, namespace: NamespaceId, name: &Name) -> Result<Referent, ErrorReported> {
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
                .map(Referent::Value);
        }
        if let Some(value) = self.read_placed(
            &Value::new(Type::Instance, Form::Instance(namespace)),
            &name.text,
            name.span,
        ) {
            return value.map(Referent::Value);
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

    /// The full name of an instance.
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

    /// The value of `owner.name`.
    pub(super) fn member(
        &mut self,
        owner: &Value,
        name: &Name,
        span: Span,
        frame: &Rc<Frame>,
    ) -> Result<Value, ErrorReported> {
        match (&owner.form, &owner.ty) {
            (_, Type::Element(_)) if let Some(value) = self.read_crowd(owner, name) => value,
            (&(Form::Instance(namespace) | Form::Module(namespace)), _) => {
                let referent = self.inside(namespace, name)?;
                self.value_at(referent, span)
            }
            (&Form::Constraint(id), _) => match Kind::Constraint.field(&name.text) {
                Some(field) => self.read_field(id, field, name.span),
                None => Err(self.report_member(Kind::Constraint, name)),
            },
            (Form::Settings, _) => self.setting(Kind::Run, name),
            (Form::Results(results), _) => self.result(results, name, span, frame),
            (&Form::Known(ir::Value::Element(id)), _) => {
                self.read_element(self.element_entity(id), name, span, frame)
            }
            (&Form::Known(ir::Value::Thing(id)), _) => {
                match self.intrinsic_member(id, &name.text, name.span)? {
                    Some(value) => Ok(value),
                    None => self.read_element(self.thing_entity(id), name, span, frame),
                }
            }
            (_, Type::Shape | Type::Curve) => self.read_geometry(owner, name, span),
            (&Form::Known(ir::Value::LoadType(id)), _) => {
                self.read_element(self.load_entity(id), name, span, frame)
            }
            (Form::Pick(pick), ty) if self.is_read_from_each(owner, ty, name) => Ok(Value::pick(
                self.member(&pick.list, name, span, frame)?,
                pick.index.clone(),
            )),
            (_, &Type::Element(kinds)) => {
                self.read_runtime_element(owner, kinds, name, span, frame)
            }
            (_, Type::Load) => self.read_load(owner, name, span),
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
            (Form::Known(absent), Type::Any) if absent.is_absent() => Ok(owner.clone()),
            (_, Type::Record(_)) if self.is_omitted(&owner.ty, name) => {
                Ok(Value::known(Type::Any, ir::Value::Missing))
            }
            (_, Type::Record(_)) => {
                let ty = self.field_type(&owner.ty, name)?;
                owner
                    .field(&name.text)
                    .map_or_else(|| self.staged_field(owner, &name.text, ty, span), Ok)
            }
            (_, Type::List(member)) => self.read_each(owner, member, name, span, frame),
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

    /// The index of a vector's component.
    fn axis(&mut self, name: &Name) -> Result<u8, ErrorReported> {
        match name.text.as_str() {
            "x" => Ok(0),
            "y" => Ok(1),
            "z" => Ok(2),
            other => {
                let diagnostic =
                    Diagnostic::error(Code::Name, format!("a vector has no `{other}`"))
                        .label(name.span, "")
                        .help("it has `x`, `y` and `z`; `length(v)` gives its length");
                Err(self.report(diagnostic))
            }
        }
    }

    /// The type of a record's field.
    pub(super) fn field_type(&mut self, record: &Type, name: &Name) -> Result<Type, ErrorReported> {
        let Type::Record(fields) = record else {
            return Ok(Type::Any);
        };
        record
            .field(&name.text)
            .map(|(_, ty)| ty.clone())
            .ok_or_else(|| {
                if let Some(refusal) = self.json_record(record).and_then(|json| json.refusal(name))
                {
                    return self.report(refusal);
                }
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

    /// The formula that reads a field of a record.
    pub(super) fn staged_field(
        &mut self,
        of: &Value,
        name: &str,
        ty: Type,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        self.staged_node_of(ty, [of], Reads::NOTHING, span, |[of]| ir::Expr::Field {
            of,
            name: name.into(),
        })
    }

    /// The same member of everything in a list, as in the column of a table.
    fn read_each(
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
        self.staged_node_of(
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
}
