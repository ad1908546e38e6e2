//! `contract sign`.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use contract_lang::analysis::Review;
use ledger::Envelope;
use serde_json::json;
use wording::{count, quoted};

use super::{Bounds, Remote, draft, review};
use crate::input;
use crate::outcome::Outcome;
use crate::terminal::{self, bad, good};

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
        let (keys, piped) = (input::secret_keys(&self.key)?, self.file == Path::new("-"));
        let tell = |line: String| if piped || json { note!("{line}") } else { say!("{line}") };
        let mut envelope = draft::load(&self.file)?;
        let commit = envelope.commit.clone();
        tell(format!("commit {:.12} for {} in log {:.12}", commit.id(), quoted(commit.contract()), commit.log()));
        commit.change().actions().iter().for_each(|action| tell(format!("  {action}")));

        let review = self.review(&envelope)?;
        if let Some(review) = &review {
            review::lines(review, self.scenarios).into_iter().for_each(tell);
            // A first commit has nothing to be compared with, so no veto in it is new or old.
            if !review::has_warning(review) && commit.parent().is_some() {
                tell(format!("no new veto was found ({})", review.certainty));
            }
        }
        if review.is_some() && !self.accept_changes && (piped || json || review::ask("Sign it?") != Some(true)) {
            note!(
                "{}: rules are for ever, and keys decide who counts. If you agree to the above, add --accept-changes",
                bad("not signed")
            );
            if json {
                terminal::json(&json!({"id": commit.id(), "signed": false, "review": review}));
            }
            return Ok(false);
        }

        keys.iter().for_each(|key| envelope.sign(key));
        if piped {
            terminal::json(&envelope);
            return Ok(true);
        }
        self.store(&mut envelope)?;
        match json {
            true => terminal::json(
                &json!({"id": commit.id(), "signed": true, "signers": envelope.signatures.keys().collect::<Vec<_>>(), "review": review}),
            ),
            false => say!("{}; it has {}", good("signed"), count(envelope.signatures.len(), "signature")),
        }
        Ok(true)
    }

    fn review(&self, draft: &Envelope) -> Result<Option<Review>> {
        if self.no_review {
            return Ok(None);
        }
        let review = self.remote.client()?.review(draft, &self.bounds.options());
        review.context("the draft adds a rule or changes keys, and cannot be analysed (--accept-changes --no-review signs it unseen)")
    }

    /// Signers who share a folder take turns, and each keeps what the others have added meanwhile.
    fn store(&self, envelope: &mut Envelope) -> Result<()> {
        let _turn = File::open(ledger::files::folder_of(&self.file)).inspect(|folder| drop(folder.lock()));
        let latest = draft::load(&self.file)?;
        anyhow::ensure!(
            latest.commit.id() == envelope.commit.id(),
            "{} became another draft while it was read; look at it again",
            self.file.display()
        );
        envelope.signatures.extend(latest.signatures);
        draft::save(&self.file, envelope)
    }
}
