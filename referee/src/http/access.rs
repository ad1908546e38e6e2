//! Who may ask: the checks on `Host`, `Origin` and the bearer token.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use contract_lang::text::quoted;

use super::Problem;

/// Who may reach a server, and who may create logs on it.
#[derive(Clone, Default)]
pub struct Access {
    /// The token that creating a log needs, if it needs one.
    pub token: Option<String>,
    /// The names under which the server is reached, besides `localhost` and IP addresses.
    pub hosts: Vec<String>,
    /// Whether every request comes through a proxy that puts the client's address last in `X-Forwarded-For`.
    pub behind_proxy: bool,
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<std::borrow::Cow<'_, str>> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()))
}

impl Access {
    fn lists(&self, authority: &Authority) -> bool {
        let default_port = authority.port().is_none();
        self.hosts
            .iter()
            .any(|listed| listed.eq_ignore_ascii_case(if default_port { authority.host() } else { authority.as_str() }))
    }

    pub(super) fn forwarded_for(&self, headers: &HeaderMap) -> Option<IpAddr> {
        let last = headers.get_all("x-forwarded-for").iter().next_back().filter(|_| self.behind_proxy)?;
        last.to_str().ok()?.rsplit(',').next()?.trim().parse().ok()
    }

    /// Refuses a page from elsewhere: by its `Origin`, or by the `Host` of a name that it has pointed at this server.
    pub(super) fn check_site(&self, headers: &HeaderMap, loopback: bool) -> Result<(), Problem> {
        let forbidden = |what: &str, value: &str| {
            let detail = format!(
                "the {what} {} is not this referee's; its operator can add a name with --allow-host",
                quoted(value)
            );
            Problem::new(StatusCode::FORBIDDEN, "forbidden", detail)
        };
        let host = text(headers, header::HOST).unwrap_or_default();
        let known = |authority: &Authority| {
            let name = authority.host();
            let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
            name.eq_ignore_ascii_case("localhost")
                || address.is_ok_and(|address| address.is_loopback() || !loopback)
                || self.lists(authority)
                || self.hosts.iter().any(|listed| listed.eq_ignore_ascii_case(name))
        };
        let host = host.parse::<Authority>().ok().filter(known).ok_or_else(|| forbidden("host", &host))?;
        let Some(origin) = text(headers, header::ORIGIN) else { return Ok(()) };
        let site = origin
            .strip_prefix("http://")
            .or(origin.strip_prefix("https://"))
            .and_then(|site| site.parse::<Authority>().ok());
        if site.is_some_and(|site| site == host || self.lists(&site)) {
            Ok(())
        } else {
            Err(forbidden("origin", &origin))
        }
    }

    /// Whether a request brings the token, or none is needed.
    pub fn admits(&self, headers: &HeaderMap) -> bool {
        let Some(token) = &self.token else { return true };
        let given = text(headers, header::AUTHORIZATION).unwrap_or_default();
        let given = given
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, given)| given.trim());
        // Hashes compare in constant time.
        given.is_some_and(|given| blake3::hash(given.as_bytes()) == blake3::hash(token.as_bytes()))
    }

    pub(super) fn check_token(&self, headers: &HeaderMap) -> Result<(), Problem> {
        if self.admits(headers) {
            return Ok(());
        }
        let detail = "creating a log here needs `Authorization: Bearer` and the token that the referee's operator has";
        Err(Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail))
    }
}
