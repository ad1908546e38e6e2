//! The thread that feeds sled, compares the part of the journal that the start skipped, and keeps the next start short.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use super::catalog::Catalog;
use super::mirror::Mirror;
use super::recovery::Comparison;
use super::shared::Shared;
use super::trouble::Trouble;
use crate::store::StoreError;

/// The catalog is saved whenever the journal has grown by this much, which bounds the work of a start.
const CATALOG_INTERVAL: u64 = 16 << 20;
/// When it opens, sled reads all that was written since it was last opened. So it is opened again whenever the journal
/// has grown by this much, and by an eighth.
const REOPEN_INTERVAL: u64 = 256 << 20;
/// How often sled is handed the backlog.
const TICK: Duration = Duration::from_millis(50);
/// How often a full disk is tried again.
const FULL_DISK_TICK: Duration = Duration::from_millis(500);

/// The running thread. Dropping this stops it, and waits until it has saved the catalog.
pub struct Janitor {
    closing: Arc<AtomicBool>,
    /// `None` only while it is dropped.
    thread: Option<JoinHandle<()>>,
}

impl Janitor {
    /// Starts the thread. `unchecked` is the range of the journal that it is to compare with sled.
    pub fn start(shared: Arc<Shared>, unchecked: Range<u64>) -> io::Result<Self> {
        let closing = Arc::new(AtomicBool::new(false));
        let work = {
            let closing = closing.clone();
            move || work_until_closing(&shared, unchecked, &closing)
        };
        let thread = std::thread::Builder::new().name("store-janitor".into()).spawn(work)?;
        Ok(Self { closing, thread: Some(thread) })
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        self.closing.store(true, Ordering::Relaxed);
        if let Some(handle) = self.thread.take() {
            handle.thread().unpark();
            let _ = handle.join();
        }
    }
}

fn work_until_closing(shared: &Shared, unchecked: Range<u64>, closing: &AtomicBool) {
    let mut comparison = Comparison::new(shared.folder.path(), unchecked.start, unchecked.end, unchecked.end).ok();
    // These two are lengths of the journal.
    let mut catalog_saved_at = unchecked.end;
    let mut sled_opened_at = shared.catalog.read().end;
    while !closing.load(Ordering::Relaxed) {
        if let Err(StoreError::Full(_)) = shared.health() {
            std::thread::park_timeout(FULL_DISK_TICK);
            shared.resume_if_there_is_room();
            continue;
        }
        comparison = comparison.filter(|comparison| comparison.offset() < unchecked.end);
        match &mut comparison {
            None => std::thread::park_timeout(TICK),
            Some(unfinished) => {
                if let Err(error) = shared.with_mirror(|mirror| unfinished.compare_next(mirror, unchecked.end)) {
                    let may_go_on = matches!(shared.pause_or_stop(error), StoreError::Full(_));
                    comparison = comparison.filter(|_| may_go_on);
                }
            }
        }
        let end = shared.catalog.read().end;
        let is_drained = shared.health().is_ok() && shared.drain_backlog().is_ok();
        if is_drained && end >= catalog_saved_at + CATALOG_INTERVAL {
            catalog_saved_at = save_catalog(shared);
            if end >= sled_opened_at + REOPEN_INTERVAL.max(sled_opened_at / 8) {
                // If this fails, sled stays closed, and is rebuilt when it is next needed.
                let _ = shared.mirror.write().reopen();
                sled_opened_at = end;
            }
        }
    }
    save_catalog(shared);
}

/// Saves the catalog as it is now, and gives the length of the journal that it covers. A failure is only logged.
fn save_catalog(shared: &Shared) -> u64 {
    let catalog = shared.catalog.read();
    let end = catalog.end;
    let encoded = catalog.encode();
    // Writers must not wait for the syncs below.
    drop(catalog);
    if let Err(error) = shared.with_mirror(|mirror| sync_mirror_then_save(shared, mirror, &encoded)) {
        tracing::warn!(%error, "catalog not saved; the next start will take longer");
    }
    end
}

/// A start may skip the frames that a saved catalog covers, so sled must have them on the disk first.
fn sync_mirror_then_save(shared: &Shared, mirror: &Mirror, encoded_catalog: &[u8]) -> Result<(), Trouble> {
    shared.backlog.drain(mirror)?;
    mirror.sync()?;
    Catalog::save(shared.folder.path(), encoded_catalog)?;
    Ok(())
}
