//! Every route that answers at once or after one wait.

use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use ledger::store::{Store, StoreError};
use ledger::{Charter, Envelope, LogId, Tile};
use serde_json::{Value, json};

use super::request::{Payload, Query, Target};
use super::{Caller, Problem, board, pages, playground, streams, submit};
use crate::{chess, replay, view};

const JSON: &str = "application/json";
pub const TEXT: &str = "text/plain; charset=utf-8";
/// A page of entries ends early once it has this many bytes.
const PAGE_BYTES: usize = 4 << 20;

type Answer = Result<Response, Problem>;

pub fn router(others: Router) -> Router {
    pages::router()
        .merge(others)
        .route("/v1/board", post(board::step))
        .route("/v1/playground", post(playground::check))
        .route("/v1/logs", get(list).post(create))
        .route("/v1/logs/{log}", get(status))
        .route("/v1/logs/{log}/contracts/{name}", get(contract))
        .route("/v1/logs/{log}/commits", post(submit::submit))
        .route("/v1/logs/{log}/check", post(check))
        .route("/v1/logs/{log}/entries", get(entries))
        .route("/v1/logs/{log}/events", get(streams::events))
        .route("/v1/logs/{log}/export", get(streams::export))
        .route("/v1/logs/{log}/checkpoint", get(checkpoint))
        .route("/v1/logs/{log}/tile/{*tile}", get(tile))
        .route("/v1/logs/{log}/vkey", get(verifier_key))
        .route("/v1/logs/{log}/pgn", get(pgn))
        .route("/v1/logs/{log}/chess", get(game_document))
        .route("/v1/logs/{log}/chess/events", get(streams::patches))
        .route("/v1/logs/{log}/view", get(replay_page))
        .route("/v1/key", get(key))
        .route("/healthz", get(health))
        .route("/metrics", get(metrics))
        .route("/openapi.json", get(|| async { typed(JSON, include_str!("openapi.json")) }))
        .fallback(|| async { Problem::not_found("there is no such route; /openapi.json lists them") })
        .method_not_allowed_fallback(|| async {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "method_not_allowed",
                "this route takes the methods in `Allow`",
            )
        })
}

pub fn typed(content_type: &'static str, body: impl IntoResponse) -> Response {
    ([(header::CONTENT_TYPE, content_type)], body).into_response()
}

pub fn document(value: &Value) -> Response {
    typed(JSON, value.to_string())
}

pub fn created(fresh: bool, value: &Value) -> Response {
    (if fresh { StatusCode::CREATED } else { StatusCode::OK }, document(value)).into_response()
}

pub fn with_ruling(mut answer: Value, ruling: Option<Value>) -> Value {
    if let Some(ruling) = ruling {
        answer["ruling"] = ruling;
    }
    answer
}

async fn create(app: Caller, headers: HeaderMap, Payload(body): Payload) -> Answer {
    app.access.check_token(&headers)?;
    let (log, fresh) = app.work(move |referee| Ok(referee.create(Charter::parse(&body)?)?)).await?;
    Ok(([(header::LOCATION, format!("/v1/logs/{log}"))], created(fresh, &json!({"log": log}))).into_response())
}

/// Numbered logs, and where the next page of them begins.
type Page = (Vec<(u64, LogId)>, Option<u64>);

/// The logs numbered below `before`, newest first. A store lists only forwards, so their end is found by halving.
fn newest(store: &dyn Store, before: u64, limit: u64) -> Result<Page, StoreError> {
    let (mut end, mut beyond) = (0, before);
    while end < beyond {
        match store.logs(end.midpoint(beyond), 1)?.first() {
            Some((number, _)) if *number < before => end = number + 1,
            _ => beyond = end.midpoint(beyond),
        }
    }
    let start = end.saturating_sub(limit);
    let page = store.logs(start, limit as usize)?.into_iter().filter(|(number, _)| *number < end).rev();
    Ok((page.collect(), (start > 0).then_some(start)))
}

async fn list(app: Caller, query: Query) -> Answer {
    let (start, limit) = query.page(50, 200)?;
    let before = query.number("before")?;
    app.work(move |referee| {
        let (page, next) = match before {
            Some(before) => newest(referee.store(), before, limit)?,
            None => {
                let mut page = referee.store().logs(start, limit as usize + 1)?;
                let next = page.get(limit as usize).map(|(number, _)| *number);
                page.truncate(limit as usize);
                (page, next)
            }
        };
        let logs = page.into_iter().map(|(_, log)| referee.read(log, |open| view::summary(open.log())));
        Ok(document(&json!({"logs": logs.collect::<Result<Vec<_>, _>>()?, "next": next})))
    })
    .await
}

