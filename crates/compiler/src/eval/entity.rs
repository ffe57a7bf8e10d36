//! Entities: the elements, things, load types, instances, `var`s and `report`s that expansion
//! declares.

use std::fmt::Write;
use std::rc::Rc;
use std::sync::LazyLock;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_syntax::tree::{Element, Expr, Field, Item, ItemKind, Name};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::expand::{Instance, NamespaceId};
use super::family::FamilyKey;
use super::force::{Task, ThunkId};
use super::frame::{Frame, Slot};
use super::limits::{MAX_DEPTH, MAX_ELEMENTS};
use super::resolve::{DeclarationId, Meaning, Target};
use crate::catalog::Kind;

/// The index of an [`Entity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntityId(pub usize);

/// Something that the model declares, with fields or a value still to be evaluated.
pub struct Entity<'a> {
    pub role: Role,
    /// The span of its name.
    pub name: String,
    pub span: Span,
    pub item: &'a Item,
    pub frame: Rc<Frame>,
    pub fields: &'a [Field],
    /// The first of its thunks: it has one for each field, in a row, or just the one for its value.
    pub thunks: ThunkId,
    /// Its id among those of its class.
    pub number: u32,
}

/// What an entity is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Kind(Kind),
    /// An element whose kind is an error.
    Unknown,
    /// An instance of a template.
    Instance(NamespaceId),
    Var,
    Report,
}

impl<'a> Evaluator<'a> {
    /// Makes an entity that no item declares, such as the built-in `Load`. It has no fields.
    pub fn implicit_entity(&mut self, role: Role, name: &str) -> EntityId {
        static NOWHERE: LazyLock<Item> = LazyLock::new(|| Item {
            kind: ItemKind::Error {
                declares: Vec::new(),
            },
            doc: None,
            span: Span::default(),
        });
        self.new_entity(
            role,
            name.to_owned(),
            Span::default(),
            &NOWHERE,
            &self.main_frame(),
        )
    }

    /// Makes an entity with no fields yet.
    pub(super) fn new_entity(
        &mut self,
        role: Role,
        name: String,
        span: Span,
        item: &'a Item,
        frame: &Rc<Frame>,
    ) -> EntityId {
        let id = EntityId(self.entities.len());
        let thunks = self.thunk_after(0);
        self.entities.push(Entity {
            role,
            name,
            span,
            item,
            frame: frame.clone(),
            fields: &[],
            thunks,
            number: 0,
        });
        self.assign_role(id, role);
        id
    }

    /// Gives an entity its role, and with that its number.
    fn assign_role(&mut self, id: EntityId, role: Role) {
        let number = self.numbering.number(id, role);
        let entity = &mut self.entities[id.0];
        entity.role = role;
        entity.number = number;
        if role == Role::Kind(Kind::Load) {
            self.attributes.load_types.push(id);
        } else if role == Role::Kind(Kind::Source) {
            self.attributes.sources.push(id);
        }
    }

    /// Gives an entity its fields, and a thunk for each.
    pub(super) fn attach_fields(&mut self, id: EntityId, fields: &'a [Field]) {
        let frame = self.entity(id).frame.clone();
        let first_thunk = self.thunk_after(0);
        let entity = &mut self.entities[id.0];
        entity.fields = fields;
        entity.thunks = first_thunk;
        for field in fields {
            self.new_thunk(Task::Field(id, field), &frame);
        }
    }

    /// Declares a member of the namespace.
    fn declare(
        &mut self,
        role: Role,
        name: &'a Name,
        indices: &'a [Expr],
        item: &'a Item,
        frame: &Rc<Frame>,
    ) -> Result<EntityId, ErrorReported> {
        let keys = self.try_each(indices, |this, index| {
            let value = this.eval(index, frame)?;
            this.key(&value, index.span)
        })?;
        let declaration = self
            .resolution
            .declared_at(name.span)
            .ok_or(ErrorReported)?;
        let Slot::Family(root) = *self.slot(declaration, frame) else {
            return Err(ErrorReported);
        };
        self.spent.elements += 1;
        if self.spent.elements > MAX_ELEMENTS as u64 {
            return Err(self.too_many_elements(name.span));
        }
        let full_name = full_name(
            &self.namespaces[frame.namespace.0].prefix,
            &name.text,
            &keys,
        );
        self.count_name(&full_name, name.span)?;
        // Numbered only once it is sure to stay.
        let id = self.new_entity(Role::Kind(Kind::Route), full_name, name.span, item, frame);
        self.add_member(root, keys, id)?;
        self.assign_role(id, role);
        Ok(id)
    }

