//! Checks a log by judging it again: each entry must be, byte for byte, the one that the judge would write.

use std::collections::BTreeSet;

use contract_lang::Version;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Map, Value};
use wording::{list, quoted};

use super::{Declining, Game, Log, Pending, Verdict};
use crate::crypto::{Verified, VerifiedDecline, Verifier};
use crate::format::{Body, Entry, Envelope, LogId, Rejection};
use crate::tlog::Record;

/// What is wrong with a log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{}{why}", entry_label(.entry))]
pub struct Fault {
    /// The first bad entry, if the fault lies in one.
    pub entry: Option<u64>,
    /// The fault.
    pub why: String,
}

fn entry_label(entry: &Option<u64>) -> String {
    entry.map(|index| format!("entry {index}: ")).unwrap_or_default()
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
    /// The entry and its signatures, or what is wrong with them.
    parsed: Result<(Entry, Signed), String>,
}

/// What the signatures of an entry have been found to say.
enum Signed {
    /// The entry has none.
    Nothing,
    /// They consent to its commit.
    Consent(Verified),
    /// The entry claims to be a decline. A failure waits until the log's version is known, since in version 1 a game
    /// may give the code of a decline to a foul.
    Decline(Result<VerifiedDecline, Rejection>),
}

impl Checked {
    /// Parses an entry and verifies its signatures.
    pub fn new(bytes: Vec<u8>, verifier: &Verifier) -> Self {
        let parsed = parse_entry(&bytes, |sent| verifier.verify(sent), |sent| verifier.verify_decline(sent));
        Self { bytes, parsed }
    }

    /// Parses many entries and verifies their signatures, on all cores.
    pub fn all(entries: Vec<Vec<u8>>, verifier: &Verifier) -> Vec<Self> {
        entries.into_par_iter().with_max_len(4).map(|bytes| Self::new(bytes, verifier)).collect()
    }

    /// The entry, if it has passed so far.
    pub fn entry(&self) -> Option<&Entry> {
        self.parsed.as_ref().ok().map(|(entry, _)| entry)
    }

    /// The entry, or what is wrong with it or with one of its signatures.
    pub fn into_entry(self) -> Result<Entry, String> {
        match self.parsed? {
            (_, Signed::Decline(Err(rejection))) => Err(rejection.to_string()),
            (entry, _) => Ok(entry),
        }
    }

    /// For an entry that the referee itself is known to have written, and so has verified before.
    pub(crate) fn trusting(bytes: Vec<u8>) -> Self {
        let parsed = parse_entry(&bytes, |sent| Ok(Verified::trusting(sent)), VerifiedDecline::trusting);
        Self { bytes, parsed }
    }

    /// Judges the entry again, and appends it to `log` if it is exactly what the verdict gives.
    pub(crate) fn append_to<G: Game>(self, log: &mut Log<G>) -> Result<(Entry, Record), Fault> {
        let index = log.size();
        let fault = |why| Fault::at(index, why);
        let (entry, signed) = self.parsed.map_err(fault)?;
        let pending = expected(log, &entry, signed).map_err(fault)?;
        compare(&self.bytes, &pending.record).map_err(fault)?;
        Ok(log.apply(pending))
    }
}

/// Parses an entry, and passes its envelope, if it has one, through the check for its kind.
fn parse_entry(
    bytes: &[u8],
    verify: impl FnOnce(Envelope) -> Result<Verified, Rejection>,
    verify_decline: impl FnOnce(Envelope) -> Result<VerifiedDecline, Rejection>,
) -> Result<(Entry, Signed), String> {
    let entry = Entry::parse(bytes).map_err(|error| format!("it cannot be read: {error}"))?;
    let Some(envelope) = entry.envelope() else { return Ok((entry, Signed::Nothing)) };
    if entry.is_decline() {
        let decline = verify_decline(envelope.clone());
        return Ok((entry, Signed::Decline(decline)));
    }
    match verify(envelope.clone()) {
        Ok(verified) => Ok((entry, Signed::Consent(verified))),
        Err(Rejection::BadSignature(key)) => Err(format!("the signature by {key} is not valid for this commit")),
        Err(other) => Err(other.to_string()),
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

    /// Goes on with a `log` that has been checked before.
    pub fn resume(log: Log<G>) -> Self {
        Self { log }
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
fn expected<G: Game>(log: &Log<G>, claimed: &Entry, signed: Signed) -> Result<Pending<G>, String> {
    if claimed.index != log.size() {
        return Err(format!("it has the index {}, so entries were dropped, added or swapped here", claimed.index));
    }
    if claimed.time < log.time() {
        return Err("its time is before that of the entry above it".into());
    }
    let claims_forfeit = matches!(claimed.body, Body::Ruling);
    if let Some(forfeit) = log.forfeit(claimed.time) {
        return if claims_forfeit {
            Ok(forfeit)
        } else {
            Err("time had run out, so a forfeit should stand here".into())
        };
    }
    if claims_forfeit {
        return Err("it is a forfeit, but nobody's time had run out".into());
    }
    match signed {
        Signed::Nothing => Err("it is a second charter".into()),
        Signed::Consent(sent) => expected_of_commit(log, claimed, &sent),
        Signed::Decline(decline) if log.version() != Version::One => {
            expected_of_decline(log, &decline.map_err(|error| error.to_string())?, claimed.time)
        }
        Signed::Decline(_) => {
            let sent = claimed.envelope().and_then(|envelope| Verifier::default().verify(envelope.clone()).ok());
            expected_of_commit(log, claimed, &sent.ok_or("it is a decline, and a log of version 1 has none")?)
        }
    }
}

fn expected_of_decline<G: Game>(log: &Log<G>, decline: &VerifiedDecline, time: u64) -> Result<Pending<G>, String> {
    match log.judge_decline(decline, time) {
        Ok(Declining::Logged(pending)) => Ok(*pending),
        Ok(Declining::Repeated(index)) => Err(format!("it repeats the decline in entry {index}")),
        Err(rejection) => Err(format!(
            "the referee logged a decline that should have been refused as {}: {rejection}",
            rejection.code()
        )),
    }
}

fn expected_of_commit<G: Game>(log: &Log<G>, claimed: &Entry, sent: &Verified) -> Result<Pending<G>, String> {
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

/// Checks that `found` is the entry in `expected`. If it is not, the error names the first members that differ.
fn compare(found: &[u8], expected: &Record) -> Result<(), String> {
    if found == expected.entry {
        return Ok(());
    }
    let members = |bytes| serde_json::from_slice::<Map<String, Value>>(bytes).unwrap_or_default();
    let found = members(found);
    let expected = members(&expected.entry);
    let keys: BTreeSet<&String> = found.keys().chain(expected.keys()).collect();
    let shown = |value: Option<&Value>| value.map_or("absent".into(), |value| abridged(&value.to_string()));
    let differing_keys = keys.into_iter().filter(|key| found.get(*key) != expected.get(*key));
    let differences = differing_keys.take(3).map(|key| {
        format!("its {} is {} where it should be {}", quoted(key), shown(found.get(key)), shown(expected.get(key)))
    });
    let differences = list(differences, "and");
    if differences.is_empty() {
        return Err("it is not in its canonical (RFC 8785) form".into());
    }
    Err(differences)
}

/// The start of `json`, for a message. It is long enough to show a whole ruling.
fn abridged(json: &str) -> String {
    wording::printable(&json[..json.floor_char_boundary(240)]).into_owned()
}
