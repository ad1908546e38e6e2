//! Which model to ask, and how to reach it.

use std::path::PathBuf;
use std::time::Duration;

use crate::Api;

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
    /// How often to try again after a failure that may pass. A server that says it is busy gets three times as many.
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

    /// A model at `url`, or at its vendor's, with the key in `COUNTERSIGN_MODEL_KEY`. If that is not set, the vendor's own
    /// variable is read, but only when no `url` is given, so that the vendor's key is never sent to anyone else.
    pub fn from_environment(api: Api, name: &str, url: Option<&str>) -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let mut key = variable("COUNTERSIGN_MODEL_KEY");
        if key.is_none() && url.is_none() {
            key = variable(api.key_variable());
        }
        Self { url: url.unwrap_or(api.default_url()).into(), key, ..Self::new(api, name) }
    }
}
