//! Completion: what can be written at the cursor.

use std::collections::HashSet;
use std::ops::Range;

use diorama_base::source::{FileId, Sources};
use diorama_base::units::{self, Unit};
use diorama_compiler as compiler;
use diorama_compiler::catalog::{Absent, Accepts, Builtin, Constant, FieldSpec, Kind};
use diorama_compiler::eval::modules::LIBRARY;
use diorama_compiler::eval::resolve::{Meaning, ScopeId, Space};
use diorama_compiler::eval::types::Annotation;
use diorama_syntax::lexer::{Kind as Token, Tokens};
use diorama_syntax::tree::{Expr, ExprKind};
use diorama_syntax::walk::Node;

use super::analysis::{Analysis, Cursor, analyze};
use super::context::{self, Enclosing, PathSegment};
use super::members::Owner;
use super::overlay::Overlay;
use super::symbols::{Role, Symbol};
use crate::manual::{self, phrases};

/// The name that is inserted at the cursor, so that the text around it parses even where nothing is
/// typed yet.
const PLACEHOLDER: &str = "_";
/// The common units that have no name of their own.
const COMPOUND_UNITS: &[&str] = &["m/s", "m/min", "km/h", "m/s^2", "m^2", "m^3"];

/// One thing that can be written at the cursor.
pub struct Completion {
    pub label: String,
    pub role: Role,
    /// A few words beside the label.
    pub detail: String,
    /// The documentation, in Markdown.
    pub doc: String,
    /// The plain text to insert.
    pub insert: String,
    /// A longer form for editors that take snippets, with the parts to fill in marked.
    pub snippet: Option<String>,
}

impl Completion {
    /// A completion that inserts just its label.
    fn word(label: &str, role: Role) -> Completion {
        Completion {
            label: label.to_owned(),
            role,
            detail: String::new(),
            doc: String::new(),
            insert: label.to_owned(),
            snippet: None,
        }
    }
}

/// The range that a completion replaces, and the completions, the likeliest first. They are not
/// filtered by what is typed; the editor does that.
pub fn complete(at: Cursor) -> Option<(Range<usize>, Vec<Completion>)> {
    let mut sources = Sources::default();
    let file = sources.load(at.files, at.path).ok()?;
    let (before, after) = sources.text(file).split_at_checked(at.offset)?;
    let text = [before, PLACEHOLDER, after].concat();
    let tokens = Tokens::new(FileId(0), &text);
    let position = tokens.index_at(at.offset as u32);
    let token = tokens
        .list
        .get(position)
        .filter(|token| token.start as usize <= at.offset)?;
    let start = token.start as usize;
    let is_quoted = match token.kind {
        Token::Name => false,
        Token::Text | Token::UnclosedText => true,
        _ => return None,
    };
    // The quotes are replaced too, since an editor may or may not have added the second.
    let end = if token.kind == Token::Text {
        token.end as usize - PLACEHOLDER.len()
    } else {
        at.offset
    };

    let files = Overlay::new(at.files).with(at.path, text.as_str());
    let mut found = analyze(&files, at.path, |analysis| {
        let request = CompletionContext {
            analysis,
            at: Cursor {
                files: &files,
                ..at
            },
            tokens: &tokens,
            position,
            scope: analysis.scope_at(start),
        };
        if is_quoted {
            Some(choices(request.field()?).collect())
        } else {
            request.completions()
        }
    })?;
    let mut seen = HashSet::new();
    found.retain(|each: &Completion| {
        each.label != tokens.text(position) && seen.insert((each.label.clone(), each.role as u8))
    });
    Some((start..end, found))
}

/// The position at which completions are asked for, in the text that has the placeholder.
struct CompletionContext<'s, 'a> {
    analysis: &'s Analysis<'a>,
    at: Cursor<'s>,
    tokens: &'s Tokens<'s>,
    /// The index of the token that is being typed.
    position: usize,
    scope: ScopeId,
}

