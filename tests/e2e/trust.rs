//! Witnesses, following a live log, forks, and holding a log to its rules and keys.

use std::sync::Arc;

use ledger::store::{MemoryStore, Record, Store};
use ledger::tree::{Frontier, StoredTree};
use ledger::{AddCheckpoint, LogId, Notary, SecretKey, WitnessKey};
use serde_json::json;

use crate::harness::{Game, Served, Shell};

pub fn witness(shell: &Shell, trust: &str, address: &str) -> Served {
    shell.start(&format!("exec referee witness --data witness --listen {address} --trust {trust} 2>>referee.log"))
}

#[test]
fn a_witness_speaks_c2sp_and_remembers() {
    let shell = Shell::new();
    let log = LogId([3; 32]);
    let notary = |phrase: &str, origin: &str| Notary::new(SecretKey::insecure(phrase), Some(origin.parse().unwrap()));
    let honest = notary("referee", "chess.example");
    let request = |notary: &Notary, version: &str, old: u64, size: u64| {
        let store = Arc::new(MemoryStore::default());
        let mut tree = Frontier::default();
        for index in 0..size {
            let hashes = tree.completed_by(format!("{version} {index}").as_bytes());
            tree.push(&hashes);
            store.append(&log, &[Record { index, commit: None, hashes, entry: Vec::new() }]).unwrap();
        }
        let proof = StoredTree::new(&*store, log).consistency(size, old).unwrap_or_default();
        AddCheckpoint { old, proof, note: notary.sign(log, size, tree.root()) }
    };
    let trust = format!("chess.example={}", honest.public_key());
    let served = witness(&shell, &trust, "127.0.0.1:0");
    let first = request(&honest, "true", 0, 5);
    let key = shell.read("witness/witness.vkey").parse::<WitnessKey>().unwrap();
    let answer = served.ask("POST /add-checkpoint", "", first.to_string().as_bytes());
    assert!(
        key.find(&first.note, &answer.body).is_some()
            && key.find(&request(&honest, "false", 0, 5).note, &answer.body).is_none()
    );

    drop(served);
    let served = witness(&shell, &trust, "127.0.0.1:0");
    for (sent, status) in [
        (request(&notary("referee", "other.example"), "true", 0, 9), 404),
        (request(&notary("impostor", "chess.example"), "true", 5, 9), 403),
        (request(&honest, "true", 6, 5), 400),
        (request(&honest, "true", 0, 9), 409),
        (request(&honest, "false", 5, 5), 422),
        (request(&honest, "false", 5, 9), 422),
        (request(&honest, "true", 5, 5), 200),
        (request(&honest, "true", 5, 9), 200),
    ] {
        let answer = served.ask("POST /add-checkpoint", "", sent.to_string().as_bytes());
        assert_eq!(answer.status, status, "{sent}");
        assert!(status != 409 || (answer.body == "5\n" && answer.head.contains("text/x.tlog.size")));
    }
    assert_eq!(served.ask("POST /add-checkpoint", "", b"old 00\n\n").status, 400);
}

/// A referee that has played 1. e4, with a copy of its folder from that moment in `copy`.
fn before_the_fork() -> (Shell, Game) {
    let shell = Shell::new();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    game.play(&served.client, "e4");
    assert!(served.terminate().success());
    shell.run("cp -r data copy").has(0, &[]);
    (shell, game)
}

#[test]
fn a_witness_does_not_cosign_a_second_history() {
    let (shell, game) = before_the_fork();
    let witnessing = witness(&shell, "data/format.json", "127.0.0.1:0");
    let flags = format!("--witness {} witness/witness.vkey", witnessing.client.url());
    let audit = |served: &Served| {
        shell.run(&format!(
            "referee audit {}/v1/logs/{} --key data/format.json --witness witness/witness.vkey",
            served.client.url(),
            game.log
        ))
    };
    let served = shell.serve(&flags);
    game.play(&served.client, "e5");
    // Nobody has asked for a checkpoint: the referee reports its growth by itself.
    shell
        .run(&format!(
            "for try in $(seq 300); do grep -qsx 5 witness/checkpoints-v1/{}* && exit; sleep 0.1; done; exit 1",
            game.log
        ))
        .has(0, &[]);
    audit(&served).has(0, &["cosigned by"]);

    drop(served);
    shell.run("rm -r data && mv copy data").has(0, &[]);
    let served = shell.serve(&flags);
    game.play(&served.client, "c5 Nf3");
    audit(&served).has(1, &["not cosigned by"]);
    assert!(shell.read("referee.log").contains("lost entries or forked"));
    drop(witnessing);
    game.play(&served.client, "d6");
}

#[test]
fn following_ends_with_the_game() {
    let shell = Shell::new();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    std::thread::scope(|scope| {
        let following = scope.spawn(|| {
            shell.run(&format!(
                "referee audit {} --log {} --follow --key data/format.json",
                served.client.url(),
                game.log
            ))
        });
        game.play(&served.client, "f3 e5 g4 Qh4");
        following.join().unwrap().has(0, &["2... Qh4#", "sound: 7 entries"]);
    });
}

