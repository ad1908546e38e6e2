//! Long logs, written faster than a client could send them.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use ledger::store::{DataFolder, SledStore, Store};
use ledger::{Envelope, Sequencer, Verdict, Verifier};
use rayon::prelude::*;
use referee::chess::Game;
use referee::{Log, system_time};

use super::workload::Endless;

/// Writes a log of `entries` entries as a referee would, but a thousand to a sync. `each` sees every batch.
pub fn fill(path: &Path, entries: u64, signatures: usize, mut each: impl FnMut(&[Envelope])) -> Result<Endless> {
    let folder = DataFolder::open_or_create(path, None)?;
    let mut source = Endless::new(folder.origin(), "long", signatures)?;
    let (store, verifier) = (Arc::new(SledStore::open(folder)?), Verifier::default());
    let (mut log, first) = Log::begin(source.log, source.charter.clone(), system_time())?;
    store.append(&source.log, &[first])?;
    while log.size() < entries {
        let batch = source.take((entries - log.size()).min(1000) as usize)?;
        each(&batch);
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
