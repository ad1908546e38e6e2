//! The HTTP interface.

use std::io::{BufRead, BufReader, Read};
use std::sync::Barrier;

use contract_lang::Action;
use ledger::{Charter, Commit, SecretKey};
use referee::chess::Options;
use serde_json::{Value, json};

use crate::harness::{Game, Shell, response};

on_both_stores!(
    of_64_racing_commits_exactly_one_is_accepted,
    a_retry_gets_the_first_answer_even_after_the_end,
    bad_input_gets_its_status_and_changes_nothing,
    every_documented_read_answers_as_documented,
    logs_and_entries_come_in_pages,
    waiters_and_streams_hear_of_a_move_and_of_a_forfeit,
    sigterm_ends_open_streams_and_exits_cleanly,
    a_client_that_hangs_up_leaves_all_of_its_commit_or_none,
    beyond_loopback_creating_a_log_needs_the_token,
    many_games_at_once_get_each_its_own_verdicts,
);

fn of_64_racing_commits_exactly_one_is_accepted(shell: Shell) {
    let served = shell.serve("");
    let client = &served.client;
    let game = Game::new(&served.client);
    let start = Barrier::new(64);
    let rivals: Vec<_> = (0..64).map(|number| game.remark(client, &number.to_string()).unwrap()).collect();
    let answers: Vec<_> = std::thread::scope(|scope| {
        let race = |envelope| (start.wait(), client.submit(envelope)).1;
        let racers: Vec<_> = rivals.iter().map(|envelope| scope.spawn(move || race(envelope))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    let winners: Vec<_> = answers.iter().flatten().collect();
    assert_eq!(winners.len(), 1);
    for problem in answers.iter().filter_map(|answer| answer.as_ref().err()).map(|error| error.problem().unwrap()) {
        assert_eq!((problem.status, &problem.members["head"]), (409, &json!(winners[0].id)));
    }
    shell
        .run(&format!(
            "contract export --url {} --log {} | referee audit - --key data/referee.key",
            client.url(),
            game.log
        ))
        .has(0, &["8 refused"]);
}

fn a_retry_gets_the_first_answer_even_after_the_end(shell: Shell) {
    let served = shell.serve("");
    let client = &served.client;
    let game = Game::new(&served.client);
    let envelope = game.prepare(client, "f3");
    let first = client.submit(&envelope).unwrap();
    game.play(client, "e5 g4 Qh4");
    assert_eq!(client.submit(&envelope).unwrap(), client::Accepted { repeated: true, ..first.clone() });
    let key = client.identity().unwrap().public_key;
    assert_eq!(client.verify_receipt(game.log, &first, &key).unwrap().size, 4);
    assert!(
        client.verify_receipt(game.log, &client::Accepted { id: ledger::CommitId([0; 32]), ..first }, &key).is_err()
    );
}

fn bad_input_gets_its_status_and_changes_nothing(shell: Shell) {
    let served = shell.serve("");
    let client = &served.client;
    let game = Game::new(&served.client);
    let log = format!("/v1/logs/{}", game.log);
    let unknown = "0".repeat(64);
    let before = client.checkpoint(game.log).unwrap();
    let good = String::from_utf8(game.prepare(client, "e4").to_bytes()).unwrap();
    let stranger = |contract, parent| {
        Commit::new(game.log, contract, parent, vec![Action::named("RESIGN")])
            .unwrap()
            .signed_by([&SecretKey::insecure("stranger")])
            .to_bytes()
    };
    let head = client.status(game.log).unwrap().contracts["white"].head;
    let commits = format!("POST {log}/commits");
    for (request, headers, body, status, code) in [
        (&*commits, "", b"{".to_vec(), 400, "malformed"),
        (&commits, "", vec![b'['; 60_000], 400, "malformed"),
        (&commits, "", good.replace(&game.log.to_string(), &unknown).into(), 400, "malformed"),
        (&commits, "", vec![b' '; 3_000_000], 413, "too_large"),
        (&commits, "", good.replace("e2e4", "e2e3").into(), 401, "bad_signature"),
        (&commits, "", good.replace("white", "green").into(), 404, "not_found"),
        (&commits, "", stranger("white", None), 409, "stale_parent"),
        (&commits, "", stranger("white", head), 422, "not_a_member"),
        (&commits, "Origin: http://evil.example\r\n", good.clone().into(), 403, "forbidden"),
        (&commits, "Origin: null\r\n", good.clone().into(), 403, "forbidden"),
        (&commits, "Host: evil.example\r\n", good.clone().into(), 403, "forbidden"),
        (&format!("POST /v1/logs/{unknown}/commits"), "", good.clone().into(), 404, "not_found"),
        ("POST /v1/logs", "", br#"{"nonce":"","contracts":{}}"#.to_vec(), 400, "malformed"),
        ("GET /v1/logs/%ff", "", Vec::new(), 404, "not_found"),
        ("GET /v1/logs?limit=0", "", Vec::new(), 400, "malformed"),
        (&format!("GET {log}?wait=-1"), "", Vec::new(), 400, "malformed"),
        (&format!("GET {log}/entries?start=18446744073709551615"), "", Vec::new(), 400, "malformed"),
        (&format!("GET {log}/events"), "Last-Event-ID: x\r\n", Vec::new(), 400, "malformed"),
        (&format!("GET {log}/contracts/green"), "", Vec::new(), 404, "not_found"),
        (&format!("GET {log}/tile/0/000"), "", Vec::new(), 404, "not_found"),
        (&format!("DELETE {log}"), "", Vec::new(), 405, "method_not_allowed"),
        ("GET /nowhere", "", Vec::new(), 404, "not_found"),
    ] {
        let answer = served.ask(request, headers, &body);
        assert_eq!((answer.status, &answer.json()["code"]), (status, &json!(code)), "{request} {headers}");
        assert!(answer.head.contains("application/problem+json"));
    }
    assert_eq!((client.checkpoint(game.log).unwrap(), client.logs(0).unwrap().logs.len()), (before, 1));
    assert_eq!(served.ask(&commits, &format!("Origin: {}\r\n", client.url()), good.as_bytes()).status, 201);
}

fn every_documented_read_answers_as_documented(shell: Shell) {
    let served = shell.serve("");
    let game = Game::new(&served.client);
    served.settle_register();
    let paths = served.ask("GET /openapi.json", "", b"").json()["paths"].take();
    let reads: Vec<_> = paths
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, methods)| methods.get("get").is_some() && !path.ends_with("events"))
        .collect();
    assert!(reads.len() >= 13);
    for (path, methods) in reads {
        let path = path
            .replace("{log}", &game.log.to_string())
            .replace("{name}", "white")
            .replace("{id}", &served.client.status(game.log).unwrap().contracts["white"].head.unwrap().to_string())
            .replace("{index}", "2")
            .replace("{tile}", "entries/000.p/2");
        let answer = served.ask(&format!("GET {path}"), "", b"");
        let content = &methods["get"]["responses"]["200"]["content"];
        assert!(
            answer.status == 200 && answer.head.contains(content.as_object().unwrap().keys().next().unwrap()),
            "{path}"
        );
    }
}

fn logs_and_entries_come_in_pages(shell: Shell) {
    let served = shell.serve("");
    let client = &served.client;
    let game = Game::new(&served.client);
    let odd = Charter::new("n", [("a/b ?é", SecretKey::insecure("k").public())], None).unwrap();
    assert_eq!([201, 200], [(); 2].map(|()| served.ask("POST /v1/logs", "", &odd.to_bytes()).status));
    let second = client.create(&odd).unwrap();
    assert_eq!(client.contract(second, "a/b ?é").unwrap().head, None);

    let page = served.ask("GET /v1/logs?limit=1", "", b"").json();
    let rest = client.logs(page["next"].as_u64().unwrap()).unwrap();
    assert_eq!((&page["logs"][0]["log"], rest.logs[0].log, rest.next), (&json!(game.log), second, None));
    let newest = |before: u64| served.ask(&format!("GET /v1/logs?limit=1&before={before}"), "", b"").json();
    let last = newest(1 << 50);
    let first = newest(1);
    assert_eq!([&last["logs"][0]["log"], &last["next"]], [&json!(second), &json!(1)]);
    assert_eq!(
        [&first["logs"][0]["log"], &first["next"], &newest(0)["logs"]],
        [&json!(game.log), &json!(null), &json!([])]
    );
    let pages =
        [0, 2, 9].map(|start| client.entries(game.log, start, 2).unwrap()).map(|page| (page.entries.len(), page.next));
    assert_eq!(pages, [(2, Some(2)), (1, None), (0, None)]);
}

fn waiters_and_streams_hear_of_a_move_and_of_a_forfeit(shell: Shell) {
    let served = shell.serve("");
    let client = &served.client;
    let game = Game::new(&served.client);
    let poll = served.send(&format!("GET /v1/logs/{}?wait=3", game.log), "", b"");
    let resumed = served.send(&format!("GET /v1/logs/{}/events", game.log), "Last-Event-ID: 1\r\n", b"");
    game.play(client, "e4");
    assert_eq!(response(poll).json()["game"]["moves"], json!(["e4"]));
    let ids = BufReader::new(resumed).lines().map(Result::unwrap).filter(|line| line.starts_with("id: "));
    assert_eq!(ids.take(2).collect::<Vec<_>>(), ["id: 2", "id: 3"]);

    let timed = Game::create(client, "timed", &Options { move_seconds: Some(1), ..Options::default() });
    let forfeit = client.events(timed.log, 3).unwrap().next().unwrap().unwrap();
    assert_eq!(forfeit.ruling, Some(json!({"result": "0-1", "reason": "forfeit"})));
}

fn sigterm_ends_open_streams_and_exits_cleanly(shell: Shell) {
    let served = shell.serve("--log-level debug");
    let game = Game::new(&served.client);
    let mut events = served.send(&format!("GET /v1/logs/{}/events", game.log), "", b"");
    let _poll = served.send(&format!("GET /v1/logs/{}?wait=99", game.log), "", b"");
    let _idle = std::net::TcpStream::connect(served.address()).unwrap();
    events.read_exact(&mut [0]).unwrap();
    assert!(served.terminate().success());
    let mut rest = String::new();
    events.read_to_string(&mut rest).unwrap();
    assert!(rest.ends_with("0\r\n\r\n"), "the stream was cut, not ended");

    let lines: Vec<Value> = shell.read("referee.log").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["verdict"] == "accepted" && line["log"] == json!(game.log)));
    assert_eq!(lines.last().unwrap()["message"], "stopped");
}

