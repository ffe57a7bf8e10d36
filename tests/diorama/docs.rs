//! Runs what the README and the manual show, page by page, each in a folder of its own.
//!
//! | fence | test |
//! | --- | --- |
//! | `flow` | it runs and meets its `expect`s |
//! | `flow mistake`, `flow stops` | it gives status 2, or 3 |
//! | `flow NAME.flow`, `csv NAME.csv` | it is saved under that name; a model must pass `check` |
//! | `flow mistake NAME.flow` | both |
//! | `console` | each `$ diorama …` prints what follows it; `UPDATE_GENERATED=1` rewrites that |

use std::fs;
use std::path::Path;

use crate::sandbox::{Sandbox, files_below, repository};

#[test]
fn every_model_and_command_in_the_docs_works() {
    let pages = [files_below("docs", ".md"), vec![repository("README.md")]].concat();
    let tried: usize = pages.iter().map(|page| try_page(page)).sum();
    assert!(tried >= 10, "only {tried} blocks were found");
}

/// Gives the number of blocks that it tried.
fn try_page(path: &Path) -> usize {
    let page = fs::read_to_string(path).unwrap();
    let sandbox = Sandbox::new();
    for example in files_below("examples", "")
        .iter()
        .filter(|path| path.is_file())
    {
        sandbox.write(
            example
                .strip_prefix(repository(""))
                .unwrap()
                .to_str()
                .unwrap(),
            fs::read(example).unwrap(),
        );
    }
    // Prose and blocks take turns.
    let mut pieces: Vec<String> = page.split("\n```").map(str::to_owned).collect();
    let mut tried = 0;
    for block in pieces.iter_mut().skip(1).step_by(2) {
        let (fence, text) = block.split_once('\n').unwrap_or((block, ""));
        let words: Vec<&str> = fence.split_whitespace().collect();
        let name = words.iter().copied().find(|word| word.contains('.'));
        println!("{}:\n{block}", path.display());
        let name = name.unwrap_or("model.flow");
        sandbox.write(name, format!("{text}\n"));
        match words.as_slice() {
            ["flow", "mistake", ..] => drop(sandbox.call(&["check", name]).exits(2)),
            ["flow", "stops", ..] => drop(sandbox.call(&["run", name]).exits(3)),
            ["flow"] => drop(sandbox.on_model("run", &[]).exits(0)),
            ["flow", name] => drop(sandbox.call(&["check", name]).exits(0)),
            ["console"] => *block = format!("console\n{}", replayed(&sandbox, text)),
            _ => continue,
        }
        tried += 1;
    }
    let replayed = pieces.join("\n```");
    if replayed != page {
        let differs = replayed
            .lines()
            .zip(page.lines())
            .find(|(real, shown)| real != shown);
        assert!(
            std::env::var_os("UPDATE_GENERATED").is_some(),
            "{}: real and shown: {differs:#?}",
            path.display()
        );
        fs::write(path, replayed).unwrap();
    }
    tried
}

/// The commands of a transcript, with what they really print.
fn replayed(sandbox: &Sandbox, transcript: &str) -> String {
    let mut lines = Vec::new();
    for command in transcript.lines().filter(|line| line.starts_with("$ ")) {
        let call = command
            .strip_prefix("$ diorama ")
            .expect("a `console` block holds only diorama's commands");
        let (call, target) = call
            .split_once(" > ")
            .map_or((call, None), |(call, target)| (call, Some(target)));
        // Every other stretch is in quotes.
        let stretches = call.split('\'').enumerate();
        let words = stretches
            .flat_map(|(place, text)| text.split(move |letter| letter == ' ' && place % 2 == 0));
        let reply = sandbox.call(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>());
        let printed = match target {
            Some(target) => {
                sandbox.write(target, reply.stdout);
                reply.stderr
            }
            None => reply.stderr + &reply.stdout,
        };
        lines.push(command.to_owned());
        lines.extend(printed.lines().map(|line| line.trim_end().to_owned()));
    }
    lines.join("\n")
}
