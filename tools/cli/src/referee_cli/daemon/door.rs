//! The flags that say who may reach a server, and who may create logs on it.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use referee::http::Access;

use crate::input;
use crate::outcome::usage;

#[derive(Args)]
pub struct Door {
    /// The file with the token that creating a log needs [default: none on loopback, else `token` beside the key]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A host name under which this server is reached, such as its proxy's
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Tell clients apart by the last address in X-Forwarded-For, which the proxy must set
    #[arg(long)]
    behind_proxy: bool,
}

impl Door {
    /// Beyond loopback there is always a token: the operator's, or the one in `usual`, which is made if need be.
    pub fn access(&self, listen: SocketAddr, usual: &Path) -> Result<Access> {
        self.access_with(!listen.ip().is_loopback(), usual)
    }

    /// The same for a server that `needs_token` or does not, wherever it listens.
    pub fn access_with(&self, needs_token: bool, usual: &Path) -> Result<Access> {
        let file = match &self.token_file {
            Some(path) => Some(path.as_path()),
            None if needs_token => Some(make_token_if_missing(usual).map(|()| usual)?),
            None => None,
        };
        file.inspect(|path| tracing::info!(file = %path.display(), "clients need the bearer token in this file"));
        let token = file.map(read_token).transpose()?;
        Ok(Access { token, hosts: self.allow_host.clone(), behind_proxy: self.behind_proxy })
    }
}

pub fn make_token_if_missing(path: &Path) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    let line = format!("{}\n", crate::random_hex::<24>()?);
    ledger::files::create_private(path, line.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

pub fn read_token(path: &Path) -> Result<String> {
    let token = input::source(path)?.text().trim().to_owned();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(usage(format!(
            "{} should hold one token, of ASCII letters, digits and punctuation",
            path.display()
        )));
    }
    Ok(token)
}
