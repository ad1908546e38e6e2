//! A referee whose clock has jumped, and the audit of the times that one wrote.
//!
//! The binaries run on this machine's clock. So the wrong clock is that of a referee in the test's own process.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Instant;

use ledger::store::postgres::PostgresStore;
use ledger::store::{DataFolder, SledStore};
use ledger::{Charter, Notary, SecretKey};
use referee::chess::Options;
use referee::http::{Access, Limits, Server};
use referee::{Clock, ClockLimits, Referee, system_time};

use crate::harness::{Game, Served, Shell, eventually};
use crate::trust::witness;

on_both_stores!(a_start_a_year_later_writes_nothing_until_it_is_confirmed);

const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;
const YEAR: i64 = 365 * DAY;
const CONFIRM: &str = "--confirm $(date -u +%FT%RZ)";

fn ahead_by(milliseconds: i64) -> Clock {
    Arc::new(move || system_time().saturating_add_signed(milliseconds))
}

fn steady_clock() -> Clock {
    let started = Instant::now();
    Arc::new(move || started.elapsed().as_millis() as u64)
}

fn referee_in_folder(shell: &Shell, name: &str) -> Referee {
    let folder = DataFolder::open_or_create(&shell.path(name), None).unwrap();
    Referee::new(folder.notary().unwrap(), Arc::new(SledStore::open(folder).unwrap()))
}

/// A referee in this process, on the store that the shell's referees use.
fn library_referee(shell: &Shell) -> Referee {
    let Some(cluster) = &shell.cluster else { return referee_in_folder(shell, "data") };
    std::fs::create_dir_all(shell.path("data")).unwrap();
    let notary = Notary::new(SecretKey::load_or_create(&shell.path("data/referee.key")).unwrap(), None);
    let database: ledger::store::postgres::Database = cluster.url().parse().unwrap();
    database.claim(notary.origin(), &notary.public_key()).unwrap();
    Referee::new(notary, Arc::new(PostgresStore::open(database).unwrap()))
}

fn serve(referee: Referee) -> (Server, client::Client) {
    let mut server = Server::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    server.serve(Arc::new(referee), Access::default(), Limits::default());
    let client = client::Client::new(&server.url()).unwrap().with_retries(0);
    (server, client)
}

fn charter(nonce: &str) -> Charter {
    Charter::new(nonce, [("main", SecretKey::insecure("founder").public())], None).unwrap()
}

fn health(served: &Served) -> u16 {
    served.ask("GET /healthz", "", b"").status
}

/// The store has only its entries' times, as one of an earlier release has.
fn a_start_a_year_later_writes_nothing_until_it_is_confirmed(shell: Shell) {
    let (server, client) = serve(library_referee(&shell).with_clock(ahead_by(-YEAR)));
    let game = Game::create(&client, "timed", &Options { move_seconds: Some(600), ..Options::default() });
    let envelope = game.prepare(&client, "e4");
    drop(server);

    let served = shell.serve("");
    let answer = served.ask("GET /healthz", "", b"");
    assert_eq!((answer.status, &answer.json()["clock"]), (503, &"doubted".into()));
    assert!(answer.body.contains("365 days after the latest entry"), "{}", answer.body);
    // Commits that come together are judged as a batch, which has its own way to the store.
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let error = served.client.submit(&envelope).unwrap_err();
                let problem = error.problem().unwrap();
                assert_eq!((problem.status, problem.code.as_str()), (503, "busy"));
                assert!(problem.detail.contains("referee clock STORE --confirm"), "{error}");
            });
        }
    });
    assert_eq!(served.client.create(&charter("new")).unwrap_err().problem().unwrap().status, 503);
    assert!(served.ask("GET /metrics", "", b"").body.contains("countersign_clock_doubted 1"));

    let store = shell.cluster.as_ref().map_or("data".into(), |cluster| cluster.url());
    shell.run(&format!("referee clock {store} --confirm 2020-01-01T00:00Z")).has(2, &["nothing is confirmed"]);
    shell.run(&format!("referee clock {store} --confirm today")).has(2, &["with its zone"]);
    shell.run(&format!("referee clock {store}")).has(0, &["no time has been saved"]);
    assert_eq!((health(&served), served.client.status(game.log).unwrap().size), (503, 3));
    assert_eq!(shell.read("referee.log").matches("clock is in doubt").count(), 1);

    shell.run(&format!("referee clock {store} {CONFIRM}")).has(0, &["confirmed"]);
    eventually(|| health(&served) == 200);
    assert!(shell.read("referee.log").contains("trusted again"));
    assert_eq!(served.client.status(game.log).unwrap().size, 4, "White has forfeited");
    drop(served);
    assert_eq!(health(&shell.serve("")), 200);
}

