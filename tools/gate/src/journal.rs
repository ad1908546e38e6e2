//! A gate's record of its open calls, and of the latest checkpoints that it has acted on.
//!
//! Several gates can share a folder. Each writes a journal of its own, and holds a lock beside it for as long as it
//! lives. A gate takes over the journals whose locks are free, when it starts and before each call.

use std::collections::HashMap;
use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use ledger::{Commit, CommitId, Envelope, files};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::call::{Fingerprint, Salt};
use crate::unknown::UnknownCalls;

const JOURNAL: &str = "journal";
const LOCK: &str = "lock";
const RUNS: &str = "runs";
/// A journal is written afresh, without its closed calls, whenever it has grown by so many bytes.
const GROWTH_BYTES: usize = 4 << 20;

/// One line of a journal.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    /// The referee has signed this checkpoint, and the log must extend it.
    Checkpoint(String),
    /// The gate may have signed and sent the commit in this envelope.
    Proposed(Value),
    /// The call may have run. A call that changes nothing has no fingerprint.
    Started { id: CommitId, fingerprint: Option<Fingerprint> },
    /// Nothing is left to do or to tell about this call.
    Closed(CommitId),
}

/// How far an open call has come.
#[derive(Clone)]
enum Stage {
    Proposed(Commit),
    /// It will never run, and its decline has yet to be logged.
    GivenUp(Commit),
    Started(Option<Fingerprint>),
}

/// The open calls, and the checkpoints, that some lines add up to.
#[derive(Default)]
struct Contents {
    calls: HashMap<CommitId, Stage>,
    /// Signed notes. There are several only until the log has been found to extend them all.
    checkpoints: Vec<String>,
}

pub struct Journal {
    folder: PathBuf,
    path: PathBuf,
    /// This is `None` after a write has failed, since part of a line may be in the file.
    file: Option<File>,
    bytes_added: usize,
    contents: Contents,
    _lock: File,
}

impl Journal {
    /// Starts a journal in `folder`, with the checkpoints of all the others there, and [takes over](Self::take_over).
    pub fn open(folder: &Path, unknown: &UnknownCalls) -> io::Result<Self> {
        let runs = folder.join(RUNS);
        DirBuilder::new().recursive(true).mode(0o700).create(&runs)?;
        let _one_at_a_time = lock_of(folder)?;
        let mut contents = Contents::default();
        for run in runs_in(folder)? {
            contents.checkpoints.extend(Contents::read(&run.join(JOURNAL))?.checkpoints);
        }
        contents.checkpoints.sort();
        contents.checkpoints.dedup();

        let own = runs.join(crate::random_hex()?);
        std::fs::create_dir(&own)?;
        let lock = lock_of(&own)?;
        let mut journal =
            Self { folder: folder.into(), path: own.join(JOURNAL), file: None, bytes_added: 0, contents, _lock: lock };
        journal.rewrite()?;
        for made in [&runs, folder, files::folder_of(folder)] {
            files::sync_folder(made)?;
        }
        journal.take_over_under_lock(unknown)?.iter().try_for_each(std::fs::remove_dir_all)?;
        Ok(journal)
    }

    /// Takes the open calls of the gates that have stopped. Those that they had proposed are given up, and those that
    /// they had started become `unknown`.
    pub fn take_over(&mut self, unknown: &UnknownCalls) -> io::Result<()> {
        let _one_at_a_time = lock_of(&self.folder)?;
        self.take_over_under_lock(unknown).map(drop)
    }

    /// The stopped journals keep their checkpoints, since a running gate has not held the log to those. This gives the
    /// folders of the ones that have no checkpoint but those of this journal.
    fn take_over_under_lock(&mut self, unknown: &UnknownCalls) -> io::Result<Vec<PathBuf>> {
        let mut spent = Vec::new();
        for run in runs_in(&self.folder)? {
            if File::create(run.join(LOCK))?.try_lock().is_err() {
                continue;
            }
            let found = Contents::read(&run.join(JOURNAL))?;
            if found.checkpoints.iter().all(|note| self.contents.checkpoints.contains(note)) {
                spent.push(run.clone());
            }
            if !found.calls.is_empty() {
                self.contents.take_over(found.calls, unknown)?;
                self.file = None;
                self.file = Some(self.rewrite()?);
                let lines: Vec<Line> = found.checkpoints.into_iter().map(Line::Checkpoint).collect();
                files::replace_private(&run.join(JOURNAL), text_of(&lines).as_bytes())?;
            }
        }
        Ok(spent)
    }

    /// The checkpoints that the log must extend.
    pub fn checkpoints(&self) -> &[String] {
        &self.contents.checkpoints
    }

