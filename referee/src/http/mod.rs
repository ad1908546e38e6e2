//! The HTTP interface of a [`Referee`].

mod access;
mod problem;
mod request;
mod routes;
mod server;
mod streams;
mod witness;

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

pub use access::Access;
use problem::Problem;
pub use server::Server;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use crate::Referee;

/// Limits on load. None of them decides a verdict.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Open connections. Further ones wait to be accepted.
    pub connections: NonZero<u32>,
    /// Requests being worked on or waiting for a thread. Further ones get 429.
    pub requests: NonZero<u32>,
    /// The time to send a request's head, and then its body.
    pub request_timeout: Duration,
    /// The longest wait of a long poll.
    pub long_poll: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: const { NonZero::new(10_000).unwrap() },
            requests: const { NonZero::new(1024).unwrap() },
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
    admission: Arc<Semaphore>,
    stopping: watch::Receiver<bool>,
}

impl App {
    /// Runs `work` off the async threads, or answers 429. Once begun it runs to its end, even if the client hangs up.
    async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Referee) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        self.run(self.admission.clone().try_acquire_owned().ok(), work).await
    }

    /// The same for a request that has already been let in and is waiting or streaming: it queues instead.
    async fn resume<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Referee) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        self.run(self.admission.clone().acquire_owned().await.ok(), work).await
    }

    async fn run<T: Send + 'static>(
        &self,
        permit: Option<OwnedSemaphorePermit>,
        work: impl FnOnce(&Referee) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let (permit, referee) = (permit.ok_or_else(Problem::overloaded)?, self.referee.clone());
        // This thread leaves the async pool and does the work itself, which spares two wake-ups. Another has to take
        // its place there, so that is done only while there are threads to spare.
        if self.limits.requests.get() as usize - self.admission.available_permits() <= server::WORKERS / 4 {
            return tokio::task::block_in_place(|| work(&referee));
        }
        let task = tokio::task::spawn_blocking(move || (work(&referee), permit).0);
        task.await.unwrap_or_else(|error| Err(Problem::internal(&error)))
    }

    /// Completes when the server is told to stop.
    async fn stopped(&self) {
        let _ = self.stopping.clone().wait_for(|stopping| *stopping).await;
    }
}
