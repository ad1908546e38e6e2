//! Getting checkpoints cosigned over C2SP tlog-witness.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use ledger::tree::StoredTree;
use ledger::{AddCheckpoint, LogId, WitnessKey};
use parking_lot::{Mutex, MutexGuard};

const TIMEOUT: Duration = Duration::from_secs(3);
/// A witness that did not answer is left alone for this long, so that readers do not each wait for it.
const REST: Duration = Duration::from_secs(2);
const ANSWER_BYTES: u64 = 64 * 1024;
/// Logs whose last cosignature is remembered. Forgetting one costs a round trip.
const REMEMBERED: usize = 20_000;
const LOCKS: usize = 64;

/// A witness that a referee asks.
pub struct RemoteWitness {
    key: WitnessKey,
    endpoint: String,
    agent: ureq::Agent,
    /// For each log, the last size that it cosigned, and that line.
    cosigned: Mutex<HashMap<LogId, (u64, String)>>,
    failed: Mutex<Option<Instant>>,
}

impl RemoteWitness {
    /// The witness with `key`, whose submission prefix is `url`.
    pub fn new(key: WitnessKey, url: &str) -> Self {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(TIMEOUT));
        let (endpoint, agent) = (format!("{}/add-checkpoint", url.trim_end_matches('/')), config.build().into());
        Self { key, endpoint, agent, cosigned: Mutex::default(), failed: Mutex::default() }
    }

    /// Its cosignature line for `note`, the checkpoint of `tree` at `size`.
    fn cosign(&self, log: LogId, tree: &StoredTree<'_>, size: u64, note: &str) -> Option<String> {
        let (mut old, line) = self.cosigned.lock().get(&log).cloned().unwrap_or_default();
        if old == size || self.is_down() {
            return (old == size).then_some(line);
        }
        let problem = loop {
            let request = AddCheckpoint { old, proof: tree.consistency(size, old).ok()?, note: note.to_owned() };
            match self.ask(&request) {
                Ok((200, lines)) if let Some((line, _)) = self.key.find(note, &lines) => {
                    let mut cosigned = self.cosigned.lock();
                    if cosigned.len() >= REMEMBERED {
                        cosigned.clear();
                    }
                    cosigned.insert(log, (size, line.clone()));
                    return Some(line);
                }
                Ok((409, seen))
                    if let Some(seen) = seen.trim().parse().ok().filter(|seen| (old + 1..=size).contains(seen)) =>
                {
                    old = seen
                }
                // Another process on the same store has been there with a later checkpoint.
                Ok((409, seen)) if seen.trim().parse().is_ok_and(|seen| seen > size && tree.root(seen).is_ok()) => {
                    return None;
                }
                Ok((409 | 422, _)) => {
                    break "it has cosigned a longer or a different history: this log has lost entries or forked"
                        .to_owned();
                }
                Ok((200, _)) => break "its answer has no cosignature by its key; check the key".to_owned(),
                Ok((403 | 404, _)) => {
                    break "it does not trust this referee; give it this referee's origin and key".to_owned();
                }
                failure => {
                    *self.failed.lock() = Some(Instant::now());
                    break failure.map_or_else(|error| error.to_string(), |(status, _)| format!("HTTP {status}"));
                }
            }
        };
        tracing::error!(witness = %self.key.name, %log, size, %problem, "checkpoint not cosigned");
        None
    }

    fn ask(&self, request: &AddCheckpoint) -> Result<(u16, String), ureq::Error> {
        let mut response = self.agent.post(&self.endpoint).send(request.to_string())?;
        Ok((response.status().as_u16(), response.body_mut().with_config().limit(ANSWER_BYTES).read_to_string()?))
    }

    /// Whether `note`, of `size`, is the last checkpoint that it cosigned. Asking teaches it nothing.
    fn vouch(&self, log: LogId, size: u64, note: &str) -> bool {
        if self.is_down() {
            return false;
        }
        let problem = match self.ask(&AddCheckpoint { old: size, proof: Vec::new(), note: note.to_owned() }) {
            Ok((200, lines)) if self.key.find(note, &lines).is_some() => return true,
            Ok((409, seen)) if let Ok(seen) = seen.trim().parse::<u64>() => format!("it has seen {seen} entries"),
            Ok((status, _)) => format!("HTTP {status}, and no cosignature by its key"),
            Err(error) => {
                *self.failed.lock() = Some(Instant::now());
                error.to_string()
            }
        };
        tracing::warn!(witness = %self.key.name, %log, size, %problem, "the log stays read-only");
        false
    }

    fn is_down(&self) -> bool {
        self.failed.lock().is_some_and(|when| when.elapsed() < REST)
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

    /// A witness never goes back, so a log's size is read and cosigned under this lock.
    pub fn turn(&self, log: LogId) -> Option<MutexGuard<'_, ()>> {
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
