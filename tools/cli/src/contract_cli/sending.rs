//! Sending signatures to the referee, and telling what has come of them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use client::{Accepted, Client, Ending};
use ledger::{Envelope, LogId};
use wire::{ProposalStatus, ProposalView};

use super::flags::PATIENCE;
use super::{proposal, verdict};
use crate::outcome::Outcome;
use crate::terminal::{self, bad, dim};
use crate::{describe, input};

#[derive(Args)]
#[group(id = "sending")]
pub struct Sending {
    /// If it lacks signatures, wait until it is accepted, has expired, is void, or can no longer pass
    #[arg(long)]
    wait: bool,
    /// Verify the receipt and save it with its entry, for `referee audit --receipt`
    #[arg(long, value_name = "FILE")]
    receipt: Option<PathBuf>,
}

impl Sending {
    pub fn is_asked_for(&self) -> bool {
        self.wait || self.receipt.is_some()
    }

    /// The client to send with. One that is to wait outlasts a restart of the referee.
    pub fn client(&self, client: Client) -> Client {
        if self.wait { client.with_patience(PATIENCE) } else { client }
    }

    /// Tells the referee's `answer` to `envelope`, after any wait.
    pub fn conclude(
        &self,
        client: &Client,
        envelope: &Envelope,
        answer: Result<Accepted, client::Error>,
        json: bool,
    ) -> Outcome {
        let answer = match answer {
            Err(error) if self.wait && lacks_signatures(&error) => match wait(client, envelope) {
                Ok(Ending::Accepted(accepted)) => Ok(accepted),
                Ok(Ending::Stuck(view)) => return stuck(&view, json),
                Ok(_) => Err(error),
                Err(error) => Err(error),
            },
            answer => answer,
        };
        let accepted = match answer {
            Ok(accepted) => accepted,
            Err(error) => {
                let advice = if json { Vec::new() } else { advice(client, envelope, &error) };
                let outcome = verdict::refused(error, json);
                advice.iter().for_each(|line| say!("{}", dim(line)));
                return outcome;
            }
        };
        if let Some(path) = &self.receipt {
            save_receipt(client, envelope.commit.log(), &accepted, path)
                .context("the commit was accepted, and submitting it again gives the same receipt")?;
        }
        verdict::accepted(&accepted, json)
    }
}

/// Whether it is rules that refuse a commit, so that more signatures might help it.
pub fn lacks_signatures(error: &client::Error) -> bool {
    error.problem().is_some_and(|problem| !problem.rules.is_empty())
}

/// Waits for others to sign, and tells of each change on standard error.
fn wait(client: &Client, envelope: &Envelope) -> Result<Ending, client::Error> {
    let mut told = Vec::new();
    let ending = client.wait_for(envelope, |view| {
        let lines = proposal::advice_lines(view);
        if lines != told {
            note!("{:.16}: {}", view.id, lines.join("; "));
            told = lines;
        }
    })?;
    Ok(match ending {
        // The answer is a repeated one only because it was another signer's request that completed the commit.
        Ending::Accepted(accepted) => Ending::Accepted(Accepted { repeated: false, ..accepted }),
        other => other,
    })
}

fn stuck(view: &ProposalView, json: bool) -> Outcome {
    if json {
        terminal::json(view);
    } else {
        say!("{}:\n{}", bad("not accepted"), proposal::standing_lines(view).join("\n"));
        say!("{}", dim(afterlife(view)));
    }
    Ok(false)
}

/// What a signer should know after a refusal, beyond its cause.
fn advice(client: &Client, envelope: &Envelope, error: &client::Error) -> Vec<String> {
    match error.problem() {
        Some(problem) if problem.code == "withdrawn" => {
            vec!["a decline cannot be undone. To agree after all, draft it again with another --nonce".into()]
        }
        _ if lacks_signatures(error) => {
            // A referee of the first release has no previews, and then the refusal has to do.
            let Ok(view) = client.preview(envelope) else { return Vec::new() };
            let is_kept = |key| view.envelope.signatures.contains_key(key);
            let strangers = envelope.signatures.keys().filter(|key| !is_kept(*key));
            let mut lines: Vec<String> = strangers
                .map(|key| {
                    format!(
                        "the signature of {:.16}… is not kept, since that is no key of the contract",
                        key.to_string()
                    )
                })
                .collect();
            lines.extend(proposal::advice_lines(&view));
            lines.push(afterlife(&view));
            lines
        }
        _ => Vec::new(),
    }
}

/// What can still become of a commit that has been refused.
fn afterlife(view: &ProposalView) -> String {
    let commit = &view.envelope.commit;
    let kept = if view.status == ProposalStatus::Open {
        format!("it is proposal {:.16}", view.id)
    } else {
        "the referee keeps no signature for it".into()
    };
    match commit.expires().filter(|_| commit.is_floating()) {
        Some(expires) => {
            format!(
                "{kept}, and it can still be accepted until {}. `contract decline` takes a signature back",
                describe::time(expires)
            )
        }
        None => kept,
    }
}

/// A receipt that does not verify is saved too, without an entry, because it is then evidence against the referee.
fn save_receipt(client: &Client, log: LogId, accepted: &Accepted, path: &Path) -> Result<()> {
    let proved = client.identity().and_then(|referee| client.proved_entry(log, accepted, &referee.public_key));
    let text = proved.as_ref().map_or_else(|_| accepted.receipt.clone(), ToString::to_string);
    input::write(path, text.as_bytes())?;
    Ok(proved.map(drop)?)
}
