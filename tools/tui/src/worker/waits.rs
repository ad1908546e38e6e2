//! Waking the worker when a log grows.

use std::collections::HashSet;
use std::sync::mpsc::Sender;

use client::Client;
use ledger::LogId;

use super::connection::OFFLINE_PAUSE;
use crate::job::Job;

/// The logs that a thread is waiting on. Each has one thread at most.
pub struct Waits {
    logs: HashSet<LogId>,
    jobs: Sender<Job>,
}

impl Waits {
    pub fn new(jobs: Sender<Job>) -> Self {
        Self { logs: HashSet::new(), jobs }
    }

    /// Has a thread send [`Job::WaitEnded`] once `log` has more than `size` entries, or the referee ends the wait.
    pub fn begin(&mut self, client: &Client, log: LogId, size: u64) {
        let is_new = self.logs.insert(log);
        if !is_new {
            return;
        }
        let client = client.clone();
        let jobs = self.jobs.clone();
        std::thread::spawn(move || {
            let has_grown = client.wait(log, size).is_ok_and(|status| status.size > size);
            if !has_grown {
                // Without a pause, a referee that fails at once would keep the worker spinning.
                std::thread::sleep(OFFLINE_PAUSE);
            }
            let _ = jobs.send(Job::WaitEnded(log));
        });
    }

    pub fn ended(&mut self, log: LogId) {
        self.logs.remove(&log);
    }
}
