//! What each client may take of the server, and what all may take together.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::commit_queue::CommitQueue;
use crate::http::limits::{Limits, WORKERS};
use crate::http::problem::Problem;

/// Permits for requests, and for the KiB of their bodies.
pub struct Share {
    pub requests: Arc<Semaphore>,
    pub kib: Arc<Semaphore>,
}

impl Share {
    fn new(requests: u32, kib: u32) -> Self {
        Self { requests: Arc::new(Semaphore::new(requests as usize)), kib: Arc::new(Semaphore::new(kib as usize)) }
    }
}

/// What one address has. It is forgotten when the last of its requests has ended.
pub struct Client {
    pub address: IpAddr,
    pub share: Share,
    /// It may have half the threads, so some are left for everyone else however long its own queue is.
    pub threads: Arc<Semaphore>,
    pub commits: CommitQueue,
}

pub struct Shares {
    pub total: Share,
    /// The one thread for all the connections that have sent a bad signature.
    pub slow_lane: Arc<Semaphore>,
    /// The one thread for the rule playground.
    pub playground: Arc<Semaphore>,
    pub kib_per_client: u32,
    requests_per_client: u32,
    clients: Mutex<HashMap<IpAddr, Weak<Client>>>,
}

/// The address under which `address` is counted. Whoever has one IPv6 address has its whole /64.
pub fn client_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => IpAddr::V6((address.to_bits() & (u128::MAX << 64)).into()),
        version_four => version_four,
    }
}

/// Takes permits, as soon as there are some.
pub async fn wait_for(semaphore: &Arc<Semaphore>, permits: u32) -> Result<OwnedSemaphorePermit, Problem> {
    semaphore.clone().acquire_many_owned(permits).await.map_err(|_| Problem::overloaded())
}

/// Takes permits, or answers 429 if there are none.
pub fn take_now(semaphore: &Arc<Semaphore>, permits: u32) -> Result<OwnedSemaphorePermit, Problem> {
    semaphore.clone().try_acquire_many_owned(permits).map_err(|_| Problem::overloaded())
}

impl Shares {
    pub fn new(limits: &Limits) -> Self {
        let kib = u32::from(limits.buffer_mib.get()) * 1024;
        Self {
            total: Share::new(limits.requests.get(), kib),
            slow_lane: Arc::new(Semaphore::new(1)),
            playground: Arc::new(Semaphore::new(1)),
            kib_per_client: kib / 4,
            requests_per_client: limits.requests_per_client.get(),
            clients: Mutex::default(),
        }
    }

    /// The client at `address`.
    pub fn of(&self, address: IpAddr) -> Arc<Client> {
        let address = client_of(address);
        let mut clients = self.clients.lock();
        if let Some(client) = clients.get(&address).and_then(Weak::upgrade) {
            return client;
        }
        // The clients that have gone are cleared out whenever the map would otherwise grow.
        if clients.len() == clients.capacity() {
            clients.retain(|_, client| client.strong_count() > 0);
        }
        let client = Arc::new(Client {
            address,
            share: Share::new(self.requests_per_client, self.kib_per_client),
            threads: Arc::new(Semaphore::new(WORKERS / 2)),
            commits: CommitQueue::default(),
        });
        clients.insert(address, Arc::downgrade(&client));
        client
    }
}
