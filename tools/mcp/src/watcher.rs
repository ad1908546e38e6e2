//! Waiting for any of several logs to grow.
//!
//! Each log is followed by one thread, however many calls wait on it. That thread makes long polls: requests that the
//! referee answers only once the log has grown, or some time has passed.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};
use client::Client;
use ledger::LogId;
use tokio::sync::watch;

/// How long a referee that cannot be reached is left alone.
const PAUSE: Duration = Duration::from_millis(200);

/// The last known size of each log that is followed. A log's thread ends once the log is no longer here.
type Sizes = HashMap<LogId, u64>;

pub struct Watcher {
    client: Client,
    sizes: watch::Sender<Sizes>,
}

impl Watcher {
    pub fn new(client: Client) -> Self {
        Self { client, sizes: watch::Sender::default() }
    }

    /// Completes when one of `logs` has more entries than the size beside it. Other logs are no longer followed.
    pub async fn wait_for_growth(&self, logs: &[(LogId, u64)]) {
        self.sizes.send_modify(|sizes| {
            sizes.retain(|followed, _| logs.iter().any(|(log, _)| log == followed));
            for &(log, size) in logs {
                if let Entry::Vacant(entry) = sizes.entry(log) {
                    entry.insert(size);
                    self.follow(log, size);
                }
            }
        });
        let has_grown = |sizes: &Sizes| logs.iter().any(|(log, size)| sizes.get(log).is_some_and(|now| now > size));
        // This cannot fail, since `self` holds a sender.
        let _ = self.sizes.subscribe().wait_for(has_grown).await;
    }

    /// Starts the thread that keeps the size of `log` up to date.
    fn follow(&self, log: LogId, mut size: u64) {
        let client = self.client.clone();
        let sizes = self.sizes.clone();
        std::thread::spawn(move || {
            let is_followed = || sizes.borrow().contains_key(&log);
            let pauses = ConstantBuilder::new().with_delay(PAUSE).without_max_times();
            while is_followed() {
                let poll = || client.wait(log, size);
                let Ok(status) = poll.retry(pauses).when(|_| is_followed()).call() else { break };
                size = status.size;
                sizes.send_modify(|sizes| {
                    if let Some(known) = sizes.get_mut(&log) {
                        *known = size;
                    }
                });
            }
        });
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.sizes.send_modify(HashMap::clear);
    }
}
