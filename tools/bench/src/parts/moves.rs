//! Throughput: many games at once, each with one client that sends its next move when the last is acknowledged.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ledger::Origin;
use ledger::store::DataFolder;
use rayon::prelude::*;

use crate::ceiling::Ceiling;
use crate::connection::{self, Connection, Submitter};
use crate::figure::{Figure, Target};
use crate::launcher::{Launcher, RunningReferee};
use crate::workload::SignedGame;

/// How much is played.
#[derive(Clone, Copy)]
pub struct Load {
    pub games: u64,
    pub plies: usize,
    pub signatures: usize,
}

/// How moves are spread over several referees.
#[derive(Clone, Copy)]
pub enum Routing {
    /// All the moves of a game go to one referee.
    ByGame,
    /// Each move goes to the next referee, which first has to catch up with the last one.
    ByMove,
}

/// Measures one referee with its logs in `folder`.
pub fn measure(launcher: &dyn Launcher, folder: &Path, load: Load, target: Target) -> Result<Figure> {
    let figure = play(vec![launcher.start_referee(folder)?], load, Routing::ByGame)?;
    Ok(Figure { target: Some(target), ..figure })
}

/// Measures `processes` referees on an unused database, which is left as it was found.
pub fn measure_shared(
    launcher: &dyn Launcher,
    folder: &Path,
    url: &str,
    processes: usize,
    load: Load,
    routing: Routing,
) -> Result<Figure> {
    let database = launcher.database(url)?;
    ensure!(database.identity()?.is_none(), "{database} holds a referee's logs; give the benchmark an empty database");
    let key = launcher.set_up_database(&database, &folder.join(DataFolder::KEY_FILE))?;
    let referees = (0..processes).map(|_| launcher.start_referee_on_database(folder, url)).collect::<Result<_>>();
    let measured = referees.and_then(|referees| play(referees, load, routing));
    // The database is emptied even if the measurement failed.
    database.erase(&key)?;
    let figure = measured?;
    let how = match routing {
        _ if processes == 1 => "one process".into(),
        Routing::ByGame => format!("{processes} processes, each game at one"),
        Routing::ByMove => format!("{processes} processes, each move at the next"),
    };
    Ok(Figure { work: format!("{}, PostgreSQL, {how}", figure.work), ..figure })
}

impl Load {
    /// Its games, for a referee of `origin`.
    pub fn signed_games(self, origin: &Origin) -> Result<Vec<SignedGame>> {
        (0..self.games).into_par_iter().map(|seed| SignedGame::new(origin, seed, self.plies, self.signatures)).collect()
    }
}

/// Opens each of `games` at one of `referees`, and gives the clients that are to send their moves.
pub fn submitters(referees: &[&dyn RunningReferee], games: &[SignedGame], routing: Routing) -> Result<Vec<Submitter>> {
    let referees_per_game = match routing {
        Routing::ByGame => 1,
        Routing::ByMove => referees.len(),
    };
    let mut submitters = Vec::new();
    for (number, game) in games.iter().enumerate() {
        game.open(referees[number % referees.len()].client())?;
        let its_referees = referees.iter().cycle().skip(number).take(referees_per_game);
        submitters.push(Submitter {
            connections: its_referees.map(|referee| Connection::to(referee.client())).collect::<Result<_>>()?,
            requests: game.moves.iter().map(connection::request).collect(),
        });
    }
    Ok(submitters)
}

/// Runs `submitters` against the clock, and gives their commits a second.
pub fn rate(submitters: Vec<Submitter>) -> Result<f64> {
    let commits: usize = submitters.iter().map(|submitter| submitter.requests.len()).sum();
    let started = Instant::now();
    connection::submit_all(submitters)?;
    Ok(commits as f64 / started.elapsed().as_secs_f64())
}

/// Plays the load, and stops the referees.
fn play(referees: Vec<Box<dyn RunningReferee>>, load: Load, routing: Routing) -> Result<Figure> {
    let Load { games, signatures, .. } = load;
    let origin = referees.first().context("there is no referee to measure")?.client().identity()?.origin;
    let signed = load.signed_games(&origin)?;
    let submitters = submitters(&referees.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &signed, routing)?;
    let ceiling = Ceiling::of(signed.par_iter().flat_map(|game| &game.moves))?;

    // The ceiling is measured before and after, and the higher rate counts, since other work can only lower it.
    let ceiling_before = ceiling.rate()?;
    let moves_a_second = rate(submitters)?;
    drop(referees);
    let ceiling_after = ceiling.rate()?;
    Ok(Figure {
        work: format!("accepted moves, {signatures} signatures, {games} games at once"),
        value: moves_a_second,
        unit: "a second",
        reference: ceiling_before.max(ceiling_after),
        against: "verify_strict alone".into(),
        target: None,
    })
}
