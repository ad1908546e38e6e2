//! `contract explain`.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use crate::input;
use crate::outcome::Outcome;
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
            for rule in file.rules() {
                say!("{}\n  {}", bold(rule.name()), rule.english());
            }
        }
        Ok(true)
    }
}
