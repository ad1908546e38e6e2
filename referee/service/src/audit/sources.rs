//! Audits of exports and of data folders. Both stream, and verify signatures on all cores.

use std::collections::hash_map::{Entry as Place, HashMap};
use std::io::{self, BufReader, Read, Seek};
use std::sync::mpsc::sync_channel;

use ledger::export::{self, Lines};
use ledger::store::{DataFolder, StoreError};
use ledger::{Checked, Checkpoint, Entry, Fault, LogId, PublicKey, Verifier};

use super::{Auditor, Expectations, Report};
use crate::Log;

/// The bytes of entries verified as one batch. Three batches at most are in memory.
const BATCH_BYTES: usize = 1 << 20;

/// Why an audit did not pass.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The log is not sound, or not the expected one.
    #[error("{}{fault}", .log.map(|log| format!("log {log}: ")).unwrap_or_default())]
    Unsound {
        /// Which log, where there are several.
        log: Option<LogId>,
        /// What is wrong with it.
        fault: Fault,
    },
    /// It could not be read, so nothing is known.
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Unsound { log: None, fault }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Damaged(why) => Fault::whole(why).into(),
            other => io::Error::other(other).into(),
        }
    }
}

/// Is told of each entry that has passed, with the work done so far and all that there is, in any one unit.
pub type Observer<'a> = &'a mut dyn FnMut(&Log, &Entry, (u64, u64));

/// Hands `take` each entry of `source` in order, while the next ones are being verified.
fn pipeline<T: Send>(
    mut source: impl Iterator<Item = Result<(T, Vec<u8>), Failure>> + Send,
    mut take: impl FnMut(T, Checked) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (sender, batches) = sync_channel(1);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let verifier = Verifier::default();
            let mut end = None;
            while end.is_none() {
                let (mut tags, mut entries, mut bytes) = (Vec::new(), Vec::new(), 0);
                while end.is_none() && bytes < BATCH_BYTES {
                    match source.next().transpose() {
                        Ok(Some((tag, entry))) => {
                            bytes += entry.len().max(512);
                            tags.push(tag);
                            entries.push(entry);
                        }
                        other => end = Some(other.map(drop)),
                    }
                }
                if sender.send(Ok((tags, Checked::all(entries, &verifier)))).is_err() {
                    return;
                }
            }
            if let Some(Err(failure)) = end {
                let _ = sender.send(Err(failure));
            }
        });
        batches.into_iter().try_for_each(|batch| {
            let (tags, checked) = batch?;
            tags.into_iter().zip(checked).try_for_each(|(tag, checked)| take(tag, checked))
        })
    })
}

/// Audits an export against the referee's public key. It returns the verified checkpoint too.
pub fn audit_export(
    mut file: impl Read + Seek + Send,
    key: &PublicKey,
    expectations: &Expectations,
    observer: Observer<'_>,
) -> Result<(Checkpoint, Report), Failure> {
    let note = export::read_note(&mut file)?;
    let mut lines = Lines::new(BufReader::with_capacity(1 << 16, file));
    let Some(note) = note else { return Err(without_checkpoint(lines)?.into()) };
    let checkpoint = Checkpoint::open(&note, key).map_err(|error| Fault::whole(format!("the checkpoint: {error}")))?;
    if let Some(other) = expectations.logs().find(|log| *log != checkpoint.log) {
        return Err(Fault::whole(format!("this is the log {}, and {other} was expected", checkpoint.log)).into());
    }

    let mut auditor: Option<Auditor<'_>> = None;
    let size = |auditor: &Option<Auditor<'_>>| auditor.as_ref().map_or(0, |auditor| auditor.log().size());
    // The last line is the checkpoint, so each line waits until there is another.
    let mut held = lines.next();
    let entries = lines.filter_map(move |next| held.replace(next)).map(|line| Ok(((), line?)));
    pipeline(entries, |(), checked| {
        if size(&auditor) == checkpoint.size {
            let why = format!("it was added: the checkpoint covers only the {} entries before it", checkpoint.size);
            return Err(Fault::at(checkpoint.size, why).into());
        }
        let (auditor, entry) = match &mut auditor {
            Some(auditor) => auditor.push(checked).map(|(entry, _)| (auditor, entry))?,
            none => Auditor::begin(&checkpoint.origin, checkpoint.log, checked, expectations)
                .map(|(begun, entry, _)| (none.insert(begun), entry))?,
        };
        observer(auditor.log(), &entry, (entry.index + 1, checkpoint.size));
        Ok(())
    })?;

    let found = size(&auditor);
    let Some(auditor) = auditor.filter(|_| found == checkpoint.size) else {
        return Err(Fault::at(
            found,
            format!("it is missing: the checkpoint covers {} entries, and there are {found}", checkpoint.size),
        )
        .into());
    };
    if auditor.log().tree().root() != checkpoint.root {
        let why = "the entries are not those that the checkpoint signs. Each is valid where it stands, so the change is to a \
                   time, to a signature that no rule needed, or to which valid commits were taken; compare with another copy";
        return Err(Fault::whole(why).into());
    }
    let mut report = auditor.finish()?;
    report.confirmed.extend(expectations.check_witnesses(&note)?);
    Ok((checkpoint, report))
}

