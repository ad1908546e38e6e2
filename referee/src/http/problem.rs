//! RFC 9457 problem documents.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use ledger::Rejection;
use ledger::store::StoreError;
use serde_json::{Map, Value, json};

use crate::Error;

#[derive(Debug, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    status: StatusCode,
    code: &'static str,
    detail: String,
    members: Map<String, Value>,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl ToString) -> Self {
        Self { status, code, detail: detail.to_string(), members: Map::new() }
    }

    pub fn not_found(detail: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", detail)
    }

    pub fn no_game() -> Self {
        Self::not_found("this log holds stand-alone contracts, so it has no game")
    }

    pub fn overloaded() -> Self {
        Self::new(
            StatusCode::TOO_MANY_REQUESTS,
            "busy",
            "the referee has too much to do; send the same request again shortly",
        )
    }

    pub fn stopping() -> Self {
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "busy",
            "the referee is stopping; send the same request again shortly",
        )
    }

    pub fn internal(error: &dyn std::error::Error) -> Self {
        tracing::error!(%error, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "the referee failed; its log says why")
    }

    pub fn is_bad_signature(&self) -> bool {
        self.code == "bad_signature"
    }

    fn with(mut self, name: &str, value: impl serde::Serialize) -> Self {
        self.members.insert(name.to_owned(), json!(value));
        self
    }
}

impl From<Rejection> for Problem {
    fn from(rejection: Rejection) -> Self {
        let problem = |status| Self::new(status, rejection.code(), &rejection);
        let unprocessable = problem(StatusCode::UNPROCESSABLE_ENTITY);
        match &rejection {
            Rejection::Malformed { at, why } => problem(StatusCode::BAD_REQUEST).with("where", at).with("why", why),
            Rejection::TooLarge { limit, .. } => problem(StatusCode::PAYLOAD_TOO_LARGE).with("limit", limit),
            Rejection::NoContract { .. } => problem(StatusCode::NOT_FOUND),
            Rejection::BadSignature(key) => problem(StatusCode::UNAUTHORIZED).with("key", key),
            Rejection::StaleParent(head) => problem(StatusCode::CONFLICT).with("head", head),
            Rejection::NotFounder(_) | Rejection::NotAMember => unprocessable,
            Rejection::Foul(foul) => Self { members: foul.position.clone(), ..unprocessable },
            Rejection::Rules(rules) => unprocessable.with("rules", rules),
        }
    }
}

/// A store's own words name files on the server, so they go to its log and not to strangers.
impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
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
        let (status, code, detail) = (self.status, self.code, self.detail.clone());
        let document =
            self.with("type", "about:blank").with("title", status.canonical_reason()).with("status", status.as_u16());
        let body = Value::Object(document.with("code", code).with("detail", detail).members).to_string();
        let mut response = (status, [(header::CONTENT_TYPE, "application/problem+json")], body).into_response();
        let extra = match code {
            "busy" => Some((header::RETRY_AFTER, "1")),
            "unauthorized" => Some((header::WWW_AUTHENTICATE, "Bearer")),
            _ => None,
        };
        response.headers_mut().extend(extra.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
