//! An agent's place at a board. It runs the protocol here, so it signs nothing that a referee has drafted.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use client::{Client, Error};
use ledger::{LogId, Origin, SecretKey};
use referee::protocol::{self, Call, Place, Progress, Reader, Step};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use crate::watcher::Watcher;

const LONGEST_WAIT: Duration = Duration::from_secs(25);
/// No call needs more steps than this between two waits.
const MOST_STEPS: usize = 12;

/// Keys, and the referee at which they play.
struct Signer {
    client: Client,
    origin: Origin,
    keys: Vec<SecretKey>,
}

impl Signer {
    fn document(&self, path: &str) -> Result<Value, Error> {
        serde_json::from_slice(&self.client.get(path)?).map_err(|error| Error::BadAnswer(error.to_string()))
    }

    /// Takes the steps of `call` up to its answer or its next wait.
    fn advance(&self, mut call: Call) -> Result<Step, Error> {
        for _ in 0..MOST_STEPS {
            match protocol::step(self, &call, None)? {
                Step::Create(charter) => drop(self.client.create(&charter)?),
                Step::Prepare(commit) => drop(self.submit(&commit)?),
                Step::Play(commit) => call.progress = self.submit(&commit)?,
                pause => return Ok(pause),
            }
        }
        Err(Error::BadAnswer("it does not let the game begin".into()))
    }

    fn submit(&self, commit: &ledger::Commit) -> Result<Progress, Error> {
        match self.client.submit(&commit.signed_by(&self.keys)) {
            Ok(_) => Ok(Progress::Accepted),
            Err(Error::Refused(problem)) if problem.code != "busy" => Ok(Progress::Refused(json!(problem))),
            Err(other) => Err(other),
        }
    }
}

impl Reader for Signer {
    type Error = Error;

    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn status(&self, log: LogId) -> Result<Option<Value>, Error> {
        match self.document(&format!("/v1/logs/{log}")) {
            Err(Error::Refused(problem)) if problem.status == 404 => Ok(None),
            status => status.map(Some),
        }
    }

    fn contract(&self, log: LogId, name: &str) -> Result<Value, Error> {
        self.document(&format!("/v1/logs/{log}/contracts/{name}"))
    }
}

/// One agent at one place.
pub struct Seat {
    signer: Arc<Signer>,
    place: Place,
    /// The page at which its person plays.
    pub(crate) board_url: String,
    /// The last `sessionId` that it was told; 0 before the first.
    session: AtomicU64,
    waiting: Semaphore,
    watcher: Watcher,
}

impl Seat {
    /// The holder of `keys` at `place`. Every answer tells it of `board_url`.
    pub fn new(client: Client, place: Place, keys: Vec<SecretKey>, board_url: String) -> Result<Self, Error> {
        let (origin, watcher) = (client.identity()?.origin, Watcher::new(client.clone()));
        let signer = Arc::new(Signer { client, origin, keys });
        Ok(Self { signer, place, board_url, session: 0.into(), waiting: Semaphore::new(1), watcher })
    }

    fn begin(&self, name: &str, input: Value) -> Call {
        let (keys, session) =
            (self.signer.keys.iter().map(SecretKey::public).collect(), self.session.load(Ordering::Relaxed));
        Call {
            place: self.place,
            keys,
            name: name.into(),
            input,
            session: (session > 0).then_some(session),
            progress: Progress::Begun,
        }
    }

    /// Makes a call that does not wait, on the agent's behalf and without its knowing.
    pub fn arrange(&self, name: &str, input: Value) -> Result<Value, Error> {
        match self.signer.advance(self.begin(name, input))? {
            Step::Answer(answer) => Ok(answer),
            _ => Err(Error::BadAnswer(format!("{name} would wait"))),
        }
    }

    /// Calls a tool. Dropping the future ends a wait.
    pub async fn call(&self, name: &str, input: Value) -> Value {
        let mut answer = self.run(self.begin(name, input)).await.unwrap_or_else(|error| {
            json!({
                "protocolVersion": protocol::VERSION, "ok": false, "statusCode": "UNAVAILABLE", "message": error.to_string(),
                "nextAction": "Call get_board in a moment, to see what happened.",
            })
        });
        self.session.fetch_max(answer["sessionId"].as_u64().unwrap_or(0), Ordering::Relaxed);
        answer["boardUrl"] = self.board_url.clone().into();
        answer
    }

    async fn run(&self, mut call: Call) -> Result<Value, Error> {
        let (deadline, turn) =
            (Instant::now() + LONGEST_WAIT, (call.name == "wait_for_turn").then(|| self.waiting.try_acquire()));
        if matches!(turn, Some(Err(_))) {
            call.progress = Progress::Busy;
        }
        loop {
            let (signer, asked) = (self.signer.clone(), call.clone());
            let step = tokio::task::spawn_blocking(move || signer.advance(asked)).await;
            match step.map_err(|error| Error::BadAnswer(error.to_string()))?? {
                Step::Answer(answer) => return Ok(answer),
                Step::Wait(logs, session) => {
                    call.session.get_or_insert(session);
                    if timeout_at(deadline, self.watcher.grown(&logs)).await.is_err() {
                        call.progress = Progress::TimedOut;
                    }
                }
                Step::Create(_) | Step::Prepare(_) | Step::Play(_) => {}
            }
        }
    }
}
