//! A page of the manual, and its renderings as Markdown and for a terminal.

use anstyle::{AnsiColor, Style};

/// The width at which text is wrapped in a terminal.
const WIDTH: usize = 100;
/// The style of titles and of the headings of tables.
const HEADING_STYLE: Style = Style::new().bold();
/// The style of examples and of names.
const CODE_STYLE: Style = AnsiColor::Cyan.on_default();

/// A titled piece of the manual. Its texts are Markdown, with no markup but backticks.
pub struct Page {
    pub title: String,
    blocks: Vec<Block>,
}

/// A paragraph, an example or a table.
enum Block {
    Text(String),
    Code(String),
    /// A table, each of whose rows has a name first and a description last.
    Table {
        columns: &'static [&'static str],
        rows: Vec<Vec<String>>,
    },
}

impl Page {
    pub fn new(title: impl Into<String>) -> Page {
        Page {
            title: title.into(),
            blocks: Vec::new(),
        }
    }

    /// Adds a paragraph. Doc comments break their lines anywhere, so the words are joined again.
    pub fn text(mut self, text: &str) -> Page {
        self.blocks.push(Block::Text(
            text.split_whitespace().collect::<Vec<_>>().join(" "),
        ));
        self
    }

    /// Adds an example.
    pub fn code(mut self, code: impl Into<String>) -> Page {
        self.blocks.push(Block::Code(code.into()));
        self
    }

    /// Adds a table, unless it has no rows.
    pub fn table(
        mut self,
        columns: &'static [&'static str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Page {
        let rows: Vec<_> = rows.into_iter().collect();
        if !rows.is_empty() {
            self.blocks.push(Block::Table { columns, rows });
        }
        self
    }

    /// The page as Markdown, without its title.
    pub fn markdown(&self) -> String {
        let block = |block: &Block| match block {
            Block::Text(text) => text.clone(),
            Block::Code(code) if code.contains('\n') => format!("```text\n{code}\n```"),
            Block::Code(code) => format!("`{code}`"),
            Block::Table { columns, rows } => {
                let head = [columns.join(" | "), vec!["---"; columns.len()].join(" | ")];
                let lines = head
                    .into_iter()
                    .chain(rows.iter().map(|row| row.join(" | ")));
                lines
                    .map(|line| format!("| {line} |"))
                    .collect::<Vec<_>>()
                    .join("\n")
            }
        };
        self.blocks
            .iter()
            .map(block)
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    /// The page for a terminal, with ANSI styles.
    pub fn terminal(&self) -> String {
        let bold = HEADING_STYLE;
        let name = CODE_STYLE;
        let mut parts = vec![format!("{bold}{}{bold:#}\n", self.title)];
        for block in &self.blocks {
            parts.push(match block {
                Block::Text(text) => wrapped(text, 2) + "\n",
                Block::Code(code) => code
                    .lines()
                    .map(|line| format!("    {name}{line}{name:#}\n"))
                    .collect(),
                Block::Table { columns, rows } => terminal_table(columns, rows),
            });
        }
        parts.join("\n")
    }
}

/// A table as a list of names, each with the rest of its row as wrapped text. A terminal is too
/// narrow for the columns.
fn terminal_table(columns: &[&str], rows: &[Vec<String>]) -> String {
    let bold = HEADING_STYLE;
    let code = CODE_STYLE;
    let name = |row: &[String]| {
        row.first()
            .map_or(String::new(), |cell| cell.replace('`', ""))
    };
    let width = rows
        .iter()
        .map(|row| name(row).chars().count())
        .max()
        .unwrap_or(0);
    let mut text = format!("  {bold}{}{bold:#}\n", columns.first().unwrap_or(&""));
    for row in rows {
        let rest = wrapped(&sentences(columns, row), width + 6);
        text += &format!(
            "    {code}{:width$}{code:#}  {}\n",
            name(row),
            rest.trim_start()
        );
    }
    text
}

/// A row without its name: the description, and then the other cells under the names of their
/// columns.
fn sentences(columns: &[&str], row: &[String]) -> String {
    let [_, middle @ .., description] = row else {
        return String::new();
    };
    let cells = columns
        .iter()
        .skip(1)
        .zip(middle)
        .filter(|(_, cell)| !cell.is_empty());
    cells.fold(description.clone(), |text, (column, cell)| {
        format!("{text} {column}: {cell}.")
    })
}

/// The text indented, and wrapped greedily at [`WIDTH`].
fn wrapped(text: &str, indent: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines
            .last_mut()
            .filter(|line| line.chars().count() + word.chars().count() < WIDTH)
        {
            Some(line) => line.extend([" ", word]),
            None => lines.push(" ".repeat(indent) + word),
        }
    }
    lines.join("\n")
}
