//! Turns each request into a call of `ide`, and what that gives into an answer.

use std::collections::HashMap;
use std::path::PathBuf;

use diorama_base::source::{FileId, Sources};
use diorama_ide::{self as ide, Cursor, OutlineEntry, Overlay};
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
use super::line_index::LineIndex;
use super::problems::Problems;
use super::{parse_params, response_error, roles};

/// The result of a request, or its error.
type Answer = Result<Json, ResponseError>;

/// Answers any request but those of the life cycle.
pub fn answer(
    method: &str,
    params: Json,
    client: &Client,
    documents: &Documents,
    problems: &Problems,
) -> Answer {
    let handler: fn(&FileRequest) -> Answer = match method {
        "workspace/symbol" => {
            let query: String = parse_params(params["query"].clone())?;
            return workspace_symbols(&query, client, documents);
        }
        "textDocument/codeAction" => {
            return code_actions(parse_params(params)?, documents, problems);
        }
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
            return Err(response_error(
                ErrorCode::MethodNotFound,
                format!("there is no method `{method}`"),
            ));
        }
    };
    let TextDocumentIdentifier { uri } = parse_params(params["textDocument"].clone())?;
    let files = documents.files();
    let path = path_of(&uri);
    let mut sources = Sources::default();
    let Ok(file) = sources.load(&files, &path) else {
        return Ok(Json::Null);
    };
    let text = sources.text(file);
    handler(&FileRequest {
        params,
        client,
        documents,
        files,
        uri,
        path,
        text,
        lines: LineIndex::new(text),
    })
}

/// A request about one file.
struct FileRequest<'a> {
    params: Json,
    client: &'a Client,
    documents: &'a Documents,
    files: Overlay<'static>,
    uri: Uri,
    path: PathBuf,
    text: &'a str,
    lines: LineIndex<'a>,
}

impl FileRequest<'_> {
    fn cursor(&self) -> Result<Cursor<'_>, ResponseError> {
        let offset = self
            .lines
            .offset(parse_params(self.params["position"].clone())?);
        Ok(Cursor {
            files: &self.files,
            path: &self.path,
            offset,
        })
    }

    /// The models that may use this file: those that are open, and those near it on disk.
    fn other_models(&self) -> Vec<PathBuf> {
        let mut models = [self.documents.paths(), self.client.models_near(&self.path)].concat();
        models.sort();
        models.dedup();
        models
    }

    /// Converts locations to the protocol's form. Each run of them in one file shares a line index.
    fn locations(&self, places: &[ide::Location]) -> Vec<Location> {
        let of_one_file = |places: &[ide::Location]| {
            let uri = self.documents.uri_of(&places[0])?;
            let lines = LineIndex::new(&places[0].text);
            let convert = |place: &ide::Location| {
                Location::new(uri.clone(), lines.range(place.range.clone()))
            };
            Some(places.iter().map(convert).collect::<Vec<_>>())
        };
        places
            .chunk_by(|one, next| one.path == next.path)
            .filter_map(of_one_file)
            .flatten()
            .collect()
    }
}

