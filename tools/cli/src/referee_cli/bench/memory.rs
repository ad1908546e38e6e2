//! Many games that have begun and not ended.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::workload::SignedGame;
use super::{Figure, Target};
use crate::referee_cli::child::ChildReferee;

/// A referee's peak memory, beside what it is allowed.
pub fn figure(work: String, megabytes: f64) -> Figure {
    Figure {
        work,
        value: megabytes,
        unit: "MB",
        reference: 512.0,
        against: "the memory allowed".into(),
        target: Some(Target::AtMost(1.0)),
    }
}

pub fn measure(folder: &Path, games: u64) -> Result<Figure> {
    let referee = ChildReferee::start(folder)?;
    let origin = referee.client.identity()?.origin;
    (0..games).into_par_iter().try_for_each(|seed| {
        let game = SignedGame::new(&origin, seed, 4, 4)?;
        game.open(&referee.client)?;
        anyhow::Ok(game.moves.iter().try_for_each(|envelope| referee.client.submit(envelope).map(drop))?)
    })?;
    Ok(figure(format!("memory with {games} open games"), referee.peak_memory()?))
}
