//! Creating logs, reading them, and keeping them in memory. Every call blocks, and runs to its end even if nobody waits
//! for it any more.

use std::sync::{Arc, OnceLock};

use ledger::store::{News, Store, StoreError};
use ledger::tree::Frontier;
use ledger::{Charter, Game, Log, LogId, Notary, Origin, Sequencer, Verifier};
use tokio::sync::watch;

use super::clock::{Clock, ClockLimits, RefereeClock, is_clock_doubt};
use super::error::Error;
use super::loading_turns::LoadingTurns;
use super::metrics::Metrics;
use super::open::{Capacity, OpenLogs};
use super::open_log::{LockedLog, OpenLog};
use super::registrar::Registrar;
use super::remote_witness::RemoteWitness;

/// When a log that takes more bytes than this has been loaded, room is made at once, and not by the next sweep.
const LARGE_LOG_BYTES: usize = 4 << 20;

/// A log with no more entries than this is loaded without waiting for its turn.
const SHORT_LOG_ENTRIES: u64 = 16;

/// Says where a game stands, in brief.
pub type DescribeGame<G> = fn(&G) -> serde_json::Value;

/// Judges and keeps logs. Each is a game of `G`, or holds stand-alone contracts.
pub struct Referee<G> {
    pub(super) notary: Notary,
    pub(super) store: Arc<dyn Store>,
    pub(super) clock: RefereeClock,
    pub(super) verifier: Verifier,
    pub(super) witnesses: Vec<RemoteWitness>,
    pub(super) registrar: Arc<Registrar>,
    has_register: bool,
    pub(crate) metrics: Metrics,
    pub(super) open_logs: Arc<OpenLogs<G>>,
    /// Summaries are kept only once this is known.
    pub(super) describe_game: OnceLock<DescribeGame<G>>,
    loading_turns: LoadingTurns,
    capacity: Capacity,
    /// The bytes beyond which no commit may take one log.
    log_memory: usize,
}

impl<G: Game + Send + 'static> Referee<G> {
    /// A referee on this machine's clock, which is held to the default [`ClockLimits`].
    pub fn new(notary: Notary, store: Arc<dyn Store>) -> Self {
        store.seal_with(notary.seal_key());
        let open_logs = Arc::new(OpenLogs::default());
        let registrar = Arc::new(Registrar::default());
        let listeners = (Arc::downgrade(&open_logs), Arc::downgrade(&registrar));
        store.listen(Box::new(move |news| {
            if let Some((open_logs, registrar)) = listeners.0.upgrade().zip(listeners.1.upgrade()) {
                open_logs.hear(news);
                registrar.hear(news);
            }
        }));
        Self {
            notary,
            clock: RefereeClock::system(store.clone(), ClockLimits::default()),
            has_register: store.keeps_register(),
            store,
            verifier: Verifier::default(),
            witnesses: Vec::new(),
            registrar,
            metrics: Metrics::default(),
            open_logs,
            describe_game: OnceLock::new(),
            loading_turns: LoadingTurns::default(),
            capacity: Capacity { idle_logs: Self::OPEN_LOGS, bytes: Self::OPEN_MEMORY },
            log_memory: Self::LOG_MEMORY,
        }
    }
}

impl<G: Game> Referee<G> {
    /// How many idle logs stay in memory, unless [`Self::with_open_logs`] says otherwise.
    pub const OPEN_LOGS: usize = 2000;
    /// The bytes of memory for all open logs, unless [`Self::with_open_memory`] says otherwise.
    pub const OPEN_MEMORY: usize = 1024 << 20;
    /// The bytes of memory for one log, unless [`Self::with_log_memory`] says otherwise.
    pub const LOG_MEMORY: usize = 512 << 20;

