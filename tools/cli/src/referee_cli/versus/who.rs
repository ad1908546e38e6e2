//! The flags that say which player a command is for.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::referee_cli::{home, player_flags};

/// The default name of an outside agent, in all three commands.
pub const AGENT: &str = "agent";

/// Which player a command is for.
#[derive(Args)]
pub struct Who {
    /// The player's name, which also names its folder [default: `agent` for an outside agent, else `peer` or `challenger`]
    #[arg(long, global = true, env = "COUNTERSIGN_NAME", value_parser = player_flags::name)]
    name: Option<String>,
    /// Where its key and games are kept [default: countersign/players/NAME in the user's data folder]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Who {
    /// The player's name and folder. Each role has its own `default_name`, so that a peer and a challenger on one
    /// account are two players.
    pub fn name_and_folder(&self, default_name: &str) -> Result<(String, PathBuf)> {
        let name = self.name.as_deref().unwrap_or(default_name);
        let folder = match &self.data {
            Some(folder) => folder.clone(),
            None => {
                let file_name = name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-");
                home::users_folder(&format!("players/{file_name}"))?
            }
        };
        Ok((name.into(), folder))
    }
}
