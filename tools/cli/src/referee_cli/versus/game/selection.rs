//! Which of a player's games a command is about.

use anyhow::{Context, Result};
use peer::{Changes, Correspondence, Folder};
use wording::{list, quoted};

use crate::outcome::usage;

pub const HOW_TO_BEGIN: &str = "begin with `referee challenge URL --player outside`";

/// A player's games, narrowed by `--game` if that was given.
pub struct Selection {
    folder: Folder,
    id_prefix: Option<String>,
}

impl Selection {
    pub fn new(folder: Folder, id_prefix: Option<&str>) -> Self {
        Self { folder, id_prefix: id_prefix.map(|prefix| prefix.trim().to_lowercase()) }
    }

    /// Begins to listen for new challenges, and for changes to the old ones.
    pub fn changes(&self) -> Result<Changes> {
        self.folder.changes()
    }

    /// The games that `--game` names, or without it those that are open.
    pub fn candidates(&self) -> Result<Vec<Correspondence>> {
        let mut games = Correspondence::all(&self.folder)?;
        let Some(prefix) = &self.id_prefix else {
            games.retain(Correspondence::is_open);
            return Ok(games);
        };
        games.retain(|ours| ours.id().to_string().starts_with(prefix));
        if games.is_empty() {
            return Err(usage(format!("no game's id begins with {}; `referee game list` shows them", quoted(prefix))));
        }
        Ok(games)
    }

    /// The one game that `--game` names. Without that flag it is the one open game that `fits`, or if none does, the
    /// player's latest game.
    pub fn one(&self, fits: impl Fn(&Correspondence) -> bool) -> Result<Correspondence> {
        let mut games = self.candidates()?;
        if self.id_prefix.is_none() {
            games.retain(fits);
        }
        if games.len() > 1 {
            let ids = list(games.iter().map(|ours| format!("{:.8}", ours.id())), "or");
            return Err(usage(format!("there are several games; say which with --game {ids}")));
        }
        if let Some(only) = games.pop() {
            return Ok(only);
        }
        let latest = Correspondence::all(&self.folder)?.into_iter().next();
        latest.with_context(|| format!("this player has no game; {HOW_TO_BEGIN}"))
    }
}