    /// Notes a commit before it is signed. This outlasts the process, and need not outlast the machine: a call that is
    /// forgotten here is never run, and only fails to be declined.
    pub fn propose(&mut self, commit: &Commit, salts: &[Salt]) -> io::Result<()> {
        if !salts.is_empty() {
            let mut file =
                OpenOptions::new().append(true).create(true).mode(0o600).open(self.folder.join("salts.jsonl"))?;
            file.write_all(format!("{}\n", json!({"call": commit.id(), "salts": salts})).as_bytes())?;
            file.sync_data()?;
        }
        self.append(&[proposal(commit)])?;
        self.contents.calls.insert(commit.id(), Stage::Proposed(commit.clone()));
        Ok(())
    }

    /// Whether the call `id` has been proposed, and neither started nor given up.
    pub fn is_proposed(&self, id: CommitId) -> bool {
        matches!(self.contents.calls.get(&id), Some(Stage::Proposed(_)))
    }

    /// Records durably that the call `id` is about to run, unless it has been given up. `checkpoint` takes the place of
    /// the earlier ones, so it must extend them.
    pub fn start(&mut self, id: CommitId, fingerprint: Option<Fingerprint>, checkpoint: &str) -> io::Result<bool> {
        if !self.is_proposed(id) {
            return Ok(false);
        }
        let lines = [Line::Checkpoint(checkpoint.to_owned()), Line::Started { id, fingerprint: fingerprint.clone() }];
        if let Err(error) = self.append(&lines)?.sync_data() {
            self.file = None;
            return Err(error);
        }
        self.contents.calls.insert(id, Stage::Started(fingerprint));
        self.contents.checkpoints = vec![checkpoint.to_owned()];
        Ok(true)
    }

    /// Makes sure that the call `id` never starts. It gives the commit to decline, unless it is too late.
    pub fn give_up(&mut self, id: CommitId) -> Option<Commit> {
        let stage = self.contents.calls.get_mut(&id)?;
        let Stage::Proposed(commit) = stage.clone() else { return None };
        *stage = Stage::GivenUp(commit.clone());
        Some(commit)
    }

    /// Gives up every call that has not started.
    pub fn give_up_all(&mut self) {
        let ids: Vec<CommitId> = self.contents.calls.keys().copied().collect();
        for id in ids {
            self.give_up(id);
        }
    }

    /// The commits that have been given up, and not declined yet.
    pub fn undeclined(&self) -> Vec<Commit> {
        let given_up = |stage: &Stage| if let Stage::GivenUp(commit) = stage { Some(commit.clone()) } else { None };
        self.contents.calls.values().filter_map(given_up).collect()
    }

    /// Forgets the call `id`. If that cannot be written now, the next write does it.
    pub fn close(&mut self, id: CommitId) {
        if self.contents.calls.remove(&id).is_some()
            && let Err(error) = self.append(&[Line::Closed(id)])
        {
            tracing::warn!(%error, "the gate cannot write its journal");
        }
    }

    fn append(&mut self, lines: &[Line]) -> io::Result<&File> {
        let mut file = match self.file.take() {
            Some(file) if self.bytes_added < GROWTH_BYTES => file,
            _ => self.rewrite()?,
        };
        let text = text_of(lines);
        file.write_all(text.as_bytes())?;
        self.bytes_added += text.len();
        Ok(self.file.insert(file))
    }

    /// Replaces the journal with one that has only what is open, and gives that to append to.
    fn rewrite(&mut self) -> io::Result<File> {
        let mut lines: Vec<Line> = self.contents.checkpoints.iter().cloned().map(Line::Checkpoint).collect();
        lines.extend(self.contents.calls.iter().map(|(id, stage)| match stage {
            Stage::Proposed(commit) | Stage::GivenUp(commit) => proposal(commit),
            Stage::Started(fingerprint) => Line::Started { id: *id, fingerprint: fingerprint.clone() },
        }));
        files::replace_private(&self.path, text_of(&lines).as_bytes())?;
        self.bytes_added = 0;
        OpenOptions::new().append(true).open(&self.path)
    }
}

/// Waits for the lock of `folder`, which lasts until the file is dropped.
fn lock_of(folder: &Path) -> io::Result<File> {
    let lock = File::create(folder.join(LOCK))?;
    lock.lock()?;
    Ok(lock)
}

/// The folder of each journal in `folder`.
fn runs_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = std::fs::read_dir(folder.join(RUNS))?.map(|run| Ok(run?.path()));
    paths.filter(|path| path.as_ref().map_or(true, |path| path.is_dir())).collect()
}

fn proposal(commit: &Commit) -> Line {
    Line::Proposed(json!(commit.signed_by([])))
}

fn text_of(lines: &[Line]) -> String {
    lines.iter().map(|line| format!("{}\n", json!(line))).collect()
}

