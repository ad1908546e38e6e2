//! Asking a model, with tools or without.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use crate::answer::{Answer, Stop, without_thoughts};
use crate::complaint::Feature;
use crate::endpoint::Endpoint;
use crate::{Error, Prompt, Reply, Settings, Tool, cache};

/// What is added to the limit on an answer for a model that thinks first. Its thoughts count towards that limit.
const THINKING_TOKENS: u32 = 16_000;

/// A model that can be asked.
#[derive(Clone)]
pub struct Model {
    settings: Settings,
    endpoint: Endpoint,
    habits: Arc<Mutex<Habits>>,
}

/// What has been learnt of a model and its server.
#[derive(Clone, Default)]
struct Habits {
    lacks: Vec<Feature>,
    needs_room_to_think: bool,
}

/// All that a request says.
struct Question<'a> {
    prompt: &'a Prompt,
    tools: &'a [Tool],
    earlier: &'a [(Reply, String)],
}

impl Model {
    /// Checks the URL. Nothing is sent yet.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let endpoint = Endpoint::new(&settings)?;
        Ok(Self { settings, endpoint, habits: Arc::default() })
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        &self.settings.name
    }

    /// The model's answer, without its thoughts: from the cache if this model has had this prompt before. It is never empty.
    pub fn ask(&self, prompt: &Prompt) -> Result<String, Error> {
        let ask_afresh = || self.reply(&Question { prompt, tools: &[], earlier: &[] }).map(|reply| reply.text);
        let Some(folder) = &self.settings.cache else { return ask_afresh() };
        let entry = cache::Entry::new(folder, self.name(), prompt);
        let kept = match entry.read() {
            Some(kept) => kept,
            None => entry.keep(ask_afresh()?),
        };
        Ok(without_thoughts(&kept).to_owned())
    }

    /// The model's reply when it has `tools`. `earlier` holds its earlier replies to this prompt, each with what it was
    /// told in return.
    ///
    /// The reply is never cached, since a caller who asks again wants a different one. An endpoint that lacks tools
    /// is asked without them from then on.
    pub fn ask_with_tools(&self, prompt: &Prompt, tools: &[Tool], earlier: &[(Reply, String)]) -> Result<Reply, Error> {
        self.reply(&Question { prompt, tools, earlier })
    }

    /// Asks until there is a reply, or nothing is left to change in the request. A change is remembered if it has helped.
    fn reply(&self, question: &Question<'_>) -> Result<Reply, Error> {
        let mut habits = self.habits.lock().clone();
        loop {
            let request = self.request(question, &habits);
            let body = match self.endpoint.send(&request) {
                Ok(body) => body,
                Err(failure) => {
                    habits.lacks.extend(failure.lacking_feature);
                    if self.request(question, &habits) == request {
                        return Err(failure.error);
                    }
                    continue;
                }
            };
            let answer = Answer::read(self.settings.api, &body);
            let Answer { reply, stop, has_thought } =
                answer.ok_or_else(|| self.endpoint.error("gave an answer in another format; check the kind of API"))?;
            let is_empty = reply.text.trim().is_empty() && (reply.call.is_none() || question.tools.is_empty());
            // A model that talks on past the limit has answered in its first words, unless it was to call a tool.
            let is_unfinished = stop == Stop::CutOff && (is_empty || has_thought || !question.tools.is_empty());
            let problem = match stop {
                Stop::Refused(words) => format!("refused to answer ({words:.300?}); try another model"),
                _ if is_unfinished && !habits.needs_room_to_think => {
                    habits.needs_room_to_think = true;
                    continue;
                }
                _ if is_unfinished => format!(
                    "had not finished after {} tokens; use a model or a setting that thinks less",
                    limit(question.prompt, &habits)
                ),
                _ if is_empty => "gave an empty answer; try again, or try another model".to_owned(),
                _ => {
                    *self.habits.lock() = habits;
                    return Ok(reply);
                }
            };
            return Err(self.endpoint.error(problem));
        }
    }

    fn request(&self, Question { prompt, tools, earlier }: &Question<'_>, habits: &Habits) -> Value {
        let Settings { api, name, url, .. } = &self.settings;
        let has = |feature| !habits.lacks.contains(&feature);
        let mut request = api.request(name, prompt);
        request[api.limit_name(has(Feature::NewLimitName))] = limit(prompt, habits).into();
        // A call is forced only after a failed reply, because a small model that may not stop before it has made a call
        // can talk until it runs out of tokens. Some of the vendors' models refuse to be forced at all.
        let forces_call = !earlier.is_empty() && !api.is_vendor(url) && has(Feature::ForcedCall);
        api.add_tools(&mut request, if has(Feature::Tools) { tools } else { &[] }, earlier, forces_call);
        request
    }
}

fn limit(prompt: &Prompt, habits: &Habits) -> u32 {
    prompt.max_tokens.saturating_add(if habits.needs_room_to_think { THINKING_TOKENS } else { 0 })
}
