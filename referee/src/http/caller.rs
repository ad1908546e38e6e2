//! A request's way to the referee: through its client's share of the threads and the memory.

use std::ops::Deref;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::connections::Peer;
use super::server::WORKERS;
use super::shares::Client;
use super::{App, Problem};
use crate::Referee;

/// A body up to this size is not counted, so a move gets through whatever else is being sent.
const SMALL_BYTES: usize = 16 * 1024;

/// The client's permit for a request, and the server's.
pub type Admitted = [OwnedSemaphorePermit; 2];

/// The server, as one request may use it.
#[derive(Clone)]
pub(super) struct Caller {
    pub(super) app: Arc<App>,
    pub(super) client: Arc<Client>,
    pub(super) peer: Arc<Peer>,
}

impl Deref for Caller {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        parts.extensions.get().cloned().ok_or_else(Problem::overloaded)
    }
}

async fn wait(semaphore: &Arc<Semaphore>, permits: u32) -> Result<OwnedSemaphorePermit, Problem> {
    semaphore.clone().acquire_many_owned(permits).await.map_err(|_| Problem::overloaded())
}

fn take(semaphore: &Arc<Semaphore>, permits: u32) -> Result<OwnedSemaphorePermit, Problem> {
    semaphore.clone().try_acquire_many_owned(permits).map_err(|_| Problem::overloaded())
}

/// Memory set aside for a body: the client's permits and the server's. Empty for a small one.
pub struct Room(Option<([OwnedSemaphorePermit; 2], Arc<Client>)>);

struct Counted {
    bytes: Bytes,
    _room: Room,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Room {
    /// Gives back what `bytes` do not need now, and the rest when the last of them has been sent.
    pub fn fill(mut self, bytes: Bytes) -> Bytes {
        for permit in self.0.iter_mut().flat_map(|(permits, _)| permits) {
            drop(permit.split(permit.num_permits().saturating_sub(bytes.len().div_ceil(1024))));
        }
        Bytes::from_owner(Counted { bytes, _room: self })
    }
}

impl Caller {
    /// Runs `work` off the async threads, or answers 429. Once begun it runs to its end, even if the client hangs up.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Referee) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let lane = if self.is_suspect() { Some(wait(&self.shares.slow_lane, 1).await?) } else { None };
        self.work_as((lane, self.admit()?), work).await
    }

    /// Whether it has sent a bad signature over this connection.
    pub fn is_suspect(&self) -> bool {
        self.peer.is_suspect(self.client.address)
    }

    /// A place among the requests at work or queued, or 429.
    pub fn admit(&self) -> Result<Admitted, Problem> {
        Ok([take(&self.client.share.requests, 1)?, take(&self.shares.total.requests, 1)?])
    }

    /// [`Self::work`] for a request that has its place.
    pub async fn work_as<T: Send + 'static>(
        &self,
        admitted: impl Send + 'static,
        work: impl FnOnce(&Referee) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let done = self.run((admitted, wait(&self.client.threads, 1).await?), work).await;
        if done.as_ref().is_err_and(Problem::is_bad_signature) {
            self.peer.suspect(self.client.address);
        }
        done
    }

    /// The same for a request that has already been let in and is waiting or streaming: it queues instead.
    pub async fn resume<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Referee) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        self.run((wait(&self.client.threads, 1).await?, wait(&self.shares.total.requests, 1).await?), work).await
    }

    async fn run<T: Send + 'static>(
        &self,
        permits: impl Send + 'static,
        work: impl FnOnce(&Referee) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        // This thread leaves the async pool and does the work itself, which spares two wake-ups. Another has to take
        // its place there, so that is done only while there are threads to spare.
        if self.limits.requests.get() as usize - self.shares.total.requests.available_permits() <= WORKERS / 4 {
            return tokio::task::block_in_place(|| work(&self.referee));
        }
        let (referee, client) = (self.referee.clone(), self.client.clone());
        let task = tokio::task::spawn_blocking(move || (work(&referee), permits, client).0);
        task.await.unwrap_or_else(|error| Err(Problem::internal(&error)))
    }

    /// A body larger than a client's whole share takes that share.
    fn kib(&self, bytes: usize) -> Option<u32> {
        (bytes > SMALL_BYTES).then(|| bytes.div_ceil(1024).min(self.shares.kib_per_client as usize) as u32)
    }

    /// Room for `bytes`, when there is some.
    pub async fn room(&self, bytes: usize) -> Result<Room, Problem> {
        let Some(kib) = self.kib(bytes) else { return Ok(Room(None)) };
        let permits = [wait(&self.client.share.kib, kib).await?, wait(&self.shares.total.kib, kib).await?];
        Ok(Room(Some((permits, self.client.clone()))))
    }

    /// Room for `bytes` that are in memory already, and so cannot wait; or 429.
    pub fn room_now(&self, bytes: usize) -> Result<Option<Room>, Problem> {
        let Some(kib) = self.kib(bytes) else { return Ok(None) };
        let permits = [take(&self.client.share.kib, kib)?, take(&self.shares.total.kib, kib)?];
        Ok(Some(Room(Some((permits, self.client.clone())))))
    }

    /// Completes when the server is told to stop.
    pub async fn stopped(&self) {
        let _ = self.stopping.clone().wait_for(|stopping| *stopping).await;
    }
}
