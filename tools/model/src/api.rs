//! The two wire formats.

use std::str::FromStr;

use serde_json::{Value, json};

use crate::Prompt;

/// The oldest version of Anthropic's API, which compatible servers speak too.
const ANTHROPIC_VERSION: &str = "2023-06-01";

/// A kind of endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// OpenAI's chat completions, as most local servers offer them.
    OpenAi,
    /// Anthropic's messages.
    Anthropic,
}

impl FromStr for Api {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_lowercase().as_str() {
            "openai" => Ok(Self::OpenAi),
            "anthropic" => Ok(Self::Anthropic),
            _ => Err("use `openai` or `anthropic`"),
        }
    }
}

impl Api {
    /// The vendor's own endpoint.
    pub fn default_url(self) -> &'static str {
        match self {
            Self::OpenAi => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com/v1",
        }
    }

    /// The environment variable in which the vendor's tools look for a key.
    pub fn key_variable(self) -> &'static str {
        match self {
            Self::OpenAi => "OPENAI_API_KEY",
            Self::Anthropic => "ANTHROPIC_API_KEY",
        }
    }

    /// The URL to post to, from a base with or without its `/v1`, or from that URL itself.
    pub(crate) fn endpoint(self, base: &str) -> String {
        let route = if self == Self::OpenAi { "/chat/completions" } else { "/messages" };
        let base = base.trim().trim_end_matches('/').trim_end_matches(route);
        let bare = base.matches('/').count() <= 2 || (self == Self::Anthropic && !base.ends_with("/v1"));
        format!("{base}{}{route}", if bare { "/v1" } else { "" })
    }

    pub(crate) fn is_vendor(self, url: &str) -> bool {
        self.endpoint(url) == self.endpoint(self.default_url())
    }

    pub(crate) fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        match self {
            Self::OpenAi => key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect(),
            Self::Anthropic => key
                .map(|key| ("x-api-key", key.into()))
                .into_iter()
                .chain([("anthropic-version", ANTHROPIC_VERSION.into())])
                .collect(),
        }
    }

    /// Other servers are asked for their likeliest answer. The vendors' newer models refuse a temperature, and
    /// OpenAI's refuse `max_tokens`.
    pub(crate) fn request(self, model: &str, prompt: &Prompt, url: &str) -> Value {
        let at_vendor = self.is_vendor(url);
        let mut request = json!({"model": model, "messages": prompt.messages});
        request[if at_vendor && self == Self::OpenAi { "max_completion_tokens" } else { "max_tokens" }] =
            prompt.max_tokens.into();
        if !at_vendor {
            request["temperature"] = 0.into();
        }
        match (self, request["messages"].as_array_mut()) {
            (Self::OpenAi, Some(messages)) => messages.insert(0, json!({"role": "system", "content": prompt.system})),
            _ => request["system"] = json!(prompt.system),
        }
        request
    }

    pub(crate) fn text(self, answer: &Value) -> Option<String> {
        match self {
            Self::OpenAi => answer["choices"][0]["message"]["content"].as_str().map(str::to_owned),
            Self::Anthropic => {
                Some(answer["content"].as_array()?.iter().filter_map(|block| block["text"].as_str()).collect())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_may_be_given_in_any_usual_way() {
        for base in ["http://h:1", "http://h:1/", "http://h:1/v1/", "http://h:1/v1/chat/completions"] {
            assert_eq!(Api::OpenAi.endpoint(base), "http://h:1/v1/chat/completions");
        }
        assert_eq!(Api::OpenAi.endpoint("https://h/v1beta/openai"), "https://h/v1beta/openai/chat/completions");
        assert_eq!(Api::Anthropic.endpoint("https://h/anthropic"), "https://h/anthropic/v1/messages");
    }
}
