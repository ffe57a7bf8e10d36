//! The second pass: runs loop headers, conditions and indices, and so finds out which elements there are.
//!
//! A top-level item is expanded when one of its names is first needed, so the order of items does not matter.

use std::rc::Rc;
use std::sync::LazyLock;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_syntax::tree::{
    Branches, Element, Expr, Field, Item, ItemKind, Name, Statement, Template,
};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::family::Key;
use super::force::{Task, ThunkId};
use super::frame::{Frame, Slot};
use super::limits::{MAX_DEPTH, MAX_ELEMENTS, MAX_NESTING, MAX_ROUTES};
use super::modules::ModuleId;
use super::resolve::{DeclarationId, Meaning, Target};
use crate::catalog::Kind;

/// Those of the modules come first, by their ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NamespaceId(pub usize);

/// A file or an instance of a template.
pub struct Namespace<'a> {
    pub frame: Rc<Frame>,
    /// What the full names of its members start with.
    pub prefix: String,
    pub instance: Option<Instance<'a>>,
    items: &'a [Item],
    expansions: Vec<Expansion<'a>>,
}

#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub entity: EntityId,
    pub template: &'a Template,
    declaration: DeclarationId,
    /// How many instances hold it, itself included.
    pub depth: usize,
}

enum Expansion<'a> {
    Waiting,
    Active,
    /// It fails if it may have left out members.
    Done(Result<(), ErrorReported>, Vec<Product<'a>>),
}

