//! What a challenger checks before it approves the record of a finished game.

use std::io::{Cursor, Read};

use a2a::{Part, Task};
use anyhow::{Context, Result, ensure};
use ledger::LogId;
use player::Remote;
use referee::audit::{Expectations, audit_export};

use crate::folder::Folder;

/// The largest log that a challenger downloads.
const EXPORT_BYTES: u64 = 64 << 20;

/// Downloads and audits a game's log, and returns the PGN that follows from it.
///
/// The log and the referee's key are kept in `folder` before the audit, since they are the evidence if it fails.
pub fn audit_and_keep(folder: &Folder, remote: &Remote, id: LogId) -> Result<String> {
    let referee_key = &remote.identity.public_key;
    let mut export = Vec::new();
    let mut download = remote.client.export(id)?.take(EXPORT_BYTES);
    download.read_to_end(&mut export).context("cannot download the game's log")?;
    folder.keep_file(id, "pub", format!("{referee_key}\n").as_bytes())?;
    let path = folder.keep_file(id, "jsonl", &export)?;

    let mut pgn = None;
    let mut after_each_entry = |log: &referee::Log, _: &ledger::Entry, _| {
        let is_over = log.game().is_some_and(|game| game.ending().is_some());
        pgn = if is_over { chess::pgn(log, &remote.identity.origin) } else { None };
    };
    let expectations = Expectations { log: Some(id), ..Expectations::default() };
    audit_export(Cursor::new(&export), referee_key, &expectations, &mut after_each_entry).with_context(|| {
        format!("the game is not approved, because its log fails the audit; it is kept in {}", path.display())
    })?;
    let pgn = pgn.context("the game is not approved, because its log has no result")?;
    folder.keep_file(id, "pgn", pgn.as_bytes())?;
    Ok(pgn)
}

/// Fails unless the PGN that `task` offers has the moves and the result of `audited_pgn`.
pub fn check_offered_pgn(task: &Task, audited_pgn: &str) -> Result<()> {
    let mut parts = task.artifacts.iter().flatten().flat_map(|artifact| &artifact.parts);
    let offered = parts.find_map(Part::as_text);
    ensure!(
        offered.is_some_and(|offered| movetext(offered).eq(movetext(audited_pgn))),
        "the game is not approved, because the peer's PGN is not that of the log"
    );
    Ok(())
}

/// The words of a PGN, without its tags.
fn movetext(pgn: &str) -> impl Iterator<Item = &str> {
    pgn.lines().filter(|line| !line.starts_with('[')).flat_map(str::split_whitespace)
}
