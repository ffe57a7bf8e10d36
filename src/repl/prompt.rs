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

/// The line editor.
pub struct Prompt {
    editor: Editor<EditorHooks, FileHistory>,
    /// The file that keeps the entries between sessions.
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
        if let Some(path) = &history {
            let _ = editor.load_history(path);
        }
        Ok(Prompt { editor, history })
    }

    /// The next entry, or `None` at Ctrl-D. Ctrl-C gives an empty one.
    pub fn read(&mut self, session: &Session) -> Result<Option<String>, ReadlineError> {
        self.editor.set_helper(Some(EditorHooks {
            draft: session.draft.clone(),
        }));
        match self.editor.readline(">> ") {
            Ok(entry) => {
                if let Some(path) = &self.history {
                    let _ = self.editor.append_history(path);
                }
                Ok(Some(entry))
            }
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            Err(ReadlineError::Eof) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// The hooks through which rustyline completes, colours and validates an entry.
struct EditorHooks {
    draft: Draft,
}

impl Helper for EditorHooks {}

impl Hinter for EditorHooks {
    type Hint = String;
}

impl Validator for EditorHooks {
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

impl Highlighter for EditorHooks {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        if line.starts_with(':') {
            let (command, rest) = line.split_at(line.find(' ').unwrap_or(line.len()));
            return (styled(BOLD, command) + rest).into();
        }
        let mut shown = String::new();
        let mut end = 0;
        for (token, role) in ide::highlight_tokens(line) {
            shown += &line[end..token.start];
            shown += &styled(style(role), &line[token.clone()]);
            end = token.end;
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

impl Completer for EditorHooks {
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
            None => self.complete_code("", typed),
            Some(None) => {
                let names = COMMANDS.iter().map(|command| command.name.to_owned());
                (":".len(), names.map(pair).collect())
            }
            Some(Some((name, argument))) => {
                let before = end - argument.len();
                match Command::named(name) {
                    Some(command) if command.argument.contains("FILE") => {
                        return FilenameCompleter::new().complete_path(line, end);
                    }
                    Some(command) if command.name == "doc" => {
                        (before, manual::names().into_iter().map(pair).collect())
                    }
                    _ => {
                        let (start, found) = self.complete_code("expect ", argument);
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

impl EditorHooks {
    /// Completes code as an editor would, after `lead` on a line below the model. Gives where in
    /// `typed` the completions start.
    fn complete_code(&self, lead: &str, typed: &str) -> (usize, Vec<Pair>) {
        let text = format!("{}\n{lead}{typed}", self.draft.text);
        let path = self.draft.path();
        let offset = text.len();
        let files = self.draft.files().with(path, text);
        let cursor = Cursor {
            files: &files,
            path,
            offset,
        };
        let Some((replaced, found)) = ide::complete(cursor) else {
            return (0, Vec::new());
        };
        let start = typed.len().saturating_sub(offset - replaced.start);
        let pairs = found.into_iter().map(|one| Pair {
            display: one.label,
            replacement: one.insert,
        });
        (start, pairs.collect())
    }
}
