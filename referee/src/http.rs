//! The HTTP server of a referee that plays chess.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use protocol::Engine;
use service::Referee;
pub use service::http::{Access, Limits};

use crate::plug::Chess;
use crate::routes::BoardEngine;

/// A [`service::Server`] that knows the routes of chess, and may have an engine. Dropping it stops it.
pub struct Server {
    server: service::Server,
    engine: Option<Engine>,
    other_routes: Router,
}

impl Server {
    /// Takes the address. Nothing is answered until [`Self::serve`].
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        Ok(Self { server: service::Server::bind(address)?, engine: None, other_routes: Router::new() })
    }

    /// Gives its board an engine to play against.
    pub fn set_engine(&mut self, engine: Engine) {
        self.engine = Some(engine);
    }

    /// Has it answer these routes too, under the same checks of `Host` and `Origin`.
    pub fn set_routes(&mut self, routes: Router) {
        self.other_routes = routes;
    }

    /// Has [`Self::serve`] ask for the token of its `access` on every request that could show something of a log.
    pub fn make_private(&mut self) {
        self.server.make_private();
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.server.address()
    }

    /// A URL under which this machine reaches it.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Starts answering for `referee`, and returns.
    pub fn serve(&mut self, referee: Arc<Referee<chess::Game>>, access: Access, limits: Limits) {
        let mut routes = service::all_routes::<Chess>();
        if let Some(engine) = self.engine {
            routes = routes.with_extension(BoardEngine(engine));
        }
        self.server.serve(referee, routes.undescribed(self.other_routes.clone()), access, limits);
    }

    /// Starts answering for `witness` instead, and returns.
    pub fn serve_witness(&mut self, witness: Arc<ledger::Witness>, limits: &Limits) {
        self.server.serve_witness(witness, limits);
    }

    /// Starts answering only the routes of [`Self::set_routes`] instead, and returns.
    pub fn serve_routes(&mut self, access: Access, limits: &Limits) {
        self.server.serve_router(self.other_routes.clone(), access, limits);
    }

    /// From now on, SIGTERM and SIGINT end [`Self::wait_for_signal`] and not the process.
    pub fn catch_signals(&mut self) -> io::Result<()> {
        self.server.catch_signals()
    }

    /// Blocks until a signal that [`Self::catch_signals`] asked for has come.
    pub fn wait_for_signal(&mut self) {
        self.server.wait_for_signal();
    }
}
