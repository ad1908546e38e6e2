//! The embedded store: a journal that makes entries durable, and sled, which serves them.
//!
//! A group of records is appended to the journal with one `fdatasync`, and only then counted in the catalog. Readers go
//! by the catalog, so they never see what is not durable, and notice when sled has lost something. sled is given the
//! records a moment later, or as soon as anyone reads.

mod backlog;
mod catalog;
mod folder;
mod frame;
mod hold;
mod journal;
mod mirror;
mod recovery;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use backlog::Backlog;
use catalog::Catalog;
pub use folder::DataFolder;
pub use frame::Frame;
use hold::Hold;
use journal::{AppendError, Journal};
use mirror::Mirror;
pub use mirror::panic_is_handled;
use parking_lot::{Mutex, RwLock};
use recovery::{Comparison, Recovered, Trouble};

use crate::format::{CommitId, LogId};
use crate::store::group::Group;
use crate::store::{Append, Author, Store, StoreError, continues};
use crate::tlog::Record;

/// The catalog is saved whenever the journal has grown by this much, which bounds the work of a start.
const CATALOG_INTERVAL: u64 = 16 << 20;
/// When it opens, sled reads all that was written since it was last opened. So it is opened again whenever the journal
/// has grown by this much, and by an eighth.
const REOPEN_INTERVAL: u64 = 256 << 20;
/// How often the janitor hands sled the backlog.
const TICK: Duration = Duration::from_millis(50);

/// The store in a data folder.
pub struct SledStore {
    shared: Arc<Shared>,
    janitor: Option<JoinHandle<()>>,
}

/// Locks are taken in the order of these fields.
struct Shared {
    group: Group<Append, Result<(), StoreError>>,
    journal: Mutex<Journal>,
    mirror: RwLock<Mirror>,
    backlog: Backlog,
    catalog: RwLock<Catalog>,
    hold: Hold,
    /// How often sled has been rebuilt, so that many readers who meet the same damage cause one rebuild.
    rebuilds: AtomicU64,
    /// Why no more is written.
    stopped: OnceLock<StoreError>,
    closing: AtomicBool,
    /// Last, so that the folder stays locked until everything in it is closed.
    folder: DataFolder,
}

impl SledStore {
    /// Opens the store, catching sled up with the journal and repairing either from the other.
    pub fn open(folder: DataFolder) -> Result<Self, StoreError> {
        let Recovered { journal, mirror, catalog, unchecked } =
            recovery::recover(folder.path()).map_err(|trouble| trouble.explain(folder.path()))?;
        let shared = Arc::new(Shared {
            group: Group::default(),
            journal: Mutex::new(journal),
            mirror: RwLock::new(mirror),
            backlog: Backlog::default(),
            catalog: RwLock::new(catalog),
            hold: Hold::of(folder.path()).map_err(|error| recovery::disk_error(folder.path(), &error))?,
            rebuilds: AtomicU64::new(0),
            stopped: OnceLock::new(),
            closing: AtomicBool::new(false),
            folder,
        });
        let kept = shared.clone();
        let janitor =
            std::thread::Builder::new().name("store-janitor".into()).spawn(move || kept.keep_house(unchecked));
        Ok(Self { janitor: Some(janitor.map_err(|error| shared.explain(error))?), shared })
    }
}

impl Drop for SledStore {
    fn drop(&mut self) {
        self.shared.closing.store(true, Ordering::Relaxed);
        if let Some(janitor) = self.janitor.take() {
            janitor.thread().unpark();
            let _ = janitor.join();
        }
    }
}

impl Shared {
    fn explain(&self, trouble: impl Into<Trouble>) -> StoreError {
        trouble.into().explain(self.folder.path())
    }

    /// Ends all writing, for the life of the process.
    fn stop(&self, trouble: impl Into<Trouble>) -> StoreError {
        self.stop_for(self.explain(trouble))
    }

    fn stop_for(&self, error: StoreError) -> StoreError {
        let stopped = self.stopped.get_or_init(|| {
            tracing::error!(%error, "writing has stopped");
            let message = format!("writing has stopped until the referee is restarted: {error}");
            if matches!(error, StoreError::Full(_)) {
                StoreError::Full(message)
            } else {
                StoreError::Unavailable(message)
            }
        });
        stopped.clone()
    }

