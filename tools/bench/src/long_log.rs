//! Long logs, written straight to a store, which is faster than a client could send them.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use ledger::store::{DataFolder, SledStore, Store};
use ledger::{Charter, Envelope, LogId, Sequencer, Verdict, Verifier};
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
    let writer = LogWriter::begin(folder, &contract.charter, system_time())?;
    writer.fill(&mut contract, entries, &mut on_batch)?.finish()?;
    Ok(contract)
}

/// Does the same for so many `logs`.
pub fn fill_many(path: &Path, logs: u64, entries: u64, signatures: usize) -> Result<()> {
    let folder = DataFolder::open_or_create(path, None)?;
    let origin = folder.origin().clone();
    let store = Arc::new(SledStore::open(folder)?);
    (0..logs).into_par_iter().try_for_each(|number| {
        let mut contract = EndlessContract::new(&origin, &number.to_string(), signatures)?;
        let writer = LogWriter::begin_in(store.clone(), contract.log, &contract.charter, system_time())?;
        writer.fill(&mut contract, entries, &mut |_| {}).map(drop)
    })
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
        Self::begin_in(Arc::new(SledStore::open(folder)?), id, charter, time)
    }

    fn begin_in(store: Arc<SledStore>, id: LogId, charter: &Charter, time: u64) -> Result<Self> {
        let (log, first) = Log::begin(id, charter.clone(), time)?;
        store.append(&id, &[first])?;
        Ok(Self { log, store, verifier: Verifier::default() })
    }

    /// Appends the commits of `contract` until the log has so many `entries`.
    fn fill(
        mut self,
        contract: &mut EndlessContract,
        entries: u64,
        on_batch: &mut impl FnMut(&[Envelope]),
    ) -> Result<Self> {
        while self.log.size() < entries {
            let batch = contract.next_commits((entries - self.log.size()).min(BATCH) as usize)?;
            on_batch(&batch);
            self.append(batch, |_| system_time())?;
        }
        Ok(self)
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
