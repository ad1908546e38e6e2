//! Open connections: taking them, serving them, and choosing which to close when there are too many.

use std::collections::HashMap;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, Semaphore, watch};
use tokio_io_timeout::TimeoutWriter;

use super::shares::owner;

/// The most that a request's head may take.
const HEAD_BYTES: usize = 16 * 1024;
/// How long the rest of a refused body is read and dropped, so that the client gets to read its answer.
const LINGER: Duration = Duration::from_secs(1);

/// The other end of one connection.
pub struct Peer {
    pub address: IpAddr,
    /// When it connected, or last began a request.
    active: Mutex<Instant>,
    /// The client that has sent a bad signature over it. A proxy's connection carries those of many.
    suspect: Mutex<Option<IpAddr>>,
    displaced: Notify,
}

impl Peer {
    pub fn suspect(&self, client: IpAddr) {
        *self.suspect.lock() = Some(client);
    }

    pub fn is_suspect(&self, client: IpAddr) -> bool {
        *self.suspect.lock() == Some(client)
    }
}

/// The open connections of each address, by their numbers.
#[derive(Default)]
struct Peers(Mutex<HashMap<IpAddr, HashMap<u64, Arc<Peer>>>>);

impl Peers {
    fn remove(&self, address: IpAddr, number: u64) -> Option<Arc<Peer>> {
        let mut peers = self.0.lock();
        let removed = peers.get_mut(&address)?.remove(&number);
        if peers[&address].is_empty() {
            peers.remove(&address);
        }
        removed
    }

    /// Closes the stalest connection of the address that has the most. Every request is safe to send again.
    fn displace_one(&self) {
        let stalest = self.0.lock().values().max_by_key(|open| open.len()).and_then(|open| {
            open.iter().min_by_key(|(_, peer)| *peer.active.lock()).map(|(number, peer)| (peer.address, *number))
        });
        if let Some(peer) = stalest.and_then(|(address, number)| self.remove(address, number)) {
            peer.displaced.notify_one();
        }
    }
}

/// What each connection needs.
pub struct Door {
    pub router: Router,
    pub timeout: Duration,
    pub stopping: watch::Receiver<bool>,
    pub gauge: Gauge,
}

/// Serves connections, each of which holds one of `permits`.
pub async fn accept(listener: TcpListener, door: Door, permits: Arc<Semaphore>) {
    let shared = Arc::new((door, Peers::default()));
    for number in 0.. {
        let (stream, address) = match listener.accept().await {
            Ok((stream, address)) => (stream, owner(address.ip())),
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection; if files have run out, raise `ulimit -n`");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        if permits.available_permits() == 0 {
            shared.1.displace_one();
        }
        let Ok(permit) = permits.clone().acquire_owned().await else { return };
        let peer =
            Arc::new(Peer { address, active: Instant::now().into(), suspect: None.into(), displaced: Notify::new() });
        shared.1.0.lock().entry(address).or_default().insert(number, peer.clone());
        let shared = shared.clone();
        tokio::spawn(async move {
            let (door, peers) = &*shared;
            door.gauge.inc();
            tokio::select! {
                () = converse(stream, door, &peer) => {}
                () = peer.displaced.notified() => {}
            }
            door.gauge.dec();
            peers.remove(address, number);
            drop(permit);
        });
    }
}

async fn converse(mut stream: TcpStream, door: &Door, peer: &Arc<Peer>) {
    let _ = stream.set_nodelay(true);
    {
        let router = TowerToHyperService::new(door.router.clone());
        let service = service_fn(|mut request| {
            *peer.active.lock() = Instant::now();
            request.extensions_mut().insert(peer.clone());
            router.call(request)
        });
        let mut timed = TimeoutWriter::new(&mut stream);
        timed.set_timeout(Some(door.timeout));
        let (mut builder, mut stopping) = (http1::Builder::new(), door.stopping.clone());
        builder.timer(TokioTimer::new()).header_read_timeout(door.timeout).max_buf_size(HEAD_BYTES);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(Box::pin(timed)), service));
        tokio::select! {
            _ = connection.as_mut() => {}
            () = async { drop(stopping.wait_for(|stopping| *stopping).await) } => {
                connection.as_mut().graceful_shutdown();
                return drop(connection.await);
            }
        }
    }
    let _ = stream.shutdown().await;
    let _ = tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
