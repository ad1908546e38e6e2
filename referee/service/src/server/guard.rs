//! What is done before and after every route of a referee.

use std::sync::Arc;
use std::time::Instant;

use axum::Extension;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::http::admission::{Connection, Shared};
use crate::http::{Answer, Caller, Problem, preferred_wait};
use crate::logs::ResponseCounts;

#[derive(Clone)]
pub struct Guard {
    pub shared: Arc<Shared>,
    pub listens_on_loopback: bool,
    pub responses: ResponseCounts,
}

/// Tells the route who calls, refuses pages of other sites, and counts the answer.
pub async fn guard(
    State(guard): State<Guard>,
    Extension(connection): Extension<Arc<Connection>>,
    mut request: Request,
    route: Next,
) -> Response {
    let started = Instant::now();
    let method = request.method().clone();
    let uri = request.uri().clone();

    let shared = guard.shared;
    let address = shared.access.forwarded_for(request.headers()).unwrap_or(connection.address);
    let caller =
        Caller { client: shared.shares.of(address), shared, connection, patience: preferred_wait(request.headers()) };
    request.extensions_mut().insert(caller.clone());
    let answer = match caller.shared.access.check_site(request.headers(), guard.listens_on_loopback) {
        Ok(()) => count_body(&caller, route.run(request).await).await,
        Err(forbidden) => Err(forbidden),
    };

    let mut response = answer.into_response();
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    let status = response.status().as_u16();
    guard.responses.get_or_create(&[("status", status)]).inc();
    tracing::debug!(%method, path = ?uri.path(), status, micros = started.elapsed().as_micros() as u64, "request");
    response
}

/// Counts a large answer against its client's memory until it has been read. A stream counts its own batches.
async fn count_body(caller: &Caller, response: Response) -> Answer {
    let size = response.body().size_hint().exact().unwrap_or(0);
    let Some(room) = caller.room_now(size as usize)? else { return Ok(response) };
    let (head, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(|error| Problem::internal(&error))?;
    Ok(Response::from_parts(head, Body::from(room.fill(bytes))))
}
