//! An agent's place at a board.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use client::{Client, Error};
use ledger::SecretKey;
use player::Remote;
use protocol::{Call, Place, Progress, Step};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use crate::watcher::Watcher;

const LONGEST_WAIT: Duration = Duration::from_secs(25);

/// One agent at one place.
pub struct Seat {
    remote: Remote,
    keys: Arc<[SecretKey]>,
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
        let (watcher, remote) = (Watcher::new(client.clone()), Remote::new(client)?);
        Ok(Self { remote, keys: keys.into(), place, board_url, session: 0.into(), waiting: Semaphore::new(1), watcher })
    }

    fn begin(&self, name: &str, input: Value) -> Call {
        let session = Some(self.session.load(Ordering::Relaxed)).filter(|session| *session > 0);
        Call { session, ..Call::new(self.place, &self.keys, name, input) }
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
            let (remote, keys, asked) = (self.remote.clone(), self.keys.clone(), call.clone());
            let step = tokio::task::spawn_blocking(move || remote.advance(asked, &keys)).await;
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
