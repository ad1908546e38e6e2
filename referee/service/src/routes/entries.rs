//! A log as a transparency log: its entries, its checkpoint, and the tiles of its tree.

use std::io::Write;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::IntoResponse;
use flate2::Compression;
use flate2::write::GzEncoder;
use ledger::store::{Record, Store, StoreError};
use ledger::{LogId, Tile};
use serde_json::value::RawValue;
use wire::{EntryPage, schema};

use crate::http::{Answer, Caller, LogPath, Operation, Page, Problem, Query, TEXT, accepts_gzip, json, typed};
use crate::logs::Referee;
use crate::plug::{GameRoutes, Plug};

/// So many entries are read from the store at once.
pub const BATCH_ENTRIES: u64 = 32;
/// A page of entries ends early once it has this many bytes.
pub const PAGE_BYTES: usize = 4 << 20;
pub const BYTES: &str = "application/octet-stream";

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let of_entries = paged(Operation::new("listEntries", "A log's entries"))
        .answers::<EntryPage<schema::Entry<P::Options, P::Ruling>>>(200, "A page");
    let of_checkpoint =
        Operation::new("getCheckpoint", "The latest checkpoint").answers_with("text/plain", "A C2SP signed note");
    let of_tile = Operation::new("getTile", "A C2SP tile")
        .path_parameter("tile", "Like `0/000.p/1` or `entries/x001/234`")
        .answers_with(BYTES, "Hashes, or a bundle of entries");
    let of_key = Operation::new("getVerifierKey", "The log's C2SP verifier key").answers_with("text/plain", "The key");
    let of_receipt = Operation::new("getReceipt", "A receipt that holds its entry, under the latest checkpoint")
        .path_parameter("index", "The entry's index")
        .answers_with("text/plain", "A C2SP tlog-proof");
    GameRoutes::default()
        .get("/v1/logs/{log}/receipts/{index}", receipt::<P>, of_receipt)
        .get("/v1/logs/{log}/entries", entries::<P>, of_entries)
        .get("/v1/logs/{log}/checkpoint", checkpoint::<P>, of_checkpoint)
        .get("/v1/logs/{log}/tile/{*tile}", tile::<P>, of_tile)
        .get("/v1/logs/{log}/vkey", verifier_key::<P>, of_key)
}

/// `operation`, with the parameters that choose a page of entries.
pub fn paged(operation: Operation) -> Operation {
    operation.query("start", 0, "The first index").query("end", 0, "Only entries below this index").query(
        "limit",
        1,
        "100 unless given; more than 1000 counts as 1000",
    )
}

pub async fn entries<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
    query: Query,
) -> Answer {
    let page = query.page(100, 1000)?;
    let end = query.integer("end")?;
    let work = move || {
        let size = match end {
            // Entries that are stored already can be served without loading their log.
            Some(end @ 1..) if end <= referee.store().size(&log)? => end,
            _ => referee.tree_of(log)?.size().min(end.unwrap_or(u64::MAX)),
        };
        json(&read_page(referee.store(), log, size, page)?)
    };
    caller.work(work).await
}

/// The entries are served byte for byte as they are stored, since their hashes are over those bytes.
fn read_page(store: &dyn Store, log: LogId, size: u64, page: Page) -> Result<EntryPage<Box<RawValue>>, StoreError> {
    let end = size.min(page.start + page.limit);
    let mut entries = Vec::new();
    let mut bytes = 0;
    let mut next = page.start;
    while next < end && bytes < PAGE_BYTES {
        for record in store.read(&log, next..end.min(next + BATCH_ENTRIES))? {
            bytes += record.entry.len();
            entries.push(raw_entry(log, record)?);
            next += 1;
        }
    }
    Ok(EntryPage { entries, next: (next < size).then_some(next) })
}

pub fn raw_entry(log: LogId, record: Record) -> Result<Box<RawValue>, StoreError> {
    let entry = String::from_utf8(record.entry).ok().and_then(|text| RawValue::from_string(text).ok());
    entry.ok_or_else(|| StoreError::Damaged(format!("entry {} of log {log} is not JSON", record.index)))
}

async fn receipt<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, rest }: LogPath,
) -> Answer {
    let no_such_entry = || Problem::not_found("the log has no entry with that index; the first is 0");
    let index = rest.parse().map_err(|_| no_such_entry())?;
    let proved = caller.work(move || Ok(referee.receipt(log, index)?)).await?;
    Ok(typed(TEXT, proved.ok_or_else(no_such_entry)?.to_string()))
}

pub async fn checkpoint<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
) -> Answer {
    let (_, note) = caller.work(move || Ok(referee.checkpoint(log)?)).await?;
    Ok(typed(TEXT, note))
}

pub async fn tile<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    headers: HeaderMap,
    LogPath { log, rest }: LogPath,
) -> Answer {
    let Some(tile) = Tile::parse(&rest) else {
        return Err(Problem::not_found("a tile's path is like tile/0/x001/234.p/8 or tile/entries/000"));
    };
    // Hashes do not compress.
    let is_bundle = tile.level.is_none();
    let is_compressed = is_bundle && accepts_gzip(&headers);
    let work = move || {
        let size = referee.tree_of(log)?.size();
        let bytes = tile.read(referee.store(), log, size)?;
        let bytes = bytes.ok_or_else(|| Problem::not_found(format!("a log of {size} entries has no tile {tile}")))?;
        if is_compressed { gzip(&bytes).map_err(|error| Problem::internal(&error)) } else { Ok(bytes) }
    };
    let bytes = caller.work(work).await?;
    // A shared cache keeps no answer to a request with a token, unless that answer says `public`.
    let for_ever = if caller.is_referee_private() {
        "private, max-age=31536000, immutable"
    } else {
        "public, max-age=31536000, immutable"
    };
    let mut response = ([(header::CACHE_CONTROL, for_ever)], typed(BYTES, bytes)).into_response();
    if is_bundle {
        response.headers_mut().insert(header::VARY, HeaderValue::from_static("accept-encoding"));
    }
    if is_compressed {
        response.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    Ok(response)
}

fn gzip(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
    encoder.write_all(bytes)?;
    encoder.finish()
}

pub async fn verifier_key<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
) -> Answer {
    let key = caller.work(move || Ok(referee.tree_of(log).map(|_| referee.notary().verifier_key(&log))?)).await?;
    Ok(typed(TEXT, key))
}
