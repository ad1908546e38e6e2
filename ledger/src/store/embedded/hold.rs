//! The hold on a folder that is a copy, as [`crate::store::Store::hold`] describes it.
//!
//! On disk it is a subfolder, with an empty file for each log that has been released.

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

    /// Holds every log, including those that were released from an earlier hold.
    pub fn begin(&self) -> io::Result<()> {
        self.held.store(true, Ordering::Relaxed);
        fs::create_dir_all(&self.path)?;
        for file in fs::read_dir(&self.path)? {
            fs::remove_file(file?.path())?;
        }
        // Some ways of storing a backup drop an empty folder, so this one always has a file.
        let note = "This data folder is a copy, and may lack entries. See `referee restore --help`.\n";
        files::replace(&self.path.join("README"), note.as_bytes())?;
        files::sync_folder(files::folder_of(&self.path))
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
                fs::remove_dir_all(&self.path)?;
                files::sync_folder(files::folder_of(&self.path))
            }
        }
    }
}
