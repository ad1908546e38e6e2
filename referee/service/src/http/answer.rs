//! Making responses, streamed ones too.

use std::time::Duration;

use axum::body::Bytes;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tokio::sync::watch;

use super::admission::Caller;
use super::problem::Problem;

/// The content type of JSON.
pub const JSON: &str = "application/json";
/// The content type of server-sent events.
pub const EVENTS: &str = "text/event-stream";
/// The content type of plain text.
pub const TEXT: &str = "text/plain; charset=utf-8";
/// A stream of events sends this when it has had nothing to say for a while. Proxies drop a silent connection.
pub const KEEP_ALIVE_COMMENT: Bytes = Bytes::from_static(b":\n\n");
pub const LONGEST_SILENCE: Duration = Duration::from_secs(15);

/// What a route's handler returns.
pub type Answer = Result<Response, Problem>;

/// A response with this content type.
pub fn typed(content_type: &'static str, body: impl IntoResponse) -> Response {
    ([(header::CONTENT_TYPE, content_type)], body).into_response()
}

/// A response with a JSON document.
pub fn json(document: &impl Serialize) -> Answer {
    Ok(typed(JSON, json_bytes(document)?))
}

/// A JSON document as bytes, which many responses can share.
pub fn json_bytes(document: &impl Serialize) -> Result<Bytes, Problem> {
    serde_json::to_vec(document).map(Bytes::from).map_err(|error| Problem::internal(&error))
}

/// A response with a JSON document. It has the status 201 if the request made something new, and 200 if that was there already.
pub fn json_with_status(is_new: bool, document: &impl Serialize) -> Answer {
    let status = if is_new { StatusCode::CREATED } else { StatusCode::OK };
    Ok((status, json(document)?).into_response())
}

/// Waits until a log has more than `seen` entries, and gives its size. It gives `seen` if it is time for a
/// [`KEEP_ALIVE_COMMENT`], and `None` if the server is stopping.
pub async fn next_size(caller: &Caller, size: &mut watch::Receiver<u64>, seen: u64) -> Option<u64> {
    tokio::select! {
        biased;
        () = caller.stopped() => None,
        grown = size.wait_for(|size| *size > seen) => Some(grown.map_or(seen, |size| *size)),
        () = tokio::time::sleep(LONGEST_SILENCE) => Some(seen),
    }
}
