//! `contract found`.

use std::path::PathBuf;

use clap::Args;
use contract_lang::RuleFile;
use contract_lang::analysis::Review;
use wording::quoted;

use super::contents::Contents;
use super::flags::{Bounds, RemoteLog};
use super::{review, verdict};
use crate::input;
use crate::outcome::{Outcome, usage};
use crate::terminal::bad;

/// Post a contract's roster and rules as its first commit. They are analysed first
#[derive(Args)]
#[command(
    after_help = "Warnings go to standard error. At a terminal they are followed by a question; a script is not stopped."
)]
pub struct Found {
    /// The contract: `white` or `black` in a game
    contract: String,
    #[command(flatten)]
    log: RemoteLog,
    #[command(flatten)]
    contents: Contents,
    /// The founder's key file
    #[arg(long, value_name = "FILE", required = true)]
    key: Vec<PathBuf>,
    /// Do not ask, even if there are warnings
    #[arg(long, visible_alias = "yes")]
    accept_changes: bool,
    /// Print the commits that show each warning
    #[arg(long)]
    scenarios: bool,
    #[command(flatten)]
    bounds: Bounds,
}

impl Found {
    pub fn run(self, json: bool) -> Outcome {
        let (actions, rule_files) = self.contents.read()?;
        let keys = input::secret_keys(&self.key)?;
        let client = self.log.remote.client()?;
        if actions.is_empty() {
            return Err(usage("there is nothing to post; give --roster, --rules or both"));
        }
        // With no parent it is the same commit every time, so running the command twice does no harm.
        let commit = ledger::Commit::new(self.log.log, &self.contract, None, actions).map_err(usage)?;
        let envelope = commit.try_signed_by(&keys)?;
        let review = match client.review(&envelope, &self.bounds.options()) {
            Ok(review) => review,
            Err(error) => return verdict::refused(error, json),
        };
        if let Some(review) = review
            && !self.is_agreed(review, &rule_files, json)
        {
            note!("{}: rules are for ever, so mend them first", bad("not founded"));
            return Ok(false);
        }
        match client.submit(&envelope) {
            Err(client::Error::Refused(problem)) if problem.code == "stale_parent" => {
                anyhow::bail!("{} has had its first commit; use `contract draft` to add to it", quoted(&self.contract))
            }
            Err(error) => verdict::refused(error, json),
            Ok(accepted) => verdict::accepted(&accepted, json),
        }
    }

    /// Shows the warnings that no comment in the rule files allows. Only a person at a terminal can say no.
    fn is_agreed(&self, mut review: Review, rule_files: &[RuleFile], json: bool) -> bool {
        for file in rule_files {
            review.findings.retain(|finding| !file.allows(finding.rule.as_deref(), finding.code));
        }
        for line in review::lines(&review, self.scenarios) {
            note!("{line}");
        }
        let must_ask = review::has_warning(&review) && !self.accept_changes && !json;
        if !must_ask {
            return true;
        }
        review::ask("Found it?").unwrap_or(true)
    }
}
