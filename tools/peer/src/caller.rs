//! The calls that a player makes to a peer.

use std::io::{BufRead, BufReader};
use std::time::{Duration, Instant};

use a2a::{
    AgentCard, JsonRpcRequest, JsonRpcResponse, Message, Part, Role, SendMessageResponse, Task, TaskState, methods,
};
use anyhow::{Context, Result, bail, ensure};
use backon::{BlockingRetryable, ConstantBuilder};
use ledger::LogId;
use player::Link;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::uri::{Authority, Scheme};
use ureq::http::{Response, Uri};

use crate::conventions::{CARD_PATH, LATEST_GAME_PATH};
use crate::record::Address;

/// The largest answer that is read.
const ANSWER_BYTES: u64 = 4 << 20;
/// The limit on a whole request, up to the last byte of its answer.
const TIMEOUT: Duration = Duration::from_secs(60);
/// How long a peer that has just been started may take to listen, and how often it is tried meanwhile.
const LONGEST_START: Duration = Duration::from_secs(3);
const START_PAUSE: Duration = Duration::from_millis(100);

/// A peer did not answer. Whatever was being sent can be sent again.
#[derive(Debug, thiserror::Error)]
#[error("cannot reach the peer at {url} ({cause}); check the URL, and that `referee peer` is running there")]
pub struct Unreachable {
    url: String,
    cause: String,
}

/// A peer whose card has been read.
#[derive(Clone)]
pub struct Caller {
    agent: ureq::Agent,
    /// The peer as the user named it.
    pub address: Address,
    /// Where its card says to call.
    endpoint: String,
}

impl Unreachable {
    fn new(url: &str, cause: impl ToString) -> Self {
        Self { url: url.into(), cause: cause.to_string() }
    }
}

/// Reads the whole answer to a request that was `sent` to the peer at `url`.
fn read_answer(url: &str, sent: Result<Response<ureq::Body>, ureq::Error>) -> Result<Response<Vec<u8>>, Unreachable> {
    let (head, mut body) = sent.map_err(|error| Unreachable::new(url, error))?.into_parts();
    let bytes = body.with_config().limit(ANSWER_BYTES).read_to_vec().map_err(|error| Unreachable::new(url, error))?;
    Ok(Response::from_parts(head, bytes))
}

fn get(agent: &ureq::Agent, url: &str, path: &str) -> Result<Response<Vec<u8>>, Unreachable> {
    let request = agent.get(format!("{url}{path}")).config().timeout_global(Some(TIMEOUT)).build();
    read_answer(url, request.call())
}

/// The game that the peer at `url` accepted last.
pub fn latest_game(url: &str) -> Result<Link> {
    let (url, agent) = client::connection(url)?;
    let response = get(&agent, &url, LATEST_GAME_PATH)?;
    let location = response.headers().get("content-location").and_then(|location| location.to_str().ok());
    let link = location.and_then(Link::parse);
    link.with_context(|| format!("{url} is not a peer that has had a game; give a peer's URL, or a game's"))
}

/// Where `card` says to call with JSON-RPC, in this version of A2A.
fn rpc_endpoint(card: AgentCard) -> Option<String> {
    let usable = card.supported_interfaces.into_iter().find(|interface| {
        interface.protocol_binding == a2a::TRANSPORT_PROTOCOL_JSONRPC
            && interface.protocol_version.starts_with(a2a::VERSION)
    });
    usable.map(|interface| interface.url)
}

/// The scheme, host and port of a URL.
fn site(url: &str) -> Option<(Option<Scheme>, Option<Authority>)> {
    let uri: Uri = url.parse().ok()?;
    Some((uri.scheme().cloned(), uri.authority().cloned()))
}

