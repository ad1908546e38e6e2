//! `contract sign`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use client::Client;
use contract_lang::analysis::Review;
use ledger::{Envelope, LogId};
use serde_json::json;
use wire::ProposalView;
use wording::count;

use super::flags::{Bounds, Remote};
use super::sending::{Sending, lacks_signatures};
use super::{draft_file, proposal, review};
use crate::input;
use crate::outcome::{Outcome, usage};
use crate::terminal::{self, bad, good, wary};

/// Show a draft or a proposal, and sign it. One that adds a rule or changes keys is analysed first
#[derive(Args)]
#[command(after_help = "\
A key is a .key file, an OpenSSH Ed25519 key, or the .pub file of a key in your ssh-agent.
A proposal's signatures are sent at once. Those of a draft file are sent by `contract submit`.")]
pub struct Sign {
    /// The draft file, which is updated in place; `-`, to read and print one; or the start of a proposal's id
    #[arg(value_name = "FILE|ID")]
    file: PathBuf,
    /// The key files to sign with
    #[arg(long, env = "COUNTERSIGN_KEY", value_name = "FILE", required = true, num_args = 1..)]
    key: Vec<PathBuf>,
    /// Sign without a question, even if the draft adds a rule or changes keys
    #[arg(long, visible_alias = "yes")]
    accept_changes: bool,
    /// With --accept-changes: sign without the analysis, which needs the referee
    #[arg(long, requires = "accept_changes")]
    no_review: bool,
    /// Print the commits that show each warning
    #[arg(long)]
    scenarios: bool,
    #[command(flatten)]
    sending: Sending,
    #[command(flatten)]
    remote: Remote,
    /// The log in which to look for an ID
    #[arg(long, env = "COUNTERSIGN_LOG", value_name = "ID", value_parser = input::log_id, display_order = 801)]
    log: Option<LogId>,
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

        let client = self.sending.client(self.remote.client()?);
        let named = proposal::named(&self.file, &client, self.log)?;
        let is_proposal = named.is_some();
        if !is_proposal && self.sending.is_asked_for() {
            return Err(usage("signing a draft file sends nothing; give --wait or --receipt to `contract submit`"));
        }
        let mut envelope = match &named {
            Some(view) => view.envelope.clone(),
            None => draft_file::load(&self.file)?,
        };
        let commit = envelope.commit.clone();
        proposal::commit_lines(&commit).into_iter().for_each(tell);
        let view = named.ok_or(()).or_else(|()| client.clone().with_retries(0).preview(&envelope));
        context_lines(&envelope, &view).into_iter().for_each(tell);

        let review = self.review(&client, &envelope)?;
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

        // Its signer has seen only an id so far, so a person is asked.
        if is_proposal && review.is_none() && !self.accept_changes && !json && review::ask("Sign it?") == Some(false) {
            note!("{}; `contract decline` tells the others", bad("not signed"));
            return Ok(false);
        }

        let own = commit.try_signed_by(&keys)?;
        if is_proposal {
            return self.send(&client, &own, json);
        }
        let sign = |draft: &mut Envelope| draft.signatures.extend(own.signatures.clone());
        if piped {
            sign(&mut envelope);
            terminal::json(&envelope);
            return Ok(true);
        }
        let envelope = draft_file::update(&self.file, commit.id(), sign)?;
        if json {
            let signers: Vec<_> = envelope.signatures.keys().collect();
            terminal::json(
                &json!({"id": commit.id(), "signed": true, "signers": signers, "review": review, "proposal": view.ok()}),
            );
        } else {
            say!("{}; it has {}", good("signed"), count(envelope.signatures.len(), "signature"));
        }
        Ok(true)
    }

    /// Sends the `own` signatures for a proposal. All is well if they are kept, even if it still waits for others.
    fn send(&self, client: &Client, own: &Envelope, json: bool) -> Outcome {
        let answer = client.submit_signatures(own);
        let counts = |view: &ProposalView| {
            let is_left_out = |key| view.not_counted.iter().any(|left_out| left_out.signer.key == key);
            own.signatures.keys().all(|key| view.envelope.signatures.contains_key(key) && !is_left_out(*key))
        };
        if answer.as_ref().is_err_and(lacks_signatures)
            && !self.sending.is_asked_for()
            && let Ok(view) = client.preview(own)
            && view.can_pass
            && counts(&view)
        {
            if json {
                terminal::json(&json!({"id": view.id, "signed": true, "proposal": view}));
            } else {
                say!("{}; {}", good("signed"), proposal::progress_lines(&view).join("\n"));
            }
            return Ok(true);
        }
        self.sending.conclude(client, own, answer, json)
    }

    /// Whether the signer agrees to a change of rules or keys, by a flag or at the terminal.
    fn is_agreed(&self, for_a_program: bool) -> bool {
        if self.accept_changes {
            return true;
        }
        !for_a_program && review::ask("Sign it?") == Some(true)
    }

    /// The analysis of a draft that adds a rule or changes keys. Any other draft needs none.
    fn review(&self, client: &Client, draft: &Envelope) -> Result<Option<Review>> {
        if self.no_review {
            return Ok(None);
        }
        let review = client.review(draft, &self.bounds.options());
        review.context("the draft adds a rule or changes keys, and cannot be analysed (--accept-changes --no-review signs it unseen)")
    }
}

/// What the referee has to say of `draft`, or else why it has said nothing, and who has signed.
fn context_lines(draft: &Envelope, view: &Result<ProposalView, client::Error>) -> Vec<String> {
    let error = match view {
        Ok(view) => return proposal::standing_lines(view),
        Err(error) => error,
    };
    let mut lines: Vec<String> = draft.signatures.keys().map(|key| format!("  signed by the key {key}")).collect();
    let warning = match error.problem() {
        Some(problem) if problem.status != 404 => format!("the referee would refuse it: {problem}"),
        _ if draft.commit.has_expired(service::system_time()) => "by this machine's clock it has expired".to_owned(),
        _ => format!("the stored values that its rules read are not shown: {error}"),
    };
    lines.push(format!("{}: {warning}", wary("note")));
    lines
}
