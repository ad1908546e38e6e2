//! One round of a monitor: the register, then every log that has grown in it, then what the referee shows beside it.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::marker::PhantomData;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ledger::{Checkpoint, Fault, Game, LogId, Policy, PublicKey, RegisterEntry, Statement};
use parking_lot::Mutex;

use super::finding::{Finding, Wrong};
use super::inspector::{Basis, Claim, Inspected, Inspector, unreadable};
use super::notebook::Notebook;
use super::register_copy::RegisterCopy;
use super::source::Source;
use crate::audit::cosigned::check_quorum;
use crate::audit::times::TimeWarning;

/// So many entries of the register are sorted by log at a time.
const WINDOW: u64 = 8192;
/// So many logs are audited at once for each core, so that some are verified while others are on their way.
const LOGS_PER_CORE: usize = 2;
/// Every so many rounds, the whole list of logs is read and not only its end.
const ROUNDS_PER_FULL_LIST: u64 = 60;

/// What a monitor tells while it works. It may do so from any thread.
#[derive(Clone, Debug)]
pub enum Event {
    /// Something is wrong.
    Found(Finding),
    /// Entries of this log are dated later than the auditor's clock.
    Warning(LogId, TimeWarning),
    /// So many of the register's new entries have been dealt with, out of so many.
    Progress(u64, u64),
}

/// Is told of each [`Event`].
pub type Listener<'a> = &'a (dyn Fn(Event) + Sync);

/// What one round came to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Round {
    /// The register's checkpoint, unless the register itself has failed.
    pub register: Option<Checkpoint>,
    /// The number of logs that have passed, in this round or earlier.
    pub logs: u64,
    /// The entries of logs that were judged in this round.
    pub entries: u64,
    /// The demands on the register that were met, in words.
    pub confirmed: Vec<String>,
    /// Whether nothing has been found wrong.
    pub is_sound: bool,
}

/// Audits a referee's register and every log in it, each of which is a game of `G` or holds stand-alone contracts.
pub struct Monitor<'a, G> {
    source: &'a dyn Source,
    key: PublicKey,
    policies: &'a [Policy],
    notebook: Notebook,
    register: RegisterCopy,
    /// The number of the register's entries that have been dealt with, whether their logs passed or not.
    reached: u64,
    /// The logs with a finding. They are not looked at again, so a later run finds the same.
    failed: Mutex<HashSet<LogId>>,
    /// What the auditor has from elsewhere, and has yet to hold the referee to.
    statements: Vec<Statement>,
    rounds: u64,
    logs: AtomicU64,
    entries: AtomicU64,
    game: PhantomData<fn() -> G>,
}

impl<'a, G: Game> Monitor<'a, G> {
    /// A monitor of the referee with `key`, whose register must meet each of `policies`. With a `folder`, it goes on from
    /// where it last stopped.
    pub fn open(
        source: &'a dyn Source,
        key: PublicKey,
        policies: &'a [Policy],
        folder: Option<&Path>,
    ) -> io::Result<Self> {
        let notebook = Notebook::open(folder)?;
        let register = RegisterCopy::open(&notebook, &key)?;
        let logs = AtomicU64::new(notebook.logs()?.count() as u64);
        Ok(Self {
            source,
            key,
            policies,
            notebook,
            reached: register.audited,
            register,
            failed: Mutex::default(),
            statements: Vec::new(),
            rounds: 0,
            logs,
            entries: AtomicU64::new(0),
            game: PhantomData,
        })
    }

    /// Has the next round hold the referee to `statement`, which may be about any log or about the register.
    pub fn hold_to(&mut self, statement: Statement) {
        self.statements.push(statement);
    }

    /// The register as far as it has been read, as an export.
    pub fn export_register(&self) -> io::Result<impl Read + use<G>> {
        self.register.export()
    }

    /// Audits all that is new. An error means that the audit could not be finished, and says nothing of the referee.
    pub fn round(&mut self, tell: Listener<'_>) -> io::Result<Round> {
        let Some(mut confirmed) = self.catch_up(tell)? else { return Ok(Round::default()) };
        let ahead = self.logs_ahead_of_register(tell)?;
        if !ahead.is_empty() && self.source.is_live() {
            // The register may simply not have had its turn. An honest referee registers a log as soon as it is asked.
            for log in ahead.keys() {
                self.source.ask_to_register(*log).or_else(|error| unreadable(error).map(drop))?;
            }
            let Some(latest) = self.catch_up(tell)? else { return Ok(Round::default()) };
            confirmed = latest;
        }
        let statements = std::mem::take(&mut self.statements);
        let inspector = self.inspector()?;
        for (log, size) in ahead {
            let registered = self.notebook.passed(log)?.map_or(0, |passed| passed.size);
            if registered < size && !self.has_failed(log) {
                self.report(log, inspector.unregistered(log, registered, size)?, tell);
            }
        }
        for statement in statements {
            self.check_statement(&inspector, statement, tell)?;
        }
        self.rounds += 1;
        Ok(Round {
            register: Some(self.register.signed()?.checkpoint.clone()),
            logs: self.logs.load(Relaxed),
            entries: self.entries.swap(0, Relaxed),
            confirmed,
            is_sound: self.failed.lock().is_empty(),
        })
    }

