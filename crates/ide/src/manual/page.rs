//! A piece of the manual, and its two renderings.

use anstyle::{AnsiColor, Style};

const WIDTH: usize = 100;

/// Its texts are Markdown, with no markup but backticks.
pub struct Page {
    pub title: String,
    blocks: Vec<Block>,
}

enum Block {
    Text(String),
    Code(String),
    /// A row has a name first and a description last.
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

    /// Doc comments break their lines anywhere, so the words are joined again.
    pub fn text(mut self, text: &str) -> Page {
        self.blocks.push(Block::Text(
            text.split_whitespace().collect::<Vec<_>>().join(" "),
        ));
        self
    }

    pub fn code(mut self, code: impl Into<String>) -> Page {
        self.blocks.push(Block::Code(code.into()));
        self
    }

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

    /// Without the title.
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

    /// With ANSI styles.
    pub fn terminal(&self) -> String {
        let bold = Style::new().bold();
        let name = AnsiColor::Cyan.on_default();
        let mut parts = vec![format!("{bold}{}{bold:#}\n", self.title)];
        for block in &self.blocks {
            parts.push(match block {
                Block::Text(text) => wrapped(text, 2) + "\n",
                Block::Code(code) => code
                    .lines()
                    .map(|line| format!("    {name}{line}{name:#}\n"))
                    .collect(),
                Block::Table { columns, rows } => {
                    let first = |row: &[String]| {
                        row.first()
                            .map_or(String::new(), |cell| cell.replace('`', ""))
                    };
                    let width = rows
                        .iter()
                        .map(|row| first(row).chars().count())
                        .max()
                        .unwrap_or(0);
                    let lines = rows.iter().map(|row| {
                        let rest = wrapped(&sentences(columns, row), width + 6);
                        format!(
                            "    {name}{:width$}{name:#}  {}\n",
                            first(row),
                            rest.trim_start()
                        )
                    });
                    format!(
                        "  {bold}{}{bold:#}\n{}",
                        columns.first().unwrap_or(&""),
                        lines.collect::<String>()
                    )
                }
            });
        }
        parts.join("\n")
    }
}

/// A row without its name: the description, and then the other cells under the names of their columns.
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