    /// Declares a `var` or a `report`.
    pub(super) fn declare_with_value(
        &mut self,
        role: Role,
        name: &'a Name,
        indices: &'a [Expr],
        value: &'a Expr,
        item: &'a Item,
        frame: &Rc<Frame>,
    ) -> Result<EntityId, ErrorReported> {
        let id = self.declare(role, name, indices, item, frame)?;
        self.entities[id.0].thunks = self.new_thunk(Task::Content(id, name, value), frame);
        Ok(id)
    }

    /// Declares an element, a thing, a load type or an instance of a template.
    pub(super) fn element(
        &mut self,
        element: &'a Element,
        item: &'a Item,
        frame: &Rc<Frame>,
    ) -> Result<EntityId, ErrorReported> {
        let (role, template) = match self.resolution.targets.get(&element.kind.span) {
            Some(&Target::Kind(kind)) => (Role::Kind(kind), None),
            Some(&Target::Declared(id))
                if let Meaning::Template(template) = self.resolution.declaration(id).meaning =>
            {
                (Role::Instance(frame.namespace), Some((id, template)))
            }
            _ => (Role::Unknown, None),
        };
        let depth = self.namespaces[frame.namespace.0]
            .instance
            .map_or(1, |outer| outer.depth + 1);
        if let Some((id, _)) = template {
            self.check_depth(id, depth, &element.kind)?;
        }
        let entity = self.declare(role, &element.name, &element.indices, item, frame)?;
        if role != Role::Unknown {
            self.attach_fields(entity, &element.fields.entries);
        }
        if let Some((declaration, template)) = template {
            self.instantiate(
                Instance {
                    entity,
                    template,
                    declaration,
                    depth,
                },
                frame,
            );
        }
        Ok(entity)
    }

    /// Refuses a template that holds itself too deep, and from then on every nested use of it.
    fn check_depth(
        &mut self,
        template: DeclarationId,
        depth: usize,
        kind: &Name,
    ) -> Result<(), ErrorReported> {
        if depth > MAX_DEPTH && self.runaway_templates.insert(template) {
            let message = format!(
                "recursive template: `{}` holds itself more than {MAX_DEPTH} deep",
                kind.text
            );
            let help = "put it under an `if` that ends the recursion";
            self.report(
                Diagnostic::error(Code::Limit, message)
                    .label(kind.span, "")
                    .help(help),
            );
        }
        if depth > 1 && self.runaway_templates.contains(&template) {
            Err(ErrorReported)
        } else {
            Ok(())
        }
    }

    /// Makes the namespace of an instance, with a thunk for each argument or default.
    fn instantiate(&mut self, instance: Instance<'a>, caller: &Rc<Frame>) {
        let Instance {
            entity,
            template,
            declaration,
            ..
        } = instance;
        let fields = self.entity(entity).fields;
        let given = |name: &Name| fields.iter().find(|field| field.name.text == name.text);
        // After a misspelt field, a default may not be what was meant.
        let is_flawed = self
            .resolution
            .flawed
            .contains(&self.entity(entity).item.span);
        let mut slots = Vec::new();
        let mut defaults = Vec::new();
        for parameter in &template.parameters {
            let argument = given(&parameter.name).map(|field| &field.value);
            let Some(expr) = argument.or(parameter.default.as_ref().filter(|_| !is_flawed)) else {
                slots.push(Slot::Empty);
                continue;
            };
            let thunk = self.new_definition(Task::Argument(parameter, expr), caller);
            slots.push(Slot::Thunk(thunk));
            if argument.is_none() {
                defaults.push(thunk);
            }
        }
        let namespace = NamespaceId(self.namespaces.len());
        let scope = self.resolution.opened[&template.name.span];
        let frame = self.new_frame(
            scope,
            Some(self.declaring_frame(declaration, caller)),
            namespace,
            slots,
        );
        for thunk in defaults {
            self.thunk_mut(thunk).frame = frame.clone();
        }
        self.entities[entity.0].role = Role::Instance(namespace);
        self.add_namespace(
            frame,
            format!("{}.", self.entity(entity).name),
            &template.body,
            Some(instance),
        );
    }
}

/// A name with its prefix and its keys, such as `left.s[3]`.
fn full_name(prefix: &str, name: &str, keys: &[FamilyKey]) -> String {
    let mut full = String::with_capacity(prefix.len() + name.len() + 8 * keys.len());
    full.extend([prefix, name]);
    for key in keys {
        // Writing to a string cannot fail.
        write!(full, "[{key}]").ok();
    }
    full
}
