//! The audit of one log, entry by entry, wherever the entries come from.

use ledger::store::Record;
use ledger::{Checked, Checkpoint, Entry, Fault, Game, Log, LogId, Origin, Replay};

use super::expect::Expectations;
use super::report::Report;
use super::tally::Tally;
use super::terms::Terms;
use crate::plug::Plug;

/// Is told of each entry that has passed. The pair is the work done so far and all that there is, in any one unit.
pub type Observer<'a, G> = &'a mut dyn FnMut(&Log<G>, &Entry, (u64, u64));

/// Checks that `first` is the charter of the log `id` at the referee of `origin`.
pub(super) fn begin_replay<G: Game>(
    origin: &Origin,
    id: LogId,
    first: Checked,
) -> Result<(Replay<G>, Entry, Record), Fault> {
    let (replay, entry, record) = Replay::begin(id, first)?;
    if replay.log().charter().log_id(origin) != id {
        return Err(Fault::at(0, "this is not the charter from which the log's id was made"));
    }
    Ok((replay, entry, record))
}

/// An audit in progress.
pub struct Auditor<'a, P: Plug> {
    replay: Replay<P::Game>,
    expectations: &'a Expectations,
    terms: Terms<'a>,
    tally: Tally,
    /// The expectations that have been met so far, in words.
    confirmed: Vec<String>,
}

impl<'a, P: Plug> Auditor<'a, P> {
    /// Checks that `first` is the charter of the log `id` at the referee of `origin`.
    pub fn begin(
        origin: &Origin,
        id: LogId,
        first: Checked,
        expectations: &'a Expectations,
    ) -> Result<(Self, Entry, Record), Fault> {
        let (replay, entry, record) = begin_replay(origin, id, first)?;
        let terms = Terms::new(replay.log(), expectations)?;
        let mut tally = Tally::new(replay.log());
        tally.add::<P>(replay.log(), &entry);
        let mut auditor = Self { replay, expectations, terms, tally, confirmed: Vec::new() };
        auditor.check_receipts(&entry, &record)?;
        auditor.check_checkpoints()?;
        Ok((auditor, entry, record))
    }

    /// The log so far.
    pub fn log(&self) -> &Log<P::Game> {
        self.replay.log()
    }

    /// Whether the log is a game that has ended, and so can have no further entry.
    pub fn has_ended(&self) -> bool {
        self.log().game().is_some_and(|game| game.ended().is_some())
    }

    /// Checks the next entry.
    pub fn push(&mut self, next: Checked) -> Result<(Entry, Record), Fault> {
        let is_counted_foul = next.entry().is_some_and(|entry| self.terms.is_counted_foul(self.log(), entry));
        let (entry, record) = self.replay.push(next)?;
        self.terms.check(&entry, is_counted_foul)?;
        self.check_receipts(&entry, &record)?;
        self.check_checkpoints()?;
        self.tally.add::<P>(self.replay.log(), &entry);
        Ok((entry, record))
    }

    /// Holds `record`, which the log has just taken, to the receipts for its place.
    fn check_receipts(&mut self, entry: &Entry, record: &Record) -> Result<(), Fault> {
        for (receipt, checkpoint, commit) in &self.expectations.receipts {
            if checkpoint.log != self.log().id() || receipt.index != record.index {
                continue;
            }
            let is_another_commit = commit.is_some() && *commit != record.commit;
            // The answer to a decline has the shape of one to a commit, so it cannot be known which the sender asked for.
            if is_another_commit && entry.is_decline() {
                let why = "it declines a commit, and the receipt was given as one for accepting it; to check the \
                           receipt of a decline, give only the text of the answer's `receipt`";
                return Err(Fault::at(record.index, why));
            }
            if is_another_commit || receipt.proves(checkpoint, record.hashes[0]).is_err() {
                return Err(Fault::at(record.index, "it is not the entry that the receipt acknowledges"));
            }
            let what = match (record.commit, entry.envelope()) {
                (Some(commit), _) => format!("commit {commit}"),
                (None, Some(declined)) if entry.is_decline() => format!("a decline of commit {}", declined.commit.id()),
                (None, _) => "the entry".to_owned(),
            };
            self.confirmed.push(format!("it holds {what} at index {}, as the receipt says", record.index));
        }
        Ok(())
    }

    /// Holds the log to the checkpoints of its present size.
    fn check_checkpoints(&mut self) -> Result<(), Fault> {
        let id = self.log().id();
        let size = self.log().size();
        if self.signed_earlier().any(|earlier| earlier.size == size && earlier.root != self.log().tree().root()) {
            return Err(Fault::whole(format!(
                "the first {size} entries are not those that the referee signed earlier: history was rewritten"
            )));
        }
        if self.expectations.checkpoints.iter().any(|earlier| earlier.log == id && earlier.size == size) {
            self.confirmed.push(format!("it extends the saved checkpoint of size {size}"));
        }
        Ok(())
    }

    /// Every checkpoint that the referee is known to have signed for this log.
    fn signed_earlier(&self) -> impl Iterator<Item = &Checkpoint> {
        self.expectations.signed().filter(|checkpoint| checkpoint.log == self.log().id())
    }

    /// The most entries that the referee is known to have signed for.
    fn size_signed_for(&self) -> u64 {
        let receipts = self.expectations.receipts.iter().filter(|(_, checkpoint, _)| checkpoint.log == self.log().id());
        let by_receipts = receipts.map(|(receipt, ..)| receipt.index.saturating_add(1));
        self.signed_earlier().map(|earlier| earlier.size).chain(by_receipts).max().unwrap_or(0)
    }

    /// Checks what can only be checked at the end.
    pub fn finish(mut self) -> Result<Report<P::Outcome>, Fault> {
        let size = self.log().size();
        let signed_for = self.size_signed_for();
        if signed_for > size {
            let why =
                format!("it is missing: the referee has signed for {signed_for} entries, and there are {size} here");
            return Err(Fault::at(size, why));
        }
        self.confirmed.extend(self.terms.finish()?);
        Ok(self.tally.finish::<P>(self.replay.log(), self.confirmed))
    }
}
