//! Compares the two copies of every entry, and repairs each from the other.

use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::catalog::Catalog;
use super::frame::Frame;
use super::journal::{self, Frames, JOURNAL, Journal};
use super::mirror::{Mirror, SLED};
use super::trouble::Trouble;

/// A journal up to this long is compared in full before anything is served; a longer one while serving.
const CHECKED_AT_START: u64 = 16 << 20;

/// A data folder's three parts, in step with each other.
pub struct Recovered {
    pub journal: Journal,
    pub mirror: Mirror,
    pub catalog: Catalog,
    /// The start of the journal, which has not been compared yet.
    pub unchecked: Range<u64>,
}

/// Brings the folder to a state in which every acknowledged entry is in both copies, or fails.
pub fn recover(folder: &Path) -> Result<Recovered, Trouble> {
    let mut catalog = Catalog::load(folder);
    let mark = journal::read_mark(folder);
    if mark.is_none() {
        if !folder.join(JOURNAL).exists() {
            return Err(Trouble::Lost(0));
        }
        tracing::warn!("the journal's mark is damaged or missing; writing it again");
    }
    // A journal that has been lost is made again empty, and is then filled from sled.
    journal::open_file(folder, JOURNAL)?;
    let acknowledged = mark.unwrap_or(0).max(catalog.end);

    let (mirror, compared_from) = open_or_rebuild(folder, acknowledged, &mut catalog)?;
    let journal = Journal::resume(folder, catalog.end)?;
    Ok(Recovered { journal, mirror, catalog, unchecked: 0..compared_from })
}

/// Opens sled again after it has failed, and gives it what it lacks of the journal. The old one must be closed.
pub fn reopen(folder: &Path, acknowledged: u64) -> Result<Mirror, Trouble> {
    let (mirror, _) = open_or_rebuild(folder, acknowledged, &mut Catalog::load(folder))?;
    Ok(mirror)
}

/// Does [`open_and_compare`], and makes sled again if it is damaged.
fn open_or_rebuild(folder: &Path, acknowledged: u64, catalog: &mut Catalog) -> Result<(Mirror, u64), Trouble> {
    match open_and_compare(folder, acknowledged, catalog) {
        Err(Trouble::Mirror(why)) => Ok((rebuild(folder, &why, acknowledged, |frame| catalog.add(frame))?, 0)),
        other => other,
    }
}

/// Opens sled, and brings it and `catalog` up to the end of the journal. It also gives the offset at which it began.
fn open_and_compare(folder: &Path, acknowledged: u64, catalog: &mut Catalog) -> Result<(Mirror, u64), Trouble> {
    let mirror = Mirror::open(&folder.join(SLED))?;
    let mirrored = mirror.end()?;
    let start = if acknowledged > CHECKED_AT_START { mirrored.min(catalog.end) } else { 0 };
    let mut comparison = Comparison::new(folder, start, acknowledged.max(mirrored), catalog.end)?;
    while let Some(frame) = comparison.compare_next(&mirror, mirrored)? {
        catalog.add(&frame);
    }
    mirror.set_end(catalog.end)?;
    Ok((mirror, start))
}

/// Makes sled again from the journal, which must reach `acknowledged`. The old sled must be closed.
///
/// `each` is called with every frame, in order.
pub fn rebuild(folder: &Path, why: &str, acknowledged: u64, mut each: impl FnMut(&Frame)) -> Result<Mirror, Trouble> {
    tracing::warn!(%why, "sled is damaged; rebuilding it from the journal");
    // The whole journal is read first. If it has a gap, even a damaged sled may hold the only copy, and must be kept.
    let mut frames = Frames::open(folder, 0)?;
    while frames.next_frame()?.is_some() {}
    if frames.offset() < acknowledged {
        return Err(Trouble::Lost(frames.offset()));
    }
    let path = folder.join(SLED);
    if path.exists() {
        std::fs::remove_dir_all(&path)?;
    }
    let mirror = Mirror::open(&path)?;
    let mut frames = Frames::open(folder, 0)?;
    while let Some(frame) = frames.next_frame()? {
        mirror.put(&frame)?;
        each(&frame);
    }
    mirror.set_end(frames.offset())?;
    Ok(mirror)
}

/// A walk along the journal that leaves each frame in both copies.
pub struct Comparison<'a> {
    folder: &'a Path,
    frames: Frames,
    acknowledged: u64,
    /// sled was synced when the journal had this length. It is no fault if a crash has cost it anything later.
    synced: u64,
    /// The frames that sled lacked, although it had been synced since it was given them.
    lost_by_sled: u64,
}

impl<'a> Comparison<'a> {
    pub fn new(folder: &'a Path, start: u64, acknowledged: u64, synced: u64) -> io::Result<Self> {
        Ok(Self { folder, frames: Frames::open(folder, start)?, acknowledged, synced, lost_by_sled: 0 })
    }

    pub fn offset(&self) -> u64 {
        self.frames.offset()
    }

    /// Leaves the next frame in both copies and gives it, or gives `None` at the journal's end.
    ///
    /// sled should have everything before the offset `mirrored` already.
    pub fn compare_next(&mut self, mirror: &Mirror, mirrored: u64) -> Result<Option<Frame>, Trouble> {
        let mut frame = self.frames.next_frame()?;
        if frame.is_none() && self.offset() < self.acknowledged {
            self.repair_journal(mirror)?;
            frame = Some(self.frames.next_frame()?.ok_or(Trouble::Lost(self.offset()))?);
        }
        let Some(frame) = frame else { return Ok(None) };
        if frame.offset >= mirrored || !mirror.contains(&frame)? {
            mirror.put(&frame)?;
            self.lost_by_sled += u64::from(frame.offset < self.synced);
        }
        Ok(Some(frame))
    }

    /// Writes back every frame from here on that sled has and the journal does not.
    fn repair_journal(&mut self, mirror: &Mirror) -> Result<(), Trouble> {
        let start = self.offset();
        let file = journal::open_file(self.folder, JOURNAL)?;
        let mut repaired = 0_u64;
        for (offset, (log, index)) in mirror.locate(start)? {
            let frame = mirror.frame(&log, index)?;
            let mut found = vec![0; frame.bytes.len()];
            if file.read_exact_at(&mut found, offset).is_err() || found != frame.bytes {
                file.write_all_at(&frame.bytes, offset)?;
                repaired += 1;
            }
        }
        file.sync_all()?;
        if repaired > 0 {
            tracing::warn!(offset = start, entries = repaired, "the journal was damaged; repaired it from sled");
        }
        self.frames = Frames::open(self.folder, start)?;
        Ok(())
    }
}

impl Drop for Comparison<'_> {
    fn drop(&mut self) {
        if self.lost_by_sled > 0 {
            tracing::warn!(entries = self.lost_by_sled, "sled lacked entries; restored them from the journal");
        }
    }
}