impl Caller {
    /// Reads the peer's card.
    pub fn find(Address { url, token }: Address) -> Result<Self> {
        let (url, agent) = client::connection(url.trim().trim_end_matches(CARD_PATH))?;
        let response = get(&agent, &url, CARD_PATH)?;
        let Ok(card) = serde_json::from_slice(response.body()) else {
            bail!("{url} serves no A2A 1.0 agent card; give the URL that `referee peer` printed")
        };
        let endpoint = rpc_endpoint(card).with_context(|| format!("{url} does not speak A2A 1.0 over JSON-RPC"))?;
        // Otherwise a card could have the calls, and the token with them, sent anywhere.
        ensure!(
            site(&endpoint) == site(&url),
            "the card at {url} points to another site, {endpoint:.200}; if you trust that one, give its URL"
        );
        Ok(Self { agent, address: Address { url, token }, endpoint })
    }

    /// Reads the card of a peer that may have been started only a moment ago.
    pub fn await_start(address: &Address) -> Result<Self> {
        let started = Instant::now();
        let find = || Self::find(address.clone());
        find.retry(ConstantBuilder::new().with_delay(START_PAUSE).without_max_times())
            .when(|error| error.is::<Unreachable>() && started.elapsed() < LONGEST_START)
            .call()
    }

    fn post(&self, method: &str, parameters: Value) -> Result<Response<ureq::Body>, ureq::Error> {
        let mut request = self.agent.post(&self.endpoint).config().timeout_global(Some(TIMEOUT)).build();
        if let Some(token) = &self.address.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let request = request.header(a2a::SVC_PARAM_VERSION, a2a::VERSION).content_type("application/json");
        request.send(json!(JsonRpcRequest::new(1.into(), method, Some(parameters))).to_string())
    }

    /// Follows a task's stream, and says whether the task has stopped being `submitted`. If not, the peer has no streams,
    /// or this one has ended first.
    pub fn await_answer(&self, id: LogId) -> bool {
        let Ok(response) = self.post(methods::SUBSCRIBE_TO_TASK, json!({"id": id})) else { return false };
        let lines = BufReader::new(response.into_body().into_with_config().limit(ANSWER_BYTES).reader()).lines();
        let mut events =
            lines.map_while(Result::ok).filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok());
        events.any(|event: Value| event["result"]["task"]["status"]["state"] != json!(TaskState::Submitted))
    }

    fn call<T: DeserializeOwned>(&self, method: &str, parameters: Value) -> Result<T> {
        let url = &self.address.url;
        let response = read_answer(url, self.post(method, parameters))?;
        ensure!(response.status() != 401, "the peer at {url} needs its operator's token; give it with --token");
        match serde_json::from_slice(response.body()) {
            Ok(JsonRpcResponse { error: Some(error), .. }) if error.code != a2a::error_code::INTERNAL_ERROR => {
                bail!("the peer at {url} refused {method}: {:.500}", error.message)
            }
            Ok(JsonRpcResponse { result: Some(result), .. }) => match serde_json::from_value(result) {
                Ok(answer) => Ok(answer),
                Err(_) => bail!("the peer at {url} gave an answer to {method} that is not A2A 1.0"),
            },
            // This is a fault of the peer's own or of a proxy before it, and may pass.
            _ => Err(Unreachable::new(url, format!("it failed, with HTTP {}", response.status())).into()),
        }
    }

    pub fn task(&self, id: LogId) -> Result<Task> {
        self.call(methods::GET_TASK, json!({"id": id}))
    }

    /// Sends a message, on a task or as a challenge, and does not wait for the peer's move.
    pub fn send(&self, task: Option<LogId>, parts: Vec<Part>) -> Result<Task> {
        let message = Message { task_id: task.map(|id| id.to_string()), ..Message::new(Role::User, parts) };
        let parameters = json!({"message": message, "configuration": {"returnImmediately": true}});
        match self.call(methods::SEND_MESSAGE, parameters)? {
            SendMessageResponse::Task(task) => Ok(task),
            SendMessageResponse::Message(reply) => {
                let text = reply.text().unwrap_or_default();
                bail!("the agent at {} does not play chess this way; it says: {text:.500}", self.address.url)
            }
        }
    }
}
