//! The flags that say who chooses a side's moves.

use std::path::PathBuf;

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches, ValueEnum};
use player::{Spec, UciSpec};

use crate::model_flags::EndpointFlags;
use crate::outcome::usage;

#[derive(Args)]
#[command(next_help_heading = "UCI engine")]
pub struct UciFlags {
    /// Its program, such as stockfish
    #[arg(long, value_name = "PROGRAM", env = "COUNTERSIGN_UCI")]
    uci: Option<PathBuf>,
    /// The positions that it may search for one move
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u64).range(1..))]
    uci_nodes: u64,
}

impl UciFlags {
    /// A path is made absolute, since a game may be resumed from another folder. A bare name is looked up in `PATH`.
    pub fn spec(&self) -> Option<UciSpec> {
        let program = self.uci.clone().filter(|program| !program.as_os_str().is_empty())?;
        let absolute = std::path::absolute(&program).ok().filter(|_| program.components().count() > 1);
        Some(UciSpec { program: absolute.unwrap_or(program), nodes: self.uci_nodes })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    /// The built-in engine
    Engine,
    /// The engine of --uci
    Uci,
    /// The language model of --model
    Model,
    /// Somebody outside this process
    Outside,
}

/// Which machines the command line itself names. A variable that was set for another command does not choose a player.
struct Named {
    uci: bool,
    model: bool,
}

impl FromArgMatches for Named {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let typed = |flag| matches.value_source(flag) == Some(ValueSource::CommandLine);
        Ok(Self { uci: typed("uci"), model: typed("model") || typed("model_url") })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|named| *self = named)
    }
}

impl Args for Named {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

#[derive(Args)]
pub struct PlayerFlags {
    /// Who moves for the machine's side [default: what --uci or --model names, else the built-in engine]
    #[arg(long, value_name = "KIND", ignore_case = true)]
    player: Option<Kind>,
    // It is read first, since reading the others takes their values away.
    #[command(flatten)]
    named: Named,
    #[command(flatten)]
    uci: UciFlags,
    #[command(flatten)]
    model: EndpointFlags,
}

impl PlayerFlags {
    pub fn is_outside(&self) -> bool {
        self.player == Some(Kind::Outside)
    }

    /// The machine that the flags name, if they name one.
    pub fn spec(&self) -> Result<Option<Spec>> {
        let usual = match self.named {
            Named { uci: true, model: true } if self.player.is_none() => {
                return Err(usage("both an engine and a model are named; choose with --player uci or --player model"));
            }
            Named { uci, model } => uci.then_some(Kind::Uci).or(model.then_some(Kind::Model)),
        };
        Ok(Some(match self.player.or(usual) {
            None | Some(Kind::Outside) => return Ok(None),
            Some(Kind::Engine) => Spec::Engine,
            Some(Kind::Uci) => Spec::Uci(self.uci.spec().ok_or_else(|| usage("name the engine's program with --uci"))?),
            Some(Kind::Model) => Spec::Model(self.model.spec()?.ok_or_else(|| usage("name the model with --model"))?),
        }))
    }

    /// The machine that plays; `None` for an outside agent.
    pub fn machine(&self) -> Result<Option<Spec>> {
        Ok(Some(self.spec()?.unwrap_or_default()).filter(|_| !self.is_outside()))
    }
}

/// For clap: what a player is called.
pub fn name(text: &str) -> Result<String, String> {
    let most = referee::protocol::NAME_CHARACTERS;
    let fits = (1..=most).contains(&text.trim().chars().count()) && !text.contains(wording::is_unprintable);
    fits.then(|| text.trim().to_owned()).ok_or_else(|| format!("a name has 1 to {most} printable characters"))
}
