//! Line editing at a terminal: history, colours, completion, and entries of several lines.

use std::borrow::Cow;
use std::env;
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use diorama_ide::manual;
use diorama_ide::{self as ide, Cursor, Role};
use diorama_report::text::{BOLD, FAINT, styled};
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{ColorMode, CompletionType, Config, Context, Editor, Helper};

use super::Session;
use super::commands::{COMMANDS, Command};
use super::draft::Draft;
use super::entry::Pending;

pub struct Prompt {
    editor: Editor<Assistant, FileHistory>,
    history: Option<PathBuf>,
}

impl Prompt {
    pub fn new() -> Result<Prompt, ReadlineError> {
        let is_plain =
            anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never;
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .color_mode(if is_plain {
                ColorMode::Disabled
            } else {
                ColorMode::Enabled
            })
            .auto_add_history(true)
            .max_history_size(1000)?;
        let mut editor = Editor::with_config(config.build())?;
        let usual = || env::home_dir().map(|home| home.join(".diorama_history"));
        let history = env::var_os("DIORAMA_HISTORY")
            .map(PathBuf::from)
            .or_else(usual);
        // There may be none yet, and the prompt works without.
        let _ = history.as_ref().map(|path| editor.load_history(path));
        Ok(Prompt { editor, history })
    }

    /// The next entry, or `None` at Ctrl-D. Ctrl-C gives an empty one.
    pub fn read(&mut self, session: &Session) -> Result<Option<String>, ReadlineError> {
        self.editor.set_helper(Some(Assistant {
            draft: session.draft.clone(),
        }));
        match self.editor.readline(">> ") {
            Ok(entry) => {
                let _ = self
                    .history
                    .as_ref()
                    .map(|path| self.editor.append_history(path));
                Ok(Some(entry))
            }
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            Err(ReadlineError::Eof) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

struct Assistant {
    draft: Draft,
}

impl Helper for Assistant {}

impl Hinter for Assistant {
    type Hint = String;
}

impl Validator for Assistant {
    /// Two empty lines end even an entry that is not whole.
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let waits = Pending::is_unfinished(context.input()) && !context.input().ends_with("\n\n");
        Ok(if waits {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        if line.starts_with(':') {
            let (command, rest) = line.split_at(line.find(' ').unwrap_or(line.len()));
            return (styled(BOLD, command) + rest).into();
        }
        let mut shown = String::new();
        let mut end = 0;
        for (stretch, role) in ide::highlight_tokens(line) {
            shown.extend([
                &line[end..stretch.start],
                &styled(style(role), &line[stretch.clone()]),
            ]);
            end = stretch.end;
        }
        (shown + &line[end..]).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

fn style(role: Role) -> Style {
    match role {
        Role::Comment => FAINT,
        Role::Text => AnsiColor::Green.on_default(),
        Role::Number => AnsiColor::Yellow.on_default(),
        Role::Unit => AnsiColor::Cyan.on_default(),
        Role::Keyword => AnsiColor::Magenta.on_default(),
        Role::Kind | Role::Function => AnsiColor::Blue.on_default(),
        _ => Style::new(),
    }
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        end: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let typed = &line[..end];
        let pair = |word: String| Pair {
            display: word.clone(),
            replacement: word,
        };
        let (start, mut found) = match typed.strip_prefix(':').map(|rest| rest.split_once(' ')) {
            None => self.in_code("", typed),
            Some(None) => (
                1,
                COMMANDS
                    .iter()
                    .map(|command| pair(command.name.to_owned()))
                    .collect(),
            ),
            Some(Some((name, argument))) => {
                let before = end - argument.len();
                match Command::named(name)
                    .map(|command| (command.name, command.argument.contains("FILE")))
                {
                    Some((_, true)) => return FilenameCompleter::new().complete_path(line, end),
                    Some(("doc", _)) => (before, manual::names().into_iter().map(pair).collect()),
                    _ => {
                        let (start, found) = self.in_code("expect ", argument);
                        (before + start, found)
                    }
                }
            }
        };
        found.retain(|one| one.replacement.starts_with(&typed[start..]));
        found.sort_by(|one, other| one.display.cmp(&other.display));
        found.dedup_by(|one, other| one.display == other.display);
        Ok((start, found))
    }
}

impl Assistant {
    /// As an editor would complete it, after `lead` on a line below the model.
    fn in_code(&self, lead: &str, typed: &str) -> (usize, Vec<Pair>) {
        let text = format!("{}\n{lead}{typed}", self.draft.text);
        let path = self.draft.path();
        let offset = text.len();
        match ide::complete(Cursor {
            files: &self.draft.files().with(path, text),
            path,
            offset,
        }) {
            None => (0, Vec::new()),
            Some((replaced, found)) => {
                let pairs = found.into_iter().map(|one| Pair {
                    display: one.label,
                    replacement: one.insert,
                });
                (
                    typed.len().saturating_sub(offset - replaced.start),
                    pairs.collect(),
                )
            }
        }
    }
}
