//! Limits on load.

use std::num::NonZero;
use std::time::Duration;

/// The threads for verifying, judging and waiting on the disk. Each commit in a group sync holds one.
pub const WORKERS: usize = 128;

/// Limits on load. None of them decides a verdict.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Open connections. A further one displaces the stalest of the address that has the most.
    pub connections: NonZero<u32>,
    /// Requests being worked on or waiting for a thread. Further ones get 429.
    pub requests: NonZero<u32>,
    /// Those of them that one address may have.
    pub requests_per_client: NonZero<u32>,
    /// The MiB that large bodies may take while they are received or sent. One address gets a quarter.
    pub buffer_mib: NonZero<u16>,
    /// The time to send a request's head, and then its body; and the longest stall in reading an answer.
    pub request_timeout: Duration,
    /// The longest wait of a long poll.
    pub long_poll: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: const { NonZero::new(10_000).unwrap() },
            requests: const { NonZero::new(1024).unwrap() },
            requests_per_client: const { NonZero::new(512).unwrap() },
            buffer_mib: const { NonZero::new(256).unwrap() },
            request_timeout: Duration::from_secs(30),
            long_poll: Duration::from_secs(25),
        }
    }
}
