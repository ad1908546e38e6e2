//! `contract explain` and `contract fmt`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};
use wording::printable;

use crate::input;
use crate::outcome::{BadFile, Outcome};
use crate::terminal::{self, bold};

/// Say what each rule demands, in plain English
#[derive(Args)]
pub struct Explain {
    /// The rule file
    file: PathBuf,
}

impl Explain {
    pub fn run(self, json: bool) -> Outcome {
        let file = input::rule_file(&self.file)?;
        if json {
            let rules: Value = file
                .rules()
                .iter()
                .map(|rule| json!({"name": rule.name(), "formula": rule.text(), "english": rule.english()}))
                .collect();
            terminal::json(&json!({"rules": rules}));
        } else {
            file.rules().iter().for_each(|rule| say!("{}\n  {}", bold(rule.name()), rule.english()));
        }
        Ok(true)
    }
}

/// Rewrite rule files in the standard layout, keeping their comments
#[derive(Args)]
pub struct Fmt {
    /// The rule files; `-` reads and prints one
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Change nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn run(self, json: bool) -> Outcome {
        let mut changed = Vec::new();
        for path in &self.files {
            let source = input::source(path)?;
            let formatted = match contract_lang::syntax::format(&source) {
                Ok(formatted) => formatted,
                Err(errors) => return Err(BadFile(source, errors).into()),
            };
            match (self.check, path == Path::new("-")) {
                (false, true) => terminal::raw(formatted.as_bytes()),
                // Line ends and a byte order mark alone are the editor's business.
                _ if formatted == source.text() => {}
                (true, _) => changed.push(source.name().to_owned()),
                (false, false) => {
                    input::write(path, formatted.as_bytes())?;
                    changed.push(source.name().to_owned());
                }
            }
        }
        if json {
            terminal::json(&json!({"changed": changed}));
        } else {
            changed
                .iter()
                .for_each(|name| say!("{} {}", if self.check { "would change" } else { "formatted" }, printable(name)));
        }
        Ok(!self.check || changed.is_empty())
    }
}
