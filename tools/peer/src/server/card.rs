//! The agent card: the document that tells other agents what this one does, and where to call it.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::app::App;
use super::documents::json_response;
use super::headers::{header_text, own_url};
use super::rpc::RPC_PATH;
use crate::host::{Host, MEDIA_TYPES};

const HOW_TO_PLAY: &str = "Send a message with your Ed25519 public key, and no taskId, to challenge; you are White. \
                           The task's id is the game's, and its status has the position and the referee's URL. \
                           Sign each move and submit it there, then send a message on the task. \
                           At the end, check the PGN artifact and send `approve`.";

pub async fn serve(State(app): State<Arc<App>>, headers: HeaderMap) -> Response {
    let card = card(&app.host, &own_url(&headers), app.access.token.is_some());
    let etag = format!("\"{:.16}\"", blake3::hash(card.to_string().as_bytes()).to_hex());
    let response = if header_text(&headers, "if-none-match") == Some(&etag) {
        StatusCode::NOT_MODIFIED.into_response()
    } else {
        json_response(&card)
    };
    ([(header::CACHE_CONTROL, "max-age=60"), (header::ETAG, &etag)], response).into_response()
}

/// The card of a host that is reached at `url`.
fn card(host: &Host, url: &str, needs_token: bool) -> Value {
    let key = host.folder.public_key();
    let mut card = json!({
        "name": host.terms.name,
        "description": format!("Plays chess as Black, with every move a signed commit. Its key is {key}."),
        "version": env!("CARGO_PKG_VERSION"),
        "supportedInterfaces": [{
            "url": format!("{url}{RPC_PATH}"),
            "protocolBinding": a2a::TRANSPORT_PROTOCOL_JSONRPC,
            "protocolVersion": a2a::VERSION,
        }],
        "capabilities": {"streaming": true, "pushNotifications": false, "extendedAgentCard": false},
        "defaultInputModes": MEDIA_TYPES,
        "defaultOutputModes": ["text/plain", "application/json", "application/x-chess-pgn"],
        "skills": [{
            "id": "chess",
            "name": "Play chess",
            "description": HOW_TO_PLAY,
            "tags": ["chess", "countersign"],
            "examples": [r#"{"key": "64 hex digits", "name": "what to call you"}"#],
        }],
    });
    if needs_token {
        card["securitySchemes"] = json!({"token": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}});
        card["securityRequirements"] = json!([{"schemes": {"token": {"list": []}}}]);
    }
    card
}
