//! Reading a server's answer: what the model said, apart from what it thought, and why it stopped.

use serde_json::Value;

use crate::{Api, Call, Reply};

/// The tags between which open models write their thoughts, if the server leaves those in the text.
const THOUGHT_TAGS: [(&str, &str); 4] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<thought>", "</thought>"), ("[THINK]", "[/THINK]")];

/// Why a model stopped.
#[derive(Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    /// It ran out of tokens.
    CutOff,
    /// It would not answer, or a filter held its answer back. The text is what it said instead.
    Refused(String),
}

/// An answer in either format.
pub struct Answer {
    pub reply: Reply,
    pub stop: Stop,
    /// Whether the model spent tokens on thought.
    pub has_thought: bool,
}

impl Answer {
    /// It is `None` unless `body` is in the format of `api`.
    pub fn read(api: Api, body: &Value) -> Option<Self> {
        let (message, reason) = match api {
            Api::OpenAi => (body["choices"][0].get("message")?, &body["choices"][0]["finish_reason"]),
            Api::Anthropic => (body.get("content").map(|_| body)?, &body["stop_reason"]),
        };
        let blocks = message["content"].as_array().map_or(&[][..], Vec::as_slice);
        let written: String = match message["content"].as_str() {
            Some(text) => text.to_owned(),
            None => {
                blocks.iter().filter(|block| !is_thought(block)).filter_map(|block| block["text"].as_str()).collect()
            }
        };
        let text = without_thoughts(&written).to_owned();

        let is_filled = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
        let has_thought = text.len() < written.len()
            || blocks.iter().any(is_thought)
            || is_filled(&message["reasoning_content"])
            || is_filled(&message["reasoning"])
            || body["usage"]["completion_tokens_details"]["reasoning_tokens"].as_u64() > Some(0);
        let refusals = [&message["refusal"]].into_iter().chain(blocks.iter().map(|block| &block["refusal"]));
        let refusal = refusals.filter(|words| is_filled(words)).find_map(Value::as_str);
        let stop = match (refusal, reason.as_str()) {
            (Some(words), _) => Stop::Refused(words.to_owned()),
            (_, Some("refusal" | "content_filter")) => Stop::Refused(text.clone()),
            (_, Some("length" | "max_tokens" | "model_context_window_exceeded")) => Stop::CutOff,
            _ => Stop::Finished,
        };
        Some(Self { reply: Reply { text, call: Call::first_in(api, message) }, stop, has_thought })
    }
}

fn is_thought(block: &Value) -> bool {
    matches!(block["type"].as_str(), Some("thinking" | "redacted_thinking" | "reasoning"))
}

/// What follows the thoughts in `text`. Their opening tag may have been in the prompt, and their end may be cut off.
pub fn without_thoughts(text: &str) -> &str {
    THOUGHT_TAGS.into_iter().fold(text, |text, (opening, closing)| {
        let after = text.rsplit_once(closing).map_or(text, |(_, after)| after.trim_start());
        after.split_once(opening).map_or(after, |(before, _)| before)
    })
}
