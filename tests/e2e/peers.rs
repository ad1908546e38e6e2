//! Agent against agent: `referee peer`, `referee challenge` and `referee game`.

use serde_json::{Value, json};

use crate::harness::{Output, Served, Shell, eventually, root};
use crate::stand_in::{Reply, StandIn};

const ANY_PORT: &str = "127.0.0.1:0";
const PLAYERS: &str = ".local/share/countersign/players";
const VERSION: &str = "A2A-Version: 1.0\r\n";

fn rpc(peer: &Served, method: &str, parameters: &Value) -> Value {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters});
    peer.ask("POST /a2a", VERSION, request.to_string().as_bytes()).json()
}

fn send(peer: &Served, task: Option<&Value>, part: &Value) -> Value {
    let message = json!({"messageId": "m", "role": "ROLE_USER", "taskId": task, "parts": [part]});
    rpc(peer, "SendMessage", &json!({"message": message, "configuration": {"returnImmediately": true}}))
}

fn document(peer: &Served) -> Value {
    peer.ask("GET /chess", "", b"").json()["chess"].take()
}

fn state(peer: &Served, task: &Value) -> Value {
    rpc(peer, "GetTask", &json!({"id": task}))["result"]["status"]["state"].take()
}

fn challenge(shell: &Shell, peer: &Served, flags: &str) -> Output {
    shell.run(&format!("referee challenge {} --player outside {flags}", peer.client.url()))
}

#[test]
fn two_engines_play_to_the_end_and_each_keeps_only_its_own_key() {
    let shell = Shell::new();
    let peer = shell.peer(ANY_PORT, "");
    let patches = shell.run(&format!("referee challenge {} --json", peer.client.url())).has(0, &[]).stdout;
    let mut copy = json!({});
    patches.lines().for_each(|patch| json_patch::merge(&mut copy, &serde_json::from_str(patch).unwrap()));
    let ended = document(&peer);
    assert!(
        ended["result"].is_string() && ["fen", "moves", "result"].iter().all(|name| copy["chess"][name] == ended[name])
    );
    assert_eq!(state(&peer, &ended["game"]), "TASK_STATE_COMPLETED");

    let audit = format!("referee audit {PLAYERS}/challenger/games/*.jsonl --key {PLAYERS}/challenger/games/*.pub");
    shell.run(&audit).has(0, &["sound:", ended["result"].as_str().unwrap()]);
    let keys = shell.run(&format!("cd {PLAYERS} && find . -name '*.key' | sort")).stdout;
    assert_eq!(keys, "./challenger/player.key\n./peer/player.key\n./peer/referee/referee.key\n");
}

#[test]
fn a_peer_killed_while_it_thinks_carries_on() {
    let shell = Shell::new();
    let model = StandIn::start([Reply::Text("e5"), Reply::Silence]);
    let peer = shell.peer(ANY_PORT, &format!("--model m --model-url {}", model.url));
    challenge(&shell, &peer, "").has(0, &["white to move", "● Nf3"]);
    shell.run("referee game move e4 && referee game wait && referee game move Nf3").has(0, &["1... e5", "2. Nf3"]);
    let mut calls = 0;
    let address = peer.address().to_owned();
    let game = document(&peer)["game"].take();
    eventually(|| {
        calls += model.requests().len();
        calls == 2
    });
    drop(peer);
    shell.run("referee game show").has(1, &["cannot reach the peer", "referee peer"]);

    // The restarted peer makes the move that it owes without being asked.
    let model = StandIn::start([Reply::Text("Nc6")]);
    let peer = shell.peer(&address, &format!("--model m --model-url {}", model.url));
    eventually(|| document(&peer)["ply"] == 4);
    // The challenger forgets all but its key, and challenges again.
    shell.run(&format!("rm -r {PLAYERS}/agent/games"));
    assert_eq!(challenge(&shell, &peer, "--json").json()["chess"]["game"], game);
    shell.run("referee game show").has(0, &["2... Nc6 · white to move"]);
    shell
        .run("referee game move Ke3; referee game resign && referee game pgn")
        .has(0, &["0-1 (resignation)\n", "1. e4 e5 2. Nf3 Nc6 0-1"]);
    assert_eq!(state(&peer, &game), "TASK_STATE_COMPLETED");
}

#[test]
fn a_challenger_waits_for_a_peer_that_is_started_again_at_once() {
    let shell = Shell::new();
    let model = StandIn::start([Reply::Silence]);
    let peer = shell.peer(ANY_PORT, &format!("--model m --model-url {}", model.url));
    let url = peer.client.url().to_owned();
    let address = peer.address().to_owned();
    std::thread::scope(|scope| {
        let script = format!("referee challenge {url}");
        let challenger = Shell::new();
        let playing = scope.spawn(move || challenger.run(&script));
        eventually(|| !model.requests().is_empty());
        shell.run(&format!("kill {}", peer.process.id()));
        let resigning = StandIn::start([Reply::Text("RESIGN")]);
        let _again = shell.peer(&address, &format!("--model m --model-url {}", resigning.url));
        playing.join().unwrap().has(0, &["1-0 (resignation)"]);
    });
}

