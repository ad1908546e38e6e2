//! The open store, which the callers' threads and the janitor share: the way of a write, and the repair of sled.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock};

use super::backlog::Backlog;
use super::catalog::Catalog;
use super::folder::DataFolder;
use super::frame::Frame;
use super::hold::Hold;
use super::journal::{AppendError, Journal};
use super::mirror::Mirror;
use super::recovery::{self, Recovered};
use super::trouble::{Trouble, disk_error};
use crate::store::group::Group;
use crate::store::{Append, StoreError, continues};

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

    /// Fails if writing has stopped.
    pub fn health(&self) -> Result<(), StoreError> {
        match self.stopped.get() {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Writes, with one sync, each append that continues its log, and gives the outcome of each.
    pub fn write(&self, appends: Vec<Append>) -> Vec<Result<(), StoreError>> {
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
            AppendError::NoRoom(error) => self.explain(error),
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
        self.with_mirror(|mirror| self.backlog.drain(mirror)).map_err(|error| self.stop_writing(error))
    }

    /// Runs `task` on sled. If sled turns out to be damaged, it is rebuilt, and `task` is run once more.
    pub fn with_mirror<T, E: Into<Trouble>>(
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
        mirror.close();
        *mirror = recovery::rebuild(self.folder.path(), why, journal.end(), |_| {})
            .map_err(|trouble| self.stop_writing(self.explain(trouble)))?;
        self.rebuilds.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}
