//! The store that several processes can share: a PostgreSQL database.

mod breaker;
mod certificates;
mod clock;
mod connections;
mod database;
mod durable;
mod floating_pools;
mod news;
mod rows;
mod session;
mod tls;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use connections::{Access, Connections, Waits};
pub use database::Database;
use durable::DurableSizes;
use session::Parameters;
use tokio_postgres::types::FromSqlOwned;

use crate::format::{CommitId, LogId};
use crate::store::group::Group;
use crate::store::{
    Append, Author, ClockRecord, FloatingPools, Listener, SealKey, Store, StoreError, checksum, continues,
};
use crate::tlog::Record;

/// A log's summary is a row of `countersign_pools` with this as its `contract`. No name can be this, since UTF-8 never
/// uses the byte.
const SUMMARY_KEY: &[u8] = &[0xfe];

/// The logs in a database that has been [claimed](Database::claim).
pub struct PostgresStore {
    connections: Connections,
    group: Group<Append, Result<(), StoreError>>,
    durable: DurableSizes,
    /// A referee sets it. A backup or a migration does without, and writes rows that have no seal.
    seal_key: OnceLock<SealKey>,
    /// The listening thread ends when this is gone.
    alive: Arc<()>,
}

impl PostgresStore {
    /// Opens it beside any number of other processes.
    pub fn open(database: Database) -> Result<Self, StoreError> {
        Connections::open(database, Access::Shared).map(Self::over)
    }

    /// Opens it if no other process has it open, and keeps them out. Only then may [`Store::hold`] be called.
    pub fn open_alone(database: Database) -> Result<Self, StoreError> {
        Connections::open(database, Access::Alone).map(Self::over)
    }

    fn over(connections: Connections) -> Self {
        Self {
            connections,
            group: Group::default(),
            durable: DurableSizes::default(),
            seal_key: OnceLock::new(),
            alive: Arc::new(()),
        }
    }

    fn run_durably(&self, statement: &'static str, parameters: Parameters<'_>) -> Result<(), StoreError> {
        self.connections.run(statement, parameters, Waits::ForStandbys, 0)?;
        Ok(())
    }

    /// The first column of the first row, if there is one.
    fn value<T: FromSqlOwned>(&self, query: &'static str, parameters: Parameters<'_>) -> Result<Option<T>, StoreError> {
        let value = self.connections.query(query, parameters)?.first().map(|row| row.try_get(0));
        value.transpose().map_err(|error| self.connections.database.explain(&error))
    }

    /// Does `appends` in as few statements as it can, since each statement costs a sync.
    fn write(&self, appends: Vec<Append>) -> Vec<Result<(), StoreError>> {
        let mut outcomes = Vec::with_capacity(appends.len());
        while outcomes.len() < appends.len() {
            let batch = next_batch(&appends[outcomes.len()..]);
            match self.insert(batch) {
                // Another writer has just finished. The next try sees its rows, and leaves out what they displace.
                Err(StoreError::Conflict) => {}
                Err(failure) => outcomes.resize(appends.len(), Err(failure)),
                Ok(grown) => outcomes.extend(batch.iter().map(|append| self.conclude(append, &grown))),
            }
        }
        outcomes
    }

    /// The outcome of one append of a statement that has committed, in which the logs `grown` took their records.
    fn conclude(&self, (log, records): &Append, grown: &HashSet<Vec<u8>>) -> Result<(), StoreError> {
        let Some(last) = records.last() else { return Ok(()) };
        if !grown.contains(&log.0[..]) {
            return Err(StoreError::Conflict);
        }
        self.durable.note(log, last.index + 1);
        Ok(())
    }

    /// Offers `appends` in one statement, and gives the ids of the logs that took their records.
    fn insert(&self, appends: &[Append]) -> Result<HashSet<Vec<u8>>, StoreError> {
        // The statement takes an array for each column.
        let mut logs = Vec::new();
        let mut first_indexes = Vec::new();
        let mut indexes = Vec::new();
        let mut commits = Vec::new();
        let mut hashes = Vec::new();
        let mut entries = Vec::new();
        for (log, records) in appends {
            let first_index = records.first().map_or(0, |record| record.index);
            // Records with a gap between them are not offered, and so end as a conflict.
            if !continues(first_index, records) {
                continue;
            }
            for record in records {
                logs.push(&log.0[..]);
                first_indexes.push(first_index.cast_signed());
                indexes.push(record.index.cast_signed());
                commits.push(record.commit.as_ref().map(|commit| &commit.0[..]));
                hashes.push(rows::hashes_column(log, record, self.seal_key.get()));
                entries.push(&record.entry[..]);
            }
        }
        let register = &LogId::REGISTER.0[..];
        let columns: Parameters<'_> = &[&logs, &first_indexes, &indexes, &commits, &hashes, &entries, &register];
        let bytes = entries.iter().map(|entry| entry.len()).sum();
        let grown = self.connections.run(include_str!("append.sql"), columns, Waits::ForStandbys, bytes)?;
        Ok(grown.iter().filter_map(|row| row.try_get(0).ok()).collect())
    }
}

