//! Asking one witness over C2SP tlog-witness.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use ledger::tree::StoredTree;
use ledger::{AddCheckpoint, LogId, WitnessKey};
use parking_lot::{Mutex, MutexGuard};
use transport::{BadUrl, Timeouts};

const TIMEOUT: Duration = Duration::from_secs(3);
/// A witness that did not answer is left alone for this long, so that readers do not each wait for it.
const REST: Duration = Duration::from_secs(2);
/// A witness that has refused a log is not asked about it again for this long.
const REST_AFTER_REFUSAL: Duration = Duration::from_secs(60);
const MOST_ANSWER_BYTES: u64 = 64 * 1024;
/// So many proofs are tried for one checkpoint. Only other processes can make a witness need more than two.
const MOST_TRIES: usize = 4;
/// For so many logs the last answer is remembered. Forgetting one costs a round trip.
const REMEMBERED_LOGS: usize = 20_000;
/// The logs share this many locks for their cosigning.
const LOCKS: usize = 64;

const FORKED: &str = "it has cosigned a longer or a different history: this log has lost entries or forked";

/// A witness that a referee asks.
pub struct RemoteWitness {
    key: WitnessKey,
    endpoint: String,
    agent: Result<ureq::Agent, BadUrl>,
    known: Mutex<HashMap<LogId, Known>>,
    last_failure: Mutex<Option<Instant>>,
    /// The logs that have grown since it was last told of them.
    untold: Mutex<BTreeSet<LogId>>,
    log_locks: [Mutex<()>; LOCKS],
    /// This is taken after any lock of a log.
    register_lock: Mutex<()>,
}

/// What a witness has last said of one log.
#[derive(Clone, Default)]
struct Known {
    /// Its cosignature line, which is for the checkpoint of `size`.
    line: Option<String>,
    size: u64,
    refused_at: Option<Instant>,
}

/// What a witness says to a checkpoint.
enum Answer {
    /// It has cosigned, with this line.
    Cosigned(String),
    /// The last checkpoint that it cosigned is not the one that was named, but has this size.
    HasSeen(u64),
    /// It has not been set up for this origin line and key.
    Stranger,
    /// The checkpoint does not extend its last one.
    Inconsistent,
    /// No usable answer came, for this reason.
    Failed(String),
}

/// What a witness's record says of a restored copy of a log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Testimony {
    /// The copy is exactly what it cosigned last.
    Vouches,
    /// It has not followed this log as far as the copy goes.
    DoesNotKnow,
    /// It knows of entries that the copy lacks, or it cannot be asked.
    Objects,
}

impl RemoteWitness {
    /// The witness with `key`, whose submission prefix is `url`.
    pub fn new(key: WitnessKey, url: &str) -> Self {
        Self {
            key,
            endpoint: format!("{}/add-checkpoint", url.trim_end_matches('/')),
            agent: transport::agent_for(url, Timeouts::Whole(TIMEOUT)),
            known: Mutex::default(),
            last_failure: Mutex::default(),
            untold: Mutex::default(),
            log_locks: std::array::from_fn(|_| Mutex::new(())),
            register_lock: Mutex::default(),
        }
    }