#[test]
fn two_illegal_tries_at_one_ply_end_the_game() {
    let shell = Shell::new();
    let peer = shell.peer(ANY_PORT, "");
    challenge(&shell, &peer, "").has(0, &[]);
    shell.run("referee game move e5").has(1, &["white to move · illegal try 1"]);
    shell.run("referee game move e4 && referee game wait").has(0, &[]);
    assert_eq!(document(&peer)["dispute"], Value::Null);
    shell.run("referee game move Ke3").has(1, &["illegal try 1"]);
    assert_eq!((&document(&peer)["dispute"]["ply"], &document(&peer)["ply"]), (&json!(3), &json!(2)));
    shell.run("referee game move Ke3").has(1, &["1/2-1/2 (unfinished)"]);
    shell.run("referee game move d4").has(1, &["the game is over"]);
    assert!(peer.terminate().success());
    shell.run(&format!("referee audit {PLAYERS}/peer/referee")).has(0, &["unfinished"]);
}

#[test]
fn outside_agents_decline_accept_and_agree_a_draw() {
    let shell = Shell::new();
    let peer = shell.peer(ANY_PORT, "--player outside --name Host");
    let host = |line: &str| shell.run(&format!("referee game --name host {line}"));
    host("wait --seconds 0").has(0, &["no game and no challenge"]);
    challenge(&shell, &peer, "").has(0, &["no answer yet"]);
    shell.run("referee game move e4").has(1, &["there is no game"]);
    host("wait").has(0, &["agent challenges"]);
    host("decline $'later\\e]0;x\\a'").has(0, &[]);
    assert!(!shell.run("referee game wait").has(0, &["declined: later"]).stdout.contains(['\u{1b}', '\u{7}']));

    challenge(&shell, &peer, "").has(0, &[]);
    host("move e5").has(1, &["`referee game accept`"]);
    host("accept").has(0, &["white to move"]);
    host("move e5").has(1, &["it is white's turn"]);
    shell.run("referee game wait && referee game move e4 --note 'best by test'").has(0, &["1. e4 · black to move"]);
    host("wait").has(0, &["● e5"]);
    host("draw").has(0, &["black offers a draw"]);
    host("move e5").has(0, &[]);
    shell.run("referee game wait").has(0, &["black offers a draw"]);
    shell.run("referee game draw").has(0, &["1/2-1/2 (agreement)"]);
    host("wait").has(0, &["1/2-1/2 (agreement)"]);
    host("list").has(0, &["agent v Host", "declined: later"]);
    shell.run(&format!("referee game watch {}", peer.client.url())).has(0, &["1... e5 · 1/2-1/2"]);
    drop(peer);
    host("pgn").has(0, &["[White \"agent\"]", "[Black \"Host\"]", "1/2-1/2"]);
    host("show").has(1, &["your own peer", "--player outside"]);
}

#[test]
fn of_several_games_one_must_be_named_and_the_last_to_end_is_shown() {
    let shell = Shell::new();
    let peers = ["a", "b"].map(|name| shell.peer(ANY_PORT, &format!("--name {name}")));
    let first = challenge(&shell, &peers[0], "--json").json()["chess"]["game"].take();
    let second = challenge(&shell, &peers[1], "--json").json()["chess"]["game"].take();
    shell.run("referee game move e4").has(2, &["--game"]);
    shell.run(&format!("referee game show --name typo; test -e {PLAYERS}/typo")).has(1, &["no player `typo`"]);
    shell
        .run(&format!("referee game resign --game {second} && referee game move 13 && referee game resign"))
        .has(0, &[]);
    let shown = shell.run("referee game show --json").json();
    assert_eq!((&shown["chess"]["game"], &shown["chess"]["moves"]["1"]), (&first, &json!("e4")));
}

#[test]
fn a_peer_declines_with_its_reason() {
    let shell = Shell::new();
    let known = shell.run("for name in a b; do referee game key --name $name | tee $name.pub; done").has(0, &[]).stdout;
    let peer = shell.peer(ANY_PORT, &format!("--max-games 1 --only a.pub {}", known.lines().last().unwrap()));
    challenge(&shell, &peer, "--name c").has(1, &["only the keys that it knows"]);
    challenge(&shell, &peer, "--name peer").has(1, &["own key"]);
    challenge(&shell, &peer, "--name a").has(0, &["white to move"]);
    challenge(&shell, &peer, "--name b").has(1, &["busy with 1 game"]);
    shell.run("referee game resign --name a").has(0, &[]);
    eventually(|| challenge(&shell, &peer, "--name b").code == 0);
    let keyless = &send(&peer, None, &json!({"text": "Shall we?"}))["result"]["task"]["status"];
    assert!(keyless["state"] == "TASK_STATE_FAILED" && keyless["message"].to_string().contains("public key"));
}

