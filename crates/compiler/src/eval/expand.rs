//! The second pass: runs loop headers, conditions and indices, and so finds out which elements
//! there are.
//!
//! A top-level item is expanded when one of its names is first needed, so the order of items does
//! not matter.

use std::rc::Rc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_syntax::tree::{Branches, Expr, Item, ItemKind, Route, Statement, Template};

use super::Evaluator;
use super::diagnostics::ErrorReported;
use super::entity::{EntityId, Role};
use super::frame::{Frame, Slot};
use super::limits::{MAX_ELEMENTS, MAX_NESTING, MAX_ROUTES};
use super::modules::ModuleId;
use super::resolve::DeclarationId;
use crate::catalog::Kind;

/// The id of a namespace. Those of the modules come first, and equal their module ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NamespaceId(pub usize);

/// A file or an instance of a template.
pub struct Namespace<'a> {
    /// The values of its top-level names.
    pub frame: Rc<Frame>,
    /// What the full names of its members start with.
    pub prefix: String,
    /// The instance, unless it is a file.
    pub instance: Option<Instance<'a>>,
    items: &'a [Item],
    /// How far each of its items has been expanded.
    expansions: Vec<Expansion<'a>>,
}

/// An instance of a template.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub entity: EntityId,
    pub template: &'a Template,
    pub(super) declaration: DeclarationId,
    /// How many instances hold it, itself included.
    pub depth: usize,
}

/// The state of a top-level item.
enum Expansion<'a> {
    Waiting,
    Active,
    /// What it has yielded. The result is an error if it may have left out members.
    Done(Result<(), ErrorReported>, Vec<ExpandedItem<'a>>),
}

/// What expanding an item yields.
#[derive(Clone)]
pub enum ExpandedItem<'a> {
    Entity(EntityId),
    /// A module that is used.
    Module(ModuleId),
    /// A route: the entity that holds its fields, and how it is written.
    Route(EntityId, &'a Route),
    /// A rule: its event and its body, which are boxed to keep the far commoner items small.
    Rule(Box<(&'a Expr, &'a [Statement])>, Rc<Frame>),
    Expect(&'a Expr, Rc<Frame>),
}

impl ExpandedItem<'_> {
    pub fn entity(&self) -> Option<EntityId> {
        if let ExpandedItem::Entity(id) = self {
            Some(*id)
        } else {
            None
        }
    }
}

