//! Turning each kind of failure into an RFC 9457 problem document.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use ledger::Rejection;
use ledger::store::StoreError;
use serde_json::{Map, json};

use crate::logs::{Error, is_clock_doubt};

/// A failed request's answer.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct Problem(wire::Problem);

impl Problem {
    /// A problem with a stable `code`. `detail` gives the cause and the fix.
    pub fn new(status: StatusCode, code: &str, detail: impl ToString) -> Self {
        let problem = wire::Problem {
            status: status.as_u16(),
            code: code.to_owned(),
            detail: detail.to_string(),
            rules: Vec::new(),
            members: Map::new(),
        };
        Self(problem).with("type", "about:blank").with("title", status.canonical_reason())
    }

    /// What was asked for does not exist.
    pub fn not_found(detail: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", detail)
    }

    /// A game's route was asked about a log that is no game.
    pub fn no_game() -> Self {
        Self::not_found("this log holds stand-alone contracts, so it has no game")
    }

    /// The server has no room for the request.
    pub fn overloaded() -> Self {
        let detail = "the referee has too much to do; send the same request again shortly";
        Self::new(StatusCode::TOO_MANY_REQUESTS, "busy", detail)
    }

    /// The server was told to stop while the request waited.
    pub fn stopping() -> Self {
        let detail = "the referee is stopping; send the same request again shortly";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", detail)
    }

    /// The server is at fault. `error` goes to its log, and not to the client.
    pub fn internal(error: &dyn std::error::Error) -> Self {
        tracing::error!(%error, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "the referee failed; its log says why")
    }

    pub(super) fn is_bad_signature(&self) -> bool {
        self.0.code == "bad_signature"
    }

    fn with(mut self, name: &str, value: impl serde::Serialize) -> Self {
        self.0.members.insert(name.to_owned(), json!(value));
        self
    }
}

impl From<Rejection> for Problem {
    fn from(rejection: Rejection) -> Self {
        let with_status = |status| Self::new(status, rejection.code(), &rejection);
        match &rejection {
            Rejection::Malformed { at, why } => with_status(StatusCode::BAD_REQUEST).with("where", at).with("why", why),
            Rejection::TooLarge { limit, .. } => with_status(StatusCode::PAYLOAD_TOO_LARGE).with("limit", limit),
            Rejection::NoContract { .. } => with_status(StatusCode::NOT_FOUND),
            Rejection::BadSignature(key) => with_status(StatusCode::UNAUTHORIZED).with("key", key),
            Rejection::StaleParent(head) => with_status(StatusCode::CONFLICT).with("head", head),
            Rejection::NotFounder(_) | Rejection::NotAMember => with_status(StatusCode::UNPROCESSABLE_ENTITY),
            Rejection::Foul(foul) => {
                let problem = with_status(match foul.code {
                    "bad_signature" => StatusCode::UNAUTHORIZED,
                    "already_accepted" => StatusCode::CONFLICT,
                    _ => StatusCode::UNPROCESSABLE_ENTITY,
                });
                foul.position.iter().fold(problem, |problem, (name, value)| problem.with(name, value))
            }
            Rejection::Rules(rules) => {
                let Self(problem) = with_status(StatusCode::UNPROCESSABLE_ENTITY);
                Self(wire::Problem { rules: rules.clone(), ..problem })
            }
        }
    }
}

/// A store's own words name files on the server, so they go to its log and not to strangers.
impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        // A doubt names no file, and the log has been told of it once already.
        if is_clock_doubt(&error) {
            return Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", error).with("clock", "doubted");
        }
        if error.is_memory_limit() {
            return Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", error).with("memory", "full");
        }
        tracing::error!(%error, "the store failed");
        let cause = match error {
            StoreError::Full(_) => "the referee's disk is full",
            StoreError::Damaged(_) => "the referee's store is damaged",
            StoreError::Conflict | StoreError::Unavailable(_) => "the referee cannot use its store",
        };
        let detail =
            format!("{cause}, and its operator's log says more; it is safe to send the same request again later");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", detail)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Rejected(rejection) => rejection.into(),
            Error::NoLog(_) => Self::not_found(error),
            Error::ReadOnly(_) => Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", error),
            Error::Store(error) => error.into(),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let body = json!(self.0).to_string();
        let mut response = (status, [(header::CONTENT_TYPE, "application/problem+json")], body).into_response();
        let (name, value) = match self.0.code.as_str() {
            "busy" => (header::RETRY_AFTER, "1"),
            "unauthorized" => (header::WWW_AUTHENTICATE, "Bearer"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}
