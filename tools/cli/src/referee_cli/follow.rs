//! `referee audit URL --follow`, and the check of the proof that it leaves.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use client::Client;
use ledger::store::{MemoryStore, Record, Store};
use ledger::tree::{Frontier, StoredTree};
use ledger::{Checked, Checkpoint, Fault, LogId, Prefix, PublicKey, Verifier};
use referee::audit::{Auditor, Expectations, Failure, Observer, Report};
use serde_json::json;

use super::audit::{bad_evidence, saved_note};
use crate::input;
use crate::outcome::{Outcome, usage};
use crate::terminal::{self, bad, good};

const PAUSE: Duration = Duration::from_secs(1);

/// A history that a referee has signed: its checkpoint, and the hashes under it.
struct History {
    note: String,
    checkpoint: Checkpoint,
    hashes: MemoryStore,
}

/// Audits a live log as it grows, and holds each checkpoint to the one before.
pub struct Follower<'a> {
    pub client: &'a Client,
    pub log: LogId,
    pub key: PublicKey,
    pub expectations: &'a Expectations,
    /// Where the two halves of a proof go.
    pub proof_folder: &'a Path,
}

fn unsound(fault: Fault) -> anyhow::Error {
    Failure::from(fault).into()
}

/// Asks until the referee answers. It may be restarting, and that is when histories change.
fn patiently<T>(ask: impl Fn() -> Result<T, client::Error>) -> Result<T> {
    let mut told = false;
    loop {
        match ask() {
            Err(error)
                if matches!(error, client::Error::Unreachable { .. })
                    || error.problem().is_some_and(|problem| problem.code == "busy") =>
            {
                if !std::mem::replace(&mut told, true) {
                    note!("waiting: {error}");
                }
                std::thread::sleep(PAUSE);
            }
            answer => return Ok(answer?),
        }
    }
}