/// Finds where a file that does not end in a checkpoint goes wrong.
fn without_checkpoint(lines: impl Iterator<Item = io::Result<Vec<u8>>>) -> io::Result<Fault> {
    let mut whole = 0;
    for line in lines {
        match line? {
            line if Entry::parse(&line).is_ok() => whole += 1,
            line if export::note_in(&line).is_some() => {
                return Ok(Fault::at(whole, "it was added after the checkpoint, which covers nothing below it"));
            }
            _ => break,
        }
    }
    let cause = if whole == 0 { "is not an export, or is cut off" } else { "is cut off or damaged here" };
    Ok(Fault::at(whole, format!("the file {cause}, and does not end in a checkpoint; export the log again")))
}

/// Audits the logs in a stopped referee's folder, or only the one that `expectations` names by its id.
pub fn audit_folder(
    folder: &DataFolder,
    expectations: &Expectations,
    observer: Observer<'_>,
) -> Result<Vec<Report>, Failure> {
    if !expectations.witnesses.is_empty() {
        return Err(io::Error::other("a data folder holds no cosignatures; audit an export to check a witness").into());
    }
    let (mut order, mut running, mut finished) = (Vec::new(), HashMap::new(), HashMap::new());
    let in_log = |log| move |fault| Failure::Unsound { log: Some(log), fault };
    let total = folder.journal_bytes();
    let wanted = folder
        .records()?
        .filter(|frame| frame.as_ref().map_or(true, |frame| expectations.log.is_none_or(|log| log == frame.log)));
    let entries = wanted.map(|frame| {
        let mut frame = frame?;
        let entry = std::mem::take(&mut frame.record.entry);
        Ok(((frame.end(), frame.log, frame.record), entry))
    });
    pipeline(entries, |(done, log, stored), checked| {
        if finished.contains_key(&log) {
            return Err(in_log(log)(Fault::at(stored.index, "it comes after the end of the game")));
        }
        let (mut place, (entry, record)) = match running.entry(log) {
            Place::Occupied(mut place) => Auditor::push(place.get_mut(), checked).map(|passed| (place, passed)),
            Place::Vacant(place) => {
                Auditor::begin(folder.origin(), log, checked, expectations).map(|(begun, entry, record)| {
                    order.push(log);
                    (place.insert_entry(begun), (entry, record))
                })
            }
        }
        .map_err(in_log(log))?;
        if (record.index, record.commit, &record.hashes) != (stored.index, stored.commit, &stored.hashes) {
            return Err(in_log(log)(Fault::at(record.index, "it does not match the hashes stored with it")));
        }
        observer(place.get_mut().log(), &entry, (done, total));
        if place.get().log().game().is_some_and(|game| game.ending().is_some()) {
            finished.insert(log, place.remove().finish().map_err(in_log(log))?);
        }
        Ok(())
    })?;

    if let Some(missing) = expectations.logs().find(|log| !order.contains(log)) {
        return Err(Fault::whole(format!("the log {missing} is not among those audited in this folder")).into());
    }
    let reports = order.into_iter().filter_map(|log| {
        finished.remove(&log).map(Ok).or_else(|| Some(running.remove(&log)?.finish().map_err(in_log(log))))
    });
    reports.collect()
}
