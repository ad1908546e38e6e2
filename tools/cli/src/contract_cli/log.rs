//! `contract log`.

use clap::Args;
use referee::audit::KeyHistory;

use super::flags::RemoteLog;
use crate::outcome::Outcome;
use crate::{describe, terminal};

/// Print a log's entries, one on a line
#[derive(Args)]
pub struct ShowLog {
    #[command(flatten)]
    log: RemoteLog,
    /// Keep printing new entries until the game ends
    #[arg(short, long)]
    follow: bool,
}

impl ShowLog {
    pub fn run(self, json: bool) -> Outcome {
        let client = self.log.remote.client()?;
        let log = self.log.log;
        let size = client.status(log)?.size;
        let mut keys = KeyHistory::default();
        for entry in client.events(log, 0)? {
            let entry = entry?;
            if json {
                terminal::json_text(&String::from_utf8_lossy(&entry.to_bytes()));
            } else {
                say!("{}", describe::entry(&entry, &keys.signers(&entry)));
            }
            keys.add(&entry);
            let ends_the_game = describe::ruling_in(&entry).result.is_some();
            let has_caught_up = entry.index + 1 >= size;
            if ends_the_game || (has_caught_up && !self.follow) {
                return Ok(true);
            }
        }
        anyhow::bail!("the referee stopped before the log's end; run this again when it is back")
    }
}