    /// Reads the register's new entries, and audits their logs. It says who has cosigned the register, or gives `None`
    /// if that has failed.
    fn catch_up(&mut self, tell: Listener<'_>) -> io::Result<Option<Vec<String>>> {
        let confirmed = match self.read_register()? {
            Ok(confirmed) => confirmed,
            Err(wrong) => {
                self.report(LogId::REGISTER, wrong, tell);
                return Ok(None);
            }
        };
        let (first, size) = (self.reached, self.register.size());
        while self.reached < size {
            let window = self.reached..size.min(self.reached + WINDOW);
            let mut claims: HashMap<LogId, Vec<Claim>> = HashMap::new();
            for index in window.clone() {
                if let RegisterEntry::Log(found) = self.register.entry(index)? {
                    let claim = Claim { size: found.size, root: found.root, basis: Basis::Registration(index) };
                    claims.entry(found.log).or_default().push(claim);
                }
            }
            let done = AtomicU64::new(window.start - first);
            self.inspect_all(claims, tell, &|claims| {
                tell(Event::Progress(done.fetch_add(claims, Relaxed) + claims, size - first));
            })?;
            self.reached = window.end;
            if self.failed.lock().is_empty() {
                self.register.audited = window.end;
                self.register.save(&self.notebook)?;
            }
        }
        Ok(Some(confirmed))
    }

    fn read_register(&mut self) -> io::Result<Result<Vec<String>, Wrong>> {
        let unsound = |why: String| Ok(Err(Wrong::Unsound(Fault::whole(why))));
        let Some(note) = self.source.checkpoint(LogId::REGISTER)? else {
            return Err(io::Error::other("it has no register; a referee of the first release keeps none"));
        };
        let latest = match Statement::open(&note, &self.key) {
            Ok(latest) if latest.checkpoint.log == LogId::REGISTER => latest,
            Ok(other) => return unsound(format!("its checkpoint is that of log {}", other.checkpoint.log)),
            Err(error) => return unsound(format!("its checkpoint: {error}")),
        };
        if let Some(own) = self.register.signed().ok().filter(|own| own.checkpoint.origin != latest.checkpoint.origin) {
            return unsound(format!(
                "it was that of {}, and is now that of {}",
                own.checkpoint.origin, latest.checkpoint.origin
            ));
        }
        let size_before = self.register.size();
        // A fork is looked for first, since it can be proved, and a witness would not have cosigned it either.
        if let Err(wrong) = self.register.extend(latest, self.source, &self.key)? {
            return Ok(Err(wrong));
        }
        // The notes on the logs refer to the register's entries, so those are saved first.
        if self.register.size() > size_before {
            self.register.save(&self.notebook)?;
        }
        let confirmed: Result<Vec<_>, _> =
            self.policies.iter().map(|policy| check_quorum(&note, None, policy)).collect();
        Ok(confirmed.map(|facts| facts.concat()).map_err(Wrong::Unsound))
    }

