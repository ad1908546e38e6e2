//! `referee mcp`.

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use client::Client;
use ledger::{LogId, SecretKey};
use mcp::Seat;
use player::{Link, Remote};
use referee::protocol::Kind;
use serde_json::Value;

use super::daemon;
use super::home::Home;
use crate::input;
use crate::outcome::{Outcome, usage};

/// Let an agent play a person at the browser board or the terminal board, over MCP. With no flags it runs a referee of its own
#[derive(Args)]
pub struct Agent {
    /// Serve Streamable HTTP at /mcp on this loopback address, instead of standard input and output
    #[arg(long, value_name = "ADDRESS", value_parser = daemon::address)]
    listen: Option<SocketAddr>,
    /// Make the agent and the person one team against the engine; its every move then needs the person's signature
    #[arg(long, conflicts_with_all = ["join", "log"])]
    team: bool,
    /// Leave the last table, and open a new one with a new link
    #[arg(long, conflicts_with_all = ["join", "log"])]
    new: bool,
    /// Open the table at this running referee
    #[arg(long)]
    url: Option<String>,
    /// The token that creating a log there may need
    #[arg(long, env = "COUNTERSIGN_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Sit down at a person's table instead, by the link that its page shows
    #[arg(long, value_name = "LINK", conflicts_with_all = ["url", "log"])]
    join: Option<String>,
    /// Play in this game instead, with some of a team's keys
    #[arg(long, value_name = "ID", requires_all = ["url", "key"], value_parser = input::log_id)]
    log: Option<LogId>,
    /// Those keys
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "log")]
    key: Vec<PathBuf>,
    /// Where the agent's key, its table and its own referee's logs are kept [default: in the user's data folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Agent {
    /// The table that this folder last had at this referee, or a new one.
    fn table(&self, remote: &Remote, home: &Home, key: &SecretKey) -> Result<Link> {
        let path =
            home.path.join(format!("{}-{:.16}", if self.team { "team" } else { "table" }, remote.identity.public_key));
        if let Some(kept) = Link::load(&path, remote).filter(|_| !self.new) {
            return Ok(kept);
        }
        let link = Link::to_new_table(remote, key)?;
        link.save(&path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(link)
    }

    pub fn run(self) -> Outcome {
        if self.listen.is_some_and(|address| !address.ip().is_loopback()) {
            return Err(usage(
                "whoever can reach --listen plays with the agent's keys, so give it a loopback address like 127.0.0.1:7302",
            ));
        }
        let listener = self.listen.map(|address| {
            TcpListener::bind(address).with_context(|| format!("cannot listen on {address}; choose another port"))
        });
        let joined = self.join.as_deref().map(|link| {
            Link::parse(link).filter(|link| link.invitation.is_some()).ok_or_else(|| {
                usage("--join takes the whole link that the board shows, in quotes: 'http://…/board#table=…&invite=…'")
            })
        });
        let (listener, joined) = (listener.transpose()?, joined.transpose()?);
        let (url, home) = (
            joined.as_ref().map(|link| link.url.clone()).or(self.url.clone()),
            Home::take(self.data.as_deref(), "mcp")?,
        );
        let own_referee = url.is_none().then(|| home.serve()).transpose()?;
        let url = url.or(own_referee.as_ref().map(|server| server.url())).unwrap_or_default();
        let remote = Remote::new(Client::new(&url).map_err(usage)?.with_token(self.token.clone()).with_retries(10))?;

        let (board, keys) = match self.log {
            Some(log) => (Link::to_game(&remote, log), input::secret_keys(&self.key)?),
            None => {
                let (key, is_host) = (SecretKey::load_or_create(&home.path.join("agent.key"))?, joined.is_none());
                let link = joined.map_or_else(|| self.table(&remote, &home, &key), Ok)?;
                link.sit(&remote, &key, Kind::Agent, None, self.team)?;
                (Link { invitation: link.invitation.filter(|_| is_host), ..link }, vec![key])
            }
        };
        let place = board.place.context("the link names no table")?;
        let look = remote.arrange(place, &keys, "get_board", Value::Null)?;
        let seat = Seat::new(remote.client, place, keys, board.to_string())?;
        ensure!(
            self.log.is_none() || !look["yourSide"].is_null(),
            "neither side of that game has any of these keys; check --key"
        );
        note!("the board is at {board}");
        match listener {
            Some(listener) => {
                say!("http://{}/mcp", listener.local_addr()?);
                mcp::serve_http(seat, look["teamGame"] == true, listener)?
            }
            None => mcp::serve_stdio(seat, look["teamGame"] == true)?,
        }
        Ok(true)
    }
}
