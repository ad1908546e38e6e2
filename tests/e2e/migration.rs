//! A migration keeps what was released, and can be run again wherever it was killed.

use std::time::Duration;

use crate::cluster::Cluster;
use crate::harness::{Game, Served, Shell};

fn takes_commits(served: &Served, game: &Game) -> bool {
    served.client.submit(&game.remark(&served.client, "after").unwrap()).is_ok()
}

#[test]
fn between_folders() {
    killed_again_and_again("new", "--data new");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn to_a_database() {
    let cluster = Cluster::new();
    killed_again_and_again(&cluster.url(), &format!("--data data --store {}", cluster.url()));
}

fn killed_again_and_again(destination: &str, flags_to_serve_it: &str) {
    let shell = Shell::new();
    let served = shell.serve("");
    let games = ["released", "held"].map(|nonce| Game::create(&served.client, nonce, &Default::default()));
    for _ in 0..200 {
        served.client.submit(&games[0].remark(&served.client, &"x".repeat(30_000)).unwrap()).unwrap();
    }
    let export = served.export(games[0].log);
    shell.write("checkpoint", served.client.checkpoint(games[0].log).unwrap());
    drop(served);
    shell.run("referee restore data checkpoint").has(0, &[]);

    // Each try lasts longer than the one before, until the source has given up its release.
    let release = shell.path(&format!("data/read-only/{}", games[0].log));
    let has_handover_ended = || std::fs::read_dir(shell.path("data/read-only")).unwrap().count() == 1;
    let mut patience = Duration::from_millis(10);
    while release.exists() {
        shell.run(&format!("timeout --signal KILL {} referee migrate data {destination}", patience.as_secs_f64()));
        patience = patience.mul_f64(1.3);
        assert!(patience.as_secs() < 60);
    }
    if !has_handover_ended() {
        shell.run(&format!("referee migrate data {destination}")).has(0, &["every root matches"]);
    }

    let new = shell.start(&format!("exec referee serve --listen 127.0.0.1:0 {flags_to_serve_it} 2>referee.log"));
    assert_eq!(new.export(games[0].log), export);
    assert_eq!(games.each_ref().map(|game| takes_commits(&new, game)), [true, false]);
    let old = shell.serve("");
    assert_eq!(games.each_ref().map(|game| takes_commits(&old, game)), [false, false]);
}
