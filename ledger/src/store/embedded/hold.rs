//! The hold on a folder that is a copy. It is a subfolder, with an empty file for each log that has been released.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::files;
use crate::format::LogId;

pub const READ_ONLY: &str = "read-only";

pub struct Hold {
    path: PathBuf,
    held: AtomicBool,
}

impl Hold {
    pub fn of(folder: &Path) -> io::Result<Self> {
        let path = folder.join(READ_ONLY);
        Ok(Self { held: path.try_exists()?.into(), path })
    }

    pub fn covers(&self, log: Option<&LogId>) -> bool {
        self.held.load(Ordering::Relaxed) && log.is_none_or(|log| !self.path.join(log.to_string()).exists())
    }

    pub fn begin(&self) -> io::Result<()> {
        self.held.store(true, Ordering::Relaxed);
        fs::create_dir_all(&self.path)?;
        fs::read_dir(&self.path)?.try_for_each(|file| fs::remove_file(file?.path()))?;
        // Some ways of storing a backup drop an empty folder.
        let note = "This data folder is a copy, and may lack entries. See `referee restore --help`.\n";
        files::replace(&self.path.join("README"), note.as_bytes())?;
        files::sync_folder(files::folder_of(&self.path))
    }

    pub fn release(&self, log: Option<&LogId>) -> io::Result<()> {
        let released = match log {
            Some(log) => File::create(self.path.join(log.to_string())).and_then(|_| files::sync_folder(&self.path)),
            None => fs::remove_dir_all(&self.path).and_then(|()| files::sync_folder(files::folder_of(&self.path))),
        };
        match released {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => {
                self.held.fetch_and(log.is_some(), Ordering::Relaxed);
                Ok(())
            }
        }
    }
}
