//! `referee mcp`.

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use client::Client;
use ledger::{LogId, SecretKey};
use mcp::Seat;
use referee::protocol::{Kind, Place, table_charter};
use serde_json::{Value, json};

use super::daemon;
use super::home::Home;
use crate::input;
use crate::outcome::{Outcome, usage};

/// Let an agent play a person at the browser board, over MCP. With no flags it runs a referee of its own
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

/// A table, and the seed of the key that lets a guest sit down at it.
struct Invitation {
    table: LogId,
    seed: [u8; 32],
}

impl Invitation {
    /// Reads the part of a link after its `#`.
    fn parse(fragment: &str) -> Option<Self> {
        let value = |name: &str| fragment.trim().split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        Some(Self { table: value("table")?.parse().ok()?, seed: hex::decode_to_array(value("invite")?).ok()? })
    }

    fn fragment(&self) -> String {
        format!("table={}&invite={}", self.table, hex::encode(self.seed))
    }
}

fn own_key(home: &Home) -> Result<SecretKey> {
    let path = home.path.join("agent.key");
    if !path.exists() {
        SecretKey::generate()?.save(&path)?;
    }
    Ok(SecretKey::load(&path)?)
}

fn succeeded(answer: Value) -> Result<Value> {
    ensure!(answer["ok"] == true, "{}", answer["message"].as_str().unwrap_or_default());
    Ok(answer)
}

impl Agent {
    /// The table that this folder last had at this referee, or a new one.
    fn table(&self, client: &Client, home: &Home, key: &SecretKey) -> Result<Invitation> {
        let referee = client.identity()?.public_key;
        let path = home.path.join(format!("{}-{referee:.16}", if self.team { "team" } else { "table" }));
        if let Some(kept) =
            std::fs::read_to_string(&path).ok().filter(|_| !self.new).as_deref().and_then(Invitation::parse)
        {
            return Ok(kept);
        }
        let seed = hex::decode_to_array(crate::random_hex::<32>()?)?;
        let table = client.create(&table_charter("table", key.public(), SecretKey::from_seed(seed).public())?)?;
        let (invitation, _) = (Invitation { table, seed }, std::fs::remove_file(&path));
        ledger::files::create_private(&path, invitation.fragment().as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(invitation)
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
            let parsed = link
                .split_once("/board#")
                .and_then(|(url, fragment)| Some((url.to_owned(), Invitation::parse(fragment)?)));
            parsed.ok_or_else(|| {
                usage("--join takes the whole link that the board shows, in quotes: 'http://…/board#table=…&invite=…'")
            })
        });
        let (listener, (url, invitation)) = (listener.transpose()?, joined.transpose()?.unzip());
        let (url, home) = (url.or(self.url.clone()), Home::take(self.data.as_deref(), "mcp")?);
        let own_referee = url.is_none().then(|| home.serve()).transpose()?;
        let url = url.or(own_referee.as_ref().map(|server| server.url())).unwrap_or_default();
        let client = Client::new(&url).map_err(usage)?.with_token(self.token.clone()).with_retries(10);
        let link = |fragment: String| format!("{}/board#{fragment}", client.url());

        let (place, keys, board) = match self.log {
            Some(log) => (Place::Log(log), input::secret_keys(&self.key)?, link(format!("log={log}"))),
            None => {
                let (key, is_guest) = (own_key(&home)?, invitation.is_some());
                let invitation = invitation.map_or_else(|| self.table(&client, &home, &key), Ok)?;
                let (place, sitting) =
                    (Place::Table(invitation.table), json!({"kind": Kind::Agent, "team": self.team}));
                let keys =
                    [key.clone()].into_iter().chain(is_guest.then(|| SecretKey::from_seed(invitation.seed))).collect();
                succeeded(Seat::new(client.clone(), place, keys, String::new())?.arrange("sit", sitting)?)?;
                (
                    place,
                    vec![key],
                    link(if is_guest { format!("table={}", invitation.table) } else { invitation.fragment() }),
                )
            }
        };
        let seat = Seat::new(client.clone(), place, keys, board.clone())?;
        let look = succeeded(seat.arrange("get_board", Value::Null)?)?;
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
