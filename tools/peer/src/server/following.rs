//! Following a task as it changes, for a stream or for a blocking send, which is answered only when the host has moved.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use a2a::{A2AError, JsonRpcId, StreamResponse, Task, TaskArtifactUpdateEvent, TaskState, TaskStatusUpdateEvent};
use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::stream::{self, StreamExt};
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, watch};

use super::app::App;
use super::documents::rpc_answer;
use crate::host::parse_task_id;

/// A task is read this often even without news. An outside agent answers a challenge by writing to the folder from
/// another process, and the host hears nothing of that.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A stream sends a comment after this long without an event, since proxies drop a connection that stays silent.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// Says whether a state is the last that a follower wants to hear of.
type IsLast = fn(&TaskState) -> bool;

pub struct Following {
    app: Arc<App>,
    referee_url: String,
    news: watch::Receiver<()>,
    _permit: OwnedSemaphorePermit,
}

impl Following {
    /// Make this before the task is first read, so that it misses no change.
    pub fn new(app: Arc<App>, referee_url: String) -> Result<Self, A2AError> {
        let Ok(permit) = app.followers.clone().try_acquire_owned() else {
            return Err(A2AError::internal("too many callers are waiting; use returnImmediately and GetTask"));
        };
        let news = app.host.news.subscribe();
        Ok(Self { app, referee_url, news, _permit: permit })
    }

    /// Waits until the state of `task` is the last, and returns the task as it then is.
    pub async fn until(mut self, mut task: Task, is_last: IsLast) -> Result<Task, A2AError> {
        while !is_last(&task.status.state) {
            task = self.next_change(&task).await?;
        }
        Ok(task)
    }

    /// Server-sent events: first `task`, and then its updates up to the last state.
    pub fn stream(self, request_id: JsonRpcId, task: Task, is_last: IsLast) -> Response {
        let first = event(&request_id, Ok(StreamResponse::Task(task.clone())));
        let updates = UpdateStream { following: self, request_id, known: Some(task), is_last };
        let later = stream::unfold(updates, |mut updates| async move {
            let text = updates.next_text().await?;
            Some((text, updates))
        });
        let body = Body::from_stream(stream::iter([first]).chain(later).map(Ok::<_, Infallible>));
        ([(header::CONTENT_TYPE, "text/event-stream")], body).into_response()
    }

    /// Waits until the task differs from `known`, and returns it.
    async fn next_change(&mut self, known: &Task) -> Result<Task, A2AError> {
        let id = parse_task_id(&known.id)?;
        loop {
            let task = self.app.work(move |host| host.read_and_wake(id)).await?.task(&self.referee_url);
            if version(&task) != version(known) {
                return Ok(task);
            }
            let _ = tokio::time::timeout(POLL_INTERVAL, self.news.changed()).await;
        }
    }
}

/// The id of a task's status message serves as its version, since it changes exactly when the task does.
fn version(task: &Task) -> Option<&str> {
    task.status.message.as_ref().map(|message| message.message_id.as_str())
}

/// The part of a stream that comes after its first event.
struct UpdateStream {
    following: Following,
    request_id: JsonRpcId,
    /// The task as the caller knows it. It is `None` once an error has been sent.
    known: Option<Task>,
    is_last: IsLast,
}

impl UpdateStream {
    /// The next text to send, or `None` at the end of the stream.
    async fn next_text(&mut self) -> Option<String> {
        let known = self.known.as_ref()?;
        if (self.is_last)(&known.status.state) {
            return None;
        }
        let Ok(change) = tokio::time::timeout(KEEP_ALIVE, self.following.next_change(known)).await else {
            return Some(":\n\n".into());
        };
        match change {
            Ok(task) => {
                let updates = updates_between(known, &task);
                self.known = Some(task);
                Some(updates.into_iter().map(|update| event(&self.request_id, Ok(update))).collect())
            }
            Err(error) => {
                self.known = None;
                Some(event(&self.request_id, Err(error)))
            }
        }
    }
}

/// One server-sent event, which holds a JSON-RPC answer.
fn event(request_id: &JsonRpcId, outcome: Result<StreamResponse, A2AError>) -> String {
    let answer = rpc_answer(request_id.clone(), outcome.map(|update| json!(update)));
    format!("data: {}\n\n", json!(answer))
}

/// What a caller who has `known` must be told of `task`: its artifacts if they are new, and then its status.
fn updates_between(known: &Task, task: &Task) -> Vec<StreamResponse> {
    let mut updates = Vec::new();
    if known.artifacts.is_none() {
        for artifact in task.artifacts.iter().flatten() {
            updates.push(StreamResponse::ArtifactUpdate(TaskArtifactUpdateEvent {
                task_id: task.id.clone(),
                context_id: task.context_id.clone(),
                artifact: artifact.clone(),
                append: None,
                last_chunk: Some(true),
                metadata: None,
            }));
        }
    }
    updates.push(StreamResponse::StatusUpdate(TaskStatusUpdateEvent {
        task_id: task.id.clone(),
        context_id: task.context_id.clone(),
        status: task.status.clone(),
        metadata: None,
    }));
    updates
}
