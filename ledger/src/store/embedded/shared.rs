//! The open store, which the callers' threads and the janitor share: the way of a write, and what is done when sled
//! is damaged or the disk is full.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock};

use super::backlog::Backlog;
use super::catalog::Catalog;
use super::folder::DataFolder;
use super::frame::Frame;
use super::hold::Hold;
use super::journal::{AppendError, Journal};
use super::journal_index::JournalIndex;
use super::mirror::Mirror;
use super::recovery::{self, Recovered};
use super::trouble::{Trouble, disk_error};
use crate::format::{CommitId, LogId};
use crate::store::group::Group;
use crate::store::{Append, StoreError, continues};
use crate::tlog::Record;

/// After a full disk, writing goes on once there is this much room. With less, it would soon stop again.
const ROOM_TO_RESUME: usize = 4 << 20;

/// The parts of an open store. Locks are taken in the order of these fields.
pub struct Shared {
    pub group: Group<Append, Result<(), StoreError>>,
    journal: Mutex<Journal>,
    pub mirror: RwLock<Mirror>,
    pub backlog: Backlog,
    pub catalog: RwLock<Catalog>,
    pub hold: Hold,
    /// How often sled has been rebuilt, so that many readers who meet the same damage cause one rebuild.
    rebuilds: AtomicU64,
    /// Why no more is written, once writing has stopped.
    stopped: OnceLock<StoreError>,
    /// Why nothing is written for now, while the disk is full.
    full: Mutex<Option<StoreError>>,
    /// Whether the full disk has made a write of sled's fail. It then serves nothing until it is opened again.
    sled_is_down: AtomicBool,
    /// What serves the entries meanwhile.
    journal_index: Mutex<JournalIndex>,
    /// This comes last, so that the folder stays locked until everything in it is closed.
    pub folder: DataFolder,
}

impl Shared {
    /// Opens the parts. It also gives the range of the journal that has not been compared with sled yet.
    pub fn recover(folder: DataFolder) -> Result<(Self, Range<u64>), StoreError> {
        let Recovered { journal, mirror, catalog, unchecked } =
            recovery::recover(folder.path()).map_err(|trouble| trouble.explain(folder.path()))?;
        let shared = Self {
            group: Group::default(),
            journal: Mutex::new(journal),
            mirror: RwLock::new(mirror),
            backlog: Backlog::default(),
            catalog: RwLock::new(catalog),
            hold: Hold::of(folder.path()).map_err(|error| disk_error(folder.path(), &error))?,
            rebuilds: AtomicU64::new(0),
            stopped: OnceLock::new(),
            full: Mutex::new(None),
            sled_is_down: AtomicBool::new(false),
            journal_index: Mutex::default(),
            folder,
        };
        Ok((shared, unchecked))
    }

    pub fn explain(&self, trouble: impl Into<Trouble>) -> StoreError {
        trouble.into().explain(self.folder.path())
    }

    /// Ends all writing, for the life of the process. It gives the error that every later write gets.
    pub fn stop_writing(&self, cause: StoreError) -> StoreError {
        let stopped = self.stopped.get_or_init(|| {
            tracing::error!(error = %cause, "writing has stopped");
            let message = format!("writing has stopped until the referee is restarted: {cause}");
            match cause {
                StoreError::Full(_) => StoreError::Full(message),
                _ => StoreError::Unavailable(message),
            }
        });
        stopped.clone()
    }

    /// Pauses writing if `cause` is a full disk, and otherwise ends it. It gives the error that writes then get.
    pub fn pause_or_stop(&self, cause: StoreError) -> StoreError {
        if !matches!(cause, StoreError::Full(_)) {
            return self.stop_writing(cause);
        }
        if self.full.lock().replace(cause.clone()).is_none() {
            tracing::error!(error = %cause, "writing has paused until there is room");
        }
        cause
    }

