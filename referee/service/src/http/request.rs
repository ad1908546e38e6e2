//! Reading requests, with a problem document for whatever is wrong with one.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use axum::body::{Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, RawPathParams, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use contract_lang::limits::MAX_INTEGER;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use ledger::limits::BODY_BYTES;
use ledger::{LogId, Rejection};
use serde::de::DeserializeOwned;
use wording::quoted;

use super::admission::Caller;
use super::problem::Problem;

/// The parameters of a path that begins with `/v1/logs/{log}`.
#[non_exhaustive]
pub struct LogPath {
    /// The log.
    pub log: LogId,
    /// The parameter after it. This is empty if the route has none.
    pub rest: String,
}

impl LogPath {
    /// What stands for these in a route of the register.
    pub(crate) fn of_register(rest: &str) -> Self {
        Self { log: LogId::REGISTER, rest: rest.to_owned() }
    }
}

impl<S: Send + Sync> FromRequestParts<S> for LogPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let parameters = RawPathParams::from_request_parts(parts, state).await;
        let parameters = parameters.map_err(|_| Problem::not_found("the path is not UTF-8"))?;
        let mut values = parameters.iter().map(|(_, value)| value);
        let log = values.next().unwrap_or_default().parse().map_err(Problem::not_found)?;
        if log == LogId::REGISTER {
            return Err(Problem::not_found("that is no log's id; the register is under /v1/register"));
        }
        Ok(Self { log, rest: values.next().unwrap_or_default().to_owned() })
    }
}

/// A query string. A parameter that is unknown or empty is ignored.
pub struct Query(Vec<(String, String)>);

/// The part of a list that a request asks for.
pub struct Page {
    pub start: u64,
    pub limit: u64,
}

impl<S: Send + Sync> FromRequestParts<S> for Query {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let query = parts.uri.query().unwrap_or_default();
        Ok(Self(form_urlencoded::parse(query.as_bytes()).into_owned().collect()))
    }
}

impl Query {
    /// The parameter `name`, which must be an integer that JSON can carry exactly.
    pub fn integer(&self, name: &str) -> Result<Option<u64>, Problem> {
        self.text(name).map(|text| integer(name, text)).transpose()
    }

    /// The parameter `name`.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.as_str())
    }

    /// The parameter `name`, which must be a `T`.
    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Problem> {
        self.text(name).map(|text| text.parse().map_err(|why| Rejection::malformed(name, why).into())).transpose()
    }

    /// The parameters `start` and `limit`. A limit above `highest_limit` counts as that.
    pub(crate) fn page(&self, usual_limit: u64, highest_limit: u64) -> Result<Page, Problem> {
        let limit = self.integer("limit")?.unwrap_or(usual_limit);
        if limit == 0 {
            return Err(Rejection::malformed("limit", "it must be 1 or more").into());
        }
        Ok(Page { start: self.integer("start")?.unwrap_or(0), limit: limit.min(highest_limit) })
    }
}

/// Reads the value of the parameter or header `name`.
fn integer(name: &str, text: &str) -> Result<u64, Problem> {
    match text.parse() {
        Ok(number) if number <= MAX_INTEGER.unsigned_abs() => Ok(number),
        _ => {
            let why = format!("expected an integer from 0 to 2^53−1, found {}", quoted(text));
            Err(Rejection::malformed(name, why).into())
        }
    }
}

/// The id of the last event that a client of a stream has had.
pub fn last_event_id(headers: &HeaderMap) -> Result<Option<u64>, Problem> {
    let id = headers.get("last-event-id").filter(|id| !id.is_empty());
    id.map(|id| integer("Last-Event-ID", &String::from_utf8_lossy(id.as_bytes()))).transpose()
}

/// Whether `Accept-Encoding` names gzip, and not with a weight of 0.
pub fn accepts_gzip(headers: &HeaderMap) -> bool {
    let codings = headers.get_all("accept-encoding").iter().filter_map(|value| value.to_str().ok());
    codings.flat_map(|list| list.split(',')).any(|coding| {
        let (name, weight) = coding.split_once(';').unwrap_or((coding, ""));
        name.trim().eq_ignore_ascii_case("gzip")
            && weight.trim().trim_start_matches(['q', 'Q', '=']).parse() != Ok(0.0_f32)
    })
}

/// The time in a `Prefer: wait=SECONDS` header, as RFC 7240 defines it. A preference that cannot be read is ignored.
pub fn preferred_wait(headers: &HeaderMap) -> Option<Duration> {
    let mut preferences = headers.get("prefer")?.to_str().ok()?.split(',');
    preferences.find_map(|preference| preference.trim().strip_prefix("wait=")?.parse().ok()).map(Duration::from_secs)
}

/// A request's body. It is within the format's limit on size, and has arrived in time.
pub struct Payload(pub Bytes);

impl Payload {
    /// Reads it as JSON.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Rejection> {
        // The error may quote the body, so it is cut short.
        serde_json::from_slice(&self.0)
            .map_err(|error| Rejection::malformed("body", format!("{:.300}", error.to_string())))
    }
}

impl<S: Send + Sync> FromRequest<S> for Payload {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let (mut parts, body) = request.into_parts();
        let caller = Caller::from_request_parts(&mut parts, state).await?;
        let too_large = || Problem::from(Rejection::TooLarge { what: "bytes in the body", limit: BODY_BYTES });
        if body.size_hint().lower() > BODY_BYTES as u64 {
            return Err(too_large());
        }
        let expected_bytes = body.size_hint().upper().map_or(BODY_BYTES, |bytes| bytes as usize);
        let read = async {
            let room = caller.wait_for_room(expected_bytes).await?;
            match Limited::new(body, BODY_BYTES).collect().await {
                Ok(body) => caller.with_room_for_parsing(room.fill(body.to_bytes())).map(Self),
                Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
                Err(error) => Err(Rejection::malformed("body", error).into()),
            }
        };
        let too_slow =
            || Problem::new(StatusCode::REQUEST_TIMEOUT, "timeout", "the body did not arrive in time; send it again");
        tokio::time::timeout(caller.limits().request_timeout, read).await.map_err(|_| too_slow())?
    }
}