/// The longest start of `appends` in which no log comes twice, since one statement can append to a log only once.
fn next_batch(appends: &[Append]) -> &[Append] {
    let mut seen = HashSet::new();
    let length = appends.iter().take_while(|(log, _)| seen.insert(log)).count();
    &appends[..length]
}

impl Store for PostgresStore {
    fn append(&self, log: &LogId, records: &[Record]) -> Result<(), StoreError> {
        let outcome = self.group.run((*log, records.to_vec()), |appends| self.write(appends));
        outcome.unwrap_or_else(|| Err(StoreError::Unavailable("a write was cut short".into())))
    }

    fn append_all(&self, appends: Vec<Append>) -> Vec<Result<(), StoreError>> {
        self.write(appends)
    }

    fn size(&self, log: &LogId) -> Result<u64, StoreError> {
        self.durable.current(&self.connections, log)
    }

    fn read(&self, log: &LogId, range: Range<u64>) -> Result<Vec<Record>, StoreError> {
        Ok(self.read_with_authors(log, range)?.into_iter().map(|(record, _)| record).collect())
    }

    fn read_with_authors(&self, log: &LogId, range: Range<u64>) -> Result<Vec<(Record, Author)>, StoreError> {
        if !range.is_empty() && !self.durable.reaches(&self.connections, log, range.end)? {
            return Err(StoreError::Unavailable(format!(
                "log {log} has no entry {}; a failover may have taken it back before it was acknowledged, and its \
                 sender can send it again",
                range.end - 1
            )));
        }
        let query = "SELECT index, commit, hashes, entry FROM countersign_entries \
                     WHERE log = $1 AND index >= $2 AND index < $3 ORDER BY index";
        let found =
            self.connections.query(query, &[&&log.0[..], &range.start.cast_signed(), &range.end.cast_signed()])?;
        let mut found = found.iter();
        range.map(|index| rows::decode(log, index, found.next(), self.seal_key.get())).collect()
    }

    fn seal_with(&self, key: SealKey) {
        // A database belongs to one referee, so a second key can only be the same one.
        self.seal_key.get_or_init(|| key);
    }

    fn find(&self, log: &LogId, commit: &CommitId) -> Result<Option<u64>, StoreError> {
        // With the log in the condition, the planner might walk the whole log instead.
        let query = "SELECT index, log FROM countersign_entries WHERE commit = $1";
        let rows = self.connections.query(query, &[&&commit.0[..]])?;
        let row = rows.iter().find(|row| row.try_get(1).ok() == Some(&log.0[..]));
        let Some(index) = row.and_then(|row| row.try_get(0).ok()).map(i64::cast_unsigned) else { return Ok(None) };
        Ok(self.durable.reaches(&self.connections, log, index.saturating_add(1))?.then_some(index))
    }

    fn logs(&self, start: u64, limit: usize) -> Result<Vec<(u64, LogId)>, StoreError> {
        let query = "SELECT number, log FROM countersign_logs WHERE number >= $1 ORDER BY number LIMIT $2";
        let start = i64::try_from(start).unwrap_or(i64::MAX);
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        let logs: Option<_> =
            self.connections.query(query, &[&start, &limit])?.iter().map(rows::numbered_log).collect();
        logs.ok_or_else(|| {
            StoreError::Damaged("countersign_logs is damaged; restore the database from a backup".into())
        })
    }

    fn keeps_register(&self) -> bool {
        true
    }

    fn snapshot(&self, log: &LogId) -> Result<Option<Vec<u8>>, StoreError> {
        let of_length = "SELECT octet_length(snapshot) FROM countersign_snapshots WHERE log = $1";
        let Some(bytes) = self.value::<i32>(of_length, &[&&log.0[..]])? else { return Ok(None) };
        let query = "SELECT snapshot FROM countersign_snapshots WHERE log = $1";
        let rows = self.connections.run(query, &[&&log.0[..]], Waits::ForPrimary, bytes.unsigned_abs() as usize)?;
        let Some(stored) = rows.first().and_then(|row| row.try_get::<_, &[u8]>(0).ok()) else { return Ok(None) };
        let snapshot = match self.seal_key.get() {
            Some(key) => key.unseal_snapshot(stored),
            None => checksum::without_checksum(stored),
        };
        Ok(snapshot.map(<[u8]>::to_vec))
    }

    fn save_snapshot(&self, log: &LogId, snapshot: &[u8]) -> Result<(), StoreError> {
        // A snapshot may be lost, so it does not wait for the standbys.
        let save = "INSERT INTO countersign_snapshots VALUES ($1, $2) ON CONFLICT (log) DO UPDATE SET snapshot = $2 \
                    RETURNING set_config('synchronous_commit', 'local', true)";
        let stored = match self.seal_key.get() {
            Some(key) => key.seal_snapshot(snapshot),
            None => checksum::with_checksum(snapshot),
        };
        self.connections.run(save, &[&&log.0[..], &stored], Waits::ForPrimary, stored.len())?;
        Ok(())
    }

