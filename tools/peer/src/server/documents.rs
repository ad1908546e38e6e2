//! The JSON that the server sends.

use a2a::{A2AError, JsonRpcId, JsonRpcResponse};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::{Value, json};

pub fn json_response(document: &impl Serialize) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], json!(document).to_string()).into_response()
}

/// The JSON-RPC answer to the request with this id.
pub fn rpc_answer(id: JsonRpcId, outcome: Result<Value, A2AError>) -> JsonRpcResponse {
    match outcome {
        Ok(result) => JsonRpcResponse::success(id, result),
        Err(error) => JsonRpcResponse::error(id, error.into()),
    }
}
