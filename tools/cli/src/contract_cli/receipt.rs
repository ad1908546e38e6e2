//! `contract receipt`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use ledger::{HashFile, ProvedEntry, Receipt, export};
use serde_json::json;
use service::audit::audit_receipt;
use wording::printable;

use super::verified::{VerifiedLog, no_such_entry};
use crate::outcome::Outcome;
use crate::{input, terminal};

/// Write the receipt of any entry. It holds the entry, so `referee audit --receipt` needs nothing else
#[derive(Args)]
#[command(allow_missing_positional = true, after_help = "Example:\n  contract receipt 17 -o payment.txt")]
pub struct GetReceipt {
    /// An export, to take it from in the place of the referee; `-` for standard input
    #[arg(value_name = "EXPORT")]
    file: Option<PathBuf>,
    /// The entry's index
    #[arg(value_name = "N")]
    index: u64,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    log: VerifiedLog,
}

impl GetReceipt {
    pub fn run(self, json: bool) -> Outcome {
        let is_audited = self.file.is_some() || self.log.has_key();
        let text = if is_audited { self.made_from_export(self.file.as_deref())? } else { self.fetched()? }.to_string();
        match &self.out {
            Some(path) => input::write(path, text.as_bytes())?,
            None if json => {}
            None => terminal::raw(text.as_bytes()),
        }
        if json {
            terminal::json(&json!({"index": self.index, "receipt": text}));
        } else if let Some(path) = &self.out {
            say!("wrote the receipt of entry {} to {}", self.index, printable(&path.to_string_lossy()));
        }
        Ok(true)
    }

    fn fetched(&self) -> Result<ProvedEntry> {
        let client = self.log.at_referee.remote.client()?;
        let log = self.log.at_referee.log()?;
        let proved = client.receipt(log, self.index)?;
        let (checkpoint, _) = audit_receipt(&proved, &client.identity()?.public_key)?;
        ensure!(
            checkpoint.log == log && proved.receipt.index == self.index,
            "the referee has sent another entry's receipt"
        );
        Ok(proved)
    }

    fn made_from_export(&self, file: Option<&Path>) -> Result<ProvedEntry> {
        let key = self.log.key()?;
        let mut export = self.log.open(file)?;
        let note = export::read_note(&mut export)?.unwrap_or_default();
        let mut hashes = HashFile::temporary()?;
        let mut wanted = None;
        let log = self.log.read_export(export, &key, file.is_none(), &mut |_, entry, _| {
            let bytes = entry.to_bytes();
            hashes.push(&bytes)?;
            wanted = if entry.index == self.index { Some(bytes) } else { wanted.take() };
            Ok(())
        })?;
        let entry = wanted.ok_or_else(|| no_such_entry(self.index, &log))?;
        let proof = hashes.inclusion(log.size(), self.index)?;
        Ok(ProvedEntry { entry, receipt: Receipt { index: self.index, proof, note } })
    }
}
