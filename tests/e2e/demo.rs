//! `referee demo` and `referee bench`.

use serde_json::json;

use crate::harness::{Shell, eventually};

#[test]
fn the_opera_game_shows_each_refusal_and_catches_a_changed_byte() {
    let shell = Shell::new();
    let reasons =
        ["team_moves: it has only 1 of the 4 signatures", "refused by owns_moves", "refused by roster_locked"];
    shell
        .run("referee demo")
        .has(0, &reasons)
        .has(0, &["17. Rd8#, 1-0 (checkmate)", "sound: 39 entries", "NOT SOUND: entry 20"]);
    let audit = "--key countersign-demo/referee.pub --rules examples/chess/team.rules";
    shell.run(&format!("referee audit countersign-demo/export.jsonl {audit}")).has(0, &["1 by owns_moves", "rook_h1"]);
    assert_eq!(
        shell.run(&format!("referee audit countersign-demo/tampered.jsonl {audit} --json")).has(1, &[]).json()["entry"],
        20
    );
}

#[test]
fn any_game_can_be_played() {
    let shell = Shell::new();
    for (pgn, result, reason, plies) in [
        ("1. e4 e5 0-1", "0-1", json!("resignation"), 2),
        ("[Result \"1/2-1/2\"]\n1. d4", "1/2-1/2", json!("agreement"), 1),
        ("1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 1/2-1/2", "1/2-1/2", json!("threefold"), 8),
        ("[White \"\u{1b}[2J\"]\n*", "*", json!(null), 0),
        ("[FEN \"7k/8/8/8/8/8/1r6/K6r w - - 0 9\"]\n9. Kxb2 Rh2+ *", "*", json!(null), 2),
        ("[FEN \"7k/8/8/8/8/8/1r6/K7 w - - 0 9\"]\n9. Kxb2 Kg7 1/2-1/2", "1/2-1/2", json!("insufficient_material"), 1),
    ] {
        let report = shell.write("game.pgn", pgn).run("referee demo game.pgn --json").has(0, &[]).json();
        let game = &report["audit"]["game"];
        assert_eq!(
            (&game["result"], &game["reason"], &game["plies"]),
            (&json!(result), &reason, &json!(plies)),
            "{pgn}"
        );
        assert_eq!(report["refusals"].as_array().unwrap().len(), 3);
        assert_eq!(report["cut_short"], reason == "insufficient_material");
    }
    let doubtful = shell.write("game.pgn", "1. e4 e5\n3. Nf3 *").run("referee demo game.pgn --json");
    assert_eq!(doubtful.has(0, &["warning: game.pgn, line 2"]).json()["warnings"].as_array().unwrap().len(), 1);
    assert!(
        !shell.write("game.pgn", "[White \"\u{1b}[2J\"]\n*").run("referee demo game.pgn").stdout.contains('\u{1b}')
    );
    shell.write("game.pgn", "1. e4 Ke7").run("referee demo game.pgn").has(2, &["1... Ke7"]);
    shell.run("referee demo missing.pgn").has(2, &["cannot read missing.pgn"]);
}

#[test]
fn the_referee_ends_with_the_demonstration() {
    let shell = Shell::new();
    for signal in ["TERM", "KILL"] {
        // The first line comes once the referee is serving.
        let script = format!(
            "coproc {{ exec referee demo 2>/dev/null; }}; read -u ${{COPROC[0]}} line; kill -{signal} $COPROC_PID; echo $line"
        );
        shell.run(&script).has(0, &["A referee is serving"]);
        eventually(|| shell.run("referee audit countersign-demo/data").code == 0);
    }
}

#[test]
fn the_benchmark_runs_and_cleans_up() {
    let shell = Shell::new();
    let report = shell.run("referee bench moves crowd --games 2 --plies 6 --against referee --json").has(0, &[]).json();
    assert_eq!(report["figures"].as_array().unwrap().len(), 6);
    assert_eq!(report["backend"], ledger::signature_backend());
    assert_eq!(shell.run("ls").stdout, "examples\n");
}
