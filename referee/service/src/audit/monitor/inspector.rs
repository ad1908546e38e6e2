//! Holding one log to everything that the referee has signed about it.

use std::io::{self, ErrorKind, Read};
use std::marker::PhantomData;
use std::sync::Arc;

use ledger::tree::Hash;
use ledger::{
    Fault, Game, HashFile, Log, LogId, Origin, ProvedEntry, PublicKey, Receipt, RegisterEntry, Replay, Statement,
};

use super::finding::Wrong;
use super::notebook::{Notebook, Passed};
use super::register_copy::{RegisterCopy, contradiction};
use super::source::Source;
use crate::audit::auditor::begin_replay;
use crate::audit::failure::Failure;
use crate::audit::pipeline::for_each_checked;
use crate::audit::times::{TimeCheck, TimeWarning};
use crate::logs::system_time;

/// The referee's word that the first `size` entries of a log have this `root`.
#[derive(Clone)]
pub struct Claim {
    pub size: u64,
    pub root: Hash,
    pub basis: Basis,
}

/// Where the referee has given its word.
#[derive(Clone)]
pub enum Basis {
    /// In the entry of the register with this index.
    Registration(u64),
    /// Anywhere else.
    Statement(Box<Statement>),
}

impl From<Statement> for Claim {
    fn from(statement: Statement) -> Self {
        let ledger::Checkpoint { size, root, .. } = statement.checkpoint;
        Self { size, root, basis: Basis::Statement(Box::new(statement)) }
    }
}

impl Claim {
    fn registration(&self) -> Option<u64> {
        if let Basis::Registration(index) = self.basis { Some(index) } else { None }
    }
}

/// The work on a log that has passed.
#[derive(Default)]
pub struct Inspected {
    /// The entries that were judged.
    pub entries: u64,
    pub warnings: Vec<TimeWarning>,
    /// Whether it has now been noted for the first time.
    pub is_new: bool,
}

/// What is needed to check any log of one referee. Many threads can share it.
pub struct Inspector<'a, G> {
    pub source: &'a dyn Source,
    pub notebook: &'a Notebook,
    pub register: &'a RegisterCopy,
    pub key: &'a PublicKey,
    pub origin: &'a Origin,
    pub game: PhantomData<fn() -> G>,
}

