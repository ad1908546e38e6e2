//! An honest referee behind a proxy, which answers in its place while it is away.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use client::Client;

use crate::harness::{Game, Shell, eventually};
use crate::witnesses::stand_in_for_paths;

/// The URL of a proxy that passes the path and the referee's answer through `answer`.
pub fn proxy(referee: &Client, answer: impl Fn(&str, String) -> (u16, String) + Send + Clone + 'static) -> String {
    let client = referee.clone();
    stand_in_for_paths(move |path, _| answer(path, String::from_utf8(client.get(path).unwrap()).unwrap()))
}

/// The URL of a proxy that answers the first requests for a checkpoint with `status`.
fn down_at_first(referee: &Client, status: u16) -> String {
    let asked = Arc::new(AtomicUsize::new(0));
    proxy(referee, move |path, text| {
        // The client tries a request four times by itself, so the follower is told of one failure.
        let is_down = path.ends_with("/checkpoint") && asked.fetch_add(1, SeqCst) < 4;
        if is_down { (status, "<h1>Away</h1>".to_owned()) } else { (200, text) }
    })
}

#[test]
fn a_follower_waits_while_the_proxy_cannot_reach_the_referee() {
    let shell = Shell::new();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    game.play(&served.client, "f3 e5 g4 Qh4#");
    for status in [429, 502, 503, 504] {
        let url = down_at_first(&served.client, status);
        let of_log = format!("referee audit {url} --log {} --follow --key data/format.json", game.log);
        shell.run(&of_log).has(0, &["waiting", &format!("a proxy answered HTTP {status}"), "sound"]);
    }
}

#[test]
fn a_follower_of_every_log_waits_too() {
    let shell = Shell::new();
    let served = shell.serve("");
    Game::new(&served.client).play(&served.client, "f3 e5 g4 Qh4#");
    let url = down_at_first(&served.client, 502);
    let _follower =
        shell.start(&format!("echo {url}; exec referee audit {url} --all --follow --key data/format.json >seen"));
    eventually(|| shell.run("grep -q sound: seen").code == 0);
}

#[test]
fn a_follower_blames_the_referee_for_denying_a_log_and_not_for_failing() {
    let shell = Shell::new();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    for (status, body, exit, words) in [(500, "", 2, "HTTP 500"), (404, r#"{"code":"not_found"}"#, 1, "is withheld")] {
        let url =
            proxy(
                &served.client,
                move |path, text| if path.ends_with("/checkpoint") { (status, body.into()) } else { (200, text) },
            );
        shell
            .run(&format!("referee audit {url} --log {} --follow --key data/format.json", game.log))
            .has(exit, &[words]);
    }
}

#[test]
fn a_download_that_is_cut_short_is_neither_saved_nor_judged() {
    let shell = Shell::new();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    game.play(&served.client, "e4 e5");
    let (log, whole) = (game.log, served.export(game.log));
    for length in [0, whole.len() / 2, whole.trim_end().rfind('\n').unwrap() + 1, whole.len() - 2] {
        let url = proxy(&served.client, move |path, text| {
            (200, if path == format!("/v1/logs/{log}/export") { text[..length].to_owned() } else { text })
        });
        let stopped = ["the download stopped"];
        shell.run(&format!("referee audit {url} --log {log} --key data/format.json")).has(2, &stopped);
        shell.run(&format!("contract export --url {url} --log {log} -o log.jsonl")).has(1, &stopped);
        shell.run(&format!("contract export --url {url} --all -o saved")).has(1, &stopped);
        assert_eq!(shell.run("find . -name '*.jsonl' -not -path './data/*'").stdout, "");
    }
}
