//! Serving a [`Seat`] on standard input and output, or over HTTP.

use std::io;
use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::signal::unix::{SignalKind, signal};

use crate::handler::Handler;
use crate::seat::Seat;

/// Serves until standard input ends, or a signal comes. `team` adds the tools of a team game.
pub fn serve_stdio(seat: Seat, team: bool) -> io::Result<()> {
    run_until_signal(async {
        let service = match Handler::new(seat, team).serve(rmcp::transport::stdio()).await {
            Ok(service) => service,
            // A client may leave before it has said anything.
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            Err(error) => return Err(io::Error::other(error)),
        };
        service.waiting().await.map_err(io::Error::other)?;
        Ok(())
    })
}

/// Serves `/mcp` until a signal comes. So that no web page can call it, it refuses a request that has an `Origin`
/// header, or whose `Host` is not this machine.
pub fn serve_http(seat: Seat, team: bool, listener: std::net::TcpListener) -> io::Result<()> {
    run_until_signal(async {
        let handler = Handler::new(seat, team);
        let sessions = Arc::new(LocalSessionManager::default());
        let config = StreamableHttpServerConfig::default().enforce_origin_validation();
        let service = StreamableHttpService::new(move || Ok(handler.clone()), sessions, config);
        let router = axum::Router::new().route_service("/mcp", service);
        listener.set_nonblocking(true)?;
        axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
    })
}

fn run_until_signal(serve: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        tokio::select! {
            outcome = serve => outcome,
            _ = terminate.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
        }
    });
    // A read of standard input cannot be cancelled, so an ordinary shutdown could wait for ever.
    runtime.shutdown_background();
    outcome
}