    fn health(&self) -> Result<(), StoreError> {
        self.stopped.get().cloned().map_or(Ok(()), Err)
    }

    fn write(&self, appends: Vec<Append>) -> Vec<Result<(), StoreError>> {
        if self.backlog.is_full() {
            // A failure stops all writing, and so shows below.
            let _ = self.catch_up();
        }
        let mut journal = self.journal.lock();
        let (mut frames, mut sizes) = (Vec::<Frame>::new(), HashMap::new());
        let admit = |(log, records): Append| {
            let size = sizes.entry(log).or_insert_with(|| self.catalog.read().size(&log));
            let admitted = continues(*size, &records);
            for record in records.into_iter().filter(|_| admitted) {
                frames.push(Frame::new(frames.last().map_or(journal.end(), Frame::end), log, record));
                *size += 1;
            }
            admitted
        };
        let admitted: Vec<bool> = appends.into_iter().map(admit).collect();
        let written = self.health().and_then(|()| self.publish(&mut journal, frames));
        let outcome = |admitted| written.clone().and(if admitted { Ok(()) } else { Err(StoreError::Conflict) });
        admitted.into_iter().map(outcome).collect()
    }

    fn publish(&self, journal: &mut Journal, frames: Vec<Frame>) -> Result<(), StoreError> {
        if frames.is_empty() {
            return Ok(());
        }
        journal.append(&frames).map_err(|error| match error {
            AppendError::NoRoom(error) => self.explain(error),
            AppendError::Broken(error) => self.stop(error),
        })?;
        self.backlog.push(frames, |frames| {
            let mut catalog = self.catalog.write();
            frames.iter().for_each(|frame| catalog.add(frame));
        });
        Ok(())
    }

    /// Hands sled the backlog. Writing ends if that fails, since it could only grow.
    fn catch_up(&self) -> Result<(), StoreError> {
        self.ask(|mirror| self.backlog.drain(mirror)).map_err(|error| self.stop_for(error))
    }

    /// It takes the journal so that nothing is appended meanwhile.
    fn rebuild(&self, journal: &Journal, why: &str) -> Result<(), StoreError> {
        self.health()?;
        let mut mirror = self.mirror.write();
        mirror.close();
        *mirror =
            recovery::rebuild(self.folder.path(), why, journal.end(), |_| {}).map_err(|trouble| self.stop(trouble))?;
        self.rebuilds.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// Asks sled, and asks again after a rebuild if it turns out to be damaged.
    fn ask<T, E: Into<Trouble>>(&self, mut question: impl FnMut(&Mirror) -> Result<T, E>) -> Result<T, StoreError> {
        let rebuilds = self.rebuilds.load(Ordering::Relaxed);
        let answer = question(&self.mirror.read());
        let why = match answer.map_err(Into::into) {
            Err(Trouble::Mirror(why)) => why,
            other => return other.map_err(|trouble| self.explain(trouble)),
        };
        let journal = self.journal.lock();
        if self.rebuilds.load(Ordering::Relaxed) == rebuilds {
            self.rebuild(&journal, &why)?;
        }
        drop(journal);
        question(&self.mirror.read()).map_err(|trouble| self.explain(trouble))
    }

    /// Feeds sled, compares what the start skipped, and keeps the next start short.
    fn keep_house(&self, unchecked: Range<u64>) {
        let mut comparison = Comparison::new(self.folder.path(), unchecked.start, unchecked.end).ok();
        let (mut saved, mut opened) = (unchecked.end, self.catalog.read().end);
        while !self.closing.load(Ordering::Relaxed) {
            comparison = comparison.filter(|comparison| comparison.offset() < unchecked.end);
            match &mut comparison {
                None => std::thread::park_timeout(TICK),
                Some(walk) => {
                    if let Err(error) = self.ask(|mirror| walk.step(mirror, unchecked.end)) {
                        self.stop_for(error);
                        comparison = None;
                    }
                }
            }
            let end = self.catalog.read().end;
            if self.health().and_then(|()| self.catch_up()).is_ok() && end >= saved + CATALOG_INTERVAL {
                saved = self.save_catalog();
                if end >= opened + REOPEN_INTERVAL.max(opened / 8) {
                    // If it fails, sled stays closed, and is rebuilt when it is next asked.
                    let _ = self.mirror.write().reopen();
                    opened = end;
                }
            }
        }
        self.save_catalog();
    }

    fn save_catalog(&self) -> u64 {
        let (end, encoded) = {
            let catalog = self.catalog.read();
            (catalog.end, catalog.encode())
        };
        let mirror = self.mirror.read();
        let synced = self.backlog.drain(&mirror).and_then(|()| mirror.sync()).map_err(Trouble::from);
        if let Err(trouble) = synced.and_then(|()| Ok(Catalog::save(self.folder.path(), &encoded)?)) {
            tracing::warn!(error = %self.explain(trouble), "catalog not saved; the next start will take longer");
        }
        end
    }
}

impl Store for SledStore {
    fn append(&self, log: &LogId, records: &[Record]) -> Result<(), StoreError> {
        let shared = &self.shared;
        let outcome = shared.group.run((*log, records.to_vec()), |appends| shared.write(appends));
        outcome.unwrap_or_else(|| Err(shared.stop(std::io::Error::other("a write was cut short"))))
    }

