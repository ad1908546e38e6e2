//! A PostgreSQL server that keeps its connections open and does not answer.

use ledger::Envelope;

use crate::harness::{Game, Served, Shell, eventually, response};

/// Sends many requests for one log at once. They wait in line for its lock, and a socket gives up after a minute.
fn assert_all_unavailable(served: &Served, envelope: &Envelope) {
    let commits = format!("POST /v1/logs/{}/commits", envelope.commit.log());
    let mut requests: Vec<_> = (0..40).map(|_| served.send(&commits, "", &envelope.to_bytes())).collect();
    requests.push(served.send("GET /healthz", "", b""));
    for request in requests {
        assert_eq!(response(request).status, 503);
    }
    assert_eq!(served.metric("writable"), 0);
}

fn assert_recovers(shell: &Shell, served: &Served, envelope: &Envelope) {
    eventually(|| served.ask("GET /healthz", "", b"").status == 200);
    assert_eq!(served.client.clone().with_retries(5).submit(envelope).unwrap().index, 3);
    assert!(shell.read("referee.log").contains("did not answer within"));
    shell.audit_all("").has(0, &["sound"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_frozen_server_is_503_until_it_thaws() {
    let shell = Shell::on_postgres();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    let e4 = game.prepare(&served.client, "e4");
    let frozen = shell.cluster.as_ref().unwrap().freeze();
    assert_all_unavailable(&served, &e4);
    assert_eq!(served.ask(&format!("GET /v1/logs/{}", game.log), "", b"").status, 503);
    drop(frozen);
    assert_recovers(&shell, &served, &e4);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_absent_standby_is_503_for_writes_and_leaves_no_session_waiting() {
    let shell = Shell::on_postgres();
    let primary = shell.cluster.as_ref().unwrap();
    let standby = primary.synchronous_standby();
    let served = shell.serve("");
    let quiet = Game::create(&served.client, "quiet", &Default::default());
    let e4 = Game::new(&served.client).prepare(&served.client, "e4");
    served.settle_register();
    standby.stop("fast");
    assert_all_unavailable(&served, &e4);
    eventually(|| served.client.status(quiet.log).is_ok());
    let waiting =
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND backend_type = 'client backend'";
    eventually(|| primary.value(waiting) == "0");
    standby.start("");
    assert_recovers(&shell, &served, &e4);
}
