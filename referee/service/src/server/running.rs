//! A server, from taking its address to stopping.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::extract::Request;
use axum::{Router, middleware};
use ledger::Game;
use prometheus_client::metrics::gauge::Gauge;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{Semaphore, watch};

use super::connections::{Serving, accept};
use super::guard::{Guard, guard};
use super::witness;
use crate::http::admission::{Shared, Shares};
use crate::http::{Access, Limits, WORKERS};
use crate::logs::{Error, Referee};
use crate::plug::GameRoutes;

/// So many connections may wait to be accepted.
const BACKLOG: u32 = 4096;
const SWEEP_INTERVAL: Duration = Duration::from_millis(100);
const SUMMARY_INTERVAL: Duration = Duration::from_secs(2);
const CLOCK_INTERVAL: Duration = Duration::from_secs(1);
const REGISTER_INTERVAL: Duration = Duration::from_secs(1);
const WITNESS_INTERVAL: Duration = Duration::from_secs(1);
/// How long a stop waits for answers that are on their way.
const GRACE: Duration = Duration::from_secs(1);

/// An HTTP server on threads of its own. Dropping it stops it.
pub struct Server {
    /// This is `None` only while the server is being dropped.
    runtime: Option<Runtime>,
    address: SocketAddr,
    /// This is `None` once the server has begun to answer.
    listener: Option<TcpListener>,
    signals: Vec<Signal>,
    stop: watch::Sender<bool>,
    /// It has one permit for each connection that may be open.
    connection_permits: Arc<Semaphore>,
    most_connections: u32,
    is_private: bool,
    /// What is done once the last connection has closed.
    last_chore: Option<Box<dyn FnOnce() + Send + Sync>>,
}

impl Server {
    /// Takes the address. Nothing is answered until one of the methods that begin with `serve` is called.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        // The async threads only move bytes, so a few keep many cores busy.
        let async_threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(async_threads)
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
            connection_permits: Arc::new(Semaphore::new(0)),
            most_connections: 0,
            is_private: false,
            last_chore: None,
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

    /// Has [`Self::serve`] ask for the token of its `access` on every request that could show something of a log.
    pub fn make_private(&mut self) {
        self.is_private = true;
    }

    /// Starts answering for `referee`, and returns. `routes` are usually [`all_routes`](crate::all_routes).
    pub fn serve<G: Game + Send + Sync + 'static>(
        &mut self,
        referee: Arc<Referee<G>>,
        routes: GameRoutes<G>,
        access: Access,
        limits: Limits,
    ) {
        let router = routes.into_router(referee.clone(), self.is_private.then(|| access.clone()));
        let shared = Shared {
            access,
            is_private: self.is_private,
            shares: Shares::new(&limits),
            limits: limits.clone(),
            stopping: self.stop.subscribe(),
        };
        let state = Guard {
            shared: Arc::new(shared),
            listens_on_loopback: self.address.ip().is_loopback(),
            responses: referee.metrics.responses.clone(),
        };
        let router = router.layer(middleware::from_fn_with_state(state, guard));
        self.start(router, &limits, referee.metrics.connections.clone());
        self.spawn(repeat(referee.clone(), SWEEP_INTERVAL, Referee::sweep));
        self.spawn(repeat(referee.clone(), SUMMARY_INTERVAL, Referee::save_summaries));
        // A doubt is logged where it is found, and a store that is away is reported by the requests that need it.
        self.spawn(repeat(referee.clone(), CLOCK_INTERVAL, |referee| drop(referee.check_clock())));
        self.spawn(repeat(referee.clone(), REGISTER_INTERVAL, logging_failures(Referee::update_register)));
        self.spawn(repeat(referee.clone(), REGISTER_INTERVAL, logging_failures(Referee::review_register)));
        for place in 0..referee.witness_count() {
            self.spawn(repeat(referee.clone(), WITNESS_INTERVAL, move |referee| referee.tell_witness(place)));
        }
        // So a copy that is made after a stop is exactly what the register and the witnesses know.
        self.last_chore = Some(Box::new(move || {
            logging_failures(Referee::update_register)(&referee);
            referee.tell_witnesses();
        }));
    }

    /// Starts answering for `witness` instead, and returns.
    pub fn serve_witness(&mut self, witness: Arc<ledger::Witness>, limits: &Limits) {
        self.start(witness::router(witness, limits.request_timeout), limits, Gauge::default());
    }

    /// Starts answering only `router` instead, under the checks of `Host` and `Origin`, and returns.
    pub fn serve_router(&mut self, router: Router, access: Access, limits: &Limits) {
        let listens_on_loopback = self.address.ip().is_loopback();
        let check_site = middleware::map_request(move |request: Request| {
            std::future::ready(access.check_site(request.headers(), listens_on_loopback).map(|()| request))
        });
        self.start(router.layer(check_site), limits, Gauge::default());
    }

    /// Begins to accept connections, unless it has already.
    fn start(&mut self, router: Router, limits: &Limits, gauge: Gauge) {
        let Some(listener) = self.listener.take() else { return };
        self.most_connections = limits.connections.get();
        self.connection_permits.add_permits(self.most_connections as usize);
        let serving = Serving { router, timeout: limits.request_timeout, stopping: self.stop.subscribe(), gauge };
        self.spawn(accept(listener, serving, self.connection_permits.clone()));
    }

    /// Runs `task` until the server stops.
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let Some(runtime) = &self.runtime else { return };
        let mut stopping = self.stop.subscribe();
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
        let Some(runtime) = &self.runtime else { return };
        let [terminate, interrupt] = &mut self.signals[..] else { return };
        runtime.block_on(futures_util::future::select(pin!(terminate.recv()), pin!(interrupt.recv())));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.send_replace(true);
        let Some(runtime) = self.runtime.take() else { return };
        // Once every permit can be had, every connection has closed.
        let all_closed = self.connection_permits.acquire_many(self.most_connections);
        let _ = runtime.block_on(async { tokio::time::timeout(GRACE, all_closed).await });
        if let Some(chore) = self.last_chore.take() {
            let _ = runtime.block_on(async { tokio::time::timeout(GRACE, tokio::task::spawn_blocking(chore)).await });
        }
        runtime.shutdown_timeout(GRACE);
    }
}

/// Does `chore` again and again, with a pause of `interval` before each time.
async fn repeat<G: Send + Sync + 'static>(
    referee: Arc<Referee<G>>,
    interval: Duration,
    chore: impl Fn(&Referee<G>) + Send + Sync + 'static,
) {
    let chore = Arc::new(move || chore(&referee));
    loop {
        tokio::time::sleep(interval).await;
        let chore = chore.clone();
        let _ = tokio::task::spawn_blocking(move || chore()).await;
    }
}

/// A `chore` on the register that logs its failure, unless it failed the last time too.
fn logging_failures<G>(chore: fn(&Referee<G>) -> Result<(), Error>) -> impl Fn(&Referee<G>) {
    let has_failed = AtomicBool::new(false);
    move |referee| {
        let outcome = chore(referee);
        if let (false, Err(error)) = (has_failed.swap(outcome.is_err(), Ordering::Relaxed), outcome) {
            tracing::warn!(%error, "the register is falling behind");
        }
    }
}
