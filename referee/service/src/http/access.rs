//! Who may ask: the checks on `Host`, `Origin` and the bearer token.

use std::borrow::Cow;
use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use wording::quoted;

use super::problem::Problem;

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

fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<Cow<'_, str>> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()))
}

/// The refusal of a request whose `Host` or `Origin`, as `header` says, has this `value`.
fn forbidden(header: &str, value: &str) -> Problem {
    let detail =
        format!("the {header} {} is not this referee's; its operator can add a name with --allow-host", quoted(value));
    Problem::new(StatusCode::FORBIDDEN, "forbidden", detail)
}

impl Access {
    fn lists(&self, name: &str) -> bool {
        self.hosts.iter().any(|listed| listed.eq_ignore_ascii_case(name))
    }

    /// Whether `site` is listed just as it is: with its port if it has one, and otherwise without.
    fn lists_exactly(&self, site: &Authority) -> bool {
        self.lists(if site.port().is_none() { site.host() } else { site.as_str() })
    }

    /// The client's address, as the proxy in front gives it.
    pub(crate) fn forwarded_for(&self, headers: &HeaderMap) -> Option<IpAddr> {
        if !self.behind_proxy {
            return None;
        }
        let last_header = headers.get_all("x-forwarded-for").iter().next_back()?;
        last_header.to_str().ok()?.rsplit(',').next()?.trim().parse().ok()
    }

    /// Whether `host` is a name or an address of this server.
    fn is_own_host(&self, host: &Authority, listens_on_loopback: bool) -> bool {
        let name = host.host();
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        name.eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| address.is_loopback() || !listens_on_loopback)
            || self.lists_exactly(host)
            || self.lists(name)
    }

    /// Refuses a request that a web page of another site has made. Such a request has that site as its `Origin`, or has
    /// as its `Host` a name that the site has pointed at this server.
    pub(crate) fn check_site(&self, headers: &HeaderMap, listens_on_loopback: bool) -> Result<(), Problem> {
        let host_text = header_text(headers, header::HOST).unwrap_or_default();
        let host = match host_text.parse::<Authority>() {
            Ok(host) if self.is_own_host(&host, listens_on_loopback) => host,
            _ => return Err(forbidden("host", &host_text)),
        };
        let Some(origin) = header_text(headers, header::ORIGIN) else { return Ok(()) };
        let site = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
        match site.and_then(|site| site.parse::<Authority>().ok()) {
            Some(site) if site == host || self.lists_exactly(&site) => Ok(()),
            _ => Err(forbidden("origin", &origin)),
        }
    }

    /// Whether a request brings the token, or none is needed.
    pub fn admits(&self, headers: &HeaderMap) -> bool {
        let Some(token) = &self.token else { return true };
        let authorization = header_text(headers, header::AUTHORIZATION).unwrap_or_default();
        let Some((scheme, given)) = authorization.split_once(' ') else { return false };
        // The hashes are compared, and not the tokens, because that comparison takes constant time.
        scheme.eq_ignore_ascii_case("bearer") && blake3::hash(given.trim().as_bytes()) == blake3::hash(token.as_bytes())
    }

    /// A private referee that has no token lets nobody in.
    pub(crate) fn check_reader(&self, headers: &HeaderMap) -> Result<(), Problem> {
        if self.token.is_some() && self.admits(headers) {
            return Ok(());
        }
        let detail =
            "this referee is private; give its operator's token in COUNTERSIGN_TOKEN, or as `Authorization: Bearer`";
        Err(Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail))
    }

    pub(crate) fn check_token(&self, headers: &HeaderMap) -> Result<(), Problem> {
        if self.admits(headers) {
            return Ok(());
        }
        let detail = "creating a log here needs `Authorization: Bearer` and the token that the referee's operator has";
        Err(Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail))
    }
}
