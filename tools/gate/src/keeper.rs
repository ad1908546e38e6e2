//! Taking a call from its proposal to a permit or a denial. Every method blocks, and may be called from many threads.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use client::{Accepted, Client, Event, EventKind, ProposalStatus};
use ledger::{Checkpoint, Commit, CommitId, Envelope, Fault, LogId, PublicKey, Receipt, SecretKey};
use parking_lot::Mutex;
use service::audit::TimeCheck;
use service::{system_time, time_text};

use crate::call::{Call, Fingerprint};
use crate::denial::Denial;
use crate::journal::Journal;
use crate::replica::{Fate, Replica, Waiting};
use crate::unknown::UnknownCalls;

/// A call that waits looks at the referee again no sooner than this, however much news there is.
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
/// The pause before a referee that was away is asked again.
const PAUSE_WHILE_AWAY: Duration = Duration::from_millis(500);

/// What a gate is set up with.
#[non_exhaustive]
pub struct Settings {
    /// The referee.
    pub client: Client,
    /// The log. Its id is a hash of its charter, so this alone fixes who founds the contract.
    pub log: LogId,
    /// The key that signs each call.
    pub key: SecretKey,
    /// Where the gate keeps its records. Gates for any logs and keys can share one folder.
    pub folder: PathBuf,
    /// The contract, if the log has several.
    pub contract: Option<String>,
    /// The referee's key. Without it, the referee is asked, and must give the same one every time.
    pub referee_key: Option<PublicKey>,
    /// Signed checkpoints that the log must extend, beside those that the gate has saved.
    pub checkpoints: Vec<String>,
    /// How long a call may wait for its signatures.
    pub lifetime: Duration,
}

impl Settings {
    /// Settings under which a call may wait for an hour.
    pub fn new(client: Client, log: LogId, key: SecretKey, folder: PathBuf) -> Self {
        let lifetime = Duration::from_secs(3600);
        Self { client, log, key, folder, contract: None, referee_key: None, checkpoints: Vec::new(), lifetime }
    }
}

/// A call that has been noted, and can be [put to the contract](Gate::obtain) once.
pub struct Ticket {
    commit: Commit,
    /// When the commit was made, by this machine's clock.
    made: u64,
    /// This is `None` for a call that changes nothing.
    fingerprint: Option<Fingerprint>,
}

impl Ticket {
    /// The id of its commit, by which the call is known.
    pub fn id(&self) -> CommitId {
        self.commit.id()
    }
}

/// Leave to run a call once. Its start is already on disk, so no crash can lead to a second run.
#[derive(Debug)]
#[must_use]
#[non_exhaustive]
pub struct Permit {
    /// The entry that accepted the call.
    pub index: u64,
}

/// Where a commit stands after one look at it.
enum Look {
    Accepted(Accepted),
    Waiting(Waiting),
}

/// Decides which calls may run.
pub struct Gate {
    client: Client,
    log: LogId,
    contract: String,
    key: SecretKey,
    referee_key: PublicKey,
    lifetime: Duration,
    replica: Mutex<Replica>,
    journal: Mutex<Journal>,
    /// The largest checkpoint that a permit has rested on, with its size.
    latest: Mutex<(u64, String)>,
    unknown: UnknownCalls,
}

impl Gate {
    /// Opens the gate's folder, and checks the log's charter. The other entries are read when they are first needed.
    pub fn open(settings: Settings) -> Result<Self, Denial> {
        let Settings { client, log, key, folder, contract, referee_key, checkpoints, lifetime } = settings;
        let identity = client.identity()?;
        let referee_key = referee_key.unwrap_or(identity.public_key);
        let (journal, unknown) = open_records(&folder, log, &key.public())?;

        let mut promised = Vec::new();
        let mut latest = (0, String::new());
        for note in journal.checkpoints().iter().chain(&checkpoints) {
            let checkpoint = open_checkpoint(note, log, &referee_key)?;
            latest = latest.max((checkpoint.size, note.clone()));
            promised.push(checkpoint);
        }
        let replica = Replica::begin(&client, &identity.origin, log, contract.as_deref(), promised)?;
        Ok(Self {
            client,
            log,
            contract: replica.contract().to_owned(),
            key,
            referee_key,
            lifetime,
            replica: Mutex::new(replica),
            journal: Mutex::new(journal),
            latest: Mutex::new(latest),
            unknown,
        })
    }

