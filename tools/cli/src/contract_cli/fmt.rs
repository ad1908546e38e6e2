//! `contract fmt`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use wording::printable;

use crate::outcome::{BadFile, Outcome};
use crate::{input, terminal};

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
            if !self.check && path == Path::new("-") {
                terminal::raw(formatted.as_bytes());
                continue;
            }
            // This compares the decoded text, so a file is not rewritten for its line ends or byte order mark alone.
            if formatted == source.text() {
                continue;
            }
            if !self.check {
                input::write(path, formatted.as_bytes())?;
            }
            changed.push(source.name().to_owned());
        }
        if json {
            terminal::json(&json!({"changed": changed}));
        } else {
            let verb = if self.check { "would change" } else { "formatted" };
            for name in &changed {
                say!("{verb} {}", printable(name));
            }
        }
        Ok(!self.check || changed.is_empty())
    }
}
