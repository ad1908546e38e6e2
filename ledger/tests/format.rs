//! Signatures, entries, the tree and checkpoints, against plain restatements of their specifications.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::sync::Arc;

use contract_lang::Action;
use ledger::store::{MemoryStore, Store};
use ledger::tree::{Hash, StoredTree, leaf_hash};
use ledger::{
    Charter, Checkpoint, CheckpointError, Commit, Entry, Envelope, Log, LogId, NoGame, Notary, Receipt, Rejection,
    SecretKey, Sequencer, Tile, Verifier, limits,
};
use serde_json::{Value, json};

fn naive_root(leaves: &[Hash]) -> Hash {
    match leaves {
        [leaf] => *leaf,
        _ => {
            let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
            tlog_tiles::node_hash(naive_root(left), naive_root(right))
        }
    }
}

fn founded(store: Arc<dyn Store>, notary: &Notary, key: &SecretKey) -> Sequencer<NoGame> {
    let charter = Charter::new("n", [("main", key.public())], None).unwrap();
    let (log, first) = Log::begin(charter.log_id(notary.origin()), charter, 5).unwrap();
    Sequencer::create(store, log, &first).unwrap()
}

fn next(sequencer: &Sequencer<NoGame>, actions: Vec<Action>) -> Commit {
    Commit::new(sequencer.log().id(), "main", sequencer.log().account("main").unwrap().head(), actions).unwrap()
}

#[test]
fn receipts_roots_and_tiles_are_those_of_rfc_6962() {
    let store = Arc::new(MemoryStore::default());
    let key = SecretKey::insecure("k");
    let verifier = Verifier::default();
    let notary = Notary::new(SecretKey::insecure("referee"), None);
    let mut sequencer = founded(store.clone(), &notary, &key);
    let id = sequencer.log().id();
    let mut leaves = vec![leaf_hash(&store.record(&id, 0).unwrap().entry)];
    let mut sent = Vec::new();
    for number in 1..600 {
        let verified =
            verifier.verify(next(&sequencer, vec![Action::post("/n.num", number).unwrap()]).signed_by([&key])).unwrap();
        let receipt = sequencer.submit(&verified, 9).unwrap().unwrap().receipt(&notary);
        leaves.push(leaf_hash(&store.record(&id, number).unwrap().entry));
        let checkpoint = Checkpoint::open(&receipt.note, &notary.public_key()).unwrap();
        assert_eq!(checkpoint.size, number + 1);
        assert_eq!(checkpoint.root, naive_root(&leaves));
        assert_eq!(receipt.proves(&checkpoint, leaves[number as usize]), Ok(()));
        assert_eq!(receipt.proves(&checkpoint, leaves[0]), Err(CheckpointError::BadProof));
        assert_eq!(Receipt::parse(&receipt.to_string()).as_ref(), Ok(&receipt));
        sent.push((verified, receipt));
    }

    let mut reopened = Sequencer::<NoGame>::open(store.clone(), id).unwrap().unwrap();
    assert!(store.snapshot(&id).unwrap().is_some());
    assert_eq!(json!(reopened.log()), json!(sequencer.log()));
    for (verified, receipt) in sent.iter().step_by(37) {
        let again = reopened.submit(verified, 10).unwrap().unwrap();
        assert!(!again.fresh);
        assert_eq!(&again.receipt(&notary), receipt);
    }

    let proof = StoredTree::new(&*store, id).consistency(600, 77).unwrap();
    tlog_tiles::check_tree(&proof, 600, naive_root(&leaves), 77, naive_root(&leaves[..77])).unwrap();
    let tile = |path| Tile::parse(path).unwrap().read(&*store, id, 600).unwrap();
    assert_eq!(tile("0/001"), Some(leaves[256..512].iter().flat_map(|hash| hash.0).collect()));
    assert_eq!(tile("1/000.p/2"), Some([naive_root(&leaves[..256]).0, naive_root(&leaves[256..512]).0].concat()));
    let entry = store.record(&id, 512).unwrap().entry;
    assert_eq!(tile("entries/002.p/1"), Some([&(entry.len() as u16).to_be_bytes(), &entry[..]].concat()));
    for beyond_the_log in ["0/002", "0/002.p/89", "1/000.p/3", "63/000.p/1"] {
        assert_eq!(tile(beyond_the_log), None, "{beyond_the_log}");
    }
}

