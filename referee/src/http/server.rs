//! Sockets, threads and stopping.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use prometheus_client::metrics::gauge::Gauge;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{Semaphore, watch};

use super::connections::{Door, Peer, accept};
use super::{Access, App, Caller, Limits, Problem, Shares, routes};
use crate::Referee;
use crate::protocol::Engine;

/// Threads for verifying, judging and waiting on the disk. Each commit in a group sync holds one.
pub const WORKERS: usize = 128;
const BACKLOG: u32 = 4096;
const SWEEP_INTERVAL: Duration = Duration::from_millis(100);
const WITNESS_INTERVAL: Duration = Duration::from_secs(1);
/// How long a stop waits for answers that are on their way.
const GRACE: Duration = Duration::from_secs(1);

/// An HTTP server on threads of its own. Dropping it stops it.
pub struct Server {
    runtime: Option<Runtime>,
    address: SocketAddr,
    listener: Option<TcpListener>,
    signals: Vec<Signal>,
    engine: Option<Engine>,
    routes: Router,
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
            engine: None,
            routes: Router::new(),
            stop: watch::Sender::new(false),
            connections: (Arc::new(Semaphore::new(0)), 0),
        })
    }

    /// Gives its board an engine to play against.
    pub fn set_engine(&mut self, engine: Engine) {
        self.engine = Some(engine);
    }

    /// Has it answer these routes too, under the same checks of `Host` and `Origin`.
    pub fn set_routes(&mut self, routes: Router) {
        self.routes = routes;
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
        let app = Arc::new(App {
            referee,
            access,
            engine: self.engine,
            shares: Shares::new(&limits),
            limits,
            stopping: self.stop.subscribe(),
        });
        let guard = middleware::from_fn_with_state((app.clone(), self.address.ip().is_loopback()), around);
        self.open(
            routes::router(self.routes.clone()).layer(guard),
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

    /// Starts answering only the routes of [`Self::set_routes`] instead, and returns.
    pub fn serve_routes(&mut self, access: Access, limits: &Limits) {
        let loopback = self.address.ip().is_loopback();
        let guard = middleware::map_request(move |request: Request| {
            std::future::ready(access.check_site(request.headers(), loopback).map(|()| request))
        });
        self.open(self.routes.clone().layer(guard), limits, Gauge::default());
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

async fn repeat(referee: Arc<Referee>, interval: Duration, chore: fn(&Referee)) {
    loop {
        tokio::time::sleep(interval).await;
        let referee = referee.clone();
        let _ = tokio::task::spawn_blocking(move || chore(&referee)).await;
    }
}

/// What is done before and after every route.
async fn around(
    State((app, loopback)): State<(Arc<App>, bool)>,
    Extension(peer): Extension<Arc<Peer>>,
    mut request: Request,
    next: Next,
) -> Response {
    let (started, method, uri) = (Instant::now(), request.method().clone(), request.uri().clone());
    let client = app.shares.of(app.access.forwarded_for(request.headers()).unwrap_or(peer.address));
    let caller = Caller { app, client, peer };
    request.extensions_mut().insert(caller.clone());
    let answer = async {
        caller.access.check_site(request.headers(), loopback)?;
        counted(&caller, next.run(request).await).await
    };
    let mut response = answer.await.into_response();
    let (status, headers) = (response.status().as_u16(), response.headers_mut());
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    caller.referee.metrics.responses.get_or_create(&[("status", status)]).inc();
    tracing::debug!(%method, path = ?uri.path(), status, micros = started.elapsed().as_micros() as u64, "request");
    response
}

/// Counts a large answer against its client's memory until it has been read. Streams count their own.
async fn counted(caller: &Caller, response: Response) -> Result<Response, Problem> {
    let Some(room) = caller.room_now(response.body().size_hint().exact().unwrap_or(0) as usize)? else {
        return Ok(response);
    };
    let (head, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(|error| Problem::internal(&error))?;
    Ok(Response::from_parts(head, Body::from(room.fill(bytes))))
}