fn completion(request: &FileRequest) -> Answer {
    let (replaced, completions) = ide::complete(request.cursor()?).unwrap_or_default();
    let range = request.lines.range(replaced);
    let takes_snippets = request
        .client
        .supports("/textDocument/completion/completionItem/snippetSupport");
    let items = completions.into_iter().enumerate().map(|(rank, one)| {
        let snippet = one.snippet.filter(|_| takes_snippets);
        let doc = Some(one.doc).filter(|doc| !doc.is_empty());
        let formats = "/textDocument/completion/completionItem/documentationFormat";
        CompletionItem {
            label: one.label,
            kind: Some(roles::icon(one.role)),
            detail: Some(one.detail).filter(|detail| !detail.is_empty()),
            documentation: doc
                .map(|doc| Documentation::MarkupContent(request.client.markup(formats, doc))),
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

fn hover(request: &FileRequest) -> Answer {
    let Some((word, text)) = ide::hover(request.cursor()?) else {
        return Ok(Json::Null);
    };
    let contents = request
        .client
        .markup("/textDocument/hover/contentFormat", text);
    Ok(json!({ "contents": contents, "range": request.lines.range(word) }))
}

fn signature_help(request: &FileRequest) -> Answer {
    let Some(signature) = ide::signature(request.cursor()?) else {
        return Ok(Json::Null);
    };
    let takes_offsets = request.client.supports(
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

fn definition(request: &FileRequest) -> Answer {
    let found = ide::definition(request.cursor()?);
    let locations = request.locations(found.as_slice());
    Ok(json!(locations.first()))
}

fn references(request: &FileRequest) -> Answer {
    let ReferenceParams { context, .. } = parse_params(request.params.clone())?;
    let found = ide::references(request.cursor()?, &request.other_models()).into_iter();
    let wanted = found
        .filter(|one| context.include_declaration || !one.is_declaration)
        .map(|one| one.location);
    Ok(json!(request.locations(&wanted.collect::<Vec<_>>())))
}

fn highlights(request: &FileRequest) -> Answer {
    let own = ide::references(request.cursor()?, &[])
        .into_iter()
        .filter(|one| one.location.path == request.path);
    Ok(own
        .map(|one| json!({ "range": request.lines.range(one.location.range) }))
        .collect())
}

fn prepare_rename(request: &FileRequest) -> Answer {
    let name = ide::renamable(request.cursor()?)
        .map_err(|why| response_error(ErrorCode::RequestFailed, why))?;
    Ok(json!(request.lines.range(name)))
}

fn rename(request: &FileRequest) -> Answer {
    let RenameParams { new_name, .. } = parse_params(request.params.clone())?;
    let places = ide::rename(request.cursor()?, &request.other_models(), &new_name)
        .map_err(|why| response_error(ErrorCode::RequestFailed, why))?;
    let mut changes: HashMap<Uri, Vec<TextEdit>> = HashMap::new();
    for Location { uri, range } in request.locations(&places) {
        changes
            .entry(uri)
            .or_default()
            .push(TextEdit::new(range, new_name.clone()));
    }
    Ok(json!({ "changes": changes }))
}

fn document_symbols(request: &FileRequest) -> Answer {
    let headings = ide::outline(&request.files, &request.path);
    let hierarchy = "/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport";
    if request.client.supports(hierarchy) {
        Ok(nested_symbols(&headings, &request.lines))
    } else {
        Ok(flat_symbols(&headings, "", &request.uri, &request.lines).into())
    }
}

/// An outline as the protocol's tree of `DocumentSymbol`s.
fn nested_symbols(headings: &[OutlineEntry], lines: &LineIndex) -> Json {
    let symbol = |heading: &OutlineEntry| {
        json!({
            "name": heading.name,
            "detail": heading.detail,
            "kind": roles::symbol_kind(heading.role),
            "range": lines.range(heading.whole.clone()),
            "selectionRange": lines.range(heading.name_range.clone()),
            "children": nested_symbols(&heading.inner, lines),
        })
    };
    headings.iter().map(symbol).collect()
}

/// An outline as the protocol's list of `SymbolInformation`s.
fn flat_symbols(
    headings: &[OutlineEntry],
    container: &str,
    uri: &Uri,
    lines: &LineIndex,
) -> Vec<Json> {
    let mut symbols = Vec::new();
    for heading in headings {
        symbols.push(json!({
            "name": heading.name,
            "kind": roles::symbol_kind(heading.role),
            "location": Location::new(uri.clone(), lines.range(heading.whole.clone())),
            "containerName": container,
        }));
        symbols.extend(flat_symbols(&heading.inner, &heading.name, uri, lines));
    }
    symbols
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
            symbols.extend(flat_symbols(
                &ide::outline(&files, &path),
                "",
                &documents.uri(&path),
                &LineIndex::new(sources.text(file)),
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

/// Gives five numbers for each token, with its position relative to the token before.
fn semantic_tokens(request: &FileRequest) -> Answer {
    let mut data = Vec::new();
    let mut last = Position::default();
    for (bytes, role) in ide::highlight(&request.files, &request.path) {
        let range = request.lines.range(bytes);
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

/// Gives one edit, of the lines from the first that changes to the last. A text with a mistake gets
/// none.
fn formatting(request: &FileRequest) -> Answer {
    let Ok(new) = syntax::format(FileId(0), request.text) else {
        return Ok(Json::Null);
    };
    if new == request.text {
        return Ok(json!([]));
    }
    let head = common_bytes(
        request.text.split_inclusive('\n'),
        new.split_inclusive('\n'),
    );
    let old = &request.text[head..];
    let new = &new[head..];
    let tail = common_bytes(
        old.split_inclusive('\n').rev(),
        new.split_inclusive('\n').rev(),
    );
    let range = request.lines.range(head..request.text.len() - tail);
    let edit = TextEdit::new(range, new[..new.len() - tail].to_owned());
    Ok(json!([edit]))
}

/// The length of the lines that two texts have in common before the first that differs.
fn common_bytes<'a>(
    old: impl Iterator<Item = &'a str>,
    new: impl Iterator<Item = &'a str>,
) -> usize {
    old.zip(new)
        .take_while(|(old, new)| old == new)
        .map(|(old, _)| old.len())
        .sum()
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
