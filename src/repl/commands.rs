//! The commands that start with a colon.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::did_you_mean;
use diorama_base::source::{Disk, Files};
use diorama_ide::manual;

use super::draft::{self, Draft};
use super::{Refusal, Session, refusal};

/// A command, with its line in `:help`.
pub struct Command {
    pub name: &'static str,
    /// The placeholder for its argument, in brackets if that may be left out.
    pub argument: &'static str,
    pub doc: &'static str,
    handler: fn(&mut Session, &str) -> Result<(), Refusal>,
}

macro_rules! commands {
    ($($name:literal $argument:literal $handler:ident $doc:literal;)*) => {
        /// All commands. A name may be cut short, and then means the first that starts so.
        pub const COMMANDS: &[Command] = &[$(Command { name: $name, argument: $argument, doc: $doc, handler: Session::$handler }),*];
    };
}

commands! {
    "run" "[DURATION]" run "Runs the model with all its replications, and shows the results.";
    "step" "[COUNT]" step "Goes on to the next instant at which something happens, and lists the events.";
    "until" "TIME" until "Runs until the clock shows this time, and pauses.";
    "show" "[NAME]" show "Shows a definition with its value, state and results; or the whole model.";
    "type" "EXPRESSION" show_type "Says what kind of value it is.";
    "doc" "[NAME]" doc "Explains a word of the language.";
    "set" "[NAME = VALUE]" set "Sets a param, or the run's `seed`, `replications` or `duration`; or lists the params.";
    "load" "FILE" load "Starts again from a model file.";
    "reload" "" reload "Reads the file again, and keeps what was entered and set since.";
    "save" "[FILE]" save "Writes the model, with its definitions and set params.";
    "save!" "[FILE]" save_over "Does so even if that replaces another text.";
    "undo" "" undo "Takes back the last change to the model.";
    "help" "" help "Lists the commands.";
    "quit" "" quit "Ends the session, as Ctrl-D does.";
}

impl Command {
    pub fn named(name: &str) -> Option<&'static Command> {
        COMMANDS
            .iter()
            .find(|command| !name.is_empty() && command.name.starts_with(name))
    }

    fn usage(&self) -> String {
        format!(":{} {}", self.name, self.argument)
            .trim_end()
            .to_owned()
    }
}

impl Session {
    pub(super) fn command(&mut self, name: &str, argument: &str) -> Result<(), Refusal> {
        let Some(command) = Command::named(name) else {
            let meant = did_you_mean(name, COMMANDS.iter().map(|command| command.name));
            let help = meant.map_or("`:help` lists them".to_owned(), |meant| {
                format!("did you mean `:{meant}`?")
            });
            return Err(refusal(format!("there is no command `:{name}`"), help));
        };
        let is_optional = command.argument.starts_with('[');
        if !is_optional && command.argument.is_empty() != argument.is_empty() {
            return Err(refusal(
                format!("this command is written `{}`", command.usage()),
                command.doc,
            ));
        }
        (command.handler)(self, argument)
    }

    fn help(&mut self, _: &str) -> Result<(), Refusal> {
        self.print("Enter an expression such as `12 m / 0.5 m/s`, or any item of a model. Tab completes.\n");
        for command in COMMANDS.iter() {
            self.print(format!("  {:21}{}", command.usage(), command.doc));
        }
        Ok(())
    }

    fn quit(&mut self, _: &str) -> Result<(), Refusal> {
        self.reply.quits = true;
        Ok(())
    }

    fn doc(&mut self, name: &str) -> Result<(), Refusal> {
        let own = self.draft.declarations(name).join("\n");
        if own.is_empty() {
            self.reply.results += &manual::explain(name)?;
        } else {
            self.print(own);
            self.reply.results += &manual::explain(name).unwrap_or_default();
        }
        Ok(())
    }

    fn undo(&mut self, _: &str) -> Result<(), Refusal> {
        self.draft = self
            .undo_stack
            .pop()
            .ok_or_else(|| refusal("there is nothing to undo", "`:show` shows the model"))?;
        self.drop_outdated_run();
        Ok(())
    }

    fn load(&mut self, path: &str) -> Result<(), Refusal> {
        self.adopt(Draft::load(file_name(path))?);
        self.report_diagnostics();
        Ok(())
    }

