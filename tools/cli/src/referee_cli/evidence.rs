//! Reading what a referee has signed from the files in which people save it: exports, checkpoints and receipts.

use std::path::Path;

use anyhow::Result;
use ledger::{Checkpoint, CheckpointError, CommitId, Fault, PublicKey, Receipt};
use referee::audit::Failure;

use crate::input::saved_note;
use crate::outcome::usage;

/// The failure of an audit that no single entry is to blame for.
pub fn unsound(why: String) -> anyhow::Error {
    Failure::from(Fault::whole(why)).into()
}

/// A malformed file is the user's mistake. One that is well formed but does not verify fails the audit.
pub fn bad_evidence(path: &Path, error: &CheckpointError) -> anyhow::Error {
    let message = format!("{}: {error}", path.display());
    if matches!(error, CheckpointError::Malformed(_)) { usage(message) } else { unsound(message) }
}

/// Reads a checkpoint, and verifies that `key` signed it.
pub fn saved_checkpoint(path: &Path, key: &PublicKey) -> Result<Checkpoint> {
    let (note, _) = saved_note(path, "checkpoint")?;
    Checkpoint::open(&note, key).map_err(|error| bad_evidence(path, &error))
}

/// Reads a receipt, and verifies that `key` signed the checkpoint in it. It gives both, and the commit's id if the
/// receipt was saved together with that.
pub fn saved_receipt(path: &Path, key: &PublicKey) -> Result<(Receipt, Checkpoint, Option<CommitId>)> {
    let (text, answer) = saved_note(path, "receipt")?;
    let receipt = Receipt::parse(&text).map_err(|error| bad_evidence(path, &error))?;
    let checkpoint = Checkpoint::open(&receipt.note, key).map_err(|error| bad_evidence(path, &error))?;
    // This is not read as a `wire::Acceptance`, so that the id is still checked when other members were left out.
    let commit = answer["id"].as_str().and_then(|id| id.parse().ok());
    Ok((receipt, checkpoint, commit))
}
