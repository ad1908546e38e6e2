//! A data folder: its lock, its format version, and the identity of its referee.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};
use serde::{Deserialize, Serialize};

use super::catalog::Catalog;
use super::frame::Frame;
use super::journal::{self, Frames, JOURNAL, Journal};
use super::trouble::disk_error;
use crate::crypto::SecretKey;
use crate::files;
use crate::format::{LogId, Origin, PublicKey};
use crate::store::StoreError;
use crate::tlog::Notary;

const FOLDER_VERSION: u64 = 1;
const FORMAT: &str = "format.json";
const KEY: &str = DataFolder::KEY_FILE;
const LOCK: &str = "lock";
/// The lock is tried for about a second, which is long enough for a referee that was just told to stop.
const LOCK_RETRIES: ConstantBuilder = ConstantBuilder::new().with_delay(Duration::from_millis(20)).with_max_times(50);

/// A read of the mark can meet a write of it by a running referee, and is then tried again at once.
const MARK_RETRIES: ConstantBuilder = ConstantBuilder::new().with_delay(Duration::ZERO).with_max_times(99);

/// The public facts of a data folder. The file is written last, so it marks a folder that was made whole.
#[derive(Serialize, Deserialize)]
struct Format {
    version: u64,
    origin: Origin,
    public_key: PublicKey,
    checksum: String,
}

fn identity_checksum(origin: &Origin, key: &PublicKey) -> String {
    blake3::hash(format!("{origin}\n{key}").as_bytes()).to_hex()[..16].to_owned()
}

/// A data folder that no other process is using.
pub struct DataFolder {
    path: PathBuf,
    format: Format,
    _lock: Option<File>,
}

impl DataFolder {
    /// The name of the file with the referee's private key.
    pub const KEY_FILE: &str = "referee.key";

    /// Opens a folder to serve it. A new one gets a key, and `origin` or one made from the key.
    pub fn open_or_create(path: &Path, origin: Option<Origin>) -> Result<Self, StoreError> {
        let disk = |error| disk_error(path, &error);
        std::fs::create_dir_all(path).map_err(disk)?;
        let lock = acquire(path, journal::open_file(path, LOCK).map_err(disk)?, File::try_lock)?;
        // A folder that has entries but has lost its format file is damaged, and must not be taken for a new one.
        let has_entries = path.join(JOURNAL).metadata().is_ok_and(|journal| journal.len() > 0);
        if !path.join(FORMAT).exists() && !has_entries {
            create(path, origin.clone())?;
        }
        let format = read_format(path)?;
        if let Some(asked) = origin.filter(|asked| *asked != format.origin) {
            return Err(StoreError::Unavailable(format!(
                "{} belongs to the origin {}, and every log id in it depends on that; leave out the origin {asked}, or use a new folder",
                path.display(),
                format.origin
            )));
        }
        Ok(Self { path: path.to_owned(), format, _lock: Some(lock) })
    }

    /// Opens the folder of a stopped referee to read it. It writes nothing, and needs no private key.
    pub fn inspect(path: &Path) -> Result<Self, StoreError> {
        let format = read_format(path)?;
        let lock = match File::open(path.join(LOCK)) {
            Ok(file) => Some(acquire(path, file, File::try_lock_shared)?),
            // A copy of a folder may have come without its lock file.
            Err(_) => None,
        };
        Ok(Self { path: path.to_owned(), format, _lock: lock })
    }

    /// Opens a folder to read it while its referee may be running.
    pub fn peek(path: &Path) -> Result<Self, StoreError> {
        Ok(Self { path: path.to_owned(), format: read_format(path)?, _lock: None })
    }

    /// Opens a folder to copy the logs of `notary` into it. A new one gets that origin and key.
    pub fn open_for(path: &Path, notary: &Notary) -> Result<Self, StoreError> {
        std::fs::create_dir_all(path).map_err(|error| disk_error(path, &error))?;
        if !path.join(KEY).exists() && !path.join(FORMAT).exists() {
            notary.save_key(&path.join(KEY)).map_err(|error| StoreError::Unavailable(error.to_string()))?;
        }
        if !SecretKey::load(&path.join(KEY)).is_ok_and(|key| key.public() == notary.public_key()) {
            return Err(StoreError::Unavailable(format!("{} is another referee's; use a new folder", path.display())));
        }
        Self::open_or_create(path, Some(notary.origin().clone()))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its referee's origin.
    pub fn origin(&self) -> &Origin {
        &self.format.origin
    }

    /// Its referee's public key.
    pub fn public_key(&self) -> PublicKey {
        self.format.public_key
    }

    /// Its referee's origin and private key.
    pub fn notary(&self) -> Result<Notary, StoreError> {
        let path = self.path.join(KEY);
        match SecretKey::load(&path) {
            Ok(key) if key.public() == self.public_key() => Ok(Notary::new(key, Some(self.origin().clone()))),
            Ok(_) => Err(StoreError::Damaged(format!(
                "{} is not this folder's key; restore it from a backup",
                path.display()
            ))),
            Err(error) => Err(StoreError::Damaged(format!(
                "{error}. The referee cannot sign without it; restore it from a backup"
            ))),
        }
    }

    /// The length of the journal that was acknowledged, as far as the folder says.
    pub fn journal_bytes(&self) -> u64 {
        journal::read_mark(&self.path).unwrap_or(0).max(Catalog::load(&self.path).end)
    }

    /// Every record of every log, in the order written. It ends with an error if anything acknowledged is missing.
    pub fn records(&self) -> Result<impl Iterator<Item = Result<Frame, StoreError>> + Send + '_, StoreError> {
        Ok(self.records_to(self.journal_bytes(), u64::MAX)?.filter(is_of_a_log))
    }

