//! Serving a [`Seat`] on standard input and output, or over HTTP.

use std::io;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{Method, StatusCode, header};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use crate::handler::Handler;
use crate::seat::Seat;

/// The largest message over HTTP.
const MESSAGE_BYTES: usize = 4 << 20;

/// Serves until standard input ends, or a signal comes. `team` adds the tools of a team game.
pub fn serve_stdio(seat: Seat, team: bool) -> io::Result<()> {
    run_until_signal(async {
        let service = match Handler::new(seat, team).serve(mcp_input::Stdio::open()).await {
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
        let router = axum::Router::new().route_service("/mcp", service).layer(from_fn(mend_message));
        listener.set_nonblocking(true)?;
        axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
    })
}

/// Hands on a posted message as [`mcp_input::mended`] leaves it, and answers one that is not JSON.
async fn mend_message(request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, MESSAGE_BYTES).await else {
        return StatusCode::PAYLOAD_TOO_LARGE.into_response();
    };
    // The SDK refuses a request from a web page, whatever it holds.
    let is_message = head.method == Method::POST && !head.headers.contains_key(header::ORIGIN);
    let body = match mcp_input::mended(&body) {
        Ok(mended) => Body::from(mended.into_owned()),
        Err(fault) if is_message => {
            let error = json!({"code": -32700, "message": format!("this is not JSON ({fault})")});
            let answer = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
            return (StatusCode::BAD_REQUEST, [(header::CONTENT_TYPE, "application/json")], answer).into_response();
        }
        Err(_) => Body::from(body),
    };
    head.headers.remove(header::CONTENT_LENGTH);
    next.run(Request::from_parts(head, body)).await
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
