//! The file in which a data folder keeps its [`ClockRecord`].
//!
//! After a checksum it has the trusted time, and then the refused time if there is one. Numbers are big-endian.
//! It is always replaced whole, so an operator's command may write it while the referee runs.

use std::io::ErrorKind;

use super::folder::DataFolder;
use super::trouble::disk_error;
use crate::files;
use crate::store::{ClockRecord, StoreError, checksum};

const CLOCK: &str = "clock";

fn decode(bytes: &[u8]) -> Option<ClockRecord> {
    let (trusted, rest) = checksum::without_checksum(bytes)?.split_first_chunk()?;
    let refused = rest.first_chunk().copied().map(u64::from_be_bytes);
    Some(ClockRecord { trusted: Some(u64::from_be_bytes(*trusted)), refused, present: None })
}

impl DataFolder {
    /// What [`Store::clock_record`](crate::store::Store::clock_record) gives. A damaged file counts as none.
    pub fn clock_record(&self) -> Result<ClockRecord, StoreError> {
        match std::fs::read(self.path().join(CLOCK)) {
            Ok(bytes) => Ok(decode(&bytes).unwrap_or_default()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(ClockRecord::default()),
            Err(error) => Err(disk_error(self.path(), &error)),
        }
    }

    /// Does what [`Store::save_trusted_time`](crate::store::Store::save_trusted_time) does, even while the folder's
    /// referee runs.
    pub fn save_trusted_time(&self, time: u64) -> Result<(), StoreError> {
        self.write_times(&[time])
    }

    pub(super) fn save_refused_time(&self, time: u64) -> Result<(), StoreError> {
        match self.clock_record()?.trusted {
            Some(trusted) => self.write_times(&[trusted, time]),
            None => Ok(()),
        }
    }

    fn write_times(&self, times: &[u64]) -> Result<(), StoreError> {
        let bytes: Vec<u8> = times.iter().flat_map(|time| time.to_be_bytes()).collect();
        files::replace(&self.path().join(CLOCK), &checksum::with_checksum(&bytes)[..])
            .map_err(|error| disk_error(self.path(), &error))
    }
}
