//! What the command does with each entry while an audit runs.

use std::collections::HashMap;
use std::io;

use clap::ValueEnum;
use ledger::{Entry, LogId};
use referee::Log;
use referee::audit::{KeyHistory, TimeWarning};

use super::listed::ListedEntries;
use crate::progress::Progress;
use crate::referee_cli::audit_report;
use crate::{describe, rows};

/// A longer log is summed up by signer, unless every entry is asked for.
const LISTED_ENTRIES: u64 = 1000;

/// When to print a line for each entry.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Listing {
    Auto,
    Always,
    Never,
}

/// Lists entries and shows progress while an audit runs, and notes which key had which name.
pub struct Watcher {
    listing: Listing,
    /// The entries for a report in JSON, if that is to have them.
    kept: Option<ListedEntries>,
    progress: Progress,
    histories: HashMap<LogId, KeyHistory>,
}

impl Watcher {
    pub fn new(listing: Listing) -> Self {
        Self { listing, kept: None, progress: Progress::new("audited"), histories: HashMap::new() }
    }

    /// Has it keep every entry for a report in JSON.
    pub fn keep_entries(&mut self) -> io::Result<()> {
        self.kept = Some(ListedEntries::new()?);
        Ok(())
    }

    /// Takes note of an entry that has passed the audit, when `done` units of the work are finished out of `all`.
    pub fn passed(&mut self, log: &Log, entry: &Entry, done: u64, all: u64) {
        let history = self.histories.entry(log.id()).or_default();
        let is_listed = match self.listing {
            Listing::Always => true,
            Listing::Auto => all <= LISTED_ENTRIES,
            Listing::Never => false,
        };
        if is_listed {
            let names = history.signers(entry);
            self.progress.aside(|| say!("{}", describe::entry(entry, &names)));
        }
        if let Some(kept) = &mut self.kept {
            kept.add(log.id(), &rows::json(entry, &history.named_signers(entry)));
        }
        history.add(entry);
        // A data folder may hold very many finished games, and the report of most needs no history.
        if log.game().is_some_and(|game| game.ending().is_some()) && history.is_uneventful() {
            self.histories.remove(&log.id());
        }
        self.progress.update(done, all);
    }

    /// Prints a warning without waiting for the report: at its first entry, and then at its 10th, its 100th and so on.
    pub fn warn(&self, warning: &TimeWarning) {
        if warning.entries.checked_ilog10().is_some_and(|power| 10_u64.pow(power) == warning.entries) {
            self.progress.aside(|| note!("{}", audit_report::warning_line(warning)));
        }
    }

    /// Takes the progress bar away, and hands over the keys of each log whose report may need them, and any entries
    /// that it has kept.
    pub fn finish(self) -> io::Result<(HashMap<LogId, KeyHistory>, Option<ListedEntries>)> {
        Ok((self.histories, self.kept.map(ListedEntries::finish).transpose()?))
    }
}
