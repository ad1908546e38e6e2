//! Open connections: taking them, serving them, and choosing which to close when there are too many.

use std::collections::HashMap;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio_io_timeout::TimeoutWriter;

use crate::http::admission::{Connection, client_of};

/// The most that a request's head may take.
const HEAD_BYTES: usize = 16 * 1024;
/// How long the rest of a refused body is read and dropped, so that the client gets to read its answer.
const LINGER: Duration = Duration::from_secs(1);
/// How long to wait when a connection could not be accepted.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

/// The open connections of each address, by their numbers.
#[derive(Default)]
struct Registry {
    by_address: Mutex<HashMap<IpAddr, HashMap<u64, Arc<Connection>>>>,
}

impl Registry {
    fn register(&self, number: u64, connection: &Arc<Connection>) {
        self.by_address.lock().entry(connection.address).or_default().insert(number, connection.clone());
    }

    fn remove(&self, address: IpAddr, number: u64) -> Option<Arc<Connection>> {
        let mut by_address = self.by_address.lock();
        let of_address = by_address.get_mut(&address)?;
        let removed = of_address.remove(&number);
        if of_address.is_empty() {
            by_address.remove(&address);
        }
        removed
    }

    /// The address that has the most connections, and the number of its stalest.
    fn stalest_of_busiest(&self) -> Option<(IpAddr, u64)> {
        let by_address = self.by_address.lock();
        let (address, connections) = by_address.iter().max_by_key(|(_, connections)| connections.len())?;
        let (number, _) = connections.iter().min_by_key(|(_, connection)| connection.last_active())?;
        Some((*address, *number))
    }

    /// Closes one connection to make room. That loses nothing, since every request is safe to send again.
    fn displace_one(&self) {
        if let Some((address, number)) = self.stalest_of_busiest()
            && let Some(connection) = self.remove(address, number)
        {
            connection.displaced.notify_one();
        }
    }
}

/// How each connection is served.
pub struct Serving {
    pub router: Router,
    /// The time for a request's head, and the longest stall in writing an answer.
    pub timeout: Duration,
    pub stopping: watch::Receiver<bool>,
    /// This counts the open connections.
    pub gauge: Gauge,
}

/// Serves connections for ever. Each holds one of `permits`.
pub async fn accept(listener: TcpListener, serving: Serving, permits: Arc<Semaphore>) {
    let serving = Arc::new(serving);
    let registry = Arc::new(Registry::default());
    for number in 0.. {
        let (stream, address) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection; if files have run out, raise `ulimit -n`");
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                continue;
            }
        };
        if permits.available_permits() == 0 {
            registry.displace_one();
        }
        let Ok(permit) = permits.clone().acquire_owned().await else { return };
        let connection = Arc::new(Connection::new(client_of(address.ip())));
        registry.register(number, &connection);

        let serving = serving.clone();
        let registry = registry.clone();
        tokio::spawn(async move {
            serving.gauge.inc();
            tokio::select! {
                () = serve_and_close(stream, &serving, &connection) => {}
                () = connection.displaced.notified() => {}
            }
            serving.gauge.dec();
            registry.remove(connection.address, number);
            drop(permit);
        });
    }
}

async fn serve_and_close(mut stream: TcpStream, serving: &Serving, connection: &Arc<Connection>) {
    let _ = stream.set_nodelay(true);
    answer_requests(&mut stream, serving, connection).await;
    if *serving.stopping.borrow() {
        return;
    }
    let _ = stream.shutdown().await;
    let _ = tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}

/// Answers requests until the connection ends. If the server stops first, the answer that is under way is finished.
async fn answer_requests(stream: &mut TcpStream, serving: &Serving, connection: &Arc<Connection>) {
    let router = TowerToHyperService::new(serving.router.clone());
    let service = service_fn(|mut request| {
        connection.note_request();
        request.extensions_mut().insert(connection.clone());
        router.call(request)
    });
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(serving.timeout));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(serving.timeout).max_buf_size(HEAD_BYTES);
    let mut requests = pin!(builder.serve_connection(TokioIo::new(Box::pin(stream)), service));

    let mut stopping = serving.stopping.clone();
    let stopped = async { drop(stopping.wait_for(|stopping| *stopping).await) };
    tokio::select! {
        _ = requests.as_mut() => {}
        () = stopped => {
            requests.as_mut().graceful_shutdown();
            let _ = requests.await;
        }
    }
}
