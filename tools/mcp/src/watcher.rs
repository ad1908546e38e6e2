//! Waiting for any of several logs to grow, with one long poll for each however many waits there are.

use std::collections::HashMap;
use std::time::Duration;

use client::Client;
use ledger::LogId;
use tokio::sync::watch;

/// How long a referee that cannot be reached is left alone.
const PAUSE: Duration = Duration::from_millis(200);

pub struct Watcher {
    client: Client,
    /// The size of each log that is followed. Its thread ends when it is no longer here.
    sizes: watch::Sender<HashMap<LogId, u64>>,
}

impl Watcher {
    pub fn new(client: Client) -> Self {
        Self { client, sizes: watch::Sender::default() }
    }

    /// Completes when one of `logs` has more than its size. Other logs are no longer followed.
    pub async fn grown(&self, logs: &[(LogId, u64)]) {
        self.sizes.send_modify(|sizes| {
            sizes.retain(|followed, _| logs.iter().any(|(log, _)| log == followed));
            for (log, size) in logs {
                sizes.entry(*log).or_insert_with(|| self.follow(*log, *size));
            }
        });
        let more =
            |sizes: &HashMap<LogId, u64>| logs.iter().any(|(log, size)| sizes.get(log).is_some_and(|now| now > size));
        drop(self.sizes.subscribe().wait_for(more).await);
    }

    fn follow(&self, log: LogId, start: u64) -> u64 {
        let (client, sizes, mut size) = (self.client.clone(), self.sizes.clone(), start);
        std::thread::spawn(move || {
            while sizes.borrow().contains_key(&log) {
                match client.wait(log, size) {
                    Ok(status) => size = status.size,
                    Err(_) => std::thread::sleep(PAUSE),
                }
                sizes.send_modify(|sizes| sizes.get_mut(&log).into_iter().for_each(|known| *known = size));
            }
        });
        start
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.sizes.send_modify(HashMap::clear);
    }
}
