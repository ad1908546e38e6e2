//! What each of A2A's methods does.

use std::sync::Arc;

use a2a::{
    A2AError, CancelTaskRequest, GetTaskRequest, JsonRpcId, JsonRpcRequest, ListTasksRequest, SendMessageRequest,
    SubscribeToTaskRequest, Task, TaskState, methods,
};
use axum::response::Response;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wording::quoted;

use super::app::App;
use super::documents::{json_response, rpc_answer};
use super::following::Following;
use super::listing::list_tasks;
use crate::host::parse_task_id;

/// One request that is being answered.
struct Exchange {
    app: Arc<App>,
    request_id: JsonRpcId,
    /// Where the caller can reach the host's referee.
    referee_url: String,
}

pub async fn dispatch(app: Arc<App>, request: JsonRpcRequest, referee_url: String) -> Result<Response, A2AError> {
    let JsonRpcRequest { id, method, params, .. } = request;
    let exchange = Exchange { app, request_id: id, referee_url };
    match method.as_str() {
        methods::SEND_MESSAGE => exchange.send_message(parameters(params)?).await,
        methods::SEND_STREAMING_MESSAGE => exchange.send_streaming_message(parameters(params)?).await,
        methods::GET_TASK => exchange.get_task(parameters(params)?).await,
        methods::SUBSCRIBE_TO_TASK => exchange.subscribe_to_task(parameters(params)?).await,
        methods::CANCEL_TASK => exchange.cancel_task(parameters(params)?).await,
        methods::LIST_TASKS => exchange.list_tasks(parameters(params)?).await,
        methods::GET_EXTENDED_AGENT_CARD => Err(A2AError::unsupported_operation("this peer has only its public card")),
        // All the other methods of A2A are about push notifications.
        known if methods::is_valid(known) => Err(A2AError::push_notification_not_supported()),
        unknown => Err(A2AError::method_not_found(&quoted(unknown))),
    }
}

fn parameters<T: DeserializeOwned>(given: Option<Value>) -> Result<T, A2AError> {
    let given = given.unwrap_or(json!({}));
    for history_length in [&given["historyLength"], &given["configuration"]["historyLength"]] {
        if history_length.as_i64().is_some_and(i64::is_negative) {
            return Err(A2AError::invalid_params("historyLength cannot be negative"));
        }
    }
    serde_json::from_value(given).map_err(|error| A2AError::invalid_params(format!("{:.300}", error.to_string())))
}

/// Whether a task in this state will not change until the challenger does something.
fn needs_caller(state: &TaskState) -> bool {
    state.is_terminal() || *state == TaskState::InputRequired
}

impl Exchange {
    /// Unless the caller asks for an answer at once, this waits until the next step is the caller's.
    async fn send_message(self, request: SendMessageRequest) -> Result<Response, A2AError> {
        let return_immediately = request.configuration.and_then(|configuration| configuration.return_immediately);
        let task = if return_immediately == Some(true) {
            self.deliver(request.message).await?
        } else {
            let following = self.start_following()?;
            let task = self.deliver(request.message).await?;
            following.until(task, needs_caller).await?
        };
        Ok(self.success(json!({"task": task})))
    }

    async fn send_streaming_message(self, request: SendMessageRequest) -> Result<Response, A2AError> {
        let following = self.start_following()?;
        let task = self.deliver(request.message).await?;
        Ok(following.stream(self.request_id, task, needs_caller))
    }

    async fn get_task(self, request: GetTaskRequest) -> Result<Response, A2AError> {
        let id = parse_task_id(&request.id)?;
        let standing = self.app.work(move |host| host.read_and_wake(id)).await?;
        Ok(self.success(json!(standing.task(&self.referee_url))))
    }

    async fn subscribe_to_task(self, request: SubscribeToTaskRequest) -> Result<Response, A2AError> {
        let id = parse_task_id(&request.id)?;
        let following = self.start_following()?;
        let task = self.app.work(move |host| host.read_and_wake(id)).await?.task(&self.referee_url);
        if task.status.state.is_terminal() {
            return Err(A2AError::unsupported_operation("that task has ended; GetTask reads it"));
        }
        Ok(following.stream(self.request_id, task, TaskState::is_terminal))
    }

    async fn cancel_task(self, request: CancelTaskRequest) -> Result<Response, A2AError> {
        let id = parse_task_id(&request.id)?;
        let standing = self.app.work(move |host| host.cancel(id)).await?;
        Ok(self.success(json!(standing.task(&self.referee_url))))
    }

    async fn list_tasks(self, request: ListTasksRequest) -> Result<Response, A2AError> {
        let referee_url = self.referee_url.clone();
        let page = self.app.work(move |host| list_tasks(host, &request, &referee_url)).await?;
        Ok(self.success(json!(page)))
    }

    /// Gives the host a message, and returns the task as it then is.
    async fn deliver(&self, message: a2a::Message) -> Result<Task, A2AError> {
        let received = self.app.work(move |host| host.receive(&message)).await?;
        // A game that has just been accepted is first shown as working. The next reading asks for White's move.
        let state = if received.began_game { TaskState::Working } else { received.standing.state() };
        Ok(received.standing.task_in(state, &self.referee_url))
    }

    fn start_following(&self) -> Result<Following, A2AError> {
        Following::new(self.app.clone(), self.referee_url.clone())
    }

    fn success(&self, result: Value) -> Response {
        json_response(&rpc_answer(self.request_id.clone(), Ok(result)))
    }
}