/// A contract that any two of a, b and c can use, in which x held c's place for one payment.
fn with_a_key_swapped_and_put_back() -> (Shell, Served) {
    let mut shell = Shell::new();
    let served = shell.serve("");
    shell.variables.push(("COUNTERSIGN_URL", served.client.url().into()));
    shell.write("two.rules", "two: always(+threshold(2, /board))");
    shell.run("contract keygen a b c x founder && contract roster --under /board [abc].pub > roster.toml").has(0, &[]);
    let log = shell.run("contract create --contract main=founder.pub").has(0, &[]).stdout;
    shell.variables.push(("COUNTERSIGN_LOG", log.trim().into()));
    let script = r#"set -e
        commit() { contract draft $1 | contract sign - --accept-changes --key $2 | contract submit -; }
        contract found main --roster roster.toml --rules two.rules --key founder.key
        commit "--post /board/c.id=x.pub" "a.key b.key"
        commit "--action PAY" "a.key x.key"
        commit "--post /board/c.id=c.pub" "a.key b.key""#;
    shell.run(script).has(0, &["accepted as entry 4"]);
    (shell, served)
}

const AUDIT_LIVE: &str = "referee audit $COUNTERSIGN_URL --log $COUNTERSIGN_LOG --key data/format.json";

#[test]
fn a_swapped_key_fails_every_kind_of_audit() {
    let (shell, served) = with_a_key_swapped_and_put_back();
    let terms = "--rules two.rules --roster roster.toml";
    let fault = ["entry 2", "its /board/c.id is"];
    shell.run(&format!("{AUDIT_LIVE} {terms}")).has(1, &fault);
    shell.run(&format!("timeout 60 {AUDIT_LIVE} {terms} --follow")).has(1, &fault);
    shell
        .run(&format!("timeout 60 {AUDIT_LIVE} --rules mian=two.rules --follow"))
        .has(1, &["no contract named `mian`"]);
    assert!(served.terminate().success());
    shell.run(&format!("referee audit data {terms}")).has(1, &fault);
}

#[test]
fn a_swapped_key_is_listed_and_never_passes_for_the_member() {
    let (shell, _served) = with_a_key_swapped_and_put_back();
    let key = |name: &str| SecretKey::load(&shell.path(&format!("{name}.key"))).unwrap().public();
    let payment = format!("PAY  signed by a and c#2 ({:.8}…)\n", key("x"));
    let swap =
        format!("key replaced at entry 2: /board/c.id was c#1 ({:.12}…), then c#2 ({:.12}…)", key("c"), key("x"));
    shell.run("contract log").has(0, &[&payment]);
    shell.run(&format!("{AUDIT_LIVE} --rules two.rules")).has(0, &[&payment, &swap, "key replaced at entry 4"]);

    let main = shell.run(&format!("{AUDIT_LIVE} --json")).has(0, &[]).json()["logs"][0]["contracts"]["main"].take();
    let replaced = json!([
        {"entry": 2, "path": "/board/c.id", "old": key("c"), "new": key("x")},
        {"entry": 4, "path": "/board/c.id", "old": key("x"), "new": key("c")},
    ]);
    assert_eq!(main["replaced_keys"], replaced);
    assert_eq!(main["signers"][key("x").to_string()]["label"], "c#2");
    assert_eq!(main["signers"].get(key("c").to_string()), None);
}

#[test]
fn backing_two_proposals_is_counted_and_not_blamed() {
    let (shell, _served) = crate::commands::at_a_game();
    let backing = |san: &str, keys: &str| {
        shell.run(&format!("contract draft --move {san} | contract sign - --key {keys} | contract submit -"))
    };
    backing("d4", "white/king_e1.key white/queen_d1.key").has(1, &["refused by"]);
    backing("e4", "white/*_[de]?.key").has(0, &["1. e4"]);
    shell.run(AUDIT_LIVE).has(0, &["  2 keys backed more than one proposal for a move, 2 times in all\n"]);
}

#[test]
fn a_rewritten_history_leaves_a_proof_that_anyone_can_check() {
    // In the three cases, the second history is shorter than the first, equally long, and longer.
    for rewritten in ["c5", "c5 Nf3", "c5 Nf3 d6 d4"] {
        let (shell, game) = before_the_fork();
        let forked = shell.start("exec referee serve --data copy --listen 127.0.0.1:0 2>>referee.log");
        game.play(&forked.client, rewritten);
        drop(forked);
        let served = shell.serve("");
        game.play(&served.client, "e5 Nf3");
        let address = served.address().to_owned();
        std::thread::scope(|scope| {
            let following = scope.spawn(|| {
                shell.run(&format!(
                    "timeout 60 referee audit http://{address} --log {} --follow --key data/format.json >seen",
                    game.log
                ))
            });
            shell.run("for try in $(seq 300); do grep -qs Nf3 seen && exit; sleep 0.1; done; exit 1").has(0, &[]);
            drop(served);
            let _forked = shell.start(&format!("exec referee serve --data copy --listen {address} 2>>referee.log"));
            following.join().unwrap().has(1, &[]);
        });
        assert!(shell.read("seen").contains("history was rewritten"), "{}", shell.read("seen"));
        let check = |files: &str, key: &str| shell.run(&format!("referee audit --fork {files} --key {key}"));
        check("fork-*-a.txt fork-*-b.txt", "data/format.json").has(1, &["FORK PROVED"]);
        check("fork-*-b.txt fork-*-b.txt", "data/format.json").has(0, &["no fork"]);
        check("fork-*-a.txt fork-*-b.txt", &SecretKey::insecure("other").public().to_string())
            .has(2, &["not signed by the key"]);
        shell.run(&format!("sed '3s|.*|{}=|' fork-*-b.txt > forged", "A".repeat(43))).has(0, &[]);
        check("fork-*-a.txt forged", "data/format.json").has(2, &["proof does not lead"]);
    }
}
