//! `contract decline`.

use std::path::{Path, PathBuf};

use clap::Args;
use client::Declined;
use ledger::{Commit, LogId};

use super::flags::Remote;
use super::{draft_file, proposal, verdict};
use crate::outcome::Outcome;
use crate::terminal::{self, good};
use crate::{describe, input};

/// Refuse a draft, and take back any signature that these keys have given to it
#[derive(Args)]
#[command(after_help = "A decline is logged, and cannot be undone. Other members can still carry the commit.")]
pub struct Decline {
    /// The draft file, which loses those signatures; or the start of a proposal's id, as `contract inbox` shows it
    #[arg(value_name = "FILE|ID")]
    draft: PathBuf,
    /// The key files that decline
    #[arg(long, env = "COUNTERSIGN_KEY", value_name = "FILE", required = true, num_args = 1..)]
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
        let named = proposal::named(&self.draft, &client, self.log)?;
        let commit = match &named {
            Some(view) => view.envelope.commit.clone(),
            None => draft_file::load(&self.draft)?.commit,
        };
        if let Some(view) = named.filter(|_| !json) {
            say!("{}", proposal::in_full(&view));
        }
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
}

fn print(commit: &Commit, declined: &Declined) {
    let verdict = good(if declined.repeated { "already declined" } else { "declined" });
    let key = declined.key.to_string();
    say!("{verdict} by {key:.8}… as entry {}: {}", declined.index, describe::change(commit.change()));
}
