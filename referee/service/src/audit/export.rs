//! The audit of an export. It streams, so its memory does not grow with the log.

use std::io::{self, BufReader, Read, Seek};

use ledger::export::{self, Lines};
use ledger::{Checkpoint, CheckpointError, Entry, Fault, PublicKey};

use super::auditor::{Auditor, Observer};
use super::expect::Expectations;
use super::failure::Failure;
use super::pipeline::for_each_checked;
use super::report::Report;
use crate::plug::Plug;

const READ_BUFFER_BYTES: usize = 1 << 16;

/// Audits an export against the referee's public key. It returns the verified checkpoint too.
pub fn audit_export<P: Plug>(
    file: impl Read + Seek + Send,
    key: &PublicKey,
    expectations: &Expectations,
    observer: Observer<'_, P::Game>,
) -> Result<(Checkpoint, Report<P::Outcome>), Failure> {
    replay_export::<P>(file, |note| Checkpoint::open(note, key), expectations, observer)
}

/// Checks an export against the checkpoint that `open` makes of its last line.
pub(super) fn replay_export<P: Plug>(
    mut file: impl Read + Seek + Send,
    open: impl FnOnce(&str) -> Result<Checkpoint, CheckpointError>,
    expectations: &Expectations,
    observer: Observer<'_, P::Game>,
) -> Result<(Checkpoint, Report<P::Outcome>), Failure> {
    let note = export::read_note(&mut file)?;
    let lines = Lines::new(BufReader::with_capacity(READ_BUFFER_BYTES, file));
    let Some(note) = note else { return Err(fault_without_checkpoint(lines)?.into()) };
    let checkpoint = open(&note).map_err(|error| Fault::whole(format!("the checkpoint: {error}")))?;
    if let Some(other) = expectations.logs().find(|log| *log != checkpoint.log) {
        return Err(Fault::whole(format!("this is the log {}, and {other} was expected", checkpoint.log)).into());
    }

    let mut auditor: Option<Auditor<'_, P>> = None;
    let mut passed = 0;
    for_each_checked(all_but_the_last(lines).map(|line| Ok(((), line?))), |(), checked| {
        if passed == checkpoint.size {
            let why = format!("it was added: the checkpoint covers only the {} entries before it", checkpoint.size);
            return Err(Fault::at(checkpoint.size, why).into());
        }
        passed += 1;
        match &mut auditor {
            Some(auditor) => {
                let (entry, _) = auditor.push(checked)?;
                observer(auditor.log(), &entry, (passed, checkpoint.size));
            }
            None => {
                let (begun, entry, _) = Auditor::begin(&checkpoint.origin, checkpoint.log, checked, expectations)?;
                observer(auditor.insert(begun).log(), &entry, (passed, checkpoint.size));
            }
        }
        Ok(())
    })?;

    let Some(auditor) = auditor.filter(|_| passed == checkpoint.size) else {
        let why = format!("it is missing: the checkpoint covers {} entries, and there are {passed}", checkpoint.size);
        return Err(Fault::at(passed, why).into());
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

/// The lines that are entries. The last line of an export is its checkpoint.
fn all_but_the_last<T>(lines: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let mut previous = None;
    lines.filter_map(move |line| previous.replace(line))
}

/// Finds where a file that does not end in a checkpoint goes wrong.
fn fault_without_checkpoint(lines: impl Iterator<Item = io::Result<Vec<u8>>>) -> io::Result<Fault> {
    let mut whole_entries = 0;
    for line in lines {
        let line = line?;
        if Entry::parse(&line).is_ok() {
            whole_entries += 1;
        } else if export::note_in(&line).is_some() {
            return Ok(Fault::at(whole_entries, "it was added after the checkpoint, which covers nothing below it"));
        } else {
            break;
        }
    }
    let cause = if whole_entries == 0 { "is not an export, or is cut off" } else { "is cut off or damaged here" };
    Ok(Fault::at(whole_entries, format!("the file {cause}, and does not end in a checkpoint; export the log again")))
}
