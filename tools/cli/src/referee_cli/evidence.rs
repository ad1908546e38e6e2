//! Reading what a referee has signed from the files in which people save it: exports, checkpoints and receipts.

use std::path::Path;

use anyhow::Result;
use ledger::{
    Checkpoint, CheckpointError, CommitId, Fault, LogId, Origin, Policy, ProvedEntry, PublicKey, Receipt, Statement,
};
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

/// Reads a checkpoint or the receipt of a registration, and verifies that `key` has signed for it.
pub fn saved_statement(path: &Path, key: &PublicKey) -> Result<Statement> {
    let (text, _) = saved_note(path, "checkpoint")?;
    Statement::open(&text, key).map_err(|error| bad_evidence(path, &error))
}

/// Reads a receipt that holds its entry, and verifies nothing.
pub fn saved_proof(path: &Path) -> Result<ProvedEntry> {
    let (text, _) = saved_note(path, "receipt")?;
    ProvedEntry::parse(&text).map_err(|error| {
        let advice = "give the log's export too, or get a receipt that stands alone with `contract receipt`";
        usage(format!("{}: {error}; {advice}", path.display()))
    })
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

/// Checks that `policy`, if it names any log, names under `key` either `log` or the register of the referee of `origin`.
pub fn check_origin(policy: &Policy, key: &PublicKey, origin: &Origin, log: LogId) -> Result<()> {
    let lines = [origin.of_log(&log), origin.of_log(&LogId::REGISTER)];
    let is_named = policy.logs().iter().any(|(line, its_key)| *its_key == Some(*key) && lines.contains(line));
    if is_named || policy.logs().is_empty() {
        return Ok(());
    }
    Err(unsound(format!("the policy does not name {}", lines[0])))
}
