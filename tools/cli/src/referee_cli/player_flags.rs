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
    /// Its program, such as stockfish, or 'gnuchess --uci' with a flag
    #[arg(long, value_name = "PROGRAM", env = "COUNTERSIGN_UCI")]
    uci: Option<PathBuf>,
    /// The positions that it may search for one move
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u64).range(1..))]
    uci_nodes: u64,
}

impl UciFlags {
    /// A path is made absolute, since a game may be resumed from another folder. A bare name is looked up in `PATH`.
    pub fn spec(&self) -> Option<UciSpec> {
        let mut program = self.uci.clone().filter(|program| !program.as_os_str().is_empty())?;
        let is_bare_name = program.components().count() <= 1;
        if !is_bare_name && let Ok(absolute) = std::path::absolute(&program) {
            program = absolute;
        }
        Some(UciSpec { program, nodes: self.uci_nodes })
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

/// Which machines were typed on the command line. An environment variable may have been set for another command, so it
/// does not choose a player. This adds no flags of its own; it only looks at where the others' values came from.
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
        *self = Self::from_arg_matches(matches)?;
        Ok(())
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
    // This field has to come before the next two, since clap removes their values from the matches as it reads them.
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
        match self.kind()? {
            None | Some(Kind::Outside) => Ok(None),
            Some(Kind::Engine) => Ok(Some(Spec::Engine)),
            Some(Kind::Uci) => {
                let engine = self.uci.spec().ok_or_else(|| usage("name the engine's program with --uci"))?;
                Ok(Some(Spec::Uci(engine)))
            }
            Some(Kind::Model) => {
                let model = self.model.spec()?.ok_or_else(|| usage("name the model with --model"))?;
                Ok(Some(Spec::Model(model)))
            }
        }
    }

    /// The machine that plays, which is the built-in engine if the flags name none. `None` for an outside agent.
    pub fn machine(&self) -> Result<Option<Spec>> {
        if self.is_outside() {
            return Ok(None);
        }
        Ok(Some(self.spec()?.unwrap_or_default()))
    }

    /// What `--player` says, or else what the other flags imply.
    fn kind(&self) -> Result<Option<Kind>> {
        if self.player.is_some() {
            return Ok(self.player);
        }
        match self.named {
            Named { uci: true, model: true } => {
                Err(usage("both an engine and a model are named; choose with --player uci or --player model"))
            }
            Named { uci: true, model: false } => Ok(Some(Kind::Uci)),
            Named { uci: false, model: true } => Ok(Some(Kind::Model)),
            Named { uci: false, model: false } => Ok(None),
        }
    }
}

/// Parses what a player is called, for clap.
pub fn name(text: &str) -> Result<String, String> {
    let most = referee::protocol::NAME_CHARACTERS;
    let name = text.trim();
    if !(1..=most).contains(&name.chars().count()) || text.contains(wording::is_unprintable) {
        return Err(format!("a name has 1 to {most} printable characters"));
    }
    Ok(name.to_owned())
}
