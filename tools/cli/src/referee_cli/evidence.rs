//! Reading what a referee has signed from the files in which people save it: exports, checkpoints and receipts.

use std::path::Path;

use anyhow::Result;
use ledger::tree::leaf_hash;
use ledger::{
    Body, Checkpoint, CheckpointError, CommitId, Entry, Fault, LogId, Origin, Policy, ProvedEntry, PublicKey, Receipt,
    Statement,
};
use referee::audit::Failure;
use service::audit::monitor::Source;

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

/// A receipt, its verified checkpoint, and the commit's id if the receipt was saved together with that.
pub type SavedReceipt = (Receipt, Checkpoint, Option<CommitId>);

/// Reads a receipt, and verifies that `key` signed the checkpoint in it. If it holds its entry, that is verified too.
pub fn saved_receipt(path: &Path, key: &PublicKey) -> Result<SavedReceipt> {
    let (text, answer) = saved_note(path, "receipt")?;
    let receipt = Receipt::parse(&text).map_err(|error| bad_evidence(path, &error))?;
    let checkpoint = if ProvedEntry::is_in(&text) {
        ProvedEntry::parse(&text).and_then(|proved| proved.verify(key))
    } else {
        Checkpoint::open(&receipt.note, key)
    };
    let checkpoint = checkpoint.map_err(|error| bad_evidence(path, &error))?;
    // This is not read as a `wire::Acceptance`, so that each member is still checked when others were left out.
    if answer.get("index").is_some_and(|named| *named != receipt.index) {
        return Err(unsound(format!("{}: its receipt is not for the index that it names", path.display())));
    }
    let commit = serde_json::from_value(answer["id"].clone());
    let commit = commit.map_err(|_| usage(format!("{}: its `id` is not the id of a commit", path.display())))?;
    Ok((receipt, checkpoint, commit))
}

/// Checks that `source` has the very entry that the receipt in the file at `path` is for.
pub fn check_receipt(source: &dyn Source, path: &Path, key: &PublicKey) -> Result<()> {
    let (receipt, checkpoint, commit) = saved_receipt(path, key)?;
    let entry = source.entries(checkpoint.log, receipt.index..receipt.index.saturating_add(1)).next();
    let entry = entry.transpose().map_err(Failure::from)?.unwrap_or_default();
    let accepted = match Entry::parse(&entry).map(|entry| entry.body) {
        Ok(Body::Commit(envelope)) => Some(envelope.commit.id()),
        _ => None,
    };
    if receipt.proves(&checkpoint, leaf_hash(&entry)).is_ok() && (commit.is_none() || commit == accepted) {
        return Ok(());
    }
    let place = format!("entry {} of {}", receipt.index, checkpoint.log.in_words());
    Err(unsound(format!("{}: {place} is not the entry that this receipt acknowledges", path.display())))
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
