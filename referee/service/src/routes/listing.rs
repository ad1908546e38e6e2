//! Creating logs, and listing them.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use ledger::store::{Store, StoreError};
use ledger::{Charter, LogId};
use serde_json::Value;
use wire::{Created, Logs, schema};

use crate::http::{Answer, Caller, Operation, Page, Payload, Query, json, json_with_status};
use crate::logs::Referee;
use crate::plug::{GameRoutes, Plug};

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let listing = Operation::new("listLogs", "The logs, oldest first")
        .query("start", 0, "`next` of the page before")
        .query("before", 0, "Instead of `start`: list the logs numbered below this, newest first")
        .query("limit", 1, "50 unless given; more than 200 counts as 200")
        .answers::<Logs<P::Summary>>(200, "A page");
    let creating = Operation::new("createLog", "Create a log")
        .takes::<schema::Charter<P::Options>>()
        .answers::<Created>(201, "Created")
        .answers::<Created>(200, "It existed");
    GameRoutes::<P::Game>::default()
        .get("/v1/logs", list::<P>, listing)
        .post("/v1/logs", create::<P>, creating)
        .on_start(|referee| referee.keep_summaries(describe::<P>))
}

fn describe<P: Plug>(game: &P::Game) -> Value {
    serde_json::json!(P::summary(game))
}

async fn create<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    headers: HeaderMap,
    Payload(body): Payload,
) -> Answer {
    let permission = caller.shared.access.check_token(&headers);
    let work = move || {
        let charter = Charter::parse(&body);
        if permission.is_err() && !charter.as_ref().is_ok_and(|charter| P::is_called_for(&referee, charter)) {
            permission?;
        }
        Ok(referee.create(charter?)?)
    };
    let (log, is_new) = caller.work(work).await?;
    let location = [(header::LOCATION, format!("/v1/logs/{log}"))];
    Ok((location, json_with_status(is_new, &Created::new(log))?).into_response())
}

async fn list<P: Plug>(State(referee): State<Arc<Referee<P::Game>>>, caller: Caller, query: Query) -> Answer {
    let Page { start, limit } = query.page(50, 200)?;
    let before = query.integer("before")?;
    let work = move || {
        let page = match before {
            Some(before) => newest_first(referee.store(), before, limit)?,
            None => oldest_first(referee.store(), start, limit)?,
        };
        let mut logs = Vec::new();
        for log in page.ids {
            logs.push(referee.summary(log, describe::<P>)?);
        }
        json(&Logs { logs, next: page.next })
    };
    caller.work(work).await
}

/// Some logs, and the number with which the next page of them is asked for.
struct PageOfIds {
    ids: Vec<LogId>,
    next: Option<u64>,
}

/// The logs numbered from `start` on. A store numbers its logs in the order of their creation.
fn oldest_first(store: &dyn Store, start: u64, limit: u64) -> Result<PageOfIds, StoreError> {
    let mut numbered = store.logs(start, limit as usize + 1)?;
    let next = numbered.get(limit as usize).map(|(number, _)| *number);
    numbered.truncate(limit as usize);
    Ok(PageOfIds { ids: numbered.into_iter().map(|(_, log)| log).collect(), next })
}

/// The last logs that are numbered below `before`.
fn newest_first(store: &dyn Store, before: u64, limit: u64) -> Result<PageOfIds, StoreError> {
    let end = end_of_logs_before(store, before)?;
    let start = end.saturating_sub(limit);
    let numbered = store.logs(start, limit as usize)?.into_iter().filter(|(number, _)| *number < end);
    Ok(PageOfIds { ids: numbered.rev().map(|(_, log)| log).collect(), next: (start > 0).then_some(start) })
}

/// One more than the highest number below `before` that a log has. A store lists only forwards, so this is a binary
/// search.
fn end_of_logs_before(store: &dyn Store, before: u64) -> Result<u64, StoreError> {
    let mut at_least = 0;
    let mut at_most = before;
    while at_least < at_most {
        let middle = at_least.midpoint(at_most);
        match store.logs(middle, 1)?.first() {
            Some((number, _)) if *number < before => at_least = number + 1,
            _ => at_most = middle,
        }
    }
    Ok(at_least)
}
