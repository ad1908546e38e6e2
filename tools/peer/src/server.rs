//! A host over HTTP: its card, A2A's JSON-RPC binding, and `/chess`.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use a2a::{
    A2AError, CancelTaskRequest, GetTaskRequest, JsonRpcId, JsonRpcRequest, JsonRpcResponse, ListTasksRequest,
    ListTasksResponse, SendMessageRequest, SubscribeToTaskRequest, Task, TaskState, methods,
};
use anyhow::Result;
use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use referee::http::Access;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use wording::quoted;

use crate::Host;
use crate::card::{CARD_PATH, RPC_PATH, card};
use crate::folder::{Phase, Record};
use crate::host::task_id;
use crate::streams::Following;

/// Room for the largest envelope in base64.
const BODY_BYTES: usize = 128 * 1024;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// Requests at work. They may be waiting on a referee that shares their threads, so they must not take them all.
const WORKERS: usize = 16;
/// Streams and blocking sends that are open at once.
const FOLLOWERS: usize = 128;

pub struct App {
    pub host: Arc<Host>,
    access: Access,
    /// Whether the host's referee is served beside it.
    own_referee: bool,
    workers: Arc<Semaphore>,
    pub followers: Arc<Semaphore>,
}

/// The routes of `host`. With a token in `access`, every JSON-RPC call needs it. `own_referee` says that its referee is
/// served at the same address.
pub fn routes(host: Arc<Host>, access: Access, own_referee: bool) -> Router {
    let (workers, followers) = (Arc::new(Semaphore::new(WORKERS)), Arc::new(Semaphore::new(FOLLOWERS)));
    Router::new()
        .route(CARD_PATH, get(agent_card))
        .route(RPC_PATH, post(rpc))
        .route(&format!("{RPC_PATH}/"), post(rpc))
        .route("/chess", get(latest_game))
        .with_state(Arc::new(App { host, access, own_referee, workers, followers }))
}

fn document(value: &impl serde::Serialize) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], json!(value).to_string()).into_response()
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The URL under which the caller reached this server. `Host` has been checked by now.
fn base(headers: &HeaderMap) -> String {
    let scheme = if text(headers, "x-forwarded-proto") == Some("https") { "https" } else { "http" };
    format!("{scheme}://{}", text(headers, "host").unwrap_or_default())
}

impl App {
    fn referee(&self, headers: &HeaderMap) -> String {
        if self.own_referee { base(headers) } else { self.host.remote.client.url().into() }
    }

    /// Runs `work` off the async threads. A caller is told only of the faults that are its own.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Arc<Host>) -> Result<T> + Send + 'static,
    ) -> Result<T, A2AError> {
        let (host, permit) = (self.host.clone(), self.workers.clone().acquire_owned().await);
        let done = tokio::task::spawn_blocking(move || (work(&host), permit).0).await;
        done.unwrap_or_else(|error| Err(error.into())).map_err(|error| {
            error.downcast().unwrap_or_else(|error| {
                tracing::error!(error = format!("{error:#}"), "a request failed");
                A2AError::internal(
                    "this peer cannot use its folder or its referee, and its log says why; try again shortly",
                )
            })
        })
    }
}

async fn agent_card(State(app): State<Arc<App>>, headers: HeaderMap) -> Response {
    let card = card(&app.host, &base(&headers), app.access.token.is_some());
    let tag = format!("\"{:.16}\"", blake3::hash(card.to_string().as_bytes()).to_hex());
    let body = if text(&headers, "if-none-match") == Some(&tag) {
        StatusCode::NOT_MODIFIED.into_response()
    } else {
        document(&card)
    };
    ([(header::CACHE_CONTROL, "max-age=60"), (header::ETAG, &tag)], body).into_response()
}

/// The document of the game that was accepted last.
async fn latest_game(State(app): State<Arc<App>>, headers: HeaderMap) -> Response {
    let latest = app.work(|host| {
        let records = host
            .folder
            .records()?
            .into_iter()
            .filter(|record| matches!(record.phase(), Some(Phase::Accepted | Phase::Completed)));
        records.filter_map(|record| host.standing(record).map(|standing| standing.game).transpose()).next().transpose()
    });
    match latest.await {
        Ok(Some(game)) => {
            let location = format!("{}/v1/logs/{}/chess", app.referee(&headers), game.log);
            ([(header::CONTENT_LOCATION, location)], document(&game.document().to_json())).into_response()
        }
        Ok(None) => (StatusCode::NOT_FOUND, "this peer has had no game yet\n").into_response(),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error}\n")).into_response(),
    }
}