    /// The page on which its calls can be signed.
    pub fn page(&self) -> String {
        format!("{}/contract#log={}", self.client.url(), self.log)
    }

    /// Judges the whole log so far, and checks that calls can be put to its contract.
    pub fn catch_up(&self) -> Result<(), Denial> {
        let mut replica = self.replica.lock();
        replica.catch_up(&self.client, None)?;
        replica.check_fit_for(&self.key.public())
    }

    /// Makes the commit for `call`. Nothing is signed or sent yet.
    pub fn propose(&self, call: &Call) -> Result<Ticket, Denial> {
        self.journal.lock().take_over(&self.unknown)?;
        if let Some(earlier) = self.unknown.like(call.fingerprint())? {
            return Err(Denial::Unknown(earlier));
        }
        let made = system_time();
        let expires = made.saturating_add(u64::try_from(self.lifetime.as_millis()).unwrap_or(u64::MAX));
        // Nobody can guess the nonce, so no approval from before this moment can be for this commit.
        let commit = Commit::floating(self.log, &self.contract, expires, call.actions().to_vec())?;
        let commit = commit.with_nonce(&crate::random_hex()?)?;
        self.journal.lock().propose(&commit, call.salts())?;
        Ok(Ticket { commit, made, fingerprint: (!call.is_read_only()).then(|| call.fingerprint().clone()) })
    }

    /// Signs and sends the commit of `ticket`, and waits for as long as other signatures could still make it pass.
    ///
    /// `on_waiting` is told what it lacks, and can end the wait with an error. A commit that gets no permit is declined.
    /// After a permit, call [`Self::close`] once its outcome has been passed on.
    pub fn obtain(
        &self,
        ticket: Ticket,
        on_waiting: &mut dyn FnMut(&Waiting) -> Result<(), Denial>,
    ) -> Result<Permit, Denial> {
        let id = ticket.id();
        self.replica.lock().watch(id);
        let outcome = self.await_acceptance(&ticket, on_waiting).and_then(|accepted| self.confirm(&ticket, &accepted));
        self.replica.lock().unwatch(id);
        let is_withdrawn = outcome.is_err() && !self.withdraw(id);
        if is_withdrawn { Err(Denial::Withdrawn) } else { outcome }
    }

    fn await_acceptance(
        &self,
        ticket: &Ticket,
        on_waiting: &mut dyn FnMut(&Waiting) -> Result<(), Denial>,
    ) -> Result<Accepted, Denial> {
        self.check_still_wanted(ticket)?;
        let own = ticket.commit.try_signed_by([&self.key])?;
        if let Some(accepted) = self.submit(&own)? {
            return Ok(accepted);
        }
        let mut cursor = None;
        loop {
            match self.look(&own) {
                Ok(Look::Accepted(accepted)) => return Ok(accepted),
                Ok(Look::Waiting(waiting)) => on_waiting(&waiting)?,
                // Until somebody has been told that the call waits, it is better to fail than to keep them guessing.
                Err(denial) if denial.may_pass() && cursor.is_some() => std::thread::sleep(PAUSE_WHILE_AWAY),
                Err(denial) => return Err(denial),
            }
            self.check_still_wanted(ticket)?;
            cursor = Some(self.await_news(ticket, cursor));
        }
    }

    fn check_still_wanted(&self, ticket: &Ticket) -> Result<(), Denial> {
        if !self.journal.lock().is_proposed(ticket.id()) {
            return Err(Denial::Withdrawn);
        }
        if ticket.commit.has_expired(system_time()) { Err(Denial::Expired) } else { Ok(()) }
    }

    /// The referee's answer if it says that the commit is accepted, and `None` if it says that rules refuse it.
    fn submit(&self, envelope: &Envelope) -> Result<Option<Accepted>, Denial> {
        match self.client.submit(envelope) {
            Ok(accepted) => Ok(Some(accepted)),
            Err(client::Error::Refused(problem)) if problem.code == "rule_refused" => Ok(None),
            Err(error) => Err(denial_of(error)),
        }
    }

