//! The audit of a stopped referee's data folder, in whose journal the entries of all logs are interleaved.

use std::collections::HashMap;
use std::io;

use ledger::store::{DataFolder, Record};
use ledger::{Checked, Fault, LogId, Origin};

use super::auditor::{Auditor, Observer};
use super::expect::Expectations;
use super::failure::Failure;
use super::pipeline::for_each_checked;
use super::report::Report;
use crate::plug::Plug;

/// What the journal says of an entry.
struct Stored {
    log: LogId,
    /// The record, without the entry's bytes.
    record: Record,
    /// The bytes of the journal up to the entry's end.
    end: u64,
}

/// The audits of all the logs in one folder.
struct Audits<'a, P: Plug> {
    origin: &'a Origin,
    expectations: &'a Expectations,
    /// The logs, in the order of their first entries.
    order: Vec<LogId>,
    running: HashMap<LogId, Auditor<'a, P>>,
    /// A game that has ended is kept only as its report, which takes far less memory.
    ended: HashMap<LogId, Report<P::Outcome>>,
}

/// Audits the logs in a stopped referee's folder, or only the one that `expectations` names by its id.
pub fn audit_folder<P: Plug>(
    folder: &DataFolder,
    expectations: &Expectations,
    observer: Observer<'_, P::Game>,
) -> Result<Vec<Report<P::Outcome>>, Failure> {
    if !expectations.witnesses.is_empty() {
        return Err(io::Error::other("a data folder holds no cosignatures; audit an export to check a witness").into());
    }
    let is_wanted = |log: LogId| expectations.log.is_none_or(|wanted| wanted == log);
    let frames = folder.records()?.filter(|frame| frame.as_ref().map_or(true, |frame| is_wanted(frame.log)));
    let entries = frames.map(|frame| {
        let mut frame = frame?;
        let entry = std::mem::take(&mut frame.record.entry);
        Ok((Stored { end: frame.end(), log: frame.log, record: frame.record }, entry))
    });

    let mut audits = Audits::<P> {
        origin: folder.origin(),
        expectations,
        order: Vec::new(),
        running: HashMap::new(),
        ended: HashMap::new(),
    };
    let journal_bytes = folder.journal_bytes();
    for_each_checked(entries, |stored, checked| {
        audits.take(&stored, checked, journal_bytes, observer).map_err(|fault| in_log(stored.log, fault))
    })?;
    audits.finish()
}

fn in_log(log: LogId, fault: Fault) -> Failure {
    Failure::Unsound { log: Some(log), fault }
}

impl<P: Plug> Audits<'_, P> {
    fn take(
        &mut self,
        stored: &Stored,
        checked: Checked,
        journal_bytes: u64,
        observer: Observer<'_, P::Game>,
    ) -> Result<(), Fault> {
        let log = stored.log;
        if self.ended.contains_key(&log) {
            return Err(Fault::at(stored.record.index, "it comes after the end of the game"));
        }
        let (auditor, entry, record) = match self.running.remove(&log) {
            Some(mut auditor) => {
                let (entry, record) = auditor.push(checked)?;
                (auditor, entry, record)
            }
            None => {
                self.order.push(log);
                Auditor::begin(self.origin, log, checked, self.expectations)?
            }
        };
        let expected = &stored.record;
        if record.index != expected.index || record.commit != expected.commit || record.hashes != expected.hashes {
            return Err(Fault::at(record.index, "it does not match the hashes stored with it"));
        }
        observer(auditor.log(), &entry, (stored.end, journal_bytes));
        if auditor.has_ended() {
            self.ended.insert(log, auditor.finish()?);
        } else {
            self.running.insert(log, auditor);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Report<P::Outcome>>, Failure> {
        if let Some(missing) = self.expectations.logs().find(|log| !self.order.contains(log)) {
            return Err(Fault::whole(format!("the log {missing} is not among those audited in this folder")).into());
        }
        let mut reports = Vec::new();
        for log in self.order {
            match self.running.remove(&log) {
                Some(auditor) => reports.push(auditor.finish().map_err(|fault| in_log(log, fault))?),
                None => reports.extend(self.ended.remove(&log)),
            }
        }
        Ok(reports)
    }
}
