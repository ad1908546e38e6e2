//! Asking a model, with tools or without.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use crate::endpoint::Endpoint;
use crate::{Error, Prompt, Reply, Settings, Tool, cache};

/// A model that can be asked.
#[derive(Clone)]
pub struct Model {
    settings: Settings,
    endpoint: Endpoint,
    /// Whether the endpoint has refused a request for its tools.
    refuses_tools: Arc<AtomicBool>,
}

impl Model {
    /// Checks the URL. Nothing is sent yet.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let endpoint = Endpoint::new(&settings)?;
        Ok(Self { settings, endpoint, refuses_tools: Arc::default() })
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        &self.settings.name
    }

    /// The model's answer: from the cache if this model has had this prompt before.
    pub fn ask(&self, prompt: &Prompt) -> Result<String, Error> {
        let Some(folder) = &self.settings.cache else { return self.ask_afresh(prompt) };
        let entry = cache::Entry::new(folder, self.name(), prompt);
        match entry.read() {
            Some(kept) => Ok(kept),
            None => Ok(entry.keep(self.ask_afresh(prompt)?)),
        }
    }

    fn ask_afresh(&self, prompt: &Prompt) -> Result<String, Error> {
        let Settings { api, name, url, .. } = &self.settings;
        let answer = self.endpoint.send(&api.request(name, prompt, url)).map_err(|failure| failure.error)?;
        api.text(&answer).ok_or_else(|| self.endpoint.error("gave an answer with no text; check the kind of API"))
    }

    /// The model's reply when it has `tools`. `earlier` holds its earlier replies to this prompt, each with what it was
    /// told in return.
    ///
    /// The reply is never cached, since a caller who asks again wants a different one. An endpoint that refuses tools
    /// is asked without them from then on.
    pub fn ask_with_tools(&self, prompt: &Prompt, tools: &[Tool], earlier: &[(Reply, String)]) -> Result<Reply, Error> {
        let tools = if self.refuses_tools.load(Ordering::Relaxed) { &[] } else { tools };
        match self.endpoint.send(&self.request_with_tools(prompt, tools, earlier)) {
            Ok(answer) => {
                let reply = self.settings.api.reply(&answer);
                reply.ok_or_else(|| self.endpoint.error("gave no reply; check the kind of API"))
            }
            Err(failure) if failure.blames_tools && !tools.is_empty() => {
                self.refuses_tools.store(true, Ordering::Relaxed);
                self.ask_with_tools(prompt, &[], earlier)
            }
            Err(failure) => Err(failure.error),
        }
    }

    fn request_with_tools(&self, prompt: &Prompt, tools: &[Tool], earlier: &[(Reply, String)]) -> Value {
        let Settings { api, name, url, .. } = &self.settings;
        let mut request = api.request(name, prompt, url);
        let has_failed = !earlier.is_empty();
        // At temperature 0 a model would be likely to repeat the reply that has just failed.
        if has_failed && let Some(fields) = request.as_object_mut() {
            fields.remove("temperature");
        }
        // A call is forced only after a failed reply, because a small model that may not stop before it has made a call
        // can talk until it runs out of tokens. Some of the vendors' models refuse to be forced at all.
        let forces_call = has_failed && !api.is_vendor(url);
        api.add_tools(&mut request, tools, earlier, forces_call);
        request
    }
}
