//! Legal input costs the memory that the referee allows it, and no more.

use client::Client;
use contract_lang::Action;
use ledger::{Charter, Commit, LogId, SecretKey};
use serde_json::json;

use crate::harness::{Game, Served, Shell, eventually};

/// A log with the one contract `main`.
struct Solo<'a> {
    client: &'a Client,
    log: LogId,
}

impl<'a> Solo<'a> {
    fn create(served: &'a Served, nonce: &str) -> Self {
        let charter = Charter::new(nonce, [("main", SecretKey::insecure("founder").public())], None).unwrap();
        Self { client: &served.client, log: served.client.create(&charter).unwrap() }
    }

    fn commit(&self, actions: Vec<Action>) -> Result<client::Accepted, client::Error> {
        let head = self.client.status(self.log)?.contracts["main"].head;
        let commit = Commit::new(self.log, "main", head, actions).unwrap();
        self.client.submit(&commit.signed_by([&SecretKey::insecure("founder")]))
    }

    /// Commits `actions` of 0, 1, 2 and so on, until the log has no memory to spare. It gives how many passed.
    fn fill(&self, actions: impl Fn(usize) -> Vec<Action>) -> usize {
        let (count, error) = (0..).find_map(|number| Some((number, self.commit(actions(number)).err()?))).unwrap();
        let problem = error.problem().unwrap();
        assert!(problem.status == 503 && problem.detail.contains("--max-log-memory"), "{error}");
        count
    }
}

/// Gives the actions of the commit with a number.
type Growth<'a> = &'a dyn Fn(usize) -> Vec<Action>;

fn post_text(number: usize) -> Vec<Action> {
    vec![Action::post(format!("/v{number}.text"), "x".repeat(30_000)).unwrap()]
}

#[test]
fn each_kind_of_growth_stops_at_the_limit_of_a_log() {
    const LIMIT_MIB: u64 = 12;
    let once = "always([+post_to_path(/v/$k.text)] always([+post_to_path(/v/$k.text)] false))";
    let posts_of_names = |number: usize, count: usize, padding: usize| {
        let path = |name| format!("/v/n{number}_{name}{}.text", "x".repeat(padding));
        (0..count).map(|name| Action::post(path(name), "y").unwrap()).collect()
    };
    let kinds: [(&str, Growth<'_>); 4] = [
        ("small objects", &|number| {
            vec![Action::post(format!("/b{number}.json"), vec![json!({"n": 1}); 4000]).unwrap()]
        }),
        ("long names", &|number| posts_of_names(number, 1, 30_000)),
        ("many names", &|number| posts_of_names(number, 100, 0)),
        ("long rules", &|number| {
            let actions: Vec<String> = (0..200).map(|action| format!("+A{number}_{action}")).collect();
            vec![Action::rule(format!("long{number}"), format!("always([{}] false)", actions.join(" ")))]
        }),
    ];
    for (kind, actions) in kinds {
        let shell = Shell::new();
        let served = shell.serve(&format!("--max-log-memory {LIMIT_MIB}"));
        let solo = Solo::create(&served, kind);
        solo.commit((0..16).map(|number| Action::rule(format!("r{number}"), once)).collect()).unwrap();
        let before = served.peak_memory();
        assert!(solo.fill(actions) > 10, "{kind}");
        solo.client.get(&format!("/v1/logs/{}/contracts/main", solo.log)).unwrap();
        // A snapshot and an answer each add up to the log's size for a moment, and sled keeps the entries in its cache.
        let grown = served.peak_memory() - before;
        assert!(grown < 3 * LIMIT_MIB + 64, "{kind}: {grown} MiB");
        Game::new(&served.client).play(&served.client, "e4");
        drop(served);
        shell.audit_all("").has(0, &["sound"]);
    }
}

#[test]
fn one_contract_cannot_take_the_memory_of_another() {
    let shell = Shell::new();
    let served = shell.serve("--max-log-memory 4");
    let founder = SecretKey::insecure("founder");
    let charter = Charter::new("two", [("main", founder.public()), ("other", founder.public())], None).unwrap();
    let solo = Solo { client: &served.client, log: served.client.create(&charter).unwrap() };
    solo.fill(post_text);
    let commit = Commit::new(solo.log, "other", None, post_text(0)).unwrap();
    served.client.submit(&commit.signed_by([&founder])).unwrap();
}

#[test]
fn deletes_that_rules_remember_stop_too() {
    let shell = Shell::new();
    let served = shell.serve("--max-log-memory 4");
    let solo = Solo::create(&served, "deletes");
    let paths = |batch: usize| (0..50).map(move |name| format!("/v/n{batch}_{name}.num"));
    for batch in 0..80 {
        solo.commit(paths(batch).map(|path| Action::post(path, 1).unwrap()).collect()).unwrap();
    }
    let remembers = "always([+modifies(/v/$k.num)] always([+post_to_path(/v/$k.num)] false))";
    solo.commit((0..32).map(|number| Action::rule(format!("r{number}"), remembers)).collect()).unwrap();
    assert!(solo.fill(|batch| paths(batch).map(|path| Action::delete(path).unwrap()).collect()) > 5);
}

#[test]
fn open_logs_keep_within_their_memory_even_if_they_are_watched() {
    let shell = Shell::new();
    let served = shell.serve("--max-open-memory 2");
    let mut watched = Vec::new();
    for nonce in 0..6 {
        let solo = Solo::create(&served, &nonce.to_string());
        let events = solo.client.events(solo.log, 31).unwrap();
        for number in 0..30 {
            solo.commit(post_text(number)).unwrap();
        }
        watched.push((solo, events));
    }
    eventually(|| served.metric("open_log_bytes") <= 2 << 20);
    assert_eq!(served.metric("open_logs"), 6);
    for (solo, mut events) in watched {
        assert_eq!(solo.commit(post_text(30)).unwrap().index, 31);
        assert_eq!(events.next().unwrap().unwrap().index, 31);
    }
}

on_both_stores!(listing_logs_opens_only_those_that_have_no_summary);

fn listing_logs_opens_only_those_that_have_no_summary(shell: Shell) {
    // A log's summary is saved at the latest when it leaves memory.
    let served = shell.serve("--max-open-logs 0");
    let games = ["a", "b", "c"].map(|nonce| Game::create(&served.client, nonce, &Default::default()));
    games[1].play(&served.client, "e4 e5");
    let list = |served: &Served| served.ask("GET /v1/logs", "", b"").json();
    let before = list(&served);
    assert_eq!(before["logs"][1]["size"], 5);
    eventually(|| served.metric("open_logs") == 0);
    assert!(served.terminate().success());

    let served = shell.serve("");
    assert_eq!(list(&served), before);
    assert_eq!(served.metric("open_logs"), 0);
    games[1].play(&served.client, "Nf3");
    assert_eq!(list(&served)["logs"][1]["size"], 6);
}
