//! The HTTP interface of a [`Witness`].

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use ledger::{Declined, Witness};

use super::routes::typed;

const BODY_BYTES: usize = 16 * 1024;

pub fn router(witness: Arc<Witness>, timeout: Duration) -> Router {
    Router::new()
        .route("/add-checkpoint", post(move |body| add_checkpoint(witness, timeout, body)))
        .route("/healthz", get(|| async { "ok\n" }))
}

async fn add_checkpoint(witness: Arc<Witness>, timeout: Duration, body: Body) -> Response {
    let answer = match tokio::time::timeout(timeout, axum::body::to_bytes(body, BODY_BYTES)).await {
        Ok(Ok(body)) => {
            let work = tokio::task::spawn_blocking(move || witness.add_checkpoint(&body, crate::system_time() / 1000));
            work.await.unwrap_or_else(|error| Err(Declined::Disk(error.into())))
        }
        _ => Err(Declined::Malformed),
    };
    let declined = match answer {
        Ok(line) => return line.into_response(),
        Err(declined) => declined,
    };
    let status = match declined {
        Declined::Conflict(size) => {
            return (StatusCode::CONFLICT, typed("text/x.tlog.size", format!("{size}\n"))).into_response();
        }
        Declined::Malformed => StatusCode::BAD_REQUEST,
        Declined::UnknownOrigin => StatusCode::NOT_FOUND,
        Declined::BadSignature => StatusCode::FORBIDDEN,
        Declined::BadProof => StatusCode::UNPROCESSABLE_ENTITY,
        Declined::Disk(_) => {
            tracing::error!(error = %declined, "cannot cosign");
            return (StatusCode::SERVICE_UNAVAILABLE, "the witness cannot use its folder; its log says more\n")
                .into_response();
        }
    };
    (status, format!("{declined}\n")).into_response()
}
