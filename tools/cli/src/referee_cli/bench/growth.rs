//! Whether a commit costs more late in a long log than early in a new one.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail};
use ledger::store::{DataFolder, SledStore, Store};
use ledger::{Sequencer, Verdict, Verifier};
use rayon::prelude::*;
use referee::chess::Game;
use referee::{Log, system_time};

use super::wire::{self, Connection};
use super::workload::Endless;
use super::{Figure, Target, median};
use crate::referee_cli::child::ChildReferee;

/// New logs whose commits 90 to 109 are timed.
const ROUNDS: usize = 40;
const UNTIMED: usize = 90;
const TIMED: usize = 20;

/// Writes a log of `entries` entries as a referee would, but a thousand to a sync.
fn fill(path: &Path, entries: u64) -> Result<Endless> {
    let folder = DataFolder::open_or_create(path, None)?;
    let mut source = Endless::new(folder.origin(), "long")?;
    let (store, verifier) = (Arc::new(SledStore::open(folder)?), Verifier::default());
    let (mut log, first) = Log::begin(source.log, source.charter.clone(), system_time())?;
    store.append(&source.log, &[first])?;
    while log.size() < entries {
        let batch = source.take((entries - log.size()).min(1000) as usize)?;
        let verified =
            batch.into_par_iter().map(|envelope| verifier.verify(envelope)).collect::<Result<Vec<_>, _>>()?;
        let records = verified.iter().map(|sent| match log.judge(sent, system_time()) {
            Verdict::Accepted(pending) => Ok(log.apply(pending).1),
            Verdict::Logged(rejection, _) | Verdict::Dropped(rejection) => bail!(rejection),
        });
        store.append(&source.log, &records.collect::<Result<Vec<_>>>()?)?;
    }
    // Opening it leaves the snapshot that a referee would have saved on the way.
    Sequencer::<Game>::open(store, source.log)?;
    Ok(source)
}

/// The microseconds that each of a log's next `count` commits takes.
fn timings(source: &mut Endless, connection: &mut Connection, count: usize) -> Result<Vec<f64>> {
    let requests: Vec<_> = source.take(count)?.iter().map(wire::request).collect();
    let timed = requests.iter().map(|request| {
        let started = Instant::now();
        connection.submit(request).map(|()| started.elapsed().as_secs_f64() * 1e6)
    });
    timed.collect()
}

/// The two referees take turns, so that whatever else the machine does slows both alike.
pub fn measure(folder: &Path, entries: u64) -> Result<Figure> {
    let mut long = fill(&folder.join("long"), entries)?;
    let (old, new) = (ChildReferee::start(&folder.join("long"))?, ChildReferee::start(&folder.join("new"))?);
    let (mut to_old, mut to_new, origin) =
        (Connection::to(&old.client)?, Connection::to(&new.client)?, new.client.identity()?.origin);
    let (mut late, mut early) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let mut short = Endless::new(&origin, &format!("short {round}"))?;
        new.client.create(&short.charter)?;
        early.extend(timings(&mut short, &mut to_new, UNTIMED + TIMED)?.split_off(UNTIMED));
        late.extend(timings(&mut long, &mut to_old, UNTIMED + TIMED)?.split_off(UNTIMED));
    }
    Ok(Figure {
        work: format!("commit {entries} of one log"),
        value: median(late),
        unit: "µs",
        reference: median(early),
        against: "commit 100 of a new log in a new store".into(),
        target: Target::AtMost(1.1),
    })
}
