//! What each client may take of the referee, so that none can starve the others.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::Limits;
use super::server::WORKERS;
use super::submit::Queue;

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

/// One address's share. It lasts while a request has it.
pub struct Client {
    pub address: IpAddr,
    pub share: Share,
    /// It leaves threads for everyone else, however long its own queue is.
    pub threads: Arc<Semaphore>,
    pub commits: Queue,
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

/// Whoever has one IPv6 address has its whole /64.
pub fn owner(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => IpAddr::V6((address.to_bits() & (u128::MAX << 64)).into()),
        four => four,
    }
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

    pub fn of(&self, address: IpAddr) -> Arc<Client> {
        let (address, mut clients) = (owner(address), self.clients.lock());
        if let Some(client) = clients.get(&address).and_then(Weak::upgrade) {
            return client;
        }
        if clients.len() == clients.capacity() {
            clients.retain(|_, client| client.strong_count() > 0);
        }
        let (share, threads) = (Share::new(self.requests_per_client, self.kib_per_client), Semaphore::new(WORKERS / 2));
        let client = Arc::new(Client { address, share, threads: Arc::new(threads), commits: Queue::default() });
        clients.insert(address, Arc::downgrade(&client));
        client
    }
}
