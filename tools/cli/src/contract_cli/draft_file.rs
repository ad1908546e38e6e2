//! Draft files. Each holds a commit, and gathers signatures as it is passed around.

use std::fs::File;
use std::path::Path;

use anyhow::Result;
use ledger::{CommitId, Envelope};
use serde_json::json;

use crate::input;
use crate::outcome::usage;

pub fn save(path: &Path, draft: &Envelope) -> Result<()> {
    input::write(path, format!("{:#}\n", json!(draft)).as_bytes())
}

/// Reads a draft file, and checks the signatures that it has.
pub fn load(path: &Path) -> Result<Envelope> {
    let fault = |why: String| usage(format!("{} is not a usable draft: {why}", path.display()));
    let source = input::source(path)?;
    let value = ledger::json::parse_file(source.text()).map_err(|error| fault(error.to_string()))?;
    let draft = Envelope::from_json(value).map_err(|error| fault(error.to_string()))?;
    for (key, signature) in &draft.signatures {
        if !key.verifies(draft.commit.signed_bytes(), signature) {
            return Err(fault(format!("it was changed after {key} signed it; draft it again")));
        }
    }
    Ok(draft)
}

/// Edits the draft of the commit `id` in place, and gives the result.
///
/// Signers who share a folder take turns, and each keeps what the others have added meanwhile.
pub fn update(path: &Path, id: CommitId, edit: impl FnOnce(&mut Envelope)) -> Result<Envelope> {
    let folder = File::open(ledger::files::folder_of(path));
    if let Ok(folder) = &folder {
        // The lock lasts until this function returns. A folder that cannot be locked is no reason not to go on.
        let _ = folder.lock();
    }
    let mut latest = load(path)?;
    anyhow::ensure!(
        latest.commit.id() == id,
        "{} became another draft while it was read; look at it again",
        path.display()
    );
    edit(&mut latest);
    save(path, &latest)?;
    Ok(latest)
}
