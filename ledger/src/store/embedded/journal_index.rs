//! Reading entries straight from the journal. sled serves nothing once a write has failed, as on a full disk.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use super::journal::Frames;
use super::trouble::Trouble;
use crate::format::{CommitId, LogId};
use crate::tlog::Record;

/// Where each entry is in the journal. It is made when it is first needed, by reading the whole journal.
#[derive(Default)]
pub struct JournalIndex {
    /// How much of the journal it covers.
    end: u64,
    /// The offset of each entry of each log.
    offsets: HashMap<LogId, Vec<u64>>,
    /// The index of the entry that accepted each commit.
    commits: HashMap<CommitId, u64>,
}

impl JournalIndex {
    /// Takes in the frames up to the offset `end`.
    pub fn extend_to(&mut self, folder: &Path, end: u64) -> Result<(), Trouble> {
        let mut frames = Frames::open(folder, self.end)?;
        while self.end < end {
            let frame = frames.next_frame()?.ok_or(Trouble::Lost(self.end))?;
            self.offsets.entry(frame.log).or_default().push(frame.offset);
            self.commits.extend(frame.record.commit.map(|commit| (commit, frame.record.index)));
            self.end = frame.end();
        }
        Ok(())
    }

    pub fn read(&self, folder: &Path, log: &LogId, range: Range<u64>) -> Result<Vec<Record>, Trouble> {
        let mut frames = Frames::open(folder, 0)?;
        let mut records = Vec::new();
        for index in range {
            let offset = self.offsets.get(log).and_then(|offsets| offsets.get(index as usize));
            let offset = *offset.ok_or(Trouble::Lost(self.end))?;
            frames.skip_to(offset)?;
            records.push(frames.next_frame()?.ok_or(Trouble::Lost(offset))?.record);
        }
        Ok(records)
    }

    pub fn find(&self, commit: &CommitId) -> Option<u64> {
        self.commits.get(commit).copied()
    }
}
