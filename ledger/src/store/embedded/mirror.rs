//! The journal's frames in sled, which serves every read.
//!
//! sled 0.34 does not sync when it flushes, can open with entries missing, and panics on some damage. So nothing that
//! it returns is believed without a checksum, and its panics are caught and treated as the damage that they are.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};

use super::frame::Frame;
use crate::format::{CommitId, LogId};
use crate::store::checksum;
use crate::tlog::Record;

pub const SLED: &str = "sled";
/// sled's own default is 1 GiB. Filling a cache costs page faults, and the kernel caches the file anyway.
const CACHE_BYTES: u64 = 8 << 20;
/// The file in which sled keeps its data, and which it locks while it is open.
const DATA_FILE: &str = "db";
/// sled's lock is waited for during about three seconds.
const LOCK_RETRIES: ConstantBuilder = ConstantBuilder::new().with_delay(Duration::from_millis(10)).with_max_times(300);
/// How long a sled that has failed is given to close.
const CLOSING_PATIENCE: Duration = Duration::from_secs(2);

// The first byte of a key says what it is for.
const ENTRY: u8 = b'e';
const COMMIT: u8 = b'c';
/// Earlier releases kept snapshots in sled. Those are deleted when it is opened.
const SNAPSHOT: u8 = b's';
const SUMMARY: u8 = b'l';
const POOL: u8 = b'p';
const FLOATING: u8 = b'f';
const END: &[u8] = b"z";

thread_local! {
    static INSIDE_SLED: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread, now, is one that the store catches and repairs. A panic hook can keep quiet then.
pub fn panic_is_handled() -> bool {
    INSIDE_SLED.get()
}

/// Why sled did not answer.
#[derive(Debug, thiserror::Error)]
pub enum MirrorError {
    /// The disk is at fault, and a rebuild would not help.
    #[error("{0}")]
    Disk(io::Error),
    /// sled's files are at fault.
    #[error("{0}")]
    Damaged(String),
}

/// Makes a call into sled. A panic counts as damage, and so does every error but those of the operating system. A
/// missing file is damage too, since a rebuild brings it back.
fn guarded<T>(call: impl FnOnce() -> sled::Result<T>) -> Result<T, MirrorError> {
    let was_inside = INSIDE_SLED.replace(true);
    let result = catch_unwind(AssertUnwindSafe(call));
    INSIDE_SLED.set(was_inside);
    match result {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(sled::Error::Io(error))) if is_of_the_disk(&error) => Err(MirrorError::Disk(error)),
        Ok(Err(error)) => Err(MirrorError::Damaged(error.to_string())),
        Err(_) => Err(MirrorError::Damaged("it cannot read its own files".into())),
    }
}

/// When sled passes an error from one thread to another, it keeps the kind and loses the operating system's code.
fn is_of_the_disk(error: &io::Error) -> bool {
    is_full_disk(error) || (error.raw_os_error().is_some() && error.kind() != io::ErrorKind::NotFound)
}

/// Whether `error` says that there is no room to write.
pub fn is_full_disk(error: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
}

/// Waits for a sled that was closed in `path` to let go of its lock, which its threads do a moment later.
///
/// sled's error for a lock that is taken differs from damage only in its text, so the lock itself is tried here. Nobody
/// can take it between this and the opening, because the data folder has a lock of its own. Any failure is left for
/// sled to meet and report.
fn wait_until_unlocked(path: &Path) {
    let Ok(file) = File::open(path.join(DATA_FILE)) else { return };
    let attempt = || file.try_lock();
    let locked = attempt.retry(LOCK_RETRIES).when(|error| matches!(error, TryLockError::WouldBlock)).call();
    if locked.is_ok() {
        // Closing the file would not free the lock while a child process that is starting has a copy of it.
        let _ = file.unlock();
    }
}

fn entry_key(log: &LogId, index: u64) -> Vec<u8> {
    [&[ENTRY], &log.0[..], &index.to_be_bytes()].concat()
}

fn id_key(kind: u8, id: &[u8; 32]) -> Vec<u8> {
    [&[kind], &id[..]].concat()
}

fn pool_key(log: &LogId, contract: &str) -> Vec<u8> {
    [&[POOL], &log.0[..], contract.as_bytes()].concat()
}

/// What the keys of a contract's floating commits start with. The name is hashed so that none is the start of another.
fn rows_prefix(log: &LogId, contract: &str) -> Vec<u8> {
    [&[FLOATING], &log.0[..], blake3::hash(contract.as_bytes()).as_bytes()].concat()
}

fn row_key(log: &LogId, contract: &str, commit: &CommitId) -> Vec<u8> {
    [&rows_prefix(log, contract), &commit.0[..]].concat()
}

