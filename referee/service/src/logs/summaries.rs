//! What a list of logs says of each. It is saved in the store, so that listing a log neither loads it nor waits for it.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use ledger::{Game, Log, LogId};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wire::Status;

use super::error::Error;
use super::open_log::OpenLog;
use super::referee::{DescribeGame, Referee};

/// The longest wait for a log's lock. One commit seldom holds it for longer.
const PATIENCE: Duration = Duration::from_millis(5);

#[derive(Serialize, Deserialize)]
struct Summary {
    /// The game's [`Game::SNAPSHOT_TAG`]. A summary with another is ignored.
    tag: String,
    /// When a forfeit falls due. From then on the summary is out of date.
    deadline: Option<u64>,
    status: Status<Value>,
}

impl Summary {
    fn of<G: Game>(log: &Log<G>, describe: DescribeGame<G>) -> Self {
        Self { tag: G::SNAPSHOT_TAG.to_owned(), deadline: log.deadline(), status: Status::of(log, describe) }
    }
}

impl<G: Game> Referee<G> {
    /// From now on, summaries are saved, with what `describe` says of each game.
    pub(crate) fn keep_summaries(&self, describe: DescribeGame<G>) {
        self.describe_game.get_or_init(|| describe);
    }

    /// Where `log` stands. If it is busy, this is where it stood when its summary was last saved.
    pub(crate) fn summary(&self, log: LogId, describe: DescribeGame<G>) -> Result<Status<Value>, Error> {
        let size = self.store.size(&log)?;
        let saved = self.store.summary(&log)?.and_then(|bytes| serde_json::from_slice::<Summary>(&bytes).ok());
        let is_usable =
            |saved: &Summary| saved.tag == G::SNAPSHOT_TAG && saved.status.log == log && saved.status.size <= size;
        if let Some(saved) = saved.filter(is_usable) {
            let is_forfeit_due =
                saved.deadline.is_some_and(|deadline| self.clock.now().is_ok_and(|now| deadline <= now));
            if (saved.status.size == size && !is_forfeit_due) || self.is_busy(log) {
                return Ok(saved.status);
            }
        }
        self.read(log, |sequencer| Status::of(sequencer.log(), describe))
    }

    fn is_busy(&self, log: LogId) -> bool {
        self.open_logs.get(&log).is_some_and(|open_log| open_log.try_lock_until(Instant::now() + PATIENCE).is_none())
    }

    /// Saves the summary of each open log that has grown. A server calls this every two seconds.
    pub(crate) fn save_summaries(&self) {
        for open_log in self.open_logs.select(OpenLog::lacks_summary) {
            self.save_summary_if_due(&open_log);
        }
    }

    /// A log that is busy is left for the next time. A summary is a cache, so a failure is only logged.
    pub(super) fn save_summary_if_due(&self, open_log: &OpenLog<G>) {
        let Some(describe) = self.describe_game.get().filter(|_| open_log.lacks_summary()) else { return };
        let summary = match open_log.try_lock_until(Instant::now() + PATIENCE) {
            Some(locked) if locked.sequencer.is_loaded() => Summary::of(locked.sequencer.log(), *describe),
            _ => return,
        };
        let Status { log, size, .. } = summary.status;
        // A log that has only heard of another process's entries has nothing new to say.
        if size == open_log.summarized_size.load(Ordering::Relaxed) {
            return;
        }
        match self.store.save_summary(&log, serde_json::json!(summary).to_string().as_bytes()) {
            Ok(()) => open_log.summarized_size.store(size, Ordering::Relaxed),
            Err(error) => tracing::debug!(%log, %error, "summary not saved"),
        }
    }
}
