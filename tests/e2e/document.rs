//! A game as one document, and the merge patches that follow it.

use std::io::{BufRead, BufReader};

use referee::chess::{Board, Declaration, Options};
use serde_json::{Value, json};

use crate::harness::{Game, Shell};

/// `document` without its null members. A merge patch cannot set a member to null, and removes it instead.
fn without_nulls(document: &Value) -> Value {
    let mut plain = json!({});
    json_patch::merge(&mut plain, document);
    plain
}

#[test]
fn patches_keep_a_copy_equal_through_a_dispute_a_takeback_and_the_end() {
    let shell = Shell::new();
    let served = shell.serve("");
    let client = &served.client;
    let game = Game::create(client, "n", &Options { max_illegal: Some(2), ..Options::default() });
    let read = || served.ask(&format!("GET /v1/logs/{}/chess", game.log), "", b"").json();
    let start = Board::default().fen();
    assert_eq!(
        read(),
        json!({"chess": {
            "game": game.log, "white": "white", "black": "black", "fen": start, "prev": null, "turn": "w", "ply": 0,
            "last": null, "moves": {}, "result": null, "reason": null, "dispute": null,
        }})
    );

    let stream = BufReader::new(served.send(&format!("GET /v1/logs/{}/chess/events", game.log), "", b""));
    let mut events = stream
        .lines()
        .filter_map(|line| Some(serde_json::from_str::<Value>(line.unwrap().strip_prefix("data: ")?).unwrap()));
    let mut copy = events.next().unwrap();
    assert_eq!(copy, read());
    let mut next = || {
        let patch = events.next().unwrap();
        json_patch::merge(&mut copy, &patch);
        assert_eq!(without_nulls(&copy), without_nulls(&read()));
        patch["chess"].clone()
    };

    game.play(client, "f3");
    let first = next();
    assert_eq!((&first["moves"], &first["prev"], &first["turn"]), (&json!({"1": "f3"}), &json!(start), &json!("b")));

    let mut board = Board::default();
    board.play(board.find_move("f3").unwrap());
    let send =
        |side, actions| client.submit(&game.signed(&client.status(game.log).unwrap().draft(side, actions).unwrap()));
    let own_piece = board.move_actions(board.find_move("e5").unwrap()).unwrap();
    let illegal = [contract_lang::Action::post("/moves/pawn_e7.text", "e7e4").unwrap()];
    assert!(send("black", illegal.into_iter().chain(own_piece.into_iter().skip(1)).collect()).is_err());
    let disputed = next();
    assert_eq!((disputed.as_object().unwrap().len(), &disputed["dispute"]["ply"]), (1, &json!(2)));
    assert_eq!(disputed["dispute"]["n"], 1);

    game.play(client, "a6");
    assert_eq!(next().get("dispute"), Some(&Value::Null));
    board.play(board.find_move("a6").unwrap());
    send("black", board.declaration_actions(Declaration::OfferTakeback).unwrap()).unwrap();
    send("white", board.declaration_actions(Declaration::AcceptTakeback).unwrap()).unwrap();
    assert_eq!(next()["moves"], json!({"2": null}));

    for san in ["e5", "g4"] {
        game.play(client, san);
        assert_eq!(next()["last"], san);
    }
    game.play(client, "Qh4");
    let last = next();
    assert_eq!((&last["moves"], last.get("turn")), (&json!({"4": "Qh4#"}), Some(&Value::Null)));
    assert_eq!((&last["result"], &last["reason"]), (&json!("0-1"), &json!("checkmate")));
    assert_eq!(events.next(), None);

    let watched = shell.run(&format!("referee game watch {}/v1/logs/{}", client.url(), game.log)).has(0, &[]);
    let drawn = "  a b c d e f g h\n8 r n b · k b n r 8\n7 p p p p · p p p 7\n6 · · · · · · · · 6\n5 · · · · p · · · 5\n\
                 4 · · · · · · P q 4\n3 · · · · · P · · 3\n2 P P P P P · · P 2\n1 R N B Q K B N R 1\n  a b c d e f g h\n";
    assert_eq!(watched.stdout, format!("{drawn}2... Qh4# · 0-1 (checkmate)\n"));
}

#[test]
fn a_log_that_is_no_game_has_no_document() {
    let shell = Shell::new();
    let served = shell.serve("");
    let charter = ledger::Charter::new("n", [("main", ledger::SecretKey::insecure("k").public())], None).unwrap();
    let log = served.client.create(&charter).unwrap();
    for path in ["chess", "chess/events"] {
        assert_eq!(served.ask(&format!("GET /v1/logs/{log}/{path}"), "", b"").status, 404);
    }
}
