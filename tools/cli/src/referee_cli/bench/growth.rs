//! What grows with a log: the cost of a commit, of a restart, and the memory of the referee and of the audit.

use std::path::Path;

use anyhow::Result;

use super::wire::{self, Connection};
use super::workload::Endless;
use super::{Figure, Target, audit, long_log, median, memory, microseconds};
use crate::referee_cli::child::ChildReferee;

/// New logs whose commits 90 to 109 are timed.
const ROUNDS: usize = 40;
const UNTIMED: usize = 90;
const TIMED: usize = 20;
const SIGNATURES: usize = 4;
/// A restart within this many milliseconds is quick enough, whatever a shorter log's takes.
const QUICK_RESTART: f64 = 2000.0;

/// The microseconds that each of a log's next commits takes, after those that are not timed.
fn timings(source: &mut Endless, connection: &mut Connection) -> Result<Vec<f64>> {
    let requests: Vec<_> = source.take(UNTIMED + TIMED)?.iter().map(wire::request).collect();
    Ok(requests
        .iter()
        .map(|request| microseconds(|| connection.submit(request)))
        .collect::<Result<Vec<_>>>()?
        .split_off(UNTIMED))
}

/// Starts a referee on a log, and times that up to its first answer about the log, in milliseconds.
fn restart(data: &Path, source: &Endless) -> Result<(ChildReferee, f64)> {
    let started = std::time::Instant::now();
    let referee = ChildReferee::start(data)?;
    referee.client.status(source.log)?;
    Ok((referee, started.elapsed().as_secs_f64() * 1000.0))
}

pub fn measure(folder: &Path, entries: u64) -> Result<Vec<Figure>> {
    let (data, export, tenth) = (folder.join("long"), folder.join("export"), entries / 10);
    let shorter = long_log::fill(&folder.join("shorter"), tenth, SIGNATURES, |_| {})?;
    let (referee, shorter_restart) = restart(&folder.join("shorter"), &shorter)?;
    let (_, shorter_audit) = audit::export_and_audit(referee, shorter.log, &export)?;

    let mut long = long_log::fill(&data, entries, SIGNATURES, |_| {})?;
    let (old, first_restart) = restart(&data, &long)?;
    // The two referees take turns, so that whatever else the machine does slows both alike.
    let new = ChildReferee::start(&folder.join("new"))?;
    let (mut to_old, mut to_new, origin) =
        (Connection::to(&old.client)?, Connection::to(&new.client)?, new.client.identity()?.origin);
    let (mut late, mut early) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let mut short = Endless::new(&origin, &format!("short {round}"), SIGNATURES)?;
        new.client.create(&short.charter)?;
        early.extend(timings(&mut short, &mut to_new)?);
        late.extend(timings(&mut long, &mut to_old)?);
    }
    std::io::copy(&mut old.client.export(long.log)?, &mut std::io::sink())?;
    let held = old.peak_memory()?;
    old.kill()?;
    let (again, restart_after_kill) = restart(&data, &long)?;
    let (_, long_audit) = audit::export_and_audit(again, long.log, &export)?;

    let figure = |work: &str, value, unit, (reference, against): (f64, String), most| Figure {
        work: format!("{work}, {entries} entries"),
        value,
        unit,
        reference,
        against,
        target: Some(Target::AtMost(most)),
    };
    let allowed = (
        (2.0 * shorter_restart).max(QUICK_RESTART),
        format!("2 s, or twice the {shorter_restart:.0} ms with {tenth} entries"),
    );
    Ok(vec![
        figure("a commit", median(late), "µs", (median(early), "commit 100 of a new log in a new store".into()), 1.1),
        figure("a restart", first_restart, "ms", allowed.clone(), 1.0),
        figure("a restart after kill -9", restart_after_kill, "ms", allowed, 1.0),
        memory::figure(format!("memory, {entries} entries"), held),
        figure("the audit's memory", long_audit, "MB", (shorter_audit, format!("that with {tenth} entries")), 1.25),
    ])
}
