//! What is remembered of one open connection.

use std::net::IpAddr;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::Notify;

pub struct Connection {
    /// The address of its other end.
    pub address: IpAddr,
    /// When it was opened, or last began a request.
    last_active: Mutex<Instant>,
    /// The client that has sent a bad signature over it. A proxy's connection carries the requests of many clients.
    suspect: Mutex<Option<IpAddr>>,
    /// This is notified when the connection is to be closed, to make room for another.
    pub displaced: Notify,
}

impl Connection {
    pub fn new(address: IpAddr) -> Self {
        Self { address, last_active: Mutex::new(Instant::now()), suspect: Mutex::new(None), displaced: Notify::new() }
    }

    pub fn last_active(&self) -> Instant {
        *self.last_active.lock()
    }

    pub fn note_request(&self) {
        *self.last_active.lock() = Instant::now();
    }

    pub fn note_bad_signature(&self, client: IpAddr) {
        *self.suspect.lock() = Some(client);
    }

    pub fn has_had_bad_signature_from(&self, client: IpAddr) -> bool {
        *self.suspect.lock() == Some(client)
    }
}
