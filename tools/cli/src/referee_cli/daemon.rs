//! What the two servers share: their address, their log, and their end.

use std::io::{ErrorKind, IsTerminal};
use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZero;

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};
use referee::http::Server;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::outcome::Outcome;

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
