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

    /// The URL to post to, from a base with or without its `/v1`, or from that URL itself.
    pub(crate) fn endpoint(self, base: &str) -> String {
        let route = if self == Self::OpenAi { "/chat/completions" } else { "/messages" };
        let base = base.trim().trim_end_matches('/').trim_end_matches(route);
        let has_path = base.matches('/').count() > 2;
        let lacks_version = !has_path || (self == Self::Anthropic && !base.ends_with("/v1"));
        if lacks_version { format!("{base}/v1{route}") } else { format!("{base}{route}") }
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

    /// The body of a request for an answer to `prompt`.
    pub(crate) fn request(self, model: &str, prompt: &Prompt, url: &str) -> Value {
        let at_vendor = self.is_vendor(url);
        let mut request = json!({"model": model, "messages": prompt.messages});
        // OpenAI's newer models refuse `max_tokens`, which is the name that other servers know.
        let limit = if at_vendor && self == Self::OpenAi { "max_completion_tokens" } else { "max_tokens" };
        request[limit] = prompt.max_tokens.into();
        // Temperature 0 asks for the likeliest answer. Both vendors' newer models refuse any temperature.
        if !at_vendor {
            request["temperature"] = 0.into();
        }
        match (self, request["messages"].as_array_mut()) {
            (Self::OpenAi, Some(messages)) => messages.insert(0, json!({"role": "system", "content": prompt.system})),
            _ => request["system"] = json!(prompt.system),
        }
        request
    }

    /// What the model said in `answer`.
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