#[test]
fn the_largest_entry_is_canonical_and_fits_a_bundle() {
    let store = Arc::new(MemoryStore::default());
    let verifier = Verifier::default();
    let keys: Vec<_> = (0..limits::SIGNATURES).map(|n| SecretKey::insecure(&n.to_string())).collect();
    let mut sequencer = founded(store.clone(), &Notary::new(keys[0].clone(), None), &keys[0]);
    let rules = (0..40).map(|n| Action::rule(format!("{:_>64}", n), "always(false)")).collect();
    sequencer.submit(&verifier.verify(next(&sequencer, rules).signed_by(&keys[..1])).unwrap(), 6).unwrap().unwrap();

    let padded = |length| {
        vec![Action::post("/a.json", json!({"\u{1f600}": "\u{7f}\n", "\u{fb33}": "x".repeat(length)})).unwrap()]
    };
    let room = limits::SIGNED_BYTES - next(&sequencer, padded(0)).signed_bytes().len();
    let full = next(&sequencer, padded(room));
    assert_eq!(Commit::new(full.log(), "main", full.parent(), padded(room + 1)).unwrap_err().code(), "too_large");
    let envelope = Envelope::parse(&full.signed_by(&keys).to_bytes()).unwrap();
    assert_eq!(sequencer.submit(&verifier.verify(envelope).unwrap(), 7).unwrap().unwrap_err().rules().len(), 40);

    let records = store.read(&full.log(), 0..3).unwrap();
    for record in &records {
        let value: Value = serde_json::from_slice(&record.entry).unwrap();
        assert_eq!(serde_json_canonicalizer::to_vec(&value).unwrap(), record.entry);
        assert_eq!(Entry::parse(&record.entry).unwrap().to_bytes(), record.entry);
    }
    let refusal: Value = serde_json::from_slice(&records[2].entry).unwrap();
    assert_eq!(refusal["error"]["rules"].as_array().unwrap().len(), limits::LOGGED_RULES);
    assert!((60_000..=limits::ENTRY_BYTES).contains(&records[2].entry.len()));
}

#[test]
fn a_malformed_envelope_says_where() {
    let commit = Commit::new(LogId([1; 32]), "main", None, vec![Action::post("/a.num", 1).unwrap()]).unwrap();
    let good = json!(commit.signed_by([&SecretKey::insecure("k")]));
    assert_eq!(Envelope::parse(good.to_string().as_bytes()).unwrap().commit.id(), commit.id());
    for (pointer, value, place) in [
        ("/commit/parent", json!(7), "commit.parent"),
        ("/commit/log", json!("AB".repeat(32)), "commit.log"),
        ("/commit/actions", json!([]), "commit.actions"),
        ("/commit/actions/0", json!(["post", "/a.num", 1]), "commit.actions[0]"),
        ("/commit/actions/0/op", json!("put"), "commit.actions[0].op"),
        ("/commit/actions/0/path", json!("/a"), "commit.actions[0].path"),
        ("/commit/actions/0/value", json!("1"), "commit.actions[0]"),
        ("/commit/actions/0", json!({"op": "action", "name": "RULE"}), "commit.actions[0]"),
        ("/commit/actions/0", json!({"op": "post", "path": "/a.id", "value": "00".repeat(32)}), "commit.actions[0]"),
        (
            "/commit/actions/0",
            json!({"op": "post", "path": "/a.id", "value": format!("02{}", "00".repeat(31))}),
            "commit.actions[0]",
        ),
        ("/signatures", json!({}), "signatures"),
        ("/signatures", json!({"ab": "cd"}), "signatures"),
    ] {
        let mut bad = good.clone();
        *bad.pointer_mut(pointer).unwrap() = value;
        let Err(Rejection::Malformed { at, .. }) = Envelope::parse(bad.to_string().as_bytes()) else { panic!("{bad}") };
        assert_eq!(at, place);
    }
}

#[test]
fn no_change_to_a_checkpoint_goes_unnoticed() {
    let notary = Notary::new(SecretKey::insecure("referee"), Some("example.org/chess".parse().unwrap()));
    let note = notary.sign(LogId([7; 32]), 12, leaf_hash(b"x"));
    let original = Checkpoint::open(&note, &notary.public_key()).unwrap();
    assert_eq!(Checkpoint::open(&format!("{note}— other AAAAAAAA\n"), &notary.public_key()), Ok(original));
    for (index, _) in note.char_indices() {
        let mut changed = note.clone();
        let replacement = if changed.remove(index) == '1' { '2' } else { '1' };
        changed.insert(index, replacement);
        assert!(Checkpoint::open(&changed, &notary.public_key()).is_err(), "{changed}");
        assert!(Checkpoint::open(&note[..index], &notary.public_key()).is_err());
    }
    let verifier = signed_note::StandardVerifier::new(&notary.verifier_key(&LogId([7; 32]))).unwrap();
    let known = signed_note::VerifierList::new(vec![Box::new(verifier)]);
    let (verified, _unknown) = signed_note::Note::from_bytes(note.as_bytes()).unwrap().verify(&known).unwrap();
    assert_eq!(verified.len(), 1);
}
