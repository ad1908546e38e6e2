//! Floating commits and declines over HTTP, in the client, and in copies of a store.

use client::{Client, Consent};
use contract_lang::{Action, Version};
use ledger::{Charter, Commit, LogId};
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::harness::{Game, Served, Shell};
use crate::stand_in::{Reply, StandIn};
use crate::treasury::{Treasury, code, key, signed};

#[test]
fn a_status_gives_the_version_and_the_referees_time() {
    let shell = Shell::new();
    let served = shell.serve("");
    let old = Game::new(&served.client).log;
    let new = Treasury::found(&served.client, 10).log;
    for (log, version) in [(old, Version::One), (new, Version::Two)] {
        let before = referee::system_time();
        let status = served.client.log_status(log).unwrap();
        assert_eq!(status.version, version);
        assert!((before..=referee::system_time()).contains(&status.time));
    }
    assert_eq!(served.client.log_status(old).unwrap().game.as_ref().unwrap().takebacks, 0);
}

#[test]
fn each_answer_to_a_decline_has_its_status_and_members() {
    let shell = Shell::new();
    let served = shell.serve("");
    let treasury = Treasury::found(&served.client, 10);
    let post = |route: &str, envelope: ledger::Envelope| {
        let answer = served.ask(&format!("POST /v1/logs/{}/{route}", envelope.commit.log()), "", &envelope.to_bytes());
        let document = answer.json();
        json!([answer.status, document["code"], document["index"], document["key"]])
    };
    let payment = treasury.payment("");
    let ann = key("ann");
    assert_eq!(post("declines", payment.declined_by(&ann)), json!([201, null, 2, null]));
    assert_eq!(post("declines", payment.declined_by(&ann)), json!([200, null, 2, null]));
    assert_eq!(post("declines", signed(&payment, "ann")), json!([401, "bad_signature", null, ann.public()]));
    assert_eq!(post("declines", signed(&payment, "ann bob")), json!([400, "malformed", null, null]));
    assert_eq!(post("declines", payment.declined_by(&key("x"))), json!([422, "not_a_member", null, null]));
    for route in ["commits", "check"] {
        assert_eq!(post(route, signed(&payment, "ann bob")), json!([422, "withdrawn", null, ann.public()]));
    }
    assert_eq!(post("commits", signed(&payment, "bob cy")), json!([201, null, 3, null]));
    assert_eq!(post("declines", payment.declined_by(&ann)), json!([409, "already_accepted", 3, null]));

    let expired = payment.with_expiry(1).unwrap();
    assert_eq!(post("declines", expired.declined_by(&ann)), json!([422, "expired", null, null]));
    for (log, contract) in [(LogId([7; 32]), "main"), (treasury.log, "other")] {
        let astray = Commit::floating(log, contract, 1, vec![Action::named("PAY")]).unwrap();
        assert_eq!(post("declines", astray.declined_by(&ann)), json!([404, "not_found", null, null]));
    }
    let game = Game::new(&served.client);
    let of_version_1 = game.prepare(&served.client, "e4").commit.declined_by(game.keys("white")[0]);
    assert_eq!(post("declines", of_version_1), json!([400, "malformed", null, null]));
    assert!(served.ask("GET /openapi.json", "", b"").json()["paths"]["/v1/logs/{log}/declines"]["post"].is_object());
}

on_both_stores!(signatures_and_declines_outlast_the_process, a_restored_copy_remembers_declines_and_floating_commits);

fn signatures_and_declines_outlast_the_process(shell: Shell) {
    let served = shell.serve("");
    let treasury = Treasury::found(&served.client, 10);
    let payment = treasury.payment("");
    served.client.submit(&signed(&payment, "ann")).unwrap_err();
    let declined = served.client.decline(&payment, &key("ann")).unwrap();
    served.client.submit(&signed(&payment, "bob")).unwrap_err();
    served.client.submit(&signed(&treasury.payment("another"), "ann bob")).unwrap();
    drop(served);

    let served = shell.serve("");
    let client = &served.client;
    client.verify_decline_receipt(treasury.log, &declined, &client.identity().unwrap().public_key).unwrap();
    let proposals = client.whole_contract(treasury.log, "main").unwrap().proposals;
    assert_eq!(proposals.len(), 1);
    assert_eq!(proposals[0].declined, [key("ann").public()]);
    assert!(proposals[0].envelope.signatures.keys().eq([&key("bob").public()]));
    assert!(client.contract_without_proposals(treasury.log, "main").unwrap().proposals.is_empty());
    client.submit(&signed(&payment, "cy")).unwrap();
}

