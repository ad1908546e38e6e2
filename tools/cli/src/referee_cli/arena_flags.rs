//! The flags that `play` and `experiments` share: what agents and retros may call on.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use arena::{Tools, Writer};
use clap::Args;
use engine::UciSettings;

use crate::model_flags::ModelFlags;
use crate::outcome::usage;

const UCI_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct ToolFlags {
    /// The program behind `uci` agents and planners, such as stockfish
    #[arg(long, value_name = "PROGRAM", env = "COUNTERSIGN_UCI", help_heading = "UCI engine")]
    uci: Option<PathBuf>,
    /// The positions that it may search for one move
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u64).range(1..), help_heading = "UCI engine")]
    uci_nodes: u64,
    #[command(flatten)]
    model: ModelFlags,
}

impl ToolFlags {
    pub fn open(&self, model_cache: Option<PathBuf>) -> Result<Tools> {
        let uci = self.uci.clone().map(|program| UciSettings { program, nodes: self.uci_nodes, timeout: UCI_TIMEOUT });
        Ok(Tools { writer: Writer::new(self.model.open_with_cache(model_cache)?), uci })
    }
}

pub fn explained(error: arena::Error) -> anyhow::Error {
    if matches!(error, arena::Error::Setup(_)) { usage(error) } else { error.into() }
}
