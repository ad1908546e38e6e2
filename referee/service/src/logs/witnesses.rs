//! Getting checkpoints cosigned over C2SP tlog-witness.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use ledger::tree::StoredTree;
use ledger::{AddCheckpoint, LogId, WitnessKey};
use parking_lot::{Mutex, MutexGuard};
use transport::{BadUrl, Timeouts};

const TIMEOUT: Duration = Duration::from_secs(3);
/// A witness that did not answer is left alone for this long, so that readers do not each wait for it.
const REST: Duration = Duration::from_secs(2);
const MOST_ANSWER_BYTES: u64 = 64 * 1024;
/// For so many logs the last cosignature is remembered. Forgetting one costs a round trip.
const REMEMBERED_LOGS: usize = 20_000;
/// The logs share this many locks for their cosigning.
const LOCKS: usize = 64;

/// A witness that a referee asks.
pub struct RemoteWitness {
    key: WitnessKey,
    endpoint: String,
    agent: Result<ureq::Agent, BadUrl>,
    last_cosigned: Mutex<HashMap<LogId, Cosigned>>,
    last_failure: Mutex<Option<Instant>>,
}

/// A witness's cosignature line, and the size of the checkpoint that it is for.
#[derive(Clone, Default)]
struct Cosigned {
    size: u64,
    line: String,
}

/// What a witness says to a checkpoint.
enum Answer {
    /// It has cosigned, with this line.
    Cosigned(String),
    /// The last checkpoint that it cosigned is not the one that was named, but has this size.
    HasSeen(u64),
    /// It says that all is well, but sends no cosignature by its key.
    WrongKey,
    /// It refuses, with this HTTP status.
    Refused(u16),
    /// No answer came, for this reason.
    Unreachable(String),
}

const FORKED: &str = "it has cosigned a longer or a different history: this log has lost entries or forked";

impl RemoteWitness {
    /// The witness with `key`, whose submission prefix is `url`.
    pub fn new(key: WitnessKey, url: &str) -> Self {
        Self {
            key,
            endpoint: format!("{}/add-checkpoint", url.trim_end_matches('/')),
            agent: transport::agent_for(url, Timeouts::Whole(TIMEOUT)),
            last_cosigned: Mutex::default(),
            last_failure: Mutex::default(),
        }
    }

    /// Its cosignature line for `note`, which is the checkpoint of `tree` at `size`.
    fn cosign(&self, log: LogId, tree: &StoredTree<'_>, size: u64, note: &str) -> Option<String> {
        let last = self.last_cosigned.lock().get(&log).cloned().unwrap_or_default();
        if last.size == size {
            return Some(last.line);
        }
        if self.is_down() {
            return None;
        }
        let mut old = last.size;
        let problem = loop {
            let proof = tree.consistency(size, old).ok()?;
            match self.ask(&AddCheckpoint { old, proof, note: note.to_owned() }) {
                Answer::Cosigned(line) => {
                    self.remember(log, Cosigned { size, line: line.clone() });
                    return Some(line);
                }
                // It knows more of the log than was thought, so it is sent a proof from there.
                Answer::HasSeen(seen) if old < seen && seen <= size => old = seen,
                // Another process on the same store has been there with a later checkpoint.
                Answer::HasSeen(seen) if seen > size && tree.root(seen).is_ok() => return None,
                Answer::HasSeen(_) | Answer::Refused(409 | 422) => break FORKED.to_owned(),
                Answer::WrongKey => break "its answer has no cosignature by its key; check the key".to_owned(),
                Answer::Refused(403 | 404) => {
                    break "it does not trust this referee; give it this referee's origin and key".to_owned();
                }
                Answer::Refused(status) => {
                    self.note_failure();
                    break format!("HTTP {status}");
                }
                Answer::Unreachable(cause) => break cause,
            }
        };
        tracing::error!(witness = %self.key.name, %log, size, %problem, "checkpoint not cosigned");
        None
    }

