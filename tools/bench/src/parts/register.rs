//! What the register costs a referee that is busy with moves.

use std::path::Path;

use anyhow::Result;
use ledger::Origin;
use ledger::store::DataFolder;

use super::moves::{self, Load, Routing};
use crate::figure::{Figure, Target};
use crate::launcher::Launcher;
use crate::timing::median;

/// The two referees take turns so often. The difference is small beside the noise of one run.
const ROUNDS: usize = 15;

pub fn measure(launcher: &dyn Launcher, folder: &Path, load: Load) -> Result<Figure> {
    let origin: Origin = "bench.example".parse().map_err(anyhow::Error::msg)?;
    let games = load.signed_games(&origin)?;
    let rate = |has_register: bool| -> Result<f64> {
        let data = tempfile::tempdir_in(folder)?;
        DataFolder::open_or_create(data.path(), Some(origin.clone()))?;
        let referee = match has_register {
            true => launcher.start_referee(data.path())?,
            false => launcher.start_referee_without_register(data.path())?,
        };
        moves::rate(moves::submitters(&[&*referee], &games, Routing::ByGame)?)
    };
    let (mut with, mut without) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        for has_register in [round % 2 == 0, round % 2 == 1] {
            if has_register { &mut with } else { &mut without }.push(rate(has_register)?);
        }
    }
    Ok(Figure {
        work: format!("accepted moves with the register, {} signatures, {} games at once", load.signatures, load.games),
        value: median(with),
        unit: "a second",
        reference: median(without),
        against: "the same without it".into(),
        target: Some(Target::AtLeast(0.97)),
    })
}
