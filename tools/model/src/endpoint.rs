//! Posting a request to a model's server, and trying again after a failure that may pass.

use std::time::Duration;

use backon::ExponentialBuilder;
use serde_json::Value;
use transport::{Attempt, Timeouts};
use ureq::http::Response;

use crate::complaint::{Cause, Complaint, Feature};
use crate::{Error, Settings};

/// The longest answer that is read.
const ANSWER_BYTES: u64 = 8 << 20;
/// The pause after the first failure. Each later pause is twice the one before.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The same for a server that is busy, which takes longer to pass.
const FIRST_PAUSE_IF_BUSY: Duration = Duration::from_secs(1);
/// No pause is longer than this, even if the server asks for it.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Why a request got no answer.
pub struct Failure {
    /// What the user is told.
    pub error: Error,
    /// What the server objected to, if the same request without that may succeed.
    pub lacking_feature: Option<Feature>,
}

/// The URL at which a model is asked, and all that a request to it needs.
#[derive(Clone)]
pub struct Endpoint {
    url: String,
    agent: ureq::Agent,
    settings: Settings,
}

impl Endpoint {
    /// Checks the URL. Nothing is sent yet.
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let url = settings.api.endpoint(&settings.url);
        let agent = transport::agent_for(&url, Timeouts::Whole(settings.timeout))
            .map_err(|_| Error::new(&settings.url, "has no usable URL; write it like http://127.0.0.1:8080/v1"))?;
        Ok(Self { url, agent, settings: settings.clone() })
    }

    /// An error that names this endpoint.
    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error::new(&self.url, problem)
    }

    /// The server's answer to `request`, after as many tries as the settings allow.
    pub fn send(&self, request: &Value) -> Result<Value, Failure> {
        let body = request.to_string();
        let Settings { retries, .. } = self.settings;
        let pauses = |first, times: u32| {
            ExponentialBuilder::new().with_min_delay(first).with_max_delay(LONGEST_PAUSE).with_max_times(times as usize)
        };
        // The inner tries are for a fault, and the outer ones for a server that is busy.
        transport::retry(pauses(FIRST_PAUSE_IF_BUSY, retries.saturating_mul(3)), || {
            transport::retry(pauses(FIRST_PAUSE, retries), || self.attempt(&body)).map_err(Attempt::Failed)?
        })
    }

    /// One try. A server that is busy has not failed, so that is the inner error.
    fn attempt(&self, body: &str) -> Result<Result<Value, Attempt<Failure>>, Attempt<Failure>> {
        let response = self.post(body).map_err(|error| Attempt::MayPass(self.unanswered(&error), None))?;
        let Some(complaint) = Complaint::find(response.status().as_u16(), response.body()) else {
            return Ok(Ok(response.into_body()));
        };
        let asked_pause = transport::retry_after(response.headers()).map(|pause| pause.min(LONGEST_PAUSE));
        let failure = self.refused(&complaint);
        match complaint.cause() {
            Cause::Busy => Ok(Err(Attempt::MayPass(failure, asked_pause))),
            Cause::Broken => Err(Attempt::MayPass(failure, asked_pause)),
            _ => Err(Attempt::Failed(failure)),
        }
    }

    /// Sends `body` once. An answer that is not JSON is read as `null`.
    fn post(&self, body: &str) -> Result<Response<Value>, ureq::Error> {
        let mut request = self.agent.post(&self.url);
        for (name, value) in self.settings.api.headers(self.settings.key.as_deref()) {
            request = request.header(name, value);
        }
        let mut response = request.content_type("application/json").send(body)?;
        let bytes = response.body_mut().with_config().limit(ANSWER_BYTES).read_to_vec()?;
        Ok(response.map(|_| serde_json::from_slice(&bytes).unwrap_or_default()))
    }

    /// The failure of a request to which no whole answer came.
    fn unanswered(&self, error: &ureq::Error) -> Failure {
        let problem = match error {
            ureq::Error::Timeout(_) => {
                format!("did not answer in {} s; allow it more time", self.settings.timeout.as_secs())
            }
            _ => format!("cannot be reached ({error}); check that it is running"),
        };
        Failure { error: self.error(problem), lacking_feature: None }
    }

    /// The failure of a request that was answered with an error status.
    fn refused(&self, complaint: &Complaint) -> Failure {
        let reason = complaint.shown_reason(self.settings.key.as_deref());
        let cause = complaint.cause();
        Failure {
            error: self.error(format!("answered HTTP {} ({reason}); {}", complaint.status, cause.advice())),
            lacking_feature: if let Cause::Lacks(feature) = cause { Some(feature) } else { None },
        }
    }
}
