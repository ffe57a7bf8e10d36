//! Builds the tree of items, and of the statements of rules.

use super::errors::is_error_node;
use super::parser::{Pair, Pairs, Rule, TreeBuilder, take};
use super::recovery;
use super::tree::{
    Binding, Branches, Element, Expr, ExprKind, Fields, Function, Item, ItemKind, Module, Name,
    Parameter, Route, Statement, StatementKind, Template, Use,
};

impl TreeBuilder<'_> {
    /// The items among some pairs. One that is too broken becomes an [`ItemKind::Error`].
    pub fn items(&mut self, pairs: Pairs) -> Vec<Item> {
        let mut items = Vec::new();
        for pair in pairs.filter(|pair| pair.as_rule() == Rule::item) {
            let span = self.span(&pair);
            let mut parts = pair.into_inner();
            let kind = parts.next().and_then(|part| self.item_kind(part));
            let doc = self.tokens.docs.get(&span.start).cloned();
            let Some(mut kind) = kind else {
                let declares = recovery::declared_names(self.tokens, span);
                items.push(Item {
                    kind: ItemKind::Error { declares },
                    doc,
                    span,
                });
                continue;
            };
            let stray = parts.next().map(|stray| self.span(&stray));
            if stray.is_some() {
                invalidate_last_part(&mut kind);
            }
            items.push(Item { kind, doc, span });
            // What was left over may have been another item.
            if let Some(span) = stray {
                let declares = recovery::declared_names(self.tokens, span);
                if !declares.is_empty() || recovery::has_arrow(self.tokens, span) {
                    items.push(Item {
                        kind: ItemKind::Error { declares },
                        doc: None,
                        span,
                    });
                }
            }
        }
        items
    }

    /// What an item is, or `None` if it is too broken to have a shape.
    fn item_kind(&mut self, pair: Pair) -> Option<ItemKind> {
        let rule = pair.as_rule();
        let parts = &mut pair.into_inner();
        Some(match rule {
            Rule::let_item => ItemKind::Let(self.binding(parts)?),
            Rule::param => ItemKind::Param(self.binding(parts)?),
            Rule::report => ItemKind::Report(self.binding(parts)?),
            Rule::var => ItemKind::Var {
                name: self.new_name(parts)?,
                indices: self.indices(parts),
                value: self.value(parts),
            },
            Rule::function => ItemKind::Function(Function {
                name: self.new_name(parts)?,
                parameters: self.parameters(take(parts, Rule::parameters)?)?,
                body: self.value(parts),
            }),
            Rule::template => ItemKind::Template(Template {
                name: self.new_name(parts)?,
                parameters: match take(parts, Rule::parameters) {
                    Some(list) => self.parameters(list)?,
                    None => Vec::new(),
                },
                body: self.items(take(parts, Rule::block)?.into_inner()),
            }),
            Rule::for_item => ItemKind::For {
                variable: self.new_name(parts)?,
                sequence: self.value(parts),
                body: self.items(take(parts, Rule::block)?.into_inner()),
            },
            Rule::if_item => ItemKind::If(self.branches(parts, |this, parts| {
                Some(this.items(take(parts, Rule::block)?.into_inner()))
            })?),
            Rule::use_item => ItemKind::Use(self.use_item(parts)?),
            Rule::on_item => ItemKind::On {
                event: self.value(parts),
                body: self.statements(parts)?,
            },
            Rule::expect => ItemKind::Expect(self.value(parts)),
            Rule::settings => ItemKind::Settings {
                name: self.name(&parts.next()?),
                fields: self.optional_fields(parts),
            },
            Rule::element => {
                let mut modules = self.path(parts.next()?);
                let kind = modules.pop()?;
                // Mostly there are none, and a file may have a million elements.
                modules.shrink_to_fit();
                ItemKind::Element(Element {
                    kind,
                    modules,
                    name: self.new_name(parts)?,
                    indices: self.indices(parts),
                    fields: self.optional_fields(parts),
                })
            }
            // What is no other item is read as a route.
            _ => ItemKind::Route(self.route(parts)?),
        })
    }

    /// The route, or `None` if there is no arrow.
    fn route(&mut self, parts: &mut Pairs) -> Option<Route> {
        let mut stops = Vec::new();
        while let Some(stop) = take(parts, Rule::expression) {
            stops.push(self.expression(stop));
        }
        if stops.len() < 2 {
            return None;
        }
        let fields = self.optional_fields(parts);
        Some(Route { stops, fields })
    }

    /// The name that is being declared, or `None` if it is missing.
    pub fn new_name(&self, parts: &mut Pairs) -> Option<Name> {
        take(parts, Rule::name).map(|name| self.name(&name))
    }

    fn binding(&mut self, parts: &mut Pairs) -> Option<Binding> {
        Some(Binding {
            name: self.new_name(parts)?,
            value: self.value(parts),
        })
    }

    fn path(&self, path: Pair) -> Vec<Name> {
        path.into_inner().map(|name| self.name(&name)).collect()
    }

    /// The `[i]` that follow a declared name.
    fn indices(&mut self, parts: &mut Pairs) -> Vec<Expr> {
        std::iter::from_fn(|| take(parts, Rule::index))
            .map(|index| self.value(&mut index.into_inner()))
            .collect()
    }

    fn optional_fields(&mut self, parts: &mut Pairs) -> Fields {
        take(parts, Rule::fields)
            .map(|fields| self.fields(fields))
            .unwrap_or_default()
    }

    /// The parameters in a list, or `None` if any is broken.
    fn parameters(&mut self, list: Pair) -> Option<Vec<Parameter>> {
        let parameter = |pair: Pair| {
            let parts = &mut pair.into_inner();
            let name = self.new_name(parts)?;
            let annotation = match take(parts, Rule::annotation) {
                Some(annotation) => Some(self.new_name(&mut annotation.into_inner())?),
                None => None,
            };
            let default = take(parts, Rule::expression).map(|default| self.expression(default));
            parts.next().is_none().then_some(Parameter {
                name,
                annotation,
                default,
            })
        };
        list.into_inner().map(parameter).collect()
    }

    fn use_item(&mut self, parts: &mut Pairs) -> Option<Use> {
        let pair = parts.next()?;
        let module_span = self.span(&pair);
        let module = match pair.as_rule() {
            Rule::text => Module::File(self.text(&pair)?),
            Rule::path => Module::Library(self.path(pair)),
            _ => return None,
        };
        let alias = self.new_name(parts);
        parts.next().is_none().then_some(Use {
            module,
            module_span,
            alias,
        })
    }

    /// The conditions and bodies of any kind of `if`, or `None` if it is broken. `body` builds each
    /// body.
    pub fn branches<Body>(
        &mut self,
        parts: &mut Pairs,
        body: impl Fn(&mut Self, &mut Pairs) -> Option<Body>,
    ) -> Option<Branches<Body>> {
        let mut branches = Branches {
            cases: Vec::new(),
            otherwise: None,
        };
        while let Some(next) = parts.peek() {
            if is_error_node(&next) {
                return None;
            } else if take(parts, Rule::otherwise).is_some() {
                branches.otherwise = Some(body(self, parts)?);
            } else {
                branches.cases.push((self.value(parts), body(self, parts)?));
            }
        }
        Some(branches)
    }

    /// The body of a rule, or `None` if its braces are missing.
    fn statements(&mut self, parts: &mut Pairs) -> Option<Vec<Statement>> {
        let statement = |pair: Pair| {
            let span = self.span(&pair);
            let mut parts = pair.into_inner();
            let mut kind = parts
                .next()
                .and_then(|part| self.statement_kind(part))
                .unwrap_or(StatementKind::Error);
            let has_stray_text = parts.next().is_some();
            if has_stray_text
                && let StatementKind::Let(Binding { value, .. })
                | StatementKind::Assign { value, .. } = &mut kind
            {
                value.kind = ExprKind::Error;
            }
            Statement { kind, span }
        };
        let body = take(parts, Rule::statements)?;
        Some(body.into_inner().map(statement).collect())
    }

    fn statement_kind(&mut self, pair: Pair) -> Option<StatementKind> {
        let rule = pair.as_rule();
        let parts = &mut pair.into_inner();
        match rule {
            Rule::let_item => self.binding(parts).map(StatementKind::Let),
            Rule::if_statement => self
                .branches(parts, Self::statements)
                .map(StatementKind::If),
            Rule::assignment => {
                let mut target: Vec<Pair> = parts.collect();
                let value = target.pop()?;
                if target.iter().any(is_error_node) {
                    return None;
                }
                Some(StatementKind::Assign {
                    target: self.row(target),
                    value: self.expression(value),
                })
            }
            _ => None,
        }
    }
}

