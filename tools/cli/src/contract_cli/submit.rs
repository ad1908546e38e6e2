//! `contract submit`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use client::{Accepted, Client};
use ledger::{Envelope, LogId};

use super::flags::Remote;
use super::{draft_file, verdict};
use crate::outcome::{Outcome, usage};
use crate::terminal::dim;
use crate::{describe, input};

/// Send a signed draft to the referee
#[derive(Args)]
pub struct Submit {
    /// The draft; of several copies of one draft, the signatures are joined
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    remote: Remote,
    /// Only ask what the verdict would be; the referee keeps nothing
    #[arg(long)]
    check: bool,
    /// Verify the receipt and save it, for `referee audit --receipt`
    #[arg(long, value_name = "FILE", conflicts_with = "check")]
    receipt: Option<PathBuf>,
}

impl Submit {
    pub fn run(self, json: bool) -> Outcome {
        let envelope = self.joined()?;
        let client = self.remote.client()?;
        if self.check {
            return match client.check(&envelope) {
                Ok(ruling) => verdict::would_be_accepted(envelope.commit.id(), ruling.as_ref(), json),
                Err(error) => verdict::refused(error, json),
            };
        }
        let accepted = match client.submit(&envelope) {
            Ok(accepted) => accepted,
            Err(error) => {
                let advice = advice(&envelope, &error).filter(|_| !json);
                let outcome = verdict::refused(error, json);
                if let Some(advice) = advice {
                    say!("{}", dim(advice));
                }
                return outcome;
            }
        };
        if let Some(path) = &self.receipt {
            save_receipt(&client, envelope.commit.log(), &accepted, path)
                .context("the commit was accepted, and submitting it again gives the same receipt")?;
        }
        verdict::accepted(&accepted, json)
    }

    /// The draft with the signatures from all of its copies.
    fn joined(&self) -> Result<Envelope> {
        let (first, others) = self.files.split_first().ok_or_else(|| usage("give a draft file"))?;
        let mut joined = draft_file::load(first)?;
        for file in others {
            let copy = draft_file::load(file)?;
            if copy.commit.id() != joined.commit.id() {
                return Err(usage(format!(
                    "{} and {} are different commits; submit one at a time",
                    first.display(),
                    file.display()
                )));
            }
            joined.signatures.extend(copy.signatures);
        }
        if joined.signatures.is_empty() {
            return Err(usage("the draft has no signature; run `contract sign` on it first"));
        }
        Ok(joined)
    }
}

/// What a signer should know after a refusal, beyond its cause.
fn advice(envelope: &Envelope, error: &client::Error) -> Option<String> {
    let problem = error.problem()?;
    if problem.code == "withdrawn" {
        return Some("a decline cannot be undone. To agree after all, draft it again with another --nonce".into());
    }
    let expires = envelope.commit.expires().filter(|_| envelope.commit.is_floating() && !problem.rules.is_empty())?;
    let until = describe::time(expires);
    Some(format!("it can still be accepted until {until}. `contract decline` takes a signature back"))
}

/// The receipt is saved even if it does not verify, because it is then evidence against the referee.
fn save_receipt(client: &Client, log: LogId, accepted: &Accepted, path: &Path) -> Result<()> {
    input::write(path, accepted.receipt.as_bytes())?;
    let referee = client.identity()?;
    client.verify_receipt(log, accepted, &referee.public_key)?;
    Ok(())
}
