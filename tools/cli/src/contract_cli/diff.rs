//! `contract diff`.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use contract_lang::analysis::{Certainty, Difference, diff, diff_without_roster, sample_roster};
use contract_lang::testfile::TestFile;
use serde_json::json;
use wording::printable;

use super::Bounds;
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
        let (old, new) = (input::rule_file(&self.old)?, input::rule_file(&self.new)?);
        let path = self.tests.or_else(|| input::tests_beside(&self.new)).or_else(|| input::tests_beside(&self.old));
        let made_up = || TestFile {
            state: sample_roster(old.rules().iter().chain(new.rules()).map(|rule| &**rule)),
            ..TestFile::default()
        };
        let tests = path.as_deref().map(input::test_file).transpose()?.unwrap_or_else(made_up);
        let compare = if path.is_some() { diff } else { diff_without_roster };
        let [only_old, only_new] =
            compare(old.rules(), new.rules(), &tests.state, &tests.options(&self.bounds.options()))
                .context("cannot compare the files")?;
        let same =
            [&only_old, &only_new].iter().all(|way| way.witness.is_none() && way.certainty != Certainty::Unknown);
        let table = [&only_old, &only_new]
            .into_iter()
            .find_map(|way| way.witness.as_ref())
            .filter(|_| path.is_none())
            .map(|shown| shown.state_table(&tests.state));
        if json {
            terminal::json(
                &json!({"same": same, "only_old_accepts": only_old, "only_new_accepts": only_new, "state": table}),
            );
            return Ok(same);
        }
        let advice = if path.is_none() { " Give the real roster and values with --tests." } else { "" };
        say!(
            "# From {}.",
            path.map_or("a roster made up to fit the rules".into(), |path| format!(
                "the roster in {}",
                printable(&path.to_string_lossy())
            ))
        );
        table.iter().for_each(|table| say!("\n{}", table.trim_end()));
        for (Difference { witness, certainty }, lenient, strict) in
            [(only_old, &self.old, &self.new), (only_new, &self.new, &self.old)]
        {
            let what =
                printable(&format!("that {} accepts and {} refuses", lenient.display(), strict.display())).into_owned();
            match witness {
                Some(witness) => say!("\n{}\n{}", bold(format!("# A commit {what}:")), witness.to_string().trim_end()),
                None if certainty == Certainty::Proved => say!("\n# There is no commit {what} (proved)."),
                None => say!("\n# No commit {what} was found ({certainty}).{advice}"),
            }
        }
        Ok(same)
    }
}