/// Marks the last part of an item as broken. Something was left over after it, so it may not be
/// what the writer meant.
fn invalidate_last_part(kind: &mut ItemKind) {
    match kind {
        ItemKind::Let(Binding { value, .. })
        | ItemKind::Param(Binding { value, .. })
        | ItemKind::Report(Binding { value, .. })
        | ItemKind::Var { value, .. }
        | ItemKind::Function(Function { body: value, .. })
        | ItemKind::Expect(value) => value.kind = ExprKind::Error,
        // `const n = 2` starts as an element does.
        ItemKind::Element(Element { name, fields, .. }) if fields.entries.is_empty() => {
            *kind = ItemKind::Error {
                declares: vec![name.clone()],
            };
        }
        ItemKind::Element(Element { fields, .. }) | ItemKind::Settings { fields, .. } => {
            fields.broken = true
        }
        ItemKind::Route(Route { stops, fields }) => {
            fields.broken = true;
            if let Some(last) = stops.last_mut() {
                last.kind = ExprKind::Error;
            }
        }
        ItemKind::Use(Use { alias, .. }) => {
            *kind = ItemKind::Error {
                declares: alias.take().into_iter().collect(),
            }
        }
        ItemKind::Template(_)
        | ItemKind::For { .. }
        | ItemKind::If(_)
        | ItemKind::On { .. }
        | ItemKind::Error { .. } => {}
    }
}
