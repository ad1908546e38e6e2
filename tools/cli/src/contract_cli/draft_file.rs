//! Draft files. Each holds a commit, and gathers signatures as it is passed around.

use std::path::Path;

use anyhow::Result;
use ledger::Envelope;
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
