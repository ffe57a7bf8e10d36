//! The text of a layer: indented lines, and values as USD spells them.

use std::fmt::{self, Display, Write};

#[derive(Default)]
pub struct Page {
    text: String,
    depth: usize,
}

impl Page {
    pub fn into_text(self) -> String {
        self.text
    }

    pub fn line(&mut self, line: impl Display) {
        // Writing to a string cannot fail.
        _ = writeln!(self.text, "{:indent$}{line}", "", indent = 4 * self.depth);
    }

    pub fn enter(&mut self, line: impl Display) {
        self.line(line);
        self.depth += 1;
    }

    pub fn leave(&mut self, line: &str) {
        self.depth -= 1;
        self.line(line);
    }

    /// Starts a prim.
    pub fn open(&mut self, heading: impl Display, metadata: &[String]) {
        if !self.text.ends_with("{\n") {
            self.text.push('\n');
        }
        if metadata.is_empty() {
            self.line(heading);
        } else {
            self.enter(format_args!("{heading} ("));
            for entry in metadata.iter() {
                self.line(entry);
            }
            self.leave(")");
        }
        self.enter("{");
    }

    pub fn close(&mut self) {
        self.leave("}");
    }

    /// A single sample is written as the value for all time.
    pub fn attribute(&mut self, kind: &str, name: &str, samples: Vec<(f64, String)>) {
        if let [(_, value)] = samples.as_slice() {
            return self.line(format_args!("{kind} {name} = {value}"));
        }
        self.enter(format_args!("{kind} {name}.timeSamples = {{"));
        for (code, value) in samples {
            self.line(format_args!("{code}: {value},"));
        }
        self.leave("}");
    }
}

pub fn tuple<T: Display>(items: impl IntoIterator<Item = T, IntoIter: Clone>) -> impl Display {
    enclosed(['(', ')'], items.into_iter())
}

pub fn list<T: Display>(items: impl IntoIterator<Item = T, IntoIter: Clone>) -> impl Display {
    enclosed(['[', ']'], items.into_iter())
}

fn enclosed<T: Display>(
    [open, close]: [char; 2],
    items: impl Iterator<Item = T> + Clone,
) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char(open)?;
        for (place, item) in items.clone().enumerate() {
            write!(f, "{}{item}", if place == 0 { "" } else { ", " })?;
        }
        f.write_char(close)
    })
}

/// As a finite `float`, and never −0.
pub fn single(number: f64) -> f32 {
    (number as f32).clamp(f32::MIN, f32::MAX) + 0.0
}

pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => quoted.extend(['\\', letter]),
            // In octal, whose escapes end after three digits.
            _ if letter.is_ascii_control() => quoted += &format!("\\{:03o}", u32::from(letter)),
            _ => quoted.push(letter),
        }
    }
    quoted + "\""
}
