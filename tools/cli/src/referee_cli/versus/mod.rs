//! Agent against agent: `referee peer`, `referee challenge` and `referee game`.

mod challenge;
mod game;
mod serve;
mod shown;

use std::path::PathBuf;

use anyhow::Result;
pub use challenge::Challenge;
use clap::Args;
pub use game::Game;
pub use serve::Peer;

use super::{home, player_flags};

/// The default name of an outside agent, in all three commands.
const AGENT: &str = "agent";

/// Which player a command is for.
#[derive(Args)]
struct Who {
    /// The player's name, which also names its folder [default: `agent` for an outside agent, else `peer` or `challenger`]
    #[arg(long, global = true, env = "COUNTERSIGN_NAME", value_parser = player_flags::name)]
    name: Option<String>,
    /// Where its key and games are kept [default: countersign/players/NAME in the user's data folder]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Who {
    /// The name and the folder. The defaults differ by role, so that two machines on one account are two players.
    fn or(&self, usual: &str) -> Result<(String, PathBuf)> {
        let name = self.name.as_deref().unwrap_or(usual);
        let plain: String = name.to_lowercase().chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
        Ok((name.into(), self.data.clone().map_or_else(|| home::users_folder(&format!("players/{plain}")), Ok)?))
    }
}