impl Follower<'_> {
    /// Runs until the game ends, or the log goes wrong.
    pub fn run(&self, observer: Observer<'_>) -> Result<(ledger::Origin, Report)> {
        self.client.status(self.log)?;
        let (note, checkpoint) = self.latest()?;
        let (verifier, mut seen) = (Verifier::default(), History { note, checkpoint, hashes: MemoryStore::default() });
        let first = self.entries(0, 1)?.pop().unwrap_or_default();
        let (mut auditor, entry, record) =
            Auditor::begin(&seen.checkpoint.origin, self.log, Checked::new(first, &verifier), self.expectations)
                .map_err(unsound)?;
        observer(auditor.log(), &entry, (1, 1));
        self.keep(&seen.hashes, record)?;
        let (mut note, mut checkpoint) = (seen.note.clone(), seen.checkpoint.clone());
        loop {
            let mut catch_up = || {
                while auditor.log().size() < checkpoint.size {
                    for checked in Checked::all(self.entries(auditor.log().size(), checkpoint.size)?, &verifier) {
                        let (entry, record) = auditor.push(checked).map_err(unsound)?;
                        observer(auditor.log(), &entry, (1, 1));
                        self.keep(&seen.hashes, record)?;
                    }
                }
                match StoredTree::new(&seen.hashes, self.log).root(checkpoint.size)? == checkpoint.root {
                    true => Ok(()),
                    false => Err(unsound(Fault::whole("the entries served are not those that the checkpoint signs"))),
                }
            };
            if let Err(error) = catch_up() {
                return Err(self.prove_fork(&seen, note, checkpoint).ok().flatten().map_or(error, unsound));
            }
            self.expectations.check_witnesses(&note).map_err(unsound)?;
            if checkpoint.size < seen.checkpoint.size {
                note!(
                    "the referee now shows {} of the {} entries that it has signed for",
                    checkpoint.size,
                    seen.checkpoint.size
                );
            }
            let size = checkpoint.size;
            if size >= seen.checkpoint.size {
                (seen.note, seen.checkpoint) = (note, checkpoint);
            }
            if auditor.log().game().is_some_and(|game| game.ending().is_some()) {
                return Ok((seen.checkpoint.origin, auditor.finish().map_err(unsound)?));
            }
            // A wait that fails is not sent again: a referee that has just restarted is the one to look at.
            if !self.client.clone().with_retries(0).wait(self.log, size).is_ok_and(|status| status.size != size) {
                std::thread::sleep(PAUSE);
            }
            (note, checkpoint) = self.latest()?;
        }
    }

    fn latest(&self) -> Result<(String, Checkpoint)> {
        let note = patiently(|| self.client.checkpoint(self.log))?;
        let checkpoint = Checkpoint::open(&note, &self.key)
            .map_err(|error| unsound(Fault::whole(format!("the checkpoint: {error}"))))?;
        match self.expectations.logs().chain([checkpoint.log]).find(|log| *log != self.log) {
            Some(other) => Err(unsound(Fault::whole(format!("the log {other} is not the log {}", self.log)))),
            None => Ok((note, checkpoint)),
        }
    }

    /// At least one of the entries from `start` up to `end`.
    fn entries(&self, start: u64, end: u64) -> Result<Vec<Vec<u8>>> {
        let (mut entries, _) = patiently(|| self.client.raw_entries(self.log, start, (end - start).min(1000)))?;
        entries.truncate((end - start) as usize);
        if entries.is_empty() {
            Err(unsound(Fault::at(start, "the referee has signed for it, and does not serve it")))
        } else {
            Ok(entries)
        }
    }

    fn keep(&self, hashes: &MemoryStore, record: Record) -> Result<()> {
        Ok(hashes.append(&self.log, &[Record { commit: None, entry: Vec::new(), ..record }])?)
    }

    /// If `checkpoint` and the one `seen` before cannot both be true, writes the proof of that.
    fn prove_fork(&self, seen: &History, note: String, checkpoint: Checkpoint) -> Result<Option<Fault>> {
        let (other, mut tree) = (History { note, checkpoint, hashes: MemoryStore::default() }, Frontier::default());
        let (shorter, longer) =
            if other.checkpoint.size <= seen.checkpoint.size { (&other, seen) } else { (seen, &other) };
        while longer.hashes.size(&self.log)? < longer.checkpoint.size && std::ptr::eq(longer, &other) {
            for entry in self.entries(tree.size(), other.checkpoint.size)? {
                let (index, hashes) = (tree.size(), tree.completed_by(&entry));
                tree.push(&hashes);
                self.keep(&other.hashes, Record { index, commit: None, hashes, entry })?;
            }
        }
        let (tree, size) = (StoredTree::new(&longer.hashes, self.log), shorter.checkpoint.size);
        let prefix = Prefix {
            size,
            root: tree.root(size)?,
            proof: tree.consistency(longer.checkpoint.size, size)?,
            note: longer.note.clone(),
        };
        if prefix.root == shorter.checkpoint.root || Prefix::open(&prefix.to_string(), &self.key).is_err() {
            return Ok(None);
        }
        let [one, two] = ["a", "b"].map(|half| self.proof_folder.join(format!("fork-{:.12}-{half}.txt", self.log)));
        if let Err(error) =
            input::write(&one, shorter.note.as_bytes()).and_then(|()| input::write(&two, prefix.to_string().as_bytes()))
        {
            note!("{error:#}; keep these two by hand:\n\n{}\n{prefix}", shorter.note);
        }
        let check = format!("referee audit --fork {} {} --key {}", one.display(), two.display(), self.key);
        Ok(Some(Fault::whole(format!(
            "history was rewritten: the referee has signed two versions of the first {size} entries. The proof: {check}"
        ))))
    }
}

/// Whether two signed statements about a log agree.
pub fn check_fork(files: &[PathBuf], key: &PublicKey, json: bool) -> Outcome {
    let open = |path: &PathBuf| {
        Prefix::open(&saved_note(path, "checkpoint")?.0, key).map_err(|error| usage(bad_evidence(path, &error)))
    };
    let [(one, first), (other, second)] = [open(&files[0])?, open(&files[1])?];
    if (&first.origin, first.log, one.size) != (&second.origin, second.log, other.size) {
        return Err(usage(
            "the two are not about the same entries of one log, so they show nothing; use --checkpoint with an export to compare sizes",
        ));
    }
    let (sound, size, log) = (one.root == other.root, one.size, first.log);
    match (json, sound) {
        (true, _) => terminal::json(&json!({"sound": sound, "fork": !sound, "log": log, "size": size})),
        (false, true) => say!("{}: both give the same root for the first {size} entries of log {log}", good("no fork")),
        (false, false) => say!(
            "{}: this key has signed two different roots for the first {size} entries of log {log}",
            bad("FORK PROVED")
        ),
    }
    Ok(sound)
}
