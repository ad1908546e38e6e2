//! Auditing a live log as it grows, and holding each of its checkpoints to the one before.

use std::io;

use ledger::export::Trailer;
use ledger::{Checked, Checkpoint, Fault, HashFile, LogId, Origin, Policy, PublicKey, Statement, Verifier};

use super::auditor::{Auditor, Observer};
use super::cosigned::check_cosigned;
use super::expect::Expectations;
use super::fork::ForkProof;
use super::report::Report;
use crate::plug::Plug;

/// So many entries are asked for at a time.
const PAGE_ENTRIES: u64 = 1000;
/// A live log has no end to measure progress by, so an observer is always told that all the work is done.
const UP_TO_DATE: (u64, u64) = (1, 1);

/// One log at a running referee. Nothing that it returns is trusted.
pub trait LiveLog {
    /// Why the referee could not be asked.
    type Error;

    /// The log's id.
    fn id(&self) -> LogId;

    /// The log's latest checkpoint, and its registration if cosignatures are looked for.
    fn checkpoint(&self) -> Result<Trailer, Self::Error>;

    /// The bytes of up to `limit` entries, from `start` on.
    fn entries(&self, start: u64, limit: u64) -> Result<Vec<Vec<u8>>, Self::Error>;

    /// Returns when the log may no longer have `size` entries, or after a while.
    fn wait_for_change(&self, size: u64);

    /// Is told that the referee now shows fewer entries than it has signed for. That is no proof of a fork yet.
    fn note_shrinking(&self, shown: u64, signed_for: u64);
}

/// A game that has been followed to its end, and is sound.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Followed<Outcome> {
    /// The origin of its referee.
    pub origin: Origin,
    /// The audit's report.
    pub report: Report<Outcome>,
}

/// Why following a log ended before its game did.
#[derive(Debug, thiserror::Error)]
pub enum FollowError<E> {
    /// The log is not sound, or not as expected.
    #[error(transparent)]
    Unsound(#[from] Fault),
    /// The referee has signed two histories.
    #[error("history was rewritten: the referee has signed two versions of the first {} entries", .0.size)]
    Forked(Box<ForkProof>),
    /// The referee could not be asked.
    #[error(transparent)]
    Unreadable(E),
    /// The temporary file with the log's hashes could not be used.
    #[error(transparent)]
    Disk(#[from] io::Error),
}

/// Audits `log` until its game ends. A log that is no game is followed for ever, unless it goes wrong.
///
/// Each checkpoint must meet `policy`, beside having the witnesses of `expectations`.
pub fn follow<P: Plug, L: LiveLog>(
    log: &L,
    key: &PublicKey,
    expectations: &Expectations,
    policy: &Policy,
    observer: Observer<'_, P::Game>,
) -> Result<Followed<P::Outcome>, FollowError<L::Error>> {
    let mut follower =
        Follower { log, key, expectations, verifier: Verifier::default(), hashes: HashFile::temporary()? };
    let (mut latest, mut trailer) = follower.latest()?;
    let mut longest = latest.clone();
    let mut auditor = follower.begin::<P>(&latest.checkpoint, observer)?;
    loop {
        if let Err(error) = follower.catch_up(&mut auditor, &latest.checkpoint, observer) {
            return Err(follower.prove_fork(&longest, &latest).map_or(error, FollowError::Forked));
        }
        check_cosigned(&trailer, key, &Policy::all_of(&expectations.witnesses))?;
        check_cosigned(&trailer, key, policy)?;
        let size = latest.checkpoint.size;
        if size < longest.checkpoint.size {
            log.note_shrinking(size, longest.checkpoint.size);
        } else {
            longest = latest;
        }
        if auditor.has_ended() {
            return Ok(Followed { origin: longest.checkpoint.origin, report: auditor.finish()? });
        }
        log.wait_for_change(size);
        (latest, trailer) = follower.latest()?;
    }
}

struct Follower<'a, L> {
    log: &'a L,
    key: &'a PublicKey,
    expectations: &'a Expectations,
    verifier: Verifier,
    /// The hashes of the entries that have passed.
    hashes: HashFile,
}

impl<'a, L: LiveLog> Follower<'a, L> {
    fn latest(&self) -> Result<(Statement, Trailer), FollowError<L::Error>> {
        let trailer = self.log.checkpoint().map_err(FollowError::Unreadable)?;
        let signed = Statement::open(&trailer.checkpoint, self.key)
            .map_err(|error| Fault::whole(format!("the checkpoint: {error}")))?;
        let id = self.log.id();
        if let Some(other) = self.expectations.logs().chain([signed.checkpoint.log]).find(|log| *log != id) {
            return Err(Fault::whole(format!("the log {other} is not the log {id}")).into());
        }
        Ok((signed, trailer))
    }

    /// At least one of the entries from `start` up to `end`.
    fn entries(&self, start: u64, end: u64) -> Result<Vec<Vec<u8>>, FollowError<L::Error>> {
        let limit = (end - start).min(PAGE_ENTRIES);
        let mut entries = self.log.entries(start, limit).map_err(FollowError::Unreadable)?;
        entries.truncate(limit as usize);
        if entries.is_empty() {
            return Err(Fault::at(start, "the referee has signed for it, and does not serve it").into());
        }
        Ok(entries)
    }

    fn begin<P: Plug>(
        &mut self,
        checkpoint: &Checkpoint,
        observer: Observer<'_, P::Game>,
    ) -> Result<Auditor<'a, P>, FollowError<L::Error>> {
        let first = Checked::new(self.entries(0, 1)?.swap_remove(0), &self.verifier);
        let (auditor, entry, record) = Auditor::begin(&checkpoint.origin, self.log.id(), first, self.expectations)?;
        observer(auditor.log(), &entry, UP_TO_DATE);
        self.hashes.push(&record.entry)?;
        Ok(auditor)
    }

    /// Audits the entries that `checkpoint` has beyond those that have passed, and checks its root.
    fn catch_up<P: Plug>(
        &mut self,
        auditor: &mut Auditor<'_, P>,
        checkpoint: &Checkpoint,
        observer: Observer<'_, P::Game>,
    ) -> Result<(), FollowError<L::Error>> {
        while auditor.log().size() < checkpoint.size {
            for checked in Checked::all(self.entries(auditor.log().size(), checkpoint.size)?, &self.verifier) {
                let (entry, record) = auditor.push(checked)?;
                observer(auditor.log(), &entry, UP_TO_DATE);
                self.hashes.push(&record.entry)?;
            }
        }
        if self.hashes.root(checkpoint.size)? != checkpoint.root {
            return Err(Fault::whole("the entries served are not those that the checkpoint signs").into());
        }
        Ok(())
    }

    /// The proof that `new` and `audited` cannot both be true, if there is one to be had.
    fn prove_fork(&self, audited: &Statement, new: &Statement) -> Option<Box<ForkProof>> {
        let proof = if new.checkpoint.size <= audited.checkpoint.size {
            ForkProof::between(new, audited, &self.hashes, self.key)
        } else {
            ForkProof::between(audited, new, &self.download_hashes(new.checkpoint.size).ok()?, self.key)
        };
        proof.map(Box::new)
    }

    /// The hashes of the first `size` entries that the referee serves now. The entries are not judged.
    fn download_hashes(&self, size: u64) -> Result<HashFile, FollowError<L::Error>> {
        let mut hashes = HashFile::temporary()?;
        while hashes.tree().size() < size {
            for entry in self.entries(hashes.tree().size(), size)? {
                hashes.push(&entry)?;
            }
        }
        Ok(hashes)
    }
}
