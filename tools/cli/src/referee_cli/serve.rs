//! `referee serve`.

use std::io::{ErrorKind, IsTerminal};
use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::{Args, ValueEnum};
use ledger::Origin;
use ledger::store::{DataFolder, SledStore};
use referee::Referee;
use referee::http::{Access, Limits, Server};
use serde_json::json;

use crate::outcome::{Outcome, usage};
use crate::{input, terminal};

/// Serve logs over HTTP until SIGTERM or Ctrl-C. Prints its URL when it is ready
#[derive(Args)]
pub struct Serve {
    /// The data folder; it and the referee's key are made on first start
    #[arg(long, value_name = "DIR", env = "COUNTERSIGN_DATA")]
    data: PathBuf,
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", env = "COUNTERSIGN_LISTEN", default_value = crate::DEFAULT_ADDRESS, value_parser = address)]
    listen: SocketAddr,
    /// The referee's name in checkpoints, fixed on first start [default: made from its key]
    #[arg(long, value_name = "NAME")]
    origin: Option<Origin>,
    /// The file with the token that creating a log needs [default: none on loopback, else DIR/token]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A host name under which the referee is reached, such as its proxy's
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// The form of the log on standard error [default: text on a terminal, else json]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// error, warn, info, or debug for every request and verdict
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: tracing::Level,
    #[command(flatten)]
    load: Load,
}

#[derive(Args)]
#[command(next_help_heading = "Limits on load")]
struct Load {
    /// Open connections; further ones wait
    #[arg(long, value_name = "N", default_value_t = Limits::default().connections)]
    max_connections: NonZero<u32>,
    /// Requests at work or queued; further ones get 429
    #[arg(long, value_name = "N", default_value_t = Limits::default().requests)]
    max_requests: NonZero<u32>,
    /// The time to send a request's head, and then its body
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().request_timeout.as_secs(), value_parser = clap::value_parser!(u64).range(1..=86_400))]
    request_timeout: u64,
    /// Idle logs kept in memory
    #[arg(long, value_name = "N", default_value_t = Referee::OPEN_LOGS)]
    max_open_logs: usize,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| format!("expected an address and a port, like {}", crate::DEFAULT_ADDRESS))
}

impl Serve {
    pub fn run(self, json: bool) -> Outcome {
        self.start_logging();
        let mut server = Server::bind(self.listen).map_err(|error| match error.kind() {
            ErrorKind::AddrInUse => anyhow!(
                "{} is already in use; stop what listens there, or choose another port with --listen",
                self.listen
            ),
            _ => anyhow!("cannot listen on {} ({error}); choose another address with --listen", self.listen),
        })?;
        let folder = DataFolder::open_or_create(&self.data, self.origin.clone())?;
        let (notary, token) = (folder.notary()?, self.token()?);
        let referee =
            Referee::new(notary.clone(), Arc::new(SledStore::open(folder)?)).with_open_logs(self.load.max_open_logs);
        let limits = Limits {
            connections: self.load.max_connections,
            requests: self.load.max_requests,
            request_timeout: Duration::from_secs(self.load.request_timeout),
            ..Limits::default()
        };
        server.catch_signals()?;
        server.serve(Arc::new(referee), Access { token, hosts: self.allow_host }, limits);

        let (url, origin, public_key) = (server.url(), notary.origin(), notary.public_key());
        tracing::info!(%url, listen = %server.address(), %origin, %public_key, "serving");
        match json {
            true => terminal::json_text(&json!({"url": url, "origin": origin, "public_key": public_key}).to_string()),
            false => say!("{url}"),
        }
        server.wait_for_signal();
        drop(server);
        tracing::info!("stopped");
        Ok(true)
    }

    fn start_logging(&self) {
        let logs = tracing_subscriber::fmt()
            .with_writer(std::io::stderr)
            .with_max_level(self.log_level)
            .with_target(false)
            .log_internal_errors(false);
        match self.log_format.unwrap_or(if std::io::stderr().is_terminal() { LogFormat::Text } else { LogFormat::Json })
        {
            LogFormat::Text => logs.init(),
            LogFormat::Json => logs.json().flatten_event(true).init(),
        }
    }

    /// Beyond loopback there is always a token: the operator's, or one made for the folder.
    fn token(&self) -> Result<Option<String>> {
        let path = match &self.token_file {
            Some(path) => path.clone(),
            None if self.listen.ip().is_loopback() => return Ok(None),
            None => {
                let path = self.data.join("token");
                if !path.exists() {
                    let made =
                        ledger::files::create_private(&path, format!("{}\n", crate::random_hex::<24>()?).as_bytes());
                    made.with_context(|| format!("cannot write {}", path.display()))?;
                }
                path
            }
        };
        tracing::info!(file = %path.display(), "creating a log needs the bearer token in this file");
        read_token(&path).map(Some)
    }
}

fn read_token(path: &Path) -> Result<String> {
    let token = input::source(path)?.text().trim().to_owned();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(usage(format!(
            "{} should hold one token, of ASCII letters, digits and punctuation",
            path.display()
        )));
    }
    Ok(token)
}
