//! `referee challenge`: White's side of a game between agents.

use std::ops::ControlFlow;

use anyhow::Result;
use clap::Args;
use peer::{Correspondence, Folder, Reading};
use player::{Machine, Spec};
use shakmaty::Color;

use super::outage;
use super::shown::{self, Broadcast};
use super::who::{AGENT, Who};
use crate::outcome::Outcome;
use crate::referee_cli::player_flags::PlayerFlags;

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

impl Challenge {
    pub fn run(self, json: bool) -> Outcome {
        let Some(spec) = self.player.machine()? else {
            // An outside agent makes its moves with `referee game`, so this only sends the challenge.
            let mut ours = self.send(AGENT)?;
            let reading = ours.read()?;
            shown::reading(&reading, Color::White, json);
            ours.settle(&reading)?;
            return Ok(!matches!(reading, Reading::Declined(_)));
        };
        let machine = Machine::start(&spec)?;
        let ours = self.send("challenger")?;
        let mut challenger = Challenger { ours, spec: &spec, machine: &machine, broadcast: Broadcast::new(json), json };
        loop {
            if let ControlFlow::Break(was_played) = outage::retry(|| challenger.advance())? {
                return Ok(was_played);
            }
        }
    }

    /// Sends the challenge, or finds the game that the two already have.
    fn send(self, default_name: &str) -> Result<Correspondence> {
        let (name, path) = self.who.name_and_folder(default_name)?;
        Correspondence::challenge(&Folder::open(&path)?, &self.url, self.token, &name)
    }
}

/// A machine that has sent a challenge.
struct Challenger<'a> {
    ours: Correspondence,
    spec: &'a Spec,
    machine: &'a Machine,
    broadcast: Broadcast,
    json: bool,
}

impl Challenger<'_> {
    /// Does what is due, or else waits for the other side. It breaks with `true` when the game has ended, and with
    /// `false` when the challenge was declined.
    fn advance(&mut self) -> Result<ControlFlow<bool>> {
        let reading = self.ours.read()?;
        match &reading {
            Reading::Asked(_) => self.ours.waiter(Some(&reading))(),
            Reading::Declined(_) => shown::reading(&reading, Color::White, self.json),
            Reading::Game(remote, game) => {
                self.broadcast.show(game);
                if game.ending.is_none() {
                    let acted = self.ours.play_for((self.spec, self.machine), remote, game)?;
                    if !acted {
                        remote.client.wait(game.log, game.size)?;
                    }
                }
            }
        }
        let is_over = self.ours.settle(&reading)?;
        if is_over {
            return Ok(ControlFlow::Break(matches!(reading, Reading::Game(..))));
        }
        Ok(ControlFlow::Continue(()))
    }
}