    /// Whether `note`, of `size`, is the last checkpoint that it cosigned. The question moves the witness no further.
    fn vouch(&self, log: LogId, size: u64, note: &str) -> bool {
        if self.is_down() {
            return false;
        }
        let problem = match self.ask(&AddCheckpoint { old: size, proof: Vec::new(), note: note.to_owned() }) {
            Answer::Cosigned(_) => return true,
            Answer::HasSeen(seen) => format!("it has seen {seen} entries"),
            Answer::WrongKey => "HTTP 200, and no cosignature by its key".to_owned(),
            Answer::Refused(status) => format!("HTTP {status}, and no cosignature by its key"),
            Answer::Unreachable(cause) => cause,
        };
        tracing::warn!(witness = %self.key.name, %log, size, %problem, "the log stays read-only");
        false
    }

    fn ask(&self, request: &AddCheckpoint) -> Answer {
        match self.post(request.to_string()) {
            Ok((200, lines)) => match self.key.find(&request.note, &lines) {
                Some((line, _)) => Answer::Cosigned(line),
                None => Answer::WrongKey,
            },
            Ok((409, body)) if let Ok(seen) = body.trim().parse() => Answer::HasSeen(seen),
            Ok((status, _)) => Answer::Refused(status),
            Err(error) => {
                self.note_failure();
                Answer::Unreachable(error.to_string())
            }
        }
    }

    /// The status and the body of its answer.
    fn post(&self, body: String) -> Result<(u16, String), Box<dyn std::error::Error>> {
        let mut response = self.agent.clone()?.post(&self.endpoint).send(body)?;
        let answer = response.body_mut().with_config().limit(MOST_ANSWER_BYTES).read_to_string()?;
        Ok((response.status().as_u16(), answer))
    }

    fn remember(&self, log: LogId, cosigned: Cosigned) {
        let mut last_cosigned = self.last_cosigned.lock();
        if last_cosigned.len() >= REMEMBERED_LOGS {
            last_cosigned.clear();
        }
        last_cosigned.insert(log, cosigned);
    }

    fn note_failure(&self) {
        *self.last_failure.lock() = Some(Instant::now());
    }

    fn is_down(&self) -> bool {
        self.last_failure.lock().is_some_and(|when| when.elapsed() < REST)
    }
}

/// All the witnesses of a referee, and the logs that they have yet to hear of.
pub struct Witnesses {
    remotes: Vec<RemoteWitness>,
    grown: Mutex<BTreeSet<LogId>>,
    locks: [Mutex<()>; LOCKS],
}

impl Witnesses {
    pub fn new(remotes: Vec<RemoteWitness>) -> Self {
        Self { remotes, grown: Mutex::default(), locks: std::array::from_fn(|_| Mutex::new(())) }
    }

    /// A witness refuses a checkpoint that is older than its last. So a log's size is read and cosigned under this lock.
    pub fn lock(&self, log: LogId) -> Option<MutexGuard<'_, ()>> {
        (!self.remotes.is_empty()).then(|| self.locks[usize::from(log.0[0]) % LOCKS].lock())
    }

    /// `note` with every cosignature that can be had now. A witness that is down is asked again later.
    pub fn cosign(&self, log: LogId, tree: &StoredTree<'_>, size: u64, note: &str) -> String {
        let lines: String = self.remotes.iter().filter_map(|remote| remote.cosign(log, tree, size, note)).collect();
        if self.remotes.iter().any(RemoteWitness::is_down) {
            self.note_growth(log);
        }
        format!("{note}{lines}")
    }

    /// Whether there are witnesses, and `note`, of `size`, is the last checkpoint that each of them cosigned.
    pub fn vouch(&self, log: LogId, size: u64, note: &str) -> bool {
        !self.remotes.is_empty() && self.remotes.iter().all(|remote| remote.vouch(log, size, note))
    }

    pub fn note_growth(&self, log: LogId) {
        if !self.remotes.is_empty() {
            self.grown.lock().insert(log);
        }
    }

    pub fn take_grown(&self) -> BTreeSet<LogId> {
        std::mem::take(&mut self.grown.lock())
    }
}