/// A pool or a row without its checksum. It is empty if it is missing or damaged.
fn pooled_bytes(checksummed: Option<&[u8]>) -> &[u8] {
    checksummed.and_then(checksum::without_checksum).unwrap_or_default()
}

/// What is stored under an entry's key: the frame's offset, which its checksum covers, and then the frame.
fn encode_frame(frame: &Frame) -> Vec<u8> {
    [&frame.offset.to_be_bytes(), &frame.bytes[..]].concat()
}

fn decode_frame(value: &[u8]) -> Option<Frame> {
    let (offset, bytes) = value.split_first_chunk()?;
    Frame::decode(u64::from_be_bytes(*offset), bytes.to_vec())
}

fn decode_number(value: Option<sled::IVec>) -> Option<u64> {
    Some(u64::from_be_bytes(value?.as_ref().try_into().ok()?))
}

/// sled, with every call to it guarded.
pub struct Mirror {
    /// `None` once closed.
    db: Option<sled::Db>,
    path: PathBuf,
}

impl Mirror {
    pub fn open(path: &Path) -> Result<Self, MirrorError> {
        wait_until_unlocked(path);
        let config = sled::Config::new().path(path).cache_capacity(CACHE_BYTES).mode(sled::Mode::HighThroughput);
        let db = guarded(|| config.open())?;
        let mirror = Self { db: Some(db), path: path.to_owned() };
        mirror.with(|db| db.scan_prefix([SNAPSHOT]).keys().try_for_each(|key| db.remove(key?).map(drop)))?;
        Ok(mirror)
    }

