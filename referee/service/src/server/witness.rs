//! The HTTP interface of a [`Witness`], as C2SP tlog-witness defines it.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use ledger::{Declined, Witness};

use crate::http::typed;
use crate::logs::system_time;

const BODY_BYTES: usize = 16 * 1024;

/// `timeout` is the time in which a request's body must arrive.
pub fn router(witness: Arc<Witness>, timeout: Duration) -> Router {
    let add_checkpoint = move |body| async move { cosign(witness, timeout, body).await.map_err(refusal) };
    Router::new().route("/add-checkpoint", post(add_checkpoint)).route("/healthz", get(|| async { "ok\n" }))
}

/// The cosignature line for the checkpoint in `body`.
async fn cosign(witness: Arc<Witness>, timeout: Duration, body: Body) -> Result<String, Declined> {
    let Ok(Ok(body)) = tokio::time::timeout(timeout, axum::body::to_bytes(body, BODY_BYTES)).await else {
        return Err(Declined::Malformed);
    };
    let work = tokio::task::spawn_blocking(move || witness.add_checkpoint(&body, system_time() / 1000));
    work.await.map_err(|error| Declined::Disk(error.into()))?
}

fn refusal(declined: Declined) -> Response {
    let explained = |status: StatusCode| (status, format!("{declined}\n")).into_response();
    match declined {
        Declined::Malformed => explained(StatusCode::BAD_REQUEST),
        Declined::UnknownOrigin => explained(StatusCode::NOT_FOUND),
        Declined::BadSignature => explained(StatusCode::FORBIDDEN),
        Declined::BadProof => explained(StatusCode::UNPROCESSABLE_ENTITY),
        Declined::Conflict(size) => {
            (StatusCode::CONFLICT, typed("text/x.tlog.size", format!("{size}\n"))).into_response()
        }
        Declined::Disk(_) => {
            tracing::error!(error = %declined, "cannot cosign");
            (StatusCode::SERVICE_UNAVAILABLE, "the witness cannot use its folder; its log says more\n").into_response()
        }
    }
}
