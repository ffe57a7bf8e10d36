//! Lines up the names and braces of neighbouring elements, and the comments at the ends of
//! neighbouring lines.

/// One line of output, before it is aligned with its neighbours.
#[derive(Default)]
pub struct Line<'a> {
    pub indent: usize,
    pub text: String,
    /// Where its columns start, if the line is one whole element.
    pub element: Option<ElementColumns>,
    /// The comment at its end.
    pub trailing_comment: Option<&'a str>,
}

/// The byte offsets in a line at which an element's parts start, each with the space before it.
#[derive(Clone, Copy)]
pub struct ElementColumns {
    pub name: usize,
    pub brace: Option<usize>,
}

/// The lines as one text, with their columns aligned.
pub fn join(lines: &[Line], line_end: &str) -> String {
    let are_elements = |one: &Line, next: &Line| {
        one.indent == next.indent && one.element.is_some() && next.element.is_some()
    };
    let have_comments = |one: &Line, next: &Line| {
        one.indent == next.indent
            && one.trailing_comment.is_some()
            && next.trailing_comment.is_some()
    };
    let mut aligned = lines.chunk_by(are_elements).flat_map(align_elements);
    let mut whole = String::new();
    for run in lines.chunk_by(have_comments) {
        let texts: Vec<String> = aligned.by_ref().take(run.len()).collect();
        let widest = texts
            .iter()
            .map(|text| text.chars().count())
            .max()
            .unwrap_or(0);
        for (line, text) in run.iter().zip(texts) {
            whole.push_str(&" ".repeat(line.indent));
            match line.trailing_comment {
                Some(comment) => whole.extend([&padded(&text, widest), " ", comment]),
                None => whole.push_str(&text),
            }
            whole.push_str(line_end);
        }
    }
    whole
}

/// The texts of neighbouring elements, padded so that their names and their braces line up.
fn align_elements(run: &[Line]) -> Vec<String> {
    let cells: Vec<[&str; 3]> = run.iter().map(cells).collect();
    let kind_width = cells
        .iter()
        .map(|[kind, ..]| kind.chars().count())
        .max()
        .unwrap_or(0);
    let with_fields = cells.iter().filter(|[.., fields]| !fields.is_empty());
    let name_width = with_fields
        .map(|[_, name, _]| name.chars().count())
        .max()
        .unwrap_or(0);
    let line = |[kind, name, fields]: [&str; 3]| {
        padded(kind, kind_width)
            + &padded(name, if fields.is_empty() { 0 } else { name_width })
            + fields
    };
    cells.into_iter().map(line).collect()
}

/// The kind, the name and the fields of an element. Any other line is all in the first cell.
fn cells<'l>(line: &'l Line) -> [&'l str; 3] {
    let end = line.text.len();
    let name = line.element.map_or(end, |columns| columns.name);
    let brace = line
        .element
        .and_then(|columns| columns.brace)
        .unwrap_or(end)
        .max(name);
    [
        &line.text[..name],
        &line.text[name..brace],
        &line.text[brace..],
    ]
}

fn padded(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(text.chars().count()))
}
