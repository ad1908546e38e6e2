//! `referee restore`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use ledger::store::{DataFolder, Store};
use ledger::tree::{Frontier, StoredTree};
use ledger::{Checkpoint, LogId, PublicKey, Receipt, export};
use referee::audit::{Expectations, audit_export};
use serde::Serialize;

use super::audit::{bad_evidence, open_export, saved_note};
use super::place::Place;
use crate::input;
use crate::outcome::Outcome;
use crate::terminal::{self, bad, good};

/// Check a stopped copy against what its referee signed last, so that its logs can take commits again
///
/// A copy may lack entries that the original signed for, and a commit on top of it would then fork the log. So its logs
/// are read-only until this command, a witness (`serve --witness`), or `serve --accept-rollback` releases them. Run it
/// with no FILE to make read-only a store that was restored by other means, such as pg_restore.
#[derive(Args)]
#[command(after_help = "Exit status: 0 every log that a FILE speaks of is released, 1 not, 2 usage.")]
pub struct Restore {
    /// The copy: a data folder, or a postgres:// URL
    store: String,
    /// The latest checkpoint, receipt or export of a log. An export also brings back the entries that the copy lacks
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The referee's private key, where the copy is a database
    #[arg(long, value_name = "FILE", default_value = DataFolder::KEY_FILE)]
    key: PathBuf,
}

/// How a copy of a log stands to what was signed.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Standing {
    Whole,
    /// The checkpoints are older than the copy, so they say nothing of what came after it.
    Unproved,
    Behind,
    Forked,
}

#[derive(Serialize)]
struct Finding {
    log: LogId,
    standing: Standing,
    size: u64,
    signed_size: u64,
    recovered: u64,
}

/// Audits an export, and appends what it has beyond the copy if it extends it. It returns how many entries that was.
fn recover(store: &dyn Store, path: &Path, checkpoint: &Checkpoint, key: &PublicKey) -> Result<u64> {
    let had = store.size(&checkpoint.log)?;
    let root = StoredTree::new(store, checkpoint.log).root(had)?;
    let (mut tree, mut missing, mut extends) = (Frontier::default(), Vec::new(), false);
    let audited = audit_export(open_export(path)?, key, &Expectations::default(), &mut |_, entry, _| {
        extends |= entry.index == had && tree.root() == root;
        let record = entry.to_record(&tree);
        tree.push(&record.hashes);
        missing.extend(extends.then_some(record));
    });
    audited.with_context(|| format!("{} is not sound", path.display()))?;
    store.append(&checkpoint.log, &missing)?;
    Ok(missing.len() as u64)
}

/// The checkpoint in a file, and whether the file is an export.
fn read(path: &Path, key: &PublicKey) -> Result<(Checkpoint, bool)> {
    let trailer = open_export(path).and_then(|mut file| {
        let note = export::read_note(&mut file)?;
        Ok(note.filter(|_| export::Lines::new(std::io::BufReader::new(file)).nth(1).is_some()))
    });
    let (note, is_export) = match trailer.map_err(|error| input::cannot_read(path, &error))? {
        Some(note) => (note, true),
        None => match Receipt::parse(&saved_note(path, "receipt")?.0) {
            Ok(receipt) => (receipt.note, false),
            Err(_) => (saved_note(path, "checkpoint")?.0, false),
        },
    };
    Ok((Checkpoint::open(&note, key).map_err(|error| bad_evidence(path, &error))?, is_export))
}

fn judge(store: &dyn Store, log: LogId, signed: &[Checkpoint], recovered: u64) -> Result<Finding> {
    let (size, signed_size) = (store.size(&log)?, signed.iter().map(|checkpoint| checkpoint.size).max().unwrap_or(0));
    let mut standing = match signed_size.cmp(&size) {
        std::cmp::Ordering::Less => Standing::Unproved,
        std::cmp::Ordering::Equal => Standing::Whole,
        std::cmp::Ordering::Greater => Standing::Behind,
    };
    for checkpoint in signed.iter().filter(|checkpoint| checkpoint.size <= size) {
        if StoredTree::new(store, log).root(checkpoint.size)? != checkpoint.root {
            standing = Standing::Forked;
        }
    }
    Ok(Finding { log, standing, size, signed_size, recovered })
}

impl Finding {
    fn print(&self) {
        let Self { log, size, signed_size, recovered, .. } = self;
        let why = match self.standing {
            Standing::Whole => {
                return say!(
                    "{log} {}: {}, {recovered} of them recovered",
                    good("released"),
                    wording::count(*size, "entry")
                );
            }
            Standing::Unproved => {
                format!("the checkpoint of {signed_size} entries is older than the copy's {size}; give the latest")
            }
            Standing::Behind => {
                format!(
                    "the referee signed for {signed_size} entries and the copy has {size}; give an export that extends it"
                )
            }
            Standing::Forked => "the copy is not the history that the referee signed; restore another copy".into(),
        };
        say!("{log} {}: {why}", bad("not released"));
    }
}

impl Restore {
    pub fn run(self, json: bool) -> Outcome {
        let place = Place::parse(&self.store)?;
        let notary = place.notary(&self.key)?;
        let (key, store) = (notary.public_key(), place.open_alone(&notary)?);
        let files = self.files.iter().map(|path| Ok((path, read(path, &key)?))).collect::<Result<Vec<_>>>()?;
        if !store.is_held(None)? {
            store.hold()?;
        }
        let mut logs: BTreeMap<LogId, (Vec<Checkpoint>, u64)> = BTreeMap::new();
        for (path, (checkpoint, is_export)) in files {
            let (signed, recovered) = logs.entry(checkpoint.log).or_default();
            *recovered += if is_export { recover(&*store, path, &checkpoint, &key)? } else { 0 };
            signed.push(checkpoint);
        }
        let findings = logs.iter().map(|(log, (signed, recovered))| judge(&*store, *log, signed, *recovered));
        let findings = findings.collect::<Result<Vec<_>>>()?;
        for finding in findings.iter().filter(|finding| matches!(finding.standing, Standing::Behind | Standing::Forked))
        {
            if !store.is_held(Some(&finding.log))? {
                note!("{} had been released in error, so all earlier releases are withdrawn", finding.log);
                store.hold()?;
            }
        }
        for finding in findings.iter().filter(|finding| finding.standing == Standing::Whole) {
            store.release(Some(&finding.log))?;
        }
        match json {
            true => terminal::json(&serde_json::json!({"logs": findings})),
            false => findings.iter().for_each(Finding::print),
        }
        note!("logs in {place} that are not released, and new ones, wait for a witness or `serve --accept-rollback`");
        Ok(findings.iter().all(|finding| finding.standing == Standing::Whole))
    }
}
