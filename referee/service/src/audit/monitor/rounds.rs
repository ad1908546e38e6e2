//! One round of a monitor: the register, then every log that has grown in it, then what the referee shows beside it.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind, Read};
use std::marker::PhantomData;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ledger::{Checkpoint, Fault, Game, LogId, Policy, PublicKey, RegisterEntry, Registration, Statement};
use parking_lot::Mutex;

use super::finding::{Finding, Wrong};
use super::inspector::{Basis, Claim, Inspected, Inspector};
use super::notebook::Notebook;
use super::register_copy::{Place, RegisterCopy, damaged_file};
use super::shown::{Shown, added_line, check_shown};
use super::source::Source;
use super::workers::in_parallel;
use crate::audit::cosigned::check_quorum;
use crate::audit::times::TimeWarning;

/// So many entries of the register are sorted by log at a time.
const WINDOW: u64 = 8192;
/// Every so many rounds, every log's checkpoint and the whole list of logs are read. The others read only the list's end.
const ROUNDS_PER_FULL_LOOK: u64 = 300;
/// Why a saved log that is not in the saved register is not yet the referee's fault.
const TOO_EARLY: &str =
    "the saved register does not have it, and does not yet claim to be complete for its time; export again";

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
    policy: &'a Policy,
    notebook: Notebook,
    register: RegisterCopy,
    /// How far the register's entries have been dealt with, whether their logs passed or not.
    reached: Place,
    /// The logs with a finding. They are not looked at again, so a later run finds the same.
    failed: Mutex<HashSet<LogId>>,
    /// What the auditor has from elsewhere, and has yet to hold the referee to.
    statements: Vec<Statement>,
    /// The checkpoints that a running referee has shown beyond its register. Its next registrations must agree with them.
    awaiting_registration: Mutex<HashMap<LogId, Statement>>,
    rounds: u64,
    logs: AtomicU64,
    entries: AtomicU64,
    game: PhantomData<fn() -> G>,
}

