//! The routes whose answers are streamed: exports and events. They hold one batch of entries at a time.

use std::ops::Range;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::HeaderMap;
use axum::response::Response;
use futures_util::stream::{self, StreamExt};
use ledger::LogId;
use ledger::store::Record;

use super::request::{self, Query, Target};
use super::routes::typed;
use super::{Caller, Problem};

/// Entries read from the store at once.
pub const BATCH: u64 = 32;
/// Proxies drop a connection that stays silent for long.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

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
        let grown = tokio::select! {
            biased;
            () = app.stopped() => return Ok::<_, Problem>(None),
            grown = size.wait_for(|size| *size > next) => grown.map(|size| *size).ok(),
            () = tokio::time::sleep(KEEP_ALIVE) => None,
        };
        // An entry is canonical JSON, so it has no line break to end its event early.
        let event =
            |record: Record| [format!("id: {}\ndata: ", record.index).as_bytes(), &record.entry, b"\n\n"].concat();
        let (bytes, next) = match grown {
            Some(size) => batch(&app, log, next..size, event).await?,
            None => (Bytes::from_static(b":\n\n"), next),
        };
        Ok(Some((bytes, (app, size, next))))
    });
    Ok(typed("text/event-stream", Body::from_stream(events)))
}
