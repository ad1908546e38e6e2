//! What the command does with each entry while an audit runs.

use std::collections::HashMap;

use clap::ValueEnum;
use ledger::{Entry, LogId};
use referee::Log;
use referee::audit::KeyHistory;

use crate::describe;
use crate::progress::Progress;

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
    progress: Progress,
    histories: HashMap<LogId, KeyHistory>,
}

impl Watcher {
    pub fn new(listing: Listing) -> Self {
        Self { listing, progress: Progress::new("audited"), histories: HashMap::new() }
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
        history.add(entry);
        // A data folder may hold very many finished games, and the report of most needs no history.
        if log.game().is_some_and(|game| game.ending().is_some()) && history.is_uneventful() {
            self.histories.remove(&log.id());
        }
        self.progress.update(done, all);
    }

    /// Takes the progress bar away, and hands over the keys of each log whose report may need them.
    pub fn finish(self) -> HashMap<LogId, KeyHistory> {
        self.histories
    }
}
