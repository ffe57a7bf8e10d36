//! What a formula reads from a load: its properties, and its attributes with their types.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_base::units::Dimension;
use diorama_ir::{self as ir, AttributeId, Expr, LoadTypeId, Property};
use diorama_syntax::tree::Name;
use unicode_ident::is_xid_continue;

use crate::catalog::{Kind, load};
use crate::eval::Evaluator;
use crate::eval::diagnostics::{ErrorReported, listed};
use crate::eval::entity::EntityId;
use crate::eval::types::Type;
use crate::eval::value::{ClockOffset, Value};

impl Evaluator<'_> {
    /// `load.name`: a property or an attribute of a load during the run.
    pub fn read_load(
        &mut self,
        load: &Value,
        name: &Name,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        let length = Type::of(Dimension::LENGTH);
        let (property, ty) = match name.text.as_str() {
            "id" => (Property::Id, Type::NUMBER),
            "created" => (Property::Created, Type::TIME),
            "length" => (Property::Length, length),
            "width" => (Property::Width, length),
            "height" => (Property::Height, length),
            "mass" => (Property::Mass, Type::of(Dimension::MASS)),
            "contents" => (Property::Contents, Type::list(Type::Load)),
            // Too common a word to refuse as the name of an attribute.
            "type" if !self.is_declared_by_a_type("type")? => (Property::Type, Type::LoadType),
            "age" => {
                let since = Some(self.load_property(load, Property::Created, Type::TIME, span)?);
                let age = self.load_property(load, Property::Age, Type::TIME, span)?;
                return Ok(age.running(ClockOffset {
                    since,
                    is_negated: false,
                }));
            }
            _ => self.attribute(load, name)?,
        };
        self.load_property(load, property, ty, span)
    }

    /// Whether a load type has an attribute of this name, or a source that has been looked at sets
    /// one.
    fn is_declared_by_a_type(&mut self, name: &str) -> Result<bool, ErrorReported> {
        self.note_attributes()?;
        Ok(self.attributes.owners.contains_key(name))
    }

    /// The attribute of this name, with the type that it has in all load types that can get here.
    fn attribute(&mut self, load: &Value, name: &Name) -> Result<(Property, Type), ErrorReported> {
        self.note_attributes()?;
        if !self.attributes.owners.contains_key(&name.text) {
            self.note_attributes_of_sources()?;
        }
        let Some((id, _, owners)) = self.attributes.owners.get_full(&name.text) else {
            return Err(self.report_attribute(name));
        };
        let id = AttributeId(id as u32);
        if owners.is_empty() {
            let first = self.type_from_sources(id)?;
            let ty = self.stored_type(|this| this.attribute_storage(id), &first);
            return Ok((Property::Attribute(id), ty));
        }
        let mut owners = owners.clone();
        self.spend(owners.len(), name.span)?;
        let node = self.stage(load, name.span)?.node.clone();
        let is_possible = |&(owner, _): &(EntityId, usize)| match self.context.owner {
            Some(own) if self.kind_of(own) == Some(Kind::Load) && matches!(*node, Expr::Load) => {
                owner == own
            }
            _ => {
                let load_type = LoadTypeId(self.entity(owner).number);
                let guards = &self.context.guards;
                guards
                    .iter()
                    .all(|(guard, outcome)| holds_for(guard, &node, load_type) != Some(!outcome))
            }
        };
        // If none is left, the checks on the whole model say which type lacks the attribute.
        if owners.iter().any(is_possible) {
            owners.retain(is_possible);
        }
        let mut ty = Type::Any;
        let mut witness = owners[0].0;
        for (owner, index) in owners {
            let attribute = self.attributes.own[&owner][index].clone();
            let own = self.first_value(&attribute)?.ty;
            let Some(joined) = ty.join(&own) else {
                let first = &self.entity(witness).name;
                let second = &self.entity(owner).name;
                let message = format!(
                    "`{}` is {} for `{first}`, but {} for `{second}`",
                    name.text,
                    ty.describe(),
                    own.describe()
                );
                let help =
                    format!("tell them apart, as in `if load is {first} {{ … }}`, or rename one");
                return Err(self.report(
                    Diagnostic::error(Code::Type, message)
                        .label(name.span, "")
                        .help(help),
                ));
            };
            ty = joined;
            witness = owner;
        }
        let ty = self.stored_type(|this| this.attribute_storage(id), &ty);
        Ok((Property::Attribute(id), ty))
    }

    /// Whether an attribute may stand in a part of the model that has been left out for an error.
    fn may_be_lost(&mut self, name: &str) -> bool {
        let sources = self.sources;
        let modules = self.modules;
        let labels = self.attributes.labels.get_or_insert_with(|| {
            let pieces = modules
                .all
                .iter()
                .flat_map(|module| sources.text(module.file).split_inclusive(':'));
            let words = pieces.filter_map(|piece| {
                piece
                    .strip_suffix(':')?
                    .trim_end()
                    .rsplit(|c| !is_xid_continue(c))
                    .next()
            });
            words.map(str::to_owned).collect()
        });
        self.resolution.lacks_module || (labels.contains(name) && self.diagnostics.has_errors())
    }

    /// Reports that no load has an attribute of this name.
    fn report_attribute(&mut self, name: &Name) -> ErrorReported {
        if self.may_be_lost(&name.text) {
            return ErrorReported;
        }
        let names: Vec<String> = self
            .attributes
            .names()
            .chain(load::PROPERTIES.iter().copied())
            .map(Into::into)
            .collect();
        let help = format!(
            "declare it in the load type, as in `with: {{ {}: 0 }}`; loads have {}",
            name.text,
            listed(&names, "and")
        );
        let diagnostic = Diagnostic::error(
            Code::Attribute,
            format!("no load has an attribute `{}`", name.text),
        );
        self.report_misspelt(
            diagnostic.label(name.span, "").help(help),
            &name.text,
            names.iter().map(String::as_str),
        )
    }
}

/// What a condition comes to for a load of a type, where the type alone settles that.
fn holds_for(condition: &Expr, load: &Expr, load_type: LoadTypeId) -> Option<bool> {
    let same_load = |other: &Expr| match (other, load) {
        (Expr::Load, Expr::Load) => true,
        (Expr::Local(one), Expr::Local(other)) => one == other,
        _ => false,
    };
    match condition {
        Expr::Constant(ir::Value::Bool(truth)) => Some(*truth),
        Expr::OfLoad {
            load,
            property: Property::Is(asked),
            ..
        } if same_load(load) => Some(*asked == load_type),
        Expr::Call {
            function: ir::Function::Not,
            arguments,
            ..
        } => holds_for(&arguments[0], load, load_type).map(|is| !is),
        Expr::If {
            condition,
            then,
            otherwise,
        } => {
            let branch = |node: &Expr| holds_for(node, load, load_type);
            match branch(condition) {
                Some(truth) => branch(if truth { then } else { otherwise }),
                None => branch(then).filter(|&truth| branch(otherwise) == Some(truth)),
            }
        }
        _ => None,
    }
}
