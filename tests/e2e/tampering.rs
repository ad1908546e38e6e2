//! Rows that are changed in PostgreSQL behind a referee's back get into nothing that it signs.

use std::sync::Arc;

use ledger::store::postgres::PostgresStore;
use ledger::store::{Author, Store};
use ledger::tree::Frontier;
use ledger::{Envelope, LogId, Notary, SecretKey, Sequencer, Signature};
use referee::chess::Options;

use crate::cluster::Cluster;
use crate::harness::{Game, Served, Shell};

const NO_SEAL: &str = "''::bytea";
const OLD_SEAL: &str = "substring(hashes FROM length(hashes) / 32 * 32 + 1)";
/// Removes each row's seal, which follows its hashes and shows that the referee wrote the row. This leaves the rows as a
/// migration writes them, or a release that has no seals.
const REMOVE_SEALS: &str = "UPDATE countersign_entries SET hashes = substring(hashes FOR length(hashes) / 32 * 32)";

fn database(shell: &Shell) -> &Cluster {
    shell.cluster.as_ref().unwrap()
}

/// The store as anyone can open it who has the database's password, but not the referee's key.
fn store_without_key(shell: &Shell) -> PostgresStore {
    PostgresStore::open(database(shell).url().parse().unwrap()).unwrap()
}

fn first_signature(envelope: &Envelope) -> Signature {
    *envelope.signatures.values().next().unwrap()
}

fn with_one_bit_changed(mut signature: Signature) -> Signature {
    signature.0[5] ^= 1;
    signature
}

/// Replaces a text in a log's entries, and makes every hash fit. `seal` is the SQL for what follows a row's hashes.
fn rewrite(shell: &Shell, log: LogId, old: &str, new: &str, seal: &str) {
    let store = store_without_key(shell);
    let mut tree = Frontier::default();
    let mut statements = String::new();
    for record in store.read(&log, 0..store.size(&log).unwrap()).unwrap() {
        let entry = String::from_utf8(record.entry).unwrap().replace(old, new);
        let hashes = tree.completed_by(entry.as_bytes());
        tree.push(&hashes);
        if hashes != record.hashes {
            let entry = hex::encode(entry);
            let hashes: String = hashes.iter().map(|hash| hex::encode(hash.0)).collect();
            statements += &format!(
                "UPDATE countersign_entries SET entry = '\\x{entry}', hashes = '\\x{hashes}'::bytea || {seal} \
                 WHERE log = '\\x{log}' AND index = {};",
                record.index
            );
        }
    }
    assert!(!statements.is_empty(), "no entry has {old}");
    database(shell).sql(&statements);
}

/// The SQL that changes one bit in a row's hash of this level, or changes it back.
fn flip_hash(index: u64, level: u64) -> String {
    let bit = level * 256;
    format!(
        "UPDATE countersign_entries SET hashes = set_bit(hashes, {bit}, 1 - get_bit(hashes, {bit})) \
         WHERE index = {index}"
    )
}

