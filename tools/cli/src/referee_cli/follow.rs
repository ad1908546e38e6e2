//! `referee audit URL --follow`, and `referee audit --fork`, which checks the proof that it leaves.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use anyhow::Result;
use client::Client;
use ledger::export::Trailer;
use ledger::{Fault, LogId, Origin, Policy, Prefix, PublicKey, WitnessKey};
use referee::Chess;
use referee::audit::{Expectations, Failure, Observer, Report, TimeCheck};
use serde_json::json;
use service::audit::{Comparison, FollowError, ForkProof, LiveLog, compare_statements, follow};

use super::evidence::bad_evidence;
use crate::input;
use crate::input::saved_note;
use crate::outcome::{Outcome, usage};
use crate::remote_source::{PAUSE, is_not_found, patiently, until_reached};
use crate::terminal::{self, bad, good};

/// Audits a live log as it grows.
pub struct Follower<'a> {
    pub client: &'a Client,
    pub log: LogId,
    pub key: PublicKey,
    pub expectations: &'a Expectations,
    pub policy: &'a Policy,
    /// It is given each checkpoint, for the times of its cosignatures.
    pub times: &'a RefCell<TimeCheck>,
    /// Where the two halves of a proof go.
    pub proof_folder: &'a Path,
}

/// Every witness that the auditor has named.
pub fn witnesses_of(policy: &Policy) -> Vec<WitnessKey> {
    policy.witnesses().map(|(key, _)| key.clone()).collect()
}

/// Gives `times` the cosignatures in `trailer`.
pub fn note_times(times: &mut TimeCheck, trailer: &Trailer, key: &PublicKey, witnesses: &[WitnessKey]) {
    for statement in trailer.registration.iter().chain([&trailer.checkpoint]) {
        times.add_checkpoint(statement, key, witnesses);
    }
}

impl LiveLog for Follower<'_> {
    type Error = client::Error;

    fn id(&self) -> LogId {
        self.log
    }

    fn checkpoint(&self) -> Result<Trailer, client::Error> {
        let witnesses = witnesses_of(self.policy);
        // A referee that cannot register the log now, or keeps no register, may still have cosignatures of the log's own.
        let ask_to_register = || until_reached(|| self.client.registered_checkpoint(self.log)).ok();
        let registered = (!witnesses.is_empty()).then(ask_to_register).flatten();
        let trailer = match registered {
            Some(trailer) => trailer,
            None => Trailer::new(patiently(|| self.client.checkpoint(self.log))?, None),
        };
        note_times(&mut self.times.borrow_mut(), &trailer, &self.key, &witnesses);
        Ok(trailer)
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
    /// Runs until the game ends, or the log goes wrong. The referee must have shown that it has the log.
    pub fn run(&self, observer: Observer<'_>) -> Result<(Origin, Report)> {
        let error = match follow::<Chess, _>(self, &self.key, self.expectations, self.policy, observer) {
            Ok(followed) => return Ok((followed.origin, followed.report)),
            Err(error) => error,
        };
        let message = error.to_string();
        let fault = match error {
            FollowError::Unreadable(error) if is_not_found(&error) => Fault::whole(format!(
                "log {} is withheld: this URL has shown it, and now says that there is none",
                self.log
            )),
            FollowError::Unreadable(error) => return Err(usage(error)),
            FollowError::Disk(error) => return Err(usage(error)),
            FollowError::Unsound(fault) => fault,
            FollowError::Forked(proof) => Fault::whole(format!(
                "{message}. The proof: {}",
                save_fork(&proof, self.log, &self.key, self.proof_folder)
            )),
        };
        Err(Failure::from(fault).into())
    }
}

/// Writes the two halves of `proof` in `folder`, and gives the command that checks them.
pub fn save_fork(proof: &ForkProof, log: LogId, key: &PublicKey, folder: &Path) -> String {
    let first = save_proof(folder, "fork", log, "-a.txt", &proof.checkpoint);
    let second = save_proof(folder, "fork", log, "-b.txt", &proof.prefix.to_string());
    format!("referee audit --fork {first} {second} --key {key}")
}

/// Writes one file of a proof about `log`, and gives its path as a word for a shell.
pub fn save_proof(folder: &Path, kind: &str, log: LogId, ending: &str, text: &str) -> String {
    let name = if log == LogId::REGISTER { "register".to_owned() } else { format!("{log:.12}") };
    let path = folder.join(format!("{kind}-{name}{ending}"));
    let written =
        std::fs::create_dir_all(folder).map_err(Into::into).and_then(|()| input::write(&path, text.as_bytes()));
    if let Err(error) = written {
        note!("{error:#}; keep this by hand:\n\n{text}");
    }
    terminal::shell_word(&path.to_string_lossy())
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
        say!("{verdict}: this key has signed two different roots for the first {size} entries of {}", log.in_words());
    } else {
        say!("{}: both give the same root for the first {size} entries of log {log}", good("no fork"));
    }
    Ok(!is_fork)
}
