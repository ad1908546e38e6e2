//! What all the routes share: the host, and the limits on its use.

use std::sync::Arc;

use a2a::A2AError;
use anyhow::Result;
use axum::http::HeaderMap;
use referee::http::Access;
use tokio::sync::Semaphore;

use super::headers::own_url;
use crate::host::Host;

/// The most requests that are at work at once. They may be waiting for a referee in this process, which needs threads
/// from the same pool, so they must not take them all.
const MOST_WORKERS: usize = 16;
/// The most streams and blocking sends that are open at once.
const MOST_FOLLOWERS: usize = 128;

pub struct App {
    pub host: Arc<Host>,
    pub access: Access,
    /// Whether the host's referee is served at the same address.
    own_referee: bool,
    workers: Arc<Semaphore>,
    pub followers: Arc<Semaphore>,
}

impl App {
    pub fn new(host: Arc<Host>, access: Access, own_referee: bool) -> Self {
        Self {
            host,
            access,
            own_referee,
            workers: Arc::new(Semaphore::new(MOST_WORKERS)),
            followers: Arc::new(Semaphore::new(MOST_FOLLOWERS)),
        }
    }

    /// The URL at which the sender of `headers` can reach the host's referee.
    pub fn referee_url(&self, headers: &HeaderMap) -> String {
        if self.own_referee { own_url(headers) } else { self.host.remote.client.url().into() }
    }

    /// Runs `work` on a thread that may block.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Arc<Host>) -> Result<T> + Send + 'static,
    ) -> Result<T, A2AError> {
        let host = self.host.clone();
        let permit = self.workers.clone().acquire_owned().await;
        let finished = tokio::task::spawn_blocking(move || {
            // The thread holds the permit, because it goes on even if the caller hangs up.
            let _permit = permit;
            work(&host)
        });
        match finished.await {
            Ok(outcome) => outcome.map_err(error_for_caller),
            Err(crash) => Err(error_for_caller(crash.into())),
        }
    }
}

/// A caller is told only of the faults that are its own. The others go to the operator's log.
fn error_for_caller(error: anyhow::Error) -> A2AError {
    match error.downcast::<A2AError>() {
        Ok(callers_fault) => callers_fault,
        Err(error) => {
            tracing::error!(error = format!("{error:#}"), "a request failed");
            A2AError::internal(
                "this peer cannot use its folder or its referee, and its log says why; try again shortly",
            )
        }
    }
}
