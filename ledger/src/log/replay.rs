//! Checks a log by judging it again: each entry must be, byte for byte, the one that the judge would write.

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;
use wording::{list, quoted};

use super::{Game, Log, Pending, Verdict};
use crate::crypto::{Verified, Verifier};
use crate::format::{Body, Entry, LogId, Rejection};
use crate::tlog::Record;

/// What is wrong with a log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{}{why}", .entry.map(|index| format!("entry {index}: ")).unwrap_or_default())]
pub struct Fault {
    /// The first bad entry, if the fault lies in one.
    pub entry: Option<u64>,
    /// The fault.
    pub why: String,
}

impl Fault {
    /// A fault of one entry.
    pub fn at(index: u64, why: impl ToString) -> Self {
        Self { entry: Some(index), why: why.to_string() }
    }

    /// A fault of the log as a whole.
    pub fn whole(why: impl ToString) -> Self {
        Self { entry: None, why: why.to_string() }
    }
}

/// An entry's bytes after all the checks that need no state, which any core can do in any order.
pub struct Checked {
    bytes: Vec<u8>,
    parsed: Result<(Entry, Option<Verified>), String>,
}

impl Checked {
    /// Parses an entry and verifies its signatures.
    pub fn new(bytes: Vec<u8>, verifier: &Verifier) -> Self {
        Self::with(bytes, Some(verifier))
    }

    /// The same for many, on all cores.
    pub fn all(entries: Vec<Vec<u8>>, verifier: &Verifier) -> Vec<Self> {
        entries.into_par_iter().with_max_len(4).map(|bytes| Self::new(bytes, verifier)).collect()
    }

    /// The entry, if it has passed so far.
    pub fn entry(&self) -> Option<&Entry> {
        self.parsed.as_ref().ok().map(|(entry, _)| entry)
    }

    /// For an entry that the referee itself is known to have written, and so has verified before.
    pub(crate) fn trusting(bytes: Vec<u8>) -> Self {
        Self::with(bytes, None)
    }

    /// Judges the entry again, and appends it to `log` if it is exactly what the verdict gives.
    pub(crate) fn append_to<G: Game>(self, log: &mut Log<G>) -> Result<(Entry, Record), Fault> {
        let index = log.size();
        let fault = |why| Fault::at(index, why);
        let (entry, verified) = self.parsed.map_err(fault)?;
        let pending = expected(log, &entry, verified.as_ref()).map_err(fault)?;
        compare(&self.bytes, &pending.record).map_err(fault)?;
        Ok(log.apply(pending))
    }

    fn with(bytes: Vec<u8>, verifier: Option<&Verifier>) -> Self {
        let parsed = Entry::parse(&bytes).map_err(|error| format!("it cannot be read: {error}")).and_then(|entry| {
            let verify = |envelope| match verifier {
                Some(verifier) => verifier.verify(envelope),
                None => Ok(Verified::trusting(envelope)),
            };
            match entry.envelope().cloned().map(verify).transpose() {
                Ok(verified) => Ok((entry, verified)),
                Err(Rejection::BadSignature(key)) => {
                    Err(format!("the signature by {key} is not valid for this commit"))
                }
                Err(other) => Err(other.to_string()),
            }
        });
        Self { bytes, parsed }
    }
}

/// A log being built again from its entries.
pub struct Replay<G> {
    log: Log<G>,
}

impl<G: Game> Replay<G> {
    /// Checks the first entry of the log `id`.
    pub fn begin(id: LogId, first: Checked) -> Result<(Self, Entry, Record), Fault> {
        let fault = |why| Fault::at(0, why);
        let (entry, _) = first.parsed.map_err(fault)?;
        let Body::Charter(charter) = &entry.body else {
            return Err(fault(format!("a log starts with its charter, and this is a {} entry", entry.kind())));
        };
        let (log, record) = Log::begin(id, charter.clone(), entry.time).map_err(|error| fault(error.to_string()))?;
        compare(&first.bytes, &record).map_err(fault)?;
        Ok((Self { log }, entry, record))
    }

    /// The log so far.
    pub fn log(&self) -> &Log<G> {
        &self.log
    }

    /// The log so far.
    pub fn into_log(self) -> Log<G> {
        self.log
    }

    /// Checks the next entry and appends it.
    pub fn push(&mut self, next: Checked) -> Result<(Entry, Record), Fault> {
        next.append_to(&mut self.log)
    }
}

/// The entry that an honest referee would have written in the place of `claimed`.
fn expected<G: Game>(log: &Log<G>, claimed: &Entry, sent: Option<&Verified>) -> Result<Pending<G>, String> {
    if claimed.index != log.size() {
        return Err(format!("it has the index {}, so entries were dropped, added or swapped here", claimed.index));
    }
    if claimed.time < log.time() {
        return Err("its time is before that of the entry above it".into());
    }
    let sent = match (log.forfeit(claimed.time), &claimed.body, sent) {
        (Some(forfeit), Body::Ruling, _) => return Ok(forfeit),
        (Some(_), ..) => return Err("time had run out, so a forfeit should stand here".into()),
        (None, _, Some(sent)) => sent,
        (None, Body::Ruling, None) => return Err("it is a forfeit, but nobody's time had run out".into()),
        (None, _, None) => return Err("it is a second charter".into()),
    };
    match (log.judge(sent, claimed.time), &claimed.body) {
        (Verdict::Accepted(pending), Body::Commit(_)) | (Verdict::Logged(_, pending), Body::Refusal(..)) => Ok(pending),
        (Verdict::Accepted(_), _) => Err("the referee refused a commit that should have been accepted".into()),
        (Verdict::Logged(rejection, _) | Verdict::Dropped(rejection), Body::Commit(_)) => Err(format!(
            "the referee accepted a commit that should have been refused as {}: {rejection}",
            rejection.code()
        )),
        (Verdict::Logged(rejection, _) | Verdict::Dropped(rejection), _) => {
            Err(format!("the referee logged a refusal ({}) that may not be logged", rejection.code()))
        }
    }
}

fn compare(found: &[u8], expected: &Record) -> Result<(), String> {
    if found == expected.entry {
        return Ok(());
    }
    let members = |bytes| serde_json::from_slice::<serde_json::Map<String, Value>>(bytes).unwrap_or_default();
    let (found, expected) = (members(found), members(&expected.entry));
    let keys: std::collections::BTreeSet<&String> = found.keys().chain(expected.keys()).collect();
    let differences = keys.into_iter().filter(|key| found.get(*key) != expected.get(*key)).take(3).map(|key| {
        let shown = |value: Option<&Value>| value.map_or("absent".into(), |value| abridged(&value.to_string()));
        format!("its {} is {} where it should be {}", quoted(key), shown(found.get(key)), shown(expected.get(key)))
    });
    let differences = list(differences, "and");
    Err(if differences.is_empty() { "it is not in its canonical (RFC 8785) form".into() } else { differences })
}

/// Long enough for a whole ruling.
fn abridged(json: &str) -> String {
    wording::printable(&json[..json.floor_char_boundary(240)]).into_owned()
}
