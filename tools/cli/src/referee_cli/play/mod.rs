//! `referee play`: one simulated game, told as it is played.

mod narrator;
mod team_flags;

use std::path::PathBuf;

use anyhow::Result;
use arena::{Setup, Side, Tools, Venue};
use clap::Args;
use client::Client;
use ledger::LogId;
use serde_json::json;
use shakmaty::ByColor;
use wording::printable;

use self::narrator::Narrator;
use self::team_flags::TeamFlags;
use super::arena_flags::{ToolFlags, command_error};
use crate::input;
use crate::outcome::{Outcome, usage};
use crate::terminal::{self, bold};

/// Play and narrate one game between two simulated teams of sixteen agents
#[derive(Args)]
#[command(
    after_help = "Ways: chat, rules-md, preset, hardened, contract (see --rules), self-ruled, self-ruled-start, self-ruled-plus."
)]
pub struct Play {
    /// The source of all chance: one seed gives one game
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// White's way of coordinating
    #[arg(long, value_name = "WAY", default_value = "rules-md")]
    white: String,
    /// Black's way of coordinating
    #[arg(long, value_name = "WAY", default_value = "self-ruled")]
    black: String,
    /// Where to write the log, the PGN and the replay page [default: game-SEED]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Narrate every move, not only those at which something happens
    #[arg(long, short)]
    verbose: bool,
    /// Play on this running referee, with each of the 32 agents a client of its own
    #[arg(long)]
    url: Option<String>,
    /// The token for a referee that asks for one
    #[arg(long, env = "COUNTERSIGN_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// With --url: the real time for a move, after which a team that has given up forfeits
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "url", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    move_seconds: u64,
    #[command(flatten)]
    teams: TeamFlags,
    #[command(flatten)]
    tools: ToolFlags,
}

impl Play {
    pub fn run(self, json: bool) -> Outcome {
        let setup = Setup { seed: self.seed, sides: self.sides()? };
        let tools = self.tools.open(None)?;
        let venue = self.venue()?;
        let out = self.out.clone().unwrap_or_else(|| format!("game-{}", self.seed).into());
        std::fs::create_dir_all(&out)
            .map_err(|error| usage(format!("cannot make {} ({error}); choose another with --out", out.display())))?;

        let mut narrator = Narrator::new(self.verbose);
        let mut introduced = false;
        let played = arena::play(&setup, &tools, &venue, &mut |log, remark| {
            if json {
                return;
            }
            // The introduction waits for the first remark, since the log's id is not known before.
            if !introduced {
                introduce(&setup, &tools, &venue, log);
                introduced = true;
            }
            narrator.hear(remark);
        });
        narrator.flush();
        let played = played.map_err(command_error)?;
        played.save(&out.join("game"))?;
        input::write(&out.join("referee.pub"), format!("{}\n", played.key).as_bytes())?;
        if json {
            let writer = tools.writer.credit();
            terminal::json(&json!({"game": played.outcome, "writer": writer, "folder": out.to_string_lossy()}));
        } else {
            narrator::sum_up(&played, &out);
        }
        Ok(true)
    }

    fn sides(&self) -> Result<ByColor<Side>> {
        let mut sides = ByColor::<Side>::default();
        sides.white.set("way", &self.white).map_err(|why| usage(format!("--white: {why}")))?;
        sides.black.set("way", &self.black).map_err(|why| usage(format!("--black: {why}")))?;
        self.teams.apply_to(&mut sides)?;
        Ok(sides)
    }

    fn venue(&self) -> Result<Venue> {
        let Some(url) = &self.url else { return Ok(Venue::Here) };
        let client = Client::new(url).map_err(usage)?.with_token(self.token.clone());
        Ok(Venue::Remote { client, move_seconds: self.move_seconds })
    }
}

fn introduce(setup: &Setup, tools: &Tools, venue: &Venue, log: LogId) {
    let heading = format!("White: {}. Black: {}.", setup.sides.white, setup.sides.black);
    say!("{}\nSeed {}; {}.", bold(printable(&heading)), setup.seed, printable(&tools.writer.credit()));
    if let Venue::Remote { client, .. } = venue {
        say!("Watch it at {}/v1/logs/{log}/view", client.url());
    }
}
