//! `referee serve`.

use std::net::SocketAddr;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use ledger::Origin;
use ledger::store::{DataFolder, SledStore};
use referee::http::{Access, Limits};
use referee::{Referee, RemoteWitness};
use serde_json::json;

use super::daemon::{self, Logging};
use crate::outcome::{Outcome, usage};
use crate::{input, terminal};

/// Serve logs over HTTP until SIGTERM or Ctrl-C. Prints its URL when it is ready
#[derive(Args)]
pub struct Serve {
    /// The data folder; it and the referee's key are made on first start
    #[arg(long, value_name = "DIR", env = "COUNTERSIGN_DATA")]
    data: PathBuf,
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", env = "COUNTERSIGN_LISTEN", default_value = crate::DEFAULT_ADDRESS, value_parser = daemon::address)]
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
    /// A witness to have checkpoints cosigned by: its URL, and its verifier key or a file with it
    #[arg(long, num_args = 2, value_names = ["URL", "KEY"])]
    witness: Vec<String>,
    #[command(flatten)]
    logging: Logging,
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

impl Serve {
    pub fn run(self, json: bool) -> Outcome {
        self.logging.start();
        let witness = |[url, key]: &[String; 2]| {
            Ok(RemoteWitness::new(input::witness_key(key)?, client::Client::new(url).map_err(usage)?.url()))
        };
        let witnesses = self.witness.as_chunks().0.iter().map(witness).collect::<Result<_>>()?;
        let mut server = daemon::bind(self.listen)?;
        let folder = DataFolder::open_or_create(&self.data, self.origin.clone())?;
        let (notary, token) = (folder.notary()?, self.token()?);
        let referee = Referee::new(notary.clone(), Arc::new(SledStore::open(folder)?))
            .with_witnesses(witnesses)
            .with_open_logs(self.load.max_open_logs);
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
        daemon::until_signal(server)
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