impl<'a> Evaluator<'a> {
    /// Adds a file or an instance, with none of its items expanded yet.
    pub(super) fn add_namespace(
        &mut self,
        frame: Rc<Frame>,
        prefix: String,
        items: &'a [Item],
        instance: Option<Instance<'a>>,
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
            instance,
            items,
            expansions,
        });
    }

    /// Expands all that is left of a namespace, and appends what it yields in written order.
    pub fn collect(&mut self, namespace: NamespaceId, expanded_items: &mut Vec<ExpandedItem<'a>>) {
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
            for expanded in std::mem::take(own) {
                let inner = match expanded {
                    ExpandedItem::Module(module) => Some(NamespaceId(module.0)),
                    ExpandedItem::Entity(id)
                        if let Role::Instance(inner) = self.entity(id).role =>
                    {
                        Some(inner)
                    }
                    _ => None,
                };
                let is_new = match expanded {
                    ExpandedItem::Module(module) => self.collected.insert(module),
                    _ => true,
                };
                expanded_items.push(expanded);
                if let Some(inner) = inner
                    && is_new
                    && !self.halted
                {
                    self.collect(inner, expanded_items);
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
    pub fn demand_settings(&mut self) {
        if !self.is_expanded {
            for module in 0..self.modules.all.len() {
                self.expand_containing(NamespaceId(module), &|item| {
                    matches!(item.kind, ItemKind::Settings { .. })
                });
            }
        }
    }

    /// Expands the top-level items of a namespace that are, or hold, an item that passes a test.
    pub(super) fn expand_containing(
        &mut self,
        namespace: NamespaceId,
        test: &dyn Fn(&Item) -> bool,
    ) {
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
        if self.is_library(namespace) {
            return;
        }
        let items = self.namespaces[namespace.0].items;
        for (index, item) in items.iter().enumerate() {
            if holds(item, test) {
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

    /// The `run` that counts, or else one with no fields.
    pub fn run(&mut self) -> EntityId {
        self.demand_settings();
        self.settings
            .unwrap_or_else(|| self.implicit_entity(Role::Kind(Kind::Run), "run"))
    }

    /// Expands a top-level item if that has not begun, and says whether it did.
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
        let is_runaway = instance
            .is_some_and(|of| of.depth > 1 && self.runaway_templates.contains(&of.declaration));
        self.namespaces[namespace.0].expansions[index] = Expansion::Active;
        let mut expanded_items = Vec::new();
        // Expanding takes several times the stack of an expression.
        self.nesting += MAX_NESTING / 2000;
        let outcome = if is_runaway {
            Err(ErrorReported)
        } else {
            self.in_namespace(namespace, |this| {
                this.expand(item, &frame, &mut expanded_items)
            })
        };
        self.nesting -= MAX_NESTING / 2000;
        self.has_gaps |= outcome.is_err();
        self.namespaces[namespace.0].expansions[index] = Expansion::Done(outcome, expanded_items);
        true
    }

    /// Expands items in order. It goes on after one that fails.
    fn expand_all(
        &mut self,
        items: &'a [Item],
        frame: &Rc<Frame>,
        expanded_items: &mut Vec<ExpandedItem<'a>>,
    ) -> Result<(), ErrorReported> {
        let mut outcome = Ok(());
        for item in items {
            outcome = self.expand(item, frame, expanded_items).and(outcome);
        }
        outcome
    }

    /// Expands one item, and appends what it yields.
    fn expand(
        &mut self,
        item: &'a Item,
        frame: &Rc<Frame>,
        expanded_items: &mut Vec<ExpandedItem<'a>>,
    ) -> Result<(), ErrorReported> {
        self.spend(1, item.span)?;
        let expanded = match &item.kind {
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
                    this.expand_all(body, &inner, expanded_items)
                });
            }
            ItemKind::If(branches) => {
                let Some((construct, body)) = self.choose(branches, item.span, frame)? else {
                    return Ok(());
                };
                let inner = self.enter(construct, frame, Vec::new());
                return self.expand_all(body, &inner, expanded_items);
            }
            ItemKind::Element(element) => ExpandedItem::Entity(self.element(element, item, frame)?),
            ItemKind::Var {
                name,
                indices,
                value,
            } => ExpandedItem::Entity(self.declare_with_value(
                Role::Var,
                name,
                indices,
                value,
                item,
                frame,
            )?),
            ItemKind::Report(binding) => {
                let name = &binding.name;
                ExpandedItem::Entity(self.declare_with_value(
                    Role::Report,
                    name,
                    &[],
                    &binding.value,
                    item,
                    frame,
                )?)
            }
            ItemKind::Settings { name, fields } => {
                let kind = Kind::of_settings(&name.text).ok_or(ErrorReported)?;
                let entity =
                    self.new_entity(Role::Kind(kind), name.text.clone(), name.span, item, frame);
                self.attach_fields(entity, &fields.entries);
                match kind {
                    Kind::Run => {
                        self.settings = Some(self.prevailing_settings(self.settings, entity))
                    }
                    _ => {
                        self.stages.world =
                            Some(self.prevailing_settings(self.stages.world, entity))
                    }
                }
                ExpandedItem::Entity(entity)
            }
            ItemKind::Route(route) => {
                let entity = self.new_entity(
                    Role::Kind(Kind::Route),
                    "route".to_owned(),
                    item.span,
                    item,
                    frame,
                );
                self.attach_fields(entity, &route.fields.entries);
                ExpandedItem::Route(entity, route)
            }
            ItemKind::Use(usage) => {
                let module = self.modules.used.get(&usage.module_span);
                ExpandedItem::Module(*module.ok_or(ErrorReported)?)
            }
            ItemKind::On { event, body } => {
                ExpandedItem::Rule(Box::new((event, body)), frame.clone())
            }
            ItemKind::Expect(condition) => ExpandedItem::Expect(condition, frame.clone()),
            _ => return Ok(()),
        };
        if !matches!(expanded, ExpandedItem::Entity(_)) {
            self.links += 1;
            if self.links > MAX_ROUTES {
                return Err(self.too_many_routes(item.span));
            }
        }
        expanded_items.push(expanded);
        Ok(())
    }

    /// Which of two `run`s or `world`s counts. The model's own wins over that of a file that it
    /// uses, which may then be a model of its own too.
    fn prevailing_settings(&mut self, known: Option<EntityId>, new: EntityId) -> EntityId {
        let first = known.unwrap_or(new);
        let name = self.entity(new).name.clone();
        let first_home = self.entity(first).frame.namespace;
        let home = self.entity(new).frame.namespace;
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
}
