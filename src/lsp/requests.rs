//! Turns each request into a call of `ide`, and what that gives into an answer.

use std::collections::HashMap;
use std::path::PathBuf;

use diorama_base::source::{FileId, Sources};
use diorama_ide::{self as ide, Cursor, Heading, Overlay};
use diorama_syntax as syntax;
use gen_lsp_types::{
    CodeActionKind, CodeActionParams, CompletionItem, CompletionItemTextEdit, Documentation,
    InsertTextFormat, Location, Position, ReferenceParams, RenameParams, TextDocumentIdentifier,
    TextEdit, Uri,
};
use lsp_server::{ErrorCode, ResponseError};
use serde_json::{Value as Json, json};

use super::client::Client;
use super::documents::{Documents, path_of};
use super::lines::Lines;
use super::problems::Problems;
use super::{parsed, refusal, roles};

type Answer = Result<Json, ResponseError>;

pub fn answer(
    method: &str,
    params: Json,
    client: &Client,
    documents: &Documents,
    problems: &Problems,
) -> Answer {
    let handler: fn(&Asked) -> Answer = match method {
        "workspace/symbol" => {
            return workspace_symbols(
                &parsed::<String>(params["query"].clone())?,
                client,
                documents,
            );
        }
        "textDocument/codeAction" => return code_actions(parsed(params)?, documents, problems),
        "textDocument/completion" => completion,
        "textDocument/hover" => hover,
        "textDocument/signatureHelp" => signature_help,
        "textDocument/definition" => definition,
        "textDocument/references" => references,
        "textDocument/documentHighlight" => highlights,
        "textDocument/prepareRename" => prepare_rename,
        "textDocument/rename" => rename,
        "textDocument/documentSymbol" => document_symbols,
        "textDocument/semanticTokens/full" => semantic_tokens,
        "textDocument/formatting" => formatting,
        _ => {
            return Err(refusal(
                ErrorCode::MethodNotFound,
                format!("there is no method `{method}`"),
            ));
        }
    };
    let TextDocumentIdentifier { uri } = parsed(params["textDocument"].clone())?;
    let files = documents.files();
    let path = path_of(&uri);
    let mut sources = Sources::default();
    let Ok(file) = sources.load(&files, &path) else {
        return Ok(Json::Null);
    };
    let text = sources.text(file);
    handler(&Asked {
        params,
        client,
        documents,
        files,
        uri,
        path,
        text,
        lines: Lines::new(text),
    })
}

/// A request about one file.
struct Asked<'a> {
    params: Json,
    client: &'a Client,
    documents: &'a Documents,
    files: Overlay<'static>,
    uri: Uri,
    path: PathBuf,
    text: &'a str,
    lines: Lines<'a>,
}

impl Asked<'_> {
    fn cursor(&self) -> Result<Cursor<'_>, ResponseError> {
        let offset = self.lines.offset(parsed(self.params["position"].clone())?);
        Ok(Cursor {
            files: &self.files,
            path: &self.path,
            offset,
        })
    }

    fn other_models(&self) -> Vec<PathBuf> {
        let mut models = [self.documents.paths(), self.client.models_near(&self.path)].concat();
        models.sort();
        models.dedup();
        models
    }

    fn locations(&self, places: &[ide::Location]) -> Vec<Location> {
        let of_one_file = |places: &[ide::Location]| {
            let uri = self.documents.uri_of(&places[0])?;
            let lines = Lines::new(&places[0].text);
            Some(Vec::from_iter(places.iter().map(|place| {
                Location::new(uri.clone(), lines.range(place.range.clone()))
            })))
        };
        places
            .chunk_by(|one, next| one.path == next.path)
            .filter_map(of_one_file)
            .flatten()
            .collect()
    }
}

