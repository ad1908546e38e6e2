//! The flags that describe the two simulated teams.

use anyhow::Result;
use arena::Side;
use clap::Args;
use shakmaty::{ByColor, Color};

use crate::input;
use crate::outcome::usage;

#[derive(Args)]
#[command(next_help_heading = "Teams (a value is for both, or for one as in `--rogues black=2`)")]
pub struct TeamFlags {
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

impl TeamFlags {
    /// Sets what the flags say. Each flag has the name of the setting that it changes.
    pub fn apply_to(&self, sides: &mut ByColor<Side>) -> Result<()> {
        let flags = [
            ("threshold", &self.threshold),
            ("rules", &self.rules),
            ("faults", &self.faults),
            ("amnesia", &self.amnesia),
            ("panic", &self.panic),
            ("greed", &self.greed),
            ("compliance", &self.compliance),
            ("personalities", &self.personalities),
            ("rogues", &self.rogues),
            ("cosign", &self.cosign),
            ("planner", &self.planner),
            ("agents", &self.agents),
            ("script", &self.script),
        ];
        for (setting, arguments) in flags {
            for argument in arguments {
                let (colors, value) = sides_and_value(setting, argument);
                for color in colors {
                    set(&mut sides[color], setting, value)?;
                }
            }
        }
        Ok(())
    }
}

/// Splits an argument like `black=2`. One that names no side, like `2`, is for both.
fn sides_and_value<'a>(setting: &str, argument: &'a str) -> (Vec<Color>, &'a str) {
    // A side may stand without a value, as in `--rogues black`.
    let implied_value = match setting {
        "rogues" => "1",
        "personalities" => "true",
        _ => "",
    };
    let (side, value) = argument.split_once('=').unwrap_or((argument, implied_value));
    match side.trim().to_lowercase().parse() {
        Ok(color) => (vec![color], value),
        Err(_) => (Color::ALL.into(), argument),
    }
}

fn set(side: &mut Side, setting: &str, value: &str) -> Result<()> {
    let text = match setting {
        "rules" => {
            let file = input::rule_file(value.as_ref())?;
            file.rules().iter().map(|rule| format!("{}: {}\n", rule.name(), rule.text())).collect()
        }
        // Each `--script` adds a line to those before it.
        "script" => {
            let mut sentences = side.script.clone();
            sentences.push(value.to_owned());
            sentences.join("\n")
        }
        _ => value.to_owned(),
    };
    side.set(setting, &text).map_err(|why| usage(format!("--{setting}: {why}")))
}
