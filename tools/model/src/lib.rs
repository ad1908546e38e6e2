//! One small client for language models: any OpenAI-compatible or Anthropic endpoint, with tools, a timeout, retries, and a
//! cache on disk by prompt. What a model says is untrusted text.

mod api;
mod cache;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use api::Api;
use serde::Serialize;
use serde_json::Value;
pub use tools::{Call, Reply, Tool};

const ANSWER_BYTES: u64 = 1 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Which model, where, and how patiently.
#[derive(Clone)]
pub struct Settings {
    /// The kind of endpoint.
    pub api: Api,
    /// The model's name there.
    pub name: String,
    /// The endpoint's base URL.
    pub url: String,
    /// Its key, if it needs one.
    pub key: Option<String>,
    /// The longest wait for one answer.
    pub timeout: Duration,
    /// How often to try again after a failure that may pass.
    pub retries: u32,
    /// The folder in which answers are kept.
    pub cache: Option<PathBuf>,
}

impl Settings {
    /// A model at its vendor's endpoint, with no key and no cache.
    pub fn new(api: Api, name: &str) -> Self {
        Self {
            api,
            name: name.into(),
            url: api.default_url().into(),
            key: None,
            timeout: Duration::from_secs(120),
            retries: 2,
            cache: None,
        }
    }

    /// A model at `url`, or at its vendor's, with the key in `COUNTERSIGN_MODEL_KEY`. Failing that, the vendor's own
    /// variable is read, but its key goes to that vendor alone.
    pub fn from_environment(api: Api, name: &str, url: Option<&str>) -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let key = variable("COUNTERSIGN_MODEL_KEY").or(variable(api.key_variable()).filter(|_| url.is_none()));
        Self { url: url.unwrap_or(api.default_url()).into(), key, ..Self::new(api, name) }
    }
}

/// One turn of a conversation.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "role", content = "content", rename_all = "lowercase")]
pub enum Message {
    /// What is said to the model.
    User(String),
    /// What it said.
    Assistant(String),
}

