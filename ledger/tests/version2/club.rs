//! One contract of three members, on a clock that the tests move.

use std::sync::{Arc, LazyLock};

use contract_lang::{Action, Version};
use ledger::store::{MemoryStore, Store};
use ledger::{
    Acknowledgement, Charter, Checked, Commit, Entry, Envelope, Fault, Log, LogId, NoGame, Origin, Proposal, PublicKey,
    Rejection, Replay, SecretKey, Sequencer, Verified, VerifiedDecline, Verifier,
};

pub const START: u64 = 1_800_000_000_000;
pub const HOUR: u64 = 3_600_000;
pub const DAY: u64 = 24 * HOUR;

static VERIFIER: LazyLock<Verifier> = LazyLock::new(Verifier::default);

pub type Answer = Result<Acknowledgement, Rejection>;

/// Ann, Bob and Cy. Any of them can leave a note, and anything else takes two.
pub struct Club {
    pub store: Arc<dyn Store>,
    pub sequencer: Sequencer<NoGame>,
    pub now: u64,
}

pub fn key(name: &str) -> PublicKey {
    SecretKey::insecure(name).public()
}

/// `commit` with a signature by each of the keys in `names`.
pub fn envelope(commit: &Commit, names: &str) -> Envelope {
    let keys: Vec<SecretKey> = names.split_whitespace().map(SecretKey::insecure).collect();
    commit.signed_by(&keys)
}

pub fn signed(commit: &Commit, names: &str) -> Verified {
    VERIFIER.verify(envelope(commit, names)).unwrap()
}

pub fn declined(commit: &Commit, name: &str) -> VerifiedDecline {
    VERIFIER.verify_decline(commit.declined_by(&SecretKey::insecure(name))).unwrap()
}

pub fn pay(amount: i64) -> Vec<Action> {
    vec![Action::named("PAY"), Action::post("/pay/amount.num", amount).unwrap()]
}

pub fn note() -> Vec<Action> {
    vec![Action::named("NOTE")]
}

pub fn seat(name: &str) -> Action {
    Action::post(format!("/team/{name}.id"), key(name).to_string()).unwrap()
}

pub fn removal(name: &str) -> Vec<Action> {
    vec![Action::delete(format!("/team/{name}.id")).unwrap()]
}

/// "entered", "repeated", or the error's code and the rules that refused.
pub fn outcome(answer: &Answer) -> String {
    match answer {
        Ok(acknowledgement) if acknowledgement.fresh => "entered".into(),
        Ok(_) => "repeated".into(),
        Err(rejection) => {
            rejection.rules().iter().fold(rejection.code().into(), |all, rule| format!("{all} {}", rule.name))
        }
    }
}

/// The log of these entries, as an auditor builds it.
pub fn replayed(id: LogId, entries: &[Entry]) -> Result<Log<NoGame>, Fault> {
    let mut checked = entries.iter().map(|entry| Checked::new(entry.to_bytes(), &VERIFIER));
    let (mut replay, ..) = Replay::begin(id, checked.next().unwrap())?;
    for entry in checked {
        replay.push(entry)?;
    }
    Ok(replay.into_log())
}

impl Club {
    pub fn new() -> Self {
        Self::founded(Arc::new(MemoryStore::default()), Version::Two)
    }

    /// A club whose contract has had no commit.
    pub fn unfounded(store: Arc<dyn Store>, version: Version) -> Self {
        let charter = Charter::new("club", [("main", key("ann"))], None).unwrap().with_version(version).unwrap();
        let (log, first) = Log::begin(charter.log_id(&Origin::of_key(&key("referee"))), charter, START).unwrap();
        Self { sequencer: Sequencer::create(store.clone(), log, &first).unwrap(), store, now: START }
    }

    pub fn founded(store: Arc<dyn Store>, version: Version) -> Self {
        let mut club = Self::unfounded(store, version);
        let mut actions = ["ann", "bob", "cy"].map(seat).to_vec();
        actions.push(Action::rule("one", "always(+any_signed(/team))"));
        actions.push(Action::rule("two", "always([-NOTE -threshold(2, /team)] false)"));
        club.commit(actions, "ann");
        club
    }

    /// Another process on the same store.
    pub fn reopened(&self) -> Self {
        let sequencer = Sequencer::open(self.store.clone(), self.log().id()).unwrap().unwrap();
        Self { store: self.store.clone(), sequencer, now: self.now }
    }

    pub fn log(&self) -> &Log<NoGame> {
        self.sequencer.log()
    }

    pub fn on_head(&self, actions: Vec<Action>) -> Commit {
        Commit::new(self.log().id(), "main", self.log().account("main").unwrap().head(), actions).unwrap()
    }

    /// A floating commit that expires in an hour.
    pub fn floating(&self, actions: Vec<Action>) -> Commit {
        Commit::floating(self.log().id(), "main", self.now + HOUR, actions).unwrap()
    }

    pub fn answer(&mut self, commit: &Commit, names: &str) -> Answer {
        self.sequencer.submit(&signed(commit, names), self.now).unwrap()
    }

    pub fn send(&mut self, commit: &Commit, names: &str) -> String {
        outcome(&self.answer(commit, names))
    }

    /// Sends a commit, and says whether the log has grown.
    pub fn is_logged(&mut self, commit: &Commit, names: &str) -> bool {
        let size = self.log().size();
        self.send(commit, names);
        self.log().size() > size
    }

    /// Sends a commit on the head, which must be accepted.
    #[track_caller]
    pub fn commit(&mut self, actions: Vec<Action>, names: &str) {
        assert_eq!(self.send(&self.on_head(actions), names), "entered");
    }

    pub fn answer_to_decline(&mut self, commit: &Commit, name: &str) -> Answer {
        self.sequencer.decline(&declined(commit, name), self.now).unwrap()
    }

    pub fn decline(&mut self, commit: &Commit, name: &str) -> String {
        outcome(&self.answer_to_decline(commit, name))
    }

    pub fn proposals(&mut self) -> Vec<Proposal> {
        self.sequencer.set_time(self.now);
        self.sequencer.proposals("main").unwrap()
    }

    /// How many floating commits have a row in the store.
    pub fn stored_rows(&self) -> usize {
        self.store.floating_pools().unwrap().rows(&self.log().id(), "main").unwrap().len()
    }

    pub fn entries(&self) -> Vec<Entry> {
        let records = self.store.read(&self.log().id(), 0..self.log().size()).unwrap();
        records.iter().map(|record| Entry::parse(&record.entry).unwrap()).collect()
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        assert_eq!(replayed(self.log().id(), &self.entries()).unwrap().tree().root(), self.log().tree().root());
    }
}
