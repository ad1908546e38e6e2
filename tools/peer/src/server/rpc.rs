//! Reading a JSON-RPC request from an HTTP request.

use std::sync::Arc;
use std::time::Duration;

use a2a::{A2AError, JsonRpcId, JsonRpcRequest, error_code};
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use contract_lang::Verbatim;
use serde_json::Value;
use wording::quoted;

use super::app::App;
use super::documents::{json_response, rpc_answer};
use super::headers::header_text;
use super::methods;

pub const RPC_PATH: &str = "/a2a";

/// This has room for the largest envelope in base64.
const BODY_BYTES: usize = 128 * 1024;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn serve(State(app): State<Arc<App>>, uri: Uri, headers: HeaderMap, body: Body) -> Response {
    if !app.access.admits(&headers) {
        let why = "this peer needs `Authorization: Bearer` and the token that its operator has";
        let answer = refusal(JsonRpcId::Null, A2AError::invalid_request(why));
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], answer).into_response();
    }
    let json = match read_json(&headers, body).await {
        Ok(json) => json,
        Err(error) => return refusal(JsonRpcId::Null, error),
    };
    // The id is read first, so that the refusal of a malformed request can have it too.
    let id = serde_json::from_value(json["id"].clone()).unwrap_or(JsonRpcId::Null);
    match answer(app, &uri, &headers, json).await {
        Ok(response) => response,
        Err(error) => refusal(id, error),
    }
}

fn refusal(id: JsonRpcId, error: A2AError) -> Response {
    json_response(&rpc_answer(id, Err(error)))
}

async fn read_json(headers: &HeaderMap, body: Body) -> Result<Value, A2AError> {
    if header_text(headers, "content-type").is_some_and(|media_type| !media_type.contains("json")) {
        return Err(A2AError::new(error_code::CONTENT_TYPE_NOT_SUPPORTED, "send `Content-Type: application/json`"));
    }
    let Ok(Ok(bytes)) = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, BODY_BYTES)).await else {
        return Err(A2AError::invalid_request("the body must be at most 128 KiB, and arrive within 30 seconds"));
    };
    match serde_json::from_slice(&bytes) {
        Ok(Verbatim(json)) => Ok(json),
        Err(error) => Err(A2AError::parse_error(format!("the body is not JSON: {error}"))),
    }
}

async fn answer(app: Arc<App>, uri: &Uri, headers: &HeaderMap, json: Value) -> Result<Response, A2AError> {
    let request = match serde_json::from_value::<JsonRpcRequest>(json) {
        Ok(request) if request.jsonrpc == "2.0" => request,
        _ => return Err(A2AError::invalid_request("expected one JSON-RPC 2.0 request, with an id and a method")),
    };
    check_version(uri, headers)?;
    let referee_url = app.referee_url(headers);
    methods::dispatch(app, request, referee_url).await
}

/// The version of A2A is named in a header, or else in the query. Only its major and minor numbers count.
fn check_version(uri: &Uri, headers: &HeaderMap) -> Result<(), A2AError> {
    let in_header = header_text(headers, a2a::SVC_PARAM_VERSION);
    let in_query = uri.query().and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix("A2A-Version=")));
    let version = in_header.or(in_query).unwrap_or_default().trim();
    if version.split('.').take(2).eq(a2a::VERSION.split('.')) {
        return Ok(());
    }
    Err(A2AError::version_not_supported(&format!("{}; send `A2A-Version: {}`", quoted(version), a2a::VERSION)))
}