fn a_client_that_hangs_up_leaves_all_of_its_commit_or_none(shell: Shell) {
    let served = shell.serve("");
    let client = &served.client;
    let game = Game::new(&served.client);
    for round in 0..40 {
        let envelope = game.signed(&game.remark(client, &round.to_string()).unwrap().commit);
        let stream = served.send(&format!("POST /v1/logs/{}/commits", game.log), "", &envelope.to_bytes());
        std::thread::sleep(std::time::Duration::from_micros(100 * round));
        drop(stream);
        assert_eq!(client.submit(&envelope).unwrap().index, 3 + round);
    }
    drop(served);
    shell.audit_all("").has(0, &["43 entries"]);
}

fn beyond_loopback_creating_a_log_needs_the_token(shell: Shell) {
    let served =
        shell.start("exec referee serve --data data --listen 0.0.0.0:0 --allow-host chess.example 2>referee.log");
    let charter = Charter::new("n", [("main", SecretKey::insecure("k").public())], None).unwrap();
    let create = |token: Option<String>| {
        served.client.clone().with_token(token).create(&charter).map_err(|error| error.problem().unwrap().code.clone())
    };
    assert_eq!([create(None), create(Some("guess".into()))], [Err("unauthorized".into()), Err("unauthorized".into())]);
    assert!(create(Some(shell.read("data/token").trim().into())).is_ok());
    let status = |headers| served.ask("GET /v1/logs", headers, b"").status;
    assert_eq!(
        [status("Host: chess.example\r\nOrigin: https://chess.example\r\n"), status("Host: other.example\r\n")],
        [200, 403]
    );
}

