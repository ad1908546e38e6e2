//! The calls that were begun and whose outcome nobody was told. Each is an empty file, so every gate on a folder sees it.

use std::fs::DirBuilder;
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use ledger::{CommitId, files};

use crate::call::Fingerprint;

/// A folder of files that are named `FINGERPRINT.ID`.
pub struct UnknownCalls {
    folder: PathBuf,
}

impl UnknownCalls {
    pub fn open(folder: &Path) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        Ok(Self { folder: folder.to_owned() })
    }

    pub fn add(&self, fingerprint: &Fingerprint, id: CommitId) -> io::Result<()> {
        files::replace_private(&self.folder.join(format!("{fingerprint}.{id}")), &[])
    }

    /// One of them that has this fingerprint.
    pub fn like(&self, fingerprint: &Fingerprint) -> io::Result<Option<CommitId>> {
        let fingerprint = fingerprint.to_string();
        Ok(self.all()?.into_iter().find(|(known, _)| *known == fingerprint).map(|(_, id)| id))
    }

    /// One of them whose id starts with `digits`.
    pub fn named(&self, digits: &str) -> io::Result<Option<CommitId>> {
        Ok(self.all()?.into_iter().map(|(_, id)| id).find(|id| id.to_string().starts_with(digits)))
    }

    pub fn remove(&self, id: CommitId) -> io::Result<()> {
        for (fingerprint, _) in self.all()?.into_iter().filter(|(_, known)| *known == id) {
            match std::fs::remove_file(self.folder.join(format!("{fingerprint}.{id}"))) {
                // Another gate may have been quicker.
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    fn all(&self) -> io::Result<Vec<(String, CommitId)>> {
        let mut all = Vec::new();
        for file in std::fs::read_dir(&self.folder)? {
            if let Some((fingerprint, id)) = file?.file_name().to_string_lossy().split_once('.')
                && let Ok(id) = id.parse()
            {
                all.push((fingerprint.to_owned(), id));
            }
        }
        Ok(all)
    }
}
