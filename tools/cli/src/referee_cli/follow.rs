//! `referee audit URL --follow`, and `referee audit --fork`, which checks the proof that it leaves.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use backon::{BlockingRetryable, ConstantBuilder};
use client::Client;
use ledger::{Fault, LogId, Origin, Prefix, PublicKey};
use referee::Chess;
use referee::audit::{Expectations, Failure, Observer, Report, TimeCheck};
use serde_json::json;
use service::audit::{Comparison, FollowError, ForkProof, LiveLog, compare_statements, follow};

use super::evidence::bad_evidence;
use crate::input;
use crate::input::saved_note;
use crate::outcome::{Outcome, usage};
use crate::terminal::{self, bad, good};

const PAUSE: Duration = Duration::from_secs(1);

/// Audits a live log as it grows.
pub struct Follower<'a> {
    pub client: &'a Client,
    pub log: LogId,
    pub key: PublicKey,
    pub expectations: &'a Expectations,
    /// It is given each checkpoint, for the times of its cosignatures.
    pub times: &'a RefCell<TimeCheck>,
    /// Where the two halves of a proof go.
    pub proof_folder: &'a Path,
}

/// Asks until the referee answers. It may be restarting, and that is when histories change.
fn patiently<T>(ask: impl Fn() -> Result<T, client::Error>) -> Result<T, client::Error> {
    let is_away = |error: &client::Error| {
        matches!(error, client::Error::Unreachable { .. })
            || error.problem().is_some_and(|problem| problem.code == "busy")
    };
    let mut has_told = false;
    let tell_once = |error: &client::Error, _| {
        if !has_told {
            note!("waiting: {error}");
        }
        has_told = true;
    };
    ask.retry(ConstantBuilder::new().with_delay(PAUSE).without_max_times()).when(is_away).notify(tell_once).call()
}

impl LiveLog for Follower<'_> {
    type Error = client::Error;

    fn id(&self) -> LogId {
        self.log
    }

    fn checkpoint(&self) -> Result<String, client::Error> {
        let note = patiently(|| self.client.checkpoint(self.log))?;
        self.times.borrow_mut().add_checkpoint(&note, &self.key, &self.expectations.witnesses);
        Ok(note)
    }

    fn entries(&self, start: u64, limit: u64) -> Result<Vec<Vec<u8>>, client::Error> {
        let (entries, _) = patiently(|| self.client.raw_entries(self.log, start, limit))?;
        Ok(entries)
    }

    fn wait_for_change(&self, size: u64) {
        // A wait that fails is not sent again, because a referee that has just restarted should be looked at soon.
        let status = self.client.clone().with_retries(0).wait(self.log, size);
        if !status.is_ok_and(|status| status.size != size) {
            std::thread::sleep(PAUSE);
        }
    }

    fn note_shrinking(&self, shown: u64, signed_for: u64) {
        note!("the referee now shows {shown} of the {signed_for} entries that it has signed for");
    }
}

impl Follower<'_> {
    /// Runs until the game ends, or the log goes wrong.
    pub fn run(&self, observer: Observer<'_>) -> Result<(Origin, Report)> {
        // A wrong URL is reported at once. Only a referee that has been reached before is waited for.
        self.client.status(self.log)?;
        let error = match follow::<Chess, _>(self, &self.key, self.expectations, observer) {
            Ok(followed) => return Ok((followed.origin, followed.report)),
            Err(error) => error,
        };
        let message = error.to_string();
        let fault = match error {
            FollowError::Unreadable(error) => return Err(error.into()),
            FollowError::Unsound(fault) => fault,
            FollowError::Forked(proof) => Fault::whole(format!("{message}. The proof: {}", self.save(&proof))),
        };
        Err(Failure::from(fault).into())
    }

    /// Writes the two halves of `proof`, and gives the command that checks them.
    fn save(&self, proof: &ForkProof) -> String {
        let path_of = |half: &str| self.proof_folder.join(format!("fork-{:.12}-{half}.txt", self.log));
        let checkpoint_path = path_of("a");
        let prefix_path = path_of("b");
        let written = input::write(&checkpoint_path, proof.checkpoint.as_bytes())
            .and_then(|()| input::write(&prefix_path, proof.prefix.to_string().as_bytes()));
        if let Err(error) = written {
            note!("{error:#}; keep these two by hand:\n\n{}\n{}", proof.checkpoint, proof.prefix);
        }
        format!("referee audit --fork {} {} --key {}", checkpoint_path.display(), prefix_path.display(), self.key)
    }
}

/// Whether two signed statements about a log agree.
pub fn check_fork(files: &[PathBuf], key: &PublicKey, json: bool) -> Outcome {
    let open = |path: &PathBuf| {
        let (note, _) = saved_note(path, "checkpoint")?;
        Prefix::open(&note, key).map_err(|error| usage(bad_evidence(path, &error)))
    };
    let Some(Comparison { log, size, is_fork, .. }) = compare_statements(&open(&files[0])?, &open(&files[1])?) else {
        return Err(usage(
            "the two are not about the same entries of one log, so they show nothing; use --checkpoint with an export to compare sizes",
        ));
    };
    if json {
        terminal::json(&json!({"sound": !is_fork, "fork": is_fork, "log": log, "size": size}));
    } else if is_fork {
        let verdict = bad("FORK PROVED");
        say!("{verdict}: this key has signed two different roots for the first {size} entries of log {log}");
    } else {
        say!("{}: both give the same root for the first {size} entries of log {log}", good("no fork"));
    }
    Ok(!is_fork)
}
