//! Sending requests. Every request of the interface is idempotent, so any of them may be sent again.

use std::time::{Duration, Instant};

use ledger::Rejection;
use transport::{Attempt, Timeouts};
use ureq::http::header::AUTHORIZATION;
use ureq::http::{Response, StatusCode};
use ureq::{Agent, Body};
use wire::Problem;
use wording::quoted;

use crate::error::Error;

/// The wait for an answer is longer than a long poll.
const TIMEOUTS: Timeouts =
    Timeouts::UntilAnswerBegins { connect: Duration::from_secs(10), answer: Duration::from_secs(60) };
/// The pause after a busy referee's answer, if that names none.
const USUAL_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// After a broken connection, each pause is this much longer than the one before, up to the usual pause.
const PAUSE_GROWTH: Duration = Duration::from_millis(100);
/// The most that an answer which is not a stream may hold.
const ANSWER_BYTES: u64 = 256 << 20;
/// A referee or a proxy gives these to say that it cannot take the request now.
const BUSY: [StatusCode; 2] = [StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE];
/// A proxy gives these while the referee behind it is away.
const AWAY: [StatusCode; 2] = [StatusCode::BAD_GATEWAY, StatusCode::GATEWAY_TIMEOUT];

/// The way to one referee.
#[derive(Clone)]
pub struct Requests {
    agent: Agent,
    pub url: String,
    pub token: Option<String>,
    pub retries: u32,
    /// If there is one, requests are tried again for so long, and not so many times.
    pub patience: Option<Duration>,
}

/// A URL as people type it, made whole, and an HTTP agent for it. The `transport` crate says how the agent behaves.
pub fn connection(url: &str) -> Result<(String, Agent), Rejection> {
    let url = url.trim().trim_end_matches('/');
    let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
    match transport::agent_for(&url, TIMEOUTS) {
        Ok(agent) => Ok((url, agent)),
        Err(transport::BadUrl) => {
            let why = format!("{} is not one; write it like http://127.0.0.1:7300", quoted(&url));
            Err(Rejection::malformed("the URL", why))
        }
    }
}

impl Requests {
    pub fn new(url: &str) -> Result<Self, Error> {
        let (url, agent) = connection(url)?;
        Ok(Self { agent, url, token: None, retries: 3, patience: None })
    }

    pub fn unreachable(&self, cause: impl ToString) -> Error {
        Error::Unreachable { url: self.url.clone(), cause: cause.to_string() }
    }

    /// A successful response, whose body has not been read. With `body`, the request is a POST.
    pub fn send(&self, path: &str, body: Option<&[u8]>) -> Result<Response<Body>, Error> {
        // The first retry is at once, because a kept connection may just have been closed by the other end.
        let (started, retries, patience) = (Instant::now(), self.retries, self.patience);
        let may_retry = move |retry: &u32| patience.map_or(*retry < retries, |patience| started.elapsed() < patience);
        let pauses = (0..).take_while(may_retry).map(|retry| USUAL_PAUSE.min(PAUSE_GROWTH * retry));
        transport::retry(pauses, || self.attempt(path, body))
    }

    fn attempt(&self, path: &str, body: Option<&[u8]>) -> Result<Response<Body>, Attempt<Error>> {
        let response = self.send_once(path, body).map_err(|error| match error {
            ureq::Error::Io(_) => Attempt::MayPass(self.unreachable(error), None),
            _ => Attempt::Failed(self.unreachable(error)),
        })?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status if BUSY.contains(&status) => {
                let pause = transport::retry_after(response.headers()).unwrap_or(USUAL_PAUSE).min(LONGEST_PAUSE);
                Err(Attempt::MayPass(self.refusal(response), Some(pause)))
            }
            status if AWAY.contains(&status) => Err(Attempt::MayPass(self.refusal(response), None)),
            _ => Err(Attempt::Failed(self.refusal(response))),
        }
    }

    fn send_once(&self, path: &str, body: Option<&[u8]>) -> Result<Response<Body>, ureq::Error> {
        let url = format!("{}{path}", self.url);
        let authorization = self.token.iter().map(|token| format!("Bearer {token}"));
        match body {
            Some(body) => {
                let request = self.agent.post(url).content_type("application/json");
                authorization.fold(request, |request, value| request.header(AUTHORIZATION, value)).send(body)
            }
            None => {
                authorization.fold(self.agent.get(url), |request, value| request.header(AUTHORIZATION, value)).call()
            }
        }
    }

    pub fn read(&self, mut response: Response<Body>) -> Result<Vec<u8>, Error> {
        response.body_mut().with_config().limit(ANSWER_BYTES).read_to_vec().map_err(|error| self.unreachable(error))
    }

    /// The error for a response that is no success.
    fn refusal(&self, response: Response<Body>) -> Error {
        let status = response.status();
        let body = match self.read(response) {
            Ok(body) => body,
            Err(error) => return error,
        };
        match serde_json::from_slice::<Problem>(&body) {
            Ok(problem) => Error::Refused(Box::new(Problem { status: status.as_u16(), ..problem })),
            Err(_) if BUSY.contains(&status) || AWAY.contains(&status) => {
                self.unreachable(format!("a proxy answered HTTP {status}"))
            }
            Err(_) => Error::BadAnswer(format!("HTTP {status} from {}, with no problem document", self.url)),
        }
    }
}