fn a_restored_copy_remembers_declines_and_floating_commits(mut shell: Shell) {
    let served = shell.serve("");
    let treasury = Treasury::found(&served.client, 2);
    let early = signed(&treasury.payment("early"), "ann bob");
    let late = signed(&treasury.payment("late"), "ann bob");
    let withdrawn = treasury.payment("withdrawn");
    served.client.submit(&early).unwrap();
    shell.run(&format!("referee backup {} backup", shell.store())).has(0, &[]);
    served.client.submit(&late).unwrap();
    served.client.decline(&withdrawn, &key("ann")).unwrap();
    shell.write("log.jsonl", served.export(treasury.log));
    drop(served);

    shell.variables.clear();
    shell.run("rm -r data && mv backup data && referee restore data log.jsonl").has(0, &["2 of them recovered"]);
    let served = shell.serve("");
    assert!([early, late].iter().all(|envelope| served.client.submit(envelope).unwrap().repeated));
    assert_eq!(code(served.client.submit(&signed(&withdrawn, "ann bob"))), "withdrawn");
    let beyond_the_budget = served.client.submit(&signed(&withdrawn, "bob cy")).unwrap_err();
    assert_eq!(beyond_the_budget.problem().unwrap().rules[0].name, "daily");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn pooled_signatures_migrate_there_and_back() {
    let shell = Shell::new();
    let cluster = Cluster::new();
    let url = cluster.url();
    let served = shell.serve("");
    let treasury = Treasury::found(&served.client, 10);
    let payments = ["there", "back"].map(|nonce| treasury.payment(nonce));
    served.client.submit(&signed(&payments[0], "ann")).unwrap_err();
    drop(served);

    shell.run(&format!("referee migrate data {url}")).has(0, &[]);
    let served = shell.serve(&format!("--store {url}"));
    served.client.submit(&signed(&payments[0], "bob")).unwrap();
    served.client.submit(&signed(&payments[1], "ann")).unwrap_err();
    assert!(served.terminate().success());

    shell.run(&format!("referee migrate {url} data --key data/referee.key")).has(0, &[]);
    let served = shell.serve("");
    served.client.submit(&signed(&payments[1], "bob")).unwrap();
    assert!(served.client.whole_contract(treasury.log, "main").unwrap().proposals.is_empty());
}

/// Serves the version 1 folder of the fixture with these flags, and starts a log of version 2 beside its log.
fn takes_version_2_beside_the_old_log(shell: &Shell, flags: &str) {
    let served = shell.serve(flags);
    let old = served.client.logs(0).unwrap().logs[0].log;
    assert_eq!(served.export(old), shell.read("export.jsonl"));
    let payment = Treasury::found(&served.client, 10).payment("");
    served.client.submit(&signed(&payment, "ann")).unwrap_err();
    served.client.submit(&signed(&payment, "bob")).unwrap();
}

fn with_released_folder() -> Shell {
    let shell = Shell::new();
    let archive = crate::harness::root().join("tests/fixtures/folder-v1.tar.gz");
    shell.run(&format!("tar -xzf '{}'", archive.display())).has(0, &[]);
    shell
}

#[test]
fn a_folder_of_the_release_takes_logs_of_version_2() {
    takes_version_2_beside_the_old_log(&with_released_folder(), "");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_of_the_release_takes_logs_of_version_2() {
    let shell = with_released_folder();
    let cluster = Cluster::new();
    let format: Value = serde_json::from_str(&shell.read("data/format.json")).unwrap();
    let [origin, public_key] = ["origin", "public_key"].map(|member| format[member].as_str().unwrap());
    cluster.sql(include_str!("../fixtures/schema-v1.sql"));
    cluster.sql(&format!("INSERT INTO countersign_referee VALUES (true, 1, '{origin}', '{public_key}')"));
    shell.run(&format!("referee migrate data {}", cluster.url())).has(0, &[]);
    takes_version_2_beside_the_old_log(&shell, &format!("--store {}", cluster.url()));
}

#[test]
fn a_floating_draft_is_reviewed_against_the_latest_state() {
    let shell = Shell::new();
    let served = shell.serve("");
    let client = &served.client;
    let treasury = Treasury::found(client, 10);
    let removal = treasury.floating(vec![Action::delete("/team/cy.id").unwrap()]);
    let mut draft = signed(&removal, "ann");
    assert!(matches!(client.cosign(&mut draft, [&key("bob")], Consent::Withheld), Err(client::Error::NeedsConsent(_))));
    client.cosign(&mut draft, [&key("bob")], Consent::Given).unwrap();

    let payment = treasury.payment("");
    client.submit(&signed(&payment, "ann bob")).unwrap();
    client.submit(&draft).unwrap();
    let has_cy = |(contract, _): (contract_lang::Contract, bool)| contract.state().get("/team/cy.id").is_some();
    assert!(has_cy(client.replay(treasury.log, "main", Some(payment.id())).unwrap()));
    assert!(!has_cy(client.replay_latest(treasury.log, "main").unwrap()));
}

/// A stand-in for `served`, which has the true key, charter and checkpoint of `log`, and then shows `entries`.
fn showing(served: &Served, log: LogId, entries: &[Value]) -> StandIn {
    StandIn::start([
        Reply::Document(served.ask("GET /v1/key", "", b"").json()),
        Reply::Document(json!({"entries": [entries[0]], "next": 1})),
        Reply::Raw(served.client.checkpoint(log).unwrap()),
        Reply::Document(json!({"entries": entries, "next": null})),
    ])
}

#[test]
fn a_floating_head_does_not_let_a_referee_show_another_history() {
    let shell = Shell::new();
    let served = shell.serve("");
    let treasury = Treasury::found(&served.client, 10);
    let payments = ["first", "second", "head"].map(|nonce| treasury.payment(nonce));
    for payment in &payments {
        served.client.submit(&signed(payment, "ann bob")).unwrap();
    }
    let replay_of = |entries: &[Value]| {
        let stand_in = showing(&served, treasury.log, entries);
        let client = Client::new(stand_in.url.trim_end_matches("/v1")).unwrap().with_retries(0);
        client.replay(treasury.log, "main", Some(payments[2].id())).map(drop).map_err(|error| error.to_string())
    };
    let mut entries: Vec<Value> =
        served.export(treasury.log).lines().take(5).map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(replay_of(&entries), Ok(()));

    // Every signature and verdict is good in this order too, and the head is the same.
    entries.swap(2, 3);
    assert!(replay_of(&entries).unwrap_err().contains("not those of its checkpoint"));

    let mistaken = served.client.clone().with_referee_key(key("another").public());
    assert!(mistaken.replay_latest(treasury.log, "main").unwrap_err().to_string().contains("checkpoint"));
}

#[test]
fn a_client_drafts_floating_moves_that_count_takebacks() {
    use referee::chess::{Board, Declaration, Options, Team};

    let shell = Shell::new();
    let served = shell.serve("");
    let client = &served.client;
    let sides = ["white", "black"];
    let teams = sides.map(|side| Team::insecure(&Board::default(), side.parse().unwrap(), "floating"));
    let founders = sides.into_iter().zip(teams.iter().map(|team| team.founder.public()));
    let charter = Charter::new("game", founders, Some(Options::default().to_json())).unwrap();
    let log = client.create(&charter.with_version(Version::Two).unwrap()).unwrap();
    for (side, team) in sides.into_iter().zip(&teams) {
        let founding = Commit::new(log, side, None, team.founding(4).unwrap()).unwrap();
        client.submit(&founding.signed_by([&team.founder])).unwrap();
    }
    let draft = |san| {
        let commit = client.log_status(log).unwrap().draft_floating_move(san, std::time::Duration::from_secs(600));
        commit.unwrap().signed_by(teams[0].keys.values())
    };
    let lost = draft("d4");
    client.submit(&draft("e4")).unwrap();
    for (side, declaration) in [Declaration::OfferTakeback, Declaration::AcceptTakeback].into_iter().enumerate() {
        let status = client.status(log).unwrap();
        let commit = status.draft_declaration(sides[side], declaration.name()).unwrap();
        client.submit(&commit.signed_by(teams[side].keys.values())).unwrap();
    }
    assert_eq!(code(client.submit(&lost)), "illegal_move");
    client.submit(&draft("d4")).unwrap();
}