    /// Fails if writing has stopped or paused.
    pub fn health(&self) -> Result<(), StoreError> {
        match self.stopped.get().cloned().or_else(|| self.full.lock().clone()) {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Lets writing go on, if it has paused for a full disk and there is room now.
    pub fn resume_if_there_is_room(&self) {
        if self.full.lock().is_none() || self.stopped.get().is_some() {
            return;
        }
        match self.try_to_resume().map_err(|trouble| self.explain(trouble)) {
            Ok(()) => tracing::info!("there is room on the disk again, so writing goes on"),
            Err(cause) => drop(self.pause_or_stop(cause)),
        }
    }

    fn try_to_resume(&self) -> Result<(), Trouble> {
        tempfile::tempfile_in(self.folder.path())?.write_all(&vec![0; ROOM_TO_RESUME])?;
        let mut journal = self.journal.lock();
        journal.reserve()?;
        let mut mirror = self.mirror.write();
        if self.sled_is_down.load(Ordering::Relaxed) {
            mirror.abandon();
            *mirror = recovery::reopen(self.folder.path(), journal.end())?;
            self.sled_is_down.store(false, Ordering::Relaxed);
            *self.journal_index.lock() = JournalIndex::default();
        }
        *self.full.lock() = None;
        Ok(())
    }

    /// The records in `range`, which the catalog must have.
    pub fn read(&self, log: &LogId, range: Range<u64>) -> Result<Vec<Record>, StoreError> {
        let from_sled = self.with_mirror(|mirror| {
            self.backlog.drain(mirror)?;
            mirror.read(log, range.clone())
        });
        self.or_from_journal(from_sled, |index| index.read(self.folder.path(), log, range))
    }

    /// The index of the entry that accepted `commit`, in whichever log.
    pub fn find(&self, commit: &CommitId) -> Result<Option<u64>, StoreError> {
        let from_sled = self.with_mirror(|mirror| {
            self.backlog.drain(mirror)?;
            mirror.find(commit)
        });
        self.or_from_journal(from_sled, |index| Ok(index.find(commit)))
    }

    /// The answer `from_sled`, unless a full disk has kept it from giving one. The journal is then read instead.
    fn or_from_journal<T>(
        &self,
        from_sled: Result<T, StoreError>,
        read: impl FnOnce(&JournalIndex) -> Result<T, Trouble>,
    ) -> Result<T, StoreError> {
        let Err(StoreError::Full(_)) = from_sled else { return from_sled };
        let end = self.catalog.read().end;
        let mut index = self.journal_index.lock();
        index.extend_to(self.folder.path(), end).and_then(|()| read(&index)).map_err(|trouble| self.explain(trouble))
    }

    /// Writes, with one sync, each append that continues its log, and gives the outcome of each.
    pub fn write(&self, appends: Vec<Append>) -> Vec<Result<(), StoreError>> {
        if let Err(error) = self.health() {
            return vec![Err(error); appends.len()];
        }
        if self.backlog.is_full() {
            // A failure stops all writing, and so shows in `publish`.
            let _ = self.drain_backlog();
        }
        let mut journal = self.journal.lock();
        let mut outcomes = Vec::with_capacity(appends.len());
        let mut frames = Vec::new();
        let mut offset = journal.end();
        // Each log's size, counting the appends of this batch that come before.
        let mut sizes = HashMap::new();
        for (log, records) in appends {
            let size = sizes.entry(log).or_insert_with(|| self.catalog.read().size(&log));
            if !continues(*size, &records) {
                outcomes.push(Err(StoreError::Conflict));
                continue;
            }
            for record in records {
                let frame = Frame::new(offset, log, record);
                offset = frame.end();
                frames.push(frame);
                *size += 1;
            }
            outcomes.push(Ok(()));
        }
        if let Err(error) = self.publish(&mut journal, frames) {
            outcomes.fill(Err(error));
        }
        outcomes
    }

    /// Makes `frames` durable, and only then lets readers know of them.
    fn publish(&self, journal: &mut Journal, frames: Vec<Frame>) -> Result<(), StoreError> {
        self.health()?;
        if frames.is_empty() {
            return Ok(());
        }
        journal.append(&frames).map_err(|error| match error {
            AppendError::NoRoom(error) => match self.explain(error) {
                full @ StoreError::Full(_) => self.pause_or_stop(full),
                other => other,
            },
            AppendError::Broken(error) => self.stop_writing(self.explain(error)),
        })?;
        self.backlog.push(frames, |frames| {
            let mut catalog = self.catalog.write();
            for frame in frames {
                catalog.add(frame);
            }
        });
        Ok(())
    }

    /// Hands sled the backlog. If that fails, writing stops, since the backlog could only grow.
    pub fn drain_backlog(&self) -> Result<(), StoreError> {
        self.with_mirror(|mirror| self.backlog.drain(mirror)).map_err(|error| self.pause_or_stop(error))
    }

    /// Runs `task` on sled. It fails with [`StoreError::Full`] while sled is down for a full disk.
    pub fn with_mirror<T, E: Into<Trouble>>(&self, task: impl FnMut(&Mirror) -> Result<T, E>) -> Result<T, StoreError> {
        if self.sled_is_down.load(Ordering::Relaxed)
            && let Some(cause) = self.full.lock().clone()
        {
            return Err(cause);
        }
        let outcome = self.with_whole_mirror(task);
        if let Err(cause @ StoreError::Full(_)) = &outcome {
            self.sled_is_down.store(true, Ordering::Relaxed);
            self.pause_or_stop(cause.clone());
        }
        outcome
    }

    /// Runs `task` on sled. If sled turns out to be damaged, it is rebuilt, and `task` is run once more.
    fn with_whole_mirror<T, E: Into<Trouble>>(
        &self,
        mut task: impl FnMut(&Mirror) -> Result<T, E>,
    ) -> Result<T, StoreError> {
        let rebuilds_before = self.rebuilds.load(Ordering::Relaxed);
        // This is a statement of its own so that the read lock is free again before a rebuild.
        let outcome = task(&self.mirror.read());
        match outcome.map_err(Into::into) {
            Ok(value) => Ok(value),
            Err(Trouble::Mirror(why)) => {
                self.rebuild_mirror(rebuilds_before, &why)?;
                task(&self.mirror.read()).map_err(|trouble| self.explain(trouble))
            }
            Err(trouble) => Err(self.explain(trouble)),
        }
    }

    /// Makes sled again from the journal, unless another thread has done so since the count was `rebuilds_before`.
    fn rebuild_mirror(&self, rebuilds_before: u64, why: &str) -> Result<(), StoreError> {
        // The journal stays locked so that nothing is appended meanwhile.
        let journal = self.journal.lock();
        if self.rebuilds.load(Ordering::Relaxed) != rebuilds_before {
            return Ok(());
        }
        self.health()?;
        let mut mirror = self.mirror.write();
        mirror.abandon();
        *mirror = recovery::rebuild(self.folder.path(), why, journal.end(), |_| {})
            .map_err(|trouble| self.pause_or_stop(self.explain(trouble)))?;
        self.rebuilds.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}
