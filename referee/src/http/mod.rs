//! The HTTP interface of a [`Referee`].

mod access;
mod board;
mod caller;
mod connections;
mod pages;
mod playground;
mod problem;
mod request;
mod routes;
mod server;
mod shares;
mod streams;
mod submit;
mod witness;

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

pub use access::Access;
use caller::Caller;
use problem::Problem;
pub use server::Server;
use shares::Shares;
use tokio::sync::watch;

use crate::Referee;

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

/// What every handler shares.
struct App {
    referee: Arc<Referee>,
    access: Access,
    limits: Limits,
    shares: Shares,
    engine: Option<crate::protocol::Engine>,
    stopping: watch::Receiver<bool>,
}
