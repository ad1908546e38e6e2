//! A host over HTTP: its card, A2A's JSON-RPC binding, and its latest game.

mod app;
mod card;
mod documents;
mod following;
mod headers;
mod listing;
mod methods;
mod rpc;

use std::sync::Arc;

use app::App;
use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use documents::json_response;
use referee::http::Access;
use rpc::RPC_PATH;

use crate::conventions::{CARD_PATH, LATEST_GAME_PATH};
use crate::host::Host;

/// The routes of `host`. With a token in `access`, every JSON-RPC call needs it. `own_referee` says that its referee is
/// served at the same address.
pub fn routes(host: Arc<Host>, access: Access, own_referee: bool) -> Router {
    Router::new()
        .route(CARD_PATH, get(card::serve))
        .route(RPC_PATH, post(rpc::serve))
        .route(&format!("{RPC_PATH}/"), post(rpc::serve))
        .route(LATEST_GAME_PATH, get(serve_latest_game))
        .with_state(Arc::new(App::new(host, access, own_referee)))
}

/// Serves the document of the game that was accepted last. `Content-Location` says where its referee has it.
async fn serve_latest_game(State(app): State<Arc<App>>, headers: HeaderMap) -> Response {
    match app.work(|host| host.latest_game()).await {
        Ok(Some(game)) => {
            let location = format!("{}/v1/logs/{}/chess", app.referee_url(&headers), game.log);
            ([(header::CONTENT_LOCATION, location)], json_response(&game.document().to_json())).into_response()
        }
        Ok(None) => (StatusCode::NOT_FOUND, "this peer has had no game yet\n").into_response(),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error}\n")).into_response(),
    }
}
