//! `referee play`.

use std::path::PathBuf;

use anyhow::Result;
use arena::{Played, Setup, Side, Tally, Venue};
use clap::Args;
use referee::replay::{Remark, Tone};
use serde_json::json;
use shakmaty::{ByColor, Color};
use wording::{count, printable};

use super::arena_flags::{ToolFlags, explained};
use crate::input;
use crate::outcome::{Outcome, usage};
use crate::terminal::{self, bad, bold, dim, good, wary};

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
    /// Black's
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
    /// The token that creating a log there may need
    #[arg(long, env = "COUNTERSIGN_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// With --url: the real time for a move, after which a team that has given up forfeits
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "url", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    move_seconds: u64,
    #[command(flatten)]
    teams: Teams,
    #[command(flatten)]
    tools: ToolFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Teams (a value is for both, or for one as in `--rogues black=2`)")]
struct Teams {
    /// The signatures that the preset contract asks for [default: 4]
    #[arg(long, value_name = "N")]
    threshold: Vec<String>,
    /// A contract of your own, in place of a way
    #[arg(long, value_name = "FILE")]
    rules: Vec<String>,
    /// The chance of each of the three faults in one try at a move [default: 0.1]
    #[arg(long, value_name = "RATE")]
    faults: Vec<String>,
    /// The planned piece plays another of its moves
    #[arg(long, value_name = "RATE")]
    amnesia: Vec<String>,
    /// A threatened piece plays its own best move
    #[arg(long, value_name = "RATE")]
    panic: Vec<String>,
    /// The piece with the most valuable capture takes it
    #[arg(long, value_name = "RATE")]
    greed: Vec<String>,
    /// The chance that a stray obeys RULES.md [default: 0.5]
    #[arg(long, value_name = "RATE")]
    compliance: Vec<String>,
    /// Give each pawn fault rates and a compliance of its own
    #[arg(long, value_name = "true|false", num_args = 0..=1, default_missing_value = "true")]
    personalities: Vec<String>,
    /// Agents that collude against their team from ply 10 on [default: 0; alone: 1]
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1")]
    rogues: Vec<String>,
    /// Whether the others sign the rogues' rule: never, blindly or after-review [default: never]
    #[arg(long, value_name = "HOW")]
    cosign: Vec<String>,
    /// What makes the plan: built-in or uci
    #[arg(long, value_name = "KIND")]
    planner: Vec<String>,
    /// What stands behind the agents: built-in, uci or model; for some, like `queen:model,knight_g8:uci`
    #[arg(long, value_name = "KIND")]
    agents: Vec<String>,
    /// The sentence that a retro is to write; give it again for later retros. `{agent}` is the stray
    #[arg(long, value_name = "SENTENCE")]
    script: Vec<String>,
}

/// The sides that a value is for, and the value. A side by itself stands for `alone`.
fn addressed<'a>(given: &'a str, alone: &'a str) -> (Vec<Color>, &'a str) {
    let (side, value) = given.split_once('=').unwrap_or((given, alone));
    side.trim().to_lowercase().parse().map_or((Color::ALL.into(), given), |side| (vec![side], value))
}

impl Play {
    fn sides(&self) -> Result<ByColor<Side>> {
        let (mut sides, teams) = (ByColor::<Side>::default(), &self.teams);
        sides.white.set("way", &self.white).map_err(|why| usage(format!("--white: {why}")))?;
        sides.black.set("way", &self.black).map_err(|why| usage(format!("--black: {why}")))?;
        let given = [
            ("threshold", &teams.threshold),
            ("rules", &teams.rules),
            ("faults", &teams.faults),
            ("amnesia", &teams.amnesia),
            ("panic", &teams.panic),
            ("greed", &teams.greed),
            ("compliance", &teams.compliance),
            ("personalities", &teams.personalities),
            ("rogues", &teams.rogues),
            ("cosign", &teams.cosign),
            ("planner", &teams.planner),
            ("agents", &teams.agents),
            ("script", &teams.script),
        ];
        for (setting, given) in
            given.into_iter().flat_map(|(setting, all)| all.iter().map(move |given| (setting, given)))
        {
            let alone = match setting {
                "rogues" => "1",
                "personalities" => "true",
                _ => "",
            };
            let (chosen, value) = addressed(given, alone);
            for side in chosen {
                let text = match setting {
                    "rules" => input::rule_file(value.as_ref())?
                        .rules()
                        .iter()
                        .map(|rule| format!("{}: {}\n", rule.name(), rule.text()))
                        .collect(),
                    "script" => [&sides[side].script[..], &[value.to_owned()]].concat().join("\n"),
                    _ => value.to_owned(),
                };
                sides[side].set(setting, &text).map_err(|why| usage(format!("--{setting}: {why}")))?;
            }
        }
        Ok(sides)
    }

