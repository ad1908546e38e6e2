//! Writing the register. A commit only leaves a note of its log's tree, and two chores do the rest.
//!
//! [`Referee::update_register`] registers those notes. [`Referee::review_register`] finds what has left no note in this
//! process: the logs of a store that had no register, and the last commits of a process that was killed.

use std::time::Duration;

use ledger::store::{StoreError, each_log};
use ledger::tree::{Frontier, Hash, StoredTree};
use ledger::{Checkpoint, Game, LogId, RegisterEntry, Registration};

use super::error::Error;
use super::referee::Referee;
use super::register::Register;

/// The time between two comparisons of every log with the register.
const REVIEW_INTERVAL: Duration = Duration::from_secs(3600);
/// The same, after one that left something out.
const RETRY_INTERVAL: Duration = Duration::from_secs(30);
/// A review claims to be complete only up to so many milliseconds before it began. That allows for an entry which was
/// dated but not yet stored, and for the clocks of other processes.
const COMPLETENESS_MARGIN: u64 = 600_000;
/// A review registers so many logs with one sync.
const REVIEW_BATCH: usize = 1000;

impl<G: Game> Referee<G> {
    /// Registers the logs that this process has grown since the last call. A server calls this every second.
    pub fn update_register(&self) -> Result<(), Error> {
        let grown = self.registrar.take_grown();
        if grown.is_empty() {
            return Ok(());
        }
        let news: Vec<Registration> = grown.iter().map(|(log, tree)| Registration::of(*log, tree)).collect();
        self.register(&news).map(drop).inspect_err(|_| self.registrar.put_back(grown))
    }

    /// Registers what other processes have left out. At the first call and then every hour, it compares every log with
    /// the register. A server calls this every second.
    pub fn review_register(&self) -> Result<(), Error> {
        if !self.has_register() {
            return Ok(());
        }
        let overdue = self.registrar.take_overdue();
        let reviewed = if self.registrar.begin_review(REVIEW_INTERVAL) {
            self.review_every_log()
        } else {
            self.register_from_store(overdue)
        };
        if !matches!(reviewed, Ok(true)) {
            self.registrar.hasten_review(RETRY_INTERVAL);
        }
        reviewed.map(drop)
    }

    /// It says whether the register now covers all logs, and then has the register say so too.
    fn review_every_log(&self) -> Result<bool, Error> {
        self.try_to_release(LogId::REGISTER)?;
        self.check_hold(LogId::REGISTER)?;
        let began = self.clock.now();
        let mut logs = Vec::new();
        each_log(self.store(), |log| {
            logs.push(log);
            Ok(())
        })?;
        let mut is_complete = true;
        for batch in logs.chunks(REVIEW_BATCH) {
            let sizes = batch.iter().map(|log| Ok((*log, self.store.size(log)?)));
            is_complete &= self.register_from_store(sizes.collect::<Result<Vec<_>, StoreError>>()?)?;
        }
        // A copy may lack whole logs, and a doubted clock gives no time.
        if let (Ok(began), true, false) = (began, is_complete && !logs.is_empty(), self.store.is_held(None)?) {
            let before = began.saturating_sub(COMPLETENESS_MARGIN);
            self.append_to_register(|register| {
                let is_news = before >= register.complete_before() + COMPLETENESS_MARGIN;
                Ok(Vec::from_iter(is_news.then_some(RegisterEntry::Complete { before })))
            })?;
        }
        Ok(is_complete)
    }

    /// Registers each of these logs of which the register has less than the given size. It says whether all could be.
    fn register_from_store(&self, sizes: impl IntoIterator<Item = (LogId, u64)>) -> Result<bool, Error> {
        let mut behind: Vec<(LogId, u64)> = sizes.into_iter().collect();
        if behind.is_empty() {
            return Ok(true);
        }
        self.with_register(|register| {
            behind.retain(|(log, size)| register.size_of(*log) < *size);
            Ok(())
        })?;
        let mut news = Vec::new();
        for (log, _) in &behind {
            if !self.store.is_held(Some(log))? {
                news.extend(unless_damaged(*log, self.stored_registration(*log))?);
            }
        }
        Ok(self.register(&news)? && news.len() == behind.len())
    }

    /// The size and root of `log`. It is loaded only if the store cannot tell that the referee wrote it.
    fn stored_registration(&self, log: LogId) -> Result<Registration, Error> {
        let size = self.store.size(&log)?;
        match StoredTree::new(self.store(), log).own_root(size)? {
            Some(root) => Ok(Registration { log, size, root }),
            None => Ok(Registration::of(log, &self.checked_tree(log)?)),
        }
    }

    /// The tree of `log`, after each entry has been checked. Unlike a read, this enters no forfeit.
    fn checked_tree(&self, log: LogId) -> Result<Frontier, Error> {
        let open_log = self.open(log)?;
        self.with_lock(open_log.lock(), |sequencer| {
            open_log.catch_up(sequencer)?;
            Ok(sequencer.log().tree().clone())
        })
    }

