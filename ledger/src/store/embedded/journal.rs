//! The append-only file that makes entries durable, and the mark that says how much of it was acknowledged.
//!
//! A frame that is cut short can be a write that a crash interrupted, or the loss of something acknowledged. The mark
//! tells them apart: it is written after each sync and before any answer, so it never runs ahead of the disk.

use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::frame::{self, Frame};
use crate::files;
use crate::store::checksum;

pub const JOURNAL: &str = "journal";
pub const MARK: &str = "journal.mark";

/// The file is zero-filled ahead of its end, by this much at a time. A sync then has no metadata to write, and a
/// full disk shows before any frame is half written.
const GROWTH_BYTES: u64 = 256 * 1024;

/// Reads frames in order, up to the first that is not whole.
pub struct Frames {
    file: BufReader<File>,
    offset: u64,
}

impl Frames {
    pub fn open(folder: &Path, offset: u64) -> io::Result<Self> {
        let mut file = File::open(folder.join(JOURNAL))?;
        file.seek(SeekFrom::Start(offset))?;
        Ok(Self { file: BufReader::with_capacity(1 << 18, file), offset })
    }

    /// The end of the last frame read.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Goes on at `offset`, which must not be before the end of the last frame read.
    pub fn skip_to(&mut self, offset: u64) -> io::Result<()> {
        self.file.seek_relative((offset - self.offset).cast_signed())?;
        self.offset = offset;
        Ok(())
    }

    pub fn next_frame(&mut self) -> io::Result<Option<Frame>> {
        let mut bytes = Vec::new();
        (&mut self.file).take(4).read_to_end(&mut bytes)?;
        let claimed_length = bytes.first_chunk().map_or(0, |length| u32::from_be_bytes(*length) as usize);
        // A damaged length must not cause a huge allocation. The frame then fails to decode.
        let length = claimed_length.min(frame::MOST_BYTES);
        bytes.reserve_exact(length);
        (&mut self.file).take(length as u64).read_to_end(&mut bytes)?;
        let frame = Frame::decode(self.offset, bytes);
        if let Some(frame) = &frame {
            self.offset = frame.end();
        }
        Ok(frame)
    }
}

/// The acknowledged length of the journal, or `None` if the mark is missing or damaged.
pub fn read_mark(folder: &Path) -> Option<u64> {
    let checksummed = std::fs::read(folder.join(MARK)).ok()?;
    Some(u64::from_be_bytes(checksum::without_checksum(&checksummed)?.try_into().ok()?))
}

/// Opens a file of the folder to read and write it. It is made if it is missing.
pub fn open_file(folder: &Path, name: &str) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).create(true).truncate(false).open(folder.join(name))
}

/// Why frames were not appended.
pub enum AppendError {
    /// There is no room. The journal is as it was, and can be tried again.
    NoRoom(io::Error),
    /// What the disk holds is unknown. A second sync could report success for pages that the kernel has dropped.
    Broken(io::Error),
}

/// The journal, open for appending.
pub struct Journal {
    file: File,
    mark: File,
    /// Where the next frame goes.
    end: u64,
    /// The length of the file, which has zeros from `end` on.
    allocated: u64,
}

impl Journal {
    /// Opens the journal to carry on at `end`. Anything after that was never acknowledged, and is set aside.
    pub fn resume(folder: &Path, end: u64) -> io::Result<Self> {
        let mut file = open_file(folder, JOURNAL)?;
        let mark = open_file(folder, MARK)?;
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(end))?;
        file.read_to_end(&mut tail)?;
        if let Some(last) = tail.iter().rposition(|byte| *byte != 0) {
            let aside = folder.join(format!("{JOURNAL}.torn-{end}"));
            files::replace(&aside, &tail[..=last])?;
            tracing::info!(file = %aside.display(), "set aside a write that the last stop cut short, and that had no answer");
        }
        file.set_len(end)?;
        // After `kill -9`, frames may have been read back from the page cache that never reached the disk.
        file.sync_all()?;
        let journal = Self { file, mark, end, allocated: end };
        let mark_length = journal.write_mark()?;
        journal.mark.set_len(mark_length)?;
        journal.mark.sync_all()?;
        files::sync_folder(folder)?;
        Ok(journal)
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    /// Writes frames that were made for the present end, with one sync for them all.
    pub fn append(&mut self, frames: &[Frame]) -> Result<(), AppendError> {
        let bytes = frames.iter().map(|frame| &frame.bytes[..]).collect::<Vec<_>>().concat();
        let end = self.end + bytes.len() as u64;
        self.allocate(end).map_err(AppendError::NoRoom)?;
        self.file.write_all_at(&bytes, self.end).map_err(AppendError::Broken)?;
        self.file.sync_data().map_err(AppendError::Broken)?;
        self.end = end;
        self.write_mark().map_err(AppendError::Broken)?;
        Ok(())
    }

    /// Makes sure of room for a few of the largest entries.
    pub fn reserve(&mut self) -> io::Result<()> {
        self.allocate(self.end + GROWTH_BYTES)
    }

    /// Fills the file with zeros up to at least the offset `end`.
    fn allocate(&mut self, end: u64) -> io::Result<()> {
        if end > self.allocated {
            let zeros = vec![0; (end.next_multiple_of(GROWTH_BYTES) - self.allocated) as usize];
            self.file.write_all_at(&zeros, self.allocated)?;
            self.allocated += zeros.len() as u64;
        }
        Ok(())
    }

    /// Writes the present end as the mark, without a sync, and gives the number of bytes written.
    fn write_mark(&self) -> io::Result<u64> {
        let checksummed = checksum::with_checksum(&self.end.to_be_bytes());
        self.mark.write_all_at(&checksummed, 0)?;
        Ok(checksummed.len() as u64)
    }
}
