//! The one set-up for every HTTP request that Countersign makes: to a referee, a witness, a peer or a language model.
//!
//! - A proxy is taken from `ALL_PROXY`, `HTTPS_PROXY` or `HTTP_PROXY`, and `NO_PROXY` is obeyed. This machine is always
//!   reached directly.
//! - Certificates are checked against the system's authorities, or those in `SSL_CERT_FILE` or `SSL_CERT_DIR`.
//! - No redirect is followed, and an error status is an answer like any other.

mod agent;
mod retry;

pub use agent::{BadUrl, Timeouts, agent_for, install_tls_provider, is_this_machine};
pub use retry::{Attempt, retry, retry_after};
