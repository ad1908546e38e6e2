//! Several referees on one PostgreSQL database, and the faults of that database.

#[path = "../../ledger/tests/store/suite.rs"]
mod suite;

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use ledger::store::postgres::{Database, PostgresStore};
use ledger::{Origin, SecretKey};
use referee::chess::Options;
use serde_json::json;

use crate::cluster::Cluster;
use crate::harness::{Game, Served, Shell, eventually, response};

const SERVE: &str = "referee serve --data data --listen 127.0.0.1:0";

/// Two referees that start at the same moment, on a database that has never been used.
fn pair(shell: &Shell) -> [Served; 2] {
    std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(|| shell.serve(""))).map(|start| start.join().unwrap()))
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_is_a_store() {
    let cluster = Cluster::new();
    let key = SecretKey::insecure("referee").public();
    let database: Database = cluster.url().parse().unwrap();
    database.claim(&Origin::of_key(&key), &key).unwrap();
    suite::behaves_as_a_store(&PostgresStore::open_alone(database).unwrap());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn two_processes_are_one_referee() {
    let shell = Shell::on_postgres();
    let both = pair(&shell);
    let [one, other] = &both;
    let game = Game::new(&both[0].client);
    for (ply, san) in ["e4", "e5", "Nf3", "Nc6"].into_iter().enumerate() {
        let mover = &both[ply % 2];
        let watcher = &both[1 - ply % 2];
        let mut events = watcher.client.events(game.log, 3 + ply as u64).unwrap();
        let poll = watcher.send(&format!("GET /v1/logs/{}?wait={}", game.log, 3 + ply), "", b"");
        let envelope = game.prepare(&mover.client, san);
        let first = mover.client.submit(&envelope).unwrap();
        assert_eq!(events.next().unwrap().unwrap().ruling.unwrap()["san"], san);
        assert_eq!(response(poll).json()["game"]["moves"][ply], san);
        assert_eq!(watcher.client.submit(&envelope).unwrap(), client::Accepted { repeated: true, ..first });
    }

    for round in 0..10 {
        let rivals: Vec<_> =
            (0..8).map(|number| game.remark(&one.client, &format!("{round} {number}")).unwrap()).collect();
        let sent = at_once(&both, &rivals);
        assert_eq!(sent.iter().filter(|code| *code == "accepted").count(), 1, "{sent:?}");
        assert!(sent.iter().all(|code| code == "accepted" || code == "stale_parent"), "{sent:?}");
    }
    assert_eq!(one.export(game.log), other.export(game.log));
    shell.audit_all("").has(0, &["sound"]);
}

/// Sends each envelope at the same moment, to the two referees in turn, and gives each verdict.
fn at_once(both: &[Served; 2], envelopes: &[ledger::Envelope]) -> Vec<String> {
    let start = Barrier::new(envelopes.len());
    let send = |served: &Served, envelope| match (start.wait(), served.client.submit(envelope)).1 {
        Ok(accepted) => if accepted.repeated { "repeated" } else { "accepted" }.to_owned(),
        Err(error) => error.problem().unwrap().code.clone(),
    };
    std::thread::scope(|scope| {
        let senders =
            both.iter().cycle().zip(envelopes).map(|(served, envelope)| scope.spawn(move || send(served, envelope)));
        senders.collect::<Vec<_>>().into_iter().map(|sender| sender.join().unwrap()).collect()
    })
}

#[test]
#[ignore = "needs PostgreSQL"]
fn signatures_are_pooled_across_processes() {
    let shell = Shell::on_postgres();
    let both = pair(&shell);
    let game = Game::new(&both[0].client);
    for round in 0..20 {
        let commit = game.remark(&both[0].client, &round.to_string()).unwrap().commit;
        let alone: Vec<_> = game.keys("white")[..4].iter().map(|key| commit.signed_by([*key])).collect();
        // If another signer completes the commit while a refusal is being logged, the answer is "repeated" instead.
        let verdicts = at_once(&both, &alone);
        assert_eq!(verdicts.iter().filter(|code| *code == "accepted").count(), 1, "{verdicts:?}");
        assert!(
            verdicts.iter().all(|code| ["accepted", "repeated", "rule_refused"].contains(&&**code)),
            "{verdicts:?}"
        );
    }
    let commit = game.remark(&both[0].client, "open").unwrap().commit;
    both[0].client.submit(&commit.signed_by([game.keys("white")[0]])).unwrap_err();
    assert_eq!(both[1].client.contract(game.log, "white").unwrap().proposals.len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_forfeit_is_entered_once_by_whichever_process_is_left() {
    let shell = Shell::on_postgres();
    let [one, other] = pair(&shell);
    let timed = Options { move_seconds: Some(2), ..Options::default() };
    let forfeit = Some(json!({"result": "0-1", "reason": "forfeit"}));
    let game = Game::create(&one.client, "both watch", &timed);
    for mut events in [&one, &other].map(|served| served.client.events(game.log, 3).unwrap()) {
        assert_eq!(events.next().unwrap().unwrap().ruling, forfeit);
    }
    assert_eq!(other.client.status(game.log).unwrap().size, 4);

    let game = Game::create(&one.client, "one dies", &timed);
    let mut events = other.client.events(game.log, 3).unwrap();
    drop(one);
    assert_eq!(events.next().unwrap().unwrap().ruling, forfeit);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_restart_of_the_database_is_503_and_a_retry_gets_the_first_answer() {
    let shell = Shell::on_postgres();
    let both = pair(&shell);
    let cluster = shell.cluster.as_ref().unwrap();
    let key = both[0].client.identity().unwrap().public_key;
    let done = AtomicBool::new(false);
    let busy = AtomicUsize::new(0);
    let accepted = AtomicUsize::new(0);
    let persist = |request: &str, body: &[u8]| {
        let mut tries = both.iter().cycle().map(|served| served.ask(request, "", body));
        let answer = tries.find(|answer| {
            let is_busy = answer.status == 503 && answer.head.contains("retry-after: 1");
            busy.fetch_add(is_busy.into(), SeqCst);
            !is_busy
        });
        answer.filter(|answer| answer.status < 300).unwrap().json()
    };
    let games: Vec<_> =
        (0..4).map(|nonce| Game::create(&both[0].client, &nonce.to_string(), &Options::default())).collect();
    let load = |game: &Game| {
        let mut history = Vec::new();
        let mut head = persist(&format!("GET /v1/logs/{}", game.log), b"")["contracts"]["white"]["head"].take();
        while !done.load(SeqCst) {
            let note = vec![contract_lang::Action::post("/notes/n.text", "more").unwrap()];
            let commit = ledger::Commit::new(game.log, "white", head.as_str().unwrap().parse().ok(), note).unwrap();
            let envelope = commit.signed_by(game.keys("white").into_iter().take(4));
            let answer = persist(&format!("POST /v1/logs/{}/commits", game.log), &envelope.to_bytes());
            accepted.fetch_add(1, SeqCst);
            head = answer["id"].clone();
            history.push((envelope, answer));
        }
        history
    };
    let histories: Vec<_> = std::thread::scope(|scope| {
        let loaders: Vec<_> = games.iter().map(|game| scope.spawn(|| load(game))).collect();
        let grows = |count: &AtomicUsize, by| {
            let before = count.load(SeqCst);
            eventually(|| count.load(SeqCst) >= before + by || loaders.iter().any(|loader| loader.is_finished()));
        };
        for mode in ["fast", "immediate"] {
            grows(&accepted, 20);
            cluster.stop(mode);
            grows(&busy, 4);
            assert_eq!(both[0].ask("GET /healthz", "", b"").status, 503);
            cluster.start("");
        }
        grows(&accepted, 20);
        done.store(true, SeqCst);
        loaders.into_iter().map(|loader| loader.join().unwrap()).collect()
    });
    eventually(|| both.iter().all(|served| served.ask("GET /healthz", "", b"").status == 200));
    for (game, history) in games.iter().zip(histories) {
        for (index, (envelope, first)) in (3..).zip(history) {
            let again = both[1].client.submit(&envelope).unwrap();
            assert_eq!((again.index, json!(again.receipt)), (index, first["receipt"].clone()));
            both[0].client.verify_receipt(game.log, &again, &key).unwrap();
        }
    }

    let size = both[1].client.status(games[0].log).unwrap().size;
    let mut events = both[1].client.events(games[0].log, size).unwrap();
    games[0].play(&both[0].client, "e4");
    assert_eq!(events.next().unwrap().unwrap().index, size);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_that_could_lose_commits_or_is_not_ours_is_refused() {
    let shell = Shell::on_postgres();
    let cluster = shell.cluster.as_ref().unwrap();
    for setting in ["synchronous_commit", "fsync"] {
        cluster.stop("fast");
        cluster.start(&format!("-c {setting}=off"));
        shell.run(SERVE).has(1, &[&format!("has {setting} off"), "turn it on"]);
    }
    cluster.stop("fast");
    let url = cluster.url().replace("referee@", "referee:hunter2@");
    let down = shell.run(&format!("{SERVE} --store {url}")).has(1, &["cannot use postgres://127.0.0.1", "refused"]);
    let wrong = shell.run(&format!("{SERVE} --store '{url}?colour=red'")).has(2, &["colour"]);
    assert!(!down.stderr.contains("hunter2") && !wrong.stderr.contains("hunter2"));

    cluster.start("");
    drop(shell.serve("--origin a.example"));
    shell.run(&format!("{SERVE} --origin b.example")).has(1, &["belongs to the origin a.example"]);
    shell.run(&format!("{SERVE} --key other.key")).has(1, &["every process needs the same key file"]);
    cluster.sql("UPDATE countersign_referee SET version = 2");
    shell.run(SERVE).has(1, &["format version 2", "upgrade"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_that_has_lost_or_changed_entries_is_not_served() {
    let shell = Shell::on_postgres();
    let served = shell.serve("");
    let cluster = shell.cluster.as_ref().unwrap();
    let game = Game::new(&served.client);
    game.play(&served.client, "e4 e5");
    let next = game.prepare(&served.client, "Nf3");
    cluster.sql("UPDATE countersign_entries SET entry = entry || ' ' WHERE index = 1");
    assert_eq!(served.ask(&format!("GET /v1/logs/{}/entries", game.log), "", b"").status, 503);
    cluster.sql("DELETE FROM countersign_entries WHERE index = 4");
    assert_eq!(served.client.submit(&next).unwrap_err().problem().unwrap().status, 503);
    assert!(shell.read("referee.log").contains("has lost entries that it had acknowledged"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_referee_that_slept_through_a_restore_takes_no_commit() {
    let shell = Shell::on_postgres();
    let served = shell.serve("");
    let cluster = shell.cluster.as_ref().unwrap();
    let e4 = Game::new(&served.client).prepare(&served.client, "e4");
    cluster.stop("fast");
    cluster.start("");
    shell.run(&format!("referee restore {}", shell.store())).has(0, &[]);
    assert_eq!(served.client.submit(&e4).unwrap_err().problem().unwrap().status, 503);
    assert!(shell.read("referee.log").contains("restart the referee"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn logs_migrate_there_and_back_with_the_same_roots() {
    let shell = Shell::new();
    let cluster = Cluster::new();
    let served = shell.serve("");
    let url = cluster.url();
    let games = ["a", "b", "c"].map(|nonce| Game::create(&served.client, nonce, &Options::default()));
    games[1].play(&served.client, "e4 e5");
    let everything = |served: &Served| {
        served.client.logs(0).unwrap().logs.iter().map(|listed| served.export(listed.log)).collect::<Vec<_>>()
    };
    let before = everything(&served);
    let third = games[1].prepare(&served.client, "Nf3");
    shell.run(&format!("referee migrate data {url}")).has(1, &["in use by another referee"]);
    drop(served);
    shell.run(&format!("{SERVE} --store {url}")).has(1, &["referee migrate data"]);
    shell.run(&format!("referee migrate data {url}")).has(0, &["3 logs and 11 entries", "data is now read-only"]);
    assert!(shell.serve("").client.submit(&third).unwrap_err().to_string().contains("read-only"));

    let served = shell.serve(&format!("--store {url}"));
    assert_eq!(everything(&served), before);
    served.client.submit(&third).unwrap();
    let before = everything(&served);
    let back = format!("referee migrate {url} data --key data/referee.key");
    shell.run(&back).has(1, &["stop every referee"]);
    assert!(served.terminate().success());
    shell.run(&format!("referee migrate data {url}")).has(1, &["a referee may depend on it"]);
    shell.run(&back).has(0, &["12 entries, 1 of them new"]);

    let served = shell.serve("");
    assert_eq!(everything(&served), before);
    games[1].play(&served.client, "Nc6");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_benchmark_leaves_the_database_as_it_was() {
    let shell = Shell::on_postgres();
    let bench = format!("referee bench shared --games 4 --plies 6 --store {}", shell.cluster.as_ref().unwrap().url());
    shell.run(&bench).has(0, &["one process", "each move at the next"]);
    drop(shell.serve(""));
    shell.run(&bench).has(1, &["give the benchmark an empty database"]);
}