    /// Judges the commit of `own` with the signatures that the referee has pooled. It is sent again only if that can
    /// help, since each refusal may be logged.
    fn look(&self, own: &Envelope) -> Result<Look, Denial> {
        let view = self.client.preview(own).map_err(denial_of)?;
        let mut signed = view.envelope;
        signed.signatures.extend(own.signatures.clone());
        let outlook = {
            let mut replica = self.replica.lock();
            replica.catch_up(&self.client, None)?;
            replica.check_fit_for(&self.key.public())?;
            match replica.fate(own.commit.id()) {
                Some(Fate::Declined(name)) => return Err(Denial::Declined(name)),
                Some(Fate::Accepted { .. }) => None,
                None => Some(replica.outlook(&signed, system_time())?),
            }
        };
        let Some(outlook) = outlook else {
            let changed_its_word = || Fault::whole("it refuses a call that its log has accepted").into();
            return self.submit(own)?.map(Look::Accepted).ok_or_else(changed_its_word);
        };
        let is_pooled = view.status == ProposalStatus::Open;
        let accepted = match &outlook.passing {
            Some(passing) => self.submit(passing)?,
            None if !is_pooled => self.submit(own)?,
            None => None,
        };
        Ok(accepted.map_or(Look::Waiting(outlook.waiting), Look::Accepted))
    }

    /// Returns when something may have happened to the commit of `ticket`, with the cursor for the next wait.
    fn await_news(&self, ticket: &Ticket, mut cursor: Option<u64>) -> u64 {
        let concerns_it = |event: &Event| {
            event.event == EventKind::Start || event.proposal.as_ref().is_some_and(|view| view.id == ticket.id())
        };
        loop {
            std::thread::sleep(SHORTEST_PAUSE);
            let Ok(news) = self.client.poll_proposals(self.log, &self.contract, cursor) else {
                std::thread::sleep(PAUSE_WHILE_AWAY);
                return 0;
            };
            if news.events.is_empty() || news.events.iter().any(concerns_it) || self.check_still_wanted(ticket).is_err()
            {
                return news.cursor;
            }
            cursor = Some(news.cursor);
        }
    }

    /// Checks the referee's word that the commit of `ticket` is accepted, and records that the call starts.
    fn confirm(&self, ticket: &Ticket, accepted: &Accepted) -> Result<Permit, Denial> {
        let receipt =
            Receipt::parse(&accepted.receipt).map_err(|error| Fault::whole(format!("its receipt: {error}")))?;
        let checkpoint = open_checkpoint(&receipt.note, self.log, &self.referee_key)?;
        let fate = {
            let mut replica = self.replica.lock();
            replica.catch_up(&self.client, Some(checkpoint.size))?;
            replica.check_fit_for(&self.key.public())?;
            replica.fate(ticket.id())
        };
        let time = match fate {
            Some(Fate::Accepted { time, size, root }) if (size, root) == (checkpoint.size, checkpoint.root) => time,
            Some(Fate::Declined(name)) => return Err(Denial::Declined(name)),
            _ => {
                return Err(
                    Fault::whole("it says that the call is accepted, and its log does not bear that out").into()
                );
            }
        };
        check_time(ticket, time, system_time())?;

        // Calls can get here in any order, and the journal must never go back to a smaller checkpoint.
        let mut latest = self.latest.lock();
        if checkpoint.size > latest.0 {
            *latest = (checkpoint.size, receipt.note);
        }
        if !self.journal.lock().start(ticket.id(), ticket.fingerprint.clone(), &latest.1)? {
            return Err(Denial::Withdrawn);
        }
        Ok(Permit { index: checkpoint.size - 1 })
    }

    /// Makes sure that the call `id` never runs, and declines it. It is false if the call has started or ended.
    pub fn withdraw(&self, id: CommitId) -> bool {
        let given_up = self.journal.lock().give_up(id);
        given_up.inspect(|commit| _ = self.decline(commit)).is_some()
    }

    /// Withdraws every call that has not started.
    pub fn withdraw_all(&self) {
        self.journal.lock().give_up_all();
        self.decline_leftovers();
    }