    fn reload(&mut self, _: &str) -> Result<(), Refusal> {
        let (path, _) = self
            .draft
            .file
            .as_ref()
            .ok_or_else(|| refusal("no file is loaded", "use `:load FILE`"))?;
        let mut draft = Draft::load(path)?;
        for entry in self.draft.entries.clone() {
            match draft.define(&entry) {
                Ok((grown, _)) => draft = grown,
                Err(_) => self.note(format!(
                    "Left out, since it no longer fits the file: {entry}"
                )),
            }
        }
        let mut overrides = self.draft.overrides.clone();
        let params = std::mem::take(&mut overrides.params);
        draft.overrides = overrides;
        for (name, value) in params {
            let mut set = draft.clone();
            set.overrides.params.push((name.clone(), value));
            match set.diagnostics_since(&draft) {
                Ok(_) => draft = set,
                Err(_) => self.note(format!(
                    "`{name}` is no longer set, since that does not fit the file."
                )),
            }
        }
        self.adopt(draft);
        self.report_diagnostics();
        Ok(())
    }

    fn set(&mut self, assignment: &str) -> Result<(), Refusal> {
        let Some(model) = self.draft.inspect(None).model else {
            return Err(self.model_errors());
        };
        if assignment.is_empty() {
            for param in &model.params {
                let value = model.written(&param.value, &param.notation);
                self.print(format!("{} = {value}", param.name));
            }
            return Ok(());
        }
        let (name, value) = assignment
            .split_once(|sign: char| sign == '=' || sign.is_whitespace())
            .unwrap_or((assignment, ""));
        let value = value.trim().trim_start_matches('=').trim_start();
        if value.is_empty() {
            return Err(refusal(
                format!("`{name}` needs a value"),
                format!("write `:set {name} = …`"),
            ));
        }
        let not_whole = || {
            refusal(
                format!("`{value}` is no fit for `{name}`"),
                "give a whole number, as in `10`",
            )
        };
        let mut draft = self.draft.clone();
        let overrides = &mut draft.overrides;
        // A param hides a setting of the run that has its name.
        let is_param = model.params.iter().any(|param| param.name == name);
        match name {
            "seed" if !is_param => overrides.seed = Some(value.parse().map_err(|_| not_whole())?),
            "replications" if !is_param => {
                let count: NonZeroU32 = value.parse().map_err(|_| not_whole())?;
                overrides.replications = Some(count.get());
            }
            "duration" if !is_param => overrides.duration = Some(value.to_owned()),
            _ => {
                overrides.params.retain(|(known, _)| known != name);
                overrides.params.push((name.to_owned(), value.to_owned()));
            }
        }
        self.reply.remarks += &draft.diagnostics_since(&self.draft)?;
        self.adopt(draft);
        Ok(())
    }

    fn save(&mut self, path: &str) -> Result<(), Refusal> {
        let target = self.target(path)?;
        let is_unchanged = |(own, text): &(PathBuf, _)| {
            Disk.identity(own) == Disk.identity(&target)
                && draft::read(&target).is_ok_and(|now| now == *text)
        };
        if target.exists() && !self.draft.file.as_ref().is_some_and(is_unchanged) {
            let message = format!(
                "`{}` holds a text that this session has not read",
                target.display()
            );
            return Err(refusal(
                message,
                "choose another name, or replace it with `:save!`",
            ));
        }
        self.save_over(path)
    }

    fn save_over(&mut self, path: &str) -> Result<(), Refusal> {
        let target = self.target(path)?;
        let (text, overrides) = self.draft.text_to_save();
        (self.write)(&target, &text, &self.draft.inputs())?;
        self.note(format!("Saved {}.", target.display()));
        let settings = [
            ("seed", overrides.seed.is_some()),
            ("replications", overrides.replications.is_some()),
            ("duration", overrides.duration.is_some()),
        ];
        let settings = settings
            .into_iter()
            .filter_map(|(name, is_set)| is_set.then_some(name));
        let params = overrides.params.iter().map(|(name, _)| name.as_str());
        for name in params.chain(settings) {
            self.note(format!("What `{name}` is set to is not in the file."));
        }
        let saved = Draft {
            overrides,
            ..Draft::load(&target)?
        };
        match saved.diagnostics_since(&self.draft) {
            Ok(_) => self.adopt(saved),
            Err(Refusal(errors)) => {
                self.note("Paths are relative to the model, so in that folder it has mistakes:");
                self.reply.remarks += &errors;
            }
        }
        Ok(())
    }

    /// The file to save to: the one that is named, or else the model's own.
    fn target(&self, path: &str) -> Result<PathBuf, Refusal> {
        let own = self.draft.file.as_ref().map(|(own, _)| own.clone());
        let named = (!path.is_empty()).then(|| file_name(path).to_owned());
        named.or(own).ok_or_else(|| {
            refusal(
                "the model has no file yet",
                "name one, as in `:save line.flow`",
            )
        })
    }
}

/// The path in an argument, with or without quotes.
fn file_name(argument: &str) -> &Path {
    Path::new(argument.trim_matches(['"', '\'']))
}
