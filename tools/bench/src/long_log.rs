//! Long logs, written straight to a store, which is faster than a client could send them.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use ledger::store::{DataFolder, SledStore, Store};
use ledger::{Envelope, Sequencer, Verdict, Verifier};
use rayon::prelude::*;
use referee::chess::Game;
use referee::{Log, system_time};

use crate::workload::EndlessContract;

/// How many entries are written with one sync.
const BATCH: u64 = 1000;

/// Writes a log of `entries` entries in the data folder at `path`, as a referee would, but in batches. `on_batch` sees
/// each batch. The contract that is returned can sign the log's next commits.
pub fn fill(
    path: &Path,
    entries: u64,
    signatures: usize,
    mut on_batch: impl FnMut(&[Envelope]),
) -> Result<EndlessContract> {
    let folder = DataFolder::open_or_create(path, None)?;
    let mut contract = EndlessContract::new(folder.origin(), "long", signatures)?;
    let store = Arc::new(SledStore::open(folder)?);
    let verifier = Verifier::default();
    let (mut log, first) = Log::begin(contract.log, contract.charter.clone(), system_time())?;
    store.append(&contract.log, &[first])?;
    while log.size() < entries {
        let batch = contract.next_commits((entries - log.size()).min(BATCH) as usize)?;
        on_batch(&batch);
        let verified =
            batch.into_par_iter().map(|envelope| verifier.verify(envelope)).collect::<Result<Vec<_>, _>>()?;
        let mut records = Vec::new();
        for envelope in &verified {
            match log.judge(envelope, system_time()) {
                Verdict::Accepted(pending) => {
                    let (_, record) = log.apply(pending);
                    records.push(record);
                }
                Verdict::Logged(rejection, _) | Verdict::Dropped(rejection) => bail!(rejection),
            }
        }
        store.append(&contract.log, &records)?;
    }
    // Opening the log saves the snapshot that a referee would have saved on the way.
    Sequencer::<Game>::open(store, contract.log)?;
    Ok(contract)
}
