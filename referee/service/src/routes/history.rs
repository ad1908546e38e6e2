//! Searching a log's entries, newest first.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use ledger::store::{Record, Store, StoreError};
use ledger::{Body, Entry, LogId};
use serde_json::value::RawValue;
use wire::{History, schema};

use super::entries::{BATCH_ENTRIES, PAGE_BYTES, raw_entry};
use crate::filter::Filter;
use crate::http::{Answer, Caller, LogPath, Operation, Problem, Query, json};
use crate::logs::Referee;
use crate::plug::{GameRoutes, Plug};

/// One request searches for about so long. Its client then asks for the rest, so no search holds a thread for long.
const SEARCH_TIME: Duration = Duration::from_millis(200);

pub fn routes<P: Plug>() -> GameRoutes<P::Game> {
    let searching = Operation::new("searchEntries", "The entries that meet all the given conditions, newest first")
        .query("before", 0, "Only entries below this index: `next` of the page before")
        .query("start", 0, "Only entries from this index on")
        .query("limit", 1, "50 unless given; more than 1000 counts as 1000")
        .text_query("contract", "The commit's contract")
        .text_query("signer", "A key that signed or declined it")
        .text_query("action", "A named action that it has, or POST, DELETE or RULE")
        .text_query("path", "A path or a folder in which it posts or deletes")
        .text_query("verdict", "`accepted`, `refused` or `declined`")
        .text_query("text", "Text that it holds, in any case; or the start of its id")
        .query("keys", 0, "With 1, only commits that post or delete a key")
        .query("since", 0, "Only entries of this time or later, in Unix milliseconds")
        .query("until", 0, "Only entries before this time")
        .answers::<History<schema::Entry<P::Options, P::Ruling>>>(
            200,
            "A page, which may be empty although more follows",
        );
    GameRoutes::default().get("/v1/logs/{log}/history", history::<P>, searching)
}

fn filter_of(query: &Query) -> Result<Filter, Problem> {
    let mut filter = Filter {
        contract: query.parsed("contract")?,
        signer: query.parsed("signer")?,
        action: query.text("action").map(|name| name.trim().to_ascii_uppercase()),
        verdict: query.parsed("verdict")?,
        changes_keys: query.integer("keys")?.is_some_and(|flag| flag > 0),
        time: Some(query.integer("since")?.unwrap_or(0)..query.integer("until")?.unwrap_or(u64::MAX)),
        ..Filter::default()
    };
    query.text("path").inspect(|path| filter.set_path(path));
    query.text("text").inspect(|text| filter.set_text(text));
    Ok(filter)
}

async fn history<P: Plug>(
    State(referee): State<Arc<Referee<P::Game>>>,
    caller: Caller,
    LogPath { log, .. }: LogPath,
    query: Query,
) -> Answer {
    let page = query.page(50, 1000)?;
    let before = query.integer("before")?.unwrap_or(u64::MAX);
    let filter = filter_of(&query)?;
    let work = move || {
        let end = referee.read(log, |open| open.log().size())?.min(before);
        let search = Search { store: referee.store(), log, filter };
        json(&search.page(search.within_time(page.start.min(end)..end)?, page.limit as usize)?)
    };
    caller.work(work).await
}

struct Search<'a> {
    store: &'a dyn Store,
    log: LogId,
    filter: Filter,
}

impl Search<'_> {
    fn parse(&self, record: &Record) -> Result<Entry, StoreError> {
        let damaged =
            |why| StoreError::Damaged(format!("entry {} of log {} is damaged: {why}", record.index, self.log));
        Entry::parse(&record.entry).map_err(damaged)
    }

    /// Those of `indexes` whose entries have a time that the filter wants. Times never go back, so they are a range.
    fn within_time(&self, indexes: Range<u64>) -> Result<Range<u64>, StoreError> {
        let Some(time) = &self.filter.time else { return Ok(indexes) };
        let start = if time.start == 0 { indexes.start } else { self.first_at(time.start, indexes.clone())? };
        let end = if time.end == u64::MAX { indexes.end } else { self.first_at(time.end, start..indexes.end)? };
        Ok(start..end)
    }

    /// The first of `indexes` whose entry is of `time` or later, or else their end.
    fn first_at(&self, time: u64, mut indexes: Range<u64>) -> Result<u64, StoreError> {
        while !indexes.is_empty() {
            let middle = indexes.start.midpoint(indexes.end);
            if self.parse(&self.store.record(&self.log, middle)?)?.time < time {
                indexes.start = middle + 1;
            } else {
                indexes.end = middle;
            }
        }
        Ok(indexes.start)
    }

    fn page(&self, mut unread: Range<u64>, limit: usize) -> Result<History<Box<RawValue>>, StoreError> {
        let started = Instant::now();
        let mut entries = Vec::new();
        let mut accepted = BTreeMap::new();
        let mut bytes = 0;
        while !unread.is_empty() && entries.len() < limit && bytes < PAGE_BYTES && started.elapsed() < SEARCH_TIME {
            let batch = unread.end.saturating_sub(BATCH_ENTRIES).max(unread.start)..unread.end;
            for record in self.store.read(&self.log, batch)?.into_iter().rev() {
                if entries.len() == limit {
                    break;
                }
                unread.end = record.index;
                let candidate = self.filter.may_match(&record.entry).then(|| self.parse(&record)).transpose()?;
                let Some(entry) = candidate.filter(|entry| self.filter.matches(entry)) else { continue };
                if let Body::Refusal(refused, _) = &entry.body
                    && let Some(index) = self.store.find(&self.log, &refused.commit.id())?
                {
                    accepted.insert(refused.commit.id(), index);
                }
                bytes += record.entry.len();
                entries.push(raw_entry(self.log, record)?);
            }
        }
        Ok(History::new(entries, accepted, (!unread.is_empty()).then_some(unread.end)))
    }
}
