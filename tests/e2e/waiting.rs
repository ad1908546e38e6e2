//! Many who wait on one game share the work for their answers, and each still gets its own.

use std::io::{BufRead, BufReader};

use ledger::{PublicKey, SecretKey};
use serde_json::{Value, json};

use crate::harness::{Game, Shell, eventually, response};

#[test]
fn each_waiter_at_a_board_is_told_what_it_would_be_told_alone() {
    let shell = Shell::new();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    let e4 = game.prepare(&served.client, "e4");
    let call = |name: &str, key: PublicKey, input: Value| {
        json!({"place": {"log": game.log}, "keys": [key], "name": name, "input": input}).to_string()
    };
    let stranger = |name| SecretKey::insecure(name).public();
    let [white, black] = ["white", "black"].map(|side| game.keys(side)[0].public());
    let mut calls: Vec<String> =
        [stranger("one"), white, black, stranger("two")].map(|key| call("watch", key, json!({"revision": "3"}))).into();
    calls.push(call("wait_for_turn", black, Value::Null));

    let waits: Vec<_> =
        calls.iter().cycle().take(50).map(|call| (call, served.send("POST /v1/board", "", call.as_bytes()))).collect();
    eventually(|| served.metric("http_connections") > 50);
    served.client.submit(&e4).unwrap();
    let mut sides = Vec::new();
    for (call, wait) in waits {
        let answer = response(wait).json();
        assert_eq!(answer, served.ask("POST /v1/board", "", call.as_bytes()).json());
        sides.push(answer["answer"]["yourSide"].clone());
    }
    assert_eq!(json!(sides[..5]), json!([null, "white", "black", null, "black"]));
}

#[test]
fn watchers_who_join_at_any_time_miss_nothing() {
    let shell = Shell::new();
    let served = shell.serve("");
    let game = Game::new(&served.client);
    let mut watchers = Vec::new();
    for san in ["f3", "e5", "g4", "Qh4"].into_iter().flat_map(|san| ["", "", san]) {
        let mut lines =
            BufReader::new(served.send(&format!("GET /v1/logs/{}/chess/events", game.log), "", b"")).lines();
        lines.next();
        watchers.push((lines, served.client.events(game.log, 3).unwrap()));
        game.play(&served.client, san);
    }
    for (lines, entries) in watchers {
        let mut copy = json!({});
        for line in lines {
            if let Some(data) = line.unwrap().strip_prefix("data: ") {
                json_patch::merge(&mut copy, &data.parse().unwrap());
            }
        }
        assert_eq!(copy["chess"]["moves"], json!({"1": "f3", "2": "e5", "3": "g4", "4": "Qh4#"}));
        assert_eq!(entries.take(4).map(|entry| entry.unwrap().index).collect::<Vec<_>>(), [3, 4, 5, 6]);
    }
}
