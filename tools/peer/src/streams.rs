//! Following a task as it changes, for a blocking send or a stream.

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

use crate::host::task_id;
use crate::server::{App, answer};

/// An outside agent answers a challenge in the folder, which sends no news.
const TICK: Duration = Duration::from_secs(1);
/// Proxies drop a connection that stays silent for long.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub struct Following {
    app: Arc<App>,
    referee: String,
    news: watch::Receiver<()>,
    _place: OwnedSemaphorePermit,
}

impl Following {
    /// It is made before the task is first read, so that it misses nothing.
    pub fn new(app: Arc<App>, referee: String) -> Result<Self, A2AError> {
        let place = app.followers.clone().try_acquire_owned();
        let _place =
            place.map_err(|_| A2AError::internal("too many callers are waiting; use returnImmediately and GetTask"))?;
        Ok(Self { news: app.host.news.subscribe(), app, referee, _place })
    }

    /// The task, once it is no longer `known`.
    async fn next(&mut self, known: &Task) -> Result<Task, A2AError> {
        let (id, version) =
            (task_id(&known.id)?, |task: &Task| task.status.message.as_ref().map(|message| message.message_id.clone()));
        loop {
            let now = self.app.work(move |host| host.look(id)).await?.task(&self.referee);
            if version(&now) != version(known) {
                return Ok(now);
            }
            let _ = tokio::time::timeout(TICK, self.news.changed()).await;
        }
    }

    pub async fn until(mut self, mut task: Task, is_last: fn(&TaskState) -> bool) -> Result<Task, A2AError> {
        while !is_last(&task.status.state) {
            task = self.next(&task).await?;
        }
        Ok(task)
    }

    /// The task, and then its updates up to the one whose state `is_last`.
    pub fn stream(self, id: JsonRpcId, task: Task, is_last: fn(&TaskState) -> bool) -> Response {
        let event = move |outcome: Result<StreamResponse, A2AError>| {
            format!("data: {}\n\n", json!(answer(id.clone(), outcome.map(|event| json!(event)))))
        };
        let first = event(Ok(StreamResponse::Task(task.clone())));
        let later = stream::unfold((self, Some(task), event), move |(mut following, known, event)| async move {
            let known = known.filter(|task| !is_last(&task.status.state))?;
            let (text, now) = match tokio::time::timeout(KEEP_ALIVE, following.next(&known)).await {
                Ok(Ok(now)) => (updates(&known, now.clone()).map(|update| event(Ok(update))).collect(), Some(now)),
                Ok(Err(error)) => (event(Err(error)), None),
                Err(_) => (":\n\n".into(), Some(known)),
            };
            Some((text, (following, now, event)))
        });
        let body = Body::from_stream(stream::iter([first]).chain(later).map(Ok::<_, Infallible>));
        ([(header::CONTENT_TYPE, "text/event-stream")], body).into_response()
    }
}

fn updates(
    known: &Task,
    Task { id: task_id, context_id, status, artifacts, .. }: Task,
) -> impl Iterator<Item = StreamResponse> {
    let (ids, new) = ((task_id.clone(), context_id.clone()), artifacts.filter(|_| known.artifacts.is_none()));
    let artifacts = new.into_iter().flatten().map(move |artifact| {
        let (task_id, context_id) = ids.clone();
        StreamResponse::ArtifactUpdate(TaskArtifactUpdateEvent {
            task_id,
            context_id,
            artifact,
            append: None,
            last_chunk: Some(true),
            metadata: None,
        })
    });
    artifacts.chain([StreamResponse::StatusUpdate(TaskStatusUpdateEvent {
        task_id,
        context_id,
        status,
        metadata: None,
    })])
}
