//! The hold on a folder that is a copy, as [`crate::store::Store::hold`] describes it.
//!
//! On disk it is a subfolder, with an empty file for each log that has been released.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::files;
use crate::format::LogId;

const READ_ONLY: &str = "read-only";

pub struct Hold {
    path: PathBuf,
    /// Whether the subfolder exists, so that a store without a hold need not ask the disk.
    held: AtomicBool,
}

impl Hold {
    pub fn of(folder: &Path) -> io::Result<Self> {
        let path = folder.join(READ_ONLY);
        Ok(Self { held: path.try_exists()?.into(), path })
    }

    /// Whether `log` is held; with `None`, whether any is.
    pub fn covers(&self, log: Option<&LogId>) -> bool {
        self.held.load(Ordering::Relaxed) && log.is_none_or(|log| !self.path.join(log.to_string()).exists())
    }

    /// Holds every log but `released`, including those that were released from an earlier hold.
    pub fn begin(&self, released: &[LogId]) -> io::Result<()> {
        self.held.store(true, Ordering::Relaxed);
        let folder = files::folder_of(&self.path);
        if self.path.try_exists()? {
            return set_releases(&self.path, released);
        }
        // A new hold begins in one step, so that a crash cannot leave it without its releases.
        let prepared = tempfile::Builder::new().prefix("read-only-new").tempdir_in(folder)?;
        set_releases(prepared.path(), released)?;
        fs::rename(prepared.path(), &self.path)?;
        files::sync_folder(folder)
    }

    /// Ends the hold on `log`; with `None`, on all.
    pub fn release(&self, log: Option<&LogId>) -> io::Result<()> {
        // If the subfolder is not found, there is no hold to end.
        if let Err(error) = self.release_on_disk(log)
            && error.kind() != ErrorKind::NotFound
        {
            return Err(error);
        }
        if log.is_none() {
            self.held.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    fn release_on_disk(&self, log: Option<&LogId>) -> io::Result<()> {
        match log {
            Some(log) => {
                File::create(self.path.join(log.to_string()))?;
                files::sync_folder(&self.path)
            }
            None => {
                // The hold ends in one step, so that a crash cannot leave it without its releases.
                let ended =
                    tempfile::Builder::new().prefix("read-only-ended").tempdir_in(files::folder_of(&self.path))?;
                fs::rename(&self.path, ended.path())?;
                files::sync_folder(files::folder_of(&self.path))
            }
        }
    }
}

/// Makes `released` the only releases in the subfolder at `path`. They are durable before any other is taken away.
fn set_releases(path: &Path, released: &[LogId]) -> io::Result<()> {
    let mut kept: HashSet<PathBuf> = released.iter().map(|log| path.join(log.to_string())).collect();
    for file in &kept {
        File::create(file)?;
    }
    // Some ways of storing a backup drop an empty folder, so this one always has a file.
    let note = "This data folder is a copy, and may lack entries. See `referee restore --help`.\n";
    files::replace(&path.join("README"), note.as_bytes())?;
    kept.insert(path.join("README"));
    files::sync_folder(path)?;
    for file in fs::read_dir(path)? {
        let file = file?.path();
        if !kept.contains(&file) {
            fs::remove_file(file)?;
        }
    }
    files::sync_folder(path)
}
