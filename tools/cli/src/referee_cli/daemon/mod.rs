//! What the commands that run a server share: listening on an address, and stopping on a signal.

mod door;
mod logging;

use std::io::ErrorKind;
use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZero;

use anyhow::{Result, anyhow};
use referee::http::Server;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub use self::door::{Door, make_token_if_missing, read_token};
pub use self::logging::{Logging, log_warnings};
use crate::outcome::Outcome;

/// Files kept free for the store and the witnesses.
const OTHER_FILES: u32 = 256;

/// For clap: a host and a port. Of several addresses that the host has, one for IPv4 is preferred.
pub fn address(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| format!("expected an address and a port, like {}", crate::DEFAULT_ADDRESS))
}

/// A server that listens on `address`, with the engine for its board to play against.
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
    // If this fails, the limit that is read next is the old one.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    let files = match getrlimit(Resource::Nofile).current {
        Some(files) => u32::try_from(files).unwrap_or(u32::MAX),
        None => u32::MAX,
    };
    // However low the limit is, connections get at least half of it.
    let for_connections = files.saturating_sub(OTHER_FILES).max(files / 2);
    let room = NonZero::new(for_connections).unwrap_or(NonZero::<u32>::MIN);
    if room < wanted {
        tracing::warn!(connections = room, "fewer connections fit than were asked for; raise `ulimit -Hn`");
    }
    room.min(wanted)
}

/// Serves until SIGTERM or Ctrl-C.
pub fn until_signal(mut server: Server) -> Outcome {
    server.wait_for_signal();
    // Dropping the server stops it, and that must be over before the log says so.
    drop(server);
    tracing::info!("stopped");
    Ok(true)
}