    /// Declines what this gate or a stopped one has given up, and could not decline at the time.
    pub fn decline_leftovers(&self) {
        // A failure here comes again at the next call, which it then stops.
        let _ = self.journal.lock().take_over(&self.unknown);
        let leftovers = self.journal.lock().undeclined();
        let _ = leftovers.iter().try_for_each(|commit| self.decline(commit));
    }

    /// It fails if the decline should be tried again later.
    fn decline(&self, commit: &Commit) -> Result<(), Denial> {
        let impatient = self.client.clone().with_patience(Duration::from_millis(200));
        match impatient.decline(commit, &self.key).map_err(Denial::Referee) {
            Err(_) if commit.has_expired(system_time()) => {}
            // A key may decline only so much before the next accepted commit.
            Err(Denial::Referee(client::Error::Refused(problem))) if problem.code == "too_large" => {
                return Err(Denial::Referee(client::Error::Refused(problem)));
            }
            Err(denial) if denial.may_pass() => return Err(denial),
            _ => {}
        }
        self.journal.lock().close(commit.id());
        Ok(())
    }

    /// Forgets a call that has had a permit, once its outcome has been passed on.
    pub fn close(&self, id: CommitId) {
        self.journal.lock().close(id);
    }

    /// Forgets a call that has had a permit, and whose outcome cannot be passed on. Until that is
    /// [dismissed](Self::dismiss), a call with its `fingerprint` is denied.
    pub fn close_as_unknown(&self, id: CommitId, fingerprint: &Fingerprint) -> Result<(), Denial> {
        self.unknown.add(fingerprint, id)?;
        self.close(id);
        Ok(())
    }

    /// The call with an unknown outcome whose id starts with `digits`.
    pub fn unknown_call(&self, digits: &str) -> Result<Option<CommitId>, Denial> {
        Ok(self.unknown.named(digits)?)
    }

    /// Lets the call `id`, whose outcome is unknown, be made again as a new one.
    pub fn dismiss(&self, id: CommitId) -> Result<(), Denial> {
        Ok(self.unknown.remove(id)?)
    }
}

/// The journal of `key` for `log`, and the calls of that key whose outcome is unknown, in whichever log. New rules mean a
/// new log, and are no reason to run a call again.
fn open_records(folder: &Path, log: LogId, key: &PublicKey) -> io::Result<(Journal, UnknownCalls)> {
    let unknown = UnknownCalls::open(&folder.join(format!("{key:.16}-unknown")))?;
    let ending = format!("-{key:.16}");
    let own = folder.join(format!("{log}{ending}"));
    for other in std::fs::read_dir(folder)? {
        let other = other?.path();
        if other != own && other.to_string_lossy().ends_with(&ending) {
            Journal::open(&other, &unknown)?;
        }
    }
    Ok((Journal::open(&own, &unknown)?, unknown))
}

fn denial_of(error: client::Error) -> Denial {
    match error.problem().map(|problem| problem.code.as_str()) {
        Some("expired") => Denial::Expired,
        Some("withdrawn") => Denial::Withdrawn,
        _ => Denial::Referee(error),
    }
}

fn open_checkpoint(note: &str, log: LogId, key: &PublicKey) -> Result<Checkpoint, Fault> {
    match Checkpoint::open(note, key) {
        Ok(checkpoint) if checkpoint.log == log && checkpoint.size > 0 => Ok(checkpoint),
        Ok(_) => Err(Fault::whole("a checkpoint is for another log")),
        Err(error) => Err(Fault::whole(format!("a checkpoint: {error}"))),
    }
}

/// A referee that could date an entry as it liked could empty a budget, or use an approval that has run out. So the
/// entry's `time` must lie between the making of the commit and `now`, and the commit must not have expired since.
fn check_time(ticket: &Ticket, time: u64, now: u64) -> Result<(), Denial> {
    let possible = ticket.made.saturating_sub(TimeCheck::TOLERANCE)..=now.saturating_add(TimeCheck::TOLERANCE);
    if !possible.contains(&time) {
        return Err(Denial::Unfit(format!(
            "the referee has dated the call {}, and by this machine's clock it is {}; put the wrong clock right",
            time_text(time),
            time_text(now)
        )));
    }
    if ticket.commit.has_expired(now.saturating_sub(TimeCheck::TOLERANCE)) { Err(Denial::Expired) } else { Ok(()) }
}