/// What expanding an item yields.
#[derive(Clone)]
pub enum Product<'a> {
    Entity(EntityId),
    Module(ModuleId),
    /// The entity holds the fields.
    Route(EntityId, &'a [Expr]),
    Rule(&'a Expr, &'a [Statement], Rc<Frame>),
    Expect(&'a Expr, Rc<Frame>),
}

impl Product<'_> {
    pub fn entity(&self) -> Option<EntityId> {
        if let Product::Entity(id) = self {
            Some(*id)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntityId(pub usize);

/// Something that the model declares, with fields or a value still to be worked out.
pub struct Entity<'a> {
    pub role: Role,
    /// In full: `left.s[3]`.
    pub name: String,
    pub span: Span,
    pub item: &'a Item,
    pub frame: Rc<Frame>,
    pub fields: &'a [Field],
    /// One for each field, in a row; or the one for its value.
    pub thunks: ThunkId,
    /// Its id among those of its class.
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Kind(Kind),
    /// An element whose kind is a mistake.
    Unknown,
    Instance(NamespaceId),
    Var,
    Report,
}

impl<'a> Evaluator<'a> {
    pub(super) fn add_namespace(
        &mut self,
        frame: Rc<Frame>,
        prefix: String,
        items: &'a [Item],
        of: Option<Instance<'a>>,
    ) {
        let mut declared = items
            .iter()
            .filter(|item| matches!(item.kind, ItemKind::Element(_)));
        if let Some(surplus) = declared.nth(MAX_ELEMENTS) {
            self.too_many_elements(surplus.span);
        }
        let expansions = items.iter().map(|_| Expansion::Waiting).collect();
        self.namespaces.push(Namespace {
            frame,
            prefix,
            instance: of,
            items,
            expansions,
        });
    }

    /// Expands all that is left, and appends the products in written order.
    pub(super) fn collect(&mut self, namespace: NamespaceId, products: &mut Vec<Product<'a>>) {
        let is_library = self.is_library(namespace);
        for (index, item) in self.namespaces[namespace.0].items.iter().enumerate() {
            // The library's load types join only the models that mention them.
            if is_library && matches!(item.kind, ItemKind::Element(_)) {
                continue;
            }
            self.expand_waiting(namespace, index);
            let Expansion::Done(_, own) = &mut self.namespaces[namespace.0].expansions[index]
            else {
                continue;
            };
            for product in std::mem::take(own) {
                let inner = match product {
                    Product::Module(module) => Some(NamespaceId(module.0)),
                    Product::Entity(id) if let Role::Instance(inner) = self.entity(id).role => {
                        Some(inner)
                    }
                    _ => None,
                };
                let is_new =
                    !matches!(product, Product::Module(module) if !self.collected.insert(module));
                products.push(product);
                if let Some(inner) = inner.filter(|_| is_new && !self.halted) {
                    self.collect(inner, products);
                }
            }
        }
    }

    /// Expands a top-level item, for the sake of a name at `span` that it declares.
    pub(super) fn demand(
        &mut self,
        namespace: NamespaceId,
        item: usize,
        span: Span,
    ) -> Result<(), ErrorReported> {
        self.expand_waiting(namespace, item);
        match self.namespaces[namespace.0].expansions[item] {
            Expansion::Waiting => Err(ErrorReported),
            Expansion::Done(outcome, _) => outcome,
            Expansion::Active => {
                let message = format!(
                    "`{}` is needed to tell which elements there are, itself among them",
                    self.sources.snippet(span)
                );
                let diagnostic = Diagnostic::error(Code::Circle, message)
                    .label(span, "")
                    .help("take the count or the condition from a `let` or a `param`");
                Err(self.report(diagnostic))
            }
        }
    }

    /// Expands the top-level items that hold a `run` or a `world`.
    pub(super) fn demand_settings(&mut self) {
        if !self.is_expanded {
            for module in 0..self.modules.all.len() {
                self.expand_holding(NamespaceId(module), &|item| {
                    matches!(item.kind, ItemKind::Settings { .. })
                });
            }
        }
    }

    /// Expands the top-level items of a namespace that are, or hold, an item that passes a test.
    pub(super) fn expand_holding(&mut self, namespace: NamespaceId, test: &dyn Fn(&Item) -> bool) {
        fn holds(item: &Item, test: &dyn Fn(&Item) -> bool) -> bool {
            match &item.kind {
                ItemKind::For { body, .. } => body.iter().any(|item| holds(item, test)),
                ItemKind::If(Branches { cases, otherwise }) => cases
                    .iter()
                    .map(|(_, body)| body)
                    .chain(otherwise)
                    .flatten()
                    .any(|item| holds(item, test)),
                _ => test(item),
            }
        }
        if !self.is_library(namespace) {
            for (index, _) in self.namespaces[namespace.0]
                .items
                .iter()
                .enumerate()
                .filter(|(_, item)| holds(item, test))
            {
                self.expand_waiting(namespace, index);
            }
        }
    }

    fn is_library(&self, namespace: NamespaceId) -> bool {
        self.modules
            .all
            .get(namespace.0)
            .is_some_and(|module| module.is_library)
    }

    /// Something that every model has without declaring it, with all its fields left out.
    pub(super) fn unwritten(&mut self, role: Role, name: &str) -> EntityId {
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

    /// The `run` that counts, or else one with no fields.
    pub fn run(&mut self) -> EntityId {
        self.demand_settings();
        self.settings
            .unwrap_or_else(|| self.unwritten(Role::Kind(Kind::Run), "run"))
    }

    /// Expands a top-level item, if that has not begun.
    pub(super) fn expand_waiting(&mut self, namespace: NamespaceId, index: usize) -> bool {
        let Namespace {
            frame,
            items,
            expansions,
            instance,
            ..
        } = &self.namespaces[namespace.0];
        if !matches!(expansions[index], Expansion::Waiting) || self.is_stopped() {
            return false;
        }
        let item = &items[index];
        let frame = frame.clone();
        let is_runaway =
            instance.is_some_and(|of| of.depth > 1 && self.runaways.contains(&of.declaration));
        self.namespaces[namespace.0].expansions[index] = Expansion::Active;
        let mut products = Vec::new();
        // Expanding takes several times the stack of an expression.
        self.nesting += MAX_NESTING / 2000;
        let outcome = if is_runaway {
            Err(ErrorReported)
        } else {
            self.afresh(namespace, |this| this.expand(item, &frame, &mut products))
        };
        self.nesting -= MAX_NESTING / 2000;
        self.has_gaps |= outcome.is_err();
        self.namespaces[namespace.0].expansions[index] = Expansion::Done(outcome, products);
        true
    }

    fn expand_all(
        &mut self,
        items: &'a [Item],
        frame: &Rc<Frame>,
        products: &mut Vec<Product<'a>>,
    ) -> Result<(), ErrorReported> {
        let mut outcome = Ok(());
        for item in items {
            outcome = self.expand(item, frame, products).and(outcome);
        }
        outcome
    }

    fn expand(
        &mut self,
        item: &'a Item,
        frame: &Rc<Frame>,
        products: &mut Vec<Product<'a>>,
    ) -> Result<(), ErrorReported> {
        self.spend(1, item.span)?;
        let product = match &item.kind {
            ItemKind::For {
                variable,
                sequence,
                body,
            } => {
                let members = self.eval(sequence, frame)?;
                let members = self.sequence(&members, sequence.span)?;
                self.check_room(body, members.len(), sequence.span)?;
                return self.repeat(members.len(), sequence.span, |this, turn| {
                    let inner =
                        this.enter(variable.span, frame, vec![Slot::Value(members.get(turn))]);
                    this.expand_all(body, &inner, products)
                });
            }
            ItemKind::If(branches) => {
                let Some((construct, body)) = self.choose(branches, item.span, frame)? else {
                    return Ok(());
                };
                let inner = self.enter(construct, frame, Vec::new());
                return self.expand_all(body, &inner, products);
            }
            ItemKind::Element(element) => Product::Entity(self.element(element, item, frame)?),
            ItemKind::Var {
                name,
                indices,
                value,
            } => Product::Entity(self.holder(Role::Var, (name, indices, value), item, frame)?),
            ItemKind::Report(binding) => Product::Entity(self.holder(
                Role::Report,
                (&binding.name, &[], &binding.value),
                item,
                frame,
            )?),
            ItemKind::Settings { name, fields } => {
                let kind = Kind::of_settings(&name.text).ok_or(ErrorReported)?;
                let entity =
                    self.new_entity(Role::Kind(kind), name.text.clone(), name.span, item, frame);
                self.attach(entity, &fields.entries);
                match kind {
                    Kind::Run => self.settings = Some(self.prevailing(self.settings, entity)),
                    _ => self.stages.world = Some(self.prevailing(self.stages.world, entity)),
                }
                Product::Entity(entity)
            }
            ItemKind::Route(route) => {
                let entity = self.new_entity(
                    Role::Kind(Kind::Route),
                    "route".to_owned(),
                    item.span,
                    item,
                    frame,
                );
                self.attach(entity, &route.fields.entries);
                Product::Route(entity, &route.stops)
            }
            ItemKind::Use(usage) => Product::Module(
                *self
                    .modules
                    .used
                    .get(&usage.module_span)
                    .ok_or(ErrorReported)?,
            ),
            ItemKind::On { event, body } => Product::Rule(event, body, frame.clone()),
            ItemKind::Expect(condition) => Product::Expect(condition, frame.clone()),
            _ => return Ok(()),
        };
        if !matches!(product, Product::Entity(_)) {
            self.links += 1;
            if self.links > MAX_ROUTES {
                return Err(self.too_many_routes(item.span));
            }
        }
        products.push(product);
        Ok(())
    }

    /// Which of two `run`s or `world`s counts. The model's own wins over that of a file that it uses, which may then be
    /// a model of its own too.
    fn prevailing(&mut self, known: Option<EntityId>, new: EntityId) -> EntityId {
        let first = known.unwrap_or(new);
        let name = self.entity(new).name.clone();
        let [first_home, home] = [first, new].map(|id| self.entity(id).frame.namespace);
        let first_span = self.entity(first).span;
        let span = self.entity(new).span;
        if home.0 >= self.modules.all.len() {
            let diagnostic = Diagnostic::error(
                Code::Place,
                format!("`{name}` does not belong in a template"),
            );
            self.report(
                diagnostic
                    .label(span, "")
                    .help("move it to the top level of the file"),
            );
        } else if first != new && first_home == home {
            let diagnostic =
                Diagnostic::error(Code::Repeated, format!("a model has at most one `{name}`"))
                    .label(span.max(first_span), "another one")
                    .label(span.min(first_span), "the first")
                    .help("put all the settings in one");
            self.report(diagnostic);
        } else if home.0 > first_home.0 {
            return new;
        }
        first
    }

    /// Refuses a loop at once if what it is sure to declare is too much.
    fn check_room(&mut self, body: &[Item], turns: usize, span: Span) -> Result<(), ErrorReported> {
        let count = |test: fn(&ItemKind) -> bool| {
            body.iter().filter(|item| test(&item.kind)).count() * turns
        };
        let elements = count(|kind| matches!(kind, ItemKind::Element(_) | ItemKind::Var { .. }));
        if self.spent.elements as usize + elements > MAX_ELEMENTS {
            return Err(self.too_many_elements(span));
        }
        let links = count(|kind| {
            matches!(
                kind,
                ItemKind::Route(_) | ItemKind::On { .. } | ItemKind::Expect(_)
            )
        });
        if self.links + links > MAX_ROUTES {
            Err(self.too_many_routes(span))
        } else {
            Ok(())
        }
    }

    /// The branch that is taken, with the span that its scope is known by.
    fn choose(
        &mut self,
        branches: &'a Branches<Vec<Item>>,
        item: Span,
        frame: &Rc<Frame>,
    ) -> Result<Option<(Span, &'a [Item])>, ErrorReported> {
        for (condition, body) in &branches.cases {
            let value = self.condition(condition, frame)?;
            self.require_known(&value, "an `if` around items", condition.span)?;
            if value.as_bool() == Some(true) {
                return Ok(Some((condition.span, body)));
            }
        }
        Ok(branches.otherwise.as_deref().map(|body| (item, body)))
    }

    fn new_entity(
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
        self.cast(id, role);
        id
    }

    fn cast(&mut self, id: EntityId, role: Role) {
        (self.entities[id.0].role, self.entities[id.0].number) =
            (role, self.numbering.number(id, role));
        if role == Role::Kind(Kind::Load) {
            self.attributes.load_types.push(id);
        } else if role == Role::Kind(Kind::Source) {
            self.attributes.sources.push(id);
        }
    }

    fn attach(&mut self, id: EntityId, fields: &'a [Field]) {
        let frame = self.entity(id).frame.clone();
        (self.entities[id.0].fields, self.entities[id.0].thunks) = (fields, self.thunk_after(0));
        for field in fields {
            self.new_thunk(Task::Field(id, field), &frame);
        }
    }

    /// Declares a member of the namespace.
    fn declare(
        &mut self,
        role: Role,
        (name, indices): (&'a Name, &'a [Expr]),
        item: &'a Item,
        frame: &Rc<Frame>,
    ) -> Result<EntityId, ErrorReported> {
        let keys = self.each(indices, |this, index| {
            let value = this.eval(index, frame)?;
            this.key(&value, index.span)
        })?;
        let declaration = self
            .resolution
            .declared_at(name.span)
            .ok_or(ErrorReported)?;
        let Slot::Family(root) = self.slot(declaration, &self.home(declaration, frame)) else {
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
        self.cast(id, role);
        Ok(id)
    }

    /// Declares a `var` or a `report`.
    fn holder(
        &mut self,
        role: Role,
        (name, indices, value): (&'a Name, &'a [Expr], &'a Expr),
        item: &'a Item,
        frame: &Rc<Frame>,
    ) -> Result<EntityId, ErrorReported> {
        let id = self.declare(role, (name, indices), item, frame)?;
        self.entities[id.0].thunks = self.new_thunk(Task::Content(id, name, value), frame);
        Ok(id)
    }

    fn element(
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
        let entity = self.declare(role, (&element.name, &element.indices), item, frame)?;
        if role != Role::Unknown {
            self.attach(entity, &element.fields.entries);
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

    fn check_depth(
        &mut self,
        template: DeclarationId,
        depth: usize,
        kind: &Name,
    ) -> Result<(), ErrorReported> {
        if depth > MAX_DEPTH && self.runaways.insert(template) {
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
        if depth > 1 && self.runaways.contains(&template) {
            Err(ErrorReported)
        } else {
            Ok(())
        }
    }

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
            defaults.extend(argument.is_none().then_some(thunk));
        }
        let namespace = NamespaceId(self.namespaces.len());
        let scope = self.resolution.opened[&template.name.span];
        let frame = self.new_frame(
            scope,
            Some(self.home(declaration, caller)),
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

fn full_name(prefix: &str, name: &str, keys: &[Key]) -> String {
    keys.iter().fold(format!("{prefix}{name}"), |name, key| {
        format!("{name}[{key}]")
    })
}
