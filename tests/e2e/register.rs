//! The register of an honest referee: writing it, witnessing it, copying it, and auditing everything through it.

use std::collections::BTreeMap;

use ledger::{LogId, RegisterEntry, Registration};
use referee::chess::Options;

use crate::backups::{lose_the_store, takes_commits};
use crate::harness::{Game, Served, Shell, eventually, root};
use crate::trust::witness;
use crate::witnesses::register_only;

on_both_stores!(
    it_records_each_log_and_outlasts_a_kill,
    it_goes_through_a_backup_and_releases_the_copy,
    its_export_completes_a_copy_that_is_behind
);

pub fn entries(served: &Served) -> Vec<RegisterEntry> {
    served.export(LogId::REGISTER).lines().filter_map(|line| RegisterEntry::parse(line.as_bytes())).collect()
}

/// The sizes that the register has of each log, in order.
fn sizes(served: &Served) -> BTreeMap<LogId, Vec<u64>> {
    let mut sizes: BTreeMap<LogId, Vec<u64>> = BTreeMap::new();
    for entry in entries(served) {
        if let RegisterEntry::Log(Registration { log, size, .. }) = entry {
            sizes.entry(log).or_default().push(size);
        }
    }
    sizes
}

#[track_caller]
pub fn until_registered(served: &Served, game: &Game) {
    let size = served.client.status(game.log).unwrap().size;
    eventually(|| sizes(served).get(&game.log).is_some_and(|sizes| sizes.last() == Some(&size)));
}

fn audit_all(shell: &Shell, served: &Served, flags: &str) -> crate::harness::Output {
    shell.write("referee.json", served.ask("GET /v1/key", "", b"").body);
    shell.run(&format!("referee audit {} --all --key referee.json {flags}", served.client.url()))
}

