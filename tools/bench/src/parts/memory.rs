//! The memory of a referee with many games that have begun and not ended.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use crate::figure::Figure;
use crate::launcher::Launcher;
use crate::workload::SignedGame;

const PLIES: usize = 4;
const SIGNATURES: usize = 4;

pub fn measure(launcher: &dyn Launcher, folder: &Path, games: u64) -> Result<Figure> {
    let referee = launcher.start_referee(folder)?;
    let client = referee.client();
    let origin = client.identity()?.origin;
    (0..games).into_par_iter().try_for_each(|seed| -> Result<()> {
        let game = SignedGame::new(&origin, seed, PLIES, SIGNATURES)?;
        game.open(client)?;
        for envelope in &game.moves {
            client.submit(envelope)?;
        }
        Ok(())
    })?;
    Ok(Figure::memory(format!("memory with {games} open games"), referee.peak_memory()?))
}
