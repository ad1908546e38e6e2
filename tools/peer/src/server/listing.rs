//! A host's tasks in pages, the latest first.

use std::fmt;

use a2a::{A2AError, ListTasksRequest, ListTasksResponse, TaskState};
use anyhow::{Result, ensure};

use crate::host::Host;
use crate::record::{Phase, Record};

const USUAL_PAGE_SIZE: i32 = 50;

/// What tasks are sorted by. A page's token is the key of the last task before that page.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SortKey {
    updated: u64,
    id: String,
}

impl SortKey {
    fn from_token(token: &str) -> Result<Self, A2AError> {
        if let Some((updated, id)) = token.split_once('-')
            && let Ok(updated) = updated.parse()
        {
            return Ok(Self { updated, id: id.to_owned() });
        }
        Err(A2AError::invalid_params("that pageToken is not this peer's"))
    }
}

impl fmt::Display for SortKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.updated, self.id)
    }
}

struct Match {
    key: SortKey,
    record: Record,
}

pub fn list_tasks(host: &Host, request: &ListTasksRequest, referee_url: &str) -> Result<ListTasksResponse> {
    let page_size = request.page_size.unwrap_or(USUAL_PAGE_SIZE);
    ensure!((1..=100).contains(&page_size), A2AError::invalid_params("pageSize is from 1 to 100"));
    let last_seen = match request.page_token.as_deref() {
        None | Some("") => None,
        Some(token) => Some(SortKey::from_token(token)?),
    };

    let matches = matching_tasks(host, request)?;
    let start = match &last_seen {
        Some(last_seen) => matches.partition_point(|found| found.key >= *last_seen),
        None => 0,
    };
    let end = matches.len().min(start + page_size.unsigned_abs() as usize);
    let page = &matches[start..end];

    let mut tasks = Vec::new();
    for found in page {
        let mut task = host.standing(found.record.clone())?.task(referee_url);
        if request.include_artifacts == Some(true) {
            task.artifacts.get_or_insert_default();
        } else {
            task.artifacts = None;
        }
        tasks.push(task);
    }
    let next_page_token = match page.last() {
        Some(last) if end < matches.len() => last.key.to_string(),
        _ => String::new(),
    };
    let total_size = matches.len().try_into().unwrap_or(i32::MAX);
    Ok(ListTasksResponse { tasks, next_page_token, page_size, total_size })
}

/// The tasks that pass the filters of `request`, the latest first.
fn matching_tasks(host: &Host, request: &ListTasksRequest) -> Result<Vec<Match>> {
    let wanted_context = request.context_id.as_deref().filter(|context| !context.is_empty());
    let wanted_state = request.status.as_ref().filter(|state| **state != TaskState::Unspecified);
    let since = request.status_timestamp_after.map_or(0, |time| time.timestamp_millis().max(0).unsigned_abs());

    let mut matches = Vec::new();
    for record in host.folder.records()? {
        let Some(hosted) = record.hosted() else { continue };
        if wanted_context.is_some_and(|context| context != hosted.context) {
            continue;
        }
        let (state, updated) = state_and_time(host, &record)?;
        if updated >= since && wanted_state.is_none_or(|wanted| *wanted == state) {
            matches.push(Match { key: SortKey { updated, id: record.id.to_string() }, record });
        }
    }
    matches.sort_by(|first, second| second.key.cmp(&first.key));
    Ok(matches)
}

/// A task's state, and when it last changed. The record of a completed task says both, so its log is not read.
fn state_and_time(host: &Host, record: &Record) -> Result<(TaskState, u64)> {
    if record.phase() == Some(&Phase::Completed) {
        return Ok((TaskState::Completed, record.updated));
    }
    let standing = host.standing(record.clone())?;
    Ok((standing.state(), standing.updated))
}