fn completion(asked: &Asked) -> Answer {
    let (replaced, completions) = ide::complete(asked.cursor()?).unwrap_or_default();
    let range = asked.lines.range(replaced);
    let takes_snippets = asked
        .client
        .can("/textDocument/completion/completionItem/snippetSupport");
    let items = completions.into_iter().enumerate().map(|(rank, one)| {
        let snippet = one.snippet.filter(|_| takes_snippets);
        let doc = Some(one.doc).filter(|doc| !doc.is_empty());
        let formats = "/textDocument/completion/completionItem/documentationFormat";
        CompletionItem {
            label: one.label,
            kind: Some(roles::icon(one.role)),
            detail: Some(one.detail).filter(|detail| !detail.is_empty()),
            documentation: doc
                .map(|doc| Documentation::MarkupContent(asked.client.markup(formats, doc))),
            sort_text: Some(format!("{rank:07}")),
            insert_text_format: snippet.is_some().then_some(InsertTextFormat::Snippet),
            text_edit: Some(CompletionItemTextEdit::TextEdit(TextEdit::new(
                range,
                snippet.unwrap_or(one.insert),
            ))),
            ..CompletionItem::default()
        }
    });
    Ok(json!(items.collect::<Vec<_>>()))
}

fn hover(asked: &Asked) -> Answer {
    let Some((word, text)) = ide::hover(asked.cursor()?) else {
        return Ok(Json::Null);
    };
    Ok(
        json!({ "contents": asked.client.markup("/textDocument/hover/contentFormat", text), "range": asked.lines.range(word) }),
    )
}

fn signature_help(asked: &Asked) -> Answer {
    let Some(signature) = ide::signature(asked.cursor()?) else {
        return Ok(Json::Null);
    };
    let takes_offsets = asked.client.can(
        "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
    );
    let width = |text: &str| text.encode_utf16().count();
    let mut start = width(&signature.name) + "(".len();
    let parameters = signature.parameters.iter().map(|parameter| {
        let label = if takes_offsets {
            json!([start, start + width(parameter)])
        } else {
            json!(parameter)
        };
        start += width(parameter) + ", ".len();
        json!({ "label": label })
    });
    let only = json!({
        "label": format!("{}({})", signature.name, signature.parameters.join(", ")),
        "documentation": signature.doc,
        "parameters": parameters.collect::<Vec<_>>(),
    });
    let active = signature.active.unwrap_or(signature.parameters.len());
    Ok(json!({ "signatures": [only], "activeSignature": 0, "activeParameter": active }))
}

fn definition(asked: &Asked) -> Answer {
    Ok(json!(
        asked
            .locations(ide::definition(asked.cursor()?).as_slice())
            .first()
    ))
}

fn references(asked: &Asked) -> Answer {
    let ReferenceParams { context, .. } = parsed(asked.params.clone())?;
    let found = ide::references(asked.cursor()?, &asked.other_models()).into_iter();
    let wanted = found
        .filter(|one| context.include_declaration || !one.is_declaration)
        .map(|one| one.location);
    Ok(json!(asked.locations(&wanted.collect::<Vec<_>>())))
}

fn highlights(asked: &Asked) -> Answer {
    let own = ide::references(asked.cursor()?, &[])
        .into_iter()
        .filter(|one| one.location.path == asked.path);
    Ok(own
        .map(|one| json!({ "range": asked.lines.range(one.location.range) }))
        .collect())
}

fn prepare_rename(asked: &Asked) -> Answer {
    let name =
        ide::renamable(asked.cursor()?).map_err(|why| refusal(ErrorCode::RequestFailed, why))?;
    Ok(json!(asked.lines.range(name)))
}

fn rename(asked: &Asked) -> Answer {
    let RenameParams { new_name, .. } = parsed(asked.params.clone())?;
    let places = ide::rename(asked.cursor()?, &asked.other_models(), &new_name);
    let mut changes: HashMap<Uri, Vec<TextEdit>> = HashMap::new();
    for Location { uri, range } in
        asked.locations(&places.map_err(|why| refusal(ErrorCode::RequestFailed, why))?)
    {
        changes
            .entry(uri)
            .or_default()
            .push(TextEdit::new(range, new_name.clone()));
    }
    Ok(json!({ "changes": changes }))
}

