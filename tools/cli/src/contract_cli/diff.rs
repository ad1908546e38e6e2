//! `contract diff`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use contract_lang::analysis::{Certainty, Difference, diff, diff_without_roster, sample_roster};
use contract_lang::testfile::TestFile;
use serde_json::json;
use wording::printable;

use super::flags::Bounds;
use crate::input;
use crate::outcome::Outcome;
use crate::terminal::{self, bold};

/// Find a commit that one rule file accepts and the other refuses
#[derive(Args)]
#[command(after_help = "Exit status: 0 no difference found, 1 a difference or not settled, 2 usage.")]
pub struct Diff {
    /// The rules as they were
    old: PathBuf,
    /// The rules as they are to be
    new: PathBuf,
    /// The test file with the roster [default: the one beside NEW or OLD, else a roster is made up]
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    #[command(flatten)]
    bounds: Bounds,
}

impl Diff {
    pub fn run(self, json: bool) -> Outcome {
        let old = input::rule_file(&self.old)?;
        let new = input::rule_file(&self.new)?;
        let tests_path =
            self.tests.or_else(|| input::tests_beside(&self.new)).or_else(|| input::tests_beside(&self.old));
        let roster_is_made_up = tests_path.is_none();
        let tests = match &tests_path {
            Some(path) => input::test_file(path)?,
            None => {
                let all_rules = old.rules().iter().chain(new.rules()).map(|rule| rule.as_ref());
                TestFile { state: sample_roster(all_rules), ..TestFile::default() }
            }
        };

        let compare = if roster_is_made_up { diff_without_roster } else { diff };
        let options = tests.options(&self.bounds.options());
        let [only_old, only_new] =
            compare(old.rules(), new.rules(), &tests.state, &options).context("cannot compare the files")?;
        let same = is_ruled_out(&only_old) && is_ruled_out(&only_new);
        // A scenario can only be run with the roster that it was found for, so a made-up one is shown with it.
        let state_table = match only_old.witness.as_ref().or(only_new.witness.as_ref()) {
            Some(scenario) if roster_is_made_up => Some(scenario.state_table(&tests.state)),
            _ => None,
        };

        if json {
            terminal::json(&json!({
                "same": same,
                "only_old_accepts": only_old,
                "only_new_accepts": only_new,
                "state": state_table,
            }));
            return Ok(same);
        }
        match &tests_path {
            Some(path) => say!("# From the roster in {}.", printable(&path.to_string_lossy())),
            None => say!("# From a roster made up to fit the rules."),
        }
        if let Some(table) = state_table {
            say!("\n{}", table.trim_end());
        }
        let advice = if roster_is_made_up { " Give the real roster and values with --tests." } else { "" };
        print_difference(&only_old, &self.old, &self.new, advice);
        print_difference(&only_new, &self.new, &self.old, advice);
        Ok(same)
    }
}

/// Whether the search came to its end without finding a commit.
fn is_ruled_out(difference: &Difference) -> bool {
    difference.witness.is_none() && difference.certainty != Certainty::Unknown
}

fn print_difference(difference: &Difference, accepting: &Path, refusing: &Path, advice: &str) {
    let what = format!("that {} accepts and {} refuses", accepting.display(), refusing.display());
    let what = printable(&what);
    match &difference.witness {
        Some(scenario) => say!("\n{}\n{}", bold(format!("# A commit {what}:")), scenario.to_string().trim_end()),
        None if difference.certainty == Certainty::Proved => say!("\n# There is no commit {what} (proved)."),
        None => say!("\n# No commit {what} was found ({}).{advice}", difference.certainty),
    }
}