    /// The same referee on another clock, which is believed however it leaps.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock: RefereeClock::unwatched(clock), ..self }
    }

    /// The same referee on this machine's clock, which is held to `limits`.
    pub fn with_system_clock(self, limits: ClockLimits) -> Self {
        Self { clock: RefereeClock::system(self.store.clone(), limits), ..self }
    }

    /// The same referee on the clock `wall`, which is held to `limits`. `steady` counts milliseconds from any start,
    /// and is never set.
    pub fn with_watched_clock(self, wall: Clock, steady: Clock, limits: ClockLimits) -> Self {
        Self { clock: RefereeClock::watched(wall, steady, self.store.clone(), limits), ..self }
    }

    /// Compares the clock with what the store knows of the time, and fails if it is doubted. No entry is written then,
    /// until the clock is put right or is confirmed with [`Store::save_trusted_time`]. A server calls this every second.
    pub fn check_clock(&self) -> Result<(), Error> {
        self.clock.review()?;
        Ok(())
    }

    /// Whether it can write entries: its store takes them, and its clock is trusted.
    pub fn health(&self) -> Result<(), Error> {
        self.store.health()?;
        self.clock.now()?;
        Ok(())
    }

    /// The same referee, keeping at most `capacity` idle logs in memory.
    pub fn with_open_logs(self, capacity: usize) -> Self {
        Self { capacity: Capacity { idle_logs: capacity, ..self.capacity }, ..self }
    }

    /// The same referee, which lets the least recently used logs leave memory while all take more than `bytes`.
    pub fn with_open_memory(self, bytes: usize) -> Self {
        Self { capacity: Capacity { bytes, ..self.capacity }, ..self }
    }

    /// The same referee, which judges no commit that could take its log past so many `bytes` of memory.
    pub fn with_log_memory(self, bytes: usize) -> Self {
        Self { log_memory: bytes, ..self }
    }

    /// The same referee, with its checkpoints cosigned by `witnesses`.
    pub fn with_witnesses(self, witnesses: Vec<RemoteWitness>) -> Self {
        Self { witnesses, ..self }
    }

    /// The same referee, which neither writes nor serves a register. A benchmark needs this to measure what one costs.
    pub fn without_register(self) -> Self {
        Self { has_register: false, ..self }
    }

    pub(super) fn has_register(&self) -> bool {
        self.has_register
    }

    /// Its origin and key.
    pub fn notary(&self) -> &Notary {
        &self.notary
    }

    /// Its store.
    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    /// Creates the log of `charter`, and says whether it is new.
    pub fn create(&self, charter: Charter) -> Result<(LogId, bool), Error> {
        let id = charter.log_id(self.notary.origin());
        let (log, first_record) = Log::begin(id, charter, self.clock.now()?)?;
        if self.store.is_held(Some(&id))? {
            if self.store.size(&id)? > 0 {
                return Ok((id, false));
            }
            // This store is a copy. Its original may have created the log, with another time in its first entry.
            self.release_on_witnesses_word(id, &Frontier::default())?;
            self.check_hold(id)?;
        }
        let sequencer = match Sequencer::create(self.store.clone(), log, &first_record) {
            Ok(sequencer) => sequencer,
            // The entry that was in the way may not be durable yet. Only those that the store counts are.
            Err(StoreError::Conflict) if self.store.size(&id)? > 0 => return Ok((id, false)),
            Err(other) => return Err(other.into()),
        };
        self.note_growth(sequencer.log());
        self.keep_open(sequencer);
        self.metrics.logs_created.inc();
        tracing::info!(log = %id, "log created");
        Ok((id, true))
    }

    /// Looks at a log as it stands, after entering any forfeit that is due.
    pub fn read<T>(&self, log: LogId, look: impl FnOnce(&Sequencer<G>) -> T) -> Result<T, Error> {
        let open_log = self.open(log)?;
        self.read_open(&open_log, look)
    }

    /// Does [`Self::read`], and then has `finish` work on what was seen while the log goes on taking commits. One such
    /// reader works on a log at a time.
    pub fn read_then<Seen, T>(
        &self,
        log: LogId,
        look: impl FnOnce(&Sequencer<G>) -> Seen,
        finish: impl FnOnce(Seen) -> T,
    ) -> Result<T, Error> {
        let open_log = self.open(log)?;
        let _only_copy = open_log.copy.lock();
        self.read_open(&open_log, look).map(finish)
    }

    fn read_open<T>(&self, open_log: &OpenLog<G>, look: impl FnOnce(&Sequencer<G>) -> T) -> Result<T, Error> {
        self.with_lock(open_log.lock(), |sequencer| {
            let log = sequencer.log().id();
            open_log.catch_up(sequencer)?;
            // A log can be read while the clock is doubted or the store takes no writes. A forfeit then waits, and
            // readers are not told a doubted time, since they would draft their commits by it.
            let Ok(now) = self.clock.now() else { return Ok(look(sequencer)) };
            sequencer.set_time(now);
            if sequencer.log().forfeit(now).is_some()
                && !self.store.is_held(Some(&log))?
                && let Err(error) = sequencer.tick(now)
            {
                tracing::debug!(%log, %error, "forfeit not entered");
            }
            Ok(look(sequencer))
        })
    }

    /// A log's size, now and whenever it grows. The log stays in memory while it is watched.
    pub fn watch(&self, log: LogId) -> Result<watch::Receiver<u64>, Error> {
        let open_log = self.open(log)?;
        self.read(log, |_| open_log.watch())
    }

    /// Enters the forfeits that are due in open logs, and lets idle logs leave memory. Call it a few times a second.
    ///
    /// A log that is not in memory has nobody waiting on it. Its forfeit is entered when it is next asked for.
    pub fn sweep(&self) {
        // While the clock is doubted, no deadline has come.
        let now = self.clock.now().unwrap_or(0);
        for log in self.open_logs.due(now) {
            let Err(error) = self.read(log, |_| ()) else { continue };
            tracing::debug!(%log, %error, "overdue log not read");
            if self.store.health().is_err() {
                // The other logs would fail too. This marks them, so that the next sweep looks at them again.
                self.open_logs.hear(News::Missed);
                break;
            }
        }
        self.make_room();
    }

    fn make_room(&self) {
        for open_log in self.open_logs.evict(self.capacity) {
            self.save_summary_if_due(&open_log);
        }
    }

    /// Its counters, in the OpenMetrics text format.
    pub fn metrics(&self) -> String {
        self.metrics.open_logs.set(self.open_logs.len() as i64);
        self.metrics.open_log_bytes.set(self.open_logs.footprint() as i64);
        self.metrics.writable.set(self.store.health().is_ok().into());
        self.metrics.read_only.set(self.store.is_held(None).unwrap_or(false).into());
        self.metrics.clock_doubted.set(self.clock.now().is_err_and(|error| is_clock_doubt(&error)).into());
        self.metrics.encode()
    }

    /// Does `work` on a locked log, which is loaded first if it has to be. So however many requests wait for a log, it
    /// is loaded once. If the log grows, the register and the witnesses are told later.
    pub(super) fn with_lock<T>(
        &self,
        mut locked: LockedLog<'_, G>,
        work: impl FnOnce(&mut Sequencer<G>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let was_loaded = locked.sequencer.is_loaded();
        if !was_loaded {
            let log = locked.sequencer.log().id();
            let _turn = (self.store.size(&log)? > SHORT_LOG_ENTRIES).then(|| self.loading_turns.turn(log));
            locked.sequencer.load()?;
        }
        let size_before = locked.sequencer.log().size();
        let result = work(&mut locked.sequencer);
        let log = locked.sequencer.log();
        if log.size() > size_before {
            self.note_growth(log);
        }
        if !was_loaded && locked.sequencer.footprint() > LARGE_LOG_BYTES {
            drop(locked);
            self.make_room();
        }
        result
    }

    /// Notes that `log` has grown. All its entries must be durable.
    pub(super) fn note_growth(&self, log: &Log<G>) {
        if self.has_register {
            self.registrar.note_growth(log.id(), log.tree());
        }
        self.witnesses.iter().for_each(|witness| witness.note_growth(log.id()));
    }

    /// The open log. If it was not open, only its first entry is read.
    pub(super) fn open(&self, log: LogId) -> Result<Arc<OpenLog<G>>, Error> {
        if let Some(open_log) = self.open_logs.get(&log) {
            return Ok(open_log);
        }
        if log == LogId::REGISTER {
            return Err(Error::NoLog(log));
        }
        let sequencer = Sequencer::unloaded(self.store.clone(), log)?.ok_or(Error::NoLog(log))?;
        // A charter has no signature. What vouches for it is the log's id, which is its hash.
        if sequencer.log().charter().log_id(self.notary.origin()) != log {
            return Err(Error::Store(StoreError::Damaged(format!(
                "entry 0 of log {log} is damaged in the store: it is the charter of another log; restore the store \
                 from a backup"
            ))));
        }
        Ok(self.keep_open(sequencer))
    }

    fn keep_open(&self, sequencer: Sequencer<G>) -> Arc<OpenLog<G>> {
        self.open_logs.insert(sequencer.with_clock(self.clock.unchecked().clone()).with_memory_limit(self.log_memory))
    }
}

/// What was `seen` of a log, or `None` if there is no such log.
fn if_it_exists<T>(seen: Result<T, Error>) -> Result<Option<T>, Error> {
    match seen {
        Err(Error::NoLog(_)) => Ok(None),
        seen => seen.map(Some),
    }
}

impl<G: Game> wire::LogSource for Referee<G> {
    type Game = G;
    type Error = Error;

    fn referee_origin(&self) -> &Origin {
        self.notary.origin()
    }

    fn look_at<T>(&self, log: LogId, look: impl FnOnce(&Sequencer<G>) -> T) -> Result<Option<T>, Error> {
        if_it_exists(self.read(log, look))
    }

    fn look_then<Seen, T>(
        &self,
        log: LogId,
        look: impl FnOnce(&Sequencer<G>) -> Seen,
        finish: impl FnOnce(Seen) -> T,
    ) -> Result<Option<T>, Error> {
        if_it_exists(self.read_then(log, look, finish))
    }

    fn no_such_log(log: LogId) -> Error {
        Error::NoLog(log)
    }
}
