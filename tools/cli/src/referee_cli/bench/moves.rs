//! Throughput: many games at once, each with one client that sends its next move when the last is acknowledged.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use ledger::store::DataFolder;
use rayon::prelude::*;

use super::ceiling::Ceiling;
use super::wire::{self, Connection};
use super::workload::SignedGame;
use super::{Figure, Target};
use crate::referee_cli::child::ChildReferee;
use crate::referee_cli::place;

/// How much is played.
#[derive(Clone, Copy)]
pub struct Load {
    pub games: u64,
    pub plies: usize,
    pub signatures: usize,
}

pub fn measure(folder: &Path, load: Load, least: f64) -> Result<Figure> {
    let figure = play(vec![ChildReferee::start(folder)?], load, false)?;
    Ok(Figure { target: Some(Target::AtLeast(least)), ..figure })
}

/// The same with `processes` referees on an unused database, which is left as it was found.
pub fn measure_shared(folder: &Path, url: &str, processes: usize, load: Load, alternate: bool) -> Result<Figure> {
    let database = place::database(url)?;
    ensure!(database.identity()?.is_none(), "{database} holds a referee's logs; give the benchmark an empty database");
    let key = place::owner_or_new(&database, &folder.join(DataFolder::KEY_FILE), None)?.public_key();
    let referees = (0..processes).map(|_| ChildReferee::start_on(folder, Some(url))).collect::<Result<_>>();
    let figure = referees.and_then(|referees| play(referees, load, alternate));
    database.erase(&key)?;
    let how = match (processes, alternate) {
        (1, _) => "one process".into(),
        (_, false) => format!("{processes} processes, each game at one"),
        (_, true) => format!("{processes} processes, each move at the next"),
    };
    figure.map(|figure| Figure { work: format!("{}, PostgreSQL, {how}", figure.work), ..figure })
}

/// With `alternate`, each move goes to another referee than the last, which then has to catch up.
fn play(referees: Vec<ChildReferee>, Load { games, plies, signatures }: Load, alternate: bool) -> Result<Figure> {
    let origin = referees[0].client.identity()?.origin;
    let signed = (0..games)
        .into_par_iter()
        .map(|seed| SignedGame::new(&origin, seed, plies, signatures))
        .collect::<Result<Vec<_>>>()?;
    let mut players = Vec::new();
    for (number, game) in signed.iter().enumerate() {
        let mine = referees.iter().cycle().skip(number).take(if alternate { referees.len() } else { 1 });
        game.open(&referees[number % referees.len()].client)?;
        let connections = mine.map(|referee| Connection::to(&referee.client)).collect::<Result<Vec<_>>>()?;
        players.push((connections, game.moves.iter().map(wire::request).collect::<Vec<_>>()));
    }
    let ceiling = Ceiling::of(signed.par_iter().flat_map(|game| &game.moves))?;

    let before = ceiling.rate()?;
    let started = Instant::now();
    wire::submit_all(players)?;
    let value = (games as usize * plies) as f64 / started.elapsed().as_secs_f64();
    drop(referees);
    Ok(Figure {
        work: format!("accepted moves, {signatures} signatures, {games} games at once"),
        value,
        unit: "a second",
        reference: before.max(ceiling.rate()?),
        against: "verify_strict alone".into(),
        target: None,
    })
}
