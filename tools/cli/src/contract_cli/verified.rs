//! The log that a question is put to, once it has passed an audit.

use std::fs::File;
use std::io::{BufWriter, Seek};
use std::path::Path;

use anyhow::{Result, anyhow};
use clap::Args;
use ledger::{Entry, PublicKey};
use referee::Log;
use referee::audit::{Failure, KeyHistory};
use service::audit::examine_export;

use super::flags::MaybeLog;
use crate::input;
use crate::outcome::usage;
use crate::progress::Progress;
use crate::terminal;

#[derive(Args)]
pub struct VerifiedLog {
    /// The referee's public key, or a file with it. The log is then audited before anything is printed
    #[arg(long, value_name = "PUBLIC_KEY", visible_alias = "referee-key")]
    key: Option<String>,
    #[command(flatten)]
    pub at_referee: MaybeLog,
}

/// Is shown the log after each entry, the entry, and the keys as they were before it.
pub type Reader<'a> = &'a mut dyn FnMut(&Log, &Entry, &KeyHistory) -> Result<()>;

impl VerifiedLog {
    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    pub fn key(&self) -> Result<PublicKey> {
        let missing =
            || usage("give the referee's public key with --key; get it from someone you trust, or from its /v1/key");
        input::public_key(self.key.as_deref().ok_or_else(missing)?)
    }

    /// The export in `file`, or else that of the log at the referee.
    pub fn open(&self, file: Option<&Path>) -> Result<File> {
        let Some(path) = file else {
            return Ok(input::spooled(self.at_referee.remote.client()?.export(self.at_referee.log()?)?)?);
        };
        input::open_export(path).map_err(|error| input::cannot_read(path, &error))
    }

    /// Audits the log in `file`, or else the one at the referee, and shows `reader` each entry. What that has seen counts
    /// only once this has returned.
    pub fn read(&self, file: Option<&Path>, reader: Reader<'_>) -> Result<Log> {
        let key = self.key()?;
        self.read_export(self.open(file)?, &key, file.is_none(), reader)
    }

    /// The same for an `export` that is open. If it `is_downloaded`, it must be of the log that was asked for.
    pub fn read_export(&self, export: File, key: &PublicKey, is_downloaded: bool, reader: Reader<'_>) -> Result<Log> {
        let mut keys = KeyHistory::default();
        let mut progress = Progress::new("audited");
        let mut outcome = Ok(());
        let examined = examine_export(export, key, &mut |log, entry, (done, all)| {
            if outcome.is_ok() {
                outcome = reader(log, entry, &keys);
            }
            keys.add(entry);
            progress.update(done, all);
        });
        let log = examined.map_err(|failure| match failure {
            Failure::Unreadable(error) => usage(format!("cannot read the export: {error}")),
            unsound => anyhow!("the log is not sound, so nothing is shown of it: {unsound}"),
        })?;
        if is_downloaded && self.at_referee.log != Some(log.id()) {
            return Err(anyhow!("the referee has sent the log {}, which is not the one that was asked for", log.id()));
        }
        outcome.map(|()| log)
    }
}

/// The error for an `index` beyond the end of `log`.
pub fn no_such_entry(index: u64, log: &Log) -> anyhow::Error {
    usage(format!("there is no entry {index}; this log has the entries 0 to {}", log.size() - 1))
}

/// A file that holds an answer back until the audit has passed.
pub fn held_output() -> Result<BufWriter<File>> {
    Ok(BufWriter::new(tempfile::tempfile()?))
}

/// Prints what has been held back.
pub fn release(held: BufWriter<File>) -> Result<()> {
    let mut file = held.into_inner()?;
    file.rewind()?;
    terminal::copy(file);
    Ok(())
}
