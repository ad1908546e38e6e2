//! `contract inbox`.

use anyhow::Result;
use clap::Args;
use client::Client;
use ledger::{Assessment, PublicKey};
use wire::ProposalView;
use wording::count;

use super::flags::RemoteLog;
use super::proposal;
use crate::outcome::Outcome;
use crate::{input, terminal};

/// List the proposals that wait for your signature
#[derive(Args)]
#[command(after_help = "Answer one with `contract sign ID` or `contract decline ID`.")]
pub struct Inbox {
    /// Your keys, or their public halves. No passphrase is needed
    #[arg(long, env = "COUNTERSIGN_KEY", value_name = "FILE", required = true, num_args = 1..)]
    key: Vec<String>,
    #[command(flatten)]
    log: RemoteLog,
    /// If nothing waits, wait until something does
    #[arg(long)]
    wait: bool,
    /// Print only their ids
    #[arg(long)]
    ids: bool,
}

impl Inbox {
    pub fn run(self, json: bool) -> Outcome {
        let keys = self.key.iter().map(|given| input::public_key(given)).collect::<Result<Vec<_>>>()?;
        let client = self.log.remote.client()?;
        let mut waiting = self.waiting(&client, &keys)?;
        if self.wait && waiting.is_empty() {
            let client = client.with_patience(super::flags::PATIENCE);
            let changes = self.changes(&client)?;
            while waiting.is_empty() {
                changes.recv()??;
                changes.try_iter().try_for_each(|change| change)?;
                waiting = self.waiting(&client, &keys)?;
            }
        }
        if json {
            terminal::json(&waiting);
        } else if self.ids {
            waiting.iter().for_each(|view| say!("{}", view.id));
        } else {
            for view in &waiting {
                say!("{}\n", proposal::in_full(view));
            }
            say!(
                "{} for your signature",
                if waiting.len() == 1 {
                    "1 proposal waits".into()
                } else {
                    format!("{} wait", count(waiting.len(), "proposal"))
                }
            );
        }
        Ok(true)
    }

    fn waiting(&self, client: &Client, keys: &[PublicKey]) -> Result<Vec<ProposalView>> {
        let mut waiting = Vec::new();
        for view in proposal::all(client, self.log.log)? {
            if keys.iter().any(|key| view.waits_for(key)) || self.may_wait_for(client, &view, keys)? {
                waiting.push(view);
            }
        }
        Ok(waiting)
    }

    /// Whether `view` has more keys that it waits for than it names, and one of `keys` is a member who has not answered.
    fn may_wait_for(&self, client: &Client, view: &ProposalView, keys: &[PublicKey]) -> Result<bool> {
        if view.wanted.len() < Assessment::MOST_WANTED {
            return Ok(false);
        }
        let has_answered = |key: &PublicKey| view.signers.iter().chain(&view.declined).any(|member| member.key == *key);
        let silent: Vec<PublicKey> = keys.iter().copied().filter(|key| !has_answered(key)).collect();
        Ok(client.contract_without_proposals(self.log.log, view.envelope.commit.contract())?.holds(&silent))
    }

    /// A message for each event of any contract in the log.
    fn changes(&self, client: &Client) -> Result<std::sync::mpsc::Receiver<Result<(), client::Error>>> {
        let (sender, changes) = std::sync::mpsc::channel();
        for name in client.status_with::<serde::de::IgnoredAny>(self.log.log)?.contracts.keys() {
            let (mut events, sender) = (client.follow_proposals(self.log.log, name), sender.clone());
            std::thread::spawn(move || events.try_for_each(|event| sender.send(event.map(drop))));
        }
        Ok(changes)
    }
}