#[test]
fn a_server_may_stop_for_a_weekend_and_not_for_a_month() {
    let shell = Shell::new();
    for (last_run, status) in [(-3 * DAY, 200), (-30 * DAY, 503), (HOUR, 503)] {
        let folder = DataFolder::open_or_create(&shell.path("data"), None).unwrap();
        folder.save_trusted_time(ahead_by(last_run)()).unwrap();
        drop(folder);
        assert_eq!(health(&shell.serve("")), status, "{last_run}");
    }
}

#[test]
fn saved_games_open_after_a_holiday_and_after_a_year_say_how() {
    let shell = Shell::new();
    let last_ran = |time| referee_in_folder(&shell, "my games/referee").store().save_trusted_time(time).unwrap();
    let list = "referee chess games --data 'my games'";
    last_ran(ahead_by(-60 * DAY)());
    shell.run(list).has(0, &[]);
    last_ran(ahead_by(-YEAR)());
    let refused = shell.run(list).has(1, &["365 days after the referee last ran"]);
    let (_, command) = refused.stderr.split_once("try again: ").unwrap();
    shell.run(command).has(0, &["confirmed"]);
    shell.run(list).has(0, &[]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn of_two_processes_only_the_one_with_the_right_clock_writes() {
    let shell = Shell::on_postgres();
    let offset = Arc::new(AtomicI64::new(HOUR));
    let wall: Clock = {
        let offset = offset.clone();
        Arc::new(move || system_time().saturating_add_signed(offset.load(Ordering::SeqCst)))
    };
    let other = library_referee(&shell).with_watched_clock(wall.clone(), steady_clock(), ClockLimits::SERVER);
    let refusal = |nonce| other.create(charter(nonce)).unwrap_err().to_string();
    assert!(refusal("first").contains("60 minutes after the time that its database keeps"));
    let served = shell.serve("");
    let game = Game::new(&served.client);
    assert!(other.check_clock().is_err());
    assert!(other.submit(game.log, game.prepare(&served.client, "e4")).is_err());
    game.play(&served.client, "d4");

    offset.store(0, Ordering::SeqCst);
    other.check_clock().unwrap();
    other.submit(game.log, game.prepare(&served.client, "d5")).unwrap();

    // A jump of one process leaves the other writing, and does not stop a new start.
    offset.store(DAY, Ordering::SeqCst);
    assert!(refusal("second").contains("had it not jumped") && other.check_clock().is_err());
    game.play(&served.client, "c4");
    assert_eq!(health(&shell.serve("")), 200);

    // A confirmation on the machine that jumped makes its time the shared one.
    other.store().save_trusted_time(wall()).unwrap();
    other.check_clock().unwrap();
    eventually(|| health(&served) == 503);
    assert!(served.ask("GET /healthz", "", b"").body.contains("24 hours before the time that its database keeps"));
}

#[test]
fn every_kind_of_audit_warns_of_entries_from_the_future() {
    let shell = Shell::new();
    let referee = library_referee(&shell).with_clock(ahead_by(YEAR));
    let witnessing = witness(&shell, "data/format.json", "127.0.0.1:0");
    let witness_key = shell.read("witness/witness.vkey").parse().unwrap();
    let remote = referee::RemoteWitness::new(witness_key, witnessing.client.url());
    let (server, client) = serve(referee.with_witnesses(vec![remote]));
    let game = Game::new(&client);
    shell.write("early.txt", client.checkpoint(game.log).unwrap());
    game.play(&client, "f3 e5 g4 Qh4");

    let audit = format!("referee audit {} --log {} --key data/format.json", client.url(), game.log);
    let witnessed = format!("{audit} --witness witness/witness.vkey");
    let by_own_clock = "365 days after the time by this machine's clock";
    let plain = shell.run(&audit).has(0, &["warning: entry 0 is dated", by_own_clock, "7 entries are ahead", "sound"]);
    assert!(!plain.stdout.contains("cosigned it"));
    shell.run(&format!("{witnessed} --checkpoint early.txt")).has(0, &[by_own_clock, "cosigned it"]);
    let followed = shell.run(&format!("{witnessed} --follow")).has(0, &["sound"]);
    assert_eq!(followed.stderr.matches("warning: entry 0").count(), 2, "{}", followed.stderr);
    assert_eq!(followed.stdout.matches("7 entries are ahead").count(), 2, "{}", followed.stdout);

    let report = shell.run(&format!("{witnessed} --json")).has(0, &[]).json();
    let [own, witnessed] = &report["logs"][0]["time_warnings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(report["sound"] == true && own["witness"].is_null() && witnessed["witness"].is_string(), "{report}");
    assert!(own["entries"] == 7 && witnessed["entries"] == 7 && witnessed["first_entry"] == 0, "{report}");
    drop(server);
    shell.run("referee audit data").has(0, &[by_own_clock]);
}

#[test]
fn an_honest_log_gets_no_warning() {
    let shell = Shell::new();
    Game::new(&shell.serve("").client);
    let report = shell.run("referee audit data --json").has(0, &[]).json();
    assert_eq!(report["logs"][0]["time_warnings"], serde_json::json!([]));
}
