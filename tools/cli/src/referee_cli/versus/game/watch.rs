//! `referee game watch`.

use client::Client;
use ledger::LogId;
use player::{Link, Remote};
use referee::protocol::Place;

use crate::input::Token;
use crate::outcome::{Outcome, usage};
use crate::referee_cli::versus::outage;
use crate::referee_cli::versus::shown::Broadcast;

/// Watches the game that `link` names. A link that names none is taken for a peer, whose latest game is watched.
pub fn at_link(link: &Link, token: &Token, json: bool) -> Outcome {
    let link = if link.place.is_some() { link.clone() } else { peer::latest_game(&link.url)? };
    let Some(Place::Log(log)) = link.place else {
        return Err(usage("that link is to a table; `referee chess --url` watches one"));
    };
    let remote = Remote::new(token.given_to(Client::new(&link.url).map_err(usage)?))?;
    to_the_end(&remote, log, json)
}

/// Prints the game as it stands, and then every change until it ends.
pub fn to_the_end(remote: &Remote, log: LogId, json: bool) -> Outcome {
    let mut broadcast = Broadcast::new(json);
    let mut game = remote.game(log)?;
    broadcast.show(&game);
    while game.ending.is_none() {
        game = outage::retry(|| {
            remote.client.wait(log, game.size)?;
            Ok(remote.game(log)?)
        })?;
        broadcast.show(&game);
    }
    Ok(true)
}
