//! One record as bytes, in the journal and in sled alike.
//!
//! ```text
//! length of the rest (u32) | checksum (16) | log id (32) | index (u64) | 0, or 1 and a commit id (32) | hashes | entry
//! ```
//!
//! Numbers are big-endian. The index fixes the number of hashes. The checksum is BLAKE3 over the frame's offset in
//! the journal and all that follows the checksum, so a frame is valid in one place only.

use crate::format::{CommitId, LogId, limits};
use crate::tlog::{Hash, Record};

const CHECKSUM: usize = 16;
/// The most that a frame's first field can say: the sum of the other fields at their largest.
pub const MOST_BYTES: usize = CHECKSUM + 32 + 8 + 33 + 65 * 32 + limits::ENTRY_BYTES;

/// A record, and its place in the journal.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Where it starts in the journal.
    pub offset: u64,
    /// The log that it belongs to.
    pub log: LogId,
    /// The record.
    pub record: Record,
    pub(super) bytes: Vec<u8>,
}

fn checksum(offset: u64, payload: &[u8]) -> [u8; CHECKSUM] {
    let mut sum = [0; CHECKSUM];
    blake3::Hasher::new().update(&offset.to_be_bytes()).update(payload).finalize_xof().fill(&mut sum);
    sum
}

impl Frame {
    pub(super) fn new(offset: u64, log: LogId, record: Record) -> Self {
        let mut bytes = Vec::with_capacity(128 + 32 * record.hashes.len() + record.entry.len());
        // The length and the checksum are filled in at the end.
        bytes.extend([0; 4 + CHECKSUM]);
        bytes.extend(log.0);
        bytes.extend(record.index.to_be_bytes());
        bytes.push(u8::from(record.commit.is_some()));
        bytes.extend(record.commit.iter().flat_map(|commit| commit.0));
        bytes.extend(record.hashes.iter().flat_map(|hash| hash.0));
        bytes.extend(&record.entry);
        let length = bytes.len() as u32 - 4;
        let sum = checksum(offset, &bytes[4 + CHECKSUM..]);
        bytes[..4].copy_from_slice(&length.to_be_bytes());
        bytes[4..4 + CHECKSUM].copy_from_slice(&sum);
        Self { offset, log, record, bytes }
    }

    /// The frame that `bytes` are, if they are whole and were written for `offset`.
    pub(super) fn decode(offset: u64, bytes: Vec<u8>) -> Option<Self> {
        let (length, rest) = bytes.split_first_chunk()?;
        let (sum, payload) = rest.split_first_chunk()?;
        if u32::from_be_bytes(*length) as usize != rest.len() || *sum != checksum(offset, payload) {
            return None;
        }
        let (log, rest) = payload.split_first_chunk()?;
        let (index, rest) = rest.split_first_chunk()?;
        let index = u64::from_be_bytes(*index);
        let (has_commit, mut rest) = rest.split_first()?;
        let mut commit = None;
        if *has_commit != 0 {
            let (id, after_id) = rest.split_first_chunk()?;
            commit = Some(CommitId(*id));
            rest = after_id;
        }
        // There is the leaf's hash, and one for each subtree that the leaf completes.
        let hash_count = 1 + index.trailing_ones() as usize;
        let (hashes, entry) = rest.split_at_checked(32 * hash_count)?;
        let (hashes, _) = hashes.as_chunks();
        let hashes = hashes.iter().copied().map(Hash).collect();
        Some(Self { offset, log: LogId(*log), record: Record { index, commit, hashes, entry: entry.to_vec() }, bytes })
    }

    /// Where the next frame starts.
    pub fn end(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }
}
