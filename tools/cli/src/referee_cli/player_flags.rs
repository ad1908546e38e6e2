//! The flags that say who chooses a side's moves.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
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

#[derive(Args)]
pub struct PlayerFlags {
    /// Who moves for the machine's side [default: what --uci or --model names, else the built-in engine]
    #[arg(long, value_name = "KIND", ignore_case = true)]
    player: Option<Kind>,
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
        let (uci, model) = (self.uci.spec().map(Spec::Uci), || anyhow::Ok(self.model.spec()?.map(Spec::Model)));
        match self.player {
            Some(Kind::Outside) => Ok(None),
            Some(Kind::Engine) => Ok(Some(Spec::Engine)),
            Some(Kind::Uci) => uci.map(Some).ok_or_else(|| usage("name the engine's program with --uci")),
            Some(Kind::Model) => model()?.map(Some).ok_or_else(|| usage("name the model with --model")),
            None => match (uci, model()?) {
                (Some(_), Some(_)) => {
                    Err(usage("both an engine and a model are named; choose with --player uci or --player model"))
                }
                (uci, model) => Ok(uci.or(model)),
            },
        }
    }

    /// The machine that plays; `None` for an outside agent.
    pub fn machine(&self) -> Result<Option<Spec>> {
        Ok(Some(self.spec()?.unwrap_or_default()).filter(|_| !self.is_outside()))
    }
}

/// For clap: what a player is called.
pub fn name(text: &str) -> Result<String, String> {
    let most = referee::protocol::NAME_CHARACTERS;
    let fits = (1..=most).contains(&text.trim().chars().count()) && !text.contains(contract_lang::text::is_unprintable);
    fits.then(|| text.trim().to_owned()).ok_or_else(|| format!("a name has 1 to {most} printable characters"))
}