fn it_records_each_log_and_outlasts_a_kill(shell: Shell) {
    let served = shell.serve("");
    let [first, second] = ["first", "second"].map(|nonce| Game::create(&served.client, nonce, &Options::default()));
    until_registered(&served, &second);
    audit_all(&shell, &served, "--state state").has(0, &["sound", "2 logs", "6 entries audited now"]);
    first.play(&served.client, "f3 e5 g4 Qh4");
    drop(served);

    let served = shell.serve("");
    until_registered(&served, &first);
    assert!(sizes(&served).values().all(|sizes| sizes[0] == 1 && sizes.is_sorted_by(|one, next| one < next)));
    assert_eq!(served.client.logs(0).unwrap().logs.len(), 2);
    assert_eq!(served.ask(&format!("GET /v1/logs/{}/checkpoint", LogId::REGISTER), "", b"").status, 404);
    // This move has not had the register's turn yet, and that is no fault.
    second.play(&served.client, "e4");
    audit_all(&shell, &served, "--state state").has(0, &["2 logs", "5 entries audited now"]);
    audit_all(&shell, &served, "--state state").has(0, &["2 logs", "0 entries audited now"]);

    shell.run(&format!("contract export --url {} --all -o saved", served.client.url())).has(0, &["2 logs"]);
    let offline = "referee audit saved --all --key referee.json";
    shell.run(offline).has(0, &["sound", "2 logs", "11 entries audited now"]);
    shell.run(&format!("rm saved/logs/{}.jsonl; {offline}", first.log)).has(1, &["WITHHELD", &first.log.to_string()]);
    shell.run(&format!("{offline} --state other; {offline} --state other")).has(1, &["NOT SOUND: 1 finding"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn processes_share_it_and_one_registers_what_a_killed_one_did_not() {
    let shell = Shell::on_postgres();
    let (one, other) = (shell.serve(""), shell.serve(""));
    let games: Vec<Game> =
        (0..6).map(|number| Game::create(&one.client, &number.to_string(), &Options::default())).collect();
    for san in ["e4", "e5", "Nf3", "Nc6"] {
        for (game, served) in games.iter().zip([&one, &other].into_iter().cycle()) {
            game.play(&served.client, san);
            served.client.registered_checkpoint(game.log).unwrap();
        }
    }
    games[0].play(&one.client, "Bb5");
    drop(one);
    until_registered(&other, &games[0]);
    assert!(sizes(&other).values().all(|sizes| sizes[0] == 1 && sizes.is_sorted_by(|one, next| one < next)));
    audit_all(&shell, &other, "").has(0, &["6 logs", "43 entries audited now"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_is_migrated_and_a_row_that_the_referee_did_not_write_is_not_signed() {
    let shell = Shell::on_postgres();
    let cluster = shell.cluster.as_ref().unwrap();
    let served =
        shell.start("unset COUNTERSIGN_STORE; exec referee serve --data data --listen 127.0.0.1:0 2>>referee.log");
    let game = Game::new(&served.client);
    audit_all(&shell, &served, "--state state").has(0, &["1 log"]);
    assert!(served.terminate().success());
    shell.run(&format!("referee migrate data {}", cluster.url())).has(0, &["1 log and 3 entries"]);
    let served = shell.serve("");
    game.play(&served.client, "e4");
    audit_all(&shell, &served, "--state state").has(0, &["1 entry audited now"]);

    let mut tree = ledger::tree::Frontier::default();
    let forged = Registration { log: game.log, size: 2, root: ledger::tree::leaf_hash(b"other") };
    let all = entries(&served).into_iter().chain([RegisterEntry::Log(forged)]);
    let records: Vec<_> = all.map(|entry| ledger::store::Record::appended_to(&mut tree, entry.to_bytes())).collect();
    let last = records.last().unwrap();
    let hashes: Vec<u8> = last.hashes.iter().flat_map(|hash| hash.0).collect();
    let [log, hashes, entry] = [&LogId::REGISTER.0[..], &hashes, &last.entry].map(hex::encode);
    cluster.sql(&format!(
        "INSERT INTO countersign_entries VALUES ('\\x{log}', {}, NULL, '\\x{hashes}', '\\x{entry}')",
        last.index
    ));
    assert!(served.client.checkpoint(LogId::REGISTER).is_err());
    game.play(&served.client, "e5");
}

#[test]
fn it_takes_in_the_logs_of_a_released_folder() {
    let shell = Shell::new();
    shell.run(&format!("tar -xzf '{}'", root().join("tests/fixtures/folder-v1.tar.gz").display())).has(0, &[]);
    let served = shell.serve("");
    eventually(|| matches!(entries(&served).last(), Some(RegisterEntry::Complete { .. })));
    let listed = served.client.logs(0).unwrap().logs;
    assert_eq!(sizes(&served), listed.iter().map(|status| (status.log, vec![1, status.size])).collect());
    audit_all(&shell, &served, "").has(0, &["sound"]);
    assert!(served.terminate().success());
    shell.run("referee audit data").has(0, &["sound"]);
}

#[test]
fn following_it_goes_on_through_a_restart() {
    let shell = Shell::new();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    let address = served.address().to_owned();
    let follow =
        format!("echo {address}; exec referee audit http://{address} --all --follow --key data/format.json >seen 2>&1");
    let _following = shell.start(&follow);
    let has_seen = |text: &str| shell.path("seen").exists() && shell.read("seen").contains(text);
    eventually(|| has_seen("1 log; 3 entries audited now"));
    drop(served);
    let served = shell.start(&format!("exec referee serve --data data --listen {address} 2>>referee.log"));
    game.play(&served.client, "e4");
    eventually(|| has_seen("1 log; 1 entry audited now"));
    Game::create(&served.client, "second", &Options::default());
    eventually(|| has_seen("2 logs"));
}

/// A stopped referee with two games, of which a standard witness knows only the register; and the flag for that witness.
fn witnessed(shell: &Shell) -> (Served, String, [Game; 2]) {
    shell.write("referee.json", shell.serve("").ask("GET /v1/key", "", b"").body);
    let witnessing = witness(shell, "referee.json", "127.0.0.1:0");
    let flags = format!("--witness {} witness/witness.vkey", register_only(&witnessing));
    let served = shell.serve(&flags);
    let games = ["quiet", "busy"].map(|nonce| Game::create(&served.client, nonce, &Options::default()));
    assert!(served.terminate().success());
    shell.run(&format!("referee backup {} backup", shell.store())).has(0, &["2 logs and 6 entries"]);
    (witnessing, flags, games)
}

fn it_goes_through_a_backup_and_releases_the_copy(shell: Shell) {
    let (_witnessing, flags, games) = witnessed(&shell);
    lose_the_store(&shell);
    let served = shell.serve(&flags);
    assert!(games.iter().all(|game| takes_commits(&served, game)));
    assert!(takes_commits(&served, &Game::create(&served.client, "new", &Options::default())));
    audit_all(&shell, &served, "--witness witness/witness.vkey").has(0, &["cosigned by", "3 logs"]);
}

fn its_export_completes_a_copy_that_is_behind(shell: Shell) {
    let (_witnessing, flags, [quiet, busy]) = witnessed(&shell);
    let served = shell.serve(&flags);
    busy.play(&served.client, "e4");
    until_registered(&served, &busy);
    shell.run(&format!("contract export --url {} --all -o saved", served.client.url())).has(0, &[]);
    assert!(served.terminate().success());

    lose_the_store(&shell);
    let served = shell.serve(&flags);
    assert_eq!([&quiet, &busy].map(|game| takes_commits(&served, game)), [false, false]);
    drop(served);
    let restore = |files: &str| shell.run(&format!("referee restore {} {files}", shell.store()));
    restore("saved/register.jsonl").has(1, &["register released", "signed for 4 entries and the copy has 3"]);
    let served = shell.serve(&flags);
    assert_eq!([&quiet, &busy].map(|game| takes_commits(&served, game)), [true, false]);
    drop(served);
    restore(&format!("saved/logs/{}.jsonl", busy.log)).has(0, &["1 of them recovered"]);
    let served = shell.serve(&flags);
    assert!(takes_commits(&served, &busy));
    audit_all(&shell, &served, "--witness witness/witness.vkey").has(0, &["sound"]);
}
