//! Writing files so that a crash leaves the old content or the new, and never part of either.

use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

/// Makes the names in `folder` durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A durable copy of `content` beside `path`, ready to be renamed onto it. `mode` is narrowed by the umask.
fn staged(path: &Path, mut content: impl Read, mode: u32) -> io::Result<NamedTempFile> {
    let mut file = Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder_of(path))?;
    io::copy(&mut content, file.as_file_mut())?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Writes `path`, replacing what was there.
pub fn replace(path: &Path, content: impl Read) -> io::Result<()> {
    staged(path, content, 0o666)?.persist(path)?;
    sync_folder(folder_of(path))
}

/// Writes `path` so that only its owner can read it, replacing what was there.
pub fn replace_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    staged(path, bytes, 0o600)?.persist(path)?;
    sync_folder(folder_of(path))
}

/// Writes a new file that only its owner can read. It fails if `path` exists.
pub fn create_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    staged(path, bytes, 0o600)?.persist_noclobber(path)?;
    sync_folder(folder_of(path))
}
