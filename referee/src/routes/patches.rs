//! A game's document as a stream: the whole of it once, and then a merge patch for each change.

use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::State;
use chess::{Document, Game, merge_patch};
use futures_util::stream::{self, StreamExt};
use ledger::LogId;
use serde_json::Value;
use service::http::{
    Answer, Caller, EVENTS, KEEP_ALIVE_COMMENT, LogPath, Operation, Problem, SharedWork, next_size, typed,
};
use service::{GameRoutes, Referee};

/// The events for the watchers who have been sent a log up to a size, and what they have then been sent.
type NextPatches = SharedWork<(LogId, u64), (Bytes, Sent)>;

pub fn routes() -> GameRoutes<Game> {
    let operation =
        Operation::new("streamPatches", "The game's document, and then RFC 7386 merge patches until the game ends")
            .answers_with(EVENTS, "One `document` event, then `patch` events");
    GameRoutes::default().get("/v1/logs/{log}/chess/events", patches, operation).with_extension(NextPatches::default())
}

/// What a watcher has been sent so far.
#[derive(Clone)]
struct Sent {
    /// The document that the watcher's copy equals. It is kept as JSON text, which takes a tenth of the memory.
    document: Arc<str>,
    /// The moves in that document.
    moves: usize,
    /// The size of the log from which it was made.
    size: u64,
    has_ended: bool,
}

/// A game as it stands, and what will have been sent once a watcher has that.
fn read(referee: &Referee<Game>, log: LogId) -> Result<(Document, Sent), Problem> {
    let reading = referee.read(log, |open| {
        let has_ended = open.log().game()?.ending().is_some();
        Some((Document::of_log(open.log())?, open.log().size(), has_ended))
    })?;
    let (document, size, has_ended) = reading.ok_or_else(Problem::no_game)?;
    let sent = Sent { document: document.to_json().to_string().into(), moves: document.moves_made(), size, has_ended };
    Ok((document, sent))
}

/// The events that bring a watcher up to date who has been sent `before`, and what has then been sent.
fn catch_up(referee: &Referee<Game>, log: LogId, before: Sent) -> Result<(Bytes, Sent), Problem> {
    let (document, after) = read(referee, log)?;
    let mut events = String::new();
    let mut copy: Value = before.document.parse().map_err(|error| Problem::internal(&error))?;
    for next in document.since(before.moves).iter().map(Document::to_json) {
        events.extend(merge_patch(&copy, &next).map(|patch| format!("event: patch\ndata: {patch}\n\n")));
        copy = next;
    }
    Ok((if events.is_empty() { KEEP_ALIVE_COMMENT } else { events.into() }, after))
}

async fn patches(
    State(referee): State<Arc<Referee<Game>>>,
    Extension(next_patches): Extension<NextPatches>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
) -> Answer {
    let begin = {
        let referee = referee.clone();
        move || {
            // The log is watched before it is read, so no entry can slip in between.
            let sizes = referee.watch(log)?;
            let (_, sent) = read(&referee, log)?;
            Ok((sizes, sent))
        }
    };
    let (sizes, sent) = caller.work(begin).await?;
    let whole = stream::iter([Ok(format!("event: document\ndata: {}\n\n", sent.document).into())]);
    let patches = stream::try_unfold((sizes, sent), move |(mut sizes, sent)| {
        let referee = referee.clone();
        let caller = caller.clone();
        let ticket = next_patches.ticket((log, sent.size));
        async move {
            if sent.has_ended {
                return Ok::<_, Problem>(None);
            }
            let (events, sent) = match next_size(&caller, &mut sizes, sent.size).await {
                None => return Ok(None),
                Some(size) if size == sent.size => (KEEP_ALIVE_COMMENT, sent),
                Some(_) => ticket.redeem(&caller, move || catch_up(&referee, log, sent)).await?,
            };
            Ok(Some((events, (sizes, sent))))
        }
    });
    Ok(typed(EVENTS, Body::from_stream(whole.chain(patches))))
}