impl Contents {
    /// Reads a journal. A crash can leave anything after the last line that was synced, but nothing wrong before it.
    fn read(path: &Path) -> io::Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            bytes => bytes?,
        };
        let mut contents = Self::default();
        let mut is_torn = false;
        // A journal opens with all the checkpoints that it was handed. Each later one takes their place.
        let mut has_had_call = false;
        for line in bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
            let line = serde_json::from_slice(line).ok();
            if !matches!(line, Some(Line::Checkpoint(_))) {
                has_had_call = true;
            }
            match line {
                None => is_torn = true,
                Some(Line::Started { .. }) if is_torn => {
                    let advice = "check what the last calls in the log have done, and then delete that file";
                    return Err(io::Error::other(format!("{} is damaged; {advice}", path.display())));
                }
                Some(Line::Checkpoint(note)) if has_had_call => contents.checkpoints = vec![note],
                Some(Line::Checkpoint(note)) => contents.checkpoints.push(note),
                Some(Line::Proposed(envelope)) => {
                    let commit = Envelope::from_json(envelope).map_err(io::Error::other)?.commit;
                    contents.calls.insert(commit.id(), Stage::Proposed(commit));
                }
                Some(Line::Started { id, fingerprint }) => drop(contents.calls.insert(id, Stage::Started(fingerprint))),
                Some(Line::Closed(id)) => drop(contents.calls.remove(&id)),
            }
        }
        Ok(contents)
    }

    fn take_over(&mut self, calls: HashMap<CommitId, Stage>, unknown: &UnknownCalls) -> io::Result<()> {
        for (id, stage) in calls {
            match stage {
                Stage::Proposed(commit) | Stage::GivenUp(commit) => drop(self.calls.insert(id, Stage::GivenUp(commit))),
                Stage::Started(Some(fingerprint)) => unknown.add(&fingerprint, id)?,
                Stage::Started(None) => {}
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use ledger::LogId;

    use super::*;
    use crate::Call;

    fn proposed(journal: &mut Journal, program: &str) -> (CommitId, Fingerprint) {
        let call = Call::of_command(program, &[], Vec::new()).unwrap();
        let commit = Commit::floating(LogId([0; 32]), "main", 1, call.actions().to_vec()).unwrap();
        journal.propose(&commit, &[]).unwrap();
        (commit.id(), call.fingerprint().clone())
    }

    #[test]
    fn a_start_is_remembered_wherever_the_journal_is_cut_after_it() {
        let folder = tempfile::tempdir().unwrap();
        let mut journal = Journal::open(folder.path(), &UnknownCalls::open(&folder.path().join("u")).unwrap()).unwrap();
        let (id, fingerprint) = proposed(&mut journal, "deploy");
        assert!(journal.start(id, Some(fingerprint), "note").unwrap());
        let synced = journal.path.metadata().unwrap().len() as usize;
        proposed(&mut journal, "other");
        let whole = std::fs::read(&journal.path).unwrap();
        for length in synced..=whole.len() {
            std::fs::write(&journal.path, &whole[..length]).unwrap();
            let contents = Contents::read(&journal.path).unwrap();
            assert!(matches!(contents.calls[&id], Stage::Started(Some(_))));
            assert_eq!(contents.checkpoints, ["note"]);
        }
        std::fs::write(&journal.path, &whole[1..]).unwrap();
        assert!(Contents::read(&journal.path).is_err());
    }

    #[test]
    fn only_the_calls_of_a_stopped_gate_are_taken_over() {
        let folder = tempfile::tempdir().unwrap();
        let unknown = UnknownCalls::open(&folder.path().join("unknown")).unwrap();
        let mut first = Journal::open(folder.path(), &unknown).unwrap();
        let (started, fingerprint) = proposed(&mut first, "deploy");
        first.start(started, Some(fingerprint.clone()), "note").unwrap();
        let (waiting, _) = proposed(&mut first, "other");
        first.file = Some(first.rewrite().unwrap());

        let mut second = Journal::open(folder.path(), &unknown).unwrap();
        assert!(second.undeclined().is_empty() && unknown.like(&fingerprint).unwrap().is_none());
        assert_eq!(second.checkpoints(), ["note"]);
        drop(first);
        second.take_over(&unknown).unwrap();
        assert_eq!(unknown.like(&fingerprint).unwrap(), Some(started));
        assert_eq!(second.undeclined().iter().map(Commit::id).collect::<Vec<_>>(), [waiting]);
        assert!(!second.start(waiting, None, "later").unwrap());

        unknown.remove(started).unwrap();
        drop(second);
        let third = Journal::open(folder.path(), &unknown).unwrap();
        assert_eq!((third.undeclined().len(), unknown.like(&fingerprint).unwrap()), (1, None));
        assert_eq!(runs_in(folder.path()).unwrap().len(), 1);
    }
}
