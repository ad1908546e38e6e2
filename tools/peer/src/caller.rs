//! The calls that a player makes to a peer.

use std::time::{Duration, Instant};

use a2a::{AgentCard, JsonRpcRequest, JsonRpcResponse, Message, Part, Role, SendMessageResponse, Task, methods};
use anyhow::{Context, Result, bail, ensure};
use ledger::LogId;
use player::Link;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::{Response, Uri};

use crate::card::CARD_PATH;
use crate::folder::Address;

const ANSWER_BYTES: u64 = 4 << 20;
const TIMEOUT: Duration = Duration::from_secs(60);
const START: Duration = Duration::from_secs(3);

/// A peer did not answer. Whatever was being sent can be sent again.
#[derive(Debug, thiserror::Error)]
#[error("cannot reach the peer at {url} ({cause}); check the URL, and that `referee peer` is running there")]
pub struct Unreachable {
    url: String,
    cause: String,
}

#[derive(Clone)]
pub struct Caller {
    agent: ureq::Agent,
    /// The peer as the user named it.
    pub address: Address,
    /// Where its card says to call.
    endpoint: String,
}

fn whole(url: &str, sent: Result<Response<ureq::Body>, ureq::Error>) -> Result<Response<Vec<u8>>, Unreachable> {
    let read = sent.and_then(|mut response| {
        let body = response.body_mut().with_config().limit(ANSWER_BYTES).read_to_vec()?;
        Ok(response.map(|_| body))
    });
    read.map_err(|error| Unreachable { url: url.into(), cause: error.to_string() })
}

fn get(agent: &ureq::Agent, url: &str, path: &str) -> Result<Response<Vec<u8>>, Unreachable> {
    whole(url, agent.get(format!("{url}{path}")).config().timeout_global(Some(TIMEOUT)).build().call())
}

/// The game that the peer at `url` accepted last.
pub fn latest_game(url: &str) -> Result<Link> {
    let (url, agent) = client::connection(url)?;
    let response = get(&agent, &url, "/chess")?;
    let link = response.headers().get("content-location").and_then(|location| Link::parse(location.to_str().ok()?));
    link.with_context(|| format!("{url} is not a peer that has had a game; give a peer's URL, or a game's"))
}

impl Caller {
    /// Reads the peer's card.
    pub fn find(Address { url, token }: Address) -> Result<Self> {
        let (url, agent) = client::connection(url.trim().trim_end_matches(CARD_PATH))?;
        let card = serde_json::from_slice::<AgentCard>(get(&agent, &url, CARD_PATH)?.body());
        let card = card
            .ok()
            .with_context(|| format!("{url} serves no A2A 1.0 agent card; give the URL that `referee peer` printed"))?;
        let usable = |way: &a2a::AgentInterface| {
            way.protocol_binding == a2a::TRANSPORT_PROTOCOL_JSONRPC && way.protocol_version.starts_with(a2a::VERSION)
        };
        let endpoint = card
            .supported_interfaces
            .into_iter()
            .find(usable)
            .with_context(|| format!("{url} does not speak A2A 1.0 over JSON-RPC"))?
            .url;
        let site = |url: &str| url.parse::<Uri>().ok().map(|uri| (uri.scheme().cloned(), uri.authority().cloned()));
        ensure!(
            site(&endpoint) == site(&url),
            "the card at {url} points to another site, {endpoint:.200}; if you trust that one, give its URL"
        );
        Ok(Self { agent, address: Address { url, token }, endpoint })
    }

    /// The same, for a peer that may have been started a moment ago.
    pub fn await_start(address: &Address) -> Result<Self> {
        let started = Instant::now();
        loop {
            match Self::find(address.clone()) {
                Err(error) if error.is::<Unreachable>() && started.elapsed() < START => std::thread::sleep(START / 30),
                found => return found,
            }
        }
    }

    fn call<T: DeserializeOwned>(&self, method: &str, parameters: Value) -> Result<T> {
        let (url, request) =
            (&self.address.url, self.agent.post(&self.endpoint).config().timeout_global(Some(TIMEOUT)).build());
        let request = self
            .address
            .token
            .iter()
            .fold(request, |request, token| request.header("authorization", format!("Bearer {token}")));
        let body = json!(JsonRpcRequest::new(1.into(), method, Some(parameters))).to_string();
        let response = whole(
            url,
            request.header(a2a::SVC_PARAM_VERSION, a2a::VERSION).content_type("application/json").send(body),
        )?;
        ensure!(response.status() != 401, "the peer at {url} needs its operator's token; give it with --token");
        match serde_json::from_slice(response.body()) {
            Ok(JsonRpcResponse { error: Some(error), .. }) if error.code != a2a::error_code::INTERNAL_ERROR => {
                bail!("the peer at {url} refused {method}: {:.500}", error.message)
            }
            Ok(JsonRpcResponse { result: Some(result), .. }) => serde_json::from_value(result)
                .ok()
                .with_context(|| format!("the peer at {url} gave an answer to {method} that is not A2A 1.0")),
            _ => {
                Err(Unreachable { url: url.clone(), cause: format!("it failed, with HTTP {}", response.status()) }
                    .into())
            }
        }
    }

    pub fn task(&self, id: LogId) -> Result<Task> {
        self.call(methods::GET_TASK, json!({"id": id}))
    }

    /// Sends a message, on a task or as a challenge, and does not wait for the peer's move.
    pub fn send(&self, task: Option<LogId>, parts: Vec<Part>) -> Result<Task> {
        let message = Message { task_id: task.map(|id| id.to_string()), ..Message::new(Role::User, parts) };
        match self
            .call(methods::SEND_MESSAGE, json!({"message": message, "configuration": {"returnImmediately": true}}))?
        {
            SendMessageResponse::Task(task) => Ok(task),
            SendMessageResponse::Message(said) => {
                bail!(
                    "the agent at {} does not play chess this way; it says: {:.500}",
                    self.address.url,
                    said.text().unwrap_or_default()
                )
            }
        }
    }
}
