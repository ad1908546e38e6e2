//! The size of every log, taken from the journal and never from sled, which can lose entries without a word.
//!
//! The file is a cache: it spares a start from reading the journal up to the offset that it names.
//! After a checksum it has that offset, and then the id and the size of each log and of the register.
//! Numbers are big-endian.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use super::frame::Frame;
use crate::files;
use crate::format::LogId;
use crate::store::checksum;

pub const CATALOG: &str = "catalog";

/// A log id and a size.
const ROW_BYTES: usize = 32 + 8;

#[derive(Default)]
pub struct Catalog {
    /// How much of the journal it covers.
    pub end: u64,
    /// Each log and its size, in the order of creation.
    logs: Vec<(LogId, u64)>,
    /// Where each log is in `logs`.
    places: HashMap<LogId, usize>,
    register_size: u64,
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
        let (rows, _) = rows.as_chunks::<ROW_BYTES>();
        let mut logs = Vec::with_capacity(rows.len());
        let mut register_size = 0;
        for row in rows {
            let log = LogId(*row.first_chunk()?);
            let size = u64::from_be_bytes(*row.last_chunk()?);
            if log == LogId::REGISTER {
                register_size = size;
            } else {
                logs.push((log, size));
            }
        }
        let places = logs.iter().enumerate().map(|(place, (log, _))| (*log, place)).collect();
        Some(Self { end: u64::from_be_bytes(*end), logs, places, register_size })
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(8 + ROW_BYTES * self.logs.len());
        bytes.extend(self.end.to_be_bytes());
        for (log, size) in self.with_register() {
            bytes.extend(log.0);
            bytes.extend(size.to_be_bytes());
        }
        bytes
    }

    pub fn save(folder: &Path, encoded: &[u8]) -> io::Result<()> {
        files::replace(&folder.join(CATALOG), &checksum::with_checksum(encoded)[..])
    }

    pub fn size(&self, log: &LogId) -> u64 {
        if *log == LogId::REGISTER {
            return self.register_size;
        }
        let Some(place) = self.places.get(log) else { return 0 };
        let (_, size) = self.logs[*place];
        size
    }

    pub fn logs(&self) -> &[(LogId, u64)] {
        &self.logs
    }

    /// Each log and its size, and then the register if it has an entry.
    pub fn with_register(&self) -> impl Iterator<Item = (LogId, u64)> {
        let register = (self.register_size > 0).then_some((LogId::REGISTER, self.register_size));
        self.logs.iter().copied().chain(register)
    }

    /// Takes in the next frame of the journal. One that it covers already changes nothing.
    pub fn add(&mut self, frame: &Frame) {
        if frame.offset < self.end {
            return;
        }
        self.end = frame.end();
        if frame.log == LogId::REGISTER {
            self.register_size = frame.record.index + 1;
            return;
        }
        let place = *self.places.entry(frame.log).or_insert(self.logs.len());
        if place == self.logs.len() {
            self.logs.push((frame.log, 0));
        }
        let (_, size) = &mut self.logs[place];
        *size = frame.record.index + 1;
    }
}
