//! The time for one commit, from one client that waits for each answer.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::Result;

use crate::ceiling::Ceiling;
use crate::connection::{self, Connection};
use crate::figure::{Figure, Target};
use crate::launcher::Launcher;
use crate::timing::{median, microseconds};
use crate::workload::SignedGame;

const GAMES: u64 = 10;

/// The reference is the work that no referee can avoid: checking a commit's signatures, and one sync. It is timed after
/// each game, so that other work on the machine slows the referee and the reference alike.
pub fn measure(
    launcher: &dyn Launcher,
    folder: &Path,
    plies: usize,
    signatures: usize,
    target: Target,
) -> Result<Figure> {
    let referee = launcher.start_referee(&folder.join("data"))?;
    let scratch = File::create(folder.join("synced"))?;
    let origin = referee.client().identity()?.origin;
    let mut connection = Connection::to(referee.client())?;
    let mut commit_times = Vec::new();
    let mut check_times = Vec::new();
    let mut sync_times = Vec::new();
    for seed in 0..GAMES {
        let game = SignedGame::new(&origin, seed, plies, signatures)?;
        game.open(referee.client())?;
        let requests: Vec<Vec<u8>> = game.moves.iter().map(connection::request).collect();
        for request in &requests {
            commit_times.push(microseconds(|| connection.submit(request))?);
        }
        check_times.extend(Ceiling::of(&game.moves)?.timings()?);
        for request in &requests {
            sync_times.push(microseconds(|| overwrite_and_sync(&scratch, request))?);
        }
    }
    Ok(Figure {
        work: format!("one commit at a time, {signatures} signatures"),
        value: median(commit_times),
        unit: "µs",
        reference: median(check_times) + median(sync_times),
        against: "its signatures and one fdatasync".into(),
        target: Some(target),
    })
}

/// Writing over bytes that are already there makes for the cheapest sync, since the file's size does not change.
fn overwrite_and_sync(file: &File, bytes: &[u8]) -> Result<()> {
    file.write_all_at(bytes, 0)?;
    file.sync_data()?;
    Ok(())
}
