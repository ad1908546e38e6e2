//! The audit of one log, entry by entry, wherever the entries come from.

use ledger::store::Record;
use ledger::{Checked, Checkpoint, Entry, Fault, LogId, Origin, Replay};

use super::report::Tally;
use super::terms::Terms;
use super::{Expectations, Report};
use crate::Log;
use crate::chess::Game;

/// An audit in progress.
pub struct Auditor<'a> {
    replay: Replay<Game>,
    expectations: &'a Expectations,
    terms: Terms<'a>,
    tally: Tally,
    confirmed: Vec<String>,
}

impl<'a> Auditor<'a> {
    /// Checks that `first` is the charter of the log `id` at the referee of `origin`.
    pub fn begin(
        origin: &Origin,
        id: LogId,
        first: Checked,
        expectations: &'a Expectations,
    ) -> Result<(Self, Entry, Record), Fault> {
        let (replay, entry, record) = Replay::begin(id, first)?;
        if replay.log().charter().log_id(origin) != id {
            return Err(Fault::at(0, "this is not the charter from which the log's id was made"));
        }
        let terms = Terms::new(replay.log(), expectations)?;
        let mut tally = Tally::new(replay.log());
        tally.add(replay.log(), &entry);
        let mut auditor = Self { replay, expectations, terms, tally, confirmed: Vec::new() };
        auditor.check_promises(&record)?;
        Ok((auditor, entry, record))
    }

    /// The log so far.
    pub fn log(&self) -> &Log {
        self.replay.log()
    }

    /// Checks the next entry.
    pub fn push(&mut self, next: Checked) -> Result<(Entry, Record), Fault> {
        let is_counted_foul = next.entry().is_some_and(|entry| self.terms.is_counted_foul(self.log(), entry));
        let (entry, record) = self.replay.push(next)?;
        self.terms.check(&entry, is_counted_foul)?;
        self.check_promises(&record)?;
        self.tally.add(self.replay.log(), &entry);
        Ok((entry, record))
    }

    /// Holds the log, which has just taken `record`, to the checkpoints and receipts that speak of this place.
    fn check_promises(&mut self, record: &Record) -> Result<(), Fault> {
        let (id, size) = (self.log().id(), self.log().size());
        for (receipt, checkpoint, commit) in &self.expectations.receipts {
            if (checkpoint.log, receipt.index) == (id, record.index) {
                if receipt.proves(checkpoint, record.hashes[0]).is_err()
                    || commit.is_some_and(|commit| Some(commit) != record.commit)
                {
                    return Err(Fault::at(record.index, "it is not the entry that the receipt acknowledges"));
                }
                let what = record.commit.map_or("the entry".into(), |commit| format!("commit {commit}"));
                self.confirmed.push(format!("it holds {what} at index {}, as the receipt says", record.index));
            }
        }
        if self.promised().any(|earlier| earlier.size == size && earlier.root != self.log().tree().root()) {
            return Err(Fault::whole(format!(
                "the first {size} entries are not those that the referee signed earlier: history was rewritten"
            )));
        }
        if self.expectations.checkpoints.iter().any(|earlier| (earlier.log, earlier.size) == (id, size)) {
            self.confirmed.push(format!("it extends the saved checkpoint of size {size}"));
        }
        Ok(())
    }

    /// Every checkpoint that the referee is known to have signed for this log.
    fn promised(&self) -> impl Iterator<Item = &Checkpoint> {
        self.expectations.signed().filter(|checkpoint| checkpoint.log == self.log().id())
    }

    /// Checks what can only be checked at the end.
    pub fn finish(mut self) -> Result<Report, Fault> {
        let size = self.log().size();
        let receipts = self.expectations.receipts.iter().filter(|(_, checkpoint, _)| checkpoint.log == self.log().id());
        let owed = self
            .promised()
            .map(|earlier| earlier.size)
            .chain(receipts.map(|(receipt, ..)| receipt.index.saturating_add(1)))
            .max();
        if let Some(owed) = owed.filter(|owed| *owed > size) {
            return Err(Fault::at(
                size,
                format!("it is missing: the referee has signed for {owed} entries, and there are {size} here"),
            ));
        }
        self.confirmed.extend(self.terms.finish()?);
        Ok(self.tally.finish(self.replay.log(), self.confirmed))
    }
}

impl Expectations {
    pub(super) fn signed(&self) -> impl Iterator<Item = &Checkpoint> {
        self.checkpoints.iter().chain(self.receipts.iter().map(|(_, checkpoint, _)| checkpoint))
    }

    /// Every log that an expectation names.
    pub fn logs(&self) -> impl Iterator<Item = LogId> {
        self.log.into_iter().chain(self.signed().map(|checkpoint| checkpoint.log))
    }
}
