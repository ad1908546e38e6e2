//! `referee mcp`: a seat at a game for an agent, over the Model Context Protocol.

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
pub struct Mcp {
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
    /// The token for a referee that asks for one
    #[arg(long, env = "COUNTERSIGN_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Sit down at a person's table instead, by the link that its page shows
    #[arg(long, value_name = "LINK", conflicts_with_all = ["url", "log"])]
    join: Option<String>,
    /// Play in this game instead, with some of a team's keys
    #[arg(long, value_name = "ID", requires_all = ["url", "key"], value_parser = input::log_id)]
    log: Option<LogId>,
    /// The keys to play with in the game of --log
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "log")]
    key: Vec<PathBuf>,
    /// Where the agent's key, its table and its own referee's logs are kept [default: in the user's data folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Mcp {
    pub fn run(self) -> Outcome {
        let listener = self.listener()?;
        let invitation = self.invitation()?;
        let home = Home::take(self.data.as_deref(), "mcp")?;

        // A referee of our own serves for as long as this variable lives.
        let own_referee;
        let url = match (&invitation, &self.url) {
            (Some(link), _) => link.url.clone(),
            (None, Some(url)) => url.clone(),
            (None, None) => {
                own_referee = home.serve()?;
                own_referee.url()
            }
        };
        let remote = Remote::new(Client::new(&url).map_err(usage)?.with_token(self.token.clone()).with_retries(10))?;

        let (board, keys) = self.sit_down(&remote, &home, invitation)?;
        let place = board.place.context("the link names no table")?;
        let first_look = remote.arrange(place, &keys, "get_board", Value::Null)?;
        let seat = Seat::new(remote.client, place, keys, board.to_string())?;
        ensure!(
            self.log.is_none() || !first_look["yourSide"].is_null(),
            "neither side of that game has any of these keys; check --key"
        );
        note!("the board is at {board}");
        let is_team_game = first_look["teamGame"] == true;
        match listener {
            Some(listener) => {
                say!("http://{}/mcp", listener.local_addr()?);
                mcp::serve_http(seat, is_team_game, listener)?;
            }
            None => mcp::serve_stdio(seat, is_team_game)?,
        }
        Ok(true)
    }

    /// The socket that `--listen` asks for.
    fn listener(&self) -> Result<Option<TcpListener>> {
        let Some(address) = self.listen else { return Ok(None) };
        if !address.ip().is_loopback() {
            return Err(usage(
                "whoever can reach --listen plays with the agent's keys, so give it a loopback address like 127.0.0.1:7302",
            ));
        }
        let listener =
            TcpListener::bind(address).with_context(|| format!("cannot listen on {address}; choose another port"))?;
        Ok(Some(listener))
    }

    /// The link that `--join` gives.
    fn invitation(&self) -> Result<Option<Link>> {
        let Some(text) = &self.join else { return Ok(None) };
        match Link::parse(text) {
            Some(link) if link.invitation.is_some() => Ok(Some(link)),
            _ => Err(usage(
                "--join takes the whole link that the board shows, in quotes: 'http://…/board#table=…&invite=…'",
            )),
        }
    }

    /// Takes the agent's place in a game or at a table. Returns the link to its board, and the keys that it signs with.
    fn sit_down(&self, remote: &Remote, home: &Home, invitation: Option<Link>) -> Result<(Link, Vec<SecretKey>)> {
        if let Some(log) = self.log {
            return Ok((Link::to_game(remote, log), input::secret_keys(&self.key)?));
        }
        let key = SecretKey::load_or_create(&home.path.join("agent.key"))?;
        let is_guest = invitation.is_some();
        let mut link = match invitation {
            Some(link) => link,
            None => self.own_table(remote, home, &key)?,
        };
        link.sit(remote, &key, Kind::Agent, None, self.team)?;
        let mut keys = vec![key];
        // The link is shown to others, and only a table's host may pass its invitation on.
        if is_guest && let (Some(place), Some(seed)) = (link.place, link.invitation.take()) {
            // A page without WebMCP has seated its agent already, under the invitation's own key.
            let table = &remote.arrange(place, &keys, "get_board", Value::Null)?["table"];
            if table["guest"]["you"] != true && table["host"]["you"] != true {
                keys = vec![SecretKey::from_seed(seed)];
            }
        }
        Ok((link, keys))
    }

    /// The table that this folder last had at this referee, or a new one.
    fn own_table(&self, remote: &Remote, home: &Home, key: &SecretKey) -> Result<Link> {
        let kind = if self.team { "team" } else { "table" };
        let path = home.path.join(format!("{kind}-{:.16}", remote.identity.public_key));
        if let Some(kept) = Link::load(&path, remote)
            && !self.new
        {
            return Ok(kept);
        }
        let link = Link::to_new_table(remote, key)?;
        link.save(&path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(link)
    }
}
