//! Requests and retries. Every request of the interface is idempotent, so any of them may be sent again.

use std::time::Duration;

use contract_lang::text::quoted;
use ledger::Rejection;
use ureq::http::{Response, Uri};
use ureq::{Agent, Body};

use crate::{Error, Problem};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than a long poll.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// The most that an answer which is not a stream may hold.
const ANSWER_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub struct Transport {
    agent: Agent,
    pub url: String,
    pub token: Option<String>,
    pub retries: u32,
}

/// A URL as people type it, made whole, and an HTTP agent for it. The agent follows no redirect, takes no error status for
/// a failure, and reaches this machine without a proxy.
pub fn connection(url: &str) -> Result<(String, Agent), Rejection> {
    let url = url.trim().trim_end_matches('/');
    let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
    let parsed = url.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    let Some(host) = parsed.as_ref().and_then(Uri::host) else {
        return Err(Rejection::malformed(
            "the URL",
            format!("{} is not one; write it like http://127.0.0.1:7300", quoted(&url)),
        ));
    };
    let mut config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_recv_response(Some(ANSWER_TIMEOUT));
    if host == "localhost"
        || host.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
    {
        config = config.proxy(None);
    }
    Ok((url, config.build().into()))
}

impl Transport {
    pub fn new(url: &str) -> Result<Self, Error> {
        let (url, agent) = connection(url)?;
        Ok(Self { agent, url, token: None, retries: 3 })
    }

    pub fn unreachable(&self, cause: impl ToString) -> Error {
        Error::Unreachable { url: self.url.clone(), cause: cause.to_string() }
    }

    /// A successful response, whose body has not been read. With `body`, the request is a POST.
    pub fn send(&self, path: &str, body: Option<&[u8]>) -> Result<Response<Body>, Error> {
        let mut attempt = 0;
        loop {
            let (error, pause) = match self.once(path, body) {
                Ok(response) if response.status().is_success() => return Ok(response),
                Ok(response) => {
                    let busy = matches!(response.status().as_u16(), 429 | 503);
                    let seconds =
                        response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
                    (self.problem(response), busy.then(|| Duration::from_secs(seconds.unwrap_or(1)).min(LONGEST_PAUSE)))
                }
                // The first retry is at once: a kept connection may just have been closed by the other end.
                Err(error @ ureq::Error::Io(_)) => {
                    (self.unreachable(error), Some(Duration::from_millis(100) * attempt))
                }
                Err(error) => (self.unreachable(error), None),
            };
            attempt += 1;
            std::thread::sleep(pause.filter(|_| attempt <= self.retries).ok_or(error)?);
        }
    }

    fn once(&self, path: &str, body: Option<&[u8]>) -> Result<Response<Body>, ureq::Error> {
        let url = format!("{}{path}", self.url);
        let Some(body) = body else { return self.agent.get(url).call() };
        let mut request = self.agent.post(url).content_type("application/json");
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        request.send(body)
    }

    pub fn read(&self, mut response: Response<Body>) -> Result<Vec<u8>, Error> {
        response.body_mut().with_config().limit(ANSWER_BYTES).read_to_vec().map_err(|error| self.unreachable(error))
    }

    fn problem(&self, response: Response<Body>) -> Error {
        let status = response.status();
        match self.read(response).map(|body| serde_json::from_slice::<Problem>(&body)) {
            Ok(Ok(problem)) => Box::new(Problem { status: status.as_u16(), ..problem }).into(),
            Ok(Err(_)) => Error::BadAnswer(format!("HTTP {status} from {}, with no problem document", self.url)),
            Err(error) => error,
        }
    }
}