    /// Makes sure that the register has at least `latest` of its log. It gives the last registration, with its index.
    pub(super) fn register_now(&self, latest: Registration) -> Result<(u64, Registration), Error> {
        let log = latest.log;
        if self.with_register(|register| Ok(register.size_of(log) < latest.size))? {
            self.check_hold(log)?;
            self.try_to_release(LogId::REGISTER)?;
            self.register(&[latest])?;
        }
        let found = self.with_register(|register| Ok(register.latest(self.store(), log)?))?;
        let found = found.filter(|(_, registration)| registration.size >= latest.size);
        // The register is ahead of a copy that lacks entries, and the copy must not pass for what it has registered.
        let stored_size = self.store.size(&log)?;
        let found = found.filter(|(_, registration)| registration.size <= stored_size);
        found.ok_or_else(|| StoreError::damaged(&log, stored_size, "the register does not agree with the log").into())
    }

    /// Appends those of `news` that go beyond what the register has. It says whether no damaged log was left out.
    fn register(&self, news: &[Registration]) -> Result<bool, Error> {
        let mut is_whole = true;
        if news.is_empty() {
            return Ok(is_whole);
        }
        self.append_to_register(|register| {
            let mut entries = Vec::new();
            for latest in news.iter().filter(|latest| latest.size > register.size_of(latest.log)) {
                if register.size_of(latest.log) == 0 && latest.size > 1 {
                    let Some(creation) = unless_damaged(latest.log, self.creation_of(latest))? else {
                        is_whole = false;
                        continue;
                    };
                    entries.push(RegisterEntry::Log(creation));
                }
                entries.push(RegisterEntry::Log(*latest));
            }
            Ok(entries)
        })?;
        Ok(is_whole)
    }

    /// The registration of the first entry of the log of `latest`.
    fn creation_of(&self, latest: &Registration) -> Result<Registration, Error> {
        let root = StoredTree::new(self.store(), latest.log).root(1)?;
        if !self.extends(latest, 1, root)? {
            return Err(StoreError::damaged(&latest.log, 0, "the stored hashes do not lead to the log's root").into());
        }
        Ok(Registration { log: latest.log, size: 1, root })
    }

    /// Whether the first `size` entries under `whole` have `root`.
    fn extends(&self, whole: &Registration, size: u64, root: Hash) -> Result<bool, StoreError> {
        let origin = self.notary.origin().clone();
        let checkpoint = Checkpoint { origin, log: whole.log, size: whole.size, root: whole.root };
        let tree = StoredTree::new(self.store(), whole.log);
        Ok(size <= whole.size && checkpoint.extends(size, root, &tree.consistency(whole.size, size)?))
    }

    /// Appends the entries that `compose` gives. If another process is first, it is asked again.
    fn append_to_register(
        &self,
        mut compose: impl FnMut(&Register) -> Result<Vec<RegisterEntry>, Error>,
    ) -> Result<(), Error> {
        self.check_hold(LogId::REGISTER)?;
        loop {
            let appended = self.with_register(|register| {
                let entries = compose(register)?;
                Ok(register.append(self.store(), &entries)?)
            });
            if !matches!(appended, Err(Error::Store(StoreError::Conflict))) {
                return appended;
            }
        }
    }

    /// Does `work` on the register, which is brought up to date first.
    pub(super) fn with_register<T>(&self, work: impl FnOnce(&mut Register) -> Result<T, Error>) -> Result<T, Error> {
        if !self.has_register() {
            return Err(Error::NoLog(LogId::REGISTER));
        }
        let mut loaded = self.registrar.register.lock();
        let register = match &mut *loaded {
            Some(register) => register,
            None => loaded.insert(Register::from_snapshot(self.store())?),
        };
        register.catch_up(self.store(), &|index, entry| self.vet(index, entry))?;
        work(register)
    }

    /// Checks an entry that anyone who can write to the store may have put there, before the referee signs for it.
    fn vet(&self, index: u64, entry: &RegisterEntry) -> Result<(), Error> {
        let is_true = match entry {
            // A held copy may lack what its original has registered, and then there is nothing to compare with.
            RegisterEntry::Log(Registration { log, size, .. }) if self.store.size(log)? < *size => {
                self.store.is_held(Some(log))?
            }
            RegisterEntry::Log(Registration { log, size, root }) => {
                self.extends(&Registration::of(*log, &self.checked_tree(*log)?), *size, *root)?
            }
            RegisterEntry::Complete { before } => before + COMPLETENESS_MARGIN / 2 <= self.clock.now()?,
            _ => false,
        };
        let why = "it has no seal, and the logs in the store do not bear it out";
        if is_true { Ok(()) } else { Err(StoreError::damaged(&LogId::REGISTER, index, why).into()) }
    }
}

/// Turns damage to one log into `None`, so that it does not keep the others out of the register.
fn unless_damaged<T>(log: LogId, result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error @ (Error::Store(StoreError::Damaged(_)) | Error::NoLog(_))) => {
            tracing::error!(%log, %error, "log not registered");
            Ok(None)
        }
        other => other.map(Some),
    }
}