/// Asks twice, because an entry that was refused once must not be let in by the next request.
#[track_caller]
fn assert_no_checkpoint(served: &Served, log: LogId) {
    for _ in 0..2 {
        let answer = served.ask(&format!("GET /v1/logs/{log}/checkpoint"), "", b"");
        assert_eq!(answer.status, 503, "{}", answer.body);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_changed_digit_in_a_pooled_signature_never_enters_the_log() {
    let shell = Shell::on_postgres();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    let commit = game.remark(&served.client, "pooled").unwrap().commit;
    let alone: Vec<_> = game.keys("white")[..4].iter().map(|key| commit.signed_by([*key])).collect();
    for envelope in &alone[..3] {
        served.client.submit(envelope).unwrap_err();
    }
    let good = first_signature(&alone[0]);
    let bad = with_one_bit_changed(good);
    database(&shell).sql(&format!(
        "UPDATE countersign_pools SET pool = convert_to(replace(convert_from(pool, 'UTF8'), '{good}', '{bad}'), 'UTF8')"
    ));

    let fourth = served.client.submit(&alone[3]);
    shell.audit_all("").has(0, &["sound"]);
    assert_eq!(fourth.unwrap_err().problem().unwrap().code, "rule_refused");
    assert!(!served.client.submit(&alone[0]).unwrap().repeated);
    shell.audit_all("").has(0, &["sound"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_entry_with_a_bad_signature_is_not_signed_for_though_its_hashes_fit() {
    let shell = Shell::on_postgres();
    let writer = shell.serve("");
    let reader = shell.serve("");
    let game = Game::new(&writer.client);
    let e4 = game.prepare(&reader.client, "e4");
    writer.client.submit(&e4).unwrap();
    let good = first_signature(&e4);
    rewrite(&shell, game.log, &good.to_string(), &with_one_bit_changed(good).to_string(), NO_SEAL);

    assert_no_checkpoint(&reader, game.log);
    assert_no_checkpoint(&shell.serve(""), game.log);
    assert!(shell.read("referee.log").contains("is not valid for this commit"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_entry_that_no_longer_fits_its_seal_is_not_signed_for() {
    let shell = Shell::on_postgres();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    game.play(&served.client, "e4");
    // With a later time the entry is still one that a referee could have written, but it is a second history.
    let entry = store_without_key(&shell).record(&game.log, 3).unwrap().entry;
    let time = ledger::Entry::parse(&entry).unwrap().time;
    rewrite(&shell, game.log, &format!("\"time\":{time}"), &format!("\"time\":{}", time + 1), OLD_SEAL);

    assert_no_checkpoint(&shell.serve(""), game.log);
    assert!(shell.read("referee.log").contains("seal"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_entry_whose_hashes_do_not_fit_is_refused_every_time() {
    let shell = Shell::on_postgres();
    let writer = shell.serve("");
    let reader = shell.serve("");
    let game = Game::new(&writer.client);
    writer.client.submit(&game.prepare(&reader.client, "e4")).unwrap();
    database(&shell).sql(REMOVE_SEALS);
    database(&shell).sql(&flip_hash(3, 2));

    assert_no_checkpoint(&reader, game.log);
    assert!(shell.read("referee.log").contains("its hashes are not those of the log before it"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn only_what_a_referee_wrote_is_spared_a_second_check() {
    let shell = Shell::on_postgres();
    let game = Game::new(&shell.serve("").client);
    database(&shell).sql(&format!("{REMOVE_SEALS} WHERE index = 1"));

    let store = store_without_key(&shell);
    store.seal_with(Notary::new(SecretKey::load(&shell.path("data/referee.key")).unwrap(), None).seal_key());
    let records = store.read_with_authors(&game.log, 0..3).unwrap();
    let authors: Vec<Author> = records.into_iter().map(|(_, author)| author).collect();
    assert_eq!(authors, [Author::Referee, Author::Unknown, Author::Referee]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_forfeit_that_is_not_due_is_not_signed_for() {
    let shell = Shell::on_postgres();
    let served = shell.serve("");
    let game = Game::create(&served.client, "slow", &Options { move_seconds: Some(86_400), ..Options::default() });

    let store = Arc::new(store_without_key(&shell));
    let mut intruder = Sequencer::<referee::chess::Game>::open(store, game.log).unwrap().unwrap();
    intruder.tick(intruder.log().deadline().unwrap()).unwrap();
    assert_eq!(intruder.log().size(), 4);

    assert_no_checkpoint(&served, game.log);
    assert!(shell.read("referee.log").contains("not due yet"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn another_charter_is_not_signed_for() {
    let shell = Shell::on_postgres();
    let game = Game::create(&shell.serve("").client, "first nonce", &Default::default());
    rewrite(&shell, game.log, "first nonce", "other nonce", NO_SEAL);

    assert_no_checkpoint(&shell.serve(""), game.log);
    assert!(shell.read("referee.log").contains("charter of another log"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_repeated_commit_gets_its_first_receipt_or_none() {
    let shell = Shell::on_postgres();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    let e4 = game.prepare(&served.client, "e4");
    served.client.submit(&e4).unwrap();
    game.play(&served.client, "e5 Nf3");
    let status_of_repeat = || served.client.submit(&e4).unwrap_err().problem().unwrap().status;
    let database = database(&shell);
    // Without seals, only the tree in the referee's memory can show a change.
    database.sql(REMOVE_SEALS);

    database.sql(&flip_hash(1, 1));
    database.sql(&flip_hash(3, 2));
    assert_eq!(status_of_repeat(), 503);
    database.sql(&flip_hash(1, 1));
    database.sql(&flip_hash(3, 2));
    assert_eq!(served.client.submit(&e4).unwrap().index, 3);

    database.sql(&format!(
        "UPDATE countersign_entries SET commit = CASE index WHEN 4 THEN '\\x{}'::bytea END",
        e4.commit.id()
    ));
    assert_eq!(status_of_repeat(), 503);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_snapshot_made_without_the_key_is_ignored_and_unsealed_rows_open_whole() {
    let shell = Shell::on_postgres();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    for number in 0..260 {
        served.client.submit(&game.remark(&served.client, &format!("remark {number}")).unwrap()).unwrap();
    }
    game.play(&served.client, "e4");
    let contract = format!("GET /v1/logs/{}/contracts/black", game.log);
    let state = served.ask(&contract, "", b"").body;
    let export = served.export(game.log);
    drop(served);

    // One of Black's keys is swapped for a stranger's, under a checksum that fits.
    let database = database(&shell);
    let stored_snapshot = || {
        let stored = database.value("SELECT encode(substring(snapshot FROM 33), 'hex') FROM countersign_snapshots");
        String::from_utf8(hex::decode(stored).unwrap()).unwrap()
    };
    let member = game.keys("black")[1].public().to_string();
    let stranger = SecretKey::insecure("stranger").public().to_string();
    let forged = stored_snapshot().replace(&member, &stranger);
    assert!(forged.contains(&stranger));
    store_without_key(&shell).save_snapshot(&game.log, forged.as_bytes()).unwrap();
    database.sql(REMOVE_SEALS);

    let served = shell.serve("");
    assert_eq!(served.ask(&contract, "", b"").body, state);
    assert_eq!(served.export(game.log), export);
    assert!(!stored_snapshot().contains(&stranger));
    game.play(&served.client, "e5");

    // The new snapshot is used: the next start does not read the entries before it.
    database.sql("UPDATE countersign_entries SET entry = '' WHERE index = 4");
    assert_eq!(shell.serve("").client.status(game.log).unwrap().size, 265);
}
