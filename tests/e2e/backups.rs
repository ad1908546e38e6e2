//! Backups of a running referee, and what a restored one may do.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use ledger::Charter;
use referee::chess::Options;

use crate::harness::{Game, Served, Shell, eventually};
use crate::trust::witness;

on_both_stores!(a_backup_under_load_is_a_prefix_and_an_export_completes_it, a_witness_releases_only_what_is_whole);

/// Loses the store, and puts the folder `backup` in its place.
pub fn lose_the_store(shell: &Shell) {
    match &shell.cluster {
        Some(cluster) => {
            cluster.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
            shell.run(&format!("referee migrate backup {}", cluster.url())).has(0, &["backup was read-only"])
        }
        None => shell.run("rm -r data && cp -r backup data").has(0, &[]),
    };
}

pub fn takes_commits(served: &Served, game: &Game) -> bool {
    let answer = served.client.submit(&game.remark(&served.client, "after").unwrap());
    answer.inspect_err(|error| assert!(error.to_string().contains("read-only"), "{error}")).is_ok()
}

fn a_backup_under_load_is_a_prefix_and_an_export_completes_it(shell: Shell) {
    let served = shell.serve("");
    let create = |nonce| Game::create(&served.client, nonce, &Options::default());
    let busy = create("busy");
    let quiet = create("quiet");
    let unchecked = create("unchecked");
    let done = AtomicBool::new(false);
    shell.write("old.checkpoint", served.client.checkpoint(busy.log).unwrap());
    assert!(takes_commits(&served, &busy));
    let backups = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(SeqCst) {
                assert!(takes_commits(&served, &busy));
            }
        });
        let backups = [(); 2].map(|()| shell.run(&format!("referee backup {} backup", shell.store())));
        done.store(true, SeqCst);
        backups
    });
    for backup in backups {
        backup.has(0, &["backup has 3 logs", "private key"]);
    }
    shell.run("referee audit backup && stat -c %a backup/referee.key").has(0, &["sound", "600"]);
    let last = served.client.submit(&busy.prepare(&served.client, "e4")).unwrap();
    let late = create("late");
    shell.write("e4.receipt", &last.receipt).write("quiet.checkpoint", served.client.checkpoint(quiet.log).unwrap());
    shell.write("busy.jsonl", served.export(busy.log)).write("late.jsonl", served.export(late.log));
    drop(served);

    lose_the_store(&shell);
    let served = shell.serve("");
    assert_eq!([&busy, &quiet].map(|game| takes_commits(&served, game)), [false; 2]);
    let charter = Charter::new("new", [("main", ledger::SecretKey::insecure("k").public())], None).unwrap();
    assert!(served.client.create(&charter).unwrap_err().to_string().contains("read-only"));
    assert!(served.terminate().success());

    let restore = |files: &str| shell.run(&format!("referee restore {} {files}", shell.store()));
    restore("old.checkpoint").has(1, &["older than the copy"]);
    restore("e4.receipt").has(1, &["give an export"]);
    restore("examples/chess/team.rules").has(2, &["malformed"]);
    shell.write("forged.jsonl", shell.read("busy.jsonl").replace("e2e4", "e2e3"));
    restore("forged.jsonl").has(1, &["is not sound"]);
    restore("e4.receipt busy.jsonl late.jsonl quiet.checkpoint").has(0, &["3 entries, 3 of them recovered"]);
    let served = shell.serve("");
    assert_eq!(served.export(busy.log), shell.read("busy.jsonl"));
    assert_eq!([&busy, &quiet, &late, &unchecked].map(|game| takes_commits(&served, game)), [true, true, true, false]);
    assert!(served.terminate().success());

    drop(shell.serve("--accept-rollback"));
    let served = shell.serve("");
    assert!(takes_commits(&served, &unchecked) && served.client.create(&charter).is_ok());
}

fn a_witness_releases_only_what_is_whole(shell: Shell) {
    let served = shell.serve("");
    let unseen = Game::create(&served.client, "unseen", &Options::default());
    shell.write("referee.json", served.ask("GET /v1/key", "", b"").body);
    drop(served);
    let witnessing = witness(&shell, "referee.json", "127.0.0.1:0");
    let flags = format!("--witness {} witness/witness.vkey", witnessing.client.url());
    let served = shell.serve(&flags);
    let create = |nonce| Game::create(&served.client, nonce, &Options::default());
    let whole = create("whole");
    let behind = create("behind");
    shell.run(&format!("referee backup {} backup", shell.store())).has(0, &[]);
    behind.play(&served.client, "e4");
    // The witness then knows a later register than the backup has, and so cannot vouch for a log through that.
    served.client.registered_checkpoint(behind.log).unwrap();
    let late = create("late");
    let charter = served.client.entries(late.log, 0, 1).unwrap().entries.remove(0);
    for game in [&whole, &behind, &late] {
        assert_eq!(served.client.checkpoint(game.log).unwrap().matches('—').count(), 2);
    }
    drop(served);

    lose_the_store(&shell);
    let served = shell.serve(&flags);
    // The witness has never seen this log, and a request for its checkpoint must not get it cosigned now.
    // Each signature starts with a dash, so the referee's is the only one.
    assert_eq!(served.client.checkpoint(unseen.log).unwrap().matches('—').count(), 1);
    assert_eq!([&whole, &behind, &unseen].map(|game| takes_commits(&served, game)), [true, false, false]);
    let ledger::Body::Charter(charter) = charter.body else { panic!() };
    assert!(served.client.create(&charter).unwrap_err().to_string().contains("read-only"));
    assert!(takes_commits(&served, &Game::create(&served.client, "new", &Options::default())));
    assert!(shell.read("referee.log").contains("it has seen 4 entries"));
}

#[test]
fn a_held_game_is_not_forfeited_and_a_live_folder_is_no_destination() {
    let shell = Shell::new();
    let served = shell.serve("");
    let game = Game::create(&served.client, "timed", &Options { move_seconds: Some(2), ..Options::default() });
    let deadline =
        served.ask(&format!("GET /v1/logs/{}", game.log), "", b"").json()["game"]["deadline"].as_u64().unwrap();
    drop(served);
    shell.run("cp -r data copy && referee backup copy data").has(1, &["a referee may depend on it"]);
    shell.run("referee backup examples copy").has(1, &["not a referee's data folder"]);
    drop(shell.start("exec referee serve --data other --listen 127.0.0.1:0 2>referee.log"));
    shell.run("referee backup data other").has(1, &["other is another referee's"]);

    shell.run("referee restore data").has(0, &["--accept-rollback"]);
    eventually(|| referee::system_time() > deadline);
    assert_eq!(shell.serve("").client.status(game.log).unwrap().size, 3);
    assert_eq!(shell.serve("--accept-rollback").client.status(game.log).unwrap().size, 4);
}
