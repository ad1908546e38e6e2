//! Making an HTTP agent.

use std::net::IpAddr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use rustls::crypto::CryptoProvider;
use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// Reading the authorities takes some milliseconds, so it is done once, and only if they may be needed.
static TLS: LazyLock<TlsConfig> = LazyLock::new(|| {
    let authorities = rustls_native_certs::load_native_certs().certs;
    let authorities = authorities.iter().map(|der| Certificate::from_der(der).to_owned());
    TlsConfig::builder()
        .root_certs(RootCerts::from(authorities))
        .unversioned_rustls_crypto_provider(Arc::new(tls_provider()))
        .build()
});

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider takes minutes to build")]
fn tls_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Has the HTTP clients of other libraries use the same cryptography, unless this program has chosen other.
pub fn install_tls_provider() {
    let _ = tls_provider().install_default();
}

/// The text is not an `http` or `https` URL with a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is not an http or https URL")]
pub struct BadUrl;

/// How long a request may take.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Timeouts {
    /// One limit covers everything, up to the last byte of the answer.
    Whole(Duration),
    /// The body of the answer may take any time, as a stream of events does.
    UntilAnswerBegins {
        /// The limit on making the connection.
        connect: Duration,
        /// The limit on waiting for the head of the answer.
        answer: Duration,
    },
}

/// An agent for requests to the scheme and host of `url`.
pub fn agent_for(url: &str, timeouts: Timeouts) -> Result<Agent, BadUrl> {
    let uri: Uri = url.parse().map_err(|_| BadUrl)?;
    let (Some("http" | "https"), Some(host)) = (uri.scheme_str(), uri.host()) else { return Err(BadUrl) };

    let mut config = Agent::config_builder().http_status_as_error(false).max_redirects(0);
    config = match timeouts {
        Timeouts::Whole(limit) => config.timeout_global(Some(limit)),
        Timeouts::UntilAnswerBegins { connect, answer } => {
            config.timeout_connect(Some(connect)).timeout_recv_response(Some(answer))
        }
    };
    let is_direct = is_this_machine(host);
    if is_direct {
        config = config.proxy(None);
    }
    // The way to another machine may lead through a proxy that speaks TLS itself.
    if uri.scheme_str() == Some("https") || !is_direct {
        config = config.tls_config(TLS.clone());
    }
    Ok(config.build().into())
}

/// Whether `host` is reached without any proxy, since it is this machine.
pub fn is_this_machine(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}