impl<G: Game> Inspector<'_, G> {
    /// Audits `log` as far as `claims` go, from where it has passed before. If they are registrations, it notes that.
    pub fn inspect(&self, log: LogId, mut claims: Vec<Claim>) -> io::Result<Result<Inspected, Wrong>> {
        let mut snapshot = Vec::new();
        let mut earlier = None;
        if let Some((passed, mut rest)) = self.notebook.look_up(log)? {
            let last = self.registered(passed.registration)?;
            claims.retain(|claim| claim.registration().is_none_or(|index| index > passed.through));
            claims.retain(|claim| claim.size != last.size || claim.root != last.root);
            rest.read_to_end(&mut snapshot)?;
            earlier = Some(last);
        }
        if claims.is_empty() {
            return Ok(Ok(Inspected::default()));
        }
        let through = claims.iter().filter_map(Claim::registration).max();
        let is_new = earlier.is_none() && through.is_some();
        claims.extend(earlier);
        claims.sort_by_key(|claim| claim.size);
        // A claim about fewer entries than the snapshot has can be checked only from the start.
        let resumed =
            Log::<G>::from_snapshot(&snapshot).filter(|saved| saved.id() == log && saved.size() <= claims[0].size);
        let (audited, inspected) = match self.replay(log, resumed, &claims) {
            Ok(passed) => passed,
            Err(Failure::Unsound { fault, .. }) => return self.explain(log, &claims, fault).map(Err),
            Err(Failure::Unreadable(error)) => return unreadable(error).map(Err),
        };
        if let Some((through, registration)) = through.zip(claims.last().and_then(Claim::registration)) {
            let has_ended = audited.game().is_some_and(|game| game.ended().is_some());
            let snapshot = if has_ended { Vec::new() } else { audited.to_snapshot()? };
            self.notebook.note(log, Passed { size: audited.size(), registration, through }, &snapshot)?;
        }
        Ok(Ok(Inspected { is_new, ..inspected }))
    }

    /// The claim in the register's entry `index`.
    pub fn registered(&self, index: u64) -> io::Result<Claim> {
        let RegisterEntry::Log(found) = self.register.entry(index)? else { return Err(self.notebook.damaged()) };
        Ok(Claim { size: found.size, root: found.root, basis: Basis::Registration(index) })
    }

    /// Judges the entries of `log` up to the last of `claims`, which are in the order of their sizes.
    fn replay(&self, log: LogId, resumed: Option<Log<G>>, claims: &[Claim]) -> Result<(Log<G>, Inspected), Failure> {
        let start = resumed.as_ref().map_or(0, Log::size);
        let end = claims.last().map_or(start, |claim| claim.size);
        let mut unchecked = claims.iter().peekable();
        let mut check_claims = |so_far: &Log<G>| {
            while let Some(claim) = unchecked.next_if(|claim| claim.size <= so_far.size()) {
                if claim.size < so_far.size() || claim.root != so_far.tree().root() {
                    return Err(Fault::whole("its entries are not those that the referee has signed for"));
                }
            }
            Ok(())
        };
        resumed.as_ref().map(&mut check_claims).transpose()?;
        let mut replay = resumed.map(Replay::resume);
        let mut times = TimeCheck::new(Arc::new(system_time));
        for_each_checked(self.source.entries(log, start..end).map(|entry| Ok(((), entry?))), |(), checked| {
            let (so_far, entry) = match &mut replay {
                Some(replay) => replay.push(checked).map(|(entry, _)| (replay.log(), entry))?,
                None => {
                    let (begun, entry, _) = begin_replay(self.origin, log, checked)?;
                    (replay.insert(begun).log(), entry)
                }
            };
            times.check(log, &entry);
            Ok(check_claims(so_far)?)
        })?;
        let audited = replay.map(Replay::into_log).filter(|audited| audited.size() == end);
        let audited = audited.ok_or_else(|| Fault::whole("entries that the referee has signed for are missing"))?;
        Ok((audited, Inspected { entries: end - start, warnings: times.warnings(log).to_vec(), is_new: false }))
    }

    /// Finds the strongest thing that can be shown of a log whose audit has ended in `fault`.
    fn explain(&self, log: LogId, claims: &[Claim], fault: Fault) -> io::Result<Wrong> {
        let mut all = claims.to_vec();
        all.extend(self.checkpoint(log)?.map(Claim::from));
        all.sort_by_key(|claim| claim.size);
        let mut served = HashFile::temporary()?;
        let download = self.download(log, all.last().map_or(0, |claim| claim.size), &mut served, |_, _| {});
        let is_served = |claim: &Claim| {
            claim.size <= served.tree().size() && served.root(claim.size).is_ok_and(|root| root == claim.root)
        };

        let same_size = all.windows(2).find(|pair| pair[0].size == pair[1].size && pair[0].root != pair[1].root);
        let first_unserved = all.iter().find(|claim| !is_served(claim));
        let pair = same_size.map(|pair| (&pair[0], &pair[1])).or_else(|| {
            let shorter = first_unserved?;
            Some((shorter, all.iter().find(|longer| longer.size > shorter.size && is_served(longer))?))
        });
        if let Some((shorter, longer)) = pair
            && let Some(wrong) = contradiction(&self.statement(shorter)?, &self.statement(longer)?, &served, self.key)
        {
            return Ok(wrong);
        }
        if let Err(error) = download {
            return unreadable(error);
        }
        // A fault counts against the referee only if it lies in entries that the referee has signed for.
        let signed_size = all.iter().filter(|claim| is_served(claim)).map(|claim| claim.size).max().unwrap_or(0);
        match claims.iter().rfind(|claim| !is_served(claim)) {
            Some(missing) if fault.entry.is_none_or(|index| index >= signed_size) => self.withheld(missing),
            _ => Ok(Wrong::Unsound(fault)),
        }
    }

    /// Checks that the source still has the last entry that has `passed`.
    pub fn check_presence(&self, log: LogId, passed: Passed) -> io::Result<Option<Wrong>> {
        match self.source.entries(log, passed.size.saturating_sub(1)..passed.size).next() {
            Some(Ok(_)) => Ok(None),
            Some(Err(error)) => unreadable(error).map(Some),
            None => self.withheld(&self.registered(passed.registration)?).map(Some),
        }
    }

    /// The finding for a log of `size` entries, of which only so many are `registered`.
    pub fn unregistered(&self, log: LogId, registered: u64, size: u64) -> io::Result<Wrong> {
        let receipt = self.checkpoint(log)?.and_then(|signed| {
            let size = signed.checkpoint.size;
            let mut served = HashFile::temporary().ok()?;
            let mut wanted = None;
            let keep = |index, entry| wanted = if index == registered { Some(entry) } else { wanted.take() };
            self.download(log, size, &mut served, keep).ok()?;
            let receipt =
                Receipt { index: registered, proof: served.inclusion(size, registered).ok()?, note: signed.text };
            let proved = ProvedEntry { entry: wanted?, receipt };
            proved.verify(self.key).is_ok().then(|| proved.to_string())
        });
        Ok(Wrong::Unregistered { registered, size, receipt })
    }

    /// The latest checkpoint of `log`, if the source has one that the referee has signed.
    pub fn checkpoint(&self, log: LogId) -> io::Result<Option<Statement>> {
        let note = self.source.checkpoint(log).or_else(|error| unreadable(error).map(|_| None))?;
        let signed = note.and_then(|note| Statement::open(&note, self.key).ok());
        Ok(signed.filter(|signed| signed.checkpoint.log == log && signed.checkpoint.origin == *self.origin))
    }

    /// Hashes the first `size` entries of `log` as they are served now, and judges none.
    fn download(
        &self,
        log: LogId,
        size: u64,
        into: &mut HashFile,
        mut see: impl FnMut(u64, Vec<u8>),
    ) -> io::Result<()> {
        for (index, entry) in (0..).zip(self.source.entries(log, 0..size)) {
            let entry = entry?;
            into.push(&entry)?;
            see(index, entry);
        }
        Ok(())
    }

    fn withheld(&self, claim: &Claim) -> io::Result<Wrong> {
        Ok(Wrong::Withheld { size: claim.size, statement: self.statement(claim)?.text })
    }

    fn statement(&self, claim: &Claim) -> io::Result<Statement> {
        match &claim.basis {
            Basis::Statement(statement) => Ok(Statement::clone(statement)),
            Basis::Registration(index) => {
                Statement::open(&self.register.receipt(*index)?, self.key).map_err(|_| self.notebook.damaged())
            }
        }
    }
}

/// The finding for a log that could not be read, unless the whole source is out of reach.
pub fn unreadable(error: io::Error) -> io::Result<Wrong> {
    if error.kind() == ErrorKind::NotConnected { Err(error) } else { Ok(Wrong::Unreadable(error.to_string())) }
}
