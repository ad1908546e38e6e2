//! The folder that `referee gate init` makes, and the private referee in it.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use client::Client;
use ledger::store::DataFolder;
use ledger::{LogId, PublicKey};
use referee::http::{Access, Limits, Server};

use crate::input;
use crate::outcome::usage;
use crate::referee_cli::daemon;
use crate::referee_cli::home::Home;

/// How often a gate looks whether the process that serves the referee has stopped.
const TAKEOVER_INTERVAL: Duration = Duration::from_millis(100);
/// For so long a request waits for another process to start serving.
const PATIENCE: Duration = Duration::from_secs(10);
/// A new gate takes a port from here, which is below those that the system hands out by itself.
const PORTS: std::ops::Range<u16> = 20_000..30_000;

#[derive(Clone)]
pub struct GateFolder {
    pub path: PathBuf,
}

/// The referee of a gate's folder. Of the processes that use it, one serves it, and another takes over when that stops.
pub struct OwnReferee {
    pub client: Client,
    pub key: PublicKey,
    token: String,
    /// Dropping the sender ends the thread, and with it the serving.
    standby: Option<(Sender<()>, JoinHandle<()>)>,
}

impl GateFolder {
    pub fn new(path: &Path) -> Result<Self> {
        Ok(Self { path: std::path::absolute(path).map_err(usage)? })
    }

    pub fn rules(&self) -> PathBuf {
        self.path.join("gate.rules")
    }

    pub fn agent_key(&self) -> PathBuf {
        self.path.join("agent.key")
    }

    pub fn token_file(&self) -> PathBuf {
        self.path.join("token")
    }

    pub fn records(&self) -> PathBuf {
        self.path.join("calls")
    }

    fn read(&self, name: &str) -> Result<String> {
        let file = self.path.join(name);
        if !file.exists() {
            return Err(usage(format!("{} holds no gate; make one with `referee gate init`", self.path.display())));
        }
        Ok(input::source(&file)?.text().trim().to_owned())
    }

    /// The log of the rules that were founded last.
    pub fn log(&self) -> Result<LogId> {
        input::log_id(&self.read("log")?).with_context(|| format!("{} is damaged", self.path.join("log").display()))
    }

    pub fn set_log(&self, log: LogId) -> Result<()> {
        input::write(&self.path.join("log"), format!("{log}\n").as_bytes())
    }

    /// Fixes the referee's port, if it is `given` or there is none yet. A browser keeps its keys by port.
    pub fn choose_port(&self, given: Option<u16>) -> Result<()> {
        let file = self.path.join("port");
        let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
        let port = match given {
            Some(port) => port,
            None if file.exists() => return Ok(()),
            None => (0..100).map(|_| fastrand::u16(PORTS)).find(is_free).context("no port is free")?,
        };
        input::write(&file, format!("{port}\n").as_bytes())
    }

    /// Serves the referee if no other process does, and stands by to take over if one does.
    pub fn start_referee(&self) -> Result<OwnReferee> {
        let port: u16 =
            self.read("port")?.parse().context("its port is no number; give `referee gate init` a --port")?;
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let token = daemon::read_token(&self.token_file())?;
        let access = Access { token: Some(token.clone()), ..Access::default() };
        let mut serving = self.try_serve(address, &access)?;

        let (stop, stopped) = mpsc::channel();
        let folder = self.clone();
        let thread = std::thread::spawn(move || {
            while stopped.recv_timeout(TAKEOVER_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // A failure shows itself when the next call finds no referee.
                serving = serving.or_else(|| folder.try_serve(address, &access).ok().flatten());
            }
        });
        let client = Client::new(&format!("http://{address}"))?.with_token(Some(token.clone())).with_patience(PATIENCE);
        let key = client.identity()?.public_key;
        let own = OwnReferee { client, key, token, standby: Some((stop, thread)) };
        let expected = DataFolder::peek(&self.path.join("referee"))?.public_key();
        ensure!(key == expected, "another referee has {address}; give `referee gate init` another --port");
        Ok(own)
    }

    /// The server comes first, so that it has stopped when the folder is let go.
    fn try_serve(&self, address: SocketAddr, access: &Access) -> Result<Option<(Server, Home)>> {
        let Some(home) = Home::try_take(&self.path)? else { return Ok(None) };
        let mut server = Server::bind(address).with_context(|| {
            format!("the gate cannot listen on {address}; stop what does, or give `referee gate init` another --port")
        })?;
        server.make_private();
        server.serve(home.referee()?, access.clone(), Limits::default());
        Ok(Some((server, home)))
    }
}

impl OwnReferee {
    /// The link to the page of `log`. It holds the token, which a browser does not send as part of the address.
    pub fn page(&self, log: LogId) -> String {
        format!("{}/contract#log={log}&token={}", self.client.url(), self.token)
    }
}

impl Drop for OwnReferee {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.standby.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
