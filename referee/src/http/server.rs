//! Sockets, threads and stopping.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use prometheus_client::metrics::gauge::Gauge;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{Semaphore, watch};

use super::{Access, App, Limits, routes};
use crate::Referee;

/// Threads for verifying, judging and waiting on the disk. Each commit in a group sync holds one.
pub const WORKERS: usize = 128;
const BACKLOG: u32 = 4096;
/// The most that a request's head may take.
const HEAD_BYTES: usize = 16 * 1024;
const SWEEP_INTERVAL: Duration = Duration::from_millis(100);
const WITNESS_INTERVAL: Duration = Duration::from_secs(1);
/// How long a stop waits for answers that are on their way.
const GRACE: Duration = Duration::from_secs(1);
/// How long the rest of a refused body is read and dropped, so that the client gets to read its answer.
const LINGER: Duration = Duration::from_secs(1);

/// An HTTP server on threads of its own. Dropping it stops it.
pub struct Server {
    runtime: Option<Runtime>,
    address: SocketAddr,
    listener: Option<TcpListener>,
    signals: Vec<Signal>,
    stop: watch::Sender<bool>,
    /// One permit for each connection that may be open, and how many there are.
    connections: (Arc<Semaphore>, u32),
}

impl Server {
    /// Takes the address. Nothing is answered until [`Self::serve`].
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        // The async threads only move bytes, so a few keep many cores busy.
        let movers = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(movers)
            .max_blocking_threads(WORKERS)
            .enable_all()
            .build()?;
        let listener = runtime.block_on(async {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            socket.listen(BACKLOG)
        })?;
        Ok(Self {
            address: listener.local_addr()?,
            runtime: Some(runtime),
            listener: Some(listener),
            signals: Vec::new(),
            stop: watch::Sender::new(false),
            connections: (Arc::new(Semaphore::new(0)), 0),
        })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A URL under which this machine reaches it.
    pub fn url(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        format!("http://{address}")
    }

    /// Starts answering for `referee`, and returns.
    pub fn serve(&mut self, referee: Arc<Referee>, access: Access, limits: Limits) {
        let admission = Arc::new(Semaphore::new(limits.requests.get() as usize));
        let app = Arc::new(App { referee, access, limits, admission, stopping: self.stop.subscribe() });
        let guard = middleware::from_fn_with_state((app.clone(), self.address.ip().is_loopback()), around);
        self.open(
            routes::router().layer(guard).with_state(app.clone()),
            &app.limits,
            app.referee.metrics.connections.clone(),
        );
        self.spawn(repeat(app.referee.clone(), SWEEP_INTERVAL, Referee::sweep));
        self.spawn(repeat(app.referee.clone(), WITNESS_INTERVAL, Referee::tell_witnesses));
    }

    /// Starts answering for `witness` instead, and returns.
    pub fn serve_witness(&mut self, witness: Arc<ledger::Witness>, limits: &Limits) {
        self.open(super::witness::router(witness, limits.request_timeout), limits, Gauge::default());
    }

    fn open(&mut self, router: Router, limits: &Limits, gauge: Gauge) {
        let Some(listener) = self.listener.take() else { return };
        self.connections = (Arc::new(Semaphore::new(limits.connections.get() as usize)), limits.connections.get());
        let door = Door { router, timeout: limits.request_timeout, stopping: self.stop.subscribe(), gauge };
        self.spawn(accept(listener, door, self.connections.0.clone()));
    }

    /// Runs `task` until the server stops.
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let (Some(runtime), mut stopping) = (&self.runtime, self.stop.subscribe()) else { return };
        runtime.spawn(async move {
            tokio::select! {
                () = task => {}
                _ = stopping.wait_for(|stopping| *stopping) => {}
            }
        });
    }

    /// From now on, SIGTERM and SIGINT end [`Self::wait_for_signal`] and not the process.
    pub fn catch_signals(&mut self) -> io::Result<()> {
        let _context = self.runtime.as_ref().map(Runtime::enter);
        self.signals = vec![signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
        Ok(())
    }

    /// Blocks until a signal that [`Self::catch_signals`] asked for has come.
    pub fn wait_for_signal(&mut self) {
        if let (Some(runtime), [terminate, interrupt]) = (&self.runtime, &mut self.signals[..]) {
            runtime.block_on(futures_util::future::select(pin!(terminate.recv()), pin!(interrupt.recv())));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.send_replace(true);
        if let Some(runtime) = self.runtime.take() {
            let (open, all) = &self.connections;
            let _ = runtime.block_on(async { tokio::time::timeout(GRACE, open.acquire_many(*all)).await });
            runtime.shutdown_timeout(GRACE);
        }
    }
}

/// What each connection needs.
#[derive(Clone)]
struct Door {
    router: Router,
    timeout: Duration,
    stopping: watch::Receiver<bool>,
    gauge: Gauge,
}

async fn repeat(referee: Arc<Referee>, interval: Duration, chore: fn(&Referee)) {
    loop {
        tokio::time::sleep(interval).await;
        let referee = referee.clone();
        let _ = tokio::task::spawn_blocking(move || chore(&referee)).await;
    }
}

async fn accept(listener: TcpListener, door: Door, connections: Arc<Semaphore>) {
    while let Ok(permit) = connections.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                let (door, gauge) = (door.clone(), door.gauge.clone());
                tokio::spawn(async move {
                    gauge.inc();
                    converse(stream, door).await;
                    gauge.dec();
                    drop(permit);
                });
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection; if files have run out, raise `ulimit -n`");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn converse(mut stream: TcpStream, Door { router, timeout, mut stopping, .. }: Door) {
    let _ = stream.set_nodelay(true);
    {
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(timeout).max_buf_size(HEAD_BYTES);
        let mut connection =
            pin!(builder.serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(router)));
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

/// What is done before and after every route.
async fn around(State((app, loopback)): State<(Arc<App>, bool)>, request: Request, next: Next) -> Response {
    let (started, method, uri) = (Instant::now(), request.method().clone(), request.uri().clone());
    let mut response = match app.access.check_site(request.headers(), loopback) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    let (status, headers) = (response.status().as_u16(), response.headers_mut());
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    app.referee.metrics.responses.get_or_create(&[("status", status)]).inc();
    tracing::debug!(%method, path = ?uri.path(), status, micros = started.elapsed().as_micros() as u64, "request");
    response
}
