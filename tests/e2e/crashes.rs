//! Referees that are killed, crowded out, or out of disk.

use std::time::Duration;

use client::{Accepted, Client};
use ledger::LogId;
use referee::chess::Options;
use rustix::process::{Pid, Resource, getrlimit, prlimit};

use crate::harness::{Game, Shell, eventually};

/// Submits commits until the referee is gone, and returns those that it acknowledged.
fn load(client: &Client, game: &Game) -> Vec<(LogId, Accepted)> {
    let acknowledged =
        std::iter::repeat_with(|| match game.remark(client, "more").and_then(|envelope| client.submit(&envelope)) {
            Ok(accepted) => Some((game.log, accepted)),
            Err(client::Error::Unreachable { .. }) => None,
            Err(other) => panic!("{other}"),
        });
    acknowledged.map_while(|accepted| accepted).collect()
}

/// The number in an environment variable, for a longer run than the usual one.
pub fn rounds(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |rounds| rounds.parse().unwrap())
}

on_both_stores!(kill_9_under_load_loses_no_acknowledged_commit);

fn kill_9_under_load_loses_no_acknowledged_commit(shell: Shell) {
    survives(&shell, rounds("COUNTERSIGN_KILL_ROUNDS", 10), || {});
}

/// Kills a loaded referee `rounds` times, with `aftermath` before each restart, and holds it to every receipt.
pub fn survives(shell: &Shell, rounds: usize, aftermath: impl Fn()) {
    let mut rng = fastrand::Rng::with_seed(9);
    let mut served = shell.serve("");
    let key = served.client.identity().unwrap().public_key;
    let games: Vec<_> =
        (0..6).map(|number| Game::create(&served.client, &number.to_string(), &Options::default())).collect();
    let mut total = 0;
    let mut receipts = String::new();
    for round in 0..rounds {
        let client = served.client.clone();
        let acknowledged: Vec<_> = std::thread::scope(|scope| {
            let loaders: Vec<_> = games.iter().map(|game| scope.spawn(|| load(&client, game))).collect();
            std::thread::sleep(Duration::from_millis(rng.u64(20..400)));
            drop(served);
            loaders.into_iter().map(|loader| loader.join().unwrap()).collect()
        });
        aftermath();
        served = shell.serve("");
        for (log, accepted) in acknowledged.iter().flatten() {
            served.client.verify_receipt(*log, accepted, &key).unwrap();
            total += 1;
        }
        // Each receipt holds a checkpoint. The audit shows that none of them conflicts with the log, or so with another.
        for (number, (_, last)) in acknowledged.iter().filter_map(|of_game| of_game.last()).enumerate() {
            shell.write(&format!("{round}-{number}"), &last.receipt);
            receipts += &format!(" --receipt {round}-{number}");
        }
    }
    drop(served);
    assert!(total >= rounds, "only {total} commits were acknowledged");
    shell.audit_all(&format!("--key {key}{receipts}")).has(0, &["6 logs", "as the receipt says"]);
}

#[test]
fn a_routine_start_after_a_crash_warns_of_nothing() {
    let shell = Shell::new();
    for nonce in ["first", "second", "third"] {
        let served = shell.serve("--log-level warn");
        Game::create(&served.client, nonce, &Options::default()).play(&served.client, "e4 e5");
    }
    assert_eq!(shell.read("referee.log"), "");
}

#[test]
fn a_folder_or_a_port_in_use_is_named() {
    let shell = Shell::new();
    let served = shell.serve("");
    shell.run("referee serve --data data --listen 127.0.0.1:0").has(1, &["data is in use by another referee"]);
    shell.run("referee audit data").has(2, &["in use by another referee"]);
    shell
        .run(&format!("referee serve --data other --listen {}", served.address()))
        .has(1, &["already in use", "--listen"]);
    assert!(!shell.path("other").exists());
    shell.run("referee serve --data data/journal --listen 127.0.0.1:0").has(1, &["cannot use data/journal"]);
    Game::new(&served.client);
}

#[test]
fn a_full_disk_is_named_and_reads_go_on_until_there_is_room() {
    // A limit on the size of files fails writes as a full disk does, and needs no privileges.
    let shell = Shell::new();
    let served = shell
        .start("trap '' XFSZ; ulimit -S -f 1000; exec referee serve --data data --listen 127.0.0.1:0 2>referee.log");
    let game = Game::new(&served.client);
    let mut last = None;
    let (refused, error) = loop {
        let envelope = game.remark(&served.client, &"x".repeat(20_000)).unwrap();
        match served.client.submit(&envelope) {
            Ok(accepted) => last = Some(accepted),
            Err(error) => break (envelope, error),
        }
    };
    assert_eq!(error.problem().unwrap().status, 503);
    assert!(
        error.to_string().contains("disk is full") && shell.read("referee.log").contains("free some space"),
        "{error}"
    );
    let size = last.unwrap().index + 1;
    assert_eq!((served.ask("GET /healthz", "", b"").status, served.metric("writable")), (503, 0));
    assert_eq!(served.client.contract(game.log, "white").unwrap().head, refused.commit.parent());
    assert_eq!(served.client.logs(0).unwrap().logs[0].size, size);
    assert_eq!(served.export(game.log).lines().count() as u64, size + 1);

    let unlimited = getrlimit(Resource::Fsize);
    prlimit(Some(Pid::from_child(&served.process)), Resource::Fsize, unlimited).unwrap();
    eventually(|| served.ask("GET /healthz", "", b"").status == 200);
    assert_eq!(served.client.submit(&refused).unwrap().index, size);
    assert_eq!(served.export(game.log).lines().count() as u64, size + 2);
    drop(served);
    shell.run("referee audit data").has(0, &["sound"]);
}

#[test]
fn the_audit_of_a_folder_notices_damage_and_the_wrong_key() {
    let shell = Shell::new();
    let served = shell.serve("");
    Game::new(&served.client).play(&served.client, "e4 e5");
    drop(served);
    shell.run(&format!("referee audit data --key {}", "ab".repeat(32))).has(1, &["belongs to the key"]);
    let journal = std::fs::read(shell.path("data/journal")).unwrap();
    let at = journal.windows(4).position(|window| window == b"e7e5").unwrap();
    shell.write("data/journal", [&journal[..at], b"e7e6", &journal[at + 4..]].concat());
    shell.run("referee audit data").has(1, &["NOT SOUND", "damaged"]);
    shell.run("referee audit examples").has(2, &["not a referee's data folder"]);
}