    fn append_all(&self, appends: Vec<Append>) -> Vec<Result<(), StoreError>> {
        self.shared.write(appends)
    }

    fn size(&self, log: &LogId) -> Result<u64, StoreError> {
        Ok(self.shared.catalog.read().size(log))
    }

    fn read(&self, log: &LogId, range: Range<u64>) -> Result<Vec<Record>, StoreError> {
        if range.end > self.size(log)? {
            return Err(StoreError::damaged(log, range.end - 1, "it is missing"));
        }
        self.shared.ask(|mirror| self.shared.backlog.drain(mirror).and_then(|()| mirror.read(log, range.clone())))
    }

    /// A frame's checksum shows any accident, and whoever can forge one can also take the private key in the folder.
    fn read_with_authors(&self, log: &LogId, range: Range<u64>) -> Result<Vec<(Record, Author)>, StoreError> {
        Ok(Author::Referee.of_all(self.read(log, range)?))
    }

    fn find(&self, log: &LogId, commit: &CommitId) -> Result<Option<u64>, StoreError> {
        let size = self.size(log)?;
        let found = self.shared.ask(|mirror| self.shared.backlog.drain(mirror).and_then(|()| mirror.find(commit)))?;
        let Some(index) = found.filter(|index| *index < size) else { return Ok(None) };
        Ok((self.record(log, index)?.commit == Some(*commit)).then_some(index))
    }

    fn logs(&self, start: u64, limit: usize) -> Result<Vec<(u64, LogId)>, StoreError> {
        let catalog = self.shared.catalog.read();
        let page = catalog.logs().iter().skip(start as usize).take(limit);
        Ok(page.zip(start..).map(|((log, _), number)| (number, *log)).collect())
    }

    fn snapshot(&self, log: &LogId) -> Result<Option<Vec<u8>>, StoreError> {
        self.shared.ask(|mirror| mirror.snapshot(log))
    }

    fn save_snapshot(&self, log: &LogId, snapshot: &[u8]) -> Result<(), StoreError> {
        self.shared.ask(|mirror| mirror.save_snapshot(log, snapshot))
    }

    fn pool(&self, log: &LogId, contract: &str) -> Result<Vec<u8>, StoreError> {
        self.shared.ask(|mirror| mirror.pool(log, contract))
    }

    fn swap_pool(&self, log: &LogId, contract: &str, old: &[u8], new: &[u8]) -> Result<(), StoreError> {
        self.shared.ask(|mirror| mirror.swap_pool(log, contract, old, new))?.then_some(()).ok_or(StoreError::Conflict)
    }

    fn hold(&self) -> Result<(), StoreError> {
        self.shared.hold.begin().map_err(|error| self.shared.explain(error))
    }

    fn is_held(&self, log: Option<&LogId>) -> Result<bool, StoreError> {
        Ok(self.shared.hold.covers(log))
    }

    fn release(&self, log: Option<&LogId>) -> Result<(), StoreError> {
        self.shared.hold.release(log).map_err(|error| self.shared.explain(error))
    }

    fn health(&self) -> Result<(), StoreError> {
        self.shared.health()
    }
}
