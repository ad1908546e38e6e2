//! The routes whose answers are streamed: exports, events and patches. They hold one batch at a time.

use std::ops::Range;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::HeaderMap;
use axum::response::Response;
use futures_util::stream::{self, StreamExt};
use ledger::LogId;
use ledger::store::Record;
use serde_json::Value;
use tokio::sync::watch;

use super::request::{self, Query, Target};
use super::routes::typed;
use super::{Caller, Problem};
use crate::chess::{Document, merge_patch};
use crate::{Referee, view};

/// Entries read from the store at once.
pub const BATCH: u64 = 32;
/// Proxies drop a connection that stays silent for long.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const COMMENT: Bytes = Bytes::from_static(b":\n\n");

/// A log's size once it is above `seen`, or when it is time to break the silence. `None` if the server is stopping.
async fn next_size(app: &Caller, size: &mut watch::Receiver<u64>, seen: u64) -> Option<u64> {
    tokio::select! {
        biased;
        () = app.stopped() => None,
        grown = size.wait_for(|size| *size > seen) => Some(grown.map_or(seen, |size| *size)),
        () = tokio::time::sleep(KEEP_ALIVE) => Some(seen),
    }
}

/// The first batch of `range`, each record as `write` has it, and the index after it.
async fn batch(
    app: &Caller,
    log: LogId,
    range: Range<u64>,
    write: fn(Record) -> Vec<u8>,
) -> Result<(Bytes, u64), Problem> {
    let end = range.end.min(range.start + BATCH);
    // A watcher that keeps up takes one entry at a time, and never waits for those who do not.
    let room = app.room((end - range.start - 1) as usize * ledger::limits::ENTRY_BYTES).await?;
    let records = app.resume(move |referee| Ok(referee.store().read(&log, range.start..end)?)).await?;
    Ok((room.fill(records.into_iter().map(write).collect::<Vec<_>>().concat().into()), end))
}

pub(super) async fn export(app: Caller, Target { log, .. }: Target) -> Result<Response, Problem> {
    let (size, note) = app.work(move |referee| Ok(referee.checkpoint(log)?)).await?;
    let lines = stream::try_unfold((app, 0), move |(app, next)| async move {
        if next == size {
            return Ok::<_, Problem>(None);
        }
        let (bytes, next) = batch(&app, log, next..size, |record| [&record.entry[..], b"\n"].concat()).await?;
        Ok(Some((bytes, (app, next))))
    });
    let trailer = stream::iter([Ok(ledger::export::trailer(&note).into())]);
    Ok(typed("application/jsonl", Body::from_stream(lines.chain(trailer))))
}

pub(super) async fn events(
    app: Caller,
    Target { log, .. }: Target,
    query: Query,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let start =
        match headers.get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes())).filter(|id| !id.is_empty())
        {
            Some(id) => request::number("Last-Event-ID", &id)? + 1,
            None => query.number("start")?.unwrap_or(0),
        };
    let size = app.work(move |referee| Ok(referee.watch(log)?)).await?;
    let events = stream::try_unfold((app, size, start), move |(app, mut size, next)| async move {
        let Some(now) = next_size(&app, &mut size, next).await else { return Ok::<_, Problem>(None) };
        // An entry is canonical JSON, so it has no line break to end its event early.
        let event =
            |record: Record| [format!("id: {}\ndata: ", record.index).as_bytes(), &record.entry, b"\n\n"].concat();
        let (bytes, next) = if now > next { batch(&app, log, next..now, event).await? } else { (COMMENT, next) };
        Ok(Some((bytes, (app, size, next))))
    });
    Ok(typed("text/event-stream", Body::from_stream(events)))
}

/// A log's size, and its game's documents that are news to a watcher who has `known`.
fn documents(referee: &Referee, log: LogId, known: &Value) -> Result<(u64, Vec<Value>), Problem> {
    let seen = known["chess"]["moves"].as_object().map_or(usize::MAX, |moves| moves.len());
    let (size, now) = referee.read(log, |open| (open.log().size(), view::document(open.log())))?;
    Ok((size, now.ok_or_else(Problem::no_game)?.since(seen).iter().map(Document::to_json).collect()))
}

/// The game's document, and then a merge patch for each change, up to the one with the result.
pub(super) async fn patches(app: Caller, Target { log, .. }: Target) -> Result<Response, Problem> {
    let opened = app.work(move |referee| Ok((referee.watch(log)?, documents(referee, log, &Value::Null)?)));
    let (size, (seen, mut first)) = opened.await?;
    let known = first.pop().unwrap_or_default();
    let whole = stream::iter([Ok(format!("event: document\ndata: {known}\n\n").into())]);
    let patches = stream::try_unfold((app, size, seen, known), move |(app, mut size, seen, known)| async move {
        let grown = if known["chess"]["result"].is_null() { next_size(&app, &mut size, seen).await } else { None };
        let (bytes, seen, known) = match grown {
            None => return Ok::<_, Problem>(None),
            Some(now) if now == seen => (COMMENT, seen, known),
            Some(_) => app.resume(move |referee| patched(referee, log, known)).await?,
        };
        Ok(Some((bytes, (app, size, seen, known))))
    });
    Ok(typed("text/event-stream", Body::from_stream(whole.chain(patches))))
}

/// The events that bring `known` up to date, the log's size, and the document that they lead to.
fn patched(referee: &Referee, log: LogId, mut known: Value) -> Result<(Bytes, u64, Value), Problem> {
    let ((size, documents), mut events) = (documents(referee, log, &known)?, String::new());
    for next in documents {
        events.extend(merge_patch(&known, &next).map(|patch| format!("event: patch\ndata: {patch}\n\n")));
        known = next;
    }
    Ok((if events.is_empty() { COMMENT } else { events.into() }, size, known))
}