impl<'a> CompletionContext<'_, 'a> {
    /// The completions for a name, or `None` where nothing can be suggested.
    fn completions(&self) -> Option<Vec<Completion>> {
        let CompletionContext {
            tokens, position, ..
        } = *self;
        let last = position.wrapping_sub(1);
        if context::starts_entry(tokens, position) {
            return self.entry_completions();
        }
        if tokens.text(context::entry_start(tokens, position)) == "use" {
            let prefix = match tokens.text(last) {
                "use" => "std.",
                "." => "",
                _ => return None,
            };
            return Some(
                LIBRARY
                    .iter()
                    .map(|(name, _)| Completion::word(&format!("{prefix}{name}"), Role::Module))
                    .collect(),
            );
        }
        match (tokens.kind(last), tokens.text(last)) {
            (Token::Dot, _) => Some(self.members().unwrap_or_else(|| self.columns())),
            (_, "/") if context::takes_unit(tokens, position) => {
                Some(self.units(&[]).chain(self.values()).collect())
            }
            _ if context::takes_unit(tokens, position) => {
                Some(self.units(COMPOUND_UNITS).collect())
            }
            (Token::Colon, _)
                if matches!(context::enclosing(tokens, position), Enclosing::Parameters) =>
            {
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

    /// The completions at the start of an item, a statement, an argument or a field.
    fn entry_completions(&self) -> Option<Vec<Completion>> {
        match context::enclosing(self.tokens, self.position) {
            Enclosing::Items => Some(self.item_starts()),
            Enclosing::Statements => {
                let keywords = keywords(|word| matches!(word, "let" | "if"));
                Some(keywords.chain(self.values()).collect())
            }
            Enclosing::Arguments(path) => self.arguments(&path),
            Enclosing::Parameters => None,
            Enclosing::Values => Some(self.values()),
            braces @ (Enclosing::Fields(_) | Enclosing::RouteFields) => {
                Some(self.missing_fields(self.fields_owner(braces)?))
            }
        }
    }

    /// Templates, kinds, keywords, and the values that may start a route.
    fn item_starts(&self) -> Vec<Completion> {
        let templates = self
            .declared()
            .filter(|&symbol| self.analysis.role(symbol) == Role::Kind);
        let kinds = Kind::ALL
            .iter()
            .copied()
            .filter(|&kind| kind != Kind::Route && !kind.is_part())
            .map(Symbol::Kind);
        templates
            .chain(kinds)
            .map(|kind| self.completion_for(kind))
            .chain(keywords(|_| true))
            .chain(self.values())
            .collect()
    }

    /// Values, and then the names of the parameters of the function at `path`. Of a built-in, only
    /// the optional ones are named.
    fn arguments(&self, path: &[PathSegment]) -> Option<Vec<Completion>> {
        let analysis = self.analysis;
        let names: Vec<&str> = match analysis.resolve_path(self.scope, Space::Function, path) {
            Some(Symbol::Builtin(builtin)) => builtin.parameters()[builtin.required()..].to_vec(),
            Some(Symbol::Declared(id)) => analysis
                .parameters(analysis.scope_of(id)?)
                .map(|parameter| analysis.name(parameter))
                .collect(),
            _ => Vec::new(),
        };
        let named = names
            .into_iter()
            .map(|name| self.with_colon(Completion::word(name, Role::Field)));
        Some(self.values().into_iter().chain(named).collect())
    }

    /// The fields that are not yet given, the required ones first.
    fn missing_fields(&self, owner: Owner<'a>) -> Vec<Completion> {
        let given = self.given_fields();
        let is_optional = |symbol: &Symbol| match symbol {
            Symbol::Field(field) => field.absent != Absent::Required,
            _ => false,
        };
        let mut fields = self.analysis.fields(owner);
        fields.retain(|&field| !given.contains(&self.analysis.name(field)));
        fields.sort_by_key(is_optional);
        fields
            .into_iter()
            .map(|field| self.with_colon(self.completion_for(field)))
            .collect()
    }

    /// The completion with a colon after it, unless the text has that already.
    fn with_colon(&self, mut completion: Completion) -> Completion {
        if self.tokens.kind_ahead(self.position, 1) != Token::Colon {
            completion.insert += ": ";
        }
        completion
    }

    /// The kind or template whose fields the braces hold.
    fn fields_owner(&self, enclosing: Enclosing) -> Option<Owner<'a>> {
        match enclosing {
            Enclosing::RouteFields => Some(Owner::Element(Kind::Route)),
            Enclosing::Fields(path)
                if let [PathSegment::Name(name)] = path[..]
                    && let Some(kind) = Kind::of_settings(name) =>
            {
                Some(Owner::Element(kind))
            }
            Enclosing::Fields(path) => {
                match self.analysis.resolve_path(self.scope, Space::Kind, &path)? {
                    Symbol::Kind(kind) => Some(Owner::Element(kind)),
                    Symbol::Declared(id) => self.analysis.scope_of(id).map(Owner::Instance),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The names of the fields between the same braces, before and after the cursor.
    fn given_fields(&self) -> Vec<&str> {
        let tokens = self.tokens;
        let mut depth = 0;
        let end = (self.position..tokens.list.len()).find(|&index| {
            depth += i32::from(matches!(tokens.kind(index), Token::Open(_)));
            depth -= i32::from(matches!(tokens.kind(index), Token::Close(_)));
            depth < 0
        });
        let colons = context::siblings_before(tokens, end.unwrap_or(self.position))
            .filter(|&index| tokens.kind(index) == Token::Colon);
        colons
            .map(|colon| tokens.text(colon.wrapping_sub(1)))
            .collect()
    }

    /// The field whose value is being written, looking out through at most three brackets.
    fn field(&self) -> Option<&'static FieldSpec> {
        let outward = std::iter::successors(Some(self.position), |&position| {
            context::opener(self.tokens, position)
        });
        outward.take(4).find_map(|position| {
            let name = self
                .tokens
                .text(context::entry_start(self.tokens, position));
            let owner = self.fields_owner(context::enclosing(self.tokens, position))?;
            match self.analysis.field(owner, name)? {
                Symbol::Field(field) => Some(field),
                _ => None,
            }
        })
    }

    /// The members of the path before the `.`, if declarations alone can tell them.
    fn members(&self) -> Option<Vec<Completion>> {
        let path = context::path_before(self.tokens, self.position - 1)?;
        let owner = match &path[..] {
            [PathSegment::Name("self"), rest @ ..] => {
                let own = self
                    .analysis
                    .nodes_at(self.at.offset)
                    .into_iter()
                    .rev()
                    .find_map(|node| node.element());
                self.analysis
                    .follow_path(self.analysis.owner_of_element(own?)?, rest)
            }
            _ => self.analysis.owner_of_path(self.scope, &path),
        };
        Some(
            self.analysis
                .members(owner?)
                .into_iter()
                .map(|member| self.completion_for(member))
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
        let observation = compiler::observe(self.at.files, self.at.path, &[target]);
        observation
            .observed_values
            .iter()
            .flat_map(|observed_value| &observed_value.members)
            .map(|name| Completion::word(name, Role::Field))
            .collect()
    }

    /// The model's own names that are in scope, without those that only a broken item seems to
    /// declare.
    fn declared(&self) -> impl Iterator<Item = Symbol<'a>> {
        let analysis = self.analysis;
        let is_sound = |symbol: &Symbol| match *symbol {
            Symbol::Declared(id) => {
                analysis.site(id).item.is_some()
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

    /// All that can start a value, with what suits the field first.
    fn values(&self) -> Vec<Completion> {
        let analysis = self.analysis;
        let field = self.field();
        let accepts = match self.tokens.text(self.position.wrapping_sub(1)) {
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
        let suits_field = |symbol| match (accepts, analysis.owner_of_symbol(symbol)) {
            (
                Some(Accepts::Element(kinds) | Accepts::Elements(kinds)),
                Some(Owner::Element(kind)),
            ) => kinds.has(kind),
            (Some(Accepts::LoadType), Some(Owner::Element(Kind::Load))) => true,
            (Some(Accepts::Fleets), Some(Owner::Element(Kind::Vehicle))) => true,
            (Some(Accepts::Needs), Some(Owner::Element(Kind::Resource))) => true,
            _ => false,
        };
        symbols.sort_by_cached_key(|&symbol| !suits_field(symbol));
        let mut found: Vec<_> = field.into_iter().flat_map(choices).collect();
        let words =
            ["true", "false", "not", "if"].map(|word| Completion::word(word, Role::Keyword));
        found.extend(
            symbols
                .into_iter()
                .map(|symbol| self.completion_for(symbol)),
        );
        let keywords_at = if accepts == Some(Accepts::Bool) {
            0
        } else {
            found.len()
        };
        found.splice(keywords_at..keywords_at, words);
        found
    }

    /// The named units and `more`, with those of the field's dimension first.
    fn units(&self, more: &[&'static str]) -> impl Iterator<Item = Completion> {
        let wanted = self.field().and_then(|field| match field.accepts {
            Accepts::Quantity(dimension, _) | Accepts::PerAxis(dimension, _) => Some(dimension),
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

    fn completion_for(&self, symbol: Symbol<'a>) -> Completion {
        let analysis = self.analysis;
        let name = analysis.name(symbol);
        let role = analysis.role(symbol);
        let (detail, doc) = analysis.summary(symbol);
        let ends_line = matches!(
            self.tokens.kind_ahead(self.position, 1),
            Token::LineEnd | Token::Close(_)
        );
        let snippet = match symbol {
            Symbol::Kind(kind) if ends_line => Some(phrases::skeleton(kind, phrases::placeholder)),
            _ if role == Role::Function && self.tokens.text(self.position + 1) != "(" => {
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

/// The texts that a field accepts, in quotes.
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
