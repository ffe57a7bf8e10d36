//! The text of a layer: indented lines, and values as USD spells them.

use std::fmt::{self, Display, Write};

/// The text of a `.usda` file in the making.
#[derive(Default)]
pub struct LayerText {
    text: String,
    /// The level of indentation.
    depth: usize,
}

impl LayerText {
    pub fn finish(self) -> String {
        self.text
    }

    pub fn line(&mut self, line: impl Display) {
        // Writing to a string cannot fail.
        _ = writeln!(self.text, "{:indent$}{line}", "", indent = 4 * self.depth);
    }

    /// Writes the line `declaration = value`.
    pub fn assign(&mut self, declaration: impl Display, value: impl Display) {
        self.line(format_args!("{declaration} = {value}"));
    }

    /// Writes an attribute of Diorama's own, which does not vary with time.
    pub fn custom(&mut self, type_name: &str, name: &str, value: impl Display) {
        self.assign(format_args!("custom uniform {type_name} {name}"), value);
    }

    /// Writes a line, and indents those after it.
    pub fn enter(&mut self, line: impl Display) {
        self.line(line);
        self.depth += 1;
    }

    /// Ends an indented block with this line.
    pub fn leave(&mut self, line: &str) {
        self.depth -= 1;
        self.line(line);
    }

    /// Starts a prim, after an empty line unless it is the first thing in its parent.
    pub fn open_prim(&mut self, heading: impl Display, metadata: &[String]) {
        if !self.text.ends_with("{\n") {
            self.text.push('\n');
        }
        if metadata.is_empty() {
            self.line(heading);
        } else {
            self.enter(format_args!("{heading} ("));
            for entry in metadata {
                self.line(entry);
            }
            self.leave(")");
        }
        self.enter("{");
    }

    pub fn close_prim(&mut self) {
        self.leave("}");
    }

    /// Writes an attribute from its values at time codes. A single one is the value for all time.
    pub fn attribute(&mut self, type_name: &str, name: &str, samples: Vec<(f64, String)>) {
        if let [(_, value)] = samples.as_slice() {
            self.assign(format_args!("{type_name} {name}"), value);
            return;
        }
        self.enter(format_args!("{type_name} {name}.timeSamples = {{"));
        for (code, value) in samples {
            self.line(format_args!("{code}: {value},"));
        }
        self.leave("}");
    }
}

/// The items as `(a, b, c)`.
pub fn tuple<T: Display>(items: impl IntoIterator<Item = T, IntoIter: Clone>) -> impl Display {
    enclosed(['(', ')'], items.into_iter())
}

/// The items as `[a, b, c]`.
pub fn list<T: Display>(items: impl IntoIterator<Item = T, IntoIter: Clone>) -> impl Display {
    enclosed(['[', ']'], items.into_iter())
}

fn enclosed<T: Display>(
    [open, close]: [char; 2],
    items: impl Iterator<Item = T> + Clone,
) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char(open)?;
        for (index, item) in items.clone().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        f.write_char(close)
    })
}

/// A number as USD's `float`, which is finite and never −0.
pub fn float(number: f64) -> f32 {
    (number as f32).clamp(f32::MIN, f32::MAX) + 0.0
}

/// A text as a string literal.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => quoted.extend(['\\', letter]),
            // An octal escape ends after three digits, whatever follows.
            _ if letter.is_ascii_control() => quoted += &format!("\\{:03o}", u32::from(letter)),
            _ => quoted.push(letter),
        }
    }
    quoted + "\""
}
