//! The protocol's names for the roles that a word can have.

use diorama_ide::Role;
use gen_lsp_types::{CompletionItemKind as Icon, SymbolKind};

/// The legend of semantic tokens, which refer to it by index.
pub const TOKEN_TYPES: &[&str] = &[
    "comment",
    "string",
    "number",
    "unit",
    "keyword",
    "operator",
    "class",
    "type",
    "namespace",
    "function",
    "variable",
    "parameter",
    "property",
    "event",
];

/// The index of a role in [`TOKEN_TYPES`].
pub fn token_type(role: Role) -> u32 {
    TOKEN_TYPES
        .iter()
        .position(|&name| name == names(role).0)
        .unwrap_or_default() as u32
}

pub fn icon(role: Role) -> Icon {
    names(role).1
}

pub fn symbol_kind(role: Role) -> SymbolKind {
    names(role).2
}

/// The token type, the icon in a list of completions, and the kind of symbol.
fn names(role: Role) -> (&'static str, Icon, SymbolKind) {
    match role {
        Role::Comment => ("comment", Icon::Text, SymbolKind::Null),
        Role::Text => ("string", Icon::EnumMember, SymbolKind::String),
        Role::Number => ("number", Icon::Value, SymbolKind::Number),
        Role::Unit => ("unit", Icon::Unit, SymbolKind::Number),
        Role::Keyword => ("keyword", Icon::Keyword, SymbolKind::Key),
        Role::Operator => ("operator", Icon::Operator, SymbolKind::Operator),
        Role::Kind => ("class", Icon::Class, SymbolKind::Class),
        Role::Type => ("type", Icon::Struct, SymbolKind::Struct),
        Role::Module => ("namespace", Icon::Module, SymbolKind::Module),
        Role::Function => ("function", Icon::Function, SymbolKind::Function),
        Role::Element => ("variable", Icon::Variable, SymbolKind::Object),
        Role::Constant => ("variable", Icon::Constant, SymbolKind::Constant),
        Role::Variable => ("variable", Icon::Variable, SymbolKind::Variable),
        Role::Parameter => ("parameter", Icon::Variable, SymbolKind::Variable),
        Role::Field => ("property", Icon::Field, SymbolKind::Field),
        Role::Result => ("property", Icon::Property, SymbolKind::Property),
        Role::Event => ("event", Icon::Event, SymbolKind::Event),
    }
}
