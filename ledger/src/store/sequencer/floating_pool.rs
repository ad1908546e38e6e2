//! The signatures kept on one contract's floating commits, which outlast its head.
//!
//! Each commit has a row of its own in the store, and a submission reads and writes only that row. Now and then the pool
//! is *tidied*: rows that are of no more use are deleted, and so are as many others as it takes to fit the room. As with
//! any pool, nothing that the store returns is believed.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::eviction::{Occupant, evicted};
use super::known_signatures::KnownSignatures;
use crate::crypto::Verified;
use crate::format::{Commit, CommitId, Envelope, json, limits};
use crate::log::{Account, Game, Log};
use crate::store::{FloatingPools, PoolsInMemory, Store, StoreError};

/// The places that a pool keeps when it is tidied.
const PLACES: usize = 1024;
/// A commit takes one place for each so many of its bytes. Its signatures take none.
const PLACE_BYTES: usize = 4096;
/// A pool is tidied when this process has filled half as many places as the last tidying left, or this many if that is
/// more. So the work of tidying, shared among the commits that cause it, does not grow with the pool.
const FEWEST_PLACES_BETWEEN_TIDYINGS: usize = 64;

/// What a process keeps in memory for the pools of one log.
#[derive(Default)]
pub struct Upkeep {
    /// The pools themselves, if the store has no place for them.
    fallback: PoolsInMemory,
    contracts: Mutex<HashMap<String, Counts>>,
    changes: AtomicU64,
}

impl Upkeep {
    /// How often signatures have been added to any pool of the log.
    pub fn changes(&self) -> u64 {
        self.changes.load(Ordering::Relaxed)
    }

    pub fn note_change(&self) {
        self.changes.fetch_add(1, Ordering::Relaxed);
    }
}

#[derive(Default)]
struct Counts {
    /// The commits that this process has brought into the pool.
    opened: u64,
    /// The places that it may fill before it tidies. This starts at 0, since the pool may be full when a log is opened.
    until_tidying: usize,
}

/// When a commit came into the pool: the time, and then a count that orders the commits of one millisecond.
type Arrival = (u64, u64);

/// A row, which is the text `time count size envelope`. Its signatures have not been verified.
struct Row {
    arrival: Arrival,
    /// The entries that the log had when the row was written.
    log_size: u64,
    envelope: Envelope,
}

impl Row {
    /// The row in `stored`, if it can be read and is that of the floating commit `id`.
    fn decode(id: CommitId, stored: &[u8]) -> Option<Self> {
        let mut words = str::from_utf8(stored).ok()?.splitn(4, ' ');
        let mut number = || words.next()?.parse::<u64>().ok();
        let arrival = (number()?, number()?);
        let log_size = number()?;
        let envelope = Envelope::from_json(json::parse(words.next()?.as_bytes(), limits::JSON_DEPTH).ok()?).ok()?;
        let is_that_commit = envelope.commit.id() == id && envelope.commit.is_floating();
        is_that_commit.then_some(Self { arrival, log_size, envelope })
    }

    fn encode((time, count): Arrival, log_size: u64, envelope: &Envelope) -> Vec<u8> {
        [format!("{time} {count} {log_size} ").into_bytes(), envelope.to_bytes()].concat()
    }
}

/// What the pool had for one commit when it was read.
pub struct Found {
    stored: Vec<u8>,
    arrival: Option<Arrival>,
    /// Whether a process that had seen more of the log than this one wrote it.
    is_ahead: bool,
    /// The signatures that can be used.
    pub signed: Option<Verified>,
}

/// A row as it is stored, which is what it takes to delete it.
struct Stored {
    id: CommitId,
    bytes: Vec<u8>,
}

/// The floating pool of one contract.
pub struct FloatingPool<'a, G> {
    pub log: &'a Log<G>,
    pub contract: &'a str,
    pub account: &'a Account,
    pub store: &'a dyn Store,
    pub known: &'a KnownSignatures,
    pub upkeep: &'a Upkeep,
}

fn places_of(commit: &Commit) -> usize {
    commit.canonical().len().div_ceil(PLACE_BYTES)
}