/// Everything that decides an answer, but the model.
#[derive(Clone, Debug, Serialize)]
pub struct Prompt {
    /// The standing instructions.
    pub system: String,
    /// The conversation so far, ending with the user's turn.
    pub messages: Vec<Message>,
    /// The longest answer.
    pub max_tokens: u32,
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the model at {url} {problem}")]
pub struct Error {
    url: String,
    problem: String,
}

/// A model that can be asked.
#[derive(Clone)]
pub struct Model {
    settings: Settings,
    endpoint: String,
    agent: ureq::Agent,
    /// Whether the endpoint has refused a request for its tools.
    refuses_tools: Arc<AtomicBool>,
}

impl Model {
    /// Checks the URL. Nothing is sent yet.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let endpoint = settings.api.endpoint(&settings.url);
        let uri =
            endpoint.parse::<ureq::http::Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let Some(host) = uri.as_ref().and_then(|uri| uri.host()) else {
            return Err(Error {
                url: settings.url,
                problem: "has no usable URL; write it like http://127.0.0.1:8080/v1".into(),
            });
        };
        let mut config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(settings.timeout));
        if ["localhost", "127.0.0.1", "[::1]"].contains(&host) {
            config = config.proxy(None);
        }
        Ok(Self { agent: config.build().into(), settings, endpoint, refuses_tools: Arc::default() })
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        &self.settings.name
    }

    /// The model's answer: from the cache if this model has had this prompt before.
    pub fn ask(&self, prompt: &Prompt) -> Result<String, Error> {
        let entry = self.settings.cache.as_deref().map(|folder| cache::Entry::new(folder, self.name(), prompt));
        if let Some(kept) = entry.as_ref().and_then(cache::Entry::read) {
            return Ok(kept);
        }
        let answer = self.send(&self.settings.api.request(self.name(), prompt, &self.settings.url).to_string())?;
        let text = self
            .settings
            .api
            .text(&answer)
            .ok_or_else(|| self.error("gave an answer with no text; check the kind of API"))?;
        Ok(entry.into_iter().fold(text, |text, entry| entry.keep(text)))
    }

    /// The model's reply when it has `tools`, after its `earlier` replies to this prompt and what each was told. Whoever asks
    /// again wants another, so it is never cached, and only the first is the model's likeliest. An endpoint that
    /// refuses tools is asked without them from then on.
    pub fn ask_with_tools(&self, prompt: &Prompt, tools: &[Tool], earlier: &[(Reply, String)]) -> Result<Reply, Error> {
        let Settings { api, name, url, .. } = &self.settings;
        let mut request = api.request(name, prompt, url);
        if let Some(request) = request.as_object_mut().filter(|_| !earlier.is_empty()) {
            request.remove("temperature");
        }
        let tools = if self.refuses_tools.load(Ordering::Relaxed) { &[] } else { tools };
        api.add_tools(&mut request, tools, earlier, !api.is_vendor(url) && !earlier.is_empty());
        match self.send(&request.to_string()) {
            Err(error) if !tools.is_empty() && error.problem.to_lowercase().contains("tool") => {
                self.refuses_tools.store(true, Ordering::Relaxed);
                self.ask_with_tools(prompt, &[], earlier)
            }
            answer => api.reply(&answer?).ok_or_else(|| self.error("gave no reply; check the kind of API")),
        }
    }

    fn error(&self, problem: impl Into<String>) -> Error {
        Error { url: self.endpoint.clone(), problem: problem.into() }
    }

    fn send(&self, body: &str) -> Result<Value, Error> {
        let mut attempt = 0;
        loop {
            let (problem, pause) = match self.once(body) {
                Ok((200..300, _, answer)) => return Ok(answer),
                Ok((status, asked, answer)) => {
                    let said: String = answer["error"]["message"]
                        .as_str()
                        .or(answer["error"].as_str())
                        .unwrap_or("no reason given")
                        .chars()
                        .take(300)
                        .collect();
                    let said = self.settings.key.as_ref().map_or(said.clone(), |key| said.replace(key, "…"));
                    let advice = if matches!(status, 401 | 403) {
                        "check the API key"
                    } else {
                        "check the URL and the model's name"
                    };
                    let problem = format!("answered HTTP {status} ({said}); {advice}");
                    if !matches!(status, 408 | 429 | 500..) {
                        return Err(self.error(problem));
                    }
                    (problem, asked)
                }
                Err(ureq::Error::Timeout(_)) => {
                    (format!("did not answer in {} s; allow it more time", self.settings.timeout.as_secs()), None)
                }
                Err(error) => (format!("cannot be reached ({error}); check that it is running"), None),
            };
            if attempt == self.settings.retries {
                return Err(self.error(problem));
            }
            std::thread::sleep(pause.unwrap_or(FIRST_PAUSE * (1 << attempt.min(8))).min(LONGEST_PAUSE));
            attempt += 1;
        }
    }

    /// The status, the pause that the endpoint asks for, and its JSON.
    fn once(&self, body: &str) -> Result<(u16, Option<Duration>, Value), ureq::Error> {
        let headers = self.settings.api.headers(self.settings.key.as_deref());
        let request = headers
            .into_iter()
            .fold(self.agent.post(&self.endpoint), |request, (name, value)| request.header(name, value));
        let mut response = request.content_type("application/json").send(body)?;
        let pause = response
            .headers()
            .get("retry-after")
            .and_then(|value| value.to_str().ok()?.parse().ok())
            .map(Duration::from_secs);
        let bytes = response.body_mut().with_config().limit(ANSWER_BYTES).read_to_vec()?;
        Ok((response.status().as_u16(), pause, serde_json::from_slice(&bytes).unwrap_or_default()))
    }
}
