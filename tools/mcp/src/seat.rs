//! An agent's place at a board.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use client::{Client, Error};
use ledger::SecretKey;
use player::Remote;
use protocol::{Call, CallStage, Instruction, Place};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use crate::watcher::Watcher;

/// How long one call may wait for the agent's turn.
const LONGEST_WAIT: Duration = Duration::from_secs(25);

/// One agent at one table, or in one game.
pub struct Seat {
    remote: Remote,
    keys: Arc<[SecretKey]>,
    place: Place,
    /// The page at which the person plays.
    pub(crate) board_url: String,
    /// The last `sessionId` that the agent was told, or 0 before the first. It counts the games at a table.
    session: AtomicU64,
    /// This has one permit, since only one `wait_for_turn` may be under way.
    waiting: Semaphore,
    watcher: Watcher,
}

impl Seat {
    /// The seat of the holder of `keys` at `place`. Every answer includes `board_url`.
    pub fn new(client: Client, place: Place, keys: Vec<SecretKey>, board_url: String) -> Result<Self, Error> {
        let watcher = Watcher::new(client.clone());
        Ok(Self {
            remote: Remote::new(client)?,
            keys: keys.into(),
            place,
            board_url,
            session: AtomicU64::new(0),
            waiting: Semaphore::new(1),
            watcher,
        })
    }

    /// Calls a tool. Dropping the future ends a wait.
    pub async fn call(&self, name: &str, input: Value) -> Value {
        let mut call = Call::new(self.place, &self.keys, name, input);
        let known_session = self.session.load(Ordering::Relaxed);
        if known_session > 0 {
            call.session = Some(known_session);
        }
        let mut answer = match self.run(call).await {
            Ok(answer) => answer,
            Err(error) => unavailable(&error),
        };
        if let Some(session) = answer["sessionId"].as_u64() {
            self.session.fetch_max(session, Ordering::Relaxed);
        }
        answer["boardUrl"] = self.board_url.clone().into();
        answer
    }

    /// Does what the board protocol asks for, until it gives an answer.
    async fn run(&self, mut call: Call) -> Result<Value, Error> {
        let deadline = Instant::now() + LONGEST_WAIT;
        let is_wait = call.name == "wait_for_turn";
        // The permit is held until the call ends.
        let permit = if is_wait { self.waiting.try_acquire().ok() } else { None };
        if is_wait && permit.is_none() {
            call.progress = CallStage::Busy;
        }
        loop {
            match self.advance(call.clone()).await? {
                Instruction::Answer(answer) => return Ok(answer),
                Instruction::Wait(logs, session) => {
                    call.session.get_or_insert(session);
                    if timeout_at(deadline, self.watcher.wait_for_growth(&logs)).await.is_err() {
                        call.progress = CallStage::TimedOut;
                    }
                }
                // `Remote::advance` carries these out itself, and never returns them.
                Instruction::Create(_) | Instruction::Prepare(_) | Instruction::Play(_) => {}
            }
        }
    }

    /// Takes `call` as far as it goes without waiting. The client blocks, so this uses a thread that may.
    async fn advance(&self, call: Call) -> Result<Instruction, Error> {
        let remote = self.remote.clone();
        let keys = self.keys.clone();
        match tokio::task::spawn_blocking(move || remote.advance(call, &keys)).await {
            Ok(outcome) => outcome,
            Err(error) => Err(Error::BadAnswer(error.to_string())),
        }
    }
}

/// The answer to a call that failed at the referee, or on the way there.
fn unavailable(error: &Error) -> Value {
    json!({
        "protocolVersion": protocol::VERSION,
        "ok": false,
        "statusCode": "UNAVAILABLE",
        "message": error.to_string(),
        "nextAction": "Call get_board in a moment, to see what happened.",
    })
}
