//! Whatever happens to a pool in the store, only valid signatures come out of it, and its signers can mend it.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::sync::Arc;

use contract_lang::Action;
use ledger::store::{MemoryStore, Store};
use ledger::{Charter, Checked, Commit, Log, NoGame, Origin, Replay, SecretKey, Sequencer, Verifier};

/// A contract whose commits need all of three keys.
struct Trio {
    store: Arc<dyn Store>,
    sequencer: Sequencer<NoGame>,
    keys: [SecretKey; 3],
}

impl Trio {
    fn found(store: Arc<dyn Store>) -> Self {
        let keys = ["a", "b", "c"].map(SecretKey::insecure);
        let charter = Charter::new("n", [("main", keys[0].public())], None).unwrap();
        let (log, first) = Log::begin(charter.log_id(&Origin::of_key(&keys[0].public())), charter, 0).unwrap();
        let sequencer = Sequencer::create(store.clone(), log, &first).unwrap();
        let mut trio = Self { store, sequencer, keys };
        let mut actions = Vec::new();
        for (number, key) in trio.keys.iter().enumerate() {
            actions.push(Action::post(format!("/members/m{number}.id"), key.public().to_string()).unwrap());
        }
        actions.push(Action::Rule { name: "all".into(), formula: "always([-all_signed(/members)] false)".into() });
        assert!(trio.is_accepted(&trio.draft(actions), 0));
        trio
    }

    fn draft(&self, actions: Vec<Action>) -> Commit {
        let log = self.sequencer.log();
        Commit::new(log.id(), "main", log.account("main").unwrap().head(), actions).unwrap()
    }

    /// Sends the commit with the signature of one member.
    fn is_accepted(&mut self, commit: &Commit, member: usize) -> bool {
        let sent = Verifier::default().verify(commit.signed_by([&self.keys[member]])).unwrap();
        self.sequencer.submit(&sent, 0).unwrap().is_ok()
    }

    /// A commit that is in the pool with the signatures of the first two members.
    fn propose(&mut self) -> Commit {
        let commit = self.draft(vec![Action::post("/note.text", "the same length").unwrap()]);
        assert!(!self.is_accepted(&commit, 0));
        assert!(!self.is_accepted(&commit, 1));
        commit
    }

    fn pool(&self) -> Vec<u8> {
        self.store.pool(&self.sequencer.log().id(), "main").unwrap()
    }

    fn replace_pool(&self, pool: &[u8]) {
        self.store.swap_pool(&self.sequencer.log().id(), "main", &self.pool(), pool).unwrap();
    }

    fn assert_sound(&self) {
        let log = self.sequencer.log();
        let verifier = Verifier::default();
        let records = self.store.read(&log.id(), 0..log.size()).unwrap();
        let mut entries = records.into_iter().map(|record| Checked::new(record.entry, &verifier));
        let (mut replay, ..) = Replay::<NoGame>::begin(log.id(), entries.next().unwrap()).unwrap();
        for entry in entries {
            replay.push(entry).unwrap();
        }
    }
}

/// Changes each byte of a pool in turn, in a new round each.
fn survives_any_changed_byte(store: Arc<dyn Store>, stride: usize) {
    let mut trio = Trio::found(store);
    trio.propose();
    let mut rounds_with_a_loss = 0;
    for place in (0..trio.pool().len()).step_by(stride) {
        let commit = trio.propose();
        let mut pool = trio.pool();
        // A digit stays a digit, so most changes leave a pool that can still be parsed.
        pool[place] = if pool[place] == b'1' { b'2' } else { b'1' };
        trio.replace_pool(&pool);

        for proposal in trio.sequencer.proposals("main").unwrap() {
            assert_eq!(proposal.id, commit.id(), "byte {place}");
            assert!(Verifier::default().verify(proposal.envelope).is_ok(), "byte {place}");
        }
        if !trio.is_accepted(&commit, 2) {
            rounds_with_a_loss += 1;
            assert!(trio.is_accepted(&commit, 0) || trio.is_accepted(&commit, 1), "byte {place}");
        }
    }
    assert!(rounds_with_a_loss > 0);
    trio.assert_sound();
}

#[test]
fn a_pool_in_memory_survives_any_changed_byte() {
    survives_any_changed_byte(Arc::new(MemoryStore::default()), 1);
}

#[test]
#[cfg(feature = "sled")]
fn a_pool_in_sled_survives_a_changed_byte_under_a_checksum_that_fits() {
    use ledger::store::{DataFolder, SledStore};

    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(DataFolder::open_or_create(folder.path(), None).unwrap()).unwrap();
    survives_any_changed_byte(Arc::new(store), 23);
}

#[test]
fn a_signature_that_is_known_for_one_commit_does_not_pass_for_another() {
    let mut trio = Trio::found(Arc::new(MemoryStore::default()));
    let agreed = trio.propose();
    let other = trio.draft(vec![Action::post("/note.text", "something else").unwrap()]);
    let pool = String::from_utf8(trio.pool()).unwrap();
    let forged = pool.replace(&agreed.id().to_string(), &other.id().to_string());
    trio.replace_pool(forged.replace("the same length", "something else").as_bytes());

    assert!(!trio.is_accepted(&other, 2));
    trio.assert_sound();
}

#[test]
fn good_signatures_that_another_process_pooled_are_used() {
    let mut trio = Trio::found(Arc::new(MemoryStore::default()));
    let commit = trio.propose();
    trio.sequencer = Sequencer::open(trio.store.clone(), commit.log()).unwrap().unwrap();

    assert!(trio.is_accepted(&commit, 2));
    trio.assert_sound();
}
