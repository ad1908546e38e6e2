//! The flags that put keys, values and rules into a commit, for `contract found` and `contract draft`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use contract_lang::{Action, Path, RuleFile, Type};

use crate::input::{self, posted};
use crate::outcome::usage;
use crate::roster::Roster;

/// What both a first commit and a later one can hold.
#[derive(Args)]
pub struct Contents {
    /// Post the keys in a roster file
    #[arg(long, value_name = "FILE")]
    roster: Vec<PathBuf>,
    /// Add the rules in a rule file
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Post a value; for an .id path, a key or a .pub file
    #[arg(long, value_name = "PATH=VALUE", value_parser = input::pair)]
    post: Vec<(String, String)>,
}

impl Contents {
    /// The actions, and the rule files from which some of them came.
    pub fn read(&self) -> Result<(Vec<Action>, Vec<RuleFile>)> {
        let mut actions = Vec::new();
        for file in &self.roster {
            actions.extend(Roster::load(file)?.actions());
        }
        for (path, text) in &self.post {
            actions.push(post_action(path, text)?);
        }
        let mut rule_files = Vec::new();
        for path in &self.rules {
            let file = input::rule_file(path)?;
            if file.rules().is_empty() {
                return Err(usage(format!("{} has no rule; check that it is the right file", path.display())));
            }
            actions.extend(file.rules().iter().map(|rule| rule.action()));
            rule_files.push(file);
        }
        Ok((actions, rule_files))
    }
}

/// The action for one `--post PATH=VALUE`.
pub fn post_action(path: &str, text: &str) -> Result<Action> {
    let path = Path::new(path).map_err(usage)?;
    let value = match path.kind() {
        Type::Id => input::public_key(text)?.to_string().into(),
        _ => posted::value(&path, text).map_err(usage)?,
    };
    Ok(Action::Post { path, value })
}
