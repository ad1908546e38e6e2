//! A referee on a PostgreSQL primary with a synchronous standby tells nobody of a row that the standby lacks.
//!
//! These tests never wait for time to pass. A request either gets its answer or is seen to wait for the standby, and
//! that wait is then cancelled, which must turn the answer into 503.

use std::io::ErrorKind;
use std::net::TcpStream;

use ledger::store::Store;
use ledger::store::postgres::PostgresStore;
use ledger::{Charter, Envelope, SecretKey};

use crate::cluster::Cluster;
use crate::harness::{Game, Response, Served, Shell, eventually, response};
use crate::trust::witness;

/// The sessions whose commit is waiting for the standby.
const WAITING: &str = "FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND backend_type = 'client backend'";

fn primary(shell: &Shell) -> &Cluster {
    shell.cluster.as_ref().unwrap()
}

fn until_a_commit_waits(primary: &Cluster) {
    eventually(|| primary.value(&format!("SELECT count(*) {WAITING}")) != "0");
}

fn cancel_waits(primary: &Cluster) {
    primary.sql(&format!("SELECT pg_cancel_backend(pid) {WAITING}"));
}

fn is_answered(request: &TcpStream) -> bool {
    request.set_nonblocking(true).unwrap();
    let peeked = request.peek(&mut [0]);
    request.set_nonblocking(false).unwrap();
    !peeked.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

/// The answer to a request, when every wait for the standby is cancelled.
fn answer_without_standby(primary: &Cluster, request: TcpStream) -> Response {
    eventually(|| {
        cancel_waits(primary);
        is_answered(&request)
    });
    response(request)
}

#[track_caller]
fn assert_unavailable(primary: &Cluster, request: TcpStream) {
    let answer = answer_without_standby(primary, request);
    assert_eq!(answer.status, 503, "{}", answer.body);
}

fn send_commit(served: &Served, envelope: &Envelope) -> TcpStream {
    served.send(&format!("POST /v1/logs/{}/commits", envelope.commit.log()), "", &envelope.to_bytes())
}

fn until_healthy(served: &Served) {
    eventually(|| served.ask("GET /healthz", "", b"").status == 200);
}

/// Without its standby the referee is not healthy, but it can learn from the primary that a log does not exist.
fn until_connected(served: &Served) {
    eventually(|| served.ask(&format!("GET /v1/logs/{}", "0".repeat(64)), "", b"").status == 404);
}

/// Leaves `envelope` in a row that the primary shows and the standby lacks, by a restart during the wait.
fn strand_by_restart(primary: &Cluster, served: &Served, envelope: &Envelope, mode: &str) {
    let request = send_commit(served, envelope);
    until_a_commit_waits(primary);
    primary.stop(mode);
    primary.start("");
    assert_unavailable(primary, request);
    until_connected(served);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_row_that_a_failover_loses_never_had_a_receipt() {
    for mode in ["fast", "immediate"] {
        let shell = Shell::on_postgres();
        let primary = primary(&shell);
        let standby = primary.synchronous_standby();
        let served = shell.serve("");
        let game = Game::new(&served.client);
        let kept = game.prepare(&served.client, "e4");
        let first_answer = served.client.submit(&kept).unwrap();
        let lost = game.prepare(&served.client, "e5");
        let rival = game.prepare(&served.client, "c5");

        served.settle_register();
        standby.stop("fast");
        strand_by_restart(primary, &served, &lost, mode);
        let rows = format!("SELECT count(*) FROM countersign_entries WHERE log = '\\x{}'", game.log);
        assert_eq!(primary.value(&rows), "5");
        assert_unavailable(primary, send_commit(&served, &lost));

        primary.fail_over_to(standby);
        until_healthy(&served);
        assert_eq!(primary.value(&rows), "4");
        assert_eq!(served.client.submit(&rival).unwrap().index, 4);
        assert_eq!(served.client.submit(&kept).unwrap().receipt, first_answer.receipt);
        shell.audit_all("").has(0, &["sound"]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_process_shows_a_row_until_the_standby_has_it() {
    let shell = Shell::on_postgres();
    let primary = primary(&shell);
    let standby = primary.synchronous_standby();
    let writer = shell.serve("");
    let reader = shell.serve("");
    let game = Game::new(&writer.client);
    let e4 = game.prepare(&reader.client, "e4");
    let d4 = game.prepare(&reader.client, "d4");

    writer.settle_register();
    standby.stop("fast");
    strand_by_restart(primary, &writer, &e4, "immediate");
    until_connected(&reader);
    let newcomer = shell.serve("");
    for served in [&writer, &reader, &newcomer] {
        for route in ["", "/checkpoint", "/export", "/entries", "/events", "/tile/0/000.p/4", "/contracts/white"] {
            assert_unavailable(primary, served.send(&format!("GET /v1/logs/{}{route}", game.log), "", b""));
        }
        assert_unavailable(primary, served.send("GET /v1/logs", "", b""));
        assert_unavailable(primary, served.send(&format!("POST /v1/logs/{}/check", game.log), "", &e4.to_bytes()));
        assert_unavailable(primary, send_commit(served, &e4));
        // Even a rival commit gets no verdict, because refusing it would name the stranded commit as the head.
        assert_unavailable(primary, send_commit(served, &d4));
    }

    // The commit is acknowledged when the standby is back, and its receipt survives a failover.
    standby.start("");
    until_healthy(&newcomer);
    let receipt = response(send_commit(&newcomer, &e4)).json()["receipt"].take();
    standby.stop("immediate");
    primary.fail_over_to(standby);
    until_healthy(&reader);
    let again = reader.client.submit(&e4).unwrap();
    assert!(again.repeated);
    assert_eq!(receipt, again.receipt);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_wait_that_is_cancelled_or_terminated_acknowledges_nothing() {
    let shell = Shell::on_postgres();
    let primary = primary(&shell);
    let standby = primary.synchronous_standby();
    // Unless the referee overrides it, this setting hides the warning that a wait was cancelled.
    primary.sql("ALTER ROLE referee SET client_min_messages = error");
    let served = shell.serve("");
    let moves = ["cancelled", "terminated", "refused"]
        .map(|nonce| Game::create(&served.client, nonce, &Default::default()))
        .map(|game| game.prepare(&served.client, "e4"));
    let [cancelled, terminated, mut refused] = moves;
    refused.signatures = refused.signatures.into_iter().take(1).collect();
    let charter = Charter::new("new", [("main", SecretKey::insecure("founder").public())], None).unwrap();
    served.settle_register();
    standby.stop("fast");

    // The referee sends the statement again on a new connection, where it finds its own row.
    let request = send_commit(&served, &terminated);
    until_a_commit_waits(primary);
    primary.sql(&format!("SELECT pg_terminate_backend(pid) {WAITING}"));
    assert_unavailable(primary, request);

    // The first round writes the rows, and the second finds them there.
    for _ in 0..2 {
        assert_unavailable(primary, send_commit(&served, &cancelled));
        assert_unavailable(primary, send_commit(&served, &refused));
        assert_unavailable(primary, served.send("POST /v1/logs", "", &charter.to_bytes()));
    }
    assert!(shell.read("referee.log").contains("may not have reached its synchronous standbys"));

    standby.start("");
    assert_eq!(served.client.submit(&cancelled).unwrap().index, 3);
    assert_eq!(served.client.submit(&terminated).unwrap().index, 3);
    assert_eq!(response(send_commit(&served, &refused)).status, 422);
    assert_eq!(served.ask("POST /v1/logs", "", &charter.to_bytes()).status, 200);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn watchers_and_witnesses_hear_nothing_of_a_row_that_is_lost() {
    let shell = Shell::on_postgres();
    let primary = primary(&shell);
    let standby = primary.synchronous_standby();
    let writer = shell.serve("");
    shell.write("referee.json", writer.ask("GET /v1/key", "", b"").body);
    let witness = witness(&shell, "referee.json", "127.0.0.1:0");
    let reader = shell.serve(&format!("--witness {} witness/witness.vkey", witness.client.url()));
    let game = Game::new(&writer.client);
    let lost = game.prepare(&writer.client, "e4");
    let rival = game.prepare(&writer.client, "d4");
    let checkpoint = format!("GET /v1/logs/{}/checkpoint", game.log);
    let mut events = reader.client.events(game.log, 3).unwrap();
    // This stream waits for a later entry. While it is open, the reader keeps the log in memory, and with it the
    // notification of the entry that is about to be lost.
    let mut later_events = reader.client.events(game.log, 4).unwrap();

    // PostgreSQL sends the notification of a commit even if its wait was cancelled.
    writer.settle_register();
    standby.stop("fast");
    answer_without_standby(primary, send_commit(&writer, &lost));
    std::thread::scope(|scope| {
        let watcher = scope.spawn(|| events.next());
        eventually(|| {
            cancel_waits(primary);
            watcher.is_finished()
        });
        assert!(watcher.join().unwrap().is_none_or(|event| event.is_err()), "the watcher was sent the entry");
    });
    assert_unavailable(primary, reader.send(&checkpoint, "", b""));

    primary.fail_over_to(standby);
    until_healthy(&writer);
    until_healthy(&reader);
    let mut events = reader.client.events(game.log, 3).unwrap();
    writer.client.submit(&rival).unwrap();
    game.play(&writer.client, "d5");
    assert_eq!(events.next().unwrap().unwrap().ruling.unwrap()["san"], "d4");
    assert_eq!(later_events.next().unwrap().unwrap().ruling.unwrap()["san"], "d5");
    let signatures = reader.ask(&checkpoint, "", b"").body.matches('—').count();
    assert_eq!(signatures, 2, "the witness declined: {}", shell.read("referee.log"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_weaker_synchronous_commit_still_waits_for_the_standby() {
    let shell = Shell::on_postgres();
    let primary = primary(&shell);
    let standby = primary.synchronous_standby();
    // Nothing in the referee's wait needs a superuser.
    primary.sql("CREATE ROLE plain LOGIN; GRANT CREATE ON SCHEMA public TO plain");
    let url = primary.url().replace("referee@", "plain@");
    let by_url = shell.serve(&format!("--store '{url}?options=-c%20synchronous_commit%3Dlocal'"));
    primary.sql("ALTER ROLE plain SET synchronous_commit = local");
    let by_role = shell.serve(&format!("--store {url}"));
    let for_url = Game::create(&by_role.client, "url", &Default::default()).prepare(&by_url.client, "e4");
    let for_role = Game::create(&by_url.client, "role", &Default::default()).prepare(&by_role.client, "e4");

    // With `remote_write` a commit also waits for the standby, though not for its disk. Watching for a wait cannot
    // tell the two apart, so a trigger records the session's setting.
    primary.sql(
        "ALTER ROLE referee SET synchronous_commit = remote_write;
         CREATE TABLE seen (setting text);
         CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             INSERT INTO seen VALUES (current_setting('synchronous_commit')); RETURN NULL;
         END $$;
         CREATE TRIGGER note AFTER INSERT ON countersign_logs FOR EACH ROW EXECUTE FUNCTION note()",
    );
    Game::new(&shell.serve("").client);
    assert_eq!(primary.value("SELECT setting FROM seen"), "on");

    by_url.settle_register();
    standby.stop("fast");
    assert_unavailable(primary, send_commit(&by_url, &for_url));
    assert_unavailable(primary, send_commit(&by_role, &for_role));

    primary.stop("fast");
    primary.start("-c max_wal_senders=0");
    let refusal = shell.try_start("exec referee serve --data data --listen 127.0.0.1:0 2>refusal.log");
    assert!(refusal.is_err() && shell.read("refusal.log").contains("max_wal_senders = 0"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_is_known_to_be_on_the_standby_is_read_without_it() {
    let shell = Shell::on_postgres();
    let primary = primary(&shell);
    let standby = primary.synchronous_standby();
    let writer = shell.serve("");
    let reader = shell.serve("");
    let game = Game::new(&writer.client);
    let e4 = game.prepare(&writer.client, "e4");
    writer.client.submit(&e4).unwrap();
    let export = reader.export(game.log);

    writer.settle_register();
    standby.stop("fast");
    for served in [&writer, &reader] {
        assert_eq!(answer_without_standby(primary, send_commit(served, &e4)).status, 200);
        assert_eq!(served.export(game.log), export);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_store_itself_reads_and_finds_only_what_the_standby_has() {
    let shell = Shell::on_postgres();
    let primary = primary(&shell);
    let standby = primary.synchronous_standby();
    let served = shell.serve("");
    let stranded = Game::new(&served.client).prepare(&served.client, "e4");
    let commit = &stranded.commit;
    served.settle_register();
    standby.stop("fast");
    answer_without_standby(primary, send_commit(&served, &stranded));

    let store = PostgresStore::open(primary.url().parse().unwrap()).unwrap();
    std::thread::scope(|scope| {
        let reads = scope.spawn(|| {
            assert!(store.size(&commit.log()).is_err());
            assert!(store.read(&commit.log(), 3..4).is_err());
            assert!(store.find(&commit.log(), &commit.id()).is_err());
        });
        eventually(|| {
            cancel_waits(primary);
            reads.is_finished()
        });
    });
    standby.start("");
    assert_eq!(store.find(&commit.log(), &commit.id()), Ok(Some(3)));
}
