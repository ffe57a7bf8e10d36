//! What can be written at a place.

use std::collections::HashSet;
use std::ops::Range;

use diorama_base::source::{FileId, Sources};
use diorama_base::units::{self, Unit};
use diorama_compiler as lower;
use diorama_compiler::catalog::{Absent, Accepts, Builtin, Constant, FieldSpec, Kind};
use diorama_compiler::eval::modules::LIBRARY;
use diorama_compiler::eval::resolve::{Meaning, ScopeId, Space};
use diorama_compiler::eval::types::Annotation;
use diorama_syntax::lexer::{Kind as Token, Tokens};
use diorama_syntax::tree::{Expr, ExprKind};
use diorama_syntax::walk::Node;

use super::analysis::{Analysis, Cursor, analyze};
use super::context::{self, Inside, Step};
use super::index::{Role, Symbol};
use super::members::Owner;
use super::overlay::Overlay;
use crate::manual::{self, phrases};

/// Stands in where nothing is typed yet, so that the text around it parses.
const STAND_IN: &str = "_";
const COMPOUND_UNITS: &[&str] = &["m/s", "m/min", "km/h", "m/s^2", "m^2", "m^3"];

pub struct Completion {
    pub label: String,
    pub role: Role,
    /// A few words beside the label.
    pub detail: String,
    /// In Markdown.
    pub doc: String,
    pub insert: String,
    /// A longer form, with the parts to fill in marked.
    pub snippet: Option<String>,
}

impl Completion {
    fn word(label: &str, role: Role) -> Completion {
        let (label, insert) = (label.to_owned(), label.to_owned());
        Completion {
            label,
            role,
            detail: String::new(),
            doc: String::new(),
            insert,
            snippet: None,
        }
    }
}

/// The text that they replace, and the completions, the likeliest first. They are not narrowed to what is typed.
pub fn complete(at: Cursor) -> Option<(Range<usize>, Vec<Completion>)> {
    let mut sources = Sources::default();
    let file = sources.load(at.files, at.path).ok()?;
    let (before, after) = sources.text(file).split_at_checked(at.offset)?;
    let text = [before, STAND_IN, after].concat();
    let tokens = Tokens::new(FileId(0), &text);
    let place = tokens.index_at(at.offset as u32);
    let token = tokens
        .list
        .get(place)
        .filter(|token| token.start as usize <= at.offset)?;
    let start = token.start as usize;
    let is_quoted = match token.kind {
        Token::Name => false,
        Token::Text | Token::UnclosedText => true,
        _ => return None,
    };
    // The quotes are replaced too, since an editor may or may not have added the second.
    let end = if token.kind == Token::Text {
        token.end as usize - STAND_IN.len()
    } else {
        at.offset
    };

    let files = Overlay::new(at.files).with(at.path, text.as_str());
    let mut found = analyze(&files, at.path, |analysis| {
        let site = Site {
            analysis,
            at: Cursor {
                files: &files,
                ..at
            },
            tokens: &tokens,
            place,
            scope: analysis.scope_at(start),
        };
        if is_quoted {
            Some(choices(site.field()?).collect())
        } else {
            site.completions()
        }
    })?;
    let mut seen = HashSet::new();
    found.retain(|one: &Completion| {
        one.label != tokens.text(place) && seen.insert((one.label.clone(), one.role as u8))
    });
    Some((start..end, found))
}

struct Site<'s, 'a> {
    analysis: &'s Analysis<'a>,
    at: Cursor<'s>,
    tokens: &'s Tokens<'s>,
    /// The token that is being typed.
    place: usize,
    scope: ScopeId,
}

