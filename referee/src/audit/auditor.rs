//! The audit of one log, entry by entry, wherever the entries come from.

use ledger::store::Record;
use ledger::{Body, Checked, Checkpoint, Entry, Fault, LogId, Origin, Replay};

use super::report::Tally;
use super::{Expectations, Report};
use crate::Log;
use crate::chess::{Game, Intent};

/// An audit in progress.
pub struct Auditor<'a> {
    replay: Replay<Game>,
    expectations: &'a Expectations,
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
        let mut auditor = Self { tally: Tally::new(replay.log()), replay, expectations, confirmed: Vec::new() };
        auditor.check_promises(&record)?;
        Ok((auditor, entry, record))
    }

    /// The log so far.
    pub fn log(&self) -> &Log {
        self.replay.log()
    }

    /// Checks the next entry.
    pub fn push(&mut self, next: Checked) -> Result<(Entry, Record), Fault> {
        self.check_terms(&next)?;
        let (entry, record) = self.replay.push(next)?;
        self.check_promises(&record)?;
        self.tally.add(self.replay.log(), &entry);
        Ok((entry, record))
    }

    /// Rules added after the game was played would prove nothing, so every move must have been judged by the expected
    /// rules and keys.
    fn check_terms(&self, next: &Checked) -> Result<(), Fault> {
        if let Some(Body::Commit(envelope)) = next.entry().map(|entry| &entry.body)
            && self.log().game().is_some()
            && let Ok(Some(_)) = Intent::of(envelope.commit.change())
            && let Ok(account) = self.log().account(envelope.commit.contract())
        {
            let checked = self.expectations.check_contract(envelope.commit.contract(), account);
            return checked.map_err(|why| Fault::at(self.log().size(), format!("when it was played, {why}")));
        }
        Ok(())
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
        self.confirmed.extend(self.expectations.check_all(self.replay.log()).map_err(Fault::whole)?);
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
