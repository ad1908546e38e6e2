//! The size of every log, taken from the journal and never from sled, which can lose entries without a word.
//!
//! The file is a cache: it spares a start from reading the journal up to the offset that it names.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use super::frame::Frame;
use crate::files;
use crate::format::LogId;
use crate::store::checksum;

pub const CATALOG: &str = "catalog";

#[derive(Default)]
pub struct Catalog {
    /// How much of the journal it covers.
    pub end: u64,
    /// Each log and its size, in the order of creation.
    logs: Vec<(LogId, u64)>,
    places: HashMap<LogId, usize>,
}

impl Catalog {
    /// The saved catalog, or an empty one if there is none to be trusted.
    pub fn load(folder: &Path) -> Self {
        let Ok(checksummed) = std::fs::read(folder.join(CATALOG)) else { return Self::default() };
        checksum::without_checksum(&checksummed).and_then(Self::decode).unwrap_or_else(|| {
            tracing::warn!("the catalog is damaged; rebuilding it from the journal");
            Self::default()
        })
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (end, rows) = bytes.split_first_chunk()?;
        let row = |row: &[u8; 40]| Some((LogId(*row.first_chunk()?), u64::from_be_bytes(*row.last_chunk()?)));
        let logs: Vec<_> = rows.as_chunks().0.iter().map(row).collect::<Option<_>>()?;
        let places = logs.iter().enumerate().map(|(place, (log, _))| (*log, place)).collect();
        Some(Self { end: u64::from_be_bytes(*end), logs, places })
    }

    pub fn encode(&self) -> Vec<u8> {
        let rows = self.logs.iter().flat_map(|(log, size)| log.0.into_iter().chain(size.to_be_bytes()));
        self.end.to_be_bytes().into_iter().chain(rows).collect()
    }

    pub fn save(folder: &Path, encoded: &[u8]) -> io::Result<()> {
        files::replace(&folder.join(CATALOG), &checksum::with_checksum(encoded)[..])
    }

    pub fn size(&self, log: &LogId) -> u64 {
        self.places.get(log).map_or(0, |place| self.logs[*place].1)
    }

    pub fn logs(&self) -> &[(LogId, u64)] {
        &self.logs
    }

    /// Takes in the next frame of the journal. One that it covers already changes nothing.
    pub fn add(&mut self, frame: &Frame) {
        if frame.offset < self.end {
            return;
        }
        let place = *self.places.entry(frame.log).or_insert(self.logs.len());
        if place == self.logs.len() {
            self.logs.push((frame.log, 0));
        }
        self.logs[place].1 = frame.record.index + 1;
        self.end = frame.end();
    }
}
