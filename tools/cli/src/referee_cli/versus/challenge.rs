//! `referee challenge`.

use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use peer::{Correspondence, Folder, Reading};
use player::Machine;
use shakmaty::Color;

use super::shown::{self, Broadcast};
use super::{AGENT, Who};
use crate::outcome::Outcome;
use crate::referee_cli::player_flags::PlayerFlags;

/// How long to leave a peer that has not answered yet, or has gone.
pub const PAUSE: Duration = Duration::from_millis(400);
/// How long a peer or its referee may stay away.
const PATIENCE: Duration = Duration::from_secs(300);

/// Challenge an A2A peer and play White to the end. If the two have a game running, it goes on with that
#[derive(Args)]
pub struct Challenge {
    /// The peer, as `referee peer` printed it
    url: String,
    /// The token that the peer may need
    #[arg(long, env = "COUNTERSIGN_PEER_TOKEN", hide_env_values = true)]
    token: Option<String>,
    #[command(flatten)]
    who: Who,
    #[command(flatten)]
    player: PlayerFlags,
}

fn is_outage(error: &anyhow::Error) -> bool {
    error.is::<peer::Unreachable>() || player::referee_is_away(error)
}

/// Takes `step` until it gives a result. A peer or a referee that goes away is waited for.
pub fn persist<T>(mut step: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let mut gone: Option<Instant> = None;
    loop {
        match step() {
            Ok(Some(result)) => return Ok(result),
            Ok(None) => gone = None,
            Err(error) if is_outage(&error) && gone.is_none_or(|since| since.elapsed() < PATIENCE) => {
                gone.get_or_insert_with(|| {
                    note!("the peer or its referee does not answer; trying for five minutes");
                    Instant::now()
                });
                std::thread::sleep(PAUSE);
            }
            Err(error) => return Err(error.context("stopped, with nothing lost; the same command goes on from here")),
        }
    }
}

impl Challenge {
    pub fn run(self, json: bool) -> Outcome {
        let spec = self.player.machine()?;
        let machine = spec.as_ref().map(Machine::start).transpose()?;
        let (name, path) = self.who.or(if spec.is_some() { "challenger" } else { AGENT })?;
        let mut ours = Correspondence::challenge(&Folder::open(&path)?, &self.url, self.token, &name)?;
        let Some(player) = spec.as_ref().zip(machine.as_ref()) else {
            let reading = ours.read()?;
            shown::reading(&reading, Color::White, json);
            return ours.settle(&reading).map(|_| !matches!(reading, Reading::Declined(_)));
        };
        let mut broadcast = Broadcast::new(json);
        persist(|| {
            let reading = ours.read()?;
            match &reading {
                Reading::Asked(_) => std::thread::sleep(PAUSE),
                Reading::Declined(_) => shown::reading(&reading, Color::White, json),
                Reading::Game(remote, game) => {
                    broadcast.show(game);
                    if game.ending.is_none() && !ours.play_for(player, remote, game)? {
                        remote.client.wait(game.log, game.size)?;
                    }
                }
            }
            Ok(ours.settle(&reading)?.then_some(matches!(reading, Reading::Game(..))))
        })
    }
}