    /// Audits many logs at once. `advance` is told the number of each log's claims when it is done.
    fn inspect_all(
        &self,
        claims: HashMap<LogId, Vec<Claim>>,
        tell: Listener<'_>,
        advance: &(dyn Fn(u64) + Sync),
    ) -> io::Result<()> {
        let inspector = self.inspector()?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers = claims.len().min(cores * LOGS_PER_CORE);
        let waiting = Mutex::new(claims.into_iter());
        let take_next = || waiting.lock().next();
        let work = || -> io::Result<()> {
            while let Some((log, claims)) = take_next() {
                let count = claims.len() as u64;
                self.inspect(&inspector, log, claims, tell).inspect_err(|_| *waiting.lock() = Default::default())?;
                advance(count);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    fn inspect(
        &self,
        inspector: &Inspector<'_, G>,
        log: LogId,
        claims: Vec<Claim>,
        tell: Listener<'_>,
    ) -> io::Result<()> {
        if self.has_failed(log) {
            return Ok(());
        }
        match inspector.inspect(log, claims)? {
            Ok(Inspected { entries, warnings, is_new }) => {
                self.logs.fetch_add(is_new.into(), Relaxed);
                self.entries.fetch_add(entries, Relaxed);
                warnings.into_iter().for_each(|warning| tell(Event::Warning(log, warning)));
            }
            Err(wrong) => self.report(log, wrong, tell),
        }
        Ok(())
    }

    /// Compares the source's list of logs with those that have passed. It gives the size that the register should
    /// cover of each log of which it covers less.
    fn logs_ahead_of_register(&self, tell: Listener<'_>) -> io::Result<HashMap<LogId, u64>> {
        let inspector = self.inspector()?;
        let is_full = self.rounds.is_multiple_of(ROUNDS_PER_FULL_LIST);
        let is_live = self.source.is_live();
        let mut ahead = HashMap::new();
        // There is one bit for each entry of the register. A log that is listed in full has that of its registration set.
        let mut listed = vec![0_u8; if is_full { self.register.size().div_ceil(8) as usize } else { 0 }];
        let bit_of = |index: u64| ((index / 8) as usize, 1_u8 << (index % 8));
        for shown in self.source.logs(!is_full) {
            let (log, size) = shown?;
            let Some(passed) = self.notebook.passed(log)? else {
                ahead.insert(log, size.max(1));
                continue;
            };
            let (byte, bit) = bit_of(passed.registration);
            if let Some(byte) = listed.get_mut(byte).filter(|_| size >= passed.size) {
                *byte |= bit;
            }
            if !is_live {
                self.check_saved_checkpoint(&inspector, log, tell)?;
            } else if size > passed.size {
                ahead.insert(log, size);
            }
        }
        for log in self.notebook.logs()?.take_while(|_| is_full) {
            let log = log?;
            let Some(passed) = self.notebook.passed(log)?.filter(|_| !self.has_failed(log)) else { continue };
            let (byte, bit) = bit_of(passed.registration);
            if listed.get(byte).is_none_or(|byte| byte & bit == 0)
                && let Some(wrong) = inspector.check_presence(log, passed)?
            {
                self.report(log, wrong, tell);
            }
        }
        let held_to = self.statements.iter().map(|statement| &statement.checkpoint);
        for Checkpoint { log, size, .. } in held_to.filter(|checkpoint| checkpoint.log != LogId::REGISTER) {
            let wanted = if is_live { *size } else { 1 };
            if self.notebook.passed(*log)?.is_none_or(|passed| passed.size < wanted) {
                let most = ahead.entry(*log).or_default();
                *most = wanted.max(*most);
            }
        }
        ahead.retain(|log, _| !self.has_failed(*log));
        Ok(ahead)
    }

    /// Audits a saved log up to its own checkpoint, which may be later than its last registration.
    fn check_saved_checkpoint(&self, inspector: &Inspector<'_, G>, log: LogId, tell: Listener<'_>) -> io::Result<()> {
        match inspector.checkpoint(log)? {
            Some(signed) => self.inspect(inspector, log, vec![signed.into()], tell)?,
            None if self.has_failed(log) => {}
            None => {
                let fault = Fault::whole("its export does not end in a checkpoint of it that the referee has signed");
                self.report(log, Wrong::Unsound(fault), tell);
            }
        }
        Ok(())
    }

    fn check_statement(
        &self,
        inspector: &Inspector<'_, G>,
        statement: Statement,
        tell: Listener<'_>,
    ) -> io::Result<()> {
        let log = statement.checkpoint.log;
        if log != LogId::REGISTER {
            return self.inspect(inspector, log, vec![statement.into()], tell);
        }
        if let Some(wrong) = self.register.compare(&statement, &self.key)? {
            self.report(log, wrong, tell);
        }
        Ok(())
    }

    fn inspector(&self) -> io::Result<Inspector<'_, G>> {
        let origin = &self.register.signed()?.checkpoint.origin;
        let Self { source, notebook, register, key, game, .. } = self;
        Ok(Inspector { source: *source, notebook, register, key, origin, game: *game })
    }

    fn has_failed(&self, log: LogId) -> bool {
        self.failed.lock().contains(&log)
    }

    fn report(&self, log: LogId, wrong: Wrong, tell: Listener<'_>) {
        self.failed.lock().insert(log);
        tell(Event::Found(Finding { log, wrong }));
    }
}