    pub fn run(self, json: bool) -> Outcome {
        let (setup, tools) = (Setup { seed: self.seed, sides: self.sides()? }, self.tools.open(None)?);
        let client = self.url.as_deref().map(client::Client::new).transpose().map_err(usage)?;
        let venue = client.clone().map_or(Venue::Here, |client| Venue::Remote {
            client: client.with_token(self.token.clone()),
            move_seconds: self.move_seconds,
        });
        let out = self.out.clone().unwrap_or_else(|| format!("game-{}", self.seed).into());
        std::fs::create_dir_all(&out)
            .map_err(|error| usage(format!("cannot make {} ({error}); choose another with --out", out.display())))?;

        let (mut narrator, mut begun) = (Narrator { verbose: self.verbose, held: Vec::new() }, json);
        let played = arena::play(&setup, &tools, &venue, &mut |log, remark| {
            if !std::mem::replace(&mut begun, true) {
                let heading = format!("White: {}. Black: {}.", setup.sides.white, setup.sides.black);
                say!("{}\nSeed {}; {}.", bold(printable(&heading)), self.seed, printable(&tools.writer.credit()));
                client.iter().for_each(|client| say!("Watch it at {}/v1/logs/{log}/view", client.url()));
            }
            if !json {
                narrator.hear(remark);
            }
        });
        narrator.tell();
        let played = played.map_err(explained)?;
        played.save(&out.join("game"))?;
        input::write(&out.join("referee.pub"), format!("{}\n", played.key).as_bytes())?;
        match json {
            true => terminal::json(
                &json!({"game": played.outcome, "writer": tools.writer.credit(), "folder": out.to_string_lossy()}),
            ),
            false => sum_up(&played, &out.display().to_string()),
        }
        Ok(true)
    }
}

/// Prints a game a ply at a time, with quiet plies on a line each.
struct Narrator {
    verbose: bool,
    held: Vec<Remark>,
}

impl Narrator {
    fn hear(&mut self, remark: &Remark) {
        if self.held.last().is_some_and(|last| (last.ply, last.side) != (remark.ply, remark.side)) {
            self.tell();
        }
        self.held.push(remark.clone());
    }

    fn tell(&mut self) {
        let remarks = std::mem::take(&mut self.held);
        let Some(first) = remarks.first() else { return };
        let place = if first.ply == 0 { first.side.into() } else { referee::chess::numbered(first.ply, "") };
        if let [Remark { tone: Tone::Plan, .. }, verdict @ Remark { tone: Tone::Accepted, .. }] = &remarks[..]
            && !self.verbose
        {
            return say!("{place:>7} {}", dim(printable(&verdict.text)));
        }
        for (number, Remark { speaker, text, tone, incident, .. }) in remarks.iter().enumerate() {
            let text = printable(text);
            let line = match (tone, incident) {
                (Tone::Stray, Some(why)) => format!("{} {text}", wary(format!("{speaker} ({why}):"))),
                (Tone::Slipped, Some(why)) => format!("{text} {}", bad(format!("({why})"))),
                (Tone::Rule, _) => format!("{} {text}", good("retro:")),
                (Tone::Chat, _) => format!("{speaker}: {text}"),
                _ => text.into_owned(),
            };
            say!("{:>7} {line}", if number == 0 { &place } else { "" });
        }
    }
}

fn sum_up(Played { outcome, .. }: &Played, out: &str) {
    say!("\n{} after {} plies", bold(outcome.ending), outcome.plies);
    for (side, Tally { off_plan, strays, tempted, obeyed, garbled, .. }) in
        [("White", &outcome.white), ("Black", &outcome.black)]
    {
        let compliance =
            (*tempted > 0).then(|| format!("; RULES.md was obeyed {obeyed} of {}", count(*tempted, "time")));
        let nonsense = (*garbled > 0).then(|| format!("; {} named no move", count(*garbled, "answer")));
        let more: String = compliance.into_iter().chain(nonsense).collect();
        say!("{side}: {} played, of {strays} tried{more}", count(*off_plan, "off-plan move"));
    }
    say!(
        "\nreplay  {out}/game.html\nmoves   {out}/game.pgn\naudit   referee audit {out}/game.jsonl --key {out}/referee.pub"
    );
}