    /// The records that have been acknowledged by now. A running referee may not have synced the rest.
    pub fn acknowledged_records(&self) -> Result<impl Iterator<Item = Result<Frame, StoreError>> + '_, StoreError> {
        Ok(self.acknowledged_records_with_register()?.filter(is_of_a_log))
    }

    /// The same, with the register's records among them.
    pub fn acknowledged_records_with_register(
        &self,
    ) -> Result<impl Iterator<Item = Result<Frame, StoreError>> + '_, StoreError> {
        let read_mark = || journal::read_mark(&self.path).ok_or(());
        let mark = read_mark.retry(MARK_RETRIES).call().map_err(|()| {
            StoreError::Damaged(format!(
                "the journal's mark in {} is damaged; start its referee to repair it",
                self.path.display()
            ))
        })?;
        let acknowledged = mark.max(self.journal_bytes());
        self.records_to(acknowledged, acknowledged)
    }

    fn records_to(&self, acknowledged: u64, end: u64) -> Result<Records<'_>, StoreError> {
        let frames = Frames::open(&self.path, 0).map_err(|error| disk_error(&self.path, &error))?;
        Ok(Records { folder: &self.path, frames: Some(frames), acknowledged, end })
    }
}

fn is_of_a_log(frame: &Result<Frame, StoreError>) -> bool {
    !frame.as_ref().is_ok_and(|frame| frame.log == LogId::REGISTER)
}

/// The frames of a journal, and then an error if they stop too soon.
struct Records<'a> {
    folder: &'a Path,
    /// `None` once a frame could not be read.
    frames: Option<Frames>,
    /// The offset that the frames must reach.
    acknowledged: u64,
    /// No frame that starts at this offset or later is read.
    end: u64,
}

impl Iterator for Records<'_> {
    type Item = Result<Frame, StoreError>;

    fn next(&mut self) -> Option<Self::Item> {
        let frames = self.frames.as_mut()?;
        let offset = frames.offset();
        if offset >= self.end {
            return None;
        }
        let acknowledged = self.acknowledged;
        let failure = match frames.next_frame() {
            Ok(Some(frame)) => return Some(Ok(frame)),
            Ok(None) if offset >= acknowledged => None,
            Ok(None) => Some(StoreError::Damaged(format!(
                "the journal is damaged or cut off at byte {offset} of {acknowledged}; a referee started on this \
                 folder repairs it if its other copy is whole"
            ))),
            Err(error) => Some(disk_error(self.folder, &error)),
        };
        self.frames = None;
        failure.map(Err)
    }
}

/// Locks `file` with `try_lock`. The lock lasts until the file that comes back is dropped.
fn acquire(folder: &Path, file: File, try_lock: fn(&File) -> Result<(), TryLockError>) -> Result<File, StoreError> {
    let attempt = || try_lock(&file);
    match attempt.retry(LOCK_RETRIES).when(|error| matches!(error, TryLockError::WouldBlock)).call() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(disk_error(folder, &error)),
        Err(TryLockError::WouldBlock) => Err(StoreError::Unavailable(format!(
            "{} is in use by another referee; stop that one, or use another folder",
            folder.display()
        ))),
    }
}

/// Makes the files of a new data folder.
///
/// A key that is already there is kept: an operator may have brought it, or a first start was cut short.
fn create(folder: &Path, origin: Option<Origin>) -> Result<(), StoreError> {
    let disk = |error| disk_error(folder, &error);
    let key =
        SecretKey::load_or_create(&folder.join(KEY)).map_err(|error| StoreError::Unavailable(error.to_string()))?;
    let public_key = key.public();
    let origin = origin.unwrap_or_else(|| Origin::of_key(&public_key));
    Journal::resume(folder, 0).map_err(disk)?;
    let format =
        Format { version: FOLDER_VERSION, checksum: identity_checksum(&origin, &public_key), origin, public_key };
    files::replace(&folder.join(FORMAT), format!("{:#}\n", serde_json::json!(format)).as_bytes()).map_err(disk)?;
    files::sync_folder(files::folder_of(folder)).map_err(disk)
}

fn read_format(folder: &Path) -> Result<Format, StoreError> {
    let path = folder.join(FORMAT);
    let damaged = || StoreError::Damaged(format!("{} is damaged or missing; restore it from a backup", path.display()));
    let bytes = std::fs::read(&path).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound if folder.join(JOURNAL).exists() => damaged(),
        std::io::ErrorKind::NotFound => {
            StoreError::Unavailable(format!("{} is not a referee's data folder: it has no {FORMAT}", folder.display()))
        }
        _ => disk_error(folder, &error),
    })?;
    let json: serde_json::Value = serde_json::from_slice(&bytes).map_err(|_| damaged())?;
    if let Some(version) = json["version"].as_u64().filter(|version| *version > FOLDER_VERSION) {
        return Err(StoreError::Unavailable(format!(
            "{} is of format version {version}, and this release reads {FOLDER_VERSION}; upgrade, or restore a backup of that version",
            folder.display()
        )));
    }
    let format: Format = serde_json::from_value(json).map_err(|_| damaged())?;
    if format.version != FOLDER_VERSION || format.checksum != identity_checksum(&format.origin, &format.public_key) {
        return Err(damaged());
    }
    Ok(format)
}