async fn status(app: Caller, Target { log, .. }: Target, query: Query) -> Answer {
    let answer = move |referee: &crate::Referee| Ok(document(&referee.read(log, |open| view::status(open.log()))?));
    let Some(seen) = query.number("wait")? else { return app.work(answer).await };
    let mut size = app.work(move |referee| Ok(referee.watch(log)?)).await?;
    tokio::select! {
        _ = size.wait_for(|size| *size > seen) => {}
        () = tokio::time::sleep(app.limits.long_poll) => {}
        () = app.stopped() => {}
    }
    app.resume(answer).await
}

async fn contract(app: Caller, Target { log, rest: name }: Target) -> Answer {
    app.work(move |referee| Ok(document(&referee.read(log, |open| view::contract(open, &name))??))).await
}

async fn check(app: Caller, Target { log, .. }: Target, Payload(body): Payload) -> Answer {
    app.work(move |referee| {
        let envelope = Envelope::parse(&body)?;
        let answer = json!({"id": envelope.commit.id(), "accepted": true});
        Ok(document(&with_ruling(answer, referee.check(log, envelope)?)))
    })
    .await
}

async fn entries(app: Caller, Target { log, .. }: Target, query: Query) -> Answer {
    let (start, limit) = query.page(100, 1000)?;
    app.work(move |referee| {
        let size = referee.read(log, |open| open.log().size())?;
        let (mut body, mut next, end) = (b"{\"entries\":[".to_vec(), start, size.min(start + limit));
        while next < end && body.len() < PAGE_BYTES {
            for record in referee.store().read(&log, next..end.min(next + streams::BATCH))? {
                body.extend((next > start).then_some(b','));
                body.extend(record.entry);
                next += 1;
            }
        }
        body.extend(format!("],\"next\":{}}}", json!((next < size).then_some(next))).as_bytes());
        Ok(typed(JSON, body))
    })
    .await
}

async fn checkpoint(app: Caller, Target { log, .. }: Target) -> Answer {
    app.work(move |referee| Ok(typed(TEXT, referee.checkpoint(log)?.1))).await
}

async fn tile(app: Caller, Target { log, rest }: Target) -> Answer {
    let tile = Tile::parse(&rest)
        .ok_or_else(|| Problem::not_found("a tile's path is like tile/0/x001/234.p/8 or tile/entries/000"))?;
    app.work(move |referee| {
        let size = referee.read(log, |open| open.log().size())?;
        let bytes = tile.read(referee.store(), log, size)?;
        let bytes = bytes.ok_or_else(|| Problem::not_found(format!("a log of {size} entries has no tile {tile}")))?;
        Ok(([(header::CACHE_CONTROL, "public, max-age=31536000, immutable")], typed("application/octet-stream", bytes))
            .into_response())
    })
    .await
}

async fn verifier_key(app: Caller, Target { log, .. }: Target) -> Answer {
    app.work(move |referee| Ok(typed(TEXT, referee.read(log, |_| referee.notary().verifier_key(&log))?))).await
}

async fn pgn(app: Caller, Target { log, .. }: Target) -> Answer {
    let pgn = app
        .work(move |referee| Ok(referee.read(log, |open| chess::pgn(open.log(), referee.notary().origin()))?))
        .await?;
    Ok(typed("application/x-chess-pgn; charset=utf-8", pgn.ok_or_else(Problem::no_game)?))
}

async fn game_document(app: Caller, Target { log, .. }: Target) -> Answer {
    app.work(move |referee| {
        let now = referee.read(log, |open| view::document(open.log()))?;
        Ok(document(&now.ok_or_else(Problem::no_game)?.to_json()))
    })
    .await
}

async fn replay_page(app: Caller, Target { log, .. }: Target) -> Answer {
    app.work(move |referee| Ok(referee.read(log, |_| ())?)).await?;
    let policy = format!("{}; frame-ancestors 'none'", *replay::POLICY);
    Ok(([(header::CONTENT_SECURITY_POLICY, policy)], typed("text/html; charset=utf-8", replay::live_page()))
        .into_response())
}

async fn key(app: Caller) -> Response {
    let notary = app.referee.notary();
    document(&json!({"origin": notary.origin(), "public_key": notary.public_key()}))
}

async fn health(app: Caller) -> Answer {
    app.resume(|referee| Ok(referee.store().health().map(|()| document(&json!({"status": "ok"})))?)).await
}

async fn metrics(app: Caller) -> Answer {
    app.resume(|referee| Ok(typed("application/openmetrics-text; version=1.0.0; charset=utf-8", referee.metrics())))
        .await
}
