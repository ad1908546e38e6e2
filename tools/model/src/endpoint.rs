//! Posting a request to a model's server, and trying again after a failure that may pass.

use std::time::Duration;

use backon::ExponentialBuilder;
use serde_json::Value;
use transport::{Attempt, Timeouts};
use ureq::http::Response;

use crate::{Error, Settings};

/// The longest answer that is read.
const ANSWER_BYTES: u64 = 1 << 20;
/// How many characters of a server's reason for an error are shown.
const REASON_CHARACTERS: usize = 300;
/// The pause after the first failure. Each later pause is twice the one before.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// No pause is longer than this, even if the server asks for it.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Why a request got no answer.
pub struct Failure {
    /// What the user is told.
    pub error: Error,
    /// Whether the server objected to tools, so that the same request without them may succeed.
    pub blames_tools: bool,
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
        let pauses = ExponentialBuilder::new()
            .with_min_delay(FIRST_PAUSE)
            .with_max_delay(LONGEST_PAUSE)
            .with_max_times(self.settings.retries as usize);
        transport::retry(pauses, || self.attempt(&body))
    }

    fn attempt(&self, body: &str) -> Result<Value, Attempt<Failure>> {
        let response = self.post(body).map_err(|error| Attempt::MayPass(self.unanswered(&error), None))?;
        if response.status().is_success() {
            return Ok(response.into_body());
        }
        let status = response.status().as_u16();
        let failure = self.refused(status, response.body());
        if matches!(status, 408 | 429 | 500..) {
            let asked_pause = transport::retry_after(response.headers());
            Err(Attempt::MayPass(failure, asked_pause.map(|pause| pause.min(LONGEST_PAUSE))))
        } else {
            Err(Attempt::Failed(failure))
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
        Failure { error: self.error(problem), blames_tools: false }
    }

    /// The failure of a request that was answered with an error status.
    fn refused(&self, status: u16, answer: &Value) -> Failure {
        let reason = shown_reason(answer, self.settings.key.as_deref());
        let advice = match status {
            401 | 403 => "check the API key",
            _ => "check the URL and the model's name",
        };
        Failure {
            error: self.error(format!("answered HTTP {status} ({reason}); {advice}")),
            blames_tools: blames_tools(status, answer),
        }
    }
}

/// The server's own words for an error. Both vendors put them in `error.message`, and some other servers in `error`.
fn reason_in(answer: &Value) -> Option<&str> {
    answer["error"]["message"].as_str().or(answer["error"].as_str())
}

/// Whether an answer with an error status objects to the tools in the request.
fn blames_tools(status: u16, answer: &Value) -> bool {
    // These statuses are about the key, the load or a gateway, whatever the request holds. Any other may be about
    // tools, since servers that lack them do not agree on one.
    if matches!(status, 401 | 403 | 408 | 429 | 502..=504) {
        return false;
    }
    // OpenAI's format names the parameter at fault. Neither format has a code for this error, so with other servers the
    // message is all that there is to go by.
    let parameter = answer["error"]["param"].as_str().unwrap_or_default();
    let reason = reason_in(answer).unwrap_or_default();
    parameter.starts_with("tool") || reason.to_lowercase().contains("tool")
}

/// The server's reason for an error, cut short. A server may quote the `key` that it was sent, and our message may end
/// up in a log. So the key is masked, and that is done before the cut, which could leave a part of it.
fn shown_reason(answer: &Value, key: Option<&str>) -> String {
    let reason = reason_in(answer).unwrap_or("no reason given");
    let masked = key.map_or_else(|| reason.to_owned(), |key| reason.replace(key, "…"));
    masked.chars().take(REASON_CHARACTERS).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn tools_are_blamed_only_when_the_server_objects_to_them() {
        assert!(blames_tools(400, &json!({"error": {"message": "Unsupported parameter", "param": "tool_choice"}})));
        assert!(blames_tools(400, &json!({"error": {"message": "this model does not support tools"}})));
        assert!(blames_tools(500, &json!({"error": "Tools are switched off"})));
        assert!(!blames_tools(400, &json!({"error": {"message": "the prompt is too long", "param": "messages"}})));
        assert!(!blames_tools(429, &json!({"error": {"message": "too many requests for tool-model-7b"}})));
        assert!(!blames_tools(400, &Value::Null));
    }

    #[test]
    fn no_part_of_the_key_is_shown_where_the_reason_is_cut() {
        let padding = "x".repeat(REASON_CHARACTERS - 3);
        let answer = serde_json::json!({"error": {"message": format!("{padding}secret")}});
        assert_eq!(shown_reason(&answer, Some("secret")), format!("{padding}…"));
    }
}
