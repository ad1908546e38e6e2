//! Where a monitor gets a referee's register and logs. Nothing that it is given is trusted.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use ledger::export::{self, Lines, Trailer};
use ledger::store::Record;
use ledger::tree::Frontier;
use ledger::{Checkpoint, LogId};

/// Things that are read one at a time.
pub type Stream<'a, T> = Box<dyn Iterator<Item = io::Result<T>> + Send + 'a>;

/// A running referee, or what has been saved of one. Wherever a log is named, that may be [`LogId::REGISTER`].
///
/// An error of the kind [`ErrorKind::NotConnected`] ends the audit. Any other concerns only the log that was asked for.
pub trait Source: Sync {
    /// The latest checkpoint of `log`, or `None` if there is none.
    fn checkpoint(&self, log: LogId) -> io::Result<Option<Trailer>>;

    /// The bytes of the entries of `log` in `range`. They end early if the rest are not there.
    fn entries(&self, log: LogId, range: Range<u64>) -> Stream<'_, Vec<u8>>;

    /// The logs that it shows, each with its size. With `only_new`, it may leave out those of an earlier call.
    fn logs(&self, only_new: bool) -> Stream<'_, (LogId, u64)>;

    /// Whether it is a running referee. A saved log may go on beyond the register that was saved just before it.
    fn is_live(&self) -> bool;

    /// Asks a running referee to register all of `log` now.
    fn ask_to_register(&self, _log: LogId) -> io::Result<()> {
        Ok(())
    }
}

/// A folder with an export of a register, and one of each log.
pub struct ExportFolder {
    path: PathBuf,
}

impl ExportFolder {
    /// The folder at `path`, which need not exist.
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned() }
    }

    /// The folder in it that has the exports of the logs.
    pub fn logs_folder(&self) -> PathBuf {
        self.path.join("logs")
    }

    /// Where the export of `log` is.
    pub fn file_of(&self, log: LogId) -> PathBuf {
        if log == LogId::REGISTER {
            return self.path.join("register.jsonl");
        }
        self.logs_folder().join(format!("{log}.jsonl"))
    }

    /// Whether the export of `log` has at least `size` entries, and exactly those of its checkpoint. No signature is verified.
    pub fn has_whole(&self, log: LogId, size: u64) -> io::Result<bool> {
        let Some(claimed) = self.claimed(log)?.filter(|claimed| claimed.size >= size) else { return Ok(false) };
        let mut tree = Frontier::default();
        for entry in self.entries(log, 0..u64::MAX) {
            Record::appended_to(&mut tree, entry?);
        }
        Ok(tree.size() == claimed.size && tree.root() == claimed.root)
    }

    /// The checkpoint of the export of `log`, unverified. There is none if the file is missing or has lost its end.
    fn claimed(&self, log: LogId) -> io::Result<Option<Checkpoint>> {
        Ok(self.checkpoint(log)?.and_then(|trailer| Checkpoint::unverified(&trailer.checkpoint).ok()))
    }

    fn open(&self, log: LogId) -> io::Result<Option<File>> {
        match File::open(self.file_of(log)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some),
        }
    }
}

impl Source for ExportFolder {
    fn checkpoint(&self, log: LogId) -> io::Result<Option<Trailer>> {
        Ok(self.open(log)?.map(|mut file| export::read_trailer(&mut file)).transpose()?.flatten())
    }

    fn entries(&self, log: LogId, range: Range<u64>) -> Stream<'_, Vec<u8>> {
        match self.open(log) {
            Ok(file) => {
                let lines = file.into_iter().flat_map(|file| Lines::new(BufReader::new(file)).entries());
                Box::new(lines.take(range.end as usize).skip(range.start as usize))
            }
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    }

    fn logs(&self, _only_new: bool) -> Stream<'_, (LogId, u64)> {
        let files = match std::fs::read_dir(self.logs_folder()) {
            Ok(files) => files,
            Err(error) if error.kind() == ErrorKind::NotFound => return Box::new(std::iter::empty()),
            Err(error) => return Box::new(std::iter::once(Err(error))),
        };
        let listed = |file: io::Result<std::fs::DirEntry>| {
            let name = file?.file_name();
            let log = name.to_str().and_then(|name| name.strip_suffix(".jsonl")?.parse().ok());
            log.map(|log| Ok((log, self.claimed(log)?.map_or(0, |claimed| claimed.size)))).transpose()
        };
        Box::new(files.map(listed).filter_map(Result::transpose))
    }

    fn is_live(&self) -> bool {
        false
    }
}
