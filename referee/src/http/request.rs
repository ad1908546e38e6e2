//! Reading requests, with a problem document for whatever is wrong with one.

use axum::body::{Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, RawPathParams, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use contract_lang::text::quoted;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use ledger::limits::BODY_BYTES;
use ledger::{LogId, Rejection};

use super::{Caller, Problem};

/// The log that a path names, and the parameter after it if there is one.
pub struct Target {
    pub log: LogId,
    pub rest: String,
}

impl<S: Send + Sync> FromRequestParts<S> for Target {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let parameters = RawPathParams::from_request_parts(parts, state).await;
        let parameters = parameters.map_err(|_| Problem::not_found("the path is not UTF-8"))?;
        let mut values = parameters.iter().map(|(_, value)| value);
        let log = values.next().unwrap_or_default().parse().map_err(Problem::not_found)?;
        Ok(Self { log, rest: values.next().unwrap_or_default().to_owned() })
    }
}

/// A query string. Unknown parameters are ignored.
pub struct Query(String);

impl<S: Send + Sync> FromRequestParts<S> for Query {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(Self(parts.uri.query().unwrap_or_default().to_owned()))
    }
}

impl Query {
    pub fn number(&self, name: &str) -> Result<Option<u64>, Problem> {
        let given = self
            .0
            .split('&')
            .filter_map(|pair| pair.split_once('='))
            .find(|(key, value)| *key == name && !value.is_empty());
        given.map(|(_, value)| number(name, value)).transpose()
    }

    /// `start`, and `limit` cut down to `most`.
    pub fn page(&self, usual: u64, most: u64) -> Result<(u64, u64), Problem> {
        match self.number("limit")?.unwrap_or(usual) {
            0 => Err(Rejection::malformed("limit", "it must be 1 or more").into()),
            limit => Ok((self.number("start")?.unwrap_or(0), limit.min(most))),
        }
    }
}

pub fn number(name: &str, text: &str) -> Result<u64, Problem> {
    let exact = text.parse().ok().filter(|number| *number <= contract_lang::limits::MAX_INTEGER.unsigned_abs());
    exact.ok_or_else(|| {
        Rejection::malformed(name, format!("expected an integer from 0 to 2^53−1, found {}", quoted(text))).into()
    })
}

/// A body within the format's limit that arrived in time.
pub struct Payload(pub Bytes);

impl<S: Send + Sync> FromRequest<S> for Payload {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let (mut parts, body) = request.into_parts();
        let app = Caller::from_request_parts(&mut parts, state).await?;
        let too_large = || Problem::from(Rejection::TooLarge { what: "bytes in the body", limit: BODY_BYTES });
        if body.size_hint().lower() > BODY_BYTES as u64 {
            return Err(too_large());
        }
        let read = async {
            let room = app.room(body.size_hint().upper().map_or(BODY_BYTES, |bytes| bytes as usize)).await?;
            Limited::new(body, BODY_BYTES).collect().await.map(|body| room.fill(body.to_bytes()))
        };
        match tokio::time::timeout(app.limits.request_timeout, read).await {
            Ok(Ok(body)) => Ok(Self(body)),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
            Ok(Err(error)) => Err(Rejection::malformed("body", error).into()),
            Err(_) => Err(Problem::new(
                StatusCode::REQUEST_TIMEOUT,
                "timeout",
                "the body did not arrive in time; send it again",
            )),
        }
    }
}
