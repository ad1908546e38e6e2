//! Throughput: many games at once, each with one client that sends its next move when the last is acknowledged.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use super::ceiling::Ceiling;
use super::wire::{self, Connection};
use super::workload::SignedGame;
use super::{Figure, Target};
use crate::referee_cli::child::ChildReferee;

pub fn measure(folder: &Path, games: u64, plies: usize, signatures: usize, least: f64) -> Result<Figure> {
    let referee = ChildReferee::start(folder)?;
    let (client, origin) = (&referee.client, referee.client.identity()?.origin);
    let signed = (0..games)
        .into_par_iter()
        .map(|seed| SignedGame::new(&origin, seed, plies, signatures))
        .collect::<Result<Vec<_>>>()?;
    let mut players = Vec::new();
    for game in &signed {
        game.open(client)?;
        players.push(game.moves.iter().map(wire::request).collect::<Vec<_>>());
    }
    let ceiling = Ceiling::of(signed.par_iter().flat_map(|game| &game.moves))?;

    let before = ceiling.rate()?;
    let started = Instant::now();
    std::thread::scope(|scope| {
        let play = |requests: &Vec<Vec<u8>>| {
            let mut connection = Connection::to(client)?;
            requests.iter().try_for_each(|request| connection.submit(request))
        };
        let threads: Vec<_> = players.iter().map(|requests| scope.spawn(move || play(requests))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| anyhow!("a client failed"))?)
    })?;
    let value = (games as usize * plies) as f64 / started.elapsed().as_secs_f64();
    drop(referee);
    Ok(Figure {
        work: format!("accepted moves, {signatures} signatures, {games} games at once"),
        value,
        unit: "a second",
        reference: before.max(ceiling.rate()?),
        against: "verify_strict alone".into(),
        target: Target::AtLeast(least),
    })
}
