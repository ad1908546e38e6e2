//! What can go wrong in a data folder, and the words in which an operator is told.

use std::io;
use std::path::Path;

use super::mirror::{MirrorError, is_full_disk};
use crate::store::StoreError;

/// Why the journal or sled could not be used.
pub enum Trouble {
    /// The disk or the file system has failed.
    Disk(io::Error),
    /// sled is damaged. The journal may be whole.
    Mirror(String),
    /// Neither copy has the frame at this offset.
    Lost(u64),
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        Self::Disk(error)
    }
}

impl From<MirrorError> for Trouble {
    fn from(error: MirrorError) -> Self {
        match error {
            MirrorError::Disk(error) => Self::Disk(error),
            MirrorError::Damaged(why) => Self::Mirror(why),
        }
    }
}

impl Trouble {
    pub fn explain(self, folder: &Path) -> StoreError {
        let shown = folder.display();
        match self {
            Self::Disk(error) => disk_error(folder, &error),
            Self::Mirror(why) => {
                StoreError::Damaged(format!("sled in {shown} is damaged ({why}); restart to have it rebuilt"))
            }
            Self::Lost(offset) => StoreError::Damaged(format!(
                "the journal in {shown} is damaged or cut off at byte {offset}, and there is no other copy of that entry. \
                 Serving a log that has shrunk would fork it; restore the folder from a backup"
            )),
        }
    }
}

/// The error for a failure of the disk that holds `folder`.
pub fn disk_error(folder: &Path, error: &io::Error) -> StoreError {
    let folder = folder.display();
    if is_full_disk(error) {
        return StoreError::Full(format!("the disk that holds {folder} is full ({error}); free some space"));
    }
    StoreError::Unavailable(format!("cannot use {folder} ({error}); check the path, its permissions and the disk"))
}
