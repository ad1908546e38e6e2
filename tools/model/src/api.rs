//! The two kinds of endpoint, OpenAI's and Anthropic's: their URLs and headers, and how they carry plain text.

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

    /// The URL to post to, from a base with or without its `/v1`, or from that URL itself. A query stays at its end.
    pub(crate) fn endpoint(self, base: &str) -> String {
        let route = if self == Self::OpenAi { "/chat/completions" } else { "/messages" };
        let base = base.trim();
        let (base, query) = base.split_at(base.find(['?', '#']).unwrap_or(base.len()));
        let base = base.trim_end_matches('/').trim_end_matches(route);
        let has_path = base.matches('/').count() > 2;
        let lacks_version = !has_path || (self == Self::Anthropic && !base.ends_with("/v1"));
        let version = if lacks_version { "/v1" } else { "" };
        format!("{base}{version}{route}{query}")
    }

    /// Whether `url` is the vendor's own server, and not another that speaks its format.
    pub(crate) fn is_vendor(self, url: &str) -> bool {
        self.endpoint(url) == self.endpoint(self.default_url())
    }

    pub(crate) fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let mut headers = Vec::new();
        if let Some(key) = key {
            headers.push(match self {
                Self::OpenAi => ("authorization", format!("Bearer {key}")),
                Self::Anthropic => ("x-api-key", key.into()),
            });
        }
        if self == Self::Anthropic {
            headers.push(("anthropic-version", ANTHROPIC_VERSION.into()));
        }
        headers
    }

    /// What the limit on an answer's tokens is called. OpenAI's current models refuse its older name.
    pub(crate) fn limit_name(self, knows_new_name: bool) -> &'static str {
        if self == Self::OpenAi && knows_new_name { "max_completion_tokens" } else { "max_tokens" }
    }

    /// The body of a request for an answer to `prompt`, without its limit. It has no temperature, since current models
    /// refuse one.
    pub(crate) fn request(self, model: &str, prompt: &Prompt) -> Value {
        let mut request = json!({"model": model, "messages": prompt.messages});
        match (self, request["messages"].as_array_mut()) {
            (Self::OpenAi, Some(messages)) => messages.insert(0, json!({"role": "system", "content": prompt.system})),
            _ => request["system"] = json!(prompt.system),
        }
        request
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
        for base in ["https://h/d/m?v=a/b", "https://h/d/m/?v=a/b", "https://h/d/m/chat/completions?v=a/b"] {
            assert_eq!(Api::OpenAi.endpoint(base), "https://h/d/m/chat/completions?v=a/b");
        }
        assert_eq!(Api::Anthropic.endpoint("https://h?v=a/b"), "https://h/v1/messages?v=a/b");
        assert_eq!(Api::Anthropic.endpoint("https://h/anthropic"), "https://h/anthropic/v1/messages");
    }
}