    fn summary(&self, log: &LogId) -> Result<Option<Vec<u8>>, StoreError> {
        self.value("SELECT pool FROM countersign_pools WHERE log = $1 AND contract = $2", &[&&log.0[..], &SUMMARY_KEY])
    }

    fn save_summary(&self, log: &LogId, summary: &[u8]) -> Result<(), StoreError> {
        let save =
            "INSERT INTO countersign_pools VALUES ($1, $2, $3) ON CONFLICT (log, contract) DO UPDATE SET pool = $3";
        self.connections.query(save, &[&&log.0[..], &SUMMARY_KEY, &summary])?;
        Ok(())
    }

    fn pool(&self, log: &LogId, contract: &str) -> Result<Vec<u8>, StoreError> {
        let query = "SELECT pool FROM countersign_pools WHERE log = $1 AND contract = $2";
        Ok(self.value(query, &[&&log.0[..], &contract.as_bytes()])?.unwrap_or_default())
    }

    fn swap_pool(&self, log: &LogId, contract: &str, old: &[u8], new: &[u8]) -> Result<(), StoreError> {
        let swap = "INSERT INTO countersign_pools AS kept VALUES ($1, $2, $4) \
                    ON CONFLICT (log, contract) DO UPDATE SET pool = $4 WHERE kept.pool = $3 RETURNING true";
        let swapped: Option<bool> = self.value(swap, &[&&log.0[..], &contract.as_bytes(), &old, &new])?;
        if swapped.is_some() { Ok(()) } else { Err(StoreError::Conflict) }
    }

    fn floating_pools(&self) -> Option<&dyn FloatingPools> {
        Some(&self.connections)
    }

    fn hold(&self) -> Result<(), StoreError> {
        self.hold_all_but(&[])
    }

    fn hold_all_but(&self, logs: &[LogId]) -> Result<(), StoreError> {
        self.connections.may_be_held.store(true, Ordering::Relaxed);
        let hold = "WITH cleared AS (DELETE FROM countersign_released WHERE log <> ALL ($1)), \
                    kept AS (INSERT INTO countersign_released SELECT unnest($1::bytea[]) ON CONFLICT DO NOTHING) \
                    UPDATE countersign_referee SET held = true";
        self.run_durably(hold, &[&logs.iter().map(|log| &log.0[..]).collect::<Vec<_>>()])
    }

    fn is_held(&self, log: Option<&LogId>) -> Result<bool, StoreError> {
        if !self.connections.may_be_held.load(Ordering::Relaxed) {
            return Ok(false);
        }
        let query =
            "SELECT NOT EXISTS (SELECT FROM countersign_released WHERE log = $1) FROM countersign_referee WHERE held";
        let held = self.value(query, &[&log.map(|log| &log.0[..])])?;
        // No row comes back if the whole hold has ended, and then the database need not be asked again.
        if held.is_none() {
            self.connections.may_be_held.store(false, Ordering::Relaxed);
        }
        Ok(held == Some(true))
    }

    fn release(&self, log: Option<&LogId>) -> Result<(), StoreError> {
        match log {
            Some(log) => {
                self.run_durably("INSERT INTO countersign_released VALUES ($1) ON CONFLICT DO NOTHING", &[&&log.0[..]])
            }
            None => self.run_durably("UPDATE countersign_referee SET held = false", &[]),
        }
    }

    fn clock_record(&self) -> Result<ClockRecord, StoreError> {
        clock::read(&self.connections)
    }

    fn save_trusted_time(&self, time: u64) -> Result<(), StoreError> {
        clock::save_trusted(&self.connections, time)
    }

    fn save_refused_time(&self, time: u64) -> Result<(), StoreError> {
        clock::save_refused(&self.connections, time)
    }

    fn listen(&self, listener: Listener) {
        let database = self.connections.database.clone();
        let alive = Arc::downgrade(&self.alive);
        let follow = move || news::follow(&database, &alive, &listener);
        if let Err(error) = std::thread::Builder::new().name("store-listener".into()).spawn(follow) {
            tracing::error!(%error, "cannot listen for other referees' commits");
        }
    }

    fn announce_pooling(&self, log: &LogId) {
        // Notifications take turns, so this can be held up by a commit that waits for the standbys.
        if let Err(error) = self.run_durably("SELECT pg_notify('countersign', $1)", &[&format!("{log} 0")]) {
            tracing::debug!(%log, %error, "other referees not told of a pooled signature");
        }
    }

    fn health(&self) -> Result<(), StoreError> {
        self.durable.check_servers(&self.connections)
    }
}
