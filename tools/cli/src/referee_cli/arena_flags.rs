//! The flags that `play` and `experiments` share: what agents and retros may call on.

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

pub fn explained(error: arena::Error) -> anyhow::Error {
    if matches!(error, arena::Error::Setup(_)) { usage(error) } else { error.into() }
}