pub fn answer(id: JsonRpcId, outcome: Result<Value, A2AError>) -> JsonRpcResponse {
    match outcome {
        Ok(result) => JsonRpcResponse::success(id, result),
        Err(error) => JsonRpcResponse::error(id, error.into()),
    }
}

async fn rpc(State(app): State<Arc<App>>, uri: Uri, headers: HeaderMap, body: Body) -> Response {
    let refuse = |id, error| document(&answer(id, Err(error)));
    if !app.access.admits(&headers) {
        let error =
            A2AError::invalid_request("this peer needs `Authorization: Bearer` and the token that its operator has");
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], refuse(JsonRpcId::Null, error))
            .into_response();
    }
    if text(&headers, "content-type").is_some_and(|kind| !kind.contains("json")) {
        let error = A2AError::new(a2a::error_code::CONTENT_TYPE_NOT_SUPPORTED, "send `Content-Type: application/json`");
        return refuse(JsonRpcId::Null, error);
    }
    let Ok(Ok(body)) = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, BODY_BYTES)).await else {
        return refuse(
            JsonRpcId::Null,
            A2AError::invalid_request("the body must be at most 128 KiB, and arrive within 30 seconds"),
        );
    };
    let json: Value = match serde_json::from_slice(&body) {
        Ok(json) => json,
        Err(error) => return refuse(JsonRpcId::Null, A2AError::parse_error(format!("the body is not JSON: {error}"))),
    };
    let id = serde_json::from_value(json["id"].clone()).unwrap_or(JsonRpcId::Null);
    let in_query = || uri.query()?.split('&').find_map(|pair| pair.strip_prefix("A2A-Version="));
    let version = text(&headers, a2a::SVC_PARAM_VERSION).or_else(in_query).unwrap_or_default().trim();
    let outcome = match serde_json::from_value::<JsonRpcRequest>(json).ok().filter(|request| request.jsonrpc == "2.0") {
        None => Err(A2AError::invalid_request("expected one JSON-RPC 2.0 request, with an id and a method")),
        Some(_) if !version.split('.').take(2).eq(a2a::VERSION.split('.')) => {
            Err(A2AError::version_not_supported(&format!("{}; send `A2A-Version: {}`", quoted(version), a2a::VERSION)))
        }
        Some(request) => dispatch(app.clone(), request, app.referee(&headers)).await,
    };
    outcome.unwrap_or_else(|error| refuse(id, error))
}

fn parameters<T: DeserializeOwned>(given: Option<Value>) -> Result<T, A2AError> {
    let given = given.unwrap_or(json!({}));
    if [&given, &given["configuration"]]
        .iter()
        .any(|place| place["historyLength"].as_i64().is_some_and(i64::is_negative))
    {
        return Err(A2AError::invalid_params("historyLength cannot be negative"));
    }
    serde_json::from_value(given).map_err(|error| A2AError::invalid_params(format!("{:.300}", error.to_string())))
}

