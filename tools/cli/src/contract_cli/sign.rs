//! `contract sign`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use contract_lang::analysis::Review;
use ledger::Envelope;
use serde_json::json;
use wording::{count, quoted};

use super::flags::{Bounds, Remote};
use super::{draft_file, review};
use crate::outcome::Outcome;
use crate::terminal::{self, bad, good};
use crate::{describe, input};

/// Show a draft and add signatures to it. One that adds a rule or changes keys is analysed first
#[derive(Args)]
pub struct Sign {
    /// The draft file, which is updated in place; `-` reads and prints one
    file: PathBuf,
    /// The key files to sign with
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    key: Vec<PathBuf>,
    /// Sign although the draft adds a rule or changes keys
    #[arg(long, visible_alias = "yes")]
    accept_changes: bool,
    /// With --accept-changes: sign without the analysis, which needs the referee
    #[arg(long, requires = "accept_changes")]
    no_review: bool,
    /// Print the commits that show each warning
    #[arg(long)]
    scenarios: bool,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    bounds: Bounds,
}

impl Sign {
    pub fn run(self, json: bool) -> Outcome {
        let keys = input::secret_keys(&self.key)?;
        let piped = self.file == Path::new("-");
        // When a program reads standard output, the lines for people go to standard error, and nobody is asked.
        let for_a_program = piped || json;
        let tell = |line: String| if for_a_program { note!("{line}") } else { say!("{line}") };

        let mut envelope = draft_file::load(&self.file)?;
        let commit = envelope.commit.clone();
        tell(format!("commit {:.12} for {} in log {:.12}", commit.id(), quoted(commit.contract()), commit.log()));
        for action in commit.change().actions() {
            tell(format!("  {action}"));
        }
        if commit.expires().is_some() || commit.nonce().is_some() {
            tell(describe::lifetime(&commit));
        }
        if commit.has_expired(service::system_time()) {
            note!("by this machine's clock the draft has expired, so a referee will refuse it; draft it again");
        }

        let review = self.review(&envelope)?;
        if let Some(review) = &review {
            for line in review::lines(review, self.scenarios) {
                tell(line);
            }
            // A veto is new if the contract did not have it before, and before a first commit there is no contract.
            if !review::has_warning(review) && !commit.is_first() {
                let scope = if commit.is_floating() { " if it lands on the present head" } else { "" };
                tell(format!("no new veto was found{scope} ({})", review.certainty));
            }
        }
        if review.is_some() && !self.is_agreed(for_a_program) {
            note!(
                "{}: rules are for ever, and keys decide who counts. If you agree to the above, add --accept-changes",
                bad("not signed")
            );
            if json {
                terminal::json(&json!({"id": commit.id(), "signed": false, "review": review}));
            }
            return Ok(false);
        }

        let sign = |draft: &mut Envelope| keys.iter().for_each(|key| draft.sign(key));
        if piped {
            sign(&mut envelope);
            terminal::json(&envelope);
            return Ok(true);
        }
        let envelope = draft_file::update(&self.file, commit.id(), sign)?;
        if json {
            let signers: Vec<_> = envelope.signatures.keys().collect();
            terminal::json(&json!({"id": commit.id(), "signed": true, "signers": signers, "review": review}));
        } else {
            say!("{}; it has {}", good("signed"), count(envelope.signatures.len(), "signature"));
        }
        Ok(true)
    }

    /// Whether the signer agrees to a change of rules or keys, by a flag or at the terminal.
    fn is_agreed(&self, for_a_program: bool) -> bool {
        if self.accept_changes {
            return true;
        }
        !for_a_program && review::ask("Sign it?") == Some(true)
    }

    /// The analysis of a draft that adds a rule or changes keys. Any other draft needs none.
    fn review(&self, draft: &Envelope) -> Result<Option<Review>> {
        if self.no_review {
            return Ok(None);
        }
        let review = self.remote.client()?.review(draft, &self.bounds.options());
        review.context("the draft adds a rule or changes keys, and cannot be analysed (--accept-changes --no-review signs it unseen)")
    }
}
