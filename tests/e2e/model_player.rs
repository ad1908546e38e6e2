//! A language model as a player, against a scripted stand-in.

use referee::chess::{Board, Ending};
use serde_json::{Value, json};

use crate::harness::Shell;
use crate::stand_in::{Reply, StandIn};

const ANY_PORT: &str = "127.0.0.1:0";

fn plays(san: &str) -> Reply {
    Reply::Call("chess_move", json!({"move": san}))
}

fn flags(model: &StandIn, api: &str) -> String {
    format!("--model scripted --model-api {api} --model-url {}", model.url)
}

/// Random moves, none of which ends the game.
fn long_game(plies: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut board = Board::default();
    let mut next = || loop {
        let san = random.choice(board.marked_moves()).unwrap().san.to_string();
        let mut after = board.clone();
        after.play(board.find_move(&san).unwrap());
        if Ending::automatic(&after).is_none() {
            board = after;
            return san;
        }
    };
    (0..plies).map(|_| next()).collect()
}

fn last_message(request: &Value) -> String {
    request["messages"].as_array().unwrap().last().unwrap()["content"].to_string()
}

#[test]
fn each_move_is_one_call_with_a_prompt_that_does_not_grow() {
    let shell = Shell::new();
    let moves = long_game(200);
    let script =
        |side| moves.iter().skip(side).step_by(2).map(|san| plays(san)).chain([plays("RESIGN")]).collect::<Vec<_>>();
    let white = StandIn::start(script(0));
    let black = StandIn::start(script(1));
    let peer = shell.peer(ANY_PORT, &flags(&black, "anthropic"));
    shell
        .run(&format!("referee challenge {} {}", peer.client.url(), flags(&white, "openai")))
        .has(0, &[&format!("100... {} · 0-1 (resignation)", moves[199])]);

    for (model, calls) in [(white, 101), (black, 100)] {
        let requests: Vec<_> = model.requests().into_iter().map(|(_, request)| request).collect();
        assert_eq!(requests.len(), calls);
        // The list of legal moves varies with the position, so it is left out. The rest of a request varies in length
        // only by the FEN and the empty squares.
        let fixed = |request: &Value| {
            request.to_string().len() - last_message(request).split_once("Your legal moves:").unwrap().1.len()
        };
        let first = fixed(&requests[0]);
        let whole = |request: &Value| request.to_string().len();
        assert!(requests.iter().all(|request| fixed(request).abs_diff(first) < 80), "{first}");
        assert!(whole(&requests[99]) < whole(&requests[0]) * 5 / 4);
        let tools = requests[0]["tools"].to_string();
        assert!(tools.contains("\"chess_move\"") && tools.contains("\"chess_get_board\""));
        assert!(last_message(&requests[0]).contains("\\n20. "));
    }
}

#[test]
fn an_illegal_move_gets_the_error_and_another_try_and_a_second_ends_the_game() {
    for api in ["openai", "anthropic"] {
        let script = [
            plays("e4\u{1b}[2J"),
            Reply::Call("chess_get_board", json!({})),
            Reply::Text("```json\n{\"name\": \"chess_move\", \"arguments\": {\"move\": \"e4\"}}\n```"),
            Reply::Text("Not Ke3.\nI play **d4**."),
            plays("Ke3"),
            plays("Ke3"),
        ];
        let shell = Shell::new();
        let model = StandIn::start(script);
        let peer = shell.peer(ANY_PORT, "");
        let played = shell
            .run(&format!("referee challenge {} {}", peer.client.url(), flags(&model, api)))
            .has(0, &["1. e4 · black", "2. d4 · black", "white to move · illegal try 1", "1/2-1/2 (unfinished)"]);
        assert!(!played.stdout.contains('\u{1b}'));
        let requests = model.requests();
        assert_eq!(requests.len(), 6);
        assert!(last_message(&requests[1].1).contains("Your last try was illegal"));
        let strict = requests.iter().map(|(_, request)| request["tools"].to_string().contains("\"enum\":["));
        assert_eq!(strict.collect::<Vec<_>>(), [false, true, true, false, false, true]);
        assert!(requests[0].1["tool_choice"].is_null() && !requests[2].1["tool_choice"].is_null());
        assert!(last_message(&requests[2].1).contains("FEN: "));
        assert!(!last_message(&requests[3].1).contains("illegal"));
    }
}

#[test]
fn a_dead_endpoint_stops_a_challenger_and_loses_nothing() {
    let shell = Shell::new();
    let model = StandIn::start([Reply::Text("13")]);
    let peer = shell.peer(ANY_PORT, "");
    let challenge = |model| shell.run(&format!("referee challenge {} {}", peer.client.url(), flags(model, "openai")));
    challenge(&model).has(1, &["1. e4", "nothing lost", &model.url]);
    challenge(&StandIn::start([plays("RESIGN")])).has(0, &["0-1 (resignation)"]);
    assert!(last_message(&model.requests()[0].1).contains("13. ● e4"));
    assert_eq!(peer.ask("GET /chess", "", b"").json()["chess"]["moves"]["1"], "e4");
}

#[test]
fn a_server_that_refuses_tools_is_asked_without_them() {
    let script = [Reply::Complaint("this model does not support tools"), Reply::Text("e4"), Reply::Text("resign")];
    let shell = Shell::new();
    let model = StandIn::start(script);
    let peer = shell.peer(ANY_PORT, "");
    shell
        .run(&format!("referee challenge {} {}", peer.client.url(), flags(&model, "openai")))
        .has(0, &["1. e4", "0-1"]);
    let offered: Vec<_> = model.requests().iter().map(|(_, request)| request["tools"].is_array()).collect();
    assert_eq!(offered, [true, false, false]);
}

#[test]
fn a_model_in_the_environment_plays_only_when_it_is_asked_to() {
    let mut shell = Shell::new();
    let model = StandIn::start([plays("RESIGN")]);
    shell.variables.extend([("COUNTERSIGN_MODEL", "m".into()), ("COUNTERSIGN_MODEL_URL", model.url.clone())]);
    shell.variables.push(("COUNTERSIGN_UCI", "no-such-engine".into()));
    let peer = shell.peer(ANY_PORT, "");
    let challenge = |flags| shell.run(&format!("referee challenge {} {flags}", peer.client.url()));
    challenge("--player outside && referee game move e4 && referee game wait").has(0, &["1... "]);
    assert!(model.requests().is_empty());
    challenge("--player model").has(0, &["0-1 (resignation)"]);
}