#[test]
fn messages_decide_nothing_and_bad_ones_get_their_error() {
    let shell = Shell::new();
    let peer = shell.peer(ANY_PORT, "");
    challenge(&shell, &peer, "").has(0, &[]);
    shell.run("referee game move e4 && referee game wait").has(0, &[]);
    let before = document(&peer);
    let code = |answer: Value| answer["error"]["code"].as_i64();
    let task = Some(&before["game"]);
    for text in ["d4", "RESIGN"] {
        assert_eq!(code(send(&peer, task, &json!({"text": text}))), None);
    }
    assert_eq!(code(send(&peer, task, &json!({"text": "approve"}))), Some(-32602));
    assert_eq!(code(send(&peer, task, &json!({"data": {"commit": {}}}))), Some(-32602));
    assert_eq!(code(send(&peer, None, &json!({"data": {"key": "0"}}))), Some(-32602));
    assert_eq!(code(send(&peer, task, &json!({"url": peer.client.url()}))), Some(-32005));
    assert_eq!(code(send(&peer, Some(&json!("../x")), &json!({"text": "hello"}))), Some(-32001));
    assert_eq!(code(send(&peer, task, &json!({"text": "x".repeat(128 * 1024)}))), Some(-32600));
    assert_eq!(code(rpc(&peer, "CancelTask", &json!({"id": task}))), Some(-32002));
    assert_eq!(code(rpc(&peer, "ListTasks", &json!({"pageToken": "x"}))), Some(-32602));
    assert_eq!(code(rpc(&peer, "Play", &json!({}))), Some(-32601));
    assert_eq!(code(peer.ask("POST /a2a", VERSION, b"{").json()), Some(-32700));
    assert_eq!(
        code(peer.ask("POST /a2a", "", br#"{"jsonrpc":"2.0","id":1,"method":"ListTasks"}"#).json()),
        Some(-32009)
    );
    for header in ["Host: elsewhere.example\r\n", "Origin: https://elsewhere.example\r\n"] {
        assert_eq!(peer.ask("POST /a2a", header, b"{}").status, 403);
    }
    assert_eq!(document(&peer), before);
}

#[test]
fn a_peer_with_a_token_plays_at_another_referee() {
    let shell = Shell::new();
    let referee = shell.serve("");
    shell.write("token", "\u{feff}a-token-of-sixteen-or-more\r\n");
    let peer = shell.peer(ANY_PORT, &format!("--token-file token --url {}", referee.client.url()));
    assert!(peer.ask("GET /.well-known/agent-card.json", "", b"").json()["securitySchemes"].is_object());
    challenge(&shell, &peer, "").has(1, &["--token"]);
    challenge(&shell, &peer, "--token a-token-of-sixteen-or-more").has(0, &[]);
    shell.run("referee game move e4 && referee game resign").has(0, &["0-1"]);
    shell.run(&format!("referee challenge {}", referee.client.url())).has(1, &["no A2A 1.0 agent card"]);
    drop(referee);
    shell.audit_all("").has(0, &["0-1 (resignation)"]);
}

#[test]
fn every_command_in_the_skill_exists() {
    let shell = Shell::new();
    let skill = std::fs::read_to_string(root().join("skills/countersign-chess/SKILL.md")).unwrap();
    assert_eq!(shell.run("referee game skill").stdout, skill);
    let commands: Vec<_> = skill.split(['`', '\n']).filter(|text| text.starts_with("referee ")).collect();
    assert!(commands.len() > 10);
    for command in commands {
        let words = command.split(['#', '>', '&']).next().unwrap().replace("URL", "http://127.0.0.1:1");
        shell.run(&format!("{words} --help")).has(0, &["Usage: referee"]);
    }
}

#[test]
fn a_wait_asks_nothing_more_until_there_is_news() {
    let shell = Shell::new();
    let peer = shell.peer(ANY_PORT, "--player outside --name Host");
    let answered = || peer.metric("http_responses_total{status=\"200\"}");
    shell.run(&format!("referee challenge {} --player outside", peer.client.url())).has(0, &[]);
    for step in ["true", "referee game accept --name Host && referee game move e4"] {
        shell.run(step).has(0, &[]);
        let [short, long] = [1, 3].map(|seconds| {
            let before = answered();
            shell.run(&format!("referee game wait --seconds {seconds}")).has(0, &[]);
            answered() - before
        });
        assert!(short > 0 && long <= short + 1, "{short} {long}");
    }
}
