//! The routes that stream a log's entries. Each holds one batch of them at a time.

use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::HeaderMap;
use futures_util::stream::{self, StreamExt};
use ledger::LogId;
use ledger::limits::ENTRY_BYTES;
use ledger::store::Record;

use super::entries::BATCH_ENTRIES;
use crate::http::{
    Answer, Caller, EVENTS, KEEP_ALIVE_COMMENT, LogPath, Operation, Problem, Query, SharedWork, Ticket, last_event_id,
    next_size, typed,
};
use crate::logs::Referee;
use crate::plug::{GameRoutes, Plug};

pub const JSON_LINES: &str = "application/jsonl";

/// The events of a log from an index on, and how many they are.
type NextEvents = SharedWork<(LogId, u64), (Bytes, u64)>;

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let of_events = Operation::new("streamEntries", "Every entry as a server-sent event, without end")
        .query("start", 0, "The first index")
        .header("Last-Event-ID", "Resume after this index")
        .answers_with(EVENTS, "Events whose id is the entry's index");
    let of_export = Operation::new("exportLog", "A whole log, for an audit")
        .answers_with(JSON_LINES, "An entry on each line, then the checkpoint");
    GameRoutes::default()
        .get("/v1/logs/{log}/events", events::<P>, of_events)
        .get("/v1/logs/{log}/export", export::<P>, of_export)
        .with_extension(NextEvents::default())
}

/// How far a stream has come in a log.
struct Cursor<P: Plug> {
    referee: Arc<Referee<P::Game>>,
    caller: Caller,
    log: LogId,
    /// The index of the next entry to send.
    next: u64,
}

impl<P: Plug> Cursor<P> {
    /// Reads the next batch of the entries before `end`, and moves past it. `write` gives the bytes for each.
    async fn advance(&mut self, end: u64, write: fn(Record) -> Vec<u8>) -> Result<Bytes, Problem> {
        let batch = self.next..end.min(self.next + BATCH_ENTRIES);
        self.next = batch.end;
        // One entry needs no room. So a watcher that keeps up never waits for those who do not.
        let room = self.caller.wait_for_room((batch.end - batch.start - 1) as usize * ENTRY_BYTES).await?;
        let referee = self.referee.clone();
        let log = self.log;
        let records = self.caller.resume(move || Ok(referee.store().read(&log, batch)?)).await?;
        let written: Vec<Vec<u8>> = records.into_iter().map(write).collect();
        Ok(room.fill(written.concat().into()))
    }

    /// Does [`Self::advance`] for a stream of events that has been waiting, together with all that have. They take no
    /// more bytes than one entry can have, and so need no room.
    async fn advance_with_others(
        &mut self,
        end: u64,
        ticket: Ticket<(LogId, u64), (Bytes, u64)>,
    ) -> Result<Bytes, Problem> {
        let (referee, log) = (self.referee.clone(), self.log);
        let batch = self.next..end.min(self.next + BATCH_ENTRIES);
        let read = move || {
            let mut events = Vec::new();
            let mut count = 0;
            for event in referee.store().read(&log, batch)?.into_iter().map(as_event) {
                if count > 0 && events.len() + event.len() > ENTRY_BYTES {
                    break;
                }
                events.extend(event);
                count += 1;
            }
            Ok((events.into(), count))
        };
        let (events, count) = ticket.redeem(&self.caller, read).await?;
        self.next += count;
        Ok(events)
    }
}

fn as_line(record: Record) -> Vec<u8> {
    [&record.entry[..], b"\n"].concat()
}

/// An entry is canonical JSON, so it has no line break that could end its event early.
fn as_event(record: Record) -> Vec<u8> {
    [format!("id: {}\ndata: ", record.index).as_bytes(), &record.entry, b"\n\n"].concat()
}

pub async fn export<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
) -> Answer {
    let cursor = Cursor::<P> { referee: referee.clone(), caller: caller.clone(), log, next: 0 };
    let (size, trailer) = caller.work(move || Ok(referee.trailer(log)?)).await?;
    let lines = stream::try_unfold(cursor, move |mut cursor| async move {
        if cursor.next == size {
            return Ok::<_, Problem>(None);
        }
        let lines = cursor.advance(size, as_line).await?;
        Ok(Some((lines, cursor)))
    });
    let trailer = stream::iter([Ok(trailer.to_line().into())]);
    Ok(typed(JSON_LINES, Body::from_stream(lines.chain(trailer))))
}

/// The index of the first entry that a stream of events is to send.
fn first_index(query: &Query, headers: &HeaderMap) -> Result<u64, Problem> {
    match last_event_id(headers)? {
        Some(id) => Ok(id + 1),
        None => Ok(query.integer("start")?.unwrap_or(0)),
    }
}

async fn events<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    Extension(next_events): Extension<NextEvents>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
    query: Query,
    headers: HeaderMap,
) -> Answer {
    let next = first_index(&query, &headers)?;
    let cursor = Cursor::<P> { referee: referee.clone(), caller: caller.clone(), log, next };
    let sizes = caller.work(move || Ok(referee.watch(log)?)).await?;
    let events = stream::try_unfold((cursor, sizes), move |(mut cursor, mut sizes)| {
        let keeps_up = *sizes.borrow() <= cursor.next;
        let ticket = keeps_up.then(|| next_events.ticket((log, cursor.next)));
        async move {
            let events = match (next_size(&cursor.caller, &mut sizes, cursor.next).await, ticket) {
                (None, _) => return Ok::<_, Problem>(None),
                (Some(size), _) if size <= cursor.next => KEEP_ALIVE_COMMENT,
                (Some(size), Some(ticket)) => cursor.advance_with_others(size, ticket).await?,
                (Some(size), None) => cursor.advance(size, as_event).await?,
            };
            Ok(Some((events, (cursor, sizes))))
        }
    });
    Ok(typed(EVENTS, Body::from_stream(events)))
}