async fn dispatch(app: Arc<App>, request: JsonRpcRequest, referee: String) -> Result<Response, A2AError> {
    let JsonRpcRequest { id, method, params, .. } = request;
    let result = match &*method {
        methods::SEND_MESSAGE | methods::SEND_STREAMING_MESSAGE => {
            let SendMessageRequest { message, configuration, .. } = parameters(params)?;
            let at_once = configuration.and_then(|configuration| configuration.return_immediately) == Some(true);
            let streaming = method == methods::SEND_STREAMING_MESSAGE;
            let following =
                (streaming || !at_once).then(|| Following::new(app.clone(), referee.clone())).transpose()?;
            let (standing, accepted) = app.work(move |host| host.receive(&message)).await?;
            let task = if accepted { standing.task_in(TaskState::Working, &referee) } else { standing.task(&referee) };
            match following {
                Some(following) if streaming => return Ok(following.stream(id, task, needs_caller)),
                Some(following) => json!({"task": following.until(task, needs_caller).await?}),
                None => json!({"task": task}),
            }
        }
        methods::GET_TASK => {
            let task = task_id(&parameters::<GetTaskRequest>(params)?.id)?;
            json!(app.work(move |host| host.look(task)).await?.task(&referee))
        }
        methods::SUBSCRIBE_TO_TASK => {
            let (task, following) = (
                task_id(&parameters::<SubscribeToTaskRequest>(params)?.id)?,
                Following::new(app.clone(), referee.clone())?,
            );
            return match app.work(move |host| host.look(task)).await?.task(&referee) {
                task if task.status.state.is_terminal() => {
                    Err(A2AError::unsupported_operation("that task has ended; GetTask reads it"))
                }
                task => Ok(following.stream(id, task, TaskState::is_terminal)),
            };
        }
        methods::CANCEL_TASK => {
            let task = task_id(&parameters::<CancelTaskRequest>(params)?.id)?;
            json!(app.work(move |host| host.cancel(task)).await?.task(&referee))
        }
        methods::LIST_TASKS => {
            let wanted = parameters(params)?;
            json!(app.work(move |host| list(host, &wanted, &referee)).await?)
        }
        methods::GET_EXTENDED_AGENT_CARD => {
            return Err(A2AError::unsupported_operation("this peer has only its public card"));
        }
        known if methods::is_valid(known) => return Err(A2AError::push_notification_not_supported()),
        unknown => return Err(A2AError::method_not_found(&quoted(unknown))),
    };
    Ok(document(&answer(id, Ok(result))))
}

fn needs_caller(state: &TaskState) -> bool {
    state.is_terminal() || *state == TaskState::InputRequired
}

/// The token of a page is the time and the id of the last task before it.
fn list(host: &Host, wanted: &ListTasksRequest, referee: &str) -> Result<ListTasksResponse> {
    let size = wanted.page_size.unwrap_or(50);
    anyhow::ensure!((1..=100).contains(&size), A2AError::invalid_params("pageSize is from 1 to 100"));
    let read =
        |token: &str| token.split_once('-').and_then(|(time, id)| Some((time.parse::<u64>().ok()?, id.to_owned())));
    let token = wanted.page_token.as_deref().filter(|token| !token.is_empty());
    let after = token
        .map(|token| read(token).ok_or_else(|| A2AError::invalid_params("that pageToken is not this peer's")))
        .transpose()?;
    let context = wanted.context_id.as_deref().filter(|context| !context.is_empty());
    let in_context =
        |record: &Record| record.hosted().is_some_and(|hosted| context.is_none_or(|context| context == hosted.context));
    let since = wanted.status_timestamp_after.map_or(0, |time| time.timestamp_millis().max(0).unsigned_abs());

    let mut found = Vec::new();
    for record in host.folder.records()?.into_iter().filter(in_context) {
        // A completed task's log is read only if the task is on the page.
        let (state, updated) = match record.phase() {
            Some(Phase::Completed) => (TaskState::Completed, record.updated),
            _ => host.standing(record.clone()).map(|standing| (standing.state(), standing.updated))?,
        };
        if updated >= since
            && wanted.status.as_ref().is_none_or(|only| [&state, &TaskState::Unspecified].contains(&only))
        {
            found.push(((updated, record.id.to_string()), record));
        }
    }
    found.sort_by_cached_key(|(place, _)| Reverse(place.clone()));
    let rest = &found[found.partition_point(|(place, _)| after.as_ref().is_some_and(|after| place >= after))..];
    let (page, later) = rest.split_at(rest.len().min(size.unsigned_abs() as usize));
    let shown = |task: Task| Task {
        artifacts: (wanted.include_artifacts == Some(true)).then(|| task.artifacts.unwrap_or_default()),
        ..task
    };
    Ok(ListTasksResponse {
        tasks: page
            .iter()
            .map(|(_, record)| Ok(shown(host.standing(record.clone())?.task(referee))))
            .collect::<Result<_>>()?,
        next_page_token: page
            .last()
            .filter(|_| !later.is_empty())
            .map(|((time, id), _)| format!("{time}-{id}"))
            .unwrap_or_default(),
        page_size: size,
        total_size: found.len().try_into().unwrap_or(i32::MAX),
    })
}
