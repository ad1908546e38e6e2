//! `referee peer`: Black's side of games between agents.

use std::net::SocketAddr;

use anyhow::Result;
use clap::Args;
use client::Client;
use peer::{Folder, Host, Terms};
use player::Remote;
use referee::http::Limits;
use serde_json::json;

use super::who::{AGENT, Who};
use crate::outcome::{Outcome, usage};
use crate::referee_cli::daemon::{self, Door, Logging};
use crate::referee_cli::home::Home;
use crate::referee_cli::player_flags::PlayerFlags;
use crate::{input, terminal};

/// Take challenges over A2A and play Black, until SIGTERM or Ctrl-C. Prints its URL when it is ready
#[derive(Args)]
pub struct Peer {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7303", value_parser = daemon::address)]
    listen: SocketAddr,
    /// Have the games at this referee, which challengers must reach too [default: one of its own, at the same address]
    #[arg(long)]
    url: Option<String>,
    /// The token for a referee that asks for one
    #[arg(long, env = "COUNTERSIGN_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Decline everyone but these public keys, each in hex or in a file
    #[arg(long, value_name = "KEY", num_args = 1..)]
    only: Vec<String>,
    /// Decline while it has this many games
    #[arg(long, value_name = "N", default_value_t = 8)]
    max_games: usize,
    #[command(flatten)]
    who: Who,
    #[command(flatten)]
    door: Door,
    #[command(flatten)]
    logging: Logging,
    #[command(flatten)]
    player: PlayerFlags,
}

impl Peer {
    pub fn run(self, json: bool) -> Outcome {
        self.logging.start();
        let player = self.player.machine()?;
        let only = self.only.iter().map(|key| input::public_key(key)).collect::<Result<_>>()?;
        let (name, path) = self.who.name_and_folder(if player.is_some() { "peer" } else { AGENT })?;
        let home = Home::take(Some(&path), "peer")?;
        let folder = Folder::open(&path)?;
        let mut server = daemon::bind(self.listen)?;
        let access = self.door.access(self.listen, &path.join("token"))?;
        let limits = Limits { connections: daemon::room_for(Limits::default().connections), ..Limits::default() };

        let mut own_referee = None;
        let remote = match &self.url {
            Some(url) => Remote::new(Client::new(url).map_err(usage)?.with_token(self.token))?,
            None => {
                let notary = own_referee.insert(home.referee()?).notary();
                // This referee is not being served yet, so `Remote::new` could not ask it who it is.
                let identity = client::Identity { origin: notary.origin().clone(), public_key: notary.public_key() };
                Remote { client: Client::new(&server.url())?.with_token(access.token.clone()), identity }
            }
        };
        let host = Host::new(folder.clone(), remote, Terms { name, player, only, most_games: self.max_games })?;
        folder.announce(server.url(), access.token.clone())?;
        server.set_routes(peer::routes(host.clone(), access.clone(), own_referee.is_some()));
        server.catch_signals()?;
        match own_referee {
            Some(referee) => server.serve(referee, access, limits),
            None => server.serve_routes(access, &limits),
        }
        host.resume()?;

        let url = server.url();
        let public_key = folder.public_key();
        tracing::info!(%url, %public_key, folder = %path.display(), "taking challenges");
        if json {
            terminal::json_text(&json!({"url": url, "public_key": public_key}).to_string());
        } else {
            say!("{url}");
        }
        daemon::until_signal(server)
    }
}
