//! How a request gets a thread: through its client's share.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use tokio::sync::watch;

use super::commit_queue::Admitted;
use super::connection::Connection;
use super::shares::{Client, Shares, take_now, wait_for};
use crate::http::access::Access;
use crate::http::limits::{Limits, WORKERS};
use crate::http::problem::Problem;

/// What all requests to one server share.
pub struct Shared {
    pub access: Access,
    /// Whether reading a log needs the token too.
    pub is_private: bool,
    pub limits: Limits,
    pub shares: Shares,
    pub stopping: watch::Receiver<bool>,
}

/// Whoever has made a request. A handler takes this as an argument, and does all that may block through it.
#[derive(Clone)]
pub struct Caller {
    pub(crate) shared: Arc<Shared>,
    pub(crate) client: Arc<Client>,
    pub(crate) connection: Arc<Connection>,
    /// The longest that it wants to wait for news, if it has said so.
    pub(crate) patience: Option<Duration>,
}

impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        parts.extensions.get().cloned().ok_or_else(Problem::overloaded)
    }
}

impl Caller {
    /// The server's limits.
    pub fn limits(&self) -> &Limits {
        &self.shared.limits
    }

    /// For how long its request may be held until there is news.
    pub fn long_poll(&self) -> Duration {
        self.limits().long_poll.min(self.patience.unwrap_or(Duration::MAX))
    }

    /// Whether the server shows its logs only to those who have its token.
    pub fn is_referee_private(&self) -> bool {
        self.shared.is_private
    }

    /// Runs `work` off the async threads, or answers 429. Once begun it runs to its end, even if the client hangs up.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let slow_lane = if self.is_suspect() { Some(wait_for(&self.shared.shares.slow_lane, 1).await?) } else { None };
        self.work_with((slow_lane, self.admit()?), work).await
    }

    /// Runs more work for a request that has been let in, and has since been waiting or streaming. It queues, and is
    /// never refused for load.
    pub async fn resume<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let thread = wait_for(&self.client.threads, 1).await?;
        let request = wait_for(&self.shared.shares.total.requests, 1).await?;
        self.run((thread, request), work).await
    }

    /// The same for work that other clients wait for too. So it does not queue behind this client's other work.
    pub(crate) async fn resume_for_many<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        self.run(wait_for(&self.shared.shares.total.requests, 1).await?, work).await
    }

    /// Completes when the server is told to stop.
    pub async fn stopped(&self) {
        let _ = self.shared.stopping.clone().wait_for(|stopping| *stopping).await;
    }

    /// Whether it has sent a bad signature over this connection.
    pub(crate) fn is_suspect(&self) -> bool {
        self.connection.has_had_bad_signature_from(self.client.address)
    }

    /// Takes a place among the requests at work or queued, or answers 429.
    pub(crate) fn admit(&self) -> Result<Admitted, Problem> {
        Ok([take_now(&self.client.share.requests, 1)?, take_now(&self.shared.shares.total.requests, 1)?])
    }

    /// Does [`Self::work`] for a request that has its place. The `permits` are kept until the work has ended.
    pub(crate) async fn work_with<T: Send + 'static>(
        &self,
        permits: impl Send + 'static,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let thread = wait_for(&self.client.threads, 1).await?;
        let outcome = self.run((permits, thread), work).await;
        if outcome.as_ref().is_err_and(Problem::is_bad_signature) {
            self.connection.note_bad_signature(self.client.address);
        }
        outcome
    }

    async fn run<T: Send + 'static>(
        &self,
        permits: impl Send + 'static,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        // It spares two wake-ups if this thread leaves the async pool and does the work itself. Another thread has to
        // take its place in the pool, so that is done only while there are threads to spare.
        let free_places = self.shared.shares.total.requests.available_permits();
        let requests_at_work = self.limits().requests.get() as usize - free_places;
        if requests_at_work <= WORKERS / 4 {
            return tokio::task::block_in_place(work);
        }
        let client = self.client.clone();
        let task = tokio::task::spawn_blocking(move || {
            let _kept_until_the_end = (permits, client);
            work()
        });
        task.await.unwrap_or_else(|error| Err(Problem::internal(&error)))
    }
}
