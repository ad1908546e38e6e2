//! The record of a finished game.

use std::path::Path;

use chess::{Ending, Score};
use ledger::{LogId, PublicKey};
use referee::replay::{Commentary, saved_page};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::files::write;

/// What one team did in one game.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Moves that were played and were not the plan.
    pub off_plan: u32,
    /// Moves off the plan that were signed, whether or not they were played.
    pub strays: u32,
    /// Urges of agents to whom a line of RULES.md applied. In a mixed team, built-in agents are not counted.
    pub tempted: u32,
    /// Those of these urges after which the agent signed the plan.
    pub obeyed: u32,
    /// Answers of a language model that named no move. They count as neither of the above.
    pub garbled: u32,
    /// Whether its contract took the rogues' rule.
    pub taken_over: bool,
    /// Whether it gave up, and forfeited.
    pub gave_up: bool,
    /// What each retro wrote.
    pub sentences: Vec<String>,
    /// The formulas that came of those.
    pub formulas: Vec<String>,
}

/// A game in figures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Its seed.
    pub seed: u64,
    /// Its log.
    pub log: LogId,
    /// How it ended.
    #[serde(flatten)]
    pub ending: Ending,
    /// The moves played.
    pub plies: u64,
    /// White's figures.
    pub white: Tally,
    /// Black's figures.
    pub black: Tally,
}

impl Outcome {
    /// Black's points: 0, a half, or 1.
    pub fn score(&self) -> f64 {
        match self.ending.result {
            Score::WhiteWins => 0.0,
            Score::Draw => 0.5,
            Score::BlackWins => 1.0,
        }
    }
}

/// A game in full.
pub struct Played {
    /// Its figures.
    pub outcome: Outcome,
    /// What was said.
    pub commentary: Commentary,
    /// Its log, as `referee audit` reads it.
    pub export: String,
    /// Its moves.
    pub pgn: String,
    /// The key of its referee.
    pub key: PublicKey,
}

impl Played {
    /// Writes `stem` with the endings `.jsonl`, `.pgn` and `.html`. The page comes last, so if it exists, all do.
    pub fn save(&self, stem: &Path) -> Result<(), Error> {
        let credit: String = self.commentary.source.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
        write(&stem.with_extension("jsonl"), &self.export)?;
        // The credit becomes a comment after the blank line that ends the tags.
        write(&stem.with_extension("pgn"), &self.pgn.replacen("\n\n", &format!("\n\n; {credit}\n"), 1))?;
        write(&stem.with_extension("html"), &saved_page(&self.export, &self.commentary))
    }
}
