//! What the servers share: their address, who may reach them, their log, and their end.

use std::io::{ErrorKind, IsTerminal};
use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::{Args, ValueEnum};
use referee::http::{Access, Server};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::input;
use crate::outcome::{Outcome, usage};

/// Files kept free for the store and the witnesses.
const OTHER_FILES: u32 = 256;

#[derive(Args)]
pub struct Logging {
    /// The form of the log on standard error [default: text on a terminal, else json]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// error, warn, info, or debug for every request and verdict
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: tracing::Level,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl Logging {
    pub fn start(&self) {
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
}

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
        let path = self.token_file.as_deref().or((!listen.ip().is_loopback()).then_some(usual));
        if self.token_file.is_none() && path.is_some() && !usual.exists() {
            let made = ledger::files::create_private(usual, format!("{}\n", crate::random_hex::<24>()?).as_bytes());
            made.with_context(|| format!("cannot write {}", usual.display()))?;
        }
        Ok(Access {
            token: path.map(read_token).transpose()?,
            hosts: self.allow_host.clone(),
            behind_proxy: self.behind_proxy,
        })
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
    tracing::info!(file = %path.display(), "creating a log needs the bearer token in this file");
    Ok(token)
}

/// For clap.
pub fn address(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| format!("expected an address and a port, like {}", crate::DEFAULT_ADDRESS))
}

pub fn bind(address: SocketAddr) -> Result<Server> {
    let mut server = Server::bind(address).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("{address} is already in use; stop what listens there, or choose another port with --listen")
        }
        _ => anyhow!("cannot listen on {address} ({error}); choose another address with --listen"),
    })?;
    server.set_engine(engine::choose);
    Ok(server)
}

/// Raises the limit on open files as far as it goes, and says how many of `wanted` connections then fit.
pub fn room_for(wanted: NonZero<u32>) -> NonZero<u32> {
    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    let files = getrlimit(Resource::Nofile).current.map_or(u32::MAX, |files| files.try_into().unwrap_or(u32::MAX));
    let room = NonZero::new(files.saturating_sub(OTHER_FILES).max(files / 2)).unwrap_or(NonZero::<u32>::MIN);
    if room < wanted {
        tracing::warn!(connections = room, "fewer connections fit than were asked for; raise `ulimit -Hn`");
    }
    room.min(wanted)
}

pub fn until_signal(mut server: Server) -> Outcome {
    server.wait_for_signal();
    drop(server);
    tracing::info!("stopped");
    Ok(true)
}