    fn with<T>(&self, call: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Result<T, MirrorError> {
        let db = self.db.as_ref().ok_or_else(|| MirrorError::Damaged("it is closed".into()))?;
        guarded(|| call(db))
    }

    /// How much of the journal it was last told that it holds.
    pub fn end(&self) -> Result<u64, MirrorError> {
        self.with(|db| Ok(decode_number(db.get(END)?).unwrap_or(0)))
    }

    pub fn set_end(&self, end: u64) -> Result<(), MirrorError> {
        self.with(|db| db.insert(END, &end.to_be_bytes()))?;
        Ok(())
    }

    pub fn put(&self, frame: &Frame) -> Result<(), MirrorError> {
        self.with(|db| {
            db.insert(entry_key(&frame.log, frame.record.index), encode_frame(frame))?;
            if let Some(commit) = frame.record.commit {
                db.insert(id_key(COMMIT, &commit.0), &frame.record.index.to_be_bytes())?;
            }
            Ok(())
        })
    }

    /// Whether it has all that [`Self::put`] would store.
    pub fn contains(&self, frame: &Frame) -> Result<bool, MirrorError> {
        let value = self.with(|db| db.get(entry_key(&frame.log, frame.record.index)))?;
        let commit_is_listed = match frame.record.commit {
            Some(commit) => self.find(&commit)? == Some(frame.record.index),
            None => true,
        };
        Ok(commit_is_listed && value.is_some_and(|value| value == encode_frame(frame)))
    }

    pub fn frame(&self, log: &LogId, index: u64) -> Result<Frame, MirrorError> {
        let frame = self.with(|db| db.get(entry_key(log, index)))?.and_then(|value| decode_frame(&value));
        let frame = frame.filter(|frame| frame.log == *log && frame.record.index == index);
        frame.ok_or_else(|| MirrorError::Damaged(format!("it has lost entry {index} of log {log}")))
    }

    pub fn read(&self, log: &LogId, range: Range<u64>) -> Result<Vec<Record>, MirrorError> {
        range.map(|index| self.frame(log, index).map(|frame| frame.record)).collect()
    }

    pub fn find(&self, commit: &CommitId) -> Result<Option<u64>, MirrorError> {
        self.with(|db| db.get(id_key(COMMIT, &commit.0)).map(decode_number))
    }

    /// Which entry lies at each offset of the journal from `start` on. It reads everything, so it is for repairs.
    pub fn locate(&self, start: u64) -> Result<BTreeMap<u64, (LogId, u64)>, MirrorError> {
        self.with(|db| {
            let mut entries = BTreeMap::new();
            for value in db.scan_prefix([ENTRY]).values() {
                if let Some(frame) = decode_frame(&value?)
                    && frame.offset >= start
                {
                    entries.insert(frame.offset, (frame.log, frame.record.index));
                }
            }
            Ok(entries)
        })
    }

    pub fn summary(&self, log: &LogId) -> Result<Option<Vec<u8>>, MirrorError> {
        let checksummed = self.with(|db| db.get(id_key(SUMMARY, &log.0)))?;
        Ok(checksummed.as_deref().and_then(checksum::without_checksum).map(<[u8]>::to_vec))
    }

    pub fn save_summary(&self, log: &LogId, summary: &[u8]) -> Result<(), MirrorError> {
        self.with(|db| db.insert(id_key(SUMMARY, &log.0), checksum::with_checksum(summary)))?;
        Ok(())
    }

    pub fn pool(&self, log: &LogId, contract: &str) -> Result<Vec<u8>, MirrorError> {
        self.pooled(&pool_key(log, contract))
    }

    /// Whether the pool was `old`, and is now `new`.
    pub fn swap_pool(&self, log: &LogId, contract: &str, old: &[u8], new: &[u8]) -> Result<bool, MirrorError> {
        self.swap_pooled(&pool_key(log, contract), old, new)
    }

    pub fn row(&self, log: &LogId, contract: &str, commit: &CommitId) -> Result<Vec<u8>, MirrorError> {
        self.pooled(&row_key(log, contract, commit))
    }

    /// Whether the row was `old`, and is now `new`.
    pub fn swap_row(
        &self,
        log: &LogId,
        contract: &str,
        commit: &CommitId,
        old: &[u8],
        new: &[u8],
    ) -> Result<bool, MirrorError> {
        let swapped = self.swap_pooled(&row_key(log, contract, commit), old, new)?;
        // A signature on a floating commit may wait for days, so it should outlast a process that is killed.
        if swapped && !new.is_empty() {
            self.with(|db| db.flush())?;
        }
        Ok(swapped)
    }

    pub fn rows(&self, log: &LogId, contract: &str) -> Result<Vec<(CommitId, Vec<u8>)>, MirrorError> {
        self.with(|db| {
            let mut rows = Vec::new();
            for pair in db.scan_prefix(rows_prefix(log, contract)) {
                let (key, checksummed) = pair?;
                if let Some(commit) = key.last_chunk() {
                    rows.push((CommitId(*commit), pooled_bytes(Some(&checksummed)).to_vec()));
                }
            }
            Ok(rows)
        })
    }

    fn pooled(&self, key: &[u8]) -> Result<Vec<u8>, MirrorError> {
        Ok(pooled_bytes(self.with(|db| db.get(key))?.as_deref()).to_vec())
    }

    fn swap_pooled(&self, key: &[u8], old: &[u8], new: &[u8]) -> Result<bool, MirrorError> {
        self.with(|db| {
            let checksummed = db.get(key)?;
            if pooled_bytes(checksummed.as_deref()) != old {
                return Ok(false);
            }
            let replacement = (!new.is_empty()).then(|| checksum::with_checksum(new));
            Ok(db.compare_and_swap(key, checksummed, replacement)?.is_ok())
        })
    }

    pub fn reopen(&mut self) -> Result<(), MirrorError> {
        self.close();
        *self = Self::open(&self.path)?;
        Ok(())
    }

    /// Writes what sled has buffered, and then syncs its file, which sled itself does not do.
    pub fn sync(&self) -> Result<(), MirrorError> {
        self.with(|db| {
            db.flush()?;
            File::open(self.path.join(DATA_FILE))?.sync_all()?;
            Ok(())
        })
    }

    /// Closes a sled that has failed. Its closing can wait for ever on a write that never ended, so that is done on a
    /// thread of its own. A sled that stays open keeps its lock, and the next opening then makes a new one.
    pub fn abandon(&mut self) {
        let failed = Self { db: self.db.take(), path: self.path.clone() };
        let (while_open, closed) = mpsc::channel::<()>();
        let _ = std::thread::Builder::new().name("sled-closer".into()).spawn(move || drop((failed, while_open)));
        let _ = closed.recv_timeout(CLOSING_PATIENCE);
    }

    fn close(&mut self) {
        let db = self.db.take();
        // Whatever goes wrong in closing, the journal has every entry.
        let _ = guarded(|| {
            drop(db);
            Ok(())
        });
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_is_no_damage_after_sled_has_copied_the_error() {
        const NO_SPACE: i32 = 28;
        let copied = sled::Error::Io(io::Error::from_raw_os_error(NO_SPACE)).clone();
        assert!(matches!(guarded(|| Err::<(), _>(copied)), Err(MirrorError::Disk(_))));
    }

    #[test]
    fn opening_waits_for_the_sled_that_is_still_open() {
        let folder = tempfile::tempdir().unwrap();
        let first = Mirror::open(folder.path()).unwrap();
        first.set_end(7).unwrap();
        first.sync().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                std::thread::sleep(Duration::from_millis(200));
                drop(first);
            });
            assert_eq!(Mirror::open(folder.path()).unwrap().end().unwrap(), 7);
        });
    }
}
