//! `contract decline`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use client::{Client, Declined};
use ledger::{Commit, LogId};
use wording::quoted;

use super::flags::Remote;
use super::{draft_file, verdict};
use crate::outcome::{Outcome, usage};
use crate::terminal::{self, good};
use crate::{describe, input};

/// The fewest digits that stand for a proposal's id.
const SHORTEST_ID: usize = 8;

/// Refuse a draft, and take back any signature that these keys have given to it
#[derive(Args)]
#[command(after_help = "A decline is logged, and cannot be undone. Other members can still carry the commit.")]
pub struct Decline {
    /// The draft file, which loses those signatures; or the start of a proposal's id, as `contract status` shows it
    #[arg(value_name = "FILE|ID")]
    draft: PathBuf,
    /// The key files that decline
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    key: Vec<PathBuf>,
    #[command(flatten)]
    remote: Remote,
    /// The log in which to look for an ID
    #[arg(long, env = "COUNTERSIGN_LOG", value_name = "ID", value_parser = input::log_id, display_order = 801)]
    log: Option<LogId>,
}

impl Decline {
    pub fn run(self, json: bool) -> Outcome {
        let keys = input::secret_keys(&self.key)?;
        let client = self.remote.client()?;
        let commit = match self.id_prefix() {
            Some(prefix) => self.proposal(&client, &prefix)?,
            None => draft_file::load(&self.draft)?.commit,
        };
        let mut declines = Vec::new();
        for key in &keys {
            let declined = match client.decline(&commit, key) {
                Ok(declined) => declined,
                Err(error) => return verdict::refused(error, json),
            };
            if !json {
                print(&commit, &declined);
            }
            // The referee refuses an envelope that has a withdrawn signature, so the draft is of use only without it.
            if self.draft.is_file() && self.draft != Path::new("-") {
                draft_file::update(&self.draft, commit.id(), |draft| {
                    draft.signatures.remove(&key.public());
                })?;
            }
            declines.push(declined);
        }
        match &declines[..] {
            _ if !json => {}
            [only] => terminal::json(only),
            several => terminal::json(&several),
        }
        Ok(true)
    }

    /// The argument as the start of an id, if it looks like one and names no file.
    fn id_prefix(&self) -> Option<String> {
        let text = self.draft.to_str()?;
        let is_id = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_id && !self.draft.exists()).then(|| text.to_ascii_lowercase())
    }

    /// The one open proposal whose id starts with `prefix`.
    fn proposal(&self, client: &Client, prefix: &str) -> Result<Commit> {
        if prefix.len() < SHORTEST_ID {
            return Err(usage(format!(
                "there is no file {}; for an id, give at least {SHORTEST_ID} digits",
                quoted(prefix)
            )));
        }
        let log = self.log.ok_or_else(|| usage("say which log with --log"))?;
        let mut found = Vec::new();
        for name in client.status(log)?.contracts.keys() {
            let commits = client.contract(log, name)?.proposals.into_iter().map(|proposal| proposal.envelope.commit);
            found.extend(commits.filter(|commit| commit.id().to_string().starts_with(prefix)));
        }
        match &found[..] {
            [only] => Ok(only.clone()),
            [] => bail!("no open proposal has an id that starts with {}; give the draft file", quoted(prefix)),
            _ => {
                Err(usage(format!("several proposals have an id that starts with {}; give more of it", quoted(prefix))))
            }
        }
    }
}

fn print(commit: &Commit, declined: &Declined) {
    let verdict = good(if declined.repeated { "already declined" } else { "declined" });
    let key = declined.key.to_string();
    say!("{verdict} by {key:.8}… as entry {}: {}", declined.index, describe::change(commit.change()));
}
