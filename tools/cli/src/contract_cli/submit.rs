//! `contract submit`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use client::{Accepted, Ruling};
use ledger::Envelope;
use serde_json::json;

use super::{Remote, draft};
use crate::outcome::{Outcome, usage};
use crate::terminal::{self, good};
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
        let (envelope, client) = (self.joined()?, self.remote.client()?);
        if self.check {
            let ruling = match client.check(&envelope) {
                Ok(ruling) => ruling,
                Err(error) => return report(Err(error), json),
            };
            match json {
                true => terminal::json(&json!({"id": envelope.commit.id(), "accepted": true, "ruling": ruling})),
                false => say!("{}{}", good("would be accepted"), ruled(ruling.as_ref())),
            }
            return Ok(true);
        }
        let answer = client.submit(&envelope);
        if let (Ok(accepted), Some(path)) = (&answer, &self.receipt) {
            let verified = client
                .identity()
                .and_then(|referee| client.verify_receipt(envelope.commit.log(), accepted, &referee.public_key));
            let saved = input::write(path, accepted.receipt.as_bytes()).and(verified.map_err(Into::into));
            saved.map_err(|error| {
                error.context("the commit was accepted, and submitting it again gives the same receipt")
            })?;
        }
        report(answer, json)
    }

    fn joined(&self) -> Result<Envelope> {
        let mut joined = draft::load(&self.files[0])?;
        for file in &self.files[1..] {
            let copy = draft::load(file)?;
            if copy.commit.id() != joined.commit.id() {
                return Err(usage(format!(
                    "{} and {} are different commits; submit one at a time",
                    self.files[0].display(),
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

fn ruled(ruling: Option<&Ruling>) -> String {
    ruling.map(|ruling| format!(": {}", describe::ruling(ruling))).unwrap_or_default()
}

/// Prints a referee's verdict.
pub fn report(answer: Result<Accepted, client::Error>, json: bool) -> Outcome {
    match &answer {
        Ok(accepted) if json => terminal::json(accepted),
        Ok(accepted) => {
            let verdict = good(if accepted.repeated { "already accepted" } else { "accepted" });
            say!("{verdict} as entry {}{}", accepted.index, ruled(accepted.ruling.as_ref()));
        }
        Err(client::Error::Refused(problem)) if json => terminal::json(problem),
        Err(client::Error::Refused(problem)) => describe::refusal(problem).iter().for_each(|line| say!("{line}")),
        Err(_) => return Ok(answer.map(|_| false)?),
    }
    Ok(answer.is_ok())
}
