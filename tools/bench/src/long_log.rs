//! Long logs, written straight to a store, which is faster than a client could send them.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use ledger::store::{DataFolder, SledStore, Store};
use ledger::{Charter, Envelope, Sequencer, Verdict, Verifier};
use rayon::prelude::*;
use referee::chess::Game;
use referee::{Log, system_time};

use crate::workload::EndlessContract;

/// How many entries are written with one sync.
pub const BATCH: u64 = 1000;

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
    let mut writer = LogWriter::begin(folder, &contract.charter, system_time())?;
    while writer.log.size() < entries {
        let batch = contract.next_commits((entries - writer.log.size()).min(BATCH) as usize)?;
        on_batch(&batch);
        writer.append(batch, |_| system_time())?;
    }
    writer.finish()?;
    Ok(contract)
}

/// Judges commits as a referee would, and writes a whole batch of them with one sync.
pub struct LogWriter {
    log: Log,
    store: Arc<SledStore>,
    verifier: Verifier,
}

impl LogWriter {
    /// Starts the log of `charter` in `folder`, at `time`.
    pub fn begin(folder: DataFolder, charter: &Charter, time: u64) -> Result<Self> {
        let id = charter.log_id(folder.origin());
        let store = Arc::new(SledStore::open(folder)?);
        let (log, first) = Log::begin(id, charter.clone(), time)?;
        store.append(&id, &[first])?;
        Ok(Self { log, store, verifier: Verifier::default() })
    }

    /// Appends commits that must all be accepted. `time_of` gives the time for each place in `batch`.
    pub fn append(&mut self, batch: Vec<Envelope>, time_of: impl Fn(u64) -> u64) -> Result<()> {
        let verified =
            batch.into_par_iter().map(|envelope| self.verifier.verify(envelope)).collect::<Result<Vec<_>, _>>()?;
        let mut records = Vec::new();
        for (place, envelope) in (0..).zip(&verified) {
            match self.log.judge(envelope, time_of(place)) {
                Verdict::Accepted(pending) => {
                    let (_, record) = self.log.apply(pending);
                    records.push(record);
                }
                Verdict::Logged(rejection, _) | Verdict::Dropped(rejection) => bail!(rejection),
            }
        }
        Ok(self.store.append(&self.log.id(), &records)?)
    }

    /// Opens the log once, which saves the snapshot that a referee would have saved on the way.
    pub fn finish(self) -> Result<()> {
        Sequencer::<Game>::open(self.store, self.log.id())?;
        Ok(())
    }
}
