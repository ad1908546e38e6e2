//! One client that waits for each answer.

use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::Result;

use super::ceiling::Ceiling;
use super::wire::{self, Connection};
use super::workload::SignedGame;
use super::{Figure, Target, median, microseconds};
use crate::referee_cli::child::ChildReferee;

const GAMES: u64 = 10;

/// Each game is followed by the reference's share of the work, so that both see the same machine.
pub fn measure(folder: &Path, plies: usize, signatures: usize) -> Result<Figure> {
    let (referee, scratch) =
        (ChildReferee::start(&folder.join("data"))?, std::fs::File::create(folder.join("synced"))?);
    let (origin, mut connection) = (referee.client.identity()?.origin, Connection::to(&referee.client)?);
    let (mut commits, mut checks, mut syncs) = (Vec::new(), Vec::new(), Vec::new());
    for seed in 0..GAMES {
        let game = SignedGame::new(&origin, seed, plies, signatures)?;
        game.open(&referee.client)?;
        let requests: Vec<Vec<u8>> = game.moves.iter().map(wire::request).collect();
        for request in &requests {
            commits.push(microseconds(|| connection.submit(request))?);
        }
        checks.extend(Ceiling::of(&game.moves)?.timings()?);
        // Over bytes that are already there, which is the cheapest sync that there is.
        for request in &requests {
            syncs.push(microseconds(|| Ok(scratch.write_all_at(request, 0).and_then(|()| scratch.sync_data())?))?);
        }
    }
    Ok(Figure {
        work: format!("one commit at a time, {signatures} signatures"),
        value: median(commits),
        unit: "µs",
        reference: median(checks) + median(syncs),
        against: "its signatures and one fdatasync".into(),
        target: Some(Target::AtMost(1.5)),
    })
}
