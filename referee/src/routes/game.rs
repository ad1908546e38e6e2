//! A game as PGN, as one document, and as a page that replays it.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use chess::{Document, Game};
use schemars::JsonSchema;
use serde::Serialize;
use service::http::{Answer, Caller, LogPath, Operation, Problem, json, typed};
use service::{GameRoutes, Referee};

use crate::replay;

/// A game as one document.
#[derive(Serialize, JsonSchema)]
struct ServedDocument {
    chess: Document,
}

pub fn routes() -> GameRoutes<Game> {
    let of_pgn = Operation::new("getPgn", "The game").answers_with("application/x-chess-pgn", "PGN");
    let of_document =
        Operation::new("getDocument", "The game as one document").answers::<ServedDocument>(200, "The document");
    let of_page = Operation::new("getView", "A page that replays the log, and follows it as it grows")
        .answers_with("text/html", "HTML")
        .public();
    GameRoutes::default().get("/v1/logs/{log}/pgn", pgn, of_pgn).get("/v1/logs/{log}/chess", document, of_document).get(
        "/v1/logs/{log}/view",
        replay_page,
        of_page,
    )
}

async fn pgn(State(referee): State<Arc<Referee<Game>>>, caller: Caller, LogPath { log, .. }: LogPath) -> Answer {
    let work = move || {
        let pgn = referee.read(log, |open| chess::pgn(open.log(), referee.notary().origin()))?;
        Ok(typed("application/x-chess-pgn; charset=utf-8", pgn.ok_or_else(Problem::no_game)?))
    };
    caller.work(work).await
}

async fn document(State(referee): State<Arc<Referee<Game>>>, caller: Caller, LogPath { log, .. }: LogPath) -> Answer {
    let work = move || {
        let document = referee.read(log, |open| Document::of_log(open.log()))?;
        json(&ServedDocument { chess: document.ok_or_else(Problem::no_game)? })
    };
    caller.work(work).await
}

async fn replay_page(
    State(referee): State<Arc<Referee<Game>>>,
    caller: Caller,
    headers: HeaderMap,
    path: Result<LogPath, Problem>,
) -> Answer {
    // The page is the same for every log. The log is read only so that one which does not exist gets a 404.
    // A browser asks for a page without the token, and must not learn from that which logs a private referee has.
    let found = match path {
        Ok(_) if caller.is_referee_private() => Ok(()),
        Ok(LogPath { log, .. }) => caller.work(move || Ok(referee.read(log, |_| ())?)).await,
        Err(problem) => Err(problem),
    };
    // A person gets the page all the same, and that says what is wrong.
    let accepted = headers.get(header::ACCEPT).and_then(|types| types.to_str().ok()).unwrap_or_default();
    let status = match found {
        Ok(()) => StatusCode::OK,
        Err(problem) if accepted.contains("text/html") => problem.into_response().status(),
        Err(problem) => return Err(problem),
    };
    let policy = [(header::CONTENT_SECURITY_POLICY, format!("{}; frame-ancestors 'none'", *replay::POLICY))];
    Ok((status, policy, typed("text/html; charset=utf-8", replay::live_page())).into_response())
}
