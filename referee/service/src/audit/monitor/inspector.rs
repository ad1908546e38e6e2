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
    /// In an entry of the register.
    Registration {
        index: u64,
        /// The time up to which the register had claimed to be complete without it.
        complete_before: u64,
    },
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
        if let Basis::Registration { index, .. } = self.basis { Some(index) } else { None }
    }
}

/// The work on a log whose entries have passed.
#[derive(Default)]
pub struct Inspected {
    /// The entries that were judged.
    pub entries: u64,
    pub warnings: Vec<TimeWarning>,
    /// Whether it has now been noted for the first time.
    pub is_new: bool,
    /// The first entry that was registered too late, or should have been registered by now.
    left_out: Option<u64>,
}

/// What is needed to check any log of one referee. Many threads can share it.
pub struct Inspector<'a, G> {
    pub source: &'a dyn Source,
    pub notebook: &'a Notebook,
    pub register: &'a RegisterCopy,
    pub key: &'a PublicKey,
    pub origin: &'a Origin,
    /// The time up to which the register claims to be complete.
    pub complete_before: u64,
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
        if let Some(entry) = inspected.left_out {
            return Ok(Err(Wrong::LeftOut { entry, receipt: self.receipt(log, entry)? }));
        }
        if let Some((through, registration)) = through.zip(claims.last().and_then(Claim::registration)) {
            let has_ended = audited.game().is_some_and(|game| game.ended().is_some());
            let snapshot = if has_ended { Vec::new() } else { audited.to_snapshot()? };
            self.notebook.note(log, Passed { size: audited.size(), registration, through }, &snapshot)?;
        }
        Ok(Ok(Inspected { is_new, ..inspected }))
    }

    /// The claim in the register's entry `index`, which has passed and so is known to have come in time.
    pub fn registered(&self, index: u64) -> io::Result<Claim> {
        let RegisterEntry::Log(found) = self.register.entry(index)? else { return Err(self.notebook.damaged()) };
        Ok(Claim { size: found.size, root: found.root, basis: Basis::Registration { index, complete_before: 0 } })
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
        let earliest_times = self.earliest_times(claims);
        let mut left_out = None;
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
            let first_cover = claims.partition_point(|claim| claim.size <= entry.index);
            if earliest_times.get(first_cover).is_some_and(|earliest| entry.time < *earliest) {
                left_out.get_or_insert(entry.index);
            }
            Ok(check_claims(so_far)?)
        })?;
        let audited = replay.map(Replay::into_log).filter(|audited| audited.size() == end);
        let audited = audited.ok_or_else(|| Fault::whole("entries that the referee has signed for are missing"))?;
        let warnings = times.warnings(log).to_vec();
        Ok((audited, Inspected { entries: end - start, warnings, is_new: false, left_out }))
    }

    /// For each of `claims`, the earliest time of an entry that only it and the larger ones cover. An entry that is
    /// dated before that was not in the register when the register claimed to have it.
    fn earliest_times(&self, claims: &[Claim]) -> Vec<u64> {
        let mut earliest = self.complete_before;
        let mut times = vec![0; claims.len()];
        for (time, claim) in times.iter_mut().zip(claims).rev() {
            if let Basis::Registration { complete_before, .. } = claim.basis {
                earliest = earliest.min(complete_before);
            }
            *time = earliest;
        }
        times
    }

    /// Finds the strongest thing that can be shown of a log whose audit has ended in `fault`.
    fn explain(&self, log: LogId, claims: &[Claim], fault: Fault) -> io::Result<Wrong> {
        let mut all = claims.to_vec();
        let shown = self.checkpoint(log)?;
        all.extend(shown.clone().map(Claim::from));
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
        if fault.entry.is_some_and(|index| index < signed_size) {
            return Ok(Wrong::Unsound(fault));
        }
        let Some(missing) = claims.iter().rfind(|claim| !is_served(claim)) else { return Ok(Wrong::Unsound(fault)) };
        let has_saved_entries = !self.source.is_live() && served.tree().size() > 0;
        let matches_own_checkpoint = shown.clone().map(Claim::from).is_some_and(|own| is_served(&own));
        if has_saved_entries && !matches_own_checkpoint {
            let why = format!("{}. Its file is cut off or damaged; export again", fault.why);
            return Ok(Wrong::Unsound(Fault { why, ..fault }));
        }
        self.withheld(missing, shown)
    }

    /// The receipt of one entry of `log` under its latest checkpoint, if the source has all that this needs.
    pub fn receipt(&self, log: LogId, index: u64) -> io::Result<Option<String>> {
        Ok(self.checkpoint(log)?.and_then(|signed| {
            let size = signed.checkpoint.size;
            let mut served = HashFile::temporary().ok()?;
            let mut wanted = None;
            let keep = |place, entry| wanted = if place == index { Some(entry) } else { wanted.take() };
            self.download(log, size, &mut served, keep).ok()?;
            let receipt = Receipt { index, proof: served.inclusion(size, index).ok()?, note: signed.text };
            let proved = ProvedEntry { entry: wanted?, receipt };
            proved.verify(self.key).is_ok().then(|| proved.to_string())
        }))
    }

    /// The latest checkpoint of `log`, if the source has one that the referee has signed.
    pub fn checkpoint(&self, log: LogId) -> io::Result<Option<Statement>> {
        let trailer = self.source.checkpoint(log).or_else(|error| unreadable(error).map(|_| None))?;
        Ok(trailer.and_then(|trailer| self.verified(log, &trailer.checkpoint)))
    }

    /// What `note` states, if the referee has signed it and it is about `log`.
    pub fn verified(&self, log: LogId, note: &str) -> Option<Statement> {
        let signed = Statement::open(note, self.key).ok();
        signed.filter(|signed| signed.checkpoint.log == log && signed.checkpoint.origin == *self.origin)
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

    /// The finding for a `claim` whose entries are not served. `shown` is the log's checkpoint, if the source has one.
    pub fn withheld(&self, claim: &Claim, shown: Option<Statement>) -> io::Result<Wrong> {
        let statement = self.statement(claim)?.text;
        Ok(Wrong::Withheld { size: claim.size, statement, shown: shown.map(|shown| shown.text) })
    }

    fn statement(&self, claim: &Claim) -> io::Result<Statement> {
        match &claim.basis {
            Basis::Statement(statement) => Ok(Statement::clone(statement)),
            Basis::Registration { index, .. } => {
                Statement::open(&self.register.receipt(*index)?, self.key).map_err(|_| self.notebook.damaged())
            }
        }
    }
}

/// The finding for a log that could not be read, unless the whole source is out of reach.
pub fn unreadable(error: io::Error) -> io::Result<Wrong> {
    if error.kind() == ErrorKind::NotConnected { Err(error) } else { Ok(Wrong::Unreadable(error.to_string())) }
}