fn document_symbols(asked: &Asked) -> Answer {
    let headings = ide::outline(&asked.files, &asked.path);
    Ok(
        match asked
            .client
            .can("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport")
        {
            true => nested(&headings, &asked.lines),
            false => flat(&headings, "", &asked.uri, &asked.lines).into(),
        },
    )
}

fn nested(headings: &[Heading], lines: &Lines) -> Json {
    let symbol = |heading: &Heading| {
        json!({
            "name": heading.name,
            "detail": heading.detail,
            "kind": roles::symbol_kind(heading.role),
            "range": lines.range(heading.whole.clone()),
            "selectionRange": lines.range(heading.name_range.clone()),
            "children": nested(&heading.inner, lines),
        })
    };
    headings.iter().map(symbol).collect()
}

fn flat(headings: &[Heading], container: &str, uri: &Uri, lines: &Lines) -> Vec<Json> {
    let symbols = headings.iter().flat_map(|heading| {
        let location = Location::new(uri.clone(), lines.range(heading.whole.clone()));
        let kind = roles::symbol_kind(heading.role);
        let own = json!({ "name": heading.name, "kind": kind, "location": location, "containerName": container });
        [own].into_iter().chain(flat(&heading.inner, &heading.name, uri, lines))
    });
    symbols.collect()
}

fn workspace_symbols(query: &str, client: &Client, documents: &Documents) -> Answer {
    let files = documents.files();
    let query = query.to_lowercase();
    let closed = client
        .models()
        .into_iter()
        .filter(|path| documents.at(path).is_none());
    let mut symbols = Vec::new();
    for path in documents.paths().into_iter().chain(closed) {
        let mut sources = Sources::default();
        if let Ok(file) = sources.load(&files, &path) {
            symbols.extend(flat(
                &ide::outline(&files, &path),
                "",
                &documents.uri(&path),
                &Lines::new(sources.text(file)),
            ));
        }
    }
    symbols.retain(|symbol| {
        symbol["name"]
            .as_str()
            .is_some_and(|name| name.to_lowercase().contains(&query))
    });
    Ok(symbols.into())
}

fn semantic_tokens(asked: &Asked) -> Answer {
    let mut data = Vec::new();
    let mut last = Position::default();
    for (stretch, role) in ide::highlight(&asked.files, &asked.path) {
        let range = asked.lines.range(stretch);
        let Position { line, character } = range.start;
        let column = if line == last.line {
            character - last.character
        } else {
            character
        };
        data.extend([
            line - last.line,
            column,
            range.end.character - character,
            roles::token_type(role),
            0,
        ]);
        last = range.start;
    }
    Ok(json!({ "data": data }))
}

/// One edit, of the lines from the first that changes to the last. A text with a mistake gets none.
fn formatting(asked: &Asked) -> Answer {
    let Ok(new) = syntax::format(FileId(0), asked.text) else {
        return Ok(Json::Null);
    };
    let same =
        |old: &mut dyn Iterator<Item = &str>, new: &mut dyn Iterator<Item = &str>| -> usize {
            old.zip(new)
                .take_while(|(old, new)| old == new)
                .map(|(old, _)| old.len())
                .sum()
        };
    let head = same(
        &mut asked.text.split_inclusive('\n'),
        &mut new.split_inclusive('\n'),
    );
    let old = &asked.text[head..];
    let new = &new[head..];
    let tail = same(
        &mut old.split_inclusive('\n').rev(),
        &mut new.split_inclusive('\n').rev(),
    );
    let edit = TextEdit::new(
        asked.lines.range(head..asked.text.len() - tail),
        new[..new.len() - tail].to_owned(),
    );
    Ok(json!(Vec::from_iter((old != new).then_some(edit))))
}

fn code_actions(params: CodeActionParams, documents: &Documents, problems: &Problems) -> Answer {
    let is_quick_fix =
        |kind: &CodeActionKind| matches!(kind, CodeActionKind::QuickFix | CodeActionKind::Empty);
    if params
        .context
        .only
        .is_some_and(|kinds| !kinds.iter().any(is_quick_fix))
    {
        return Ok(json!([]));
    }
    Ok(problems
        .quick_fixes(&params.text_document.uri, params.range, documents)
        .into())
}
