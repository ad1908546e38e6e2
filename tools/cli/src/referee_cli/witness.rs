//! `referee witness`.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use ledger::{Origin, PublicKey};
use referee::http::Limits;
use serde_json::json;
use wire::Identity;

use super::daemon::{self, Logging};
use crate::outcome::{Outcome, usage};
use crate::{input, terminal};

/// Cosign referees' checkpoints, and never two that conflict. Prints its URL and its verifier key
#[derive(Args)]
pub struct Witness {
    /// The witness's folder; it and the key are made on first start
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// A referee to witness, for its register and all its logs: ORIGIN=KEY, or a file with its /v1/key or its format.json
    #[arg(long, value_name = "REFEREE", required = true)]
    trust: Vec<String>,
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7301", value_parser = daemon::address)]
    listen: SocketAddr,
    /// The witness's name, which is part of its verifier key [default: made from its key]
    #[arg(long)]
    name: Option<Origin>,
    #[command(flatten)]
    logging: Logging,
}

/// Reads one `--trust`: either `ORIGIN=KEY`, or the name of a file.
fn trusted_referee(given: &str) -> Result<(Origin, PublicKey)> {
    let path = Path::new(given);
    if let Some((origin, key)) = given.rsplit_once('=')
        && !path.exists()
    {
        let origin = origin.parse().map_err(usage)?;
        return Ok((origin, input::public_key(key)?));
    }
    let identity: Identity = serde_json::from_str(input::source(path)?.text())
        .map_err(|_| usage(format!("{given} has no `origin` and `public_key`; save the referee's /v1/key in it")))?;
    Ok((identity.origin, identity.public_key))
}

impl Witness {
    pub fn run(self, json: bool) -> Outcome {
        self.logging.start();
        let trusted = self.trust.iter().map(|given| trusted_referee(given)).collect::<Result<_>>()?;
        let mut server = daemon::bind(self.listen)?;
        let witness = ledger::Witness::open(&self.data, self.name, trusted)
            .with_context(|| format!("cannot use {}", self.data.display()))?;
        let key = witness.key().to_string();
        input::write(&self.data.join("witness.vkey"), format!("{key}\n").as_bytes())?;
        server.catch_signals()?;
        server.serve_witness(Arc::new(witness), &Limits::default());
        tracing::info!(url = %server.url(), %key, "witnessing");
        if json {
            terminal::json_text(&json!({"url": server.url(), "key": key}).to_string());
        } else {
            say!("{}\n{key}", server.url());
        }
        daemon::until_signal(server)
    }
}
