//! Snapshots and large pools, each in a file of its own.
//!
//! sled writes a value again whenever it writes the page that has it, so a large one would cost its neighbours. These
//! files are not synced. One that a crash has damaged fails its checksum, and then counts as missing.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::format::LogId;
use crate::store::checksum;

const CACHES: &str = "caches";

/// One such file.
pub struct CacheFile(PathBuf);

impl CacheFile {
    pub fn of_snapshot(folder: &Path, log: &LogId) -> Self {
        Self(folder.join(CACHES).join(format!("snapshot-{log}")))
    }

    pub fn of_pool(folder: &Path, log: &LogId, contract: &str) -> Self {
        let name = blake3::Hasher::new().update(&log.0).update(contract.as_bytes()).finalize();
        Self(folder.join(CACHES).join(format!("pool-{name}")))
    }

    /// What was saved last, unless that is lost or damaged.
    pub fn load(&self) -> Option<Vec<u8>> {
        let mut bytes = fs::read(&self.0).ok()?;
        let length = checksum::without_checksum(&bytes)?.len();
        bytes.drain(..bytes.len() - length);
        Some(bytes)
    }

    pub fn save(&self, bytes: &[u8]) -> io::Result<()> {
        fs::create_dir_all(crate::files::folder_of(&self.0))?;
        // The name is fixed, so that crashes cannot leave more than one such file behind.
        let staged = self.0.with_extension("new");
        let write = || {
            let mut file = File::create(&staged)?;
            file.write_all(checksum::checksum(bytes).as_bytes())?;
            file.write_all(bytes)?;
            fs::rename(&staged, &self.0)
        };
        write().inspect_err(|_| drop(fs::remove_file(&staged)))
    }

    pub fn remove(&self) -> io::Result<()> {
        match fs::remove_file(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            done => done,
        }
    }
}