/// More commits are on their way than there are cores, so they are taken in batches.
fn many_games_at_once_get_each_its_own_verdicts(shell: Shell) {
    let served = shell.serve("");
    let client = &served.client;
    let key = served.client.identity().unwrap().public_key;
    let play = |nonce: u32| {
        let game = Game::create(client, &nonce.to_string(), &Options::default());
        for san in ["f3", "e5", "g4", "Qh4"] {
            let whole = game.prepare(client, san);
            let alone = whole.commit.signed_by(game.keys(whole.commit.contract()).into_iter().take(1));
            assert_eq!(client.submit(&alone).unwrap_err().problem().unwrap().code, "rule_refused");
            assert_eq!(served.ask(&format!("POST /v1/logs/{}/commits", game.log), "", b"{").status, 400);
            let accepted = client.submit(&whole).unwrap();
            client.verify_receipt(game.log, &accepted, &key).unwrap();
            assert_eq!(client.submit(&whole).unwrap(), client::Accepted { repeated: true, ..accepted });
        }
        assert_eq!(client.status(game.log).unwrap().size, 11);
    };
    std::thread::scope(|scope| {
        for nonce in 0..48 {
            scope.spawn(move || play(nonce));
        }
    });
    assert!(served.ask("GET /metrics", "", b"").body.contains("commits_total{verdict=\"accepted\"} 288\n"));
    drop(served);
    shell.audit_all("").has(0, &["48 logs"]);
}