impl<G: Game> FloatingPool<'_, G> {
    fn pools(&self) -> &dyn FloatingPools {
        self.store.floating_pools().unwrap_or(&self.upkeep.fallback)
    }

    /// Reads the row of `commit`.
    pub fn find(&self, commit: CommitId) -> Result<Found, StoreError> {
        let stored = self.pools().row(&self.log.id(), self.contract, &commit)?;
        let row = Row::decode(commit, &stored);
        let arrival = row.as_ref().map(|row| row.arrival);
        let is_ahead = row.as_ref().is_some_and(|row| row.log_size > self.log.size());
        let signed = row.and_then(|row| self.known.usable(row.envelope, self.account));
        Ok(Found { stored, arrival, is_ahead, signed })
    }

    /// Keeps `signed` in the place of `found`. It fails with [`StoreError::Conflict`] if the row has changed since.
    pub fn keep(&self, signed: &Verified, found: &Found, now: u64) -> Result<(), StoreError> {
        let commit = signed.commit();
        let arrival = found.arrival.unwrap_or_else(|| (now, self.with_counts(|counts| counts.opened)));
        let row = Row::encode(arrival, self.log.size(), signed.envelope());
        self.pools().swap_row(&self.log.id(), self.contract, &commit.id(), &found.stored, &row)?;
        if found.arrival.is_some() {
            return Ok(());
        }
        let is_tidying_due = self.with_counts(|counts| {
            counts.opened += 1;
            counts.until_tidying = counts.until_tidying.saturating_sub(places_of(commit));
            counts.until_tidying == 0
        });
        if is_tidying_due { self.tidy(now) } else { Ok(()) }
    }

    /// Takes out of the row of `commit` what is of no more use, after the commit has been accepted or declined.
    pub fn prune(&self, commit: &Commit) -> Result<(), StoreError> {
        let found = self.find(commit.id())?;
        if found.is_ahead {
            return Ok(());
        }
        let row = match (found.arrival, &found.signed) {
            (Some(arrival), Some(signed)) if self.is_open(commit, self.log.time()) => {
                Row::encode(arrival, self.log.size(), signed.envelope())
            }
            _ => Vec::new(),
        };
        if row == found.stored { Ok(()) } else { self.replace(commit.id(), &found.stored, &row) }
    }

    /// What `pick` makes of every commit that is still open, with its usable signatures, oldest first.
    pub fn all<T>(&self, pick: impl Fn(Verified) -> Option<T>) -> Result<Vec<T>, StoreError> {
        let live = self.live_rows(self.log.time(), |envelope| pick(self.known.usable(envelope, self.account)?))?;
        Ok(live.into_iter().filter_map(|(_, picked)| picked).collect())
    }

    fn tidy(&self, now: u64) -> Result<(), StoreError> {
        let occupant = |Envelope { commit, signatures }| Occupant {
            places: places_of(&commit),
            signers: signatures
                .into_keys()
                .map(|key| self.account.claimant(key))
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
        };
        let (rows, occupants): (Vec<Stored>, Vec<Occupant>) = self.live_rows(now, occupant)?.into_iter().unzip();
        for index in evicted(&occupants, PLACES) {
            let stored = &rows[index];
            self.replace(stored.id, &stored.bytes, &[])?;
        }
        let kept_places = occupants.iter().map(|occupant| occupant.places).sum::<usize>().min(PLACES);
        self.with_counts(|counts| counts.until_tidying = FEWEST_PLACES_BETWEEN_TIDYINGS.max(kept_places / 2));
        Ok(())
    }

    /// The rows that are still of use at `time`, oldest first. The others are deleted.
    ///
    /// Each comes with what `digest` makes of its envelope, which has only the signatures by keys that may still pool.
    /// The envelopes themselves are not kept, since a whole pool of parsed commits can take much memory.
    fn live_rows<T>(&self, time: u64, digest: impl Fn(Envelope) -> T) -> Result<Vec<(Stored, T)>, StoreError> {
        let mut live = Vec::new();
        for (id, bytes) in self.pools().rows(&self.log.id(), self.contract)? {
            if let Some(mut row) = Row::decode(id, &bytes) {
                // It may be for a ply, or by a key, that this process has yet to hear of.
                let is_ahead = row.log_size > self.log.size();
                if !is_ahead {
                    row.envelope.signatures.retain(|key, _| self.account.may_pool(&row.envelope.commit, key));
                }
                if !row.envelope.signatures.is_empty() && (is_ahead || self.is_open(&row.envelope.commit, time)) {
                    live.push((row.arrival, Stored { id, bytes }, digest(row.envelope)));
                    continue;
                }
            }
            // A store that takes no writes must still be read, and a later call will try again.
            if let Err(error) = self.replace(id, &bytes, &[]) {
                tracing::debug!(log = %self.log.id(), commit = %id, %error, "pooled commit not deleted");
            }
        }
        live.sort_by_key(|(arrival, stored, _)| (*arrival, stored.id));
        Ok(live.into_iter().map(|(_, stored, digested)| (stored, digested)).collect())
    }

    /// Whether `commit` belongs here, has been neither accepted nor outlived, and is still allowed by the game. Only a
    /// move that was legal gets into a pool, so one that is not legal any more has lost its ply.
    fn is_open(&self, commit: &Commit, time: u64) -> bool {
        commit.log() == self.log.id()
            && commit.contract() == self.contract
            && self.log.check_open(self.account, commit, time).is_ok()
            && self.log.play_of(commit).is_ok()
    }

    /// Replaces a row, unless another process has just changed it. It is then left for the next tidying.
    fn replace(&self, commit: CommitId, old: &[u8], new: &[u8]) -> Result<(), StoreError> {
        match self.pools().swap_row(&self.log.id(), self.contract, &commit, old, new) {
            Err(StoreError::Conflict) => Ok(()),
            done => done,
        }
    }

    fn with_counts<T>(&self, work: impl FnOnce(&mut Counts) -> T) -> T {
        work(self.upkeep.contracts.lock().entry(self.contract.to_owned()).or_default())
    }
}
