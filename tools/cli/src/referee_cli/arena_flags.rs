//! The flags that `play` and `experiments` share: the UCI engine and the language model that teams may use.

use std::path::PathBuf;

use anyhow::Result;
use arena::{Tools, Writer};
use clap::Args;

use super::player_flags::UciFlags;
use crate::model_flags::ModelFlags;
use crate::outcome::usage;

#[derive(Args)]
pub struct ToolFlags {
    #[command(flatten)]
    uci: UciFlags,
    #[command(flatten)]
    model: ModelFlags,
}

impl ToolFlags {
    pub fn open(&self, model_cache: Option<PathBuf>) -> Result<Tools> {
        let uci = self.uci.spec().map(|uci| uci.settings());
        Ok(Tools { writer: Writer::new(self.model.open_with_cache(model_cache)?), uci })
    }
}

/// A mistake in the setup is the user's, and so becomes a usage error. Any other is a failure of the work.
pub fn command_error(error: arena::Error) -> anyhow::Error {
    match error {
        arena::Error::Setup(_) => usage(error),
        _ => error.into(),
    }
}
