//! What a server's error means. Servers agree on no codes, so mostly their words must tell.

use serde_json::Value;

/// How many characters of a server's reason are shown.
const REASON_CHARACTERS: usize = 300;
/// The codes and words for an account that has run out of credit.
const NO_CREDIT: [&str; 5] =
    ["insufficient_quota", "billing_error", "credit balance", "insufficient balance", "insufficient credits"];
/// The words by which servers say that they lack something.
const LACKS: [&str; 12] = [
    "not support",
    "n't support",
    "unsupported",
    "that support",
    "not enabled",
    "disabled",
    "switched off",
    "requires --",
    "not permitted",
    "extra_forbidden",
    "unrecognized",
    "unknown",
];

/// A part of a request that a server may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// `max_completion_tokens`, which older servers call `max_tokens`.
    NewLimitName,
    /// Making the model call a tool.
    ForcedCall,
    Tools,
}

/// Why a server did not answer a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    BadKey,
    NoCredit,
    /// It has too much to do, or we have asked too often.
    Busy,
    /// It, or a gateway before it, has a fault of its own.
    Broken,
    Lacks(Feature),
    NotFound,
    BadRequest,
}

impl Cause {
    pub fn advice(self) -> &'static str {
        match self {
            Self::BadKey => "check the API key",
            Self::NoCredit => "the account has no credit or quota left, so add some or use another key",
            Self::Busy => "it stayed busy, so try again later",
            Self::Broken => "the fault is on its side, so try again later",
            Self::NotFound => "check the URL and the model's name",
            Self::Lacks(_) | Self::BadRequest => "check the model's name and the kind of API",
        }
    }
}

/// An error that a server has sent.
pub struct Complaint {
    pub status: u16,
    /// The object that describes it, or only a text.
    error: Value,
}

impl Complaint {
    /// The error in an answer, if it is one. Some gateways send an error with the status 200, and some put it in an array.
    pub fn find(status: u16, body: &Value) -> Option<Self> {
        let body = body.get(0).unwrap_or(body);
        let error = [&body["error"], &body["choices"][0]["error"]].into_iter().find(|error| !error.is_null());
        if !(200..300).contains(&status) {
            return Some(Self { status, error: error.unwrap_or(body).clone() });
        }
        let own_status = error?["code"].as_u64().and_then(|code| code.try_into().ok());
        Some(Self { status: own_status.unwrap_or(status), error: error?.clone() })
    }

    fn reason(&self) -> String {
        let words =
            [&self.error["message"], &self.error["detail"], &self.error].into_iter().find(|part| !part.is_null());
        words.map_or("no reason given".into(), |words| words.as_str().map_or_else(|| words.to_string(), str::to_owned))
    }

    /// The reason, cut short. A server may quote the `key` that it was sent, and our message may end up in a log. So the
    /// key is masked, and that is done before the cut, which could leave a part of it.
    pub fn shown_reason(&self, key: Option<&str>) -> String {
        let masked = key.map_or_else(|| self.reason(), |key| self.reason().replace(key, "…"));
        masked.chars().take(REASON_CHARACTERS).collect()
    }

    pub fn cause(&self) -> Cause {
        let whole = self.error.to_string().to_lowercase();
        match self.status {
            _ if self.status == 402 || NO_CREDIT.iter().any(|words| whole.contains(words)) => Cause::NoCredit,
            401 | 403 => Cause::BadKey,
            429 | 503 | 529 => Cause::Busy,
            _ if let Some(feature) = self.lacking_feature() => Cause::Lacks(feature),
            408 | 409 | 500.. => Cause::Broken,
            300..=399 | 404 | 405 => Cause::NotFound,
            _ => Cause::BadRequest,
        }
    }

    fn lacking_feature(&self) -> Option<Feature> {
        let reason = self.reason().to_lowercase();
        let said = format!("{} {reason}", self.error["param"].as_str().unwrap_or_default());
        // Only whole words count, since a model may be called `tool-model`.
        let names = |word: &str| said.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).any(|one| one == word);
        let lacks = LACKS.iter().any(|words| reason.contains(words));
        if names("tool_choice") {
            Some(Feature::ForcedCall)
        } else if lacks && names("max_completion_tokens") {
            Some(Feature::NewLimitName)
        } else {
            let phrases = ["tool use", "tool call", "tool choice", "function call"];
            let is_of_tools = names("tools") || phrases.iter().any(|phrase| reason.contains(phrase));
            (lacks && is_of_tools).then_some(Feature::Tools)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn tools_are_blamed_only_when_the_server_lacks_them() {
        let cause = |status, words: &str| Complaint::find(status, &json!({"error": words})).unwrap().cause();
        for (status, words) in [
            (400, "this model does not support tools"),
            (500, "Tools are switched off"),
            (500, "tools param requires --jinja flag"),
            (400, "\"auto\" tool choice requires --enable-auto-tool-choice"),
            (404, "No endpoints found that support tool use."),
        ] {
            assert_eq!(cause(status, words), Cause::Lacks(Feature::Tools), "{words}");
        }
        for words in [
            "Function call is missing a thought_signature. This is required for tools to work correctly",
            "unknown model tool-model-7b",
            "tool_use ids were found without tool_result blocks",
            "the prompt and its tools are too long",
        ] {
            assert_eq!(cause(400, words), Cause::BadRequest, "{words}");
        }
        assert_eq!(
            cause(400, "Thinking may not be enabled when tool_choice forces tool use."),
            Cause::Lacks(Feature::ForcedCall)
        );
    }

    #[test]
    fn no_part_of_the_key_is_shown_where_the_reason_is_cut() {
        let padding = "x".repeat(REASON_CHARACTERS - 3);
        let complaint = Complaint::find(400, &json!({"error": {"message": format!("{padding}secret")}})).unwrap();
        assert_eq!(complaint.shown_reason(Some("secret")), format!("{padding}…"));
    }
}
