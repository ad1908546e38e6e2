//! Writing the files that a game or a report leaves.

use std::path::Path;

use crate::Error;

/// Writes a file whole or not at all, making its folder.
pub fn write(path: &Path, content: &str) -> Result<(), Error> {
    let failed = |error| Error::Write(path.to_owned(), error);
    std::fs::create_dir_all(ledger::files::folder_of(path)).map_err(failed)?;
    ledger::files::replace(path, content.as_bytes()).map_err(failed)
}