    /// A witness refuses a checkpoint that is older than its last. So a log's size is read and cosigned under this lock.
    pub(super) fn lock(&self, log: LogId) -> MutexGuard<'_, ()> {
        if log == LogId::REGISTER { &self.register_lock } else { &self.log_locks[usize::from(log.0[0]) % LOCKS] }.lock()
    }

    pub(super) fn note_growth(&self, log: LogId) {
        self.untold.lock().insert(log);
    }

    pub(super) fn take_untold(&self) -> BTreeSet<LogId> {
        std::mem::take(&mut self.untold.lock())
    }

    /// Its cosignature line for `note`, which is the checkpoint of `tree` at `size`.
    pub(super) fn cosign(&self, log: LogId, tree: &StoredTree<'_>, size: u64, note: &str) -> Option<String> {
        let known = self.known.lock().get(&log).cloned().unwrap_or_default();
        if known.size == size && known.line.is_some() {
            return known.line;
        }
        if self.is_down() || known.refused_at.is_some_and(|when| when.elapsed() < REST_AFTER_REFUSAL) {
            return None;
        }
        let mut old = known.size;
        for _ in 0..MOST_TRIES {
            let proof = tree.consistency(size, old).ok()?;
            match self.ask(&AddCheckpoint { old, proof, note: note.to_owned() }) {
                Answer::Cosigned(line) => {
                    self.remember(log, Known { size, line: Some(line.clone()), refused_at: None });
                    return Some(line);
                }
                Answer::HasSeen(seen) if seen != old && seen <= size => {
                    if seen < old {
                        let (witness, log) = (&self.key.name, log.in_words());
                        tracing::warn!(%witness, log, seen, cosigned = old, "the witness has lost part of its record");
                    }
                    old = seen;
                }
                // Another process on the same store has been there with a later checkpoint.
                Answer::HasSeen(seen) if seen > size && tree.root(seen).is_ok() => return None,
                refusal => {
                    self.report(log, size, &refusal);
                    if !matches!(refusal, Answer::Failed(_)) {
                        self.remember(log, Known { refused_at: Some(Instant::now()), ..known });
                    }
                    return None;
                }
            }
        }
        None
    }

    fn report(&self, log: LogId, size: u64, refusal: &Answer) {
        let cosigns_register = || self.known.lock().get(&LogId::REGISTER).is_some_and(|known| known.line.is_some());
        let problem = match refusal {
            // That is how a standard witness is meant to be set up.
            Answer::Stranger if log != LogId::REGISTER && cosigns_register() => return,
            Answer::Stranger => {
                "it does not trust this referee; check its URL, and give it the key at /v1/register/vkey"
            }
            Answer::Failed(cause) => cause,
            _ => FORKED,
        };
        tracing::error!(witness = %self.key.name, log = log.in_words(), size, %problem, "checkpoint not cosigned");
    }

    /// How `note`, of `size`, stands to the last checkpoint that it cosigned. The question moves it no further.
    pub(super) fn testify(&self, log: LogId, size: u64, note: &str) -> Testimony {
        if self.is_down() {
            return Testimony::Objects;
        }
        let (testimony, problem) = match self.ask(&AddCheckpoint { old: size, proof: Vec::new(), note: note.into() }) {
            Answer::Cosigned(_) => return Testimony::Vouches,
            // A standard witness knows only the register, and is asked about that next.
            Answer::Stranger if log != LogId::REGISTER => return Testimony::DoesNotKnow,
            Answer::Stranger => (Testimony::DoesNotKnow, "it does not know this origin line".to_owned()),
            Answer::HasSeen(seen) if seen < size => (Testimony::DoesNotKnow, format!("it has seen {seen} entries")),
            Answer::HasSeen(seen) => (Testimony::Objects, format!("it has seen {seen} entries")),
            Answer::Inconsistent => (Testimony::Objects, FORKED.to_owned()),
            Answer::Failed(cause) => (Testimony::Objects, cause),
        };
        tracing::warn!(witness = %self.key.name, log = log.in_words(), size, %problem, "no word for the copy");
        testimony
    }

    fn ask(&self, request: &AddCheckpoint) -> Answer {
        let problem = match self.post(request.to_string()) {
            Ok((200, lines)) => match self.key.find(&request.note, &lines) {
                Some((line, _)) => return Answer::Cosigned(line),
                None => "its answer has no cosignature by its key; check the key".to_owned(),
            },
            Ok((409, body)) if let Ok(seen) = body.trim().parse() => return Answer::HasSeen(seen),
            // The first version of the protocol had 409 for a second root.
            Ok((409 | 422, _)) => return Answer::Inconsistent,
            Ok((403 | 404, _)) => return Answer::Stranger,
            Ok((status, _)) => format!("HTTP {status}"),
            Err(error) => error.to_string(),
        };
        *self.last_failure.lock() = Some(Instant::now());
        Answer::Failed(problem)
    }

    /// The status and the body of its answer.
    fn post(&self, body: String) -> Result<(u16, String), Box<dyn std::error::Error>> {
        let mut response = self.agent.clone()?.post(&self.endpoint).send(body)?;
        let answer = response.body_mut().with_config().limit(MOST_ANSWER_BYTES).read_to_string()?;
        Ok((response.status().as_u16(), answer))
    }

    fn remember(&self, log: LogId, latest: Known) {
        let mut known = self.known.lock();
        if known.len() >= REMEMBERED_LOGS {
            known.retain(|log, _| *log == LogId::REGISTER);
        }
        known.insert(log, latest);
    }

    pub(super) fn is_down(&self) -> bool {
        self.last_failure.lock().is_some_and(|when| when.elapsed() < REST)
    }
}