impl<'a> Site<'_, 'a> {
    fn completions(&self) -> Option<Vec<Completion>> {
        let Site { tokens, place, .. } = *self;
        let last = place.wrapping_sub(1);
        if context::starts_entry(tokens, place) {
            return self.entry();
        }
        if tokens.text(context::entry_start(tokens, place)) == "use" {
            let prefix = [("use", "std."), (".", "")]
                .iter()
                .find(|(word, _)| *word == tokens.text(last))?
                .1;
            return Some(
                LIBRARY
                    .iter()
                    .map(|(name, _)| Completion::word(&format!("{prefix}{name}"), Role::Module))
                    .collect(),
            );
        }
        match (tokens.kind(last), tokens.text(last)) {
            (Token::Dot, _) => Some(self.members().unwrap_or_else(|| self.columns())),
            (_, "/") if context::takes_unit(tokens, place) => {
                Some(self.units(&[]).chain(self.values()).collect())
            }
            _ if context::takes_unit(tokens, place) => Some(self.units(COMPOUND_UNITS).collect()),
            (Token::Colon, _) if matches!(context::inside(tokens, place), Inside::Parameters) => {
                Some(
                    Annotation::names()
                        .map(|name| Completion::word(name, Role::Type))
                        .collect(),
                )
            }
            (Token::Keyword, "let" | "param" | "var" | "fn" | "template" | "report" | "for") => {
                None
            }
            // A new name, or an operator.
            (Token::Name | Token::Text | Token::Close(_), _) => None,
            _ => Some(self.values()),
        }
    }

    fn entry(&self) -> Option<Vec<Completion>> {
        let analysis = self.analysis;
        Some(match context::inside(self.tokens, self.place) {
            Inside::Items => {
                let kinds = Kind::ALL
                    .iter()
                    .copied()
                    .filter(|&kind| kind != Kind::Route && !kind.is_part())
                    .map(Symbol::Kind);
                let kinds = self
                    .declared()
                    .filter(|&symbol| analysis.role(symbol) == Role::Kind)
                    .chain(kinds);
                kinds
                    .map(|kind| self.offer(kind))
                    .chain(keywords(|_| true))
                    .chain(self.values())
                    .collect()
            }
            Inside::Statements => keywords(|word| matches!(word, "let" | "if"))
                .chain(self.values())
                .collect(),
            Inside::Arguments(path) => {
                let names: Vec<&str> = match analysis.named(self.scope, Space::Function, &path) {
                    Some(Symbol::Builtin(builtin)) => {
                        builtin.parameters()[builtin.required()..].to_vec()
                    }
                    Some(Symbol::Declared(id)) => analysis
                        .parameters(analysis.inside(id)?)
                        .map(|one| analysis.name(one))
                        .collect(),
                    _ => Vec::new(),
                };
                let named = names
                    .into_iter()
                    .map(|name| self.labelled(Completion::word(name, Role::Field)));
                self.values().into_iter().chain(named).collect()
            }
            Inside::Parameters => return None,
            Inside::Values => self.values(),
            inside => {
                let mut fields = analysis.fields(self.form(inside)?);
                let given = self.given_fields();
                fields.retain(|&field| !given.contains(&analysis.name(field)));
                fields.sort_by_key(|field| matches!(field, Symbol::Field(field) if field.absent != Absent::Required));
                fields
                    .into_iter()
                    .map(|field| self.labelled(self.offer(field)))
                    .collect()
            }
        })
    }

    /// With the colon after it, unless that is there.
    fn labelled(&self, mut completion: Completion) -> Completion {
        if self.tokens.kind_ahead(self.place, 1) != Token::Colon {
            completion.insert += ": ";
        }
        completion
    }

    /// What the braces belong to.
    fn form(&self, inside: Inside) -> Option<Owner<'a>> {
        match inside {
            Inside::RouteFields => Some(Owner::Element(Kind::Route)),
            Inside::Fields(path)
                if let [Step::Name(name)] = path[..]
                    && let Some(kind) = Kind::of_settings(name) =>
            {
                Some(Owner::Element(kind))
            }
            Inside::Fields(path) => match self.analysis.named(self.scope, Space::Kind, &path)? {
                Symbol::Kind(kind) => Some(Owner::Element(kind)),
                Symbol::Declared(id) => self.analysis.inside(id).map(Owner::Instance),
                _ => None,
            },
            _ => None,
        }
    }

    fn given_fields(&self) -> Vec<&str> {
        let tokens = self.tokens;
        let mut depth = 0;
        let end = (self.place..tokens.list.len()).find(|&index| {
            depth += i32::from(matches!(tokens.kind(index), Token::Open(_)));
            depth -= i32::from(matches!(tokens.kind(index), Token::Close(_)));
            depth < 0
        });
        let colons = context::backward(tokens, end.unwrap_or(self.place))
            .filter(|&index| tokens.kind(index) == Token::Colon);
        colons
            .map(|colon| tokens.text(colon.wrapping_sub(1)))
            .collect()
    }

    /// The field whose value is being written.
    fn field(&self) -> Option<&'static FieldSpec> {
        let outward = std::iter::successors(Some(self.place), |&place| {
            context::opener(self.tokens, place)
        });
        outward.take(4).find_map(|place| {
            let name = self.tokens.text(context::entry_start(self.tokens, place));
            match self
                .analysis
                .field(self.form(context::inside(self.tokens, place))?, name)?
            {
                Symbol::Field(field) => Some(field),
                _ => None,
            }
        })
    }

    fn members(&self) -> Option<Vec<Completion>> {
        let path = context::path_before(self.tokens, self.place - 1)?;
        let owner = match &path[..] {
            [Step::Name("self"), rest @ ..] => {
                let own = self
                    .analysis
                    .nodes_at(self.at.offset)
                    .into_iter()
                    .rev()
                    .find_map(|node| node.element());
                self.analysis.along(self.analysis.made_by(own?)?, rest)
            }
            _ => self.analysis.owner_named(self.scope, &path),
        };
        Some(
            self.analysis
                .members(owner?)
                .into_iter()
                .map(|member| self.offer(member))
                .collect(),
        )
    }

    /// The members that only a value can tell, such as the columns of a table.
    fn columns(&self) -> Vec<Completion> {
        let target = self
            .analysis
            .nodes_at(self.at.offset)
            .into_iter()
            .rev()
            .find_map(|node| match node {
                Node::Expr(Expr {
                    kind: ExprKind::Member { target, .. },
                    ..
                }) => Some(target.span),
                _ => None,
            });
        let Some(target) = target else {
            return Vec::new();
        };
        let seen = lower::observe(self.at.files, self.at.path, &[target]).sightings;
        seen.iter()
            .flat_map(|one| &one.members)
            .map(|name| Completion::word(name, Role::Field))
            .collect()
    }

    fn declared(&self) -> impl Iterator<Item = Symbol<'a>> {
        let analysis = self.analysis;
        let is_sound = |symbol: &Symbol| match *symbol {
            Symbol::Declared(id) => {
                analysis.origin(id).item.is_some()
                    || !matches!(analysis.names.declaration(id).meaning, Meaning::Broken)
            }
            _ => true,
        };
        analysis
            .names
            .visible(self.scope)
            .flat_map(|scope| analysis.declared_in(scope))
            .filter(is_sound)
    }

    fn values(&self) -> Vec<Completion> {
        let analysis = self.analysis;
        let field = self.field();
        let accepts = match self.tokens.text(self.place.wrapping_sub(1)) {
            "is" => Some(Accepts::LoadType),
            _ => field.map(|field| field.accepts),
        };
        let constants = Constant::ALL.iter().copied().map(Symbol::Constant);
        let own = self
            .declared()
            .filter(|&symbol| analysis.role(symbol) != Role::Kind);
        let mut symbols: Vec<_> = own
            .chain(constants)
            .chain(Builtin::ALL.iter().copied().map(Symbol::Builtin))
            .collect();
        symbols.sort_by_cached_key(|&symbol| match (accepts, analysis.owner_behind(symbol)) {
            (
                Some(Accepts::Element(kinds) | Accepts::Elements(kinds)),
                Some(Owner::Element(kind)),
            ) => !kinds.has(kind),
            (Some(Accepts::LoadType), Some(Owner::Element(Kind::Load))) => false,
            (Some(Accepts::Needs), Some(Owner::Element(Kind::Resource))) => false,
            _ => true,
        });
        let mut found: Vec<_> = field.into_iter().flat_map(choices).collect();
        let words =
            ["true", "false", "not", "if"].map(|word| Completion::word(word, Role::Keyword));
        found.extend(symbols.into_iter().map(|symbol| self.offer(symbol)));
        let place = if accepts == Some(Accepts::Bool) {
            0
        } else {
            found.len()
        };
        found.splice(place..place, words);
        found
    }

    /// Those of the field's dimension come first.
    fn units(&self, more: &[&'static str]) -> impl Iterator<Item = Completion> {
        let wanted = self.field().and_then(|field| match field.accepts {
            Accepts::Quantity(dimension, _) => Some(dimension),
            _ => None,
        });
        let mut names: Vec<&str> = units::spellings()
            .filter_map(|names| names.first())
            .chain(more)
            .copied()
            .collect();
        names.sort_by_key(|name| Unit::parse(name).map(|unit| unit.dimension()) != wanted);
        names.into_iter().map(|name| Completion {
            doc: manual::unit(name)
                .map(|page| page.markdown())
                .unwrap_or_default(),
            ..Completion::word(name, Role::Unit)
        })
    }

    fn offer(&self, symbol: Symbol<'a>) -> Completion {
        let analysis = self.analysis;
        let name = analysis.name(symbol);
        let role = analysis.role(symbol);
        let (detail, doc) = analysis.summary(symbol);
        let ends_line = matches!(
            self.tokens.kind_ahead(self.place, 1),
            Token::LineEnd | Token::Close(_)
        );
        let snippet = match symbol {
            Symbol::Kind(kind) if ends_line => Some(phrases::skeleton(kind, phrases::placeholder)),
            _ if role == Role::Function && self.tokens.text(self.place + 1) != "(" => {
                Some(format!("{name}($0)"))
            }
            _ => None,
        };
        Completion {
            detail,
            doc,
            snippet,
            ..Completion::word(name, role)
        }
    }
}

fn choices(field: &FieldSpec) -> impl Iterator<Item = Completion> {
    phrases::choices(field)
        .iter()
        .map(|choice| Completion::word(&format!("\"{choice}\""), Role::Text))
}

/// The words that start an item.
fn keywords(is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Completion> {
    let starters = manual::KEYWORDS
        .iter()
        .filter(move |keyword| keyword.snippet.is_some() && is_wanted(keyword.word));
    starters.map(|keyword| Completion {
        doc: manual::keyword(keyword).markdown(),
        snippet: keyword.snippet.map(str::to_owned),
        ..Completion::word(keyword.word, Role::Keyword)
    })
}