impl<'a, G: Game> Monitor<'a, G> {
    /// A monitor of the referee with `key`, whose register must meet `policy`. With a `folder`, it goes on from
    /// where it last stopped.
    pub fn open(source: &'a dyn Source, key: PublicKey, policy: &'a Policy, folder: Option<&Path>) -> io::Result<Self> {
        let notebook = Notebook::open(folder)?;
        let register = RegisterCopy::open(&notebook, &key)?;
        let logs = AtomicU64::new(notebook.logs()?.count() as u64);
        Ok(Self {
            source,
            key,
            policy,
            notebook,
            reached: register.audited,
            register,
            failed: Mutex::default(),
            statements: Vec::new(),
            awaiting_registration: Mutex::default(),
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
        let origin = &self.register.signed()?.checkpoint.origin;
        if let Some(other) = self.statements.iter().map(|given| &given.checkpoint.origin).find(|other| *other != origin)
        {
            return Err(io::Error::other(format!("it is {origin}, and a checkpoint or receipt is from {other}")));
        }
        let ahead = self.logs_ahead_of_register(tell)?;
        let mut excuse = Some(TOO_EARLY.to_owned());
        if !ahead.is_empty() && self.source.is_live() {
            // The register may simply not have had its turn. An honest referee registers a log as soon as it is asked,
            // unless it can write nothing now.
            excuse = match ahead.keys().try_for_each(|log| self.source.ask_to_register(*log)) {
                Ok(()) => None,
                Err(error) if error.kind() == ErrorKind::NotConnected => return Err(error),
                Err(error) => Some(format!("the referee cannot register it now: {error}")),
            };
            let Some(latest) = self.catch_up(tell)? else { return Ok(Round::default()) };
            confirmed = latest;
        }
        let statements = std::mem::take(&mut self.statements);
        let inspector = self.inspector()?;
        for (log, size) in ahead {
            self.check_registered(&inspector, log, size, excuse.as_deref(), tell)?;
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
        let (first, size) = (self.reached.size, self.register.size());
        while self.reached.size < size {
            let window = self.reached.size..size.min(self.reached.size + WINDOW);
            let mut claims: HashMap<LogId, Vec<Claim>> = HashMap::new();
            let mut complete_before = self.reached.complete_before;
            for index in window.clone() {
                match self.register.entry(index)? {
                    RegisterEntry::Log(Registration { log, size, root }) => {
                        let basis = Basis::Registration { index, complete_before };
                        claims.entry(log).or_default().push(Claim { size, root, basis });
                    }
                    RegisterEntry::Complete { before } => complete_before = complete_before.max(before),
                    _ => {}
                }
            }
            let done = AtomicU64::new(window.start - first);
            let inspector = Inspector { complete_before, ..self.inspector()? };
            in_parallel(claims.into_iter(), |(log, claims)| {
                let count = claims.len() as u64;
                self.inspect(&inspector, log, self.with_shown_checkpoint(log, claims), tell)?;
                tell(Event::Progress(done.fetch_add(count, Relaxed) + count, size - first));
                Ok(())
            })?;
            self.reached = Place { size: window.end, complete_before };
            if self.failed.lock().is_empty() {
                self.register.audited = self.reached;
                self.register.save(&self.notebook)?;
            }
        }
        Ok(Some(confirmed))
    }

    /// Adds the checkpoint of `log` that awaits registration to `registrations`, if they reach it.
    fn with_shown_checkpoint(&self, log: LogId, mut registrations: Vec<Claim>) -> Vec<Claim> {
        if let Entry::Occupied(shown) = self.awaiting_registration.lock().entry(log)
            && registrations.iter().any(|claim| claim.size >= shown.get().checkpoint.size)
        {
            registrations.insert(0, shown.remove().into());
        }
        registrations
    }

    fn read_register(&mut self) -> io::Result<Result<Vec<String>, Wrong>> {
        let unsound = |why: String| Ok(Err(Wrong::Unsound(Fault::whole(why))));
        let Some(note) = self.source.checkpoint(LogId::REGISTER)?.map(|trailer| trailer.checkpoint) else {
            if !self.source.is_live() {
                return Ok(Err(damaged_file()));
            }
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
        if let Some(added) = added_line(self.source, LogId::REGISTER, self.register.size()) {
            return Ok(Err(added));
        }
        Ok(check_quorum(&note, None, self.policy).map_err(Wrong::Unsound))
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
            Ok(inspected) => self.count(log, inspected, tell),
            Err(wrong) => self.report(log, wrong, tell),
        }
        Ok(())
    }

    fn count(&self, log: LogId, inspected: Inspected, tell: Listener<'_>) {
        self.logs.fetch_add(inspected.is_new.into(), Relaxed);
        self.entries.fetch_add(inspected.entries, Relaxed);
        inspected.warnings.into_iter().for_each(|warning| tell(Event::Warning(log, warning)));
    }

    /// Compares what the source shows with the logs that have passed. It gives the size that the register should cover
    /// of each log of which it covers less.
    fn logs_ahead_of_register(&self, tell: Listener<'_>) -> io::Result<HashMap<LogId, u64>> {
        let is_full = self.rounds.is_multiple_of(ROUNDS_PER_FULL_LOOK);
        let is_live = self.source.is_live();
        let ahead: Mutex<HashMap<LogId, u64>> = Mutex::default();
        let see = |log: LogId, size: u64| -> io::Result<()> {
            // A saved log may go on beyond the register that was saved just before it.
            let wanted = if is_live { size.max(1) } else { 1 };
            if self.registered_size(log)? < wanted {
                ahead.lock().entry(log).and_modify(|most| *most = wanted.max(*most)).or_insert(wanted);
            }
            Ok(())
        };
        for listed in self.source.logs(!is_full) {
            listed.and_then(|(log, size)| see(log, size))?;
        }
        for Checkpoint { log, size, .. } in self.statements.iter().map(|statement| &statement.checkpoint) {
            if *log != LogId::REGISTER {
                see(*log, *size)?;
            }
        }
        if is_full {
            let inspector = self.inspector()?;
            in_parallel(self.notebook.logs()?, |log| {
                let log = log?;
                self.shown_size(&inspector, log, tell)?.map_or(Ok(()), |size| see(log, size))
            })?;
        }
        let mut ahead = ahead.into_inner();
        ahead.retain(|log, _| !self.has_failed(*log));
        Ok(ahead)
    }

    /// Checks the checkpoint that the source shows of a registered log, and gives its size if it passes.
    fn shown_size(&self, inspector: &Inspector<'_, G>, log: LogId, tell: Listener<'_>) -> io::Result<Option<u64>> {
        let Some(passed) = self.notebook.passed(log)?.filter(|_| !self.has_failed(log)) else { return Ok(None) };
        let Shown { signed, inspected } = match check_shown(inspector, log, passed, self.policy)? {
            Ok(shown) => shown,
            Err(wrong) => {
                self.report(log, wrong, tell);
                return Ok(None);
            }
        };
        let size = signed.checkpoint.size;
        if !self.source.is_live() {
            self.count(log, inspected, tell);
        } else if size > passed.size {
            self.awaiting_registration.lock().insert(log, signed);
        }
        Ok(Some(size))
    }

    /// Reports `log` unless the register covers `size` entries of it. `excuse` says how an honest referee could
    /// have come to that, if it could.
    fn check_registered(
        &self,
        inspector: &Inspector<'_, G>,
        log: LogId,
        size: u64,
        excuse: Option<&str>,
        tell: Listener<'_>,
    ) -> io::Result<()> {
        let registered = self.registered_size(log)?;
        if registered >= size || self.has_failed(log) {
            return Ok(());
        }
        let wrong = match excuse {
            None => Wrong::Unregistered { registered, size, receipt: inspector.receipt(log, registered)? },
            // Nothing excuses a register that claims to have those entries.
            Some(excuse) => {
                let claims = inspector.checkpoint(log)?.into_iter().map(Claim::from).collect();
                inspector.inspect(log, claims)?.err().unwrap_or_else(|| Wrong::Unreadable(excuse.to_owned()))
            }
        };
        self.report(log, wrong, tell);
        Ok(())
    }

    fn registered_size(&self, log: LogId) -> io::Result<u64> {
        Ok(self.notebook.passed(log)?.map_or(0, |passed| passed.size))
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
        let Self { source, notebook, register, key, game, reached: Place { complete_before, .. }, .. } = self;
        Ok(Inspector {
            source: *source,
            notebook,
            register,
            key,
            origin,
            complete_before: *complete_before,
            game: *game,
        })
    }

    fn has_failed(&self, log: LogId) -> bool {
        self.failed.lock().contains(&log)
    }

    fn report(&self, log: LogId, wrong: Wrong, tell: Listener<'_>) {
        self.failed.lock().insert(log);
        tell(Event::Found(Finding { log, wrong }));
    }
}
