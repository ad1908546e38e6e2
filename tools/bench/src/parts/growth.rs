//! What grows with a log: the cost of a commit, of a restart, and the memory of the referee and of the audit.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use ledger::LogId;

use super::audit::export_and_audit;
use crate::connection::{self, Connection};
use crate::figure::{Figure, Target};
use crate::launcher::{Launcher, RunningReferee};
use crate::long_log;
use crate::timing::{median, microseconds};
use crate::workload::EndlessContract;

/// In each round, a new log and the long log both get `UNTIMED` commits, and then `TIMED` ones that count.
const ROUNDS: usize = 40;
const UNTIMED: usize = 90;
const TIMED: usize = 20;
const SIGNATURES: usize = 4;
/// A restart within this many milliseconds is quick enough, whatever a shorter log's restart takes.
const QUICK_RESTART: f64 = 2000.0;

/// Compares a log of `entries` entries with one a tenth as long, and with new ones.
pub fn measure(launcher: &dyn Launcher, folder: &Path, entries: u64) -> Result<Vec<Figure>> {
    let export = folder.join("export");

    let tenth = entries / 10;
    let shorter_data = folder.join("shorter");
    let shorter = long_log::fill(&shorter_data, tenth, SIGNATURES, |_| {})?;
    let (shorter_referee, shorter_restart) = restart(launcher, &shorter_data, shorter.log)?;
    let shorter_audit = export_and_audit(launcher, shorter_referee, shorter.log, &export)?;

    let long_data = folder.join("long");
    let mut long = long_log::fill(&long_data, entries, SIGNATURES, |_| {})?;
    let (long_referee, first_restart) = restart(launcher, &long_data, long.log)?;

    // The two referees take turns, so that whatever else the machine does slows both alike.
    let new_referee = launcher.start_referee(&folder.join("new"))?;
    let mut to_long = Connection::to(long_referee.client())?;
    let mut to_new = Connection::to(new_referee.client())?;
    let origin = new_referee.client().identity()?.origin;
    let mut early_commits = Vec::new();
    let mut late_commits = Vec::new();
    for round in 0..ROUNDS {
        let mut short = EndlessContract::new(&origin, &format!("short {round}"), SIGNATURES)?;
        new_referee.client().create(&short.charter)?;
        early_commits.extend(commit_times(&mut short, &mut to_new)?);
        late_commits.extend(commit_times(&mut long, &mut to_long)?);
    }

    // The peak includes an export, which would show if the referee held the whole log in memory to serve it.
    std::io::copy(&mut long_referee.client().export(long.log)?, &mut std::io::sink())?;
    let peak_memory = long_referee.peak_memory()?;
    long_referee.kill()?;
    let (restarted_referee, restart_after_kill) = restart(launcher, &long_data, long.log)?;
    let long_audit = export_and_audit(launcher, restarted_referee, long.log, &export)?;

    let restart_figure = |work: &str, milliseconds| Figure {
        work: format!("{work}, {entries} entries"),
        value: milliseconds,
        unit: "ms",
        reference: (2.0 * shorter_restart).max(QUICK_RESTART),
        against: format!("2 s, or twice the {shorter_restart:.0} ms with {tenth} entries"),
        target: Some(Target::AtMost(1.0)),
    };
    Ok(vec![
        Figure {
            work: format!("a commit, {entries} entries"),
            value: median(late_commits),
            unit: "µs",
            reference: median(early_commits),
            against: "commit 100 of a new log in a new store".into(),
            target: Some(Target::AtMost(1.1)),
        },
        restart_figure("a restart", first_restart),
        restart_figure("a restart after kill -9", restart_after_kill),
        Figure::memory(format!("memory, {entries} entries"), peak_memory),
        Figure {
            work: format!("the audit's memory, {entries} entries"),
            value: long_audit.peak_megabytes,
            unit: "MB",
            reference: shorter_audit.peak_megabytes,
            against: format!("that with {tenth} entries"),
            target: Some(Target::AtMost(1.25)),
        },
    ])
}

/// Submits one round of commits, and returns the microseconds that each of the timed ones took.
fn commit_times(contract: &mut EndlessContract, connection: &mut Connection) -> Result<Vec<f64>> {
    let requests: Vec<_> = contract.next_commits(UNTIMED + TIMED)?.iter().map(connection::request).collect();
    let mut times = Vec::new();
    for request in &requests {
        times.push(microseconds(|| connection.submit(request))?);
    }
    Ok(times.split_off(UNTIMED))
}

/// Starts a referee on `data`, and returns it with the milliseconds up to its first answer about `log`.
fn restart(launcher: &dyn Launcher, data: &Path, log: LogId) -> Result<(Box<dyn RunningReferee>, f64)> {
    let started = Instant::now();
    let referee = launcher.start_referee(data)?;
    referee.client().status(log)?;
    Ok((referee, started.elapsed().as_secs_f64() * 1000.0))
}
