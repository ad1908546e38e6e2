//! A monitor's folder, in which it notes how far each log has passed. So its memory does not grow with their number.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use ledger::{LogId, files};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

const LOGS: &str = "audited";

/// How far one log has passed. In its file this is the first line, and a snapshot of the log may follow.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Passed {
    /// The number of entries.
    pub size: u64,
    /// The index of a registration of that size.
    pub registration: u64,
    /// The index of the last registration of this log that has been checked.
    pub through: u64,
}

pub struct Notebook {
    path: PathBuf,
    /// Without this the folder outlasts the process, and so what is written there is synced.
    temporary: Option<TempDir>,
    _lock: File,
}

impl Notebook {
    /// Opens the folder at `path`, or else a temporary one.
    pub fn open(path: Option<&Path>) -> io::Result<Self> {
        let (path, temporary) = match path {
            Some(path) => (path.to_owned(), None),
            None => TempDir::new().map(|folder| (folder.path().to_owned(), Some(folder)))?,
        };
        fs::create_dir_all(path.join(LOGS))?;
        let lock = File::create(path.join("audit.lock"))?;
        lock.try_lock().map_err(|_| io::Error::other(format!("another audit is using {}", path.display())))?;
        Ok(Self { path, temporary, _lock: lock })
    }

    /// The path of one of its files.
    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// The error for a file that is not as it was written.
    pub fn damaged(&self) -> io::Error {
        io::Error::other(format!("{} is damaged or is another referee's; use a new folder", self.path.display()))
    }

    /// Writes a file whole or not at all.
    pub fn write(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        if self.temporary.is_some() { fs::write(path, content) } else { files::replace(path, content) }
    }

    /// How far `log` has passed, and the rest of its file.
    pub fn look_up(&self, log: LogId) -> io::Result<Option<(Passed, impl Read + use<>)>> {
        let mut file = match File::open(self.file_of(log)) {
            Ok(file) => BufReader::new(file),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error),
        };
        let mut line = String::new();
        file.read_line(&mut line)?;
        Ok(Some((serde_json::from_str(&line).map_err(|_| self.damaged())?, file)))
    }

    pub fn passed(&self, log: LogId) -> io::Result<Option<Passed>> {
        Ok(self.look_up(log)?.map(|(passed, _)| passed))
    }

    pub fn note(&self, log: LogId, passed: Passed, snapshot: &[u8]) -> io::Result<()> {
        self.write(&self.file_of(log), &[&serde_json::to_vec(&passed)?[..], b"\n", snapshot].concat())
    }

    /// Every log that has passed up to some size.
    pub fn logs(&self) -> io::Result<impl Iterator<Item = io::Result<LogId>>> {
        let log_of = |file: fs::DirEntry| file.file_name().to_str()?.parse().ok();
        Ok(fs::read_dir(self.path.join(LOGS))?.filter_map(move |file| file.map(log_of).transpose()))
    }

    fn file_of(&self, log: LogId) -> PathBuf {
        self.path.join(LOGS).join(log.to_string())
    }
}
